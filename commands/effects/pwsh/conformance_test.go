package pwsh

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// TestAgreesWithPowerShell hands texts, as data, to PowerShell's own parser. Wherever that accepts
// one, Parse must find the same commands, arguments, redirections and method calls.
func TestAgreesWithPowerShell(t *testing.T) {
	samples := syntaxSamples(t)
	texts := slices.Concat(samples, guardCases(t))
	for i, want := range askPowerShell(t, texts) {
		if !want.Valid {
			if i < len(samples) {
				t.Errorf("PowerShell refuses the sample %q", texts[i])
			}
			continue
		}
		script, err := Parse(texts[i])
		if err != nil {
			t.Errorf("Parse(%q): %v", texts[i], err)
			continue
		}
		slices.Sort(want.Calls)
		if got := describe(script); !slices.Equal(got, want.Calls) {
			t.Errorf("%q:\n got %q\nwant %q", texts[i], got, want.Calls)
		}
	}
}

func syntaxSamples(tb testing.TB) []string {
	data, err := os.ReadFile("testdata/syntax.txt")
	if err != nil {
		tb.Fatal(err)
	}
	lf := strings.ReplaceAll(string(data), "\r\n", "\n")
	return append(strings.Split(lf, "\n----\n"), strings.Split(strings.ReplaceAll(lf, "\n", "\r\n"), "\r\n----\r\n")...)
}

func guardCases(t *testing.T) []string {
	files, _ := filepath.Glob("../../../testdata/guard/*.jsonl")
	var texts []string
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for d := json.NewDecoder(bytes.NewReader(data)); d.More(); {
			var c struct {
				Tool  string
				Input struct{ Command string }
			}
			if err := d.Decode(&c); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if c.Tool == "pwsh" {
				texts = append(texts, c.Input.Command)
			}
		}
	}
	if len(texts) == 0 {
		t.Fatal("no pwsh cases found")
	}
	return texts
}

type description struct {
	Valid bool
	Calls []string
}

func askPowerShell(t *testing.T, texts []string) []description {
	exe, err := exec.LookPath("pwsh")
	if err != nil {
		if os.Getenv("WAKEBOOK_REQUIRE_TOOLS") == "1" {
			t.Fatal(err)
		}
		t.Skip("pwsh is not on PATH")
	}
	dir := t.TempDir()
	in, out := filepath.Join(dir, "in.json"), filepath.Join(dir, "out.json")
	data, err := json.Marshal(texts)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(in, data, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), exe, "-NoProfile", "-NonInteractive", "-File", "testdata/describe.ps1", in, out)
	cmd.Env = append(os.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
		"HOME="+dir, "XDG_CACHE_HOME="+dir, "XDG_CONFIG_HOME="+dir, "XDG_DATA_HOME="+dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("pwsh: %v\n%s", err, output)
	}
	if data, err = os.ReadFile(out); err != nil {
		t.Fatal(err)
	}
	var answers []description
	if err := json.Unmarshal(data, &answers); err != nil || len(answers) != len(texts) {
		t.Fatalf("pwsh described %d of %d texts: %v", len(answers), len(texts), err)
	}
	return answers
}

// describe lists a script's commands, redirections and method calls, sorted.
func describe(script *Script) []string {
	var calls []string
	walk(reflect.ValueOf(script.Body), func(x any) {
		switch x := x.(type) {
		case Command:
			line := showAll(append([]Node{x.Name}, x.Args...), " ")
			if x.Dot {
				line = ". " + line
			}
			calls = append(calls, line)
		case Redirect:
			if x.Append {
				calls = append(calls, ">> "+show(x.Target))
			} else if x.Target != nil {
				calls = append(calls, "> "+show(x.Target))
			}
		case Member:
			if x.Call {
				calls = append(calls, show(&x))
			}
		}
	})
	slices.Sort(calls)
	return calls
}

// walk visits every struct that v leads to.
func walk(v reflect.Value, visit func(any)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		walk(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		visit(v.Interface())
		for _, field := range v.Fields() {
			walk(field, visit)
		}
	}
}

func showAll(nodes []Node, separator string) string {
	shown := make([]string, len(nodes))
	for i, n := range nodes {
		shown[i] = show(n)
	}
	return strings.Join(shown, separator)
}

func show(n Node) string {
	switch n := n.(type) {
	case *String:
		return "<" + n.Value + ">"
	case *Number:
		return "<" + n.Text + ">"
	case *Verbatim:
		return "<--%> <" + n.Text + ">"
	case *Parameter:
		if n.Value != nil {
			return "-" + n.Name + ":" + show(n.Value)
		}
		return "-" + n.Name
	case *Variable:
		if n.Splat {
			return "@" + n.Name
		}
		return "$" + n.Name
	case *Expand:
		var text strings.Builder
		for _, part := range n.Parts {
			if s, ok := part.(*String); ok {
				text.WriteString(s.Value)
			} else {
				text.WriteString("{" + show(part) + "}")
			}
		}
		return `"` + text.String() + `"`
	case *Array:
		return "[" + showAll(n.Items, ",") + "]"
	case *Member:
		text := show(n.X) + map[bool]string{false: ".", true: "::"}[n.Static] + show(n.Name)
		if n.Call {
			text += "(" + showAll(n.Args, ",") + ")"
		}
		return text
	case *Index:
		return show(n.X) + "[]"
	case *Type:
		return "type"
	case *Block:
		return "block"
	case *Hash:
		return fmt.Sprint("hash", len(n.Pairs))
	}
	return "expression"
}
