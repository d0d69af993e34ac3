package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

func sessionsRow(b *bench) []result {
	logs, home, s := b.newLogSet(2<<10), folder(b.scratch, "home"), b.newStore()
	for range max(b.scaled(10_000), 3) {
		logs.add(5 + logs.random.IntN(20))
	}
	s.importLogs(b.run, logs)
	b.run(s.call("rebuild"))
	// jq is given plain text, and wakebook has DSH's logs as that host writes them.
	plain := logs.moveInto(home)
	b.report.Inputs = append(b.report.Inputs, fmt.Sprintf("Sessions to list: %d, %s", len(plain), amount(float64(logs.bytes), inBytes)))
	list := func(want int, args ...string) side {
		c := s.call(append([]string{"sessions", "list", "--json"}, args...)...)
		c.env = append(c.env, "CLAUDE_CONFIG_DIR="+filepath.Join(home, "claude"), "CODEX_HOME="+filepath.Join(home, "codex"), "DSH_HOME="+filepath.Join(home, "dsh"))
		return side{program: wakebook, play: func(t *turn) {
			type line struct {
				Session, Workspace, State string
				Calls                     int
			}
			got := decodeLines[line](t.time(c))
			wrong := slices.IndexFunc(got, func(l line) bool {
				return l.State != "active" || l.Calls == 0 || !strings.Contains(l.Workspace, "projects")
			})
			expect(len(got) == want && wrong < 0, "sessions list gave %d lines of %d, and line %d is wrong", len(got), want, wrong)
		}}
	}
	peer := side{program: jq, play: func(t *turn) {
		n := 0
		for files := range slices.Chunk(plain, 200) { // a command line has a limit
			n += decode[int](t.time(call(jq, append([]string{"-n", "[inputs | objects | .version // .payload.cli_version | values | input_filename] | unique | length"}, files...)...)))
		}
		expect(n == len(plain), "jq found %d sessions of %d", n, len(plain))
	}}
	all := b.race(5, list(len(plain)), peer)
	latest := min(len(plain), 50)
	page := append(b.race(5, list(latest, "--titles", "--limit", fmt.Sprint(latest))), all[1])
	return []result{
		timed(fmt.Sprintf("List %d sessions", len(plain)), beside(jq), verbMemory, all),
		timed(fmt.Sprintf("List the latest %d of them, with titles", latest), beside(jq), verbMemory, page),
	}
}

// moveInto lays the logs out in home as their hosts do, and returns each one's place in plain text.
func (s *logSet) moveInto(home string) (plain []string) {
	encoder, err := zstd.NewWriter(nil)
	must(err)
	for n, id := range s.sessions {
		to := filepath.Join(home, [...]string{
			fmt.Sprintf("claude/projects/p%d/%s.jsonl", n%20, id),
			fmt.Sprintf("codex/sessions/2026/03/%02d/rollout-2026-03-01T09-00-00-%s.jsonl", 1+n%28, id),
			fmt.Sprintf("dsh/sessions/p%d/%s/session.jsonl.zstd", n%20, id),
		}[n%3])
		must(os.MkdirAll(filepath.Dir(to), 0o700))
		if n%3 != 2 {
			must(os.Rename(s.files[n], to))
			plain = append(plain, to)
			continue
		}
		text, err := os.ReadFile(s.files[n])
		must(err)
		header := slices.Index(text, '\n') + 1
		must(os.WriteFile(to, encoder.EncodeAll(text[header:], encoder.EncodeAll(text[:header], nil)), 0o600))
		plain = append(plain, s.files[n])
	}
	return plain
}
