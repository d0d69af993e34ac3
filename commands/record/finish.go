package record

import (
	"cmp"
	"slices"

	"wakebook/commands/effects"
	"wakebook/commands/points"
	"wakebook/events"
	"wakebook/projections/live"
	"wakebook/receipts"
)

// ending is a call that is over.
type ending struct {
	receipts.Ending
	open     *live.Call // nil if no hook saw it begin, or it has been closed before
	closedBy string
	runsOn   bool // its process is alive, and the host will not say for how long
}

// endings keeps those of a host's reports that are news.
func (rec *Recorder) endings(reported []receipts.Ending) (news []ending) {
	session := rec.session()
	for _, r := range reported {
		end := ending{Ending: r, open: session.Call(r.ID)}
		// A list of calls that are over repeats those that had an event of their own.
		if r.Inferred && end.open == nil && (session.Over(r.ID) || len(reported) > live.MaxDone) {
			continue
		}
		if r.Inferred {
			end.closedBy = "batch"
		}
		news = append(news, end)
	}
	return news
}

// abandon returns the end of each open call of the reporting agent, or of all agents.
func (rec *Recorder) abandon(closedBy string, all bool) (ends []ending) {
	for _, call := range rec.session().Open {
		if all || call.Subagent == rec.origin.Subagent {
			end, over := rec.fateOf(&call)
			if !over {
				lost := receipts.Ending{Call: receipts.Call{ID: call.ID, Tool: call.Tool}, Outcome: events.Abandoned, Inferred: true}
				end = ending{Ending: lost, open: &call, closedBy: closedBy, runsOn: end.Background}
			}
			ends = append(ends, end)
		}
	}
	return ends
}

// finish takes the points after the calls and any others in plan, and records them with the calls' ends and then more.
func (rec *Recorder) finish(ends []ending, plan pointPlan, more ...*events.Event) error {
	now := events.Now()
	var finished []*events.Event
	for _, end := range ends {
		e := rec.finished(end)
		finished = append(finished, e)
		for _, c := range rec.claimsOf(end) {
			req := plan.at(c.Root, events.AfterCall)
			if len(req.Ending) == 0 && req.Reason == events.AfterCall {
				req.Origin, req.Cause = e.Origin, e.Cause
			}
			req.Named, req.Whole = append(req.Named, c.Paths...), req.Whole || !c.Bounded
			req.Ending = append(req.Ending, points.Ending{
				Session: rec.origin.Session, Call: end.ID, Outcome: end.Outcome, At: now, Took: end.Took, Inferred: end.Inferred,
			})
		}
	}
	taken := rec.capture(plan)
	defer taken.release()
	return taken.commit(append(finished, more...)...)
}

// claimsOf returns where a call that is over may have written.
func (rec *Recorder) claimsOf(end ending) (claims []events.Claim) {
	if end.open != nil {
		for _, root := range end.open.Roots {
			writers := rec.state.Workspace(root).Writers
			if i := slices.IndexFunc(writers, func(w live.Writer) bool { return w.Event == end.open.Event }); i >= 0 {
				claims = append(claims, writers[i].Claim)
			}
		}
	} else if end.Outcome != events.Denied {
		if result := effects.Analyze(effectsCall(&end.Call), rec.env()); !result.ReadOnly() {
			for _, c := range rec.claims(result, rec.roots()) {
				claims = append(claims, c.Claim)
			}
		}
	}
	return claims
}

func (rec *Recorder) finished(end ending) *events.Event {
	origin, cause := rec.origin, events.ID{}
	origin.Call = end.ID
	done := events.CallFinished{
		Outcome: end.Outcome, Tool: events.Cut(end.Tool, maxPreview), ExitCode: end.ExitCode, DurationMs: end.Took.Milliseconds(),
		ClosedBy: end.closedBy, Unjudged: end.open == nil && !rec.session().Over(end.ID),
	}
	if end.Background {
		done.Background = events.HostJob
	} else if end.runsOn {
		done.Background = events.ShellJob
	}
	if end.open != nil {
		origin.Subagent, cause = end.open.Subagent, end.open.Event
		switch {
		case !end.open.Asked || end.Outcome == events.Abandoned || end.Unanswered:
		case end.Outcome == events.Denied:
			done.Answer = events.ApprovalRejected
		default:
			done.Answer = events.ApprovedDispatch
		}
	}
	e := events.New(origin, done).CausedBy(cause)
	if done.Answer != "" {
		kind := cmp.Or(end.Kind, string(effects.Other))
		_ = rec.copyToAudit(e, &events.CallJudged{Decision: done.Answer, Kind: kind, Policy: rec.home().Policy}, events.Hash{}) // it tells the person
	}
	return e
}
