package store

import (
	"bufio"
	"fmt"
	"io"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
)

// Export writes events as JSON Lines. It reads the journal itself, never a projection.
type Export struct {
	Query    projections.LogQuery
	File     string // for the record; empty for standard output
	Progress func(done, total int64)
}

// Exported is what an export wrote.
type Exported struct {
	Events  int
	Seal    journal.Seal // covers every event written; zero if Unsealed is set
	Damaged journal.Report
	// Unsealed is why the store could not be sealed first. A read-only copy can be exported all the same.
	Unsealed error
}

// Write seals the journal and writes the sealed events that the query chooses.
func (x Export) Write(j *journal.Journal, w io.Writer) (done Exported, err error) {
	if !j.Exists() {
		return done, nil
	}
	done.Seal, done.Unsealed = j.Seal()
	r, out := j.Reader(), bufio.NewWriterSize(w, 256<<10)
	r.OnDamage = done.Damaged.Add
	var line []byte
	err = r.After(journal.Cursor{}, func(e *events.Event, _ *journal.Record) error {
		if done.Unsealed == nil && e.Seq > done.Seal.Size {
			return journal.Stop
		}
		if x.Progress != nil && e.Seq%1024 == 0 {
			x.Progress(int64(e.Seq), int64(r.Acknowledged()))
		}
		if !x.Query.Takes(e) {
			return nil
		}
		var err error
		if line, err = e.AppendJSON(line[:0]); err != nil {
			done.Damaged.Add(journal.Damage{Seq: e.Seq, Problem: fmt.Sprintf("event %d is malformed", e.Seq)})
			return nil
		}
		done.Events++
		line = append(line, '\n')
		_, err = out.Write(line)
		return err
	})
	if err != nil {
		return done, err
	}
	return done, out.Flush()
}

// Record appends the event that says an export has left the store.
func (x Export) Record(j *journal.Journal, done Exported) error {
	if done.Seal.Text == "" {
		return nil
	}
	written := events.ExportWritten{Format: "jsonl", File: events.Redact(x.File), Events: done.Events, Through: done.Seal.Size}
	return j.Append(events.New(events.Origin{Workspace: x.Query.Workspace}, written))
}
