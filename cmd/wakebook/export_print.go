package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/replay/bundle"
	"wakebook/replay/export"
)

func (c *context) printExported(x *store.Export, done *store.Exported) {
	var seal journal.Seal
	var next []string
	for _, s := range x.Sources {
		if len(x.Sources) == 1 {
			seal = s.Seal
		}
		if s.Seal.Text != "" {
			next = append(next, when(s.Machine != "", s.Machine+"=")+strconv.FormatUint(s.Seal.Size, 10))
		}
	}
	if c.json && x.File != "" {
		c.print(struct {
			Path      events.Text       `json:"path"`
			Format    export.Format     `json:"format"`
			Events    int               `json:"events"`
			Excerpts  int               `json:"excerpts"`
			Through   uint64            `json:"through,omitempty"`
			Next      string            `json:"next,omitempty"`
			Seal      string            `json:"seal"`
			PublicKey string            `json:"publicKey,omitempty"`
			Contents  int               `json:"contents"`
			Withheld  []bundle.Withheld `json:"withheld"`
		}{events.Text(x.File), x.Format, done.Events, done.Excerpts, seal.Size, strings.Join(next, ","), seal.Text, done.Key, done.Contents, list(done.Withheld)})
		return
	}
	if x.File != "" {
		c.out.Line("Wrote ", ui.Bold.Of(ui.Count(done.Events, "event")), when(x.Content, " and "+ui.Count(done.Contents, "file version")), " to ", x.File, ".")
	}
	const listed = 10
	for _, w := range done.Withheld[:min(len(done.Withheld), listed)] {
		c.tell(ui.Yellow, "left out", fmt.Sprintf("the content of %s: %s", w.Path, w.Reason))
	}
	if more := len(done.Withheld) - listed; more > 0 {
		c.tell(ui.Yellow, "left out", "the content of "+ui.Count(more, "more file")+"; --json lists them")
	}
	switch {
	case x.File == "":
	case x.Format == export.Bundle:
		if done.Excerpts > 0 {
			c.hint("%s told of other files or sessions too, and went in as excerpts, which the seal does not prove; --whole-points keeps them whole", ui.Count(done.Excerpts, "point"))
		}
		c.hint("give the key by another route, and they can run: wakebook verify %s --key %s", ui.Quote(filepath.Base(x.File)), ui.Quote(done.Key))
	case next != nil:
		c.hint("--after %s goes on from here", strings.Join(next, ","))
	}
}
