package points

import (
	"cmp"

	"wakebook/commands/workspace"
	"wakebook/projections"
	"wakebook/replay"
)

// Diff says what to compare: an agent's work, two points, or a point and the files as they are.
type Diff struct {
	Root             string
	Work             *projections.WorkQuery
	From, To         *projections.Point
	Paths            []string
	IncludeAmbiguous bool
}

// Diff shows each difference to visit, in order of path.
func (k *Keeper) Diff(views *projections.Store, d Diff, visit func(*replay.Difference, *replay.Patch) error) error {
	w, release, err := k.open(d.Root, false)
	if err != nil {
		return err
	}
	defer release()
	contents, err := k.versions(d.Root, views)
	if err != nil {
		return err
	}
	defer contents.store.Close()
	var found []replay.Difference
	var doubted []string
	if d.Work != nil {
		var work projections.Work
		if work, err = w.finishedWork(views, *d.Work); err == nil {
			found, doubted, err = replay.WorkDiff(&work, scopeOf(d.Paths), d.IncludeAmbiguous, contents)
		}
	} else {
		found, err = w.compare(views, d, contents)
	}
	if err != nil {
		return err
	}
	for _, path := range doubted {
		patch := replay.Patch{Withheld: "it is ambiguous who made a change to it; --include-ambiguous shows it"}
		if err := visit(&replay.Difference{Path: path}, &patch); err != nil {
			return err
		}
	}
	private := newPrivacy(d, found, contents)
	for i := range found {
		patch := replay.Patch{Withheld: "git ignores it, or did; --path shows it"}
		if f := &found[i]; f.From.Secret || f.To.Secret || !private.ignored(f) {
			if patch, err = replay.NewPatch(f, contents); err != nil {
				return err
			}
		}
		if private.quotesSecret(patch.Text) {
			patch = replay.Patch{Withheld: "it has a line of a credential file"}
		}
		if err := visit(&found[i], &patch); err != nil {
			return err
		}
	}
	return nil
}

// finishedWork returns the chosen work, with the content that its own points left for later ones to read.
func (w *Workspace) finishedWork(views *projections.Store, q projections.WorkQuery) (projections.Work, error) {
	work, err := views.Work(q)
	if err != nil || !replay.HasUnread(&work) {
		return work, err
	}
	tree, err := w.latest(true)
	if err == nil {
		replay.ReadLate(&work, tree)
	}
	return work, err
}

func (w *Workspace) compare(views *projections.Store, d Diff, contents *versions) ([]replay.Difference, error) {
	at := func(p *projections.Point) (*replay.Moment, error) {
		through, err := views.Settled(p)
		if err != nil {
			return nil, err
		}
		return replay.At(w.Journal.Reader(), p.Seq, cmp.Or(through, w.state().PointSeq))
	}
	from, err := at(d.From)
	if err != nil {
		return nil, err
	}
	if d.To != nil {
		to, err := at(d.To)
		if err != nil {
			return nil, err
		}
		return replay.Compare(from.Root, to.Root, scopeOf(d.Paths)), nil
	}
	if len(d.Paths) == 0 && workspace.Broad(w.Root) {
		return nil, &Refusal{Reason: w.Root + " is too wide to examine whole", Hint: "name the paths with --path"}
	}
	now, err := w.look(Request{Named: d.Paths, Whole: len(d.Paths) == 0})
	if err != nil {
		return nil, err
	}
	from.Learn(&now.PointInfo, now.Changes)
	contents.now = now.Tree
	return replay.Compare(from.Root, now.Tree, scopeOf(d.Paths)), w.cache.Err()
}
