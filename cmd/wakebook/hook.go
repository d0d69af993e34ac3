package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/record"
	"wakebook/commands/workspace"
	"wakebook/receipts"
	"wakebook/receipts/claudecode"
	"wakebook/receipts/codex"
	"wakebook/receipts/dsh"
)

func hosts() []receipts.Host { return []receipts.Host{claudecode.Host{}, codex.Host{}, dsh.Host{}} }

func findHost(name string) receipts.Host {
	for _, host := range hosts() {
		if host.Name() == name {
			return host
		}
	}
	return nil
}

func hookVerb(c *context) *cli.Command {
	var known []string
	for _, host := range hosts() {
		known = append(known, host.Name())
	}
	cmd := &cli.Command{Name: "hook", Usage: "record and judge the hook payload on standard input", ArgsUsage: strings.Join(known, "|")}
	return c.verb(cmd, 1, 1, func(ctx *cli.Context) error {
		host := findHost(ctx.Args().First())
		if host == nil {
			return c.usage("unknown host %q: choose from %s", ctx.Args().First(), cmd.ArgsUsage)
		}
		if c.workspaceFlag != "" {
			c.workspaceFlag = workspace.Resolve(c.workspaceFlag)
		}
		hook(host, c.workspaceFlag, c.config)
		return nil
	})
}

// payloadPatience is how long the host has to send its payload.
const payloadPatience = 5 * time.Second

// hook answers a host, in time and with exit code 0 whatever happens: hosts
// take other codes for a denial, and let a call run if its hook is late.
func hook(host receipts.Host, root, config string) {
	paceCollector()
	rec := &record.Recorder{Workspace: root, Config: config, Detach: detach, Collect: collect, BackUp: backUp, Maintain: hygieneDetach}
	var known atomic.Pointer[receipts.Report]
	answer := sync.OnceFunc(func() {
		answer := rec.Answer()
		_, _ = os.Stdout.Write(host.Reply(known.Load(), answer)) // nobody is left to tell
		for _, notice := range answer.Notices {
			fmt.Fprintln(os.Stderr, ui.EscapeLines(notice))
		}
	})
	// The work stays on this goroutine: on a busy machine, each hand-over to another thread waits for a core.
	watchdog := time.AfterFunc(payloadPatience, func() {
		if report := known.Load(); report == nil {
			rec.Failed(fmt.Errorf("no whole payload came on standard input within %s", payloadPatience))
		} else {
			rec.Failed(fmt.Errorf("the %s hook gave up after %s, to answer before the host stops waiting", report.Event, record.Patience(report)))
		}
		answer()
		os.Exit(0)
	})
	defer func() {
		watchdog.Stop()
		if why := recover(); why != nil {
			rec.Failed(fmt.Errorf("internal error: %v", why))
		}
		answer()
	}()

	payload, err := receipts.ReadPayload(os.Stdin)
	var report *receipts.Report
	if err == nil {
		report, err = host.Parse(payload, os.Getenv)
	}
	if err != nil {
		rec.Reject(host, err)
		return
	}
	known.Store(report)
	watchdog.Reset(record.Patience(report))
	rec.Hook(report)
}

// detach starts a process that outlives the hook and finishes capturing root.
func detach(root, config string) error { return background(config, "capture", "--workspace", root) }

// background starts a verb in a process that outlives this one.
func background(config string, args ...string) error {
	cmd, err := ownCommand(config, args...)
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}

func captureVerb(c *context) *cli.Command {
	return c.verb(&cli.Command{Name: "capture", Usage: "finish a partial restore point", Hidden: true}, 0, 0, func(*cli.Context) error {
		c.lenient = true
		h, err := c.enter("guard")
		if err != nil {
			return err
		}
		return h.Continue(h.root)
	})
}
