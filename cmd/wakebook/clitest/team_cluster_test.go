package clitest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

type teamTally struct {
	Key                 string
	Records             int
	Matched             *int
	Decisions, Findings map[string]int
	Groups              []teamTally
}

func (a *teamTally) add(b teamTally) {
	a.Records += b.Records
	for name, n := range b.Decisions {
		a.Decisions[name] += n
	}
	for name, n := range b.Findings {
		a.Findings[name] += n
	}
}

func (a teamTally) equals(b teamTally) bool {
	return a.Records == b.Records && maps.Equal(a.Decisions, b.Decisions) && maps.Equal(a.Findings, b.Findings)
}

func (m *member) wantSum(machines []*member, filters ...string) {
	m.t.Helper()
	query := append([]string{"audit", "summary", "--json"}, filters...)
	got := decode[teamTally](m.t, m.run(append(query, "--team", "--by", "machine")...))
	want := teamTally{Decisions: map[string]int{}, Findings: map[string]int{}}
	for _, other := range machines {
		own := decode[teamTally](m.t, other.run(query...))
		if want.add(own); own.Matched != nil { // a group counts only those
			own.Records = *own.Matched
		}
		if !slices.ContainsFunc(got.Groups, func(g teamTally) bool { return g.Key == other.name && g.equals(own) }) {
			m.t.Errorf("%s counts %+v, and the team %+v", other.name, own, got.Groups)
		}
	}
	if !got.equals(want) || len(got.Groups) != len(machines) {
		m.t.Errorf("the team's summary is %+v, and the sum %+v", got, want)
	}
}

func TestATeamOutlastsTheLossOfANodeAndAPusher(t *testing.T) {
	team := newTeam(t, 3)
	reader, machines := team.member("reader"), []*member{team.member("alice"), team.member("bob"), team.member("caroline")}
	reader.pull("")
	_, stream := team.stream()
	info := func() *jetstream.StreamInfo {
		var info *jetstream.StreamInfo
		await(t, "the stream's leader", func() bool {
			var err error
			info, err = stream.Info(t.Context())
			return err == nil && info.Cluster.Leader != ""
		})
		return info
	}
	if n := info().Config.Replicas; n != 3 {
		t.Fatalf("the stream has %d replicas", n)
	}
	for _, m := range machines {
		m.judge(20_000)
	}
	leader := team.nodes[info().Cluster.Leader[len("node")]-'0']

	// All three push, and one is killed together with the stream's leader as soon as the first messages are stored.
	doomed, _ := machines[0].background("team", "push", "--follow")
	machines[1].background("team", "push", "--follow")
	once, said := machines[2].background("team", "push")
	puller, _ := reader.background("team", "pull", "--follow")
	await(t, "alice's first message", func() bool {
		_, err := stream.GetLastMsgForSubject(t.Context(), "wakebook.v1.alice.>")
		return err == nil
	})
	leader.Kill()
	killNow(doomed)
	machines[0].judge(3000)
	machines[1].judge(3000)
	if err := once.Wait(); err != nil {
		t.Fatalf("a push with a node down: %v\n%s", err, reader.read(said))
	}
	resumed := machines[0].push()
	t.Logf("alice was killed with %d events in the stream, and then sent %d", resumed.Through-resumed.Events, resumed.Events)

	must(t, leader.Start())
	for _, m := range machines {
		m.judge(500)
	}
	killNow(puller)
	machines[0].push()
	machines[2].push()
	await(t, "bob's follower", func() bool {
		return strings.Contains(machines[1].feed("", "team", "status", "--json").stdout, `"unpushed":0`)
	})

	for _, r := range []*member{reader, team.member("late")} {
		r.pull("alice ok, bob ok, caroline ok")
		r.wantMirrors(machines...)
		r.wantSum(machines)
		r.wantSum(machines, "--since", "2026-09-03", "--until", "2026-09-09 12:00", "--decision", "blocked")
	}

	// In the same cluster, a rewritten history and a borrowed name.
	machines[0].rewriteHistory()
	machines[0].exits(3, "team", "push")
	machines[2].exits(4, "team", "push", "--machine", "bob")
	reader.pull("alice fork, bob impostor, caroline ok")
}
