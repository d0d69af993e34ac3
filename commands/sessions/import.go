package sessions

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
	"wakebook/projections/live"
	"wakebook/receipts"
)

// Scribe redacts and bounds what a log tells, as hooks do. One is used by one goroutine.
type Scribe interface {
	Call(workspace, dir string, call *receipts.Call) events.CallImported
	Receipt(workspace string, load events.InstructionLoaded) events.InstructionLoaded
}

// Import adds to the journal what hosts' logs tell and it lacks.
type Import struct {
	NewScribe func(*live.State) Scribe
	Workspace string // if set, only its sessions are taken
	// Progress, if set, hears how many bytes of logs are done.
	Progress func(done, total int64)
}

// Imported is what an import did. A record is a start, a call, a receipt or a compaction.
type Imported struct {
	Sessions, Subagents, Calls, Amended, Receipts, Compactions int // records that were added

	Duplicates int // records that the journal had
	Forgotten  int // records of forgotten sessions
	Deferred   int // records so new that a hook may yet tell of them
	Malformed  int // lines

	Logs, Unchanged, Torn int
	BadLines              []Problem // the first of each log
	Problems              []Problem
}

// Added returns how many records were added.
func (d *Imported) Added() int {
	return d.Sessions + d.Subagents + d.Calls + d.Amended + d.Receipts + d.Compactions
}

func (d *Imported) merge(o *Imported) {
	d.Sessions, d.Subagents, d.Calls, d.Amended = d.Sessions+o.Sessions, d.Subagents+o.Subagents, d.Calls+o.Calls, d.Amended+o.Amended
	d.Receipts, d.Compactions, d.Duplicates, d.Forgotten = d.Receipts+o.Receipts, d.Compactions+o.Compactions, d.Duplicates+o.Duplicates, d.Forgotten+o.Forgotten
	d.Malformed, d.Logs, d.Unchanged, d.Torn = d.Malformed+o.Malformed, d.Logs+o.Logs, d.Unchanged+o.Unchanged, d.Torn+o.Torn
	d.Deferred += o.Deferred
	d.BadLines, d.Problems = append(d.BadLines, o.BadLines...), append(d.Problems, o.Problems...)
}

// maxReaders bounds how many logs are read at once, and so the memory.
const maxReaders = 4

// Run imports the logs. If it is interrupted, running it again adds the rest. The caller holds off forget.
func (im Import) Run(j *journal.Journal, logs []Log) (done Imported, err error) {
	if len(logs) == 0 {
		return done, nil
	}
	if err := j.Create(); err != nil {
		return done, err
	}
	unlock, err := disk.Lock(j.LockPath("import"))
	if err != nil {
		return done, err
	}
	defer unlock()
	began, before := events.Now(), j.Reader().Acknowledged()
	have, err := loadKnown(j)
	if err != nil {
		return done, err
	}
	state, err := live.Load(j)
	if err != nil {
		return done, err
	}
	var total, finished int64
	for i := range logs {
		total += logs[i].Size
	}
	var next atomic.Int64
	var mu sync.Mutex
	var readers errgroup.Group
	for range min(maxReaders, runtime.GOMAXPROCS(0), len(logs)) {
		r := &reader{j: j, have: have, scribe: im.NewScribe(state), only: im.Workspace, began: began}
		readers.Go(func() error {
			r.keyed, r.err = j.Keyed()
			for i := next.Add(1) - 1; i < int64(len(logs)) && r.err == nil; i = next.Add(1) - 1 {
				one := r.read(&logs[i])
				mu.Lock()
				done.merge(one)
				if finished += logs[i].Size; im.Progress != nil {
					im.Progress(finished, total)
				}
				mu.Unlock()
			}
			r.flush()
			return r.err
		})
	}
	err = readers.Wait()
	for _, problems := range [][]Problem{done.BadLines, done.Problems} {
		slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.File, b.File) })
	}
	if err != nil || j.Reader().Acknowledged() == before {
		return done, err
	}
	if done.Added() > 0 {
		err = j.Append(events.New(events.Origin{}, events.ImportFinished{
			Format: "sessions", Imported: done.Added(), Duplicates: done.Duplicates, Malformed: done.Malformed,
		}))
	}
	var refresh errgroup.Group
	refresh.Go(state.Refresh) // otherwise the next hook would have to read all that was added
	if err == nil {
		_, err = j.Seal()
	}
	return done, cmp.Or(err, refresh.Wait())
}
