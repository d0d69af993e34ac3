package hygiene

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// Counts are totals over all the files that a scan saw, in managed roots or not.
type Counts struct {
	Protected int `json:"protected"`
	Ordinary  int `json:"ordinary"`
	Candidate int `json:"candidate"`
}

// survey is one look at a workspace.
type survey struct {
	*rules
	root, prefix string // prefix is the root with forward slashes, and one at its end
	dir          *workspace.Dir
	now          time.Time
	history      map[string]*projections.Provenance
	memo         *memo

	folders    []*folder
	byPath     map[string]*folder
	files      int
	bounds     []string
	unreadable atomic.Int64

	counts Counts
	items  []*item // by path
}

// item is a file that is assessed in full.
type item struct {
	events.Artifact
	in      *folder
	file    *file
	listed  bool // it belongs in the catalog
	signals []*signal
}

// survey assesses the files that are worth a catalog entry, those that have one, and the named ones. The caller closes it.
func (j *Janitor) survey(r *rules, catalog *projections.Catalog, named ...string) (*survey, error) {
	return j.surveyOf(r, catalog, func(s *survey) map[*file]bool {
		wanted := map[*file]bool{}
		named = slices.Clip(named)
		for _, entry := range catalog.Entries {
			named = append(named, entry.Path)
		}
		for _, rel := range named {
			if _, f := s.lookUp(rel); f != nil {
				wanted[f] = true
			}
		}
		return wanted
	})
}

// surveyOf is survey for the files that want chooses once the workspace is listed.
func (j *Janitor) surveyOf(r *rules, catalog *projections.Catalog, want func(*survey) map[*file]bool) (*survey, error) {
	dir, err := workspace.OpenDir(j.Root)
	if err != nil {
		return nil, err
	}
	s := &survey{
		rules: r, root: j.Root, prefix: filepath.ToSlash(j.Root) + "/", dir: dir, now: time.Now(),
		history: catalog.Provenance, byPath: map[string]*folder{},
	}
	s.walk()
	s.choose(want(s))
	s.memo = j.readMemo(s.now)
	s.examineContents()
	j.saveMemo(s.memo)
	for _, it := range s.items {
		s.conclude(it)
	}
	return s, nil
}

func (s *survey) close() { s.dir.Close() }

// choose counts every file, and makes items of those that matter.
func (s *survey) choose(wanted map[*file]bool) {
	listed := map[bool]int64{} // candidates and others are bounded apart, so that the others cannot crowd them out
	for _, d := range s.folders {
		for i := range d.files {
			f := &d.files[i]
			if f.why != nil && !wanted[f] {
				s.counts.Protected++
				continue
			}
			it := s.begin(d, f)
			switch {
			case f.why != nil:
				s.counts.Protected++
			case it.Candidate:
				s.counts.Candidate++
			default:
				s.counts.Ordinary++
			}
			if it.listed {
				if listed[it.Candidate]++; listed[it.Candidate] > s.MaxScanResults {
					s.hit("maxScanResults")
					it.listed = false
				}
			}
			if it.listed || wanted[f] {
				s.items = append(s.items, it)
			}
		}
	}
	slices.SortFunc(s.items, func(a, b *item) int { return strings.Compare(a.Path, b.Path) })
}

func (s *survey) lookUp(rel string) (*folder, *file) {
	dir, name := path.Split(rel)
	if d := s.byPath[strings.TrimSuffix(dir, "/")]; d != nil {
		return d, d.find(name)
	}
	return nil, nil
}

// item returns the assessment of a path, or nil if the survey made none.
func (s *survey) item(rel string) *item {
	if i, found := slices.BinarySearchFunc(s.items, rel, func(it *item, rel string) int { return strings.Compare(it.Path, rel) }); found {
		return s.items[i]
	}
	return nil
}

// unseen assesses a path that is not among the files listed: it is protected by whatever kept the walk from it.
func (s *survey) unseen(rel string) events.Artifact {
	why := byUnseen
	for at := rel; at != "."; at = path.Dir(at) {
		if d := s.byPath[at]; d != nil && d.shut {
			why = d.why
		} else if _, f := s.lookUp(at); f != nil && f.kind == events.Link {
			why = byLink
		}
	}
	it := &item{Artifact: events.Artifact{Path: rel}, in: new(folder), file: &file{name: path.Base(rel), why: why}}
	s.conclude(it)
	return it.Artifact
}
