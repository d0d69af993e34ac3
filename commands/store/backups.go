package store

import (
	"slices"

	"wakebook/events"
)

// noteBackup keeps the list of the backups that may hold events from number first on. A forget does not change them.
func (f *Forgotten) noteBackup(e *events.Event, first uint64) {
	switch e.Type {
	case events.TypeBackupCreated:
		if made, _ := events.As[events.BackupCreated](e); made.Through >= first {
			f.Backups = append(f.Backups, Copy{File: made.File, Time: e.Time})
		}
	case events.TypeBackupRestored:
		from, _ := events.As[events.BackupRestored](e)
		f.Backups = append(f.Backups, Copy{File: from.File, Time: e.Time})
	case events.TypeBackupPruned:
		pruned, _ := events.As[events.BackupPruned](e)
		f.Backups = slices.DeleteFunc(f.Backups, func(c Copy) bool { return c.File == pruned.File })
	}
}
