package clitest

import (
	"fmt"
	"strings"
	"testing"
)

func TestExportAcrossATeam(t *testing.T) {
	team := newTeam(t, 1)
	reader, alice, bob := team.member("reader"), team.member("alice"), team.member("bob")
	alice.twoSessions()
	bob.agent("gamma").put("src/main.go", "package main")
	kept := bob.keepSeal()
	alice.push()
	bob.push()
	reader.pull("alice ok, bob ok")

	made := reader.export("--team")
	if got := scratchRig(t).wantVerified(made.Path, "--key", made.PublicKey, "--against", kept); !got.Complete || got.Events != len(alice.log())+len(bob.log()) {
		t.Errorf("verified %+v", got)
	}
	files := reader.openBundle(made.Path)
	if files["machines/bob/seal.txt"] != bob.run("seal") || files["machines/alice/events.jsonl"] != alice.run("log", "--json") {
		t.Errorf("bob's seal is\n%s\nwant\n%s\nand alice's events are\n%s", files["machines/bob/seal.txt"], bob.run("seal"), files["machines/alice/events.jsonl"])
	}
	one := reader.export("--team", "--session", "gam")
	wantIn(t, reader.run("verify", one.Path), "is the key of bob: only the signer says so")
	wantOnlyIn(t, map[string]string{"bundle": reader.openBundle(one.Path).text()}, []string{"src/main.go"}, "alice")
	for format, want := range map[string]string{"jsonl": `{"machine":"bob","seq":1,`, "csv": `,"bob",`, "ocsf": `"device":{"name":"bob"`, "otlp": `"host.name","value":{"stringValue":"bob"}`} {
		wantIn(t, reader.run("export", "--team", "--format", format), want)
	}

	next := decode[struct{ Next string }](t, reader.run("export", "--team", "--json", "--out", "first.jsonl")).Next
	alice.snapshot()
	alice.push()
	reader.pull("alice ok, bob ok")
	rest := reader.run("export", "--team", "--format", "jsonl", "--after", next)
	if want := fmt.Sprintf(`{"machine":"alice","seq":%d,`, len(alice.log())); strings.Count(rest, "\n") != 1 || !strings.HasPrefix(rest, want) {
		t.Errorf("after %s came %s", next, rest)
	}
	wantIn(t, reader.exits(2, "export", "--team", "--after", "1").stderr, "MACHINE=SEQ")
	reader.exits(2, "export", "--team", "--after", "carol=1")
	reader.exits(2, "export", "--team", "--with-content")
}
