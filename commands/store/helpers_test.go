package store

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"wakebook/commands/points"
	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
	"wakebook/projections/listing"
	"wakebook/replay"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// world is a store with one workspace, whose points can be taken in the past.
type world struct {
	*testing.T
	j      *journal.Journal
	root   string
	limits policy.Points
	taken  []uint64
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	base := must(filepath.EvalSymlinks(t.TempDir()))
	w := &world{T: t, j: must(journal.Open(filepath.Join(base, "store"))), root: filepath.Join(base, "project"), limits: policy.Default().Points}
	check(os.Mkdir(w.root, 0o755))
	return w
}

// noise returns seeded bytes that do not compress.
func noise(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return string(data)
}

func (w *world) path(name string) string { return filepath.Join(w.root, filepath.FromSlash(name)) }

func (w *world) write(name, content string) {
	check(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	check(os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) keeper() *points.Keeper { return must(points.NewKeeper(w.j, w.limits)) }

// take records a point as if it had been taken some time ago.
func (w *world) take(age time.Duration, req points.Request) *points.Point {
	locked := must(w.keeper().Lock(w.root, points.Forever))
	defer locked.Unlock()
	req.Whole = len(req.Named) == 0
	p := must(locked.Capture(req))
	p.Event.Time = events.TimeOf(time.Now().Add(-age))
	check(locked.Commit([]*points.Point{p}))
	w.taken = append(w.taken, p.Event.Seq)
	return p
}

// step writes a file and takes a point.
func (w *world) step(age time.Duration, name, content string, req points.Request) {
	w.write(name, content)
	w.take(age, req)
}

func in(session string) points.Request {
	return points.Request{Origin: events.Origin{Host: "host", Session: session}}
}

func (w *world) gc() Collected {
	w.Helper()
	preview := must(GC{Limits: w.limits, DryRun: true}.Run(w.j))
	done := must(GC{Limits: w.limits}.Run(w.j))
	if preview.Points != done.Points || preview.Contents != done.Contents || preview.Paused != done.Paused {
		w.Errorf("the dry run said %+v, and gc did %+v", preview, done)
	}
	return done
}

// expired returns the places in taken of the points that events say have expired.
func (w *world) expired() (places []int) {
	check(w.j.Reader().After(journal.Cursor{}, func(e *events.Event, _ *journal.Record) error {
		expired, _ := events.As[events.PointsExpired](e)
		for _, r := range expired.Ranges {
			for i, seq := range w.taken {
				if r.First <= seq && seq <= r.Last {
					places = append(places, i)
				}
			}
		}
		return nil
	}))
	slices.Sort(places)
	return slices.Compact(places)
}

// holdings returns the files of a point as a restore would find them, apart from forgotten ones, and whether any is lost.
func (w *world) holdings(seq uint64) (files map[string]string, lost bool) {
	state := w.keeper().Live
	forgotten := listing.NewScope(state.Forgotten(w.root, seq)...)
	store := blobs.Open(w.j)
	defer store.Close()
	files, reader := map[string]string{}, store.Reader()
	must(replay.At(w.j.Reader(), seq, state.Workspace(w.root).PointSeq)).Root.Walk(listing.Root, func(path string, n *listing.Node) bool {
		if n.Kind == events.File && n.Held() && !forgotten.Covers(path) {
			var content bytes.Buffer
			err := reader.Copy(&content, blobs.Of(&n.State))
			files[path], lost = content.String(), lost || err != nil
		}
		return true
	})
	return files, lost
}

// wantExpired checks that just those points have expired, that all others have their content, and that the store verifies.
func (w *world) wantExpired(want ...int) {
	w.Helper()
	if got := w.expired(); !slices.Equal(got, want) {
		w.Fatalf("points %v expired, want %v", got, want)
	}
	for i, seq := range w.taken {
		if _, lost := w.holdings(seq); lost && !slices.Contains(want, i) {
			w.Fatalf("point %d has not expired, and lacks content", i)
		}
	}
	if found := must(Verification{Content: true}.Run(w.j)); len(found.Problems) > 0 {
		w.Fatalf("verify found %+v", found.Problems)
	}
}

// stores reports whether the packs hold some noise, which does not compress.
func (w *world) stores(content string) (found bool) {
	check(filepath.WalkDir(w.j.Path("blobs"), func(path string, entry fs.DirEntry, err error) error {
		found = found || err == nil && !entry.IsDir() && bytes.Contains(must(os.ReadFile(path)), []byte(content))
		return err
	}))
	return found
}

// files returns the content of the regular files beneath dir.
func files(dir string) map[string]string {
	found := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			found[path] = string(must(os.ReadFile(filepath.Join(dir, path))))
		}
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		check(err)
	}
	return found
}
