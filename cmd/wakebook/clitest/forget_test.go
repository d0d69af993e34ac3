package clitest

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"wakebook/events"
	"wakebook/journal"
)

// missed is a secret that redaction does not know for one.
const missed = "walnut-quince-medlar"

type erasure struct {
	Applied                                            bool
	Events, DroppedVersions, ExpiredPoints, TornCopies int
	Path                                               string
	Shared, Damaged, LastVersions, Spared              []string
	Copies                                             []struct{ Kind, Path string }
}

func (r *rig) forget(code int, args ...string) erasure {
	r.t.Helper()
	return decode[erasure](r.t, r.exits(code, append([]string{"forget", "--json"}, args...)...).stdout)
}

// holders returns the files of the store that hold text, as it is or in any zstd frame.
func (r *rig) holders(text string) (files []string) {
	r.t.Helper()
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	must(r.t, err)
	defer decoder.Close()
	const magic = "\x28\xb5\x2f\xfd"
	for name, content := range r.tree(r.store) {
		found := strings.Contains(name+content, text)
		for at := strings.Index(content, magic); at >= 0 && !found; at = strings.Index(content, magic) {
			must(r.t, decoder.Reset(strings.NewReader(content[at:])))
			expanded, _ := io.ReadAll(decoder) // it ends in an error where the frames do
			found, content = bytes.Contains(expanded, []byte(text)), content[at+len(magic):]
		}
		if found {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return files
}

func (r *rig) wantNowhere(text string) {
	r.t.Helper()
	if files := r.holders(text); len(files) > 0 {
		r.t.Errorf("%q is in %v", text, files)
	}
}

// fillSegment appends events until the open segment has been closed.
func (r *rig) fillSegment() {
	r.t.Helper()
	j, err := journal.Open(r.store)
	must(r.t, err)
	for range 6 {
		must(r.t, j.Append(events.New(events.Origin{}, events.RecordingFailed{Error: strings.Repeat("x", 900<<10)})))
	}
}

// keepSeal returns a file outside the store with a seal of the journal as it is.
func (r *rig) keepSeal() string {
	path := filepath.Join(r.home, "seal")
	r.write(path, r.run("seal"))
	return path
}

func without(tree map[string]string, prefix string) map[string]string {
	tree = maps.Clone(tree)
	maps.DeleteFunc(tree, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
	return tree
}

// plantFiles leaves the secret in several versions of small, chunked and deleted files beneath "private", and returns each point's other files.
func (r *rig) plantFiles() map[string]map[string]string {
	trees := map[string]map[string]string{}
	for i := range 2 {
		r.write("public", fmt.Sprint("version ", i))
		r.write("private/small", strings.Repeat(missed, 50+i))
		r.write("private/.env", fmt.Sprint("KEY=", missed, i))
		r.write("private/large", randomText(1, 1<<20)+strings.Repeat(missed, 999+i)+randomText(2, 300_000))
		if r.write("private/deleted", "once "+missed); i > 0 {
			r.remove("private/deleted")
		}
		trees[r.snapshot()] = without(r.tree(r.workspace), "private")
	}
	return trees
}

func TestForgetAPath(t *testing.T) {
	a := newRig(t).agent("one")
	trees, seal := a.plantFiles(), a.keepSeal()
	a.write(filepath.Join(a.store, "blobs", "killed.tmp"), missed)
	before := a.tree(a.workspace)
	wantIn(t, a.exits(1, "forget", "--path", "privat", "--confirm").stderr, "no file or stored version")
	if done := a.forget(0, "--path", "private"); done.Applied || done.DroppedVersions != 7 || len(a.holders(missed)) != 3 {
		t.Fatalf("the preview said %+v, and the secret is in %v", done, a.holders(missed))
	}
	wantIn(t, a.run("forget", "--path", "private", "--confirm"), "Erased 7 stored versions")
	a.wantNowhere(missed)
	a.wantTree(a.workspace, before)
	wantIn(t, a.run("verify", "--content", "--against", seal), "OK", "erasure: the content of "+a.path("private"))

	// Neither a point that looks elsewhere nor one that looks at it brings it back.
	a.put("public", "version 2")
	trees[a.listPoints()[2].Point] = without(before, "private")
	a.put("private/small", missed)
	a.run("rebuild")
	a.snapshot()
	a.wantNowhere(missed)
	for point, want := range trees {
		a.wantPoint(point, want)
		a.restore(0, point)
		a.wantFile("private/small", missed)
	}
	a.run("verify", "--content")

	wantIn(t, a.exits(4, "forget", "--path", "private/small", "--lift", "--confirm").stderr, "as a whole")
	a.run("forget", "--path", "private", "--lift", "--confirm")
	a.wantPoint(a.snapshot(), a.tree(a.workspace))
	a.gc(0)
	a.wantPoint("latest", a.tree(a.workspace))
	a.run("verify", "--content")
}

func TestAPathLiftedAtOnceIsHeldAgain(t *testing.T) {
	for _, path := range []string{"dir/file", "dir", "."} {
		r := scratchRig(t)
		r.write("dir/file", missed)
		r.snapshot()
		r.forget(0, "--path", path, "--confirm")
		r.wantNowhere(missed)
		r.run("forget", "--path", path, "--lift", "--confirm")
		if point := decode[struct{ Files, Changed int }](t, r.run("snapshot", "--json")); point.Files != 1 || point.Changed != 0 {
			t.Errorf("after %s, the point has %+v", path, point)
		}
		r.gc(0)
		r.wantPoint("latest", r.tree(r.workspace))
	}
}

func TestForgetNamesTheOtherPathsWithTheSameContent(t *testing.T) {
	r := newRig(t)
	r.write("earlier", missed)
	r.write("empty", "")
	r.snapshot()
	r.write("dir/.env", missed)
	r.write("dir/empty", "")
	r.write("later", missed)
	r.snapshot()
	if done := r.forget(4, "--path", "dir", "--confirm"); !slices.Equal(done.Shared, []string{"earlier", "later"}) {
		t.Errorf("forget said %+v", done)
	}
	r.wantPoint("latest", without(r.tree(r.workspace), "dir"))
	wantIn(t, r.exits(4, "forget", "--path", "later", "--confirm").stdout, "NOT erased", "earlier")
	r.forget(0, "--path", "earlier", "--confirm")
	r.wantNowhere(missed)
	r.run("verify", "--content")
}

func TestForgetAnEvent(t *testing.T) {
	for _, closed := range []bool{false, true} {
		t.Run(fmt.Sprint("closed ", closed), func(t *testing.T) {
			a := newRig(t).agent("one")
			audit, export := filepath.Join(a.home, "audit.jsonl"), filepath.Join(a.home, "export.jsonl")
			a.settings("guard: {auditPath: '" + audit + "'}")
			a.run("export", "--format", "jsonl", "--out", export+".early")
			a.bash("deploy "+missed, func() { a.write("made", "made") })
			verdict, seal := a.lastVerdict(), a.keepSeal()
			segment, _ := a.segment()
			a.write(segment, a.read(segment)+"\xff\x00\x00\x00torn "+missed)
			if a.run("export", "--out", export); closed {
				a.fillSegment()
			}
			a.run("rebuild")
			if files := a.holders(missed); len(files) < 2 || strings.HasSuffix(files[0], ".zst") != closed {
				t.Fatalf("the secret is in %v", files)
			}
			wantIn(t, a.run("forget", "--event", fmt.Sprint(verdict.Seq)), "Would erase", verdict.ID, missed)
			done := a.forget(0, "--event", verdict.ID, "--confirm")
			if done.Events != 1 || done.TornCopies != 1 || len(done.Copies) != 2 || done.Copies[0].Path != export || done.Copies[1].Path != audit {
				t.Errorf("forget said %+v", done)
			}
			a.wantNowhere(missed)
			wantIn(t, a.run("verify", "--content", "--against", seal), "OK", "1 event erased", fmt.Sprint("erasure: event ", verdict.Seq))
			if stubs := a.log("--type", "event.erased"); len(stubs) != 1 || stubs[0].ID != verdict.ID || stubs[0].Session != "" {
				t.Errorf("stubs: %+v", stubs)
			}
			wantIn(t, a.run("import", "guard-audit", audit, "--json"), `"imported":0`)
			wantIn(t, a.run("forget", "--event", verdict.ID, "--confirm"), "Nothing is left")
			a.put("more", "more")
			a.wantPoint("latest", a.tree(a.workspace))
			a.wantNowhere(missed)
		})
	}
}

func TestForgetAPointsLabelAndAnImportedRow(t *testing.T) {
	r := newRig(t)
	r.write("file", "content")
	point := r.snapshot("--label", missed)
	r.run("import", "guard-audit", r.auditFile())
	if r.run("points"); !slices.Contains(r.holders(missed), "projections/main.db") {
		t.Fatalf("the secret is in %v", r.holders(missed))
	}
	r.forget(0, "--event", point, "--confirm")
	r.wantNowhere(missed)
	r.wantPoint(point, r.tree(r.workspace))
	for _, row := range r.log("--type", "call.judged") {
		r.forget(0, "--event", row.ID, "--confirm")
	}
	wantIn(t, r.run("import", "guard-audit", r.auditFile(), "--json"), `"imported":0`)
	wantIn(t, r.run("audit", "summary", "--json"), `"records":0`)
	wantIn(t, r.exits(4, "forget", "--confirm", "--event", r.log("--type", "forget.listed")[0].ID).stderr, "cannot do without")
	wantIn(t, r.exits(1, "forget", "--event", "0").stderr, "more than one event")
	r.exits(1, "forget", "--event", "999")
	r.exits(2, "forget", "--confirm")
	r.exits(2, "forget", "--path", "file", "--path", "other")
	r.exits(2, "forget", "--session", "one", "--lift")
	r.run("verify")
}

// plantSession has one session leave the secret in commands and in a file that it removes again, beside another's work.
func (r *rig) plantSession() (forgotten, other *agent, points map[string]map[string]string) {
	forgotten, other = r.agent("session-to-forget"), r.agent("session-to-forget-not")
	r.write("shared", "first")
	points = map[string]map[string]string{r.snapshot(): r.tree(r.workspace)}
	forgotten.hook("SessionStart", nil)
	forgotten.put("scratch", strings.Repeat(missed, 20))
	forgotten.put("shared", "second")
	forgotten.bash("rm scratch; deploy "+missed+" &", func() { r.remove("scratch") })
	r.fillSegment()
	forgotten.put("stays", "stays")
	other.put("shared", "third")
	r.write("background", "either may have written this")
	points[r.snapshot()] = r.tree(r.workspace)
	return forgotten, other, points
}

func TestForgetASession(t *testing.T) {
	r := newRig(t)
	a, other, points := r.plantSession()
	other.session = "another"
	other.put("more", "more")
	r.feed("", "undo", "--session", a.session, "--call", a.session+"-call-4", "--confirm")
	seal, tree := r.keepSeal(), r.tree(r.workspace)
	wantIn(t, r.exits(1, "forget", "--session", "session").stderr, "more than one session")
	preview := r.forget(0, "--session", a.session)
	done := r.forget(0, "--session", a.session, "--confirm")
	if done.Events != preview.Events || done.DroppedVersions != 1 || done.ExpiredPoints != preview.ExpiredPoints || done.ExpiredPoints == 0 {
		t.Errorf("the preview said %+v, and forget %+v", preview, done)
	}
	r.wantNowhere(missed)
	// Its ID, given again, is not taken for the start of the other's.
	if again := r.forget(0, "--session", a.session, "--confirm"); again.Events != 0 || len(r.log("--session", a.session+"-not")) == 0 {
		t.Errorf("a second forget said %+v", again)
	}
	r.forget(0, "--session", a.session+"-n", "--confirm")
	r.wantNowhere(a.session)
	wantIn(t, r.run("verify", "--content", "--against", seal), "OK", "erasure: a session")
	r.wantPoint("latest", tree)
	for point, want := range points {
		r.wantPoint(point, want)
	}
	r.wantBlame("stays", other.put("stays", "changed").id)
	r.run("log")
	r.wantNowhere(a.session)
}

func TestForgetSaysWhatDamageKeepsItFromClearing(t *testing.T) {
	a := newRig(t).agent("one")
	a.bash("echo spoil-me", func() {})
	a.bash("deploy "+missed, func() {})
	segment, _ := a.segment()
	verdict := a.lastVerdict()
	must(t, os.WriteFile(segment, []byte(strings.Replace(a.read(segment), "spoil-me", "spoilt!!", 1)), 0o600))
	if done := a.forget(4, "--event", verdict.ID, "--confirm"); done.Events != 0 || len(done.Damaged) != 1 {
		t.Errorf("forget said %+v", done)
	}
	if told := a.exits(0, "status").stderr; strings.Contains(told, "forget") {
		t.Error(told)
	}
}
