package effects

func (a *analyser) powerShell(_ string, in stream) stream { return a.run(nil, in) }
