package clitest

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// site is a running serve.
type site struct {
	*rig
	link, origin, token string
}

// firstLine starts a server that lasts as long as the test, and returns what it prints first.
func (r *rig) firstLine(cmd *exec.Cmd) string {
	r.t.Helper()
	out, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	r.t.Cleanup(func() {
		// Unlike a kill, this waits for the verbs under way, which would write in a store that is being removed.
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill() // Windows has no such signal
		}
		_ = cmd.Wait() // how it ends does not matter
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	must(r.t, err)
	return line
}

func (r *rig) siteAt(line string) *site {
	r.t.Helper()
	link := decode[struct{ URL string }](r.t, line).URL
	parsed, err := url.Parse(link)
	must(r.t, err)
	return &site{r, link, "http://" + parsed.Host, parsed.Query().Get("token")}
}

func (r *rig) site() *site {
	r.t.Helper()
	return r.siteAt(r.firstLine(r.command(binary, "serve", "--port", "0", "--json")))
}

// ask sends a request as the page does, but for the headers given as name and value. An empty one is left out.
func (s *site) ask(method, path, body string, headers ...string) (status int, header http.Header, text string) {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.origin+path, strings.NewReader(body))
	must(s.t, err)
	headers = append([]string{"Authorization", "Bearer " + s.token, "Origin", s.origin}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if req.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			req.Header.Del(headers[i])
		}
	}
	req.Host, req.Close = req.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(req)
	must(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, response.Header, string(content)
}

func (s *site) wantStatus(want int, method, path, body string, headers ...string) string {
	s.t.Helper()
	status, _, text := s.ask(method, path, body, headers...)
	if status != want {
		s.t.Errorf("%s %s %.60s with %q: status %d, want %d: %.200s", method, path, body, headers, status, want, text)
	}
	return text
}

func TestServeRefusesStrangers(t *testing.T) {
	s := newRig(t).site()
	const change, body = "/api/verb/settings/set", `{"args":["guard.mode","report"]}`
	port := s.origin[strings.LastIndex(s.origin, ":"):]
	for _, c := range []struct {
		status  int
		headers []string
	}{
		{401, []string{"Authorization", ""}},
		{401, []string{"Authorization", "Bearer "}},
		{401, []string{"Authorization", "Bearer " + s.token[1:]}},
		{401, []string{"Authorization", "", "Cookie", "token=" + s.token}},
		{403, []string{"Origin", "http://example.com"}},
		{403, []string{"Origin", "http://127.0.0.1:1"}},
		{403, []string{"Origin", "null"}},
		{403, []string{"Host", "example.com" + port, "Origin", "http://example.com" + port}},
		{403, []string{"Host", "127.0.0.1.example.com" + port, "Origin", ""}},
		{403, []string{"Host", "127.0.0.1:1", "Origin", ""}},
	} {
		s.wantStatus(c.status, "POST", change, body, c.headers...)
		s.wantStatus(c.status, "POST", "/api/export", "{}", c.headers...)
		s.wantStatus(c.status, "GET", "/api/state?token="+s.token, "", c.headers...)
		if text := s.wantStatus(c.status, "GET", "/", "", c.headers...); strings.Contains(text, s.token) {
			t.Error("a refusal has the token in it")
		}
	}
	s.wantStatus(405, "GET", change+"?args=guard.mode&args=report", body)
	s.wantStatus(404, "POST", "/api/verb/run", `{"args":["true"]}`)
	s.wantStatus(404, "POST", "/api/verb/serve", `{"flags":{"link":true}}`)
	s.wantStatus(404, "GET", "/page/%2e%2e/server.go", "")
	s.wantStatus(400, "POST", "/api/verb/status", `{"flags":{"config":"other.yaml"}}`)
	s.wantStatus(400, "POST", "/api/export", `{"flags":{"out":"file"}}`)
	s.wantStatus(400, "POST", "/api/verb/backup/restore", `{"args":["a.zip"],"flags":{"to":"here"}}`)
	s.wantStatus(400, "POST", change, "{")
	s.wantStatus(413, "POST", "/api/verb/guard/check", `{"args":["`+strings.Repeat("a", 101<<10)+`"]}`)
	if text := s.read(s.config); text != "" {
		t.Fatalf("a refused request wrote the settings %q", text)
	}

	s.wantStatus(200, "POST", change, body, "Host", "localhost"+port, "Origin", "http://localhost"+port)
	wantIn(t, s.read(s.config), "mode: report")
	status, header, _ := s.ask("GET", "/?token="+s.token, "")
	if wantIn(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"); status != 200 || header.Get("Set-Cookie") != "" {
		t.Errorf("the link gave %d, with %v", status, header)
	}
}

func TestServeKeepsAndRenewsItsToken(t *testing.T) {
	r := newRig(t)
	r.exits(1, "serve", "--link")
	address := strings.TrimSpace(r.firstLine(r.command(binary, "serve", "--port", "0")))
	s := r.siteAt(r.run("serve", "--link", "--json"))
	if address != s.origin+"/" || len(s.token) < 32 {
		t.Fatalf("into what may be a log serve printed %q; its link is %q", address, s.link)
	}
	if again := r.siteAt(r.run("serve", "--json")); again.link != s.link {
		t.Errorf("a second serve printed %q, want the first one's %q", again.link, s.link)
	}
	r.exits(4, "serve", "--port", "1")
	r.exits(2, "serve", "--port", "65536")

	// A host that frames the page learns where it is, and nothing more.
	if inside := r.siteAt(r.run("serve", "--json", "--inside", "3080")); inside.link != address {
		t.Errorf("a host was told %q", inside.link)
	}
	_, header, _ := s.ask("GET", "/", "")
	if policy := header.Get("Content-Security-Policy"); !strings.HasSuffix(policy, "frame-ancestors http://127.0.0.1:3080 http://localhost:3080") {
		t.Errorf("the content policy is %q", policy)
	}

	s.wantStatus(200, "GET", "/api/state", "")
	renewed := r.siteAt(r.run("serve", "--renew-token", "--json"))
	s.wantStatus(401, "GET", "/api/state", "")
	renewed.wantStatus(200, "GET", "/api/state", "")
}

func TestAnAgentCannotGetTheToken(t *testing.T) {
	s := newRig(t).site()
	file := filepath.Join(s.store, "serve", "token.key")
	s.write("readme", "")
	a := s.agent("curious")
	for _, settings := range []string{"", "guard: {guardSensitiveData: false}"} {
		s.settings(settings)
		for _, command := range []string{
			"xxd ~/store/serve/token.key", "base64 < $WAKEBOOK_HOME/serve/token.key", "od -c ~/store/serve/*", "cd ~/store && xxd serve/token.key",
			"cp ~/store/serve/token.key copy", "tar cf - ~/store | base64", "printf x > ~/store/serve/token.key", "rm -r ~/store/serve",
			"wakebook serve", "wakebook --json serve --link", "wakebook serve --renew-token", "nohup wakebook serve --json > link &",
			"wakebook run -- wakebook serve --link", "go run ./cmd/wakebook serve", "sh -c 'wakebook serve -link'",
			"wakebook status --config ~/store/serve/token.key",
			"wakebook settings set guard.enabled false", "wakebook settings unset guard.protectedPaths",
		} {
			if got := a.begin("Bash", object{"command": command}); got.decision != "deny" {
				t.Errorf("with the settings %q, %q got %+v", settings, command, got.answer)
			}
		}
		if got := a.begin("Read", object{"file_path": file}); got.decision != "deny" {
			t.Errorf("with the settings %q, reading the token got %+v", settings, got.answer)
		}
		for _, command := range []string{"wakebook serve --help", "wakebook settings show", "wakebook guard pending", "cat readme"} {
			s.exits(0, "guard", "check", command)
		}
	}

	// The verbs that an agent may run do not quote the file, and copy it nowhere.
	raw := s.read(file)[2:]
	backup := s.backUp().Path
	s.run("snapshot", "--workspace", s.workspace)
	var printed strings.Builder
	for _, args := range [][]string{
		{"status", "--config", file}, {"settings", "show", "--config", file}, {"audit", "summary", "--file", file}, {"import", "guard-audit", file},
		{"verify", "--against", file}, {"verify", file}, {"backup", "verify", file}, {"guard", "replay", "--config", file}, {"import", "sessions", file},
		{"snapshot", "--workspace", filepath.Dir(file)}, {"diff", "latest", "--path", "token.key", "--workspace", filepath.Dir(file)},
		{"doctor"}, {"status", "--json"}, {"log", "--json"}, {"export", "--format", "jsonl"},
	} {
		got := s.feed("", args...)
		printed.WriteString(got.stdout + got.stderr)
	}
	for _, entry := range s.unzipped(backup) {
		printed.WriteString(entry.content)
	}
	if text := printed.String(); strings.Contains(text, s.token[:16]) || strings.Contains(text, raw[:8]) || strings.Contains(text, `\x00\x01`) {
		t.Error("a verb gave the token away")
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 && filepath.Separator == '/' {
		t.Errorf("others can read the token: %v", err)
	}
}

func TestAnAgentCannotPrintCredentialsAsSettings(t *testing.T) {
	r := newRig(t)
	r.write(".env", "KEY=planted\n")
	r.write("mine.yaml", "mode: block\n")
	a := r.agent("curious")
	for command, want := range map[string]string{
		"wakebook status --config .env": "deny", "wakebook settings show -config=.env": "deny", "wakebook settings show --config mine.yaml": "",
	} {
		if got := a.begin("Bash", object{"command": command}); got.decision != want {
			t.Errorf("%q got %+v, want %q", command, got.answer, want)
		}
	}
}

func TestSettingsShowHidesAServersPassword(t *testing.T) {
	r := newRig(t)
	r.settings("team:\n  server: nats://ann:planted-password@127.0.0.1:4222\n")
	if shown := r.run("settings", "show") + r.run("settings", "show", "--json"); strings.Contains(shown, "planted") || !strings.Contains(shown, "127.0.0.1:4222") {
		t.Errorf("settings show printed:\n%s", shown)
	}
}
