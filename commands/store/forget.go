package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"wakebook/commands/points"
	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
	"wakebook/journal/disk"
	"wakebook/projections"
	"wakebook/projections/live"
)

// Forget erases one thing from the store. Just one of Path, Session and Event is set.
type Forget struct {
	Path    string // absolute: the content of every version at or beneath it
	Session string // its ID, or the start of that
	Event   string // its ID, the start of that, or its sequence number
	Confirm bool   // without it, nothing changes
}

// Forgotten is what a forget erased, or would.
type Forgotten struct {
	Loss
	Session string        // the whole ID
	Event   *events.Event // as it was
	Events  int           // replaced with stubs
	Torn    int           // copies of unfinished writes that go with them

	Workspaces []string // those that lie wholly at or beneath the path
	Last       []string // files that were deleted, or that points no longer hold, whose last version goes
	Spared     []string // files with a version that only the session's points hold, and that stays because it is not known to be the session's work

	Shared  []string // other paths that have content of the forgotten one, which therefore stays
	Damaged []string // files of the store that may still hold it
	Exports []Copy
	Backups []Copy

	Quarantined int      // copies in the store's quarantine, which go too
	Archives    []string // quarantined copies that stay: outside the store, or from another path

	Retained      int // files in the library, which go too
	Conversations int // archived and recycled copies of the session, which go too
}

// Copy is an export that may hold erased events.
type Copy struct {
	File string // empty for standard output
	Time events.Time
}

// Run previews or performs the erasure. Once its intent is in the journal, FinishForget completes it whatever happens.
func (f Forget) Run(j *journal.Journal) (*Forgotten, error) {
	job := &forgetting{j: j, h: newHistory(j), holdsVault: f.Confirm && (j.Exists() || exists(f.Path))}
	if job.holdsVault {
		release, err := vault.Lock(j) // first, as a backup takes it
		if err != nil {
			return nil, err
		}
		defer release()
		unlock, err := lockUpkeep(j)
		if err != nil {
			return nil, err
		}
		defer unlock()
	} else {
		defer j.Share(upkeepLock)()
	}
	err := job.aim(f)
	if err == nil && job.target.Event == 0 {
		err = job.h.catchUp()
	}
	switch {
	case err != nil:
		return nil, err
	case f.Path != "" && job.h.bury(f.Path, nil) == 0 && !exists(f.Path) && !job.quarantined() && !job.hasRetained():
		return nil, &projections.UnknownError{What: "file or stored version at", Name: f.Path}
	case f.Path == "" && job.Events == 0:
		return &job.Forgotten, nil
	case !f.Confirm:
		job.Loss, job.Damaged = job.decide(), union(job.Damaged, job.h.damaged)
		return &job.Forgotten, errors.Join(job.clearQuarantine(), job.clearVault())
	}
	if err := job.start(); err != nil {
		return nil, err
	}
	if err := job.finish(); err != nil {
		return nil, fmt.Errorf("the erasure is not complete, and the next command will go on with it: %w", err)
	}
	return &job.Forgotten, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// HoldOffForget keeps a forget from starting until the result is called, so that an import cannot undo one.
func HoldOffForget(j *journal.Journal) (release func()) { return j.Share(upkeepLock) }

// lockUpkeep waits for any gc or forget, and finishes a forget that was interrupted.
func lockUpkeep(j *journal.Journal) (disk.Unlock, error) {
	if err := j.Create(); err != nil {
		return nil, err
	}
	unlock, err := disk.Lock(j.LockPath(upkeepLock))
	if err != nil {
		return nil, err
	}
	if _, _, err := finishPending(j); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// FinishForget completes a forget that was interrupted, and returns nil if there
// was none. It does not wait: whoever is at work on the store is that forget, or will finish it.
func FinishForget(j *journal.Journal, state *live.State) (*Forgotten, error) {
	if state.Upkeep().Forgetting == 0 {
		return nil, nil
	}
	unlock, err := disk.TryLock(j.LockPath(upkeepLock))
	if errors.Is(err, disk.ErrBusy) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("finish an interrupted forget: %w", err)
	}
	defer unlock()
	_, done, err := finishPending(j)
	return done, errors.Join(err, state.Refresh())
}

// finishPending is FinishForget for a caller who holds the lock. The state that it returns is up to date.
func finishPending(j *journal.Journal) (*live.State, *Forgotten, error) {
	state, err := live.Load(j)
	if err != nil || state.Upkeep().Forgetting == 0 {
		return state, nil, err
	}
	job := &forgetting{j: j, h: newHistory(j)}
	if job.intent, err = j.Reader().Get(state.Upkeep().Forgetting); err == nil {
		job.target, _ = events.As[events.ForgetStarted](job.intent)
		job.stubs, err = newStubber(j, job.target)
	}
	if err == nil {
		err = job.finish()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("finish an interrupted forget: %w", err)
	}
	return state, &job.Forgotten, state.Refresh()
}

// Lift lets points capture a forgotten path again, and those beneath it. It returns the paths concerned.
func Lift(j *journal.Journal, path string, confirm bool) (lifted []string, err error) {
	if confirm && j.Exists() {
		unlock, err := lockUpkeep(j)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	state, err := live.Load(j)
	if err != nil {
		return nil, err
	}
	for _, t := range state.Upkeep().Tombstones {
		switch {
		case t.Lifted:
		case workspace.Within(path, t.Path):
			lifted = append(lifted, t.Path)
		case workspace.Within(t.Path, path):
			return nil, &points.Refusal{Reason: fmt.Sprintf("%s lies in %s, which is forgotten as a whole", path, t.Path), Hint: "lift that folder"}
		}
	}
	if len(lifted) == 0 {
		return nil, &projections.UnknownError{What: "forgotten path", Name: path}
	}
	if confirm {
		err = j.Append(events.New(events.Origin{}, events.ForgetLifted{Path: path}))
	}
	return union(lifted, nil), err
}

// forgetting is one erasure. Each of its steps can be repeated.
type forgetting struct {
	Forgotten
	j      *journal.Journal
	h      *history
	target events.ForgetStarted
	intent *events.Event // nil in a preview
	stubs  *stubber
	chosen []bool // by content: it is to go unless something else needs it

	holdsVault bool // its lock, which one that is finished after an interruption cannot wait for
}

// start records the intent. From then on no point captures a forgotten path.
func (f *forgetting) start() error {
	// A stub's leaf is then one that a seal has vouched for.
	if _, err := f.j.Seal(); err != nil {
		return err
	}
	return blobs.Alone(f.j, func() (err error) {
		if f.target.Path != "" {
			if err := f.h.catchUp(); err != nil {
				return err
			}
		}
		for _, r := range f.h.restores {
			if _, ok := events.ForgottenIn(r.root, f.target.Path); ok && f.target.Path != "" {
				return &points.Refusal{Reason: "a restore in " + r.root + " was interrupted", Hint: `"wakebook status" in that workspace ends it`}
			}
		}
		f.intent = events.New(events.Origin{}, f.target)
		f.intent.Seq, err = appendOnly(f.j, f.intent)
		return err
	})
}

func (f *forgetting) finish() error {
	// Content goes first: once its points are stubs, nothing says what was a session's.
	if f.target.Event == 0 {
		if err := f.eraseContent(); err != nil {
			return err
		}
	}
	if f.h = nil; f.target.Path != "" { // the history may be large
		return conclude(f.j, f.finished())
	}
	if err := f.eraseEvents(); err != nil {
		return err
	}
	return conclude(f.j, nil)
}

func (f *forgetting) finished() *events.Event {
	return events.New(events.Origin{}, events.ForgetFinished{Left: len(f.Damaged)}).CausedBy(f.intent.ID)
}

// decide returns the content to drop, and notes the paths that a person should hear of.
func (f *forgetting) decide() Loss {
	if f.target.Event != 0 {
		return Loss{}
	}
	now, last := events.Now(), map[*version]*chain{}
	f.chosen = make([]bool, len(f.h.contents))
	choose := func(c *chain, v *version) {
		if f.chosen[v.content] = true; v.gone != 0 {
			last[v] = c
		}
	}
	if f.target.Path != "" {
		f.h.bury(f.target.Path, choose)
		f.Shared = f.sharers(now)
		for _, c := range f.h.chains {
			if workspace.Within(f.target.Path, c.root) {
				f.Workspaces = union(f.Workspaces, []string{c.root})
			}
		}
	} else {
		f.releaseSession(now, choose)
	}
	loss := f.h.giveUp(now, events.DroppedByForget, func(i int) bool { return f.chosen[i] })
	for v, c := range last {
		if loss.doomed[v.content] {
			f.Last = append(f.Last, c.path(v))
		}
	}
	f.Last = union(f.Last, nil)
	return loss
}

// releaseSession chooses the versions that the session wrote and that only its points hold. What else they
// alone hold is somebody's work that the session overwrote or deleted, or may be, and so is spared.
func (f *forgetting) releaseSession(now events.Time, choose func(*chain, *version)) {
	var writer int32 = none
	for session, number := range f.h.sessions {
		if f.stubs.forgets(session) {
			writer = number
		}
	}
	for _, c := range f.h.chains {
		own := c.tally(func(_ int, p *point) bool {
			p.released = p.session == writer && (f.intent == nil || p.seq < f.intent.Seq)
			return p.released
		})
		kept := f.h.keeping(c, now)
		for i := range c.versions {
			switch v := &c.versions[i]; {
			case v.buried || !own.any(c.span(v)) || kept.any(c.span(v)):
			case v.writer == writer:
				choose(c, v)
				v.released = true
			default:
				if v.spared = true; !f.h.contents[v.content].dropped {
					f.Spared = append(f.Spared, c.path(v))
				}
			}
		}
	}
	f.Spared = union(f.Spared, nil)
}

// sharers returns the paths that are kept and have one of the chosen contents.
func (f *forgetting) sharers(now events.Time) []string {
	// The same bytes have a keyed name at a credential's path, and may have a plain one from before.
	keyedName := func(c *content) events.Hash {
		if c.secret {
			return c.hash
		}
		return f.stubs.keyed.Sum(c.hash)
	}
	// Eight bytes tell hashes apart well enough for a notice, and there may be very many.
	brief := func(c *content) uint64 { name := keyedName(c); return binary.LittleEndian.Uint64(name[:]) }
	sizes, names := map[int64]bool{}, []uint64{}
	for c := range f.eachChosen {
		if c.size > 0 {
			sizes[c.size], names = true, append(names, brief(c))
		}
	}
	slices.Sort(names)
	paths := map[string]bool{}
	f.h.eachNeeded(now, func(in *chain, v *version) {
		if c := &f.h.contents[v.content]; !c.dropped && sizes[c.size] {
			if _, shared := slices.BinarySearch(names, brief(c)); shared {
				paths[in.path(v)] = true
			}
		}
	})
	return slices.Sorted(maps.Keys(paths))
}

func (f *forgetting) eachChosen(yield func(*content) bool) {
	for i, chosen := range f.chosen {
		if chosen && !yield(&f.h.contents[i]) {
			return
		}
	}
}

func (f *forgetting) eraseContent() (err error) {
	if f.Loss, err = f.h.drop(f.decide); err != nil {
		return err
	}
	if err := errors.Join(f.clearQuarantine(), f.clearVault()); err != nil {
		return err
	}
	packs, err := blobs.Survey(f.j)
	if err != nil {
		return err
	}
	defer packs.Close()
	// Whatever is no longer wanted goes too: it may be an earlier version, or a copy that no event names.
	for c := range f.eachChosen {
		packs.Erase(c.hash)
	}
	err = f.h.sweep(packs, blobs.Sweep{Thorough: true})
	f.Damaged = union(f.Damaged, union(packs.Damaged(), f.h.damaged))
	return err
}

func (f *forgetting) eraseEvents() error {
	x := journal.Eraser{Stub: f.stubs.stub, Cause: f.intent.ID, First: f.target.Event, Last: f.target.Event}
	if err := x.Run(f.j); err != nil {
		return err
	}
	if err := removeProjections(f.j); err != nil {
		return err
	}
	return blobs.Alone(f.j, func() error {
		// Until its listing is gone, a new point can repeat the name of a session.
		if erased := x.Erased; f.target.Event == 0 {
			if err := x.Run(f.j); err != nil {
				return err
			}
			if x.Erased > erased {
				if err := removeProjections(f.j); err != nil {
					return err
				}
			}
		}
		if err := removeCaches(f.j); err != nil {
			return err
		}
		f.Events, f.Damaged = x.Erased, union(f.Damaged, x.Damaged)
		_, err := appendOnly(f.j, f.finished())
		return err
	})
}

func removeProjections(j *journal.Journal) error {
	unlock, err := disk.Lock(j.LockPath("projections"))
	if err != nil {
		return err
	}
	defer unlock()
	return disk.RemoveAll(j.Path("projections"))
}

// removeCaches removes them one by one, because a hook may save its own again at any moment.
func removeCaches(j *journal.Journal) error {
	entries, _ := os.ReadDir(j.Path("cache"))
	for _, entry := range entries {
		if entry.Name() != "blobs" { // which holds nothing of events
			if err := disk.RemoveAll(j.Path("cache", entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
