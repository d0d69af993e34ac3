package clitest

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func auditRow(id, ts, decision string, findings ...string) string {
	return toJSON(object{
		"id": id, "ts": ts, "op": "pwsh-pre-execute", "decision": decision, "cwd": `D:\code\app`,
		"commandPreview": "Invoke-Thing -Password walnut-in-a-row", "findingIds": append([]string{}, findings...),
	}) + "\n"
}

func (r *rig) auditFile() string {
	path := filepath.Join(r.home, "guard.jsonl")
	r.write(path, auditRow("a", "2026-09-06T08:00:00Z", "blocked", "git-reset-hard", "git-reset-hard", "Not A Rule")+
		"\n{broken\n"+
		auditRow("b", "2026-09-07T23:59:59.999Z", "allowed")+
		auditRow("c", "some day", "shrugged", "fork-bomb", "git-reset-hard")+
		`{"decision":"allowed"}`+"\n"+
		auditRow("", "2026-09-08T00:00:00Z", "allowed")+
		auditRow("", "2026-09-08T00:00:00Z", "allowed"))
	return path
}

func TestImportTwiceAddsNothing(t *testing.T) {
	r := newRig(t)
	file := r.auditFile()
	first := r.exits(0, "import", "guard-audit", file)
	wantIn(t, first.stdout+first.stderr, "5 rows", "line 3:", "line 6:")
	before := len(r.log())
	wantIn(t, r.run("import", "guard-audit", file, "--json"), `"imported":0,"duplicates":5,"malformed":2`)
	if after := len(r.log()); after != before {
		t.Errorf("a second import took the journal from %d events to %d", before, after)
	}
	r.write(file, r.read(file)+auditRow("", "2026-09-08T00:00:00Z", "allowed")+auditRow("a", "2026-09-09T00:00:00Z", "blocked"))
	wantIn(t, r.feed(r.read(file), "import", "guard-audit", "-", "--json").stdout, `"imported":2,"duplicates":5`)
	if export := r.run("export", "--format", "jsonl"); strings.Contains(export, "walnut") || !strings.Contains(export, "Invoke-Thing") {
		t.Errorf("the previews were kept as %s", export)
	}
	r.run("verify")
}

func TestImportsAtOnceAddEachRowOnce(t *testing.T) {
	r := newRig(t)
	var rows strings.Builder
	for i := range 3000 {
		rows.WriteString(auditRow(fmt.Sprint(i), "2026-09-06T08:00:00Z", "allowed"))
	}
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() { r.feed(rows.String(), "import", "guard-audit", "-") })
	}
	wg.Wait()
	wantIn(t, r.run("audit", "summary", "--json"), `"records":3000,`)
}

func TestSummaryOfAFileAndOfItsImport(t *testing.T) {
	r := newRig(t)
	file := r.auditFile()
	r.run("import", "guard-audit", file)
	for args, want := range map[string]string{
		"":                                      `"decisions":{"allowed":3,"blocked":1,"other":1},"findings":{"git-reset-hard":2,"fork-bomb":1}}`,
		"--since 2026-09-07 --until 2026-09-07": `"matched":1,"excluded":3,"invalidTimestamps":1,"decisions":{"allowed":1},"findings":{}}`,
		"--until 2026-09-06T10:00:00+02:00":     `"matched":1,"excluded":3,"invalidTimestamps":1,"decisions":{"blocked":1}`,
		"--decision Blocked,other":              `"matched":2,"excluded":3,"invalidTimestamps":0`,
		"--host codex":                          `"matched":0,"excluded":5`,
		`--workspace D:\code\app`:               `"matched":5`,
		"--by day":                              `{"key":"2026-09-08","records":2,"decisions":{"allowed":2},"findings":{}}]`,
		"--by rule":                             `"groups":[{"key":"git-reset-hard","records":2,"decisions":{"blocked":1,"other":1}`,
	} {
		args := strings.Fields("audit summary --json " + args)
		stored, direct := r.run(args...), r.run(append(args, "--file", file)...)
		wantIn(t, stored, `"records":5,"malformed":0`, want)
		wantIn(t, direct, `"records":5,"malformed":2`, want)
		if strings.Contains(stored, "code") || strings.Contains(stored, "Invoke") {
			t.Errorf("a summary holds a folder or a command: %s", stored)
		}
	}
	if runtime.GOOS == "windows" {
		return // which takes no time zone from the environment
	}
	r.env = append(r.env, "TZ=Asia/Tokyo")
	wantIn(t, r.run("audit", "summary", "--json", "--by", "day"), `{"key":"2026-09-08","records":3,`)
}

func TestImportOfSomethingElse(t *testing.T) {
	r := newRig(t)
	r.write("table.csv", "id,decision\n1,allowed\n")
	for file, want := range map[string]string{"table.csv": "not a guard audit file", "absent": "absent", ".": "is a folder"} {
		wantIn(t, r.exits(1, "import", "guard-audit", file).stderr, want)
		wantIn(t, r.exits(1, "audit", "summary", "--file", file).stderr, want)
	}
}
