package store

import (
	"fmt"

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
	Contents  int // distinct file contents that points name, apart from those dropped
	Dropped   int // contents that gc or forget gave up
	Erasures  []Erasure
	Unchecked []string // what a pass does not vouch for
}

// Erasure is a forget that the journal records.
type Erasure struct {
	events.ForgetStarted
	Seq      uint64
	Time     events.Time
	Finished bool
}

// Run checks the journal, its seals, and the content that its points name. It writes no event, and waits for any gc or forget.
func (v Verification) Run(j *journal.Journal) (*Verified, error) {
	defer j.Share(upkeepLock)()
	store := blobs.Open(j)
	defer store.Close()
	found, total := new(Verified), int64(j.Reader().Acknowledged())
	content := newContentCheck(store.Reader(), v.Content)
	v.Visit = func(e *events.Event, _ *journal.Record) error {
		if v.Progress != nil && e.Seq%1024 == 0 {
			v.Progress(int64(e.Seq), total)
		}
		switch n := len(found.Erasures); e.Type {
		case events.TypeForgetStarted:
			started, _ := events.As[events.ForgetStarted](e)
			found.Erasures = append(found.Erasures, Erasure{ForgetStarted: started, Seq: e.Seq, Time: e.Time})
		case events.TypeForgetFinished:
			if n > 0 {
				found.Erasures[n-1].Finished = true
			}
		case events.TypePointListed, events.TypePointTaken, events.TypeContentDropped:
			if !j.IsMirror() { // which has no contents
				return content.visit(e)
			}
		}
		return nil
	}
	var err error
	if found.Report, err = j.Verify(v.VerifyOptions); err != nil {
		return nil, err
	}
	if err := content.report(j, found.Report); err != nil {
		return nil, err
	}
	found.Contents, found.Dropped = content.seen.size, content.dropped
	found.Unchecked = v.unchecked(found.Report, found.Contents)
	return found, nil
}

func (v Verification) unchecked(r *journal.Report, contents int) (notes []string) {
	if r.Events > r.Sealed {
		notes = append(notes, unsealed(r.Events-r.Sealed))
	}
	if r.TornBytes > 0 {
		notes = append(notes, fmt.Sprintf("the journal ends with %d bytes of a write that never finished; the next write sets them aside", r.TornBytes))
	}
	if contents > 0 && !v.Content {
		notes = append(notes, "stored file contents were looked up but not read; --content reads them")
	}
	if r.Erased > 0 {
		notes = append(notes, "what is left of erased events is vouched for only by seals made since they were erased")
	}
	if v.Against == nil {
		notes = append(notes, "no seal from elsewhere was given (--against), so a log that was rewritten and signed again with this store's key would pass")
	}
	return notes
}

func unsealed(n uint64) string {
	if n == 1 {
		return `the last event is not sealed yet, so only its checksum was checked; "wakebook seal" seals it`
	}
	return fmt.Sprintf(`the last %d events are not sealed yet, so only their checksums were checked; "wakebook seal" seals them`, n)
}
