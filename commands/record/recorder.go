// Package record journals what an agent does: it turns each report of a host
// into events, takes the restore points around a call, and asks the guard.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"wakebook/commands/points"
	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections/live"
	"wakebook/receipts"
)

// Recorder handles one report, or one run. Only Answer may be called while it works.
type Recorder struct {
	Workspace string // overrides the host's, if set
	Config    string // the settings file, if not the usual one
	// Detach, if set, has another process finish capturing a workspace.
	Detach func(root, config string) error
	// Collect, if set, has another process run a gc if one is due.
	Collect func(config string) error
	// BackUp, if set, has another process make a backup if the settings call for one. shutdown says that the host is closing.
	BackUp func(j *journal.Journal, s policy.Backup, config string, shutdown bool) error
	// Maintain, if set, has another process run hygiene's idle maintenance in a workspace.
	Maintain func(root, config string) error
	// Progress, if set, hears how far a point has got.
	Progress func(step string, done, total int64)

	report   *receipts.Report // nil outside a hook
	began    time.Time
	patience time.Duration // 0 for a run, which is never hurried
	origin   events.Origin
	cwd      string
	within   string // the call that made the one being judged
	settings policy.Settings
	store    string
	keeper   *points.Keeper // nil if the store cannot be opened
	keyed    *journal.Keyed // once it has been needed
	state    *live.State
	secrets  []string // variables whose values are redacted, once they have been gathered

	past       bool // the calls are history, of which the disk and the environment no longer tell
	collecting bool // a gc has been started

	mu     sync.Mutex
	answer receipts.Answer
}

// Patience returns how long a hook may take in all. The caller then gives Answer as it stands.
func Patience(r *receipts.Report) time.Duration {
	const usual = 8 * time.Second
	if r.Patience > 0 {
		return r.Patience * 4 / 5
	}
	return usual
}

// Answer returns what there is to tell the host so far.
func (rec *Recorder) Answer() receipts.Answer {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return rec.answer
}

func (rec *Recorder) rule(ruling receipts.Ruling, reason string, verdict events.ID) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	rec.answer.Ruling, rec.answer.Reason, rec.answer.Verdict = ruling, reason, verdict
}

func (rec *Recorder) notify(message string) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if message = "wakebook: " + events.RedactValues(message, os.Environ()); !slices.Contains(rec.answer.Notices, message) {
		rec.answer.Notices = append(slices.Clip(rec.answer.Notices), message)
	}
}

// Failed tells the person that something was not recorded.
func (rec *Recorder) Failed(err error) { rec.notify("recording failed: " + err.Error()) }

// Reject records, if it can, that a host's payload was unreadable.
func (rec *Recorder) Reject(host receipts.Host, why error) {
	if errors.Is(why, receipts.ErrUnjudged) { // padding a call must not get it past the guard
		rec.rule(receipts.Ask, "wakebook: "+why.Error()+".", events.ID{})
	}
	rec.Failed(why)
	if rec.open() == nil {
		origin := events.Origin{Host: host.Name(), Workspace: rec.locate("")}
		_ = rec.keeper.Journal.Append(events.New(origin, events.RecordingFailed{Error: rec.redact(why.Error())})) // the person has been told
	}
}

// Hook records a report. A failure is in the Answer, and never keeps a call from being judged.
func (rec *Recorder) Hook(r *receipts.Report) {
	if r.Fact == nil && r.Starting == nil && len(r.Ended) == 0 && len(r.Loads) == 0 && !r.WantsNews {
		return
	}
	rec.report, rec.patience, rec.origin, rec.cwd = r, Patience(r), r.Origin, r.Cwd
	if r.Starting != nil {
		rec.rule(receipts.Ask, "wakebook could not judge this call.", events.ID{})
	}
	err := rec.open()
	if rec.origin.Workspace = cmp.Or(rec.Workspace, rec.session().Workspace); rec.origin.Workspace == "" {
		rec.origin.Workspace = rec.locate(r.Project)
	}
	_, starts := r.Fact.(events.SessionStarted)
	rec.configure(starts || r.Starting != nil)
	switch {
	case r.Starting != nil:
		err = cmp.Or(err, rec.settle())
		rec.within = r.Starting.Within
		_, failure := rec.judge(r.Starting.ID, effectsCall(r.Starting), r.Starting.Background)
		err = cmp.Or(err, failure)
	case err != nil:
	case r.WantsNews:
		err = rec.news()
	case r.Fact != nil:
		err = rec.note(r.Fact)
	case len(r.Ended) > 0:
		err = rec.finish(rec.endings(r.Ended), pointPlan{})
	}
	if err == nil {
		err = rec.receive(r.Loads)
	}
	if err != nil {
		rec.Failed(err)
	}
}

// errNoStore stands in for the error of open, which has been noted.
var errNoStore = errors.New("the store could not be opened")

func (rec *Recorder) open() (err error) {
	rec.began, rec.state = time.Now(), live.New(nil)
	if rec.store, err = journal.Home(); err != nil {
		return err
	}
	j, err := journal.Open(rec.store)
	if err != nil {
		return err
	}
	keeper, err := points.NewKeeper(j, policy.Default().Points)
	if err != nil {
		return err
	}
	keeper.Notify, keeper.Progress = rec.notify, rec.Progress
	rec.keeper, rec.state, rec.keyed = keeper, keeper.Live, nil
	return nil
}

// locate returns the workspace of a session that has none yet.
func (rec *Recorder) locate(project string) string {
	switch {
	case rec.Workspace != "":
		return rec.Workspace
	case project != "":
		return workspace.Resolve(project)
	}
	return workspace.Locate(workspace.Resolve(cmp.Or(rec.cwd, ".")))
}

func (rec *Recorder) configure(tell bool) {
	var err error
	if rec.settings, err = policy.Load(rec.Config, "guard", rec.origin.Workspace); err != nil && tell {
		rec.notify(fmt.Sprintf("%v; until that is mended, only the settings that protect more than the defaults apply", err))
	}
	if rec.keeper != nil {
		rec.keeper.Limits = rec.settings.Points
	}
}

func (rec *Recorder) session() *live.Session { return rec.state.Session(rec.origin.Session) }

func (rec *Recorder) home() *live.Workspace { return rec.state.Workspace(rec.origin.Workspace) }
