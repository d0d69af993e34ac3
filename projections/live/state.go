// Package live is what a hook needs to know: each recent session's workspace
// and open calls, and each workspace's latest point, writers and approvals.
//
// It is a fold over the journal like any projection, but is kept in one small
// checksummed file, so that a hook's cost does not grow with history and no
// hook waits for a database.
package live

import (
	"encoding/binary"
	"errors"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

const (
	version = 3

	// The file is rewritten once this many bytes of journal lie beyond its cursor.
	saveAfter = 16 << 10
	// A long catch-up saves as it goes, so that one cut short is not wasted.
	checkpointAfter = 32 << 20
)

// State is the fold. It is not safe for concurrent use.
type State struct {
	j          *journal.Journal
	cursor     journal.Cursor
	unsaved    int
	sessions   shelf[Session]
	workspaces shelf[Workspace]
	upkeep     Upkeep
	// began is how many events there were when the fold started from nothing. It has seen the work of any forget among them.
	began uint64
}

// New returns the state before any event.
func New(j *journal.Journal) *State { return &State{j: j} }

// Load returns the state as of the end of the journal.
func Load(j *journal.Journal) (*State, error) {
	s := New(j)
	if data, err := disk.ReadFile(s.path()); err == nil && !s.decode(data) {
		s = New(j)
	}
	return s, s.Refresh()
}

func (s *State) path() string { return s.j.Path("cache", "live") }

// Refresh folds in the events that were appended since. It starts again from
// nothing if any that it had folded may have been lost or erased.
func (s *State) Refresh() error {
	erasure, err := s.catchUp()
	for errors.Is(err, journal.ErrCursorLost) {
		*s = State{j: s.j, unsaved: saveAfter, began: erasure}
		erasure, err = s.catchUp()
	}
	if err == nil && s.unsaved >= saveAfter {
		s.Save()
	}
	return err
}

// catchUp fails with ErrCursorLost at the end of a forget that may have changed what it has folded, and returns that event's number.
func (s *State) catchUp() (erasure uint64, err error) {
	r := s.j.Reader()
	if s.cursor.Seq == 0 {
		s.began = max(s.began, r.Acknowledged())
	}
	err = r.After(s.cursor, func(e *events.Event, rec *journal.Record) error {
		if e.Type == events.TypeForgetFinished && e.Seq > s.began {
			erasure = e.Seq
			return journal.ErrCursorLost
		}
		if s.Fold(e, rec); s.unsaved > checkpointAfter {
			s.Save()
		}
		return nil
	})
	return erasure, err
}

// Session returns what is known of a session, which is the zero Session if it
// is new or long forgotten. The result is for reading only.
func (s *State) Session(id string) *Session { return s.sessions.peek(id) }

// Workspace returns what is known of the workspace at root, for reading only.
func (s *State) Workspace(root string) *Workspace { return s.workspaces.peek(root) }

// Save writes the file. Failure costs the next reader time and nothing else.
func (s *State) Save() {
	s.unsaved = 0
	if s.j.Exists() {
		_ = disk.ReplaceCache(s.path(), disk.Bytes(s.Encode()))
	}
}

// Encode returns the content of the file.
func (s *State) Encode() []byte {
	b := s.upkeep.append(binary.AppendUvarint(s.cursor.Append([]byte{version}), max(s.began, s.cursor.Seq)))
	return disk.AppendSum(s.workspaces.append(s.sessions.append(b)), 0)
}

func (s *State) decode(data []byte) bool {
	data, ok := disk.Checked(data)
	if !ok || data[0] != version {
		return false
	}
	f := disk.Fields{Rest: data[1:]}
	s.cursor = journal.ReadCursor(&f)
	s.began = f.Uint()
	s.upkeep.read(&f)
	s.sessions.read(&f)
	s.workspaces.read(&f)
	return !f.Failed
}
