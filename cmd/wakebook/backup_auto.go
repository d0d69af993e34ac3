package main

import (
	"errors"
	"io/fs"
	"os"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/backup"
	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
)

// backUp starts an automatic backup that outlives the hook, if the settings call for one now.
func backUp(j *journal.Journal, s policy.Backup, config string, shutdown bool) error {
	switch {
	case shutdown && s.OnShutdown:
		return background(config, "backup", "create", "--at-shutdown")
	case backup.Due(j, s):
		return background(config, "backup", "create", "--if-due")
	}
	return nil
}

type backupStatusJSON struct {
	Latest   *events.Time `json:"latest,omitempty"`
	Path     events.Text  `json:"path,omitempty"`
	Warnings int          `json:"warnings,omitempty"`
	Missing  bool         `json:"missing,omitempty"` // the latest is no longer at its path
	Failure  *failureJSON `json:"failure,omitempty"` // since the latest
}

// backupStatus tells of the latest backup, and of a failure since. It returns nothing if none was ever tried.
func (c *context) backupStatus(*here) (json any, row []ui.Cell) {
	var out backupStatusJSON
	var created uint64
	for _, t := range []events.Type{events.TypeBackupCreated, events.TypeBackupFailed} {
		// The rest of the status has reported what is wrong with the projections.
		_, _ = c.views.Log(&projections.LogQuery{Types: []string{string(t)}}, 1, func(e *events.Event, _ *journal.Record) error {
			if t == events.TypeBackupCreated {
				made := payload[events.BackupCreated](e)
				created, out.Latest, out.Path, out.Warnings = e.Seq, new(e.Time), events.Text(made.File), made.Warnings
			} else if e.Seq > created {
				out.Failure = &failureJSON{e.Time, events.Text(payload[events.BackupFailed](e).Error)}
			}
			return nil
		})
	}
	if out.Latest != nil {
		_, err := os.Stat(string(out.Path))
		out.Missing = errors.Is(err, fs.ErrNotExist)
	}
	label := ui.Dim.Of("Backup")
	switch {
	case out.Failure != nil:
		return out, []ui.Cell{label, ui.Red.Of("failed at " + clock(out.Failure.Time) + ": " + string(out.Failure.Error))}
	case out.Missing:
		return out, []ui.Cell{label, ui.Red.Of(clock(*out.Latest) + ", but " + string(out.Path) + ` is gone, or its disk is not mounted; "wakebook backup create" makes another`)}
	case out.Warnings > 0: // nobody has seen those of an automatic backup
		return out, []ui.Cell{label, ui.Yellow.Of(clock(*out.Latest) + ", in " + string(out.Path) + `, with ` + ui.Count(out.Warnings, "warning") + `; see "wakebook backup verify"`)}
	case out.Latest != nil:
		return out, []ui.Cell{label, ui.Plain.Of(clock(*out.Latest) + ", in " + string(out.Path))}
	}
	return nil, nil
}

// describeBackup is describe for the events of backups.
func describeBackup(e *events.Event) (ui.Style, string) {
	switch e.Type {
	case events.TypeBackupCreated:
		made := payload[events.BackupCreated](e)
		return ui.Green, phrase(made.File, made.Trigger, ui.Bytes(made.Bytes), when(made.Warnings > 0, ui.Count(made.Warnings, "warning")))
	case events.TypeBackupFailed:
		return ui.Red, payload[events.BackupFailed](e).Error
	case events.TypeBackupPruned:
		return ui.Dim, payload[events.BackupPruned](e).File
	}
	return ui.Yellow, "from " + payload[events.BackupRestored](e).File
}
