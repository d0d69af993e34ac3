package projections

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"time"

	"wakebook/events"
	"wakebook/journal/disk"
)

// A group is where a verdict is counted. The first two are for those that a query leaves out.
type group = int32

const (
	excludedGroup = iota
	untimedGroup
	firstGroup // its key is empty, and it takes all that match an undivided query
)

// Summer sums up verdicts from anywhere. It is not safe for concurrent use.
type Summer struct {
	q        AuditQuery
	wanted   [len(counts{})]bool
	bySource bool // it matters where a verdict is from
	grouped  bool // by anything but rule

	groups    map[string]group
	keys      []string // these three have an item for each group
	decisions []counts
	findings  []ruleTally

	ruleIndex  map[string]int
	rules      []string
	ruleCounts []counts

	sources  []group // of each source of the current run
	calendar calendar
	to       []group // of each row of the current chunk
	pending  *builder
}

// NewSummer returns a Summer that has seen nothing.
func NewSummer(q AuditQuery) *Summer {
	s := &Summer{
		q: q, ruleIndex: map[string]int{}, groups: map[string]group{}, pending: newBuilder(),
		keys: make([]string, firstGroup), decisions: make([]counts, firstGroup), findings: make([]ruleTally, firstGroup),
	}
	s.group(nil)
	for i, word := range events.Decisions {
		s.wanted[i] = len(q.Decisions) == 0 || slices.Contains(q.Decisions, word)
	}
	s.grouped = q.By != "" && q.By != "rule"
	s.bySource = q.Workspace+q.Host+q.Session != "" || s.grouped && q.By != "day"
	if q.By == "day" {
		s.calendar = newCalendar(cmp.Or(q.Zone, time.UTC), s.group)
	}
	return s
}

// Add counts one verdict. It keeps none of the strings.
func (s *Summer) Add(at events.Time, timeless bool, origin *events.Origin, decision string, findings []string) {
	if timeless {
		at = untimed
	}
	source := 0
	if s.bySource {
		source = s.pending.sourceOf(origin)
	}
	if addRow(s.pending, at, source, decision, findings); s.pending.full() {
		s.drain()
	}
}

func (s *Summer) drain() {
	if s.pending.size() > 0 {
		s.chunk(&s.pending.chunk, func(column int) []byte { return s.pending.columns[column] })
		s.pending.next()
	}
}

// Merge adds all that another Summer of the same query has counted.
func (s *Summer) Merge(other *Summer) {
	other.drain()
	rules := s.number(other.rules)
	for i, rule := range rules {
		s.ruleCounts[rule].add(&other.ruleCounts[i])
	}
	for i, key := range other.keys {
		g := group(i)
		if i >= firstGroup {
			g = s.group([]byte(key))
		}
		s.decisions[g].add(&other.decisions[i])
		for rule, n := range other.findings[i].all() {
			s.findings[g].add(rules[rule], n)
		}
	}
}

func (s *Summer) group(key []byte) group {
	g, known := s.groups[string(key)]
	if !known {
		g = group(len(s.keys))
		s.keys, s.decisions, s.findings = append(s.keys, string(key)), append(s.decisions, counts{}), append(s.findings, ruleTally{})
		s.groups[s.keys[g]] = g
	}
	return g
}

// number returns the Summer's own number for each rule.
func (s *Summer) number(names []string) []int {
	rules := make([]int, len(names))
	for i, name := range names {
		rule, known := s.ruleIndex[name]
		if !known {
			rule, s.rules, s.ruleCounts = len(s.rules), append(s.rules, name), append(s.ruleCounts, counts{})
			s.ruleIndex[name] = rule
		}
		rules[i] = rule
	}
	return rules
}

// place finds the group of each source in a newSourceColumn.
func (s *Summer) place(column []byte) {
	for f := (disk.Fields{Rest: column}); len(f.Rest) > 0; {
		workspace, host, session := f.Text(), f.Text(), f.Text()
		g := group(firstGroup)
		switch {
		case !s.q.takes(string(workspace), string(host), string(session)):
			g = excludedGroup
		case s.q.By == "session":
			g = s.group(session)
		case s.q.By == "host":
			g = s.group(host)
		case s.q.By == "workspace":
			g = s.group(workspace)
		}
		s.sources = append(s.sources, g)
	}
}

// common returns the group of all of a chunk's sources, or mixed.
func (s *Summer) common(c *chunk) group {
	switch {
	case !s.bySource:
		return firstGroup
	case c.only != mixed:
		return s.sources[c.only]
	case slices.ContainsFunc(s.sources, func(g group) bool { return g != s.sources[0] }):
		return mixed
	}
	return s.sources[0]
}

// chunk counts the chunk that follows the last one, from its totals if they are enough.
func (s *Summer) chunk(c *chunk, column func(int) []byte) {
	if s.bySource {
		s.sources = s.sources[:c.known]
		s.place(column(newSourceColumn))
	}
	g := s.common(c)
	if g == excludedGroup || c.first != untimed && !s.q.overlaps(c.first, c.last) {
		s.decisions[excludedGroup].add(&c.decisions)
		return
	}
	rules := s.number(c.rules)
	cut := s.q.Timed() && (c.first == untimed || !s.q.within(c.first) || !s.q.within(c.last))
	if g == mixed || cut || s.q.By == "day" && !s.calendar.oneDay(c.first, c.last) {
		s.route(c.decisions.sum(), g, cut, column)
		s.countRows(column(decisionColumn), column(findingColumn), rules)
		return
	}
	if s.q.By == "day" {
		g = s.calendar.group(c.first)
	}
	for decision, n := range c.decisions {
		if !s.wanted[decision] {
			s.decisions[excludedGroup][decision] += n
			continue
		}
		s.decisions[g][decision] += n
		for i, rule := range rules {
			if n := c.ruleCounts[i][decision]; n > 0 {
				s.ruleCounts[rule][decision] += n
				s.findings[g].add(rule, n)
			}
		}
	}
}

// route finds the group of each row from its source and its time. Each loop
// reads one column, and is written so that the order of the rows does not slow it.
func (s *Summer) route(rows int, common group, cut bool, column func(int) []byte) {
	s.to = slices.Grow(s.to[:0], rows)[:rows]
	to, le := s.to, binary.LittleEndian
	if common == mixed {
		groups, sources := s.sources, column(sourceColumn)
		for i := range to {
			to[i] = groups[le.Uint16(sources[2*i:2*i+2])]
		}
	} else {
		for i := range to {
			to[i] = common
		}
	}
	if cut {
		since, until := *cmp.Or(s.q.Since, new(events.Time(untimed+1))), *cmp.Or(s.q.Until, new(events.Time(math.MaxInt64)))
		times := column(timeColumn)
		for i, g := range to {
			at := events.Time(le.Uint64(times[8*i : 8*i+8]))
			if at == untimed {
				to[i] = min(g, untimedGroup)
				continue
			}
			to[i] = g * (oneIf(at >= since) & oneIf(at <= until))
		}
	}
	if s.q.By == "day" {
		s.calendar.route(to, column(timeColumn))
	}
}

// oneIf compiles to no branch.
func oneIf(condition bool) group {
	if condition {
		return 1
	}
	return 0
}

// countRows counts a chunk's rows where route has sent them.
func (s *Summer) countRows(decisions, findings []byte, rules []int) {
	const kinds = byte(len(counts{}))
	to, totals := s.to[:len(decisions)], s.decisions
	if len(s.q.Decisions) > 0 {
		for i, decision := range decisions {
			to[i] *= oneIf(s.wanted[decision%kinds])
		}
	}
	for i, decision := range decisions {
		totals[to[i]][decision%kinds]++
	}
	for ; len(findings) >= 4; findings = findings[4:] {
		row, rule := binary.LittleEndian.Uint16(findings), rules[binary.LittleEndian.Uint16(findings[2:])]
		g := to[row]
		if s.ruleCounts[rule][decisions[row]%kinds] += int(oneIf(g >= firstGroup)); s.grouped {
			s.findings[g].add(rule, 1)
		}
	}
}

// A ruleTally counts one group's findings by rule. Only the first rules have a
// slot, so that memory does not grow as groups times rules.
type ruleTally struct {
	slots []uint32
	rest  map[int]int
}

const ruleSlots = 128

func (t *ruleTally) add(rule, n int) {
	if rule < len(t.slots) {
		t.slots[rule] += uint32(n)
	} else {
		t.addNew(rule, n)
	}
}

func (t *ruleTally) addNew(rule, n int) {
	if rule < ruleSlots {
		const step = 32
		t.slots = append(t.slots, make([]uint32, (rule/step+1)*step-len(t.slots))...)
		t.slots[rule] = uint32(n)
		return
	}
	if t.rest == nil {
		t.rest = map[int]int{}
	}
	t.rest[rule] += n
}

// all yields each rule that was found, with its count.
func (t *ruleTally) all() iter.Seq2[int, int] {
	return func(yield func(rule, n int) bool) {
		for rule, n := range t.slots {
			if n > 0 && !yield(rule, int(n)) {
				return
			}
		}
		for rule, n := range t.rest {
			if !yield(rule, n) {
				return
			}
		}
	}
}
