package sessions

import (
	"cmp"
	"slices"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/receipts/transcript"
)

// The kinds of Step.
const (
	StepCall    = "call"
	StepChange  = "change"
	StepReceipt = "receipt"
	StepMessage = "message"
	StepEvent   = "event"
)

// Step is one line of a session's timeline.
type Step struct {
	Time     events.Time `json:"time"`
	Kind     string      `json:"kind"`
	Subagent events.Text `json:"subagent,omitempty"`
	Call     events.Text `json:"call,omitempty"`
	Tool     events.Text `json:"tool,omitempty"`
	Text     events.Text `json:"text"` // a command, a path, a message or an event's type
	Decision string      `json:"decision,omitempty"`
	Findings []string    `json:"findings,omitempty"`
	Outcome  string      `json:"outcome,omitempty"`
	Op       string      `json:"op,omitempty"` // of a change or a receipt
	Role     string      `json:"role,omitempty"`

	Attribution events.Attribution `json:"attribution,omitempty"`
	FromLog     bool               `json:"fromLog,omitempty"` // the journal lacks it
}

// Timeline returns what the journal has of the session, with the calls and receipts that only its logs
// have, oldest first. unread says that a log could not be read to its end.
func (s *Session) Timeline(views *projections.Store, withText bool) (steps []Step, unread, err error) {
	recorded := s.Recorded
	recorded.ID = s.ID
	t, err := views.Timeline(&recorded, 0)
	if err != nil {
		return nil, nil, err
	}
	calls, receipts := map[[2]string]bool{}, false
	for _, m := range t.Moments {
		if step, shown := stepOf(m); shown {
			steps, receipts = append(steps, step), receipts || step.Kind == StepReceipt
			calls[[2]string{m.Subagent, m.Call}] = true
		}
	}
	changes, err := s.changes(views)
	if err != nil {
		return nil, nil, err
	}
	steps = append(steps, timeChanges(changes, steps, s.Workspace)...)
	unread = s.read(func(m Message) {
		if withText {
			steps = append(steps, Step{Time: m.Time, Kind: StepMessage, Subagent: events.Text(m.Subagent), Role: strings.Clone(m.Role), Text: kept(events.Redact(m.Text))})
		}
	}, func(r *transcript.Record) {
		const maxPreview = 500
		step := Step{Time: r.Time, Subagent: events.Text(r.Subagent), FromLog: true}
		if call := r.Call; call != nil && !calls[[2]string{r.Subagent, call.ID}] {
			step.Kind, step.Call, step.Tool, step.Outcome = StepCall, kept(call.ID), kept(call.Tool), call.Result.Outcome
			step.Text = kept(events.Cut(events.Redact(cmp.Or(call.Command, call.Path, call.Pattern)), maxPreview))
			steps = append(steps, step)
		}
		for _, load := range r.Loads {
			if step.Kind, step.Op, step.Text = StepReceipt, load.Action, kept(load.Path); !receipts {
				steps = append(steps, step)
			}
		}
	})
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Time, b.Time) })
	return steps, unread, nil
}

// kept copies a text out of a log's line, which may be long.
func kept(text string) events.Text { return events.Text(strings.Clone(text)) }

func stepOf(m projections.Moment) (step Step, shown bool) {
	step = Step{Time: m.Time, Kind: StepEvent, Subagent: events.Text(m.Subagent), Call: events.Text(m.Call), Text: events.Text(m.Type)}
	switch m.Type {
	case events.TypeTurnStarted, events.TypeTurnEnded:
		return step, false
	case events.TypeInstructionLoaded:
		load, _ := events.As[events.InstructionLoaded](m.Event)
		step.Kind, step.Op, step.Text = StepReceipt, load.Action, events.Text(load.Path)
	case events.TypeCallJudged, events.TypeCallImported, events.TypeCallFinished:
		// These payloads use the same keys. One that cannot be read is shown by its ID alone.
		var call events.CallJudged
		var result events.CallResult
		_, _ = events.Unmarshal(m.Data, &call), events.Unmarshal(cmp.Or(m.End, m.Event).Data, &result)
		step.Kind, step.Tool, step.Decision, step.Findings, step.Outcome = StepCall, events.Text(call.Tool), call.Decision, call.Findings, result.Outcome
		step.Text = events.Text(cmp.Or(call.Preview, strings.Join(call.Paths, " "), strings.Join(call.Reads, " ")))
	}
	return step, true
}

// change is a change that the session made, or may have, to something other than a folder.
type change struct {
	root string
	events.Entry
}

func (s *Session) changes(views *projections.Store) (all []change, err error) {
	moves, err := views.Moves()
	if err != nil {
		return nil, err
	}
	var roots []string
	for _, root := range s.Recorded.Changed {
		roots = append(roots, cmp.Or(moves[root], root))
	}
	for _, root := range slices.Compact(slices.Sorted(slices.Values(roots))) {
		work, err := views.Work(projections.WorkQuery{Root: root, Session: s.ID})
		if err != nil {
			return nil, err
		}
		for _, steps := range work.Paths {
			for _, step := range steps {
				actors := projections.Actors(&step.Entry)
				own := slices.IndexFunc(actors, func(a events.Suspect) bool { return a.Session == s.ID })
				if kind := cmp.Or(step.Kind, cmp.Or(step.Was, new(events.State)).Kind); own >= 0 && kind != events.Dir {
					step.Call = actors[own].Call
					all = append(all, change{root, step.Entry})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b change) int { return cmp.Or(cmp.Compare(a.root, b.root), cmp.Compare(a.Path, b.Path)) })
	return all, nil
}

// timeChanges puts each change at the time of its call.
func timeChanges(changes []change, steps []Step, root string) (timed []Step) {
	calls := map[events.Text]Step{}
	for _, step := range steps {
		if step.Kind == StepCall {
			calls[step.Call] = step
		}
	}
	for _, c := range changes {
		call, path := calls[events.Text(c.Call)], c.Path
		if c.root != root {
			path = workspace.Abs(c.root, path)
		}
		timed = append(timed, Step{
			Time: cmp.Or(call.Time, events.Time(max(c.Ctime, c.Mtime)/1000)), Kind: StepChange, Subagent: call.Subagent, Call: events.Text(c.Call),
			Text: events.Text(path), Op: string(c.Op), Attribution: c.Attribution,
		})
	}
	return timed
}
