package setup

import (
	"fmt"
	"strings"
	"unicode"
)

// windowsWord spells a program's slash-separated path so that PowerShell, cmd and Git Bash all run it: a host
// uses whichever the session has. Only single names are quoted, because to PowerShell a line that begins with
// a quote is a string and not a command.
func windowsWord(path string) (string, error) {
	if i := strings.IndexAny(path, "$`%\u201c\u201d\u201e"); i >= 0 {
		return "", fmt.Errorf("no hook line can run %s in every Windows shell, because of its %q; move it to another folder", path, []rune(path[i:])[0])
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		special := func(r rune) bool {
			return unicode.IsSpace(r) || strings.ContainsRune("&()'^;,=[]{}#@!\u2018\u2019\u201a\u201b", r)
		}
		if strings.ContainsFunc(name, special) {
			names[i] = `"` + name + `"`
		}
	}
	return strings.Join(names, "/"), nil
}
