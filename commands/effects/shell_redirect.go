package effects

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// redirected follows a statement that has redirections.
func (s *shell) redirected(stmt *syntax.Stmt, in stream) stream {
	var sinks []func(out stream)
	captured := false // standard output goes somewhere else
	for _, r := range stmt.Redirs {
		fd := ""
		if r.N != nil {
			fd = r.N.Value
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = s.hereDocument(r).stream()
			continue
		case syntax.WordHdoc:
			in = s.value(r.Word).stream()
			continue
		}
		reads := r.Op == syntax.RdrIn || r.Op == syntax.DplIn || r.Op == syntax.RdrInOut
		stdout := fd == "1" || fd == "" && !reads
		for _, file := range s.fields([]*syntax.Word{r.Word}) {
			var sink func(out stream)
			switch host, socket := socketHost(file.text); {
			case socket:
				answer := s.connect("redirection", host, stream{})
				s.pipe("/dev/fd/"+fd, answer)
				if reads {
					in = answer
				}
				sink = func(out stream) { s.connect("redirection", host, out) }
			case (r.Op == syntax.DplOut || r.Op == syntax.DplIn) && strings.Trim(file.text, "0123456789-") == "":
				if opened, ok := s.pipes["/dev/fd/"+file.text]; ok && reads {
					in = opened
				}
				sink = func(out stream) { out.from.mark(Shown) }
			case r.Op == syntax.RdrIn:
				if in = s.read("redirection", file); fd != "" {
					s.pipe("/dev/fd/"+fd, in)
				}
				continue
			case r.Op == syntax.RdrInOut:
				in = s.read("redirection", file)
				fallthrough
			case r.Op == syntax.AppOut || r.Op == syntax.AppAll || r.Op == syntax.AppClob || r.Op == syntax.AppAllClob:
				sink = s.fileSink(Effect{}, file)
			default:
				sink = s.fileSink(Effect{Replaces: true, Wipes: stmt.Cmd == nil}, file)
			}
			if stdout {
				captured = true
				sinks = append(sinks, sink)
			} else {
				sinks = append(sinks, func(stream) { sink(stream{}) })
			}
		}
	}
	out := s.command(stmt.Cmd, in)
	if stmt.Cmd == nil {
		out = in // as in $(<file)
	}
	for _, sink := range sinks {
		sink(out)
	}
	if captured {
		return stream{}
	}
	return out
}

// fileSink returns a function that writes to a file. The file is opened before the command can change folder.
func (s *shell) fileSink(e Effect, file word) func(stream) {
	e.By = "redirection"
	opened := s.dir
	return func(out stream) {
		dir := s.dir
		s.dir = opened
		s.writeAs(e, file, out)
		s.dir = dir
	}
}

// socketHost returns the host of one of Bash's /dev/tcp/HOST/PORT files.
func socketHost(path string) (string, bool) {
	if strings.HasPrefix(path, "/dev/tcp/") || strings.HasPrefix(path, "/dev/udp/") {
		return path[len("/dev/tcp/"):], true
	}
	return "", false
}

// pipe gives a name to content that is not in any file.
func (a *analyser) pipe(name string, content stream) {
	if a.pipes == nil {
		a.pipes = map[string]stream{}
	}
	a.pipes[name] = content
}

func (s *shell) hereDocument(r *syntax.Redirect) word {
	if r.Hdoc == nil {
		return word{}
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return literal(r.Hdoc.Lit())
	}
	var b fieldBuilder
	s.parts(&b, r.Hdoc.Parts, inHereDocument)
	return joinWords(b.done(), " ")
}
