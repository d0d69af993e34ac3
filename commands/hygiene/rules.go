package hygiene

import (
	"path/filepath"
	"slices"
	"strings"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
)

// rules is everything that decides what a survey finds, apart from the files and their history.
type rules struct {
	*policy.Hygiene
	ignore          patterns
	ignoreLines     []string
	guarded, named  patterns // by the guard's settings, and by protectedNames and protectedExtensions
	retain          patterns
	discard, hinted patterns // by the user's settings, and by the workspace's
	forgotten       []string // paths whose content the store must not hold
	ours            []string // folders of our own in the workspace
	archive         string   // relative if it is in the workspace
	fingerprint     string
}

// rules reads the ignore file and checks that the folders which the settings name can be used together.
func (j *Janitor) rules() (*rules, error) {
	h := &j.Settings.Hygiene
	switch {
	case !h.Enabled:
		return nil, refuse(Disabled, "hygiene is switched off by hygiene.enabled")
	case workspace.Broad(j.Root):
		return nil, refuse(Refused, "%s is too wide to be a workspace; name a project's folder", j.Root)
	case slices.ContainsFunc(strings.Split(filepath.ToSlash(j.Root), "/"), isMetadata):
		return nil, refuse(Refused, "%s is in a repository's own folder, which is never changed", j.Root)
	}
	r := &rules{
		Hygiene: h, named: rulePatterns(policy.Rules{Names: h.ProtectedNames, Extensions: h.ProtectedExtensions}),
		retain: rulePatterns(h.Value.Retain), discard: rulePatterns(h.Value.Discard), hinted: rulePatterns(h.Value.WorkspaceDiscard),
	}
	var err error
	if r.ignoreLines, err = j.readIgnoreFile(); err != nil {
		return nil, err
	}
	if err := j.Keeper.Live.Refresh(); err != nil {
		return nil, err
	}
	r.forgotten = j.Keeper.Live.Barred(j.Root)
	var guarded []string
	for _, path := range slices.Concat(j.Settings.Guard.ProtectedPaths, j.Settings.Guard.SensitivePaths) {
		path = workspace.Resolve(path)
		if rel, inside := workspace.Rel(j.Root, path); workspace.Within(path, j.Root) {
			guarded = append(guarded, "**")
		} else if inside {
			guarded = append(guarded, "/"+rel)
		}
	}
	r.ignore, r.guarded, r.fingerprint = compile(r.ignoreLines), compile(guarded), h.Fingerprint(r.ignoreLines, guarded)
	return r, j.layOut(r)
}

func (j *Janitor) layOut(r *rules) error {
	store := workspace.Resolve(j.Keeper.Journal.Path())
	catalog, archive := workspace.Abs(j.Root, r.Catalog()), r.ArchiveRoot
	switch {
	case archive == "":
		archive = j.defaultArchive()
	case filepath.IsAbs(archive):
		if err := rejectLink(archive); err != nil {
			return err
		}
		archive = workspace.Resolve(archive)
	default:
		archive = workspace.Abs(j.Root, archive)
	}
	overlap := func(a, b string) bool { return workspace.Within(a, b) || workspace.Within(b, a) }
	switch {
	case workspace.Within(archive, j.Root):
		return refuse(PathEscape, "archiveRoot %s is the workspace or holds it", archive)
	case overlap(catalog, archive) || overlap(catalog, store):
		return refuse(RootsOverlap, "catalogRoot %s overlaps the store or archiveRoot", r.Catalog())
	}
	r.archive, r.ours = archive, []string{r.Catalog()}
	if rel, inside := workspace.Rel(j.Root, archive); inside && r.ArchiveRoot != "" {
		if r.archive, r.ours = rel, append(r.ours, rel); len(r.ManagedRoots) > 0 && !slices.Contains(r.ManagedRoots, ".") && r.manages(rel) {
			return refuse(RootsOverlap, "archiveRoot %s is inside a managed root", rel)
		}
	}
	if slices.ContainsFunc(strings.Split(filepath.ToSlash(archive)+"/"+r.Catalog(), "/"), isMetadata) {
		return refuse(PathEscape, "catalogRoot and archiveRoot cannot be inside a repository's own folder")
	}
	if rel, inside := workspace.Rel(j.Root, store); inside {
		r.ours = append(r.ours, rel)
	}
	if to := r.Value.Organization.FileRoot; to != "" {
		at := place{}
		for name := range strings.SplitSeq(to, "/") {
			at = r.enter(at, name)
		}
		if why := at.why; why != nil || at.source || at.fixtures {
			return refuse(RootsOverlap, "fileRoot %s is in a protected folder", to)
		}
	}
	return nil
}
