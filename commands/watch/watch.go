// Package watch tells a restore point which paths of a workspace may have
// changed, so that it need not walk the rest. Serve runs in "wakebook serve",
// and Ask in whichever process takes the point. It opens no file in a workspace and
// keeps nothing on disk.
//
// An answer may name too much, and never too little. Only Linux's inotify
// allows that promise, and only with more than a portable library passes on:
//
//   - A write through a hard link is told only to a watch on the file itself,
//     so each file has one.
//   - A write through a memory map is told to nobody, so a file that has been
//     opened is polled until there is no sign of a writer.
//   - An event is queued before the call that caused it returns, so reading the
//     queue to its end is synchronising with it.
//
// Elsewhere there is no watcher, and points walk.
package watch

import "errors"

// ErrNoAnswer reports that no watcher is running, or that it cannot speak for the workspace now.
var ErrNoAnswer = errors.New("no watcher answered")

// Position is a place in a record of changes. A record that has a gap is replaced by one of another number, never 0.
type Position struct{ Record, Seq uint64 }

// Answer says what has changed in a workspace.
type Answer struct {
	Now      Position
	Complete bool     // the record reaches back to the position that was asked about
	Changed  []string // relative paths, each with everything beneath it
}
