package events

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestFormatPageListsEveryTypeAndField(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "docs", "format.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "\n## Event types")
	listed := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\|").FindAllStringSubmatch(table, -1) {
		listed[row[1]] = true
	}
	declaration := regexp.MustCompile(`\bType += "(.+?)"|msgpack:"(\w+)`)
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, m := range declaration.FindAllStringSubmatch(string(source), -1) {
			if name, key := m[1], m[2]; name != "" && !listed[name] || key != "" && !strings.Contains(table, "`"+key+"`") {
				t.Errorf("docs/format.md lacks %q, from %s", name+key, file)
			}
			delete(listed, m[1])
		}
	}
	for name := range listed {
		t.Errorf("docs/format.md lists %q, which is not a type", name)
	}
}
