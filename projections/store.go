// Package projections is the read side: audit summaries, restore points,
// sessions, workspace status and an index of the log.
//
// Each is a pure fold over the journal. They share one bbolt file and one
// cursor, which is saved in the transaction that saves their rows. A query first
// folds in whatever is new, and builds the file again if it is missing, outdated
// or damaged. No transaction outlives a query, so nothing waits on a slow reader.
package projections

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	bolt "go.etcd.io/bbolt"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
	"wakebook/projections/live"
)

// Store answers queries about one journal. It is not safe for concurrent use.
type Store struct {
	// Progress, if set, hears how many events a long fold has got through.
	Progress func(done, total int64)
	// Damaged says that the last answer leaves out events that damage has made unreadable.
	Damaged bool

	j         *journal.Journal
	dropped   map[events.Hash]bool // read when first needed
	also      *live.State
	before    uint64 // if set, the first event that queries do not see
	replaying bool   // the past has to be folded from the start
	scratch   string // a folder for a file that cannot or must not be in the store
}

// Open returns the projections of j. It reads nothing yet.
func Open(j *journal.Journal) *Store { return &Store{j: j} }

// Rewind makes every later query answer as of the moment that event seq was
// recorded. Some queries replay the journal up to there, into a temporary file.
func (s *Store) Rewind(seq uint64) {
	s.Close()
	s.before, s.replaying = seq+1, false
}

// Close removes any temporary file.
func (s *Store) Close() {
	if s.scratch != "" {
		_ = os.RemoveAll(s.scratch) // the system clears its temporary folder in the end
		s.scratch = ""
	}
}

// ask returns query's answer as of the end of the journal. The query may run
// more than once, and what it returns must not point into the database.
func ask[T any](s *Store, query func(*view) T) (answer T, err error) {
	err = s.view(false, func(v *view) { answer = query(v) })
	return answer, err
}

// Rebuild discards the projections, builds them again, and returns the number
// of events. It folds them into state too, which is new, to save a second pass.
func (s *Store) Rebuild(state *live.State) (n uint64, err error) {
	s.also = state
	defer func() { s.also = nil }()
	err = s.view(true, func(v *view) { n = v.cursor.Seq })
	return n, err
}

func (s *Store) view(rebuild bool, query func(*view)) error {
	if s.scratch == "" && !s.replaying && s.j.Exists() {
		// bbolt polls for its own lock, and this one queues.
		unlock, err := disk.Lock(s.j.LockPath("projections"))
		if err == nil {
			defer unlock()
			err = s.viewIn(s.j.Path("projections"), rebuild, query)
		}
		if err == nil && !s.replaying || rebuild {
			return err
		}
		// A full or read-only store still answers.
	}
	if s.replaying = s.before != 0; s.scratch == "" {
		var err error
		if s.scratch, err = os.MkdirTemp("", "wakebook-"); err != nil {
			return fmt.Errorf("find room for the projections: %w", err)
		}
	}
	return s.viewIn(s.scratch, rebuild, query)
}

func (s *Store) viewIn(dir string, rebuild bool, query func(*view)) error {
	path := filepath.Join(dir, "main.db")
	disk.RemoveTemps(path)
	if !rebuild && s.use(path, false, query) == nil {
		return nil
	}
	temp := path + disk.TempSuffix
	defer os.Remove(temp)
	err := errors.Join(disk.MakeDir(dir), os.RemoveAll(temp))
	if err == nil {
		err = s.use(temp, true, query)
	}
	if err == nil {
		err = disk.RenameOverMapped(temp, path) // bbolt leaves its map behind when Open panics
	}
	if err != nil {
		return fmt.Errorf("build the projections: %w", err)
	}
	return nil
}

// use opens the file, catches it up and runs the query. A damaged file makes
// bbolt panic or fault, and a row that fails its checksum panics too.
func (s *Store) use(path string, fresh bool, query func(*view)) (err error) {
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if why := recover(); why != nil {
			err = fmt.Errorf("%v", why)
			file.Close() // releases bbolt's lock, if Open did not return
		}
	}()
	options := &bolt.Options{
		NoSync: fresh, NoGrowSync: fresh, NoStatistics: true,
		OpenFile: func(name string, flag int, mode os.FileMode) (f *os.File, err error) {
			if !fresh {
				flag &^= os.O_CREATE
			}
			file, err = os.OpenFile(name, flag, mode)
			return file, err
		},
	}
	v := &view{open: func() (*bolt.DB, error) {
		// To map more, bbolt first copies all that a transaction has changed. Windows would make the file as large as the map.
		if info, err := os.Stat(path); err == nil && fresh && runtime.GOOS != "windows" {
			options.InitialMmapSize = int(info.Size()) + 2*commitEvery
		}
		return bolt.Open(path, disk.FileMode, options)
	}}
	defer v.close()
	if err := v.begin(fresh); err != nil {
		return err
	}
	if err := s.catchUp(v, fresh); err != nil {
		return err
	}
	v.flush()
	past := s.before != 0 && !s.replaying
	if !past {
		query(v)
	}
	// A short tail is cheaper to fold again than to sync.
	save := fresh || v.unsaved > saveAfter
	if s.Damaged = v.damaged; save {
		err = v.tx.Commit()
	}
	if err == nil && fresh && s.scratch == "" {
		err = v.db.Sync()
	}
	if err == nil && past && save {
		v.close()
		err = v.begin(false)
	}
	if err == nil && past {
		s.replaying = !s.recall(v, s.before-1, query)
	}
	return err
}
