package clitest

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestDeletePreviewSaysWhatStaysAndWhatMayBeLaterWork(t *testing.T) {
	r := newRig(t)
	r.claudeFamily("s1")
	r.write("report.md", "findings")
	prompts := filepath.Join(r.home, ".claude", "history.jsonl")
	r.write(prompts, `{"display":"see s1","sessionId":"s2"}`+"\n")
	if got := r.run("sessions", "delete", "s1"); strings.Contains(got, "history.jsonl") || strings.Contains(got, "later work") {
		t.Errorf("the preview is %s", got)
	}
	r.write(prompts, "torn\n"+`{"display":"hello","sessionId":"s1"}`+"\n")
	must(t, filepath.WalkDir(filepath.Join(r.home, ".claude"), func(path string, _ fs.DirEntry, err error) error {
		r.age(path, 1)
		return err
	}))
	wantIn(t, r.run("sessions", "delete", "s1"), "stay in "+prompts, "retain  report.md", "modified after the session ended", "may be later work")
	r.run("sessions", "delete", "s1", "--confirm")
	wantIn(t, r.run("sessions", "purge", "s1"), "stay in "+prompts)
}

func TestAFolderThatAFileToolMadeIsProtected(t *testing.T) {
	r := newRig(t)
	r.write("first.txt", "first")
	r.snapshot()
	r.agent("s").put("new/deep/a.txt", "a")
	wantIn(t, r.run("status", "--json"), `"unprotected":[]`)
	r.write("new/deep/unseen.txt", "b")
	wantIn(t, r.run("status"), "not protected  new/deep ")
}

func TestATabInTheSettingsIsNamed(t *testing.T) {
	r := newRig(t)
	for _, yaml := range []string{"# mine\n\nguard:\n\tmode: block\n", "guard:\n  mode: block\n  strict: true\n\tenabled: true\n"} {
		r.settings(yaml)
		wantIn(t, r.exits(1, "guard", "check", "ls").stderr, "config.yaml:4: this line is indented with a tab")
	}
	r.settings("{\n\t\"guard\": {\n\t\t\"mode\": \"block\"\n\t}\n}\n")
	wantIn(t, r.run("status"), "mode block")
}

func TestAPointIsFoundByItsLabel(t *testing.T) {
	r := newRig(t)
	for _, version := range [][2]string{{"works", "one"}, {"works", "two"}, {"broken", "three"}} {
		r.write("a.txt", version[1])
		r.snapshot("--label", version[0])
	}
	wantIn(t, r.run("diff", "works", "broken"), "-two", "+three")
	wantIn(t, r.exits(0, "restore", "works", "--confirm").stderr, "2 points have the label")
	r.wantFile("a.txt", "two")
	r.exits(1, "restore", "work")
}

func TestALabelThatReadsAsSomethingElseNeverGivesTheWrongPoint(t *testing.T) {
	r := newRig(t)
	ids := map[string]string{}
	for _, label := range []string{"0.9.1", "01", "2001-02-03", "2999-01-01", "today", "latest"} {
		r.write("a.txt", label)
		ids[label] = r.snapshot("--label", label)
	}
	r.write("a.txt", "last")
	r.snapshot("--label", ids["01"])
	for _, label := range []string{"0.9.1", "01", "2001-02-03"} {
		wantIn(t, r.run("restore", label, "--json"), ids[label])
	}
	for _, label := range []string{"2999-01-01", "today", "latest"} {
		wantIn(t, r.exits(1, "restore", label, "--confirm", "--json").stdout, "AMBIGUOUS", ids[label][:10])
	}
	r.wantFile("a.txt", "last")
	r.run("restore", ids["01"], "--confirm")
	r.wantFile("a.txt", "01")
}

func TestASettingsFileThatIsNamedMustExist(t *testing.T) {
	r := newRig(t)
	for _, verb := range [][]string{{"log"}, {"verify"}, {"audit", "summary"}, {"guard", "rules"}, {"settings", "show"}} {
		wantIn(t, r.exits(1, append(verb, "--config", "none.yaml", "--json")...).stdout, "BAD_SETTINGS", "none.yaml")
	}
	r.run("settings", "set", "guard.mode", "block", "--config", "none.yaml")
	r.run("log", "--config", "none.yaml")
}

func TestAnotherProgramsBackupIsNotCalledDamaged(t *testing.T) {
	r := newRig(t)
	for content, code := range map[string]int{"x": 4, "y": 3} {
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		for name, text := range map[string]string{
			"sessions/a":    content,
			"manifest.json": fmt.Sprintf(`{"schemaVersion":1,"createdAt":"2026-09-06T08:15:02Z","files":[{"path":"sessions/a","size":1,"sha256":"%x"}]}`, sha256.Sum256([]byte("x"))),
		} {
			entry, err := w.Create(name)
			must(t, err)
			fmt.Fprint(entry, text)
		}
		must(t, w.Close())
		r.write("theirs.zip", file.String())
		r.exits(code, "backup", "verify", "theirs.zip")
	}
}
