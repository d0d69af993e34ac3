package hygiene

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

// findLinks marks the items that a link leads to, or to a folder of. It reads only the link's own text.
func (s *survey) findLinks() {
	cursor := workspace.NewCursor(s.dir)
	defer cursor.Close()
	seen := map[string]bool{}
	for _, d := range s.folders {
		for i := range d.files {
			if f := &d.files[i]; f.kind == events.Link {
				// A link to a folder that it is itself in says nothing of any one file.
				if to, inside := s.target(cursor, d, f); inside && !seen[to] && !listing.Under(d.path, to) {
					seen[to] = true
					s.markLinked(to, join(d.path, f.name))
				}
			}
		}
	}
}

// target returns the path from the workspace that a link names, if that is beneath its top.
func (s *survey) target(cursor *workspace.Cursor, d *folder, link *file) (to string, inside bool) {
	dir, err := cursor.At(cmp.Or(d.path, "."))
	if err == nil {
		to, err = dir.Readlink(link.name)
	}
	if !filepath.IsAbs(to) {
		to = filepath.Join(s.root, d.path, to)
	}
	to, inside = workspace.Rel(s.root, filepath.Clean(to))
	return to, err == nil && inside && to != "."
}

func (s *survey) markLinked(to, link string) {
	found := &signal{referenced, 30, fmt.Sprintf("the link %q leads to it", link)}
	mark := func(it *item) { it.add(it.Eligible && !it.has(referenced), found) }
	if it := s.item(to); it != nil {
		mark(it)
	}
	i, _ := slices.BinarySearchFunc(s.items, to+"/", func(it *item, rel string) int { return strings.Compare(it.Path, rel) })
	for ; i < len(s.items) && strings.HasPrefix(s.items[i].Path, to+"/"); i++ {
		mark(s.items[i])
	}
}
