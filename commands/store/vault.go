package store

import (
	"errors"

	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/projections"
)

// retained returns the library's entries that the forget is of, and the others.
func (f *forgetting) retained() (aimed, others []*vault.Entry, problems []error) {
	entries, problems := vault.Library{Journal: f.j}.Entries()
	moves := map[string]string{}
	if f.target.Path != "" && len(entries) > 0 {
		views := projections.Open(f.j)
		defer views.Close()
		var err error
		if moves, err = views.Moves(); err != nil {
			problems = append(problems, err)
		}
	}
	for _, e := range entries {
		under := func(root string) bool {
			return f.target.Path != "" && root != "" && workspace.Within(f.target.Path, workspace.Abs(root, string(e.Path)))
		}
		if under(string(e.Workspace)) || under(moves[string(e.Workspace)]) || f.target.Path == "" && f.stubs.forgets(e.Session) {
			aimed = append(aimed, e)
		} else {
			others = append(others, e)
		}
	}
	return aimed, others, problems
}

func (f *forgetting) hasRetained() bool {
	aimed, _, _ := f.retained()
	return len(aimed) > 0
}

// clearVault erases the retained files of the forgotten path or session, and the session's
// archived and recycled copies. In a preview it counts them.
func (f *forgetting) clearVault() error {
	if f.target.Event != 0 {
		return nil
	}
	aimed, others, problems := f.retained()
	sums := map[string]bool{}
	for _, e := range aimed {
		sums[e.SHA256] = e.Size > 0
	}
	for _, e := range others {
		if sums[e.SHA256] && f.target.Path != "" {
			f.Shared = union(f.Shared, []string{workspace.Abs(string(e.Workspace), string(e.Path))})
		}
	}
	if f.Retained = len(aimed); len(problems) > 0 {
		f.Damaged = union(f.Damaged, []string{"retained"})
	}
	var err error
	if f.target.Path == "" {
		copies, problems := vault.Copies(f.j, vault.Archived, vault.Pending, vault.Recycled)
		if len(problems) > 0 {
			f.Damaged = union(f.Damaged, []string{"sessions"})
		}
		for _, held := range copies {
			if !f.stubs.forgets(held.Session) {
				continue
			}
			if f.Conversations++; f.intent != nil {
				err = errors.Join(err, held.Drop())
			}
		}
	}
	if f.intent == nil {
		return nil
	}
	library := vault.Library{Journal: f.j}
	if err = errors.Join(err, library.Erase(aimed, others)); err == nil && f.holdsVault {
		err = errors.Join(vault.Tidy(f.j), library.Remove(nil)) // what a killed command left
	}
	return err
}
