package clitest

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"wakebook/events"
	"wakebook/journal"
)

// sampleSets has the digest of each folder in testdata/stored. People have data like these, so a set is never
// changed or removed: if a test of one fails, mend the program.
var sampleSets = map[string]string{
	"1": "9a49cec1bb85451de8e75db73d1219d0e0a612c2e6c1db66edcf2f3bb1065b26",
}

// sampleFacts is what was true when a set was made.
type sampleFacts struct {
	Store, Workspace string
	Formats          map[string]int
	Points           map[string]map[string]string // what was on disk at each
	Answers          []sampleAnswer               // the first is the whole log
}

type sampleAnswer struct{ Query, Output string }

type sampleMessage struct {
	Subject string
	Data    []byte
}

// An heir is a user with a copy of a set's store, and with none of its workspaces, hosts or settings.
type heir struct {
	*rig
	sampleFacts
	folder string
}

func openSample(t *testing.T, set string) *heir {
	folder, err := filepath.Abs(filepath.Join("..", "..", "..", "testdata", "stored", set))
	must(t, err)
	s := &heir{rig: scratchRig(t), folder: folder}
	s.unzip("expected.zip", s.base)
	s.sampleFacts = decode[sampleFacts](t, s.read(filepath.Join(s.base, "expected.json")))
	s.unzip("store.zip", s.store)
	return s
}

func eachSample(t *testing.T, test func(*testing.T, *heir)) {
	t.Parallel()
	for set := range sampleSets {
		t.Run(set, func(t *testing.T) { test(t, openSample(t, set)) })
	}
}

func (s *heir) file(name string) string { return filepath.Join(s.folder, name) }

func (s *heir) unzip(name, to string) {
	archive, err := zip.OpenReader(s.file(name))
	must(s.t, err)
	defer archive.Close()
	must(s.t, os.CopyFS(to, archive))
}

func digestOf(t *testing.T, folder string) string {
	entries, err := os.ReadDir(folder)
	must(t, err)
	all := sha256.New()
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue // a file manager's
		}
		content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		must(t, err)
		fmt.Fprintf(all, "%x  %s\n", sha256.Sum256(content), entry.Name())
	}
	return fmt.Sprintf("%x", all.Sum(nil))
}

// wantKept fails unless the JSON lines have all that they had then. Objects may gain fields.
func wantKept(t *testing.T, what, now, then string) {
	t.Helper()
	if difference := lost("", decodeLines[any](t, now), decodeLines[any](t, then)); difference != "" {
		t.Errorf("%s: %.500s", what, difference)
	}
}

// unstable are the parts of answers that tell of the file system or of today, or are sentences for a person.
var unstable = []string{".disk", ".machines.silent", ".machines.state", ".retained.due", ".unchecked", ".erasures.of", ".unprotected.reason"}

// lost returns the first difference at or beneath a path of keys, or "".
func lost(path string, now, then any) string {
	if slices.Contains(unstable, path) {
		return ""
	}
	switch then := then.(type) {
	case object:
		now, _ := now.(object)
		for _, key := range slices.Sorted(maps.Keys(then)) {
			if difference := lost(path+"."+key, now[key], then[key]); difference != "" {
				return difference
			}
		}
	case []any:
		now, _ := now.([]any)
		if len(now) != len(then) {
			return fmt.Sprintf("%s has %d items, and had %d", path, len(now), len(then))
		}
		for i := range then {
			if difference := lost(path, now[i], then[i]); difference != "" {
				return fmt.Sprintf("%s, in item %d", difference, i)
			}
		}
	default:
		if now != then {
			return fmt.Sprintf("%s is %v, and was %v", path, now, then)
		}
	}
	return ""
}

func (r *rig) formats() map[string]int {
	return decode[struct{ Formats map[string]int }](r.t, r.run("version", "--json")).Formats
}

// wantHistory wants a log to be the start of the sample's, and no shorter than its seal.
func (s *heir) wantHistory(what string, log []string) {
	s.t.Helper()
	var sealed int
	_, err := fmt.Sscan(strings.Split(s.read(s.file("seal.txt")), "\n")[1], &sealed)
	must(s.t, err)
	if len(log) < sealed {
		s.t.Fatalf("%s has %d events, want %d", what, len(log), sealed)
	}
	wantKept(s.t, what, strings.Join(log[:sealed], ""), strings.Join(linesOf(s.Answers[0].Output)[:sealed], ""))
}

func linesOf(text string) []string { return slices.Collect(strings.Lines(text)) }

func TestSamplesAreUnchangedAndHaveEveryEventType(t *testing.T) {
	t.Parallel()
	held, current := map[string]bool{}, false
	for set, digest := range sampleSets {
		s := openSample(t, set)
		if got := digestOf(t, s.folder); got != digest {
			t.Errorf("testdata/stored/%s has changed, to %s; take it back from git", set, got)
		}
		current = current || maps.Equal(s.Formats, s.formats())
		// The bundle ends first, so the backup, the messages and the store have whatever it has.
		for _, e := range decodeLines[event](t, s.openBundle(s.file("bundle.zip"))["events.jsonl"]) {
			held[e.Type] = true
		}
	}
	if !current {
		t.Error("no sample has the formats that are now written; add a set, as testdata/stored/README.md says")
	}
	sources := os.DirFS(filepath.FromSlash("../../../events"))
	names, err := fs.Glob(sources, "*.go")
	must(t, err)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := fs.ReadFile(sources, name)
		must(t, err)
		for _, declared := range regexp.MustCompile(`\bType += "(.+?)"`).FindAllStringSubmatch(string(source), -1) {
			if !held[declared[1]] {
				t.Errorf("no sample has a %s; add a set, as testdata/stored/README.md says", declared[1])
			}
			delete(held, declared[1])
		}
	}
	for name := range held {
		t.Errorf("a sample has a %s, which is no longer declared", name)
	}
}

func TestSampleStoresGiveTheirAnswers(t *testing.T) {
	eachSample(t, func(t *testing.T, s *heir) {
		verdict := decode[struct{ Events, Sealed, Erased, Contents int }](t, s.run("verify", "--content", "--against", s.file("seal.txt"), "--json"))
		packed, _ := filepath.Glob(filepath.Join(s.store, "journal", "*.zst"))
		if verdict.Sealed == 0 || verdict.Events == verdict.Sealed || verdict.Erased == 0 || verdict.Contents == 0 || len(packed) == 0 {
			t.Errorf("the store has %+v, and the closed segments %q", verdict, packed)
		}
		for _, when := range []string{"with the old caches", "after a rebuild"} {
			for _, answer := range s.Answers {
				if runtime.GOOS == "windows" && strings.Contains(answer.Query, "--workspace") {
					continue // a path from Unix cannot be named there
				}
				then := answer.Output
				if verb, _, _ := strings.Cut(answer.Query, " "); verb == "status" || verb == "hygiene" { // they say where the store is
					then = strings.ReplaceAll(then, s.Store, s.store)
				}
				wantKept(t, answer.Query+", "+when, s.run(strings.Fields(answer.Query+" --json")...), then)
			}
			s.remove(filepath.Join(s.store, "cache"))
			s.run("rebuild")
		}
	})
}

func TestSampleStoresRestoreAndGoOn(t *testing.T) {
	eachSample(t, func(t *testing.T, s *heir) {
		// This is what reattach appends. On Windows it could not be told the old path.
		j, err := journal.Open(s.store)
		must(t, err)
		must(t, j.Append(events.New(events.Origin{Workspace: s.workspace}, events.WorkspaceMoved{From: s.Workspace})))
		must(t, os.Mkdir(s.path(".git"), 0o755)) // no point holds it, and a restore would say so
		for _, point := range slices.Sorted(maps.Keys(s.Points)) {
			args, want := []string{"restore", point, "--any-branch", "--confirm"}, s.Points[point]
			if runtime.GOOS == "windows" { // where making a link takes a privilege
				args, want = append(args, "--exclude", "link"), without(want, "link")
			}
			s.run(args...)
			got := s.fileDigests(s.workspace)
			if wantKept(t, "point "+point, toJSON(got), toJSON(want)); len(got) != len(want) {
				t.Errorf("point %s gave %q", point, slices.Sorted(maps.Keys(got)))
			}
		}
		s.act("done", "retained", "restore", s.wantRetained("report.md")["report.md"].ID, "--to", filepath.Join(s.home, "outputs"))
		wantIn(t, s.read(filepath.Join(s.home, "outputs", "report.md")), "findings")
		s.act("done", "sessions", "recover", "deleted")
		wantIn(t, s.read(filepath.Join(s.home, ".claude", "projects", "-project", "deleted.jsonl")), "make report")

		before := s.tree(s.workspace)
		s.agent("today").put("src/main.go", "package changed\n")
		s.run("undo", "--session", "today", "--confirm")
		s.wantTree(s.workspace, before)
		wantIn(t, s.run("import", "guard-audit", s.auditFile(), "--json"), `"imported":0`)
		s.wantHistory("the log", linesOf(s.run("log", "--json")))
		s.run("forget", "--event", s.log("--session", "alpha", "--type", "call.judged")[0].ID, "--confirm")
		s.run("gc")
		s.run("seal")
		s.run("verify", "--content", "--against", s.file("seal.txt"))
	})
}

func TestSampleBackupsRestore(t *testing.T) {
	eachSample(t, func(t *testing.T, s *heir) {
		s.run("backup", "verify", s.file("backup.zip"))
		restored := s.restoredRig(s.file("backup.zip"))
		s.wantHistory("the restored log", linesOf(restored.run("log", "--json")))
		restored.wantRetained("report.md")
		wantIn(t, s.read(filepath.Join(restored.store, "..", "hosts", "claude-code", "projects", "-project", "earlier.jsonl")), logPlanted)
		restored.snapshot()
		restored.run("verify", "--content", "--against", s.file("seal.txt"))
	})
}

func TestSampleBundlesVerify(t *testing.T) {
	eachSample(t, func(t *testing.T, s *heir) {
		s.remove(s.store)
		if got := s.wantVerified(s.file("bundle.zip"), "--against", s.file("seal.txt")); got.Erased == 0 || !got.Complete {
			t.Errorf("the whole bundle has %+v", got)
		}
		// Only a selection has a proof and excerpts, and only a team's bundle has journals that others signed.
		if got := s.wantVerified(s.file("bundle-path.zip"), "--against", s.file("seal.txt")); got.Excerpts == 0 || got.Complete {
			t.Errorf("the path's bundle has %+v", got)
		}
		s.wantVerified(s.file("bundle-team.zip"))
		wantIn(t, s.run("verify", s.file("bundle-team.zip"), "--json"), "desktop", "laptop")
	})
}

func TestSampleTeamMessagesArePulled(t *testing.T) {
	eachSample(t, func(t *testing.T, s *heir) {
		team := scratchTeam(t, 1, "")
		reader := team.member("reader")
		reader.judge(1)
		reader.push() // which makes the stream
		js, _ := team.stream()
		for _, m := range decodeLines[sampleMessage](t, s.read(s.file("team.jsonl"))) {
			_, err := js.Publish(t.Context(), m.Subject, m.Data)
			must(t, err)
		}
		reader.run("team", "pull")
		s.wantHistory("the mirror", linesOf(reader.run("log", "--json", "--machine", "laptop")))

		// The old store takes up its stream where it left off.
		laptop := &member{rig: s.rig, name: "laptop"}
		laptop.push("--server", team.urls)
		reader.run("team", "pull")
		reader.wantMirrors(laptop)
	})
}
