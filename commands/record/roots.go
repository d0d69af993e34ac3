package record

import (
	"os"
	"path/filepath"
	"slices"

	"wakebook/commands/effects"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

// maxNamed bounds the bytes of path in one claim. A call that names more is treated as one that may write anywhere.
const maxNamed = 64 << 10

// roots returns the folders that the session works in, its workspace first. A home, drive or share is never one.
func (rec *Recorder) roots() []string {
	roots := []string{rec.origin.Workspace}
	roots = append(roots, workspace.FindRepo(rec.origin.Workspace).Worktrees()...)
	roots = append(roots, rec.home().Grants...)
	for _, root := range rec.settings.Guard.WorkspaceRoots {
		if filepath.IsAbs(root) {
			roots = append(roots, workspace.Resolve(root))
		}
	}
	var kept []string
	for _, root := range roots {
		if !slices.Contains(kept, root) && !workspace.Broad(root) {
			kept = append(kept, root)
		}
	}
	return kept
}

// rootOf returns the folder whose points hold a resolved path, or "" if none
// should. Only the named files are captured in a root that is not the session's own.
func (rec *Recorder) rootOf(path string, roots []string) (root string, own bool) {
	for _, r := range roots {
		if workspace.Within(r, path) && len(r) > len(root) {
			if root = r; r == rec.origin.Workspace {
				break
			}
		}
	}
	if root != "" {
		return root, true
	}
	ws := rec.origin.Workspace
	inBroadWorkspace := workspace.Within(ws, path)
	scratch := workspace.Within(workspace.Resolve(os.TempDir()), path) && (!inBroadWorkspace || filepath.Dir(ws) == ws)
	if scratch || workspace.Broad(path) || workspace.Within(workspace.Resolve(rec.store), path) {
		return "", false
	}
	if project := workspace.Project(path); project != "" {
		return project, inBroadWorkspace
	}
	if inBroadWorkspace {
		return ws, false
	}
	return workspace.Nearest(filepath.Dir(path), workspace.Broad), false
}

// claim is where a call may write in one root, with what only its first point needs.
type claim struct {
	events.Claim
	destroys []string
	bytes    int
}

// claims works out where a call may write.
func (rec *Recorder) claims(r *effects.Result, roots []string) []*claim {
	var claims []*claim
	at := func(path string) (*claim, bool) {
		root, own := rec.rootOf(path, roots)
		if root == "" {
			return nil, false
		}
		i := slices.IndexFunc(claims, func(c *claim) bool { return c.Root == root })
		if i < 0 {
			i, claims = len(claims), append(claims, &claim{Claim: events.Claim{Root: root, Bounded: true}})
		}
		return claims[i], own
	}
	bounded := r.Bounded()
	for _, target := range r.Targets() {
		path := workspace.ResolveParent(target.Path)
		if c, own := at(path); c != nil {
			rel, _ := workspace.Rel(c.Root, path)
			// A program does not always do just what its arguments say, so a shell's root is examined whole.
			c.Bounded = c.Bounded && (bounded || !own)
			// A shell may have put a secret in the name. A point lists the names that files really have, and no others.
			if bounded || rec.redact(rel) == rel || exists(path) {
				c.name(rel, target)
			}
		}
		// Deleting a folder above a root takes the root with it.
		for _, root := range roots {
			if root != path && workspace.Within(path, root) {
				c, _ := at(root)
				c.Bounded = false
				c.name(listing.Root, target)
			}
		}
	}
	if rec.patience == 0 || slices.ContainsFunc(r.Effects, writesAnywhere) {
		for _, dir := range append(r.Dirs(), rec.origin.Workspace) {
			dir = workspace.Resolve(dir)
			if _, own := rec.rootOf(dir, roots); own {
				c, _ := at(dir)
				c.Bounded = false
			}
		}
	}
	noteArrivals(r, claims)
	return claims
}

// noteArrivals marks where a call will put the only copy of something, which an undo must not delete.
func noteArrivals(r *effects.Result, claims []*claim) {
	for _, c := range claims {
		for _, e := range r.Effects {
			if e.Op != effects.OpMove || !e.Dest.Known() || workspace.Within(c.Root, workspace.ResolveParent(e.Path.Abs)) || !e.Path.Glob && !exists(e.Path.Abs) {
				continue
			}
			dest := workspace.ResolveParent(e.Dest.Abs)
			if info, err := os.Lstat(dest); err == nil && info.IsDir() && !e.Path.Glob {
				dest = filepath.Join(dest, filepath.Base(e.Path.Abs))
			}
			if rel, inside := workspace.Rel(c.Root, dest); inside && (e.Path.Glob || !exists(dest)) && len(c.Arrivals) < 100 {
				c.Arrivals = append(c.Arrivals, rel)
			}
		}
		if r.PopsStash() {
			c.Arrivals = []string{listing.Root}
		}
	}
}

// writesAnywhere reports whether an effect may change files that it does not name.
func writesAnywhere(e *effects.Effect) bool {
	switch e.Op {
	case effects.OpRead, effects.OpEnv, effects.OpNetwork, effects.OpIndirect:
		return false
	case effects.OpWrite, effects.OpDelete, effects.OpMove, effects.OpMode:
		return !e.Path.Known()
	}
	return true
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (c *claim) name(rel string, target effects.Target) {
	c.bytes += len(rel)
	switch {
	case c.bytes > maxNamed:
		c.Bounded = c.Bounded && workspace.Broad(c.Root)
	case target.Pattern:
		c.Patterns = append(c.Patterns, rel)
	default:
		c.Paths = append(c.Paths, rel)
	}
	if target.Destroys && !target.Pattern {
		c.destroys = append(c.destroys, rel)
	}
}

// shown returns paths as events spell them: relative inside the workspace, and absolute outside.
func (rec *Recorder) shown(paths []string) []string {
	const maxShown, maxLength = 100, 1024
	var shown []string
	for _, path := range paths[:min(len(paths), maxShown)] {
		rel, inside := workspace.Rel(rec.origin.Workspace, path)
		if !inside {
			// The host may reach the workspace through a link.
			if rel, inside = workspace.Rel(rec.origin.Workspace, workspace.ResolveParent(path)); !inside {
				rel = path
			}
		}
		shown = append(shown, events.Cut(rec.redact(rel), maxLength))
	}
	return shown
}
