// Package backup writes, checks, prunes and restores backups: ZIP files that
// hold the hosts' session data, our own copies of sessions and outputs, and the
// journal up to a seal. docs/backup.md describes the format.
package backup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/zipfile"
)

// Version is that of the format which this build writes.
const Version = 1

// Names in a backup. They are part of the format.
const (
	manifestName = "manifest.json"
	sumsName     = "SHA256SUMS"
	storeFolder  = "store"
	hostsFolder  = "hosts"
)

const (
	maxFiles    = 500_000
	maxManifest = 256 << 20
)

// What can set off a backup.
const (
	Manual   = "manual"
	Interval = "interval"
	Shutdown = "shutdown"
)

// Manifest says what a backup holds.
type Manifest struct {
	SchemaVersion  int             `json:"schemaVersion"`
	CreatedAt      time.Time       `json:"createdAt"`
	Trigger        string          `json:"trigger"`
	Origin         string          `json:"origin"` // the store's
	Events         uint64          `json:"events"`
	Seal           string          `json:"seal,omitempty"` // over all the events, unless the store could not be written to
	JournalDamaged bool            `json:"journalDamaged,omitempty"`
	Forgotten      []string        `json:"forgotten,omitempty"` // erased sessions whose logs are among the files
	Warnings       []events.Text   `json:"warnings,omitempty"`
	Files          []zipfile.Entry `json:"files,omitempty"`
}

// Bytes returns the size of the files once they are unpacked.
func (m *Manifest) Bytes() (total int64) {
	for _, e := range m.Files {
		total += e.Size
	}
	return total
}

// write encodes the files one at a time, a line each, since there may be very many.
func (m *Manifest) write(w io.Writer) error {
	rest := *m
	rest.Files = nil
	text, err := json.Marshal(rest)
	if err != nil {
		return err
	}
	text = append(bytes.TrimSuffix(text, []byte("}")), ",\"files\":[\n"...)
	for i, e := range m.Files {
		row, err := json.Marshal(e)
		if err != nil {
			return err
		}
		if text = append(text, row...); i < len(m.Files)-1 {
			text = append(text, ",\n"...)
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
		text = text[:0]
	}
	_, err = w.Write(append(text, "\n]}\n"...))
	return err
}

func parseManifest(text []byte) (*Manifest, error) {
	malformed := func(why any) error {
		return &zipfile.Damage{Fault: zipfile.Malformed, Entry: manifestName, Problem: fmt.Sprint("is not a backup's manifest: ", why)}
	}
	m := new(Manifest)
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), m)
	switch {
	case m.SchemaVersion > Version: // whose fields may have other types
		return nil, fmt.Errorf("the backup was %w: it has version %d and this build reads version %d; upgrade wakebook", journal.ErrNewerFormat, m.SchemaVersion, Version)
	case err != nil:
		return nil, malformed(err)
	case m.SchemaVersion < 1 || len(m.Files) == 0:
		return nil, malformed("it lacks schemaVersion or files")
	}
	for _, e := range m.Files {
		if _, ok := localName(e.Path); !ok {
			return nil, &zipfile.Damage{Fault: zipfile.Unsafe, Entry: e.Path, Problem: "has a path that could lead out of the folder it is restored to"}
		}
	}
	return m, nil
}

// entryName spells a slash-separated name so that every system can unpack it.
func entryName(name string) string {
	var b strings.Builder
	for len(name) > 0 {
		r, n := utf8.DecodeRuneInString(name)
		if r == '%' || zipfile.UnsafeRune(r) {
			n = 1
			fmt.Fprintf(&b, "%%%02X", name[0])
		} else {
			b.WriteString(name[:n])
		}
		name = name[n:]
	}
	return b.String()
}

// localName undoes entryName, as far as this system can have such names. It reports false for a path that is not safe to restore.
func localName(entry string) (string, bool) {
	if !zipfile.SafePath(entry) {
		return "", false
	}
	parts := strings.Split(entry, "/")
	for i, part := range parts {
		if plain, err := url.PathUnescape(part); err == nil && entryName(plain) == part && isName(plain) {
			parts[i] = plain
		} else if !isName(part) { // such as NUL on Windows
			parts[i] = fmt.Sprintf("%%%02X%s", part[0], part[1:])
		}
	}
	return filepath.Join(parts...), parts[0] != stagingName
}

func isName(name string) bool {
	return filepath.IsLocal(name) && filepath.Base(name) == name && !strings.ContainsRune(name, 0)
}
