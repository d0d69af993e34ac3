package watch

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"wakebook/commands/workspace"
	"wakebook/events"
)

const (
	// Up to fewOpened files are simply polled. More are sifted, siftDelay after they became so many.
	fewOpened = 64
	siftDelay = time.Second
	siftBatch = 256
	maxPolled = 1 << 15 // a walk, which is parallel, is then quicker
)

// opened is the files that somebody may have open for writing, and so may change through a memory map with no event.
type opened struct {
	unsifted map[*node]bool
	held     map[*node]bool // sifting could not clear them
	sifting  bool
	// wanted allows one sifting for each question. Sifting opens files, so two
	// watchers of the same ones would otherwise keep each other busy for ever.
	wanted bool
}

func (o *opened) add(n *node) {
	delete(o.held, n)
	o.unsifted[n] = true
}

func (o *opened) remove(n *node) {
	delete(o.unsifted, n)
	delete(o.held, n)
}

// poll notes those that have changed since they were last polled, by the test that a walk applies.
func (o *opened) poll(t *tree) {
	if len(o.unsifted)+len(o.held) > maxPolled {
		t.record.restart()
		return
	}
	t.inside(func(root *workspace.Dir) {
		asked := time.Now().UnixNano()
		for _, set := range [...]map[*node]bool{o.unsifted, o.held} {
			for n := range set {
				path := n.path()
				info, err := root.Lstat(path) // a link on the way has an event of its own
				if err != nil || info.Ctime != n.ctime {
					t.record.note(path)
					n.remember(info, asked)
				}
			}
		}
	})
}

func (n *node) remember(info workspace.Info, asked int64) {
	if n.ctime = -1; info.Settled(asked) {
		n.ctime = info.Ctime
	}
}

func (o *opened) schedule(t *tree) {
	if len(o.unsifted) > fewOpened && o.wanted && !o.sifting {
		o.sifting, o.wanted = true, false
		time.AfterFunc(siftDelay, func() { o.sift(t) })
	}
}

// sift stops polling the files that have no writer. Questions are answered between its batches.
func (o *opened) sift(t *tree) {
	t.mu.Lock()
	all := slices.Collect(maps.Keys(o.unsifted))
	t.mu.Unlock()
	// Files are numbered as they were listed, so this keeps those of a folder together.
	slices.SortFunc(all, func(a, b *node) int { return cmp.Compare(a.number, b.number) })
	for batch := range slices.Chunk(all, siftBatch) {
		t.mu.Lock()
		if t.ctx.Err() == nil {
			t.inside(func(root *workspace.Dir) { o.clear(t, root, batch) })
		}
		t.mu.Unlock()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if o.sifting = false; t.ctx.Err() == nil {
		// A new map, because going over one costs as much as it has ever held.
		o.unsifted = maps.Collect(maps.All(o.unsifted))
		o.schedule(t)
	}
}

// clear sifts some files. It opens them, takes in the events of that, and only then looks
// for writers: so whoever opens one is either found, or has an event still to be read.
func (o *opened) clear(t *tree, root *workspace.Dir, batch []*node) {
	files := make([]*os.File, len(batch))
	cursor := workspace.NewCursor(root)
	defer cursor.Close()
	for i, n := range batch {
		dir, err := cursor.At(n.parent.path())
		if err != nil || !o.unsifted[n] {
			continue
		}
		if info, err := dir.Lstat(n.name); err == nil && info.Kind == events.File { // opening a pipe would disturb it
			files[i], _ = dir.Open(n.name) // if it cannot be, it stays polled
		}
	}
	t.catchUp() // which drops any node whose path has come to lead elsewhere
	for i, n := range batch {
		free := unwritten(files[i])
		if !o.unsifted[n] {
			continue
		}
		for same := t.watches[n.watch]; same != nil; same = same.alias {
			if o.remove(same); !free {
				o.held[same] = true
			}
		}
	}
}

// unwritten reports whether no process has a file open or mapped for writing, and closes it.
// The kernel grants a read lease only then, and only to the file's owner.
func unwritten(f *os.File) bool {
	if f == nil {
		return false
	}
	defer f.Close()
	if _, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return false
	}
	// Closing would not be enough while a child process that is being started shares the descriptor.
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	return err == nil
}
