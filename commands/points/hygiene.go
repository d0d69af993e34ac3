package points

import (
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// Hold takes the point before a hygiene run, reading the named files afresh. It returns
// the state of each one whose content the store has been seen to give back whole.
func (w *Workspace) Hold(paths []string) (map[string]events.State, error) {
	p, err := w.Capture(Request{Reason: events.BeforeHygiene, Named: paths, Fresh: paths})
	if err != nil {
		return nil, err
	}
	held := map[string]events.State{}
	var changes []replay.Change
	for _, path := range paths {
		if n := p.Tree.Find(path); n != nil && n.Kind == events.File && n.Held() {
			held[path], changes = n.State, append(changes, replay.Change{Path: path, From: &listing.Node{State: n.State}})
		}
	}
	if err := w.Commit([]*Point{p}); err != nil {
		return nil, err
	}
	return held, w.secure(changes)
}

// Tidied takes the point after the hygiene run that the cause began, and attributes the changes at the paths to it.
func (w *Workspace) Tidied(cause events.ID, paths []string) error {
	_, err := w.Take(Request{Reason: events.AfterHygiene, Cause: cause, Named: paths, wrote: listing.NewScope(paths...)})
	return err
}

// Wanted reports whether another process is waiting for the workspace.
func (w *Workspace) Wanted() bool { return disk.Held(w.Journal.LockPath(key(w.Root)) + waitingSuffix) }

// QuarantineFolder is where the store keeps the files that hygiene archives, in a folder for each Key.
const QuarantineFolder = "quarantine"

// Key names the workspace at root in the store's own file names.
func Key(root string) string { return key(root) }

// TempName returns a name for a file that is still being written. Points leave it out.
func TempName(id string) string { return tempPrefix + id + tempSuffix }
