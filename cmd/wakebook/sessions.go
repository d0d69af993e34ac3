package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/policy"
	"wakebook/commands/sessions"
	"wakebook/events"
)

var sessionStates = []string{sessions.Active, sessions.Archived, sessions.Deleted, sessions.Gone}

func sessionsVerb(c *context) *cli.Command {
	list := &cli.Command{
		Name: "list", Usage: "list the sessions of every host, the latest first",
		Flags: append(sessionFilterFlags(), limitFlag(), switchFlag("titles", "with --json: read each session's title too")),
	}
	search := &cli.Command{
		Name: "search", Usage: "find the sessions whose titles, messages or calls have all the words", ArgsUsage: "WORD...",
		Flags: append(sessionFilterFlags(), limitFlag()),
	}
	show := &cli.Command{
		Name: "show", Usage: "show a session's calls, verdicts, receipts and changed files", ArgsUsage: "ID",
		Flags: []cli.Flag{textFlag("host", "it is a session of the host `NAME`"), switchFlag("text", "show its messages too, with secrets redacted"),
			switchFlag("brief", "leave out the timeline")},
	}
	return family("sessions", "list, search, archive, delete and recover the hosts' sessions",
		c.verb(list, 0, 0, c.listSessions), c.verb(show, 1, 1, c.showSession), c.verb(search, 1, anyNumber, c.searchSessions),
		c.sessionAction(sessions.Archive, "archive sessions in their host, or for Claude Code keep a copy that outlasts its clean-up"),
		c.sessionAction(sessions.Unarchive, "take sessions out of the archive, so that they can be resumed"),
		c.sessionAction(sessions.Delete, "retain sessions' valuable outputs, then move their data to the recycle area",
			textFlag("review", "who chooses the outputs to keep: `WHO` is offline, endpoint, dsh or none"),
			listFlag("keep", "retain the file at `PATH` whatever the review says")),
		c.sessionAction(sessions.Recover, "give deleted sessions back to their host"),
		c.sessionAction(sessions.Purge, "destroy deleted sessions in the recycle area, for good"))
}

func sessionFilterFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("host", "only sessions of the host `NAME`"),
		textFlag("since", "only those last active from `TIME` on: RFC 3339, a date, or an age such as 7d"),
		textFlag("until", "only those last active up to `TIME`"),
		listFlag("state", "only those in `STATE`: active, archived, deleted, gone or all"),
		switchFlag("archived", "the same as --state archived; with =false, as --state active"),
		switchFlag("expiring", "only those that Claude Code will delete within a week"),
	}
}

// manager opens the store, and reads the settings.
func (c *context) manager() (*sessions.Manager, error) {
	if err := c.open(); err != nil {
		return nil, err
	}
	settings, err := c.settings("sessions", "")
	if err != nil {
		return nil, err
	}
	return c.managerWith(settings), nil
}

func (c *context) managerWith(settings policy.Settings) *sessions.Manager {
	m := &sessions.Manager{Journal: c.journal, Views: c.views, Settings: settings.Sessions, MinFree: settings.Points.MinFreeBytes}
	m.Notify = func(text string) { c.tell(ui.Yellow, "note", text) }
	m.SettingsOf = func(root string) (policy.Settings, error) { return policy.Load(c.config, "sessions", root) }
	if home, err := os.UserHomeDir(); err == nil {
		m.Sites = sessions.Sites(os.Getenv, home, hosts()...)
	} else {
		c.warn("the hosts' folders cannot be found: " + err.Error())
	}
	return m
}

// sessionQuery reads sessionFilterFlags. Without one for the state, it takes the usual states.
func (c *context) sessionQuery(ctx *cli.Context, usual ...string) (q sessions.Query, err error) {
	all := slices.Clone(sessionStates)
	if q.Filter, err = c.filter(ctx); err != nil {
		return q, err
	}
	if q.Host, err = c.oneOf("host", q.Host, append(setupHostNames(), "run")...); err != nil {
		return q, err
	}
	q.States, q.Expiring = words(ctx, "state"), ctx.Bool("expiring")
	for _, state := range q.States {
		if _, err := c.oneOf("state", state, append(all, "all")...); err != nil {
			return q, err
		}
	}
	switch {
	case ctx.IsSet("archived") && ctx.IsSet("state"):
		return q, c.usage("give --archived or --state, not both")
	case ctx.Bool("archived"):
		q.States = []string{sessions.Archived}
	case ctx.IsSet("archived"):
		q.States = []string{sessions.Active}
	case slices.Contains(q.States, "all"):
		q.States = all
	case !ctx.IsSet("state"):
		q.States = usual
	}
	return q, nil
}

// catalog reads the filters, and looks at the hosts' folders.
func (c *context) catalog(ctx *cli.Context) (*sessions.Catalog, sessions.Query, error) {
	c.lenient = true
	m, err := c.manager()
	if err != nil {
		return nil, sessions.Query{}, err
	}
	q, err := c.sessionQuery(ctx, sessions.Active, sessions.Archived, sessions.Gone)
	if err != nil {
		return nil, q, err
	}
	if q.Host != "" {
		m.Sites = slices.DeleteFunc(m.Sites, func(site sessions.Site) bool { return site.Name() != q.Host })
	}
	collectLess()
	catalog, err := m.Survey()
	if c.bar.Clear(); err != nil {
		return nil, q, err
	}
	c.warnOfUnread(catalog)
	return catalog, q, nil
}

func (c *context) warnOfUnread(catalog *sessions.Catalog) {
	const shown = 5
	for _, problem := range catalog.Problems[:min(len(catalog.Problems), shown)] {
		c.warn(problem.Error())
	}
	if more := len(catalog.Problems) - shown; more > 0 {
		c.warn("and " + ui.Count(more, "more file") + " could not be read")
	}
}

type sessionJSON struct {
	Session   events.Text `json:"session"`
	Host      events.Text `json:"host"`
	Workspace events.Text `json:"workspace"`
	Archived  bool        `json:"archived"`
	State     string      `json:"state"`
	Started   events.Time `json:"started"`
	Updated   events.Time `json:"updated"`
	Expires   events.Time `json:"expires,omitempty"`
	Bytes     int64       `json:"bytes"`
	Subagents int         `json:"subagents"`
	Calls     int         `json:"calls"` // that the journal has
	ForkOf    events.Text `json:"forkOf,omitempty"`
	Title     events.Text `json:"title,omitempty"`
}

func newSessionJSON(s *sessions.Session, title string) sessionJSON {
	return sessionJSON{
		events.Text(s.ID), events.Text(s.Host), events.Text(s.Workspace), s.State == sessions.Archived, s.State, s.Started, s.Updated, s.Expires,
		s.Bytes, s.Subagents, s.Recorded.Calls, events.Text(s.ForkOf), events.Text(title),
	}
}

func (c *context) listSessions(ctx *cli.Context) error {
	limit, err := c.limit(ctx)
	if err != nil {
		return err
	}
	catalog, q, err := c.catalog(ctx)
	if err != nil {
		return err
	}
	chosen := catalog.Select(q)
	total := len(chosen)
	if limit > 0 {
		chosen = chosen[:min(total, limit)]
	}
	titles := make([]string, len(chosen))
	if !c.json || ctx.Bool("titles") {
		titles = sessions.Titles(chosen)
	}
	if c.json {
		for i, s := range chosen {
			c.print(newSessionJSON(s, titles[i]))
		}
		return nil
	}
	var rows [][]ui.Cell
	short := shortNames(catalog)
	for i, s := range chosen {
		rows = append(rows, sessionRow(s, short(s.ID), titles[i]))
	}
	c.out.Table(rows, "SESSION", "HOST", "STATE", "LAST ACTIVE", "WORKSPACE", "TITLE")
	if total == 0 {
		c.hint("no sessions")
	} else if total > len(chosen) && !ctx.IsSet("limit") {
		c.hint("these are the latest %d of %s; --limit 0 shows all", limit, ui.Number(total))
	}
	return nil
}

// shortNames returns a function that cuts an ID as short as names one session. Codex's IDs begin with the time, so neighbours share much.
func shortNames(catalog *sessions.Catalog) func(id string) string {
	var ids []string
	for _, s := range catalog.Sessions {
		ids = append(ids, s.ID)
	}
	slices.Sort(ids)
	return func(id string) string {
		at, _ := slices.BinarySearch(ids, id)
		short := shortSession(id)
		for len(short) < len(id) && (at > 0 && strings.HasPrefix(ids[at-1], short) || at+1 < len(ids) && strings.HasPrefix(ids[at+1], short)) {
			short = id[:min(len(short)+5, len(id))]
		}
		return short
	}
}

func sessionRow(s *sessions.Session, name, title string) []ui.Cell {
	state := map[string]ui.Style{sessions.Archived: ui.Green, sessions.Deleted: ui.Red, sessions.Gone: ui.Dim}[s.State]
	return []ui.Cell{ui.Cyan.Of(name), ui.Plain.Of(s.Host), state.Of(s.State), ui.Dim.Of(clock(s.Updated)), ui.Plain.Of(s.Workspace), ui.Plain.Of(title)}
}

func (c *context) searchSessions(ctx *cli.Context) error {
	terms := ctx.Args().Slice()
	if slices.ContainsFunc(terms, func(term string) bool { return strings.TrimSpace(term) == "" }) {
		return c.usage("a word to search for is empty")
	}
	limit, err := c.limit(ctx)
	if err != nil {
		return err
	}
	catalog, q, err := c.catalog(ctx)
	if err != nil {
		return err
	}
	hits, unread := sessions.Search(catalog.Select(q), terms)
	total, short := len(hits), shortNames(catalog)
	if limit > 0 {
		hits = hits[:min(total, limit)]
	}
	for _, hit := range hits {
		if c.json {
			c.print(newHitJSON(hit))
			continue
		}
		c.out.Row(nil, sessionRow(hit.Session, short(hit.ID), hit.Title)...)
		for _, m := range hit.Excerpts {
			c.out.Row([]int{0, 9}, ui.Cell{}, ui.Dim.Of(m.Role), ui.Plain.Of(m.Text))
		}
	}
	for _, hit := range unread {
		c.warn(fmt.Sprintf("the session %s was not searched to its end: %v", hit.ID, hit.Err))
	}
	if total == 0 {
		c.hint("no session has all of those words")
	} else if total > len(hits) && !ctx.IsSet("limit") {
		c.hint("these are the latest %d of %s; --limit 0 shows all", limit, ui.Number(total))
	}
	return nil
}

func newHitJSON(hit sessions.Hit) any {
	type excerpt struct {
		Time events.Time `json:"time"`
		Role string      `json:"role"`
		Text events.Text `json:"text"`
	}
	excerpts := []excerpt{}
	for _, m := range hit.Excerpts {
		excerpts = append(excerpts, excerpt{m.Time, m.Role, events.Text(m.Text)})
	}
	return struct {
		sessionJSON
		Matches  int       `json:"matches"`
		Excerpts []excerpt `json:"excerpts"`
	}{newSessionJSON(hit.Session, hit.Title), hit.Matches, excerpts}
}

func (c *context) showSession(ctx *cli.Context) error {
	catalog, q, err := c.catalog(ctx)
	if err != nil {
		return err
	}
	s, err := findSession(catalog, q.Host, ctx.Args().First())
	if err != nil {
		return err
	}
	var steps []sessions.Step
	var unread error
	if !ctx.Bool("brief") {
		steps, unread, err = s.Timeline(c.views, ctx.Bool("text"))
	}
	if err != nil {
		return err
	} else if unread != nil {
		c.warn("its log could not be read to the end: " + unread.Error())
	}
	if c.json {
		c.print(struct {
			sessionJSON
			Timeline []sessions.Step `json:"timeline"`
		}{newSessionJSON(s, s.Title()), list(steps)})
		return nil
	}
	var rows [][]ui.Cell
	for _, fact := range [][2]string{
		{"Session", s.ID}, {"Title", s.Title()}, {"Host", s.Host}, {"Workspace", s.Workspace}, {"State", s.State},
		{"Active", clock(s.Started) + " to " + clock(s.Updated)}, {"Fork of", s.ForkOf}, {"Subagents", when(s.Subagents > 0, ui.Number(s.Subagents))},
		{"Expires", when(s.Expires != 0, clock(s.Expires)+", unless it is archived")},
	} {
		if fact[1] != "" {
			rows = append(rows, []ui.Cell{ui.Dim.Of(fact[0]), ui.Plain.Of(fact[1])})
		}
	}
	c.out.Table(rows)
	c.out.Line()
	for _, step := range steps {
		c.printStep(step)
	}
	return nil
}

func (c *context) printStep(step sessions.Step) {
	columns, at, text := []int{19, 12}, ui.Dim.Of(clock(step.Time)), string(step.Text)
	agent := ui.Dim.Of(when(step.Subagent != "", "(subagent "+shortSession(string(step.Subagent))+")"))
	switch step.Kind {
	case sessions.StepCall:
		verdict := when(step.Decision != "" && step.Decision != events.Allowed, "["+step.Decision+": "+strings.Join(step.Findings, ", ")+"]")
		note := phrase(verdict, when(step.Outcome != events.Succeeded && step.Outcome != events.Ran, step.Outcome))
		c.out.Row(columns, at, ui.Bold.Of(string(step.Tool)), ui.Plain.Of(events.Cut(text, maxShown)), decisionStyle(step.Decision).Of(note), agent)
	case sessions.StepChange:
		c.out.Row(columns, ui.Cell{}, ui.Cyan.Of("  "+step.Op), ui.Plain.Of(text), ui.Dim.Of(when(step.Attribution == events.Ambiguous, "ambiguous")))
	case sessions.StepReceipt:
		c.out.Row(columns, at, ui.Plain.Of("receipt"), ui.Plain.Of(phrase(step.Op, text)), agent)
	case sessions.StepMessage:
		role := ui.Green.Of(step.Role)
		for line := range strings.Lines(text) {
			c.out.Row(columns, at, role, ui.Plain.Of(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")), agent)
			at, role, agent = ui.Cell{}, ui.Cell{}, ui.Cell{}
		}
	default:
		c.out.Row(columns, at, ui.Dim.Of(text), agent)
	}
}

func findSession(catalog *sessions.Catalog, host, prefix string) (*sessions.Session, error) {
	s, err := catalog.Find(host, strings.TrimSpace(prefix))
	return s, hinted(err, `"wakebook sessions list --state all" lists them`)
}

// hinted gives an error another hint.
func hinted(err error, hint string) error {
	if err == nil {
		return nil
	}
	f := classify(err)
	f.hint = hint
	return f
}
