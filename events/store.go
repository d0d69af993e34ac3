package events

// Types of the events about the store itself.
const (
	TypeJournalRepaired Type = "journal.repaired"
	TypeRecordingFailed Type = "recording.failed"
	TypeImportFinished  Type = "import.finished"
	TypeExportWritten   Type = "export.written"
	TypeHostRegistered  Type = "host.registered"
	TypePolicyChanged   Type = "policy.changed"
)

// JournalRepaired says that the unfinished end of a segment was set aside.
type JournalRepaired struct {
	Segment string `msgpack:"segment"`
	Offset  int64  `msgpack:"offset"`
	Bytes   int    `msgpack:"bytes"`
	SavedAs string `msgpack:"savedAs"` // relative to the store
}

// RecordingFailed marks a hook payload that could not be recorded.
type RecordingFailed struct {
	Error string `msgpack:"error"`
}

// HostRegistered is recorded when init adds wakebook to the envelope's host, or removes it.
type HostRegistered struct {
	Program string `msgpack:"program"`
	Removed bool   `msgpack:"removed,omitempty"`
}

// ImportFinished follows the events that an import added.
type ImportFinished struct {
	Format     string `msgpack:"format"`
	File       string `msgpack:"file"`
	Imported   int    `msgpack:"imported"`
	Duplicates int    `msgpack:"duplicates"`
	Malformed  int    `msgpack:"malformed"`
}

// ExportWritten says that events left the store.
type ExportWritten struct {
	Format  string `msgpack:"format"`
	File    string `msgpack:"file,omitempty"`
	Events  int    `msgpack:"events"`
	Through uint64 `msgpack:"through"` // size of the seal that covers them
}

// PolicyChanged is recorded when a workspace's calls are first judged under other settings.
type PolicyChanged struct {
	Policy   string `msgpack:"policy"`
	Previous string `msgpack:"previous,omitempty"`
	Enabled  bool   `msgpack:"enabled"`
	Mode     string `msgpack:"mode"`
}

func (JournalRepaired) EventType() Type { return TypeJournalRepaired }
func (RecordingFailed) EventType() Type { return TypeRecordingFailed }
func (HostRegistered) EventType() Type  { return TypeHostRegistered }
func (ImportFinished) EventType() Type  { return TypeImportFinished }
func (ExportWritten) EventType() Type   { return TypeExportWritten }
func (PolicyChanged) EventType() Type   { return TypePolicyChanged }
