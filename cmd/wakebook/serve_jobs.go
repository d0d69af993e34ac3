package main

import stdcontext "context"

// runJobs does serve's background work until ctx ends, and returns when that has stopped.
// The store has been opened. A failure is told on standard error, and never ends serve.
func (c *context) runJobs(ctx stdcontext.Context) {
	<-ctx.Done()
}
