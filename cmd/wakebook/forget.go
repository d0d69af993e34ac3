package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
	"wakebook/commands/team"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
	"wakebook/projections/listing"
	"wakebook/projections/live"
	"wakebook/replay"
)

func forgetVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "forget", Usage: "erase a path's stored content, a session or one event, for good",
		Description: "Without --confirm it only shows what it would do. No file in a workspace is touched.",
		Flags: []cli.Flag{
			listFlag("path", "erase every stored version at or beneath `PATH`, and keep it out of new points"),
			listFlag("session", "erase the session `ID`, and what it wrote that only its points hold"),
			listFlag("event", "erase the event with that `ID` or sequence number"),
			switchFlag("lift", "with --path: let points capture it again"),
			switchFlag("confirm", "erase it"),
			switchFlag("dry-run", "only show what would go, as without --confirm"),
		},
	}
	return c.verb(cmd, 0, 0, c.forget)
}

func (c *context) forget(ctx *cli.Context) (err error) {
	// Of a repeated flag only the last would count, and the person would think that all were erased.
	path, session, event := ctx.StringSlice("path"), ctx.StringSlice("session"), ctx.StringSlice("event")
	f := store.Forget{Path: strings.Join(path, ""), Session: strings.Join(session, ""), Event: strings.TrimSpace(strings.Join(event, ""))}
	if f.Confirm, err = c.confirmed(ctx); err != nil {
		return err
	}
	if len(path)+len(session)+len(event) != 1 || f.Path+f.Session+f.Event == "" {
		return c.usage("forget takes one of --path, --session and --event, once")
	}
	if ctx.Bool("lift") && f.Path == "" {
		return c.usage("--lift goes with --path")
	}
	c.lenient = true
	h, err := c.enter("points")
	if err != nil {
		return err
	}
	if typed := f.Path; typed != "" {
		f.Path = workspace.ResolveParent(typed)
		// With --workspace, a relative path typed from outside is meant from its top.
		if rel, err := relative(h.root, typed); err == nil {
			f.Path = workspace.Abs(h.root, rel)
		}
	}
	if ctx.Bool("lift") {
		return c.lift(h, f)
	}
	if f.Path != "" && (workspace.Broad(f.Path) || f.Path != h.root && workspace.Within(f.Path, h.root)) {
		return refused("name each workspace, or the paths in it", "%s lies above whole workspaces: all their stored content would go, and nothing beneath it would be protected again", f.Path)
	}
	done, err := f.Run(c.journal)
	if err != nil {
		return err
	}
	c.printForgotten(h, f, done)
	if f.Confirm && len(done.Shared)+len(done.Damaged) > 0 {
		return exitCode(exitRefused)
	}
	return nil
}

func (c *context) lift(h *here, f store.Forget) error {
	lifted, err := store.Lift(c.journal, f.Path, f.Confirm)
	if err != nil {
		return err
	}
	if c.json {
		c.print(object{"applied": f.Confirm, "workspace": events.Text(h.root), "lifted": h.spellAll(lifted)})
		return nil
	}
	for _, path := range lifted {
		c.out.Line("Points ", when(f.Confirm, "will"), when(!f.Confirm, "would"), " capture ", ui.Bold.Of(path), " again.")
	}
	if !f.Confirm {
		c.hint("nothing was changed; add --confirm to do it")
	}
	return nil
}

type object = map[string]any

func texts(all []string) []events.Text {
	out := make([]events.Text, len(all))
	for i, text := range all {
		out[i] = events.Text(text)
	}
	return out
}

// spell returns an absolute path relative to the workspace, if it lies in it.
func (h *here) spell(path string) events.Text {
	if rel, inside := workspace.Rel(h.root, path); inside {
		return events.Text(rel)
	}
	return events.Text(path)
}

func (h *here) spellAll(paths []string) []events.Text {
	out := make([]events.Text, len(paths))
	for i, path := range paths {
		out[i] = h.spell(path)
	}
	return out
}

// copyJSON is a place outside the store that may still hold what was erased.
type copyJSON struct {
	Kind string       `json:"kind"`
	Path events.Text  `json:"path"`
	Time *events.Time `json:"time,omitempty"`
}

func (c *context) printForgotten(h *here, f store.Forget, done *store.Forgotten) {
	var copies []copyJSON
	for _, export := range done.Exports {
		copies = append(copies, copyJSON{"export", events.Text(export.File), &export.Time})
	}
	for _, backup := range done.Backups {
		copies = append(copies, copyJSON{"backup", events.Text(backup.File), &backup.Time})
	}
	for _, file := range done.Archives {
		copies = append(copies, copyJSON{Kind: "quarantine", Path: events.Text(file)})
	}
	if server := team.PushedTo(c.journal); server != "" && done.Events > 0 {
		copies = append(copies, copyJSON{Kind: "team", Path: events.Text(server)})
	}
	if auditPath := h.settings.Guard.AuditPath; auditPath != "" && done.Events > 0 {
		copies = append(copies, copyJSON{Kind: "audit", Path: events.Text(auditPath)})
	}
	if c.json {
		out := object{
			"applied": f.Confirm, "events": done.Events, "droppedVersions": done.Contents, "expiredPoints": done.Points, "tornCopies": done.Torn,
			"workspace": events.Text(h.root), "wholeWorkspaces": texts(done.Workspaces), "lastVersions": h.spellAll(done.Last), "spared": h.spellAll(done.Spared),
			"shared": h.spellAll(done.Shared), "damaged": list(done.Damaged), "copies": list(copies), "quarantinedCopies": done.Quarantined,
			"retainedFiles": done.Retained, "sessionCopies": done.Conversations,
		}
		switch {
		case f.Path != "":
			out["path"] = h.spell(f.Path)
		case done.Event != nil:
			out["event"] = done.Event.ID
		default:
			out["session"] = events.Text(done.Session)
		}
		c.print(out)
		return
	}
	verb := when(f.Confirm, "Erased ") + when(!f.Confirm, "Would erase ")
	switch {
	case f.Path != "":
		c.out.Line(verb, ui.Count(done.Contents, "stored version"), " of ", ui.Bold.Of(f.Path), ". New points ", when(!f.Confirm, "would "), "leave it out.")
	case done.Events == 0 && len(done.Damaged) == 0:
		c.out.Line("Nothing is left to erase.")
		return
	case done.Events == 0:
		c.out.Line("Nothing could be erased.")
	case done.Event != nil:
		_, text := describe(done.Event)
		// What has been erased is not shown once more.
		c.out.Line(verb, "event ", ui.Bold.Of(done.Event.ID.String()), ": ", phrase(string(done.Event.Type), when(!f.Confirm, text)))
	default:
		c.out.Line(verb, "session ", ui.Bold.Of(done.Session), ": ", ui.Count(done.Events, "event"), ", and ",
			ui.Count(done.Contents, "stored version"), " that it wrote and only its points hold, which expires ", ui.Count(done.Points, "point"), ".")
	}
	c.printPaths(ui.Red.Of("  the whole workspace: "), done.Workspaces, "")
	var gone, present []string
	for _, path := range done.Last {
		if _, err := os.Lstat(path); err != nil {
			gone = append(gone, path)
		} else {
			present = append(present, path)
		}
	}
	c.printPaths(ui.Red.Of("  the last copy of: "), gone, ", which is no longer on disk")
	c.printPaths(ui.Yellow.Of("  the last copy of: "), present, ", as it was before it was deleted or left out of points")
	c.printPaths(ui.Yellow.Of("  kept: "), done.Spared, `, in a version not known to be the session's work; "forget --path" erases it`)
	c.printRemains(done, copies)
	if !f.Confirm {
		c.hint("nothing was changed; add --confirm to do it, which cannot be undone")
	}
}

// printPaths prints a line for each of the first few paths.
func (c *context) printPaths(label ui.Cell, paths []string, note string) {
	for _, path := range paths[:min(len(paths), defaultLimit)] {
		c.out.Line(label, path, note)
	}
	if more := len(paths) - defaultLimit; more > 0 {
		c.out.Line("  and ", ui.Count(more, "more path"), "; --json lists all")
	}
}

func (c *context) printRemains(done *store.Forgotten, copies []copyJSON) {
	if done.Torn > 0 {
		c.out.Line("  with it: ", ui.Count(done.Torn, "unfinished write"), " in journal/torn")
	}
	if done.Quarantined > 0 {
		c.out.Line("  with it: ", ui.Count(done.Quarantined, "file"), " in hygiene's quarantine")
	}
	if done.Retained > 0 {
		c.out.Line(ui.Red.Of("  with it: "), ui.Count(done.Retained, "retained file"))
	}
	if done.Conversations > 0 {
		c.out.Line(ui.Red.Of("  with it: "), "the conversation in the archive or the recycle area, which may be its last copy")
	}
	c.printPaths(ui.Red.Of("  NOT erased: "), done.Shared, " has the same content, which is kept for it")
	for _, file := range done.Damaged {
		c.out.Line(ui.Red.Of("  NOT cleared: "), file, " in the store is damaged, and may still hold it")
	}
	for _, other := range copies {
		place := string(other.Path)
		if place == "" {
			place = "the export to standard output of " + clock(*other.Time)
		}
		if other.Kind == "team" {
			place = "the stream at " + place + ` and its mirrors, until "wakebook team push" here and "wakebook team pull" there`
		}
		c.out.Line(ui.Yellow.Of("  may still be in: "), place)
	}
}

// finishForget completes an erasure that was interrupted.
func (c *context) finishForget(state *live.State) {
	switch done, err := store.FinishForget(c.journal, state); {
	case err != nil:
		c.warn(err.Error())
	case done != nil:
		message := "a forget was interrupted, and has now been finished"
		if left := slices.Concat(done.Shared, done.Damaged, done.Archives); len(left) > 0 {
			message += fmt.Sprintf("; what it erased may still be held by %q", left[:min(len(left), 5)])
		}
		c.warn(message)
	}
}

// withForgotten adds to what a point left out the paths that have been forgotten since it was taken.
func (h *here) withForgotten(left []replay.Left, p *projections.Point) []replay.Left {
	if p == nil {
		return left
	}
	for _, path := range h.Live.Forgotten(h.root, p.Seq) {
		listed := slices.ContainsFunc(left, func(l replay.Left) bool { return string(l.Path) == path })
		if _, err := os.Lstat(workspace.Abs(h.root, path)); err == nil && !listed {
			left = append(left, replay.Left{Path: events.Text(path), Reason: replay.Explain(events.SkipForgotten), Why: events.SkipForgotten})
		}
	}
	return left
}

// erased reports whether forget has taken a path out of a point, which may be nil.
func (h *here) erased(p *projections.Point, path string) bool {
	return p != nil && listing.NewScope(h.Live.Forgotten(h.root, p.Seq)...).Covers(path)
}

// describeErasure says in a few words what a forget was of.
func describeErasure(started events.ForgetStarted) string {
	switch {
	case started.Path != "":
		return "the content of " + started.Path
	case started.Event != 0:
		return fmt.Sprint("event ", started.Event)
	}
	return "a session"
}

// describeUpkeep is describe for the events of gc and forget.
func describeUpkeep(e *events.Event) string {
	switch e.Type {
	case events.TypePointsExpired:
		var spans []string
		for _, r := range payload[events.PointsExpired](e).Ranges {
			spans = append(spans, fmt.Sprint(r.First)+when(r.Last != r.First, fmt.Sprint("-", r.Last)))
		}
		return events.Cut("the points among events "+strings.Join(spans, ", "), maxShown)
	case events.TypeForgetLifted:
		return "points capture " + payload[events.ForgetLifted](e).Path + " again"
	case events.TypeForgetFinished:
		left := payload[events.ForgetFinished](e).Left
		return when(left > 0, ui.Count(left, "damaged file")+" not cleared")
	case events.TypeContentDropped:
		dropped := payload[events.ContentDropped](e)
		return ui.Count(len(dropped.Hashes), "file version") + ", by " + dropped.Reason
	case events.TypeGCFinished:
		done := payload[events.GCFinished](e)
		return phrase(ui.Count(done.Expired, "point")+" expired", ui.Bytes(done.Freed)+" freed", when(done.Paused, "capture paused"))
	case events.TypeForgetStarted:
		return describeErasure(payload[events.ForgetStarted](e))
	case events.TypeForgetListed:
		return ui.Count(len(payload[events.ForgetListed](e).Seqs), "stub")
	}
	return ""
}
