package points

import (
	"errors"
	"fmt"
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

// Refusal is a restore that was not begun, because it would not be safe or makes no sense.
type Refusal struct{ Reason, Hint string }

func (r *Refusal) Error() string { return r.Reason }

// Restore says what to bring back. Paths are relative to the workspace.
type Restore struct {
	Root    string
	Point   uint64 // sequence number
	Through uint64 // the first complete point after it, if there is one
	Paths   []string
	Except  []string
	To      string // an empty folder to restore into, instead of the workspace

	Confirm   bool
	AnyBranch bool // even on another branch, or during a merge or rebase
}

// Restored is what a restore did, or would do.
type Restored struct {
	*replay.Plan
	Point replay.Point
	Undo  events.ID // the point that takes it back; zero for a preview or another folder
	// Unsure says that most paths are as an earlier point knew them, because nothing has examined them since.
	Unsure bool
}

// Restore previews or performs a restore. It fails with *Refusal or *LostError before anything is touched.
func (k *Keeper) Restore(r Restore) (*Restored, error) {
	if r.Through == 0 {
		r.Through = k.Live.Workspace(r.Root).PointSeq
	}
	moment, err := replay.At(k.Journal.Reader(), r.Point, r.Through)
	if err != nil {
		return nil, err
	}
	if moment.Root.Kind == "" {
		return nil, &Refusal{Reason: r.Root + " did not exist at that point", Hint: `"wakebook points" lists the earlier ones`}
	}
	isFile := func(path string) bool {
		if n := moment.Root.Find(path); n != nil {
			return n.Kind == events.File
		}
		info, err := os.Lstat(workspace.Abs(r.Root, path))
		return err == nil && info.Mode().IsRegular()
	}
	r.Paths, r.Except = replay.WithDatabases(r.Paths, isFile), replay.WithDatabases(r.Except, isFile)
	if r.To != "" {
		return k.restoreTo(r, moment)
	}
	if err := checkBranch(r, &moment.Point); err != nil {
		return nil, err
	}
	if r.Confirm {
		return k.restoreInPlace(r)
	}
	w := &Workspace{Keeper: k, Root: r.Root, cache: new(listing.Cache)}
	defer func() { w.cache.Close() }()
	now, err := r.before(w.look)
	if err != nil {
		return nil, err
	}
	moment.Learn(&now.PointInfo, now.Changes)
	done, err := r.plan(now.Tree, moment)
	if err == nil {
		err = k.checkContent(done.Changes)
	}
	return done, err
}

// request returns the point to take before r. Whatever it may overwrite is read afresh.
func (r Restore) request() Request {
	req := Request{Reason: events.BeforeRestore, Named: r.Paths, rescue: true}
	if len(r.Paths) == 0 {
		req.Named = []string{listing.Root}
	}
	req.Fresh = req.Named
	req.Whole = !workspace.Broad(r.Root)
	return req
}

// before takes the point before r. In a workspace with too many files, the chosen paths will do.
func (r Restore) before(take func(Request) (*Point, error)) (*Point, error) {
	req := r.request()
	p, err := take(req)
	if errors.Is(err, ErrTooManyFiles) && len(r.Paths) > 0 {
		req.Whole = false
		return take(req)
	}
	return p, err
}

func scopeOf(paths []string) *listing.Scope {
	if len(paths) == 0 {
		return listing.Everything()
	}
	return listing.NewScope(paths...)
}

func (r Restore) plan(now *listing.Node, then *replay.Moment) (*Restored, error) {
	for _, path := range r.Paths {
		near, _ := then.Root.Nearest(path)
		if then.Root.Find(path) == nil && now.Find(path) == nil && near.Skipped == "" {
			return nil, &Refusal{Reason: fmt.Sprintf("%q is not in that point", path), Hint: "paths are relative to the working directory"}
		}
	}
	plan := replay.NewPlan(now, then.Root, scopeOf(r.Paths), listing.NewScope(r.Except...))
	// A repository that has gone is a loss, unlike a folder that can be made again.
	plan.Skipped = slices.DeleteFunc(plan.Skipped, func(s replay.Left) bool {
		was := then.Root.Find(string(s.Path))
		lost := r.To == "" && was != nil && was.Skipped == events.SkipGit && now.Find(string(s.Path)) == nil
		if lost {
			plan.Left = append(plan.Left, s)
		}
		return lost
	})
	return &Restored{Plan: plan, Point: then.Point}, nil
}

func checkBranch(r Restore, p *replay.Point) error {
	for _, path := range r.request().Named {
		if dir := workspace.Abs(r.Root, path); workspace.Broad(dir) {
			return &Refusal{Reason: dir + " is too wide to restore whole: only files that calls named were captured", Hint: "name the paths to restore"}
		}
	}
	repo := workspace.FindRepo(r.Root)
	if r.AnyBranch || repo == nil {
		return nil
	}
	const hint = "use --to with an empty folder, or --any-branch to restore here all the same"
	if busy := repo.Busy(); busy != "" {
		return &Refusal{Reason: "a git " + busy + " is under way", Hint: "finish or abort it, " + hint}
	}
	describe := func(branch string) string {
		if branch == "" {
			return "a detached HEAD"
		}
		return "branch " + branch
	}
	if head, branch := repo.Head(); branch != p.Branch && p.Head+p.Branch != "" && head+branch != "" {
		return &Refusal{Reason: fmt.Sprintf("the point was taken on %s, and the workspace is on %s", describe(p.Branch), describe(branch)), Hint: "switch back, " + hint}
	}
	return nil
}

func (r Restore) started(p *replay.Point) events.RestoreStarted {
	return events.RestoreStarted{Point: p.ID.String(), PointSeq: p.Seq, Through: r.Through, Paths: r.Paths, Except: r.Except, To: r.To}
}

func (k *Keeper) restoreInPlace(r Restore) (*Restored, error) {
	w, err := k.Lock(r.Root, Forever)
	if err != nil {
		return nil, err
	}
	defer w.Unlock()
	if err := os.MkdirAll(r.Root, 0o777); err != nil {
		return nil, err
	}
	undo, err := r.before(w.Take)
	if err != nil {
		return nil, fmt.Errorf("nothing was restored, because the point to undo it could not be taken: %w", err)
	}
	src := k.Journal.Reader()
	if through, err := replay.ReadPoint(src, r.Through); err != nil || !through.Complete() {
		r.Through = undo.Event.Seq
	}
	moment, err := replay.At(src, r.Point, r.Through)
	if err != nil {
		return nil, err
	}
	// Commit has closed the cache that the undo point's tree was read from.
	now, err := w.latestWhole()
	if err != nil {
		return nil, err
	}
	done, err := r.plan(now, moment)
	if err != nil {
		return nil, err
	}
	done.Undo = undo.Event.ID
	if err := k.checkContent(done.Changes); err != nil {
		return done, err
	}
	if err := w.secure(done.Changes); err != nil {
		return nil, err
	}
	started := r.started(&moment.Point)
	started.Undo, started.UndoSeq = done.Undo.String(), undo.Event.Seq
	intent := events.New(events.Origin{Workspace: r.Root}, started).CausedBy(done.Undo)
	if err := k.Journal.Append(intent); err != nil {
		return nil, err
	}
	job := &job{Keeper: k, intent: intent, dir: r.Root, plan: done.Plan, locked: w, request: r.request()}
	return done, job.run()
}

// latestWhole returns the latest tree with every folder in memory.
func (w *Workspace) latestWhole() (*listing.Node, error) {
	if err := w.Live.Refresh(); err != nil {
		return nil, err
	}
	tree, err := w.latest(true)
	if err == nil && tree.Walk(listing.Root, func(string, *listing.Node) bool { return true }) && w.cache.Err() != nil {
		return w.latest(false)
	}
	return tree, err
}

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
