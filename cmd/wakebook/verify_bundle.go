package main

import (
	"wakebook/cmd/internal/ui"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/replay/bundle"
)

type bundleJSON struct {
	OK        bool              `json:"ok"`
	Events    int               `json:"events"`
	Sealed    int               `json:"sealed"`
	Excerpts  int               `json:"excerpts"`
	Erased    int               `json:"erased"`
	Contents  int               `json:"contents"`
	Complete  bool              `json:"complete"`
	PublicKey string            `json:"publicKey"`
	Pinned    bool              `json:"pinned"`
	Selection bundle.Selection  `json:"selection"`
	Journals  []bundlePartJSON  `json:"journals"`
	Proved    []string          `json:"proved"`
	Unchecked []string          `json:"unchecked"`
	Problems  []*journal.Damage `json:"problems"`
}

type bundlePartJSON struct {
	Machine   events.Text `json:"machine,omitempty"`
	Events    int         `json:"events"`
	Seal      string      `json:"seal"`
	PublicKey string      `json:"publicKey"`
}

func newBundleJSON(found *bundle.Checked) bundleJSON {
	out := bundleJSON{Journals: []bundlePartJSON{}, Proved: []string{}, Unchecked: []string{}, Problems: []*journal.Damage{}}
	if found.Problem != nil {
		out.Problems = append(out.Problems, found.Problem)
		return out
	}
	out.OK, out.Complete, out.Contents = !found.Unsettled(), true, found.Contents
	out.PublicKey, out.Pinned, out.Selection = found.Key, found.Pinned, found.Selection
	out.Proved, out.Unchecked = found.Claims()
	for _, p := range found.Parts {
		out.Events, out.Excerpts, out.Erased = out.Events+p.Events, out.Excerpts+p.Excerpts.Count, out.Erased+p.Erased.Count
		out.Sealed, out.Complete = out.Sealed+p.Originals(), out.Complete && p.Complete()
		out.Journals = append(out.Journals, bundlePartJSON{events.Text(p.Machine), p.Events, p.Seal.Text, p.Key})
	}
	return out
}

// verifyBundle never opens the store.
func (c *context) verifyBundle(path string, check bundle.Check) error {
	found, err := check.Verify(path)
	if c.bar.Clear(); err != nil {
		return err
	}
	if out := newBundleJSON(found); c.json {
		c.print(out)
	} else {
		c.printBundle(found, &out)
	}
	switch {
	case found.Problem != nil:
		return exitCode(exitDamage)
	case found.Unsettled():
		c.hint(`ask for a new bundle, made with "wakebook export --against FILE" and that seal`)
		return exitCode(exitRefused)
	}
	return nil
}

func (c *context) printBundle(found *bundle.Checked, out *bundleJSON) {
	if found.Problem != nil {
		c.out.Line(ui.Red.Of("DAMAGED"), ": nothing in this bundle is proved")
		c.out.Line(ui.Red.Of("  problem: "), found.Problem.Error())
		return
	}
	verdict := ui.Green.Of("OK")
	if !out.OK {
		verdict = ui.Yellow.Of("NOT CONFIRMED by the given seal")
	}
	c.out.Line(verdict, ": ", ui.Count(out.Events, "event"), when(out.Contents > 0, " and "+ui.Count(out.Contents, "file version")),
		" (", found.Selection.String(), "), exported ", found.CreatedAt)
	for _, claim := range out.Proved {
		c.out.Line(ui.Green.Of("  proved: "), claim)
	}
	for _, claim := range out.Unchecked {
		c.out.Line(ui.Yellow.Of("  not proved: "), claim)
	}
}
