package projections

import (
	"wakebook/events"
	"wakebook/journal"
)

// A query about the past seldom needs a replay. Most rows never change and have an event's number in their
// key, so the later ones can be hidden. The rows that do change are also kept as they stood at the end of each
// epoch, and the events since then are folded again, in a transaction that is never committed.
const epochSize = chunkRows

func epochOf(seq uint64) uint64 { return seq / epochSize }

// A dated table keeps each row's last state in every epoch that changed it.
type dated[T any] struct {
	table[T]
	versions bucket // by the digest of the key, and the epoch
}

func (d *dated[T]) flushIn(epoch uint64) {
	d.flushTo(func(key string, value []byte) {
		d.versions.put([]byte(digest(key)+number(epoch)), append([]byte(nil), value...))
	})
}

// rewind makes the table what it was when an epoch began.
func (d *dated[T]) rewind(epoch uint64) {
	d.earlier = func(key string) []byte {
		for _, value := range d.versions.backward(digest(key), epoch) {
			return value
		}
		return nil
	}
}

// recall runs a query as of an event, and reports false if that takes a replay. It spoils the transaction.
func (s *Store) recall(v *view, through uint64, query func(*view)) (sure bool) {
	through = min(through, v.cursor.Seq)
	epoch := epochOf(through)
	if v.damaged || v.moved != 0 && epochOf(v.moved) >= epoch {
		return false
	}
	sure = true
	doubt := func() { sure = false }
	scan := func(spans []span, q *LogQuery, fold func(*events.Event)) {
		if s.read(spans, q, func(e *events.Event, _ *journal.Record) error { fold(e); return nil }) != nil || s.Damaged {
			doubt()
		}
	}
	tidying := &LogQuery{Types: []string{"hygiene", string(events.TypeWorkspaceMoved)}}

	v.epoch, v.cursor, s.Damaged = epoch, journal.Cursor{Seq: through}, false
	tidied := v.spans(func(z *zone) bool { return z.mayMatch(tidying) })
	v.sessions.rewind(epoch)
	v.workspaces.rewind(epoch)
	v.audit.heads.before = max(epoch*epochSize, 1)
	v.history.later = func(seq uint64) {
		if seq > through {
			doubt()
		}
	}
	var verdict events.Verdict
	scan([]span{{First: max(epoch*epochSize, 1), Last: through}}, &LogQuery{}, func(e *events.Event) { v.foldRecallable(e, &verdict) })
	v.audit.flush()
	for _, b := range []*bucket{&v.audit.heads, &v.points.byWorkspace.bucket, &v.points.expiries, &v.history.changes.bucket, &v.receipts.rows.bucket, &v.receipts.files.bucket} {
		b.before = through + 1
	}
	for _, b := range []*bucket{
		&v.sessions.bucket, &v.workspaces.bucket, &v.history.deeds.bucket, &v.history.undos.bucket,
		&v.questions.bucket, &v.receipts.agents.bucket,
	} {
		b.onRead = doubt
	}

	// Hygiene has few events, so they are folded from the start if it is asked about.
	folded := false
	v.hygiene = newHygiene(func(name string) bucket {
		b, err := v.tx.CreateBucket([]byte("past " + name))
		check(err)
		return bucket{b: b, onRead: func() {
			if !folded {
				folded = true
				scan(tidied, tidying, v.hygiene.fold)
				v.hygiene.flush()
				v.hygiene.provenance.onRead = doubt
			}
		}}
	})
	v.hygiene.provenance.onRead = func() {
		if !folded {
			doubt()
		}
	}
	query(v)
	return sure
}
