package guard

import (
	"cmp"
	"encoding/json"
	"fmt"

	"wakebook/commands/effects"
	"wakebook/commands/policy"
)

// A checkCase is one line of "guard check --batch".
type checkCase struct {
	ID    json.RawMessage
	OS    string
	Tool  string
	Input struct{ Command, Path, Pattern, Include, Content string }

	Workspace, Home string
}

// CheckCase judges one line of "guard check --batch": a JSON object with id, os, tool and input, and
// optionally workspace and home. It reads no disk and no environment. The ID is returned with an error too,
// if the line has one.
func CheckCase(line []byte, s policy.Guard) (id string, v Verdict, err error) {
	var c checkCase
	err = json.Unmarshal(line, &c)
	if json.Unmarshal(c.ID, &id) != nil {
		id = string(c.ID) // a number
	}
	if err != nil {
		return id, v, fmt.Errorf("not a case: %w", err)
	}
	call, err := c.call()
	if err != nil {
		return id, v, err
	}
	place, err := c.place()
	if err != nil {
		return id, v, err
	}
	return id, Assess(call, effects.Analyze(call, place.Env), place, s).Verdict(nil), nil
}

func (c *checkCase) call() (effects.Call, error) {
	in := c.Input
	call := effects.Call{Tool: c.Tool, Kind: effects.Kind(c.Tool), Command: in.Command, Path: in.Path, Pattern: in.Pattern, Include: in.Include, Content: in.Content}
	switch call.Kind {
	case effects.Shell, effects.PowerShell, effects.Cmd, effects.Patch:
		if in.Command == "" && in.Path != "" {
			return call, fmt.Errorf("a %s case needs input.command", c.Tool)
		}
	case effects.Read, effects.Write, effects.Edit:
		if in.Path == "" {
			return call, fmt.Errorf("a %s case needs input.path", c.Tool)
		}
	case effects.Glob, effects.Grep:
	default:
		return call, fmt.Errorf("unknown tool %q: use bash, pwsh, cmd, patch, read, write, edit, glob or grep", quote(c.Tool))
	}
	return call, nil
}

func (c *checkCase) place() (Place, error) {
	env, store, settings := effects.Env{Temp: "/tmp"}, ".local/state/wakebook", ".config/wakebook/config.yaml"
	switch c.OS {
	case "linux", "":
		env.Home, env.Dir = cmp.Or(c.Home, "/home/dev"), cmp.Or(c.Workspace, "/home/dev/project")
	case "darwin", "macos":
		env.Home, env.Dir = cmp.Or(c.Home, "/Users/dev"), cmp.Or(c.Workspace, "/Users/dev/project")
		store, settings = "Library/Application Support/wakebook", "Library/Application Support/wakebook/config.yaml"
	case "windows":
		env.Windows = true
		env.Home, env.Dir = cmp.Or(c.Home, `C:\Users\dev`), cmp.Or(c.Workspace, `C:\Users\dev\project`)
		env.Temp = env.Abs(env.Home, `AppData\Local\Temp`)
		store, settings = `AppData\Local\wakebook`, `AppData\Roaming\wakebook\config.yaml`
	default:
		return Place{}, fmt.Errorf("unknown os %q: use linux, darwin or windows", quote(c.OS))
	}
	for _, dir := range []*string{&env.Home, &env.Dir} {
		given := *dir
		*dir = env.Abs("", given)
		if root, _ := env.Split(*dir); root == "" {
			return Place{}, fmt.Errorf("%q is not an absolute path on that os", quote(given))
		}
	}
	p := Place{Env: env, Workspace: env.Dir, Store: env.Abs(env.Home, store), Settings: env.Abs(env.Home, settings)}
	if !env.Within(env.Dir, env.Home) && env.Parent(env.Dir) != env.Dir {
		p.Roots = []string{env.Dir}
	}
	return p, nil
}
