package main

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/commands/workspace"
	"wakebook/projections"
)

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
		later, ok := stillToCome(ctx.String("until"), time.Now())
		if !ok || later < *f.Since {
			return f, c.usage("--since is later than --until: %s and %s", clock(*f.Since), clock(*f.Until))
		}
		f.Until = &later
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
	if notFound(err) {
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

// hintLimit says how to see the rest of a list that the default limit may have cut.
func (c *context) hintLimit(ctx *cli.Context, cut bool) {
	if cut && !ctx.IsSet("limit") {
		c.hint("these are the latest %d; --limit 0 shows all", defaultLimit)
	}
}
