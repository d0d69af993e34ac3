package policy

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

const (
	maxHookSeconds = 5
	maxKeepDays    = 36_500 // more is as good as for ever, and would overflow a duration
	maxPathBytes   = 4096
)

// A key is one setting. Names are unique across sections.
type key struct {
	section, name string // section is "" for a key that may stand anywhere
	protects      bool   // a workspace's file may set it, and a broken file keeps it
	set           setter
}

// A setter stores a value. When it fails, it has stored at most the sound items of a list.
type setter func(d *decoder, value *yaml.Node) error

func sections() []string { return []string{"guard", "points", "hygiene", "backup", "sessions", "team"} }

var keys = sync.OnceValue(func() []key {
	return append([]key{
		{"guard", "enabled", false, boolean(func(g *Guard) *bool { return &g.Enabled })},
		{"guard", "mode", true, setMode},
		{"guard", "strict", true, setStrict},
		{"guard", "toolNames", false, list(asIs, func(g *Guard) *[]string { return &g.ToolNames })},
		{"guard", "workspaceRoots", false, list(absolutePath, func(g *Guard) *[]string { return &g.WorkspaceRoots })},
		{"guard", "protectedPaths", true, list(anyPath, func(g *Guard) *[]string { return &g.ProtectedPaths })},
		{"guard", "sensitivePaths", true, list(anyPath, func(g *Guard) *[]string { return &g.SensitivePaths })},
		{"guard", "guardExistingLinks", false, boolean(func(g *Guard) *bool { return &g.GuardExistingLinks })},
		{"guard", "guardSensitiveData", false, boolean(func(g *Guard) *bool { return &g.GuardSensitiveData })},
		{"guard", "allowExact", false, list(asIs, func(g *Guard) *[]string { return &g.AllowExact })},
		{"guard", "auditPath", false, setAuditPath},
		{"guard", "auditIncludeCommand", false, boolean(func(g *Guard) *bool { return &g.AuditIncludeCommand })},
		{"guard", "auditFailClosed", false, boolean(func(g *Guard) *bool { return &g.AuditFailClosed })},
		{"points", "maxFileBytes", false, whole(1, func(p *Points, n int64) { p.MaxFileBytes = n })},
		{"points", "maxFiles", false, whole(1, func(p *Points, n int64) { p.MaxFiles = int(min(n, math.MaxInt)) })},
		{"points", "hookSeconds", false, setHookSeconds},
		{"points", "minFreeBytes", false, whole(0, func(p *Points, n int64) { p.MinFreeBytes = n })},
		{"points", "keepDays", false, whole(0, func(p *Points, n int64) { p.KeepDays = int(min(n, maxKeepDays)) })},
		{"points", "maxStoreBytes", false, whole(1, func(p *Points, n int64) { p.MaxStoreBytes = n })},
		replacedByStore("stateDir"),
		replacedByStore("receiptRoot"),
		replacedByStore("harnessRoot"),
	}, slices.Concat(hygieneNames(), backupKeys(), teamKeys(), sessionsKeys())...)
})

func findKey(name string) (key, bool) {
	i := slices.IndexFunc(keys(), func(k key) bool { return k.name == name })
	if i < 0 {
		return key{}, false
	}
	return keys()[i], true
}

func replacedByStore(name string) key {
	return key{name: name, set: func(d *decoder, value *yaml.Node) error {
		d.settings.Notices = append(d.settings.Notices, fmt.Sprintf(
			"%s:%d: %s has no effect: wakebook keeps everything in one store, which WAKEBOOK_HOME moves", d.file, value.Line, name))
		return nil
	}}
}

func setMode(d *decoder, value *yaml.Node) error {
	mode, current := strings.ToLower(value.Value), d.settings.Guard.Mode
	if value.Kind != yaml.ScalarNode || strictness(mode) < 0 {
		return want("ask, block or report", value)
	}
	if d.untrusted && strictness(mode) < strictness(current) {
		return fmt.Errorf("a workspace's file cannot loosen it from %s to %s", current, mode)
	}
	d.settings.Guard.Mode = mode
	return nil
}

func setStrict(d *decoder, value *yaml.Node) error {
	strict, err := truth(value)
	if err != nil {
		return err
	}
	if d.untrusted && !strict {
		return errors.New("a workspace's file can only set it to true")
	}
	d.settings.Guard.Strict = strict
	return nil
}

func setAuditPath(d *decoder, value *yaml.Node) error {
	if value.Kind != yaml.ScalarNode {
		return want("a path", value)
	}
	if isNull(value) || value.Value == "" {
		return nil
	}
	path, err := anyPath(d.workspace, value.Value)
	d.settings.Guard.AuditPath = path
	return err
}

func setHookSeconds(d *decoder, value *yaml.Node) error {
	var seconds float64
	if value.Kind == yaml.ScalarNode && value.Decode(&seconds) == nil && seconds > 0 && seconds <= maxHookSeconds {
		d.settings.Points.HookSeconds = seconds
		return nil
	}
	return want(fmt.Sprintf("a number above 0 and at most %d", maxHookSeconds), value)
}

func boolean(field func(*Guard) *bool) setter {
	return func(d *decoder, value *yaml.Node) error {
		on, err := truth(value)
		if err == nil {
			*field(&d.settings.Guard) = on
		}
		return err
	}
}

func truth(value *yaml.Node) (bool, error) {
	var on bool
	if value.Kind != yaml.ScalarNode || isNull(value) || value.Decode(&on) != nil {
		return false, want("true or false", value)
	}
	return on, nil
}

func whole(least int64, store func(*Points, int64)) setter {
	return func(d *decoder, value *yaml.Node) error {
		var n int64
		if value.Kind != yaml.ScalarNode || value.ShortTag() != "!!int" || value.Decode(&n) != nil || n < least {
			return want(fmt.Sprintf("a whole number of at least %d", least), value)
		}
		store(&d.settings.Points, n)
		return nil
	}
}

// list appends a list's items, or a lone item, to a field.
func list(convert func(workspace, item string) (string, error), field func(*Guard) *[]string) setter {
	return func(d *decoder, value *yaml.Node) error {
		if isNull(value) {
			return nil
		}
		items := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			items = value.Content
		}
		var first error
		for _, item := range items {
			text, err := itemText(resolve(item))
			if err == nil {
				text, err = convert(d.workspace, text)
			}
			if err == nil {
				stored := field(&d.settings.Guard)
				*stored = append(*stored, text)
			} else if first == nil {
				first = err
			}
		}
		return first
	}
}

func itemText(item *yaml.Node) (string, error) {
	// YAML reads a bare ~ as null; in a list of paths it is the home folder.
	if item.Kind != yaml.ScalarNode || strings.TrimSpace(item.Value) == "" || isNull(item) && item.Value != "~" {
		return "", want("text in each item", item)
	}
	return item.Value, nil
}

func asIs(_, text string) (string, error) { return text, nil }

// anyPath expands ~ and takes a relative path from the workspace.
func anyPath(workspace, path string) (string, error) {
	switch {
	case len(path) > maxPathBytes || strings.ContainsFunc(path, func(r rune) bool { return r < ' ' }):
		return "", fmt.Errorf("%.60q is too long for a path or holds a control character (write a Windows path in single quotes)", path)
	case path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("expand %.60q: %w", path, err)
		}
		return filepath.Join(home, strings.ReplaceAll(path[1:], `\`, "/")), nil
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case isAbsolute(path):
		return path, nil
	}
	// A workspace's file is shared between systems, so either slash separates.
	return filepath.Join(workspace, strings.ReplaceAll(path, `\`, "/")), nil
}

func absolutePath(_, path string) (string, error) {
	full, err := anyPath("", path)
	if err == nil && !isAbsolute(full) {
		return "", fmt.Errorf("%.60q must be an absolute path or start with ~", path)
	}
	return full, err
}

// isAbsolute accepts the forms of every system, as the guard judges them all anywhere.
func isAbsolute(path string) bool {
	drive := len(path) >= 3 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
	return drive || strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`)
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

func want(what string, got *yaml.Node) error {
	return fmt.Errorf("want %s, not %s", what, describe(got))
}

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Kind == yaml.MappingNode:
		return "\"key: value\" pairs"
	case node.Kind == yaml.AliasNode:
		return "an alias of more than one short value"
	case isNull(node):
		return "an empty value"
	}
	return fmt.Sprintf("%.60q", node.Value)
}
