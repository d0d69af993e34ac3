package points

import (
	"os"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
)

// Reattach hands the history of the workspace that was at from to the one at root.
// Unless forced, it refuses while there is still a folder at from.
func (k *Keeper) Reattach(from, root string, force bool) error {
	info, err := os.Lstat(from)
	switch {
	case from == root:
		return &Refusal{Reason: root + " is this workspace", Hint: "run it in the new place, and name the old one"}
	case !k.Live.Known(from):
		return &Refusal{Reason: "nothing was recorded at " + from, Hint: `"wakebook workspaces" lists those that have history`}
	case workspace.Broad(root) || workspace.Broad(from):
		return &Refusal{Reason: "a home folder or drive is not a workspace that can move"}
	case err == nil && info.IsDir() && !force:
		return &Refusal{Reason: from + " is still there, and would lose its history", Hint: "--force moves the history all the same"}
	}
	for _, dir := range slices.Sorted(slices.Values([]string{from, root})) {
		w, err := k.Lock(dir, Forever)
		if err != nil {
			return err
		}
		defer w.Unlock()
	}
	adopts := k.Live.Workspace(root).PointSeq == 0
	if err := k.Journal.Append(events.New(events.Origin{Workspace: root}, events.WorkspaceMoved{From: from})); err != nil {
		return err
	}
	// A cache that is not carried over costs the next point time and nothing else.
	old, here := (&Workspace{Keeper: k, Root: from}).cachePath(), (&Workspace{Keeper: k, Root: root}).cachePath()
	if !adopts || os.Rename(old, here) != nil {
		_ = os.Remove(old)
	}
	return nil
}
