// Package backup writes, checks, prunes and restores backups: ZIP files that
// hold the hosts' session data, our own copies of sessions and outputs, and the
// journal up to a seal. docs/backup.md describes the format.
package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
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
	maxBlank    = 64 << 10
	bom         = "\ufeff"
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
	Files          []zipfile.Entry `json:"files,omitempty"` // may be very many, so they are let go once they have been checked

	Count int      `json:"-"` // of the files
	Bytes int64    `json:"-"` // their size once they are unpacked
	Hosts []string `json:"-"` // those that have any of them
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

// readManifest decodes the files one at a time, and keeps what find makes of each. It expects about so many.
func readManifest(r io.Reader, expect int, find func(zipfile.Entry) (zipfile.Entry, error)) (*Manifest, error) {
	m := &Manifest{Files: make([]zipfile.Entry, 0, expect)}
	in := bufio.NewReader(r)
	if start, _ := in.Peek(len(bom)); string(start) == bom {
		_, _ = in.Discard(len(bom))
	}
	err := m.decode(json.NewDecoder(&unpadded{from: in}), find)
	if m.SchemaVersion > Version { // whose fields may have other types
		return nil, fmt.Errorf("the backup was %w: it has version %d and this build reads version %d; upgrade wakebook", journal.ErrNewerFormat, m.SchemaVersion, Version)
	}
	if err == nil && (m.SchemaVersion < 1 || len(m.Files) == 0) {
		err = errors.New("it lacks schemaVersion or files")
	}
	if _, named := errors.AsType[*zipfile.Damage](err); named {
		return nil, err
	} else if err != nil {
		return nil, &zipfile.Damage{Fault: zipfile.Malformed, Entry: manifestName, Problem: fmt.Sprint("is not a backup's manifest: ", err)}
	}
	return m, nil
}

// unpadded refuses a long run of white space, all of which a json.Decoder would keep, and scan again after each read.
type unpadded struct {
	from  io.Reader
	blank int // the length of the latest reads that held nothing else
}

func (u *unpadded) Read(p []byte) (int, error) {
	n, err := u.from.Read(p[:min(len(p), maxBlank)])
	if u.blank += n; len(bytes.TrimSpace(p[:n])) > 0 {
		u.blank = 0
	}
	if u.blank > maxBlank {
		return 0, fmt.Errorf("it has more than %d KiB of white space in one place", maxBlank>>10)
	}
	return n, err
}

func (m *Manifest) decode(in *json.Decoder, find func(zipfile.Entry) (zipfile.Entry, error)) error {
	hosts := map[string]bool{}
	row := func() error {
		var e zipfile.Entry
		if err := in.Decode(&e); err != nil {
			return err
		}
		if _, ok := localName(e.Path); !ok {
			return &zipfile.Damage{Fault: zipfile.Unsafe, Entry: e.Path, Problem: "has a path that could lead out of the folder it is restored to"}
		}
		e, err := find(e)
		if rest, ok := strings.CutPrefix(e.Path, hostsFolder+"/"); ok {
			if host, _, ok := strings.Cut(rest, "/"); ok && !hosts[host] {
				m.Hosts, hosts[host] = append(m.Hosts, host), true
			}
		}
		m.Files, m.Count, m.Bytes = append(m.Files, e), m.Count+1, m.Bytes+e.Size
		return err
	}
	err := eachMember(in, '{', func() error {
		token, err := in.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if strings.EqualFold(key, "files") { // as Unmarshal would match it
			return eachMember(in, '[', row)
		}
		var value json.RawMessage
		if err := in.Decode(&value); err != nil {
			return err
		}
		member, err := json.Marshal(map[string]json.RawMessage{key: value})
		return cmp.Or(err, json.Unmarshal(member, m))
	})
	if err != nil {
		return err
	}
	if _, err := in.Token(); !errors.Is(err, io.EOF) {
		return errors.New("there is text after its end")
	}
	return nil
}

// eachMember goes through the object or array that comes next. Each call of read takes one member.
func eachMember(in *json.Decoder, open json.Delim, read func() error) error {
	if token, err := in.Token(); err != nil || token != open {
		return cmp.Or(err, fmt.Errorf("%s is missing", open))
	}
	for in.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := in.Token()
	return err
}

// entryName spells a slash-separated name so that every system can unpack it.
func entryName(name string) string {
	var b strings.Builder
	b.Grow(len(name))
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
