package guard

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table of rules in docs/guard.md")

func TestDocsListTheRules(t *testing.T) {
	const page, heading = "../../docs/guard.md", "| Rule | Default | Strict | The call |\n| --- | --- | --- | --- |\n"
	var want strings.Builder
	for _, r := range Rules() {
		fmt.Fprintf(&want, "| `%s` | %v | %v | %s |\n", r.ID, r.Level, r.Strict, r.Summary)
	}
	before, rest, _ := strings.Cut(strings.Join(readLines(t, page), "\n"), heading)
	table, after, _ := strings.Cut(rest, "\n\n")
	if *update {
		if err := os.WriteFile(page, []byte(before+heading+want.String()+"\n"+after+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if table+"\n" != want.String() {
		t.Errorf("%s does not list the rules; run this test with -update", page)
	}
}

func TestRuleIDsFitTheAuditFormat(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range Rules() {
		if !regexp.MustCompile(`^[a-z][a-z0-9-]{0,79}$`).MatchString(r.ID) || seen[r.ID] || r.Strict < max(r.Level, Ask) {
			t.Errorf("bad or repeated rule %+v", r)
		}
		seen[r.ID] = true
	}
}

func TestEveryActHasARule(t *testing.T) {
	model := strings.Join(readLines(t, filepath.Join("..", "effects", "model.go")), "\n")
	acts := regexp.MustCompile(`Act = "(.*?)"(.*)`).FindAllStringSubmatch(model, -1)
	for _, act := range acts {
		if !strings.Contains(act[2], "harmless") && !slices.ContainsFunc(Rules(), func(r Rule) bool { return r.ID == act[1] }) {
			t.Errorf("no rule for %s", act[1])
		}
	}
	if len(acts) == 0 {
		t.Error("no acts were found")
	}
}
