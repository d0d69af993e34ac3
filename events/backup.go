package events

// Types of the events about backups.
const (
	TypeBackupCreated  Type = "backup.created"
	TypeBackupFailed   Type = "backup.failed"
	TypeBackupPruned   Type = "backup.pruned"
	TypeBackupRestored Type = "backup.restored"
)

// DroppedByBackup is the reason why a store that came out of a backup has none of the content that its earlier points name.
const DroppedByBackup = "backup"

// BackupCreated says that a backup was written and read back.
type BackupCreated struct {
	File     string `msgpack:"file"`
	Trigger  string `msgpack:"trigger"`
	Through  uint64 `msgpack:"through"` // the last event in it
	Files    int    `msgpack:"files"`
	Bytes    int64  `msgpack:"bytes"` // of the ZIP file
	Warnings int    `msgpack:"warnings,omitempty"`
}

// BackupFailed says that a backup was not made.
type BackupFailed struct {
	Trigger string `msgpack:"trigger"`
	Error   string `msgpack:"error"`
}

// BackupPruned says that an old backup was deleted.
type BackupPruned struct {
	File string `msgpack:"file"`
}

// BackupRestored is the first event of a store that came out of a backup, after those that the backup held.
type BackupRestored struct {
	File    string `msgpack:"file"`
	Through uint64 `msgpack:"through"`
}

func (BackupCreated) EventType() Type  { return TypeBackupCreated }
func (BackupFailed) EventType() Type   { return TypeBackupFailed }
func (BackupPruned) EventType() Type   { return TypeBackupPruned }
func (BackupRestored) EventType() Type { return TypeBackupRestored }
