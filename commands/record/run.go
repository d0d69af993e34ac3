package record

import (
	"cmp"
	"os"
	"time"

	"wakebook/commands/effects"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/projections/live"
	"wakebook/receipts"
)

// Run is a program that is recorded as one call, with a whole point on each side.
type Run struct {
	Session string // a new one if empty
	Args    []string
	// Approve is asked when the guard has a question. If it is nil, the answer is no.
	Approve func(question receipts.Answer) bool
	// Start runs the program in the given environment, to its end.
	Start func(environ []string) (exitCode int, err error)
}

// Ran is what came of a Run.
type Ran struct {
	Session  string
	Started  bool // false if the guard stopped it; the Answer says why
	ExitCode int
}

// Run judges, runs and records a program. It does not start one that it cannot
// record. Once the program has run, a failure to record is only in the Answer.
func (rec *Recorder) Run(run Run) (Ran, error) {
	id := events.NewID().String()
	ran := Ran{Session: cmp.Or(run.Session, id)}
	if err := rec.open(); err != nil {
		return ran, err
	}
	rec.cwd, _ = os.Getwd() // without one, the workspace stands in
	rec.origin = events.Origin{Workspace: rec.locate(""), Host: live.RunHost, Session: ran.Session}
	rec.configure(true)
	if workspace.Broad(rec.origin.Workspace) {
		rec.notify(rec.origin.Workspace + " is too wide to capture whole, so only the files that the command names are protected")
	}
	j := rec.keeper.Journal
	if rec.session().Workspace == "" {
		if err := j.Append(events.New(rec.origin, events.SessionStarted{Source: live.RunHost})); err != nil {
			return ran, err
		}
	}
	// The call counts as open for as long as this lock is held.
	unlock, err := disk.Lock(rec.keeper.RunLock(id))
	if err != nil {
		return ran, err
	}
	defer os.Remove(rec.keeper.RunLock(id))
	defer unlock()
	judged, err := rec.judge(id, effects.Call{Tool: live.RunHost, Kind: effects.Argv, Args: run.Args}, false)
	if err != nil {
		return ran, err
	}

	end := receipts.Ending{Call: receipts.Call{ID: id, Tool: live.RunHost, Kind: judged.Kind}, Outcome: events.Denied}
	answer := rec.Answer()
	if ran.Started = answer.Ruling == receipts.Silent || answer.Ruling == receipts.Ask && run.Approve != nil && run.Approve(answer); ran.Started {
		began := time.Now()
		ran.ExitCode, err = run.Start(append(os.Environ(), runVariable+"="+id))
		end.Outcome, end.ExitCode, end.Took = events.Failed, &ran.ExitCode, time.Since(began)
		if err == nil && ran.ExitCode == 0 {
			end.Outcome = events.Succeeded
		}
	}
	if failure := rec.endRun(end, judged.Runs(), run.Session == ""); failure != nil {
		rec.Failed(failure)
	}
	return ran, err
}

func (rec *Recorder) endRun(end receipts.Ending, open, last bool) error {
	if err := rec.state.Refresh(); err != nil {
		return err
	}
	var ends []ending
	if open {
		ends = rec.endings([]receipts.Ending{end})
	}
	var more []*events.Event
	if rec.origin.Call = ""; last {
		more = append(more, events.New(rec.origin, events.SessionEnded{}))
	}
	if err := rec.finish(ends, pointPlan{}, more...); err != nil {
		return err
	}
	return rec.rest()
}
