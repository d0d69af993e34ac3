package points

import (
	"path"
	"slices"
	"strings"
	"time"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/projections/listing"
	"wakebook/projections/live"
)

const (
	// longCall is how long a call may last before a person could have saved a file during it.
	longCall = 3 * time.Second
	// callTimeout closes a call of which the host never says more. Hosts stop their own commands after ten minutes.
	callTimeout = 15 * time.Minute
	maxSuspects = 8
)

// Ending says how a call ended.
type Ending struct {
	Session, Call string
	Outcome       string
	At            events.Time
	Took          time.Duration // as the host measured it, if it did
	Inferred      bool          // the outcome is worked out from what the host left unsaid
}

// suspect is a call that was open at some time since the last point.
type suspect struct {
	live.Writer
	named   *listing.Scope
	long    bool
	outcome string
	doubted bool // said not to have run, but not by the host itself
}

// blame says whose each change is. Every writing call has a point at each end,
// so the calls open now are the ones that were open since the last point.
type blame struct {
	root      string
	suspects  []suspect
	expired   []live.Writer
	jobs      []events.Suspect
	unseen    []events.Suspect // calls that have ended, and whose changes no point has looked for everywhere
	unsettled bool
	wrote     *listing.Scope
	writer    events.Attribution // of what is in wrote
	known     *listing.Scope
	made      *listing.Scope // folders that calls name and that are new
	move      *workspace.HeadMove
}

// RunLock returns the lock that "wakebook run" holds while its call is alive.
func (k *Keeper) RunLock(call string) string { return k.Journal.LockPath("run-" + key(call)) }

func (w *Workspace) newBlame(req *Request) *blame {
	state, now := w.state(), events.Now()
	b := &blame{root: w.Root, unsettled: state.Unsettled, unseen: state.Unseen, wrote: req.wrote, known: listing.NewScope()}
	if b.writer = events.ByRestore; req.Reason == events.AfterHygiene {
		b.writer = events.ByHygiene
	}
	for _, job := range state.Jobs {
		b.jobs = append(b.jobs, events.Suspect{Session: job.Session})
	}
	for _, c := range state.Writers {
		s := suspect{Writer: c, named: listing.NewScope(c.Claim.Paths...), long: now.Sub(c.Since) > longCall}
		if !c.Claim.Blind {
			b.known.Add(c.Claim.Paths...)
		}
		if i := slices.IndexFunc(req.Ending, func(e Ending) bool { return e.Session == c.Session && e.Call == c.Call }); i >= 0 {
			end := req.Ending[i]
			s.outcome, s.doubted, s.long = end.Outcome, end.Inferred, max(end.At.Sub(c.Since), end.Took) > longCall
		} else if w.overdue(c, now) {
			s.outcome = events.Abandoned
			if req.Whole {
				c.Workspace = w.Root
				b.expired = append(b.expired, c)
			}
		}
		b.suspects = append(b.suspects, s)
	}
	// A call that no hook saw begin has no point before it.
	for _, end := range req.Ending {
		if end.Outcome != events.Denied && !slices.ContainsFunc(state.Writers, func(c live.Writer) bool { return end.Session == c.Session && end.Call == c.Call }) {
			origin := events.Origin{Session: end.Session, Call: end.Call}
			b.suspects = append(b.suspects, suspect{Writer: live.Writer{Origin: origin, Claim: events.Claim{Blind: true}}})
		}
	}
	return b
}

func (w *Workspace) overdue(c live.Writer, now events.Time) bool {
	if c.Host == live.RunHost {
		return !disk.Held(w.RunLock(c.Call))
	}
	return now.Sub(c.Since) > callTimeout
}

// names reports whether the call's effects name the path.
func (s *suspect) names(d *difference) bool {
	if s.named.Covers(d.path) || d.op != events.Modified && s.named.Touches(d.path) {
		return true
	}
	return slices.ContainsFunc(s.Claim.Patterns, func(pattern string) bool {
		return matches(strings.Split(pattern, "/"), strings.Split(d.path, "/"))
	})
}

// matches reports whether a glob names a path or a folder above it.
func matches(pattern, names []string) bool {
	for ; len(pattern) > 0; pattern, names = pattern[1:], names[1:] {
		if pattern[0] == "**" {
			last := pattern[len(pattern)-1]
			return slices.ContainsFunc(names, func(name string) bool { return matchesName(last, name) })
		}
		if len(names) == 0 || !matchesName(pattern[0], names[0]) {
			return false
		}
	}
	return true
}

func matchesName(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok
}

// of returns who made a change, and the calls that did or may have.
func (b *blame) of(d *difference) (events.Attribution, []events.Suspect) {
	if b.wrote.Touches(d.path) {
		return b.writer, nil
	}
	var able, naming, denied []*suspect
	for i := range b.suspects {
		s := &b.suspects[i]
		switch named := s.names(d); {
		case s.outcome == events.Denied:
			if named && s.doubted {
				denied = append(denied, s)
			}
		case named:
			able, naming = append(able, s), append(naming, s)
		case !s.Claim.Bounded:
			able = append(able, s)
		}
	}
	all := slices.Clone(able)
	if len(naming) > 0 {
		able = naming
	}
	// A run gives way to the calls of an agent that it started, and a script to the calls that it makes.
	rivals := slices.Clone(able)
	able = slices.DeleteFunc(able, func(run *suspect) bool {
		return slices.ContainsFunc(rivals, func(s *suspect) bool {
			return s.Within != "" && s.Within == run.Call && (run.Host == live.RunHost || run.Session == s.Session)
		})
	})

	switch {
	case len(able) == 0 && len(denied) == 0 && len(b.jobs) == 0 && !b.unsettled:
		return events.Outside, nil
	case len(able) == 0:
		return events.Ambiguous, slices.Concat(identify(denied), b.jobs, b.unseen)
	case len(able) == 1 && b.certain(able[0], d, len(naming) > 0):
		return events.ByCall, identify(able)
	}
	// Whichever of a run's calls it was, or none, it happened in the run.
	for _, run := range all {
		if run.Host == live.RunHost && !slices.ContainsFunc(able, func(s *suspect) bool { return s.Within != run.Call }) && b.certain(run, d, false) {
			return events.ByCall, identify([]*suspect{run})
		}
	}
	who := identify(able)
	for _, s := range b.unseen {
		if !slices.Contains(who, s) {
			who = append(who, s)
		}
	}
	return events.Ambiguous, who
}

// certain reports whether a change that only s can have made is safely called its own.
func (b *blame) certain(s *suspect, d *difference, named bool) bool {
	switch {
	case s.Claim.Blind:
		return false
	case named:
		return s.ran(d) && (!s.long || s.Host == live.RunHost || d.op == events.Deleted || b.namesClosely(s, d))
	case b.unsettled:
		return false
	case s.outcome == events.Abandoned:
		return !s.long && !s.Prompted
	case s.outcome == "" && s.Prompted && s.Host != live.RunHost:
		return false // it may still be waiting for the person's answer
	}
	return !s.long || s.Host == live.RunHost || d.op == events.Deleted
}

// ran reports whether a call that names a path can be taken to have made the change to it.
// A person who refuses or interrupts a call often goes on to edit that very file.
func (s *suspect) ran(d *difference) bool {
	switch {
	case s.outcome == events.Failed:
		return !s.Claim.Bounded // a file tool that fails has written nothing
	case s.Host == live.RunHost || s.outcome != "" && s.outcome != events.Abandoned:
		return true
	case d.after == nil:
		return !s.Prompted || !s.Claim.Bounded
	}
	late := time.Unix(0, d.after.Stamp.Ctime).Sub(s.Since.UTC()) > longCall
	return !s.Prompted && (!late || s.outcome == "" && !s.Claim.Bounded)
}

// namesClosely reports whether a call names a path by more than a folder that was already there.
func (b *blame) namesClosely(s *suspect, d *difference) bool {
	dir, _ := listing.Split(d.path)
	return d.path == listing.Root || !s.named.Covers(dir) || slices.Contains(s.Claim.Paths, d.path) || b.made.Covers(d.path)
}

func identify(suspects []*suspect) (ids []events.Suspect) {
	for _, s := range suspects {
		ids = append(ids, events.Suspect{Session: s.Session, Call: s.Call})
	}
	return ids
}

// assign returns a function that turns each of the differences into an entry, and notes in the new tree who wrote its path.
func (b *blame) assign(found []difference) func(*difference) events.Entry {
	// A file that is moved is new at its path, but its content is still its author's.
	moved := map[events.Hash]string{}
	b.made = listing.NewScope()
	for _, d := range found {
		if d.op == events.Created && d.after.Kind == events.Dir && b.known.Covers(d.path) {
			b.made.Add(d.path)
		}
		if d.op == events.Deleted && d.before.Size > 0 && d.before.Held() {
			if author, seen := moved[d.before.Hash]; !seen || author != "" {
				if moved[d.before.Hash] = ""; d.before.Created {
					moved[d.before.Hash] = d.before.Author
				}
			}
		}
	}
	return func(d *difference) events.Entry {
		e := events.Entry{Path: d.path, Op: d.op}
		if e.Changed() {
			if d.before != nil {
				was := d.before.State
				was.Author, was.Base, was.Created = "", events.Hash{}, false
				e.Was = &was
			}
			var who []events.Suspect
			if e.Attribution, who = b.of(d); e.Attribution == events.ByCall {
				e.Session, e.Call = who[0].Session, who[0].Call
				e.Arrived = b.arrived(who[0], d)
			} else {
				e.Suspects = who[:min(len(who), maxSuspects)]
			}
			var kind events.Kind
			if d.after != nil {
				kind = d.after.Kind
			}
			e.HeadMoved = b.move != nil && b.move.Explains(workspace.Abs(b.root, d.path), kind)
		}
		if d.after != nil {
			if e.Changed() {
				author, wasMoved := moved[d.after.Hash]
				credit(d.before, d.after, &e, wasMoved && author != e.Session)
			}
			e.State, e.Ctime = d.after.State, d.after.Stamp.Ctime
		}
		return e
	}
}

// arrived reports whether a call brought a path's content from a place that no longer has it.
func (b *blame) arrived(who events.Suspect, d *difference) bool {
	return d.after != nil && slices.ContainsFunc(b.suspects, func(s suspect) bool {
		return s.Session == who.Session && s.Call == who.Call && slices.ContainsFunc(s.Claim.Arrivals, func(dir string) bool { return listing.Under(d.path, dir) })
	})
}

// credit updates who alone has written a path.
func credit(before, after *listing.Node, e *events.Entry, borrowed bool) {
	switch {
	case before != nil && before.Kind == events.File && before.Held() && before.Hash == after.Hash && before.Mode == after.Mode:
		// Only its time changed.
	case e.Session == "" || e.HeadMoved || borrowed:
		after.Author, after.Base, after.Created = "", events.Hash{}, false
	case before == nil:
		after.Author, after.Created = e.Session, true
	case before.Author != e.Session:
		after.Author, after.Base, after.Created = e.Session, before.Hash, false
	}
}
