package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"wakebook/journal/disk"
)

// A recording plays agents through the real hooks, one process for each, and makes their changes to real files.
// Their commands are only ever text in a payload.
type recording struct {
	*generator
	bench *bench
	store store
	home  string
	roots []string
	edits int
}

// A cast is one session of a recording.
type cast struct {
	*recording
	root, id string
}

// newRecording makes the workspaces.
func (b *bench) newRecording(s store) *recording {
	r := &recording{generator: newGenerator(), bench: b, store: s}
	r.Rand, r.home = rand.New(rand.NewPCG(uint64(disk.Sum([]byte(s))), 0)), filepath.Join(filepath.Dir(string(s)), fmt.Sprintf("projects-%08x", disk.Sum([]byte(s))))
	for _, name := range r.words[:historyWorkspaces] {
		root := filepath.Join(r.home, name+firstCopy)
		must(os.MkdirAll(root, 0o700))
		for i := range historyFiles {
			must(os.WriteFile(filepath.Join(root, historyFile(i)), fmt.Appendf(nil, "package %s // file %d\n", name, i), 0o600))
		}
		must(os.WriteFile(filepath.Join(root, "CLAUDE.md"), []byte("Test before you commit.\n"), 0o600))
		r.roots = append(r.roots, root)
	}
	return r
}

// play records a session in each of the first workspaces. Two are at work at a time.
func (r *recording) play(workspaces, turns, calls int) (casts []*cast) {
	for i := 0; i < workspaces; i += 2 {
		pair := []*cast{r.begin(r.roots[i]), r.begin(r.roots[i+1])}
		each := func(do func(*cast)) { do(pair[0]); do(pair[1]) }
		for range turns {
			each(func(c *cast) { c.hook("UserPromptSubmit", object{"prompt": "Go on"}) })
			for n := range calls {
				each(func(c *cast) { c.call(n) })
			}
			each(func(c *cast) { c.hook("Stop", object{}) })
		}
		each(func(c *cast) { c.hook("SessionEnd", object{"reason": "other"}) })
		casts = append(casts, pair...)
	}
	return casts
}

func (r *recording) begin(root string) *cast {
	c := &cast{r, root, r.uuid()}
	c.hook("SessionStart", object{"source": "startup"})
	c.hook("InstructionsLoaded", object{"file_path": filepath.Join(root, "CLAUDE.md"), "memory_type": "Project", "load_reason": "session_start"})
	return c
}

func (c *cast) command(event string, fields object) command {
	s := &session{bench: c.bench, tree: &tree{root: c.root}, store: c.store}
	return s.hook(strings.ReplaceAll(s.payload(event, fields), sessionID, c.id))
}

func (c *cast) hook(event string, fields object) string { return c.bench.run(c.command(event, fields)) }

// callID returns an ID like Claude Code's.
func (g *generator) callID() string {
	const digits = "0123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	id := []byte("toolu_01")
	for range 22 {
		id = append(id, digits[g.IntN(len(digits))])
	}
	return string(id)
}

func (c *cast) tool(name string, input object) object {
	return object{"tool_name": name, "tool_input": input, "tool_use_id": c.callID()}
}

// call makes the nth call of a turn. One in three edits a file, and some are asked about.
func (c *cast) call(n int) {
	name := historyFile(c.IntN(historyFiles) * min(n, 1)) // each turn begins with the same file
	file := filepath.Join(c.root, name)
	fields, asks := c.tool("Read", object{"file_path": file}), false
	switch {
	case n%3 == 0:
		fields = c.tool("Edit", object{"file_path": file, "old_string": "package", "new_string": fmt.Sprint("// ", c.edits, "\npackage")})
	case c.IntN(20) == 0:
		fields, asks = c.tool("Bash", object{"command": "git push --force origin " + pick(c.generator, c.words)}), true
	case n%3 == 1:
		forms := []string{"git status --short", "grep -rn WORD . | head -30", "sed -n '20,80p' FILE", "git log --oneline -15 -- FILE", "go test -run WORD ./..."}
		fields = c.tool("Bash", object{"command": strings.NewReplacer("FILE", name, "WORD", pick(c.generator, c.words)).Replace(forms[c.IntN(len(forms))])})
	}
	if answer := c.hook("PreToolUse", fields); !asks {
		expectPass(answer)
	}
	if n%3 == 0 {
		text, err := os.ReadFile(file)
		must(err)
		must(os.WriteFile(file, fmt.Appendf(nil, "// %d\n%s", c.edits, text), 0o600))
		c.edits++
	}
	fields["tool_response"], fields["duration_ms"] = object{}, c.IntN(3000)
	expectPass(c.hook("PostToolUse", fields))
}
