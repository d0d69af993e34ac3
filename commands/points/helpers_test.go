package points

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// rig is a store and a workspace.
type rig struct {
	*Keeper
	t       *testing.T
	root    string
	notices []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	base := workspace.Resolve(t.TempDir())
	j, err := journal.Open(filepath.Join(base, "store"))
	must(t, err)
	k, err := NewKeeper(j, policy.Default().Points)
	must(t, err)
	r := &rig{Keeper: k, t: t, root: filepath.Join(base, "project")}
	k.Limits.MinFreeBytes, k.Notify = 0, func(message string) { r.notices = append(r.notices, message) }
	must(t, os.Mkdir(r.root, 0o755))
	return r
}

func (r *rig) path(name string) string { return workspace.Abs(r.root, name) }

func (r *rig) write(name, content string) {
	r.t.Helper()
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	must(r.t, os.WriteFile(r.path(name), []byte(content), 0o644))
}

func (r *rig) wantFile(name, want string) {
	r.t.Helper()
	if got, err := os.ReadFile(r.path(name)); string(got) != want || err != nil {
		r.t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// tick waits until the file system's clock tells earlier changes from later ones.
func tick() { time.Sleep(25 * time.Millisecond) }

// after returns a Request.Stop that turns true when it has been asked n times.
func after(n int) func() bool {
	var asked atomic.Int64
	return func() bool { return asked.Add(1) > int64(n) }
}

// take takes a point, and checks its totals against its tree as the journal alone gives it.
func (r *rig) take(req Request) *Point {
	r.t.Helper()
	w, err := r.Lock(r.root, Forever)
	must(r.t, err)
	defer w.Unlock()
	p, err := w.Take(req)
	must(r.t, err)
	tree, err := replay.Tree(r.Journal.Reader(), p.Event.Seq)
	must(r.t, err)
	d := differ{info: new(events.PointInfo)}
	tree.Walk(listing.Root, func(_ string, n *listing.Node) bool { d.count(n, 1); return true })
	if got := d.info; got.Files != p.Files || got.Bytes != p.Bytes || got.Skipped != p.Skipped || got.Pending != p.Pending {
		r.t.Fatalf("the point says %+v, and its tree has %+v", p.PointInfo, got)
	}
	return p
}

func (r *rig) whole() *Point {
	r.t.Helper()
	return r.take(Request{Reason: events.Snapshot, Whole: true})
}

// restore goes back to p, in place unless told otherwise.
func (r *rig) restore(p *Point, how Restore) *Restored {
	r.t.Helper()
	must(r.t, r.Live.Refresh())
	how.Root, how.Point, how.Confirm = r.root, p.Event.Seq, true
	done, err := r.Restore(how)
	must(r.t, err)
	return done
}

// describe gives the mode and content of everything in dir, and the time of all but folders.
func describe(t *testing.T, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		text := info.Mode().String()
		if info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			text += fmt.Sprintf(" %q %d", content, info.ModTime().UnixNano())
		} else if target, err := os.Readlink(path); err == nil {
			text += fmt.Sprintf(" %q %d", target, info.ModTime().UnixNano())
		}
		tree[filepath.ToSlash(path[len(dir)+1:])] = text
		return nil
	}))
	return tree
}

// wantSame compares two descriptions, apart from the paths that a restore said it left.
func wantSame(t *testing.T, what string, got, want map[string]string, left ...replay.Left) {
	t.Helper()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		excused := slices.ContainsFunc(left, func(l replay.Left) bool {
			return listing.Under(path, string(l.Path)) || listing.Under(string(l.Path), path)
		})
		if got[path] != want[path] && !excused {
			t.Fatalf("%s: %q is %s, want %s; left: %q", what, path, got[path], want[path], left)
		}
	}
}

// spoilPacks overwrites the first object in every pack.
func (r *rig) spoilPacks() {
	r.t.Helper()
	packs, err := filepath.Glob(r.Journal.Path("blobs", "*.pack"))
	must(r.t, err)
	for _, pack := range packs {
		data, err := os.ReadFile(pack)
		must(r.t, err)
		data[0] ^= 0xff
		must(r.t, os.WriteFile(pack, data, 0o600))
	}
}
