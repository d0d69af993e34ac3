package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/points"
	"wakebook/events"
	"wakebook/replay"
)

func diffVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "diff", Usage: "show what changed between points, or what an agent changed, as a patch", ArgsUsage: "[POINT [POINT]]",
		Description: "One point is compared with the files as they are. With no point and no flag it shows the last turn.",
		Flags:       append(workFlags(), listFlag("path", "only `PATH`, even if git ignores it"), switchFlag("stat", "only count the lines")),
	}
	return c.verb(cmd, 0, 2, func(ctx *cli.Context) error {
		c.lenient = true
		h, err := c.enter("points")
		if err != nil {
			return err
		}
		d, err := c.diffRequest(ctx, h.root)
		if err != nil {
			return err
		}
		p := diffPrinter{c: c, stat: ctx.Bool("stat"), terminal: ui.IsTerminal(os.Stdout), Changes: []fileDiffJSON{}}
		if err := h.Diff(c.views, d, p.add); err != nil {
			return err
		}
		if p.finish(); p.files == 0 && !p.stat {
			c.hint("no differences%s", when(d.Work != nil, `; "wakebook diff POINT" compares a point with the files as they are`))
		}
		return nil
	})
}

func (c *context) diffRequest(ctx *cli.Context, root string) (d points.Diff, err error) {
	d.Root, d.IncludeAmbiguous = root, ctx.Bool("include-ambiguous")
	if ctx.NArg() == 0 {
		q, err := c.workQuery(ctx, root)
		if d.Work = &q; err != nil {
			return d, err
		}
	} else if ctx.IsSet("session") || ctx.IsSet("call") || ctx.IsSet("turns") {
		return d, c.usage("give points, or one of --session, --call and --turns, but not both")
	}
	for i, name := range ctx.Args().Slice() {
		p, err := c.findPoint(d.Root, name)
		switch {
		case err != nil:
			return d, err
		case i == 0:
			d.From, d.Root = &p, p.Workspace
		case p.Workspace != d.Root:
			return d, refused("", "one point is of %s and the other of %s", d.Root, p.Workspace)
		default:
			d.To = &p
		}
	}
	d.Paths, err = relativeAll(d.Root, ctx.StringSlice("path"))
	return d, err
}

type fileDiffJSON struct {
	Path     events.Text `json:"path"`
	Op       events.Op   `json:"op"`
	Added    int         `json:"added"`
	Removed  int         `json:"removed"`
	Binary   bool        `json:"binary,omitempty"`
	Withheld string      `json:"withheld,omitempty"`
	Mixed    bool        `json:"mixed,omitempty"`
	Patch    events.Text `json:"patch,omitempty"`
}

type diffPrinter struct {
	Changes []fileDiffJSON `json:"changes"`

	c              *context
	stat, terminal bool
	files          int
}

func (p *diffPrinter) add(d *replay.Difference, patch *replay.Patch) error {
	p.c.bar.Clear()
	p.files++
	file := fileDiffJSON{Path: events.Text(d.Path), Op: events.Modified, Added: patch.Added, Removed: patch.Removed, Binary: patch.Binary, Withheld: patch.Withheld, Mixed: d.Mixed}
	switch {
	case d.From.Kind == "" && d.To.Kind != "":
		file.Op = events.Created
	case d.From.Kind != "" && d.To.Kind == "":
		file.Op = events.Deleted
	}
	switch out := p.c.out; {
	case p.stat:
	case p.c.json:
		file.Patch = events.Text(patch.Text)
	case patch.Withheld != "": // git apply passes over such lines
		out.Line(ui.Yellow.Of(fmt.Sprintf("# %s: %s, and not shown: %s", d.Path, file.Op, patch.Withheld)))
	default:
		if d.Mixed {
			out.Line(ui.Yellow.Of("# " + d.Path + ": someone else's edits in between are shown too"))
		}
		if !p.terminal {
			_, err := out.WriteString(patch.Text)
			return err
		}
		p.show(patch)
	}
	if p.stat || p.c.json {
		p.Changes = append(p.Changes, file)
	}
	return nil
}

// show prints a patch for reading rather than applying.
func (p *diffPrinter) show(patch *replay.Patch) {
	inHunk := false
	for line := range strings.Lines(patch.Text) {
		style := ui.Bold
		switch line = strings.TrimSuffix(line, "\n"); {
		case line == "GIT binary patch":
			p.c.out.Line(ui.Dim.Of("binary content; redirect the output to get its patch"))
			return
		case strings.HasPrefix(line, "@@"):
			style, inHunk = ui.Cyan, true
		case inHunk && strings.HasPrefix(line, "+"):
			style = ui.Green
		case inHunk && strings.HasPrefix(line, "-"):
			style = ui.Red
		case inHunk:
			style = ui.Plain
		}
		p.c.out.Line(style.Of(strings.ReplaceAll(line, "\t", "    ")))
	}
}

func (p *diffPrinter) finish() {
	if p.c.bar.Clear(); p.c.json {
		p.c.print(p)
		return
	}
	if !p.stat {
		return
	}
	var rows [][]ui.Cell
	added, removed := 0, 0
	for _, file := range p.Changes {
		added, removed = added+file.Added, removed+file.Removed
		rows = append(rows, []ui.Cell{
			ui.Plain.Of(string(file.Path)), ui.Dim.Of(string(file.Op)),
			{Text: when(file.Added > 0, "+"+ui.Number(file.Added)), Style: ui.Green, Right: true},
			{Text: when(file.Removed > 0, "-"+ui.Number(file.Removed)), Style: ui.Red, Right: true},
			ui.Dim.Of(when(file.Binary, "binary") + file.Withheld),
		})
	}
	p.c.out.Table(rows)
	p.c.out.Line(ui.Count(len(p.Changes), "file"), " changed, ", ui.Count(added, "line"), " added, ", ui.Number(removed), " removed")
}
