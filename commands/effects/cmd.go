package effects

func (a *analyser) cmd(_ string, in stream) stream { return a.run(nil, in) }
