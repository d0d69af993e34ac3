package clitest

import (
	encoding "encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"wakebook/events"
	"wakebook/journal"
)

// rewriteHistory makes a longer journal with other events, which verifies under the same key.
func (m *member) rewriteHistory() {
	for _, dir := range []string{"journal", "seals", "projections", "cache"} {
		m.remove(filepath.Join(m.store, dir))
	}
	m.judge(m.rows + 100)
	m.run("seal")
	m.run("verify")
}

func TestWithNoServerThereIsNoTeam(t *testing.T) {
	r := newRig(t)
	for _, verb := range [][]string{{"push"}, {"push", "--follow"}, {"pull"}, {"pull", "--follow"}, {"drop", "x"}} {
		wantIn(t, r.exits(1, append([]string{"team", "--json"}, verb...)...).stdout, "NO_SERVER")
	}
	wantIn(t, r.run("team", "status", "--json"), `"configured":false`, `"machines":[]`)
	wantIn(t, r.exits(1, "log", "--team").stderr, "team pull")
	wantIn(t, r.exits(2, "audit", "summary", "--by", "machine").stderr, "--team")
	r.exits(2, "team", "push", "--machine", "a.b")
	r.settings("team: {machine: '*'}")
	wantIn(t, r.exits(1, "team", "push").stderr, "machine", "letters")
	r.settings("")
	r.write(".wakebook.yaml", "team: {server: 127.0.0.1}")
	wantIn(t, r.exits(0, "status").stderr, "server cannot be set in a workspace's file")
	if exists(r.store) {
		t.Error("a store was made")
	}
}

func TestQueriesAnswerAcrossMachines(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice, bob := team.member("reader"), team.member("alice"), team.member("Bob")
	bob.name = "bob"
	a, b := alice.agent("sess-a"), bob.agent("sess-b")
	for _, agent := range []*agent{a, b, a} {
		agent.write("CLAUDE.md", fmt.Sprint(agent.session, agent.calls))
		agent.loads("CLAUDE.md", "session_start")
		agent.put("src/main.go", "walnut-in-a-file")
	}
	b.beginBash("git reset --hard")
	alice.push()
	bob.push()
	reader.pull("alice ok, bob ok")
	reader.wantMirrors(alice, bob)
	reader.wantSum([]*member{alice, bob})
	if files := append(team.holding("walnut-in-a-file"), reader.holders("walnut-in-a-file")...); len(files) > 0 {
		t.Errorf("a file's content is in %v", files)
	}

	type line struct{ Machine, Time, Session string }
	machines := func(args ...string) (names string) {
		t.Helper()
		for _, l := range decodeLines[line](t, reader.run(append(args, "--team", "--json")...)) {
			names += l.Machine[:1]
		}
		return names
	}
	for want, args := range map[string][]string{
		"abab": {"log", "--type", "call.judged"},
		"bab":  {"log", "--type", "call.judged", "--limit", "3"},
		"aba":  {"log", "--type", "call.judged", "--path", "src"},
		"aa":   {"log", "--type", "call.judged", "--path", alice.path("src/main.go")},
		"bb":   {"log", "--type", "call.judged", "--workspace", bob.workspace},
		"b":    {"log", "--type", "instruction", "--session", "sess-b"},
		"ba":   {"receipts", "--limit", "2"},
		"a":    {"receipts", "--session", "sess-a", "--in-force"},
		"":     {"receipts", "--at", "2001-01-01"},
	} {
		if got := machines(args...); got != want {
			t.Errorf("%v gave the machines %q, want %q", args, got, want)
		}
	}
	all := decodeLines[line](t, reader.run("log", "--team", "--json"))
	if got := machines("export", "--format", "jsonl"); len(got) != len(all) || !strings.Contains(got, "ab") {
		t.Errorf("the export has the machines %q, and the log %d events", got, len(all))
	}
	bundle := filepath.Join(reader.base, "team.zip")
	reader.run("export", "--team", "--out", bundle)
	scratchRig(t).run("verify", bundle)
	wantIn(t, reader.exits(1, "log", "--team", "--session", "sess", "--json").stdout, "AMBIGUOUS")
	wantIn(t, reader.exits(1, "log", "--machine", "carol", "--json").stdout, "NOT_FOUND")
	wantIn(t, reader.run("receipts", "diff", "sess-a", "sess-b", "--team", "--json"), `"same":false`, `"known":true`)
	wantIn(t, reader.run("audit", "summary", "--team", "--at", "2001-01-01", "--json"), `"records":0`)
	wantIn(t, reader.run("audit", "summary", "--team", "--by", "host", "--json"), `{"key":"claude-code","records":4`)
	wantIn(t, reader.mirrorOf("bob").exits(1, "snapshot").stderr, "mirror")

	_, followed := reader.background("log", "--team", "--follow", "--json", "--type", "call.judged")
	await(t, "the log", func() bool { return strings.Count(reader.read(followed), "\n") == 4 })
	carol := team.member("carol")
	carol.judge(2)
	carol.push()
	alice.judge(5)
	status := func(m *member, args ...string) string {
		return m.run(append([]string{"team", "status", "--json"}, args...)...)
	}
	wantIn(t, status(alice), `"unpushed":6`)
	alice.push()
	wantIn(t, status(reader), `"unpulled":2`, `"state":"behind"`, `"lag":6`)
	reader.pull("alice ok, bob ok, carol ok")
	await(t, "the follower", func() bool { return strings.Count(reader.read(followed), "\n") == 11 })
	if got := teamStates(decode[teamPulled](t, status(reader, "--silent-after", "1ms", "--offline")).Machines); got != "alice silent, bob silent, carol silent" {
		t.Errorf("the machines are %q", got)
	}
}

func TestAStreamThatLosesDataIsRefilled(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice, node := team.member("reader"), team.member("alice"), team.nodes[0]
	alice.judge(9000)
	total := alice.push().Events
	reader.pull("alice ok")
	if again := alice.push(); again.Messages != 0 {
		t.Errorf("a second push sent %+v", again)
	}
	whole := func() {
		t.Helper()
		for _, r := range []*member{reader, team.member("new")} {
			r.pull("alice ok")
			r.wantMirrors(alice)
		}
	}

	// A message in the middle.
	_, stream := team.stream()
	lost, err := stream.GetMsg(t.Context(), 1, jetstream.WithGetMsgSubject("wakebook.v1.alice.*.page.1"))
	must(t, err)
	must(t, stream.DeleteMsg(t.Context(), lost.Sequence))
	late := team.member("late")
	late.pull("alice gap")
	wantIn(t, late.run("audit", "summary", "--team", "--json"), `"truncated":true`)
	if sent := alice.push().Events; sent != total-4096 {
		t.Errorf("%d of %d events were sent again, and the first page was whole", sent, total)
	}
	late.pull("alice ok")
	whole()

	// The very first, so that a new mirror is empty.
	must(t, stream.DeleteMsg(t.Context(), 1))
	empty := team.member("empty")
	empty.pull("alice gap")
	wantIn(t, empty.exits(0, "export", "--team", "--format", "jsonl").stderr, "alice (gap)")
	alice.push()
	empty.pull("alice ok")

	// The newest messages, whose numbers then go to others.
	node.Kill()
	backup := filepath.Join(t.TempDir(), "data")
	must(t, os.CopyFS(backup, os.DirFS(node.DataDir())))
	must(t, node.Start())
	alice.judge(10)
	alice.push()
	reader.pull("alice ok")
	node.Kill()
	alice.judge(3000)
	wantIn(t, alice.exits(1, "team", "push", "--json").stdout, "UNREACHABLE")
	wantIn(t, alice.run("team", "status", "--json"), `"serverError"`)
	must(t, os.RemoveAll(node.DataDir()))
	must(t, os.Rename(backup, node.DataDir()))
	must(t, node.Start())
	if sent := alice.push().Events; sent != 3012 {
		t.Errorf("%d events were sent", sent)
	}
	whole()

	// Everything, under a follower that has nothing new.
	alice.judge(1)
	_, said := alice.background("team", "push", "--follow")
	await(t, "the follower", func() bool { return strings.Contains(alice.read(said), "Pushed 2 events") })
	node.Kill()
	must(t, os.RemoveAll(node.DataDir()))
	must(t, node.Start())
	await(t, "the refill", func() bool { return strings.Contains(alice.read(said), "Pushed 12,") })
	whole()
}

func TestAnErasureReachesTheStreamAndTheMirrors(t *testing.T) {
	const secret = "walnut-session"
	team := newTeam(t, 1)
	reader, alice := team.member("reader"), team.member("alice")
	alice.judge(5000)
	alice.agent(secret).bash("echo hazelnut", func() {})
	alice.push()
	alice.judge(4000)
	total := alice.push().Through
	reader.pull("alice ok")
	wantIn(t, reader.run("log", "--team", "--session", secret), "hazelnut")
	if len(team.holding(secret)) == 0 || len(reader.holders(secret)) < 2 {
		t.Fatal("the session is not found before it is erased")
	}
	wantIn(t, alice.run("forget", "--session", secret, "--confirm"), team.urls, "team push")
	if sent := alice.push(); sent.Resent != total-4096 || sent.StalePages != 0 {
		t.Errorf("of %d events, the push sent %+v", total, sent)
	}
	if files := team.holding(secret); len(files) > 0 {
		t.Errorf("the server still has the session in %v", files)
	}
	if done := reader.pull("alice ok"); done.Erased == 0 {
		t.Errorf("the pull did %+v", done)
	}
	for _, r := range []*member{reader, team.member("new")} {
		r.pull("alice ok", "--all")
		r.wantNowhere(secret)
		r.wantNowhere("hazelnut")
		r.wantMirrors(alice)
	}
	if again := alice.push(); again.Messages != 0 {
		t.Errorf("a second push sent %+v", again)
	}
}

func TestAMirrorTakesEveryStubThatForgetMakes(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice := team.member("reader"), team.member("alice")
	for _, session := range []string{"one", "two"} {
		a := alice.agent(session)
		a.put("a.txt", session)
		a.bash("make", func() { a.write("b.txt", session) })
	}
	alice.run("undo", "--confirm")
	sync := func() {
		t.Helper()
		alice.push()
		reader.pull("alice ok")
		reader.wantMirrors(alice)
	}
	sync()
	alice.run("forget", "--session", "two", "--confirm")
	sync()
	for i := range alice.log() {
		alice.feed("", "forget", "--event", fmt.Sprint(i+1), "--confirm") // some have nothing to lose
	}
	sync()
	if log := reader.run("log", "--team", "--json"); strings.Contains(log, `"session":"one"`) || !strings.Contains(log, "restore.started") {
		t.Errorf("the mirror has\n%s", log)
	}
}

func TestARewrittenHistoryIsReported(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice, bob := team.member("reader"), team.member("alice"), team.member("bob")
	for _, m := range []*member{alice, bob} {
		m.judge(10)
		m.push()
	}
	reader.pull("alice ok, bob ok")
	before := reader.run("log", "--team", "--json")

	// Alice's own wakebook finds it, and tells.
	alice.rewriteHistory()
	wantIn(t, alice.exits(3, "team", "push", "--json").stdout, "FORK")
	// Bob's cannot, because the stream has lost what he sent. The mirror does.
	_, stream := team.stream()
	must(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject("wakebook.v1.bob.>")))
	bob.rewriteHistory()
	bob.push()
	for _, m := range reader.pull("alice fork, bob fork").Machines {
		if seals := m.Problems[0].Seals; len(seals) != 2 || seals[0] == seals[1] || !strings.HasPrefix(seals[1], m.Key[:30]) {
			t.Errorf("the evidence is %+v", m.Problems)
		}
	}
	team.member("new").pull("alice fork, bob ok")
	if got := reader.exits(0, "log", "--team", "--json"); got.stdout != before || !strings.Contains(got.stderr, "alice (fork)") {
		t.Errorf("the log has changed, or does not warn: %s", got.stderr)
	}
	wantIn(t, reader.exits(3, "team", "status").stdout, "fork alice: history was rewritten")

	// Bob goes on with the other history, none of which is mirrored.
	reader.run("team", "dismiss", "bob", "--confirm")
	bob.judge(1)
	bob.push()

	wantIn(t, reader.run("team", "drop", "alice"), "Would drop")
	reader.pull("alice fork, bob fork")
	reader.run("team", "drop", "alice", "--confirm")
	alice.push()
	reader.pull("alice ok, bob fork")
	reader.wantMirrors(alice)
	if dropped := reader.log("--type", "team.dropped"); len(dropped) != 1 || dropped[0].Data["seal"] == nil {
		t.Errorf("the drop was recorded as %+v", dropped)
	}
}

func TestPublishingUnderAnothersNameIsReported(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice, other := team.member("reader"), team.member("alice"), team.member("alice")
	alice.judge(10)
	other.judge(20)
	alice.push()
	reader.pull("alice ok")
	wantIn(t, other.exits(4, "team", "push", "--json").stdout, "NAME_TAKEN")
	wantIn(t, alice.exits(4, "team", "push", "--json", "--machine", "renamed").stdout, "RENAMED")
	reader.pull("alice impostor")
	reader.run("team", "dismiss", "alice", "--confirm")
	reader.pull("alice ok", "--all")

	// In an emptied stream the other store gets there first, and the pin still holds.
	js, stream := team.stream()
	must(t, stream.Purge(t.Context()))
	other.push()
	alice.judge(5)
	alice.push()
	reader.pull("alice impostor")
	reader.wantMirrors(alice)
	reader.run("team", "dismiss", "alice", "--confirm")

	// Stray messages neither get into the mirror nor stop their machine.
	last, err := stream.GetLastMsgForSubject(t.Context(), "wakebook.v1.alice.>")
	must(t, err)
	for subject, data := range map[string][]byte{
		last.Subject: []byte("junk"), strings.Replace(last.Subject, "alice", "bob", 1): last.Data, "wakebook.v2.alice": nil,
	} {
		_, err := js.Publish(t.Context(), subject, data)
		must(t, err)
	}
	alice.judge(5)
	alice.push()
	if done := reader.pull("alice forged, bob forged"); done.Skipped != 1 {
		t.Errorf("the pull did %+v", done)
	}
	reader.wantMirrors(alice)
	reader.wantSum([]*member{alice})
}

func TestAStreamThatWillNotDoIsNamed(t *testing.T) {
	team := newTeam(t, 1)
	alice := team.member("alice")
	alice.judge(3000)
	wantIn(t, team.member("reader", "replicas: 3").exits(1, "team", "pull").stderr, "team.replicas")
	team.member("reader").pull("")
	wantIn(t, scratchTeam(t, 1, "jetstream: disabled").member("a").exits(1, "team", "pull").stderr, "JetStream is not enabled")
	js, stream := team.stream()
	config := stream.CachedInfo().Config
	update := func(age time.Duration, bytes int64) {
		config.MaxAge, config.MaxBytes = age, bytes
		_, err := js.UpdateStream(t.Context(), config)
		must(t, err)
	}
	update(time.Hour, -1)
	wantIn(t, alice.exits(1, "team", "push").stderr, "drop old messages")
	update(0, 1000)
	wantIn(t, alice.exits(1, "team", "push").stderr, "could not store")
	update(0, -1)
	if sent := alice.push(); sent.Through != len(alice.log()) || !slices.ContainsFunc(alice.log(), func(e event) bool { return e.Type == "team.joined" }) {
		t.Errorf("the push sent %+v", sent)
	}
}

func TestTheLargestEventNeedsTheDocumentedPayloadLimit(t *testing.T) {
	small, large := newTeam(t, 1), scratchTeam(t, 1, "max_payload: 2MB")
	alice, noise := small.member("alice"), make([]byte, events.MaxRecord-100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // never fails
	j, err := journal.Open(alice.store)
	must(t, err)
	must(t, j.Append(events.New(events.Origin{}, events.EventErased{Row: noise})))
	wantIn(t, alice.exits(1, "team", "push").stderr, "too large", "max_payload")
	alice.push("--server", large.urls)
	reader := large.member("reader")
	reader.pull("alice ok")
	reader.wantMirrors(alice)
}

func TestOneMachinesBadMessagesDoNotStopAPull(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice, odd := team.member("reader"), team.member("alice"), team.member("odd")
	reader.pull("")
	js, stream := team.stream()

	// The client takes these for the server's own notices.
	for _, status := range []string{"404", "100", "409"} {
		_, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: "wakebook.v1.noisy.x", Header: nats.Header{"Status": {status}}})
		must(t, err)
		alice.judge(2)
		alice.push()
	}
	reader.pull("alice ok, noisy forged")
	reader.wantMirrors(alice)

	// A line break in a key does not change what it decodes to, but would split it in the mirror's file.
	odd.judge(1)
	odd.push()
	sent, err := stream.GetLastMsgForSubject(t.Context(), "wakebook.v1.odd.>")
	must(t, err)
	must(t, stream.DeleteMsg(t.Context(), sent.Sequence))
	j, err := journal.Open(odd.store)
	must(t, err)
	feed, err := j.Feed()
	must(t, err)
	var head object
	end := 20 + encoding.LittleEndian.Uint32(sent.Data[16:])
	must(t, events.Unmarshal(sent.Data[20:end], &head))
	head["key"] = feed.Key[:len(feed.Key)-4] + "\n" + feed.Key[len(feed.Key)-4:]
	packed := events.Marshal(head)
	signed := slices.Concat(sent.Data[:16], encoding.LittleEndian.AppendUint32(nil, uint32(len(packed))), packed)
	sig, err := feed.Sign(signed)
	must(t, err)
	for range 2 {
		_, err = js.Publish(t.Context(), sent.Subject, slices.Concat(signed, sig, sent.Data[end+64:]))
		must(t, err)
		alice.judge(2)
		alice.push()
		reader.pull("alice ok, noisy forged, odd forged")
	}
	reader.wantMirrors(alice)
}

func TestAPusherDeletesNoHistoryThatItCouldNotCheck(t *testing.T) {
	team := newTeam(t, 1)
	alice := team.member("alice")
	alice.judge(10)
	alice.push()
	js, stream := team.stream()
	last, err := stream.GetLastMsgForSubject(t.Context(), "wakebook.v1.alice.>")
	must(t, err)
	_, err = js.Publish(t.Context(), last.Subject, []byte("junk"))
	must(t, err)
	alice.rewriteHistory()
	alice.push()
	team.member("reader").pull("alice fork")
}

func TestOneJournalUnderTwoNamesIsReported(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice := team.member("reader"), team.member("alice")
	alice.judge(10)
	alice.push()
	alice.remove(filepath.Join(alice.store, "keys", "seal.key"))
	wantIn(t, alice.exits(4, "team", "push", "--json", "--machine", "second").stdout, "RENAMED")
	alice.remove(filepath.Join(alice.store, "team")) // as in a restored backup
	alice.push("--machine", "second")
	reader.pull("alice ok, second duplicate")
	wantIn(t, reader.exits(0, "audit", "summary", "--team").stderr, "second (duplicate)")
}

func TestADamagedMirrorDoesNotHoldUpAnothersErasure(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice, bob := team.member("reader"), team.member("alice"), team.member("bob")
	for _, m := range []*member{alice, bob} {
		m.agent("walnut-"+m.name).bash("true", func() {})
		m.push()
	}
	reader.pull("alice ok, bob ok")
	broken := filepath.Join(reader.mirrorOf("alice").store, "state.json")
	sound := reader.read(broken)
	reader.write(broken, "{")
	reader.write(filepath.Join(reader.store, "team", "cursor.json"), `{"format":1,"unfinished":["alice"]}`)
	_, stream := team.stream()
	must(t, stream.Purge(t.Context(), jetstream.WithPurgeSubject("wakebook.v1.alice.>")))
	bob.run("forget", "--session", "walnut-bob", "--confirm")
	bob.push()
	wantIn(t, reader.exits(3, "team", "pull").stderr, "state.json is damaged")
	reader.wantNowhere("walnut-bob")
	wantIn(t, reader.exits(3, "team", "status").stdout, "damaged alice", "bob")
	reader.write(broken, sound)
	reader.pull("alice ok, bob ok")
}
