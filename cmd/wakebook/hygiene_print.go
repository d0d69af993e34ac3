package main

import (
	"maps"
	"slices"
	"strings"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/hygiene"
	"wakebook/events"
)

func hygieneStyle(word string) ui.Style {
	switch word {
	case events.ActionDelete, events.Removed, events.NotPossible:
		return ui.Red
	case events.ActionArchive, events.Archived, events.Moved:
		return ui.Yellow
	case events.ActionRetain, events.PutBack:
		return ui.Green
	}
	return ui.Plain
}

func hygieneAmount(a hygiene.Amount) string {
	return ui.Count(a.Files, "file") + " (" + ui.Bytes(a.Bytes) + ")"
}

func (c *context) printHygieneScan(s *hygiene.Scan) {
	c.out.Line("Scanned ", ui.Count(s.Files, "file"), " in ", string(s.Workspace), ": ", ui.Number(s.Counts.Protected), " protected, ",
		ui.Number(s.Counts.Ordinary), " ordinary, ", ui.Bold.Of(ui.Count(s.Counts.Candidate, "candidate")), ", ", ui.Number(s.CandidateCount), " of them managed and old enough.")
	c.printHygieneEntries(slices.DeleteFunc(s.Entries, func(e hygiene.Entry) bool { return e.Status == events.EntryApplied }), defaultLimit)
	if s.Truncated {
		c.warn("the scan is not complete: it reached " + strings.Join(s.Bounds, " and "))
	}
	if s.Unreadable > 0 {
		c.warn(ui.Count(s.Unreadable, "folder") + " could not be read")
	}
	if s.CandidateCount > 0 {
		c.hint(`no file was changed; "wakebook hygiene plan" is the next step`)
	}
}

func (c *context) printHygieneEntries(entries []hygiene.Entry, limit int) {
	var rows [][]ui.Cell
	for _, e := range entries[:min(len(entries), limit)] {
		rows = append(rows, []ui.Cell{
			hygieneStyle(e.Recommendation).Of(e.Recommendation), ui.Plain.Of(string(e.RelativePath)), ui.Plain.Of(ui.Bytes(e.Size)),
			ui.Dim.Of(phrase(when(e.Status != events.EntryPending, e.Status), e.Code, strings.Join(e.Signals, ", "))),
		})
	}
	if c.section(rows, "ADVICE", "FILE", "SIZE", "WHY"); len(entries) > limit {
		c.out.Line("and ", ui.Number(len(entries)-limit), ` more; "wakebook hygiene catalog" lists them all`)
	}
}

func (c *context) printHygieneEntry(e *hygiene.Entry) {
	var rows [][]ui.Cell
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, []ui.Cell{ui.Dim.Of(label), ui.Plain.Of(text)})
		}
	}
	add("File", string(e.RelativePath)+" ("+e.Classification+")")
	add("Advice", e.Recommendation+": "+e.ValueClass+", score "+ui.Number(e.Score))
	add("Purpose", e.Purpose)
	for i, reason := range e.Reasons {
		add(when(i == 0, "Because"), string(reason))
	}
	add("Made by", when(e.Session != "", "session "+shortSession(string(e.Session))+", call "+string(e.Call)))
	add("Suggested", when(e.SuggestedSourcePath != e.RelativePath, string(e.SuggestedSourcePath)))
	add("Entry", phrase(e.Status, e.Code, e.RunID))
	c.out.Table(rows)
}

func (c *context) printHygienePlan(p *hygiene.Plan) {
	c.out.Line("Plan ", ui.Bold.Of(p.ID), ": ", ui.Count(len(p.Actions), "file"), "; ", ui.Bytes(p.Bytes), " would leave the workspace.")
	var rows [][]ui.Cell
	for _, a := range p.Actions {
		note := when(a.Action == events.ActionDelete && a.Effect == events.Archived, "quarantined, as allowDelete is off") +
			when(a.Effect == events.Moved, "--organize moves it to "+string(a.SuggestedSourcePath))
		rows = append(rows, []ui.Cell{hygieneStyle(a.Action).Of(a.Action), ui.Plain.Of(string(a.RelativePath)), ui.Plain.Of(ui.Bytes(a.Size)), ui.Dim.Of(phrase(a.Rule, note))})
	}
	if c.section(rows, "ACTION", "FILE", "SIZE", "WHY"); p.Deferred > 0 {
		c.out.Line("The budgets leave out ", ui.Count(p.Deferred, "file"), ".")
	}
	if p.Truncated {
		c.warn("the scan reached one of its bounds, so there may be more")
	}
	if len(p.Actions) > 0 {
		c.out.Line()
		c.out.Line("Until ", clock(p.Expires), ": wakebook hygiene apply", c.hygieneFlags(), " --plan ", p.ID, " --token ", p.Token, " --confirm")
	}
}

// hygieneFlags repeats the flags that the next command needs too.
func (c *context) hygieneFlags() string {
	return when(c.workspaceFlag != "", " --workspace "+ui.Quote(c.workspaceFlag)) + when(c.config != "", " --config "+ui.Quote(c.config))
}

func (c *context) printHygieneRun(r *hygiene.Run) {
	done := ui.Count(len(r.Results)-r.Failed, "file") + when(r.Failed > 0, ", and "+ui.Number(r.Failed)+" left alone")
	switch {
	case len(r.Results) == 0:
		c.out.Line("There was nothing to do.")
	case r.DryRun:
		c.out.Line("Dry run: ", done, ". Nothing was changed.")
	case r.Restores:
		c.out.Line("Restored from run ", ui.Bold.Of(r.ID), ": ", done, ".")
	default:
		c.out.Line("Run ", ui.Bold.Of(r.ID), ": ", done, ".")
	}
	var rows [][]ui.Cell
	for _, x := range r.Results {
		status := x.Status
		if status == events.EntryPending {
			status = "would be " + either(r.Restores, events.PutBack, x.Effect)
		}
		rows = append(rows, []ui.Cell{
			hygieneStyle(x.Status).Of(status), ui.Plain.Of(string(x.RelativePath)),
			ui.Dim.Of(phrase(x.Code, string(x.Message), when(x.Status == events.Moved || r.DryRun, string(x.Destination)))),
		})
	}
	if c.out.Table(rows); !r.DryRun && !r.Restores && len(r.Results) > r.Failed {
		c.hint("to take it back: wakebook hygiene restore%s --run %s --confirm", c.hygieneFlags(), r.ID)
	}
}

func (c *context) printHygienePruned(entries []hygiene.Entry, preview bool) {
	c.out.Line("Stale entries ", when(preview, "that would be "), "removed: ", ui.Number(len(entries)), ".")
	c.printHygieneEntries(entries, defaultLimit)
}

// hygieneSummary says in one line how a workspace's hygiene stands.
func hygieneSummary(s *hygiene.Status) string {
	parts := []string{"not scanned yet"}
	if scan := s.LatestScan; scan != nil {
		parts[0] = "scanned at " + clock(scan.Time) + when(scan.Truncated, ", in part") + "; " + hygieneAmount(s.Reclaimable) + " could go"
	}
	for _, q := range s.Quarantines {
		parts = append(parts, hygieneAmount(q.Amount)+" in the quarantine "+string(q.Path))
	}
	if run := s.LatestRun; run != nil {
		var counts []string
		for _, status := range slices.Sorted(maps.Keys(run.Counts)) {
			counts = append(counts, ui.Number(run.Counts[status])+" "+status)
		}
		parts = append(parts, phrase("the latest run is "+run.ID.String(), strings.Join(counts, ", "), when(!run.Finished, "not finished")))
	}
	return strings.Join(parts, "; ")
}

// hygieneCell keeps text from outside from being read as Markdown.
func hygieneCell(text events.Text) string {
	var cell strings.Builder
	for _, r := range string(text) {
		if strings.ContainsRune("\\`*_[]<>|&~", r) {
			cell.WriteByte('\\')
		}
		cell.WriteRune(r)
	}
	return cell.String()
}

func (c *context) printHygieneReport(r *hygiene.Report) {
	const mostRows = 20
	paragraph := func(parts ...any) {
		c.out.Line()
		c.out.Line(parts...)
	}
	table := func(title, head string, rows []string) {
		if len(rows) > 0 {
			paragraph("## ", title)
			paragraph("| ", head, " |")
			c.out.Line("|", strings.Repeat(" --- |", strings.Count(head, "|")+1))
		}
		for _, row := range rows[:min(len(rows), mostRows)] {
			c.out.Line("| ", row, " |")
		}
		if len(rows) > mostRows {
			paragraph("And ", ui.Number(len(rows)-mostRows), " more.")
		}
	}
	shares := func(all []hygiene.Share) (rows []string) {
		for _, s := range all {
			rows = append(rows, hygieneCell(s.Name)+when(s.Name == "", "(none recorded)")+" | "+ui.Number(s.Files)+" | "+ui.Bytes(s.Bytes))
		}
		return rows
	}
	c.out.Line("# Hygiene of ", hygieneCell(r.Workspace))
	if r.LatestScan == nil {
		paragraph("The workspace has not been scanned. Run `wakebook hygiene scan`.")
		return
	}
	paragraph("The scan of ", clock(r.LatestScan.Time), " saw ", ui.Count(r.LatestScan.Files, "file"), when(r.LatestScan.Truncated, ", and stopped at one of its bounds"),
		". Plans would take ", hygieneAmount(r.Reclaimable), " out of an agent's searches.")
	for _, q := range r.Quarantines {
		paragraph("The quarantine ", hygieneCell(q.Path), " holds ", hygieneAmount(q.Amount), ". `wakebook hygiene purge` empties it.")
	}
	table("Leftovers by class", "Class | Files | Size", shares(r.ByClass))
	table("Leftovers by session", "Session | Files | Size", shares(r.BySession))
	var rows []string
	for _, e := range r.Largest {
		rows = append(rows, strings.Join([]string{hygieneCell(e.RelativePath), ui.Bytes(e.Size), e.Recommendation, e.Purpose}, " | "))
	}
	table("Largest files that a plan would take", "File | Size | Advice | Purpose", rows)
}

// describeHygiene is describe for the events of hygiene.
func describeHygiene(e *events.Event) string {
	switch e.Type {
	case events.TypeHygieneScanned:
		s := payload[events.HygieneScanned](e)
		return phrase(ui.Count(s.Files, "file"), ui.Count(s.Candidates, "candidate"), ui.Number(s.Changed)+" changed", when(s.Automatic, "idle"))
	case events.TypeHygienePlanned:
		return phrase(e.ID.String(), ui.Count(len(payload[events.HygienePlanned](e).Steps), "file"))
	case events.TypeHygieneStarted:
		s := payload[events.HygieneStarted](e)
		return phrase(e.ID.String(), when(s.Restores != "", "restore of "+s.Restores), ui.Count(len(s.Steps), "file"), when(s.Automatic, "idle"))
	case events.TypeHygienePurged:
		p := payload[events.HygienePurged](e)
		return phrase("run "+e.Cause.String(), hygieneAmount(hygiene.Amount{Files: p.Files, Bytes: p.Bytes}))
	case events.TypeHygieneFinished:
		f := payload[events.HygieneFinished](e)
		done := slices.DeleteFunc(slices.Clone(f.Results), func(r events.HygieneResult) bool { return r.Status == events.NotPossible })
		return phrase(ui.Number(len(done))+" of "+ui.Count(len(f.Results), "file"), when(f.Recovered, "after an interruption"))
	}
	return "part of the next scan's catalog entries"
}
