package live

import (
	"bytes"
	"slices"
	"time"

	"wakebook/events"
	"wakebook/journal"
)

// Bounds that keep the file small.
const (
	maxSessions  = 256
	maxOpenCalls = 256
	maxSubagents = 32
	maxApprovals = 32
)

// pointWeight is what one more hop in a replay costs, in entries.
const pointWeight = 16

// jobLifetime is how long a job is taken to run if its session never ends.
const jobLifetime = 24 * time.Hour

// Fold applies the next event.
func (s *State) Fold(e *events.Event, r *journal.Record) {
	s.cursor = r.Cursor
	s.unsaved += len(r.Bytes)
	if e.Session != "" && e.Host != "" && !events.Imported(e) && !events.AboutSession(e) {
		s.foldSession(e)
	}
	s.foldWorkspace(e)
	s.upkeep.fold(e)
}

func (s *State) foldSession(e *events.Event) {
	session := s.sessions.edit(e.Session, e.Seq)
	if session.Workspace == "" && e.Workspace != "" {
		session.Workspace = e.Workspace
		s.workspaces.edit(e.Workspace, e.Seq)
		s.sessions.trim(maxSessions)
	}
	switch e.Type {
	case events.TypeCallJudged:
		if call, ok := events.As[events.CallJudged](e); ok {
			s.open(e, session, &call)
		}
	case events.TypePermissionRequested:
		s.prompted(e, session)
	case events.TypeCallFinished:
		roots := s.close(e, session)
		session.markOver(e.Subagent, e.Call)
		if done, _ := events.As[events.CallFinished](e); done.Background != "" {
			s.addJob(e, session, roots, done.Background)
		}
	case events.TypeTurnEnded, events.TypeSubagentEnded:
		session.Done = slices.DeleteFunc(session.Done, func(d Done) bool { return d.Subagent == e.Subagent })
		if turn, ok := events.As[events.TurnEnded](e); ok && turn.Jobs == 0 {
			s.endJobs(e, session, events.HostJob)
			// The point at the end of the turn, just before this event, saw all that they did.
			if w := s.workspaces.peek(e.Workspace); len(w.Jobs) > 0 && w.Latest.Whole && w.Latest.Reason == events.TurnEnd && !w.Unsettled {
				w = s.workspaces.edit(e.Workspace, e.Seq)
				w.Jobs = slices.DeleteFunc(w.Jobs, func(j Job) bool { return j.Ended })
			}
		}
	case events.TypeSessionEnded:
		s.endJobs(e, session, events.HostJob, events.ShellJob)
		session.Jobs, session.Done = nil, nil
	}
}

func (s *State) open(e *events.Event, session *Session, call *events.CallJudged) {
	s.close(e, session) // a host may ask about one call twice
	if call.Decision == events.ApprovedDispatch {
		s.useApproval(e)
	}
	if !call.Runs() {
		session.markOver(e.Subagent, e.Call)
		return
	}
	open := Call{ID: e.Call, Subagent: e.Subagent, Event: e.ID, Tool: call.Tool, Asked: call.Decision == events.ApprovalRequested}
	for _, claim := range call.Claims {
		w := s.workspaces.edit(claim.Root, e.Seq)
		w.Writers = append(w.Writers, Writer{Origin: e.Origin, Event: e.ID, Since: e.Time, Within: call.Within, Prompted: open.Asked, Claim: claim})
		open.Roots = append(open.Roots, claim.Root)
	}
	session.Open = keepLast(append(session.Open, open), maxOpenCalls)
	if call.Background != "" {
		s.addJob(e, session, open.Roots, call.Background)
	}
}

// prompted marks the open calls that a host's question may be about, for it does not say which.
func (s *State) prompted(e *events.Event, session *Session) {
	asked, _ := events.As[events.PermissionRequested](e)
	for _, call := range session.Open {
		for _, root := range call.Roots {
			w := s.workspaces.edit(root, e.Seq)
			for i, c := range w.Writers {
				w.Writers[i].Prompted = c.Prompted || c.Event == call.Event && call.Tool == asked.Tool && call.Subagent == e.Subagent
			}
		}
	}
}

// useApproval spends the approval that is the cause of a verdict, or of its stub.
func (s *State) useApproval(e *events.Event) {
	w := s.workspaces.edit(e.Workspace, e.Seq)
	w.Approvals = slices.DeleteFunc(w.Approvals, func(a Approval) bool { return a.Event == e.Cause })
}

// close ends e's call, and returns the roots that it wrote in.
func (s *State) close(e *events.Event, session *Session) (roots []string) {
	if call := session.Call(e.Call); call != nil {
		roots = call.Roots
	}
	session.Open = slices.DeleteFunc(session.Open, func(c Call) bool { return c.ID == e.Call })
	for _, root := range append(slices.Clip(roots), e.Workspace) {
		if len(s.workspaces.peek(root).Writers) > 0 {
			w := s.workspaces.edit(root, e.Seq)
			w.Writers = slices.DeleteFunc(w.Writers, func(c Writer) bool { return c.Session == e.Session && c.Call == e.Call })
		}
	}
	return roots
}

func (s *State) addJob(e *events.Event, session *Session, roots []string, kind string) {
	for _, root := range roots {
		w := s.workspaces.edit(root, e.Seq)
		w.Jobs = slices.DeleteFunc(w.Jobs, func(j Job) bool { return j.Session == e.Session && j.Kind == kind })
		w.Jobs = append(w.Jobs, Job{Session: e.Session, Kind: kind, Since: e.Time})
		if !slices.Contains(session.Jobs, root) {
			session.Jobs = append(session.Jobs, root)
		}
	}
}

func (s *State) endJobs(e *events.Event, session *Session, kinds ...string) {
	for _, root := range session.Jobs {
		w := s.workspaces.edit(root, e.Seq)
		for i, job := range w.Jobs {
			w.Jobs[i].Ended = job.Ended || job.Session == e.Session && slices.Contains(kinds, job.Kind)
		}
	}
}

func (s *State) foldWorkspace(e *events.Event) {
	edit := func() *Workspace { return s.workspaces.edit(e.Workspace, e.Seq) }
	switch e.Type {
	case events.TypePointTaken:
		if info, ok := events.As[events.PointInfo](e); ok {
			edit().addPoint(e, info)
			s.upkeep.addPoint(e.Time, info.Stored)
		}
	case events.TypeWorkspaceMoved:
		if moved, ok := events.As[events.WorkspaceMoved](e); ok && moved.From != e.Workspace {
			s.move(e, moved.From)
		}
	case events.TypePointFailed:
		w := edit()
		w.Unsettled = true
		if failed, _ := events.As[events.PointFailed](e); failed.TooLarge {
			w.TooLarge = e.Time
		} else {
			w.missed(e, failed.Reason)
		}
	case events.TypeRestoreStarted:
		if started, ok := events.As[events.RestoreStarted](e); ok {
			w := edit()
			w.Restores = append(w.Restores, Restore{Event: e.ID, Seq: e.Seq, To: started.To})
		}
	case events.TypeRestoreStaged:
		w := edit()
		for i, r := range w.Restores {
			w.Restores[i].Staged = r.Staged || r.Event == e.Cause
		}
	case events.TypeRestoreFinished:
		w := edit()
		w.Restores = slices.DeleteFunc(w.Restores, func(r Restore) bool { return r.Event == e.Cause })
	case events.TypePolicyChanged:
		if changed, ok := events.As[events.PolicyChanged](e); ok {
			edit().Policy = changed.Policy
		}
	case events.TypeRootGranted:
		if grant, ok := events.As[events.RootGranted](e); ok {
			w := edit()
			if w.Grants = slices.DeleteFunc(w.Grants, func(root string) bool { return root == grant.Root }); !grant.Revoked {
				w.Grants = append(w.Grants, grant.Root)
			}
		}
	case events.TypeEventErased:
		if e.Workspace != "" {
			s.useApproval(e)
		}
	case events.TypeCallApproved:
		if ok, known := events.As[events.CallApproved](e); known {
			w := edit()
			w.Approvals = slices.DeleteFunc(w.Approvals, func(a Approval) bool { return bytes.Equal(a.CommandHash, ok.CommandHash) && a.Cwd == ok.Cwd })
			w.Approvals = keepLast(append(w.Approvals, Approval{Event: e.ID, Since: e.Time, CommandHash: ok.CommandHash, Cwd: ok.Cwd}), maxApprovals)
		}
	}
}

// missed notes a point that failed or was cut short, if it was to find a call's changes.
func (w *Workspace) missed(e *events.Event, reason string) {
	const most = 4
	if reason == events.AfterCall && e.Call != "" {
		w.Unseen = keepLast(append(w.Unseen, events.Suspect{Session: e.Session, Call: e.Call}), most)
	}
}

func (w *Workspace) addPoint(e *events.Event, info events.PointInfo) {
	info.Scope, info.Label = nil, ""
	w.Point, w.PointSeq, w.Latest = e.ID, e.Seq, info
	if w.Debt += info.Entries + pointWeight; info.Full {
		w.Debt = 0
	}
	w.Unsettled = !info.Whole && (w.Unsettled || info.Cut)
	if info.Cut {
		w.missed(e, info.Reason)
	}
	if info.Whole {
		w.TooLarge, w.WholeHead, w.Unseen = 0, info.Head, nil
		w.Jobs = slices.DeleteFunc(w.Jobs, func(j Job) bool { return j.Ended || e.Time.Sub(j.Since) > jobLifetime })
	}
}

func keepLast[T any](list []T, n int) []T { return slices.Delete(list, 0, max(len(list)-n, 0)) }
