package clitest

import (
	"path/filepath"
	"testing"
)

func TestPurgeEmptiesTheQuarantineOfWhatRunsPutThere(t *testing.T) {
	r := newRig(t)
	r.settings("hygiene: {archiveRoot: ~/attic}")
	attic := filepath.Join(r.home, "attic")
	archive := func(names ...string) string {
		r.hygieneAged(names...)
		return decode[hygieneRun](t, r.run(r.hygienePlan().apply("--confirm")...)).RunID
	}
	first, second := archive("tmp/a.log", "b.log"), archive("c.log", "d.log")
	r.write(filepath.Join(attic, second, "d.log"), "edited since")
	r.write(filepath.Join(attic, second, "mine.txt"), "not a run's")
	before := r.tree(attic)

	r.exits(2, "hygiene", "purge", "--confirm")
	wantIn(t, r.run("hygiene", "purge", "--until", "now"), "Would destroy 3 files", "tmp/a.log")
	wantIn(t, r.run("hygiene", "purge", "--until", "1d", "--confirm"), "Destroyed 0 files")
	r.wantTree(attic, before)
	r.exits(4, "guard", "check", "wakebook hygiene purge --until now --confirm")

	wantIn(t, r.run("hygiene", "purge", "--run", first, "--confirm"), "Destroyed 2 files")
	r.wantGone(filepath.Join(attic, first))
	r.wantFile(filepath.Join(attic, second, "c.log"), "content of c.log\n")
	// A point still holds the content, and the files do not leave the count twice.
	r.run("hygiene", "restore", "--run", first, "--confirm")
	r.wantFile("b.log", "content of b.log\n")
	wantIn(t, r.run("hygiene", "status", "--json"), `"quarantined":{"files":2,`)

	wantIn(t, r.exits(4, "hygiene", "purge", "--until", "now", "--confirm", "--json").stdout, `"paths":["c.log"]`, `d.log"]`)
	r.wantFile(filepath.Join(attic, second, "d.log"), "edited since")
	r.wantFile(filepath.Join(attic, second, "mine.txt"), "not a run's")
	if purges := r.log("--type", "hygiene.purged"); len(purges) != 2 || purges[0].Cause != first {
		t.Errorf("the journal has %+v", purges)
	}
}
