package replay

import (
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/projections/listing"
)

// Action is what a restore does to a path.
type Action string

// Actions.
const (
	Create  Action = "create"
	Replace Action = "replace"
	Delete  Action = "delete"
	Adjust  Action = "adjust" // only its mode or time
)

// Change is one step of a plan. From is nil for Create and To is nil for Delete.
type Change struct {
	Path     string
	Action   Action
	From, To *listing.Node
}

// Left is a path that a restore cannot or must not bring back to what it was.
type Left struct {
	Path   events.Text `json:"path"`
	Reason string      `json:"reason"`
	Why    events.Skip `json:"code,omitempty"` // if it is something that a point does not hold
}

// Folder is one whose mode and time are set once its contents are in place.
type Folder struct {
	Path     string
	From, To *listing.Node // To is nil for one that keeps the mode that it has
}

// Plan is the way from one tree to another. Its lists have each folder before what it holds.
type Plan struct {
	Changes []Change
	Folders []Folder
	Left    []Left // differences that remain
	Skipped []Left // differences in what points never hold, or that the person excluded

	except *listing.Scope
}

// NewPlan plans to make the part of now that is in scope, and not in except,
// the same as then. Nothing that either tree does not hold is touched.
func NewPlan(now, then *listing.Node, scope, except *listing.Scope) *Plan {
	p := &Plan{except: except}
	p.path(listing.Root, present(now), present(then), scope)
	return p
}

func present(n *listing.Node) *listing.Node {
	if n == nil || n.Kind == "" {
		return nil
	}
	return n
}

func (p *Plan) path(path string, now, then *listing.Node, scope *listing.Scope) {
	switch {
	case then != nil && !then.Held() && !then.Lists():
		if now == nil || now.Kind != then.Kind || then.Skipped == Unexamined || !scope.All() ||
			then.Kind == events.File && then.Skipped != events.SkipGit && (now.Size != then.Size || now.Mtime != then.Mtime) {
			p.leave(path, then.Skipped, "the point does not hold it: ")
		}
	case now != nil && !now.Held() && !now.Lists():
		const lead = "no point could return what is there now: "
		if then == nil {
			p.leave(path, now.Skipped, lead)
		} else {
			p.Left = append(p.Left, Left{events.Text(path), lead + Explain(now.Skipped), now.Skipped})
		}
	case then.Lists() && (now == nil || now.Lists()):
		p.folder(path, now, then, scope)
	case !scope.All() && !then.Lists():
		// The chosen paths lay beneath something that was not a folder.
		if now.Lists() {
			p.contents(path, now, nil, scope)
		}
	case now.Lists():
		p.clear(path, now, then)
	case then == nil:
		p.add(path, Delete, now, nil)
	case now == nil:
		p.add(path, Create, nil, then)
	case then.Lists():
		p.folder(path, now, then, scope)
	case now.Kind != then.Kind || now.Hash != then.Hash || now.Target != then.Target || now.Kind == events.Link && now.Mode != then.Mode:
		p.add(path, Replace, now, then)
	case now.Mode != then.Mode || now.Mtime != then.Mtime:
		p.add(path, Adjust, now, then)
	}
}

func (p *Plan) add(path string, action Action, from, to *listing.Node) {
	p.Changes = append(p.Changes, Change{path, action, from, to})
}

// folder plans for a path that was a folder.
func (p *Plan) folder(path string, now, then *listing.Node, scope *listing.Scope) {
	changes, folders := len(p.Changes), len(p.Folders)
	exact := scope.All() && then.Held()
	switch {
	case now == nil:
		p.add(path, Create, nil, then)
	case !now.Lists():
		p.add(path, Replace, now, then)
	case exact && now.Mode != then.Mode:
		p.add(path, Adjust, now, then)
	}
	own := len(p.Changes)
	p.Folders = append(p.Folders, Folder{path, now, then})
	if now.Lists() && !exact {
		p.Folders[folders].To = nil
	}
	if scope.All() && !then.Held() {
		p.leave(path, then.Skipped, "the point holds only part of it: ")
	}
	p.contents(path, now, then, scope)
	if len(p.Changes) == own && (!scope.All() || own == changes && now.Mtime == then.Mtime) {
		p.Changes = p.Changes[:changes]
		p.Folders = slices.Delete(p.Folders, folders, folders+1)
	}
}

// clear plans for a folder where there was none. It stays if anything in it must.
func (p *Plan) clear(path string, now, then *listing.Node) {
	at, left := len(p.Changes), len(p.Left)+len(p.Skipped)
	if p.add(path, Replace, now, then); then == nil {
		p.Changes[at].Action = Delete
	}
	p.Folders = append(p.Folders, Folder{path, now, nil})
	p.contents(path, now, nil, listing.Everything())
	if len(p.Left)+len(p.Skipped) > left || !now.Held() {
		p.Changes = slices.Delete(p.Changes, at, at+1)
		if then != nil {
			p.Left = append(p.Left, Left{Path: events.Text(path), Reason: "a folder that cannot be removed is in its place"})
		}
	}
}

func (p *Plan) contents(dir string, now, then *listing.Node, scope *listing.Scope) {
	partial := then != nil && !then.Held()
	listing.Pair(now, then, scope, func(name string, a, b *listing.Node) {
		switch path := listing.Join(dir, name); {
		case p.except.Covers(path):
			p.Skipped = append(p.Skipped, Left{Path: events.Text(path), Reason: "excluded"})
		case b == nil && partial:
			if !scope.All() {
				p.leave(path, events.SkipPending, "the point does not hold it: ")
			}
		case !same(a, b) && splitsDatabase(name, now, then):
			p.Left = append(p.Left, Left{Path: events.Text(path), Reason: "it is part of a database that cannot be returned whole"})
		default:
			p.path(path, a, b, scope.Child(name))
		}
	})
}

func same(a, b *listing.Node) bool {
	return a != nil && b != nil && a.Kind == b.Kind && a.Hash == b.Hash
}

func (p *Plan) leave(path string, why events.Skip, lead string) {
	left := Left{events.Text(path), lead + Explain(why), why}
	if expendable(why) || why == events.SkipForgotten {
		left.Reason = Explain(why)
		p.Skipped = append(p.Skipped, left)
	} else {
		p.Left = append(p.Left, left)
	}
}

// LeftOut returns the paths that a tree knows of and does not hold, of which there are count.
func LeftOut(tree *listing.Node, count int) (left []Left) {
	// Level by level, because most are near the top and the rest need then not be read.
	type folder struct {
		path string
		node *listing.Node
	}
	for queue := []folder{{listing.Root, tree}}; len(queue) > 0 && len(left) < count; queue = queue[1:] {
		for n := range queue[0].node.Marked(listing.LeftOut) {
			if n.Skipped != "" {
				left = append(left, Left{events.Text(listing.Join(queue[0].path, n.Name)), Explain(n.Skipped), n.Skipped})
			}
			if n.Dir != nil {
				queue = append(queue, folder{listing.Join(queue[0].path, n.Name), n})
			}
		}
	}
	return left
}

// Explain says why a point leaves a path out.
func Explain(why events.Skip) string {
	switch why {
	case events.SkipGit:
		return "git's own data is never captured or changed"
	case events.SkipOurs:
		return "wakebook's own data is never captured"
	case events.SkipRegenerable:
		return "a folder that tools can make again is never captured"
	case events.SkipSpecial:
		return "pipes, sockets and devices are never captured"
	case events.SkipTooLarge:
		return "it is over the size limit (points.maxFileBytes)"
	case events.SkipUnreadable:
		return "it could not be read"
	case events.SkipUnstable:
		return "it kept changing while it was read"
	case events.SkipNoSpace:
		return "the store had no room (points.minFreeBytes, points.maxStoreBytes)"
	case events.SkipPending:
		return "the capture had not reached it"
	case events.SkipForgotten:
		return "its content has been forgotten (wakebook forget)"
	case Unexamined:
		return "it was not examined then, and changed around that time; choose a whole point"
	}
	return string(why)
}

// sidecars are the endings of the files that SQLite keeps beside a database.
var sidecars = [...]string{"-wal", "-shm", "-journal"}

// Database returns the names of the files that would make one database with name.
func Database(name string) [1 + len(sidecars)]string {
	for _, ending := range sidecars {
		name = strings.TrimSuffix(name, ending)
	}
	return [...]string{name, name + sidecars[0], name + sidecars[1], name + sidecars[2]}
}

// splitsDatabase reports whether name is a held file that belongs with one that is not held.
func splitsDatabase(name string, now, then *listing.Node) bool {
	for _, dir := range [...]*listing.Node{now, then} {
		if n := dir.Child(name); n != nil && (n.Kind != events.File || !n.Held()) {
			return false
		}
	}
	for _, member := range Database(name) {
		for _, dir := range [...]*listing.Node{now, then} {
			if n := dir.Child(member); n != nil && n.Kind == events.File && !n.Held() {
				return true
			}
		}
	}
	return false
}

// WithDatabases adds to paths the files that must be restored along with them.
// isFile says whether a path is a file, at the point or now.
func WithDatabases(paths []string, isFile func(path string) bool) []string {
	all := slices.Clone(paths)
	seen := make(map[string]bool, len(paths))
	for _, path := range paths {
		seen[path] = true
	}
	for _, path := range paths {
		for _, member := range Database(path) {
			if !seen[member] && isFile(member) && isFile(path) {
				all, seen[member] = append(all, member), true
			}
		}
	}
	return all
}
