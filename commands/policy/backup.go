package policy

import "time"

// Backup holds the settings of backups.
type Backup struct {
	Dir        string        // absolute, or empty for the folder in the store
	Keep       int           // verified backups that pruning leaves
	Interval   time.Duration // 0 is never
	OnShutdown bool
}

func defaultBackup() Backup { return Backup{Keep: 5} }
