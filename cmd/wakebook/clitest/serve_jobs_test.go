package clitest

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wakebook/cmd/internal/natsd"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// startServe starts serve, which runs until it is killed or the test ends. Its standard error goes to serveLog.
func (r *rig) startServe() *exec.Cmd {
	cmd := r.command(binary, "serve", "--port", "0", "--json")
	out, err := cmd.StdoutPipe()
	must(r.t, err)
	log, err := os.Create(r.serveLog())
	must(r.t, err)
	defer log.Close()
	cmd.Stderr = log
	must(r.t, cmd.Start())
	r.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	must(r.t, err)
	return cmd
}

func (r *rig) serveLog() string { return filepath.Join(r.base, "serve.log") }

// until waits for something that another process brings about.
func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			r.t.Fatalf("gave up waiting until %s; serve said %q", what, r.read(r.serveLog()))
		}
	}
}

// collectedLongAgo makes a gc due.
func (r *rig) collectedLongAgo() {
	j, err := journal.Open(r.store)
	must(r.t, err)
	e := events.New(events.Origin{}, events.GCFinished{})
	e.Time = events.TimeOf(time.Now().Add(-48 * time.Hour))
	must(r.t, j.Append(e))
}

func TestServeRunsTheJobsThatAreDue(t *testing.T) {
	r := newRig(t)
	r.write("file", "content")
	r.snapshot()
	r.collectedLongAgo()
	r.settings(toJSON(object{"backup": object{"interval": "24h", "dir": filepath.Join(r.base, "backups")}}))
	r.startServe()
	r.until("both jobs have run", func() bool {
		return len(r.log("--type", "gc.finished")) == 2 && len(r.log("--type", "backup.created")) == 1
	})
	r.until("both have ended", func() bool {
		return !disk.Held(filepath.Join(r.store, "locks", "upkeep")) && !disk.Held(filepath.Join(r.store, "locks", "backup"))
	})
	made := decodeLines[struct{ Path, Trigger string }](t, r.run("backup", "list", "--json"))
	if len(made) != 1 || made[0].Trigger != "interval" {
		t.Fatalf("the backups are %+v", made)
	}
	r.run("backup", "verify", made[0].Path)
}

func TestServeTellsWhyAJobDoesNotRun(t *testing.T) {
	for name, c := range map[string]struct{ settings, want string }{
		"faulty settings": {"points: {keepDays: soon}", "keepDays"},
		"no team server":  {"team: {server: 'nats://ADDRESS'}", "team push: "},
		"a failed backup": {"backup: {interval: 24h, dir: FILE}", "backup: "},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write("file", "content")
			r.snapshot()
			mute, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			defer mute.Close()
			go func() {
				for conn, err := mute.Accept(); err == nil; conn, err = mute.Accept() {
					conn.Close()
				}
			}()
			r.settings(strings.NewReplacer("FILE", toJSON(r.path("file/backups")), "ADDRESS", mute.Addr().String()).Replace(c.settings))
			r.startServe()
			r.until("serve says why", func() bool { return strings.Contains(r.read(r.serveLog()), c.want) })
			r.run("serve", "--link")
		})
	}
}

func TestServePushesToTheTeam(t *testing.T) {
	if _, err := exec.LookPath(natsd.Program); err != nil && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		t.Skip(err)
	}
	r := newRig(t)
	nodes, err := natsd.Configure(r.base, 1, "")
	must(t, err)
	must(t, nodes[0].Start())
	t.Cleanup(nodes[0].Kill)
	r.settings(toJSON(object{"team": object{"server": nodes[0].URL(), "machine": "laptop"}}))
	r.startServe()
	for _, name := range []string{"first", "second"} {
		r.write(name, name)
		r.snapshot()
		r.until("nothing is left to push", func() bool {
			self := decode[struct{ Self struct{ Unpushed *int } }](t, r.run("team", "status", "--json")).Self
			return self.Unpushed != nil && *self.Unpushed == 0
		})
	}
}
