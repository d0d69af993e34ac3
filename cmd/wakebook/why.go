package main

import (
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

type suspectJSON struct {
	Session events.Text `json:"session"`
	Call    events.Text `json:"call"`
	Command events.Text `json:"command,omitempty"`
}

type whyJSON struct {
	Path        events.Text        `json:"path"`
	Time        events.Time        `json:"time"`
	Op          events.Op          `json:"op"`
	Kind        events.Kind        `json:"kind"`
	Attribution events.Attribution `json:"attribution"`
	HeadMoved   bool               `json:"headMoved,omitempty"`
	Session     events.Text        `json:"session"`
	Call        events.Text        `json:"call"`
	Subagent    events.Text        `json:"subagent,omitempty"`
	Host        events.Text        `json:"host,omitempty"`
	Tool        events.Text        `json:"tool,omitempty"`
	Command     events.Text        `json:"command,omitempty"`
	Verdict     string             `json:"verdict,omitempty"`
	Findings    []string           `json:"findings,omitempty"`
	Suspects    []suspectJSON      `json:"suspects,omitempty"`
	Restore     *events.ID         `json:"restore,omitempty"`
	HygieneRun  *events.ID         `json:"hygieneRun,omitempty"`
	Point       *events.ID         `json:"point"`
	Earlier     *events.ID         `json:"earlierPoint"`
	Expired     bool               `json:"earlierExpired,omitempty"`
	Receipts    []receiptJSON      `json:"receipts"` // null if they are not known
	Forgotten   bool               `json:"earlierForgotten,omitempty"`
}

func newWhyJSON(why *projections.Why) whyJSON {
	out := whyJSON{
		Path: events.Text(why.Path), Time: why.Point.Time, Op: why.Op, Kind: why.Kind, Attribution: why.Attribution,
		HeadMoved: why.HeadMoved, Session: events.Text(why.Session), Call: events.Text(why.Call),
	}
	if why.Kind == "" && why.Was != nil {
		out.Kind = why.Was.Kind
	}
	if why.Point.Seq != 0 {
		out.Point = &why.Point.ID
	} else if out.Time = events.Now(); why.Ctime != 0 {
		out.Time = events.TimeOf(time.Unix(0, why.Ctime))
	}
	if why.Earlier != nil && why.Was.Held() {
		out.Earlier, out.Expired = &why.Earlier.ID, why.Earlier.Expired
	}
	switch {
	case why.Attribution == events.ByHygiene:
		out.Attribution, out.HygieneRun = events.Outside, &why.Point.Cause
	case why.Attribution == events.ByRestore: // no call explains it
		out.Attribution, out.Restore = events.Outside, &why.Point.Cause
	case why.Attribution == events.ByCall && len(why.Calls) > 0:
		call := &why.Calls[0]
		out.Subagent, out.Host, out.Tool = events.Text(call.Subagent), events.Text(call.Host), events.Text(call.Tool)
		out.Command, out.Verdict, out.Findings = events.Text(call.Preview), call.Decision, call.Findings
	}
	for _, s := range why.Suspects {
		suspect := suspectJSON{Session: events.Text(s.Session), Call: events.Text(s.Call)}
		for _, call := range why.Calls {
			if call.Session == s.Session && call.Call == s.Call {
				suspect.Command = events.Text(cmp.Or(call.Preview, call.Tool))
			}
		}
		out.Suspects = append(out.Suspects, suspect)
	}
	return out
}

func whyVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "why", Usage: "say who changed a file or folder, newest first", ArgsUsage: "PATH", Flags: []cli.Flag{limitFlag(), atFlag()}}
	return c.verb(cmd, 1, 1, func(ctx *cli.Context) error {
		c.lenient = true
		h, err := c.enter("points")
		if err != nil {
			return err
		}
		path, err := relative(h.root, ctx.Args().First())
		if err != nil {
			return err
		}
		// A session may have had a folder inside this one as its workspace.
		abs := workspace.Abs(h.root, path)
		if inner := workspace.Nearest(abs, func(dir string) bool {
			return dir == h.root || h.Live.Workspace(dir).PointSeq > h.Live.Workspace(h.root).PointSeq
		}); inner != "" {
			h.root = inner
			path, _ = workspace.Rel(inner, abs)
		}
		limit, err := c.limit(ctx)
		if err != nil {
			return err
		}
		past, err := c.rewind(ctx)
		if err != nil {
			return err
		}
		var pending []events.Entry
		if !past {
			if pending, err = h.Uncaptured(h.root, path); err != nil {
				c.warn("changes since the last point are not shown: " + err.Error())
			}
		}
		found, err := c.views.Why(h.root, path, pending, limit)
		if c.bar.Clear(); err != nil {
			return err
		}
		changes := make([]whyJSON, len(found))
		for i := range found {
			changes[i] = newWhyJSON(&found[i])
			if changes[i].Earlier != nil && h.erased(found[i].Earlier, found[i].Path) {
				changes[i].Earlier, changes[i].Expired, changes[i].Forgotten = nil, false, true
			}
		}
		if err := c.addReceipts(changes); err != nil {
			return err
		}
		if c.json {
			c.print(struct {
				Path    events.Text `json:"path"`
				Changes []whyJSON   `json:"changes"`
			}{events.Text(path), changes})
			return nil
		}
		c.printWhy(path, changes)
		if target, err := os.Readlink(abs); err == nil {
			c.hint("%s is a link; what is written through it is a change to %s", path, target)
		}
		c.hintLimit(ctx, len(changes) == limit)
		return nil
	})
}

func (c *context) printWhy(path string, changes []whyJSON) {
	if len(changes) == 0 {
		c.out.Line("No change to ", path, " has been recorded.")
	}
	styles := map[events.Op]ui.Style{events.Created: ui.Green, events.Modified: ui.Yellow, events.Deleted: ui.Red}
	for _, change := range changes {
		c.out.Line(ui.Dim.Of(clock(change.Time)), "  ", styles[change.Op].Of(string(change.Op)), "  ", string(change.Path), when(change.Kind == events.Dir, "/"))
		switch {
		case change.HygieneRun != nil:
			c.out.Line("    by hygiene run ", change.HygieneRun.String())
		case change.Restore != nil:
			c.out.Line("    by a restore or undo")
		case change.Attribution == events.Outside:
			c.out.Line("    outside: no call explains it")
		case change.Attribution == events.ByCall:
			c.out.Line("    by call ", string(change.Call), " of session ", ui.Cyan.Of(shortSession(string(change.Session))), ", ",
				decisionStyle(change.Verdict).Of(cmp.Or(change.Verdict, "with no verdict")), when(len(change.Findings) > 0, " ("+strings.Join(change.Findings, ", ")+")"))
			c.out.Line("    ", ui.Bold.Of(phrase(string(change.Tool), events.Cut(string(change.Command), maxShown))))
		default:
			c.out.Line("    ", ui.Yellow.Of("ambiguous"), ": a person", when(len(change.Suspects) > 0, ", or"))
		}
		for _, s := range change.Suspects {
			c.out.Line("    ", ui.Cyan.Of(shortSession(string(s.Session))), "  ", cmp.Or(phrase(string(s.Call), events.Cut(string(s.Command), maxShown)), "a background job"))
		}
		c.printInForce(change.Receipts)
		if change.HeadMoved {
			c.out.Line("    a move of HEAD explains it")
		}
		switch {
		case change.Earlier != nil:
			c.out.Line(ui.Dim.Of("    the earlier version is in point "), ui.Green.Of(shortID(change.Earlier)), ui.Dim.Of(when(change.Expired, ", which has expired")))
		case change.Forgotten:
			c.out.Line(ui.Dim.Of("    the earlier version has been forgotten"))
		case change.Op != events.Created:
			c.out.Line(ui.Dim.Of("    no point holds the earlier version"))
		}
	}
}
