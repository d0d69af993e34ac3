package points

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
	"wakebook/projections"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// Release gives out stored versions of files to be sent elsewhere. It keeps back all that a diff does, and more.
type Release struct {
	*versions
	// Lost are the paths whose content should be in the store, and is not.
	Lost []string

	journal *journal.Journal
	named   func(root string) string
	unshare func()
}

// NewRelease opens the content store. named, if set, returns the path that the person asked for, as a workspace spells it.
func NewRelease(j *journal.Journal, views *projections.Store, named func(root string) string) *Release {
	r := &Release{journal: j, named: named, unshare: blobs.Share(j), versions: &versions{views: views, store: blobs.Open(j)}}
	r.reader = r.store.Reader()
	return r
}

// Close lets gc and forget delete content again.
func (r *Release) Close() {
	r.store.Close()
	r.unshare()
}

// Copy writes a file's content.
func (r *Release) Copy(w io.Writer, s *events.State) error { return r.reader.Copy(w, blobs.Of(s)) }

// Withhold returns, for each change, why what the file held before and after must
// not leave the store, or "". last is the event that lists the last of them.
func (r *Release) Withhold(root string, last uint64, changes []replay.Difference) ([]string, error) {
	info, tree, err := r.pointFrom(root, last)
	if err != nil {
		return nil, err
	}
	credentials, err := r.credentials(root, tree)
	if err != nil {
		return nil, err
	}
	var named []string
	if r.named != nil {
		named = append(named, r.named(root))
	}
	private := newPrivacy(Diff{Root: root, Paths: named}, slices.Concat(changes, credentials), r)
	repoGone := info.Head+info.Branch != "" && workspace.GitRoot(root) == ""
	scan := &secretScan{secrets: secretsIn(private.secretLines), found: map[events.Hash]string{}}

	reasons := make([]string, len(changes))
	for i := range changes {
		switch d := &changes[i]; {
		case d.From.Secret || d.To.Secret || events.CredentialPath(d.Path):
			reasons[i] = "it holds credentials"
		case repoGone && (named == nil || !listing.Under(d.Path, named[0])):
			reasons[i] = "its repository is gone, so nothing says whether git ignored it; --path includes it"
		case !repoGone && private.ignored(d):
			reasons[i] = "git ignores it, or did; --path includes it"
		default:
			if reasons[i], err = r.inspect(d, scan); err != nil {
				return nil, err
			}
		}
	}
	return reasons, nil
}

// credentials returns each version of a credential file that a workspace has had, before or since.
// A password is often written into the code first and moved to such a file later, or outlives the file.
func (r *Release) credentials(root string, tree *listing.Node) (found []replay.Difference, err error) {
	seen := map[events.Hash]bool{}
	add := func(path string, s *events.State) {
		if s != nil && s.Secret && !seen[s.Hash] {
			seen[s.Hash], found = true, append(found, replay.Difference{Path: path, To: *s})
		}
	}
	tree.Walk(listing.Root, func(path string, n *listing.Node) bool {
		add(path, &n.State)
		return true
	})
	all, err := r.views.Workspaces()
	if err != nil {
		return nil, err
	}
	q := projections.LogQuery{Filter: projections.Filter{Workspace: root}, Types: []string{"point"}}
	for _, w := range all {
		if slices.Contains(w.Former, root) || w.Root == root {
			q.Former = append(append(q.Former, w.Root), w.Former...)
		}
	}
	spans, err := r.views.Spans(&q)
	reader := r.journal.Reader()
	for i := 0; i < len(spans) && err == nil; i++ {
		err = reader.Range(spans[i].First, spans[i].Last, func(e *events.Event, _ *journal.Record) error {
			if q.Takes(e) && bytes.Contains(e.Data, []byte("secret")) {
				entries, _ := events.EntriesOf(e)
				for i := range entries {
					add(entries[i].Path, &entries[i].State)
					add(entries[i].Path, entries[i].Was)
				}
			}
			return nil
		})
	}
	return found, err
}

// pointFrom returns a workspace's first point from an event on, which is the one that the event belongs to.
func (r *Release) pointFrom(root string, seq uint64) (p replay.Point, tree *listing.Node, err error) {
	reader := r.journal.Reader()
	err = reader.Range(seq, ^uint64(0), func(e *events.Event, _ *journal.Record) error {
		if point, ok := projections.PointOf(e); ok && e.Workspace == root {
			p = point
			return journal.Stop
		}
		return nil
	})
	if err == nil {
		tree, err = replay.Tree(reader, cmp.Or(p.Seq, seq))
	}
	return p, tree, err
}

// inspect reads both sides of a change, and returns what is wrong with either.
func (r *Release) inspect(d *replay.Difference, scan *secretScan) (string, error) {
	for _, s := range [...]*events.State{&d.From, &d.To} {
		if s.Skipped != "" {
			return replay.Explain(s.Skipped), nil
		}
		reason, known := scan.found[s.Hash]
		if !known && s.Kind == events.File {
			scan.tail, scan.reason = "", ""
			err := r.explain(d.Path, s, r.Copy(scan, s))
			if dropped, ok := errors.AsType[*replay.Unavailable](err); ok {
				scan.reason = dropped.Reason
			} else if _, ok := errors.AsType[*LostError](err); ok {
				scan.reason, r.Lost = blobs.ErrLost.Error(), append(r.Lost, d.Path)
			} else if err != nil {
				return "", err
			}
			reason, scan.found[s.Hash] = scan.reason, scan.reason
		}
		if reason != "" {
			return reason, nil
		}
	}
	return "", nil
}

// secretsIn returns what to search for, given the secret lines of credential files: each one's value, or if that is short the whole line.
func secretsIn(lines map[string]bool) (secrets []string) {
	const telling = 8
	for line := range lines {
		if value := strings.Trim(line[strings.IndexAny(line, "=:")+1:], " \t\"',;"); len(value) >= telling {
			line = value
		}
		secrets = append(secrets, line)
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// secretScan looks for secrets in what is written to it.
type secretScan struct {
	secrets []string
	found   map[events.Hash]string // the reason for each content that has been read
	tail    string                 // of what came before, for a secret that is cut in two
	reason  string
}

func (s *secretScan) Write(b []byte) (int, error) {
	const overlap = 8 << 10
	text := s.tail + string(b)
	switch s.tail = text[max(len(text)-overlap, 0):]; {
	case s.reason != "":
	case slices.ContainsFunc(s.secrets, func(secret string) bool { return strings.Contains(text, secret) }):
		s.reason = "it has a secret of a credential file"
	case events.HasToken(text):
		s.reason = "it has what looks like a token or a private key"
	}
	return len(b), nil
}
