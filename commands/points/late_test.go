package points

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"wakebook/events"
	"wakebook/projections"
	"wakebook/replay"
)

func (r *rig) beginCall() events.Origin {
	origin := events.Origin{Workspace: r.root, Host: "test", Session: "session", Call: "call"}
	must(r.t, r.Journal.Append(events.New(origin, events.CallJudged{Decision: events.Allowed, Claims: []events.Claim{{Root: r.root}}})))
	return origin
}

// A call that rewrites many files leaves its hook too little time to read them all.
func TestWorkThatWasReadLateIsShownAndUndone(t *testing.T) {
	for _, next := range []string{"undo", "a whole point", "the person's edit"} {
		t.Run(next, func(t *testing.T) {
			r := newRig(t)
			const old = "one\ntwo\nthree\nfour\nfive\n"
			r.write("edited", old)
			r.whole()
			before := describe(t, r.root)
			origin := r.beginCall()
			r.write("edited", "first\n"+old)
			r.write("made", "new\n")
			var late atomic.Bool
			r.Progress = func(string, int64, int64) { late.Store(true) } // once the first file has been read
			r.write("a file that is read", "")
			p := r.take(Request{Reason: events.AfterCall, Origin: origin, Whole: true, Stop: late.Load})
			if r.Progress = nil; p.Pending != 2 || p.Cut {
				t.Fatalf("the point is %+v", p.PointInfo)
			}
			must(t, r.Journal.Append(events.New(origin, events.CallFinished{Outcome: events.Succeeded})))
			if next != "undo" {
				r.whole()
			}
			if next == "the person's edit" {
				r.write("edited", "first\n"+old+"mine\n")
				r.whole()
			}

			views, work := projections.Open(r.Journal), projections.WorkQuery{Root: r.root, Session: "session"}
			defer views.Close()
			must(t, r.Live.Refresh())
			var patches strings.Builder
			must(t, r.Diff(views, Diff{Root: r.root, Work: &work}, func(_ *replay.Difference, p *replay.Patch) error {
				_, err := fmt.Fprint(&patches, p.Text, p.Withheld)
				return err
			}))
			if got := patches.String(); next != "undo" && (!strings.Contains(got, "+first\n") || !strings.Contains(got, "+new\n") || strings.Contains(got, "mine")) {
				t.Errorf("the diff is %q", got)
			}
			done, err := r.Undo(views, Undo{WorkQuery: work, Confirm: true})
			if must(t, err); len(done.Left) > 0 {
				t.Fatalf("it left %q", done.Left)
			}
			if next == "the person's edit" {
				r.wantFile("edited", old+"mine\n")
			} else {
				wantSame(t, "after the undo", describe(t, r.root), before)
			}
		})
	}
}

func TestAnUndoNamesWhatACutPointMissed(t *testing.T) {
	for n := range 6 {
		t.Run(fmt.Sprint("stopped at ", n), func(t *testing.T) {
			r := newRig(t)
			r.write("a/file", "old")
			r.write("b/file", "old")
			r.whole()
			before := describe(t, r.root)
			origin := r.beginCall()
			for _, name := range []string{"a/file", "b/file", "new/deep/file"} {
				r.write(name, "the call's")
			}
			r.take(Request{Reason: events.AfterCall, Origin: origin, Whole: true, Stop: after(n)})
			must(t, r.Journal.Append(events.New(origin, events.CallFinished{Outcome: events.Succeeded})))
			r.take(Request{Reason: events.Continued, Whole: true})
			r.write("mine", "the person's")
			r.whole()

			views := projections.Open(r.Journal)
			defer views.Close()
			for _, all := range []bool{false, true} {
				must(t, r.Live.Refresh())
				done, err := r.Undo(views, Undo{WorkQuery: projections.WorkQuery{Root: r.root, Session: "session"}, IncludeAmbiguous: all, Confirm: true})
				must(t, err)
				now := describe(t, r.root)
				delete(now, "mine")
				wantSame(t, "after the undo", now, before, done.Left...)
			}
			r.wantFile("a/file", "old")
			r.wantFile("b/file", "old")
			r.wantFile("mine", "the person's")
		})
	}
}
