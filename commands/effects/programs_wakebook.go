package effects

import (
	"slices"
	"strings"
)

// goRun records the verb of a "go run" whose package is wakebook. Go's own flags, and their values, may come first.
func (a *analyser) goRun(args []word) {
	for i, arg := range args {
		name, _, _ := strings.Cut(arg.text, "@")
		if strings.HasPrefix(name, ".") {
			name = a.followed(arg).Abs
		}
		if strings.HasSuffix(strings.TrimRight(strings.ReplaceAll(name, `\`, "/"), "/"), "cmd/wakebook") {
			a.ownVerbs(args[i+1:], true)
			return
		}
	}
}

func wakebook(a *analyser, c invocation) stream {
	a.unknown(c.name)
	a.ownVerbs(c.args, c.byPath)
	if p := parseArgs(c.args, "--workspace --config --session"); p.operand(0) == "run" {
		return a.run(parseLeading(c.args[slices.IndexFunc(c.args, func(w word) bool { return w.text == "run" })+1:], "--session").operands, c.in)
	}
	return unknownProgram(a, c)
}

// ownVerbs records a use of one of wakebook's verbs that only a person may run.
// otherBuild says that the program need not be the installed one.
func (a *analyser) ownVerbs(args []word, otherBuild bool) {
	args = slices.Clone(args)
	for i, arg := range args {
		if len(arg.text) > 2 && arg.text[0] == '-' && arg.text[1] != '-' && arg.text != "-help" {
			args[i].text = "-" + arg.text // our flags take one dash or two
		}
	}
	p := parseArgs(args, "--workspace --config --session --host --tool --path --call --event --server --machine --to --label")
	for _, file := range p.values("--config") {
		a.read("wakebook --config", file).from.mark(Shown) // a complaint about a file that is no settings quotes it
	}
	verb := p.operand(0)
	if verb == "guard" || verb == "tool" || verb == "hygiene" {
		verb += " " + p.operand(1)
	}
	isOn := func(flag string) bool { return p.has(flag) && oneOf("="+p.value(flag).text, "= =true =1") }
	allKnown := !slices.ContainsFunc(args, func(w word) bool { return !known(w.text) }) // or else one may be --confirm
	switch {
	case isOn("--help") || verb == "guard check" || verb == "run":
	case verb == "guard approve", verb == "guard grant", verb == "tool call", verb == "hygiene maintain", oneOf(verb, "forget gc hook mcp reattach serve"), !known(verb):
		a.system("wakebook", GuardControl, verb)
	case verb == "settings" && p.operand(1) != "show":
		a.system("wakebook", GuardControl, "settings "+p.operand(1))
	case verb == "team" && (!oneOf(p.operand(1), "status pull") || p.has("--server")): // it would send the journal, or the credentials, anywhere
		a.system("wakebook", GuardControl, "team "+p.operand(1))
	case verb == "backup" && !oneOf(p.operand(1), "list verify restore"): // create prunes, and copies conversations to any folder
		a.system("wakebook", GuardControl, "backup "+p.operand(1))
	case verb == "init" && p.has("--remove") && !isOn("--dry-run"):
		a.system("wakebook", GuardControl, "init --remove")
	case verb == "init" && otherBuild && !isOn("--dry-run"): // it would point the hooks at that build
		a.system("wakebook", GuardControl, "init")
	case p.has("--confirm"), !allKnown && (verb == "hygiene purge" || verb == "sessions" && p.operand(1) == "purge"):
		a.system("wakebook", GuardControl, verb+" --confirm")
	}
}

// agentHost handles an agent host that is told to drop our hooks or plugin.
func agentHost(a *analyser, c invocation) stream {
	line := joinWords(c.args, " ").text
	if c.name == "claude" && mentions(c.args, "--bare --safe-mode") || c.name == "codex" && (strings.Contains(line, "--disable hooks") || strings.Contains(line, "--disable=hooks") || strings.Contains(line, "features.hooks=false") || strings.Contains(line, "features disable hooks")) ||
		strings.Contains(line, "disableAllHooks") && mentions(c.args, "--settings config") ||
		strings.Contains(line, "wakebook") && mentions(c.args, "plugin plugins mcp") && mentions(c.args, "remove rm uninstall disable") {
		a.system(c.name, HookBypass, "switches off the hooks")
	}
	return unknownProgram(a, c)
}
