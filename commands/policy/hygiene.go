package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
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

// A hygieneKey is a setting of the hygiene section, or of a mapping inside it.
type hygieneKey struct {
	name      string
	describes bool // a workspace's file may set it
	set       func(value *yaml.Node) error
}

func (d *decoder) hygieneKeys() []hygieneKey {
	h := &d.settings.Hygiene
	return []hygieneKey{
		{"enabled", false, onOff(&h.Enabled)},
		{"catalogEnabled", false, onOff(&h.CatalogEnabled)},
		{"catalogRoot", false, word(&h.CatalogRoot, subfolder)},
		{"archiveRoot", false, word(&h.ArchiveRoot, archivePath)},
		{"managedRoots", false, wordList(&h.ManagedRoots, insidePath)},
		{"protectedNames", true, wordList(&h.ProtectedNames, glob)},
		{"protectedExtensions", true, wordList(&h.ProtectedExtensions, extension)},
		{"minAgeHours", false, quantity(&h.MinAgeHours, 24*maxKeepDays)},
		{"planTtlSeconds", false, quantity(&h.PlanTTLSeconds, 24*60*60)},
		{"idleSeconds", false, quantity(&h.IdleSeconds, 60*60)},
		{"maxScanFiles", false, bound(&h.MaxScanFiles)},
		{"maxScanDepth", false, bound(&h.MaxScanDepth)},
		{"maxScanResults", false, bound(&h.MaxScanResults)},
		{"maxArchiveFiles", false, bound(&h.MaxArchiveFiles)},
		{"maxArchiveBytes", false, bound(&h.MaxArchiveBytes)},
		{"autoScan", false, onOff(&h.AutoScan)},
		{"autoArchive", false, onOff(&h.AutoArchive)},
		{"autonomousMode", false, onOff(&h.AutonomousMode)},
		{"notifyAgent", false, onOff(&h.NotifyAgent)},
		{"allowPathOverride", false, onOff(&h.AllowPathOverride)},
		{"allowHiddenCandidates", false, onOff(&h.AllowHiddenCandidates)},
		{"valuePolicy", true, d.valuePolicy},
	}
}

func (d *decoder) valuePolicy(node *yaml.Node) error {
	v := &d.settings.Hygiene.Value
	discard := &v.Discard
	if d.untrusted {
		discard = &v.WorkspaceDiscard
	}
	d.nested(node, "valuePolicy", []hygieneKey{
		{"enabled", false, onOff(&v.Enabled)},
		{"allowDelete", false, onOff(&v.AllowDelete)},
		{"retainPatterns", true, wordList(&v.Retain.Patterns, glob)},
		{"retainNames", true, wordList(&v.Retain.Names, glob)},
		{"retainExtensions", true, wordList(&v.Retain.Extensions, extension)},
		{"discardPatterns", true, wordList(&discard.Patterns, glob)},
		{"discardNames", true, wordList(&discard.Names, glob)},
		{"discardExtensions", true, wordList(&discard.Extensions, extension)},
		{"retainThreshold", false, quantity(&v.RetainThreshold, 100)},
		{"archiveThreshold", false, quantity(&v.ArchiveThreshold, 100)},
		{"deleteThreshold", false, quantity(&v.DeleteThreshold, 100)},
		{"defaultAction", false, word(&v.DefaultAction, action)},
		{"organization", false, d.organization},
	})
	if !d.untrusted && (v.DeleteThreshold > v.ArchiveThreshold || v.ArchiveThreshold > v.RetainThreshold) {
		return fmt.Errorf("want deleteThreshold (%v) <= archiveThreshold (%v) <= retainThreshold (%v)", v.DeleteThreshold, v.ArchiveThreshold, v.RetainThreshold)
	}
	return nil
}

func (d *decoder) organization(node *yaml.Node) error {
	o := &d.settings.Hygiene.Value.Organization
	d.nested(node, "organization", []hygieneKey{
		{"root", false, word(&o.Root, subfolder)},
		{"retainDirectory", false, word(&o.RetainDirectory, oneName)},
		{"archiveDirectory", false, word(&o.ArchiveDirectory, oneName)},
		{"reviewDirectory", false, word(&o.ReviewDirectory, oneName)},
		{"deleteDirectory", false, word(&o.DeleteDirectory, oneName)},
		{"namingTemplate", false, word(&o.NamingTemplate, template)},
		{"moveFiles", false, onOff(&o.MoveFiles)},
		{"fileRoot", false, word(&o.FileRoot, subfolder)},
	})
	return nil
}

func (d *decoder) nested(node *yaml.Node, what string, keys []hygieneKey) {
	d.each(node, what, func(name, value *yaml.Node) {
		if !d.applyOneOf(keys, name, value) {
			var names []string
			for _, k := range keys {
				names = append(names, k.name)
			}
			d.fault(name, "unknown key %.60q in %s, which takes %s", name.Value, what, strings.Join(names, ", "))
		}
	})
}

// applyOneOf applies a value, and reports whether its name is among the keys.
func (d *decoder) applyOneOf(keys []hygieneKey, name, value *yaml.Node) bool {
	i := slices.IndexFunc(keys, func(k hygieneKey) bool { return k.name == name.Value })
	if i < 0 {
		return false
	}
	if d.untrusted && !keys[i].describes {
		d.fault(name, "%s cannot be set in a workspace's file, which may only add protections and say which files have value", name.Value)
	} else if err := keys[i].set(value); err != nil {
		d.fault(name, "%s: %w", name.Value, err)
	}
	return true
}

// isHygieneProfile reports whether a file without sections can only be meant for hygiene, whichever verb reads it.
func isHygieneProfile(node *yaml.Node) (only bool) {
	for i := 0; i < len(node.Content); i += 2 {
		k, _ := findKey(node.Content[i].Value)
		if k.section != "" && k.section != "hygiene" && k.name != "enabled" {
			return false
		}
		only = only || k.section == "hygiene"
	}
	return only
}

// hygieneNames lists the section's keys, so that one in the wrong place or misspelt is recognised.
func hygieneNames() (names []key) {
	for _, k := range (&decoder{settings: new(Settings)}).hygieneKeys() {
		names = append(names, key{section: "hygiene", name: k.name, set: func(*decoder, *yaml.Node) error { return nil }})
	}
	return names
}

func onOff(field *bool) func(*yaml.Node) error {
	return func(value *yaml.Node) (err error) {
		*field, err = truth(value)
		return err
	}
}

func quantity(field *float64, most float64) func(*yaml.Node) error {
	return func(value *yaml.Node) error {
		var n float64
		if value.Kind != yaml.ScalarNode || isNull(value) || value.Decode(&n) != nil || math.IsNaN(n) || n < 0 || n > most {
			return want(fmt.Sprintf("a number from 0 to %v", most), value)
		}
		*field = n
		return nil
	}
}

func bound(field *int64) func(*yaml.Node) error {
	return func(value *yaml.Node) error {
		return whole(1, func(_ *Points, n int64) { *field = n })(&decoder{settings: new(Settings)}, value)
	}
}

// word stores one text. An empty one leaves the default.
func word(field *string, convert func(string) (string, error)) func(*yaml.Node) error {
	return func(value *yaml.Node) error {
		if value.Kind != yaml.ScalarNode {
			return want("text", value)
		}
		if isNull(value) || value.Value == "" {
			return nil
		}
		text, err := convert(value.Value)
		if err == nil {
			*field = text
		}
		return err
	}
}

func wordList(field *[]string, convert func(string) (string, error)) func(*yaml.Node) error {
	return func(value *yaml.Node) error {
		each := func(_, item string) (string, error) { return convert(item) }
		return list(each, func(*Guard) *[]string { return field })(&decoder{settings: new(Settings)}, value)
	}
}

// slashed spells a relative path or a pattern the same however it was typed.
func slashed(text string) (string, error) {
	if len(text) > maxPathBytes || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		return anyPath("", text) // which says what is wrong
	}
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(text), `\`, "/")), nil
}

// ErrPathEscape marks a setting that should name a place inside the workspace and does not.
var ErrPathEscape = errors.New("leads out of the workspace")

func insidePath(text string) (string, error) {
	clean, err := slashed(text)
	if err == nil && (isAbsolute(clean) || clean == ".." || strings.HasPrefix(clean, "../") || clean == "~" || strings.HasPrefix(clean, "~/")) {
		err = fmt.Errorf("%.60q %w", text, ErrPathEscape)
	}
	return clean, err
}

func subfolder(text string) (string, error) {
	clean, err := insidePath(text)
	if err == nil && clean == "." {
		err = errors.New("it cannot be the workspace itself")
	}
	return clean, err
}

func oneName(text string) (string, error) {
	clean, err := subfolder(text)
	if err == nil && (strings.Contains(clean, "/") || clean[0] == '.') {
		err = fmt.Errorf("want the name of one folder that is not hidden, not %.60q", text)
	}
	return clean, err
}

func archivePath(text string) (string, error) {
	if !isAbsolute(text) && text[0] != '~' {
		return insidePath(text)
	}
	full, err := anyPath("", text)
	if err == nil && !filepath.IsAbs(full) {
		err = fmt.Errorf("%.60q is not an absolute path on this system", text)
	}
	return full, err
}

func glob(text string) (string, error) {
	clean, err := slashed(text)
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "./") || strings.HasPrefix(text, `.\`) {
		clean = "/" + clean // it still begins at the top
	}
	return clean, err
}

func extension(text string) (string, error) {
	return "." + strings.ToLower(strings.TrimLeft(strings.TrimSpace(text), "*.")), nil
}

func action(text string) (string, error) {
	if text = strings.ToLower(text); !slices.Contains([]string{"retain", "archive", "delete", "review"}, text) {
		return "", fmt.Errorf("want retain, archive, delete or review, not %.60q", text)
	}
	return text, nil
}

func template(text string) (string, error) {
	rest := strings.NewReplacer("{date}", "", "{stem}", "", "{ext}", "", "{name}", "").Replace(text)
	if strings.ContainsAny(rest, `{}/\:*?[]"<>|`) || len(text) > 100 || text[0] == '.' || !strings.Contains(text, "{stem}") && !strings.Contains(text, "{name}") {
		return "", fmt.Errorf("want a file name that holds {stem} or {name}, and may hold {date} and {ext}, not %.60q", text)
	}
	return slashed(text)
}
