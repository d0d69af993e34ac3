package points

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/projections"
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

	Expired   bool // some of the point's content has been dropped
	Confirm   bool
	AnyBranch bool // even on another branch, or during a merge or rebase

	Agreed string // the digest of the plan that was previewed, if no other may be carried out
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
	const hint = `"wakebook points" shows which have not; single paths whose content is still held can be restored by name`
	if r.Expired && len(r.Paths)+len(r.Except) == 0 {
		return nil, &Refusal{Reason: "that point has expired", Hint: hint}
	}
	forgotten := k.Live.Forgotten(r.Root, r.Point)
	erased := listing.NewScope(forgotten...)
	if i := slices.IndexFunc(r.request().Named, erased.Covers); i >= 0 {
		return nil, &Refusal{Reason: fmt.Sprintf("the content of %q has been forgotten", r.request().Named[i])}
	}
	r.Except = append(slices.Clip(r.Except), forgotten...)
	done, err := k.restore(r)
	if lost, ok := errors.AsType[*LostError](err); ok && r.Expired {
		return nil, &Refusal{Reason: fmt.Sprintf("that point has expired, and no longer holds %q", lost.Paths[0]), Hint: hint}
	}
	if err == nil {
		done.Point.Workspace = r.Root // it may have moved
		for i, s := range done.Skipped {
			if erased.Covers(string(s.Path)) {
				done.Skipped[i].Reason, done.Skipped[i].Why = replay.Explain(events.SkipForgotten), events.SkipForgotten
			}
		}
	}
	return done, err
}

// open returns a workspace to change, which is then locked, or only to look at.
func (k *Keeper) open(root string, change bool) (w *Workspace, release func(), err error) {
	if change {
		w, err = k.Lock(root, Forever)
		return w, func() { w.Unlock() }, err
	}
	w, unshare := &Workspace{Keeper: k, Root: root, cache: new(listing.Cache)}, blobs.Share(k.Journal)
	return w, func() { w.cache.Close(); unshare() }, nil
}

func (k *Keeper) restore(r Restore) (*Restored, error) {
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
	if err := checkBranch(r, &moment.Point); err != nil && r.To == "" {
		return nil, err
	}
	w, release, err := k.open(r.Root, r.Confirm && r.To == "")
	if err != nil {
		return nil, err
	}
	defer release()
	if r.To != "" {
		return k.restoreTo(r, moment)
	}
	if r.Confirm {
		return w.restoreInPlace(r)
	}
	now, err := w.lookBefore(r, moment)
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

// lookBefore examines what a preview needs. Paths other than its own can only settle the doubts of a partial point.
func (w *Workspace) lookBefore(r Restore, moment *replay.Moment) (*Point, error) {
	if len(r.Paths) == 0 || !moment.Complete() {
		return r.before(w.look)
	}
	req := Request{Reason: events.BeforeRestore, Fresh: r.Paths}
	for _, path := range r.Paths {
		members := replay.Database(path) // which a plan looks at, even if they have gone
		req.Named = append(append(req.Named, path), members[:]...)
	}
	return w.look(req)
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
	return &Restored{Plan: plan, Point: then.Point}, checkAgreed(plan, r.Agreed)
}

// checkAgreed refuses a plan that is not the one which was previewed.
func checkAgreed(plan *replay.Plan, digest string) error {
	if digest != "" && digest != plan.Digest() {
		return &Refusal{Reason: "something has changed since the preview, so nothing was done", Hint: "preview it again"}
	}
	return nil
}

func checkBranch(r Restore, p *replay.Point) error {
	for _, path := range r.request().Named {
		if dir := workspace.Abs(r.Root, path); workspace.Broad(dir) {
			return &Refusal{Reason: dir + " is too wide to restore whole: only files that calls named were captured", Hint: "name the paths to restore"}
		}
	}
	if r.AnyBranch {
		return nil
	}
	const hint = "use --to with an empty folder, or --any-branch to restore here all the same"
	return checkCheckout(r.Root, projections.Checkout{Head: p.Head, Branch: p.Branch}, "the point was taken", hint)
}

// checkCheckout refuses to work during a merge or rebase, or on another branch than p's.
func checkCheckout(root string, p projections.Checkout, what, hint string) error {
	repo := workspace.FindRepo(root)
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
		return &Refusal{Reason: fmt.Sprintf("%s on %s, and the workspace is on %s", what, describe(p.Branch), describe(branch)), Hint: "switch back, " + hint}
	}
	return nil
}

func (r Restore) started(p *replay.Point) events.RestoreStarted {
	return events.RestoreStarted{Point: p.ID.String(), PointSeq: p.Seq, Through: r.Through, Paths: r.Paths, Except: r.Except, To: r.To}
}

func (w *Workspace) restoreInPlace(r Restore) (*Restored, error) {
	if err := os.MkdirAll(r.Root, 0o777); err != nil {
		return nil, err
	}
	undo, err := r.before(w.Take)
	if err != nil {
		return nil, fmt.Errorf("nothing was restored, because the point to undo it could not be taken: %w", err)
	}
	src := w.Journal.Reader()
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
	return done, w.carryOut(done.Plan, r.started(&moment.Point), nil, undo.Event, r.request())
}

// carryOut checks all the content that a plan involves, records the intent after its parts, and changes the workspace.
func (w *Workspace) carryOut(plan *replay.Plan, started events.RestoreStarted, parts []*events.Event, undo *events.Event, req Request) error {
	if err := w.checkContent(plan.Changes); err != nil {
		return err
	}
	if err := w.secure(plan.Changes); err != nil {
		return err
	}
	started.Undo, started.UndoSeq, started.Parts = undo.ID.String(), undo.Seq, uint64(len(parts))
	intent := events.New(events.Origin{Workspace: w.Root}, started).CausedBy(undo.ID)
	if err := w.Journal.Append(append(parts, intent)...); err != nil {
		return err
	}
	return (&job{Keeper: w.Keeper, intent: intent, dir: w.Root, plan: plan, locked: w, request: req}).run()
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
