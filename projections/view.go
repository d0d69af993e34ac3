package projections

import (
	"errors"

	bolt "go.etcd.io/bbolt"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// version changes whenever a fold or a row's form does.
const version = 5

// Amounts of journal, in bytes.
const (
	saveAfter   = 32 << 10 // less than this is folded again by each query
	commitEvery = 64 << 20 // bounds the memory of a long fold
)

var errOutdated = errors.New("the projections are of another version")

// view is every projection within one transaction.
type view struct {
	db *bolt.DB
	tx *bolt.Tx

	cursor  journal.Cursor
	damaged bool
	unsaved int

	meta       bucket
	audit      auditLog
	zones      zones
	points     pointIndex
	history    history
	receipts   receiptIndex
	hygiene    hygiene
	sessions   table[Session]
	workspaces table[Workspace]
	questions  table[Question]
}

var stateKey = []byte("state")

func (v *view) begin(fresh bool) (err error) {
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
		return bucket{b}
	}
	v.meta = open("meta")
	v.audit = auditLog{heads: open("audit"), rows: open("auditRows")}
	v.zones = zones{bucket: open("zones")}
	v.points = pointIndex{byWorkspace: newTable[Point](open("points")), byID: newTable[string](open("pointIDs"))}
	v.history = history{newTable[Change](open("changes")), newTable[deed](open("deeds")), newTable[events.Reverted](open("undos")), newTable[Call](open("calls"))}
	v.hygiene = newHygiene(open)
	v.receipts = newReceiptIndex(open)
	v.sessions = newTable[Session](open("sessions"))
	v.workspaces = newTable[Workspace](open("workspaces"))
	v.questions = newTable[Question](open("questions"))
	if v.unsaved = 0; fresh {
		return nil
	}
	state := disk.Fields{Rest: v.meta.get(stateKey)}
	if state.Uint() != version {
		return errOutdated
	}
	v.damaged, v.cursor = state.Uint() != 0, journal.ReadCursor(&state)
	return nil
}

func (v *view) close() {
	if v.tx != nil {
		_ = v.tx.Rollback() // fails only after a commit
	}
	v.db.Close()
}

// flush puts what the folds hold in memory into the transaction.
func (v *view) flush() {
	v.audit.flush()
	v.zones.flush()
	v.points.flush()
	v.history.flush()
	v.hygiene.flush()
	v.receipts.flush()
	v.sessions.flush()
	v.workspaces.flush()
	v.questions.flush()
	state := []byte{version, 0}
	if v.damaged {
		state[1] = 1
	}
	v.meta.put(stateKey, v.cursor.Append(state))
}

func (s *Store) catchUp(v *view, fresh bool) error {
	r := s.j.Reader()
	r.OnDamage = func(journal.Damage) { v.damaged = true }
	from, to := v.cursor.Seq, r.Acknowledged()
	if s.before != 0 {
		to = s.before
	}
	var verdict events.Verdict
	return r.After(v.cursor, func(e *events.Event, rec *journal.Record) error {
		if s.before != 0 && e.Seq >= s.before {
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
		err := v.begin(false)
		v.unsaved = saveAfter + 1 // so that the rest is saved too
		return err
	})
}

func (v *view) fold(e *events.Event, verdict *events.Verdict) {
	v.zones.fold(e)
	judged := verdict.Read(e)
	if judged {
		v.audit.add(e.Time, &e.Origin, verdict)
		if len(verdict.Row) > 0 {
			return // imported history says nothing of this machine's workspaces
		}
	} else if answer := AnswerOf(e); answer != "" {
		v.audit.add(e.Time, &e.Origin, &events.Verdict{Decision: []byte(answer)})
	}
	v.foldHistory(e)
	v.foldQuestions(e, judged && string(verdict.Decision) == events.ApprovalRequested)
	v.hygiene.fold(e)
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
}
