package points

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// emptyFolder is the tree of a destination before anything is restored into it.
func emptyFolder() *listing.Node { return &listing.Node{State: events.State{Kind: events.Dir}} }

func (k *Keeper) restoreTo(r Restore, moment *replay.Moment) (*Restored, error) {
	if err := k.checkDestination(r.To); err != nil {
		return nil, err
	}
	done, err := r.plan(emptyFolder(), moment)
	if err != nil {
		return nil, err
	}
	done.Unsure = !moment.Sure() && len(r.Paths) == 0
	done.Changes = withoutRoot(done.Changes)
	if !r.Confirm {
		return done, k.checkContent(done.Changes)
	}
	if err := os.MkdirAll(r.To, 0o777); err != nil {
		return nil, err
	}
	job := &job{Keeper: k, dir: r.To, plan: done.Plan}
	job.intent = events.New(events.Origin{Workspace: r.Root}, r.started(&moment.Point)).CausedBy(moment.Point.ID)
	// This is the way out of a full or read-only disk, so it goes on unrecorded.
	unlock, err := disk.Lock(k.Journal.LockPath(key(r.To) + destinationSuffix))
	if err == nil {
		defer unlock()
		err = k.Journal.Append(job.intent)
	}
	if job.unrecorded = err != nil; job.unrecorded {
		k.notify("this restore could not be recorded: %v", err)
	}
	return done, job.run()
}

const destinationSuffix = ".destination"

func withoutRoot(changes []replay.Change) []replay.Change {
	if len(changes) > 0 && changes[0].Path == listing.Root {
		return changes[1:]
	}
	return changes
}

func (k *Keeper) checkDestination(dir string) error {
	switch {
	case workspace.Within(workspace.Resolve(k.Journal.Path()), dir):
		return &Refusal{Reason: dir + " is inside the store"}
	case slices.Contains(strings.Split(dir, string(os.PathSeparator)), ".git"):
		return &Refusal{Reason: dir + " is inside a .git folder"}
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return &Refusal{Reason: dir + " is not empty", Hint: "--to takes an empty or new folder"}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
