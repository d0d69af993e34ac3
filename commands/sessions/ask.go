package sessions

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"wakebook/commands/hygiene"
	"wakebook/commands/policy"
	"wakebook/commands/sessions/review"
	"wakebook/commands/workspace"
	"wakebook/events"
)

func (m *Manager) asksModel() bool {
	return m.Settings.Review == policy.ReviewEndpoint || m.Settings.Review == policy.ReviewDSH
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
		if o := &j.Outputs[i]; o.exposure <= hygiene.NameOnly {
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
	files, err := j.describe(asked)
	if err != nil || !j.Confirm {
		return err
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

// describe returns all that a model is told of some outputs.
func (j *job) describe(asked []*Output) ([]review.File, error) {
	j.heedGit(asked)
	redactor := review.NewRedactor()
	var start bytes.Buffer
	for _, credential := range j.credentials {
		start.Reset()
		_, _ = credential.Read(&start, review.ExcerptSource) // what this user cannot read, their agent could not quote
		redactor.Learn(start.Bytes())
	}
	files := make([]review.File, len(asked))
	for i, o := range asked {
		files[i] = review.File{Path: string(o.Path), Size: o.Size}
		if o.exposure == hygiene.Open {
			start.Reset()
			if file, err := o.spot().Read(&start, review.ExcerptSource); err != nil {
				return nil, err
			} else if file.Mtime != o.mtime && j.Confirm { // it may have become a credential's copy
				return nil, fmt.Errorf("%s: %w", o.spot(), workspace.ErrChanged)
			}
			files[i].Excerpt = redactor.Excerpt(start.Bytes())
		}
		if !j.Confirm {
			o.Excerpt = events.Text(files[i].Excerpt)
		}
	}
	return files, nil
}

// heedGit takes the excerpt from each file that git ignores. Hygiene has applied the workspace's
// own rules; only git knows the user's, and those of a repository inside the workspace.
func (j *job) heedGit(asked []*Output) {
	tops, outputs, names := map[string]string{}, map[string][]*Output{}, map[string][]string{}
	for _, o := range asked {
		dir := filepath.Dir(o.spot().String())
		if _, known := tops[dir]; !known {
			tops[dir] = workspace.GitRoot(dir)
		}
		if top := tops[dir]; top != "" {
			rel, _ := workspace.Rel(top, o.spot().String())
			outputs[top], names[top] = append(outputs[top], o), append(names[top], rel)
		}
	}
	for top := range outputs {
		repo := workspace.FindRepo(top)
		if repo == nil {
			continue
		}
		ignored, err := repo.IgnoredAmong(names[top])
		if errors.Is(err, exec.ErrNotFound) {
			return
		} else if err != nil {
			j.note("git cannot say which files it ignores, so none of that repository's has an excerpt: %v", err)
		}
		for i, o := range outputs[top] {
			if err != nil || ignored[names[top][i]] {
				o.exposure = hygiene.NameOnly
			}
		}
	}
}
