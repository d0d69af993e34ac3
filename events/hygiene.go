package events

// Types of the events about workspace hygiene.
const (
	TypeHygieneListed   Type = "hygiene.listed"
	TypeHygieneScanned  Type = "hygiene.scanned"
	TypeHygienePruned   Type = "hygiene.pruned"
	TypeHygienePlanned  Type = "hygiene.planned"
	TypeHygieneStarted  Type = "hygiene.started"
	TypeHygieneFinished Type = "hygiene.finished"
	TypeHygienePurged   Type = "hygiene.purged"
)

// Reasons for the points around a hygiene run, and the attribution of what it changed.
const (
	BeforeHygiene             = "before-hygiene"
	AfterHygiene              = "after-hygiene"
	ByHygiene     Attribution = "hygiene"
)

// What is recommended for a file, or planned for it.
const (
	ActionRetain  = "retain"
	ActionArchive = "archive"
	ActionDelete  = "delete"
	ActionReview  = "review"
)

// Statuses of a catalog entry.
const (
	EntryPending = "pending"
	EntryStale   = "stale"
	EntryApplied = "applied"
)

// Artifact is the assessment of one file. It names no session, so that forget has nothing to erase in it.
type Artifact struct {
	Path           string   `msgpack:"path"`
	Size           int64    `msgpack:"size,omitempty"`
	Mtime          int64    `msgpack:"mtime,omitempty"`
	Class          string   `msgpack:"class"`
	Recommendation string   `msgpack:"recommendation"`
	Score          int      `msgpack:"score,omitempty"`
	Rule           string   `msgpack:"rule,omitempty"` // the protection, rule or signal that won
	Signals        []string `msgpack:"signals,omitempty"`
	Reasons        []string `msgpack:"reasons,omitempty"`
	Purpose        string   `msgpack:"purpose,omitempty"`
	Candidate      bool     `msgpack:"candidate,omitempty"`
	Eligible       bool     `msgpack:"eligible,omitempty"`  // unprotected, managed and old enough
	Group          string   `msgpack:"group,omitempty"`     // the catalog's folder for it, from the workspace
	Suggested      string   `msgpack:"suggested,omitempty"` // where organizing would move it
}

// HygieneListed carries the catalog entries that a scan found to be new, changed or without a source.
type HygieneListed struct {
	Artifacts []Artifact `msgpack:"artifacts,omitempty"`
	Missing   []string   `msgpack:"missing,omitempty"`
}

// HygieneScanned ends a scan.
type HygieneScanned struct {
	Policy     string   `msgpack:"policy"`
	Catalog    string   `msgpack:"catalog,omitempty"` // the folder that the catalog was written to
	Files      int      `msgpack:"files"`
	Candidates int      `msgpack:"candidates"`
	Changed    int      `msgpack:"changed"`
	Bounds     []string `msgpack:"bounds,omitempty"` // the settings whose limits it hit
	Automatic  bool     `msgpack:"automatic,omitempty"`
}

// HygienePruned removes the workspace's stale entries.
type HygienePruned struct {
	Entries int `msgpack:"entryCount"`
}

// What a run does to a file, and how that can end.
const (
	Archived    = "archived"
	Removed     = "deleted"
	Moved       = "moved"
	Kept        = "kept"
	PutBack     = "restored"
	NotPossible = "failed"
)

// HygieneStep is one file of a plan or a run.
type HygieneStep struct {
	Path   string `msgpack:"path"`
	Action string `msgpack:"action"`
	Rule   string `msgpack:"rule,omitempty"`
	Size   int64  `msgpack:"size,omitempty"`
	Mtime  int64  `msgpack:"mtime,omitempty"`
	Mode   uint32 `msgpack:"mode,omitempty"`
	Hash   Hash   `msgpack:"hash,omitempty"`
	Effect string `msgpack:"effect,omitempty"` // Archived, Removed, Moved or Kept
	To     string `msgpack:"to,omitempty"`     // from the workspace for a move, else from the run's archive
	Code   string `msgpack:"code,omitempty"`   // in a run, why the step is not even tried
}

// HygienePlanned is a plan. The event's ID is the plan's name.
type HygienePlanned struct {
	Policy    string        `msgpack:"policy"`
	TokenHash Hash          `msgpack:"tokenHash"`
	Expires   Time          `msgpack:"expires"`
	Steps     []HygieneStep `msgpack:"steps,omitempty"`
}

// HygieneStarted is the intent to apply a plan, or to take a run back. The event's ID is the run's name.
type HygieneStarted struct {
	Plan      string        `msgpack:"plan,omitempty"`
	Restores  string        `msgpack:"restores,omitempty"`
	Archive   string        `msgpack:"archive,omitempty"` // the quarantine; relative if it is inside the workspace
	Automatic bool          `msgpack:"automatic,omitempty"`
	Steps     []HygieneStep `msgpack:"steps,omitempty"`
}

// HygieneResult is what became of one step.
type HygieneResult struct {
	Status string `msgpack:"status"`
	Code   string `msgpack:"code,omitempty"`
}

// HygieneFinished ends a run, with a result for each of its steps. Its cause is the hygiene.started event.
type HygieneFinished struct {
	Results   []HygieneResult `msgpack:"results,omitempty"`
	Recovered bool            `msgpack:"recovered,omitempty"` // a later command ended it
}

// HygienePurged is the intent to destroy a run's copies in the quarantine. Its cause is the hygiene.started event.
type HygienePurged struct {
	Files int   `msgpack:"files"`
	Bytes int64 `msgpack:"bytes"`
}

func (HygienePurged) EventType() Type   { return TypeHygienePurged }
func (HygieneListed) EventType() Type   { return TypeHygieneListed }
func (HygieneScanned) EventType() Type  { return TypeHygieneScanned }
func (HygienePruned) EventType() Type   { return TypeHygienePruned }
func (HygienePlanned) EventType() Type  { return TypeHygienePlanned }
func (HygieneStarted) EventType() Type  { return TypeHygieneStarted }
func (HygieneFinished) EventType() Type { return TypeHygieneFinished }
