package hygiene

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// Entry is an assessment as people and scripts see it. In the catalog's files it has no Session or Call.
type Entry struct {
	RelativePath          events.Text   `json:"relativePath"`
	Directory             events.Text   `json:"directory"`
	Name                  events.Text   `json:"name"`
	Purpose               string        `json:"purpose"`
	Classification        string        `json:"classification"` // protected, ordinary or candidate
	ValueClass            string        `json:"valueClass"`
	Recommendation        string        `json:"recommendation"`
	Score                 int           `json:"score"`
	Rule                  string        `json:"rule"`
	Signals               []string      `json:"signals"`
	Reasons               []events.Text `json:"reasons"`
	Eligible              bool          `json:"eligible"`
	SuggestedName         events.Text   `json:"suggestedName"`
	SuggestedPath         events.Text   `json:"suggestedPath"`
	SuggestedSourcePath   events.Text   `json:"suggestedSourcePath"`
	PhysicalSuggestedPath events.Text   `json:"physicalSuggestedPath"`
	Size                  int64         `json:"size"`
	Modified              events.Time   `json:"modified,omitempty"`
	Fingerprint           string        `json:"fingerprint"`
	Status                string        `json:"status,omitempty"`
	Code                  string        `json:"code,omitempty"`
	RunID                 string        `json:"runId,omitempty"`
	Observed              events.Time   `json:"observed,omitempty"`
	Session               events.Text   `json:"session,omitempty"`
	Call                  events.Text   `json:"call,omitempty"`
}

func newEntry(e *projections.CatalogEntry, made *projections.Provenance) Entry {
	name := path.Base(e.Suggested)
	out := Entry{
		RelativePath: events.Text(e.Path), Directory: events.Text(path.Dir(e.Path)), Name: events.Text(path.Base(e.Path)),
		Purpose: e.Purpose, Classification: "ordinary", ValueClass: e.Class, Recommendation: e.Recommendation, Score: e.Score, Rule: e.Rule,
		Signals: append([]string{}, e.Signals...), Reasons: []events.Text{}, Eligible: e.Eligible,
		SuggestedName: events.Text(name), SuggestedPath: events.Text(e.Group + "/" + name),
		SuggestedSourcePath: events.Text(e.Suggested), PhysicalSuggestedPath: events.Text(e.Suggested),
		Size: e.Size, Modified: events.Time(e.Mtime / 1000), Fingerprint: fmt.Sprintf("%x-%x", e.Size, e.Mtime),
		Status: e.Status, Code: e.Code, RunID: e.Run, Observed: e.Observed,
	}
	if e.Class == Protected {
		out.Classification = Protected
	} else if e.Candidate {
		out.Classification = "candidate"
	}
	for _, reason := range e.Reasons {
		out.Reasons = append(out.Reasons, events.Text(reason))
	}
	if made != nil {
		out.Session, out.Call = events.Text(made.Session), events.Text(made.Call)
	}
	return out
}

func entriesOf(c *projections.Catalog) []Entry {
	entries := make([]Entry, len(c.Entries))
	for i := range c.Entries {
		entries[i] = newEntry(&c.Entries[i], c.Provenance[c.Entries[i].Path])
	}
	return entries
}

// entryName names an entry's file after its source, such as tmp-run-001--5dd1a04c.json.
func entryName(rel string) string {
	words := strings.FieldsFunc(strings.ToLower(strings.TrimSuffix(rel, path.Ext(rel))), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	slug, sum := strings.Join(words, "-"), sha256.Sum256([]byte(rel))
	if slug = strings.Trim(slug[max(0, len(slug)-80):], "-"); slug == "" {
		slug = "file"
	}
	return fmt.Sprintf("%s--%x.json", slug, sum[:4])
}

func isEntryName(name string) bool {
	matched, _ := path.Match("*--"+strings.Repeat("[0-9a-f]", 8)+".json", name)
	return matched
}

// groupNames returns the catalog's folders, in the order of Actions.
func groupNames(h *policy.Hygiene) []string {
	o := &h.Value.Organization
	return []string{o.RetainDirectory, o.ArchiveDirectory, o.DeleteDirectory, o.ReviewDirectory}
}

// writeCatalog makes the catalog's folder show the projection. It touches only the files that differ.
func (j *Janitor) writeCatalog(c *projections.Catalog) error {
	at := c.Scan.Catalog
	if at == "" {
		return nil
	}
	groups := map[string]map[string]*projections.CatalogEntry{}
	if at == j.Settings.Hygiene.Catalog() {
		for _, name := range groupNames(&j.Settings.Hygiene) {
			groups[name] = map[string]*projections.CatalogEntry{}
		}
	}
	for i := range c.Entries {
		group := path.Base(c.Entries[i].Group)
		if groups[group] == nil {
			groups[group] = map[string]*projections.CatalogEntry{}
		}
		groups[group][entryName(c.Entries[i].Path)] = &c.Entries[i]
	}
	root, err := workspace.OpenDir(j.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	dir, err := claim(root, at, func(name string) bool { return groups[name] != nil })
	if err != nil {
		return err
	}
	defer dir.Close()
	// A group that the settings have renamed is emptied.
	if listed, err := dir.Sub("."); err == nil {
		names, _ := listed.Names() // the present groups are written all the same
		listed.Close()
		for _, name := range names {
			if info, err := dir.Lstat(name); groups[name] == nil && err == nil && info.Kind == events.Dir && writeGroup(dir, name, nil) == nil {
				_ = dir.Remove(name, true) // unless it holds something else
			}
		}
	}
	for name, entries := range groups {
		if err := writeGroup(dir, name, entries); err != nil {
			return fmt.Errorf("write the catalog: %w", err)
		}
	}
	return nil
}

func writeGroup(catalog *workspace.Dir, group string, entries map[string]*projections.CatalogEntry) error {
	dir, err := descend(catalog, group, workspace.LikeParent)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Names()
	for _, name := range names {
		if entries[name] == nil && isEntryName(name) {
			err = errors.Join(err, dir.Remove(name, false))
		}
	}
	var want, have bytes.Buffer
	enc := json.NewEncoder(&want)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	for name, entry := range entries {
		want.Reset()
		have.Reset()
		if err = errors.Join(err, enc.Encode(newEntry(entry, nil))); err != nil {
			break
		}
		if _, there := slices.BinarySearch(names, name); there {
			if f, err := dir.Open(name); err == nil {
				_, _ = have.ReadFrom(io.LimitReader(f, int64(want.Len())+1)) // what cannot be read is written again
				f.Close()
			}
		}
		if !bytes.Equal(have.Bytes(), want.Bytes()) {
			err = writeSmall(dir, name, want.Bytes())
		}
	}
	return err
}

// HasCatalog reports whether the workspace at root has a catalog in the given folder.
func HasCatalog(root, catalog string) bool {
	dir, err := workspace.OpenDir(root)
	if err != nil || catalog == "" {
		return false
	}
	defer dir.Close()
	_, err = spot{dir, catalog + "/" + workspace.OwnMarker}.stat()
	return err == nil
}

// refreshCatalog writes the projection out again, if the catalog's folder exists.
func (j *Janitor) refreshCatalog() error {
	c, err := j.Views.Catalog(j.Root)
	if err != nil || !HasCatalog(j.Root, c.Scan.Catalog) {
		return err
	}
	return j.writeCatalog(c)
}

// Catalog returns the entries as the journal has them. With write it also makes the catalog's folder show them.
func (j *Janitor) Catalog(write bool) ([]Entry, error) {
	c, err := j.Views.CatalogWithProvenance(j.Root)
	if err != nil {
		return nil, err
	}
	if write && c.Scan.Catalog != "" && j.Settings.Hygiene.CatalogEnabled {
		var unlock func()
		if c, unlock, err = j.begin(); err != nil {
			return nil, err
		}
		defer unlock()
		err = j.writeCatalog(c)
	}
	return entriesOf(c), err
}

// Prune removes the stale entries, or with preview only returns them. It changes no source file.
func (j *Janitor) Prune(preview bool) ([]Entry, error) {
	c, unlock, err := j.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	stale := slices.DeleteFunc(entriesOf(c), func(e Entry) bool { return e.Status != events.EntryStale })
	if preview || len(stale) == 0 {
		return stale, nil
	}
	if err := j.Keeper.Journal.Append(j.event(events.HygienePruned{Entries: len(stale)})); err != nil {
		return nil, err
	}
	return stale, j.refreshCatalog()
}

func (s *survey) entry(it *item) Entry {
	return newEntry(&projections.CatalogEntry{Artifact: it.Artifact}, s.history[it.Path])
}
