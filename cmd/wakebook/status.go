package main

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/hygiene"
	"wakebook/commands/sessions"
	"wakebook/commands/store"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/replay"
)

type failureJSON struct {
	Time  events.Time `json:"time"`
	Error events.Text `json:"error"`
}

type statusJSON struct {
	Workspace   events.Text  `json:"workspace"`
	Store       events.Text  `json:"store"`
	Events      uint64       `json:"events"`
	Sealed      uint64       `json:"sealed"`
	Sessions    int          `json:"sessions"`
	Calls       int          `json:"calls"`
	Decisions   counted      `json:"decisions"`
	Points      int          `json:"points"`
	LatestPoint *pointJSON   `json:"latestPoint"`
	Restores    int          `json:"restores"`
	Failures    int          `json:"failures"`
	LastFailure *failureJSON `json:"lastFailure,omitempty"`

	Unprotected []replay.Left `json:"unprotected"`
	Disk        *store.Use    `json:"disk,omitempty"`
	Paused      bool          `json:"capturePaused,omitempty"`

	Hygiene *hygiene.Status `json:"hygiene"`

	Retained *sessions.Library  `json:"retained,omitempty"`
	Expiring *sessions.Expiring `json:"expiring,omitempty"`
	Backup   any                `json:"backup,omitempty"`

	rows [][]ui.Cell // for a person, of the features that have any
}

func statusVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "status", Usage: "show what is recorded of the workspace, and what is not protected", Flags: []cli.Flag{atFlag()}}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		c.lenient = true
		h, err := c.enter("points")
		if err != nil {
			return err
		}
		past, err := c.rewind(ctx)
		if err != nil {
			return err
		}
		s, err := c.views.Status(h.root)
		if c.bar.Clear(); err != nil {
			return err
		}
		calls := s.Calls()
		out := statusJSON{
			Workspace: events.Text(h.root), Store: events.Text(c.journal.Path()), Events: s.Through, Sealed: min(c.journal.Sealed(), s.Through),
			Sessions: s.Sessions, Calls: calls.Records, Decisions: calls.Decisions, Points: s.Points, Restores: s.Restores, Failures: s.Failures,
		}
		if s.Latest != nil {
			out.LatestPoint = newPointJSON(s.Latest)
		}
		if out.Unprotected, err = h.Unprotected(h.root, s.Latest, !past); err != nil {
			return err
		}
		if out.Hygiene, err = c.janitor(h).Status(); err != nil {
			return err
		}
		if !past {
			out.Unprotected = h.withForgotten(out.Unprotected, s.Latest)
			if out.Disk, err = store.DiskUse(c.journal); err != nil {
				return err
			}
			out.Disk.Limit, out.Paused = h.Limits.MaxStoreBytes, h.Live.Upkeep().Paused(h.Limits.MaxStoreBytes)
			if err := c.addReminders(h, &out); err != nil {
				return err
			}
		}
		if s.Failures > 0 {
			out.LastFailure = &failureJSON{s.FailedAt, events.Text(s.LastFailure)}
		}
		if c.json {
			c.print(out)
			return nil
		}
		if past {
			c.out.Line(ui.Yellow.Of("As of event " + ui.Number(s.Through) + ":"))
		}
		if c.printStatus(h, &s, &out); s.Events == 0 && !past {
			return c.printWorkspaces()
		}
		return nil
	})
}

// addReminders adds what is true of the whole store, and only now.
func (c *context) addReminders(h *here, out *statusJSON) error {
	m := c.managerWith(h.settings)
	m.Settle()
	library, expiring, err := m.Reminders()
	out.Retained, out.Expiring, out.rows = &library, &expiring, reminderRows(&library, &expiring, m.Settings.RemindDays)
	var row []ui.Cell
	if out.Backup, row = c.backupStatus(h); row != nil {
		out.rows = append(out.rows, row)
	}
	return err
}

func (c *context) printStatus(h *here, s *projections.Status, out *statusJSON) {
	var rows [][]ui.Cell
	add := func(label string, style ui.Style, text string) {
		rows = append(rows, []ui.Cell{ui.Dim.Of(label), style.Of(text)})
	}
	add("Workspace", ui.Bold, h.root)
	known := ui.Number(s.Sessions)
	if last := s.LastSession; last != nil {
		known += "; the latest is " + shortSession(last.ID) + " (" + last.Host + "), last heard from at " + clock(last.Last)
	}
	add("Sessions", ui.Plain, known)
	var decisions []string
	for _, d := range out.Decisions {
		decisions = append(decisions, ui.Number(d.Count)+" "+d.Name)
	}
	add("Calls", ui.Plain, ui.Number(out.Calls)+when(out.Calls > 0, ": "+strings.Join(decisions, ", ")))
	points := ui.Number(s.Points)
	if p := s.Latest; p != nil {
		points += "; the latest is " + shortID(p.ID) + " of " + clock(p.Time) + ", with " + ui.Count(p.Files, "file") + " (" + ui.Bytes(p.Bytes) + ")" +
			when(coverage(&p.PointInfo) == "partial", ", partial") + when(h.Continuing(h.root), "; a capture is running")
	}
	add("Points", ui.Plain, points)
	if s.Failures > 0 {
		add("Failures", ui.Red, ui.Number(s.Failures)+"; the latest at "+clock(s.FailedAt)+": "+s.LastFailure)
	}
	if guard := h.settings.Guard; guard.Enabled {
		add("Guard", ui.Plain, "mode "+guard.Mode+when(guard.Strict, ", strict"))
	} else {
		add("Guard", ui.Yellow, "off")
	}
	if out.Hygiene.LatestScan != nil {
		add("Hygiene", ui.Plain, hygieneSummary(out.Hygiene))
	}
	add("Store", ui.Plain, c.journal.Path())
	add("Journal", ui.Plain, ui.Count(out.Events, "event")+", "+ui.Number(out.Sealed)+" sealed")
	if use := out.Disk; use != nil {
		add("Disk", ui.Plain, ui.Bytes(use.Content)+" of content, which may grow to "+ui.Bytes(use.Limit)+"; "+ui.Bytes(use.Journal)+" of journal")
	}
	if out.Paused {
		add("Capture", ui.Red, "paused: what must be kept is over points.maxStoreBytes, so new content is not protected")
	}
	c.out.Table(append(rows, out.rows...))
	if len(out.Unprotected) > 0 {
		c.out.Line()
		c.printLeft(ui.Dim, "not protected", out.Unprotected)
	}
}

// printWorkspaces shows someone in a folder with no history where there is some.
func (c *context) printWorkspaces() error {
	all, err := c.views.Workspaces()
	slices.SortFunc(all, func(a, b projections.Workspace) int { return cmp.Compare(b.Last, a.Last) })
	var rows [][]ui.Cell
	for _, w := range all[:min(len(all), 10)] {
		_, err := os.Lstat(w.Root)
		gone := when(err != nil, `gone; if it is this one, run "wakebook reattach `+ui.Quote(w.Root)+`"`)
		rows = append(rows, []ui.Cell{ui.Plain.Of(w.Root), ui.Dim.Of(clock(w.Last)), ui.Figure(w.Points), ui.Yellow.Of(gone)})
	}
	c.section(rows, "OTHER WORKSPACES", "LAST EVENT", "POINTS", "")
	c.hint(`nothing is recorded here yet; "wakebook init" adds the hooks that record agents, and "wakebook snapshot" takes a restore point`)
	return err
}
