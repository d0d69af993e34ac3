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
	for i, v := range large.views() {
		times := b.race(15, side{wakebook, "", large.views()[i].play}, side{wakebook, smallName, small.views()[i].play})
		results = append(results, timed(fmt.Sprintf("The page's %s, on %d events", v.name, size), atMost(3, smallName), verbMemory, times))
	}
	return results
}

// A servedPage is serve on a store of its own.
type servedPage struct {
	bench   *bench
	server  *exec.Cmd
	link    *url.URL
	root    string // the workspace, which has an eighth of the history
	oldest  string // session
	current string // the session that real hooks recorded
}

func (b *bench) newPage(events int) *servedPage {
	s, home := b.newStore(), folder(b.scratch, "home")
	p := &servedPage{bench: b, root: folder(home, "project"), current: sessionID}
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

	c := as(s.call("serve", "--port", "0", "--json"))
	p.server = exec.CommandContext(b.ctx, b.programs[wakebook], c.args...)
	p.server.Env, p.server.Dir = slices.Concat(b.env, c.env), c.dir
	out, err := p.server.StdoutPipe()
	must(err)
	must(p.server.Start())
	line, _ := bufio.NewReader(out).ReadString('\n') // if it has ended, there is no JSON
	p.link, err = url.Parse(decode[struct{ URL string }](line).URL)
	must(err)
	return p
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

// views lists what cmd/internal/web/page/views asks for. The requests are made in turn, and their times added.
func (p *servedPage) views() []pageView {
	view := func(name string, requests ...pageRequest) pageView {
		return pageView{name, func(t *turn) {
			for _, r := range requests {
				t.took += p.ask(r)
			}
		}}
	}
	here := func(verb, has string, flags object, args ...string) pageRequest {
		return pageRequest{verb, has, object{"workspace": p.root, "flags": flags, "args": args}}
	}
	all := func(verb, has string, flags object, args ...string) pageRequest {
		return pageRequest{verb, has, object{"flags": flags, "args": args}}
	}
	workspaces, settings := all("workspaces", `"sessions":`, nil), all("settings show", "guard.mode", nil)
	pending := all("guard pending", "git push --force origin main", object{"limit": 99})
	since := time.Now().UTC().AddDate(0, 0, -29).Format(time.DateOnly)
	return []pageView{
		view("overview", workspaces, pending, settings, here("status", `"sealed":`, nil), here("doctor", "no hook has fired", object{"quick": true}),
			all("audit summary", "git-force-push", object{"by": "day", "since": since})),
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
