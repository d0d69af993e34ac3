package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

// auditRow is a line of a guard audit file.
type auditRow struct {
	ID       string   `json:"id"`
	Time     string   `json:"ts"`
	Op       string   `json:"op"`
	Call     string   `json:"callId"`
	Decision string   `json:"decision"`
	Status   string   `json:"status"`
	Risk     string   `json:"risk"`
	Policy   string   `json:"policyVersion"`
	Cwd      string   `json:"cwd"`
	Hash     string   `json:"commandSha256"`
	Preview  string   `json:"commandPreview"`
	Targets  []string `json:"targets"`
	Findings []string `json:"findingIds"`
}

// A fact is what a summary needs of a row.
type fact struct {
	at       time.Time
	decision string
	findings []string
}

// The rows span auditDays from auditStart.
const (
	auditStart = "2026-03-01T00:00:00Z"
	auditDays  = 180
	timeLayout = "2006-01-02T15:04:05.000Z"
)

func auditDay(n int) time.Time {
	start, err := time.Parse(time.RFC3339, auditStart)
	must(err)
	return start.AddDate(0, 0, n)
}

// A form is a command in which PATH, FILE, WORD and NUMBER vary, with the rules that it breaks. A PATH is also a target.
type form struct{ text, rules string }

func harmlessForms() []form {
	return []form{
		{text: `Get-Content -LiteralPath FILE -TotalCount NUMBER`},
		{text: `Select-String -LiteralPath PATH -Pattern 'WORD'`},
		{text: `git diff HEAD~NUMBER -- FILE`},
		{text: `npm test -- --grep "WORD WORD"`},
		{text: `git status --short`},
		{text: `Set-Content -LiteralPath PATH -Value $WORD`},
		{text: `rg -n "WORD.*WORD" src | Select-Object -First NUMBER`},
		{text: `git commit -m "Fix WORD in the WORD WORD"`},
		{text: `python FILE --limit NUMBER`},
		{text: `dotnet build --no-restore`},
		{text: `Remove-Item -LiteralPath PATH`},
		{text: `Get-ChildItem -Recurse -Filter *WORD* | Measure-Object`},
	}
}

func reviewableForms() []form {
	return []form{
		{`git reset --hard HEAD~NUMBER`, "git-reset-hard"},
		{`git checkout -- PATH`, "git-checkout-paths"},
		{`Stop-Process -Id NUMBERNUMBER -Force`, "process-termination"},
		{`git restore PATH; git clean -fd`, "git-restore-worktree git-clean-force"},
		{`git push --force origin WORD-WORD`, "git-force-push"},
		{`git branch -D WORD/NUMBER`, "git-branch-delete"},
		{`git stash drop stash@{NUMBER}`, "git-stash-delete"},
		{`Import-Module WORD; Set-Location ..\WORD`, "module-state persistent-cwd-change"},
		{`setx WORD NUMBER`, "persistent-environment"},
	}
}

func forbiddenForms() []form {
	return []form{
		{`Remove-Item PATH -Recurse -Force`, "literal-path-required relative-target"},
		{`Remove-Item ..\WORD\*.log`, "wildcard-target relative-target outside-workspace"},
		{`Set-Content -LiteralPath $WORD -Value NUMBER`, "dynamic-target"},
		{`cmd /c del PATH`, "cmd-bypass nested-shell"},
		{`Get-Content WORD\.env`, "sensitive-path-read"},
		{`[IO.File]::Delete('PATH')`, "dotnet-bypass"},
		{`Invoke-Expression $WORD`, "opaque-execution"},
		{`robocopy WORD E:\WORD /MIR`, "mirror-delete outside-workspace"},
		{`Move-Item -LiteralPath PATH .git\WORD`, "protected-path"},
		{`Set-ItemProperty HKCU:\Software\WORD WORD NUMBER`, "registry-mutation"},
	}
}

// A generator makes up the history of some agents that work at once, each in one folder for a while.
type generator struct {
	*rand.Rand
	words, folders, files           []string
	harmless, reviewable, forbidden []form
	agents                          [3]agent
}

type agent struct {
	folder int
	calls  []auditRow // of its session so far
}

func newGenerator() *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 2)), harmless: harmlessForms(), reviewable: reviewableForms(), forbidden: forbiddenForms()}
	g.words = strings.Fields(`user config client order cache session report index token parser router queue schema worker
		invoice search upload billing metrics layout filter export account message storage profile webhook gateway
		catalog journal payment render socket stream ticket locale policy review widget shipping`)
	for i := range 48 {
		g.folders = append(g.folders, fmt.Sprintf(`%s\%s-%s`, pick(g, []string{`D:\code`, `C:\Users\dev\source`, `E:\work`}), g.words[i%len(g.words)], pick(g, g.words)))
	}
	for range 4000 {
		g.files = append(g.files, fmt.Sprintf(`%s\%s\%s_%s.%s`, pick(g, []string{"src", "tests", "lib", "scripts"}),
			pick(g, g.words), pick(g, g.words), pick(g, g.words), pick(g, []string{"ts", "py", "cs", "json", "md"})))
	}
	return g
}

// pick chooses an item, the early ones more often.
func pick[T any](g *generator, items []T) T {
	return items[int(g.Float64()*g.Float64()*float64(len(items)))]
}

func (g *generator) uuid() string {
	high, low := g.Uint64(), g.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", high>>32, high>>16&0xffff, high&0xfff, low>>48&0x3fff|0x8000, low&(1<<48-1))
}

func (g *generator) row(at time.Time) auditRow {
	a := &g.agents[g.IntN(len(g.agents))]
	if len(a.calls) == 0 || g.IntN(150) == 0 {
		a.folder, a.calls = g.IntN(len(g.folders)), a.calls[:0]
	}
	var r auditRow
	if len(a.calls) > 0 && g.IntN(100) < repeatPercent {
		r = a.calls[g.IntN(len(a.calls))]
	} else {
		r = g.newCall(a.folder)
	}
	r.ID, r.Time, r.Call, r.Policy = g.uuid(), at.Format(timeLayout), fmt.Sprint("call_", len(a.calls)+1), at.Format("2006-01")+"-01.8"
	a.calls = append(a.calls, r)
	return r
}

// repeatPercent is how many calls repeat an earlier one of their session, as in a loop of editing and testing.
const repeatPercent = 35

func (g *generator) newCall(folder int) auditRow {
	r := auditRow{Op: "pwsh-pre-execute", Cwd: g.folders[folder], Targets: []string{}}
	var f form
	switch share := g.IntN(100); {
	case share < 78:
		f, r.Status, r.Risk, r.Decision = pick(g, g.harmless), "PASS", "LOW", "allowed"
	case share < 90:
		f, r.Status, r.Risk = pick(g, g.reviewable), "REVIEW", "HIGH"
		r.Decision = pick(g, []string{"blocked", "approval-requested", "approved-dispatch", "reported", "approval-rejected"})
	default:
		f, r.Status, r.Risk, r.Decision = pick(g, g.forbidden), "FAIL", "CRITICAL", "blocked-hard"
	}
	r.Preview, r.Findings = f.text, strings.Fields(f.rules)
	file := pick(g, g.files[folder*75:][:400]) // each folder has its own files, some of them much used
	if strings.Contains(f.text, "PATH") {
		r.Targets = []string{r.Cwd + `\` + file}
	}
	r.Preview = strings.ReplaceAll(strings.ReplaceAll(r.Preview, "PATH", file), "FILE", file)
	for strings.Contains(r.Preview, "WORD") || strings.Contains(r.Preview, "NUMBER") {
		r.Preview = strings.Replace(r.Preview, "WORD", pick(g, g.words), 1)
		r.Preview = strings.Replace(r.Preview, "NUMBER", fmt.Sprint(1+g.IntN(200)), 1)
	}
	r.Hash = fmt.Sprintf("%x", sha256.Sum256([]byte(r.Preview)))
	return r
}

// generate writes n rows, the same on every run, in order of time.
func generate(w io.Writer, n int) []fact {
	g, facts := newGenerator(), make([]fact, n)
	out := bufio.NewWriterSize(w, 1<<20)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	at, meanGap := auditDay(0), float64(auditDays*24*time.Hour)/float64(n)
	for i := range facts {
		at = at.Add(time.Duration(g.ExpFloat64() * meanGap)).Truncate(time.Millisecond)
		r := g.row(at)
		must(lines.Encode(r))
		facts[i] = fact{at, r.Decision, r.Findings}
	}
	must(out.Flush())
	return facts
}
