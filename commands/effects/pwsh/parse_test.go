package pwsh

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestCommandsAndArguments(t *testing.T) {
	for src, want := range map[string][]string{
		"\ufeffrm –r “a b”":          {"<rm> -r <a b>"},
		`rm "$HOME"\x $HOME\x`:       {`<rm> "{$HOME}" <\x> "{$HOME}\x"`},
		"echo a>b 'a'>c":             {"<echo> <a>b> <a>", "> <c>"},
		"if (a) { b } else { c }":    {"<a>", "<b>", "<c>"},
		"x -P:a,b --% $y | z":        {"<x> -P:[<a>,<b>] <--%> <$y >", "<z>"},
		"[IO.File]::Delete((a) + 1)": {"<a>", "type::<Delete>(expression)"},
		"# a\n'b' <# c #>":           nil,
	} {
		script, err := Parse(src)
		if err != nil {
			t.Errorf("Parse(%q): %v", src, err)
		} else if got := describe(script); !slices.Equal(got, want) {
			t.Errorf("Parse(%q) = %q, want %q", src, got, want)
		}
	}
}

func TestPrecedence(t *testing.T) {
	script, err := Parse(`1 + 2 * 3 - 4 -EQ 5`)
	if err != nil {
		t.Fatal(err)
	}
	comparison := script.Body.Stmts[0].(*Binary)
	sum := comparison.First.(*Binary)
	if comparison.Rest[0].Op != "-eq" || len(sum.Rest) != 2 || sum.Rest[0].X.(*Binary).Rest[0].Op != "*" {
		t.Errorf("got %+v with %+v", comparison, sum)
	}
}

func TestHereStringsAreLocated(t *testing.T) {
	src := "a @'\r\none\r\n'@ \"$(b @'\ntwo\n'@)\" @\"\n$(@'\nthree\n'@)\n\"@"
	script, err := Parse(src)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range script.HereStrings {
		got = append(got, src[s.Start:s.End])
	}
	if want := []string{"one", "two", "$(@'\nthree\n'@)"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for src, want := range map[string]string{
		`echo "a`:     "unclosed string",
		"@'\na":       "unclosed here-string",
		"a <# b":      "unclosed comment",
		"sort < x":    "no < operator",
		"if (a) { b":  "unexpected end",
		"a )":         "unexpected ')'",
		"$a b":        "unexpected 'b'",
		"foreach (a)": "missing variable",
	} {
		if _, err := Parse(src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", src, err, want)
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	const n = 5000
	for _, pair := range [][2]string{
		{"(", ")"}, {"{", "}"}, {"$(", ")"}, {`"$( `, `) "`}, {"@{a=", "}"}, {"-not ", ""}, {"[a]", ""}, {"$a=", ""},
		{"if(1){", "}"}, {"1 ? 1 : ", ""}, {"", ".b"}, {"", "[0]"}, {"a (", ")"}, {"return (", ")"}, {"[alias({", "})]"},
	} {
		_, err := Parse(strings.Repeat(pair[0], n) + "$a" + strings.Repeat(pair[1], n))
		if err == nil || !strings.Contains(err.Error(), "nested too deeply") {
			t.Errorf("%q: got %v", pair, err)
		}
	}
}

func TestLongFlatTextIsAccepted(t *testing.T) {
	for _, unit := range []string{"1+", "1,", "a;", "$a -and ", "a|b;", "\n"} {
		if _, err := Parse(strings.Repeat(unit, 50000) + "1"); err != nil {
			t.Errorf("%q: %v", unit, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range syntaxSamples(f) {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, src string) {
		script, err := Parse(src)
		if err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Offset > len(src) {
				t.Fatalf("bad error %v", err)
			}
			return
		}
		end := 0
		for _, s := range script.HereStrings {
			if s.Start < end || s.End < s.Start || s.End > len(src) {
				t.Fatalf("here-strings out of order: %v", script.HereStrings)
			}
			end = s.End
		}
	})
}
