package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"
)

// How long a host is told to wait, and the least that lets the hook give up first.
const hookSeconds, leastSeconds = 15, 9

// A hookTable is the "hooks" object that Claude Code and Codex share: events, their groups, and each group's handlers.
type hookTable struct {
	Machine
	host    string
	events  []string
	hasArgs bool           // the host can start a program without a shell
	seconds map[string]int // time-outs other than hookSeconds
}

// A hookHandler is one entry of a hookTable.
type hookHandler struct {
	jsonNode
	event, group  jsonNode
	nth, position int    // of its group in the event, and of itself in the group
	program       string // the wakebook that it runs, or "" if it is someone else's
}

func (h hookTable) handlers(t jsonText) (all []hookHandler) {
	for _, event := range t.root().at("hooks").items() {
		for nth, group := range event.items() {
			for position, handler := range group.at("hooks").items() {
				all = append(all, hookHandler{handler, event, group, nth, position, h.program(handler)})
			}
		}
	}
	return all
}

func (h hookTable) ours(t jsonText) []hookHandler {
	return slices.DeleteFunc(h.handlers(t), func(handler hookHandler) bool { return handler.program == "" })
}

func (h hookTable) program(handler jsonNode) string {
	words := []string{handler.at("command").Str}
	if args := handler.at("args"); h.hasArgs && args.Exists() {
		words = append(words, texts(args.Result)...)
	} else {
		words, _ = shell.Fields(words[0], h.Getenv) // it runs nothing, and a line that it cannot split is not ours
	}
	if len(words) == 3 && words[1] == "hook" && words[2] == h.host && h.isOurs(words[0]) {
		return filepath.FromSlash(words[0])
	}
	return ""
}

func texts(array gjson.Result) (all []string) {
	for _, item := range array.Array() {
		all = append(all, item.Str)
	}
	return all
}

// isOurs reports whether a program is this one, or another copy of wakebook. A script named after it is the person's own.
func (m Machine) isOurs(program string) bool {
	name := strings.ToLower(filepath.Base(program))
	return filepath.FromSlash(program) == m.Binary || name == "wakebook" || strings.HasPrefix(name, "wakebook") && !isScript(program)
}

func isScript(path string) bool {
	if slices.Contains([]string{".sh", ".bash", ".py", ".js", ".mjs", ".cmd", ".bat", ".ps1"}, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var start [2]byte
	n, _ := f.Read(start[:]) // what cannot be read is no script
	return string(start[:n]) == "#!"
}

// commandLine returns the shell line that runs our hook.
func (h hookTable) commandLine() (string, error) {
	program, err := syntax.Quote(h.Binary, syntax.LangPOSIX)
	if runtime.GOOS == "windows" {
		program, err = windowsWord(filepath.ToSlash(h.Binary))
	}
	return program + " hook " + h.host, err
}

// add gives each event our handler, in a last group of its own: Codex ties its trust
// in a hook to the hook's place. One that is there keeps all but the program's path.
func (h hookTable) add(text []byte) ([]byte, error) {
	t, err := parseJSON(text)
	if err == nil {
		t, err = t.object("hooks")
	}
	if err != nil {
		return nil, err
	}
	line, err := h.commandLine()
	if err != nil && !h.hasArgs {
		return nil, err
	}
	for _, old := range slices.Backward(h.ours(t)) {
		command, now := old.at("command"), line
		if h.hasArgs && old.at("args").Exists() {
			now = h.Binary
		} else if err != nil {
			return nil, err
		}
		if old.program != h.Binary {
			t = t.splice(command.Index, command.end(), jsonOf(now))
		}
	}
	for _, name := range h.events {
		handler := struct {
			Type    string   `json:"type"`
			Command string   `json:"command"`
			Args    []string `json:"args,omitempty"`
			Timeout int      `json:"timeout"`
		}{"command", line, nil, hookSeconds}
		if h.hasArgs {
			handler.Command, handler.Args = h.Binary, []string{"hook", h.host}
		}
		if seconds, ok := h.seconds[name]; ok {
			handler.Timeout = seconds
		}
		group := map[string][]any{"hooks": {handler}}
		switch event := t.root().at("hooks", name); {
		case !event.Exists():
			t = t.add(t.root().at("hooks"), name, []any{group})
		case !event.IsArray():
			return nil, fmt.Errorf("hooks.%s is not a list", name)
		case !slices.ContainsFunc(h.ours(t), func(old hookHandler) bool { return old.event.from == event.from }):
			t = t.add(event, "", group)
		}
	}
	return t, nil
}

func (h hookTable) remove(text []byte) ([]byte, error) {
	t, err := parseJSON(text)
	if err != nil || len(h.ours(t)) == 0 {
		return text, err
	}
	for ours := h.ours(t); len(ours) > 0; ours = h.ours(t) {
		old := ours[0]
		if siblings := old.group.at("hooks"); len(siblings.items()) > 1 {
			t = t.cut(siblings, old.jsonNode)
		} else {
			t = t.prune(t.root(), t.root().at("hooks"), old.event, old.group)
		}
	}
	return t, nil
}
