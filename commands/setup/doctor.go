package setup

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
)

// Patient is all that doctor looks at.
type Patient struct {
	Machine
	Hosts    []Host
	Settings policy.Settings
	// SettingsError is the fault in the settings file, if it has one.
	SettingsError error
	// Journal and Views are nil if the store cannot be opened, and StoreError says why.
	Journal    *journal.Journal
	Views      *projections.Store
	StoreError error
	// Verify checks the store, and returns how many faults it has. If it is nil, the store is not checked.
	Verify func() (faults int, err error)
	// Reads reports whether the guard can read the arguments of a tool of any host.
	Reads func(tool string) bool
}

// recentEvents is how far back doctor looks for the tools that a host uses.
const recentEvents = 2000

// Examine makes every check. It records nothing, and opens no file that is kept for credentials alone.
func Examine(p Patient) []Finding {
	var all []Finding
	var general Inspection
	for _, host := range p.Hosts {
		in := Inspection{Findings: []Finding{{Level: Note, Check: "host", Message: "not installed"}}}
		if host.Present(p.Machine) {
			in = host.Inspect(p.Machine)
			p.programs(&in, host.Name())
			in.credentials()
			if err := p.history(&in, host.Name()); err != nil {
				general.note(Problem, "store", `run "wakebook verify"`, "the journal cannot be read: %v", err)
			}
		}
		for _, f := range in.Findings {
			f.Host = host.Name()
			all = append(all, f)
		}
	}
	p.installs(&general)
	p.guard(&general)
	p.roots(&general)
	p.store(&general)
	return append(all, general.Findings...)
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// programs checks that what the host is told to run is there, and is this program.
func (p Patient) programs(in *Inspection, host string) {
	for _, program := range in.Programs {
		switch path := Runnable(program); {
		case path == "":
			in.note(Problem, "program", initFix(host), "%s is missing or cannot be run, so calls go ahead unguarded", program)
		case Temporary(path):
			in.note(Problem, "program", "install wakebook, and "+initFix(host), `%s was built by "go run", and will be deleted`, program)
		case !filepath.IsAbs(program):
			in.note(Warning, "program", initFix(host), "the host looks for %s on its own PATH, which may not be yours", program)
		case !SameFile(path, p.Binary):
			in.note(Warning, "duplicates", initFix(host)+" with the one that you mean to keep", "the host runs %s, and this is %s", program, p.Binary)
		}
	}
}

func (in *Inspection) credentials() {
	for _, path := range in.Credentials {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if who, fix, err := exposure(path, info); err != nil {
			in.note(Warning, "credentials", "check them yourself", "the permissions of %s cannot be read: %v", path, err)
		} else if who != "" {
			in.note(Warning, "credentials", fix, "others may read %s: %s", path, who)
		}
	}
}

// history compares what the journal has of a host with what the host has kept.
func (p Patient) history(in *Inspection, host string) error {
	if p.Views == nil {
		return nil
	}
	var registered, fired events.Time
	unread := map[string]bool{}
	visit := func(e *events.Event, _ *journal.Record) error {
		switch {
		case e.Is(events.TypeHostRegistered):
			registered = e.Time
		case e.Session != "" && !events.Imported(e):
			fired = max(fired, e.Time)
			if call, _ := events.As[events.CallJudged](e); call.Kind == "other" && !strings.HasPrefix(call.Tool, "mcp__"+serverName+"__") &&
				!strings.HasPrefix(call.Tool, "workspace_hygiene_") {
				unread[call.Tool] = true
			}
		}
		return nil
	}
	// An import can bury the last hook under any number of events, so the search widens until it finds one.
	filter := projections.Filter{Host: host}
	types, limits := []string{"session", "turn", "call"}, []int{recentEvents, 50 * recentEvents, 0}
	if p.Verify == nil { // a quick look goes by the events that no import makes
		types = []string{string(events.TypeSessionStarted), string(events.TypeTurnStarted), string(events.TypeTurnEnded), string(events.TypeCallFinished)}
		limits = []int{1}
	}
	for _, limit := range limits {
		if fired != 0 {
			break
		}
		if _, err := p.Views.Log(&projections.LogQuery{Filter: filter, Types: types}, limit, visit); err != nil {
			return err
		}
	}
	if _, err := p.Views.Log(&projections.LogQuery{Filter: filter, Types: []string{string(events.TypeHostRegistered)}}, 1, visit); err != nil {
		return err
	}
	if fired != 0 {
		in.note(OK, "fired", "", "a hook last fired at %s", fired.UTC().Local().Format(time.DateTime))
	} else if in.Registered {
		in.note(Warning, "fired", "start a session, and run doctor again", "no hook has fired yet")
	}
	if len(unread) > 0 {
		in.note(Note, "coverage", "", "the guard cannot read these tools, which get a restore point and no check: %s", some(slices.Sorted(maps.Keys(unread))))
	}
	return p.unseen(in, host, registered)
}

// unseen finds the host's sessions that no hook reported. registered is when init last changed the host, or 0.
func (p Patient) unseen(in *Inspection, host string, registered events.Time) error {
	const lag = time.Hour // a host may write to its log a while after the last hook
	var missed, earlier, resumed []string
	for _, log := range in.Logs {
		info, err := os.Stat(log.Path)
		if err != nil {
			continue
		}
		seen, err := p.Views.Session(log.Session)
		if _, unknown := errors.AsType[*projections.UnknownError](err); err != nil && !unknown {
			return err
		}
		written := events.TimeOf(info.ModTime())
		switch since := in.Registered && registered != 0 && written > registered; {
		case seen.ID == log.Session && err == nil:
			if since && written.Sub(seen.Last) > lag {
				resumed = append(resumed, log.Session)
			}
		case log.Subagent != nil && log.Subagent():
		case since:
			missed = append(missed, log.Session)
		default:
			earlier = append(earlier, log.Session)
		}
	}
	importThem := `"wakebook import sessions --host ` + host + `"`
	if len(missed) > 0 {
		in.note(Warning, "unseen", "mend the other findings, restart the host without flags that switch hooks off, and add what was missed with "+importThem,
			"sessions ran since init, and no hook fired in them: %s", some(missed))
	}
	if len(resumed) > 0 {
		in.note(Note, "unseen", "run "+importThem, "these sessions' logs changed long after their last hook, so they may have been resumed without hooks: %s", some(resumed))
	}
	if len(earlier) > 0 {
		in.note(Note, "unseen", "run "+importThem, "the host has sessions that are not in the journal: %s", some(earlier))
	}
	return nil
}

// installs looks for other copies of the program on the PATH.
func (p Patient) installs(in *Inspection) {
	name, found := "wakebook", []string{p.Binary}
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	for _, dir := range filepath.SplitList(p.Getenv("PATH")) {
		if path := Runnable(filepath.Join(workspace.Resolve(dir), name)); path != "" && !slices.ContainsFunc(found, func(other string) bool { return SameFile(path, other) }) {
			found = append(found, path)
		}
	}
	if len(found) > 1 {
		in.note(Warning, "duplicates", `keep one, and run "wakebook init" with it`, "there are several copies of wakebook: %s", strings.Join(found, ", "))
	}
}
