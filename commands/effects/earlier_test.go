package effects

import (
	"slices"
	"testing"
)

func TestALastingShellKeepsItsState(t *testing.T) {
	for _, c := range []struct {
		kind    Kind
		earlier []string
		command string
		want    []string
	}{
		{Shell, []string{"cd pkg; rm old", "F=a"}, "rm $F", []string{"/w/pkg/a"}},
		{Shell, []string{"pushd pkg", "popd"}, "rm a", []string{"/w/a"}},
		{Shell, []string{"tidy() { rm a; }"}, "tidy", []string{"/w/a"}},
		{Shell, []string{"(cd pkg)"}, "rm a", []string{"/w/a"}},
		{Shell, []string{`cd "$(forgotten)"`}, "rm a", nil},
		{Shell, []string{`cd "$(forgotten)"`, "cd /w/x"}, "rm a", []string{"/w/x/a"}},
		{PowerShell, []string{"Set-Location pkg"}, "Remove-Item a", []string{"/w/pkg/a"}},
		{PowerShell, []string{`cd "$(forgotten)"`}, "Remove-Item a", nil},
		{JavaScript, nil, `require("fs").unlinkSync("a")`, []string{"/w/a"}},
	} {
		result := Analyze(Call{Kind: c.kind, Earlier: c.earlier, Command: c.command}, Env{Dir: "/w", Home: "/home/u"})
		var got []string
		for _, target := range result.Targets() {
			got = append(got, target.Path)
		}
		if !slices.Equal(got, c.want) || result.ReadOnly() {
			t.Errorf("%q after %q: got %q, want %q", c.command, c.earlier, got, c.want)
		}
	}
}
