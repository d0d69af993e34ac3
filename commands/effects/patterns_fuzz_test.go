package effects

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzMatch compares wildcards with the standard library's, in the syntax that both have.
func FuzzMatch(f *testing.F) {
	f.Add("*.[ch]", "main.c")
	f.Add("a*b?[^x-z]*", "aébbéa")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		got := match(pattern, name)
		want, err := path.Match(pattern, name)
		// path.Match steps through a name by bytes, so it can match inside a character.
		ascii := utf8.RuneCountInString(pattern+name) == len(pattern+name) && utf8.ValidString(pattern+name)
		if shared := !strings.ContainsAny(pattern, `\!:/`) && !strings.Contains(name, "/"); err == nil && ascii && shared && got != want {
			t.Errorf("%q matches %q: %t", pattern, name, got)
		}
	})
}

// FuzzNamesMatching holds that no file which an expression selects is missed by its wildcards.
func FuzzNamesMatching(f *testing.F) {
	f.Add(`\.(env|pem)$`, "a.env")
	f.Add(`^id_[rd]sa.*`, "id_rsa.pub")
	f.Add(`(?i)\.ENV$`, "a.env")
	f.Add(`\[id\]`, "[id].js")
	f.Add(`a$|b`, "ba")
	f.Fuzz(func(t *testing.T, expression, name string) {
		names := namesMatching(expression, false)
		re, err := regexp.Compile(expression)
		if names == nil || err != nil || !utf8.ValidString(name) || strings.ContainsAny(name, "/\n") || !re.MatchString(name) {
			return
		}
		if !slices.ContainsFunc(names, func(pattern string) bool { return match(pattern, name) }) {
			t.Errorf("%q selects %q, and none of %q does", expression, name, names)
		}
	})
}

// FuzzScanner holds that each token of inline code uses up some of it, and that the scanner ends only where the code does.
func FuzzScanner(f *testing.F) {
	f.Add(`os.remove(f'{a}\x41') # done`, false)
	f.Add("/* a */ fs.rmSync(`${b}\\`, '''c", true)
	f.Fuzz(func(t *testing.T, code string, slashNotes bool) {
		s := scanner{rest: code, slashNotes: slashNotes}
		for before := code; s.scan().kind != endToken; before = s.rest {
			if len(s.rest) >= len(before) || !strings.HasSuffix(before, s.rest) {
				t.Fatalf("%q is left of %q", s.rest, before)
			}
		}
		if s.rest != "" {
			t.Errorf("%q is left", s.rest)
		}
	})
}
