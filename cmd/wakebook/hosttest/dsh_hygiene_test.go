package hosttest

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"
)

// dshLeftover makes an old scratch file, which hygiene would archive.
func dshLeftover(r dshRig) string {
	path, old := r.path("tmp/debug.log"), time.Now().Add(-90*24*time.Hour)
	r.write(path, "noise\n", 0o644)
	must(r.t, os.Chtimes(path, old, old))
	return path
}

func TestDSHCleanUpNeedsThePerson(t *testing.T) {
	r := newDSHRig(t)
	leftover := dshLeftover(r)
	r.write(r.config, "hygiene: {autoScan: false}\n", 0o600)
	r.install()
	var plan struct{ PlanID, Token string }
	must(t, json.Unmarshal([]byte(r.wakebook("hygiene", "plan", "--json")), &plan))
	apply := func(id string) []call {
		return []call{{id, "workspace_hygiene_apply", object{"planId": plan.PlanID, "token": plan.Token, "confirm": true}}}
	}
	r.headless(script{"go": apply("alone")}).told("alone", "APPROVAL_REQUIRED")
	m, cards := r.web(script{"first": apply("no"), "second": apply("yes")},
		func() object { return object{"prompts": []string{"first"}} },
		func() object {
			if _, err := os.Stat(leftover); err != nil {
				t.Errorf("with no approval: %v", err)
			}
			return object{"prompts": []string{"second"}, "allow": []string{"yes"}}
		})
	m.told("no", "APPROVAL_REQUIRED")
	m.told("yes", "runId")
	if _, err := os.Stat(leftover); err == nil || len(cards) != 2 || !strings.Contains(cards[1].Reason, "tmp/debug.log") {
		t.Errorf("after approval the file gives %v, and the cards were %+v", err, cards)
	}
}

func TestDSHIdleMaintenanceIsQuietUnlessAsked(t *testing.T) {
	r := newDSHRig(t)
	r.wakebook("hygiene", "scan") // only a catalog that exists is kept up
	dshLeftover(r)
	r.write(r.config, "hygiene: {idleSeconds: 0}\n", 0o600)
	r.install()
	r.headless(nil)
	for deadline := time.Now().Add(30 * time.Second); len(r.events("hygiene.scanned")) < 2; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no scan followed the turn")
		}
	}
	const news = "candidates for clean-up: 1."
	r.write(r.config, "hygiene: {autoScan: false}\n", 0o600)
	if m := r.headless(nil); strings.Contains(m.requests[0], news) {
		t.Error("the model was told by default")
	}
	r.write(r.config, "hygiene: {autoScan: false, notifyAgent: true}\n", 0o600)
	m, _ := r.web(nil, func() object { return object{"prompts": []string{"one", "two"}} })
	if len(m.requests) != 2 || !strings.Contains(m.requests[0], news) || strings.Count(m.requests[1], news) != 1 {
		t.Errorf("the model was not told once in %d requests\n%s", len(m.requests), m.stderr)
	}
}
