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
	"wakebook/journal"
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
