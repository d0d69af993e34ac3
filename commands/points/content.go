package points

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// LostError reports files whose stored content is missing or fails its hash.
type LostError struct{ Paths []string }

func (e *LostError) Error() string {
	const shown = 5
	text := fmt.Sprintf("the stored content of %q is missing or damaged", e.Paths[0])
	if len(e.Paths) > 1 {
		text += fmt.Sprintf(", and so is that of %q", e.Paths[1:min(len(e.Paths), shown)])
	}
	if len(e.Paths) > shown {
		text += fmt.Sprintf(" and %d more", len(e.Paths)-shown)
	}
	return text
}

// file is a path with the content that it should have.
type file struct {
	path string
	node *listing.Node
}

// filesOf returns the files on one side of the changes that rewrite or remove them.
func filesOf(changes []replay.Change, side func(replay.Change) *listing.Node) (files []file, bytes int64) {
	for _, c := range changes {
		if n := side(c); n != nil && n.Kind == events.File && c.Action != replay.Adjust {
			files, bytes = append(files, file{c.Path, n}), bytes+n.Size
		}
	}
	return files, bytes
}

func wanted(c replay.Change) *listing.Node      { return c.To }
func overwritten(c replay.Change) *listing.Node { return c.From }

// unreadable returns the files whose content does not come back whole from the store.
func (k *Keeper) unreadable(files []file, bytes int64) (lost []file, err error) {
	store := blobs.Open(k.Journal)
	defer store.Close()
	var mu sync.Mutex
	meter := k.meter("checking", bytes)
	err = inParallel(len(files), func(i int) int64 { return files[i].node.Size }, func() (worker, error) {
		reader := store.Reader()
		return worker{close: func() {}, do: func(i int) error {
			defer meter.add(files[i].node.Size)
			err := reader.Copy(io.Discard, blobs.Of(&files[i].node.State))
			if errors.Is(err, blobs.ErrLost) {
				mu.Lock()
				defer mu.Unlock()
				lost, err = append(lost, files[i]), nil
			}
			return err
		}}, nil
	})
	return lost, err
}

// checkContent reads back everything that the changes would write.
func (k *Keeper) checkContent(changes []replay.Change) error {
	lost, err := k.unreadable(filesOf(changes, wanted))
	if err != nil || len(lost) == 0 {
		return err
	}
	failure := new(LostError)
	for _, f := range lost {
		failure.Paths = append(failure.Paths, f.path)
	}
	slices.Sort(failure.Paths)
	return failure
}

// secure makes sure that the store has a good copy of everything that the
// changes would destroy, by storing again what it cannot read back.
func (w *Workspace) secure(changes []replay.Change) error {
	lost, err := w.unreadable(filesOf(changes, overwritten))
	if err != nil || len(lost) == 0 {
		return err
	}
	root, err := workspace.OpenDir(w.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	cursor := workspace.NewCursor(root)
	defer cursor.Close()
	store := blobs.Open(w.Journal)
	defer store.Close()
	pack := store.NewPack(key(w.Root), 0)
	defer pack.Abort()
	writer, err := pack.Writer()
	if err != nil {
		return err
	}
	writer.Distrust = true
	for _, f := range lost {
		if !holds(cursor, writer, f) {
			return fmt.Errorf("nothing was restored: no good copy of %q could be made first", f.path)
		}
	}
	return pack.Commit()
}

// holds reports whether a file's present content, as writer names it, is that of its node.
func holds(cursor *workspace.Cursor, writer *blobs.Writer, f file) bool {
	dir, name := listing.Split(f.path)
	_, content, err := readFile(cursor, dir, name, func(file *os.File, info workspace.Info) (blobs.Content, error) {
		return writer.Put(file, info.Size, f.node.Secret)
	})
	return err == nil && content.Hash == f.node.Hash
}
