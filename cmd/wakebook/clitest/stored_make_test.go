package clitest

import (
	"archive/zip"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

var newSamples = flag.String("new-samples", "", "write a new set of samples into this folder; see testdata/stored/README.md")

// sampleBase is where the samples' users live. It is in their events, so it is nobody's own folder.
const sampleBase = "/srv/wakebook-sample"

// sampleUUID names a session as the hosts do. A closed segment has a code of its own for such a name.
const sampleUUID = "0a1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d"

// sampler is the user whose store becomes a sample.
type sampler struct {
	*member
	team     *teamRig
	expected sampleFacts
}

// TestMakeSamples has the real binary write every type of event, and keeps what it wrote and answered.
func TestMakeSamples(t *testing.T) {
	if *newSamples == "" {
		t.Skip("samples are made once for each format, with -new-samples")
	}
	must(t, os.Mkdir(sampleBase, 0o755))
	defer os.RemoveAll(sampleBase)
	program, err := os.ReadFile(binary)
	must(t, err)
	defer func(built string) { binary = built }(binary)
	binary = sampleBase + "/wakebook"
	must(t, os.WriteFile(binary, program, 0o755))

	s := &sampler{team: scratchTeam(t, 1, "")}
	s.member = s.user("laptop", "laptop")
	s.expected.Points = map[string]map[string]string{}
	for _, chapter := range []func(){s.loseAndRestoreTheStore, s.work, s.fail, s.importHistory, s.tidy, s.keepSessions, s.erase, s.joinTeam} {
		chapter()
	}

	s.run("export", "--format", "csv", "--out", filepath.Join(s.home, "events.csv"))
	files := map[string]string{"seal.txt": s.run("seal")}
	bundle := filepath.Join(s.home, "bundle.zip")
	s.run("export", "--with-content", "--whole-points", "--against", s.keepSeal(), "--out", bundle)
	files["bundle.zip"], files["backup.zip"] = s.read(bundle), s.read(s.backUp("--to", filepath.Join(s.home, "backups")).Path)
	files["bundle-path.zip"] = s.run("export", "--path", "src/main.go", "--with-content", "--against", filepath.Join(s.home, "seal"))
	files["bundle-team.zip"] = s.run("export", "--team")
	s.push()
	files["team.jsonl"] = s.messages()

	s.agent("late").put("src/late.go", "package main // after the last seal\n")
	s.point("tail")
	s.ask()
	s.remove(filepath.Join(s.store, "locks"))
	files["store.zip"] = zipOf(t, os.DirFS(s.store))
	files["expected.zip"] = zipOf(t, fstest.MapFS{"expected.json": {Data: []byte(toJSON(s.expected)), Mode: 0o644}})
	must(t, os.Mkdir(*newSamples, 0o755)) // a set that exists is never written again
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(*newSamples, name), []byte(content), 0o644))
	}
	t.Logf("add to sampleSets: %q: %q,", filepath.Base(*newSamples), digestOf(t, *newSamples))
}

func zipOf(t *testing.T, files fs.FS) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	must(t, w.AddFS(files))
	must(t, w.Close())
	return out.String()
}

func (s *sampler) user(folder, machine string) *member {
	m := &member{rig: scratchRig(s.team.t), name: machine}
	m.base = filepath.Join(sampleBase, folder)
	m.home = filepath.Join(m.base, "home")
	m.store, m.config, m.workspace = filepath.Join(m.home, "store"), filepath.Join(m.home, "config.yaml"), filepath.Join(m.home, "project")
	m.dir = m.workspace
	must(m.t, os.MkdirAll(m.workspace, 0o755))
	m.env = append(m.env, "HOME="+m.home, "TMPDIR="+m.base+"/temp", "WAKEBOOK_HOME="+m.store, "WAKEBOOK_CONFIG="+m.config)
	must(m.t, os.Mkdir(m.base+"/temp", 0o755))
	m.settings(fmt.Sprintf("team: {server: %q, machine: %s}\n", s.team.urls, machine))
	return m
}

// point takes a labelled point, and notes the files as they are on disk.
func (s *sampler) point(label string) {
	s.expected.Points[s.snapshot("--label", label)] = without(s.fileDigests(s.workspace), "workspace-artifacts") // which no point holds
}

// fileDigests describes the files, links and folders beneath dir in a way that every system can.
func (r *rig) fileDigests(dir string) map[string]string {
	tree := r.tree(dir)
	for name, described := range tree {
		mode, content, _ := strings.Cut(described, " ")
		tree[name] = fmt.Sprintf("%c %x", mode[0], sha256.Sum256([]byte(content)))
	}
	return tree
}

func (s *sampler) loseAndRestoreTheStore() {
	s.write("README.md", "# A sample\n")
	s.snapshot()
	s.run("settings", "set", "backup.keep", "1")
	folder := filepath.Join(s.home, "backups")
	s.backUp("--to", folder)
	s.backUp("--to", folder) // which prunes the first
	restored := s.restoredRig(s.backUp("--to", folder).Path).store
	s.remove(s.store)
	must(s.t, os.Rename(restored, s.store))
	s.run("settings", "set", "hygiene.autoScan", "false") // nothing is to write in the background
	s.run("gc")
}

func (s *sampler) work() {
	s.run("init", "--host", "claude-code")
	s.git("init", "-q", "-b", "main")
	var long strings.Builder // enough to be cut into chunks
	for i := 0; long.Len() < 1200<<10; i++ {
		fmt.Fprintf(&long, "%d,%s\n", i, strings.Repeat("reading,", 250))
	}
	for name, content := range map[string]string{
		".gitignore": "data/\n.env\n", "CLAUDE.md": "Keep functions short.\n", "src/main.go": "package main\n", "empty.txt": "", "données/说明.txt": "a\r\nb\r\n",
		".env": "WORD=made-up\n", "data/long.csv": long.String(), "data/noise.bin": string(sha256.New().Sum([]byte{0, 0xff})), "run.sh": "#!/bin/sh\n",
	} {
		s.write(name, content)
	}
	must(s.t, os.Chmod(s.path("run.sh"), 0o755))
	must(s.t, os.Mkdir(s.path("hollow"), 0o755))
	must(s.t, os.Symlink("README.md", s.path("link")))
	s.git("add", ".")
	s.git("commit", "-qm", "Begin")
	s.point("before")

	a := s.agent("alpha")
	a.hook("SessionStart", object{"source": "startup"})
	a.loads("CLAUDE.md", "session_start")
	a.hook("UserPromptSubmit", nil)
	a.put("src/main.go", "package main\n\nfunc main() {}\n")
	a.begin("Bash", object{"command": "cat .env"})
	a.begin("Bash", object{"command": "git push --force"})
	a.hook("PermissionRequest", object{"tool_name": "Bash"})
	verdicts := s.log("--type", "call.judged")
	a.hook("Stop", nil)
	s.run("guard", "approve", verdicts[len(verdicts)-1].ID)
	s.run("guard", "grant", filepath.Join(s.home, "shared"))
	s.run("settings", "set", "guard.protectedPaths", "[docs]")
	a.hook("UserPromptSubmit", nil)
	helper := s.agent("alpha")
	helper.subagent = "helper"
	helper.hook("SubagentStart", nil)
	helper.put("src/helper.go", "package main // by a subagent\n")
	helper.hook("SubagentStop", nil)
	a.hook("PostCompact", object{"trigger": "auto"})
	a.bash("rm -r data", func() { s.remove("data") })
	a.hook("Stop", nil)
	a.hook("SessionEnd", object{"reason": "other"})
	s.point("damaged")
	s.run("undo", "--session", "alpha", "--confirm")
	s.write("README.md", "# A sample, edited by its owner\n")
	s.point("undone")
	s.agent(sampleUUID).bash("ls", func() {})

	// Another workspace has a listing too long for one event, and a name that is not UTF-8. It moves.
	from, to := filepath.Join(s.home, "first-place"), filepath.Join(s.home, "second-place")
	for i := range 700 {
		s.write(filepath.Join(from, fmt.Sprint(strings.Repeat("long", 60), i)), "")
	}
	s.write(filepath.Join(from, "caf\xe9"), "Latin-1")
	s.snapshot("--workspace", from)
	must(s.t, os.Rename(from, to))
	s.run("reattach", from, "--workspace", to)
}

func (s *sampler) fail() {
	s.feed("not JSON", "hook", "claude-code")
	crowded := *s.rig
	crowded.workspace, crowded.dir = filepath.Join(s.home, "crowded"), filepath.Join(s.home, "crowded")
	for _, name := range []string{"a", "b", "c"} {
		crowded.write(name, name)
	}
	s.run("settings", "set", "points.maxFiles", "1")
	crowded.agent("crowded").hook("SessionStart", nil)
	s.run("settings", "unset", "points.maxFiles")

	away := filepath.Join(s.home, ".codex", "sessions")
	must(s.t, os.MkdirAll(filepath.Dir(away), 0o700))
	must(s.t, os.Symlink(filepath.Join(s.base, "unmounted"), away))
	s.exits(1, "backup", "create")
	s.remove(away)

	segments, err := filepath.Glob(filepath.Join(s.store, "journal", "*.log"))
	must(s.t, err)
	last := segments[len(segments)-1]
	s.write(last, s.read(last)+"torn")
	s.snapshot()
}

func (s *sampler) importHistory() {
	s.run("import", "guard-audit", s.auditFile())
	s.judge(300)
	log := s.claudeLog("earlier").claudeLoads("CLAUDE.md").claudeCall("a", "make").save()
	s.codexLog("codex-1", object{}).codexText("Be brief.").codexCall("x", "go vet", "Process exited with code 0").save()
	s.dshLog("dsh-1", object{}).dshCall("d", "ls", "").save()
	s.run("import", "sessions")
	log.claudeResult("a", "Exit code 1").save()
	s.run("import", "sessions")
}

func (s *sampler) tidy() {
	s.hygieneAged("debug.log", "scratch.tmp", "tmp/try.py", "notes.md.bak")
	s.run("hygiene", "scan")
	run := decode[hygieneRun](s.t, s.run(s.hygienePlan().apply("--confirm")...))
	s.run("hygiene", "restore", "--run", run.RunID, "--confirm")
	s.run("hygiene", "scan")
	s.remove("debug.log")
	s.run("hygiene", "scan")
	s.run("hygiene", "prune")
	purged := decode[hygieneRun](s.t, s.run(s.hygienePlan().apply("--confirm")...))
	s.run("hygiene", "purge", "--run", purged.RunID, "--confirm")
	s.hygieneAged("notes.md.bak")
	s.run(s.hygienePlan("--decisions", `{"notes.md.bak":"archive"}`).apply("--confirm")...)
}

func (s *sampler) keepSessions() {
	for _, id := range []string{"archived", "deleted", "purged"} {
		s.claudeFamily(id)
	}
	s.write("report.md", "findings\n")
	s.write("summary.md", "in short\n")
	for _, verb := range []string{"archive", "unarchive", "archive"} {
		s.act("done", "sessions", verb, "archived")
	}
	settings := s.read(s.config)
	model, _ := s.reviewer()
	model.script(says(`{"keep":[]}`, "stop"))
	s.act("done", "sessions", "delete", "purged")
	s.settings(settings)
	s.act("done", "sessions", "recover", "purged")
	s.act("done", "sessions", "delete", "purged", "--review", "none")
	s.act("done", "sessions", "purge", "purged")
	s.act("done", "sessions", "delete", "deleted", "--review", "none", "--keep", "report.md", "--keep", "summary.md")
	summary := s.wantRetained("report.md summary.md")["summary.md"].ID
	s.act("done", "retained", "restore", summary, "--to", filepath.Join(s.home, "outputs"))
	s.feed("", "retained", "restore", summary, "--to", filepath.Join(s.home, "new", strings.Repeat("too long", 40)), "--confirm")
	s.act("done", "retained", "remove", summary)
}

func (s *sampler) erase() {
	s.claudeLog("leak").claudeCall("a", "make").save() // so a backup's manifest names it as forgotten
	leak := s.agent("leak")
	leak.put("leak.txt", "a first version to erase")
	leak.bash("rm leak.txt", func() { s.remove("leak.txt") })
	s.snapshot()
	s.run("forget", "--session", "leak", "--confirm")
	s.write("private.txt", "another to erase")
	s.snapshot()
	s.remove("private.txt")
	s.run("forget", "--path", "private.txt", "--confirm")
	s.run("forget", "--path", "private.txt", "--lift", "--confirm")
	s.agent("beta").bash("echo a word to erase", func() {})
	s.run("forget", "--event", s.log("--session", "beta", "--type", "call.judged")[0].ID, "--confirm")
}

func (s *sampler) joinTeam() {
	desktop, impostor, retired := s.user("desktop", "desktop"), s.user("impostor", "desktop"), s.user("retired", "retired")
	for _, m := range []*member{desktop, impostor, retired} {
		m.judge(5)
	}
	desktop.push()
	retired.push()
	s.push()
	s.pull("desktop ok, laptop ok, retired ok")
	impostor.exits(4, "team", "push")
	s.exits(3, "team", "pull")
	s.run("team", "dismiss", "desktop", "--confirm")
	s.run("team", "drop", "retired", "--confirm")
}

// messages returns the user's own, as the server has them.
func (s *sampler) messages() string {
	_, stream := s.team.stream()
	var lines strings.Builder
	for seq := range stream.CachedInfo().State.LastSeq {
		if m, err := stream.GetMsg(s.t.Context(), seq+1); err == nil && strings.Contains(m.Subject, "."+s.name+".") {
			lines.WriteString(toJSON(sampleMessage{m.Subject, m.Data}) + "\n")
		}
	}
	return lines.String()
}

// ask notes the answer to each query that the store alone decides.
func (s *sampler) ask() {
	here := " --workspace " + s.workspace
	last := fmt.Sprint(here, " --at ", len(s.log())) // or why would also tell what has since become of the file
	points := decodeLines[struct{ Point, Label string }](s.t, s.run("points", "--json"))
	id := map[string]string{}
	for _, p := range points {
		id[p.Label] = p.Point
	}
	// From here on the user is like the test's, who has nothing but the store.
	for _, name := range []string{".claude", ".claude.json", ".codex", ".dsh", "project", "crowded", "second-place"} {
		s.remove(filepath.Join(s.home, name))
	}
	s.settings("")
	s.dir = s.base
	for _, query := range []string{
		"log", "log --session alpha --type call", "log --since 2026-09-06 --until 2026-09-07", "log --machine desktop", "workspaces",
		"audit summary --by rule", "audit summary --by day", "audit summary --by session", "audit summary --team --by machine",
		"timeline alpha", "receipts", "receipts diff alpha earlier", "sessions list --state all", "sessions show archived", "retained list",
		"team status --offline", "verify --content",
		"status" + here, "points" + here, "why src/main.go" + last, "why data/long.csv" + last, "log --path src" + here,
		"diff " + id["before"] + " " + id["undone"] + here, "diff --session alpha --path src" + here,
		"hygiene catalog --dry-run" + here, "hygiene status" + here, "hygiene report" + here, "points --at 60" + here,
	} {
		s.expected.Answers = append(s.expected.Answers, sampleAnswer{query, s.run(strings.Fields(query + " --json")...)})
	}
	s.expected.Store, s.expected.Workspace, s.expected.Formats = s.store, s.workspace, s.formats()
}
