package watch

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"wakebook/commands/workspace"
)

const (
	// Up to fewOpened files are simply polled. More are sifted, siftDelay after they became so many.
	fewOpened = 64
	siftDelay = time.Second
	maxPolled = 1 << 15 // a walk, which is parallel, is then quicker
	// keptNewest is how many of the files that changed last stay polled in any case.
	keptNewest = 64
	// unsettled stands for a ctime so recent that a further change might not move it.
	unsettled = math.MaxInt64
)

// opened is the files that somebody may have open for writing, and so may change through a memory map with no event.
type opened struct {
	unsifted map[*node]bool
	held     map[*node]bool // being sifted, or sifting could not clear them
	sifting  bool
	wanted   bool // one sifting is allowed for each question, so that there is none while no agent works
	newest   int
	inUse    func() map[uint64]bool
}

// hear counts a file's opens and closes. The kernel merges like events that
// follow each other, so a count of 0 does not prove that it is closed.
func (o *opened) hear(n *node, mask uint32) {
	switch {
	case mask&unix.IN_OPEN != 0:
		n.opens++
		o.add(n)
	case mask&unix.IN_CLOSE != 0:
		n.opens = max(n.opens-1, 0)
	}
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
	if n.ctime = unsettled; info.Settled(asked) {
		n.ctime = info.Ctime
	}
}

func (o *opened) schedule(t *tree) {
	if len(o.unsifted) > fewOpened && o.wanted && !o.sifting {
		o.sifting, o.wanted = true, false
		time.AfterFunc(siftDelay, func() { o.sift(t) })
	}
}

// sift stops polling the files that show no sign of a writer. It leaves the files themselves alone:
// a lease would tell for certain, but another program's open would wait for it, or fail.
//
// Whoever opens a file after the first step has an event read by the last, and whoever had
// it open before is looked for in between, while questions are answered.
func (o *opened) sift(t *tree) {
	t.mu.Lock()
	t.catchUp()
	maps.Copy(o.held, o.unsifted)
	o.unsifted = map[*node]bool{} // a new map, because going over one costs as much as it has ever held
	t.mu.Unlock()

	inUse := o.inUse()

	t.mu.Lock()
	defer t.mu.Unlock()
	t.catchUp()
	files := slices.SortedFunc(maps.Keys(o.held), func(a, b *node) int { return cmp.Compare(b.ctime, a.ctime) })
	o.held = map[*node]bool{}
	for i, n := range files {
		// All but the first sign are for programs that cannot be inspected.
		if inUse[n.inode] || n.opens > 0 || n.foreign || i < o.newest {
			o.held[n] = true
		}
	}
	if o.sifting = false; t.ctx.Err() == nil {
		o.schedule(t)
	}
}
