package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A database is a peer that holds audit rows. Its scripts run in the audit file's folder.
type database struct {
	program  string
	flags    []string // for loading
	loadSQL  string
	querySQL func(query) string // prints lines of DAY|KIND|NAME|COUNT
}

func databases() []database {
	return []database{
		{duckDB, []string{"-storage-version", "latest"}, duckLoad, duckQuery}, // much smaller than the default format
		{sqlite, nil, sqliteLoad, sqliteQuery},
	}
}

const duckDecision = `ENUM(''allowed'', ''blocked'', ''blocked-hard'', ''reported'', ''approval-requested'', ''approved-dispatch'', ''approval-rejected'')`

// Given the types, DuckDB need not sample the file, and stores IDs, times and decisions as numbers.
const duckLoad = `CREATE TABLE audit AS FROM read_json('audit.jsonl', format = 'newline_delimited', columns = {
	id: 'UUID', ts: 'TIMESTAMP', op: 'VARCHAR', callId: 'VARCHAR', decision: '` + duckDecision + `',
	status: 'VARCHAR', risk: 'VARCHAR', policyVersion: 'VARCHAR', cwd: 'VARCHAR', commandSha256: 'VARCHAR',
	commandPreview: 'VARCHAR', targets: 'VARCHAR[]', findingIds: 'VARCHAR[]'});
`

// duckScan reads the file once, and only the fields that a whole summary needs.
const duckScan = `CREATE TEMP TABLE audit AS FROM read_json('audit.jsonl', format = 'newline_delimited',
	columns = {decision: '` + duckDecision + `', findingIds: 'VARCHAR[]'});
`

func duckQuery(q query) string {
	where := q.where(func(t time.Time) string { return "TIMESTAMP '" + t.Format(timeLayout) + "'" })
	day := "''"
	if q.byDay {
		day = "ts::DATE"
	}
	return fmt.Sprintf(`SELECT %[1]s, 'decision', decision, count(*) FROM audit %[2]s GROUP BY ALL;
SELECT %[1]s, 'rule', rule, count(*) FROM (
	SELECT *, unnest(findingIds) AS rule FROM (FROM audit %[2]s) WHERE len(findingIds) > 0) GROUP BY ALL;
`, day, where)
}

// The indexes cover every query, so that none reads a table.
const sqliteLoad = `PRAGMA journal_mode = OFF;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -262144;
PRAGMA threads = 4;
CREATE TEMP TABLE raw(j TEXT);
.mode ascii
.separator "\037" "\n"
.import --schema temp audit.jsonl raw
BEGIN;
CREATE TABLE audit AS SELECT j->>'id' id, CAST(round(unixepoch(j->>'ts', 'subsec') * 1000) AS INTEGER) ts, j->>'op' op,
	j->>'callId' callId, j->>'decision' decision, j->>'status' status, j->>'risk' risk, j->>'policyVersion' policyVersion,
	j->>'cwd' cwd, unhex(j->>'commandSha256') commandSha256, j->>'commandPreview' commandPreview, j->>'targets' targets,
	j->>'findingIds' findingIds FROM raw;
CREATE TABLE finding AS SELECT value rule, decision, ts FROM audit, json_each(findingIds) WHERE findingIds != '[]';
CREATE INDEX audit_summary ON audit(decision, ts);
CREATE INDEX finding_summary ON finding(rule, decision, ts);
COMMIT;
`

func sqliteQuery(q query) string {
	where := q.where(func(t time.Time) string { return fmt.Sprint(t.UnixMilli()) })
	day, group := "''", ""
	if q.byDay {
		day, group = "date(ts / 1000, 'unixepoch')", ", ts / 86400000"
	}
	return fmt.Sprintf(`SELECT %[1]s, 'decision', decision, count(*) FROM audit %[2]s GROUP BY decision%[3]s;
SELECT %[1]s, 'rule', rule, count(*) FROM finding %[2]s GROUP BY rule%[3]s;
`, day, where, group)
}

func (q query) where(literal func(time.Time) string) string {
	var terms []string
	if !q.since.IsZero() {
		terms = append(terms, "ts BETWEEN "+literal(q.since)+" AND "+literal(q.until))
	}
	if q.decisions != nil {
		terms = append(terms, "decision IN ('"+strings.Join(q.decisions, "', '")+"')")
	}
	if terms == nil {
		return ""
	}
	return "WHERE " + strings.Join(terms, " AND ")
}

// script runs SQL in either database's shell; they take the same flags.
func script(program, sql string, args ...string) command {
	return call(program, append([]string{"-batch", "-bail", "-list", "-noheader"}, args...)...).given(sql)
}

func (db database) load(file string, a *auditFile) command {
	return script(db.program, db.loadSQL, append(db.flags, file)...).in(filepath.Dir(a.path))
}

func (db database) summary(run runner, file string, q query) tally {
	return parseTally(run(script(db.program, db.querySQL(q), "-readonly", file)))
}

func parseTally(text string) tally {
	got := tally{}
	for line := range strings.FieldsSeq(text) {
		last := strings.LastIndexByte(line, '|')
		n, err := strconv.Atoi(line[last+1:])
		expect(last > 0 && err == nil, "unexpected line %q in a summary", line)
		got[line[:last]] = n
	}
	return got
}

// withLoaders puts ours before the sides of the databases, each loading the audit file afresh.
func (b *bench) withLoaders(ours side) []side {
	sides, want := []side{ours}, b.audit().answer(query{})
	for _, db := range databases() {
		sides = append(sides, side{program: db.program, play: func(t *turn) {
			file := filepath.Join(folder(b.scratch, db.program), "audit.db")
			t.time(db.load(file, b.audit()))
			expectSame(db.program+"'s summary", db.summary(b.run, file, query{}), want)
			must(os.Remove(file))
		}})
	}
	return sides
}
