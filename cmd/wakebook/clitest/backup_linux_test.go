package clitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestABackupOnAFullDiskLosesNoOlderOne(t *testing.T) {
	r := newRig(t)
	small := filepath.Join(r.base, "small")
	mountSmallDisk(t, small)
	r.settings("backup: {keep: 1, dir: " + small + "}")
	r.backupLogs()
	r.write(filepath.Join(r.home, ".codex", "sessions", "long.jsonl"), randomText(1, 30_000))
	older := r.backUp().Path
	filler := fill(t, small)
	// A page more is freed each time, so the disk fills at every stage of the file.
	for failures := 0; ; failures++ {
		got := r.feed("", "backup", "create")
		if got.code == 0 {
			if failures < 3 || exists(older) {
				t.Errorf("after %d failures: %+v", failures, got)
			}
			break
		}
		wantIn(t, got.stderr, "no backup was made", "no space left")
		if left, _ := os.ReadDir(small); len(left) != 2 || failures > 100 {
			t.Fatalf("the folder holds %v", left)
		}
		r.run("backup", "verify", older)
		must(t, os.Truncate(filler, int64(len(r.read(filler))-4096)))
	}
	wantIn(t, toJSON(r.log("--type", "backup.failed")), "no space left")

	to := filepath.Join(small, "to")
	wantIn(t, r.exits(4, "backup", "restore", r.backups()[0].Path, "--to", to, "--confirm").stderr, "free")
	if exists(to) {
		t.Error("a restore that had no room left its folder")
	}
}

func TestAStoreOnAFullDiskCanBeBackedUpElsewhere(t *testing.T) {
	r := newRig(t)
	mountSmallDisk(t, r.store)
	r.settings("points: {minFreeBytes: 0}")
	r.write("file", "content")
	r.snapshot()
	dir := filepath.Join(r.base, "elsewhere")
	r.backUp("--to", dir)
	fill(t, r.store)
	made := r.backUp("--to", dir)
	if want := len(r.log()); made.Events < want-1 {
		t.Errorf("the backup has %d events of %d", made.Events, want)
	}
	r.restoredRig(made.Path).run("verify")
}

func TestAnUnreadableFileFailsTheBackup(t *testing.T) {
	r := newRig(t)
	r.backupLogs()
	project := filepath.Join(r.home, ".claude", "projects", "-project")
	for _, name := range []string{filepath.Join(project, "claude-1.jsonl"), project} {
		r.chmod(0, name)
		got := r.unprivileged("", "backup", "create")
		if wantIn(t, got.stderr, name, "permission denied"); got.code != 1 {
			t.Errorf("it exited %d", got.code)
		}
	}
	if left, _ := os.ReadDir(filepath.Join(r.store, "backups")); len(left) != 0 {
		t.Errorf("it left %v", left)
	}
}

func TestOddNamesComeBackAndLinksLeakNothing(t *testing.T) {
	r := newRig(t)
	sessions := filepath.Join(r.home, ".codex", "sessions")
	for _, name := range []string{"a:b", `back\slash`, "new\nline", "bad\xffbyte", "100%41", "%2E%2E/x", "é \ufffd"} {
		r.write(filepath.Join(sessions, name), name)
		must(t, os.Chmod(filepath.Join(sessions, name), 0o600))
	}
	must(t, os.Chmod(filepath.Join(sessions, "%2E%2E"), 0o700))
	want := r.tree(sessions)
	r.write(filepath.Join(r.home, ".claude", ".credentials.json"), "secret")
	must(t, os.Symlink(filepath.Join(r.home, ".claude", ".credentials.json"), filepath.Join(sessions, "link.jsonl")))
	must(t, os.Symlink(filepath.Join(r.home, ".claude"), filepath.Join(sessions, "folder")))
	made := r.backUp()
	wantIn(t, strings.Join(made.Warnings, "\n"), "link.jsonl", "folder is a link")
	r.wantTree(filepath.Join(filepath.Dir(r.restoredRig(made.Path).store), "hosts", "codex", "sessions"), want)
}

func TestSessionsOnADiskThatIsNotMountedFailTheBackup(t *testing.T) {
	r := newRig(t)
	r.backupLogs()
	away := filepath.Join(r.base, "unmounted")
	for _, name := range []string{".codex/archived_sessions", ".dsh"} {
		link := filepath.Join(r.home, name)
		r.remove(link)
		must(t, os.Symlink(away, link))
		wantIn(t, r.exits(1, "backup", "create").stderr, link, "not there")
		must(t, os.Remove(link))
	}
	must(t, os.Symlink(away, filepath.Join(r.home, ".codex", "sessions", "linked.jsonl")))
	wantIn(t, strings.Join(r.backUp().Warnings, ""), "linked.jsonl", "gone")
}
