package main

import (
	"cmp"
	"slices"
	"strings"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
	"wakebook/projections"
)

type receiptJSON struct {
	Machine  string      `json:"machine,omitempty"`
	Session  events.Text `json:"session"`
	Seq      int64       `json:"seq"`
	Time     events.Time `json:"time"`
	Baseline bool        `json:"baseline"`
	Scope    events.Text `json:"scope"`
	Path     events.Text `json:"path"`
	Action   events.Text `json:"action"`
	Digest   events.Text `json:"digest"`
	Evidence events.Text `json:"evidence"`

	Event       uint64      `json:"event"`
	Subagent    events.Text `json:"subagent,omitempty"`
	Host        events.Text `json:"host"`
	Workspace   events.Text `json:"workspace"`
	File        events.Text `json:"file"`
	Delivered   bool        `json:"delivered,omitempty"`
	Budget      events.Text `json:"budget,omitempty"`
	Bytes       int64       `json:"bytes,omitempty"`
	Kept        int64       `json:"kept,omitempty"`
	Reason      events.Text `json:"reason,omitempty"`
	Via         events.Text `json:"via,omitempty"`
	Imported    bool        `json:"imported,omitempty"`
	Unconfirmed bool        `json:"unconfirmed,omitempty"`
}

func newReceiptJSON(r *projections.Receipt) receiptJSON {
	type t = events.Text
	l := &r.Load
	return receiptJSON{
		Machine: r.Machine, Session: t(r.Session), Seq: *cmp.Or(l.HostSeq, new(int64(r.Seq))), Time: r.Time, Baseline: l.Baseline, Scope: t(l.Scope), Path: t(l.Path),
		Action: t(l.Action), Digest: t(l.Digest), Evidence: t(l.Evidence), Event: r.Seq, Subagent: t(r.Subagent), Host: t(r.Host),
		Workspace: t(r.Workspace), File: t(r.Place()), Delivered: l.Delivered, Budget: t(l.Budget), Bytes: l.Bytes, Kept: l.Kept,
		Reason: t(l.Reason), Via: t(l.Via), Imported: l.Imported, Unconfirmed: r.Unconfirmed,
	}
}

// shortDigest marks the digest of delivered text, which no file's digest can be compared with.
func (r *receiptJSON) shortDigest() string {
	return cmp.Or(string(r.Digest[:min(len(r.Digest), 10)]), "-") + when(r.Delivered, "*")
}

// caveats returns what keeps a receipt from meaning that the model had the whole file.
func (r *receiptJSON) caveats() string {
	cut := "CUT" + when(r.Bytes > 0, " to "+ui.Number(r.Kept)+" of "+ui.Number(r.Bytes)+" bytes")
	return phrase(when(r.Budget == events.BudgetCut, cut), when(r.Budget == events.BudgetDropped, "DROPPED for lack of room"),
		when(r.Reason == events.ReasonUnmatched, "no file has this text now"), when(r.Unconfirmed, "not reported since compaction"))
}

func (c *context) printReceipts(shown []projections.Receipt, sessions bool) {
	if len(shown) == 0 {
		c.out.Line("No receipts.")
		c.hint(`"wakebook import sessions" adds those in the hosts' own logs`)
		return
	}
	agents := sessions || slices.ContainsFunc(shown, func(r projections.Receipt) bool { return r.Subagent+r.Machine != "" })
	headings := []string{"TIME", "SESSION", "ACTION", "FILE", "DIGEST", "EVIDENCE", ""}
	styles := map[events.Text]ui.Style{events.ActionSet: ui.Green, events.ActionReplace: ui.Yellow, events.ActionRemove: ui.Red}
	var rows [][]ui.Cell
	delivered := false
	for i := range shown {
		r := newReceiptJSON(&shown[i])
		name, notes := r.Path, ui.Dim.Of(phrase(r.caveats(), when(r.Baseline, "baseline"), when(r.Via != "", "via "+string(r.Via))))
		if delivered = delivered || r.Delivered; sessions {
			name = r.File
		}
		if r.caveats() != "" {
			notes.Style = ui.Yellow
		}
		row := []ui.Cell{
			ui.Dim.Of(clock(r.Time)), ui.Cyan.Of(phrase(r.Machine, agentName(r.Session, r.Subagent))), styles[r.Action].Of(string(r.Action)),
			ui.Plain.Of(string(name)), ui.Plain.Of(r.shortDigest()), ui.Plain.Of(string(r.Evidence)), notes,
		}
		if !agents {
			row = slices.Delete(row, 1, 2)
		}
		rows = append(rows, row)
	}
	if !agents {
		headings = slices.Delete(headings, 1, 2)
	}
	if c.out.Table(rows, headings...); delivered {
		c.out.Line(ui.Dim.Of("* of the text that the host delivered, not of the file"))
	}
}

func agentName(session, subagent events.Text) string {
	return shortSession(string(session)) + when(subagent != "", "/"+shortSession(string(subagent)))
}

// printReceiptGaps says what a session's receipts leave unknown.
func (c *context) printReceiptGaps(trail projections.Trail, only string) {
	for _, agent := range trail.Agents() {
		who := cmp.Or(when(agent != "", "subagent "+shortSession(agent)), "this session")
		switch files := trail.InForce(agent); {
		case only != "" && agent != only:
		case files == nil:
			c.out.Line(ui.Yellow.Of("unknown"), ": no load was recorded for ", who, ", which does not show that it had none")
		case slices.ContainsFunc(files, func(r projections.Receipt) bool { return r.Unconfirmed }):
			c.out.Line(ui.Yellow.Of("unknown"), ": ", who, " was compacted, and not every file was reported again; --in-force names them")
		}
	}
}

type receiptSideJSON struct {
	Session  events.Text `json:"session"`
	Subagent events.Text `json:"subagent,omitempty"`
	Known    bool        `json:"known"`
}

type receiptDiffJSON struct {
	Path   events.Text  `json:"path"`
	Status string       `json:"status"`
	A      *receiptJSON `json:"a"`
	B      *receiptJSON `json:"b"`
}

func (c *context) printReceiptDiff(sides [2]receiptSideJSON, diffs []projections.ReceiptDiff) {
	files, same := make([]receiptDiffJSON, len(diffs)), sides[0].Known && sides[1].Known
	var rows [][]ui.Cell
	styles := map[string]ui.Style{projections.Same: ui.Dim, projections.OnlyA: ui.Red, projections.OnlyB: ui.Green}
	for i, d := range diffs {
		files[i], same = receiptDiffJSON{Path: events.Text(d.Name), Status: d.Status}, same && d.Status == projections.Same
		row := []ui.Cell{cmp.Or(styles[d.Status], ui.Yellow).Of(d.Status), ui.Plain.Of(d.Name), {}, {}}
		for n, side := range [...]**receiptJSON{&files[i].A, &files[i].B} {
			if r := [...]*projections.Receipt{d.A, d.B}[n]; r != nil {
				*side = new(newReceiptJSON(r))
				row[2+n].Text = phrase((*side).shortDigest(), (*side).caveats())
			}
		}
		rows = append(rows, row)
	}
	if c.json {
		c.print(struct {
			A     receiptSideJSON   `json:"a"`
			B     receiptSideJSON   `json:"b"`
			Same  bool              `json:"same"`
			Files []receiptDiffJSON `json:"files"`
		}{sides[0], sides[1], same, files})
		return
	}
	if len(rows) > 0 {
		c.out.Table(rows, "STATUS", "FILE", "A "+agentName(sides[0].Session, sides[0].Subagent), "B "+agentName(sides[1].Session, sides[1].Subagent))
	}
	for _, side := range sides {
		if !side.Known {
			c.out.Line(ui.Yellow.Of("unknown"), ": no load was recorded for ", agentName(side.Session, side.Subagent))
		}
	}
	if same {
		c.out.Line("Both had the same instructions.")
	}
}

// printInForce is the line of "why" that names a change's instructions.
func (c *context) printInForce(files []receiptJSON) {
	var names []string
	for _, r := range files {
		name := string(r.Path)
		if rel, inside := events.Beneath(string(r.Workspace), string(r.File)); inside {
			name = rel
		}
		names = append(names, name+when(r.caveats() != "", " ("+r.caveats()+")"))
	}
	if len(names) > 0 {
		c.out.Line(ui.Dim.Of("    under "), strings.Join(names, ", "))
	}
}
