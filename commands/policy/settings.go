// Package policy reads wakebook's settings: the user's own file, and the
// protections that a workspace adds in its .wakebook.yaml.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// The guard's modes.
const (
	ModeReport = "report" // record verdicts and stop nothing
	ModeAsk    = "ask"    // ask a person about reviewable calls
	ModeBlock  = "block"  // refuse reviewable calls too
)

// Settings holds every feature's settings.
type Settings struct {
	Guard    Guard
	Points   Points
	Hygiene  Hygiene
	Backup   Backup
	Team     Team
	Sessions Sessions
	// Notices are remarks for the user about keys that were accepted but have no effect.
	Notices []string
}

// Guard holds the guard's settings.
//
// Paths have "~" expanded. They are absolute, in this system's form or in that
// of Windows, except that a relative path stays so if Load had no workspace.
type Guard struct {
	Enabled             bool
	Mode                string // ModeAsk, ModeBlock or ModeReport
	ToolNames           []string
	WorkspaceRoots      []string
	ProtectedPaths      []string
	SensitivePaths      []string
	GuardExistingLinks  bool
	GuardSensitiveData  bool
	AllowExact          []string
	AuditPath           string
	AuditIncludeCommand bool
	AuditFailClosed     bool
	Strict              bool
}

// Points holds the limits of restore points.
type Points struct {
	MaxFileBytes int64   // larger files are left out
	MaxFiles     int     // files in one workspace
	HookSeconds  float64 // the time that a hook spends on a point
	MinFreeBytes int64   // no new content is captured with less free disk

	KeepDays      int   // gc expires older points
	MaxStoreBytes int64 // gc keeps the packs within this size
}

// Default returns the settings that apply when there is no file.
func Default() Settings {
	return Settings{
		Sessions: defaultSessions(),
		Hygiene:  defaultHygiene(),
		Backup:   defaultBackup(),
		Guard:    Guard{Enabled: true, Mode: ModeAsk, GuardExistingLinks: true, GuardSensitiveData: true},
		Points:   Points{MaxFileBytes: 256 << 20, MaxFiles: 500_000, HookSeconds: 2, MinFreeBytes: 2 << 30, KeepDays: 30, MaxStoreBytes: 10 << 30},
	}
}

// Fingerprint returns twelve hex digits that name the settings which can change
// a verdict. The order of lists and repeats in them do not count. Fingerprints
// are journalled, so the hashed form never changes for existing settings.
func (g Guard) Fingerprint() string {
	text := fmt.Appendf(nil, "%t %q %t %t %t %t",
		g.Enabled, g.Mode, g.GuardExistingLinks, g.GuardSensitiveData, g.AuditFailClosed, g.Strict)
	for _, list := range [][]string{g.ToolNames, g.WorkspaceRoots, g.ProtectedPaths, g.SensitivePaths, g.AllowExact} {
		text = fmt.Appendf(text, " %q", slices.Compact(slices.Sorted(slices.Values(list))))
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}

// strictness orders the modes. It is negative for any other word.
func strictness(mode string) int {
	return slices.Index([]string{ModeReport, ModeAsk, ModeBlock}, mode)
}

// protections returns the defaults, plus whatever in s protects more than they do.
func (s Settings) protections() Settings {
	safe := Default()
	safe.Notices = s.Notices
	if s.Guard.Mode == ModeBlock {
		safe.Guard.Mode = ModeBlock
	}
	safe.Guard.ProtectedPaths = s.Guard.ProtectedPaths
	safe.Guard.SensitivePaths = s.Guard.SensitivePaths
	safe.Guard.Strict = s.Guard.Strict
	safe.Guard.AuditPath = s.Guard.AuditPath
	safe.Guard.AuditFailClosed = s.Guard.AuditFailClosed
	safe.Points.MaxFileBytes = max(safe.Points.MaxFileBytes, s.Points.MaxFileBytes)
	safe.Points.MaxFiles = max(safe.Points.MaxFiles, s.Points.MaxFiles)
	safe.Points.HookSeconds = max(safe.Points.HookSeconds, s.Points.HookSeconds)
	safe.Points.MaxStoreBytes = max(safe.Points.MaxStoreBytes, s.Points.MaxStoreBytes)
	return safe
}
