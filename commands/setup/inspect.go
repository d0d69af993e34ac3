package setup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// note adds a finding, unless it is there already.
func (in *Inspection) note(level Level, check, fix, format string, args ...any) {
	if f := (Finding{Level: level, Check: check, Message: fmt.Sprintf(format, args...), Fix: fix}); !slices.Contains(in.Findings, f) {
		in.Findings = append(in.Findings, f)
	}
}

func (in *Inspection) runs(program string) {
	if !slices.Contains(in.Programs, program) {
		in.Programs = append(in.Programs, program)
	}
}

func initFix(host string) string { return `run "wakebook init --host ` + host + `"` }

// settings returns a file's text without its byte order mark, which is empty if it cannot be read.
func (in *Inspection) settings(path string, level Level, check func([]byte) error) []byte {
	text, err := readSettings(path)
	if text = bytes.TrimPrefix(text, []byte(byteOrderMark)); err == nil {
		err = check(text)
	}
	if err != nil {
		in.note(level, "settings", "mend the file", "the host cannot use %s: %v", path, err)
		return nil
	}
	return text
}

// A hookFile is a file that may hold hooks.
type hookFile struct {
	path   string
	text   jsonText
	plugin bool
}

func (in *Inspection) jsonFile(path string, level Level) hookFile {
	return hookFile{path: path, text: in.settings(path, level, func(text []byte) error {
		_, err := parseJSON(text)
		return err
	})}
}

// inspect checks the hooks in a host's files. types are the kinds of handler that the host knows.
func (h hookTable) inspect(in *Inspection, files []hookFile, types ...string) {
	counts, forms := map[string]int{}, map[string]bool{}
	var holders []string
	for _, file := range files {
		if fault := hookFault(file.text, types); fault != "" && len(h.ours(file.text)) > 0 {
			in.note(Problem, "malformed", "mend or remove that entry", "in %s, %s, so the host may drop every hook of the file without a word", file.path, fault)
		}
		for _, handler := range h.handlers(file.text) {
			name := handler.event.key
			if handler.program == "" {
				h.inspectOther(in, file.path, handler)
				continue
			}
			// Claude Code runs identical handlers once, unless one is a plugin's.
			if form := name + handler.at("command").Str + strings.Join(texts(handler.at("args").Result), " "); !h.hasArgs || file.plugin || !forms[form] {
				counts[name], forms[form] = counts[name]+1, forms[form] || !file.plugin
			}
			if !slices.Contains(holders, file.path) {
				holders = append(holders, file.path)
			}
			in.runs(handler.program)
			h.inspectOurs(in, file.path, handler)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(h.events), func(name string) bool { return counts[name] > 0 })
	switch in.Registered = len(holders) > 0; {
	case !in.Registered:
		in.note(Problem, "hooks", initFix(h.host), "no hook of wakebook is in %s", files[0].path)
	case len(missing) > 0:
		in.note(Problem, "hooks", initFix(h.host), "these events have no hook: %s", strings.Join(missing, ", "))
	default:
		in.note(OK, "hooks", "", "all %d hooks are in %s", len(h.events), strings.Join(holders, " and "))
	}
	if slices.ContainsFunc(h.events, func(name string) bool { return counts[name] > 1 }) {
		in.note(Warning, "duplicates", "keep one handler for each event, in "+files[0].path,
			"wakebook runs more than once for an event, so calls are recorded twice; see %s", strings.Join(holders, " and "))
	}
}

func (h hookTable) inspectOurs(in *Inspection, path string, handler hookHandler) {
	name := handler.event.key
	if matcher := handler.group.at("matcher").Str; !slices.Contains([]string{"", "*", ".*"}, matcher) || handler.at("if").Exists() {
		in.note(Problem, "matcher", `remove its "matcher" and "if"`, "the %s hook in %s runs only for some calls", name, path)
	}
	if handler.at("async").Bool() {
		in.note(Problem, "async", `remove its "async"`, "the %s hook in %s runs in the background, where it can neither stop a call nor take a point in time", name, path)
	}
	_, short := h.seconds[name]
	if seconds := handler.at("timeout").Num; name != "SessionEnd" && !short && seconds > 0 && seconds < leastSeconds {
		in.note(Warning, "timeout", fmt.Sprintf(`set its "timeout" to %d`, hookSeconds),
			"the host waits only %g s for the %s hook in %s, and then goes on without it", seconds, name, path)
	}
}

func (h hookTable) inspectOther(in *Inspection, path string, handler hookHandler) {
	switch command := handler.at("command").Str; {
	case !h.hasArgs && handler.at("args").Exists() && h.isOurs(command):
		in.note(Problem, "args", "remove that handler, and "+initFix(h.host), `a handler in %s gives wakebook its arguments in "args", which this host ignores`, path)
	case strings.Contains(command, "wakebook") && strings.Contains(handler.Raw, "hook "):
		in.note(Warning, "duplicates", "remove that handler, and "+initFix(h.host), "%s runs wakebook in a form that init does not manage", path)
	case handler.event.key == "PermissionRequest":
		in.note(Note, "approvals", "", "another PermissionRequest hook in %s can answer the host's questions in your place", path)
	}
}

// hookFault describes the first entry of a file's hooks that the host would reject, or returns "".
func hookFault(t jsonText, types []string) string {
	isNot := func(n jsonNode, wanted ...gjson.Type) bool {
		return n.Exists() && n.Type != gjson.Null && !slices.Contains(wanted, n.Type)
	}
	for _, event := range t.root().at("hooks").items() {
		if !event.IsArray() && event.key != "state" {
			return fmt.Sprintf("hooks.%s is not a list", event.key)
		}
		for i, group := range event.items() {
			if event.IsArray() && (!group.at("hooks").IsArray() || isNot(group.at("matcher"), gjson.String)) {
				return fmt.Sprintf(`hooks.%s[%d] needs a list of "hooks", and text for its "matcher"`, event.key, i)
			}
			for j, handler := range group.at("hooks").items() {
				place, kind := fmt.Sprintf("hooks.%s[%d].hooks[%d]", event.key, i, j), handler.at("type").Str
				switch timeout, args := handler.at("timeout"), handler.at("args"); {
				case !slices.Contains(types, kind):
					return fmt.Sprintf("%s has the type %.40q, which the host does not know", place, kind)
				case kind == "command" && handler.at("command").Type != gjson.String:
					return place + " has no command"
				case isNot(timeout, gjson.Number) || timeout.Num < 0:
					return place + " has a timeout that is not a number of seconds"
				case isNot(handler.at("async"), gjson.True, gjson.False):
					return place + ` has an "async" that is neither true nor false`
				case args.Exists() && !args.IsArray():
					return place + ` has "args" that are not a list`
				}
			}
		}
	}
	return ""
}

// aliases warns of a line in a shell's start-up file that starts a host with one of the flags that switch hooks off.
func (in *Inspection) aliases(m Machine, program string, flags ...string) {
	for _, name := range []string{
		".bashrc", ".bash_aliases", ".bash_profile", ".profile", ".zshrc", ".config/fish/config.fish",
		"Documents/PowerShell/Microsoft.PowerShell_profile.ps1",
	} {
		path := filepath.Join(m.Home, name)
		text, _ := readSettings(path) // few of them exist
		for n, line := range strings.Split(string(text), "\n") {
			_, rest, _ := strings.Cut(line, program+" ")
			for _, flag := range flags {
				if strings.Contains(rest, flag) && !strings.HasPrefix(strings.TrimSpace(line), "#") {
					in.note(Warning, "flags", "take the flag out", "line %d of %s starts %s with %s, which switches every hook off", n+1, path, program, flag)
				}
			}
		}
	}
}

// filesIn returns the paths at a depth below dir whose names end in suffix. Unlike a glob, it takes any name for dir.
func filesIn(dir string, depth int, suffix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a missing folder holds none
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); depth > 0 {
			paths = append(paths, filesIn(path, depth-1, suffix)...)
		} else if strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
		}
	}
	return paths
}
