package hosttest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// checkImport holds the host's own logs against what the hooks recorded. Into a new
// store they must give every call and receipt, and into the hooks' store none again.
func (r *rig) checkImport() {
	t := r.t
	t.Helper()
	fresh := []string{"WAKEBOOK_HOME=" + filepath.Join(r.home, "imported")}
	r.run(fresh, r.binary, "import", "sessions")
	facts := func(env []string, types string, imported bool) (all []string) {
		for _, e := range decodeLines[struct {
			Type, Session, Subagent, Call, Workspace string
			Data                                     struct {
				Path, Budget, Reason string
				Imported             bool
			}
		}](t, r.run(env, r.binary, "log", "--json", "--type", types+",instruction.loaded")) {
			if e.Data.Reason == "unmatched" {
				t.Errorf("the log's text does not match %s", e.Data.Path)
			}
			if e.Type != "instruction.loaded" || e.Data.Imported == imported {
				call, _, _ := strings.Cut(e.Call, "#") // the bundle numbers an ID that is already in use
				all = append(all, fmt.Sprint(e.Workspace, " ", e.Session, " ", e.Subagent, " ", call, e.Data.Path, " ", e.Data.Budget))
			}
		}
		return all
	}
	hooked, logged := facts(nil, "call.judged", false), facts(fresh, "call.imported", true)
	for _, fact := range hooked {
		// Codex's log has no record of a script's call that a hook refused.
		if !slices.Contains(logged, fact) && !strings.Contains(fact, " exec-") {
			t.Errorf("%q is not among what was imported:\n%s", fact, strings.Join(logged, "\n"))
		}
	}
	r.wakebook("import", "sessions")
	for _, fact := range facts(nil, "call.imported", true) {
		if slices.Contains(hooked, fact) {
			t.Errorf("%q was recorded by a hook, and imported too", fact)
		}
	}
}
