package effects

// resume analyses a command in a shell that has run c.Earlier. Those leave
// their folder, variables and functions behind; their effects are in the past.
func (a *analyser) resume(c Call) stream {
	a.posix = c.Kind == Shell
	sh := &shell{analyser: a}
	run := func(text string) stream {
		if c.Kind == PowerShell {
			return a.powerShell(text, stream{})
		}
		sh.exited = false
		return sh.source(text, stream{})
	}
	for _, text := range c.Earlier {
		from := a.dir
		a.code(string(c.Kind), literal(text), run)
		switch {
		case a.exhausted:
			a.dir = from
			a.chdir(literal(Hole))
		case a.env.Disk != nil && known(a.dir) && !a.env.IsDir(a.dir):
			a.dir = from // the change of folder failed
		}
		a.res.Effects, a.files, a.links, a.pipes = nil, nil, nil, nil
	}
	a.work, a.exhausted = 0, false
	return a.code(string(c.Kind), literal(c.Command), run)
}
