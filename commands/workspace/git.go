package workspace

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// gitPatience bounds each question put to git, which a hook cannot wait long for.
const gitPatience = 2 * time.Second

// Repo is a git repository, as seen from one of its working trees. It is only ever read.
type Repo struct {
	Top    string
	dir    string // this working tree's own state
	common string // what all working trees share
}

// GitRoot returns the top of the working tree that holds dir, or "".
func GitRoot(dir string) string {
	return Nearest(dir, func(dir string) bool { return exists(filepath.Join(dir, ".git")) })
}

// FindRepo returns the repository that holds dir, or nil.
func FindRepo(dir string) *Repo {
	top := GitRoot(dir)
	if top == "" {
		return nil
	}
	r := &Repo{Top: top, dir: filepath.Join(top, ".git")}
	if link, ok := strings.CutPrefix(readLine(r.dir), "gitdir: "); ok {
		r.dir = from(top, link)
	}
	r.common = r.dir
	if link := readLine(filepath.Join(r.dir, "commondir")); link != "" {
		r.common = from(r.dir, link)
	}
	return r
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// readTail returns up to the last limit bytes of a regular file, or nothing.
func readTail(path string, limit int64) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data := make([]byte, min(limit, info.Size()))
	n, _ := f.ReadAt(data, info.Size()-int64(len(data)))
	return data[:n]
}

func readLine(path string) string { return strings.TrimSpace(string(readTail(path, 4096))) }

// Head returns the commit and branch that are checked out. Either may be empty.
func (r *Repo) Head() (commit, branch string) {
	if r == nil {
		return "", ""
	}
	head := readLine(filepath.Join(r.dir, "HEAD"))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	switch {
	case !symbolic:
		return objectName(head), ""
	case ref == "refs/heads/.invalid": // the reftable format, which only git reads
		ref, commit = r.answer("symbolic-ref", "-q", "HEAD"), r.answer("rev-parse", "-q", "--verify", "HEAD")
	case filepath.IsLocal(ref):
		if commit = readLine(filepath.Join(r.common, ref)); commit == "" {
			packed := readTail(filepath.Join(r.common, "packed-refs"), 64<<20)
			if end := bytes.Index(packed, []byte(" "+ref+"\n")); end > 0 {
				commit = string(packed[bytes.LastIndexByte(packed[:end], '\n')+1 : end])
			}
		}
	}
	return objectName(commit), strings.TrimPrefix(ref, "refs/heads/")
}

func objectName(text string) string {
	if (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == "" {
		return text
	}
	return ""
}

// Busy names the merge, rebase or similar that is under way, if any is.
func (r *Repo) Busy() string {
	for _, op := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if r != nil && exists(filepath.Join(r.dir, op[0])) {
			return op[1]
		}
	}
	return ""
}

// Worktrees returns the tops of all the repository's working trees.
func (r *Repo) Worktrees() []string {
	if r == nil {
		return nil
	}
	tops := []string{r.Top}
	if r.common != r.dir && filepath.Base(r.common) == ".git" {
		tops = append(tops, Resolve(filepath.Dir(r.common)))
	}
	entries, _ := os.ReadDir(filepath.Join(r.common, "worktrees"))
	for _, entry := range entries {
		state := filepath.Join(r.common, "worktrees", entry.Name())
		// Both ends must agree: one file in the repository cannot claim a folder.
		top := filepath.Dir(from(state, readLine(filepath.Join(state, "gitdir"))))
		if other := FindRepo(top); other != nil && other.Top == top && Resolve(other.dir) == Resolve(state) {
			tops = append(tops, Resolve(top))
		}
	}
	slices.Sort(tops)
	return slices.Compact(tops)
}

// command prepares a git command that neither writes nor starts the repository's own helpers.
func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "protocol.allow=never"}, args...)...)
	cmd.Dir = r.Top
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_CONFIG")
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_FLUSH=1")
	return cmd
}

func (r *Repo) output(args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	return r.command(ctx, args...).Output()
}

func (r *Repo) answer(args ...string) string {
	out, _ := r.output(args...)
	return strings.TrimSpace(string(out))
}
