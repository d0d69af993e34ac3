// Package demo is a guided tour in a scratch workspace with a scratch store.
// Every step goes through the real binary.
package demo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/workspace"
)

// Demo is one run of the tour.
type Demo struct {
	Binary string
	Out    *ui.Printer // the narration
	Shown  io.Writer   // the output of the verbs

	Workspace, Store string // set by Run

	config string
	steps  int
	calls  int
	err    error // the first; every later step does nothing
}

// Run gives the tour, and fails unless the workspace comes back exactly.
func (d *Demo) Run() error {
	dir, err := os.MkdirTemp("", "wakebook-demo-")
	if err != nil {
		return err
	}
	dir = workspace.Resolve(dir)
	d.Workspace, d.Store, d.config = filepath.Join(dir, "field-notes"), filepath.Join(dir, "store"), filepath.Join(dir, "config.yaml")
	d.check(os.WriteFile(d.config, []byte("guard:\n  mode: ask\n"), 0o600))
	d.plant()
	before := d.fingerprint()

	d.step("A scripted agent works in " + d.Workspace + ". Each call goes through the hook.")
	d.session()
	if d.err == nil && d.fingerprint() == before {
		return fmt.Errorf("the demo's agent changed nothing in %s", d.Workspace)
	}

	d.step("The journal has every call, with its secrets redacted.")
	d.show("log", "--type", "session,call.judged")
	d.step("The audit summary counts the guard's decisions.")
	d.show("audit", "summary")
	d.step("Any file can say who changed it, even when it is gone.")
	d.show("why", ".env")
	d.step("The person edits a file that the agent changed. Undoing the agent's turn keeps that edit.")
	d.write("average.py", d.read("average.py")+"# the person's note\n")
	d.show("undo", "--confirm")
	if script := d.read("average.py"); d.err == nil && script != averageScript+"# the person's note\n" {
		return fmt.Errorf("the demo's undo left average.py as %q", script)
	}
	d.step("There is a restore point on each side of every call that may write.")
	d.show("points")
	d.step("A restore replays the journal up to a point, and takes back everyone's changes since.")
	d.show("restore", d.firstPoint(), "--confirm")
	if d.err == nil && d.fingerprint() != before {
		return fmt.Errorf("the demo's restore did not bring %s back as it was", d.Workspace)
	}
	d.say(ui.Green.Of("Every file has its bytes and its mode back."))
	d.step("Hygiene finds what was left behind, and clears it away in a way that can be taken back.")
	d.hygiene()
	d.step("Receipts say which instructions a session had. Earlier sessions come from the hosts' own logs.")
	d.receipts(dir)
	d.step("The journal is sealed, so a change to its history would show.")
	d.run(nil, io.Discard, "seal")
	d.show("verify", "--content")
	d.step("The workspace and its store are still there to explore:")
	d.explore(dir)
	return d.err
}

func (d *Demo) explore(dir string) {
	program := "wakebook"
	if found, err := exec.LookPath(program); err != nil || workspace.Resolve(found) != workspace.Resolve(d.Binary) {
		// The copy that "go run" makes is gone when it ends.
		program = filepath.Join(dir, filepath.Base(d.Binary))
		binary, err := os.ReadFile(d.Binary)
		d.check(err)
		d.check(os.WriteFile(program, binary, 0o700))
		program = ui.Quote(program)
	}
	if runtime.GOOS == "windows" {
		program = "& " + program
		d.say("  $env:WAKEBOOK_HOME = ", ui.Quote(d.Store))
	} else {
		d.say("  export WAKEBOOK_HOME=", ui.Quote(d.Store))
	}
	d.say("  cd ", ui.Quote(d.Workspace))
	for _, verb := range []string{"status", "log", "guard check 'git reset --hard'"} {
		d.say("  ", program, " ", verb)
	}
	d.say(ui.Dim.Of("Delete " + dir + " when you are done."))
}

func (d *Demo) check(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *Demo) say(parts ...any) {
	if d.err == nil {
		d.Out.Line(parts...)
		d.check(d.Out.Flush())
	}
}

func (d *Demo) step(text string) {
	if d.steps++; d.steps > 1 {
		d.say()
	}
	d.say(ui.Bold.Of(fmt.Sprintf("%d. %s", d.steps, text)))
}

func (d *Demo) run(stdin []byte, stdout io.Writer, args ...string) {
	if d.err != nil {
		return
	}
	var stderr bytes.Buffer
	cmd := exec.Command(d.Binary, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = d.Workspace, bytes.NewReader(stdin), stdout, &stderr
	cmd.Env = append(os.Environ(), "WAKEBOOK_HOME="+d.Store, "WAKEBOOK_CONFIG="+d.config, "CLAUDE_PROJECT_DIR="+d.Workspace)
	if err := cmd.Run(); err != nil {
		d.err = fmt.Errorf("wakebook %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
}

// show runs a verb as the person would see it.
func (d *Demo) show(args ...string) {
	d.say(ui.Cyan.Of("$ wakebook " + strings.Join(args, " ")))
	d.run(nil, d.Shown, args...)
}

func (d *Demo) firstPoint() string {
	var out bytes.Buffer
	d.run(nil, &out, "points", "--json")
	var first struct{ Point string }
	d.check(json.NewDecoder(&out).Decode(&first))
	return first.Point[:min(len(first.Point), 12)]
}
