package main

import (
	"cmp"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
	"wakebook/projections"
)

type workspaceJSON struct {
	Workspace events.Text `json:"workspace"`
	Last      events.Time `json:"last"`
	Sessions  int         `json:"sessions"`
	Points    int         `json:"points"`
	Gone      bool        `json:"gone"`
}

func workspacesVerb(c *context) *cli.Command {
	return c.verb(&cli.Command{Name: "workspaces", Usage: "list the workspaces that have history, the latest first"}, 0, 0, func(*cli.Context) error {
		if err := c.open(); err != nil {
			return err
		}
		all, err := c.views.Workspaces()
		if c.bar.Clear(); err != nil {
			return err
		}
		slices.SortFunc(all, func(a, b projections.Workspace) int {
			return cmp.Or(cmp.Compare(b.Last, a.Last), cmp.Compare(a.Root, b.Root))
		})
		var rows [][]ui.Cell
		for _, w := range all {
			_, err := os.Lstat(w.Root)
			if c.json {
				c.print(workspaceJSON{events.Text(w.Root), w.Last, w.Sessions, w.Points, err != nil})
			}
			rows = append(rows, []ui.Cell{ui.Plain.Of(w.Root), ui.Dim.Of(clock(w.Last)), ui.Figure(w.Sessions), ui.Figure(w.Points), ui.Yellow.Of(when(err != nil, "gone"))})
		}
		if len(all) == 0 {
			c.hint("nothing is recorded yet")
		} else if !c.json {
			c.out.Table(rows, "WORKSPACE", "LAST EVENT", "SESSIONS", "POINTS", "")
		}
		return nil
	})
}
