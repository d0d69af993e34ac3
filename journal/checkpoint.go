package journal

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Seal is a signed tree head: a C2SP checkpoint over the first Size events.
type Seal struct {
	Origin string
	Size   uint64
	Root   tlog.Hash
	Text   string // the signed note, to keep elsewhere
}

// ErrNotSeal reports text that is not a checkpoint.
var ErrNotSeal = errors.New(`not a seal: expected the origin, size, root hash and signature that "wakebook seal" prints`)

func signTree(t *tree, signer note.Signer) (Seal, error) {
	s := Seal{Origin: signer.Name(), Size: t.size, Root: t.root()}
	signed, err := note.Sign(&note.Note{Text: fmt.Sprintf("%s\n%d\n%s\n", s.Origin, s.Size, s.Root)}, signer)
	s.Text = string(signed)
	return s, err
}

// ParseSeal reads a checkpoint without checking its signature. Line endings,
// blank lines and indentation that it picked up on the way do not matter.
func ParseSeal(text string) (Seal, error) {
	var body, signatures []string
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "— "):
			signatures = append(signatures, line)
		case line != "":
			body = append(body, line)
		}
	}
	if len(body) != 3 || len(signatures) == 0 {
		return Seal{}, ErrNotSeal
	}
	size, sizeErr := strconv.ParseUint(body[1], 10, 64)
	root, rootErr := tlog.ParseHash(body[2])
	if sizeErr != nil || rootErr != nil {
		return Seal{}, ErrNotSeal
	}
	text = strings.Join(body, "\n") + "\n\n" + strings.Join(signatures, "\n") + "\n"
	return Seal{Origin: body[0], Size: size, Root: root, Text: text}, nil
}

// CheckKey reports whether key has the form of a public key.
func CheckKey(key string) error {
	if _, err := note.NewVerifier(key); err != nil {
		return errors.New(`not a public key: expected the line that "wakebook seal" prints, which starts with "wakebook/"`)
	}
	return nil
}

// SignedBy reports whether one of the public keys signed s.
func (s Seal) SignedBy(keys []string) bool {
	var verifiers []note.Verifier
	for _, key := range keys {
		if v, err := note.NewVerifier(key); err == nil && v.Name() == s.Origin {
			verifiers = append(verifiers, v)
		}
	}
	_, err := note.Open([]byte(s.Text), note.VerifierList(verifiers...))
	return err == nil
}
