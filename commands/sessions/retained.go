package sessions

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// How a retained file's original stands.
const (
	Present = "present"
	Changed = "changed"
	Missing = "missing"
)

func (m *Manager) library() vault.Library { return vault.Library{Journal: m.Journal} }

// Retained returns the library's entries, oldest first, each with its workspace where that is now.
func (m *Manager) Retained() ([]*vault.Entry, error) {
	entries, problems := m.library().Entries()
	for _, problem := range problems {
		m.Notify("a retained file's entry cannot be read: " + problem.Error())
	}
	if len(entries) == 0 {
		return nil, nil
	}
	moves, err := m.Views.Moves()
	for _, e := range entries {
		e.Workspace = cmp.Or(vault.Path(moves[string(e.Workspace)]), e.Workspace)
	}
	return entries, err
}

func origin(e *vault.Entry) vault.Spot {
	return vault.Spot{Top: string(e.Workspace), Name: string(e.Path)}
}

// Original says whether the workspace still has a retained file. It reads the file only if its time has changed.
func Original(e *vault.Entry) string {
	switch info, err := origin(e).Stat(); {
	case err != nil:
		return Missing
	case info.Size == e.Size && (info.Mtime == e.Mtime || origin(e).Verify(&e.File) == nil):
		return Present
	}
	return Changed
}

// FindRetained returns the entry whose ID begins with prefix.
func FindRetained(entries []*vault.Entry, prefix string) (*vault.Entry, error) {
	const shown = 5
	var found *vault.Entry
	unknown := &projections.UnknownError{What: "retained file", Name: prefix}
	for _, e := range entries {
		if prefix != "" && strings.HasPrefix(e.ID, strings.ToLower(prefix)) && len(unknown.Matches) < shown {
			found, unknown.Matches = e, append(unknown.Matches, e.ID)
		}
	}
	if len(unknown.Matches) != 1 {
		return nil, unknown
	}
	return found, nil
}

// FileResult is what became of one retained file, or would.
type FileResult struct {
	ID   string      `json:"id"`
	Path events.Text `json:"path"`
	To   events.Text `json:"to,omitempty"`
	Outcome
}

// Chooser picks from the library's entries.
type Chooser func([]*vault.Entry) ([]*vault.Entry, error)

func (m *Manager) withEntries(choose Chooser, do func([]*vault.Entry) error) error {
	unlock, err := m.begin()
	if err != nil {
		return err
	}
	defer unlock()
	entries, err := m.Retained()
	if err == nil {
		entries, err = choose(entries)
	}
	if err != nil {
		return err
	}
	// Of two versions of a file, the newer gets the place.
	slices.SortFunc(entries, func(a, b *vault.Entry) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID)) })
	return do(slices.Compact(entries))
}

func entryEvent(e *vault.Entry, what events.Custody) *events.Event {
	what.Copy, what.Path, what.Bytes = e.ID, string(e.Path), e.Size
	return events.New(events.Origin{Workspace: string(e.Workspace), Host: e.Host, Session: e.Session}, what)
}

// Restore writes retained files to their original places, or with dir to the same paths beneath that. It overwrites nothing.
func (m *Manager) Restore(choose Chooser, dir string) ([]FileResult, error) {
	results, taken := []FileResult{}, map[vault.Spot]string{}
	err := m.withEntries(choose, func(entries []*vault.Entry) error {
		for _, e := range entries {
			to := origin(e)
			if dir != "" {
				to.Top = dir
			}
			err := m.restore(e, to, dir != "", taken)
			results = append(results, FileResult{e.ID, events.Text(e.Path), events.Text(to.String()), outcomeOf(err, m.Confirm)})
		}
		return nil
	})
	return results, err
}

func (m *Manager) restore(e *vault.Entry, to vault.Spot, chosen bool, taken map[vault.Spot]string) error {
	top, err := os.Stat(to.Top)
	switch {
	case slices.ContainsFunc(strings.Split(filepath.ToSlash(to.String()), "/"), func(name string) bool { return strings.EqualFold(name, ".git") }):
		return refuse(CodePathEscape, "nothing is written inside .git")
	case workspace.Within(workspace.Resolve(m.Journal.Path()), to.String()):
		return refuse(CodePathEscape, "nothing is restored into the store")
	case !chosen && (err != nil || !filepath.IsAbs(to.Top) || workspace.Broad(to.Top)):
		return refuse(CodeNoWorkspace, "its workspace %s is not there; choose a folder with --to", to.Top)
	case !chosen && workspace.Resolve(to.Top) != to.Top:
		return refuse(CodeLink, "its workspace %s has become a link, or lies behind one; choose a folder with --to", to.Top)
	case err == nil && !top.IsDir():
		return refuse(CodeExists, "%s is not a folder", to.Top)
	}
	switch _, err := to.Stat(); {
	case taken[to] == e.SHA256, err == nil && to.Verify(&e.File) == nil:
		return errUnchanged
	case taken[to] != "", err == nil:
		return refuse(CodeExists, "%s exists, and nothing is ever overwritten; choose another folder with --to", to)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := m.library().Verify(e); err != nil {
		return err
	}
	if taken[to] = e.SHA256; !m.Confirm {
		return nil
	}
	intent := entryEvent(e, events.Custody{Type: events.TypeCustodyStarted, Action: "restore", To: to.String()})
	if err := m.Journal.Append(intent); err != nil {
		return err
	}
	if err = os.MkdirAll(to.Top, 0o777); err == nil {
		err = m.library().Restore(e, to)
	}
	end := events.Custody{Type: events.TypeRetainedRestored, To: to.String()}
	if err != nil {
		end = events.Custody{Type: events.TypeCustodyFailed, Action: "restore", Code: outcomeOf(err, true).Code}
	}
	return errors.Join(err, m.Journal.Append(entryEvent(e, end).CausedBy(intent.ID)))
}

// Remove destroys retained files.
func (m *Manager) Remove(choose Chooser) ([]FileResult, error) {
	results := []FileResult{}
	err := m.withEntries(choose, func(entries []*vault.Entry) error {
		var removed []*events.Event
		intent := events.New(events.Origin{}, events.Custody{Type: events.TypeCustodyStarted, Action: "remove", Files: len(entries)})
		for _, e := range entries {
			result := FileResult{ID: e.ID, Path: events.Text(e.Path), Outcome: outcomeOf(nil, m.Confirm)}
			if state := Original(e); state != Present {
				result.Reason = events.Text(fmt.Sprintf("the original is %s, so this may be the last copy", state))
			}
			results = append(results, result)
			removed = append(removed, entryEvent(e, events.Custody{Type: events.TypeRetainedRemoved}).CausedBy(intent.ID))
		}
		if !m.Confirm || len(entries) == 0 {
			return nil
		}
		if err := m.Journal.Append(intent); err != nil {
			return err
		}
		if err := m.library().Remove(entries); err != nil {
			return err
		}
		return m.Journal.Append(removed...)
	})
	return results, err
}
