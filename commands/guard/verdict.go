package guard

import (
	"slices"

	"wakebook/commands/policy"
	"wakebook/events"
)

// Finding is a rule that a call meets, and why in words for the agent and the person.
type Finding struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Verdict is the guard's answer.
type Verdict struct {
	Level    Level     // after the mode is applied
	Decision string    // one of events.Decisions
	Findings []Finding // the firmest first
	Waived   []Finding // questions that a restore point or allowExact made needless
}

// Holdings is what the restore point taken for a call holds.
type Holdings interface {
	// Walk visits what the point knows of the absolute path and all beneath it, parents first, until visit
	// returns false. It returns false if no point covers the path, because it failed or the path is outside
	// every root. A covered path that does not exist visits nothing and returns true.
	Walk(path string, visit func(path string, s *events.State) bool) bool
	// Session names the session that makes the call, as State.Author does.
	Session() string
	// Content returns the bytes that the path of s had when its content was hash, such as s.Base.
	Content(s *events.State, hash events.Hash) ([]byte, error)
}

// A concern is a finding that a restore point may yet settle.
type concern struct {
	Finding
	level Level
	// weigh says what the point makes of it. It is nil if no point can help.
	weigh func(s *scale) weight
	// quiet marks what is everyday work unless weigh objects.
	quiet bool
}

// Assessment is what can be said of a call before a restore point is taken.
type Assessment struct {
	judge    *judge
	concerns []concern
	hard     bool // a rule of level Block applies
	exact    bool // the command is one of allowExact
}

// Blocked reports whether the call is refused whatever a point would hold, so that none is needed.
func (a *Assessment) Blocked() bool { return a.hard && a.judge.settings.Mode != policy.ModeReport }

// Verdict weighs the call against the point just taken. With a nil h there is no journal: nothing is
// waived, and deleting single files is taken to be recoverable.
func (a *Assessment) Verdict(h Holdings) Verdict {
	var v Verdict
	var questions []Finding
	s := newScale(a.judge, h)
	for _, c := range a.concerns {
		f, waived := c.Finding, false
		switch {
		case c.level == Block:
			v.Findings = list(v.Findings, f)
			continue
		case c.quiet && (h == nil || a.Blocked()):
			continue
		case c.weigh == nil || a.Blocked():
		case h == nil:
			f.Reason += "; no restore point was consulted"
		default:
			w := c.weigh(s)
			if waived = w.harmless; waived && c.quiet {
				continue
			}
			if f.Reason += "; " + w.why; w.rule != "" {
				f.Rule = w.rule
			}
		}
		switch {
		case waived:
			v.Waived = list(v.Waived, f)
		case a.exact && !a.hard:
			v.Waived = list(v.Waived, Finding{f.Rule, f.Reason + "; allowExact lists the command"})
		default:
			questions = list(questions, f)
		}
	}
	v.Findings = append(v.Findings, questions...)
	switch mode := a.judge.settings.Mode; {
	case len(v.Findings) == 0:
		v.Decision = events.Allowed
	case mode == policy.ModeReport:
		v.Decision = events.Reported
	case a.hard:
		v.Level, v.Decision = Block, events.BlockedHard
	case mode == policy.ModeBlock:
		v.Level, v.Decision = Block, events.Blocked
	default:
		v.Level, v.Decision = Ask, events.ApprovalRequested
	}
	return v
}

// list adds a finding unless it is a repeat, or its rule has been cited often enough to make the point.
func list(findings []Finding, f Finding) []Finding {
	const maxPerRule = 3
	cited := 0
	for _, other := range findings {
		if other.Rule == f.Rule {
			cited++
		}
	}
	if cited >= maxPerRule || slices.Contains(findings, f) {
		return findings
	}
	return append(findings, f)
}
