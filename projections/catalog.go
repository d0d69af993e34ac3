package projections

import (
	"slices"
	"strings"

	"wakebook/events"
)

// CatalogEntry is the latest assessment of one file, and what has become of it since.
type CatalogEntry struct {
	events.Artifact
	Status   string
	Code     string // why it is stale, or why the last run left it
	Observed events.Time
	Run      string // the one that applied it
}

// HygienePlan is a plan as it was recorded.
type HygienePlan struct {
	events.HygienePlanned
	ID   string
	Used bool
}

// HygieneRun is one apply, or one restore of an apply.
type HygieneRun struct {
	events.HygieneStarted
	events.HygieneFinished
	ID       events.ID
	Time     events.Time
	Finished bool
	Purged   bool     // the quarantine no longer has its files
	Restored []string // the paths that later runs have put back
}

// Away returns the steps of an apply whose files have left their places and have not been put back.
func (r *HygieneRun) Away() (steps []events.HygieneStep) {
	for i, result := range r.Results {
		if step := r.Steps[i]; result.Status == step.Effect && step.Effect != events.Kept && !slices.Contains(r.Restored, step.Path) {
			steps = append(steps, step)
		}
	}
	return steps
}

// HygieneState sums up a workspace's hygiene.
type HygieneState struct {
	Scan             events.HygieneScanned
	Scanned          events.Time
	LatestRun        string
	OpenRun          string // started and not finished
	QuarantinedFiles int
	QuarantinedBytes int64
}

// release takes a step's file out of the quarantine's count, if it was put there.
func (s *HygieneState) release(step events.HygieneStep) {
	if step.Effect == events.Archived {
		s.QuarantinedFiles, s.QuarantinedBytes = s.QuarantinedFiles-1, s.QuarantinedBytes-step.Size
	}
}

// hygiene is the projection of catalogs, plans and runs. Each key begins with the workspace.
type hygiene struct {
	catalog    table[CatalogEntry] // by path
	provenance table[Provenance]   // by path
	plans      table[HygienePlan]  // by ID
	runs       table[HygieneRun]   // by ID
	states     table[HygieneState]
}

func newHygiene(open func(name string) bucket) hygiene {
	return hygiene{
		newTable[CatalogEntry](open("catalog")), newTable[Provenance](open("provenance")),
		newTable[HygienePlan](open("hygienePlans")), newTable[HygieneRun](open("hygieneRuns")), newTable[HygieneState](open("hygiene")),
	}
}

func (h *hygiene) flush() {
	h.catalog.flush()
	h.provenance.flush()
	h.plans.flush()
	h.runs.flush()
	h.states.flush()
}

// existing is edit for a row that must not be made. It returns nil if there is none.
func (t *table[T]) existing(key string) *T {
	if t.changed[key] == nil && t.get([]byte(key)) == nil {
		return nil
	}
	return t.edit(key)
}

func (t *table[T]) remove(key string) {
	delete(t.changed, key)
	check(t.b.Delete([]byte(key)))
}

func (h *hygiene) fold(e *events.Event) {
	if moved, ok := events.As[events.WorkspaceMoved](e); ok && moved.From != e.Workspace {
		h.flush()
		for _, b := range []bucket{h.catalog.bucket, h.provenance.bucket, h.plans.bucket, h.runs.bucket, h.states.bucket} {
			b.move(digest(moved.From), digest(e.Workspace))
		}
	}
	if !strings.HasPrefix(string(e.Type), "hygiene.") {
		return
	}
	root := digest(e.Workspace)
	state := h.states.edit(root)
	if listed, ok := events.As[events.HygieneListed](e); ok {
		for _, a := range listed.Artifacts {
			h.catalog.changed[root+textKey(a.Path)] = &CatalogEntry{Artifact: a, Status: events.EntryPending, Observed: e.Time}
		}
		for _, path := range listed.Missing {
			if entry := h.catalog.existing(root + textKey(path)); entry != nil {
				entry.Status, entry.Code = events.EntryStale, SourceMissing
			}
		}
	} else if scanned, ok := events.As[events.HygieneScanned](e); ok {
		state.Scan, state.Scanned = scanned, e.Time
	} else if e.Is(events.TypeHygienePruned) {
		h.catalog.flush()
		for _, entry := range h.entries(root) {
			if entry.Status == events.EntryStale {
				h.catalog.remove(root + textKey(entry.Path))
			}
		}
	} else if planned, ok := events.As[events.HygienePlanned](e); ok {
		h.plans.changed[root+e.ID.String()] = &HygienePlan{HygienePlanned: planned, ID: e.ID.String()}
	} else if started, ok := events.As[events.HygieneStarted](e); ok {
		h.runs.changed[root+e.ID.String()] = &HygieneRun{HygieneStarted: started, ID: e.ID, Time: e.Time}
		state.LatestRun, state.OpenRun = e.ID.String(), e.ID.String()
		if plan := h.plans.existing(root + started.Plan); plan != nil {
			plan.Used, plan.Steps = true, nil
		}
	} else if finished, ok := events.As[events.HygieneFinished](e); ok {
		state.OpenRun = ""
		if run := h.runs.existing(root + e.Cause.String()); run != nil && len(finished.Results) == len(run.Steps) {
			run.HygieneFinished, run.Finished = finished, true
			for i := range run.Steps {
				h.foldResult(root, state, run, i)
			}
		}
	} else if e.Is(events.TypeHygienePurged) {
		if run := h.runs.existing(root + e.Cause.String()); run != nil && !run.Purged {
			run.Purged = true
			for _, step := range run.Away() {
				state.release(step)
			}
		}
	}
}

// The codes that make an entry stale.
const (
	SourceMissing = "SOURCE_MISSING"
	SourceChanged = "SOURCE_CHANGED"
)

func (h *hygiene) foldResult(root string, state *HygieneState, run *HygieneRun, i int) {
	step, result := run.Steps[i], run.Results[i]
	key := root + textKey(step.Path)
	entry := h.catalog.existing(key)
	if entry == nil {
		entry = new(CatalogEntry) // a decision can name a file that has none
	}
	switch result.Status {
	case events.NotPossible:
		if entry.Code = result.Code; run.Restores == "" && (result.Code == SourceChanged || result.Code == SourceMissing) {
			entry.Status = events.EntryStale
		}
	case events.PutBack:
		entry.Status, entry.Code, entry.Run = events.EntryPending, "", ""
		if applied := h.runs.existing(root + run.Restores); applied != nil {
			if applied.Restored = append(applied.Restored, step.Path); !applied.Purged {
				state.release(step)
			}
		}
	case events.Archived, events.Removed, events.Moved:
		entry.Status, entry.Code, entry.Run = events.EntryApplied, "", run.ID.String()
		if step.Action == events.ActionDelete {
			h.catalog.remove(key)
		}
		if result.Status == events.Archived {
			state.QuarantinedFiles, state.QuarantinedBytes = state.QuarantinedFiles+1, state.QuarantinedBytes+step.Size
		}
		if known := h.provenance.existing(key); known != nil && result.Status == events.Moved {
			moved := *known
			moved.Path = step.To
			h.provenance.changed[root+textKey(step.To)] = &moved
		}
	}
}

func (h *hygiene) entries(root string) (entries []CatalogEntry) {
	for _, value := range h.catalog.forward(root, "") {
		entries = append(entries, decode[CatalogEntry](value))
	}
	return entries
}

// Catalog is all that is recorded of a workspace's hygiene, apart from its plans and earlier runs.
type Catalog struct {
	HygieneState
	Entries []CatalogEntry // by path
	Latest  *HygieneRun
	// Provenance is by path. Only CatalogWithProvenance sets it.
	Provenance map[string]*Provenance
}

func (v *view) catalog(root string) *Catalog {
	c := &Catalog{HygieneState: v.hygiene.states.row(root), Entries: v.hygiene.entries(root)}
	if c.LatestRun != "" {
		c.Latest = new(v.hygiene.runs.row(root + c.LatestRun))
	}
	return c
}

// Catalog returns the catalog of the workspace at root.
func (s *Store) Catalog(root string) (*Catalog, error) {
	return ask(s, func(v *view) *Catalog { return v.catalog(digest(root)) })
}

// HygienePlan returns the workspace's plan with an ID, or a unique prefix of one.
func (s *Store) HygienePlan(root, id string) (*HygienePlan, error) {
	return hygieneRow(s, "hygiene plan", root, id, func(v *view) *table[HygienePlan] { return &v.hygiene.plans })
}

// HygieneRun returns the workspace's run with an ID, or a unique prefix of one.
func (s *Store) HygieneRun(root, id string) (*HygieneRun, error) {
	return hygieneRow(s, "hygiene run", root, id, func(v *view) *table[HygieneRun] { return &v.hygiene.runs })
}

// HygieneRuns returns the workspace's runs, oldest first.
func (s *Store) HygieneRuns(root string) ([]HygieneRun, error) {
	return ask(s, func(v *view) (runs []HygieneRun) {
		for _, value := range v.hygiene.runs.forward(digest(root), "") {
			runs = append(runs, decode[HygieneRun](value))
		}
		return runs
	})
}

func hygieneRow[T any](s *Store, what, root, id string, in func(*view) *table[T]) (*T, error) {
	var row T
	matches, err := ask(s, func(v *view) (matches []string) {
		for key, value := range in(v).forward(digest(root)+strings.ToUpper(id), "") {
			if row, matches = decode[T](value), append(matches, string(key[len(digest(root)):])); len(matches) == 5 {
				break
			}
		}
		return matches
	})
	if err == nil && len(matches) != 1 {
		err = &UnknownError{What: what, Name: id, Matches: matches}
	}
	return &row, err
}
