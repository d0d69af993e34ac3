package hygiene

import (
	"bytes"
	"slices"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// Scan is what a scan found.
type Scan struct {
	Workspace      events.Text `json:"workspace"`
	Policy         string      `json:"policy"`
	Files          int         `json:"files"`
	CandidateCount int         `json:"candidateCount"` // those that a plan could take: managed and old enough
	Counts         Counts      `json:"counts"`
	Truncated      bool        `json:"truncated"`
	Bounds         []string    `json:"bounds"` // the settings whose limits it hit
	Unreadable     int64       `json:"unreadableFolders"`
	CatalogRoot    events.Text `json:"catalogRoot,omitempty"`
	Changed        int         `json:"changed"` // catalog entries
	IgnoreCount    int         `json:"ignorePatternCount"`
	IgnorePatterns []string    `json:"ignorePatterns"` // the first few
	Entries        []Entry     `json:"entries"`
}

// Scan assesses the workspace, records what has changed since the last scan, and writes the catalog.
func (j *Janitor) Scan() (*Scan, error) {
	r, err := j.rules()
	if err != nil {
		return nil, err
	}
	catalog, unlock, err := j.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := j.survey(r, catalog)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return j.record(s, catalog, !j.automatic)
}

// record journals how a survey differs from the catalog. It writes the catalog's folder if that exists, or with create.
func (j *Janitor) record(s *survey, catalog *projections.Catalog, create bool) (*Scan, error) {
	const shownPatterns = 20
	out := &Scan{
		Workspace: events.Text(j.Root), Policy: s.fingerprint, Files: s.files, Counts: s.counts, Truncated: len(s.bounds) > 0,
		Bounds: append([]string{}, s.bounds...), Unreadable: s.unreadable.Load(), IgnoreCount: len(s.ignoreLines), IgnorePatterns: []string{},
	}
	for _, line := range s.ignoreLines[:min(len(s.ignoreLines), shownPatterns)] {
		out.IgnorePatterns = append(out.IgnorePatterns, events.Cut(line, 200))
	}
	for _, it := range s.items {
		if it.listed && it.Candidate && it.Eligible {
			out.CandidateCount++
		}
	}
	if s.CatalogEnabled && (create || HasCatalog(j.Root, s.Catalog())) {
		dir, err := claim(s.dir, s.Catalog(), func(name string) bool { return slices.Contains(groupNames(s.Hygiene), name) })
		if err != nil {
			return nil, err
		}
		dir.Close()
		out.CatalogRoot = events.Text(s.Catalog())
	}
	for _, root := range s.ManagedRoots {
		if info, err := (spot{s.dir, root}).stat(); codeOf(err) == SymlinkRejected || info.Kind == events.Link {
			j.notify("%s: the managed root %q is a link or lies behind one, and is not scanned", SymlinkRejected, root)
		}
	}
	changed, missing := s.differences(catalog)
	out.Changed = len(changed) + len(missing)
	var all []*events.Event
	for len(changed)+len(missing) > 0 {
		var part events.HygieneListed
		part.Artifacts, changed = takePart(changed, func(a events.Artifact) int { return len(events.Marshal(a)) })
		part.Missing, missing = takePart(missing, func(path string) int { return len(path) + 4 })
		all = append(all, j.event(part))
	}
	scanned := events.HygieneScanned{
		Policy: s.fingerprint, Catalog: string(out.CatalogRoot), Files: s.files, Candidates: out.CandidateCount,
		Changed: out.Changed, Bounds: s.bounds, Automatic: j.automatic,
	}
	err := j.Keeper.Journal.Append(append(all, j.event(scanned))...)
	if err == nil && out.Changed > 0 {
		catalog, err = j.Views.Catalog(j.Root)
	}
	if err != nil {
		return nil, err
	}
	catalog.Scan, catalog.Provenance = scanned, s.history
	out.Entries = entriesOf(catalog)
	return out, j.writeCatalog(catalog)
}

// takePart cuts from a list as much as fits in part of one event.
func takePart[T any](all []T, size func(T) int) (part, rest []T) {
	n := 0
	for room := 200 << 10; n < len(all) && room > 0; n++ {
		room -= size(all[n])
	}
	return all[:n], all[n:]
}

// differences returns the assessments that the catalog lacks, and the entries whose files have gone.
func (s *survey) differences(catalog *projections.Catalog) (changed []events.Artifact, missing []string) {
	known := make(map[string]bool, len(catalog.Entries))
	for i := range catalog.Entries {
		entry := &catalog.Entries[i]
		known[entry.Path] = true
		var now events.Artifact
		if it := s.item(entry.Path); it != nil {
			now = it.Artifact
		} else if info, err := (spot{s.dir, entry.Path}).stat(); workspace.Gone(err) || codeOf(err) == SymlinkRejected || info.Kind == events.Dir {
			if entry.Status == events.EntryPending {
				missing = append(missing, entry.Path)
			}
			continue
		} else if now = s.unseen(entry.Path); now.Rule == byUnseen.id {
			continue // nothing new is known of it
		}
		if entry.Status != events.EntryPending || !bytes.Equal(events.Marshal(now), events.Marshal(entry.Artifact)) {
			changed = append(changed, now)
		}
	}
	for _, it := range s.items {
		if it.listed && !known[it.Path] {
			changed = append(changed, it.Artifact)
		}
	}
	return changed, missing
}

// Explain assesses one path of the workspace as a scan would. It records nothing.
func (j *Janitor) Explain(rel string) (*Entry, error) {
	r, err := j.rules()
	if err != nil {
		return nil, err
	}
	catalog, err := j.Views.CatalogWithProvenance(j.Root)
	if err != nil {
		return nil, err
	}
	s, err := j.survey(r, catalog, rel)
	if err != nil {
		return nil, err
	}
	defer s.close()
	var entry projections.CatalogEntry
	if i := slices.IndexFunc(catalog.Entries, func(e projections.CatalogEntry) bool { return e.Path == rel }); i >= 0 {
		entry = catalog.Entries[i]
	}
	info, err := spot{s.dir, rel}.stat()
	switch it := s.item(rel); {
	case it != nil:
		entry.Artifact = it.Artifact
	case workspace.Gone(err) && entry.Path != "": // the catalog says what became of it
	case workspace.Gone(err):
		return nil, refuse(NotFound, "there is no %q in the workspace", rel)
	default:
		if entry.Artifact = s.unseen(rel); info.Kind == events.Dir && entry.Rule == byUnseen.id {
			entry.Rule, entry.Signals, entry.Reasons = "folder", []string{"folder"}, []string{"it is a folder, and only files are assessed or moved"}
		}
	}
	return new(newEntry(&entry, catalog.Provenance[rel])), nil
}
