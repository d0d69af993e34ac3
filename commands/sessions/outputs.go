package sessions

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wakebook/commands/hygiene"
	"wakebook/commands/points"
	"wakebook/commands/policy"
	"wakebook/commands/sessions/review"
	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
	"wakebook/projections"
)

// NoReview, as the reviewer, retains only the files that the person names.
const NoReview = "none"

// Review says how a session's outputs were found and judged.
type Review struct {
	By      string `json:"by"`
	To      string `json:"to,omitempty"` // the model that is sent excerpts
	FoundBy string `json:"foundBy,omitempty"`
	Sent    int    `json:"sent"` // files that it is told of, or would be
}

// Output is a file that a session made or changed.
type Output struct {
	Workspace events.Text `json:"workspace"`
	Path      events.Text `json:"path"`
	Size      int64       `json:"size"`
	Keep      *bool       `json:"keep"` // nil until a model has answered
	Reason    events.Text `json:"reason"`
	Excerpt   events.Text `json:"excerpt,omitempty"` // in a preview, what a model would be sent
	ID        string      `json:"id,omitempty"`      // in the library

	mtime             int64
	withheld, ignored bool
}

func (o *Output) spot() vault.Spot { return vault.Spot{Top: string(o.Workspace), Name: string(o.Path)} }

func (o *Output) decide(keep bool, reason string) { o.Keep, o.Reason = &keep, events.Text(reason) }

// review finds the session's outputs and decides which to keep. A preview sends nothing.
func (j *job) review() error {
	j.Review = &Review{By: j.Settings.Review}
	err := j.findOutputs()
	if by := j.Review.By; err == nil && (by == policy.ReviewEndpoint || by == policy.ReviewDSH) {
		err = j.askModel()
	}
	if err != nil {
		return refuse(CodeReviewFailed, "its outputs could not be reviewed, so nothing was changed: %w", err)
	}
	return nil
}

// journalCovers reports whether hooks saw the session from its start to its end, and points what it changed.
func (s *Session) journalCovers(views *projections.Store) (bool, error) {
	const slack = 5 * time.Minute
	status, err := views.Status(s.Workspace)
	covers := s.Recorded.Hooked && s.Recorded.First.Sub(s.Started) < slack && s.Updated.Sub(s.Recorded.Last) < slack &&
		status.Points > 0 && (status.FailedAt < s.Started || status.FailedAt > s.Updated)
	if err != nil || !covers {
		return false, err
	}
	q := projections.LogQuery{Filter: projections.Filter{Session: s.ID}, Types: []string{string(events.TypeSessionImported)}}
	_, err = views.Log(&q, 0, func(e *events.Event, _ *journal.Record) error {
		covers = covers && e.Subagent != "" // else it began before the hooks
		return nil
	})
	return covers, err
}

func (j *job) findOutputs() error {
	s, named := j.s, map[string][]string{j.s.Workspace: nil}
	var since int64
	if j.Review.By != NoReview {
		changes, err := s.changes(j.Views)
		if err != nil {
			return err
		}
		for _, c := range changes {
			named[c.root] = append(named[c.root], c.Path)
		}
		covered, err := s.journalCovers(j.Views)
		if err != nil {
			return err
		}
		if j.Review.FoundBy = "journal"; !covered {
			const coarse = 2 * time.Second // as some file systems' times are
			j.Review.FoundBy, since = "time", max(s.Started.UTC().Add(-coarse).UnixNano(), 1)
		}
	}
	for _, path := range j.Keep {
		root := workspace.Nearest(path, func(dir string) bool { _, ok := named[dir]; return ok })
		if root == "" {
			return fmt.Errorf("--keep: %s is outside its workspace, %s", path, s.Workspace)
		}
		rel, _ := workspace.Rel(root, path)
		named[root] = append(named[root], rel)
	}
	for _, root := range slices.Sorted(maps.Keys(named)) {
		from := since
		if root != s.Workspace {
			from = 0
		}
		if from != 0 || len(named[root]) > 0 {
			if err := j.assess(root, named[root], from); err != nil {
				return err
			}
		}
	}
	for _, path := range j.Keep {
		at := slices.IndexFunc(j.Outputs, func(o Output) bool { return o.spot().String() == path })
		if at < 0 {
			return fmt.Errorf("--keep: %s is not a regular file, or is in a folder of dependencies or of a tool's own", path)
		} else if j.Outputs[at].withheld {
			return fmt.Errorf("--keep: %s is never copied: %s", path, j.Outputs[at].Reason)
		}
		j.Outputs[at].decide(true, "it was named with --keep")
		j.Outputs[at].withheld = true // from a model, which has no say in it
	}
	return nil
}

func (j *job) assess(root string, named []string, since int64) error {
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) || !filepath.IsAbs(root) {
		j.note("its workspace %s is not there, so no outputs are kept from it", root)
		return nil
	} else if workspace.Broad(root) {
		return fmt.Errorf("it ran in %s, which is too wide to search; --review none deletes it without keeping any output", root)
	}
	settings, err := j.SettingsOf(root)
	if err != nil {
		return err
	}
	keeper, err := points.NewKeeper(j.Journal, settings.Points)
	if err != nil {
		return err
	}
	janitor := hygiene.Janitor{Keeper: keeper, Views: j.Views, Root: root, Settings: settings}
	found, err := janitor.Outputs(named, since)
	for _, f := range found {
		j.Outputs = append(j.Outputs, Output{
			Workspace: events.Text(root), Path: events.Text(f.Path), Size: f.Size, Keep: &f.Keep, Reason: events.Text(f.Reason),
			mtime: f.Mtime, withheld: f.Withheld, ignored: f.Ignored,
		})
	}
	return err
}

// model returns the reviewer, and its name for the person.
func (j *job) model() (review.Model, string, error) {
	s := j.Settings
	if s.Review == policy.ReviewDSH {
		return j.dshModel()
	}
	address, err := url.Parse(s.ReviewURL)
	if err != nil || s.ReviewURL == "" || s.ReviewModel == "" {
		return nil, "", errors.New("a review by an endpoint needs sessions.reviewUrl and sessions.reviewModel in the settings")
	}
	endpoint := review.Endpoint{URL: address, Model: s.ReviewModel, Key: os.Getenv(s.ReviewKeyEnv)}
	if s.ReviewKeyEnv != "" && endpoint.Key == "" {
		return nil, "", fmt.Errorf("the variable %s, which sessions.reviewKeyEnv names, is not set", s.ReviewKeyEnv)
	}
	return endpoint.Ask, endpoint.String(), nil
}

func (j *job) askModel() error {
	var asked []*Output
	for i := range j.Outputs {
		if o := &j.Outputs[i]; !o.withheld {
			asked, o.Keep, o.Reason = append(asked, o), nil, "the model decides"
		}
	}
	if len(asked) == 0 {
		return nil
	} else if len(asked) > review.MaxFiles {
		return fmt.Errorf("it has %d outputs, and a model is sent at most %d; --review offline takes any number", len(asked), review.MaxFiles)
	}
	model, name, err := j.model()
	if err != nil {
		return err
	}
	j.Review.To, j.Review.Sent = name, len(asked)
	files := make([]review.File, len(asked))
	for i, o := range asked {
		files[i] = review.File{Path: string(o.Path), Size: o.Size}
		if !o.ignored {
			var start bytes.Buffer
			if _, err := o.spot().Read(&start, review.ExcerptSource); err != nil {
				return err
			}
			files[i].Excerpt = review.Excerpt(start.Bytes())
		}
		if !j.Confirm {
			o.Excerpt = events.Text(files[i].Excerpt)
		}
	}
	if !j.Confirm {
		return nil
	}
	j.Notify(fmt.Sprintf("sending the names of %d files of the session %s, with redacted excerpts of up to %d characters, to %s", len(files), j.s.ID, review.ExcerptChars, name))
	reasons, err := review.Run(model, files, time.Duration(j.Settings.ReviewSeconds*float64(time.Second)))
	done := events.Custody{Type: events.TypeSessionReviewed, Reviewer: j.Review.By, To: name, Files: len(files)}
	if err != nil {
		done.Code = CodeReviewFailed
	}
	for i, reason := range reasons {
		if asked[i].decide(reason != "", cmp.Or(reason, "the model did not choose it")); reason != "" {
			done.Kept++
		}
	}
	return errors.Join(err, j.record(done))
}

// roomFor fails if large copies would leave the disk too full. A small one is tried whatever is free.
func (j *job) roomFor(bytes int64) error {
	const small = 16 << 20
	for _, o := range j.Outputs {
		if o.Keep != nil && *o.Keep {
			bytes += o.Size
		}
	}
	if free, _, err := disk.Space(j.Journal.Path()); err == nil && bytes > small && free-bytes < j.MinFree {
		return refuse(CodeNoSpace, "its copies take %d MiB, which would leave the store's disk with less than points.minFreeBytes", bytes>>20)
	}
	return nil
}

// retain copies the keepers into the library.
func (j *job) retain() (err error) {
	var added []*events.Event
	for i := 0; i < len(j.Outputs) && err == nil; i++ {
		o := &j.Outputs[i]
		if !*o.Keep {
			continue
		}
		entry := &vault.Entry{
			File: vault.File{Path: vault.Path(o.Path), Size: o.Size, Mtime: o.mtime}, Workspace: vault.Path(o.Workspace),
			Host: j.s.Host, Session: j.s.ID, Time: time.Now().UTC(), Reason: string(o.Reason),
		}
		var fresh bool
		if fresh, err = (vault.Library{Journal: j.Journal}).Add(entry); err == nil {
			o.ID = entry.ID
		}
		if fresh && o.ID != "" {
			added = append(added, j.event(string(o.Workspace), events.Custody{Type: events.TypeRetainedAdded, Copy: entry.ID, Path: string(o.Path), Bytes: o.Size}))
		}
	}
	if len(added) > 0 {
		err = errors.Join(err, j.Journal.Append(added...))
	}
	return err
}
