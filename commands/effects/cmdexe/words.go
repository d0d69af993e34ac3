package cmdexe

import "strings"

// Unquote removes every double quote from s.
func Unquote(s string) string { return strings.ReplaceAll(s, `"`, "") }

// indexUnquoted returns the index of the first byte of s that is in set and not in quotes, or len(s).
func indexUnquoted(s, set string) int {
	quoted := false
	for i := range len(s) {
		if s[i] == '"' {
			quoted = !quoted
		} else if !quoted && strings.IndexByte(set, s[i]) >= 0 {
			return i
		}
	}
	return len(s)
}

// SplitName splits a command into its name, without quotes, and the rest.
func SplitName(command string) (name, tail string) {
	command = strings.TrimLeft(command, delimiters+"@")
	end := indexUnquoted(command, delimiters)
	word := command[:end]
	if i := strings.IndexAny(word, `/\.:+[](`); i > 0 && IsBuiltin(word[:i]) {
		end = i
	} else if i := indexUnquoted(word, "/"); i > 0 && !strings.ContainsAny(word[:i], ":") && word[0] != '.' {
		end = i
	}
	return Unquote(command[:end]), command[end:]
}

// IsBuiltin reports whether cmd itself carries out the command of that name.
func IsBuiltin(name string) bool {
	switch strings.ToLower(name) {
	case "assoc", "break", "call", "cd", "chdir", "cls", "color", "copy", "date", "del", "dir", "echo",
		"endlocal", "erase", "exit", "ftype", "goto", "md", "mkdir", "mklink", "move", "path", "pause",
		"popd", "prompt", "pushd", "rd", "ren", "rename", "rmdir", "set", "setlocal", "shift", "start",
		"time", "title", "type", "ver", "verify", "vol":
		return true
	}
	return false
}

// A Field is one argument of a built-in command.
type Field struct {
	Text   string // without quotes; a switch is in lower case and has no slash
	Switch bool
}

// Fields splits a tail as the built-in file commands do: at spaces, commas, semicolons and equals
// signs, and before each slash, unless quoted. A backslash escapes nothing.
func Fields(tail string) []Field {
	var fields []Field
	for tail = strings.TrimLeft(tail, delimiters); tail != ""; tail = strings.TrimLeft(tail, delimiters) {
		var f Field
		tail, f.Switch = strings.CutPrefix(tail, "/")
		end := indexUnquoted(tail, delimiters+"/")
		if !f.Switch {
			// Whether dir/x is a path or a name and a switch depends on the command. It is taken as a
			// path unless it ends in single letters, so that no target is overlooked.
			end = len(trimSwitches(tail[:indexUnquoted(tail, delimiters)]))
		}
		if f.Text, tail = Unquote(tail[:end]), tail[end:]; f.Switch {
			f.Text = strings.ToLower(f.Text)
		}
		fields = append(fields, f)
	}
	return fields
}

func trimSwitches(word string) string {
	for n := len(word); n > 2 && word[n-2] == '/' && strings.IndexByte("sqfypSQFYP", word[n-1]) >= 0; n -= 2 {
		word = word[:n-2]
	}
	return word
}

// Argv splits a tail as Microsoft's C runtime does for most programs: backslashes escape only
// before a quote, and two quotes inside quotes are one.
func Argv(tail string) []string {
	var args []string
	for tail = strings.TrimLeft(tail, " \t"); tail != ""; tail = strings.TrimLeft(tail, " \t") {
		var arg strings.Builder
		for quoted := false; tail != "" && (quoted || tail[0] != ' ' && tail[0] != '\t'); {
			rest := strings.TrimLeft(tail, `\`)
			slashes := len(tail) - len(rest)
			if !strings.HasPrefix(rest, `"`) {
				n := max(slashes, 1)
				arg.WriteString(tail[:n])
				tail = tail[n:]
				continue
			}
			arg.WriteString(tail[:slashes/2])
			tail = rest[1:]
			switch {
			case slashes%2 == 1:
				arg.WriteByte('"')
			case quoted && strings.HasPrefix(tail, `"`):
				arg.WriteByte('"')
				tail = tail[1:]
			default:
				quoted = !quoted
			}
		}
		args = append(args, arg.String())
	}
	return args
}

// An Invocation is what cmd.exe makes of its own command line.
type Invocation struct {
	Runs    bool   // /C, /K or /R was given; otherwise cmd reads commands from its input
	Script  string // the text to run
	Delayed bool   // /V:ON, under which !NAME! expands
}

// ParseInvocation reads the command line of cmd.exe, less the program's name.
func ParseInvocation(tail string) Invocation {
	var inv Invocation
	for {
		_, rest, ok := strings.Cut(tail, "/")
		if !ok || rest == "" {
			return inv
		}
		switch tail = rest; rest[0] {
		case 'v', 'V':
			inv.Delayed = len(rest) < 5 || !strings.EqualFold(rest[1:5], ":off")
		case 'c', 'C', 'k', 'K', 'r', 'R':
			inv.Runs, inv.Script = true, stripOuterQuotes(strings.TrimLeft(rest[1:], " \t"))
			return inv
		}
	}
}

// stripOuterQuotes removes the first and the last quote of a script that starts with one. cmd keeps
// them when they are the only two and enclose the name of a program, which is told here by its form.
func stripOuterQuotes(script string) string {
	inner, ok := strings.CutPrefix(script, `"`)
	last := strings.LastIndexByte(inner, '"')
	if !ok || last < 0 {
		return inner
	}
	name := strings.ToLower(inner[:last])
	program := strings.HasSuffix(name, ".exe") || strings.HasSuffix(name, ".cmd") || strings.HasSuffix(name, ".bat")
	if program && strings.HasPrefix(name[1:], `:\`) && !strings.ContainsAny(name[2:], `"&<>()@^|:/`) {
		return script
	}
	return inner[:last] + inner[last+1:]
}

// CutWord returns the first word of a tail, with its quotes, and the rest.
func CutWord(tail string) (word, rest string) {
	tail = strings.TrimLeft(tail, " \t")
	end := indexUnquoted(tail, " \t")
	return tail[:end], tail[end:]
}
