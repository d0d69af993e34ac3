package live

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"wakebook/events"
	"wakebook/journal"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// anyEvent returns an event of a kind that the fold reads. It may name any of the earlier ones as its cause.
func anyEvent(random *rand.Rand, earlier []*events.Event) *events.Event {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	yes := func() bool { return random.IntN(2) == 0 }
	origin := events.Origin{Workspace: pick("/a", "/b"), Host: "host", Session: pick("one", "two", fmt.Sprint(random.Int())), Subagent: pick("", "sub"), Call: pick("x", "y", "z")}
	payloads := []events.Payload{
		events.CallJudged{
			Decision: pick(events.Decisions[:]...), Background: pick("", events.HostJob, events.ShellJob),
			Claims: []events.Claim{{Root: pick("/a", "/c"), Paths: []string{pick("p", "q\xff")}, Bounded: yes()}},
		},
		events.CallFinished{Background: pick("", events.HostJob)}, events.TurnEnded{Jobs: random.IntN(2)}, events.SubagentEnded{}, events.SessionEnded{},
		events.PointTaken{PointInfo: events.PointInfo{Reason: pick(events.TurnEnd, events.AfterCall), Whole: yes(), Full: yes(), Cut: yes(), Head: pick("1", "2")}},
		events.PointFailed{TooLarge: yes()}, events.RestoreStarted{To: pick("", "/to")}, events.RestoreStaged{}, events.RestoreFinished{},
		events.PolicyChanged{Policy: pick("1", "2")}, events.RootGranted{Root: pick("/g", "/h"), Revoked: yes()},
		events.CallApproved{CommandHash: []byte(pick("1", "2"))},
		events.ForgetStarted{Path: pick("", "/a/p", "/b")}, events.ForgetLifted{Path: pick("/a", "/b")}, events.GCFinished{Limit: 9, Paused: yes()},
	}
	e := events.New(origin, payloads[random.IntN(len(payloads))])
	if len(earlier) > 0 {
		e.CausedBy(earlier[random.IntN(len(earlier))].ID)
	}
	return e
}

func TestIncrementalStateEqualsRebuilt(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			j, err := journal.Open(t.TempDir())
			must(t, err)
			for round := range 30 {
				var batch []*events.Event
				for range random.IntN(80) + 1 {
					batch = append(batch, anyEvent(random, batch))
				}
				must(t, j.Append(batch...))
				loaded, err := Load(j)
				must(t, err)
				rebuilt := New(j)
				must(t, rebuilt.Refresh())
				if !bytes.Equal(loaded.Encode(), rebuilt.Encode()) {
					t.Fatalf("they differ after round %d", round)
				}
				if len(loaded.sessions.items) > maxSessions {
					t.Fatalf("%d sessions are kept", len(loaded.sessions.items))
				}
				saved := loaded.Encode()
				switch random.IntN(8) {
				case 0:
					clear(saved)
				case 1:
					saved = saved[:random.IntN(len(saved))]
				}
				loaded.Save()
				must(t, os.WriteFile(loaded.path(), saved, 0o600))
			}
		})
	}
}

func TestAFoldStartsAgainAfterAForget(t *testing.T) {
	j, err := journal.Open(t.TempDir())
	must(t, err)
	must(t, j.Append(events.New(events.Origin{Workspace: "/a", Host: "host", Session: "erased"}, events.TurnStarted{})))
	x := journal.Eraser{Stub: func(e *events.Event) *events.Event {
		if e.Session == "" {
			return nil
		}
		return events.New(events.Origin{}, events.EventErased{})
	}}
	state, err := Load(j)
	must(t, err)
	// The fold goes on in a segment that is not rewritten, so its cursor stays good.
	must(t, x.Run(j))
	state.cursor, state.began = journal.Cursor{}, 0
	must(t, state.Refresh())
	must(t, j.Append(events.New(events.Origin{}, events.ForgetFinished{})))
	if state.Session("erased").Workspace == "" {
		t.Fatal("the fold has forgotten too soon")
	}
	must(t, state.Refresh())
	if state.Session("erased").Workspace != "" {
		t.Error("the fold still knows the session")
	}
}

func TestTombstonesFollowAMovedWorkspace(t *testing.T) {
	s := New(nil)
	for i, e := range []*events.Event{
		events.New(events.Origin{}, events.ForgetStarted{Path: filepath.FromSlash("/a/dir/secret")}),
		events.New(events.Origin{Workspace: filepath.FromSlash("/b")}, events.WorkspaceMoved{From: filepath.FromSlash("/a")}),
	} {
		e.Seq = uint64(i + 5)
		s.Fold(e, new(journal.Record))
	}
	root := filepath.FromSlash("/b")
	if got := fmt.Sprint(s.Barred(root), s.Forgotten(root, 4), s.Forgotten(root, 7), s.Barred(root+"x")); got != "[dir/secret] [dir/secret] [] []" {
		t.Errorf("got %s", got)
	}
}

func TestTheFileOfAnotherJournalIsNotBelieved(t *testing.T) {
	var states [2]*State
	for i := range states {
		j, err := journal.Open(t.TempDir())
		must(t, err)
		must(t, j.Append(events.New(events.Origin{Workspace: "/a"}, events.RootGranted{Root: fmt.Sprint("/", i)})))
		states[i], err = Load(j)
		must(t, err)
		states[i].Save()
	}
	must(t, os.Rename(states[0].path(), states[1].path()))
	state, err := Load(states[1].j)
	must(t, err)
	if grants := state.Workspace("/a").Grants; len(grants) != 1 || grants[0] != "/1" {
		t.Errorf("grants: %q", grants)
	}
}
