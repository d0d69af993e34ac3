package clitest

import (
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"html"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// everyFormat returns all the text of an export, by format.
func (r *rig) everyFormat(filters ...string) map[string]string {
	r.t.Helper()
	made := r.export(append(filters, "--with-content")...)
	r.wantVerified(made.Path)
	texts := map[string]string{"bundle": r.openBundle(made.Path).text()}
	for _, format := range []string{"jsonl", "csv", "ocsf", "otlp"} {
		texts[format] = r.run(append([]string{"export", "--format", format}, filters...)...)
	}
	return texts
}

func wantOnlyIn(t *testing.T, texts map[string]string, present []string, absent ...string) {
	t.Helper()
	for format, text := range texts {
		for _, word := range present {
			if !strings.Contains(text, word) {
				t.Errorf("%s lacks %q", format, word)
			}
		}
		for _, word := range absent {
			if at := strings.Index(text, word); at >= 0 {
				t.Errorf("%s has %q: %q", format, word, text[max(at-200, 0):min(at+100, len(text))])
			}
		}
	}
}

func TestOtherSessionsAreInNoFormat(t *testing.T) {
	r := newRig(t)
	ours, theirs := r.agent("ours"), r.agent("foreign")
	theirs.put("shared/foreign-first.txt", "foreign words")
	r.snapshot()
	theirs.put("foreign-folder/file.txt", "foreign words")
	// Each has a call open while the other's point is taken, so each point lists the other's change.
	write := func(a *agent, name string) *call {
		c := a.beginBash("touch " + name)
		r.write(name, a.session+" words")
		return c
	}
	first, second := write(ours, "carried.txt"), write(theirs, "foreign-second.txt")
	third := write(ours, "shared/beside.txt")
	second.end()
	first.end()
	third.end()
	// Both are suspected of this one.
	first, second = ours.beginBash("make"), theirs.beginBash("make foreign")
	r.write("doubted.txt", "whose?")
	first.end()
	second.end()
	// So many changes make a later point list the whole workspace again.
	theirs.bash("make many", func() {
		for i := range 1100 {
			r.write(fmt.Sprint("foreign-many/", i), "")
		}
	})
	later := time.Now().UTC().Format(time.RFC3339Nano)
	theirs.bash("make clean", func() { r.remove("foreign-many") })
	ours.bash("make last", func() { r.write("last.txt", "ours") })

	if logged := r.run("log", "--json", "--session", "ours"); !strings.Contains(logged, "foreign-first.txt") || !strings.Contains(logged, "foreign-second.txt") || !strings.Contains(logged, `"session":"foreign"`) {
		t.Fatalf("the session's points do not tell of the other, so nothing is tested:\n%.3000s", logged)
	}
	texts := r.everyFormat("--session", "ours")
	wantOnlyIn(t, texts, []string{"carried.txt", "beside.txt", "doubted.txt", "last.txt"}, "foreign")
	var changed []string
	for _, e := range decodeLines[struct {
		Data struct {
			Entries []struct{ Path, Session string }
		}
	}](t, texts["jsonl"]) {
		for _, entry := range e.Data.Entries {
			if entry.Session == "ours" {
				changed = append(changed, entry.Path)
			}
		}
	}
	if want := []string{"carried.txt", "shared/beside.txt", "last.txt"}; !slices.Equal(changed, want) {
		t.Errorf("the session changed %v, want %v", changed, want)
	}
	wantOnlyIn(t, r.everyFormat("--path", "carried.txt"), []string{"touch carried.txt"}, "foreign-first", "foreign-second", "beside.txt")
	for _, filter := range [][]string{{"--session", "ours"}, {"--path", "carried.txt"}, {"--path", "shared/beside.txt"}} {
		made := r.export(append(filter, "--whole-points", "--with-content")...)
		r.wantVerified(made.Path)
		wantOnlyIn(t, map[string]string{fmt.Sprint(filter): r.openBundle(made.Path).text()}, []string{"ours words"}, "foreign words")
	}
	wantOnlyIn(t, r.everyFormat("--since", later), []string{"last.txt", "foreign-many"}, "foreign-first", "carried.txt")
}

func TestPlantedSecretsAreInNoFormat(t *testing.T) {
	const planted = "plantedvalue"
	r := newRig(t)
	r.git("init", "-q")
	r.write(".gitignore", "local.txt\n")
	r.write(".env", "DB_PASSWORD="+planted+"-old\n")
	r.git("add", ".gitignore")
	r.git("commit", "-qm", "first")
	r.settings("guard: {auditIncludeCommand: true}")
	r.snapshot()
	a := r.agent("one")
	a.bash("deploy --password "+planted, func() {})
	credential := "API_SECRET=" + planted + "-new\n"
	a.bash("make", func() {
		r.write("service/.env", credential)
		r.write("copy.txt", credential)
		r.write("config.go", `const dsn = "app:`+planted+`-old@db"`)
		r.write("client.js", `login("ghp_`+planted+strings.Repeat("A1b2", 6)+`")`)
		r.write("local.txt", "ignored words")
		r.write("plain.go", "token := lexer.Next() // ordinary words")
	})
	keyless := fmt.Sprintf("%x", sha256.Sum256([]byte(credential)))
	texts := r.everyFormat("--session", "one")
	wantOnlyIn(t, texts, []string{"deploy --password", "copy.txt"}, planted, keyless, "ignored words")
	wantOnlyIn(t, r.everyFormat(), nil, planted, keyless, "ignored words")
	wantIn(t, texts["bundle"], "ordinary words")

	made := r.export("--with-content")
	if got := fmt.Sprint(made.Withheld); len(made.Withheld) != 5 || made.Contents != 1 {
		t.Errorf("%d contents, and withheld %s", made.Contents, got)
	}
	bundled := func(args ...string) map[string]string {
		return map[string]string{fmt.Sprint(args): r.openBundle(r.export(args...).Path).text()}
	}
	wantOnlyIn(t, bundled(), nil, "ordinary words")
	wantOnlyIn(t, bundled("--with-content", "--path", "local.txt"), []string{"ignored words"})
	wantOnlyIn(t, bundled("--with-content", "--path", "service/.env"), nil, planted)
	r.remove(".git")
	wantOnlyIn(t, bundled("--with-content"), []string{"repository is gone"}, "ignored words")
	wantOnlyIn(t, bundled("--with-content", "--path", "plain.go"), []string{"ordinary words"})
}

func TestASecretOfAnEarlierOrLaterCredentialFileStaysOut(t *testing.T) {
	r := newRig(t)
	r.write("old/.env", "DB_PASSWORD=plantedbefore\n")
	r.snapshot()
	r.remove("old")
	r.snapshot()
	a := r.agent("one")
	a.put("before.go", `connect("plantedbefore")`)
	a.put("after.go", `connect("plantedafter")`)
	a.put("plain.go", "ordinary words")
	r.write(".env", "DB_PASSWORD=plantedafter\n")
	r.snapshot()
	made := r.export("--session", "one", "--with-content")
	wantOnlyIn(t, map[string]string{"bundle": r.openBundle(made.Path).text()}, []string{"ordinary words"}, "planted")
}

func TestMarkupAndFormulasStayText(t *testing.T) {
	r := newRig(t)
	const markup = `"'><img src=x onerror=alert(1)></style></script><script>alert(1)</script>`
	a := r.agent("=" + markup)
	names := []string{"=1+1", "@SUM(A1)", "-2+3", "+cmd", "1e5", "a;=1+1", "rtl\u202etxt.exe"}
	if runtime.GOOS != "windows" {
		names = append(names, `<img src=x onerror="alert(1)">`, "two\n=lines")
	}
	for _, name := range names {
		a.put(name, markup+"\n")
	}
	commands := []string{`=HYPERLINK("http://example.com")`, "\t=1+1", "echo " + markup, "true", "＝1+1", `x;"=1+1`}
	for _, command := range commands {
		a.beginBash(command)
	}
	a.hook("InstructionsLoaded", object{"file_path": r.path("<b>CLAUDE.md"), "memory_type": markup, "load_reason": "session_start"})

	page := r.openBundle(r.export("--with-content", "--session", a.session).Path)["report.html"]
	wantIn(t, html.UnescapeString(page), "echo "+markup, "+"+markup, `rtl\u202etxt.exe`, "<b>CLAUDE.md", "default-src 'none'")
	ours := regexp.MustCompile(`^</?(!doctype|html|head|meta|title|style|body|header|main|nav|section|article|h[1-3]|p|a|b|div|span|code|pre|time|table|thead|tbody|tr|th|td|dl|dt|dd|ul|li|label|input|details|summary)( (html|[a-z-]+(="[^"<>]*")?))*>$`)
	for _, tag := range regexp.MustCompile(`<[^>]*>`).FindAllString(page, -1) {
		if bare := regexp.MustCompile(`"[^"]*"`).ReplaceAllString(tag, ""); !ours.MatchString(tag) || strings.Contains(bare, " on") || strings.Contains(bare, " src") {
			t.Errorf("the report has the tag %s", tag)
		}
	}
	if strings.Contains(page, "\u202e") || strings.Contains(page, "<b>CLAUDE") || strings.Count(page, "</style>") != 1 {
		t.Error("the report has recorded text that was not escaped")
	}

	out := filepath.Join(r.home, "events.CSV")
	r.run("export", "--out", out)
	text, cells := r.read(out), map[string]bool{}
	for _, separator := range ",;" {
		reader := csv.NewReader(strings.NewReader(text))
		if reader.Comma = separator; separator == ';' {
			reader.LazyQuotes, reader.FieldsPerRecord = true, -1
		}
		rows, err := reader.ReadAll()
		must(t, err)
		for _, cell := range slices.Concat(rows...) {
			if cells[cell] = true; strings.IndexAny(cell, "=+-@\t\r＝") == 0 || strings.Contains(cell, "\n") {
				t.Errorf("with %q between cells, one is %q", separator, cell)
			}
		}
	}
	for _, want := range []string{"'=1+1", "'@SUM(A1)", "'-2+3", "'+cmd", "'1e5", "a;'=1+1", "'true", `'=HYPERLINK("http://example.com")`, "'" + a.session} {
		if !cells[want] {
			t.Errorf("no cell is %q", want)
		}
	}
}
