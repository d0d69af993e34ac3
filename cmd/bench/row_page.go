package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const smallStore = 5000

// pageRow times the requests that each view of the page makes, on a large store and on a small one.
func pageRow(b *bench) []result {
	size := b.scaled(1_000_000)
	large, small := b.newPage(size), b.newPage(min(smallStore, size))
	defer large.stop()
	defer small.stop()
	smallName := fmt.Sprintf("on %d events", min(smallStore, size))
	var results []result
	job := func(view string) string { return fmt.Sprintf("The page's %s, on %d events", view, size) }
	compare := func(onLarge, onSmall pageView) {
		times := b.race(15, side{wakebook, "", onLarge.play}, side{wakebook, smallName, onSmall.play})
		results = append(results, timed(job(onLarge.name), atMost(3, smallName), verbMemory, times))
	}
	for i, v := range large.views() {
		compare(v, small.views()[i])
	}
	if !b.has(natsServer) {
		return append(results, result{Job: job("team"), Verdict: notRun})
	}
	server, js, stop := b.startServer()
	defer stop()
	// The team's view is that of a colleague, who has pulled all of a store.
	colleague := func(p *servedPage) *servedPage {
		s := b.newStore()
		b.run(p.store.call("team", "push", "--machine", "worker", "--server", server.URL()))
		b.run(s.call("team", "pull", "--machine", "reader", "--server", server.URL()))
		must(js.DeleteStream(b.ctx, "WAKEBOOK"))
		other := &servedPage{bench: b, store: s}
		other.start(func(c command) command { return c })
		return other
	}
	ofLarge := colleague(large)
	defer ofLarge.stop()
	ofSmall := colleague(small)
	defer ofSmall.stop()
	compare(ofLarge.teamView(), ofSmall.teamView())
	return results
}

// A servedPage is serve on a store of its own.
type servedPage struct {
	bench   *bench
	store   store
	server  *exec.Cmd
	link    *url.URL
	root    string // the workspace, which has an eighth of the history
	oldest  string // session
	current string // the session that real hooks recorded
}

func (b *bench) newPage(events int) *servedPage {
	s, home := b.newStore(), folder(b.scratch, "home")
	p := &servedPage{bench: b, store: s, root: folder(home, "project"), current: sessionID}
	as := func(c command) command {
		c.env = append(c.env, "HOME="+home, "USERPROFILE="+home)
		return c.in(p.root)
	}
	write := func(name, text string) {
		must(os.MkdirAll(filepath.Dir(name), 0o700))
		must(os.WriteFile(name, []byte(text), 0o600))
	}
	for _, host := range []string{"claude-code", "dsh"} { // the second never fires a hook, which doctor has to find out
		b.run(as(s.call("init", "--host", host)))
	}
	p.oldest = writeAgentHistory(s, p.root, events)
	b.run(as(s.call("rebuild"))) // no hook has the time to catch up with all of that

	// One session through the real hooks leaves a change, a question and a leftover.
	write(filepath.Join(p.root, "tmp", "run-001.log"), "log\n")
	write(filepath.Join(home, ".claude", "projects", "project", sessionID+".jsonl"),
		fmt.Sprintf(`{"type":"user","sessionId":%q,"cwd":%q,"timestamp":%q,"message":{"content":"Edit the file"}}`+"\n", sessionID, p.root, time.Now().Format(time.RFC3339)))
	se := &session{bench: b, tree: &tree{root: p.root}, store: s}
	hook := func(event string, fields object) { b.run(as(se.hook(se.payload(event, fields)))) }
	edit := se.newCall("Write", object{"file_path": filepath.Join(p.root, historyFile(0)), "content": "edited\n"})
	hook("PreToolUse", edit)
	write(filepath.Join(p.root, historyFile(0)), "edited\n")
	hook("PostToolUse", edit)
	hook("PreToolUse", se.newCall("Bash", object{"command": "git push --force origin main"}))
	b.run(as(s.call("hygiene", "scan")))
	b.run(as(s.call("gc", "--confirm"))) // or serve would start one
	got := decode[struct{ Events int }](b.run(as(s.call("status", "--json")))).Events
	expect(got >= events, "the store has %d events, not %d", got, events)
	p.start(as)
	return p
}

// start runs serve, as the user that a function makes of a command.
func (p *servedPage) start(as func(command) command) {
	b, c := p.bench, as(p.store.call("serve", "--port", "0", "--json"))
	p.server = exec.CommandContext(b.ctx, b.programs[wakebook], c.args...)
	p.server.Env, p.server.Dir = slices.Concat(b.env, c.env), c.dir
	out, err := p.server.StdoutPipe()
	must(err)
	must(p.server.Start())
	line, _ := bufio.NewReader(out).ReadString('\n') // if it has ended, there is no JSON
	p.link, err = url.Parse(decode[struct{ URL string }](line).URL)
	must(err)
}

func (p *servedPage) stop() { _, _ = p.server.Process.Kill(), p.server.Wait() }

// A pageRequest runs a verb, whose answer must have some text in it.
type pageRequest struct {
	verb, has string
	body      object
}

type pageView struct {
	name string
	play func(*turn)
}

// view makes requests in turn, and adds their times.
func (p *servedPage) view(name string, requests ...pageRequest) pageView {
	return pageView{name, func(t *turn) {
		for _, r := range requests {
			t.took += p.ask(r)
		}
	}}
}

// chartStart is the first day that a view's chart shows.
func chartStart() string { return time.Now().UTC().AddDate(0, 0, -29).Format(time.DateOnly) }

func (p *servedPage) teamView() pageView {
	status := pageRequest{"team status", `"worker"`, object{"flags": object{"offline": true}}}
	summary := func(by, has string) pageRequest {
		return pageRequest{"audit summary", has, object{"flags": object{"team": true, "by": by, "since": chartStart()}}}
	}
	return p.view("team", status, status, summary("day", "git-force-push"), summary("machine", `"worker"`))
}

// views lists what cmd/internal/web/page/views asks for.
func (p *servedPage) views() []pageView {
	view := p.view
	here := func(verb, has string, flags object, args ...string) pageRequest {
		return pageRequest{verb, has, object{"workspace": p.root, "flags": flags, "args": args}}
	}
	all := func(verb, has string, flags object, args ...string) pageRequest {
		return pageRequest{verb, has, object{"flags": flags, "args": args}}
	}
	workspaces, settings := all("workspaces", `"sessions":`, nil), all("settings show", "guard.mode", nil)
	pending := all("guard pending", "git push --force origin main", object{"limit": 99})
	return []pageView{
		view("overview", workspaces, pending, settings, here("status", `"sealed":`, nil), here("doctor", "no hook has fired", object{"quick": true}),
			all("audit summary", "git-force-push", object{"by": "day", "since": chartStart()})),
		view("sessions", workspaces, all("sessions list", "Edit the file", object{"limit": 50, "titles": true})),
		view("timeline of the oldest session", all("timeline", `"op":"modified"`, object{"limit": 150}, p.oldest), all("sessions show", p.oldest, object{"brief": true}, p.oldest)),
		view("diff of a call", here("diff", "+edited", object{"session": p.current, "call": "toolu_000000", "include-ambiguous": true})),
		view("restore points", workspaces, here("points", "after-call", object{"limit": 50}), here("status", `"sealed":`, nil)),
		view("history of a file", workspaces, here("why", p.current, object{"limit": 50}, historyFile(0))),
		view("guard", workspaces, pending, settings, all("guard rules", "outside-workspace", nil)),
		view("hygiene", workspaces, here("hygiene status", `"files":`, nil), here("hygiene catalog", "run-001.log", object{"dry-run": true}),
			here("log", "[]", object{"type": "hygiene.started", "limit": 40})),
		view("retained files, backups and settings", all("retained list", "[]", nil), all("backup list", "[]", nil), settings),
	}
}

func (p *servedPage) ask(r pageRequest) time.Duration {
	body, err := json.Marshal(r.body)
	must(err)
	address := "http://" + p.link.Host + "/api/verb/" + strings.ReplaceAll(r.verb, " ", "/")
	request, err := http.NewRequestWithContext(p.bench.ctx, http.MethodPost, address, strings.NewReader(string(body)))
	must(err)
	request.Header.Set("Authorization", "Bearer "+p.link.Query().Get("token"))
	began := time.Now()
	response, err := http.DefaultClient.Do(request)
	must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	took := time.Since(began)
	must(err)
	expect(response.StatusCode == http.StatusOK && strings.Contains(string(answer), r.has) && !strings.Contains(string(answer), `"output":{"error"`),
		"%s answered %s without %q: %.500s", r.verb, response.Status, r.has, answer)
	return took
}
