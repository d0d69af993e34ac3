package points

import (
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/replay"
)

const maxLabel = 1024

// Snapshot takes a whole point because a person asked, and returns it with what it leaves out.
func (k *Keeper) Snapshot(root, label string) (*Point, []replay.Left, error) {
	if workspace.Broad(root) {
		return nil, nil, &Refusal{Reason: root + " is a home folder, a drive or the like, and is too wide to capture whole", Hint: "go into a project, or name one with --workspace"}
	}
	w, err := k.Lock(root, Forever)
	if err != nil {
		return nil, nil, err
	}
	defer w.Unlock()
	p, err := w.Capture(Request{Reason: events.Snapshot, Label: events.Cut(events.Redact(label), maxLabel), Whole: true})
	if err != nil {
		return nil, nil, err
	}
	skipped := replay.LeftOut(p.Tree, p.Skipped)
	return p, skipped, k.Commit([]*Point{p})
}
