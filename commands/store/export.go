package store

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"wakebook/commands/points"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
	"wakebook/replay/bundle"
	"wakebook/replay/export"
)

// Export writes events out of the store: as a bundle that a stranger can verify, or as lines for other tools.
type Export struct {
	export.Stream
	// Sources are this store's journal, or the mirrors of a team's machines.
	Sources   []*export.Source
	Workspace string // for the record
	File      string // for the record; empty for standard output

	// The rest is for a bundle.
	Selection bundle.Selection
	Against   []journal.Seal
	Content   bool
}

// Exported is what an export wrote.
type Exported struct {
	bundle.Written
	Seal    journal.Seal // this store's; zero if it could not be sealed, or there was no need
	Key     string       // that signed a bundle
	Damaged journal.Report
	// Unsealed is why the store could not be sealed first. A read-only copy can be exported all the same.
	Unsealed error
}

// Write seals the journal and writes the sealed events that the sources choose.
func (x Export) Write(j *journal.Journal, w io.Writer) (done Exported, err error) {
	signs := x.Format == export.Bundle
	if j.Exists() || slices.ContainsFunc(x.Sources, func(s *export.Source) bool { return s.Machine != "" }) {
		done.Seal, done.Unsealed = j.Seal()
	}
	if signs && done.Unsealed != nil {
		if done.Seal, err = j.LatestSeal(); err != nil {
			return done, done.Unsealed
		}
	}
	if signs && done.Seal.Text != "" {
		// The latest seal may be older than the key, and a bundle has only one.
		body, _, _ := strings.Cut(done.Seal.Text, "\n\n")
		if done.Seal.Text, done.Key, err = j.Sign(body + "\n"); err != nil {
			return done, err
		}
	}
	sources, err := x.sealed(&done)
	if err != nil {
		return done, err
	}
	if signs {
		err = x.bundle(j, w, sources, &done)
	} else {
		done.Counts, err = x.Stream.Write(w, sources)
	}
	return done, err
}

// sealed gives each source its seal, and returns those that have anything to export.
func (x Export) sealed(done *Exported) (sources []*export.Source, err error) {
	reported := map[journal.Damage]bool{} // a bundle passes each place several times
	for _, s := range x.Sources {
		if s.Seal = done.Seal; s.Machine != "" {
			if s.Seal, err = s.Journal.LatestSeal(); errors.Is(err, journal.ErrUnsealed) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		// A journal that is shorter than one already seen has been replaced, and what was added to it would be skipped.
		if last := max(s.Seal.Size, s.Journal.Reader().Acknowledged()); s.After > last {
			return nil, fmt.Errorf("cannot go on after event %d: the journal ends at event %d", s.After, last)
		}
		s.OnDamage = func(d journal.Damage) {
			if !reported[d] && done.Damaged.More == 0 {
				reported[d] = true
				done.Damaged.Add(d)
			}
		}
		if s.Journal.Exists() {
			sources = append(sources, s)
		}
	}
	return sources, nil
}

func (x Export) bundle(j *journal.Journal, w io.Writer, sources []*export.Source, done *Exported) (err error) {
	defer j.Share(upkeepLock)() // records must not be erased between one pass and the next
	writer := bundle.Writer{
		Voice: x.Voice, Selection: x.Selection, Sources: sources, Against: x.Against, Key: done.Key,
		Sign: func(text string) (string, error) {
			signed, _, err := j.Sign(text)
			return signed, err
		},
	}
	for _, kept := range x.Against {
		if !slices.ContainsFunc(sources, func(s *export.Source) bool { return s.Seal.Origin == kept.Origin && s.Seal.Size >= kept.Size }) {
			return fmt.Errorf("the given seal covers %d events of %s, which this store does not hold", kept.Size, kept.Origin)
		}
	}
	for _, s := range sources {
		s.Explained = true
		if x.Content && s.Machine == "" {
			release := points.NewRelease(j, s.Views, s.Query.Path)
			defer func() {
				for _, path := range release.Lost {
					done.Damaged.Add(journal.Damage{Problem: fmt.Sprintf("%q: %v", path, blobs.ErrLost)})
				}
				release.Close()
			}()
			writer.Contents = release
		}
	}
	done.Written, err = writer.Write(w)
	return err
}

// Record appends the event that says an export has left the store.
func (x Export) Record(j *journal.Journal, done Exported) error {
	if done.Seal.Text == "" || done.Unsealed != nil || x.idle(done) {
		return nil
	}
	if x.Format == export.Bundle {
		if err := j.NoteGiven(done.Seal); err != nil {
			return err
		}
	}
	written := events.ExportWritten{Format: string(x.Format), File: events.Redact(x.File), Events: done.Events, Through: done.Seal.Size}
	return j.Append(events.New(events.Origin{Workspace: x.Workspace}, written))
}

// idle reports whether a resumed export found nothing new but the record of the last one. To record that would never end.
func (x Export) idle(done Exported) bool {
	return done.Events == done.Exports && slices.ContainsFunc(x.Sources, func(s *export.Source) bool { return s.After > 0 })
}
