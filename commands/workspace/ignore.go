package workspace

import (
	"bufio"
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Regenerable says whether a folder's name shows that a tool can make it again.
type Regenerable int

// Answers of RegenerableName.
const (
	Precious  Regenerable = iota
	Always                // whatever git says
	IfIgnored             // some projects keep source under this name
)

// RegenerableName judges a folder by its name.
func RegenerableName(name string) Regenerable {
	switch name {
	case "node_modules", "__pycache__":
		return Always
	case "build", "dist", "target", "out", "obj", "_build", "coverage", "htmlcov", "cmake-build-debug", "cmake-build-release",
		".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".angular", ".gradle", ".build", ".dart_tool", ".stack-work",
		".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".zig-cache", "zig-out", "DerivedData", "bower_components":
		return IfIgnored
	}
	return Precious
}

// RegenerableMarkers are the files that show the folder holding them to be a cache or a virtual environment.
var RegenerableMarkers = [...]string{"CACHEDIR.TAG", "pyvenv.cfg"}

// Ignores asks git whether it ignores folders. It starts git at the first
// question about a repository, and is safe for concurrent use.
type Ignores struct {
	mu     sync.Mutex
	asking map[string]*asker // by the repository's top
}

type asker struct {
	in     io.Writer
	out    *bufio.Reader
	cancel context.CancelFunc
	wait   func() error
}

// IgnoreRules fingerprints the files that decide whether git ignores the folder
// at path. It is zero outside a repository.
func IgnoreRules(path string) uint32 {
	repo := FindRepo(filepath.Dir(path))
	if repo == nil {
		return 0
	}
	files := []string{filepath.Join(repo.dir, "index"), filepath.Join(repo.common, "info", "exclude")}
	Nearest(filepath.Dir(path), func(dir string) bool {
		files = append(files, filepath.Join(dir, ".gitignore"))
		return dir == repo.Top
	})
	h := fnv.New32a()
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(h, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return h.Sum32() | 1
}

// Ignored reports whether git ignores the folder at path and tracks nothing in
// it. If git cannot say, the answer is no.
func (g *Ignores) Ignored(path string) bool {
	repo := FindRepo(filepath.Dir(path))
	if repo == nil {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	a, started := g.asking[repo.Top]
	if !started {
		if g.asking == nil {
			g.asking = map[string]*asker{}
		}
		a = startAsker(repo)
		g.asking[repo.Top] = a
	}
	rel, _ := Rel(repo.Top, path)
	// Git would read such characters as a pattern when it looks for tracked files.
	if a == nil || strings.ContainsAny(rel, `*?[\`) {
		return false
	}
	defer time.AfterFunc(gitPatience, a.cancel).Stop()
	if _, err := io.WriteString(a.in, "./"+rel+"\x00"); err != nil {
		return false
	}
	var fields [4]string // source, line, pattern, path
	for i := range fields {
		var err error
		if fields[i], err = a.out.ReadString(0); err != nil {
			return false
		}
	}
	return fields[2] != "\x00" && !strings.HasPrefix(fields[2], "!")
}

func startAsker(repo *Repo) *asker {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := repo.command(ctx, "check-ignore", "--stdin", "-z", "--verbose", "--non-matching")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if inErr != nil || outErr != nil || cmd.Start() != nil {
		cancel()
		return nil
	}
	return &asker{in: in, out: bufio.NewReader(out), cancel: cancel, wait: cmd.Wait}
}

// IgnoredAmong asks git which of some files, named from the top, any rule ignores, the user's global ones included.
// Unlike Ignores it is not for a hook, and fails if git cannot say.
func (r *Repo) IgnoredAmong(files []string) (map[string]bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := r.command(ctx, "check-ignore", "--stdin", "-z", "--no-index")
	cmd.Stdin = strings.NewReader("./" + strings.Join(files, "\x00./") + "\x00")
	out, err := cmd.Output()
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || ctx.Err() != nil) { // 1 means none
		return nil, fmt.Errorf("git check-ignore in %s: %w", r.Top, err)
	}
	ignored := map[string]bool{}
	for file := range strings.SplitSeq(string(out), "\x00") {
		ignored[strings.TrimPrefix(file, "./")] = true
	}
	return ignored, nil
}

// Close stops the git processes.
func (g *Ignores) Close() {
	for _, a := range g.asking {
		if a != nil {
			a.cancel()
			_ = a.wait() // it was killed
		}
	}
	g.asking = nil
}
