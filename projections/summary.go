package projections

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"wakebook/events"
)

// Groupings lists what a summary can be divided by.
var Groupings = [...]string{"day", "rule", "session", "host", "workspace"}

// AuditQuery chooses verdicts and says how to divide them. The zero AuditQuery takes all, undivided.
type AuditQuery struct {
	Filter
	Decisions []string       // of events.Decisions
	By        string         // one of Groupings
	Zone      *time.Location // where a day begins
}

// Count is how often a decision or rule came up.
type Count struct {
	Name  string
	Count int
}

// Tally counts some verdicts. Its lists have the most frequent first.
type Tally struct {
	Key       string // the group's day, rule, session, host or workspace; empty if it has none
	Records   int
	Decisions []Count
	Findings  []Count
}

// Summary answers an AuditQuery. Each verdict is matched, excluded, or has no time to judge it by.
type Summary struct {
	Matched           Tally
	Excluded, Untimed int
	Groups            []Tally // days in order, and otherwise the largest first
}

// Summary sums up the journal's verdicts.
func (s *Store) Summary(q AuditQuery) (Summary, error) {
	sum, err := s.summer(q)
	if err != nil {
		return Summary{}, err
	}
	return sum.Summary(), nil
}

func (s *Store) summer(q AuditQuery) (*Summer, error) {
	return ask(s, func(v *view) *Summer {
		sum := NewSummer(q)
		var c chunk
		for key, head := range v.audit.heads.forward("", "") {
			c.decodeHead(head)
			sum.chunk(&c, func(column int) []byte { return v.audit.column(binary.BigEndian.Uint64(key), column) })
		}
		return sum
	})
}

// Summary returns the sum of what was added.
func (s *Summer) Summary() Summary {
	s.drain()
	sum := Summary{Excluded: s.decisions[excludedGroup].sum(), Untimed: s.decisions[untimedGroup].sum()}
	// Ranking numbers, which are in the order of the names, is much quicker than ranking names.
	names := slices.Sorted(slices.Values(s.rules))
	places := make([]uint64, len(names))
	for place, name := range names {
		places[s.ruleIndex[name]] = uint64(place)
	}
	const placeBits = 32 // below the inverted count
	var all counts
	var order []uint64
	for g := firstGroup; g < len(s.keys); g++ {
		if all.add(&s.decisions[g]); !s.grouped || s.decisions[g].sum() == 0 {
			continue
		}
		order = order[:0]
		for rule, n := range s.findings[g].all() {
			order = append(order, ^uint64(n)<<placeBits|places[rule])
		}
		slices.Sort(order)
		t := s.decisions[g].tally(s.keys[g])
		t.Findings = slices.Grow(t.Findings, len(order))
		for _, packed := range order {
			t.Findings = append(t.Findings, Count{names[packed&(1<<placeBits-1)], int(^packed >> placeBits)})
		}
		sum.Groups = append(sum.Groups, t)
	}
	sum.Matched = all.tally("")
	for i, rule := range s.rules {
		t := s.ruleCounts[i].tally(rule)
		sum.Matched.Findings = append(sum.Matched.Findings, Count{rule, t.Records})
		if t.Findings = []Count{{rule, t.Records}}; s.q.By == "rule" && t.Records > 0 {
			sum.Groups = append(sum.Groups, t)
		}
	}
	sum.Matched.Findings = ranked(sum.Matched.Findings)
	slices.SortFunc(sum.Groups, func(a, b Tally) int {
		if s.q.By != "day" && a.Records != b.Records {
			return b.Records - a.Records
		}
		return strings.Compare(a.Key, b.Key)
	})
	return sum
}

func (c *counts) add(more *counts) {
	for i, n := range more {
		c[i] += n
	}
}

func (c *counts) tally(key string) Tally {
	t := Tally{Key: key, Records: c.sum(), Decisions: make([]Count, 0, len(c))}
	for i, n := range c {
		t.Decisions = append(t.Decisions, Count{events.Decisions[i], n})
	}
	t.Decisions = ranked(t.Decisions)
	return t
}

func ranked(list []Count) []Count {
	list = slices.DeleteFunc(list, func(c Count) bool { return c.Count == 0 })
	slices.SortFunc(list, func(a, b Count) int {
		if a.Count != b.Count {
			return b.Count - a.Count
		}
		return strings.Compare(a.Name, b.Name)
	})
	return list
}
