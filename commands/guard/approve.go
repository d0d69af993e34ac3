package guard

import (
	"errors"
	"fmt"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
)

// ErrRefused marks an approval or a grant that cannot be given.
var ErrRefused = errors.New("refused")

// Approve lets the call that a verdict asked about run once, exactly as it was.
func Approve(j *journal.Journal, verdict *events.Event) (events.CallJudged, error) {
	call, _ := events.As[events.CallJudged](verdict)
	switch {
	case call.Row != "":
		return call, fmt.Errorf("%w: that verdict was imported, and no call waits on it", ErrRefused)
	case call.Decision == events.BlockedHard:
		return call, fmt.Errorf("%w: that call was blocked, and nothing can approve a block", ErrRefused)
	case call.Decision != events.ApprovalRequested:
		return call, fmt.Errorf("%w: the guard did not ask about that call; its decision was %q", ErrRefused, call.Decision)
	case len(call.CommandHash) == 0:
		return call, fmt.Errorf("%w: the store's key could not be read when that call was made, so it cannot be told from any other", ErrRefused)
	}
	approved := events.CallApproved{CommandHash: call.CommandHash, Cwd: call.Cwd}
	return call, j.Append(events.New(events.Origin{Workspace: verdict.Workspace}, approved).CausedBy(verdict.ID))
}

// Grant makes a resolved folder one of a workspace's roots, or with revoke takes it away.
func Grant(j *journal.Journal, root, dir string, revoke bool) error {
	store := workspace.Resolve(j.Path())
	switch {
	case revoke:
	case workspace.Broad(dir):
		return fmt.Errorf("%w: %s is a home folder, a drive or the like, which is never a root; grant a project inside it", ErrRefused, dir)
	case workspace.Within(store, dir):
		return fmt.Errorf("%w: %s is inside the store", ErrRefused, dir)
	}
	return j.Append(events.New(events.Origin{Workspace: root}, events.RootGranted{Root: dir, Revoked: revoke}))
}
