package bundle

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"wakebook/events"
	"wakebook/replay"
)

// Contents gives a bundle the versions of files that may leave the store.
type Contents interface {
	replay.Contents
	// Withhold returns, for each change in a workspace, why its two sides must
	// stay out, or "". last is the event that lists the last of them.
	Withhold(root string, last uint64, changes []replay.Difference) ([]string, error)
	// Copy writes a version that Withhold has let through.
	Copy(w io.Writer, s *events.State) error
}

// Withheld is a changed file whose content was left out of a bundle.
type Withheld struct {
	Workspace events.Text `json:"workspace"`
	Path      events.Text `json:"path"`
	Reason    string      `json:"reason"`
}

// ErrTooManyContents reports a selection whose file contents do not fit in one bundle.
var ErrTooManyContents = errors.New("a bundle takes the content of at most 100,000 changes")

// versions gathers the changes to files, and puts what they held into a bundle.
type versions struct {
	from       Contents // nil if none are wanted
	workspaces map[string]*changed
	count      int
	reasons    map[changeKey]string // for each change in the selection; empty if its content is in the bundle
}

type changed struct {
	seqs  []uint64
	found []replay.Difference
}

type changeKey struct {
	seq  uint64
	path string
}

func newVersions(from Contents) *versions {
	return &versions{from: from, workspaces: map[string]*changed{}, reasons: map[changeKey]string{}}
}

// difference returns the two sides of a change, and whether a file is on either.
func difference(change *events.Entry) (d replay.Difference, file bool) {
	if d.Path, d.To = change.Path, change.State; change.Was != nil {
		d.From = *change.Was
	}
	file = d.From.Kind == events.File || d.To.Kind == events.File
	for _, side := range [...]*events.State{&d.From, &d.To} {
		if side.Kind == events.Dir {
			*side = events.State{}
		}
	}
	return d, file
}

// add notes a point's changes. Of the paths in beyond, which only a whole point lists, nothing is taken.
func (v *versions) add(e *events.Event, changes []events.Entry, beyond map[string]bool) {
	w := v.workspaces[e.Workspace]
	for i := range changes {
		d, file := difference(&changes[i])
		if !file || beyond[d.Path] {
			continue
		}
		if v.count++; 2*v.count > maxContents {
			return
		}
		if w == nil {
			w = new(changed)
			v.workspaces[e.Workspace] = w
		}
		w.seqs, w.found = append(w.seqs, e.Seq), append(w.found, d)
	}
}

func (v *versions) write(z *archive) (count int, withheld []Withheld, err error) {
	if 2*v.count > maxContents {
		return 0, nil, fmt.Errorf("%w, and the selection has more", ErrTooManyContents)
	}
	written, listed := map[events.Hash]bool{}, map[Withheld]bool{}
	for _, root := range slices.Sorted(maps.Keys(v.workspaces)) {
		w := v.workspaces[root]
		reasons, err := v.from.Withhold(root, w.seqs[len(w.seqs)-1], w.found)
		if err != nil {
			return 0, nil, err
		}
		for i, reason := range reasons {
			d := &w.found[i]
			if v.reasons[changeKey{w.seqs[i], d.Path}] = reason; reason != "" {
				if row := (Withheld{events.Text(root), events.Text(d.Path), reason}); !listed[row] {
					listed[row], withheld = true, append(withheld, row)
				}
				continue
			}
			for _, side := range [...]*events.State{&d.From, &d.To} {
				if side.Kind == events.File && side.Held() && !written[side.Hash] {
					written[side.Hash] = true
					z.add(contentDir+side.Hash.String(), func(out io.Writer) error { return v.from.Copy(out, side) })
				}
			}
		}
	}
	return len(written), withheld, z.err
}
