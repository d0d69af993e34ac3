package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// An auditFile is the generated guard audit file, with what is known to be in it.
type auditFile struct {
	path  string
	hash  string // SHA-256, in hexadecimal
	facts []fact
}

func (b *bench) audit() *auditFile {
	if b.madeAudit != nil {
		return b.madeAudit
	}
	f, err := os.Create(filepath.Join(b.shared, "audit.jsonl"))
	must(err)
	hash := sha256.New()
	a := &auditFile{path: f.Name(), facts: generate(io.MultiWriter(f, hash), b.scaled(1_000_000))}
	must(f.Close())
	a.hash = fmt.Sprintf("%x", hash.Sum(nil))
	b.report.Inputs = append(b.report.Inputs, fmt.Sprintf("Audit file: %s rows, %s", a.count(), amount(sizeOf(a.path), inBytes)))
	b.madeAudit = a
	return a
}

// count gives the number of rows for a job's name.
func (a *auditFile) count() string {
	if n := len(a.facts); n%1e6 == 0 {
		return fmt.Sprint(n/1e6, "M")
	}
	return fmt.Sprint(len(a.facts))
}

func (s store) importAudit(run runner, a *auditFile) {
	got := decode[struct{ Imported, Duplicates, Malformed int }](run(s.call("import", "guard-audit", "--json", a.path)))
	expect(got.Imported == len(a.facts) && got.Duplicates+got.Malformed == 0, "import of %d rows reported %+v", len(a.facts), got)
}

// A history is the audit file as each program holds it, ready for queries. Rows add no verdicts to it.
type history struct {
	store     store
	databases map[string]string // files, by program
}

func (b *bench) history() *history {
	if b.madeHistory != nil {
		return b.madeHistory
	}
	h := &history{store: store(folder(b.shared, "store")), databases: map[string]string{}}
	h.store.importAudit(b.run, b.audit())
	b.run(h.store.call("seal"))
	b.expectSummary(h.store)
	for _, db := range databases() {
		if b.has(db.program) {
			h.databases[db.program] = filepath.Join(folder(b.shared, db.program), "audit.db")
			b.run(db.load(h.databases[db.program], b.audit()))
		}
	}
	b.madeHistory = h
	return h
}

// A query asks for a summary. The zero query takes all rows, undivided.
type query struct {
	since, until time.Time // both or neither, and inclusive
	decisions    []string
	byDay        bool
}

// A tally is a summary in the form in which all are compared: counts by "DAY|decision|NAME" and "DAY|rule|NAME", with no day for a total.
type tally map[string]int

// answer counts a summary from the facts that the generator kept.
func (a *auditFile) answer(q query) tally {
	want := tally{}
	for _, f := range a.facts {
		if !q.since.IsZero() && (f.at.Before(q.since) || f.at.After(q.until)) || q.decisions != nil && !slices.Contains(q.decisions, f.decision) {
			continue
		}
		day := ""
		if q.byDay {
			day = f.at.Format(time.DateOnly)
		}
		want[day+"|decision|"+f.decision]++
		for _, rule := range f.findings {
			want[day+"|rule|"+rule]++
		}
	}
	expect(len(want) > 0, "no row matches the query %+v", q)
	return want
}

// summary asks wakebook.
func (s store) summary(run runner, q query, flags ...string) tally {
	if !q.since.IsZero() {
		flags = append(flags, "--since", q.since.Format(timeLayout), "--until", q.until.Format(timeLayout))
	}
	if q.decisions != nil {
		flags = append(flags, "--decision", strings.Join(q.decisions, ","))
	}
	if q.byDay {
		flags = append(flags, "--by", "day")
	}
	type group struct {
		Key                 string
		Decisions, Findings map[string]int
		Groups              []group
	}
	groups := []group{decode[group](run(s.call(append([]string{"audit", "summary", "--json"}, flags...)...)))}
	if q.byDay {
		groups = groups[0].Groups
	}
	got := tally{}
	for _, g := range groups {
		for name, n := range g.Decisions {
			got[g.Key+"|decision|"+name] = n
		}
		for name, n := range g.Findings {
			got[g.Key+"|rule|"+name] = n
		}
	}
	return got
}

// expectSummary fails unless a store sums up to the audit file.
func (b *bench) expectSummary(s store) {
	expectSame("wakebook's summary", s.summary(b.run, query{}), b.audit().answer(query{}))
}
