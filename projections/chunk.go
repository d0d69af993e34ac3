package projections

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/journal/disk"
)

// Verdicts are kept in chunks. A chunk's head has its rules and totals, which
// answer most queries; a column is read only when a filter or a grouping needs it.
//
// Sources are numbered through a run of chunks, and each chunk lists only those
// that are new, so that a query looks at a source once however scattered its rows.
const (
	chunkRows   = 8192
	chunkRules  = 1 << 15 // a chunk also ends here, so that a rule's number fits
	runSources  = 1 << 15 // a run ends with the chunk that passes this, likewise
	maxRowRules = 255
	untimed     = math.MinInt64
)

// The columns of a chunk. Numbers are little-endian.
const (
	timeColumn      = iota // 8 bytes a row
	sourceColumn           // 2 bytes a row
	decisionColumn         // 1 byte a row
	findingColumn          // for each finding, its row (2 bytes) and its rule (2)
	newSourceColumn        // the workspace, host and session of each source that is new to the run
	columns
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

type chunk struct {
	first, last events.Time // the range of its times; first is untimed if any row is
	decisions   counts
	rules       []string
	ruleCounts  []counts
	known       int // how many sources its run had before it
	only        int // the source of all its rows, or mixed
}

const mixed = -1

// A builder makes one chunk after another. It keeps none of the strings that it is given.
type builder struct {
	chunk
	columns     [columns][]byte
	ruleIndex   map[string]int
	sourceIndex map[string]int // of the run, by their stored form
	source      []byte         // that of the last row
	lastSource  int
	scratch     []byte
}

func newBuilder() *builder {
	return &builder{ruleIndex: map[string]int{}, sourceIndex: map[string]int{}}
}

func (b *builder) size() int { return len(b.columns[decisionColumn]) }

func (b *builder) full() bool { return b.size() >= chunkRows || len(b.rules) >= chunkRules }

// next begins another chunk, in the same memory.
func (b *builder) next() {
	if clear(b.ruleIndex); len(b.sourceIndex) >= runSources {
		clear(b.sourceIndex)
		b.source = nil
	}
	b.chunk = chunk{rules: b.rules[:0], ruleCounts: b.ruleCounts[:0], known: len(b.sourceIndex)}
	for i := range b.columns {
		b.columns[i] = b.columns[i][:0]
	}
}

// sourceOf returns the number of the part of an origin that summaries tell apart.
func (b *builder) sourceOf(origin *events.Origin) int {
	b.scratch = disk.AppendText(disk.AppendText(disk.AppendText(b.scratch[:0], origin.Workspace), origin.Host), origin.Session)
	if bytes.Equal(b.scratch, b.source) {
		return b.lastSource
	}
	b.source, b.scratch = b.scratch, b.source
	number, known := b.sourceIndex[string(b.source)]
	if !known {
		number = len(b.sourceIndex)
		b.sourceIndex[string(b.source)] = number
		b.columns[newSourceColumn] = append(b.columns[newSourceColumn], b.source...)
	}
	b.lastSource = number
	return number
}

// learn numbers the sources of a stored newSourceColumn.
func (b *builder) learn(column []byte) {
	text := string(column)
	for f := (disk.Fields{Rest: column}); len(f.Rest) > 0; {
		start := len(text) - len(f.Rest)
		_, _, _ = f.Text(), f.Text(), f.Text()
		b.sourceIndex[text[start:len(text)-len(f.Rest)]] = len(b.sourceIndex)
	}
}

func addRow[S string | []byte](b *builder, at events.Time, source int, word S, findings []S) {
	row := b.size()
	if row == 0 {
		b.first, b.last, b.only = at, at, source
	}
	if b.first, b.last = min(b.first, at), max(b.last, at); source != b.only {
		b.only = mixed
	}
	le, decision := binary.LittleEndian, decisionIndex(word)
	b.decisions[decision]++
	b.columns[timeColumn] = le.AppendUint64(b.columns[timeColumn], uint64(at))
	b.columns[sourceColumn] = le.AppendUint16(b.columns[sourceColumn], uint16(source))
	b.columns[decisionColumn] = append(b.columns[decisionColumn], byte(decision))
	for n, name := range findings[:min(len(findings), maxRowRules)] {
		if slices.ContainsFunc(findings[:n], func(earlier S) bool { return string(earlier) == string(name) }) {
			continue // a rule counts once a row
		}
		rule, known := b.ruleIndex[string(name)]
		if !known {
			rule, b.rules, b.ruleCounts = len(b.rules), append(b.rules, strings.Clone(string(name))), append(b.ruleCounts, counts{})
			b.ruleIndex[b.rules[rule]] = rule
		}
		b.ruleCounts[rule][decision]++
		b.columns[findingColumn] = le.AppendUint16(le.AppendUint16(b.columns[findingColumn], uint16(row)), uint16(rule))
	}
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
	return binary.AppendVarint(binary.AppendUvarint(b, uint64(c.known)), int64(c.only))
}

// decodeHead replaces c, reusing its memory.
func (c *chunk) decodeHead(head []byte) {
	f := disk.Fields{Rest: head}
	*c = chunk{first: events.Time(f.Int()), last: events.Time(f.Int()), rules: c.rules[:0], ruleCounts: c.ruleCounts[:0]}
	c.decisions.read(&f)
	for i := range f.Count() {
		c.rules, c.ruleCounts = append(c.rules, string(f.Text())), append(c.ruleCounts, counts{})
		c.ruleCounts[i].read(&f)
	}
	c.known, c.only = int(f.Uint()), int(f.Int())
}

// auditLog is the projection of all verdicts.
type auditLog struct {
	heads, rows bucket
	open        *builder // of the last chunk, once it has been added to
	number      uint64   // of that chunk: the event of its first row
}

// columnKey keeps each column's chunks together in the file.
func columnKey(chunk uint64, column int) []byte {
	return binary.BigEndian.AppendUint64([]byte{byte(column)}, chunk)
}

// column is good within the transaction.
func (a *auditLog) column(chunk uint64, column int) []byte {
	stored := a.rows.get(columnKey(chunk, column))
	if stored == nil {
		panic(errRowDamaged)
	}
	return stored
}

func (a *auditLog) add(e *events.Event, v *events.Verdict) {
	if a.open == nil {
		a.reopen()
	}
	if a.open.size() > 0 && (a.open.full() || epochOf(e.Seq) != epochOf(a.number)) {
		a.save()
		a.open.next()
	}
	if a.open.size() == 0 {
		a.number = e.Seq
	}
	at := e.Time
	if v.Untimed {
		at = untimed
	}
	addRow(a.open, at, a.open.sourceOf(&e.Origin), v.Decision, v.Findings)
}

// reopen takes up the last chunk, if there is one, with the sources of its run.
func (a *auditLog) reopen() {
	a.open = newBuilder()
	for key, head := range a.heads.backward("", end) {
		a.open.decodeHead(head)
		a.number = binary.BigEndian.Uint64(key)
		for i, rule := range a.open.rules {
			a.open.ruleIndex[rule] = i
		}
		for i := range a.open.columns {
			a.open.columns[i] = slices.Clone(a.column(a.number, i))
		}
		break
	}
	var run []uint64
	before := chunk{known: a.open.known}
	for key, head := range a.heads.backward("", a.number) {
		if before.known == 0 {
			break
		}
		before.decodeHead(head)
		run = append(run, lastNumber(key))
	}
	for _, n := range slices.Backward(run) {
		a.open.learn(a.column(n, newSourceColumn))
	}
	a.open.learn(a.open.columns[newSourceColumn])
}

func (a *auditLog) save() {
	a.heads.put([]byte(number(a.number)), a.open.encodeHead())
	for i, column := range a.open.columns {
		// The transaction keeps what it is given, and put appends a checksum.
		a.rows.put(columnKey(a.number, i), append(make([]byte, 0, len(column)+disk.SumSize), column...))
	}
}

func (a *auditLog) flush() {
	if a.open != nil {
		a.save()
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
