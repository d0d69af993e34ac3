package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/record"
	"wakebook/commands/sessions"
	"wakebook/commands/store"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/live"
	"wakebook/receipts/transcript"
)

func importSessionsVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "sessions", Usage: "add the sessions, calls and receipts in the hosts' own logs", ArgsUsage: "[PATH]",
		Flags: []cli.Flag{textFlag("host", "only the logs of the host `NAME`")},
	}
	return c.verb(cmd, 0, 1, c.importSessions)
}

// findLogs lists the logs at the verb's argument, or else those in the hosts' own folders.
func (c *context) findLogs(ctx *cli.Context) (*sessions.Listing, error) {
	formats := sessions.Formats(hosts()...)
	host, err := c.oneOf("host", ctx.String("host"), setupHostNames()...)
	if err != nil {
		return nil, err
	}
	if host != "" {
		formats = sessions.Formats(findHost(host))
	}
	if ctx.NArg() > 0 {
		return c.findLogsAt(ctx.Args().First(), formats)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("find the hosts' logs: %w", err)
	}
	return sessions.List(formats, os.Getenv, home), nil
}

func (c *context) findLogsAt(path string, formats []transcript.Format) (*sessions.Listing, error) {
	if path == "" {
		return nil, c.usage("the path is empty; leave it out to read the hosts' own folders")
	}
	found, err := sessions.ListAt(formats, path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, &failure{exit: exitFailed, code: "NOT_FOUND", message: "there is no file or folder " + path}
	}
	if errors.Is(err, transcript.ErrNotALog) && len(formats) == 1 {
		if other, err := sessions.ListAt(sessions.Formats(hosts()...), path); err == nil && len(other.Logs) == 1 {
			return nil, fmt.Errorf("%s is a log of %s, not of %s", path, other.Logs[0].Format.Name(), formats[0].Name())
		}
	}
	return found, err
}

func (c *context) importSessions(ctx *cli.Context) error {
	settings, err := c.settings("guard", "")
	if err != nil {
		return err
	}
	if err := c.open(); err != nil {
		return err
	}
	collectLess()
	debug.SetGCPercent(1000) // nearly every line is garbage at once, and the memory limit still holds
	found, err := c.findLogs(ctx)
	if err != nil {
		return err
	}
	im := sessions.Import{
		NewScribe: func(state *live.State) sessions.Scribe { return record.NewScribe(c.journal, state, settings) },
		Progress:  c.bar.Step("importing"),
	}
	if c.workspaceFlag != "" {
		im.Workspace = workspace.Resolve(c.workspaceFlag)
	}
	release := store.HoldOffForget(c.journal)
	done, err := im.Run(c.journal, found.Logs)
	release()
	if c.bar.Clear(); err != nil {
		return err
	}
	done.Problems = append(found.Problems, done.Problems...)
	if c.json {
		c.print(newImportedSessionsJSON(&done, found.Others))
	} else {
		c.printImportedSessions(&done, found.Others, ctx.String("host"))
	}
	if len(done.Problems) > 0 {
		return exitCode(exitRefused)
	}
	return nil
}

type logProblemJSON struct {
	File   events.Text `json:"file"`
	Reason events.Text `json:"reason"`
}

func logProblemsJSON(problems []sessions.Problem) (out []logProblemJSON) {
	for _, p := range problems {
		out = append(out, logProblemJSON{events.Text(p.File), events.Text(p.Err.Error())})
	}
	return out
}

func newImportedSessionsJSON(d *sessions.Imported, others int) any {
	return struct {
		Imported       int              `json:"imported"`
		Duplicates     int              `json:"duplicates"`
		Malformed      int              `json:"malformed"`
		Sessions       int              `json:"sessions"`
		Subagents      int              `json:"subagents"`
		Calls          int              `json:"calls"`
		Amended        int              `json:"amended"`
		Receipts       int              `json:"receipts"`
		Compactions    int              `json:"compactions"`
		Forgotten      int              `json:"forgotten"`
		Deferred       int              `json:"deferred"`
		Logs           int              `json:"logs"`
		Unchanged      int              `json:"unchanged"`
		Torn           int              `json:"torn"`
		OtherFiles     int              `json:"otherFiles"`
		MalformedLines []logProblemJSON `json:"malformedLines,omitempty"`
		Unreadable     []logProblemJSON `json:"unreadable,omitempty"`
	}{
		d.Added(), d.Duplicates, d.Malformed, d.Sessions, d.Subagents, d.Calls, d.Amended, d.Receipts, d.Compactions,
		d.Forgotten, d.Deferred, d.Logs, d.Unchanged, d.Torn, others, logProblemsJSON(d.BadLines), logProblemsJSON(d.Problems),
	}
}

func (c *context) printImportedSessions(d *sessions.Imported, others int, host string) {
	var added []string
	for _, kind := range []struct {
		n    int
		noun string
	}{{d.Sessions, "session"}, {d.Subagents, "subagent"}, {d.Calls, "call"}, {d.Amended, "missing outcome"}, {d.Receipts, "receipt"}, {d.Compactions, "compaction"}} {
		if kind.n > 0 {
			added = append(added, ui.Count(kind.n, kind.noun))
		}
	}
	had := when(d.Duplicates > 0, "; the journal already had "+ui.Count(d.Duplicates, "record"))
	switch {
	case d.Logs == 0:
		c.out.Line("Found no session logs to import.")
	case added == nil:
		c.out.Line("Nothing new in ", ui.Count(d.Logs, "log"), had, ".")
	default:
		c.out.Line("Imported ", ui.Bold.Of(strings.Join(added, ", ")), " from ", ui.Count(d.Logs, "log"), had, ".")
	}
	for _, note := range []string{
		when(d.Forgotten > 0, "Left out "+ui.Count(d.Forgotten, "record")+" of forgotten sessions."),
		when(d.Deferred > 0, "Left "+ui.Count(d.Deferred, "record")+" of the last few seconds for the next import."),
		when(d.Torn > 0, "Left the unfinished last line of "+ui.Count(d.Torn, "log")+" for the next import."),
		when(others > 0, "Passed over "+ui.Count(others, "file")+" with no session"+when(host != "", " of "+host)+"."),
	} {
		if note != "" {
			c.out.Line(ui.Dim.Of(note))
		}
	}
	const examples = 5
	for _, bad := range d.BadLines[:min(len(d.BadLines), examples)] {
		c.warn(fmt.Sprintf("%s: %v", bad.File, bad.Err))
	}
	if d.Malformed > 0 {
		c.warn("skipped " + ui.Count(d.Malformed, "malformed line") + " in all")
	}
	for _, p := range d.Problems {
		c.warn(fmt.Sprintf("%s: %v", p.File, p.Err))
	}
	if d.Receipts > 0 {
		c.hint(`"wakebook receipts" lists the instruction files, and "wakebook log" the calls`)
	}
}

// describeImported is describe for the events that only an import makes.
func describeImported(e *events.Event) (ui.Style, string) {
	switch e.Type {
	case events.TypeSessionImported:
		return ui.Bold, phrase(e.Host, e.Subagent, "from its own log")
	case events.TypeTranscriptRead:
		return ui.Dim, payload[events.TranscriptRead](e).File
	}
	call := payload[events.CallImported](e)
	if amended, ok := events.As[events.CallAmended](e); ok {
		call.Tool, call.CallResult = amended.Tool, amended.CallResult
	}
	style, end := describeEnd(events.CallFinished{Outcome: call.Outcome, ExitCode: call.ExitCode})
	if call.Outcome == events.Succeeded {
		style = ui.Plain
	}
	text := callText(&events.CallJudged{Tool: call.Tool, Preview: call.Preview, Paths: call.Paths, Reads: call.Reads})
	return style, phrase(text, when(end == "", "[no result]"), when(end != "", "["+end+when(call.RefusedBy != "", " by the "+call.RefusedBy)+"]"))
}
