package bundle

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
	"wakebook/journal/zipfile"
	"wakebook/replay/export"
)

// ErrEmpty reports a selection that has no events. Nothing has been written.
var ErrEmpty = errors.New("no event matches the selection")

// Writer makes a bundle.
type Writer struct {
	export.Voice
	Selection Selection
	Sources   []*export.Source // each with its seal
	// Against are seals that are kept elsewhere. The proofs show that they are extended.
	Against  []journal.Seal
	Contents Contents // nil to leave out what files held

	Key  string                                   // the public key of Sign
	Sign func(text string) (note string, _ error) // signs the manifest
}

// Written is what a bundle holds.
type Written struct {
	export.Counts
	Contents int // versions of files
	Withheld []Withheld
}

// part is a source with its proof.
type part struct {
	Part
	source *export.Source
	key    string
	proof  []journal.Subtree
	kept   []byte  // the records, unless there are too many
	sum    *uint32 // of the records, once they have all been read
}

// keepBytes bounds the records that are kept in memory rather than read again.
const keepBytes = 8 << 20

// Write proves the selection, and only then starts to write.
func (w *Writer) Write(out io.Writer) (done Written, err error) {
	var parts []*part
	room := keepBytes
	for _, s := range w.Sources {
		p := &part{Part: Part{Machine: s.Machine}, source: s}
		if p.key, err = s.Journal.SignerOf(s.Seal); err != nil {
			return done, err
		}
		if err := p.prove(w.Against, room); err != nil {
			return done, err
		}
		if room -= len(p.kept); p.Events > 0 {
			parts = append(parts, p)
		}
	}
	if parts == nil {
		return done, ErrEmpty
	}
	z := &archive{zip: zipfile.NewWriter(out), now: time.Now().UTC()}
	done, err = w.fill(z, parts)
	if closeErr := z.zip.Close(); err == nil {
		err = closeErr
	}
	return done, err
}

// givenSeals is how many seals that were handed out a proof passes through, at each end.
const givenSeals = 16

// stops returns the sizes of the seals that someone may want to check the bundle
// against: those named, the latest handed out, and the earliest that cover its first event.
func (p *part) stops(against []journal.Seal, first uint64) []uint64 {
	given := p.source.Journal.Given()
	at, _ := slices.BinarySearch(given, first)
	sizes := slices.Concat(given[at:min(at+givenSeals, len(given))], given[max(len(given)-givenSeals, 0):])
	for _, seal := range against {
		if seal.Origin == p.source.Seal.Origin {
			sizes = append(sizes, seal.Size)
		}
	}
	return sizes
}

func (p *part) prove(against []journal.Seal, room int) (err error) {
	var first uint64
	kept := []byte{}
	err = p.source.Each(func(e *events.Event, record []byte) error {
		if first == 0 {
			first = e.Seq
		}
		if len(kept)+len(record) > room {
			kept = nil
			return errFull
		}
		kept = appendFrame(kept, record)
		return nil
	})
	if p.kept = kept; first == 0 || err != nil && !errors.Is(err, errFull) {
		return err
	}
	p.proof, err = p.source.Journal.Prove(p.source.Seal, p.stops(against, first), func(show func(uint64, []byte) error) error {
		p.Events = 0
		return p.each(func(e *events.Event, record []byte) error {
			p.Events++
			return show(e.Seq, record)
		})
	})
	return err
}

var errFull = errors.New("too many records to keep")

func appendFrame(b, record []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(b, uint32(len(record))), record...)
}

// each visits the part's events again.
func (p *part) each(visit export.Visitor) error {
	if p.kept == nil {
		return p.reread(visit)
	}
	var e events.Event
	for rest := p.kept; len(rest) > 0; {
		end := 4 + binary.LittleEndian.Uint32(rest)
		if err := e.Decode(rest[4:end]); err != nil {
			return err
		}
		if err := visit(&e, rest[4:end]); err != nil {
			return err
		}
		rest = rest[end:]
	}
	return nil
}

// reread visits the source's events, and fails unless they are the same as the last time.
func (p *part) reread(visit export.Visitor) error {
	var sum uint32
	err := p.source.Each(func(e *events.Event, record []byte) error {
		sum = crc32.Update(sum, crc32.IEEETable, record)
		return visit(e, record)
	})
	if err == nil && p.sum != nil && *p.sum != sum {
		return errors.New("events were erased while they were being exported; try again")
	}
	p.sum = &sum
	return err
}

// archive is a ZIP file on its way, with the rows of its manifest. After an error it does nothing.
type archive struct {
	zip   *zipfile.Writer
	now   time.Time
	files []zipfile.Entry
	err   error
}

func (a *archive) add(name string, write func(io.Writer) error) {
	if a.err == nil {
		var entry zipfile.Entry
		entry, a.err = a.zip.Add(name, a.now, write)
		a.files = append(a.files, entry)
	}
}

func (a *archive) addText(name, text string) { a.add(name, disk.Bytes([]byte(text))) }

func (w *Writer) fill(z *archive, parts []*part) (done Written, err error) {
	m := Manifest{Format: formatName, Version: Version, CreatedAt: z.now.Format(time.RFC3339), Program: "wakebook " + w.Version, Selection: w.Selection}
	r, versions := newReport(&w.Voice, &m, w.Key), newVersions(w.Contents)
	z.addText(keyFile, w.Key+"\n")
	for _, p := range parts {
		m.Journals = append(m.Journals, p.Part)
		r.begin(p)
		beyond := p.source.Beyond()
		p.write(z, func(e *events.Event) {
			changes := export.Changes(e)
			done.Add(e)
			r.add(e, changes)
			if w.Contents != nil {
				versions.add(e, changes, beyond(e, changes))
			}
		})
	}
	if z.err != nil {
		return done, z.err
	}
	if done.Contents, done.Withheld, err = versions.write(z); err != nil {
		return done, err
	}
	z.add(reportFile, func(out io.Writer) error { return r.write(out, versions) })

	m.Files = z.files
	manifest, err := json.MarshalIndent(&m, "", "  ")
	if err != nil {
		return done, err
	}
	manifest = append(manifest, '\n')
	signature, err := w.Sign(statement(manifest))
	if err != nil {
		return done, fmt.Errorf("sign the manifest: %w", err)
	}
	z.add(manifestFile, disk.Bytes(manifest))
	z.addText(signatureFile, signature)
	return done, z.err
}

// write adds the part's files, and shows each event to note.
func (p *part) write(z *archive, note func(*events.Event)) {
	if p.Machine != "" {
		z.addText(p.file(keyFile), p.key+"\n")
	}
	z.addText(p.file(sealFile), p.source.Seal.Text)
	var text []byte
	z.add(p.file(recordsFile), func(out io.Writer) error {
		return p.each(func(_ *events.Event, record []byte) error {
			text = appendFrame(text[:0], record)
			_, err := out.Write(text)
			return err
		})
	})
	z.add(p.file(viewFile), func(out io.Writer) error {
		return p.each(func(e *events.Event, _ []byte) (err error) {
			if text, err = export.AppendJSON(text[:0], e); err != nil {
				return &journal.Damage{Seq: e.Seq, Problem: fmt.Sprintf("event %d is malformed", e.Seq)}
			}
			note(e)
			text = append(text, '\n')
			_, err = out.Write(text)
			return err
		})
	})
	z.add(p.file(proofFile), func(out io.Writer) error {
		lines := bufio.NewWriter(out)
		for _, s := range p.proof {
			_, _ = lines.WriteString(proofLine(s)) // Flush reports it
		}
		return lines.Flush()
	})
}
