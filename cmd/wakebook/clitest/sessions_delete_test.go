package clitest

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

type retainedLine struct{ ID, Path, SHA256, Session, Original string }

func (r *rig) wantRetained(want string, args ...string) map[string]retainedLine {
	r.t.Helper()
	var got []string
	byPath := map[string]retainedLine{}
	for _, e := range decodeLines[retainedLine](r.t, r.run(append([]string{"retained", "list", "--json"}, args...)...)) {
		got, byPath[e.Path] = append(got, e.Path), e
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		r.t.Fatalf("the library has %q, want %q", got, want)
	}
	return byPath
}

func (r *rig) libraryObjects() []string {
	objects, _ := filepath.Glob(filepath.Join(r.store, "retained", "objects", "*", "*"))
	return objects
}

const reviewSecret = "correct-horse-battery"

// sessionWithOutputs writes a session that no hook saw, and files from before it and during it.
func (r *rig) sessionWithOutputs(id string) {
	r.claudeFamily(id)
	for name, content := range map[string]string{
		"earlier.md": "from before", "report.md": "findings\napi_key = sk-live-aB3dE5gH7jK9mN1pQ3sT5vX7zA9c", "data/table.csv": "1,2", "data/again.csv": "1,2",
		"debug.log": "noise", "tmp/try.py": "print()", "node_modules/a/index.js": "a", ".env": "WORD=" + reviewSecret, "notes.txt": "WORD=" + reviewSecret,
	} {
		r.write(name, content)
	}
	r.age("earlier.md", 4000)
}

func TestDeleteRetainsByTimeAndRestoresWithoutOverwriting(t *testing.T) {
	r := newRig(t)
	r.sessionWithOutputs("s1")
	host, project := r.tree(filepath.Join(r.home, ".claude")), r.tree(r.workspace)
	wantIn(t, r.run("sessions", "delete", "s1"), "Would delete s1", "retain  report.md", "leave   debug.log")
	if exists(r.store) {
		t.Error("a preview made the store")
	}
	r.act("REVIEW_FAILED", "sessions", "delete", "s1", "--keep", ".env")
	if got := r.act("done", "sessions", "delete", "s1", "--keep", "tmp/try.py"); got[0].Review.FoundBy != "time" {
		t.Errorf("the result is %+v", got)
	}
	r.wantTree(r.workspace, project)
	r.wantSessions("", "list")
	r.wantSessions("s1 deleted", "search", "make report", "--state", "deleted")
	kept := r.wantRetained("data/again.csv data/table.csv report.md tmp/try.py")
	if got := kept["data/table.csv"].SHA256; got != fmt.Sprintf("%x", sha256.Sum256([]byte("1,2"))) || len(r.libraryObjects()) != 3 {
		t.Errorf("the hash is %s, among %q", got, r.libraryObjects())
	}
	r.act("done", "sessions", "recover", "s1")
	r.wantTree(filepath.Join(r.home, ".claude"), host)
	r.act("done", "sessions", "delete", "s1")
	r.wantRetained("data/again.csv data/table.csv report.md tmp/try.py")

	r.settings("points: {keepDays: 0, maxStoreBytes: 1}")
	r.run("gc")
	r.remove("data")
	r.write("report.md", "mine now")
	wantIn(t, r.run("status"), "4 files", "2 no longer in their workspace")
	if now := r.wantRetained("data/again.csv data/table.csv report.md tmp/try.py"); now["report.md"].Original != "changed" || now["data/table.csv"].Original != "missing" {
		t.Errorf("the originals are %+v", now)
	}
	r.act("DESTINATION_EXISTS", "retained", "restore", kept["report.md"].ID[:8])
	r.act("unchanged", "retained", "restore", kept["tmp/try.py"].ID)
	r.act("PATH_ESCAPE", "retained", "restore", kept["report.md"].ID, "--to", ".git")
	r.write("data", "a file in the folder's place")
	r.act("DESTINATION_EXISTS", "retained", "restore", kept["data/table.csv"].ID)
	r.remove("data")
	outside := filepath.Join(r.base, "outside")
	must(t, os.Mkdir(outside, 0o755))
	if os.Symlink(outside, r.path("data")) == nil {
		r.act("SYMLINK_REJECTED", "retained", "restore", kept["data/table.csv"].ID)
		r.remove("data")
	}
	r.run("retained", "restore", "--session", "s1", "--to", outside)
	r.wantTree(outside, nil)
	r.act("done done", "retained", "restore", kept["data/table.csv"].ID, kept["data/again.csv"].ID)
	r.act("done done done done", "retained", "restore", "--session", "s1", "--to", filepath.Join(outside, "new"))
	if got := r.tree(r.workspace); got["data/table.csv"] != project["data/table.csv"] || r.read("report.md") != "mine now" || r.tree(outside)["new/report.md"] != project["report.md"] {
		t.Errorf("the workspace is %q", got)
	}

	r.act("done", "retained", "remove", kept["data/again.csv"].ID)
	r.remove("data")
	r.act("done", "retained", "restore", kept["data/table.csv"].ID) // which had the same content
	r.write(r.libraryObjects()[0], "spoilt")
	wantIn(t, r.exits(3, "retained", "restore", "--session", "s1", "--to", filepath.Join(outside, "last"), "--confirm").stdout, "recorded hash")
	r.exits(2, "retained", "remove", "--confirm")
	r.act("done done done", "retained", "remove", "--workspace", r.workspace)
	if left := r.libraryObjects(); len(left) > 0 {
		t.Errorf("the library still has %q", left)
	}
	r.run("verify")
}

func TestDeleteFindsOutputsInTheJournalAndForgetReachesThem(t *testing.T) {
	r := newRig(t)
	for _, id := range []string{"s1", "s2"} {
		a := r.agent(id)
		a.hook("SessionStart", object{"source": "startup"})
		a.put(id+"/plan.md", "the plan of "+id)
		a.bash("./draw", func() { r.write(id+"/chart.svg", "the chart of "+id) })
		l := r.hostLog(id, ".claude", "projects", "-project", id+".jsonl")
		l.now = time.Now()
		l.claudeCall("c", "ls").save()
	}
	r.write("mine.md", "the person's")
	calls := r.run("audit", "summary", "--json")
	if got := r.act("done done", "sessions", "delete", "--workspace", r.workspace); got[0].Review.FoundBy != "journal" {
		t.Errorf("the results are %+v", got)
	}
	r.wantRetained("s1/chart.svg s1/plan.md", "--session", "s1")
	if r.run("audit", "summary", "--json") != calls {
		t.Error("a deletion changed the summary")
	}
	entry := filepath.Join(r.store, "retained", "entries", r.wantRetained("s2/chart.svg s2/plan.md", "--session", "s2")["s2/plan.md"].ID+".json")
	r.write(entry, strings.Replace(r.read(entry), `"time":"20`, `"time":"19`, 1))
	wantIn(t, r.run("status"), "1 kept for over 30 days")

	wantIn(t, r.run("forget", "--path", "s2/plan.md"), "1 retained file")
	r.run("forget", "--path", "s2/plan.md", "--confirm")
	wantIn(t, r.run("forget", "--session", "s1", "--confirm"), "2 retained files", "recycle area")
	r.wantRetained("s2/chart.svg")
	r.wantSessions("s2 deleted", "list", "--state", "all")
	r.act("done", "sessions", "recover", "s2")
	r.act("done", "sessions", "delete", "s2")
	r.wantRetained("s2/chart.svg")
	if left := toJSON(r.tree(filepath.Join(r.store, "retained"))); strings.Contains(left, "the plan") || strings.Contains(left, "of s1") {
		t.Errorf("the library still has %s", left)
	}
	r.run("verify")
}

func TestOutputsFromBeforeTheHooksAreFoundByTime(t *testing.T) {
	r := newRig(t)
	r.sessionWithOutputs("s1")
	r.importSessions()
	a := r.agent("s1")
	a.hook("SessionStart", object{"source": "resume"})
	a.put("later.md", "more")
	r.act("done", "sessions", "delete", "s1")
	r.wantRetained("data/again.csv data/table.csv later.md report.md")

	// A backup has it all but the session's environment.
	restored := r.restoredRig(r.backUp().Path)
	restored.act("done", "sessions", "recover", "s1")
	restored.act("done done done done", "retained", "restore", "--session", "s1", "--to", "kept")
	if got := restored.wantSessions("s1 active", "list"); got["s1"].Subagents != 1 || exists(filepath.Join(restored.home, ".claude", "session-env", "s1")) {
		t.Errorf("it came back as %+v", got)
	}
}

// reviewer is a scripted OpenAI-compatible server.
type reviewer struct {
	mu       sync.Mutex
	answer   http.HandlerFunc
	requests []string
}

func (m *reviewer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	m.mu.Lock()
	m.requests = append(m.requests, request.URL.Path+" "+request.Header.Get("Authorization")+" "+string(body))
	answer := m.answer
	m.mu.Unlock()
	answer(w, request)
}

// script sets the answer, and returns the requests since it was last called.
func (m *reviewer) script(answer http.HandlerFunc) (requests []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests, m.answer, m.requests = m.requests, answer, nil
	return requests
}

func says(text, finish string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, toJSON(object{"choices": []object{{"message": object{"content": text}, "finish_reason": finish}}}))
	}
}

func (r *rig) reviewer() (m *reviewer, patience func(seconds float64)) {
	m = new(reviewer)
	server := httptest.NewServer(m)
	r.t.Cleanup(server.Close)
	r.env = append(r.env, "REVIEW_KEY=made-up-key")
	patience = func(seconds float64) {
		r.settings(fmt.Sprintf("sessions: {review: endpoint, reviewUrl: '%s/v1/', reviewModel: scripted, reviewKeyEnv: REVIEW_KEY, reviewSeconds: %v}", server.URL, seconds))
	}
	patience(60)
	return m, patience
}

func TestAModelsReviewRetainsTheRightFilesOrNothingChanges(t *testing.T) {
	r := newRig(t)
	r.sessionWithOutputs("s1")
	r.git("init", "-q")
	r.write(".git/info/exclude", "private.txt\n")
	r.write("private.txt", reviewSecret+" is ignored")
	r.write("wide.txt", "\xff\xfeh\x00i\x00")
	m, patience := r.reviewer()
	host, project := r.tree(filepath.Join(r.home, ".claude")), r.tree(r.workspace)
	wantIn(t, r.run("sessions", "delete", "s1"), "7 files", "would be sent to scripted at http://127.0.0.1", "send   report.md")
	preview := r.run("sessions", "delete", "s1", "--json")
	wantIn(t, preview, `"excerpt":"findings\napi_key = [redacted]"`, `"excerpt":"hi"`)
	if sent := m.script(nil); len(sent) > 0 {
		t.Fatalf("a preview sent %q", sent)
	}

	for reason, answer := range map[string]http.HandlerFunc{
		"no answer within": func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() },
		"429 Too Many Requests: slow down": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
		},
		"307": func(w http.ResponseWriter, request *http.Request) {
			http.Redirect(w, request, "/elsewhere", http.StatusTemporaryRedirect)
		},
		"not a chat completion": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"not a JSON object":     says("Keep the report.", "stop"),
		`a "keep" list`:         says(`{"retain":["report.md"]}`, "stop"),
		"cut short":             says(`{"keep":[]}`, "length"),
		`names ".env"`:          says(`{"keep":[{"path":"report.md"},{"path":".env"}]}`, "stop"),
	} {
		if m.script(answer); reason == "no answer within" {
			patience(0.2)
		}
		wantIn(t, r.act("REVIEW_FAILED", "sessions", "delete", "s1")[0].Reason, reason)
		patience(60)
		r.wantTree(filepath.Join(r.home, ".claude"), host)
		r.wantTree(r.workspace, project)
		if exists(filepath.Join(r.store, "retained")) || exists(filepath.Join(r.store, "sessions")) {
			t.Fatalf("after %q the store has copies", reason)
		}
	}

	m.script(says("```json\n"+`{"keep":[{"path":"report.md","reason":"the result"},{"path":"debug.log"}]}`+"\n```", "stop"))
	wantIn(t, r.exits(0, "sessions", "delete", "s1", "--confirm").stderr, "sending the names of 7 files")
	r.wantRetained("debug.log report.md")
	r.wantSessions("s1 deleted", "list", "--state", "all")
	sent := strings.Join(m.script(nil), "\n")
	wantIn(t, sent, "/v1/chat/completions Bearer made-up-key", "findings", "private.txt", `"model":"scripted"`)
	for _, never := range []string{reviewSecret, "sk-live", ".env", "notes.txt", "node_modules", "earlier.md", logPlanted} {
		if strings.Contains(sent, never) || never == reviewSecret && strings.Contains(preview, never) {
			t.Errorf("%q was sent: %s", never, sent)
		}
	}
}

func TestALaterBatchOrAChangeDuringTheReviewStopsTheDeletion(t *testing.T) {
	r := newRig(t)
	l := r.claudeFamily("s1")
	for i := range 41 {
		r.write(fmt.Sprintf("part%02d.md", i), strings.Repeat("é", 4000))
	}
	m, _ := r.reviewer()
	m.script(says(`{"keep":[{"path":"part00.md"}]}`, "stop")) // which the second batch does not have
	r.act("REVIEW_FAILED", "sessions", "delete", "s1")
	r.wantRetained("")
	if sent := m.script(nil); len(sent) != 2 || strings.Count(sent[0], "é") != 40*3000 {
		t.Errorf("there were %d requests", len(sent))
	}
	meanwhile := func(file, content string) http.HandlerFunc {
		answers := make(chan string, 2)
		answers <- `{"keep":[{"path":"part00.md"}]}`
		answers <- `{"keep":[]}`
		return func(w http.ResponseWriter, request *http.Request) {
			if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
				t.Error(err)
			}
			says(<-answers, "stop")(w, request)
		}
	}
	m.script(meanwhile(r.path("part00.md"), "edited"))
	r.act("SOURCE_CHANGED", "sessions", "delete", "s1")

	// The session is resumed meanwhile: first briefly, and then for longer.
	m.script(meanwhile(l.file, strings.Join(l.claudeCall("c5", "make more").lines, "")))
	r.act("SOURCE_CHANGED", "sessions", "delete", "s1")
	claim := filepath.Join(r.home, ".claude", "sessions", "1.json")
	r.write(claim, "{}")
	m.script(meanwhile(claim, toJSON(object{"sessionId": "s1", "pid": os.Getpid()})))
	r.act("SESSION_LIVE", "sessions", "delete", "s1")
	if r.wantSessions("s1 active", "list", "--state", "all"); r.read(l.file) != strings.Join(l.lines, "") {
		t.Error("the log changed")
	}
}

func TestAnAgentMayReadSessionsButNotChangeThem(t *testing.T) {
	r := newRig(t)
	for _, verb := range []string{"sessions archive", "sessions unarchive", "sessions delete", "sessions recover", "sessions purge", "retained restore", "retained remove"} {
		r.exits(4, "guard", "check", "wakebook "+verb+" abc --confirm")
		r.exits(0, "guard", "check", "wakebook "+verb+" abc")
	}
}

func TestSessionSettingsAreChecked(t *testing.T) {
	r := newRig(t)
	for settings, message := range map[string]string{
		"reviewUrl: http://models.example/v1": "want https", "reviewKeyEnv: sk-abc": "not the key itself", "review: always": "offline, endpoint or dsh", "reviewSeconds: 0": "above 0",
	} {
		r.settings("sessions: {" + settings + "}")
		wantIn(t, r.exits(1, "sessions", "delete", "x").stderr, message)
	}
	r.settings("")
	r.sessionWithOutputs("s1")
	wantIn(t, r.act("REVIEW_FAILED", "sessions", "delete", "s1", "--review", "endpoint")[0].Reason, "sessions.reviewUrl")
	r.write(".wakebook.yaml", "sessions: {review: endpoint}")
	wantIn(t, r.act("REVIEW_FAILED", "sessions", "delete", "s1")[0].Reason, "cannot be set in a workspace's file")
}
