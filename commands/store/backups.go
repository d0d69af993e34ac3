package store

import (
	"slices"

	"wakebook/commands/sessions/vault"
	"wakebook/events"
	"wakebook/journal"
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

// noteBackupsOfRetained lists the backups that may hold a retained file of the forgotten path. They hold no other content of it.
func (f *forgetting) noteBackupsOfRetained() error {
	aimed, _, _ := f.retained() // clearVault reports the problems
	if len(aimed) == 0 {
		return nil
	}
	since := events.TimeOf(slices.MinFunc(aimed, func(a, b *vault.Entry) int { return a.Time.Compare(b.Time) }).Time)
	r := f.j.Reader()
	r.OnDamage = func(d journal.Damage) { f.h.doubt(d.File) }
	return r.Range(1, ^uint64(0), func(e *events.Event, _ *journal.Record) error {
		if e.Time >= since {
			f.noteBackup(e, 0)
		}
		return nil
	})
}
