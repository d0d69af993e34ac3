package main

import (
	stdcontext "context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"
)

func untilInterrupted(ctx *cli.Context) (stdcontext.Context, func()) {
	return signal.NotifyContext(ctx.Context, os.Interrupt, syscall.SIGTERM)
}

// afterInput calls do once standard input has ended, as it does however the parent process ends.
func afterInput(do func()) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	do()
}

// heed sends signals to a channel, but not one that is ignored, as a hang-up is under nohup.
func heed(to chan<- os.Signal, signals ...os.Signal) {
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(to, s)
		}
	}
}
