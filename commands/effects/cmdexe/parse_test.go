package cmdexe

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func variables(name string) (string, bool) {
	switch strings.ToUpper(name) {
	case "DIR":
		return `C:\Users\dev`, true
	case "AND":
		return "& b", true
	case "LONG":
		return strings.Repeat("x", 8000), true
	}
	return "?", false
}

// parse returns every statement of src, written out.
func parse(src string) (string, error) {
	var statements []string
	for p := NewParser(src, variables); ; {
		n, err := p.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(statements, " // "), nil
		} else if err != nil {
			return "", err
		}
		statements = append(statements, show(n))
	}
}

func show(n Node) string {
	all := func(nodes []Node, separator string) string {
		var shown []string
		for _, n := range nodes {
			shown = append(shown, show(n))
		}
		return strings.Join(shown, separator)
	}
	redirected := func(text string, redirects []Redirect) string {
		for _, r := range redirects {
			text += fmt.Sprintf(" %c%s<%s>", r.Stream, r.Op, r.Target)
		}
		return text
	}
	switch n := n.(type) {
	case *Command:
		return redirected(n.Name+"["+strings.TrimSpace(n.Tail)+"]", n.Redirects)
	case *List:
		return all(n.Items, "; ")
	case *Pipeline:
		return all(n.Stages, " | ")
	case *Group:
		return redirected("("+show(n.Body)+")", n.Redirects)
	case *If:
		return "if{" + show(n.Then) + "}{" + show(n.Else) + "}"
	case *For:
		return fmt.Sprintf("for %c <%s> <%s>{%s}", n.Var, n.Option, n.Set, show(n.Body))
	}
	return ""
}

func TestParse(t *testing.T) {
	for _, c := range [][2]string{
		{`a & b && c || d | e`, `a[]; b[]; c[]; d[] | e[]`},
		{`echo "a & b" ^& c ^^& d`, `echo["a & b" & c ^]; d[]`},
		{`echo "a ^" & b`, `echo["a ^"]; b[]`},
		{`r^d/s/q x & cd.. & echo.hi & del\x`, `rd[/s/q x]; cd[..]; echo[.hi]; del[\x]`},
		{`"C:\Program Files\x.exe" a & xcopy/e a & ./x/y`, `C:\Program Files\x.exe[a]; xcopy[/e a]; ./x/y[]`},
		{`>o a b2>>"p q" 2>nul 2>&1 <i c`, `a[b2    c] 1><o> 1>><p q> 2><nul> 0<<i>`},
		{`echo (a) & (b & (c)) >o`, `echo[(a)]; (b[]; (c[])) 1><o>`},
		{"\ufeff@echo off\r\nrem a & b\r\n:: c & d\r\n\r\n;,@e ^\r\nf", `echo[off] // e[f]`},
		{"if not exist \"a b\" (\n c\n d\n) else if %X%==1 e & f", `if{(c[]; d[])}{if{e[]; f[]}{}}`},
		{`if /i "a" EQU "b" c`, `if{c[]}{}`},
		{`if errorlevel 1 a else b`, `if{a[else b]}{}`},
		{`for /d /r . %d in (bin,obj) do @if exist "%d" rd "%d"`, `for d <.> <bin,obj>{if{rd["%d"]}{}}`},
		{`for /f "tokens=1,2 delims==" %%a in ('x ^| y') do echo %%a%%b`, `for a <tokens=1,2 delims==> <'x | y'>{echo[%%a%%b]}`},
		{`a %AND%`, `a[]; b[]`},
		{`a %dir:~0,2% %DIR:~-3% %DIR:USERS=x% %DIR:*\=% %NONE:~1% 5%`, `a[C: dev C:\x\dev Users\dev ? 5%]`},
	} {
		if got, err := parse(c[0]); err != nil || got != c[1] {
			t.Errorf("%q:\n got %s, %v\nwant %s", c[0], got, err, c[1])
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for src, want := range map[string]string{
		"(a":                              "unclosed parenthesis",
		"a >":                             "missing file",
		"for %a (x) do b":                 "missing in",
		"for %a in (x) b":                 "missing do",
		strings.Repeat("(", 5000):         "nested too deeply",
		strings.Repeat("if a==b ", 5000):  "nested too deeply",
		strings.Repeat("%LONG%", 5000):    "too much text",
		strings.Repeat("a %LONG%\n", 500): "too much text",
	} {
		if _, err := parse(src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", src, err, want)
		}
	}
}

func TestFields(t *testing.T) {
	got := Fields(`/S/q "a b\" c,d;e /a:h x/z z/s/Q`)
	want := []Field{{"s", true}, {"q", true}, {`a b\`, false}, {"c", false}, {"d", false}, {"e", false},
		{"a:h", true}, {"x/z", false}, {"z", false}, {"s", true}, {"q", true}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestArgv(t *testing.T) {
	for tail, want := range map[string][]string{
		`"a b" c\\d`:  {"a b", `c\\d`},
		`a\\\"b c`:    {`a\"b`, "c"},
		`a\\"b c" d`:  {`a\b c`, "d"},
		`"a""b" "" c`: {`a"b`, "", "c"},
	} {
		if got := Argv(tail); !slices.Equal(got, want) {
			t.Errorf("Argv(%q) = %q, want %q", tail, got, want)
		}
	}
}

// quote writes an argument so that Argv gives it back.
func quote(arg string) string {
	var out strings.Builder
	slashes := 0
	for _, c := range []byte(arg) {
		if c == '"' {
			out.WriteString(strings.Repeat(`\`, slashes+1))
		}
		if slashes++; c != '\\' {
			slashes = 0
		}
		out.WriteByte(c)
	}
	if arg != "" && !strings.ContainsAny(arg, " \t") {
		return out.String()
	}
	return `"` + out.String() + strings.Repeat(`\`, slashes) + `"`
}

func TestArgvUndoesQuote(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var args, quoted []string
		for range 1 + r.IntN(3) {
			arg := make([]byte, r.IntN(6))
			for i := range arg {
				arg[i] = "a \t\\\""[r.IntN(5)]
			}
			args, quoted = append(args, string(arg)), append(quoted, quote(string(arg)))
		}
		if got := Argv(strings.Join(quoted, " ")); !slices.Equal(got, args) {
			t.Fatalf("%q came back as %q", args, got)
		}
	}
}

func TestParseInvocation(t *testing.T) {
	for tail, want := range map[string]Invocation{
		`/d /s /c "a "b c" d" e`:     {Runs: true, Script: `a "b c" d e`},
		`/V:ON/Ca /c`:                {Runs: true, Script: `a /c`, Delayed: true},
		`/v:off /k "C:\a b\c.exe" d`: {Runs: true, Script: `"C:\a b\c.exe" d`},
		`/c "del C:\a.exe"`:          {Runs: true, Script: `del C:\a.exe`},
		`/c ""`:                      {Runs: true},
		`/q`:                         {},
	} {
		if got := ParseInvocation(tail); got != want {
			t.Errorf("%s: got %+v", tail, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`for /f "a" %a in ('b') do if not %DIR:~1,-2%==c (d >e 2>&1 | f ^& g) else h %DIR:a=b%`)
	f.Add("/c \"(a\r\n^\nrem b\n) \\\"c/s")
	f.Fuzz(func(t *testing.T, src string) {
		_, _ = parse(src)
		Fields(src)
		ParseInvocation(src)
		if got := Argv(quote(src)); len(got) != 1 || got[0] != src {
			t.Fatalf("%q came back as %q", src, got)
		}
	})
}
