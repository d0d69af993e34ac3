package sessions

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
	"wakebook/receipts/claudecode"
	"wakebook/receipts/transcript"
)

// The states of a session.
const (
	Active   = "active"
	Archived = "archived"
	Deleted  = "deleted" // it is in the recycle area
	Gone     = "gone"    // only the journal has it
)

// Session is one conversation with its subagents, from wherever it is known.
type Session struct {
	ID, Host, Workspace string
	State               string
	Started, Updated    events.Time
	Expires             events.Time // when its host will delete what we have no copy of
	Bytes               int64       // of its logs
	Subagents           int
	ForkOf              string
	Recorded            projections.Session // zero if the journal lacks it

	site     *stock
	logs     []*Log // in the host's folder: its own first, then its subagents'
	archive  *vault.Copy
	recycled []*vault.Copy // oldest first
}

// stock is what one look at a site found.
type stock struct {
	Site
	Listing
	index    transcript.Index
	indexErr error
	tops     map[string]string // where each of its top folders really is
	owners   map[string]string // sessions, by the path of each log
	titles   func() map[string]string
	keepsFor time.Duration // if the host deletes old sessions
}

// Catalog is every session that a host, the vault or the journal has.
type Catalog struct {
	Sessions []*Session // the latest to be active first
	Problems []error    // logs and copies that could not be read

	byName  map[[2]string]*Session   // by host and ID
	forks   map[[2]string][]*Session // that need a log
	threads map[[2]string]*Session   // the deleted ones, by the ID of each of their logs
}

func (c *Catalog) session(host, id string, at *stock) *Session {
	s := c.byName[[2]string{host, id}]
	if s == nil {
		s = &Session{ID: id, Host: host, site: at}
		c.byName[[2]string{host, id}], c.Sessions = s, append(c.Sessions, s)
	}
	return s
}

// deletedWith returns the deleted session that has that ID, or whose subagent has, or nil.
func (c *Catalog) deletedWith(host, id string) *Session {
	if c.threads == nil {
		c.threads = map[[2]string]*Session{}
		for _, s := range c.Sessions {
			if s.State == Deleted {
				c.threads[[2]string{s.Host, s.ID}] = s
				logs, _ := s.readable() // one that cannot be read is of no use to a fork
				for _, log := range logs {
					c.threads[[2]string{s.Host, cmp.Or(log.Subagent, s.ID)}] = s
				}
			}
		}
	}
	return c.threads[[2]string{host, id}]
}

// Survey reads the first lines of each log, the vault's manifests and the journal's sessions.
func Survey(j *journal.Journal, views *projections.Store, sites []Site) (*Catalog, error) {
	c := &Catalog{byName: map[[2]string]*Session{}, forks: map[[2]string][]*Session{}}
	stocks := map[string]*stock{}
	for _, site := range sites {
		at := takeStock(site)
		stocks[site.Name()] = at
		for i := range at.Logs {
			s := c.session(site.Name(), at.Logs[i].Session, at)
			s.logs = append(s.logs, &at.Logs[i])
		}
		for _, p := range at.Problems {
			c.Problems = append(c.Problems, fmt.Errorf("%s: %w", p.File, p.Err))
		}
		if at.indexErr != nil {
			c.Problems = append(c.Problems, fmt.Errorf("which sessions of %s are archived is not known: %w", site.Name(), at.indexErr))
		}
	}
	copies, problems := vault.Copies(j, vault.Archived, vault.Pending, vault.Recycled)
	c.Problems = append(c.Problems, problems...)
	for _, held := range copies {
		if s := c.session(held.Host, held.Session, stocks[held.Host]); held.Shelf == vault.Archived {
			s.archive = held
		} else {
			s.recycled = append(s.recycled, held)
		}
	}
	recorded, err := views.Sessions()
	if err != nil {
		return nil, err
	}
	for _, r := range recorded {
		c.session(r.Host, r.ID, stocks[r.Host]).Recorded = r
	}
	moves, err := views.Moves()
	roots := map[[2]string]string{}
	for _, s := range c.Sessions {
		s.describe(roots)
		for _, id := range s.needs() {
			c.forks[[2]string{s.Host, id}] = append(c.forks[[2]string{s.Host, id}], s)
		}
		s.Workspace = cmp.Or(moves[s.Workspace], s.Workspace)
	}
	slices.SortFunc(c.Sessions, func(a, b *Session) int { return cmp.Or(cmp.Compare(b.Updated, a.Updated), strings.Compare(a.ID, b.ID)) })
	return c, err
}

func takeStock(site Site) *stock {
	at := &stock{Site: site, tops: map[string]string{}, titles: titlesOf(site)}
	at.walkAll(site.Layout, site.logFolders)
	at.arrange()
	at.index, at.indexErr = site.Index(site.Dir)
	for _, name := range site.SessionData() {
		at.tops[name] = workspace.Resolve(workspace.Abs(site.Dir, name))
	}
	if site.expires() {
		at.keepsFor = claudecode.KeepsFor(site.Dir)
	}
	return at
}

// name returns a file's name from the host's folder, or "".
func (at *stock) name(file string) string {
	for name, top := range at.tops {
		if rel, inside := workspace.Rel(top, file); inside {
			return path.Join(name, rel)
		}
	}
	return ""
}

// copy returns the copy that stands for a session whose host no longer has it, or nil.
func (s *Session) copy() *vault.Copy {
	if s.archive != nil || len(s.recycled) == 0 {
		return s.archive
	}
	return s.recycled[len(s.recycled)-1]
}

// describe fills in a session from its sources. Where the journal has no workspace for it, the log's header gives one.
func (s *Session) describe(roots map[[2]string]string) {
	s.State, s.Workspace, s.Started, s.Updated = Gone, s.Recorded.Workspace, s.Recorded.First, s.Recorded.Last
	if held := s.copy(); held != nil && len(s.logs) == 0 {
		s.Workspace, s.Started, s.Updated = cmp.Or(s.Workspace, string(held.Workspace)), events.TimeOf(held.Started), events.TimeOf(held.Updated)
		s.State, s.Subagents, s.ForkOf, s.Bytes = Deleted, len(held.Logs)-1, held.ForkOf, held.Bytes()
		if held == s.archive {
			s.State = Archived
		}
	}
	if len(s.logs) == 0 {
		return
	}
	s.ownFirst()
	own, at := s.logs[0], s.site
	if key := [2]string{s.Host, own.Cwd}; s.Workspace == "" {
		if roots[key] == "" {
			roots[key] = Workspace(&own.Head)
		}
		s.Workspace = roots[key]
	}
	s.State, s.Started, s.Updated = Active, own.Started, 0
	for _, log := range s.logs {
		if s.Bytes, s.Updated = s.Bytes+log.Size, max(s.Updated, events.TimeOf(log.Modified)); log.Subagent != "" {
			s.Subagents++
		} else {
			s.ForkOf = log.Parent
		}
	}
	if folder := at.index.ArchiveFolder; s.archive != nil || at.index.Archived[s.ID] || folder != "" && workspace.Within(at.tops[folder], own.Path) {
		s.State = Archived
	}
	if at.keepsFor > 0 && !holds(s.archive, at.name(own.Path), own.Size) {
		s.Expires = events.TimeOf(own.Modified.Add(at.keepsFor))
	}
}

func (s *Session) ownFirst() {
	slices.SortStableFunc(s.logs, func(a, b *Log) int { return min(len(a.Subagent), 1) - min(len(b.Subagent), 1) })
}

// holds reports whether a copy has a log as long as it is now.
func holds(held *vault.Copy, name string, size int64) bool {
	return held != nil && slices.ContainsFunc(held.Files, func(f vault.File) bool { return string(f.Path) == name && f.Size == size })
}

// needs returns the other sessions' logs without which its host cannot resume the session.
func (s *Session) needs() (ids []string) {
	for _, log := range s.logs {
		ids = append(ids, log.Needs...)
	}
	return slices.DeleteFunc(ids, s.has)
}

// ids returns the host's ID for each of the session's logs.
func (s *Session) ids() (ids []string) {
	seen := map[string]bool{}
	for _, log := range s.logs {
		if id := cmp.Or(log.Subagent, log.Session); !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return ids
}

// has reports whether an ID is the session's, or one of its subagents'.
func (s *Session) has(id string) bool {
	return id == s.ID || slices.ContainsFunc(s.logs, func(log *Log) bool { return log.Subagent == id })
}

// Query chooses sessions. Its times are compared with a session's last activity.
type Query struct {
	projections.Filter
	States   []string
	Expiring bool // only those that their host will soon delete
}

// Select returns the sessions that q chooses, in the catalog's order.
func (c *Catalog) Select(q Query) (chosen []*Session) {
	soon := events.Now() + events.Time(warnAhead.Microseconds())
	for _, s := range c.Sessions {
		switch {
		case !slices.Contains(q.States, s.State), q.Host != "" && s.Host != q.Host:
		case q.Workspace != "" && s.Workspace != q.Workspace && !slices.Contains(q.Former, s.Workspace):
		case q.Since != nil && s.Updated < *q.Since, q.Until != nil && s.Updated > *q.Until:
		case q.Expiring && (s.Expires == 0 || s.Expires > soon):
		default:
			chosen = append(chosen, s)
		}
	}
	return chosen
}

// Find returns the session with that ID, or the only one whose ID begins so. host may be empty.
func (c *Catalog) Find(host, prefix string) (*Session, error) {
	var exact, begin []*Session
	for _, s := range c.Sessions {
		switch {
		case prefix == "" || host != "" && s.Host != host:
		case strings.EqualFold(s.ID, prefix):
			exact = append(exact, s)
		case len(s.ID) > len(prefix) && strings.EqualFold(s.ID[:len(prefix)], prefix):
			begin = append(begin, s)
		}
	}
	if len(exact) > 0 {
		begin = exact
	}
	if len(begin) == 1 {
		return begin[0], nil
	}
	const shown = 5
	unknown := &projections.UnknownError{What: "session", Name: prefix}
	for _, s := range begin[:min(len(begin), shown)] {
		unknown.Matches = append(unknown.Matches, s.ID+" ("+s.Host+")")
	}
	return nil, unknown
}
