//go:build unix

package clitest

import (
	"bufio"
	"io"
	"os/exec"
	"syscall"
	"testing"
)

func TestRunPassesOnStreamsAndExitCodes(t *testing.T) {
	r := newRig(t)
	r.write("file", "first")
	got := r.feed("input", "run", "--", "sh", "-c", "cat > made; echo out; echo err >&2; exit 7")
	if got != (result{"out\n", "err\n", 7}) {
		t.Errorf("%+v", got)
	}
	r.wantFile("made", "input")
	end := r.log("--type", "call.finished")[0]
	if r.wantBlame("made", end.Call); end.Data["exitCode"] != 7.0 || end.Data["outcome"] != "failed" {
		t.Errorf("it ended with %v", end.Data)
	}
	if got := r.run("run", "--", "echo", "--json", "--help"); got != "--json --help\n" {
		t.Errorf("the program got %q", got)
	}
	r.exits(127, "run", "--", "no-such-program")
	r.exits(127, "run", "--", "./no-such-program")
	r.exits(126, "run", "--", "./file")
	r.chmod(0o755, "file")
	r.exits(126, "run", "--", "./file")
	r.exits(128+int(syscall.SIGKILL), "run", "--", "sh", "-c", "kill -9 $$")
	if judged, ended := r.log("--type", "call.judged"), r.log("--type", "call.finished"); len(judged) != len(ended) {
		t.Errorf("%d runs began and %d ended", len(judged), len(ended))
	}
}

// waitingRun starts a run that lasts until its input is closed, and returns its call's ID.
func (r *rig) waitingRun() (cmd *exec.Cmd, input io.Closer, id string) {
	r.t.Helper()
	cmd = r.command(binary, "run", "--", "sh", "-c", "printenv WAKEBOOK_RUN; exec cat")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from any terminal
	input, err := cmd.StdinPipe()
	must(r.t, err)
	output, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	line := bufio.NewScanner(output)
	if !line.Scan() {
		r.t.Fatal("the program did not start")
	}
	return cmd, input, line.Text()
}

func TestRunTakesItsPointAfterASignal(t *testing.T) {
	r := newRig(t)
	cmd, _, id := r.waitingRun()
	r.write("made", "before the signal")
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(syscall.SIGTERM) {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	r.wantBlame("made", id)
}

func TestAKilledRunIsClosedByTheNextPoint(t *testing.T) {
	r := newRig(t)
	cmd, _, _ := r.waitingRun()
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	r.snapshot()
	r.write("later", "the person's")
	r.snapshot()
	r.wantBlame("later", "outside")
	if ends := r.log("--type", "call.finished"); len(ends) != 1 || ends[0].Data["outcome"] != "abandoned" {
		t.Errorf("it ended with %v", ends)
	}
}

func TestAnAgentInsideARun(t *testing.T) {
	a := startedAgent(t)
	cmd, input, id := a.waitingRun()
	a.env = append(a.env, "WAKEBOOK_RUN="+id)
	a.write("before", "by the program itself")
	put := a.put("put", "by a file tool")
	long := a.beginBash("make > named")
	a.write("named", "output")
	a.write("unnamed", "output")
	long.payload["duration_ms"] = 60_000
	long.end()
	a.write("after", "by the program itself")
	must(t, input.Close())
	must(t, cmd.Wait())
	for path, want := range map[string]string{"before": id, "put": put.id, "named": long.id, "unnamed": id, "after": id} {
		a.wantBlame(path, want)
	}
}
