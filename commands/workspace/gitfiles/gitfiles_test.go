package gitfiles

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A fixture is a repository made by the real git, which is also the judge of every answer.
type fixture struct {
	testing.TB
	top string
}

func newFixture(t testing.TB, options ...string) fixture {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	f := fixture{t, t.TempDir()}
	f.git(append([]string{"init", "-q"}, options...)...)
	return f
}

func (f fixture) git(args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = f.top, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.top, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("git %v: %v", args, err)
	}
	return strings.TrimSpace(string(out))
}

func (f fixture) write(path, content string) {
	f.Helper()
	path = filepath.Join(f.top, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		f.Fatal(err)
	}
}

// history makes commits whose trees are alike enough to be packed as deltas.
func (f fixture) history(commits int) {
	for i := range 40 {
		f.write(fmt.Sprintf("src/file-%d.txt", i), fmt.Sprintln(i))
	}
	for i := range commits {
		f.write("src/changing.txt", fmt.Sprintln("version", i))
		f.git("add", "-A")
		f.git("commit", "-qm", "change")
	}
}

func TestAgreesWithGit(t *testing.T) {
	for name, c := range map[string]struct{ init, then []string }{
		"loose":          {nil, []string{"status"}},
		"offset deltas":  {nil, []string{"gc", "-q", "--aggressive"}},
		"named deltas":   {nil, []string{"-c", "repack.useDeltaBaseOffset=false", "repack", "-adfq"}},
		"index 3":        {nil, []string{"update-index", "--skip-worktree", "src/file-1.txt"}},
		"index 4":        {nil, []string{"update-index", "--index-version", "4"}},
		"detached":       {nil, []string{"checkout", "-q", "--detach"}},
		"SHA-256 packed": {[]string{"--object-format=sha256"}, []string{"gc", "-q"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.init...)
			f.history(5)
			f.git(c.then...)
			r := Open(f.top)
			defer r.Close()
			index, err := r.Index()
			var listed []string
			for _, e := range index {
				if id, err := r.Committed(e.Path); id != e.ID || err != nil {
					t.Errorf("%s is committed as %x, error %v", e.Path, id, err)
				}
				listed = append(listed, "100644 "+hex.EncodeToString([]byte(e.ID))+" 0\t"+e.Path)
			}
			if want := f.git("ls-files", "--stage"); err != nil || strings.Join(listed, "\n") != want {
				t.Errorf("index %q, error %v; want %q", listed, err, want)
			}
			versions := r.Versions("src/changing.txt", 9)
			if len(versions) != 5 || !r.Names(versions[4], []byte("version 0\r\n")) || r.Names(versions[3], []byte("version 0\n")) {
				t.Errorf("versions %x", versions)
			}
			if !r.Tracks(r.Abs("src")) || r.Tracks(r.Abs("src/file")) {
				t.Error("src is tracked, and src/file is not")
			}
		})
	}
}

func TestSplitIndexIsRefused(t *testing.T) {
	f := newFixture(t)
	f.history(1)
	f.git("update-index", "--split-index")
	if r := Open(f.top); !r.Tracks(r.Abs("anything")) || r.indexErr == nil {
		t.Error("a split index was taken for the whole")
	}
}

func TestIgnoredAgreesWithGit(t *testing.T) {
	f := newFixture(t)
	f.write(".gitignore", "# comment\n*.log\n!keep.log\n/top\nbuild/\ndocs/*.html\n**/gen/out\ndata/**\n!data/keep\na/**/z\n[!a]x\n")
	f.write("sub/.gitignore", "!*.log\r\nlocal\n")
	f.write(".git/info/exclude", "private\nkeep.log\n")
	paths := strings.Fields("a.log keep.log sub/a.log top sub/top build/a build/keep.log sub/build docs/a.html docs/b/a.html gen/out x/gen/out " +
		"data/a data/keep data/d/keep a/z a/b/c/z ax bx local sub/local sub/d/local private plain")
	for _, path := range paths {
		f.write(path, "")
	}
	ignored, r := strings.Fields(f.git("ls-files", "--others", "--ignored", "--exclude-standard")), Open(f.top)
	for _, path := range paths {
		if got := r.Ignored(r.Abs(path), false); got != slices.Contains(ignored, path) {
			t.Errorf("%s: ignored is %t, unlike git", path, got)
		}
	}
}

// FuzzFormats holds that no bytes make a parser panic, or produce more than they can account for.
func FuzzFormats(f *testing.F) {
	repo := newFixture(f)
	repo.write("a/b", "")
	repo.write("a/c", "")
	repo.git("add", "-A")
	for _, version := range []string{"2", "4"} {
		repo.git("update-index", "--index-version", version)
		data, err := os.ReadFile(filepath.Join(repo.top, ".git", "index"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte("\x04\x05\x91\x01\x03\x02ab"))
	f.Add([]byte("a/**/[!b]\n!c/\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, _ := parseIndex(data, sha1.Size, time.Time{}); len(entries) > len(data)/62 {
			t.Errorf("%d entries from %d bytes", len(entries), len(data))
		}
		if out, _ := applyDelta([]byte("base"), data); len(out) > 4*len(data) {
			t.Errorf("%d bytes from a delta of %d", len(out), len(data))
		}
		for _, rule := range parseIgnore(string(data)) {
			rule.matches([]string{"a", "b", "c"})
		}
	})
}
