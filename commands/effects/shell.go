package effects

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A shell follows one POSIX shell process through a script.
type shell struct {
	*analyser
	vars    map[string][]word // a scalar is a list of one
	funcs   map[string]*syntax.Stmt
	aliases map[string]string
	args    []word   // $0, $1, ...
	dirs    []string // the stack of pushd

	calling []string // the functions and aliases being run
	forked  bool     // in a pipeline or background job of the innermost function
	exited  bool     // this branch has ended the script
	dotglob bool
	traces  bool   // it prints each command that it runs
	stdin   stream // what the substitutions of the current command may read
}

// shell analyses a script in a new shell whose parameters, from $0 on, are args.
func (a *analyser) shell(text string, args []word, in stream) stream {
	return (&shell{analyser: a, args: args}).source(text, in)
}

// parseShell returns the statements before the first error, which a shell would run, and that error.
func parseShell(text string) ([]*syntax.Stmt, error) {
	stmts, err := parseDialect(text, syntax.LangBash)
	if err != nil && len(text) < 1<<16 {
		// Hosts on macOS run zsh.
		if stmts, err := parseDialect(text, syntax.LangZsh); err == nil {
			return stmts, nil
		}
	}
	return stmts, err
}

func parseDialect(text string, dialect syntax.LangVariant) (stmts []*syntax.Stmt, err error) {
	for stmt, err := range syntax.NewParser(syntax.Variant(dialect)).StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			return stmts, err
		}
		stmts = append(stmts, stmt)
	}
	return stmts, nil
}

// source runs text in this shell.
func (s *shell) source(text string, in stream) stream {
	stmts, err := parseShell(strings.ToValidUTF8(strings.TrimPrefix(text, "\uFEFF"), Hole))
	out := s.list(stmts, in)
	if err != nil {
		s.rejected("shell syntax", err)
	}
	return out
}

func (s *shell) list(stmts []*syntax.Stmt, in stream) (out stream) {
	for i, stmt := range stmts {
		dir, effects := s.dir, len(s.res.Effects)
		out = out.then(s.stmt(stmt, in))
		// After "cd missing; rm -rf *" the deletion happens where the call started.
		if _, simple := stmt.Cmd.(*syntax.CallExpr); simple && effects == 0 && i < len(stmts)-1 && s.dir != dir &&
			s.env.Disk != nil && !s.remote && known(s.dir) && !s.env.IsDir(s.dir) {
			s.dir = dir
		}
	}
	return out
}

func (s *shell) stmt(stmt *syntax.Stmt, in stream) stream {
	if stmt == nil || !s.spend(4) {
		return stream{}
	}
	if stmt.Background || stmt.Coprocess || stmt.Disown {
		s.detach("&")
		defer s.fork()()
		s.forked = true
	}
	s.stdin = in
	if len(stmt.Redirs) == 0 {
		return s.command(stmt.Cmd, in)
	}
	return s.redirected(stmt, in)
}

// fork starts a subshell, and returns the function that ends it.
func (s *shell) fork() (end func()) {
	saved, restore := *s, s.subshell()
	s.spend(len(s.vars))
	s.vars = maps.Clone(s.vars)
	return func() {
		restore()
		*s = saved
	}
}

// branch follows code that may or may not run. What it changes is unknown afterwards, except that a variable
// which had no value keeps the one it was given.
func (s *shell) branch(run func() stream) stream {
	s.spend(len(s.vars))
	dir, vars, exited := s.dir, maps.Clone(s.vars), s.exited
	s.exited = false
	out := run()
	if s.exited {
		s.dir, s.vars = dir, vars
	}
	if s.exited = exited; s.dir != dir {
		s.dir = Hole
	}
	for name, before := range vars {
		if after := s.vars[name]; !slices.Equal(before, after) {
			s.set(name, word{text: Hole, from: joinWords(before, "").from.and(joinWords(after, "").from)})
		}
	}
	return out
}

func (s *shell) command(cmd syntax.Command, in stream) (out stream) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return s.simple(cmd, in)
	case *syntax.BinaryCmd:
		return s.chain(cmd, in)
	case *syntax.Block:
		return s.list(cmd.Stmts, in)
	case *syntax.Subshell:
		defer s.fork()()
		return s.list(cmd.Stmts, in)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			out = out.then(s.list(cmd.Cond, in)).then(s.branch(func() stream { return s.list(cmd.Then, in) }))
		}
	case *syntax.CaseClause:
		s.value(cmd.Word)
		for _, item := range cmd.Items {
			s.fields(item.Patterns)
			out = out.then(s.branch(func() stream { return s.list(item.Stmts, in) }))
		}
	case *syntax.WhileClause:
		return s.while(cmd, in)
	case *syntax.ForClause:
		return s.loop(cmd, in)
	case *syntax.FuncDecl:
		s.define(cmd)
	case *syntax.DeclClause:
		return s.declare(cmd)
	case *syntax.TimeClause:
		return s.stmt(cmd.Stmt, in)
	case *syntax.CoprocClause:
		s.detach("coproc")
		return s.stmt(cmd.Stmt, in)
	default:
		return s.within(cmd)
	}
	return out
}

// within follows the substitutions and statements inside a node that has no effect of its own, such as a test.
func (s *shell) within(node syntax.Node) (out stream) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word:
			s.value(node)
			return false
		case *syntax.Stmt:
			out = out.then(s.stmt(node, stream{}))
			return false
		}
		return s.spend(1)
	})
	return out
}

// chain follows a pipeline, or a list joined by && and ||. The parser nests these to the left without limit.
func (s *shell) chain(last *syntax.BinaryCmd, in stream) stream {
	isPipe := func(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		next, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || len(left.Redirs) > 0 || isPipe(next) != isPipe(last) {
			break
		}
		links = append(links, next)
	}
	slices.Reverse(links)
	if isPipe(last) {
		stage := func(stmt *syntax.Stmt) {
			defer s.fork()()
			s.forked = true
			if in = s.stmt(stmt, in); in.empty() {
				in.text = Hole
			}
		}
		stage(links[0].X)
		for _, link := range links {
			stage(link.Y)
		}
		return in
	}
	out := s.stmt(links[0].X, in)
	for _, link := range links {
		if link.Op == syntax.AndStmt {
			out = out.then(s.stmt(link.Y, in))
		} else {
			out = out.then(s.branch(func() stream { return s.stmt(link.Y, in) }))
		}
	}
	return out
}

// endless records a loop with no end whose body starts jobs, and has nothing that would slow or leave it.
func (s *shell) endless(by string, body []*syntax.Stmt) {
	spawns, pauses := false, false
	syntax.Walk(&syntax.Block{Stmts: body}, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			spawns = spawns || node.Background
			if call, ok := node.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && !node.Background {
				name := call.Args[0].Lit()
				pauses = pauses || !oneOf(name, "echo printf true : disown") // any other command may wait or leave
			}
			return !node.Background && s.spend(1)
		case *syntax.Word:
			return false
		}
		return s.spend(1)
	})
	if spawns && !pauses {
		s.system(by, ForkBomb, "starts processes without end")
	}
}

// while follows a loop once, or once for each line of its input where those are known.
func (s *shell) while(loop *syntax.WhileClause, in stream) (out stream) {
	if len(loop.Cond) == 1 {
		call, ok := loop.Cond[0].Cmd.(*syntax.CallExpr)
		if ok && len(call.Args) == 1 && (!loop.Until && oneOf(call.Args[0].Lit(), "true :") || loop.Until && call.Args[0].Lit() == "false") {
			s.endless("while", loop.Do)
		}
	}
	s.spend(len(in.text) / 4)
	inputs := []stream{in}
	if items := in.items(lines); len(items) > 1 {
		inputs = inputs[:0]
		for _, item := range items {
			if in.paths != nil {
				inputs = append(inputs, pathStream(item))
			} else {
				inputs = append(inputs, item.stream())
			}
		}
	}
	for _, in := range inputs {
		out = out.then(s.list(loop.Cond, in)).then(s.list(loop.Do, in))
	}
	return out
}

func (s *shell) loop(loop *syntax.ForClause, in stream) (out stream) {
	each, ok := loop.Loop.(*syntax.WordIter)
	if !ok || each.Name == nil {
		if counted, ok := loop.Loop.(*syntax.CStyleLoop); ok && counted.Cond == nil {
			s.endless("for", loop.Do)
		}
		s.within(loop.Loop)
		return s.list(loop.Do, in)
	}
	items := s.fields(each.Items)
	if len(each.Items) == 0 {
		items = s.lookup("@")
	}
	for _, item := range items {
		s.set(each.Name.Value, item)
		out = out.then(s.list(loop.Do, in))
	}
	return out
}

func (s *shell) define(fn *syntax.FuncDecl) {
	if fn.Name == nil {
		s.stmt(fn.Body, stream{}) // zsh runs an anonymous function at once
		return
	}
	s.indirect(fn.Name.Value, Shadowing)
	if s.funcs == nil {
		s.funcs = map[string]*syntax.Stmt{}
	}
	s.funcs[fn.Name.Value] = fn.Body
}

// callFunction follows a function's body. Recursion is followed once.
func (s *shell) callFunction(argv []word, in stream) stream {
	name := argv[0].text
	if slices.Contains(s.calling, name) {
		if s.forked {
			s.system(name, ForkBomb, "starts copies of itself without end")
		}
		return unknownStream(in.from)
	}
	args, calling, forked := s.args, s.calling, s.forked
	defer func() { s.args, s.calling, s.forked = args, calling, forked }()
	s.args, s.calling, s.forked = argv, append(slices.Clip(calling), name), false
	return s.code(name, literal(name), func(string) stream { return s.stmt(s.funcs[name], in) })
}

// simple follows a simple command with its assignments.
func (s *shell) simple(call *syntax.CallExpr, in stream) stream {
	argv := s.fields(call.Args)
	if len(argv) == 0 {
		for _, assign := range call.Assigns {
			s.assign(assign)
		}
		return stream{}
	}
	if len(call.Assigns) > 0 {
		environ := s.environ
		s.spend(len(environ))
		s.environ = maps.Clone(environ)
		defer func() { s.environ = environ }()
		for _, assign := range call.Assigns {
			if assign.Name != nil {
				s.export(assign.Name.Value, s.value(assign.Value))
			}
		}
	}
	name := argv[0].text
	if text, ok := s.aliases[name]; ok && !slices.Contains(s.calling, name) {
		args, calling := s.args, s.calling
		defer func() { s.args, s.calling = args, calling }()
		s.args, s.calling = argv, append(slices.Clip(calling), name)
		return s.eval(name, literal(text+` "$@"`), in)
	}
	if s.funcs[name] != nil {
		return s.callFunction(argv, in)
	}
	return s.builtin(argv, in)
}

func (s *shell) eval(by string, text word, in stream) stream {
	return s.code(by, text, func(text string) stream { return s.source(text, in) })
}
