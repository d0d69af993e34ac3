package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/record"
	"wakebook/receipts"
)

func runVerb(c *context) *cli.Command {
	cmd := &cli.Command{
		Name: "run", Usage: "record any program, with a restore point before and after", ArgsUsage: "-- COMMAND...",
		Flags: []cli.Flag{textFlag("session", "record it in the session `ID`")},
	}
	return c.verb(cmd, 1, anyNumber, func(ctx *cli.Context) error {
		h, err := c.enter("guard")
		if err != nil {
			return err
		}
		args := ctx.Args().Slice()
		rec := &record.Recorder{Workspace: h.root, Config: c.config, Progress: c.bar.Set, Collect: collect}
		told := 0
		tell := func() {
			for notices := rec.Answer().Notices; told < len(notices); told++ {
				c.warn(strings.TrimPrefix(notices[told], "wakebook: "))
			}
		}
		ran, err := rec.Run(record.Run{Session: ctx.String("session"), Args: args, Approve: c.ask, Start: func(environ []string) (int, error) {
			tell()
			c.bar.Clear()
			return start(args, environ)
		}})
		tell()
		switch answer := rec.Answer(); {
		case ran.Started && err != nil:
			return &failure{ran.ExitCode, "NOT_STARTED", whyNotStarted(args[0], err), when(len(args) == 1 && strings.Contains(args[0], " "), `run starts no shell: leave the quotes out, or use "wakebook run -- sh -c '...'"`)}
		case err != nil:
			return fmt.Errorf("the command was not run, because it could not be recorded: %w", err)
		case ran.Started:
			return exitCode(ran.ExitCode)
		case answer.Ruling == receipts.Ask:
			return refused(fmt.Sprintf(`a person can allow it once with "wakebook guard approve %s"`, answer.Verdict), "%s", answer.Reason)
		default:
			return refused("", "%s", answer.Reason)
		}
	})
}

// whyNotStarted words the failure to start a program as a shell would.
func whyNotStarted(program string, err error) string {
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Sprintf("there is no program %q on the PATH", program)
	}
	return fmt.Sprintf("cannot start %q: %v", program, cmp.Or(errors.Unwrap(err), err))
}

// ask puts the guard's question to the person at the terminal, if there is one.
func (c *context) ask(question receipts.Answer) bool {
	if c.json || !ui.IsTerminal(os.Stdin) || !ui.IsTerminal(os.Stderr) {
		return false
	}
	c.warn(question.Reason)
	fmt.Fprint(os.Stderr, "Run it? [y/N] ")
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no line is no
	line = strings.ToLower(strings.TrimSpace(line))
	return line == "y" || line == "yes"
}

// start runs a program to its end, and returns the exit code that a shell would.
func start(args, environ []string) (int, error) {
	const cannotRun, notFound = 126, 127
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = environ, os.Stdin, os.Stdout, os.Stderr
	// The point afterwards is taken however the program ends.
	signals := make(chan os.Signal, 4)
	heed(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer close(signals)
	defer signal.Stop(signals)
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notFound, err
	} else if err != nil {
		return cannotRun, err
	}
	go func() {
		for s := range signals {
			// A terminal sends its own signals to the program too.
			if s != os.Interrupt && s != syscall.SIGQUIT || !inForeground() {
				_ = cmd.Process.Signal(s) // it may have ended
			}
		}
	}()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return exitFailed, err
	}
	return exitCodeOf(cmd.ProcessState), nil
}
