// Package setup registers wakebook with the agent hosts, and finds out why it is not at work in one.
package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Machine is the user whose hosts are set up.
type Machine struct {
	Home      string
	Workspace string // whose project settings are looked at, and never changed
	Binary    string // the absolute path that hosts are to run
	System    string // the root of the system's disk, beneath which an administrator's settings lie
	Getenv    func(string) string
}

// Folder returns a host's own folder: the one that a variable names, or else name in the home folder.
func (m Machine) Folder(variable, name string) string {
	if dir := m.Getenv(variable); dir != "" {
		dir, _ = filepath.Abs(dir) // fails only without a working directory
		return dir
	}
	return filepath.Join(m.Home, name)
}

// Host is what init and doctor need to know of one agent host.
type Host interface {
	// Name is the host's name on the command line and in events.
	Name() string
	// Present reports whether the user has the host.
	Present(m Machine) bool
	// Files lists what registers wakebook, in the order to write it. It is removed in the reverse order.
	Files(m Machine) ([]File, error)
	// ByHand lists what the person has left to do once the files are written.
	ByHand(m Machine) []string
	// Inspect reads the host's settings. It changes nothing and starts no program.
	Inspect(m Machine) Inspection
}

// File is one file that registers wakebook with a host.
type File struct {
	Path string
	What string // what is put there, such as "hooks"
	// Add returns the text with our part present and up to date, and Remove without it. Both keep all
	// other bytes, and fail on text that the host could not read. The text has no byte order mark, and
	// is empty for a missing file. Remove returns empty text if what is left says nothing.
	Add, Remove func(text []byte) ([]byte, error)
	// Content is set instead for a file that is wholly ours. Removal takes the folders that
	// it leaves empty, up to and including Top.
	Content []byte
	Top     string
}

// Inspection is what a host's settings and folders show.
type Inspection struct {
	Findings    []Finding
	Registered  bool     // some hook of ours is there
	Programs    []string // the wakebook binaries that the host is told to run
	Credentials []string // files that only their owner should read; they need not exist
	Logs        []Log    // the sessions that the host has kept
}

// Log is a host's own record of one session.
type Log struct {
	Session, Path string
	// Subagent, if set, reports whether the log is a subagent's, whose events are filed under its parent.
	Subagent func() bool
}

// Level says how much a finding matters.
type Level string

// Levels.
const (
	OK      Level = "ok"
	Note    Level = "note"    // a limit to know of
	Warning Level = "warning" // protection may be incomplete
	Problem Level = "problem" // calls go unguarded or unrecorded
)

// Finding is the result of one check.
type Finding struct {
	Level   Level  `json:"level"`
	Host    string `json:"host,omitempty"` // filled in by Examine
	Check   string `json:"check"`          // a stable name, such as "hooks"
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"` // required of a warning or a problem
}

// Installed reports whether a host's folder exists or its program is on the PATH.
func Installed(folder, program string) bool {
	_, err := os.Stat(folder) // one that cannot be looked at is tried, which says what is wrong
	return !errors.Is(err, fs.ErrNotExist) || Runnable(program) != ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
