package main

import (
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/backup"
	"wakebook/commands/sessions"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/zipfile"
)

func backupVerb(c *context) *cli.Command {
	return family("backup", "make, check and restore ZIP backups of sessions, retained files and the journal",
		c.verb(&cli.Command{
			Name: "create", Usage: "write a backup, verify it, and prune the oldest beside it",
			Flags: []cli.Flag{
				textFlag("to", "put it in `DIR`, not in backup.dir"),
				switchFlag("if-due", "do nothing unless backup.interval has passed"),
				&cli.BoolFlag{Name: "at-shutdown", Hidden: true},
			},
		}, 0, 0, c.createBackup),
		c.verb(&cli.Command{
			Name: "list", Usage: "list the backups, newest first", Flags: []cli.Flag{textFlag("to", "list those in `DIR`, not in backup.dir")},
		}, 0, 0, c.listBackups),
		c.verb(&cli.Command{Name: "verify", Usage: "check a backup against its manifest and seals", ArgsUsage: "FILE"}, 1, 1, c.verifyBackup),
		c.verb(&cli.Command{
			Name: "restore", Usage: "unpack a backup into an empty folder", ArgsUsage: "FILE",
			Flags: []cli.Flag{textFlag("to", "the empty or new folder `DIR`"), switchFlag("confirm", "do it"), switchFlag("dry-run", "only verify, and show what would be restored")},
		}, 1, 1, c.restoreBackup))
}

// backupJSON is what every backup verb says of one.
type backupJSON struct {
	Path         events.Text   `json:"path"`
	CreatedAt    time.Time     `json:"createdAt"`
	Trigger      string        `json:"trigger"`
	Bytes        int64         `json:"bytes,omitempty"`
	Files        int           `json:"files"`
	ContentBytes int64         `json:"contentBytes"`
	Events       uint64        `json:"events"`
	Warnings     []events.Text `json:"warnings"`
}

func newBackupJSON(b backup.Backup) backupJSON {
	return backupJSON{events.Text(b.Path), b.CreatedAt, b.Trigger, b.Size, b.Count, b.Bytes, b.Events, list(b.Warnings)}
}

func backupSites() ([]sessions.Site, error) {
	home, err := os.UserHomeDir()
	return sessions.Sites(os.Getenv, home, hosts()...), err
}

// backupFailure gives a backup's errors their exit codes.
func backupFailure(err error) error {
	if is[*zipfile.Damage](err) {
		return &failure{exit: exitDamage, code: "DAMAGED", message: err.Error()}
	}
	return err
}

func backupContents(m *backup.Manifest) string {
	return ui.Count(m.Count, "file") + " (" + ui.Bytes(m.Bytes) + ") and " + ui.Count(m.Events, "event")
}

// warnAll shows the first few of what may be thousands.
func (c *context) warnAll(warnings []events.Text) {
	const shown = 20
	for _, text := range warnings[:min(len(warnings), shown)] {
		c.warn(string(text))
	}
	if more := len(warnings) - shown; more > 0 {
		c.warn("and " + ui.Number(more) + " more; --json lists all")
	}
}

func (c *context) createBackup(ctx *cli.Context) error {
	// No workspace's file has a say, and a slip in the person's own must not pass for the default number to keep.
	settings, err := c.settings("backup", "")
	if err != nil {
		return err
	}
	if err := c.open(); err != nil {
		return err
	}
	job := backup.Create{Settings: settings.Backup, To: ctx.String("to"), Trigger: backup.Manual, Progress: c.bar.Set}
	if job.Sites, err = backupSites(); err != nil {
		return err
	}
	if ctx.Bool("if-due") {
		job.Trigger = backup.Interval
	} else if ctx.Bool("at-shutdown") {
		job.Trigger = backup.Shutdown
	}
	if job.Trigger != backup.Manual && job.To != "" {
		return c.usage("--if-due goes by backup.dir, and takes no --to")
	}
	paceCollector()
	done, err := job.Run(c.journal)
	switch c.bar.Clear(); {
	case err != nil:
		return backupFailure(err)
	case done == nil && c.json:
		c.print(map[string]any{"path": nil})
		return nil
	case done == nil:
		return nil
	case c.json:
		out := struct {
			backupJSON
			Pruned []events.Text `json:"pruned"`
		}{newBackupJSON(done.Backup), texts(done.Pruned)}
		out.Warnings = append(out.Warnings, texts(done.Notes)...)
		c.print(out)
		return nil
	}
	c.out.Line("Wrote and verified ", ui.Bold.Of(done.Path), " (", ui.Bytes(done.Size), "), with ", backupContents(done.Manifest), ".")
	for _, path := range done.Pruned {
		c.out.Line(ui.Dim.Of("  pruned "), path)
	}
	c.warnAll(slices.Concat(texts(done.Notes), done.Warnings))
	if job.To == "" && job.Settings.Dir == "" {
		c.hint("this backup is inside the store, and would be lost with it; set backup.dir to a folder on another disk")
	}
	return nil
}

func (c *context) listBackups(ctx *cli.Context) error {
	dir := ctx.String("to")
	if dir == "" {
		settings, err := c.settings("backup", "")
		if err != nil {
			return err
		}
		if err := c.open(); err != nil {
			return err
		}
		dir = backup.Folder(c.journal, settings.Backup)
	} else if _, err := os.Stat(dir); err != nil {
		return err
	}
	var rows [][]ui.Cell
	err := backup.List(workspace.Resolve(dir), func(b backup.Backup, problem error) {
		out := struct {
			backupJSON
			Problem events.Text `json:"problem,omitempty"`
		}{backupJSON: newBackupJSON(b)}
		if problem != nil {
			out.Problem = events.Text(problem.Error())
		}
		if c.json {
			c.print(out)
			return
		}
		rows = append(rows, []ui.Cell{
			ui.Dim.Of(clock(events.TimeOf(b.CreatedAt))), ui.Plain.Of(b.Trigger), ui.Plain.Of(ui.Bytes(b.Size)), ui.Figure(b.Count), ui.Figure(b.Events),
			ui.Plain.Of(b.Path), ui.Red.Of(phrase(string(out.Problem), when(b.JournalDamaged, "its journal was damaged"))),
		})
	})
	if err == nil && len(rows) == 0 {
		c.hint(`no backups in %s; "wakebook backup create" makes one`, dir)
	}
	c.out.Table(rows, "TIME", "TRIGGER", "SIZE", "FILES", "EVENTS", "PATH", "")
	return err
}

func (c *context) verifyBackup(ctx *cli.Context) error {
	paceCollector()
	file := workspace.Resolve(ctx.Args().First())
	m, err := backup.Verify(file, c.bar.Set)
	c.bar.Clear()
	damage, damaged := errors.AsType[*zipfile.Damage](err)
	switch {
	case damaged && c.json:
		c.print(map[string]any{"ok": false, "path": events.Text(file), "problems": []*zipfile.Damage{damage}})
		return exitCode(exitDamage)
	case err != nil:
		return backupFailure(err)
	case c.json:
		c.print(struct {
			OK bool `json:"ok"`
			backupJSON
			Problems []zipfile.Damage `json:"problems"`
		}{true, newBackupJSON(backup.Backup{Manifest: m, Path: file}), []zipfile.Damage{}})
	default:
		c.out.Line(ui.Green.Of("OK"), ": the backup of ", clock(events.TimeOf(m.CreatedAt)), " holds ", backupContents(m), ", as its manifest says.")
		c.warnAll(m.Warnings)
	}
	return nil
}

func (c *context) restoreBackup(ctx *cli.Context) (err error) {
	r := backup.Restore{File: ctx.Args().First(), To: ctx.String("to"), Progress: c.bar.Set}
	if r.To == "" {
		return c.usage("backup restore needs --to EMPTY_DIR")
	}
	if r.Confirm, err = c.confirmed(ctx); err != nil {
		return err
	}
	// Neither the store nor the settings are opened: they may be what is broken.
	if r.Store, err = journal.Home(); err != nil {
		return err
	}
	r.Sites, _ = backupSites() // they only rule out some folders
	paceCollector()
	done, err := r.Run()
	if c.bar.Clear(); err != nil {
		return backupFailure(err)
	}
	names := slices.Sorted(maps.Keys(done.Hosts))
	if c.json {
		c.print(struct {
			Restored bool `json:"restored"`
			backupJSON
			To          events.Text `json:"to"`
			Store       events.Text `json:"store"`
			Hosts       []string    `json:"hosts"`
			Unavailable int         `json:"unavailablePoints"`
		}{r.Confirm, newBackupJSON(backup.Backup{Manifest: done.Manifest, Path: workspace.Resolve(r.File)}), events.Text(done.To), events.Text(done.Store), list(names), done.Unavailable})
		return nil
	}
	c.out.Line(either(r.Confirm, "Restored ", "Would restore "), backupContents(done.Manifest), " from the backup of ", clock(events.TimeOf(done.CreatedAt)), ":")
	rows := [][]ui.Cell{{ui.Dim.Of("  store"), ui.Plain.Of(done.Store)}}
	for _, name := range names {
		rows = append(rows, []ui.Cell{ui.Dim.Of("  " + name), ui.Plain.Of(done.Hosts[name])})
	}
	c.out.Table(rows)
	if done.Unavailable > 0 {
		c.out.Line("A backup holds no content of restore points, so the store lists ", ui.Count(done.Unavailable, "point"), " as unavailable.")
	}
	c.warnAll(done.Warnings)
	if r.Confirm {
		c.hint("to use the store, set WAKEBOOK_HOME to it; to resume sessions, stop the host and copy the files that it lacks into its own folder")
	} else {
		c.hint("the backup verifies, and nothing was written; add --confirm to restore it")
	}
	return nil
}
