package clitest

import (
	"bytes"
	"crypto/sha256"
	endian "encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"
)

type exported struct {
	Path, Seal, PublicKey      string
	Events, Excerpts, Contents int
	Through                    uint64
	Withheld                   []struct{ Path, Reason string }
}

// export writes a new file outside the workspace.
func (r *rig) export(args ...string) exported {
	r.t.Helper()
	return decode[exported](r.t, r.run(append([]string{"export", "--json", "--out", filepath.Join(r.t.TempDir(), "export")}, args...)...))
}

// bundleFiles are a bundle's entries, by name.
type bundleFiles map[string]string

func (r *rig) openBundle(path string) bundleFiles {
	r.t.Helper()
	files := bundleFiles{}
	for _, f := range r.unzipped(path) {
		files[f.name] = f.content
	}
	return files
}

func (r *rig) packBundle(files bundleFiles) string {
	r.t.Helper()
	var all []zipped
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all = append(all, zipped{name, files[name]})
	}
	return r.rezipped(all)
}

func (f bundleFiles) text() string { return fmt.Sprint(map[string]string(f)) }

// signAgain lists the files anew and signs the manifest with the store's key, as its holder could.
func (r *rig) signAgain(files bundleFiles) {
	r.t.Helper()
	manifest := decode[object](r.t, files["manifest.json"])
	var rows []object
	for name, content := range files {
		if !strings.HasPrefix(name, "manifest.") {
			rows = append(rows, object{"path": name, "size": len(content), "sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
		}
	}
	manifest["files"] = rows
	manifest["journals"] = []object{{"events": len(splitRecords(files["records.bin"]))}}
	files["manifest.json"] = toJSON(manifest)
	signer, err := note.NewSigner(strings.TrimSpace(r.read(filepath.Join(r.store, "keys", "seal.key"))))
	must(r.t, err)
	signed, err := note.Sign(&note.Note{Text: fmt.Sprintf("wakebook bundle manifest\n%x\n", sha256.Sum256([]byte(files["manifest.json"])))}, signer)
	must(r.t, err)
	files["manifest.sig"] = string(signed)
}

func splitRecords(text string) (frames []string) {
	for text != "" {
		size := 4 + int(endian.LittleEndian.Uint32([]byte(text[:4])))
		frames, text = append(frames, text[:size]), text[size:]
	}
	return frames
}

// editEvents makes one change to both the records and their view.
func (f bundleFiles) editEvents(edit func([]string) []string) {
	f["records.bin"] = strings.Join(edit(splitRecords(f["records.bin"])), "")
	f["events.jsonl"] = strings.Join(edit(slices.Collect(strings.Lines(f["events.jsonl"]))), "")
}

type bundleVerdict struct {
	OK, Complete, Pinned             bool
	Events, Sealed, Excerpts, Erased int
}

// wantVerified has both wakebook and the second checker accept a bundle.
func (r *rig) wantVerified(path string, args ...string) bundleVerdict {
	r.t.Helper()
	got := decode[bundleVerdict](r.t, r.run(append([]string{"verify", path, "--json"}, args...)...))
	if seqs, err := checkBundleByTheDocs(path); err != nil || !got.OK || len(seqs) != got.Events || got.Sealed != got.Events-got.Excerpts-got.Erased {
		r.t.Fatalf("verify said %+v, and the second checker proved %v: %v", got, seqs, err)
	}
	return got
}

// twoSessions has alpha and beta take turns in one workspace.
func (r *rig) twoSessions() (alpha, beta *agent) {
	alpha, beta = r.agent("alpha"), r.agent("beta")
	r.write("notes.txt", "first\n")
	r.write("CLAUDE.md", "be careful")
	alpha.hook("SessionStart", nil)
	alpha.loads("CLAUDE.md", "session_start")
	beta.put("other.txt", "other\n")
	alpha.bash("make notes", func() { r.write("notes.txt", "second\n") })
	beta.bash("ls", func() {})
	alpha.beginBash("rm -rf ~")
	return alpha, beta
}

func TestABundleVerifiesInAnEmptyHome(t *testing.T) {
	r := newRig(t)
	r.twoSessions()
	log := r.run("log", "--json")
	whole, one := r.export(), r.export("--session", "alp", "--with-content")
	if got := r.openBundle(whole.Path)["events.jsonl"]; got != log {
		t.Errorf("the view is\n%s\nwant\n%s", got, log)
	}
	if got, want := r.openBundle(one.Path)["events.jsonl"], r.run("log", "--json", "--session", "alpha"); got != want || one.Contents != 2 {
		t.Errorf("with %d contents, the view is\n%s\nwant\n%s", one.Contents, got, want)
	}
	piped := filepath.Join(r.home, "piped.zip")
	r.write(piped, r.run("export", "--type", "call"))

	stranger := scratchRig(t)
	stranger.remove(stranger.config)
	before := stranger.tree(stranger.base)
	if got := stranger.wantVerified(whole.Path); !got.Complete || got.Pinned || got.Events != strings.Count(log, "\n") {
		t.Errorf("the whole store: %+v", got)
	}
	if got := stranger.wantVerified(one.Path, "--key", one.PublicKey); got.Complete || !got.Pinned || got.Events != one.Events {
		t.Errorf("one session: %+v", got)
	}
	stranger.wantVerified(piped)
	wantIn(t, stranger.run("verify", one.Path), "OK", "session alpha", "not proved: who holds that key", "not proved: that the selection is complete")
	wantIn(t, stranger.run("verify", whole.Path, "--key", one.PublicKey), "proved: that is the key you gave", "proved: no event that the seal covers is left out")
	stranger.wantTree(stranger.base, before)

	stranger.snapshot()
	other := stranger.export()
	wantIn(t, r.exits(3, "verify", other.Path, "--key", one.PublicKey).stdout, "not signed by the given key")
	wantIn(t, r.exits(3, "verify", other.Path, "--against", r.keepSeal()).stdout, "no events of that store")
}

func TestAnyChangeToABundleIsFound(t *testing.T) {
	r := newRig(t)
	r.twoSessions()
	made := r.export("--session", "alpha", "--with-content")
	good := r.openBundle(made.Path)
	spoiled := func(what, want string, spoil func(bundleFiles)) (path string) {
		t.Helper()
		files := maps.Clone(good)
		spoil(files)
		path = r.packBundle(files)
		if got := r.feed("", "verify", path); got.code != 3 || !strings.Contains(got.stdout, want) {
			t.Errorf("%s: verify exited %d, want 3 and %q\n%s%s", what, got.code, want, got.stdout, got.stderr)
		}
		return path
	}
	refuted := func(path string) {
		t.Helper()
		if _, err := checkBundleByTheDocs(path); err == nil {
			t.Error("the second checker accepts it")
		}
	}
	r.wantVerified(r.packBundle(good))
	for name, content := range good {
		refuted(spoiled("without "+name, name, func(f bundleFiles) { delete(f, name) }))
		refuted(spoiled("changed "+name, "DAMAGED", func(f bundleFiles) {
			changed := []byte(content)
			changed[len(changed)/2] ^= 1
			f[name] = string(changed)
		}))
		spoiled("longer "+name, "DAMAGED", func(f bundleFiles) { f[name] += "\n" })
	}
	refuted(spoiled("another file", "not in the manifest", func(f bundleFiles) { f["extra.txt"] = "" }))
	spoiled("a second signature", "not signed", func(f bundleFiles) { f["manifest.sig"] += "— other AAAAAAAAAAAA\n" })
	for what, cut := range map[string]string{"cut short": r.read(made.Path)[:900], "empty": ""} {
		r.write(filepath.Join(r.home, what), cut)
		wantIn(t, r.exits(3, "verify", filepath.Join(r.home, what), "--json").stdout, `"ok":false`, "not a ZIP file")
	}

	// Tools that find the directory by its size would unpack the second archive.
	raw, other := r.read(made.Path), r.read(r.packBundle(good))
	const end = 22
	r.write(filepath.Join(r.home, "two.zip"), raw[:len(raw)-end]+other[:len(other)-end]+raw[len(raw)-end:])
	wantIn(t, r.exits(3, "verify", filepath.Join(r.home, "two.zip")).stdout, "another tool may unpack other files")

	// Not even the key's holder can change a record under its seal.
	signed := func(what, want string, spoil func(bundleFiles)) string {
		t.Helper()
		return spoiled(what, want, func(f bundleFiles) { spoil(f); r.signAgain(f) })
	}
	same := maps.Clone(good)
	r.signAgain(same)
	r.wantVerified(r.packBundle(same))
	for i := range made.Events {
		refuted(signed("an event removed", "proof", func(f bundleFiles) { f.editEvents(func(all []string) []string { return slices.Delete(all, i, i+1) }) }))
		refuted(signed("an event doubled", "out of order", func(f bundleFiles) {
			f.editEvents(func(all []string) []string { return slices.Insert(all, i, all[i]) })
		}))
		refuted(signed("an event changed", "seal's root", func(f bundleFiles) {
			f.editEvents(func(all []string) []string { all[i] = strings.Replace(all[i], "alpha", "alphA", 1); return all })
		}))
	}
	signed("another view", "does not show event", func(f bundleFiles) {
		f["events.jsonl"] = strings.Replace(f["events.jsonl"], "blocked-hard", "allowed", 1)
	})
	signed("a longer view", "more events", func(f bundleFiles) { f["events.jsonl"] += "{}\n" })
	signed("a longer proof", "past the seal", func(f bundleFiles) { f["proof.txt"] += f["proof.txt"] })
	signed("a stray file", "no part of a bundle", func(f bundleFiles) { f["run.exe"] = "" })
	signed("stray content", "no change in the records", func(f bundleFiles) { f[fmt.Sprintf("content/%x", sha256.Sum256([]byte("x")))] = "x" })
	signed("other content", "not named by its SHA-256", func(f bundleFiles) { f[fmt.Sprintf("content/%x", sha256.Sum256([]byte("first\n")))] = "x" })

	newer := func(f bundleFiles) {
		f["manifest.json"] = strings.Replace(f["manifest.json"], `"version": 1`, `"version": 2`, 1)
	}
	spoiled("another version", "not the one that was signed", newer)
	newer(good)
	r.signAgain(good)
	wantIn(t, r.exits(1, "verify", r.packBundle(good), "--json").stdout, "NEWER_FORMAT")
	r.exits(1, "verify", "no-such.zip")
}

func TestABundleIsCheckedAgainstASealKeptElsewhere(t *testing.T) {
	r := newRig(t)
	alpha, beta := r.twoSessions()
	beta.bash("pwd", func() {})
	if len(r.log())%2 == 1 { // the proof of what follows then has no step here by chance
		beta.hook("UserPromptSubmit", nil)
	}
	beta.hook("UserPromptSubmit", nil)
	kept := filepath.Join(r.home, "kept.txt")
	r.write(kept, r.run("seal"))
	beta.bash("date", func() {})
	alpha.bash("ls", func() {})
	first := r.export("--session", "alpha")
	wantIn(t, r.run("verify", first.Path, "--against", kept), "proved: the bundle's seal extends the one you gave", "not proved: that the events outside the seal")

	r.exits(2, "verify", first.Path, "--against", r.path("notes.txt"), "--against", kept)
	r.exits(2, "verify", first.Path, "--key", " ")

	r.remove(filepath.Join(r.store, "seals", "given"))
	wantIn(t, r.exits(4, "verify", r.export("--session", "alpha").Path, "--against", kept).stdout, "NOT CONFIRMED", "no step")
	r.wantVerified(r.export("--session", "alpha", "--against", kept).Path, "--against", kept)
	wantIn(t, r.exits(4, "verify", first.Path, "--against", r.keepSeal(), "--json").stdout, `"ok":false`, "newer")

	// Someone with the user's rights writes another history and signs it with the same key.
	for _, dir := range []string{"journal", "seals", "cache", "projections", "format"} {
		r.remove(filepath.Join(r.store, dir))
	}
	r.snapshot()
	wantIn(t, r.exits(1, "export", "--against", kept).stderr, "does not hold")
	r.twoSessions()
	r.twoSessions()
	for _, forged := range []exported{r.export(), r.export("--session", "alpha", "--against", kept)} {
		r.wantVerified(forged.Path, "--key", first.PublicKey)
		wantIn(t, r.exits(3, "verify", forged.Path, "--against", kept).stdout, "history was rewritten")
	}
}

func TestAPathsBundleSaysWhoChangedItAndUnderWhat(t *testing.T) {
	r := newRig(t)
	r.twoSessions()
	made := r.export("--path", "notes.txt", "--with-content")
	files := r.openBundle(made.Path)
	_, changes, _ := strings.Cut(files["report.html"], "<h2>Changed files")
	changes, _, _ = strings.Cut(changes, "<h2>")
	wantIn(t, changes, "notes.txt", "alpha", "make notes", "allowed", "CLAUDE.md", "-first", "&#43;second")
	for _, outside := range []string{"beta", "other.txt", "rm -rf"} {
		if strings.Contains(files.text(), outside) {
			t.Errorf("%q is in the bundle", outside)
		}
	}
	if got := r.wantVerified(made.Path); got.Excerpts != made.Excerpts || got.Excerpts == 0 {
		t.Errorf("exported %+v, verified %+v", made, got)
	}
	wantIn(t, r.run("verify", made.Path), "not proved: that excerpts")
	if got := r.wantVerified(r.export("--path", "notes.txt", "--whole-points").Path); got.Excerpts != 0 || got.Events != made.Events {
		t.Errorf("with whole points: %+v", got)
	}
}

func TestBundlesOfAStoreThatHasBeenThroughThings(t *testing.T) {
	r := newRig(t)
	wantIn(t, r.exits(1, "export", "--json").stdout, "NOT_FOUND")
	r.twoSessions()
	if got := r.exits(1, "export", "--session", "gamma"); got.stdout != "" {
		t.Errorf("an empty selection wrote %q", got.stdout)
	}
	r.exits(2, "export", "--format", "csv", "--with-content")
	named := decode[exported](t, r.run("export", "--json"))
	if filepath.Dir(named.Path) != r.workspace || !strings.HasSuffix(named.Path, ".zip") {
		t.Errorf("the bundle is %s", named.Path)
	}

	kept := r.keepSeal()
	r.forget(0, "--session", "beta", "--confirm")
	r.remove(filepath.Join(r.store, "cache"))
	r.remove(filepath.Join(r.store, "projections"))
	erased := r.export()
	if got := r.wantVerified(erased.Path, "--against", kept); got.Erased == 0 || strings.Contains(r.openBundle(erased.Path).text(), "beta") {
		t.Errorf("after a forget: %+v", got)
	}

	wantIn(t, r.run("verify", erased.Path), "or has a stub or an excerpt in its place")

	r.run("seal")
	r.remove(filepath.Join(r.store, "keys", "seal.key"))
	if rekeyed := r.export("--session", "alpha"); r.wantVerified(rekeyed.Path, "--key", rekeyed.PublicKey).Events == 0 || rekeyed.PublicKey == named.PublicKey {
		t.Errorf("with a new key: %+v", rekeyed)
	}

	packs, err := filepath.Glob(filepath.Join(r.store, "blobs", "*.pack"))
	must(t, err)
	for _, pack := range packs {
		must(t, os.Remove(pack))
	}
	lossy := filepath.Join(r.home, "lossy.zip")
	wantIn(t, r.exits(3, "export", "--with-content", "--out", lossy).stderr, "notes.txt", "missing or damaged")
	r.wantVerified(lossy)
}

// The file was written by the first release, and is never made again.
func TestABundleOfVersion1StillVerifies(t *testing.T) {
	path, err := filepath.Abs(filepath.FromSlash("../../../testdata/bundles/version-1.zip"))
	must(t, err)
	if got := newRig(t).wantVerified(path); got.Excerpts == 0 || got.Erased == 0 || got.Complete {
		t.Errorf("verified %+v", got)
	}
}

func TestNoBundleIsMadeOfAChangedRecord(t *testing.T) {
	r := newRig(t)
	r.twoSessions()
	r.run("seal")
	path, frames := r.segment()
	at := slices.IndexFunc(frames, func(frame []byte) bool { return bytes.Contains(frame, []byte("make notes")) })
	frames[at] = bytes.Replace(frames[at], []byte("make notes"), []byte("make votes"), 1)
	endian.LittleEndian.PutUint32(frames[at][4:], crc32.ChecksumIEEE(frames[at][8:]))
	r.write(path, string(bytes.Join(frames, nil)))
	wantIn(t, r.exits(3, "export", "--session", "alpha", "--out", "changed.zip").stderr, "not the ones that its latest seal covers")
	r.wantGone("changed.zip")
}
