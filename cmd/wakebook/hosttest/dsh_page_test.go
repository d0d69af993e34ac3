package hosttest

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wakebook/cmd/internal/browser"
)

func TestDSHShowsThePageInItsSettings(t *testing.T) {
	for name, install := range map[string]func(dshRig){
		"init": dshRig.install,
		"package": func(r dshRig) {
			archive := filepath.Join(r.home, "bundle.tgz")
			r.wakebook("dsh-bundle", archive)
			r.run(nil, r.host, "plugin", "--profile", "web", "add", "--offline", archive)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newDSHRig(t)
			browser.Find(t)
			install(r)
			r.wakebook("run", "--session", "earlier-work", "--", "true")
			host, _, stderr := r.command(nil, nil, "--profile", "web", "--no-open", "--port", "0")
			stdout, err := host.StdoutPipe()
			must(t, err)
			must(t, host.Start())
			line, _ := bufio.NewReader(stdout).ReadString('\n')
			address, up := strings.CutPrefix(strings.TrimSpace(line), "dsh web: ")
			if !up {
				t.Fatalf("the host printed %q and ended with %v\n%s", line, host.Wait(), stderr)
			}
			link := r.awaitServer(true) // before any browser has asked for it
			page, _, _ := strings.Cut(link, "?")

			response, err := http.Post(strings.TrimSuffix(address, "/")+"/wakebook/address", "", nil)
			must(t, err)
			defer response.Body.Close()
			var told map[string]string
			if must(t, json.NewDecoder(response.Body).Decode(&told)); len(told) != 1 || told["url"] != page {
				t.Errorf("the host's route, which anyone can call, says %q; want only %q", told, page)
			}

			p := browser.Start(t)
			p.Open(address)
			p.Click("button", "Continue")
			p.Click("button", "Settings")
			p.Click("button", "Workspace Manager")
			p.InFrame(page)
			p.Type("input", link)
			p.Click("nav a", "Sessions")
			p.Click("a", "earlier-work")
			p.See("summary", "true")

			must(t, host.Process.Kill())
			_ = host.Wait() // it ends with the signal's code
			r.awaitServer(false)
		})
	}
}

// awaitServer waits until the store has a server, and returns its link; or until it has none.
func (r dshRig) awaitServer(running bool) string {
	r.t.Helper()
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(50 * time.Millisecond) {
		cmd := exec.Command(r.binary, "serve", "--link")
		cmd.Env = r.env
		if link, err := cmd.Output(); (err == nil) == running {
			return strings.TrimSpace(string(link))
		}
	}
	r.t.Fatalf("after a minute, a server running is still %v", !running)
	return ""
}
