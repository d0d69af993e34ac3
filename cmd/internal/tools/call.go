package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"wakebook/commands/workspace"
)

// MaxArguments bounds a call's arguments, in bytes. They have to fit on a command line.
const MaxArguments = 100 << 10

// Caller runs tools for one session.
type Caller struct {
	Binary, Config     string
	Workspace, Session string
	AnyWorkspace       bool // allowPathOverride is set
	Autonomous, Moves  bool // autonomousMode is set, and moveFiles
}

// Result is a tool's answer, as one JSON object of bounded size.
type Result struct {
	JSON   []byte
	Failed bool
	// Question, if set, is for the person. If they agree, the same call is made again as approved.
	Question string
}

func failed(code, format string, args ...any) Result {
	body, _ := json.Marshal(map[string]any{"error": map[string]string{"code": code, "message": fmt.Sprintf(format, args...)}}) // strings always encode
	return Result{JSON: body, Failed: true}
}

// Call runs the named tool. approved is the host's word that the person agreed, and never the model's.
func (c Caller) Call(ctx context.Context, name string, arguments []byte, approved bool) Result {
	all := All()
	i := slices.IndexFunc(all, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		return failed("NOT_FOUND", "there is no tool %.80q", name)
	}
	tool := &all[i]
	given, err := tool.read(arguments)
	if err != nil {
		return failed("USAGE", "%v", err)
	}
	if dir := given["workspace"]; dir != "" {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(c.Workspace, dir)
		}
		if dir = workspace.Resolve(dir); dir != c.Workspace && !c.AnyWorkspace {
			return failed("PATH_ESCAPE", "the tools act on this session's workspace, %s; only a person can set allowPathOverride", c.Workspace)
		}
		c.Workspace = dir
	}
	if tool.lines == "receipts" && given["session"]+given["file"] == "" {
		given["session"] = c.Session
	}

	// In autonomous mode the settings are the person's approval of a plan, but of moving files only with moveFiles.
	if c.Autonomous && tool.Name == "workspace_hygiene_apply" && (c.Moves || given["organize"] == "") {
		given["confirm"], approved = "true", true
	}
	// The verb knows whether it needs confirming: it does not for a dry run.
	out, err := c.run(ctx, tool, given)
	if err == nil && gjson.GetBytes(out, "error.code").Str == "CONFIRMATION_REQUIRED" && given["confirm"] == "true" {
		if approved {
			out, err = c.run(ctx, tool, given, "--confirm")
		} else if out, err = c.run(ctx, tool, given, "--dry-run"); err == nil && !isError(out) {
			result := failed("APPROVAL_REQUIRED", "the person has not approved this, so nothing was changed; they can run `wakebook %s --confirm` themselves", strings.Join(tool.verb, " "))
			result.Question = question(tool, c.Workspace, out)
			return result
		}
	}
	if err != nil {
		return failed("FAILED", "%v", err)
	}
	if tool.lines != "" && !isError(out) {
		out = fmt.Appendf(nil, `{%q:[%s]}`, tool.lines, bytes.ReplaceAll(bytes.TrimSpace(out), []byte("\n"), []byte(",")))
	}
	return Result{JSON: compact(out, tool.omit), Failed: isError(out)}
}

func isError(out []byte) bool { return bytes.HasPrefix(out, []byte(`{"error":`)) }

// read checks a call's arguments, and returns each as the command line spells it.
func (t *Tool) read(arguments []byte) (map[string]string, error) {
	if len(arguments) > MaxArguments {
		return nil, fmt.Errorf("the arguments are over the limit of %d KiB", MaxArguments>>10)
	}
	var raw map[string]json.RawMessage
	if len(bytes.TrimSpace(arguments)) > 0 && json.Unmarshal(arguments, &raw) != nil {
		return nil, errors.New("the arguments are not a JSON object")
	}
	given := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		i := slices.IndexFunc(t.params, func(p param) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no argument %.80q", t.Name, name)
		}
		value, ok := spell(t.params[i].kind, raw[name])
		if !ok || strings.Contains(value, "\x00") {
			return nil, fmt.Errorf("%s must be a JSON %s, with no NUL in it", name, t.params[i].kind)
		}
		given[name] = value
	}
	for _, p := range t.params {
		if p.required && given[p.name] == "" {
			return nil, fmt.Errorf("%s needs the argument %s", t.Name, p.name)
		}
	}
	return given, nil
}

func spell(k kind, raw json.RawMessage) (string, bool) {
	switch value := gjson.ParseBytes(raw); {
	case value.Type == gjson.Null, k == truth && value.Type == gjson.False:
		return "", true
	case k == truth:
		return "true", value.Type == gjson.True
	case k == mapping:
		return value.Raw, value.IsObject()
	case k == list:
		var words []string
		err := json.Unmarshal(raw, &words)
		return strings.Join(words, ","), err == nil
	default:
		return value.Str, value.Type == gjson.String
	}
}

// run returns the verb's JSON. A model's text is never taken for a flag.
func (c Caller) run(ctx context.Context, t *Tool, given map[string]string, flags ...string) ([]byte, error) {
	args := slices.Concat(t.verb, flags, []string{"--json", "--workspace=" + c.Workspace})
	if c.Config != "" {
		args = append(args, "--config="+c.Config)
	}
	rest := []string{"--"}
	for _, p := range t.params {
		switch value := given[p.name]; {
		case value == "" || p.flag == handled:
		case p.flag == positional:
			rest = append(rest, value)
		default:
			args = append(args, "--"+p.flag+"="+value)
		}
	}
	if t.ChangesFiles {
		ctx = context.WithoutCancel(ctx) // it is better finished than interrupted
	}
	cmd := exec.CommandContext(ctx, c.Binary, append(args, rest...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = c.Workspace, &stderr
	out, err := cmd.Output()
	if err != nil && !gjson.ValidBytes(out) { // a verdict or a finding is an answer, whatever its exit code
		return nil, fmt.Errorf("wakebook %s: %w: %.500s", strings.Join(t.verb, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
