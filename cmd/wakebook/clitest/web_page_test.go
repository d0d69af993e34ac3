package clitest

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"wakebook/cmd/internal/browser"
)

// visit opens a view in a real browser. The test fails if a script does, or if the page asks anything of another server.
func (s *site) visit(view string) *browser.Page {
	s.t.Helper()
	p := browser.Start(s.t)
	s.t.Cleanup(func() {
		foreign := slices.DeleteFunc(p.Requests, func(address string) bool {
			return strings.HasPrefix(strings.TrimPrefix(address, "blob:"), s.origin+"/")
		})
		if len(p.Faults)+len(foreign) > 0 {
			s.t.Errorf("the page had the faults %q, and asked for %q", p.Faults, foreign)
		}
	})
	p.Open(s.link + "#/" + view)
	return p
}

func newBrowserRig(t *testing.T) *rig {
	t.Helper()
	browser.Find(t)
	return newRig(t)
}

func (r *rig) wantThere(name string, want bool) {
	r.t.Helper()
	if _, err := os.Lstat(r.path(name)); (err == nil) != want {
		r.t.Fatalf("%s: %v; want it there: %v", name, err, want)
	}
}

func TestPageFindsADeletionAndUndoesIt(t *testing.T) {
	r := newBrowserRig(t)
	r.write("notes/plan.md", "the only copy\n")
	r.write("old.txt", "old\n")
	r.agent("innocent").put("other.txt", "someone else's\n")
	culprit := r.agent("culprit")
	culprit.put("kept.txt", "kept\n")
	culprit.bash("rm notes/plan.md", func() { r.remove("notes/plan.md") })

	p := r.site().visit("overview")
	p.See(".figure", "Verdicts3in the last")
	p.Press("g", "s")
	p.See(".row", "innocent")
	p.Type("input[type=search]", "notes/plan.md")
	p.Click(".row a", "in session culprit")
	p.See(".patch .removed", "the only copy")
	p.Reload()
	p.See(".patch .removed", "the only copy")
	if address := p.Eval("location.href").Str; strings.Contains(address, "token") {
		t.Errorf("the address still has the token: %s", address)
	}
	p.Click("button", "Undo this call")
	p.See("dialog .row", "notes/plan.md", "bring back")
	r.wantThere("notes/plan.md", false)
	p.Click("dialog button.primary")
	p.See(".step", "You undid a call")
	if text := r.read("notes/plan.md") + r.read("kept.txt"); text != "the only copy\nkept\n" {
		t.Fatalf("after the undo the files hold %q", text)
	}

	// The timeline follows the agent, and a preview that is no longer true is not acted on.
	culprit.bash("rm old.txt", func() { r.remove("old.txt") })
	p.Click("summary", "rm old.txt")
	p.Click(`button[data-key="restore culprit-call-3"]`)
	p.See("dialog .row", "old.txt")
	r.write("typed.txt", "by the person, just now\n")
	p.Click("dialog button.primary")
	p.See("dialog", "Something changed after the preview", "typed.txt")
	r.wantThere("typed.txt", true)
	p.Click("dialog button.primary")
	p.SeeNo("dialog")
	r.wantThere("old.txt", true)
	r.wantThere("typed.txt", false)
	p.Click(".toasts .notice:last-child button", "Take it back")
	p.Click("dialog button.primary")
	p.SeeNo("dialog")
	r.wantThere("typed.txt", true)

	p.Click("button", "Export")
	p.Click("dialog button.primary")
	p.SeeNo("dialog")
	bundle := filepath.Join(p.Downloads, "wakebook-culprit.zip")
	r.write(r.serveLog(), "")
	r.until("the export is saved", func() bool { return r.feed("", "verify", bundle).code == 0 })
}

// The preview lists the same path before and after the agent's next turn, but it is of another turn.
func TestPageUndoesOnlyTheTurnThatItPreviewed(t *testing.T) {
	r := newBrowserRig(t)
	r.write("a.txt", "0\n")
	a := r.agent("busy")
	turn := func(text string) {
		a.hook("UserPromptSubmit", nil)
		a.put("a.txt", text)
		a.hook("Stop", nil)
	}
	turn("1\n")
	p := r.site().visit("sessions/busy")
	p.Click("button", "Undo last turn")
	p.See("dialog .row", "a.txt")
	turn("2\n")
	p.Click("dialog button.primary")
	p.See("dialog", "Something changed after the preview")
	const secondClick = `(button => (button.dispatchEvent(new MouseEvent('click', {detail: 2})), button.ariaBusy))(document.querySelector('dialog button.primary'))`
	if p.Eval(secondClick).Bool() {
		t.Error("the second half of a double click agreed to the new plan")
	}
	if text := r.read("a.txt"); text != "2\n" {
		t.Fatalf("the file holds %q", text)
	}
}

func TestPageApprovesACallAndChangesASetting(t *testing.T) {
	r := newBrowserRig(t)
	r.settings("# my own remark\npoints:\n  keepDays: 9\n")
	a := r.agent("asker")
	want := func(command, decision string) {
		t.Helper()
		if got := a.begin("Bash", object{"command": command}); got.decision != decision {
			t.Fatalf("%s got %+v, want %q", command, got.answer, decision)
		}
		a.hook("Stop", nil)
	}
	const push = "git push --force origin main"
	p := r.site().visit("guard")
	p.See(".empty", "Nothing is waiting")
	want(push, "ask")
	p.See(".row", push, "git-force-push")
	p.Click("button", "Approve once")
	p.Click("dialog button.primary")
	p.See(".empty", "Nothing is waiting")
	want(push, "")
	want(push, "ask")

	p.See(".row", push)
	p.Type("textarea", push)
	p.See(".verdict .badge", "Ask")
	p.Click(".segments button", "Block")
	p.See(".verdict .badge", "Block")
	want(push, "deny")

	want("touch data/new", "")
	p.Click("nav a", "Settings")
	p.Type(`[aria-label="Protected paths"]`, "data")
	p.Press("Tab")
	p.See(`[data-key="reset guard.protectedPaths"]`)
	want("touch data/new", "deny")

	// Neither a slip in a number nor an edit of a list that is out of date is saved.
	p.Type(`[aria-label="Keep restore points for"]`, "9e")
	r.run("settings", "set", "guard.protectedPaths", "[data, photos]")
	p.Type(`[aria-label="Protected paths"]`, "data\nnotes")
	p.Press("Tab")
	p.See(".toasts", "changed elsewhere")
	p.Type(`[aria-label="Other writable folders"]`, "relative")
	p.Press("Tab")
	p.See(".toasts", "must be an absolute path")
	if text := r.read(r.config); text != "# my own remark\npoints:\n  keepDays: 9\nguard:\n  mode: block\n  protectedPaths:\n    - data\n    - photos\n" {
		t.Errorf("the settings file is %q", text)
	}
}

func TestPageCleansUpAndBacksUp(t *testing.T) {
	r := newBrowserRig(t)
	r.hygieneAged("tmp/run-001.log", "tmp/run-002.log", "tmp/gone.log", "export copy.csv", "src/main.go")
	p := r.site().visit("hygiene")
	p.Click("button", "Scan now")
	p.See(".row", "tmp/run-001.log", "litter")
	for path, key := range map[string]string{"tmp/run-002.log": "k", "tmp/gone.log": "k", "export copy.csv": "a"} { // for Keep and Archive
		p.Eval(`document.querySelector('[aria-label="Action for ` + path + `"]').focus()`)
		p.Press(key)
		p.See(".row:has(.badge:not([hidden]))", path)
	}
	p.Reload() // the choices outlive it, and one for a file that has gone is in nobody's way
	p.See(".row:has(.badge:not([hidden]))", "tmp/run-002.log")
	r.remove("tmp/gone.log")
	before := r.tree(r.path("tmp"))
	p.Click("button", "Plan a clean-up")
	p.See("dialog", "2 files", "tmp/run-001.log", "export copy.csv")
	r.wantThere("tmp/run-001.log", true)
	p.Click("dialog button.primary")
	p.See(".figure", "In quarantine", "2 files")
	for name, there := range map[string]bool{"tmp/run-001.log": false, "export copy.csv": false, "tmp/run-002.log": true, "src/main.go": true} {
		r.wantThere(name, there)
	}
	p.Click("button", "Restore")
	p.Click("dialog button.primary")
	p.See(".row", "Taken back")
	r.wantTree(r.path("tmp"), before)
	r.wantThere("export copy.csv", true)

	p.Click("nav a", "Backups")
	p.See(".empty", "No backups yet")
	p.Click("button", "Back up now")
	p.Click("button", "Verify")
	p.See(".badge", "Verified")
	to := filepath.Join(r.home, "unpacked")
	p.Click(".row button", "Restore")
	p.Type("dialog input", to)
	p.Click("dialog button.primary")
	p.SeeNo("dialog")
	r.wantThere(to, true)
	file := r.backups()[0].Path
	whole := r.read(file)
	r.write(file, whole[:100]+string([]byte{^whole[100]})+whole[101:])
	p.Click("button", "Verify")
	p.See("dialog", "This backup is damaged")
}

// Markup is everywhere that an agent can put it: in a file's name and content, a command, a tool, a title and a session's ID.
func TestPageShowsMarkupAsTextAndManagesSessions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file can have such a name")
	}
	const markup, id = `<img src=x onerror=alert(1)><b>`, "11111111-2222-4333-8444-555555555555"
	r := newBrowserRig(t)
	r.workspace = filepath.Join(r.home, markup)
	r.dir = r.workspace
	r.hygieneAged("tmp/" + markup + ".log")
	a := r.agent(id)
	a.put("reports/"+markup+".md", "</code><script>alert(2)</script>\n")
	a.use(markup, object{}, func() {})
	a.begin("Bash", object{"command": "git push --force '" + markup + "' #\u202egnp.txt" + strings.Repeat("\n", 80) + "ls"})
	a.hook("SessionEnd", nil)
	r.agent(markup+"/?#&%").put("second.txt", "2\n")
	log := r.hostLog(id, ".claude", "projects", "-project", id+".jsonl").claude("user", object{"message": object{"content": "Title " + markup}}).save()
	r.hygieneAged(log.file)
	r.run("hygiene", "scan")

	p := r.site().visit("sessions")
	asText := func(selector string, texts ...string) {
		t.Helper()
		p.See(selector, texts...)
		if n := p.Eval(`document.querySelectorAll('body b, body script, img:not(.brand img)').length`).Int(); n > 0 {
			t.Fatalf("markup became %d elements", n)
		}
	}
	p.Click("a.name", "Session "+markup)
	asText("summary", "second.txt")
	p.Click("nav a", "Sessions")
	p.Click("a.name", "Title "+markup)
	asText("h1", "Title "+markup)
	asText(".tool", markup)
	p.Click("summary", "reports/"+markup)
	asText(".patch", "</code><script>alert(2)</script>")
	for view, texts := range map[string][]string{
		"Guard": {".command", markup, `\u202egnp.txt`, "\n80 blank characters\nls"}, "Hygiene": {".row", "tmp/" + markup}, "Overview": {".row", markup}, "File history": {".row", "Session " + markup},
	} {
		p.Click("nav a", view)
		p.See("h1", view)
		asText(texts[0], texts[1:]...)
	}

	p.Click("nav a", "Sessions")
	p.Click("input", "Select Title")
	act := func(label string) {
		t.Helper()
		p.Click(".selection button", label)
		p.Click("dialog footer button:last-child")
		p.SeeNo("dialog")
	}
	act("Archive")
	p.See(".row", "Title", "Archived")
	act("Unarchive")
	p.SeeNo(".row", "Archived")
	act("Delete")
	p.SeeNo(".row", "Title")
	r.wantThere(log.file, false)
	r.remove("reports")
	p.Click("nav a", "Retained files")
	asText(".row", "reports/"+markup, "The only copy")
	p.Click("input", "Select all")
	act("Restore")
	r.wantThere("reports/"+markup+".md", true)
	p.Eval(`location.hash = '#/sessions?state=deleted'`)
	p.See(".row", "Deleted")
	p.Click("input", "Select all")
	act("Recover")
	r.wantThere(log.file, true)
}

func TestPageSignsInAndSpeaksChinese(t *testing.T) {
	s := newBrowserRig(t).site()
	s.link = s.origin + "/"
	p := s.visit("backups")
	p.Type("input", "wrong")
	p.See(".notice", "not valid")
	p.Type("input", s.origin+"/?token="+s.token)
	p.See("h1", "Backups")

	// Each view of an empty store says what to do, and none fails.
	p.Click("button", "中文")
	p.See("h1", "备份")
	for view, text := range map[string]string{
		"overview": "没有调用", "sessions": "还没有会话", "files": "还没有还原点", "guard": "没有待处理的调用", "hygiene": "尚未扫描",
		"retained": "没有留存文件", "backups": "还没有备份", "team": "尚未配置团队", "sessions/unknown": "日志中没有此会话",
	} {
		p.Open(s.link + "#/" + view)
		p.See(".empty", text)
		p.SeeNo(".region[aria-busy]")
		p.SeeNo(".notice.bad")
	}
	s.run("serve", "--renew-token")
	p.See("h1", "解锁此页面")
}
