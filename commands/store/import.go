// Package store holds the jobs that act on the store as a whole: import, export, verification, rebuilding, gc and forget.
package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"wakebook/commands/effects"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
	"wakebook/projections"
	"wakebook/projections/live"
	"wakebook/receipts/guardaudit"
)

// auditHost is the host that the guard audit format comes from.
const auditHost = "dsh"

// Bounds on what one imported row adds to an event, which keep it under the limit of a record.
const (
	maxField = 1024
	maxText  = 256 << 10
	maxList  = 255
)

// batchBytes is how much is appended, and synced, at a time.
const batchBytes = 2 << 20

// contentMark begins the identity of a row that has no ID of its own.
const contentMark = "#"

// Import reads a guard audit file into the journal.
type Import struct {
	Name         string // of the file, for the record
	KeepCommands bool   // a row's whole command is kept, redacted
}

// Imported is what an import did.
type Imported struct {
	guardaudit.Report
	Added, Duplicates int
}

// ErrNoRows reports a file in which nothing is a row.
var ErrNoRows = errors.New("it is not a guard audit file")

// checkRows fails if there were lines and none was a row.
func checkRows(name string, r guardaudit.Report) error {
	if r.Rows == 0 && r.Malformed > 0 {
		return fmt.Errorf("%s: %w: line %d: %s", name, ErrNoRows, r.Examples[0].Line, r.Examples[0].Reason)
	}
	return nil
}

// rowKey tells one row from another. The time and decision count too, so that a reused ID loses no row.
type rowKey [16]byte

func keyOf[S string | []byte](row, decision S, at events.Time, untimed bool) rowKey {
	var scratch [128]byte
	b := disk.AppendText(append(scratch[:0], decision...), row)
	if !untimed {
		b = binary.AppendVarint(b, int64(at)/1000)
	}
	sum := sha256.Sum256(b)
	return rowKey(sum[:])
}

// known counts the rows that the journal has. Its own verdicts count, for a copy of them may come back.
func known(j *journal.Journal) (*rowSet, error) {
	rows := new(rowSet)
	var v events.Verdict
	return rows, j.Reader().After(journal.Cursor{}, func(e *events.Event, _ *journal.Record) error {
		if key, ok := rowOf(e, &v); ok {
			rows.add(key)
		}
		return nil
	})
}

// rowOf returns the row that e stands for, or stood for until it was erased. v is for its own use.
func rowOf(e *events.Event, v *events.Verdict) (key rowKey, ok bool) {
	if e.Type == events.TypeEventErased {
		erased, _ := events.As[events.EventErased](e)
		return key, copy(key[:], erased.Row) == len(key)
	}
	decision := projections.AnswerOf(e)
	if v.Read(e) {
		if len(v.Row) > 0 {
			return keyOf(v.Row, v.Decision, e.Time, v.Untimed), true
		}
		decision = string(v.Decision)
	}
	if decision == "" {
		return key, false
	}
	return keyOf(guardaudit.RowID(e.ID), decision, e.Time, false), true
}

// A converted row has no event yet if it looked like a duplicate.
type converted struct {
	row      *guardaudit.Row
	identity string
	key      rowKey
	event    *events.Event
}

// Run adds the rows that the journal does not have. If it is interrupted, running it again adds the rest.
func (im Import) Run(j *journal.Journal, file io.Reader) (done Imported, err error) {
	if err := j.Create(); err != nil {
		return done, err
	}
	unlock, err := disk.Lock(j.LockPath("import"))
	if err != nil {
		return done, err
	}
	defer unlock()
	have, err := known(j)
	if err != nil {
		return done, err
	}
	keyed, err := j.Keyed()
	if err != nil {
		return done, err
	}
	var batch journal.Batch
	var closing errgroup.Group // compresses full segments while the next are written
	closing.SetLimit(1)
	defer func() { err = cmp.Or(err, closing.Wait()) }()
	flush := func() error {
		appended, err := j.AppendBatch(&batch)
		if batch.Reset(); err == nil && appended.Rotated {
			closing.Go(j.CloseSegments)
		}
		return err
	}
	done.Report, err = guardaudit.Read(file, guardaudit.AllFields, func(rows []guardaudit.Row) ([]converted, error) { return im.convert(j, have, rows) }, func(rows []converted) error {
		for _, row := range rows {
			// Equal rows without IDs are separate calls, and each one in the journal answers for one in the file.
			anonymous := row.row.ID == ""
			if anonymous && have.take(row.key) || !anonymous && (row.event == nil || have.has(row.key)) {
				done.Duplicates++
				continue
			}
			if done.Added++; !anonymous {
				have.add(row.key)
			} else if row.event == nil {
				row.event = im.event(keyed, row.row, row.identity)
			}
			if err := batch.Add(row.event); err != nil {
				return err
			}
		}
		if batch.Size() < batchBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = checkRows(im.Name, done.Report)
	}
	if err != nil || done.Added == 0 {
		return done, err
	}
	finished := events.ImportFinished{Format: "guard-audit", File: events.Redact(im.Name), Imported: done.Added, Duplicates: done.Duplicates, Malformed: done.Malformed}
	if err := cmp.Or(batch.Add(events.New(events.Origin{}, finished)), flush(), closing.Wait()); err != nil {
		return done, err
	}
	if _, err := j.Seal(); err != nil {
		return done, err
	}
	// Otherwise the next hook would have to read all that was added.
	_, err = live.Load(j)
	return done, err
}

// convert does the costly part, redacting and encoding, only for rows that are new.
func (im Import) convert(j *journal.Journal, have *rowSet, rows []guardaudit.Row) ([]converted, error) {
	keyed, err := j.Keyed()
	if err != nil {
		return nil, err
	}
	out := make([]converted, len(rows))
	for i := range rows {
		row := &rows[i]
		identity := row.ID
		if identity == "" || len(identity) > maxField {
			row.Line = 0
			identity = contentMark + hex.EncodeToString(events.CommandHash(keyed.Sum(sha256.Sum256(fmt.Append(nil, *row)))))
		}
		out[i] = converted{row: row, identity: identity, key: keyOf(identity, row.Decision, events.TimeOf(row.Time), row.Time.IsZero())}
		if !have.has(out[i].key) {
			out[i].event = im.event(keyed, out[i].row, out[i].identity)
		}
	}
	return out, nil
}

func (im Import) event(keyed *journal.Keyed, row *guardaudit.Row, identity string) *events.Event {
	judged := events.CallJudged{
		Decision: row.Decision, Findings: row.Findings[:min(len(row.Findings), maxList)], Row: identity, Untimed: row.Time.IsZero(),
		Tool:    kept(strings.TrimSuffix(row.Op, "-pre-execute"), maxField),
		Preview: kept(effects.Preview(effects.Call{Kind: effects.PowerShell, Command: row.CommandPreview}), maxField),
		Policy:  kept(row.PolicyVersion, maxField), Status: kept(row.Status, maxField), Risk: kept(row.Risk, maxField),
	}
	for _, target := range row.Targets[:min(len(row.Targets), maxList)] {
		judged.Paths = append(judged.Paths, kept(target, maxField))
	}
	if im.KeepCommands {
		judged.Command = kept(row.Command, maxText)
	}
	var plain events.Hash
	if len(row.CommandSHA256) == hex.EncodedLen(len(plain)) {
		if _, err := hex.Decode(plain[:], []byte(row.CommandSHA256)); err == nil {
			judged.CommandHash = events.CommandHash(keyed.Sum(plain))
		}
	}
	e := events.New(originOf(row), &judged)
	if !judged.Untimed {
		e.Time = events.TimeOf(row.Time)
	}
	return e
}

func originOf(row *guardaudit.Row) events.Origin {
	return events.Origin{Workspace: events.Cut(row.Cwd, 4*maxField), Host: auditHost, Call: events.Cut(row.CallID, maxField)}
}

func kept(text string, limit int) string { return events.Cut(events.Redact(text), limit) }
