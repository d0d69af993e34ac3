package clitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestForgetReachesTheQuarantine(t *testing.T) {
	r := newRig(t)
	r.write("tmp/twin.log", "content of tmp/leak.log\n")
	r.hygieneAged("tmp/leak.log", "tmp/leak.log.1", "tmp/twin.log")
	run := decode[hygieneRun](t, r.run(r.hygienePlan().apply("--confirm")...))
	held := func() string { return toJSON(r.tree(filepath.Join(r.store, "quarantine"))) }
	wantIn(t, r.run("hygiene", "status", "--json"), `"quarantines":[{"path":`, `"files":3,"bytes":74}]`)
	wantIn(t, r.run("forget", "--path", "tmp/leak.log"), "1 file in hygiene's quarantine", "may still be in: ", "twin.log")
	wantIn(t, held(), "/tmp/leak.log\":", "content of tmp/leak.log.1")

	wantIn(t, r.run("forget", "--path", "tmp", "--confirm", "--json"), `"quarantinedCopies":3`, `"copies":[]`)
	if strings.Contains(held(), "content of") {
		t.Errorf("the quarantine holds %s", held())
	}
	wantIn(t, r.run("hygiene", "status", "--json"), `"quarantines":[]`)
	r.hygieneRefuses("CONTENT_LOST", "hygiene", "restore", "--run", run.RunID, "--confirm")
	r.run("verify", "--content")
}

func TestForgetNamesAQuarantineElsewhere(t *testing.T) {
	r := newRig(t)
	r.settings("hygiene: {archiveRoot: ~/attic}")
	r.hygieneAged("a.log")
	r.write(filepath.Join(r.home, "attic", "unrelated", "file"), "not counted")
	run := decode[hygieneRun](t, r.run(r.hygienePlan().apply("--confirm")...))
	file := filepath.Join(r.home, "attic", run.RunID, "a.log")
	wantIn(t, r.run("forget", "--path", "a.log", "--confirm", "--json"), `{"kind":"quarantine","path":`+toJSON(file))
	r.wantFile(file, "content of a.log\n")
	wantIn(t, r.run("status"), "1 file (17 B) in the quarantine ")
	must(t, os.RemoveAll(filepath.Dir(file)))
	wantIn(t, r.run("hygiene", "status", "--json"), `"quarantines":[]`)
}

func TestHygieneKeepsAForgottenFileOutOfTheStore(t *testing.T) {
	r := newRig(t)
	r.hygieneAged("a.log")
	plan := r.hygienePlan()
	r.run("forget", "--path", "a.log", "--confirm")
	r.hygieneRefuses("PROTECTED", plan.apply("--confirm")...)
	if e := r.hygieneEntries("scan")["a.log"]; e.Rule != "forgotten" {
		t.Errorf("the entry is %+v", e)
	}
	if r.run("forget", "--path", "a.log", "--lift", "--confirm"); len(r.hygienePlan().Actions) != 1 {
		t.Error("the lifted file is not planned")
	}
}

func TestHygieneToolNeedsNoConfirmationInAutonomousMode(t *testing.T) {
	r := newRig(t)
	r.settings("hygiene: {autonomousMode: true}")
	r.hygieneAged("a.log", "draft.txt")
	plan, client := r.hygienePlan(), r.connect(nil)
	r.hygieneRefuses("CONFIRMATION_REQUIRED", plan.apply()...)
	wantIn(t, client.call(true, "hygiene_apply", object{"planId": plan.PlanID, "token": plan.TokenHint}), "CONFIRMATION_REQUIRED")
	client.call(false, "hygiene_apply", object{"planId": plan.PlanID, "token": plan.Token, "dryRun": true})
	wantIn(t, client.call(true, "hygiene_apply", object{"planId": plan.PlanID, "token": plan.Token, "organize": true, "confirm": true}), "APPROVAL_REQUIRED")
	r.wantFile("a.log", "content of a.log\n")
	run := decode[hygieneRun](t, client.call(false, "hygiene_apply", object{"planId": plan.PlanID, "token": plan.Token}))
	r.wantGone("a.log")
	wantIn(t, client.call(true, "hygiene_restore", object{"runId": run.RunID, "confirm": true}), "APPROVAL_REQUIRED")

	r.settings("hygiene: {autonomousMode: true, valuePolicy: {organization: {moveFiles: true}}}")
	plan = r.hygienePlan("--actions", "review")
	client.call(false, "hygiene_apply", object{"planId": plan.PlanID, "token": plan.Token, "organize": true})
	r.wantGone("draft.txt")
}
