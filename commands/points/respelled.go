package points

import (
	"wakebook/commands/workspace"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// respelled returns the paths to delete whose place an interrupted attempt has already filled. On a disk
// that ignores case, deleting "readme" again would delete the "README" that has just been brought back.
func (c *committer) respelled() *listing.Scope {
	taken := listing.NewScope()
	if !c.recovered {
		return taken
	}
	created := map[string]replay.Change{}
	c.staged(func(change replay.Change, _ string, top bool) {
		if top && change.From == nil {
			created[workspace.Fold(change.Path)] = change
		}
	})
	for _, change := range c.plan.Changes {
		twin, ok := created[workspace.Fold(change.Path)]
		if !ok || change.To != nil {
			continue
		}
		_ = in(c.cursor, change.Path, func(dir *workspace.Dir, name string) error { // what cannot be examined is not deleted either
			if !c.placed(dir, twin) {
				return nil
			}
			_, twinName := listing.Split(twin.Path)
			old, err := dir.Lstat(name)
			if now, _ := dir.Lstat(twinName); err == nil && now.Inode == old.Inode {
				taken.Add(change.Path)
			}
			return nil
		})
	}
	return taken
}
