package events

import "encoding/hex"

// Types of the events about restore points.
const (
	TypePointListed     Type = "point.listed"
	TypePointTaken      Type = "point.taken"
	TypePointFailed     Type = "point.failed"
	TypeWorkspaceMoved  Type = "workspace.moved"
	TypeRestoreListed   Type = "restore.listed"
	TypeRestoreStarted  Type = "restore.started"
	TypeRestoreStaged   Type = "restore.staged"
	TypeRestoreFinished Type = "restore.finished"
)

// Hash names content: its SHA-256, or for a credential a keyed hash of that.
type Hash [32]byte

// IsZero reports whether h names nothing.
func (h Hash) IsZero() bool { return h == Hash{} }

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Kind is what a path is. The empty Kind means that nothing is there.
type Kind string

// Kinds of path.
const (
	File    Kind = "file"
	Dir     Kind = "dir"
	Link    Kind = "link"
	Special Kind = "special"
)

// Skip is why a point does not hold a path that exists.
type Skip string

// Reasons for leaving a path out.
const (
	SkipGit         Skip = "git"
	SkipOurs        Skip = "wakebook"
	SkipRegenerable Skip = "regenerable"
	SkipSpecial     Skip = "special"
	SkipTooLarge    Skip = "too-large"
	SkipUnreadable  Skip = "unreadable"
	SkipUnstable    Skip = "unstable"
	SkipNoSpace     Skip = "no-space"
	SkipPending     Skip = "pending" // not reached yet; a folder may still hold entries that were named
)

// State is what a point knows of one path.
type State struct {
	Kind    Kind   `msgpack:"kind,omitempty"`
	Mode    uint32 `msgpack:"mode,omitempty"` // permission, setuid, setgid and sticky bits, as in chmod
	Size    int64  `msgpack:"size,omitempty"`
	Mtime   int64  `msgpack:"mtime,omitempty"` // nanoseconds since the Unix epoch
	Hash    Hash   `msgpack:"hash,omitempty"`
	Target  string `msgpack:"target,omitempty"` // of a link
	Secret  bool   `msgpack:"secret,omitempty"` // a credential: Hash is keyed, and the content is only ever restored
	Skipped Skip   `msgpack:"skipped,omitempty"`

	// Author is the session that alone has changed the path since it held Base,
	// or since it created it. It is empty if the last change was anyone else's.
	Author  string `msgpack:"author,omitempty"`
	Base    Hash   `msgpack:"base,omitempty"`
	Created bool   `msgpack:"created,omitempty"`
}

// Held reports whether a point can return the path.
func (s *State) Held() bool { return s.Kind != "" && s.Skipped == "" }

// Op is how a path differs from the point before.
type Op string

// Ops. An entry without one repeats a path in a full listing, or refreshes a folder's time.
const (
	Created  Op = "created"
	Modified Op = "modified"
	Deleted  Op = "deleted"
	Found    Op = "found" // seen or captured for the first time, which is nobody's doing
)

// Attribution says whose change it was.
type Attribution string

// Attributions.
const (
	ByCall    Attribution = "call"
	ByRestore Attribution = "restore"
	Outside   Attribution = "outside"
	Ambiguous Attribution = "ambiguous"
)

// Entry is one path in a point. A folder's entry comes before those beneath it.
type Entry struct {
	Path string `msgpack:"path"` // relative, with forward slashes; "." is the workspace
	State

	Op          Op          `msgpack:"op,omitempty"`
	Was         *State      `msgpack:"was,omitempty"` // before it was modified or deleted
	Attribution Attribution `msgpack:"attribution,omitempty"`
	Session     string      `msgpack:"session,omitempty"`
	Call        string      `msgpack:"call,omitempty"`
	Suspects    []Suspect   `msgpack:"suspects,omitempty"`  // who may have made an ambiguous change
	Arrived     bool        `msgpack:"arrived,omitempty"`   // the call took it from a place that no longer has it
	HeadMoved   bool        `msgpack:"headMoved,omitempty"` // a checkout, pull or rebase explains it
	Ctime       int64       `msgpack:"ctime,omitempty"`     // when the file system last saw it change, in nanoseconds
}

// Suspect is a call, or with no call a session's background job.
type Suspect struct {
	Session string `msgpack:"session"`
	Call    string `msgpack:"call,omitempty"`
}

// Changed reports whether somebody changed the path.
func (e *Entry) Changed() bool { return e.Op != "" && e.Op != Found }

// Reasons for taking a point.
const (
	BeforeCall    = "before-call"
	AfterCall     = "after-call"
	BeforeRestore = "before-restore"
	AfterRestore  = "after-restore"
	SessionStart  = "session-start"
	TurnEnd       = "turn-end"
	Snapshot      = "snapshot"
	Continued     = "continued" // finishes what a hook had no time for
)

// PointListed carries entries of the point.taken event that follows it.
type PointListed struct {
	Entries []Entry `msgpack:"entries"`
}

// PointInfo describes a restore point, apart from its entries.
type PointInfo struct {
	Reason  string   `msgpack:"reason"`
	Label   string   `msgpack:"label,omitempty"`
	Parent  uint64   `msgpack:"parent,omitempty"` // sequence number of the workspace's previous point
	Parts   uint64   `msgpack:"parts,omitempty"`  // point.listed events directly before this one
	Full    bool     `msgpack:"full,omitempty"`   // the entries list everything, so no earlier point is needed
	Whole   bool     `msgpack:"whole,omitempty"`  // every folder was examined; otherwise only Scope is sure
	Scope   []string `msgpack:"scope,omitempty"`
	Cut     bool     `msgpack:"cut,omitempty"`     // it ran out of time before it had seen every folder that it meant to
	Watched bool     `msgpack:"watched,omitempty"` // a watcher vouched for the paths that were not examined

	Entries int   `msgpack:"entryCount,omitempty"`
	Files   int   `msgpack:"files"` // files and links held
	Bytes   int64 `msgpack:"bytes,omitempty"`
	Stored  int64 `msgpack:"stored,omitempty"` // the size of the pack that it added
	Changed int   `msgpack:"changed"`
	Skipped int   `msgpack:"skipped,omitempty"`
	Pending int   `msgpack:"pending,omitempty"` // of those, the ones not reached yet

	Head   string `msgpack:"head,omitempty"`
	Branch string `msgpack:"branch,omitempty"`
}

// Complete reports whether the point left nothing for a later one to capture.
func (p *PointInfo) Complete() bool { return p.Whole && p.Pending == 0 }

// PointTaken is a restore point. The event's ID is the point's name.
type PointTaken struct {
	PointInfo
	List []Entry `msgpack:"entries,omitempty"`
}

// PointFailed says that a point was due and could not be taken.
type PointFailed struct {
	Reason   string `msgpack:"reason"`
	Error    string `msgpack:"error"`
	TooLarge bool   `msgpack:"tooLarge,omitempty"`
}

// RestoreStarted is the intent to restore, recorded before anything is written.
type RestoreStarted struct {
	Point    string   `msgpack:"point,omitempty"`
	PointSeq uint64   `msgpack:"pointSeq,omitempty"`
	Through  uint64   `msgpack:"through,omitempty"` // the last point consulted for what Point did not examine
	Undo     string   `msgpack:"undoPoint,omitempty"`
	UndoSeq  uint64   `msgpack:"undoSeq,omitempty"`
	Paths    []string `msgpack:"paths,omitempty"`
	Except   []string `msgpack:"except,omitempty"`
	To       string   `msgpack:"to,omitempty"`

	// An undo has no Point. What it writes is in the Parts restore.listed events directly before this one.
	Reverts *Reverted `msgpack:"reverts,omitempty"`
	Parts   uint64    `msgpack:"parts,omitempty"`
}

// Reverted says whose work an undo takes back: a session's changes from one event on, or just one call's.
type Reverted struct {
	Session string `msgpack:"session"`
	Call    string `msgpack:"call,omitempty"`
	From    uint64 `msgpack:"from,omitempty"`
}

// RestoreListed gives the state that an undo is to leave paths in.
type RestoreListed struct {
	Entries []Entry `msgpack:"entries"`
}

// WorkspaceMoved hands a workspace's history to the event's workspace.
type WorkspaceMoved struct {
	From string `msgpack:"from"`
}

// RestoreStaged says that all content is checked and on disk under temporary
// names. An interrupted restore is rolled back before this event and finished after it.
type RestoreStaged struct{}

// Outcomes of a restore.
const (
	RestoreDone       = "done"
	RestorePartial    = "partial"
	RestoreRolledBack = "rolled-back"
)

// RestoreFinished ends a restore. Its cause is the restore.started event.
type RestoreFinished struct {
	Outcome   string `msgpack:"outcome"`
	Changes   int    `msgpack:"changes"`
	Left      int    `msgpack:"left,omitempty"`
	Recovered bool   `msgpack:"recovered,omitempty"` // a later command ended it
	Error     string `msgpack:"error,omitempty"`
}

func (PointListed) EventType() Type     { return TypePointListed }
func (PointInfo) EventType() Type       { return TypePointTaken }
func (PointFailed) EventType() Type     { return TypePointFailed }
func (WorkspaceMoved) EventType() Type  { return TypeWorkspaceMoved }
func (RestoreListed) EventType() Type   { return TypeRestoreListed }
func (RestoreStarted) EventType() Type  { return TypeRestoreStarted }
func (RestoreStaged) EventType() Type   { return TypeRestoreStaged }
func (RestoreFinished) EventType() Type { return TypeRestoreFinished }
