package projections

import (
	"encoding/binary"
	"errors"

	bolt "go.etcd.io/bbolt"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// version changes whenever a fold or a row's form does.
const version = 10

// Amounts of journal, in bytes.
const (
	saveAfter   = 32 << 10 // less than this is folded again by each query
	commitEvery = 16 << 20 // bounds the memory of a long fold
)

var errOutdated = errors.New("the projections are of another version")

// view is every projection within one transaction.
type view struct {
	open func() (*bolt.DB, error)
	db   *bolt.DB
	tx   *bolt.Tx

	cursor  journal.Cursor
	damaged bool
	moved   uint64 // the last workspace.moved event
	epoch   uint64 // of the last event
	unsaved int

	meta       bucket
	audit      auditLog
	zones      zones
	points     pointIndex
	history    history
	receipts   receiptIndex
	hygiene    hygiene
	sessions   dated[Session]
	workspaces dated[Workspace]
	questions  table[Question]
}

var stateKey = []byte("state")

func (v *view) begin(fresh bool) (err error) {
	if v.db, err = v.open(); err != nil {
		return err
	}
	if v.tx, err = v.db.Begin(true); err != nil {
		return err
	}
	open := func(name string) bucket {
		b := v.tx.Bucket([]byte(name))
		if fresh {
			b, err = v.tx.CreateBucket([]byte(name))
			check(err)
		}
		if b == nil {
			panic(errOutdated)
		}
		b.FillPercent = 0.9 // keys mostly arrive in order
		return bucket{b: b}
	}
	v.meta = open("meta")
	v.audit = auditLog{heads: open("audit"), rows: open("auditRows")}
	v.zones = zones{bucket: open("zones")}
	v.points = pointIndex{byWorkspace: newTable[Point](open("points")), expiries: open("expiries")}
	v.history = history{
		changes: newTable[Change](open("changes")), deeds: newTable[deed](open("deeds")),
		undos: newTable[events.Reverted](open("undos")), calls: newTable[Call](open("calls")),
	}
	v.hygiene = newHygiene(open)
	v.receipts = newReceiptIndex(open)
	v.sessions = dated[Session]{newTable[Session](open("sessions")), open("sessionVersions")}
	v.workspaces = dated[Workspace]{newTable[Workspace](open("workspaces")), open("workspaceVersions")}
	v.questions = newTable[Question](open("questions"))
	if v.unsaved = 0; fresh {
		return nil
	}
	state := disk.Fields{Rest: v.meta.get(stateKey)}
	if state.Uint() != version {
		return errOutdated
	}
	v.damaged, v.cursor = state.Uint() != 0, journal.ReadCursor(&state)
	v.moved, v.epoch = state.Uint(), epochOf(v.cursor.Seq)
	return nil
}

func (v *view) close() {
	if v.tx != nil {
		_ = v.tx.Rollback() // fails only after a commit
	}
	if v.db != nil {
		v.db.Close()
	}
	v.db, v.tx = nil, nil
}

// flush puts what the folds hold in memory into the transaction.
func (v *view) flush() {
	v.audit.flush()
	v.zones.flush()
	v.points.flush()
	v.history.flush()
	v.hygiene.flush()
	v.receipts.flush()
	v.flushDated()
	v.questions.flush()
	state := []byte{version, 0}
	if v.damaged {
		state[1] = 1
	}
	v.meta.put(stateKey, binary.AppendUvarint(v.cursor.Append(state), v.moved))
}

func (v *view) flushDated() {
	v.sessions.flushIn(v.epoch)
	v.workspaces.flushIn(v.epoch)
}

func (s *Store) catchUp(v *view, fresh bool) error {
	r := s.j.Reader()
	r.OnDamage = func(journal.Damage) { v.damaged = true }
	from, to := v.cursor.Seq, r.Acknowledged()
	before := uint64(0)
	if s.replaying {
		before, to = s.before, s.before
	}
	var verdict events.Verdict
	return r.After(v.cursor, func(e *events.Event, rec *journal.Record) error {
		if before != 0 && e.Seq >= before {
			return journal.Stop
		}
		if e.Type == events.TypeForgetFinished && !fresh {
			return errOutdated // events that were folded have been erased
		}
		v.fold(e, &verdict)
		if v.cursor = rec.Cursor; s.also != nil {
			s.also.Fold(e, rec)
		}
		if s.Progress != nil && e.Seq%zoneSize == 0 {
			s.Progress(int64(e.Seq-from), int64(to-from))
		}
		if v.unsaved += len(rec.Bytes); v.unsaved < commitEvery {
			return nil
		}
		v.flush()
		if err := v.tx.Commit(); err != nil {
			return err
		}
		v.close() // or every page that the fold has read would stay in this process's memory
		err := v.begin(false)
		v.unsaved = saveAfter + 1 // so that the rest is saved too
		return err
	})
}

func (v *view) fold(e *events.Event, verdict *events.Verdict) {
	if epoch := epochOf(e.Seq); epoch != v.epoch {
		v.flushDated()
		v.epoch = epoch
	}
	if v.zones.fold(e); v.foldRecallable(e, verdict) {
		v.hygiene.fold(e)
	}
}

// foldRecallable is the part of a fold that a view of the past repeats. It reports false for an imported verdict.
func (v *view) foldRecallable(e *events.Event, verdict *events.Verdict) bool {
	judged := verdict.Read(e)
	if judged {
		v.audit.add(e, verdict)
		if len(verdict.Row) > 0 {
			return false // imported history says nothing of this machine's workspaces
		}
	} else if answer := AnswerOf(e); answer != "" {
		v.audit.add(e, &events.Verdict{Decision: []byte(answer)})
	}
	v.foldHistory(e)
	v.foldQuestions(e, judged && string(verdict.Decision) == events.ApprovalRequested)
	if e.Workspace != "" {
		w := v.workspaces.edit(digest(e.Workspace))
		if w.fold(e); judged {
			w.Decisions[decisionIndex(verdict.Decision)]++
		}
	}
	if e.Session != "" && !events.AboutSession(e) {
		v.foldSession(e)
		v.receipts.fold(e)
	}
	return true
}
