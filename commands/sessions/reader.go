package sessions

import (
	"cmp"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/receipts/transcript"
)

// batchBytes is how much is appended, and synced, at a time.
const batchBytes = 2 << 20

// maxPath bounds a path that comes from a log.
const maxPath = 4096

// A reader imports one log after another.
type reader struct {
	j      *journal.Journal
	keyed  *journal.Keyed
	have   *known
	scribe Scribe
	only   string
	began  events.Time

	batch journal.Batch
	err   error // of the journal; it ends the import

	log      *Log
	done     *Imported
	head     *transcript.Head
	origin   events.Origin
	skipped  int  // records that are neither added nor duplicates
	partial  bool // some are left for another import
	excluded bool
	buried   bool
}

func (r *reader) read(log *Log) *Imported {
	r.log, r.done, r.skipped, r.partial = log, &Imported{Logs: 1}, 0, false
	if r.enter(&log.Head); r.excluded {
		return new(Imported)
	}
	origin, buried := r.origin, r.buried
	last, seen := r.have.read[log.Path]
	if seen && last.Size == log.Size && last.Modified == log.Modified.UnixNano() {
		r.done.Unchanged, r.done.Duplicates, r.done.Malformed = 1, last.Records, last.Malformed
		return r.done
	}
	got, err := readAhead(log, last.Resume, r.take)
	r.done.Duplicates, r.done.Malformed = max(0, got.Records-r.done.Added()-r.skipped), got.Malformed
	if got.Torn {
		r.done.Torn++
	}
	if got.FirstBad != nil {
		r.done.BadLines = []Problem{{log.Path, got.FirstBad}}
	}
	switch {
	case err != nil:
		r.done.Problems = []Problem{{log.Path, err}}
	case r.partial || buried: // a forgotten session's file must not be named again
	case !seen || last.Size != log.Size || last.Resume != got.Resume || r.done.Added() > 0:
		r.add(origin, events.Now(), events.TranscriptRead{
			File: log.Path, Size: log.Size, Modified: log.Modified.UnixNano(), Records: got.Records, Malformed: got.Malformed, Resume: got.Resume,
		})
	}
	return r.done
}

// readAhead is log.Read with the parsing in a goroutine of its own, so that one large log uses two cores.
func readAhead(log *Log, from events.LogPlace, visit func(*transcript.Record) bool) (got transcript.Reading, err error) {
	const maxRecords, maxBytes = 256, 1 << 20
	runs := make(chan []*transcript.Record)
	var unwanted atomic.Bool
	go func() {
		defer close(runs)
		var run []*transcript.Record
		size := 0
		got, err = log.Read(from, func(rec *transcript.Record) bool {
			if run, size = append(run, rec), size+rec.Size; len(run) == maxRecords || size > maxBytes {
				if runs <- run; size > 2*maxBytes {
					runs <- nil // waits until a long line has been let go
				}
				run, size = nil, 0
			}
			return !unwanted.Load()
		})
		runs <- run
	}()
	for run := range runs {
		for _, rec := range run {
			if !unwanted.Load() && !visit(rec) {
				unwanted.Store(true)
			}
		}
	}
	return got, err
}

// enter works out whose records follow.
func (r *reader) enter(head *transcript.Head) {
	r.head = head
	r.origin = events.Origin{Host: r.log.Format.Name(), Session: head.Session, Subagent: head.Subagent, Workspace: r.have.workspaces[head.Session]}
	if r.origin.Workspace == "" && len(head.Cwd) <= maxPath {
		r.origin.Workspace = Workspace(head)
	}
	r.buried = r.have.forgotten[r.keyed.Session(head.Session)]
	r.excluded = r.only != "" && r.only != r.origin.Workspace
}

// racing reports whether a hook may have recorded something since the journal was read, or may be about to.
func (r *reader) racing(rec *transcript.Record) bool {
	const hookTime = 10 * time.Second
	age := r.began.Sub(rec.Time)
	open := rec.Call != nil && rec.Call.Result.Outcome == ""
	return rec.Time <= events.Now() && (age < 0 || open && age < hookTime)
}

func (r *reader) take(rec *transcript.Record) bool {
	if rec.Head != r.head {
		r.enter(rec.Head)
	}
	switch o, n := r.origin, max(1, len(rec.Loads)); {
	case r.buried:
		r.skipped, r.done.Forgotten = r.skipped+n, r.done.Forgotten+n
	case r.excluded:
		r.skipped, r.partial = r.skipped+n, true
	case r.racing(rec):
		r.skipped, r.done.Deferred, r.partial = r.skipped+n, r.done.Deferred+n, true
	case rec.Call != nil:
		r.call(rec.Time, rec.Call)
	case rec.Loads != nil || rec.Whole:
		r.loads(rec)
	case rec.Compacted != nil:
		if own := o.CompactionFact(rec.Time); !r.have.heard(o, o.CompactionFact(0), rec.Time, false) && r.have.claim(own, own, told) == 0 {
			r.done.Compactions += r.add(o, rec.Time, events.SessionCompacted{Imported: true, Trigger: rec.Compacted.Trigger})
		}
	case r.have.claim(o.StartFact(), o.StartFact(), told) == 0:
		count := &r.done.Sessions
		if o.Subagent != "" {
			count = &r.done.Subagents
		}
		*count += r.add(o, rec.Time, events.SessionImported{Transcript: r.log.Path, Version: rec.Version, Parent: rec.Parent})
	}
	return r.err == nil
}

func (r *reader) loads(rec *transcript.Record) {
	o := r.origin
	for i, load := range rec.Loads {
		rec.Loads[i] = r.scribe.Receipt(o.Workspace, load)
		rec.Loads[i].Imported = true
	}
	var gone []events.InstructionLoaded
	if rec.Whole {
		gone = r.have.gone(o, rec.Time, rec.Loads)
	}
	r.skipped -= len(gone) // the log has no record of its own for these
	for _, load := range r.have.newLoads(o, rec.Time, append(rec.Loads, gone...), rec.Whole) {
		r.have.track(o, rec.Time, &load)
		r.done.Receipts += r.add(o, rec.Time, load)
	}
}

func (r *reader) call(at events.Time, call *transcript.Call) {
	o := r.origin
	o.Call = call.ID
	has := told | ofResult(call.Result.Outcome, call.Result.ExitCode)
	switch had := r.have.claim(o.CallFact(at), o.CallFact(0), has); {
	case had&told == 0:
		described := r.scribe.Call(o.Workspace, r.dirOf(call), &call.Call)
		described.CallResult = call.Result
		r.done.Calls += r.add(o, at, &described)
	case has&^had != 0:
		r.done.Amended += r.add(o, at, events.CallAmended{Tool: events.Cut(call.Tool, maxPath), CallResult: call.Result})
	}
}

// dirOf returns where a call ran, as the system that wrote the log would spell it.
func (r *reader) dirOf(call *transcript.Call) string {
	switch dir := events.Cut(call.Dir, maxPath); {
	case dir == "" || dir == r.head.Cwd:
		return cmp.Or(r.head.Cwd, r.origin.Workspace)
	case filepath.IsAbs(dir) || strings.HasPrefix(dir, "/") || strings.Contains(dir, `:\`):
		return dir
	default:
		return filepath.Join(r.head.Cwd, dir)
	}
}

// add puts an event in the batch, and returns how many it added.
func (r *reader) add(o events.Origin, at events.Time, payload events.Payload) int {
	if r.err != nil {
		return 0
	}
	e := events.New(o, payload)
	e.Time = at
	if r.err = r.batch.Add(e); r.err != nil {
		return 0
	}
	// The receipts of one record share a name, so a batch does not end among them.
	if r.batch.Size() >= batchBytes && e.Type != events.TypeInstructionLoaded || r.batch.Size() >= 4*batchBytes {
		r.flush()
	}
	return 1
}

func (r *reader) flush() {
	if r.err != nil || r.batch.Len() == 0 {
		return
	}
	var appended journal.Appended
	appended, r.err = r.j.AppendBatch(&r.batch)
	if r.batch.Reset(); appended.Rotated {
		r.err = r.j.CloseSegments()
	}
}
