// Package live is what a hook needs to know: each recent session's workspace
// and open calls, and each workspace's latest point, writers and approvals.
//
// It is a fold over the journal like any projection, but is kept in one small
// checksummed file, so that a hook's cost does not grow with history and no
// hook waits for a database.
package live

import (
	"errors"
	"os"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

const (
	version = 1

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
}

// New returns the state before any event.
func New(j *journal.Journal) *State { return &State{j: j} }

// Load returns the state as of the end of the journal.
func Load(j *journal.Journal) (*State, error) {
	s := New(j)
	if data, err := os.ReadFile(s.path()); err == nil && !s.decode(data) {
		s = New(j)
	}
	return s, s.Refresh()
}

func (s *State) path() string { return s.j.Path("cache", "live") }

// Refresh folds in the events that were appended since.
func (s *State) Refresh() error {
	visit := func(e *events.Event, r *journal.Record) error {
		if s.Fold(e, r); s.unsaved > checkpointAfter {
			s.Save()
		}
		return nil
	}
	err := s.j.Reader().After(s.cursor, visit)
	if errors.Is(err, journal.ErrCursorLost) {
		*s = State{j: s.j, unsaved: saveAfter}
		err = s.j.Reader().After(s.cursor, visit)
	}
	if err == nil && s.unsaved >= saveAfter {
		s.Save()
	}
	return err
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
	b := s.cursor.Append([]byte{version})
	return disk.AppendSum(s.workspaces.append(s.sessions.append(b)), 0)
}

func (s *State) decode(data []byte) bool {
	data, ok := disk.Checked(data)
	if !ok || data[0] != version {
		return false
	}
	f := disk.Fields{Rest: data[1:]}
	s.cursor = journal.ReadCursor(&f)
	s.sessions.read(&f)
	s.workspaces.read(&f)
	return !f.Failed
}
