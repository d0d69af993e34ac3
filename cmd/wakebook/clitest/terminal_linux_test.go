package clitest

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal runs wakebook on a pseudo-terminal, types the input, and returns what was shown.
func (r *rig) onTerminal(input string, args ...string) string {
	r.t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(r.t, err)
	defer master.Close()
	must(r.t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(r.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(r.t, err)
	cmd := r.command(binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	must(r.t, cmd.Start())
	terminal.Close()
	_, err = master.WriteString(input)
	must(r.t, err)
	shown, _ := io.ReadAll(master) // it ends with EIO
	_ = cmd.Wait()                 // callers look at what was shown
	return string(shown)
}

func TestColourOnlyOnATerminalThatWantsIt(t *testing.T) {
	r := newRig(t)
	r.work()
	wantIn(t, r.onTerminal("", "audit", "summary"), "\x1b[31mblocked-hard\x1b[0m")
	r.env = append(r.env, "NO_COLOR=1")
	if got, want := strings.ReplaceAll(r.onTerminal("", "audit", "summary"), "\r\n", "\n"), r.run("audit", "summary"); got != want || strings.Contains(got, "\x1b") {
		t.Errorf("with NO_COLOR it shows %q, and in a pipe %q", got, want)
	}
}

func TestRunAsksThePersonAtTheTerminal(t *testing.T) {
	r := newRig(t)
	r.write("data/mine.txt", "mine")
	for _, step := range []struct {
		typed string
		left  int
	}{{"\n", 2}, {"y\n", 0}} {
		wantIn(t, r.onTerminal(step.typed, "run", "--", "rm", "-r", "data"), "recursive-delete", "Run it?")
		if got := len(r.tree(r.workspace)); got != step.left {
			t.Errorf("after typing %q, %d paths are left", step.typed, got)
		}
	}
	wantIn(t, r.run("audit", "summary", "--json"), `"approval-rejected":1`, `"approved-dispatch":1`)
}
