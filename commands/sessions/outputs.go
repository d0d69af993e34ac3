package sessions

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wakebook/commands/hygiene"
	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/disk"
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

	mtime    int64
	exposure hygiene.Exposure
}

func (o *Output) spot() vault.Spot { return vault.Spot{Top: string(o.Workspace), Name: string(o.Path)} }

func (o *Output) decide(keep bool, reason string) { o.Keep, o.Reason = &keep, events.Text(reason) }

// review finds the session's outputs and decides which to keep. A preview sends nothing.
func (j *job) review() error {
	j.Review = &Review{By: j.Settings.Review}
	err := j.findOutputs()
	if err == nil && j.asksModel() {
		err = j.askModel()
	}
	if err != nil {
		return refuse(CodeReviewFailed, "its outputs could not be reviewed, so nothing was changed: %w", err)
	}
	return nil
}

func (j *job) findOutputs() error {
	where := j.hunt.where(j.s)
	if where.err != nil {
		return where.err
	}
	j.Review.FoundBy = where.foundBy
	for _, root := range slices.Sorted(maps.Keys(where.searches)) {
		if err := j.assess(root, where.searches[root]); err != nil {
			return err
		}
	}
	for _, path := range j.Keep {
		at := slices.IndexFunc(j.Outputs, func(o Output) bool { return o.spot().String() == path })
		if at < 0 {
			return fmt.Errorf("--keep: %s is not a regular file, or is in a folder of dependencies or of a tool's own", path)
		} else if j.Outputs[at].exposure == hygiene.Withheld {
			return fmt.Errorf("--keep: %s is never copied: %s", path, j.Outputs[at].Reason)
		}
		j.Outputs[at].decide(true, "it was named with --keep")
		j.Outputs[at].exposure = hygiene.OnDemand // a model has no say in it
	}
	return nil
}

func (j *job) assess(root string, search *hygiene.Search) error {
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) || !filepath.IsAbs(root) {
		j.note("its workspace %s is not there, so no outputs are kept from it", root)
		return nil
	} else if workspace.Broad(root) {
		return fmt.Errorf("it ran in %s, which is too wide to search; --review none deletes it without keeping any output", root)
	} else if workspace.IsLink(root) {
		return fmt.Errorf("its workspace %s has become a link, which is never followed; --review none deletes it without keeping any output", root)
	}
	found, credentials, err := j.hunt.outputs(root, search)
	for _, rel := range credentials {
		j.credentials = append(j.credentials, vault.Spot{Top: root, Name: rel})
	}
	// Such a file stays a candidate, because a person may have gone on with the session's own work.
	late, ended := 0, j.s.Updated.UTC().Add(time.Hour).UnixNano()
	named := slices.Sorted(slices.Values(search.Named))
	for _, f := range found {
		if _, isNamed := slices.BinarySearch(named, f.Path); search.Since != 0 && f.Mtime > ended && !isNamed {
			late, f.Reason = late+1, f.Reason+"; it was modified after the session ended"
		}
		j.Outputs = append(j.Outputs, Output{
			Workspace: events.Text(root), Path: events.Text(f.Path), Size: f.Size, Keep: &f.Keep, Reason: events.Text(f.Reason),
			mtime: f.Mtime, exposure: f.Exposure,
		})
	}
	if late > 0 {
		j.note("its outputs were found by time, and %d of the %d in %s may be later work; --review none with --keep retains only the files that you name", late, len(found), root)
	}
	return err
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
		if fresh, err = j.library().Add(entry, j.hunt.copied); err == nil {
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
