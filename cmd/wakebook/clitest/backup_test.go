package clitest

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type backupMade struct {
	Path, Trigger, Problem string
	Files, Events          int
	Warnings, Pruned       []string
}

func (r *rig) backUp(args ...string) backupMade {
	r.t.Helper()
	return decode[backupMade](r.t, r.run(append([]string{"backup", "create", "--json"}, args...)...))
}

func (r *rig) backups(args ...string) []backupMade {
	r.t.Helper()
	return decodeLines[backupMade](r.t, r.run(append([]string{"backup", "list", "--json"}, args...)...))
}

// backupLogs gives each host a session, and returns the logs by their names in a backup.
func (r *rig) backupLogs() map[string]string {
	logs := map[string]string{}
	for host, l := range map[string]*hostLog{
		"claude-code": r.claudeLog("claude-1").claudeCall("c1", "ls"), "codex": r.codexLog("codex-1", object{}), "dsh": r.dshLog("session-1", object{}),
	} {
		_, name, _ := strings.Cut(filepath.ToSlash(strings.TrimPrefix(l.save().file, r.home+string(filepath.Separator))), "/")
		logs["hosts/"+host+"/"+name] = r.read(l.file)
	}
	return logs
}

// zipped is one entry of a ZIP file.
type zipped struct{ name, content string }

func (r *rig) unzipped(file string) (all []zipped) {
	r.t.Helper()
	z, err := zip.OpenReader(file)
	must(r.t, err)
	defer z.Close()
	for _, f := range z.File {
		in, err := f.Open()
		must(r.t, err)
		content, err := io.ReadAll(in)
		must(r.t, err)
		all = append(all, zipped{f.Name, string(content)})
	}
	return all
}

func (r *rig) rezipped(all []zipped) string {
	r.t.Helper()
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for _, e := range all {
		w, err := z.Create(e.name)
		must(r.t, err)
		_, _ = io.WriteString(w, e.content)
	}
	must(r.t, z.Close())
	file := filepath.Join(r.base, "rezipped.zip")
	r.write(file, out.String())
	return file
}

// restoredRig returns a rig like r whose store has come out of a backup.
func (r *rig) restoredRig(file string) *rig {
	r.t.Helper()
	to, err := os.MkdirTemp(r.base, "restored")
	must(r.t, err)
	r.run("backup", "restore", file, "--to", to, "--confirm")
	other := *r
	other.store = filepath.Join(to, "store")
	other.env = append(slices.Clip(r.env), "WAKEBOOK_HOME="+other.store)
	return &other
}

func TestABackupHoldsEverySessionAndNoSecret(t *testing.T) {
	r := newRig(t)
	want := r.backupLogs()
	want["hosts/claude-code/projects/-my-secrets/unregistered.jsonl"] = "not even JSON"
	r.write(filepath.Join(r.home, ".claude", "projects", "-my-secrets", "unregistered.jsonl"), "not even JSON")
	want["store/retained/objects/ab"] = "a kept output"
	r.write(filepath.Join(r.store, "retained", "objects", "ab"), "a kept output")
	const secret = "planted-credential-1234"
	for _, name := range []string{
		".claude/.credentials.json", ".claude/sessions/1.key", ".claude/session-env/claude-1/hook.sh", ".codex/auth.json", ".codex/sessions/auth.json",
		".dsh/.credentials.yaml", ".dsh/.env", ".dsh/sessions/.env", "project/.env", "project/notes.txt",
	} {
		r.write(filepath.Join(r.home, name), secret)
	}
	r.write(filepath.Join(r.home, ".dsh", "storages", "workspace.json"),
		`{"unit":{"name":"workspace","version":2},"global":{"workspaceIds":[],"archivedSessionIds":["session-1","session-lost"]},"tables":{"workspaces":{}}}`)
	r.snapshot()

	made := r.backUp()
	if wantIn(t, strings.Join(made.Warnings, "\n"), "session-lost", "auth.json", ".env"); len(made.Warnings) != 3 {
		t.Errorf("warnings: %q", made.Warnings)
	}
	secrets := []string{secret, r.read(filepath.Join(r.store, "keys", "seal.key")), r.read(filepath.Join(r.store, "keys", "hash.key"))}
	got := map[string]string{}
	for _, e := range r.unzipped(made.Path) {
		if got[e.name] = e.content; slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(e.content, s) }) || strings.Contains(e.name, "blobs") {
			t.Errorf("%s should not be in a backup", e.name)
		}
	}
	long := time.Now().Add(-40 * 24 * time.Hour)
	must(t, os.Chtimes(filepath.Join(r.home, ".claude", "projects", "-project", "claude-1.jsonl"), long, long))
	to := filepath.Dir(r.restoredRig(r.backUp().Path).store)
	for name, content := range want {
		if got[name] != content || r.read(filepath.Join(to, name)) != content {
			t.Errorf("%s is %q", name, got[name])
		}
	}
	if info, err := os.Stat(filepath.Join(to, "hosts", "claude-code", "projects", "-project", "claude-1.jsonl")); err != nil || time.Since(info.ModTime()) > 24*time.Hour {
		t.Errorf("Claude Code would delete the restored log for its age: %v", err)
	}
}

func TestUnzipAndSha256sumAgreeWithABackupsManifest(t *testing.T) {
	r := newRig(t)
	for _, program := range []string{"unzip", "sha256sum"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
			t.Skip(err)
		}
	}
	r.backupLogs()
	r.write(filepath.Join(r.home, ".codex", "sessions", "long 100%.jsonl"), randomText(1, 2_500_000))
	r.snapshot()
	file := r.backUp().Path
	tool := func(program string, args ...string) string {
		got := r.finish(r.command(program, args...))
		if got.code != 0 {
			t.Fatalf("%s: %+v", program, got)
		}
		return got.stdout
	}
	wantIn(t, tool("unzip", "-t", file), "No errors detected")
	tool("unzip", "-q", file)
	tool("sha256sum", "--strict", "-c", "SHA256SUMS")
	listed := decode[struct {
		Files []struct {
			Path, SHA256 string
			Size         int
		}
	}](t, r.read("manifest.json")).Files
	for _, f := range listed {
		if wantIn(t, tool("sha256sum", f.Path), f.SHA256+" "); len(r.read(f.Path)) != f.Size {
			t.Errorf("%s does not have %d bytes", f.Path, f.Size)
		}
	}
	if n := strings.Count(tool("unzip", "-Z1", file), "\n"); n != len(listed)+1 {
		t.Errorf("unzip lists %d entries, and the manifest %d", n, len(listed))
	}
}

func TestASpoiltBackupIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	r := newRig(t)
	const victim = "hosts/claude-code/projects/-project/claude-1.jsonl"
	log := r.backupLogs()[victim]
	r.snapshot()
	file := r.backUp().Path
	sound := r.unzipped(file)
	r.run("backup", "verify", r.rezipped(sound))

	row := func(e zipped) string {
		return fmt.Sprintf(`{"path":%q,"size":%d,"sha256":"%x"}`, e.name, len(e.content), sha256.Sum256([]byte(e.content)))
	}
	// swap replaces an entry with others, and if asked has the manifest agree.
	swap := func(name string, agree bool, with ...zipped) []zipped {
		at := slices.IndexFunc(sound, func(e zipped) bool { return e.name == name })
		all := slices.Concat(sound[:at], with, sound[at+1:])
		if manifest := &all[len(all)-1]; agree {
			manifest.content = strings.Replace(manifest.content, row(sound[at]), row(with[0]), 1)
		}
		return all
	}
	segment := sound[0]
	for name, c := range map[string]struct {
		entries []zipped
		fault   string
	}{
		"changed":     {swap(victim, false, zipped{victim, "[" + log[1:]}), "changed"},
		"missing":     {swap(victim, false), "missing"},
		"extra":       {swap(victim, false, zipped{victim, log}, zipped{"hosts/extra", ""}), "extra"},
		"duplicate":   {swap(victim, false, zipped{victim, log}, zipped{victim, log}), "duplicate"},
		"climbing":    {swap(victim, true, zipped{"../escaped", log}), "unsafe"},
		"larger":      {swap(victim, false, zipped{victim, log + "more"}), "oversized"},
		"no manifest": {swap("manifest.json", false), "missing"},
		"bad one":     {swap("manifest.json", false, zipped{"manifest.json", "{}"}), "malformed"},
	} {
		spoilt := r.rezipped(c.entries)
		wantIn(t, r.exits(3, "backup", "verify", spoilt, "--json").stdout, `"ok":false`, `"fault":"`+c.fault+`"`)
		// The destination's parent would show even a folder that was made and removed again.
		parent, long := filepath.Join(r.base, "parent"), time.Unix(1e9, 0)
		must(t, os.MkdirAll(parent, 0o700))
		must(t, os.Chtimes(parent, long, long))
		r.exits(3, "backup", "restore", spoilt, "--to", filepath.Join(parent, "to"), "--confirm")
		if info, err := os.Stat(parent); err != nil || !info.ModTime().Equal(long) {
			t.Errorf("%s: something was written", name)
		}
	}

	to := filepath.Join(r.base, "new", "folder")
	forged := r.rezipped(swap(segment.name, true, zipped{segment.name, strings.Replace(segment.content, "project", "pr0ject", 1)}))
	wantIn(t, r.exits(3, "backup", "verify", forged).stderr, "the journal in the backup does not verify")
	r.exits(3, "backup", "restore", forged, "--to", to, "--confirm")
	newer := r.rezipped(swap("manifest.json", false, zipped{"manifest.json", `{"schemaVersion":2,"files":7}`}))
	wantIn(t, r.exits(1, "backup", "verify", newer, "--json").stdout, "NEWER_FORMAT")
	r.write(forged, r.read(file)[:500])
	wantIn(t, r.exits(3, "backup", "verify", forged).stderr, "cut short")
	wantIn(t, r.run("backup", "restore", file, "--to", to), "Would restore")
	if exists(filepath.Dir(to)) {
		t.Error("a preview or a refused restore left a folder")
	}
	r.exits(2, "backup", "restore", file, "--confirm")
	for _, taken := range []string{r.home, r.config, filepath.Join(r.store, "new"), filepath.Join(r.home, ".dsh", "sessions", "new")} {
		r.exits(4, "backup", "restore", file, "--to", taken, "--confirm")
	}
	for _, bad := range []string{r.config, filepath.Join(r.store, "retained"), filepath.Join(r.home, ".dsh", "sessions", "new")} {
		r.exits(4, "backup", "create", "--to", bad)
	}
}

func TestPruningKeepsFiveThatVerify(t *testing.T) {
	r := newRig(t)
	dir := filepath.Join(r.base, "shared")
	others := []string{scratchRig(t).backUp("--to", dir).Path, filepath.Join(dir, "wakebook-backup-mine.zip")}
	r.write(others[1], "the person's own")
	var made []string
	for range 5 {
		made = append(made, r.backUp("--to", dir).Path)
	}
	r.write(made[3], strings.Replace(r.read(made[3]), "store/format", "store/f0rmat", 2))
	sixth := r.backUp("--to", dir)
	if wantIn(t, strings.Join(sixth.Warnings, ""), made[3], "does not verify"); len(sixth.Pruned) != 0 {
		t.Errorf("with five that verify, it pruned %v", sixth.Pruned)
	}
	if got := r.backUp("--to", dir).Pruned; !slices.Equal(got, made[:1]) || exists(made[0]) {
		t.Errorf("it pruned %v", got)
	}
	r.settings("backup: {keep: 1, dir: '" + dir + "'}")
	last := r.backUp()
	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	if want := ([]string{others[0], others[1], made[3], last.Path}); !slices.Equal(left, slices.Sorted(slices.Values(want))) {
		t.Errorf("left %v", left)
	}
	if listed := r.backups(); len(listed) != 3 || listed[0].Path != last.Path || listed[0].Problem != "" || listed[1].Problem == "" {
		t.Errorf("listed %+v", listed)
	}
	for _, bad := range []string{"keep: 0", "interval: 5", "interval: soon", "dir: relative", "onShutdown: maybe"} {
		r.settings("backup: {" + bad + "}")
		wantIn(t, r.exits(1, "backup", "create").stderr, strings.Split(bad, ":")[0])
	}
}

func TestADamagedJournalIsBackedUpAndTheLastSoundBackupStays(t *testing.T) {
	r := newRig(t)
	r.settings("backup: {keep: 1}")
	r.write("file", "content")
	r.snapshot()
	sound := r.backUp()
	segment, _ := r.segment()
	r.write(segment, strings.Replace(r.read(segment), "project", "pr0ject", 1))
	wantIn(t, strings.Join(r.backUp().Warnings, ""), "the journal is damaged")
	last := r.backUp()
	if len(last.Pruned) != 1 || !exists(sound.Path) {
		t.Errorf("it pruned %v", last.Pruned)
	}
	r.restoredRig(last.Path).exits(3, "verify")
}

func TestAutomaticBackups(t *testing.T) {
	r := newRig(t)
	a := r.agent("s")
	// await waits until a backup has been made, and its process has let go of the store.
	await := func(n int, trigger string) {
		t.Helper()
		for began := time.Now(); len(r.log("--type", "backup.created")) < n; time.Sleep(20 * time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatalf("no backup at the %s: %v", trigger, r.log("--type", "backup"))
			}
		}
		r.backUp("--to", filepath.Join(r.base, "barrier"))
		if listed := r.backups(); len(listed) != (n+1)/2 || listed[0].Trigger != trigger {
			t.Fatalf("listed %+v", listed)
		}
	}
	a.hook("Stop", nil)
	a.hook("SessionEnd", object{"reason": "other"})
	r.run("backup", "create", "--if-due")

	r.settings("backup: {interval: 1d}")
	a.put("file", "a call starts none")
	if len(r.backups()) != 0 {
		t.Fatal("a backup was made unasked")
	}
	a.hook("Stop", nil)
	await(1, "interval")
	r.remove(filepath.Join(r.store, "cache"))
	wantIn(t, r.run("backup", "create", "--if-due", "--json"), `"path":null`)

	r.settings("backup: {interval: 1d, onShutdown: true}")
	a.hook("Stop", nil)
	a.hook("SessionEnd", object{"reason": "clear"})
	a.hook("SessionEnd", object{"reason": "prompt_input_exit"})
	await(3, "shutdown")
}

func TestTheLastBackupOfAHostsSessionsStays(t *testing.T) {
	r := newRig(t)
	r.settings("backup: {keep: 1}")
	r.backupLogs()
	whole := r.backUp().Path
	r.remove(filepath.Join(r.home, ".codex"))
	r.backUp()
	made := r.backUp()
	if wantIn(t, strings.Join(made.Warnings, ""), whole, "codex"); len(made.Pruned) != 1 || !exists(whole) {
		t.Errorf("it pruned %v", made.Pruned)
	}
	r.backupLogs()
	if made = r.backUp(); len(made.Pruned) != 2 {
		t.Errorf("with the sessions back, it pruned %v", made.Pruned)
	}
}
