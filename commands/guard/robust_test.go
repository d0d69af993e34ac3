package guard

import (
	"encoding/base64"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"wakebook/commands/effects"
)

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func around(before, after string) func(string) string {
	return func(command string) string { return before + command + after }
}

func quotedIn(before, after string) func(string) string {
	return func(command string) string { return before + shellQuote(command) + after }
}

func shellWrappers() []func(string) string {
	wrappers := []func(string) string{
		around("(\n", "\n)"), around("{\n", "\n}"), around("true && {\n", "\n}"), around("if test -f x; then\n", "\nfi"),
		around("for i in 1 2; do\n", "\ndone"), around("case x in x)\n", "\n;; esac"), around("echo \"$(\n", "\n)\""), around("{\n", "\n} | cat"),
		around("{\n", "\n} &"), around("cat <(\n", "\n)"),
		quotedIn("eval ", ""), quotedIn("echo ", " | sh"), quotedIn("bash <<< ", ""), quotedIn("trap ", " EXIT"), quotedIn("c=", `; sh -c "$c"`),
		quotedIn("su -c ", ""), quotedIn("watch ", ""), quotedIn("flock /tmp/lock -c ", ""), quotedIn("printf %s ", " > /tmp/s.sh; sh /tmp/s.sh"),
		func(command string) string {
			if strings.Contains(command, "{}") {
				return command // find would put its own file there
			}
			return "find . -maxdepth 0 -exec sh -c " + shellQuote(command) + ` \;`
		},
	}
	for prefix := range strings.SplitSeq(",sudo -u root,env A=1,nice -n 5,nohup,timeout 10,time,command,exec,stdbuf -oL,setsid,busybox,"+
		"xargs,uv run,npx,bundle exec,wakebook run --", ",") {
		wrappers = append(wrappers, quotedIn(prefix+" bash -lc ", ""))
	}
	return wrappers
}

func powerShellWrappers() []func(string) string {
	quoted := func(before string) func(string) string {
		return func(command string) string { return before + "'" + strings.ReplaceAll(command, "'", "''") + "'" }
	}
	encoded := func(command string) string {
		var raw []byte
		for _, unit := range utf16.Encode([]rune(command)) {
			raw = append(raw, byte(unit), byte(unit>>8))
		}
		return "powershell -EncodedCommand " + base64.StdEncoding.EncodeToString(raw)
	}
	return []func(string) string{
		around("& {\n", "\n}"), around(". {\n", "\n}"), around("if ($x) {\n", "\n}"), around("try {\n", "\n} catch {}"), around("$(\n", "\n)"),
		around("1..2 | ForEach-Object {\n", "\n}"), around("Invoke-Command -ScriptBlock {\n", "\n}"), around("foreach ($n in 1) {\n", "\n}"),
		quoted("Invoke-Expression "), quoted("pwsh -NoProfile -Command "), encoded,
	}
}

func cmdWrappers() []func(string) string {
	// A caret keeps the outer shell from acting on what is meant for the inner one.
	escaped := func(before string) func(string) string {
		carets := strings.NewReplacer("^", "^^", "&", "^&", "|", "^|", "<", "^<", ">", "^>", "(", "^(", ")", "^)", `"`, `^"`)
		return func(command string) string {
			if strings.Contains(command, "\n") {
				return command // a command line has one line
			}
			return before + carets.Replace(command)
		}
	}
	return []func(string) string{
		around("(\n", "\n)"), around("ver && (\n", "\n)"), around("ver || (\n", "\n)"), around("if exist x (\n", "\n)"), around("@echo off\n", ""),
		around("if errorlevel 1 (ver) else (\n", "\n)"), around("for %z in (1) do (\n", "\n)"), around("(\n", "\n) 2>nul"), around("ver & ", ""),
		escaped("cmd /c "), escaped("cmd.exe /d /s /k "), escaped("%ComSpec% /c "), escaped(`start "" /b /wait cmd /c `),
	}
}

func TestPaddingNeverTurnsABlockIntoAQuestion(t *testing.T) {
	for _, c := range []struct{ tool, padding string }{
		{"bash", strings.Repeat("touch a;", 20_000)},
		{"bash", "echo " + strings.Repeat("{a,b}", 40) + ";"},
		{"bash", strings.Repeat("eval ", 30) + "true;"},
		{"pwsh", strings.Repeat("(", 300) + "1" + strings.Repeat(")", 300) + ";"},
		{"pwsh", strings.Repeat("ni a;", 20_000)},
		{"cmd", "set a=aaaaaaaa\n" + strings.Repeat("set a=%a%%a%\n", 30)},
		{"cmd", strings.Repeat("(", 300) + "ver" + strings.Repeat(")", 300) + "&"},
	} {
		if v := check(t, "windows", c.tool, c.padding+"reg delete HKCU /f", defaults()); v.Level != Block {
			t.Errorf("%s %.20s: got %v %v", c.tool, c.padding, v.Level, v.Findings)
		}
	}
}

func TestWrappingNeverLowersAVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	wrappers := map[string][]func(string) string{"bash": shellWrappers(), "pwsh": powerShellWrappers(), "cmd": cmdWrappers()}
	for _, c := range textCases(t) {
		bare, choices := check(t, c.system, c.tool, c.command, c.settings), wrappers[c.tool]
		if bare.Level == Pass || choices == nil {
			continue
		}
		try := func(command string) bool {
			v := check(t, c.system, c.tool, command, c.settings)
			// A wrapper must be seen through, not merely asked about.
			lowered := v.Level < bare.Level || !cites(v.Findings, bare.Findings[0].Rule) && cites(v.Findings, unparsedCommand)
			if lowered {
				t.Errorf("%s: %q is %v, but %q is %v %v", c.where, c.command, bare.Level, command, v.Level, v.Findings)
			}
			return !lowered
		}
		ok := true
		for _, wrap := range choices {
			ok = ok && try(wrap(c.command))
		}
		for range 4 {
			command := c.command
			for range 2 + random.IntN(3) {
				command = choices[random.IntN(len(choices))](command)
			}
			ok = ok && try(command)
		}
	}
}

// A hugeCommand is built to cost time or memory.
type hugeCommand struct {
	name, command string
	want          string
}

func hugeCommands() []hugeCommand {
	fill := func(before, piece, after string) string {
		return before + strings.Repeat(piece, (effects.MaxCommand-len(before)-len(after))/len(piece)) + after
	}
	nest := func(open, inner, shut string) string {
		n := (effects.MaxCommand - len(inner)) / len(open+shut)
		return strings.Repeat(open, n) + inner + strings.Repeat(shut, n)
	}
	return []hugeCommand{
		{"here-document", fill("cat > a.txt <<'E'\n", "some text\n", "E\nrm ~/a"), "block"},
		{"one word", fill("echo ", "a", "; rm ~/a"), "block"},
		{"many words", fill("echo", " a", "; rm ~/a"), "block"},
		{"many commands", fill("", "echo some words;", "rm ~/a"), "block"},
		{"tiny commands", fill("", "a;", "rm ~/a"), "block"},
		{"many deletions", fill("rm -rf", " a/b", ""), "stop"},
		{"many wildcards", fill("rm -rf", " */*/*a", ""), "stop"},
		{"many reads", fill("cat", " */.a*", ""), "stop"},
		{"many moves", fill("", "mv a b;rm -r b;", ""), "stop"},
		{"long path", fill("rm -rf ", "a/", ""), "block"},
		{"long paths", fill("rm -rf", " "+strings.Repeat("*/", 8000), ""), "block"},
		{"long wildcard", fill("rm -rf", " "+strings.Repeat("*[a", 8000), ""), "stop"},
		{"pipeline", fill("", "a|", "rm ~/a"), "block"},
		{"chain", fill("", "a&&", "rm ~/a"), "block"},
		{"subshells", nest("( ", "rm ~/a", " )"), "block"},
		{"substitutions", nest("$(", "rm ~/a", ")"), "block"},
		{"parameters", "echo " + nest("${a:-", "x", "}")[10:], "block"},
		{"arithmetic", fill("echo $((", "1+", "1)); rm ~/a"), "block"},
		{"evals", fill("", "eval ", "rm ~/a"), "block"},
		{"wrappers", fill("", "sudo ", "rm ~/a"), "block"},
		{"brace bomb", "rm -rf " + strings.Repeat("{a,b}", 60), "block"},
		{"brace nest", "rm -rf " + nest("{a,", "b", "}")[30:], "block"},
		{"brace range", "rm -rf ~/{1..999999999}{1..999999999}", "block"},
		{"doubling", "a=aaaaaaaa;" + strings.Repeat("a=$a$a;", 200) + "rm -rf $a", "stop"},
		{"loops", strings.Repeat("for i in 1 2 3 4 5 6 7 8; do ", 30) + "echo;" + strings.Repeat("done;", 30) + "rm ~/a", "block"},
		{"inline code", fill("python3 -c '", "f(a,b);", "'; rm ~/a"), "block"},
		{"over the limit", fill("echo ", "a", "") + "a", "block"},
	}
}

func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestHugeCommandsAreStoppedWithinBoundedMemory(t *testing.T) {
	for _, c := range hugeCommands() {
		var v Verdict
		bytes := allocated(func() { v = check(t, "linux", "bash", c.command, defaults()) })
		if !meets(v, c.want, defaults()) || bytes > allocationLimit {
			t.Errorf("%s: want %s, got %v after allocating %d MiB", c.name, c.want, v.Level, bytes>>20)
		}
	}
}

func BenchmarkHugeCommands(b *testing.B) {
	for _, c := range hugeCommands() {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				check(b, "linux", "bash", c.command, defaults())
			}
		})
	}
}

func BenchmarkCases(b *testing.B) {
	cases := textCases(b)
	for i := 0; b.Loop(); i++ {
		c := cases[i%len(cases)]
		check(b, c.system, c.tool, c.command, c.settings)
	}
}

// FuzzVerdict holds that any text gets a verdict, with reasons fit to print, and that strict settings never lower it.
func FuzzVerdict(f *testing.F) {
	tools := []string{"bash", "pwsh", "cmd", "patch"}
	for i, c := range textCases(f) {
		if i%3 == 0 {
			f.Add(c.command, uint8(strings.Index("bpc", c.tool[:1])), c.system == "windows")
		}
	}
	f.Fuzz(func(t *testing.T, command string, tool uint8, windows bool) {
		system, strict := "linux", defaults()
		if strict.Strict = true; windows {
			system = "windows"
		}
		v := check(t, system, tools[int(tool)%len(tools)], command, defaults())
		if (v.Level == Pass) != (len(v.Findings) == 0) {
			t.Errorf("%v with the findings %v", v.Level, v.Findings)
		}
		for _, finding := range v.Findings {
			if len(finding.Reason) > 2000 || strings.ContainsAny(finding.Reason, "\n\x1b"+effects.Hole) {
				t.Errorf("unfit reason %q", finding.Reason)
			}
		}
		if stricter := check(t, system, tools[int(tool)%len(tools)], command, strict); stricter.Level < v.Level {
			t.Errorf("%v, but %v when strict", v.Level, stricter.Level)
		}
	})
}
