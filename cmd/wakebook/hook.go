package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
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
	reports, done := make(chan *receipts.Report, 1), make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if why := recover(); why != nil {
				rec.Failed(fmt.Errorf("internal error: %v", why))
			}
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
		reports <- report
		rec.Hook(report)
	}()

	var report *receipts.Report
	patience := payloadPatience
	for timer, waiting := time.NewTimer(patience), true; waiting; {
		select {
		case report = <-reports:
			patience = record.Patience(report)
			timer.Reset(patience)
		case <-done:
			waiting = len(reports) > 0
		case <-timer.C:
			if waiting = false; report == nil {
				rec.Failed(fmt.Errorf("no whole payload came on standard input within %s", patience))
			} else {
				rec.Failed(fmt.Errorf("the %s hook gave up after %s, to answer before the host stops waiting", report.Event, patience))
			}
		}
	}
	answer := rec.Answer()
	_, _ = os.Stdout.Write(host.Reply(report, answer)) // nobody is left to tell
	for _, notice := range answer.Notices {
		fmt.Fprintln(os.Stderr, ui.EscapeLines(notice))
	}
}

// detach starts a process that outlives the hook and finishes capturing root.
func detach(root, config string) error { return background(config, "capture", "--workspace", root) }

// background starts a verb in a process that outlives this one.
func background(config string, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, args...)
	if config != "" {
		cmd.Args = append(cmd.Args, "--config", config)
	}
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}

func captureVerb(c *context) *cli.Command {
	return c.verb(&cli.Command{Name: "capture", Usage: "finish a partial restore point", Hidden: true}, 0, 0, func(*cli.Context) error {
		paceCollector()
		c.lenient = true
		h, err := c.enter("guard")
		if err != nil {
			return err
		}
		return h.Continue(h.root)
	})
}
