package hygiene

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/commands/workspace/gitfiles"
	"wakebook/events"
	"wakebook/projections/listing"
)

// Output is a file that a session made or changed, as the review before its deletion sees it.
type Output struct {
	Path        string
	Size, Mtime int64
	Keep        bool
	Reason      string
	Withheld    bool // it is neither copied nor shown to a model
	Ignored     bool // git ignores it, so a model is told only its name and size
}

// Outputs assesses those of the named files that are still there, and unless since is 0 the untracked ones that
// were modified from then on. It fails if it cannot see all that it should, and records nothing.
func (j *Janitor) Outputs(named []string, since int64) ([]Output, error) {
	// These settings say what hygiene may move, and nothing is moved here.
	own := *j
	h := &own.Settings.Hygiene
	h.Enabled, h.ManagedRoots, h.MinAgeHours, h.MaxScanResults = true, nil, 0, h.MaxScanFiles
	r, err := own.rules()
	if err != nil {
		return nil, err
	}
	catalog, err := j.Views.CatalogWithProvenance(j.Root)
	if err != nil {
		return nil, err
	}
	wanted := map[*file]bool{}
	s, err := own.surveyOf(r, catalog, func(s *survey) map[*file]bool {
		for _, d := range s.folders {
			for i := range d.files {
				if f := &d.files[i]; since != 0 && f.mtime >= since && f.why != byTracked && f.kind == events.File {
					wanted[f] = true
				}
			}
		}
		for _, rel := range named {
			if _, f := s.lookUp(rel); f != nil && f.kind == events.File {
				wanted[f] = true
			}
		}
		return wanted
	})
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.sawAll(named, since != 0); err != nil {
		return nil, err
	}
	var outputs []Output
	repo, secrets := gitfiles.Open(cmp.Or(workspace.GitRoot(j.Root), j.Root)), j.secretsOf(s)
	for _, it := range s.items {
		if wanted[it.file] {
			abs := workspace.Abs(j.Root, it.Path)
			out := Output{Path: it.Path, Size: it.Size, Mtime: it.Mtime, Ignored: it.file.why != byTracked && repo.Ignored(abs, false)}
			if why := s.withhold(it, secrets); why != nil {
				out.Withheld, out.Reason = true, why.reason
			} else {
				out.Keep, out.Reason = worthKeeping(it)
			}
			outputs = append(outputs, out)
		}
	}
	return outputs, nil
}

// sawAll fails if a named file was out of the survey's reach, or with whole if any was.
func (s *survey) sawAll(named []string, whole bool) error {
	for _, d := range s.folders {
		if whole && d.why == byUnseen {
			return refuse(IOError, "the folder %s cannot be read; %s can exclude it", workspace.Abs(s.root, d.path), IgnoreFile)
		}
	}
	if bound := slices.IndexFunc(s.bounds, func(name string) bool { return name != "maxScanResults" }); whole && bound >= 0 {
		return refuse(Refused, "the search of %s stopped at hygiene.%s", s.root, s.bounds[bound])
	}
	for _, rel := range named {
		if _, f := s.lookUp(rel); f == nil && s.unseen(rel).Rule == byUnseen.id {
			if info, err := (spot{s.dir, rel}).stat(); !workspace.Gone(err) && (err != nil || info.Kind == events.File) {
				return refuse(IOError, "%s cannot be assessed: %s", workspace.Abs(s.root, rel), byUnseen.reason)
			}
		}
	}
	return nil
}

// secrets is the credentials of a workspace.
type secrets struct {
	files  map[*file]bool
	bySize map[int64][]string
}

// secretsOf does not go by a file's protection, which is only the first that applies.
func (j *Janitor) secretsOf(s *survey) secrets {
	var sensitive []string
	for _, place := range j.Settings.Guard.SensitivePaths {
		sensitive = append(sensitive, workspace.Resolve(place))
	}
	all := secrets{map[*file]bool{}, map[int64][]string{}}
	for _, d := range s.folders {
		for i := range d.files {
			f := &d.files[i]
			rel := join(d.path, f.name)
			if f.why == bySecret || f.why != nil && s.secret(rel, strings.ToLower(f.name)) ||
				slices.ContainsFunc(sensitive, func(place string) bool { return workspace.Within(place, workspace.Abs(s.root, rel)) }) {
				all.files[f], all.bySize[f.size] = true, append(all.bySize[f.size], rel)
			}
		}
	}
	return all
}

// withhold returns why a file must not leave the workspace, or nil.
func (s *survey) withhold(it *item, secrets secrets) *signal {
	switch {
	case secrets.files[it.file]:
		return bySecret
	case slices.ContainsFunc(s.forgotten, func(path string) bool { return listing.Under(it.Path, path) }):
		return byForgotten
	case s.ignore.match(it.Path) != "":
		return byIgnoreFile
	case it.file.why == byMetadata:
		return byMetadata
	}
	if twins := secrets.bySize[it.Size]; it.Size > 0 && len(twins) > 0 {
		_, hash, err := spot{s.dir, it.Path}.read(io.Discard)
		if err == nil && slices.ContainsFunc(twins, func(rel string) bool { return spot{s.dir, rel}.holds(&events.HygieneStep{Hash: hash}) }) {
			return bySecret
		}
	}
	return nil
}

// worthKeeping takes doubt for a reason to keep, unless the file's name marks it as litter.
func worthKeeping(it *item) (keep bool, reason string) {
	switch why := it.file.why; {
	case why == byTracked, why == byLockfile:
		return false, why.reason
	case why != nil:
		return true, why.reason
	case it.Recommendation == events.ActionRetain:
		keep = true
	case it.Rule == discardRule || it.Rule == workspaceRule:
	case it.namedAsLitter():
		return false, "it is named as litter, or is in a scratch folder"
	case it.has(duplicate) && it.has(copyName.id):
		return false, "it is a copy of another file"
	default:
		return true, "nothing marks it as litter"
	}
	return keep, it.Reasons[max(slices.Index(it.Signals, it.Rule), 0)]
}
