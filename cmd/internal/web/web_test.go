package web

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wakebook/commands/guard"
	"wakebook/events"
)

// captured returns the groups of each match of a pattern in the page's files that a glob names.
func captured(t *testing.T, pattern string, globs ...string) (all [][]string) {
	t.Helper()
	for _, glob := range globs {
		files, err := fs.Glob(page, "page/"+glob)
		if err != nil || len(files) == 0 {
			t.Fatalf("no files %s: %v", glob, err)
		}
		for _, file := range files {
			text, _ := page.ReadFile(file)
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
				all = append(all, match[1:])
			}
		}
	}
	return all
}

const tableRow = `(?m)^  '([^']+)': '([^']+)',$`

func TestEveryTextHasItsChinese(t *testing.T) {
	names := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\{\w+\}`).FindAllString(text, -1))))
	}
	chinese, used := map[string]string{}, map[string]bool{}
	for _, row := range captured(t, tableRow, "zh/texts.js") {
		chinese[row[0]] = row[1]
	}
	for _, text := range captured(t, `\bt\('([^']+)'`, "*.js", "*/*.js") {
		english := text[0]
		if used[english] = true; chinese[english] == "" {
			t.Errorf("no Chinese for %q", english)
		} else if !slices.Equal(names(english), names(chinese[english])) {
			t.Errorf("%q and %q fill in different names", english, chinese[english])
		}
	}
	for english := range chinese {
		if !used[english] {
			t.Errorf("%q is translated and never shown", english)
		}
	}
	summaries := captured(t, tableRow, "zh/rules.js")
	for _, rule := range guard.Rules() {
		if !slices.ContainsFunc(summaries, func(row []string) bool { return row[0] == rule.ID }) {
			t.Errorf("no Chinese for the rule %s", rule.ID)
		}
	}
}

func TestThePageAndTheServerAgreeOnTheVerbs(t *testing.T) {
	var typed []string
	for _, name := range captured(t, `'([a-z ]+)': [A-Z{]`, "lib/types.js") {
		if typed = append(typed, name[0]); !hasVerb(name[0]) {
			t.Errorf("the page may ask for %q, which the server refuses", name[0])
		}
	}
	for name := range verbs() {
		if !slices.Contains(typed, name) {
			t.Errorf("the server would run %q, which the page never asks for", name)
		}
	}
}

func hasVerb(name string) bool {
	_, ok := verbs()[name]
	return ok
}

// Whatever bytes a verb prints as a path come back to a verb as they were, and never as a flag.
func FuzzAPathComesBackAsItWas(f *testing.F) {
	for _, seed := range []string{"a.txt", "caf\xe9", "\ufffde9", "\ufffd", "\ufffdE9\xff\xff", "--confirm", "\ufffd00", "\xef\xbf"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		printed, err := json.Marshal(events.Text(path))
		var sent string
		if err != nil || json.Unmarshal(printed, &sent) != nil {
			t.Fatalf("%q was printed as %s: %v", path, printed, err)
		}
		args, err := (&request{Flags: map[string]any{"path": sent}, Args: []string{sent}}).commandLine(verb{flags: "path"})
		if strings.Contains(path, "\x00") != (err != nil) || err == nil && !slices.Equal(args, []string{"--path=" + path, "--", path}) {
			t.Errorf("%q became %q, %v", path, args, err)
		}
	})
}
