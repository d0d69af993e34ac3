package projections

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"wakebook/events"
	"wakebook/journal/disk"
)

// Verdicts are kept in chunks. A chunk's head has its dictionaries and totals,
// which answer most queries; its rows are read only when a filter or a grouping
// divides it. A row is a time (8 bytes), an origin (2), a decision (1), a count
// of rules (1) and the rules (2 each).
const (
	chunkRows   = 8192
	chunkRules  = 1 << 15 // a chunk also ends here, so that a rule's number fits
	rowHeader   = 12
	maxRowRules = 255
	untimed     = math.MinInt64
)

// counts has a number for each of events.Decisions.
type counts [len(events.Decisions)]int

func (c *counts) sum() (n int) {
	for _, count := range c {
		n += count
	}
	return n
}

func decisionIndex[S string | []byte](word S) int {
	for i, known := range events.Decisions {
		if known == string(word) {
			return i
		}
	}
	return len(events.Decisions) - 1 // "other"
}

// source is the part of an origin that summaries tell apart.
type source struct{ workspace, host, session string }

type chunk struct {
	first, last events.Time // the range of its times; first is untimed if any row is
	decisions   counts
	sources     []source
	rules       []string
	ruleCounts  []counts
	rows        []byte

	sourceIndex map[source]int // these two only while it is added to
	ruleIndex   map[string]int
}

func (c *chunk) full() bool { return c.decisions.sum() >= chunkRows || len(c.rules) >= chunkRules }

func (c *chunk) add(at events.Time, origin *events.Origin, v *events.Verdict) {
	if c.sourceIndex == nil {
		c.sourceIndex, c.ruleIndex = indexOf(c.sources), indexOf(c.rules)
	}
	if v.Untimed {
		at = untimed
	}
	if len(c.rows) == 0 {
		c.first, c.last = at, at
	}
	c.first, c.last = min(c.first, at), max(c.last, at)
	from := source{origin.Workspace, origin.Host, origin.Session}
	i, known := c.sourceIndex[from]
	if !known {
		i, c.sources = len(c.sources), append(c.sources, from)
		c.sourceIndex[from] = i
	}
	decision := decisionIndex(v.Decision)
	c.decisions[decision]++
	c.rows = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint64(c.rows, uint64(at)), uint16(i))
	c.rows = append(c.rows, byte(decision), 0)
	count := len(c.rows) - 1
	for n, name := range v.Findings[:min(len(v.Findings), maxRowRules)] {
		if slices.ContainsFunc(v.Findings[:n], func(earlier []byte) bool { return bytes.Equal(earlier, name) }) {
			continue // a rule counts once a row
		}
		rule, known := c.ruleIndex[string(name)]
		if !known {
			rule, c.rules, c.ruleCounts = len(c.rules), append(c.rules, string(name)), append(c.ruleCounts, counts{})
			c.ruleIndex[c.rules[rule]] = rule
		}
		c.ruleCounts[rule][decision]++
		c.rows = binary.LittleEndian.AppendUint16(c.rows, uint16(rule))
		c.rows[count]++
	}
}

func indexOf[T comparable](list []T) map[T]int {
	index := make(map[T]int, len(list))
	for i, item := range list {
		index[item] = i
	}
	return index
}

func (c *counts) append(b []byte) []byte {
	for _, n := range c {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

func (c *counts) read(f *disk.Fields) {
	for i := range c {
		c[i] = int(f.Uint())
	}
}

func (c *chunk) encodeHead() []byte {
	b := c.decisions.append(binary.AppendVarint(binary.AppendVarint(nil, int64(c.first)), int64(c.last)))
	b = binary.AppendUvarint(b, uint64(len(c.rules)))
	for i, rule := range c.rules {
		b = c.ruleCounts[i].append(disk.AppendText(b, rule))
	}
	b = binary.AppendUvarint(b, uint64(len(c.sources)))
	for _, s := range c.sources {
		b = disk.AppendText(disk.AppendText(disk.AppendText(b, s.workspace), s.host), s.session)
	}
	return b
}

// decodeHead replaces c, reusing its memory. Its sources, which may be many, are read only if wanted.
func (c *chunk) decodeHead(head []byte, sources bool) {
	f := disk.Fields{Rest: head}
	*c = chunk{first: events.Time(f.Int()), last: events.Time(f.Int()), sources: c.sources[:0], rules: c.rules[:0], ruleCounts: c.ruleCounts[:0]}
	c.decisions.read(&f)
	for i := range f.Count() {
		c.rules, c.ruleCounts = append(c.rules, string(f.Text())), append(c.ruleCounts, counts{})
		c.ruleCounts[i].read(&f)
	}
	for n := f.Count(); sources && n > 0; n-- {
		c.sources = append(c.sources, source{string(f.Text()), string(f.Text()), string(f.Text())})
	}
}

// auditLog is the projection of all verdicts.
type auditLog struct {
	heads, rows bucket
	open        *chunk // the last one, once it has been added to
	number      uint64
}

func (a *auditLog) add(at events.Time, origin *events.Origin, v *events.Verdict) {
	if a.open == nil {
		a.open = new(chunk)
		for key, head := range a.heads.backward("", end) {
			a.open.decodeHead(head, true)
			a.open.rows, a.number = slices.Clone(a.rows.get(key)), binary.BigEndian.Uint64(key)
			break
		}
	}
	if a.open.full() {
		size := len(a.open.rows)
		a.flush()
		a.open, a.number = &chunk{rows: make([]byte, 0, size+size/8)}, a.number+1
	}
	a.open.add(at, origin, v)
}

func (a *auditLog) flush() {
	if a.open != nil {
		key := []byte(number(a.number))
		a.heads.put(key, a.open.encodeHead())
		a.rows.put(key, a.open.rows)
		a.open = nil
	}
}

// AnswerOf returns how the person answered the guard's question, if e says so.
// As in the guard audit format, an answer counts as a decision of its own.
func AnswerOf(e *events.Event) string {
	if !e.Is(events.TypeCallFinished) || !bytes.Contains(e.Data, []byte("answer")) {
		return ""
	}
	finished, _ := events.As[events.CallFinished](e)
	return finished.Answer
}
