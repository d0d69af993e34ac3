package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Hygiene holds the settings of workspace hygiene. Relative paths and patterns have forward slashes.
type Hygiene struct {
	Enabled, CatalogEnabled               bool
	AutoScan, AutoArchive, AutonomousMode bool
	NotifyAgent, AllowPathOverride        bool
	AllowHiddenCandidates                 bool

	CatalogRoot  string // "" leaves it to Organization.Root
	ArchiveRoot  string // absolute, or relative to the workspace; "" is the store's quarantine
	ManagedRoots []string

	ProtectedNames, ProtectedExtensions []string

	MinAgeHours, PlanTTLSeconds, IdleSeconds   float64
	MaxScanFiles, MaxScanDepth, MaxScanResults int64
	MaxArchiveFiles, MaxArchiveBytes           int64

	Value ValuePolicy
}

// ValuePolicy says which files have value.
type ValuePolicy struct {
	Enabled, AllowDelete bool
	Retain, Discard      Rules
	// WorkspaceDiscard holds the discard rules of a workspace's own file, which anyone may have written.
	WorkspaceDiscard Rules

	RetainThreshold, ArchiveThreshold, DeleteThreshold float64
	DefaultAction                                      string
	Organization                                       Organization
}

// Rules name files.
type Rules struct{ Patterns, Names, Extensions []string }

// Organization names the catalog's folders, and says how files would be renamed and moved.
type Organization struct {
	Root                                                                string
	RetainDirectory, ArchiveDirectory, ReviewDirectory, DeleteDirectory string
	NamingTemplate, FileRoot                                            string
	MoveFiles                                                           bool
}

func defaultHygiene() Hygiene {
	return Hygiene{
		Enabled: true, CatalogEnabled: true, AutoScan: true, MinAgeHours: 24, PlanTTLSeconds: 900, IdleSeconds: 2,
		MaxScanFiles: 500_000, MaxScanDepth: 64, MaxScanResults: 20_000, MaxArchiveFiles: 1000, MaxArchiveBytes: 1 << 30,
		Value: ValuePolicy{
			Enabled: true, RetainThreshold: 70, ArchiveThreshold: 35, DeleteThreshold: 10, DefaultAction: "review",
			Organization: Organization{
				Root: "workspace-artifacts", NamingTemplate: "{date}-{stem}{ext}",
				RetainDirectory: "retained", ArchiveDirectory: "intermediate", ReviewDirectory: "review", DeleteDirectory: "to-delete",
			},
		},
	}
}

// Catalog returns the catalog's folder, relative to the workspace.
func (h *Hygiene) Catalog() string {
	if h.CatalogRoot != "" {
		return h.CatalogRoot
	}
	return h.Value.Organization.Root
}

// Fingerprint returns twelve hex digits that name the settings, together with any other rules in force.
func (h Hygiene) Fingerprint(rules ...[]string) string {
	h.NotifyAgent, h.IdleSeconds, h.AutoScan = false, 0, false // they change no plan
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v %q", h, rules))
	return hex.EncodeToString(sum[:6])
}
