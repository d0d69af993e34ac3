package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/replay/bundle"
)

func (c *context) verification(ctx *cli.Context) (v store.Verification, err error) {
	v.Content, v.Progress = ctx.Bool("content"), c.bar.Step("verifying")
	if name := ctx.String("against"); name != "" {
		seal, err := readSeal(name)
		if err != nil {
			return v, err
		}
		v.Against = &seal
	}
	if v.Key = strings.TrimSpace(ctx.String("key")); !ctx.IsSet("key") || journal.CheckKey(v.Key) == nil {
		return v, nil
	}
	if kept, err := readKept(v.Key); err == nil {
		v.Key = kept.PublicKey
	}
	if err := journal.CheckKey(v.Key); err != nil {
		return v, c.usage("--key: %v, or a file that holds it", err)
	}
	return v, nil
}

func verifyVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "verify", Usage: "check the journal, its seals and the stored content; or a bundle, with no store", ArgsUsage: "[BUNDLE]", Flags: []cli.Flag{
		textFlag("against", "the journal or bundle must extend the seal in `FILE`"),
		textFlag("key", "seals must be signed by the public `KEY`, or the one in that file"),
		switchFlag("content", "read and hash all stored content too"),
	}}
	return c.verb(cmd, 0, 1, func(ctx *cli.Context) error {
		v, err := c.verification(ctx)
		if err != nil {
			return err
		}
		if ctx.NArg() == 1 {
			return c.verifyBundle(ctx.Args().First(), bundle.Check{Key: v.Key, Against: v.Against, Progress: v.Progress})
		}
		paceCollector()
		if err := c.open(); err != nil {
			return err
		}
		if !c.journal.Exists() {
			c.warn("there is no store in " + c.journal.Path() + "; if you expect one, check WAKEBOOK_HOME")
		}
		found, err := v.Run(c.journal)
		if c.bar.Clear(); err != nil {
			return err
		}
		if c.printVerified(found); len(found.Problems) > 0 {
			return exitCode(exitDamage)
		}
		return nil
	})
}

type erasureJSON struct {
	Seq      uint64      `json:"seq"`
	Time     events.Time `json:"time"`
	Of       events.Text `json:"of"`
	Finished bool        `json:"finished"`
}

func (c *context) printVerified(found *store.Verified) {
	erasures := make([]erasureJSON, len(found.Erasures))
	for i, e := range found.Erasures {
		erasures[i] = erasureJSON{e.Seq, e.Time, events.Text(describeErasure(e.ForgetStarted)), e.Finished}
	}
	if c.json {
		c.print(struct {
			OK        bool             `json:"ok"`
			Events    uint64           `json:"events"`
			Sealed    uint64           `json:"sealed"`
			Seals     int              `json:"seals"`
			Contents  int              `json:"contents"`
			Dropped   int              `json:"dropped"`
			Erased    int              `json:"erased"`
			Erasures  []erasureJSON    `json:"erasures"`
			Problems  []journal.Damage `json:"problems"`
			More      int              `json:"moreProblems,omitempty"`
			Unchecked []string         `json:"unchecked"`
		}{len(found.Problems) == 0, found.Events, found.Sealed, found.Seals, found.Contents, found.Dropped, found.Erased, erasures, list(found.Problems), found.More, list(found.Unchecked)})
		return
	}
	verdict := ui.Green.Of("OK")
	if len(found.Problems) > 0 {
		verdict = ui.Red.Of("DAMAGED")
	}
	c.out.Line(verdict, ": ", ui.Count(found.Events, "event"), ", ", ui.Number(found.Sealed), " sealed; ", ui.Count(found.Contents, "stored file version"),
		when(found.Dropped > 0, ", "+ui.Number(found.Dropped)+" dropped"), when(found.Erased > 0, "; "+ui.Count(found.Erased, "event")+" erased"))
	for _, e := range erasures {
		c.out.Line(ui.Yellow.Of("  erasure: "), string(e.Of), ", on ", clock(e.Time), when(!e.Finished, `; it was interrupted, and "wakebook gc" finishes it`))
	}
	for i := range found.Problems {
		c.out.Line(ui.Red.Of("  problem: "), found.Problems[i].Error())
	}
	if found.More > 0 {
		c.out.Line("  and ", ui.Count(found.More, "more problem"))
	}
	for _, note := range found.Unchecked {
		c.out.Line(ui.Dim.Of("  not checked: " + note))
	}
}
