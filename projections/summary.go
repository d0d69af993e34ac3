package projections

import (
	"cmp"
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
	return ask(s, func(v *view) Summary {
		sum := NewSummer(q)
		var c chunk
		for key, head := range v.audit.heads.forward("", "") {
			c.decodeHead(head, sum.bySource)
			sum.chunk(&c, func() []byte { return v.audit.rows.get(key) })
		}
		return sum.Summary()
	})
}

// Summer sums up verdicts from anywhere.
type Summer struct {
	q        AuditQuery
	wanted   [len(counts{})]bool
	bySource bool // it matters where a verdict is from

	excluded, untimed int
	decisions         counts
	ruleIndex         map[string]int
	rules             []string
	ruleCounts        []counts
	groups            map[string]*group
	quarters          map[events.Time]*group // every day begins on a quarter of an hour
	pending           chunk
}

type group struct {
	decisions counts
	rules     map[int]int
}

// NewSummer returns a Summer that has seen nothing.
func NewSummer(q AuditQuery) *Summer {
	s := &Summer{q: q, ruleIndex: map[string]int{}, groups: map[string]*group{}, quarters: map[events.Time]*group{}}
	for i, word := range events.Decisions {
		s.wanted[i] = len(q.Decisions) == 0 || slices.Contains(q.Decisions, word)
	}
	s.bySource = q.Workspace+q.Host+q.Session != "" || q.By != "" && q.By != "day" && q.By != "rule"
	return s
}

// Add counts one verdict.
func (s *Summer) Add(at events.Time, origin *events.Origin, v *events.Verdict) {
	if s.pending.add(at, origin, v); s.pending.full() {
		s.drain()
	}
}

func (s *Summer) drain() {
	if len(s.pending.rows) > 0 {
		s.chunk(&s.pending, func() []byte { return s.pending.rows })
		s.pending = chunk{rows: s.pending.rows[:0]}
	}
}

// destination is where a source's verdicts are counted.
type destination struct {
	excluded bool
	group    *group
}

func (s *Summer) destination(from source) destination {
	if !s.q.takes(from.workspace, from.host, from.session) {
		return destination{excluded: true}
	}
	switch s.q.By {
	case "session":
		return destination{group: s.group(from.session)}
	case "host":
		return destination{group: s.group(from.host)}
	case "workspace":
		return destination{group: s.group(from.workspace)}
	}
	return destination{}
}

func (s *Summer) group(key string) *group {
	g := s.groups[key]
	if g == nil {
		g = &group{rules: map[int]int{}}
		s.groups[key] = g
	}
	return g
}

func (s *Summer) day(at events.Time) *group {
	if at == untimed {
		return s.group("")
	}
	const quarter = 15 * 60 * 1e6
	start := at - (at%quarter+quarter)%quarter
	g := s.quarters[start]
	if g == nil {
		g = s.group(start.UTC().In(cmp.Or(s.q.Zone, time.UTC)).Format(time.DateOnly))
		s.quarters[start] = g
	}
	return g
}

func (s *Summer) chunk(c *chunk, rows func() []byte) {
	to := []destination{{}}
	if s.bySource {
		to = to[:0]
		for _, from := range c.sources {
			to = append(to, s.destination(from))
		}
	}
	uniform := !slices.ContainsFunc(to, func(d destination) bool { return d != to[0] })
	if uniform && to[0].excluded || c.first != untimed && !s.q.overlaps(c.first, c.last) {
		s.excluded += c.decisions.sum()
		return
	}
	rules := make([]int, len(c.rules))
	for i, name := range c.rules {
		rule, known := s.ruleIndex[name]
		if !known {
			rule, s.rules, s.ruleCounts = len(s.rules), append(s.rules, name), append(s.ruleCounts, counts{})
			s.ruleIndex[name] = rule
		}
		rules[i] = rule
	}
	g := to[0].group
	if s.q.By == "day" {
		g = s.day(c.first)
		uniform = uniform && g == s.day(c.last)
	}
	if !uniform || s.q.Timed() && (c.first == untimed || !s.q.within(c.first) || !s.q.within(c.last)) {
		s.scan(rows(), to, rules)
		return
	}
	for decision, n := range c.decisions {
		if !s.wanted[decision] {
			s.excluded += n
			continue
		}
		s.count(g, decision, n)
		for i, rule := range rules {
			if n := c.ruleCounts[i][decision]; n > 0 {
				s.countRule(g, rule, decision, n)
			}
		}
	}
}

func (s *Summer) count(g *group, decision, n int) {
	if s.decisions[decision] += n; g != nil {
		g.decisions[decision] += n
	}
}

func (s *Summer) countRule(g *group, rule, decision, n int) {
	if s.ruleCounts[rule][decision] += n; g != nil {
		g.rules[rule] += n
	}
}

func (s *Summer) scan(rows []byte, to []destination, rules []int) {
	timed, byDay := s.q.Timed(), s.q.By == "day"
	for len(rows) > 0 {
		at, decision, size := events.Time(binary.LittleEndian.Uint64(rows)), int(rows[10]), rowHeader+2*int(rows[11])
		d, found := to[0], rows[rowHeader:size]
		if s.bySource {
			d = to[binary.LittleEndian.Uint16(rows[8:])]
		}
		rows = rows[size:]
		switch {
		case d.excluded || !s.wanted[decision]:
			s.excluded++
		case timed && at == untimed:
			s.untimed++
		case timed && !s.q.within(at):
			s.excluded++
		default:
			if byDay {
				d.group = s.day(at)
			}
			for s.count(d.group, decision, 1); len(found) > 0; found = found[2:] {
				s.countRule(d.group, rules[binary.LittleEndian.Uint16(found)], decision, 1)
			}
		}
	}
}

// Summary returns the sum of what was added.
func (s *Summer) Summary() Summary {
	s.drain()
	sum := Summary{Matched: s.decisions.tally(""), Excluded: s.excluded, Untimed: s.untimed}
	for i, rule := range s.rules {
		t := s.ruleCounts[i].tally(rule)
		sum.Matched.Findings = append(sum.Matched.Findings, Count{rule, t.Records})
		if t.Findings = []Count{{rule, t.Records}}; s.q.By == "rule" {
			sum.Groups = append(sum.Groups, t)
		}
	}
	sum.Matched.Findings = ranked(sum.Matched.Findings)
	for key, g := range s.groups {
		t := g.decisions.tally(key)
		for rule, n := range g.rules {
			t.Findings = append(t.Findings, Count{s.rules[rule], n})
		}
		t.Findings = ranked(t.Findings)
		sum.Groups = append(sum.Groups, t)
	}
	sum.Groups = slices.DeleteFunc(sum.Groups, func(t Tally) bool { return t.Records == 0 })
	slices.SortFunc(sum.Groups, func(a, b Tally) int {
		if s.q.By != "day" && a.Records != b.Records {
			return b.Records - a.Records
		}
		return strings.Compare(a.Key, b.Key)
	})
	return sum
}

func (c *counts) tally(key string) Tally {
	t := Tally{Key: key, Records: c.sum()}
	for i, n := range c {
		t.Decisions = append(t.Decisions, Count{events.Decisions[i], n})
	}
	t.Decisions = ranked(t.Decisions)
	return t
}

func ranked(list []Count) []Count {
	list = slices.DeleteFunc(list, func(c Count) bool { return c.Count == 0 })
	slices.SortFunc(list, func(a, b Count) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Name, b.Name)) })
	return list
}
