package clitest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"wakebook/cmd/internal/natsd"
)

// teamRig is real NATS servers on loopback, and the machines that use them.
type teamRig struct {
	t     *testing.T
	nodes []*natsd.Node
	urls  string
}

// newTeam makes the test parallel.
func newTeam(t *testing.T, nodes int) *teamRig {
	t.Parallel()
	return scratchTeam(t, nodes, "")
}

func scratchTeam(t *testing.T, n int, config string) *teamRig {
	t.Helper()
	if _, err := exec.LookPath(natsd.Program); err != nil && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		t.Skip(err)
	}
	nodes, err := natsd.Configure(t.TempDir(), n, config)
	must(t, err)
	var urls []string
	for _, node := range nodes {
		t.Cleanup(node.Kill)
		must(t, node.Start())
		urls = append(urls, node.URL())
	}
	return &teamRig{t, nodes, strings.Join(urls, ",")}
}

// A member is a user whose settings name the team.
type member struct {
	*rig
	name string
	rows int
}

func (team *teamRig) member(name string, settings ...string) *member {
	m := &member{rig: scratchRig(team.t), name: name}
	m.settings(fmt.Sprintf("team:\n  server: %s\n  machine: %s\n  %s\n", team.urls, name, strings.Join(settings, "\n  ")))
	return m
}

// stream is the operator's own access to a team with no users.
func (team *teamRig) stream() (jetstream.JetStream, jetstream.Stream) {
	team.t.Helper()
	conn, err := nats.Connect(team.urls)
	must(team.t, err)
	team.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(team.t, err)
	var stream jetstream.Stream
	await(team.t, "the stream", func() bool { // a young cluster may still be electing
		stream, err = js.Stream(team.t.Context(), "WAKEBOOK")
		return err == nil
	})
	return js, stream
}

// judge adds so many verdicts to the journal.
func (m *member) judge(n int) {
	m.t.Helper()
	var rows strings.Builder
	for range n {
		m.rows++
		at := time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(m.rows) * 47 * time.Second).Format(time.RFC3339)
		if id := fmt.Sprint(m.name, m.rows); m.rows%(2+len(m.name)) == 0 {
			rows.WriteString(auditRow(id, at, "blocked", "git-reset-hard"))
		} else {
			rows.WriteString(auditRow(id, at, "allowed"))
		}
	}
	file := filepath.Join(m.base, "rows.jsonl")
	m.write(file, rows.String())
	m.run("import", "guard-audit", file)
}

type teamPushed struct{ Events, Resent, Messages, Through, StalePages int }

func (m *member) push(args ...string) teamPushed {
	m.t.Helper()
	return decode[teamPushed](m.t, m.run(append([]string{"team", "push", "--json"}, args...)...))
}

type teamMachine struct {
	Machine, State, Key string
	Events, Lag         int
	Problems            []struct {
		Kind, Detail string
		Seals        []string
	}
}

type teamPulled struct {
	Events, Erased, Skipped, StalePages int
	Machines                            []teamMachine
}

func teamStates(machines []teamMachine) string {
	var states []string
	for _, m := range machines {
		states = append(states, m.Machine+" "+m.State)
	}
	return strings.Join(states, ", ")
}

// pull wants the machines to be in the given states, such as "alice ok, bob fork".
func (m *member) pull(want string, args ...string) teamPulled {
	m.t.Helper()
	code := 0
	if strings.Count(want, " ok") != strings.Count(want, ",")+1 && want != "" {
		code = 3
	}
	done := decode[teamPulled](m.t, m.exits(code, append([]string{"team", "pull", "--json"}, args...)...).stdout)
	if got := teamStates(done.Machines); got != want {
		m.t.Fatalf("the machines are %q, want %q: %+v", got, want, done)
	}
	return done
}

func (m *member) mirrorOf(name string) *rig {
	mirror := *m.rig
	mirror.store = filepath.Join(m.store, "team", "mirror-"+name)
	mirror.env = append(mirror.env[:len(mirror.env):len(mirror.env)], "WAKEBOOK_HOME="+mirror.store)
	return &mirror
}

// wantMirrors checks that each machine's every event is here once, and that the mirror verifies against that machine's seal.
func (m *member) wantMirrors(machines ...*member) {
	m.t.Helper()
	for _, other := range machines {
		got := strings.ReplaceAll(m.run("log", "--json", "--machine", other.name), `{"machine":"`+other.name+`","seq"`, `{"seq"`)
		if want := other.run("log", "--json"); got != want {
			m.t.Fatalf("the %d events in the mirror of %s are not its %d", strings.Count(got, "\n"), other.name, strings.Count(want, "\n"))
		}
		m.mirrorOf(other.name).run("verify", "--against", other.keepSeal())
	}
}

// background starts a verb that goes on, and returns the file of its output.
func (m *member) background(args ...string) (*exec.Cmd, string) {
	m.t.Helper()
	out, err := os.CreateTemp(m.base, "out")
	must(m.t, err)
	defer out.Close()
	cmd := m.command(binary, args...)
	cmd.Stdout, cmd.Stderr = out, out
	must(m.t, cmd.Start())
	m.t.Cleanup(func() { killNow(cmd) })
	return cmd, out.Name()
}

func killNow(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // it may have ended
	_ = cmd.Wait()
}

// holding returns the servers' files that hold text, compressed or not.
func (team *teamRig) holding(text string) (files []string) {
	for _, node := range team.nodes {
		files = append(files, (&rig{t: team.t, store: filepath.Join(node.DataDir(), "jetstream", "$G", "streams")}).holders(text)...)
	}
	return files
}
