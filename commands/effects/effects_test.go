package effects

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func posixEnv() Env { return Env{Dir: "/work/app", Home: "/home/dev", Temp: "/tmp"} }

func analyzeShell(command string) *Result {
	return Analyze(Call{Kind: Shell, Command: command}, posixEnv())
}

// spelt lists targets as text: "!" marks one that is destroyed and "~" a pattern.
func spelt(targets []Target, dir string) string {
	var words []string
	for _, t := range targets {
		text := filepath.ToSlash(strings.TrimPrefix(t.Path, dir))
		if t.Pattern {
			text = "~" + text
		}
		if t.Destroys {
			text = "!" + text
		}
		words = append(words, text)
	}
	return strings.Join(words, " ")
}

func TestShellReadOnly(t *testing.T) {
	for _, command := range []string{
		"", "ls -la", "cat a | grep b | sort | uniq -c", "sed -n 1,20p a.go", "nl -ba a | sed -n '3,9p'", "find . -name '*.go' | xargs wc -l",
		"git status; git diff HEAD~1; git log -p; git branch -a; git stash list", "grep -rn x . 2>/dev/null", "cd src && pwd", "echo $(date) >&2",
		"awk '{print $1}' a", "jq . a.json", "curl -s https://example.com", "for f in *.go; do head -1 $f; done", "bash -c 'ls'", "tar tf a.tar",
	} {
		if !analyzeShell(command).ReadOnly() {
			t.Errorf("%q only reads", command)
		}
	}
	for _, command := range []string{
		"make", "./ls", "ls > a", "ls $(touch a)", "cat <<E\n`touch a`\nE", "sed -i s/a/b/ a", "sed 'w out' a", "sed '1e make' a", "sort -o a a", "uniq a b",
		"find . -delete", "find . -exec make \\;", "find . -fprint a", "awk '{print > $1}' a", "awk 'BEGIN{system(\"make\")}'", "git commit", "git stash",
		"git branch new", "git diff --output=a", "git -c core.pager=make log", "curl -O https://example.com/a", "python3 -c 'print(1)'", "$CMD",
		"ls; echo 'unclosed", "tee a", "xargs make", "rg --pre make x", "yq -i . a.yaml", "tree -o a", "source a.sh", "PAGER=make; eval $PAGER", "tar xf a.tar",
	} {
		if analyzeShell(command).ReadOnly() {
			t.Errorf("%q may write", command)
		}
	}
}

func TestShellTargets(t *testing.T) {
	for command, want := range map[string]string{
		"echo a > x; echo b >> y":                       "!x y",
		"cd src && rm -r old ../top":                    "!src/old !top",
		"(cd src; touch a); touch b":                    "src/a b",
		"mv a b; cp c d/":                               "!a !b !d/c",
		"for n in 1 2; do mkdir d$n; done":              "d1 d2",
		"f() { rm \"$1\"; }; f 'a b'":                   "!a b",
		"x=a.txt; touch ${x%.txt}.{c,h}":                "a.c a.h",
		"rm *.o; rm '*.a'":                              "!~*.o !*.a",
		"find src -name '*.o' -delete":                  "!~src/**/*.o",
		"find . | grep '\\.py[co]$' | xargs rm":         "!~**/*.pyc !~**/*.pyo",
		"rm $UNKNOWN ~/a >/dev/null":                    "!/home/dev/a",
		"sudo env A=1 sh -c 'chmod +x run'":             "run",
		"git checkout -- a; git checkout main":          "!a",
		"python3 -c \"open('a', 'w'); open('b')\"":      "!a",
		"cat > notes <<'E'\nrm everything\nE":           "!notes",
		"apply_patch <<'E'\n*** Add File: new\n+x\nE":   "!new",
		"ssh host rm a; docker run image rm /work/file": "",
	} {
		if got := spelt(analyzeShell(command).Targets(), "/work/app/"); got != want {
			t.Errorf("%q: got %q, want %q", command, got, want)
		}
	}
}

func TestTargetsOnADisk(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.o", ".b.o", "sub/c.o"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cases := map[string]string{
		"rm *.o":                     "!a.o",
		"find . -name '*.o' -delete": "!.b.o !a.o !sub/c.o",
		"cp a.o sub":                 "!sub/a.o",
		"git checkout sub":           "!sub",
		"cd missing; rm a.o":         "!a.o",
	}
	if os.Symlink("a.o", filepath.Join(dir, "link")) == nil {
		cases["echo > link"], cases["rm link"] = "!link !a.o", "!link"
	}
	for command, want := range cases {
		if got := spelt(Analyze(Call{Kind: Shell, Command: command}, LocalEnv(dir)).Targets(), dir+string(filepath.Separator)); got != want {
			t.Errorf("%q: got %q, want %q", command, got, want)
		}
	}
}

func TestToolResults(t *testing.T) {
	patch := "*** Begin Patch\n*** Update File: a\n*** Move to: b\n+secret\n*** Delete File: c\n*** End Patch"
	for _, c := range []struct {
		call              Call
		readOnly, bounded bool
		targets, preview  string
	}{
		{Call{Kind: Read, Path: "a"}, true, true, "", ""},
		{Call{Kind: Grep, Pattern: "x"}, true, true, "", ""},
		{Call{Kind: Write, Path: "a"}, false, true, "!a", ""},
		{Call{Kind: Edit}, false, false, "", ""},
		{Call{Kind: Other, Tool: "deploy"}, false, false, "", ""},
		{Call{Kind: Patch, Command: patch}, false, true, "!a !b !c", "*** Update File: a\n*** Move to: b\n*** Delete File: c"},
		{Call{Kind: Argv, Args: []string{"rm", "a b", "*"}}, false, false, "!a b !*", "rm 'a b' '*'"},
	} {
		r := Analyze(c.call, posixEnv())
		if got := spelt(r.Targets(), "/work/app/"); r.ReadOnly() != c.readOnly || r.Bounded() != c.bounded || got != c.targets || Preview(c.call) != c.preview {
			t.Errorf("%+v: read-only %t, bounded %t, targets %q, preview %q", c.call, r.ReadOnly(), r.Bounded(), got, Preview(c.call))
		}
	}
}

func TestReadsDirsAndBackground(t *testing.T) {
	r := analyzeShell("cat a a b; cd web && npm run dev &")
	if !slices.Equal(r.Reads(), []string{"/work/app/a", "/work/app/b"}) || !slices.Equal(r.Dirs(), []string{"/work/app/web"}) || !r.Background() {
		t.Errorf("reads %q, dirs %q, background %t", r.Reads(), r.Dirs(), r.Background())
	}
	if analyzeShell("make && make test").Background() {
		t.Error("&& leaves no job running")
	}
}

func TestPreviewDropsBodies(t *testing.T) {
	for _, c := range []Call{
		{Kind: Shell, Command: "before <<E > a\nBODY\nE\nafter"},
		{Kind: Shell, Command: "before <<-'E'\n\tBODY\n\tE\nafter"},
		{Kind: Shell, Command: "before <<A <<B\nBODY\nA\nBODY\nB\nafter"},
		{Kind: Shell, Command: "before <<< 'BODY\nBODY'; after"},
		{Kind: Shell, Command: "before \"$(cat <<'E'\nBODY\nE\n)\"; after"},
		{Kind: Shell, Command: "before; bash -c 'cat <<E\nBODY\nE\n'; after"},
		{Kind: Shell, Command: "before <<E\nBODY\nE\nafter 'unclosed"},
		{Kind: Shell, Command: "before; after <<E\nBODY"},
		{Kind: Shell, Command: "before <<E\n" + strings.Repeat("BODY\n", 1<<15) + "E\nafter"},
		{Kind: Shell, Command: "before '1 << shift'\nafter"},
		{Kind: PowerShell, Command: "before @'\nBODY\n'@ | after"},
		{Kind: Argv, Args: []string{"before", "-c", "cat <<E\nBODY\nE\nafter"}},
	} {
		if got := Preview(c); strings.Contains(got, "BODY") || !strings.Contains(got, "before") || !strings.Contains(got, "after") {
			t.Errorf("%.80q %q: got %.200q", c.Command, c.Args, got)
		}
	}
}

func TestWindowsPathSpellings(t *testing.T) {
	env := Env{Windows: true}
	for text, want := range map[string]string{
		`a/b\..\c`:               `C:\app\a\c`,
		`\top`:                   `C:\top`,
		`c:sub`:                  `C:\app\sub`,
		`D:sub`:                  `D:\sub`,
		`name .`:                 `C:\app\name`,
		`name:stream`:            `C:\app\name`,
		`GIT~1\config`:           `C:\app\.git\config`,
		`\\?\D:\a`:               `D:\a`,
		`\\?\UNC\host\share\a`:   `\\host\share\a`,
		`\\host\share\..\..\a`:   `\\host\share\a`,
		`\\127.0.0.1\d$\a`:       `d:\a`,
		`sub\nul`:                `\\.\NUL`,
		`\\.\PhysicalDrive0`:     `\\.\PhysicalDrive0`,
		`C:\..\..\Windows\.\a\\`: `C:\Windows\a`,
	} {
		if got := env.Abs(`C:\app`, text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// FuzzShell holds that any script is analysed, that its targets are clean absolute paths, and that a call with
// targets is never read-only.
func FuzzShell(f *testing.F) {
	for _, seed := range []string{
		"cd a && rm -rf ../{b,c}/* > d", "f() { eval \"$1\"; }; f 'mv a b'", "cat <<E | sh\n$(ls)\nE", "find . -regex '.*\\(a\\|b\\)' -exec cp {} x \\;",
		"python3 -c '[os.remove(f) for f in glob.glob(\"*\")]'", "node -e 'fs.rmSync(`${a}/b`)'", "sed -e 's/a/b/w c' -i d", "awk '{print > \"a\"}'",
		"a=(1 2); echo ${a[1]:-x} ${b/c/d} ${!e} | xargs -I{} tee {}", "docker run -v a:/b c rm /b/d", "git -c alias.x='!rm a' x", "curl -d @a -o b c",
	} {
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, command string, windows bool) {
		env := posixEnv()
		if windows {
			env = Env{Windows: true, Dir: `C:\app`, Home: `C:\Users\dev`, Temp: `C:\Temp`}
		}
		r := Analyze(Call{Kind: Shell, Command: command}, env)
		for _, target := range r.Targets() {
			if root, names := env.Split(target.Path); root == "" || slices.Contains(names, "..") || r.ReadOnly() {
				t.Errorf("target %q of a call whose ReadOnly is %t", target.Path, r.ReadOnly())
			}
		}
		Preview(r.call)
	})
}
