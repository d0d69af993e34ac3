package effects

import (
	"slices"
	"strings"

	"wakebook/commands/effects/pwsh"
)

// A psShell follows one PowerShell process through a script.
type psShell struct {
	*analyser
	scope   *psScope
	trail   []psChange // the assignments of the branches that are open
	funcs   map[string]*pwsh.Block
	aliases map[string]string
	unsure  map[string]bool   // the functions and aliases that may not be defined where they are called
	drives  map[string]string // the roots of the drives that the script has made

	startDir  string   // the folder of the process, which Set-Location does not change
	provider  string   // where the location is, if it is not in the file system
	locations []string // the stack of Push-Location
	holes     *origin  // where the holes in the text of the script came from

	calling           []*pwsh.Block
	nesting, branches int
	loops             int
	exited            bool // this branch has ended its script, function or loop
	spawns, pauses    int  // how often a process was started, and how often something would slow or end a loop
}

// powerShell analyses a script in a new PowerShell process.
func (a *analyser) powerShell(text string, in stream) stream {
	s := a.newPowerShell(in)
	return s.stream(s.source(text, nil))
}

func (a *analyser) newPowerShell(in stream) *psShell {
	s := &psShell{analyser: a, scope: &psScope{}, startDir: a.dir,
		funcs: map[string]*pwsh.Block{}, aliases: map[string]string{}, unsure: map[string]bool{}, drives: map[string]string{}}
	s.set("input", s.objects(in))
	return s
}

// source runs text in the current scope. PowerShell runs none of a text that has a syntax error.
func (s *psShell) source(text string, args psList) psList {
	if !s.spend(len(text) / 2) { // for the tree
		return nil
	}
	script, err := pwsh.Parse(text)
	if err != nil {
		s.rejected("PowerShell", err)
		return nil
	}
	s.bindParams(script.Body.Params, args)
	return s.list(script.Body)
}

// evalText runs text that the script has made, as Invoke-Expression does.
func (s *psShell) evalText(by string, text word, args psList) (out psList) {
	holes := s.holes
	s.holes = holes.and(text.from)
	s.code(by, text, func(text string) stream {
		out = s.source(text, args)
		return stream{}
	})
	s.holes = holes
	return out
}

func (s *psShell) list(block *pwsh.Block) (out psList) {
	if block == nil {
		return nil
	}
	for _, stmt := range block.Stmts {
		out = s.emit(out, s.statement(stmt))
	}
	return out
}

// statement is like eval, except that an assignment yields nothing.
func (s *psShell) statement(n pwsh.Node) psList {
	out := s.eval(n)
	if _, assigns := n.(*pwsh.Assign); assigns {
		return nil
	}
	return out
}

// eval records the effects of a statement or expression, and returns its value. Callers do not change that.
func (s *psShell) eval(n pwsh.Node) (out psList) {
	const maxNesting = 600
	if s.nesting >= maxNesting {
		s.giveUp("its scripts are nested too deeply")
	}
	if n == nil || !s.spend(psValueCost) {
		return nil
	}
	s.nesting++
	defer func() { s.nesting-- }()
	switch n := n.(type) {
	case *pwsh.Command:
		return s.command(n, nil, false)
	case *pwsh.Pipeline:
		out = s.eval(n.Stages[0])
		for _, stage := range n.Stages[1:] {
			out = s.command(stage.(*pwsh.Command), out, true)
		}
	case *pwsh.Chain:
		for _, link := range n.Links {
			out = s.emit(out, s.eval(link))
		}
	case *pwsh.Background:
		defer s.job("&")()
		return s.statement(n.X)
	case *pwsh.Redirected:
		return s.redirect(n.Redirects, func() psList { return s.eval(n.X) })
	case *pwsh.Assign:
		return s.assignment(n)
	case *pwsh.If:
		return s.choose(n.Clauses)
	case *pwsh.Switch:
		return s.switchOn(n)
	case *pwsh.Loop:
		return s.loop(n)
	case *pwsh.ForEach:
		return s.each(s.eval(n.In).orUnknown(), n.Var, func() psList { return s.list(n.Body) })
	case *pwsh.Try:
		out = s.list(n.Body)
		for _, handler := range n.Handlers {
			out = s.emit(out, s.branch(func() psList { return s.withItem(psUnknown(nil), handler) }))
		}
		return s.emit(out, s.list(n.Finally))
	case *pwsh.Function:
		s.define(n.Name, n.Body)
	case *pwsh.Class:
		s.declareClass(n)
	case *pwsh.Flow:
		return s.leave(n)
	case *pwsh.Using:
		if n.Kind != "namespace" {
			s.indirect("using", ModuleState)
			s.unknown("using")
		}
	default:
		return s.charge(s.expression(n))
	}
	return out
}

func (s *psShell) leave(n *pwsh.Flow) psList {
	out := s.eval(n.Value)
	s.exited = true
	s.pauses++
	if n.Keyword == "return" {
		return out
	}
	out.origin().mark(Shown)
	return nil
}

// declareClass follows every method at once, since calls to them are not matched up.
func (s *psShell) declareClass(n *pwsh.Class) {
	for _, member := range n.Members {
		s.branch(func() psList { return s.runBlocks(s.eval(member), nil) })
	}
}

// branch follows code that may or may not run. Afterwards a variable that it changed has either value.
func (s *psShell) branch(run func() psList) psList {
	if s.exhausted {
		return nil
	}
	defer s.perhaps()()
	dir, exited, start := s.dir, s.exited, len(s.trail)
	s.exited = false
	s.branches++
	out := run()
	s.branches--
	for _, change := range s.trail[start:] {
		change.scope.vars[change.name] = s.either(change.scope.vars[change.name], change.old)
	}
	if s.trail = s.trail[:start]; s.exited {
		s.dir = dir
	}
	s.exited = exited
	return out
}

// choose follows every clause of an if or switch statement.
func (s *psShell) choose(clauses []pwsh.Clause) (out psList) {
	single := true
	for _, clause := range clauses {
		s.runBlocks(s.eval(clause.Cond), nil).origin().mark(Examined)
		result := s.branch(func() psList { return s.eval(clause.Body) })
		single = single && (len(result) <= 1 || result[0].either)
		out = s.emit(out, result)
	}
	if single {
		return s.either(out, nil)
	}
	return out
}

func (s *psShell) switchOn(n *pwsh.Switch) psList {
	subject := s.eval(n.Subject)
	if n.File {
		subject = s.content("switch", s.items(subject, true), false)
	}
	s.set("matches", psUnknown(subject.origin()))
	return s.each(subject.orUnknown(), "_", func() psList { return s.choose(n.Clauses) })
}

// each runs body with a variable set to each of the items.
func (s *psShell) each(items psList, name string, body func() psList) (out psList) {
	if name == "_" {
		defer s.keep("_")()
	}
	for _, item := range items {
		if !s.spend(psValueCost) {
			break
		}
		item.many, item.either, item.listed = false, false, false
		s.setPlain(name, psList{item})
		out = s.emit(out, body())
	}
	return out
}

// withItem runs a block in the current scope with $_ set.
func (s *psShell) withItem(item psList, block *pwsh.Block) psList {
	defer s.keep("_")()
	s.setPlain("_", item)
	return s.list(block)
}

// loop follows a loop twice, so that the second round sees what the first has made unknown.
func (s *psShell) loop(n *pwsh.Loop) (out psList) {
	const maxRepeated = 3 // loops nested more deeply are followed once
	s.eval(n.Init)
	s.loops++
	defer func() { s.loops-- }()
	for round := 0; round < 2 && (round == 0 || s.loops <= maxRepeated); round++ {
		spawns, pauses := s.spawns, s.pauses
		cond := s.eval(n.Cond)
		cond.origin().mark(Examined)
		out = s.emit(out, s.list(n.Body))
		s.eval(n.Step)
		if round == 0 && (n.Cond == nil || cond.isTrue()) && s.spawns > spawns && s.pauses == pauses {
			s.system("while", ForkBomb, "starts processes without end")
		}
	}
	return out
}

// job starts a process that outlives the call, and returns the function that leaves it.
func (s *psShell) job(by string) (end func()) {
	s.detach(by)
	s.spawns++
	return s.subshell()
}

func (s *psShell) define(name string, body *pwsh.Block) {
	s.funcs[s.shadow(name[strings.LastIndexByte(name, ':')+1:])] = body
}

// shadow records that a function or alias is defined, and returns its key.
func (s *psShell) shadow(name string) string {
	s.indirect(name, Shadowing)
	s.spend(len(name) / 16)
	key := strings.ToLower(name)
	s.unsure[key] = s.branches > 0 || s.scope.parent != nil
	return key
}

// invoke runs a function or script block, once for each object that is piped to it. Recursion is followed once.
func (s *psShell) invoke(block *pwsh.Block, args, in psList, dotted bool) psList {
	if slices.Contains(s.calling, block) {
		return psUnknown(args.origin().and(in.origin()))
	}
	scope, exited := s.scope, s.exited
	if s.calling = append(s.calling, block); !dotted {
		s.scope = &psScope{parent: scope}
	}
	defer func() { s.scope, s.exited, s.calling = scope, exited, s.calling[:len(s.calling)-1] }()
	unbound := s.bindParams(block.Params, args)
	if len(in) == 0 {
		return s.list(block)
	}
	s.setPlain("input", in)
	return s.each(in, "_", func() psList {
		if unbound != "" {
			s.setPlain(unbound, s.variable("_"))
		}
		return s.list(block)
	})
}

// runBlocks returns values with each script block replaced by what it yields in the current scope.
func (s *psShell) runBlocks(values, args psList) (out psList) {
	for i, v := range values {
		if v.kind == psBlock {
			out = s.emit(out, s.runBlock(v, args, nil, true))
		} else {
			out = s.emit(out, values[i:i+1])
		}
	}
	return out
}

// runBlock runs a script block, which may have been made from text.
func (s *psShell) runBlock(v psValue, args, in psList, dotted bool) psList {
	if v.object.block == nil {
		return s.evalText("script block", v.word, args)
	}
	return s.invoke(v.object.block, args, in, dotted)
}

// redirect runs a command and sends its output where the redirections say.
func (s *psShell) redirect(redirects []pwsh.Redirect, run func() psList) psList {
	if len(redirects) == 0 {
		return run()
	}
	targets := make([][]psItem, len(redirects))
	for i, r := range redirects {
		targets[i] = s.items(s.eval(r.Target), true)
	}
	out := run()
	for i, r := range redirects {
		var content psList
		if r.Target != nil && (r.Stream == '1' || r.Stream == '*') {
			content, out = out, nil
		}
		if len(targets[i]) == 0 {
			content.origin().mark(Examined)
		}
		s.put(Effect{By: "redirection", Replaces: !r.Append}, targets[i], content)
	}
	return out
}
