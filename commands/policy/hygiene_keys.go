package policy

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A hygieneKey is a setting of the hygiene section, or of a mapping inside it.
type hygieneKey struct {
	name      string
	describes bool // a workspace's file may set it
	set       reader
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
		{"maxScanFiles", false, whole(&h.MaxScanFiles, 1, unbounded)},
		{"maxScanDepth", false, whole(&h.MaxScanDepth, 1, unbounded)},
		{"maxScanResults", false, whole(&h.MaxScanResults, 1, unbounded)},
		{"maxArchiveFiles", false, whole(&h.MaxArchiveFiles, 1, unbounded)},
		{"maxArchiveBytes", false, whole(&h.MaxArchiveBytes, 1, unbounded)},
		{"autoScan", false, onOff(&h.AutoScan)},
		{"autoArchive", false, onOff(&h.AutoArchive)},
		{"autonomousMode", false, onOff(&h.AutonomousMode)},
		{"notifyAgent", false, onOff(&h.NotifyAgent)},
		{"allowPathOverride", false, onOff(&h.AllowPathOverride)},
		{"allowHiddenCandidates", false, onOff(&h.AllowHiddenCandidates)},
		{"valuePolicy", true, d.valuePolicy},
	}
}

func (d *decoder) valuePolicyKeys() []hygieneKey {
	v := &d.settings.Hygiene.Value
	discard := &v.Discard
	if d.untrusted {
		discard = &v.WorkspaceDiscard
	}
	return []hygieneKey{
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
	}
}

func (d *decoder) valuePolicy(node *yaml.Node) error {
	d.nested(node, "valuePolicy", d.valuePolicyKeys())
	v := &d.settings.Hygiene.Value
	if !d.untrusted && (v.DeleteThreshold > v.ArchiveThreshold || v.ArchiveThreshold > v.RetainThreshold) {
		return fmt.Errorf("want deleteThreshold (%v) <= archiveThreshold (%v) <= retainThreshold (%v)", v.DeleteThreshold, v.ArchiveThreshold, v.RetainThreshold)
	}
	return nil
}

func (d *decoder) organizationKeys() []hygieneKey {
	o := &d.settings.Hygiene.Value.Organization
	return []hygieneKey{
		{"root", false, word(&o.Root, subfolder)},
		{"retainDirectory", false, word(&o.RetainDirectory, oneName)},
		{"archiveDirectory", false, word(&o.ArchiveDirectory, oneName)},
		{"reviewDirectory", false, word(&o.ReviewDirectory, oneName)},
		{"deleteDirectory", false, word(&o.DeleteDirectory, oneName)},
		{"namingTemplate", false, word(&o.NamingTemplate, template)},
		{"moveFiles", false, onOff(&o.MoveFiles)},
		{"fileRoot", false, word(&o.FileRoot, subfolder)},
	}
}

func (d *decoder) organization(node *yaml.Node) error {
	d.nested(node, "organization", d.organizationKeys())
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
