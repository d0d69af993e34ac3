package clitest

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestStatusNoticesThatTheBackupIsGone(t *testing.T) {
	r := newRig(t)
	r.snapshot()
	made := r.backUp()
	if got := r.run("status"); !strings.Contains(got, made.Path) || strings.Contains(got, "is gone") {
		t.Error(got)
	}
	r.remove(made.Path)
	wantIn(t, r.run("status"), made.Path+" is gone")
	wantIn(t, r.run("status", "--json"), `"missing":true`)
}

func TestBytesAfterABackupsEndAreDamage(t *testing.T) {
	r := newRig(t)
	r.snapshot()
	file := r.backUp().Path
	r.write(file, r.read(file)+"more")
	wantIn(t, r.exits(3, "backup", "verify", file, "--json").stdout, `"fault":"extra"`)
}

func TestADamagedMirrorStopsNoOtherAndCatchesUp(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice, bob := team.member("reader"), team.member("alice"), team.member("bob")
	work := func() {
		for _, m := range []*member{alice, bob} {
			m.judge(2)
			m.push()
		}
	}
	work()
	reader.pull("alice ok, bob ok")
	mirror := reader.mirrorOf("alice").store
	for i, name := range []string{"state.json", "format", "keys/seal.pub"} {
		file := filepath.Join(mirror, filepath.FromSlash(name))
		sound := reader.read(file)
		reader.write(file, "{\n{\n")
		work()
		for range 2 {
			wantIn(t, reader.pull("alice damaged, bob ok").Machines[0].Problems[0].Detail, "remove "+mirror)
		}
		wantIn(t, reader.run("log", "--machine", "bob", "--json"), bob.log("--limit", "1")[0].ID)
		if reader.write(file, sound); i == 1 {
			reader.remove(mirror)
		}
		reader.pull("alice ok, bob ok")
		reader.wantMirrors(alice, bob)
	}

	// Damage that leaves the mirror able to open stops nothing either.
	for _, pattern := range []string{"journal/0*", "seals/*", "journal/head"} {
		files, _ := filepath.Glob(filepath.Join(mirror, filepath.FromSlash(pattern)))
		reader.write(files[0], "nothing of the kind")
		work()
		if got := reader.feed("", "team", "pull"); !strings.Contains(got.stdout, "Pulled") {
			t.Errorf("with %s damaged: %+v", pattern, got)
		}
		reader.wantMirrors(bob)
	}
}

// Without the key, all calls have the same hash: none.
func TestADamagedHashKeyIsReportedAndApprovesNothing(t *testing.T) {
	r := newRig(t)
	r.snapshot()
	r.write(filepath.Join(r.store, "keys", "hash.key"), "short")
	c := r.agent("one").begin("Bash", object{"command": "git push --force origin main"})
	if wantIn(t, c.message, "hash.key is damaged"); c.decision != "ask" {
		t.Fatalf("the hook said %+v", c.answer)
	}
	wantIn(t, r.exits(4, "guard", "approve", r.lastVerdict().ID).stderr, "cannot be told from any other")
}
