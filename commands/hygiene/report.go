package hygiene

import (
	"cmp"
	"maps"
	"slices"

	"wakebook/events"
	"wakebook/projections"
)

// Amount is a number of files and their size.
type Amount struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

func (a *Amount) add(size int64) { a.Files, a.Bytes = a.Files+1, a.Bytes+size }

// RunSummary is one run in brief.
type RunSummary struct {
	ID        events.ID      `json:"runId"`
	Time      events.Time    `json:"time"`
	Restores  string         `json:"restores,omitempty"`
	Automatic bool           `json:"automatic"`
	Finished  bool           `json:"finished"`
	Counts    map[string]int `json:"counts"` // of files, by status
	Bytes     int64          `json:"bytes"`
}

// ScanSummary is one scan in brief.
type ScanSummary struct {
	Time           events.Time `json:"time"`
	Files          int         `json:"files"`
	CandidateCount int         `json:"candidateCount"`
	Truncated      bool        `json:"truncated"`
	Automatic      bool        `json:"automatic"`
}

// Status is a workspace's hygiene in brief, as the journal has it, with the switches that front doors obey.
type Status struct {
	LatestScan  *ScanSummary   `json:"latestScan"`
	LatestRun   *RunSummary    `json:"latestRun"`
	Entries     map[string]int `json:"entries"`     // by status
	Reclaimable Amount         `json:"reclaimable"` // what plans would take out of the workspace
	Quarantined Amount         `json:"quarantined"` // what runs have archived and not restored
	Quarantines []Quarantine   `json:"quarantines"` // what is on disk now

	Enabled           bool `json:"enabled"`
	AutonomousMode    bool `json:"autonomousMode"`
	AutoArchive       bool `json:"autoArchive"`
	NotifyAgent       bool `json:"notifyAgent"`
	AllowPathOverride bool `json:"allowPathOverride"`
}

// Status reads no file of the workspace.
func (j *Janitor) Status() (*Status, error) {
	c, err := j.Views.Catalog(j.Root)
	if err != nil {
		return nil, err
	}
	return j.status(c), nil
}

func (j *Janitor) status(c *projections.Catalog) *Status {
	h := &j.Settings.Hygiene
	s := &Status{
		Entries: map[string]int{}, Quarantined: Amount{c.QuarantinedFiles, c.QuarantinedBytes}, Quarantines: j.quarantines(c.Latest),
		Enabled: h.Enabled, AutonomousMode: h.AutonomousMode, AutoArchive: h.AutoArchive, NotifyAgent: h.NotifyAgent, AllowPathOverride: h.AllowPathOverride,
	}
	if c.Scanned != 0 {
		s.LatestScan = &ScanSummary{c.Scanned, c.Scan.Files, c.Scan.Candidates, len(c.Scan.Bounds) > 0, c.Scan.Automatic}
	}
	if run := c.Latest; run != nil {
		s.LatestRun = &RunSummary{ID: run.ID, Time: run.Time, Restores: run.Restores, Automatic: run.Automatic, Finished: run.Finished, Counts: map[string]int{}}
		for i, result := range run.Results {
			if s.LatestRun.Counts[result.Status]++; result.Status != events.NotPossible && result.Status != events.Kept {
				s.LatestRun.Bytes += run.Steps[i].Size
			}
		}
	}
	for _, e := range c.Entries {
		if s.Entries[e.Status]++; e.Status == events.EntryPending && e.Eligible && takesAway(e.Recommendation) {
			s.Reclaimable.add(e.Size)
		}
	}
	return s
}

// Share is the leftovers of one value class, or of one session.
type Share struct {
	Name events.Text `json:"name"` // empty for the files that no recorded session made
	Amount
}

// Report sums up the pending entries of the latest scan.
type Report struct {
	Workspace events.Text `json:"workspace"`
	*Status
	ByClass   []Share `json:"byClass"`
	BySession []Share `json:"bySession"`
	Largest   []Entry `json:"largest"` // of what plans would take
}

// Report reads no file of the workspace.
func (j *Janitor) Report() (*Report, error) {
	const largest = 20
	c, err := j.Views.CatalogWithProvenance(j.Root)
	if err != nil {
		return nil, err
	}
	pending := slices.DeleteFunc(entriesOf(c), func(e Entry) bool { return e.Status != events.EntryPending || e.ValueClass == Protected })
	r := &Report{
		Workspace: events.Text(j.Root), Status: j.status(c),
		ByClass:   shares(pending, func(e *Entry) events.Text { return events.Text(e.ValueClass) }),
		BySession: shares(pending, func(e *Entry) events.Text { return e.Session }),
	}
	r.Largest = slices.DeleteFunc(pending, func(e Entry) bool { return !e.Eligible || !takesAway(e.Recommendation) })
	slices.SortStableFunc(r.Largest, func(a, b Entry) int { return cmp.Compare(b.Size, a.Size) })
	r.Largest = r.Largest[:min(len(r.Largest), largest)]
	return r, nil
}

// shares totals entries by a name, largest first.
func shares(entries []Entry, nameOf func(*Entry) events.Text) []Share {
	totals := map[events.Text]Share{}
	for i := range entries {
		share := totals[nameOf(&entries[i])]
		share.Name = nameOf(&entries[i])
		share.add(entries[i].Size)
		totals[share.Name] = share
	}
	all := slices.AppendSeq([]Share{}, maps.Values(totals))
	slices.SortFunc(all, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) })
	return all
}
