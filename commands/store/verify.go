package store

import (
	"errors"
	"fmt"
	"io"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
)

// Verification says how far to check a store.
type Verification struct {
	journal.VerifyOptions
	Content  bool // read all stored content, rather than only see that it is there
	Progress func(done, total int64)
}

// Verified is what was found.
type Verified struct {
	*journal.Report
	Contents  int      // distinct file contents that points name
	Unchecked []string // what a pass does not vouch for
}

// Run checks the journal, its seals, and the content that its points name. It writes no event.
func (v Verification) Run(j *journal.Journal) (*Verified, error) {
	store := blobs.Open(j)
	defer store.Close()
	reader, total := store.Reader(), int64(j.Reader().Acknowledged())
	seen := map[events.Hash]struct{}{}
	var lost journal.Report
	v.Visit = func(e *events.Event, _ *journal.Record) error {
		if v.Progress != nil && e.Seq%1024 == 0 {
			v.Progress(int64(e.Seq), total)
		}
		entries, _ := events.EntriesOf(e)
		for i := range entries {
			entry := &entries[i]
			if _, checked := seen[entry.Hash]; checked || entry.Kind != events.File || !entry.Held() {
				continue
			}
			seen[entry.Hash] = struct{}{}
			err := reader.Present(entry.Hash)
			if err == nil && v.Content {
				err = reader.Copy(io.Discard, blobs.Of(&entry.State))
			}
			if errors.Is(err, blobs.ErrLost) {
				lost.Add(journal.Damage{Seq: e.Seq, Problem: fmt.Sprintf("%q in %s, as of event %d: %v", entry.Path, e.Workspace, e.Seq, err)})
			} else if err != nil {
				return err
			}
		}
		return nil
	}
	report, err := j.Verify(v.VerifyOptions)
	if err != nil {
		return nil, err
	}
	for _, d := range lost.Problems {
		report.Add(d)
	}
	report.More += lost.More
	return &Verified{Report: report, Contents: len(seen), Unchecked: v.unchecked(report, len(seen))}, nil
}

func (v Verification) unchecked(r *journal.Report, contents int) (notes []string) {
	if r.Events > r.Sealed {
		notes = append(notes, fmt.Sprintf(`the last %d events are not sealed yet, so only their checksums were checked; "wakebook seal" seals them`, r.Events-r.Sealed))
	}
	if r.TornBytes > 0 {
		notes = append(notes, fmt.Sprintf("the journal ends with %d bytes of a write that never finished; the next write sets them aside", r.TornBytes))
	}
	if contents > 0 && !v.Content {
		notes = append(notes, "stored file contents were looked up but not read; --content reads them")
	}
	if v.Against == nil {
		notes = append(notes, "no seal from elsewhere was given (--against), so a log that was rewritten and signed again with this store's key would pass")
	}
	return notes
}
