package setup

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
)

// recentEvents is how far back doctor looks for the tools that a host uses.
const recentEvents = 2000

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

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
