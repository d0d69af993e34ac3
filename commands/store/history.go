package store

import (
	"fmt"
	"slices"

	"wakebook/events"
	"wakebook/journal"
)

// history says which points hold which content. It is folded from the journal
// itself, because what it concludes is acted on by deleting.
type history struct {
	j      *journal.Journal
	cursor journal.Cursor
	// damaged lists the journal's damaged files. Events that cannot be read may name any content.
	damaged []string
	// onNamed, if set, hears of each content that a further event names.
	onNamed  func(events.Hash)
	progress func(done, total int64)

	contents []content
	byHash   hashIndex
	sessions map[string]int32            // a number from 1 for each that has taken a point or written a file
	tidied   map[events.Hash]events.Time // when hygiene last set out to remove a file with that content
	archived []archived
	chains   []*chain
	tips     map[uint64]*chain // by the sequence number of the last point
	current  map[string]*chain // by root: the one that the next point extends
	restores map[events.ID]unfinished
	parts    []part // events that list entries for one that has yet to come
}

type content struct {
	hash    events.Hash
	size    int64
	secret  bool
	dropped bool // and not named since
}

// unfinished is a restore that may yet need content.
type unfinished struct {
	root     string
	points   []uint64
	contents []int32
}

type part struct {
	seq     uint64
	entries []entry
}

// entry is as much of an events.Entry as decides what a point holds.
type entry struct {
	path    string
	ctime   events.Time
	content int32 // or none
	writer  int32 // or 0
	lists   bool  // a folder whose contents stay in the tree
	file    bool  // perhaps one that was left out
}

const none = -1

func newHistory(j *journal.Journal) *history {
	return &history{
		j: j, sessions: map[string]int32{}, tidied: map[events.Hash]events.Time{},
		tips: map[uint64]*chain{}, current: map[string]*chain{}, restores: map[events.ID]unfinished{},
	}
}

// catchUp folds in the events that have been appended since the last call.
func (h *history) catchUp() error {
	r := h.j.Reader()
	r.OnDamage = func(d journal.Damage) { h.doubt(d.File) }
	return r.After(h.cursor, func(e *events.Event, rec *journal.Record) error {
		if h.cursor = rec.Cursor; h.progress != nil && e.Seq%1024 == 0 {
			h.progress(int64(e.Seq), int64(r.Acknowledged()))
		}
		if !h.fold(e) {
			return fmt.Errorf("nothing was deleted: this build cannot read event %d, a %s of version %d", e.Seq, e.Type, e.Version)
		}
		return nil
	})
}

func (h *history) doubt(file string) {
	if file == "" {
		file = "journal"
	}
	if !slices.Contains(h.damaged, file) {
		h.damaged = append(h.damaged, file)
	}
}

// when calls do with the payload of e, and reports whether it could be read.
func when[P events.Payload](e *events.Event, do func(*P)) bool {
	p, ok := events.As[P](e)
	if ok {
		do(&p)
	}
	return ok
}

// fold reports false for an event that bears on content and cannot be read.
func (h *history) fold(e *events.Event) bool {
	switch e.Type {
	case events.TypePointListed:
		entries, ok := events.EntriesOf(e)
		h.addPart(e.Seq, entries)
		return ok
	case events.TypeRestoreListed:
		return when(e, func(p *events.RestoreListed) { h.addPart(e.Seq, p.Entries) })
	case events.TypePointTaken:
		return when(e, func(p *events.PointTaken) { h.addPoint(e, p) })
	case events.TypeRestoreStarted:
		return when(e, func(p *events.RestoreStarted) {
			r := unfinished{root: e.Workspace, points: []uint64{p.PointSeq, p.UndoSeq}}
			for _, part := range h.takeParts(e.Seq - p.Parts) {
				for _, entry := range part.entries {
					if entry.content != none {
						r.contents = append(r.contents, entry.content)
					}
				}
			}
			h.restores[e.ID] = r
		})
	case events.TypeRestoreFinished:
		delete(h.restores, e.Cause)
	case events.TypeHygieneStarted:
		return when(e, func(p *events.HygieneStarted) {
			for _, step := range p.Steps {
				if p.Restores == "" && (step.Effect == events.Removed || step.Effect == events.Archived) {
					h.tidied[step.Hash] = e.Time
				}
				if p.Restores == "" && step.Effect == events.Archived {
					h.archived = append(h.archived, archived{e.Workspace, p.Archive, e.ID, step.Path, step.Hash})
				}
			}
		})
	case events.TypeWorkspaceMoved:
		return when(e, func(p *events.WorkspaceMoved) { h.move(p.From, e.Workspace) })
	case events.TypePointsExpired:
		return when(e, func(p *events.PointsExpired) { h.expire(e.Workspace, p.Ranges) })
	case events.TypeContentDropped:
		return when(e, func(p *events.ContentDropped) {
			for _, hash := range p.Hashes {
				i := h.intern(hash)
				h.contents[i].dropped = true
			}
		})
	case events.TypeForgetStarted:
		return when(e, func(p *events.ForgetStarted) {
			if p.Path != "" {
				h.bury(p.Path, nil)
			}
		})
	}
	return true
}

// writer returns the number of the session whose call made a change, or 0.
func (h *history) writer(e *events.Entry) int32 {
	if e.Attribution != events.ByCall {
		return 0
	}
	return h.number(e.Session)
}

// number returns that of a session, or 0 for none.
func (h *history) number(session string) int32 {
	if session != "" && h.sessions[session] == 0 {
		h.sessions[session] = int32(len(h.sessions) + 1)
	}
	return h.sessions[session]
}

func (h *history) addPart(seq uint64, entries []events.Entry) {
	p := part{seq: seq, entries: make([]entry, len(entries))}
	for i := range entries {
		e := &entries[i]
		p.entries[i] = entry{
			path: e.Path, ctime: events.Time(e.Ctime / 1000), content: none, writer: h.writer(e), file: e.Kind == events.File,
			lists: e.Kind == events.Dir && (e.Skipped == "" || e.Skipped == events.SkipPending),
		}
		if e.Kind == events.File && e.Held() {
			c := h.intern(e.Hash)
			p.entries[i].content, h.contents[c] = c, content{hash: e.Hash, size: e.Size, secret: e.Secret}
			if h.onNamed != nil {
				h.onNamed(e.Hash)
			}
		}
	}
	h.parts = append(h.parts, p)
}

// takeParts returns the parts from event first on. Earlier ones are what a crash left of another write.
func (h *history) takeParts(first uint64) []part {
	parts := slices.DeleteFunc(h.parts, func(p part) bool { return p.seq < first })
	h.parts = nil
	return parts
}

func (h *history) addPoint(e *events.Event, taken *events.PointTaken) {
	c := h.tips[taken.Parent]
	if c == nil && taken.Parent != 0 { // damage has taken its parent
		c = h.current[e.Workspace]
	}
	if c == nil {
		c = &chain{root: e.Workspace, complete: none, top: node{version: none}}
		h.chains = append(h.chains, c)
	} else {
		delete(h.tips, c.points[len(c.points)-1].seq)
	}
	h.tips[e.Seq], h.current[e.Workspace] = c, c
	h.addPart(e.Seq, taken.List)
	c.add(e, h.number(e.Session), &taken.PointInfo, h.takeParts(e.Seq-taken.Parts))
}

func (h *history) move(from, to string) {
	if from == to {
		return
	}
	if c := h.current[from]; c != nil && h.current[to] == nil {
		h.current[to] = c
	}
	delete(h.current, from)
	for i := range h.archived {
		if a := &h.archived[i]; a.root == from {
			a.root = to
		}
	}
	for _, c := range h.chains {
		if c.root == from {
			c.root = to
		}
	}
}

func (h *history) expire(root string, ranges []events.SeqRange) {
	for _, c := range h.chains {
		if c.root != root {
			continue
		}
		for _, r := range ranges {
			for i := c.search(r.First); i < len(c.points) && c.points[i].seq <= r.Last; i++ {
				c.points[i].expired = true
			}
		}
	}
}

// bury takes every version at or beneath an absolute path out of the points so far, and counts them. visit may be nil.
func (h *history) bury(path string, visit func(*chain, *version)) (buried int) {
	for _, c := range h.chains {
		rel, ok := events.ForgottenIn(c.root, path)
		if !ok {
			continue
		}
		top := c.top.find(rel, false)
		for i := 0; top != nil && i < len(c.versions); i++ {
			if v := &c.versions[i]; v.node.under(top) {
				v.buried, v.last = true, min(v.last, int32(len(c.points)-1))
				if buried++; visit != nil {
					visit(c, v)
				}
			}
		}
	}
	return buried
}
