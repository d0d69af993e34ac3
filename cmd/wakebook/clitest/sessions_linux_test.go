package clitest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// hostFiles describes the files of a host's folder.
func (r *rig) hostFiles(folder string) string {
	files := r.tree(filepath.Join(r.home, folder))
	for name, content := range files {
		if content[0] == 'd' {
			delete(files, name)
		} else if strings.HasSuffix(name, ".json") {
			files[name] = toJSON(decode[any](r.t, r.read(filepath.Join(r.home, folder, name))))
		}
	}
	return toJSON(files)
}

// faultCases are a session of each host whose files wakebook moves itself.
func faultCases() map[string]func(*rig) {
	return map[string]func(*rig){
		".claude": func(r *rig) {
			r.claudeLog("s1").save()
			r.write(filepath.Join(r.home, ".claude", "file-history", "s1", "abc@v1"), randomText(1, 6000))
		},
		".dsh": func(r *rig) {
			r.dshLog("s1", object{}).save()
			r.dshLog("child", object{"parentSession": "s1", "origin": "subagent"}).save()
			r.dshRegistry(`"s1"`, `"a","s1","child","z"`)
		},
	}
}

// wantWhole requires that the host has the session as it was, or has it once it is recovered.
func (r *rig) wantWhole(folder, want, when string) {
	r.t.Helper()
	if got := r.feed("", "sessions", "recover", "s1", "--confirm"); got.code != 0 || r.hostFiles(folder) != want {
		r.t.Fatalf("%s, recover gave %+v, and the host has\n%s\nwant\n%s", when, got, r.hostFiles(folder), want)
	}
	if left, _ := filepath.Glob(filepath.Join(r.store, "sessions", "*", "*")); len(left) > 0 {
		r.t.Fatalf("%s, the store still has %q", when, left)
	}
}

// killAtSync runs wakebook under ptrace, and kills it as it enters its nth fsync. One that has fewer must succeed.
func (r *rig) killAtSync(n int, args ...string) (killed bool) {
	r.t.Helper()
	runtime.LockOSThread() // the tracer is a thread
	defer runtime.UnlockOSThread()
	cmd := r.command(binary, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	err := cmd.Start()
	if err != nil && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		r.t.Skip("no ptrace here: ", err)
	}
	must(r.t, err)
	pid := cmd.Process.Pid
	defer func() { _ = cmd.Process.Release() }()
	for first := true; ; {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		must(r.t, err)
		if first {
			first = false
			must(r.t, unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
		}
		if thread == pid && !status.Stopped() {
			if n > 0 && status.ExitStatus() != 0 {
				r.t.Fatalf("%q ended with %v", args, status)
			}
			return n <= 0
		}
		var call struct {
			op    uint8
			_     [23]byte
			which uint64
		}
		_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
		if call.op == unix.PTRACE_SYSCALL_INFO_ENTRY && call.which == unix.SYS_FSYNC {
			if n--; n == 0 {
				must(r.t, unix.Kill(pid, unix.SIGKILL))
			}
		}
		// The signals that are dropped here only ask a goroutine to yield. A thread may have ended.
		_ = unix.PtraceSyscall(thread, 0)
	}
}

// Every step ends with a sync, so the process is killed at each of those in turn.
func TestAKilledDeleteOrRecoveryLosesNoSession(t *testing.T) {
	t.Parallel()
	for folder, write := range faultCases() {
		t.Run(folder, func(t *testing.T) {
			r := newRig(t)
			write(r)
			r.snapshot()
			want := r.hostFiles(folder)
			for _, verb := range []string{"delete", "recover"} {
				kills := 0
				for ; ; kills++ {
					if verb == "recover" {
						r.act("done", "sessions", "delete", "s1", "--review", "none")
					}
					r.remove(filepath.Join(r.store, "retained"))
					r.write("report.md", "findings")
					killed := r.killAtSync(kills+1, "sessions", verb, "s1", "--confirm")
					if verb == "delete" && r.hostFiles(folder) != want {
						r.act("done", "retained", "restore", "--session", "s1", "--to", t.TempDir()) // the host loses nothing before the keeper is safe
					}
					if r.wantWhole(folder, want, fmt.Sprint("after a kill of ", verb, " at sync ", kills+1)); !killed {
						break
					}
				}
				if t.Logf("%s was killed at %d syncs", verb, kills); kills < 5 {
					t.Errorf("%s was killed only %d times", verb, kills)
				}
			}
			r.run("verify")
		})
	}
}

func TestACodexCommandThatOutlivesAKilledDeleteLosesNoSession(t *testing.T) {
	r := newRig(t)
	l := r.codexLog("s1", object{}).save()
	want := r.hostFiles(".codex")
	over := filepath.Join(r.base, "over")
	r.codexStandIn(fmt.Sprintf("kill -KILL $PPID\nsleep 0.5\nrm '%s'\ntouch '%s'", l.file, over))
	r.exits(-1, "sessions", "delete", "s1", "--confirm")
	wantIn(t, r.exits(0, "sessions", "list").stderr, "was interrupted; codex has it again")
	if r.wantWhole(".codex", want, "after the kill"); !exists(over) {
		t.Error("the copy was dropped while the command still ran")
	}
}

func TestADeleteOnAFullDiskLosesNoSession(t *testing.T) {
	t.Parallel()
	for folder, write := range faultCases() {
		t.Run(folder, func(t *testing.T) {
			r := newRig(t)
			mountSmallDisk(t, r.home)
			r.settings("points: {minFreeBytes: 0}")
			write(r)
			r.write("report.md", randomText(2, 6000))
			r.snapshot()
			want := r.hostFiles(folder)
			// A page more is free each time, so the disk fills at every write in turn.
			for pages := 0; ; pages++ {
				r.remove(filepath.Join(r.store, "retained"))
				filler := fill(t, r.home)
				info, err := os.Stat(filler)
				must(t, err)
				must(t, os.Truncate(filler, info.Size()-int64(4096*pages)))
				got := r.feed("", "sessions", "delete", "s1", "--confirm")
				r.remove(filler)
				if r.wantWhole(folder, want, fmt.Sprint("with ", pages, " pages free")); got.code == 0 {
					if t.Logf("it failed %d times", pages); pages < 4 {
						t.Errorf("it failed only %d times", pages)
					}
					break
				}
				if wantIn(t, got.stdout+got.stderr, "no space left"); pages > 100 {
					t.Fatal("it never succeeds")
				}
			}
			r.run("verify")
		})
	}
}

func TestAnUnreadableOutputStopsTheDeletion(t *testing.T) {
	r := newRig(t)
	r.sessionWithOutputs("s1")
	want := r.hostFiles(".claude")
	for _, name := range []string{"report.md", "data"} {
		r.chmod(0, name)
		got := r.unprivileged("", "sessions", "delete", "s1", "--confirm")
		if wantIn(t, got.stdout, r.path(name)); got.code != 4 || r.hostFiles(".claude") != want {
			t.Errorf("with %s unreadable: %+v", name, got)
		}
	}
}
