package bundle

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"wakebook/events"
	"wakebook/projections"
	"wakebook/replay"
	"wakebook/replay/export"
)

// A report's lists end at these lengths, so that a browser can open it. The records have the rest.
const (
	maxTimeline = 5000
	maxChanges  = 5000
	maxRows     = 2000 // verdicts, receipts and sessions
	maxText     = 2000 // bytes of one recorded text
	few         = 8    // paths in one row
	maxOpen     = 4096 // calls whose changes may be still to come
)

// list keeps the first of the rows that are offered.
type list[T any] struct {
	Rows  []T
	Total int
}

// room counts a row, and reports whether it is to be added.
func (l *list[T]) room(limit int) bool {
	l.Total++
	return len(l.Rows) < limit
}

// Omitted returns the number of rows that were not kept.
func (l *list[T]) Omitted() int { return l.Total - len(l.Rows) }

// moment places a row.
type moment struct {
	Machine string
	Seq     uint64
	Time    events.Time
	Session string
	Anchor  int // of its row in the timeline; 0 if there is none
}

type timelineRow struct {
	moment
	Type, Text, Group, Mark string
	Tone                    string
	NewDay                  bool
}

type verdictRow struct {
	moment
	export.Call
	Tone, Subagent string
}

type receiptRow struct {
	moment
	events.InstructionLoaded
	Subagent string
}

type sessionRow struct {
	moment
	Host, Workspace, Model  string
	Last                    events.Time
	Calls, Flagged, Changes int
	trail                   projections.Trail
	trailCut                bool
}

type changeRow struct {
	moment
	Workspace   string
	Folder      bool
	Op          events.Op
	Attribution events.Attribution
	Suspects    []events.Suspect
	HeadMoved   bool
	Excerpt     bool
	Call        *verdictRow
	session     *sessionRow
	replay.Difference
	File     bool
	Stored   bool // the bundle has its content
	Withheld string
	Patch    []patchLine
}

type journalRow struct {
	Part
	Key, Seal        string
	Sealed           int
	Excerpts, Erased int
}

// report gathers what the page shows, in one pass and in bounded memory.
type report struct {
	*Manifest
	voice        *export.Voice
	Key          string
	Journals     []*journalRow
	First, Last  events.Time
	Calls        int
	Decisions    map[string]int
	Timeline     list[timelineRow]
	Verdicts     list[*verdictRow]
	Receipts     list[*receiptRow]
	Sessions     []*sessionRow
	MoreSessions bool
	Changes      list[*changeRow]

	sessions    map[string]*sessionRow
	open, older map[events.Suspect]*verdictRow
}

func newReport(v *export.Voice, m *Manifest, key string) *report {
	return &report{Manifest: m, voice: v, Key: key, Decisions: map[string]int{}}
}

// begin goes on to the events of another journal.
func (r *report) begin(p *part) {
	r.Journals = append(r.Journals, &journalRow{Part: p.Part, Key: p.key, Seal: p.source.Seal.Text, Sealed: int(p.source.Seal.Size)})
	r.sessions, r.open, r.older = map[string]*sessionRow{}, map[events.Suspect]*verdictRow{}, nil
}

func tone(g export.Gravity) string {
	switch {
	case g >= export.Stopped:
		return "bad"
	case g > export.Routine:
		return "warn"
	}
	return "fine"
}

func (r *report) add(e *events.Event, changes []events.Entry) {
	journal := r.Journals[len(r.Journals)-1]
	at := moment{Machine: journal.Machine, Seq: e.Seq, Time: e.Time, Session: e.Session}
	if r.Timeline.Total == 0 {
		r.First, r.Last = e.Time, e.Time
	}
	r.First, r.Last = min(r.First, e.Time), max(r.Last, e.Time)
	row := timelineRow{Type: string(e.Type), Group: "other", Tone: "fine"}
	if export.IsExcerpt(e) {
		journal.Excerpts, row.Mark = journal.Excerpts+1, "excerpt"
	} else if e.Leaf != nil {
		journal.Erased, row.Mark = journal.Erased+1, "erased"
	}
	if r.Timeline.room(maxTimeline) {
		at.Anchor = r.Timeline.Total
	}
	session := r.session(e, at)
	call, isCall := export.CallOf(e)
	switch row.Tone = tone(export.GravityOf(e, &call)); {
	case isCall:
		row.Group = "call"
		r.call(e, &verdictRow{at, call, row.Tone, e.Subagent}, session)
	case len(changes) > 0:
		row.Group = "changed"
		r.change(e, at, changes)
	case e.Type == events.TypeInstructionLoaded:
		row.Group = "receipt"
		r.receipt(e, at, session)
	}
	if at.Anchor != 0 {
		rows := r.Timeline.Rows
		if row.moment, row.Text = at, r.voice.Describe(e); len(changes) > 0 {
			row.Text = listChanges(changes)
		}
		row.NewDay = rows == nil || day(rows[len(rows)-1].Time) != day(e.Time) || rows[len(rows)-1].Machine != at.Machine
		r.Timeline.Rows = append(r.Timeline.Rows, row)
	}
}

func listChanges(changes []events.Entry) string {
	var all []string
	for i := range min(len(changes), few+1) {
		all = append(all, string(changes[i].Op)+" "+changes[i].Path)
	}
	return strings.Join(firstFew(all), ", ")
}

// session returns the row of an event's session. It is a spare one if there is no session, or no room.
func (r *report) session(e *events.Event, at moment) *sessionRow {
	s := r.sessions[e.Session]
	if s == nil {
		s = &sessionRow{moment: at, Host: e.Host, Workspace: e.Workspace, Last: e.Time}
		switch {
		case e.Session == "":
		case len(r.Sessions) == maxRows:
			r.MoreSessions = true
		default:
			r.sessions[e.Session], r.Sessions = s, append(r.Sessions, s)
		}
	}
	if started, ok := events.As[events.SessionStarted](e); ok {
		s.Model = cmp.Or(started.Model, s.Model)
	}
	s.Time, s.Last = min(s.Time, e.Time), max(s.Last, e.Time)
	return s
}

func (r *report) call(e *events.Event, row *verdictRow, session *sessionRow) {
	who := events.Suspect{Session: e.Session, Call: e.Call}
	row.Command = events.Cut(row.Command, maxText)
	row.Paths, row.Reads = firstFew(row.Paths), firstFew(row.Reads)
	if e.Type == events.TypeCallJudged || e.Type == events.TypeCallImported {
		r.Calls++
		session.Calls++
		if len(r.open) == maxOpen {
			r.open, r.older = map[events.Suspect]*verdictRow{}, r.open
		}
		r.open[who] = row
	} else if asked := r.find(who); asked != nil { // an answer is about the call that was put to the person
		row.Command, row.Paths, row.Reads = asked.Command, asked.Paths, asked.Reads
	}
	if row.Decision == "" {
		return
	}
	decision := row.Decision
	if !slices.Contains(events.Decisions[:], decision) {
		decision = events.OtherDecision
	}
	if r.Decisions[decision]++; decision != events.Allowed || len(row.Waived) > 0 {
		if session.Flagged++; r.Verdicts.room(maxRows) {
			r.Verdicts.Rows = append(r.Verdicts.Rows, row)
		}
	}
}

// firstFew bounds a list of paths.
func firstFew(paths []string) []string {
	if len(paths) > few {
		return append(slices.Clone(paths[:few]), "…")
	}
	return paths
}

func (r *report) find(who events.Suspect) *verdictRow {
	if who.Call == "" {
		return nil
	}
	return cmp.Or(r.open[who], r.older[who])
}

func (r *report) receipt(e *events.Event, at moment, session *sessionRow) {
	loaded, ok := events.As[events.InstructionLoaded](e)
	if !ok {
		return
	}
	if !r.Receipts.room(maxRows) {
		session.trailCut = true
		return
	}
	r.Receipts.Rows = append(r.Receipts.Rows, &receiptRow{at, loaded, e.Subagent})
	place := sort.Search(len(session.trail), func(i int) bool { return session.trail[i].Time > e.Time }) // an imported receipt comes late
	session.trail = slices.Insert(session.trail, place, projections.Receipt{Subagent: e.Subagent, Time: e.Time, Load: loaded})
}

// Instructions returns the receipts that were in force for the agent that made the change, as far as the bundle tells.
func (c *changeRow) Instructions() []projections.Receipt {
	if c.Call == nil || c.session.trailCut {
		return nil
	}
	return c.session.trail.Until(c.Time).InForce(c.Call.Subagent)
}

func (r *report) change(e *events.Event, at moment, changes []events.Entry) {
	for i := range changes {
		c := &changes[i]
		session := cmp.Or(r.sessions[c.Session], new(sessionRow))
		if session.Changes++; !r.Changes.room(maxChanges) {
			continue
		}
		row := &changeRow{
			moment: at, Workspace: e.Workspace, Op: c.Op, Attribution: c.Attribution, Suspects: c.Suspects, HeadMoved: c.HeadMoved, Excerpt: export.IsExcerpt(e),
			Call: r.find(events.Suspect{Session: c.Session, Call: c.Call}), session: session,
		}
		row.Session, row.Folder = c.Session, c.Kind == events.Dir || c.Kind == "" && c.Was != nil && c.Was.Kind == events.Dir
		row.Difference, row.File = difference(c)
		r.Changes.Rows = append(r.Changes.Rows, row)
	}
}

// fileGroup is the changes to one path, oldest first.
type fileGroup struct {
	Machine, Workspace, Path string
	NewWorkspace             bool
	Changes                  []*changeRow
}

// Files groups the changes by path.
func (r *report) Files() (groups []fileGroup) {
	rows := slices.SortedStableFunc(slices.Values(r.Changes.Rows), func(a, b *changeRow) int {
		return cmp.Or(cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.Workspace, b.Workspace), cmp.Compare(a.Path, b.Path))
	})
	for i, row := range rows {
		elsewhere := i == 0 || rows[i-1].Machine != row.Machine || rows[i-1].Workspace != row.Workspace
		if elsewhere || rows[i-1].Path != row.Path {
			groups = append(groups, fileGroup{Machine: row.Machine, Workspace: row.Workspace, Path: row.Path, NewWorkspace: elsewhere})
		}
		last := &groups[len(groups)-1]
		last.Changes = append(last.Changes, row)
	}
	return groups
}

type decisionCount struct {
	Name, Tone string
	Count      int
}

// Counts lists the decisions that were made, mildest first.
func (r *report) Counts() (counts []decisionCount) {
	for _, name := range events.Decisions {
		if n := r.Decisions[name]; n > 0 {
			counts = append(counts, decisionCount{name, tone(export.GravityOf(new(events.Event), &export.Call{Decision: name})), n})
		}
	}
	return counts
}
