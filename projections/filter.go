package projections

import (
	"bytes"
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/projections/listing"
)

// Filter chooses events by their envelope. The zero Filter takes all.
type Filter struct {
	Workspace, Host, Session string
	Former                   []string     // earlier roots of Workspace
	Since, Until             *events.Time // both inclusive
}

// Timed reports whether f has a bound on time.
func (f *Filter) Timed() bool { return f.Since != nil || f.Until != nil }

// Narrows reports whether f leaves anything out.
func (f *Filter) Narrows() bool { return f.Timed() || f.Workspace+f.Host+f.Session != "" }

func (f *Filter) within(at events.Time) bool { return f.overlaps(at, at) }

func (f *Filter) overlaps(first, last events.Time) bool {
	return (f.Since == nil || last >= *f.Since) && (f.Until == nil || first <= *f.Until)
}

func (f *Filter) takes(workspace, host, session string) bool {
	return (f.Workspace == "" || f.Workspace == workspace || slices.Contains(f.Former, workspace)) && (f.Host == "" || f.Host == host) && (f.Session == "" || f.Session == session)
}

// LogQuery chooses events of the log.
type LogQuery struct {
	Filter
	// Types are whole types, or their first word: "call" takes call.judged and call.finished.
	Types []string
	// Path, if set, returns how an event of a workspace would spell the chosen
	// path: relative to it if inside, and else absolute. All beneath the path counts too.
	Path func(workspace string) string
}

// family returns the first word of a type.
func family(t string) string {
	word, _, _ := strings.Cut(t, ".")
	return word
}

// Takes reports whether q chooses e.
func (q *LogQuery) Takes(e *events.Event) bool {
	switch {
	case !q.within(e.Time) || !q.takes(e.Workspace, e.Host, e.Session):
		return false
	case len(q.Types) > 0 && !slices.Contains(q.Types, string(e.Type)) && !slices.Contains(q.Types, family(string(e.Type))):
		return false
	}
	return q.Path == nil || concerns(e, q.Path(e.Workspace))
}

// concerns reports whether e names path, something beneath it, or a folder that it lies in.
func concerns(e *events.Event, path string) bool {
	related := func(named string) bool {
		return listing.Under(named, path) && (path != listing.Root || !strings.HasPrefix(named, "/")) ||
			named != listing.Root && listing.Under(path, named)
	}
	switch e.Type {
	case events.TypeCallImported:
		call, _ := events.As[events.CallImported](e)
		return slices.ContainsFunc(call.Paths, related) || slices.ContainsFunc(call.Reads, related)
	case events.TypeCallJudged:
		call, _ := events.As[events.CallJudged](e)
		return slices.ContainsFunc(call.Paths, related) || slices.ContainsFunc(call.Reads, related)
	case events.TypeRestoreStarted:
		restore, _ := events.As[events.RestoreStarted](e)
		return slices.ContainsFunc(restore.Paths, related)
	case events.TypePointTaken, events.TypePointListed:
		if path != listing.Root && !bytes.Contains(e.Data, []byte(path)) {
			return false
		}
		entries, _ := events.EntriesOf(e)
		return slices.ContainsFunc(entries, func(entry events.Entry) bool { return entry.Op != "" && listing.Under(entry.Path, path) })
	}
	return false
}
