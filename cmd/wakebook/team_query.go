package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/team"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
	"wakebook/receipts/guardaudit"
)

func teamFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("team", `answer for all machines, from what "team pull" has mirrored`),
		listFlag("machine", "as --team, but only for the machine `NAME`"),
	}
}

func onTeam(ctx *cli.Context) bool { return ctx.Bool("team") || ctx.IsSet("machine") }

// A source is one machine's mirror, with a query as it applies there.
type source struct {
	Machine string
	projections.Part
}

// mirrors returns the machines that teamFlags choose, in order of name. Their queries are empty.
func (c *context) mirrors(ctx *cli.Context) (sources []source, err error) {
	wanted := words(ctx, "machine")
	all, err := team.Mirrors(c.journal, wanted...)
	if err != nil {
		return nil, err
	}
	if len(all)+len(wanted) == 0 {
		return nil, &failure{exitFailed, "NOT_FOUND", "no machine has been mirrored here", `"wakebook team pull" does that`}
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(all, func(m team.Mirror) bool { return m.Machine == name }) {
			return nil, &failure{exitFailed, "NOT_FOUND", fmt.Sprintf("no machine %q", name), `"wakebook team status" lists them`}
		}
	}
	for _, m := range all {
		if !ctx.IsSet("machine") || slices.Contains(wanted, m.Machine) {
			views := projections.Open(m.Journal)
			views.Progress = c.bar.Step("indexing " + m.Machine)
			sources = append(sources, source{m.Machine, projections.Part{Journal: m.Journal, Views: views}})
		}
	}
	return sources, nil
}

// teamSources opens the store, and reads teamFlags and logFlags. The caller ends with closeSources.
func (c *context) teamSources(ctx *cli.Context) ([]source, error) {
	if err := c.open(); err != nil {
		return nil, err
	}
	q, err := c.teamQuery(ctx)
	if err != nil {
		return nil, err
	}
	sources, err := c.mirrors(ctx)
	if err == nil && q.Session != "" {
		found, _, err := c.findAcross(sources, q.Session, func(views *projections.Store) (string, error) {
			session, err := views.Session(q.Session)
			return session.ID, err
		})
		if err != nil {
			return nil, err
		}
		if found == "" {
			c.hint("no session %q has been pulled", q.Session)
		}
		q.Session = cmp.Or(found, q.Session)
	}
	for i := 0; i < len(sources) && err == nil; i++ {
		err = sources[i].ask(q)
	}
	return sources, err
}

func (s *source) ask(q projections.LogQuery) (err error) {
	if s.Query = q; q.Workspace != "" {
		s.Query.Former, err = s.Views.Former(q.Workspace)
	}
	return err
}

// teamQuery reads logFlags. Paths are those of other machines, so none is looked up here, and a relative one counts in every workspace.
func (c *context) teamQuery(ctx *cli.Context) (q projections.LogQuery, err error) {
	q.Filter, err = c.typedFilter(ctx)
	if isRooted(c.workspaceFlag) {
		q.Workspace = cmp.Or(strings.TrimRight(c.workspaceFlag, `/\`), c.workspaceFlag)
	}
	slashed := func(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }
	if q.Types = words(ctx, "type"); ctx.String("path") != "" {
		typed := slashed(ctx.String("path"))
		q.Path = func(root string) string {
			if root = slashed(root); typed == root {
				return "."
			}
			return strings.TrimPrefix(typed, root+"/")
		}
	}
	return q, err
}

// isRooted reports whether a path is absolute on some system.
func isRooted(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\\`) || len(name) > 2 && name[1] == ':'
}

// findAcross returns the one ID that a prefix stands for in all the mirrors, or nothing, and the mirrors that have it.
func (c *context) findAcross(sources []source, prefix string, find func(*projections.Store) (string, error)) (string, []source, error) {
	owners := map[string][]source{}
	var ids []string
	for _, s := range sources {
		id, err := find(s.Views)
		if unknown, ok := errors.AsType[*projections.UnknownError](err); ok {
			ids = append(ids, unknown.Matches...)
		} else if err == nil {
			ids, owners[id] = append(ids, id), append(owners[id], s)
		} else if classify(err).code != "NOT_FOUND" {
			return "", nil, err
		}
	}
	switch ids = slices.Compact(slices.Sorted(slices.Values(ids))); {
	case owners[prefix] != nil:
		return prefix, owners[prefix], nil
	case len(ids) > 1:
		return "", nil, &projections.UnknownError{What: "session", Name: prefix, Matches: ids[:min(len(ids), 5)]}
	}
	return cmp.Or(ids...), owners[cmp.Or(ids...)], nil
}

// closeSources warns of the machines that an answer cannot be relied on for, and reports whether events are known to be missing from it.
func (c *context) closeSources(sources []source) (incomplete bool) {
	var doubtful []string
	machines, err := team.Machines(c.journal, team.DefaultSilence)
	found := map[string][]team.Problem{}
	for _, m := range machines {
		found[m.Name] = m.Problems
	}
	for _, s := range sources {
		s.Views.Close()
		problems := found[s.Machine]
		switch {
		case len(problems) > 0:
			doubtful = append(doubtful, s.Machine+" ("+problems[0].Kind+")")
		case err != nil || s.Views.Damaged:
			doubtful = append(doubtful, s.Machine+" (its mirror is damaged)")
		}
		incomplete = incomplete || s.Views.Damaged || slices.ContainsFunc(problems, func(p team.Problem) bool { return p.Kind == team.Gap || p.Kind == team.Fork })
	}
	if n := len(doubtful); n > 0 {
		c.warn(fmt.Sprintf(`%s with a problem: %s; see "wakebook team status"`, ui.Count(n, "machine"), strings.Join(doubtful[:min(n, 10)], ", ")))
	}
	return incomplete
}

func (c *context) teamSummary(ctx *cli.Context) error {
	if ctx.IsSet("file") {
		return c.usage("--file and --team do not go together")
	}
	q, err := c.auditQuery(ctx)
	if err != nil {
		return err
	}
	at, err := c.timeFlag(ctx, "at", true)
	if err != nil {
		return err
	}
	sources, err := c.teamSources(ctx)
	if err != nil {
		return err
	}
	collectLess()
	all := projections.NewSummer(q)
	for _, s := range sources {
		if at != nil {
			seq, err := s.Views.SeqAt(*at)
			if err != nil {
				return err
			}
			s.Views.Rewind(seq)
		}
		q.Filter = s.Query.Filter
		err := s.Views.Count(all, q, s.Machine)
		if s.Views.Close(); err != nil {
			return fmt.Errorf("%s: %w", s.Machine, err)
		}
	}
	sum, incomplete, filtered := all.Summary(), c.closeSources(sources), q.Narrows() || len(q.Decisions) > 0
	if c.bar.Clear(); c.json {
		c.printSummaryJSON(newSummaryJSON(&sum, guardaudit.Report{}, q.By, filtered, incomplete), sum.Groups)
	} else {
		c.printSummary(&sum, q.By, filtered)
	}
	return nil
}

func (c *context) teamLog(ctx *cli.Context) error {
	limit, err := c.limit(ctx)
	if err != nil {
		return err
	}
	sources, err := c.teamSources(ctx)
	if err != nil {
		return err
	}
	parts, p := make([]projections.Part, len(sources)), logPrinter{c: c}
	for i, s := range sources {
		parts[i] = s.Part
	}
	ends, err := projections.MergeLogs(parts, limit, func(part int, e *events.Event) error {
		p.machine = sources[part].Machine
		return p.print(e, nil)
	})
	if c.closeSources(sources); err != nil {
		return err
	}
	if p.explain(ctx, limit); !ctx.Bool("follow") {
		return nil
	}
	shown := map[string]uint64{}
	for i, s := range sources {
		shown[s.Machine] = ends[i]
	}
	return c.followMirrors(ctx, sources[0].Query, shown, &p)
}

// followMirrors prints events as a pull adds them, also those of machines that are new.
func (c *context) followMirrors(ctx *cli.Context, q projections.LogQuery, shown map[string]uint64, p *logPrinter) error {
	for {
		if err := c.out.Flush(); err != nil {
			return err
		}
		time.Sleep(5 * followEvery)
		sources, err := c.mirrors(ctx)
		if err != nil {
			return err
		}
		for _, s := range sources {
			r := s.Journal.Reader()
			if r.Acknowledged() <= shown[s.Machine] {
				continue
			}
			err := s.ask(q)
			if s.Views.Close(); err != nil {
				return err
			}
			p.machine = s.Machine
			err = r.Range(shown[s.Machine]+1, math.MaxUint64, func(e *events.Event, rec *journal.Record) error {
				if shown[s.Machine] = e.Seq; !s.Query.Takes(e) {
					return nil
				}
				return p.print(e, rec)
			})
			if err != nil {
				return err
			}
		}
	}
}

// agentOwners returns the mirrors that have the session or subagent whose ID begins with name.
func (c *context) agentOwners(sources []source, name string) ([]source, error) {
	_, owners, err := c.findAcross(sources, name, func(views *projections.Store) (string, error) {
		session, subagent, err := c.findAgent(views, name)
		return cmp.Or(subagent, session), err
	})
	if err == nil && len(owners) == 0 {
		err = &failure{exitFailed, "NOT_FOUND", fmt.Sprintf("no session %q", name), `"wakebook team pull" brings the latest`}
	}
	return owners, err
}

// viewsOfAgent returns the projections in which to look for an agent: the store's own, or with --team its machine's.
func (c *context) viewsOfAgent(ctx *cli.Context, name string) (*projections.Store, error) {
	if !onTeam(ctx) {
		return c.views, nil
	}
	sources, err := c.mirrors(ctx)
	if err == nil {
		sources, err = c.agentOwners(sources, name)
	}
	if err != nil {
		return nil, err
	}
	if len(sources) > 1 {
		return nil, &failure{exitFailed, "AMBIGUOUS", fmt.Sprintf("both %s and %s have the session %q", sources[0].Machine, sources[1].Machine, name), "choose with --machine"}
	}
	return sources[0].Views, nil
}

func (c *context) teamReceipts(ctx *cli.Context, past trailCut) error {
	q, err := c.teamQuery(ctx)
	if err != nil {
		return err
	}
	sources, err := c.mirrors(ctx)
	if err == nil && ctx.IsSet("session") {
		sources, err = c.agentOwners(sources, ctx.String("session"))
	}
	if err != nil {
		return err
	}
	defer c.closeSources(sources)
	limit, err := c.limit(ctx)
	if err != nil {
		return err
	}
	var trail projections.Trail
	var all []projections.Receipt
	var subagent string
	for _, s := range sources {
		if ctx.IsSet("session") {
			if q.Session, subagent, err = c.findAgent(s.Views, ctx.String("session")); err != nil {
				return err
			}
		}
		if err := s.ask(q); err != nil {
			return err
		}
		own, shown, err := c.chooseReceipts(ctx, s.Views, s.Query.Filter, subagent, past)
		if err != nil {
			return err
		}
		if q.Session != "" {
			trail = append(trail, own...)
		}
		if limit > 0 { // one more, to tell that the list was cut
			shown = shown[max(len(shown)-limit-1, 0):]
		}
		for _, r := range shown {
			r.Machine = s.Machine
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b projections.Receipt) int { return cmp.Compare(a.Time, b.Time) })
	return c.showReceipts(ctx, trail, all, q.Session, subagent)
}
