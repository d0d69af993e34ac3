package sessions

import (
	"fmt"
	"path"
	"slices"
	"time"

	"wakebook/commands/hygiene"
	"wakebook/commands/points"
	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
)

// hunt finds the outputs of a batch of sessions, with one look at each workspace.
type hunt struct {
	*Manager
	batch []*Session

	places   map[*Session]*whereabouts
	searches map[string][]*hygiene.Search // by workspace
	looks    map[string]*look
	copied   vault.Copied

	prompted map[string]map[string]bool // see notePrompts
}

// whereabouts is where one session's outputs are.
type whereabouts struct {
	searches map[string]*hygiene.Search // by workspace
	foundBy  string
	err      error
}

type look struct {
	*hygiene.Findings
	err error
}

func (h *hunt) where(s *Session) *whereabouts {
	if h.places == nil {
		h.places, h.searches, h.looks, h.copied = map[*Session]*whereabouts{}, map[string][]*hygiene.Search{}, map[string]*look{}, vault.Copied{}
		for _, s := range h.batch {
			where := &whereabouts{searches: map[string]*hygiene.Search{}}
			if h.places[s] = where; s.State == Active || s.State == Archived {
				where.err = h.locate(s, where)
			}
			for root, search := range where.searches {
				h.searches[root] = append(h.searches[root], search)
			}
		}
	}
	return h.places[s]
}

func (h *hunt) locate(s *Session, where *whereabouts) error {
	in := func(root string) *hygiene.Search {
		if where.searches[root] == nil {
			where.searches[root] = new(hygiene.Search)
		}
		return where.searches[root]
	}
	if h.Settings.Review != NoReview {
		changes, err := s.changes(h.Views)
		if err != nil {
			return err
		}
		for _, c := range changes {
			in(c.root).Named = append(in(c.root).Named, c.Path)
		}
		covered, err := s.journalCovers(h.Views)
		if err != nil {
			return err
		}
		if where.foundBy = "journal"; !covered {
			const coarse = 2 * time.Second // as some file systems' times are
			where.foundBy, in(s.Workspace).Since = "time", max(s.Started.UTC().Add(-coarse).UnixNano(), 1)
		}
	}
	for _, file := range h.Keep {
		root := workspace.Nearest(file, func(dir string) bool { return dir == s.Workspace || where.searches[dir] != nil })
		if root == "" {
			return fmt.Errorf("--keep: %s is outside its workspace, %s", file, s.Workspace)
		}
		rel, _ := workspace.Rel(root, file)
		in(root).Named = append(in(root).Named, rel)
	}
	return nil
}

// journalCovers reports whether hooks saw the session from its start to its end, and points what it changed.
func (s *Session) journalCovers(views *projections.Store) (bool, error) {
	const slack = 5 * time.Minute
	status, err := views.Status(s.Workspace)
	covers := s.Recorded.Hooked && s.Recorded.First.Sub(s.Started) < slack && s.Updated.Sub(s.Recorded.Last) < slack && status.Points > 0
	if err != nil || !covers {
		return false, err
	}
	if status.FailedAt >= s.Started { // which is only the latest failure
		until := s.Updated + events.Time(slack.Microseconds())
		q := projections.LogQuery{
			Filter: projections.Filter{Workspace: s.Workspace, Since: &s.Started, Until: &until},
			Types:  []string{string(events.TypePointFailed), string(events.TypeRecordingFailed)},
		}
		if q.Former, err = views.Former(s.Workspace); err == nil {
			_, err = views.Log(&q, 0, func(*events.Event, *journal.Record) error {
				covers = false
				return nil
			})
		}
		if err != nil || !covers {
			return false, err
		}
	}
	q := projections.LogQuery{Filter: projections.Filter{Session: s.ID}, Types: []string{string(events.TypeSessionImported)}}
	_, err = views.Log(&q, 0, func(e *events.Event, _ *journal.Record) error {
		covers = covers && e.Subagent != "" // else it began before the hooks
		return nil
	})
	return covers, err
}

// outputs returns what one search finds, and the workspace's credential files. People go on working
// during a long batch, so it looks again if a file that may be copied has changed since the last look.
func (h *hunt) outputs(root string, search *hygiene.Search) (found []hygiene.Output, credentials []string, err error) {
	earlier := h.looks[root] != nil
	if !earlier {
		h.looks[root] = new(look)
		h.looks[root].Findings, h.looks[root].err = h.look(root)
	}
	l := h.looks[root]
	if l.err != nil {
		return nil, nil, l.err
	}
	found, err = l.Of(search)
	h.shieldHosts(root, found)
	if earlier && h.Confirm && slices.ContainsFunc(found, func(out hygiene.Output) bool {
		if out.Exposure > hygiene.NameOnly || !out.Keep && !h.asksModel() {
			return false
		}
		now, err := vault.Spot{Top: root, Name: out.Path}.Stat()
		return err != nil || now.Size != out.Size || now.Mtime != out.Mtime
	}) {
		delete(h.looks, root)
		return h.outputs(root, search)
	}
	return found, l.Credentials, err
}

func (h *hunt) look(root string) (*hygiene.Findings, error) {
	settings, err := h.SettingsOf(root)
	if err != nil {
		return nil, err
	}
	keeper, err := points.NewKeeper(h.Journal, settings.Points)
	if err != nil {
		return nil, err
	}
	janitor := hygiene.Janitor{Keeper: keeper, Views: h.Views, Root: root, Settings: settings}
	return janitor.Outputs(h.searches[root])
}

// shieldHosts sets apart the hosts' own files, which hold conversations and keys, where a workspace
// has a host's folder in it. A workspace may also lie in that folder, as a worktree does, and is then like any other.
func (h *hunt) shieldHosts(root string, found []hygiene.Output) {
	var theirs []string
	for _, site := range h.Sites {
		if workspace.Within(root, site.Dir) {
			theirs = append(theirs, site.Dir)
		}
		for _, name := range site.SessionData() {
			if top := workspace.Resolve(workspace.Abs(site.Dir, name)); workspace.Within(root, top) || workspace.Within(top, root) {
				theirs = append(theirs, top)
			}
		}
	}
	for i := range found {
		out := &found[i]
		if out.Exposure == hygiene.Withheld || !slices.ContainsFunc(theirs, func(dir string) bool { return workspace.Within(dir, workspace.Abs(root, out.Path)) }) {
			continue
		}
		out.Keep, out.Exposure, out.Reason = false, hygiene.OnDemand, "it is in an agent host's own folder; --keep retains it"
		if CredentialName(path.Base(out.Path)) {
			out.Exposure, out.Reason = hygiene.Withheld, "it is an agent host's credential"
		}
	}
}
