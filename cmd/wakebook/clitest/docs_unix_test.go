//go:build unix

package clitest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// firstPart returns a page of the project up to its first subheading.
func firstPart(t *testing.T, page string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", "..", page))
	must(t, err)
	first, _, _ := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n## ")
	return first
}

// follow types each line of a page that runs wakebook into a shell, and returns all that was printed.
func (r *rig) follow(text string) (printed string) {
	r.t.Helper()
	r.env = append(r.env, "PATH="+filepath.Dir(binary)+":/usr/bin:/bin")
	blocks := strings.Join(regexp.MustCompile("(?s)```sh\n.*?```").FindAllString(text, -1), "\n")
	for _, line := range regexp.MustCompile(`(?m)^ *wakebook .*$`).FindAllString(blocks, -1) {
		got := r.finish(r.command("/bin/sh", "-c", line))
		if printed += got.stdout; got.code != 0 {
			r.t.Fatalf("%s exited %d\n%s%s", line, got.code, got.stdout, got.stderr)
		}
	}
	return printed
}

func TestTheReadmesQuickStart(t *testing.T) {
	r := newRig(t)
	r.write(filepath.Join(r.home, ".claude", "settings.json"), "{}\n")
	r.write("src/main.go", "package main\n")
	r.write("migrate.sh", "#!/bin/sh\necho '// migrated' >> src/main.go\n")
	must(t, os.Chmod(r.path("migrate.sh"), 0o755))
	wantIn(t, r.follow(firstPart(t, "README.md")), "modified  src/main.go", "replace  src/main.go", "Would restore", "Restored", "OK: ", "hooks are in")
	r.wantFile("src/main.go", "package main\n")
	r.run("verify", "proof.zip")
}

func TestTheStepsForMovingFromThePlugins(t *testing.T) {
	r := newRig(t)
	page := firstPart(t, "docs/migrating.md")
	r.settings(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1])
	r.dshLog("session-1", object{}).dshLoads(true, "", "set AGENTS.md").save()
	r.write("guard.jsonl", `{"id":"1","ts":"2026-09-06T08:15:02.114Z","decision":"blocked","findingIds":["git-reset-hard"]}`+"\n")
	wantIn(t, r.follow(page), "1 receipt", "Imported 1 row", "in mode block")
	wantIn(t, r.run("receipts", "--session", "session-1"), "AGENTS.md")

	r.write(".env", "A=1")
	editor := []string{"guard", "check", "--tool", "str_replace_editor", "--path"}
	r.run(append(editor, "data/raw/a.csv", "view")...)
	wantIn(t, r.exits(4, append(editor, "data/raw/a.csv", "create")...).stdout, "protected-path")
	wantIn(t, r.exits(4, append(editor, ".env", "view")...).stdout, "sensitive-path-read")
}
