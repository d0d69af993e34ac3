package main

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// parseTime reads a time as people type it, in their own zone. With end, a date stands for its last instant.
func parseTime(text string, now time.Time, end bool) (events.Time, bool) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "now":
		return events.TimeOf(now), true
	case "today":
		text = now.Format(time.DateOnly)
	case "yesterday":
		text = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	units := strings.NewReplacer("weeks", "w", "week", "w", "days", "d", "day", "d", "hours", "h", "hour", "h", "minutes", "m", "minute", "m",
		"mins", "m", "min", "m", "seconds", "s", "second", "s", "secs", "s", "sec", "s")
	if age, ok := events.ParseAge(withoutUnitSpaces(units.Replace(strings.TrimSuffix(text, "ago")))); ok {
		return events.TimeOf(now.Add(-age)), true
	}
	if t, ok := lastClock(text, now); ok {
		return events.TimeOf(t), true
	}
	t, dateOnly := events.ParseTime(text, now.Location())
	if dateOnly && end {
		t = t.In(now.Location()).AddDate(0, 0, 1).Add(-time.Microsecond)
	}
	return events.TimeOf(t), !t.IsZero()
}

// withoutUnitSpaces turns "1 h 30 m" into "1h30m". It keeps a space between two numbers, which makes no age.
func withoutUnitSpaces(text string) (joined string) {
	for field := range strings.FieldsSeq(text) {
		if joined != "" && joined[len(joined)-1] <= '9' && field[0] <= '9' {
			return text
		}
		joined += field
	}
	return joined
}

// lastClock reads a time of day, as the last moment at which the clock showed it.
func lastClock(text string, now time.Time) (time.Time, bool) {
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if shown, err := time.Parse(layout, text); err == nil {
			t := time.Date(now.Year(), now.Month(), now.Day(), shown.Hour(), shown.Minute(), shown.Second(), 0, now.Location())
			if t.After(now) {
				t = t.AddDate(0, 0, -1)
			}
			return t, true
		}
	}
	return time.Time{}, false
}

const timeForms = "a time (08:15, 2026-09-06 08:15 or 2026-09-06T08:15:00Z), a date (2026-09-06) or an age (90m, 7d)"

func (c *context) timeFlag(ctx *cli.Context, flag string, end bool) (*events.Time, error) {
	if !ctx.IsSet(flag) {
		return nil, nil
	}
	t, ok := parseTime(ctx.String(flag), time.Now(), end)
	if !ok {
		return nil, c.usage("--%s takes %s, not %q", flag, timeForms, ctx.String(flag))
	}
	return &t, nil
}

func filterFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("session", "only the session whose ID begins with `ID`"),
		textFlag("host", "only the agent host `NAME`"),
		textFlag("since", "from `TIME`: RFC 3339, a date, or an age such as 7d"),
		textFlag("until", "up to and including `TIME`"),
	}
}

// typedFilter reads filterFlags, and looks nothing up.
func (c *context) typedFilter(ctx *cli.Context) (f projections.Filter, err error) {
	f.Host, f.Session = strings.ToLower(ctx.String("host")), ctx.String("session")
	// It is no error, since a later release on another machine of the team may know more hosts.
	if f.Host != "" && f.Host != "run" && findHost(f.Host) == nil {
		c.hint("%q is not one of the hosts, which are %s and run", f.Host, strings.Join(setupHostNames(), ", "))
	}
	if f.Since, err = c.timeFlag(ctx, "since", false); err != nil {
		return f, err
	}
	if f.Until, err = c.timeFlag(ctx, "until", true); err != nil {
		return f, err
	}
	if f.Since != nil && f.Until != nil && *f.Since > *f.Until {
		return f, c.usage("--since is later than --until")
	}
	// Imported history may name a folder of another system, such as D:\code.
	if f.Workspace = c.workspaceFlag; f.Workspace != "" && (filepath.IsAbs(f.Workspace) || !strings.Contains(f.Workspace, `:\`)) {
		f.Workspace = workspace.Resolve(f.Workspace)
	}
	return f, nil
}

// filter reads filterFlags. It covers the whole store unless a workspace is named.
func (c *context) filter(ctx *cli.Context) (f projections.Filter, err error) {
	if f, err = c.typedFilter(ctx); err != nil {
		return f, err
	}
	if f.Workspace != "" && c.views != nil {
		if f.Former, err = c.views.Former(f.Workspace); err != nil {
			return f, err
		}
	}
	if f.Session == "" || c.views == nil {
		return f, nil
	}
	session, err := c.views.Session(f.Session)
	if unknown, ok := errors.AsType[*projections.UnknownError](err); ok && len(unknown.Matches) == 0 {
		c.hint("%v has been recorded", err)
		return f, nil // it may yet begin
	}
	f.Session = session.ID
	return f, err
}

func logFlags() []cli.Flag {
	return append(filterFlags(),
		listFlag("type", "only events of `TYPE`, such as call.judged, or of its family, such as call"),
		textFlag("path", "only events about `PATH` or what is beneath it"))
}

// logQuery opens the store and reads logFlags.
func (c *context) logQuery(ctx *cli.Context) (q projections.LogQuery, err error) {
	if err := c.open(); err != nil {
		return q, err
	}
	q.Filter, err = c.filter(ctx)
	q.Types = words(ctx, "type")
	if path := ctx.String("path"); path != "" && err == nil {
		abs := workspace.ResolveParent(path)
		if rel, err := relative(q.Workspace, path); q.Workspace != "" && err == nil {
			abs = workspace.Abs(q.Workspace, rel)
		}
		all, err := c.views.Workspaces()
		if err != nil {
			return q, err
		}
		moved := map[string]string{}
		for _, w := range all {
			for _, old := range w.Former {
				moved[old] = w.Root
			}
		}
		q.Path = func(root string) string {
			if rel, inside := workspace.Rel(moved[root], abs); inside {
				return rel
			}
			if rel, inside := workspace.Rel(root, abs); inside {
				return rel
			}
			return abs
		}
	}
	return q, err
}

func atFlag() cli.Flag {
	return textFlag("at", "answer as of `TIME|SEQ`, a time or the number of an event")
}

// rewind reads atFlag, and reports whether queries now answer from the past.
func (c *context) rewind(ctx *cli.Context) (bool, error) {
	if !ctx.IsSet("at") {
		return false, nil
	}
	text, last := strings.TrimSpace(ctx.String("at")), c.journal.Reader().Acknowledged()
	seq, err := strconv.ParseUint(text, 10, 64)
	if err != nil || seq > last {
		at, ok := parseTime(text, time.Now(), true)
		if !ok {
			return false, c.usage("--at takes the number of an event, up to %d, or %s, not %q", last, timeForms, text)
		}
		if seq, err = c.views.SeqAt(at); err != nil {
			return false, err
		}
	}
	c.views.Rewind(seq)
	return true, nil
}

// defaultLimit is how many lines a person is shown of a long list.
const defaultLimit = 50

func limitFlag() cli.Flag {
	return &cli.IntFlag{Name: "limit", Usage: "only the latest `N`; 0 is all", DefaultText: "50, or all with --json"}
}

func (c *context) limit(ctx *cli.Context) (int, error) {
	if ctx.Int("limit") < 0 {
		return 0, c.usage("--limit takes a number from 0 up")
	}
	if !ctx.IsSet("limit") && !c.json {
		return defaultLimit, nil
	}
	return ctx.Int("limit"), nil
}
