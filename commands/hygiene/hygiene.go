// Package hygiene finds what agents leave behind in a workspace, says what each file is worth, and
// moves or deletes the ones that a plan names, in a way that can be taken back.
//
// A survey lists the workspace (walk.go), sets the protected files apart (protect.go) and assesses the
// rest (assess.go). A scan records how a survey differs from the catalog. A plan fixes the files to act
// on with their hashes, and a run acts on them between an intent event and an outcome event.
package hygiene

import (
	"fmt"

	"wakebook/commands/points"
	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal/disk"
	"wakebook/projections"
)

// Codes of an Error, and of a file that a run left alone.
const (
	ConfirmationRequired = "CONFIRMATION_REQUIRED"
	PlanStalePolicy      = "PLAN_STALE_POLICY"
	PlanExpired          = "PLAN_EXPIRED"
	PlanUsed             = "PLAN_ALREADY_APPLIED"
	InvalidDecision      = "INVALID_DECISION"
	SourceChanged        = projections.SourceChanged
	SourceMissing        = projections.SourceMissing
	SymlinkRejected      = "SYMLINK_REJECTED"
	PathEscape           = "PATH_ESCAPE"
	IgnoreFileRejected   = "IGNORE_FILE_REJECTED"
	IgnoreFileTooLarge   = "IGNORE_FILE_TOO_LARGE"
	NowProtected         = "PROTECTED"
	DestinationExists    = "DESTINATION_EXISTS"
	ContentLost          = "CONTENT_LOST"
	Interrupted          = "INTERRUPTED"
	RootsOverlap         = "ROOTS_OVERLAP"
	Disabled             = "DISABLED"
	NotFound             = "NOT_FOUND"
	Refused              = "REFUSED"
	IOError              = "IO_ERROR"
)

// Error is a refusal, with a code for scripts.
type Error struct{ Code, Message string }

func (e *Error) Error() string { return e.Message }

func refuse(code, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Janitor looks after one workspace. It is not safe for concurrent use.
type Janitor struct {
	Keeper   *points.Keeper
	Views    *projections.Store
	Root     string // resolved
	Settings policy.Settings

	automatic bool              // no person asked
	crash     func(step string) // set by tests, to stop a run between any two of its steps
}

func (j *Janitor) event(payload events.Payload) *events.Event {
	return events.New(events.Origin{Workspace: j.Root}, payload)
}

func (j *Janitor) notify(format string, args ...any) {
	if j.Keeper.Notify != nil {
		j.Keeper.Notify(fmt.Sprintf(format, args...))
	}
}

// lock waits for any other hygiene command in the workspace.
func (j *Janitor) lock() (disk.Unlock, error) {
	if err := j.Keeper.Journal.Create(); err != nil {
		return nil, err
	}
	return disk.Lock(j.Keeper.Journal.LockPath("hygiene-" + points.Key(j.Root)))
}

// begin locks the workspace's hygiene, ends any run that was interrupted, and returns the catalog.
func (j *Janitor) begin() (*projections.Catalog, disk.Unlock, error) {
	unlock, err := j.lock()
	if err != nil {
		return nil, nil, err
	}
	catalog, err := j.Views.CatalogWithProvenance(j.Root)
	if err == nil && catalog.OpenRun != "" {
		if err = j.recover(catalog.Latest); err == nil {
			catalog, err = j.Views.CatalogWithProvenance(j.Root)
		}
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return catalog, unlock, nil
}
