package hygiene

import (
	"cmp"
	"math"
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
	Exposure    Exposure

	tracked bool
}

// Exposure is how far an output may travel. Each allows less than the one before.
type Exposure int

// The exposures.
const (
	Open     Exposure = iota
	NameOnly          // a model is told only its name and size
	OnDemand          // no model hears of it, and it is copied only if a person names it
	Withheld          // it never leaves the workspace
)

// Search is where one session's outputs are in a workspace: those of the named files that are
// still there, and unless Since is 0 the untracked ones that were modified from then on.
type Search struct {
	Named []string
	Since int64
}

// Findings is one look at a workspace, for any number of sessions.
type Findings struct {
	Credentials []string // the workspace's credential files

	outputs []Output // by path
	unseen  map[*Search]error
}

// Of returns the outputs of one of the searches. It fails if the look did not see all that it should have.
func (f *Findings) Of(search *Search) (outputs []Output, err error) {
	named := map[string]bool{}
	for _, rel := range search.Named {
		named[rel] = true
	}
	for _, out := range f.outputs {
		if named[out.Path] || search.Since != 0 && out.Mtime >= search.Since && !out.tracked {
			outputs = append(outputs, out)
		}
	}
	return outputs, f.unseen[search]
}

// Outputs assesses the files of all the searches in one walk, and records nothing.
func (j *Janitor) Outputs(searches []*Search) (*Findings, error) {
	var named []string
	since := int64(math.MaxInt64)
	for _, search := range searches {
		named, since = append(named, search.Named...), min(since, cmp.Or(search.Since, since))
	}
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
				if f := &d.files[i]; f.mtime >= since && f.why != byTracked && f.kind == events.File {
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
	repo, secrets := gitfiles.Open(cmp.Or(workspace.GitRoot(j.Root), j.Root)), j.secretsOf(s)
	found := &Findings{Credentials: secrets.certain, unseen: map[*Search]error{}}
	for _, search := range searches {
		found.unseen[search] = s.sawAll(search.Named, search.Since != 0)
	}
	for _, it := range s.items {
		if !wanted[it.file] {
			continue
		}
		out := Output{Path: it.Path, Size: it.Size, Mtime: it.Mtime, tracked: it.file.why == byTracked}
		if out.Exposure, out.Reason = s.exposure(it, secrets); out.Exposure == Open {
			// Tools keep their settings, with their keys, under hidden names.
			if strings.Contains("/"+it.Path, "/.") || !out.tracked && repo.Ignored(workspace.Abs(j.Root, it.Path), false) {
				out.Exposure = NameOnly
			}
			out.Keep, out.Reason = worthKeeping(it)
		}
		found.outputs = append(found.outputs, out)
	}
	return found, nil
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

// secrets is the credentials of a workspace, and the files whose names only suggest one.
type secrets struct {
	exposure map[*file]Exposure
	bySize   map[int64][]twin
	certain  []string
}

// secretsOf does not go by a file's protection, which is only the first that applies.
func (j *Janitor) secretsOf(s *survey) secrets {
	var sensitive []string
	for _, place := range j.Settings.Guard.SensitivePaths {
		sensitive = append(sensitive, workspace.Resolve(place))
	}
	all := secrets{exposure: map[*file]Exposure{}, bySize: map[int64][]twin{}}
	add := func(d *folder, f *file, exposure Exposure) {
		if f != nil && f.kind == events.Link { // the secret is the file that it leads to
			rel, _ := workspace.Rel(s.root, workspace.Resolve(workspace.Abs(s.root, join(d.path, f.name))))
			d, f = s.lookUp(rel)
		}
		if f == nil || f.kind != events.File || all.exposure[f] >= exposure {
			return
		}
		all.exposure[f], all.bySize[f.size] = exposure, append(all.bySize[f.size], twin{in: d, file: f})
		if exposure == Withheld {
			all.certain = append(all.certain, join(d.path, f.name))
		}
	}
	for _, d := range s.folders {
		ofSecrets := d.why == bySecret || d.path != "" && inherited(d.path).why == bySecret
		for i := range d.files {
			f := &d.files[i]
			rel := join(d.path, f.name)
			switch known := s.history[rel]; {
			case ofSecrets, events.CredentialPath(s.prefix + rel), known != nil && known.Secret,
				slices.ContainsFunc(sensitive, func(place string) bool { return workspace.Within(place, workspace.Abs(s.root, rel)) }):
				add(d, f, Withheld)
			case f.why == bySecret, f.why != nil && looksSecret(strings.ToLower(f.name)):
				add(d, f, OnDemand)
			}
		}
	}
	return all
}

// exposure returns Open, or why no model may hear of a file.
func (s *survey) exposure(it *item, secrets secrets) (Exposure, string) {
	exposure := secrets.exposure[it.file]
	if twins := secrets.bySize[it.Size]; exposure != Withheld && it.Size > 0 && len(twins) > 0 {
		cursor := workspace.NewCursor(s.dir)
		defer cursor.Close()
		for _, t := range twins {
			if secrets.exposure[t.file] > exposure && s.hash(cursor, t.in, t.file) == s.hash(cursor, it.in, it.file) {
				exposure = secrets.exposure[t.file]
			}
		}
	}
	switch {
	case exposure == Withheld:
		return Withheld, bySecret.reason
	case slices.ContainsFunc(s.forgotten, func(path string) bool { return listing.Under(it.Path, path) }):
		return Withheld, byForgotten.reason
	case s.ignore.match(it.Path) != "":
		return Withheld, byIgnoreFile.reason
	case it.file.why == byMetadata:
		return Withheld, byMetadata.reason
	case exposure == OnDemand:
		return OnDemand, "its name, or that of a copy, suggests a credential; --keep retains it"
	}
	return Open, ""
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
