package main

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/receipts/guardaudit"
)

func auditVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "summary", Usage: "count the guard's decisions and the rules behind them",
		Flags: append(append(filterFlags(), teamFlags()...),
			atFlag(),
			listFlag("decision", "only verdicts of `DECISION`"),
			textFlag("by", "divide by `GROUP`: "+strings.Join(projections.Groupings[:], ", ")+", or with --team machine"),
			textFlag("file", "sum up the guard audit `FILE` instead of the journal")),
	}
	return family("audit", "sum up the guard's decisions", c.verb(cmd, 0, 0, c.auditSummary))
}

func (c *context) auditQuery(ctx *cli.Context) (q projections.AuditQuery, err error) {
	q.Zone, q.Decisions = time.Local, words(ctx, "decision")
	for _, word := range q.Decisions {
		if _, err := c.oneOf("decision", word, events.Decisions[:]...); err != nil {
			return q, err
		}
	}
	groupings := projections.Groupings[:]
	if onTeam(ctx) {
		groupings = append(groupings, projections.ByMachine)
	} else if strings.EqualFold(ctx.String("by"), projections.ByMachine) {
		return q, c.usage("--by machine goes with --team")
	}
	if q.By, err = c.oneOf("by", ctx.String("by"), groupings...); err != nil || onTeam(ctx) {
		return q, err
	}
	q.Filter, err = c.filter(ctx)
	return q, err
}

func (c *context) auditSummary(ctx *cli.Context) error {
	if onTeam(ctx) {
		return c.teamSummary(ctx)
	}
	name := ctx.String("file")
	if name == "" {
		if err := c.open(); err != nil {
			return err
		}
	}
	if name != "" && ctx.IsSet("at") {
		return c.usage("--at is for the journal; narrow a file with --until")
	}
	if _, err := c.rewind(ctx); err != nil {
		return err
	}
	q, err := c.auditQuery(ctx)
	if err != nil {
		return err
	}
	collectLess()
	var sum projections.Summary
	var file guardaudit.Report
	if name == "" {
		sum, err = c.views.Summary(q)
	} else {
		err = c.readFile(name, func(r io.Reader) (err error) {
			sum, file, err = store.Summarise(name, r, q)
			return err
		})
	}
	if err != nil {
		return err
	}
	c.bar.Clear()
	filtered := q.Narrows() || len(q.Decisions) > 0
	if c.json {
		c.printSummaryJSON(newSummaryJSON(&sum, file, q.By, filtered, name == "" && c.views.Damaged), sum.Groups)
		return nil
	}
	c.printSummary(&sum, q.By, filtered)
	c.warnMalformed(file)
	return nil
}

// collectLess trades memory for time, up to a limit, in a job whose rows are garbage at once.
func collectLess() {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(160 << 20)
}

func (c *context) warnMalformed(file guardaudit.Report) {
	if file.Malformed == 0 {
		return
	}
	text := "skipped " + ui.Count(file.Malformed, "malformed row")
	for _, m := range file.Examples {
		text += fmt.Sprintf("\nline %d: %s", m.Line, m.Reason)
	}
	c.warn(text)
}

// counted is a JSON object that keeps the order of its keys.
type counted []projections.Count

func (counts counted) MarshalJSON() ([]byte, error) { return counts.append(nil, quotedNames{}), nil }

// quotedNames holds the JSON of names that come up again and again.
type quotedNames map[string][]byte

func (counts counted) append(b []byte, quoted quotedNames) []byte {
	b = append(b, '{')
	for i, count := range counts {
		if i > 0 {
			b = append(b, ',')
		}
		name := quoted[count.Name]
		if name == nil {
			name, _ = events.Text(count.Name).MarshalJSON() // never fails
			quoted[count.Name] = name
		}
		b = strconv.AppendInt(append(append(b, name...), ':'), int64(count.Count), 10)
	}
	return append(b, '}')
}

type malformedJSON struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

func malformedLines(file guardaudit.Report) (lines []malformedJSON) {
	for _, m := range file.Examples {
		lines = append(lines, malformedJSON(m))
	}
	return lines
}

type summaryJSON struct {
	Records        int             `json:"records"`
	Malformed      int             `json:"malformed"`
	MalformedLines []malformedJSON `json:"malformedLines,omitempty"`
	Truncated      bool            `json:"truncated"`
	Matched        *int            `json:"matched,omitempty"`
	Excluded       *int            `json:"excluded,omitempty"`
	Untimed        *int            `json:"invalidTimestamps,omitempty"`
	Decisions      counted         `json:"decisions"`
	Findings       counted         `json:"findings"`
	By             string          `json:"by,omitempty"`
}

func newSummaryJSON(sum *projections.Summary, file guardaudit.Report, by string, filtered, damaged bool) summaryJSON {
	out := summaryJSON{
		Records: sum.Matched.Records + sum.Excluded + sum.Untimed, Malformed: file.Malformed, MalformedLines: malformedLines(file),
		Truncated: damaged, Decisions: sum.Matched.Decisions, Findings: sum.Matched.Findings, By: by,
	}
	if filtered {
		out.Matched, out.Excluded, out.Untimed = &sum.Matched.Records, &sum.Excluded, &sum.Untimed
	}
	return out
}

// printSummaryJSON writes the groups itself: there may be thousands, and
// encoding/json would hold them all and scan them again. finish reports a failed write.
func (c *context) printSummaryJSON(head summaryJSON, groups []projections.Tally) {
	if head.By == "" {
		c.print(head)
		return
	}
	b, _ := json.Marshal(head) // the values are our own
	b = append(b[:len(b)-1], `,"groups":[`...)
	quoted := quotedNames{}
	for i, g := range groups {
		if i > 0 {
			b = append(b, ',')
		}
		key, _ := events.Text(g.Key).MarshalJSON() // never fails
		b = append(append(b, `{"key":`...), key...)
		b = strconv.AppendInt(append(b, `,"records":`...), int64(g.Records), 10)
		b = counted(g.Decisions).append(append(b, `,"decisions":`...), quoted)
		b = counted(g.Findings).append(append(b, `,"findings":`...), quoted)
		_, _ = c.out.Write(append(b, '}'))
		b = b[:0]
	}
	_, _ = c.out.Write(append(b, "]}\n"...))
}

func (c *context) printSummary(sum *projections.Summary, by string, filtered bool) {
	all := sum.Matched
	c.out.Line(ui.Bold.Of(ui.Count(all.Records, "verdict")),
		when(filtered, " matched, "+ui.Number(sum.Excluded)+" excluded"), when(sum.Untimed > 0, ", "+ui.Number(sum.Untimed)+" with no valid time"))
	var decisions, rules, groups [][]ui.Cell
	headings := []string{strings.ToUpper(by), "VERDICTS"}
	for _, d := range all.Decisions {
		share := ui.Cell{Text: fmt.Sprintf("%.1f%%", 100*float64(d.Count)/float64(all.Records)), Right: true}
		decisions = append(decisions, []ui.Cell{decisionStyle(d.Name).Of(d.Name), ui.Figure(d.Count), share})
		headings = append(headings, strings.ToUpper(d.Name))
	}
	for _, rule := range all.Findings {
		rules = append(rules, []ui.Cell{ui.Plain.Of(rule.Name), ui.Figure(rule.Count)})
	}
	for _, g := range sum.Groups {
		row := []ui.Cell{ui.Plain.Of(g.Key), ui.Figure(g.Records)}
		if g.Key == "" {
			row[0] = ui.Dim.Of("(none)")
		}
		counts := map[string]int{}
		for _, d := range g.Decisions {
			counts[d.Name] = d.Count
		}
		for _, d := range all.Decisions {
			row = append(row, ui.Figure(counts[d.Name]))
		}
		groups = append(groups, row)
	}
	c.section(decisions, "DECISION", "COUNT", "SHARE")
	if by != "rule" {
		c.section(rules, "RULE", "COUNT")
	}
	c.section(groups, headings...)
}
