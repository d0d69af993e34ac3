package store

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"wakebook/commands/points"
	"wakebook/commands/workspace"
	"wakebook/events"
)

// archived is a file that a hygiene run set out to put in a quarantine.
type archived struct {
	root, archive string // as the run had them, apart from later moves of the workspace
	run           events.ID
	path          string
	hash          events.Hash
}

// inStore returns the copy's path from the store's top, if the run used the default quarantine. The store may have moved since.
func (a *archived) inStore() string {
	return path.Join(points.QuarantineFolder, filepath.Base(a.archive), a.run.String(), a.path)
}

// recorded returns where the run put the copy.
func (a *archived) recorded() string {
	dir := a.archive
	if !filepath.IsAbs(dir) {
		dir = workspace.Abs(a.root, dir)
	}
	return workspace.Abs(dir, a.run.String()+"/"+a.path)
}

// quarantined reports whether a quarantine has a file from at or beneath the forgotten path.
func (f *forgetting) quarantined() bool {
	for i := range f.h.archived {
		if a := &f.h.archived[i]; f.aimsAt(a) && (exists(f.j.Path(a.inStore())) || exists(a.recorded())) {
			return true
		}
	}
	return false
}

func (f *forgetting) aimsAt(a *archived) bool {
	return f.target.Path != "" && workspace.Within(f.target.Path, workspace.Abs(a.root, a.path))
}

// clearQuarantine erases the store's quarantined copies of the forgotten path, or in a preview counts them.
// It names the copies that stay: those outside the store, and those of chosen content from other paths.
func (f *forgetting) clearQuarantine() error {
	chosen := map[events.Hash]bool{} // of the archived contents
	for i := range f.h.archived {
		chosen[f.h.archived[i].hash] = false
	}
	for c := range f.eachChosen {
		if _, archived := chosen[c.hash]; archived {
			chosen[c.hash] = c.size > 0
		}
	}
	store := workspace.Resolve(f.j.Path())
	for i := range f.h.archived {
		a := &f.h.archived[i]
		aimed := f.aimsAt(a)
		if !aimed && !chosen[a.hash] {
			continue
		}
		own := workspace.Abs(store, a.inStore())
		for _, file := range union([]string{own}, []string{a.recorded()}) {
			rel, inside := workspace.Rel(store, file)
			switch there := exists(file); {
			case there && aimed && inside:
				f.Quarantined++
			case there:
				f.Archives = append(f.Archives, file)
			}
			if aimed && inside && f.intent != nil {
				if err := eraseCopy(store, strings.Split(rel, "/"), points.TempName(a.run.String())); err != nil {
					return fmt.Errorf("erase %s: %w", file, err)
				}
			}
		}
	}
	f.Archives = union(f.Archives, nil)
	return nil
}

// eraseCopy removes a file beneath top, and the half-written one that a killed run may have left beside it. It follows no link.
func eraseCopy(top string, names []string, temp string) error {
	dir, err := workspace.OpenDir(top)
	for _, name := range names[:len(names)-1] {
		if err == nil {
			parent := dir
			dir, err = parent.Sub(name)
			parent.Close()
		}
	}
	if workspace.Gone(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	for _, name := range [...]string{names[len(names)-1], temp} {
		if failure := dir.Remove(name, false); !workspace.Gone(failure) {
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, dir.Sync())
}
