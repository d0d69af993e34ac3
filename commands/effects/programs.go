package effects

// An invocation is a native program with its expanded arguments.
type invocation struct {
	name string // lower case, without folder or ".exe"
	args []word
	in   stream
}

// A program records the effects of an invocation and returns what it prints.
type program func(a *analyser, c invocation) stream

func (a *analyser) run(argv []word, in stream) stream {
	a.unknown("")
	return unknownStream(in.from)
}

func (a *analyser) shell(text string, args []word, in stream) stream { return a.run(nil, in) }
