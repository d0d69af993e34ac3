package clitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// offered returns the kind of what the line's last word can become, and then the words.
func (r *rig) offered(line string) (answer []string) {
	r.t.Helper()
	words := strings.Split(line, " ")
	last := len(words) - 1
	for line := range strings.Lines(r.run(append([]string{"complete", "--", ":" + words[last]}, words[:last]...)...)) {
		word, _, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		answer = append(answer, word)
	}
	return answer
}

func TestCompletionFollowsTheCommandLine(t *testing.T) {
	r := newRig(t)
	r.settings("not: [settings")
	for line, want := range map[string]string{
		"resto":                           "words restore",
		"captu":                           "words",
		"--vers":                          "words --version",
		"--json help hygiene pl":          "words plan",
		"--workspace log bac":             "words backup",
		"backup create --at":              "words",
		"restore latest --conf":           "words --confirm --config",
		"restore ":                        "words latest",
		"restore --to dir latest a ":      "files",
		"restore latest --confirm -- --c": "files",
		"restore --to ":                   "folders",
		"restore --to=":                   "folders",
		"export --format=o":               "words --format=ocsf --format=otlp",
		"export --format = o":             "words ocsf otlp",
		"log --since ":                    "words",
		"why a ":                          "words",
		"init --host ":                    "words claude-code codex dsh",
		"hook c":                          "words claude-code codex",
		"settings set guard.mod":          "words guard.mode",
		"run --session s -- ":             "programs",
		"run rm --j":                      "files",
		"unheard-of --":                   "words",
	} {
		if got := strings.Join(r.offered(line), " "); got != want {
			t.Errorf("%q offers %q, want %q", line, got, want)
		}
	}
	r.wantGone(r.store)
}

// Each shell is given its script as the manual says, and then a line. It prints what it would offer.
func TestCompletionInTheRealShells(t *testing.T) {
	for shell, args := range map[string][]string{
		"fish": {"--no-config", "-c", `wakebook completion fish | source; for line in (string split \n $LINES_TYPED); complete --do-complete $line; end`},
		"pwsh": {"-NoProfile", "-Command", `wakebook completion powershell | Out-String | Invoke-Expression
			$env:LINES_TYPED -split "\n" | ForEach-Object { (TabExpansion2 $_ $_.Length).CompletionMatches.CompletionText }`},
		"bash": {"-f", "-c", typeInto, "bash --norc --noprofile", `eval "$(wakebook completion bash)"`},
		"zsh":  {"-f", "-c", typeInto, "zsh -f", `bindkey -e; autoload compinit; compinit -u -D; eval "$(wakebook completion zsh)"`},
	} {
		t.Run(shell, func(t *testing.T) {
			r := newRig(t)
			program := shell
			if args[2] == typeInto {
				program = "zsh"
			}
			_, errShell := exec.LookPath(shell)
			_, errProgram := exec.LookPath(program)
			if (errShell != nil || errProgram != nil) && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" || runtime.GOOS == "windows" {
				t.Skipf("needs %s and %s on Unix; .ci/install-shells installs them", shell, program)
			}
			r.write("notes.txt", "")
			r.write("outer/file", "")
			r.write("outline.txt", "")
			typed := []string{
				"hygie", "guard appr", "restore latest --any", "export --format oc", "export --format=otl", "why note", "log --config=outl",
				"backup create --to oute", "run -- wakebo", "run -- touch ran note",
			}
			want := []string{"hygiene", "approve", "--any-branch", "ocsf", "--format=otlp", "notes.txt", "outline.txt", "outer", "wakebook", "notes.txt"}
			if shell == "pwsh" { // it does not look for a path after "="
				typed, want = slices.Delete(typed, 6, 7), slices.Delete(want, 6, 7)
			}
			r.env = append(r.env, "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"), "TERM=dumb",
				"LINES_TYPED=wakebook "+strings.Join(typed, "\nwakebook "), "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
				"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
			got := r.finish(r.command(program, args...))
			lines := strings.Split(strings.TrimSpace(got.stdout), "\n")
			if len(lines) != len(want) || got.stderr != "" {
				t.Fatalf("want one completion of each line, got %+v", got)
			}
			for i, line := range lines {
				if word, _, _ := strings.Cut(line, "\t"); !strings.HasSuffix(strings.TrimRight(word, "/ \r"), want[i]) {
					t.Errorf("%q became %q, want %q", typed[i], line, want[i])
				}
			}
			r.wantGone("ran")
		})
	}
}

// typeInto is a zsh script that starts the shell $0 on a terminal and runs $1 there. It types each line and a Tab,
// and then goes to the line's start to have the shell echo what it became.
const typeInto = `zmodload zsh/zpty
zpty shell "$0 -i"
zpty -w shell "$1"
for line in ${(f)LINES_TYPED}; do
	zpty -w shell "$line"$'\t\C-aecho >>~/became '
done
zpty -w shell exit
zpty -r shell >/dev/null
cat ~/became`
