// Package browser drives a real Chromium for tests, as a person would: by
// what it shows, with the mouse and the keyboard. It speaks the DevTools
// protocol over a pipe, so it needs no driver and opens no port.
package browser

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// patience is how long a step may take on a loaded machine.
const patience = 90 * time.Second

type object = map[string]any

// Page is the one tab of a new browser. It is for one goroutine.
type Page struct {
	// Faults are the uncaught exceptions, dialogs and breaches of a content policy so far.
	Faults []string
	// Requests are the addresses that the tab has asked for.
	Requests []string
	// Downloads is the folder that they go to.
	Downloads string

	t       testing.TB
	in, out *os.File
	replies *bufio.Reader
	sent    int64
	session string
	frame   string // the address with which that of the frame in use begins, or "" for the top one
}

// Find returns Chromium's path. Without one the test is skipped, or under WAKEBOOK_REQUIRE_TOOLS=1 fails.
func Find(t testing.TB) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("a child cannot be given more pipes on Windows")
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const missing = "chromium is not on PATH; .ci/install-browser installs it"
	if os.Getenv("WAKEBOOK_REQUIRE_TOOLS") == "1" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// Start opens a browser with an empty profile, which can find no host but this one.
func Start(t testing.TB) *Page {
	t.Helper()
	program, home := Find(t), t.TempDir()
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + home, "--window-size=1280,900", "--lang=en-US", "--accept-lang=en-US",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-dev-shm-usage", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
		"--disable-features=OriginKeyedProcessesByDefault", // so that one session sees a frame from another port
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // as root it does not start otherwise
	}
	p := &Page{t: t, Downloads: t.TempDir()}
	commands, in, err := os.Pipe()
	p.must(err)
	out, replies, err := os.Pipe()
	p.must(err)
	p.in, p.out, p.replies = in, out, bufio.NewReader(out)
	cmd := exec.Command(program, append(args, "about:blank")...)
	cmd.Env, cmd.ExtraFiles = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}, []*os.File{commands, replies}
	// Its helpers share this, so Wait returns once none of them can still write in the profile.
	cmd.Stderr, cmd.WaitDelay = discard{}, 10*time.Second
	p.must(cmd.Start())
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		in.Close() // which tells it to quit
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // how it ends does not matter
		out.Close()
	})

	p.call("Browser.setDownloadBehavior", object{"behavior": "allow", "downloadPath": p.Downloads})
	target := p.call("Target.createTarget", object{"url": "about:blank"}).Get("targetId").Str
	p.session = p.call("Target.attachToTarget", object{"targetId": target, "flatten": true}).Get("sessionId").Str
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		p.call(domain+".enable", nil)
	}
	return p
}

// discard is not a file, so exec gives the child a pipe for it.
type discard struct{}

func (discard) Write(b []byte) (int, error) { return len(b), nil }

func (p *Page) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *Page) call(method string, params object) gjson.Result {
	p.t.Helper()
	result, err := p.try(method, params)
	p.must(err)
	return result
}

// try sends a command, and hears the events that come before its reply.
func (p *Page) try(method string, params object) (gjson.Result, error) {
	p.t.Helper()
	p.sent++
	command := object{"id": p.sent, "method": method, "params": params}
	if p.session != "" {
		command["sessionId"] = p.session
	}
	text, err := json.Marshal(command)
	p.must(err)
	_, err = p.in.Write(append(text, 0))
	p.must(err)
	p.must(p.out.SetReadDeadline(time.Now().Add(patience)))
	for {
		text, err := p.replies.ReadString(0)
		if err != nil {
			p.t.Fatalf("the browser did not answer %s: %v; %q", method, err, p.Faults)
		}
		switch message := gjson.Parse(text); {
		case message.Get("id").Int() != p.sent:
			p.hear(message.Get("method").Str, message.Get("params"))
		case message.Get("error").Exists():
			return gjson.Result{}, fmt.Errorf("%s: %s", method, message.Get("error.message").Str)
		default:
			return message.Get("result"), nil
		}
	}
}

func (p *Page) hear(event string, params gjson.Result) {
	switch {
	case event == "Runtime.exceptionThrown":
		p.Faults = append(p.Faults, params.Get("exceptionDetails.exception.description").Str)
	case event == "Page.javascriptDialogOpening":
		p.Faults = append(p.Faults, "a dialog: "+params.Get("message").Str)
	case event == "Log.entryAdded" && params.Get("entry.source").Str == "security":
		p.Faults = append(p.Faults, params.Get("entry.text").Str)
	case event == "Network.requestWillBeSent":
		p.Requests = append(p.Requests, params.Get("request.url").Str)
	}
}
