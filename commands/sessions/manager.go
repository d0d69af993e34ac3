package sessions

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"wakebook/commands/policy"
	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
	"wakebook/projections"
)

// The actions on a session.
const (
	Archive   = "archive"
	Unarchive = "unarchive"
	Delete    = "delete"
	Recover   = "recover"
	Purge     = "purge"
)

// The statuses of an Outcome.
const (
	Planned   = "planned"
	Done      = "done"
	Unchanged = "unchanged" // it already was as asked
	Refused   = "refused"
	Failed    = "failed"
)

// The codes of an Outcome that is refused or failed.
const (
	CodeLive          = "SESSION_LIVE"
	CodeHostRunning   = "HOST_RUNNING"
	CodeHostFailed    = "HOST_FAILED"
	CodeUnknownLayout = "UNKNOWN_LAYOUT"
	CodeForkDepends   = "FORK_DEPENDS"
	CodeParentMissing = "PARENT_MISSING"
	CodeWrongState    = "WRONG_STATE"
	CodeReviewFailed  = "REVIEW_FAILED"
	CodeExists        = "DESTINATION_EXISTS"
	CodeNoWorkspace   = "WORKSPACE_MISSING"
	CodePathEscape    = "PATH_ESCAPE"
	CodeLink          = "SYMLINK_REJECTED"
	CodeChanged       = "SOURCE_CHANGED"
	CodeDamaged       = "DAMAGED"
	CodeNoSpace       = "NO_SPACE"
	CodeIO            = "IO_ERROR"
)

// stop is an error with a code.
type stop struct {
	code string
	error
}

func refuse(code, format string, args ...any) error { return &stop{code, fmt.Errorf(format, args...)} }

// errUnchanged ends an action that has nothing to do.
var errUnchanged = errors.New("unchanged")

// Outcome is how one part of a batch ended.
type Outcome struct {
	Status string      `json:"status"`
	Code   string      `json:"code,omitempty"`
	Reason events.Text `json:"reason,omitempty"`
}

func outcomeOf(err error, confirm bool) Outcome {
	o := Outcome{Status: Refused}
	coded, hasCode := errors.AsType[*stop](err)
	switch {
	case err == nil && confirm:
		return Outcome{Status: Done}
	case err == nil:
		return Outcome{Status: Planned}
	case errors.Is(err, errUnchanged):
		return Outcome{Status: Unchanged}
	case hasCode:
		o.Code = coded.code
	case errors.Is(err, workspace.ErrLink):
		o.Code = CodeLink
	case errors.Is(err, workspace.ErrChanged):
		o.Code = CodeChanged
	case errors.Is(err, vault.ErrDamaged):
		o.Code = CodeDamaged
	case errors.Is(err, fs.ErrExist):
		o.Code = CodeExists
	default:
		o.Code = CodeIO
	}
	if o.Reason = events.Text(err.Error()); slices.Contains([]string{CodeIO, CodeDamaged, CodeHostFailed, CodeReviewFailed}, o.Code) {
		o.Status = Failed
	}
	return o
}

// Result is what became of one session, or would.
type Result struct {
	Session events.Text `json:"session"`
	Host    events.Text `json:"host"`
	Outcome
	Files int           `json:"files,omitempty"` // of the session's own
	Bytes int64         `json:"bytes,omitempty"`
	Notes []events.Text `json:"notes,omitempty"`

	Review  *Review  `json:"review,omitempty"`
	Outputs []Output `json:"outputs,omitempty"`
}

// Manager changes sessions and retained files. It is not safe for concurrent use.
type Manager struct {
	Journal  *journal.Journal
	Views    *projections.Store
	Sites    []Site
	Settings policy.Sessions
	MinFree  int64 // bytes of disk that large copies must leave
	// SettingsOf returns the settings that apply in a workspace.
	SettingsOf func(root string) (policy.Settings, error)
	Notify     func(text string)

	Confirm bool     // without it, nothing changes
	Keep    []string // absolute paths of outputs to retain whatever the review says
}

// Survey ends whatever was interrupted, unless someone is at work, and returns the sessions.
func (m *Manager) Survey() (*Catalog, error) {
	m.Settle()
	return Survey(m.Journal, m.Views, m.Sites)
}

// Settle gives back to its host any session whose deletion or recovery was interrupted. It does not wait for someone who is at work.
func (m *Manager) Settle() {
	if pending, _ := vault.Copies(m.Journal, vault.Pending); len(pending) > 0 {
		if unlock, err := disk.TryLock(m.Journal.LockPath(vault.LockName)); err == nil {
			defer unlock()
			m.settle()
		}
	}
}

// begin takes the lock if anything is to change, and ends whatever was interrupted.
func (m *Manager) begin() (disk.Unlock, error) {
	if !m.Confirm {
		m.Settle()
		return func() {}, nil
	}
	unlock, err := vault.Lock(m.Journal)
	if err == nil {
		m.settle()
	}
	return unlock, err
}

// Do acts on each of the sessions that choose returns. One that fails does not stop the others.
func (m *Manager) Do(action string, choose func(*Catalog) ([]*Session, error)) ([]Result, error) {
	unlock, err := m.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	catalog, err := Survey(m.Journal, m.Views, m.Sites)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(catalog)
	if err != nil {
		return nil, err
	}
	// A fork is younger than its parent. It leaves first, and comes back last.
	slices.SortFunc(chosen, func(a, b *Session) int { return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.ID, b.ID)) })
	if chosen = slices.Compact(chosen); action == Delete || action == Purge {
		slices.Reverse(chosen)
	}
	do := map[string]func(*job) error{Archive: (*job).archive, Unarchive: (*job).unarchive, Delete: (*job).delete, Recover: (*job).recover, Purge: (*job).purge}[action]
	results, settled, hunt := []Result{}, map[*Session]bool{}, &hunt{Manager: m, batch: chosen}
	for _, s := range chosen {
		j := &job{Manager: m, s: s, action: action, catalog: catalog, settled: settled, hunt: hunt, Result: Result{Session: events.Text(s.ID), Host: events.Text(s.Host)}}
		if j.warden = m.wardenOf(s.site); j.warden == nil {
			err = refuse(CodeWrongState, "only the journal has it: no host keeps a log of it")
		} else {
			err = do(j)
		}
		if j.Outcome, settled[s] = outcomeOf(err, m.Confirm), err == nil; err != nil && j.intent != nil {
			_ = j.record(events.Custody{Type: events.TypeCustodyFailed, Action: action, Code: j.Code}) // the person hears of the first failure
		}
		results = append(results, j.Result)
	}
	return results, nil
}

// job is one action on one session.
type job struct {
	*Manager
	Result
	s       *Session
	warden  warden
	action  string
	catalog *Catalog
	settled map[*Session]bool // those that this batch has dealt with, or would have
	intent  *events.Event
	spoilt  bool // its archived copy is damaged

	hunt        *hunt
	credentials []vault.Spot // in the workspaces of its outputs
}

func (j *job) note(format string, args ...any) {
	j.Notes = append(j.Notes, events.Text(fmt.Sprintf(format, args...)))
}

func (j *job) event(root string, what events.Custody) *events.Event {
	e := events.New(events.Origin{Workspace: root, Host: j.s.Host, Session: j.s.ID}, what)
	if j.intent != nil {
		e.CausedBy(j.intent.ID)
	}
	return e
}

func (j *job) record(what events.Custody) error {
	return j.Journal.Append(j.event(j.s.Workspace, what))
}

// start records the intent, which comes before any file is touched.
func (j *job) start() error {
	intent := j.event(j.s.Workspace, events.Custody{Type: events.TypeCustodyStarted, Action: j.action})
	if err := j.Journal.Append(intent); err != nil {
		return err
	}
	j.intent = intent
	return nil
}

// stored fails unless the host has the session, or the archive does.
func (j *job) stored() error {
	switch j.s.State {
	case Deleted:
		return refuse(CodeWrongState, `it is in the recycle area; "wakebook sessions recover" brings it back`)
	case Gone:
		return refuse(CodeWrongState, "only the journal has it: its host's log is gone")
	}
	return nil
}
