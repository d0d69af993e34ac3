package hygiene

import (
	"encoding/binary"
	"hash/fnv"
	"path"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"wakebook/commands/workspace"
	"wakebook/commands/workspace/gitfiles"
	"wakebook/events"
)

// file is one name in a folder that is not itself a folder.
type file struct {
	name        string
	kind        events.Kind
	size, mtime int64
	ctime       int64
	stamp       uint64  // changes whenever its path or its content may have
	why         *signal // protects it
}

// folder is a place that a walk has reached.
type folder struct {
	place
	repos []*index // every repository that may track its files
	files []file   // by name
	subs  []string
}

func (d *folder) search(name string) (int, bool) {
	return sort.Find(len(d.files), func(i int) int { return strings.Compare(name, d.files[i].name) })
}

func (d *folder) find(name string) *file {
	if i, found := d.search(name); found {
		return &d.files[i]
	}
	return nil
}

// hasNamesake reports whether a source file in d differs from f only in its extension.
func (d *folder) hasNamesake(f *file) bool {
	stem := strings.TrimSuffix(f.name, path.Ext(f.name)) + "."
	for i, _ := d.search(stem); i < len(d.files) && strings.HasPrefix(d.files[i].name, stem); i++ {
		if isSourceFile(strings.ToLower(d.files[i].name)) {
			return true
		}
	}
	return false
}

// inParallel calls do for each number below n. Each goroutine has a cursor of its own, and takes runs of
// neighbours, so that it seldom opens a folder twice.
func (s *survey) inParallel(n int, do func(cursor *workspace.Cursor, i int)) {
	workers := runtime.GOMAXPROCS(0)
	stride := max(1, n/(8*workers))
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(n, workers) {
		wg.Go(func() {
			cursor := workspace.NewCursor(s.dir)
			defer cursor.Close()
			for end := 0; end < n; {
				end = int(next.Add(int64(stride)))
				for i := end - stride; i < min(end, n); i++ {
					do(cursor, i)
				}
			}
		})
	}
	wg.Wait()
}

// walk lists the workspace level by level, the managed roots first. Each batch of folders is listed in
// parallel and counted in order, so a bound always falls on the same file.
func (s *survey) walk() {
	const batchSize = 512
	top := new(folder)
	if repo := workspace.GitRoot(s.root); repo != "" && repo != s.root {
		top.repos = []*index{readIndex(s.root, repo)}
		if rel, inside := workspace.Rel(repo, s.root); inside {
			top.place = inherited(rel)
		}
	}
	queues := [2][]*folder{{top}}
	for q := range queues {
		for len(queues[q]) > 0 {
			batch := queues[q][:min(batchSize, len(queues[q]))]
			queues[q] = queues[q][len(batch):]
			s.inParallel(len(batch), func(cursor *workspace.Cursor, i int) { s.list(cursor, batch[i]) })
			for _, d := range batch {
				room := int(min(s.MaxScanFiles-int64(s.files), int64(len(d.files))))
				full := room < len(d.files) || int64(len(s.folders)) > max(s.MaxScanFiles, 100_000)
				d.files, s.files, s.folders = d.files[:room], s.files+room, append(s.folders, d)
				if s.byPath[d.path] = d; full {
					s.hit("maxScanFiles")
					return
				}
				for _, name := range d.subs {
					sub := &folder{place: s.enter(d.place, name), repos: d.repos}
					switch {
					case sub.shut:
						s.byPath[sub.path] = sub
					case int64(strings.Count(sub.path, "/")) >= s.MaxScanDepth:
						s.hit("maxScanDepth")
					case s.manages(sub.path) || s.leadsToRoot(sub.path):
						queues[q] = append(queues[q], sub)
					default:
						queues[1] = append(queues[1], sub)
					}
				}
				d.subs = nil
			}
		}
	}
}

func (s *survey) hit(bound string) {
	if !slices.Contains(s.bounds, bound) {
		s.bounds = append(s.bounds, bound)
	}
}

// list fills in one folder, and sets its protected files apart.
func (s *survey) list(cursor *workspace.Cursor, d *folder) {
	dir, names, err := openListed(cursor, d.path)
	if err != nil {
		d.why, d.shut = byUnseen, true
		s.unreadable.Add(1)
		return
	}
	defer dir.Close()
	if _, isRepo := slices.BinarySearch(names, ".git"); isRepo {
		d.repos = append(slices.Clip(d.repos), readIndex(s.root, workspace.Abs(s.root, d.path)))
	} else if d.path != "" && d.tracking(d.path) == byTracked {
		d.why = byUnknown // a submodule without its repository
	}
	if d.inspect(names); !d.shut && s.isBuildOutput(d) {
		d.why, d.shut = byDependencies, true
	}
	if d.shut {
		return
	}
	d.files = make([]file, len(names))
	var failed atomic.Bool
	s.spread(len(names), func(i int) {
		if info, err := dir.Lstat(names[i]); err == nil {
			d.files[i] = file{name: names[i], kind: info.Kind, size: info.Size, mtime: info.Mtime, ctime: info.Ctime, stamp: stamp(d.path, names[i], info)}
		} else if !workspace.Gone(err) {
			failed.Store(true)
		}
	})
	if failed.Load() { // a file that cannot be looked at is not one that is absent
		d.why, d.shut, d.files = byUnseen, true, nil
		s.unreadable.Add(1)
		return
	}
	d.files = slices.DeleteFunc(d.files, func(f file) bool {
		if f.kind == events.Dir {
			d.subs = append(d.subs, f.name)
		}
		return f.kind == events.Dir || f.kind == ""
	})
	s.spread(len(d.files), func(i int) {
		f := &d.files[i]
		f.why = s.protection(d, f, join(d.path, f.name))
	})
}

// wideFolder is how many of one folder's files are work enough for a goroutine.
const wideFolder = 2048

// spread calls do for each of a folder's n files, in parallel if they are many.
func (s *survey) spread(n int, do func(i int)) {
	if n > wideFolder {
		s.inParallel(n, func(_ *workspace.Cursor, i int) { do(i) })
		return
	}
	for i := range n {
		do(i)
	}
}

// openListed opens a folder anew, because an open one can be listed only once.
func openListed(cursor *workspace.Cursor, at string) (*workspace.Dir, []string, error) {
	parent, err := cursor.At(path.Dir(at))
	if err != nil {
		return nil, nil, err
	}
	dir, err := parent.Sub(path.Base(at))
	if err != nil {
		return nil, nil, err
	}
	names, err := dir.Names()
	if err != nil {
		dir.Close()
	}
	return dir, names, err
}

// isBuildOutput reports whether a folder is named as build output is, git ignores it, and no setting asks for it.
func (s *survey) isBuildOutput(d *folder) bool {
	if len(d.repos) == 0 || workspace.RegenerableName(path.Base(d.path)) != workspace.IfIgnored || s.leadsToRoot(d.path) || d.scratch {
		return false
	}
	abs := workspace.Abs(s.root, d.path)
	top := workspace.GitRoot(abs)
	return top != "" && top != abs && gitfiles.Open(top).Ignored(abs, true)
}

func stamp(dir, name string, info workspace.Info) uint64 {
	var buf [256]byte
	b := append(append(append(buf[:0], dir...), '/'), name...)
	for _, n := range [...]uint64{uint64(info.Size), uint64(info.Mtime), uint64(info.Ctime), info.Inode} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	h := fnv.New64a()
	h.Write(b)
	return h.Sum64()
}
