package bundle

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/zipfile"
)

// Check names what, from outside a bundle, it must agree with.
type Check struct {
	Key      string        // the public key that must have signed the manifest
	Against  *journal.Seal // a seal kept elsewhere, which the bundle's must extend
	Progress func(done, total int64)
}

// Checked is what was found in a bundle. If there is a problem, nothing else in it can be relied on.
type Checked struct {
	Problem *journal.Damage
	Manifest
	Key      string // that signed the manifest
	Pinned   bool   // it is the one that was asked for
	Parts    []CheckedPart
	Contents int
	Against  *journal.Seal // the seal that was given
}

// CheckedPart is what was found of one journal.
type CheckedPart struct {
	Part
	Seal             journal.Seal
	Key              string
	Excerpts, Erased Some
	// Compared says that the proof reached the given seal's root, rather than passed it by or fell short.
	Compared  bool
	Witnessed int // original records that the given seal covers too
}

// fault is a finding that a bundle is not as it was written.
func fault(file string, seq uint64, format string, args ...any) error {
	return &journal.Damage{File: file, Seq: seq, Problem: fmt.Sprintf(format, args...)}
}

// Verify checks the bundle at path. It needs no store. An error means that it could not look.
func (c Check) Verify(path string) (*Checked, error) {
	v := verifier{Check: c, found: &Checked{Against: c.Against}}
	z, err := zipfile.Open(path)
	if err == nil {
		defer z.Close()
		err = v.run(z)
	}
	return v.result(err)
}

type verifier struct {
	Check
	found   *Checked
	zip     *zipfile.Reader
	files   map[string]zipfile.Entry // not accounted for yet
	unnamed map[events.Hash]bool     // contents that no change has named yet
	done    int64
}

func (v *verifier) result(err error) (*Checked, error) {
	if d, ok := errors.AsType[*zipfile.Damage](err); ok && d.Entry != "" {
		err = fault(d.Entry, 0, "it %s", d.Problem)
	} else if ok {
		err = fault("", 0, "%s", d.Problem)
	}
	if d, ok := errors.AsType[*journal.Damage](err); ok {
		return &Checked{Problem: d}, nil
	}
	return v.found, err
}

func (v *verifier) run(z *zipfile.Reader) error {
	v.zip = z
	if err := v.manifest(); err != nil {
		return err
	}
	if err := z.Verify(v.found.Files, manifestFile, signatureFile); err != nil {
		return err
	}
	if err := z.CheckPlain(); err != nil {
		return err
	}
	v.files, v.unnamed = map[string]zipfile.Entry{}, map[events.Hash]bool{}
	for _, f := range v.found.Files {
		if name, ok := strings.CutPrefix(f.Path, contentDir); !ok {
			v.files[f.Path] = f
		} else if hash, ok := parseHash(name); ok && name == f.SHA256 {
			v.unnamed[hash] = true
		} else {
			return fault(f.Path, 0, "it is not named by its SHA-256")
		}
	}
	v.found.Contents = len(v.unnamed)
	for _, name := range []string{keyFile, reportFile} {
		if _, err := v.take(name); err != nil {
			return err
		}
	}
	for _, p := range v.found.Journals {
		if err := v.part(p); err != nil {
			return err
		}
	}
	for _, f := range v.found.Files {
		hash, _ := parseHash(f.SHA256)
		if _, left := v.files[f.Path]; left {
			return fault(f.Path, 0, "it is no part of a bundle")
		} else if strings.HasPrefix(f.Path, contentDir) && v.unnamed[hash] {
			return fault(f.Path, 0, "no change in the records names it")
		}
	}
	if v.Against != nil && v.found.witness() == nil {
		return fault("", 0, "the given seal is of %s, and the bundle has no events of that store", v.Against.Origin)
	}
	return nil
}

// witness returns the part that the given seal is about. If there are several, one that agrees must not speak for one that could not be compared.
func (c *Checked) witness() (found *CheckedPart) {
	for i := range c.Parts {
		if p := &c.Parts[i]; p.Seal.Origin == c.Against.Origin && (found == nil || found.Compared && !p.Compared) {
			found = p
		}
	}
	return found
}

func parseHash(text string) (h events.Hash, ok bool) {
	raw, err := hex.DecodeString(text)
	copy(h[:], raw)
	return h, err == nil && len(raw) == len(h)
}

// manifest checks the signature before it believes anything else, even the version.
func (v *verifier) manifest() (err error) {
	if v.found.Key, err = v.key(keyFile); err != nil {
		return err
	}
	if v.found.Pinned = v.Key != ""; v.found.Pinned && v.Key != v.found.Key {
		return fault(keyFile, 0, "the bundle was not signed by the given key, but by %s", v.found.Key)
	}
	text, err := v.zip.ReadFile(manifestFile, maxManifest)
	if err != nil {
		return err
	}
	if signed, err := v.signed(signatureFile, v.found.Key); err != nil {
		return err
	} else if signed != statement(text) {
		return fault(manifestFile, 0, "it is not the one that was signed")
	}
	m := &v.found.Manifest
	err = json.Unmarshal(text, m)
	switch {
	case m.Format == formatName && m.Version > Version:
		return fmt.Errorf("the bundle was %w: it has version %d and this build reads version %d; upgrade wakebook", journal.ErrNewerFormat, m.Version, Version)
	case err != nil || m.Format != formatName || m.Version < 1 || len(m.Journals) == 0:
		return fault(manifestFile, 0, "it is not a bundle's manifest")
	}
	return nil
}

func (v *verifier) key(name string) (string, error) {
	text, err := v.zip.ReadFile(name, maxNote)
	key := strings.TrimSuffix(string(text), "\n")
	if err == nil && journal.CheckKey(key) != nil {
		err = fault(name, 0, "it is not a public key")
	}
	return key, err
}

// signed returns the text of a note that has the key's signature, and not one byte besides.
func (v *verifier) signed(name, key string) (string, error) {
	raw, err := v.zip.ReadFile(name, maxNote)
	if err != nil {
		return "", err
	}
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return "", err
	}
	if n, err := note.Open(raw, note.VerifierList(verifier)); err == nil {
		sig := n.Sigs[0]
		_, err := base64.StdEncoding.Strict().DecodeString(sig.Base64)
		if err == nil && string(raw) == n.Text+"\n— "+sig.Name+" "+sig.Base64+"\n" {
			return n.Text, nil
		}
	}
	return "", fault(name, 0, "it was not signed by the bundle's key")
}

// take returns a file's row in the manifest, once.
func (v *verifier) take(name string) (zipfile.Entry, error) {
	f, ok := v.files[name]
	if delete(v.files, name); !ok {
		return f, fault(name, 0, "it is missing from the manifest")
	}
	return f, nil
}

func (v *verifier) seal(p *CheckedPart) error {
	var err error
	if p.Key = v.found.Key; p.Machine != "" {
		if _, err = v.take(p.file(keyFile)); err == nil {
			p.Key, err = v.key(p.file(keyFile))
		}
	}
	if err == nil {
		_, err = v.take(p.file(sealFile))
	}
	if err == nil {
		_, err = v.signed(p.file(sealFile), p.Key)
	}
	if err != nil {
		return err
	}
	text, err := v.zip.ReadFile(p.file(sealFile), maxNote)
	if err != nil {
		return err
	}
	if p.Seal, err = journal.ParseSeal(string(text)); err != nil || !p.Seal.SignedBy([]string{p.Key}) {
		return fault(p.file(sealFile), 0, "it is not a seal of the key's store")
	}
	if kept := v.Against; kept != nil && kept.Origin == p.Seal.Origin && !kept.SignedBy([]string{p.Key}) {
		return fault("", 0, "the given seal was not signed by the bundle's key: the seal was altered, or the bundle was signed again")
	}
	return nil
}

func (v *verifier) part(declared Part) error {
	w := walk{verifier: v, CheckedPart: CheckedPart{Part: declared}}
	if err := v.seal(&w.CheckedPart); err != nil {
		return err
	}
	for name, into := range map[string]**bufio.Reader{recordsFile: &w.records, viewFile: &w.view, proofFile: &w.subtrees} {
		f, err := v.take(w.file(name))
		if err != nil {
			return err
		}
		out, in := io.Pipe()
		defer out.Close()
		go func() { in.CloseWithError(v.zip.Copy(in, f)) }()
		*into = bufio.NewReaderSize(out, 128<<10)
	}
	if err := w.run(); err != nil {
		return err
	}
	v.found.Parts = append(v.found.Parts, w.CheckedPart)
	return nil
}
