package policy

import (
	"errors"
	"fmt"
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

// A setter is a reader that is not yet tied to the settings of one decoder.
type setter func(d *decoder, value *yaml.Node) error

func into(read func(*Settings) reader) setter {
	return func(d *decoder, value *yaml.Node) error { return read(d.settings)(value) }
}

// paths is the setter of a list of paths, which may be given from the workspace.
func paths(field func(*Guard) *[]string) setter {
	return func(d *decoder, value *yaml.Node) error {
		return wordList(field(&d.settings.Guard), func(path string) (string, error) { return anyPath(d.workspace, path) })(value)
	}
}

func sections() []string { return []string{"guard", "points", "hygiene", "backup", "sessions", "team"} }

var keys = sync.OnceValue(func() []key {
	return append([]key{
		{"guard", "enabled", false, into(func(s *Settings) reader { return onOff(&s.Guard.Enabled) })},
		{"guard", "mode", true, setMode},
		{"guard", "strict", true, setStrict},
		{"guard", "toolNames", false, into(func(s *Settings) reader { return wordList(&s.Guard.ToolNames, asIs) })},
		{"guard", "workspaceRoots", false, into(func(s *Settings) reader { return wordList(&s.Guard.WorkspaceRoots, absolutePath) })},
		{"guard", "protectedPaths", true, paths(func(g *Guard) *[]string { return &g.ProtectedPaths })},
		{"guard", "sensitivePaths", true, paths(func(g *Guard) *[]string { return &g.SensitivePaths })},
		{"guard", "guardExistingLinks", false, into(func(s *Settings) reader { return onOff(&s.Guard.GuardExistingLinks) })},
		{"guard", "guardSensitiveData", false, into(func(s *Settings) reader { return onOff(&s.Guard.GuardSensitiveData) })},
		{"guard", "allowExact", false, into(func(s *Settings) reader { return wordList(&s.Guard.AllowExact, asIs) })},
		{"guard", "auditPath", false, setAuditPath},
		{"guard", "auditIncludeCommand", false, into(func(s *Settings) reader { return onOff(&s.Guard.AuditIncludeCommand) })},
		{"guard", "auditFailClosed", false, into(func(s *Settings) reader { return onOff(&s.Guard.AuditFailClosed) })},
		{"points", "maxFileBytes", false, into(func(s *Settings) reader { return whole(&s.Points.MaxFileBytes, 1, unbounded) })},
		{"points", "maxFiles", false, into(func(s *Settings) reader { return whole(&s.Points.MaxFiles, 1, unbounded) })},
		{"points", "hookSeconds", false, into(func(s *Settings) reader { return seconds(&s.Points.HookSeconds, maxHookSeconds) })},
		{"points", "minFreeBytes", false, into(func(s *Settings) reader { return whole(&s.Points.MinFreeBytes, 0, unbounded) })},
		{"points", "keepDays", false, setKeepDays},
		{"points", "maxStoreBytes", false, into(func(s *Settings) reader { return whole(&s.Points.MaxStoreBytes, 1, unbounded) })},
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

func setKeepDays(d *decoder, value *yaml.Node) error {
	days := &d.settings.Points.KeepDays
	err := whole(days, 0, unbounded)(value)
	*days = min(*days, maxKeepDays)
	return err
}
