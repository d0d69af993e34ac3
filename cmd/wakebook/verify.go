package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/store"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/replay/bundle"
)

type sealJSON struct {
	Seal      string `json:"seal"`
	Events    uint64 `json:"events"`
	Root      string `json:"root"`
	PublicKey string `json:"publicKey"`
}

func sealVerb(c *context) *cli.Command {
	return c.verb(&cli.Command{Name: "seal", Usage: "sign the journal and print the seal, to keep elsewhere"}, 0, 0, func(*cli.Context) error {
		if err := c.open(); err != nil {
			return err
		}
		seal, err := c.journal.Seal()
		if err != nil {
			return err
		}
		out := sealJSON{Seal: seal.Text, Events: seal.Size, Root: seal.Root.String()}
		if out.PublicKey, err = c.journal.SignerOf(seal); err != nil {
			return err
		}
		_ = c.journal.NoteGiven(seal) // it only spares a later export its --against
		if c.json {
			c.print(out)
			return nil
		}
		fmt.Fprint(c.out, seal.Text)
		c.tell(ui.Dim, "public key", out.PublicKey)
		c.hint(`keep both away from this machine, and check with "wakebook verify --against FILE --key KEY"`)
		return nil
	})
}

// readKept reads a seal or key that a person saved, as text or as the JSON that "seal" prints.
func readKept(name string) (sealJSON, error) {
	f, err := os.Open(name)
	if err != nil {
		return sealJSON{}, err
	}
	defer f.Close()
	const maxKept = 64 << 10
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxKept))
	var kept sealJSON
	if json.Unmarshal(text, &kept) != nil {
		kept = sealJSON{Seal: string(text), PublicKey: strings.TrimSpace(string(text))}
	}
	return kept, err
}

func readSeal(name string) (journal.Seal, error) {
	kept, err := readKept(name)
	if err != nil {
		return journal.Seal{}, err
	}
	seal, err := journal.ParseSeal(kept.Seal)
	if err != nil {
		return seal, fmt.Errorf("%s: %w", name, err)
	}
	return seal, nil
}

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

// list makes an empty list print as [] rather than null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
