package main

import (
	"bufio"
	stdcontext "context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/backup"
	"wakebook/commands/policy"
	"wakebook/commands/watch"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections/live"
)

const (
	// jobTick is how often serve reads the settings and the clock. One long timer would
	// miss a change to the settings, and would not count the time that a laptop sleeps.
	jobTick = time.Minute
	// jobRest is how long a job that failed is left alone.
	jobRest = 15 * time.Minute
)

// runJobs does serve's background work until ctx ends, and returns when that has stopped.
// The store has been opened. A failure is told on standard error, and never ends serve.
func (c *context) runJobs(ctx stdcontext.Context) {
	s := &scheduler{journal: c.journal, config: c.config, errs: ui.NewPrinter(os.Stderr), told: map[string]string{}}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		s.report("watcher", watch.Serve(ctx, s.journal, func(message string) { s.tell("watcher", message) }))
	})
	running.Go(func() { s.repeat(ctx, s.collectionDue, "gc", "--if-due") })
	running.Go(func() { s.repeat(ctx, s.backupDue, "backup", "create", "--if-due") })
	running.Go(func() { s.push(ctx) })
}

// scheduler runs serve's jobs.
type scheduler struct {
	journal *journal.Journal
	config  string

	mu   sync.Mutex
	errs *ui.Printer
	told map[string]string // each job's last message, which is not repeated
}

func (s *scheduler) tell(job, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if message != "" && message != s.told[job] {
		s.errs.Message(ui.Yellow, "warning", job+": "+events.RedactValues(message, os.Environ()))
		_ = s.errs.Flush() // there is nowhere left to report it
	}
	s.told[job] = message
}

// report tells how a job went, if it failed in a new way.
func (s *scheduler) report(job string, err error) {
	if err == nil {
		s.tell(job, "")
	} else {
		s.tell(job, err.Error())
	}
}

// settings returns the person's settings as they are now. While those have a fault, no job starts.
func (s *scheduler) settings() (policy.Settings, bool) {
	settings, err := policy.Load(s.config, "guard", "")
	s.report("scheduled jobs wait for the settings to be mended", err)
	return settings, err == nil
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx stdcontext.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// repeat runs a verb whenever it is due.
func (s *scheduler) repeat(ctx stdcontext.Context, due func(policy.Settings) bool, args ...string) {
	for wait := time.Duration(0); sleep(ctx, wait); {
		wait = jobTick
		if settings, ok := s.settings(); ok && due(settings) {
			err := s.run(ctx, args)
			if s.report(args[0], err); err != nil {
				wait = jobRest
			}
		}
	}
}

// run does a job, which finishes even if serve ends.
func (s *scheduler) run(ctx stdcontext.Context, args []string) error {
	cmd, err := ownCommand(s.config, args...)
	if err != nil {
		return err
	}
	var said strings.Builder
	cmd.Stderr = &said
	if err := cmd.Start(); err != nil {
		return err
	}
	return outcome(ctx, cmd, &said)
}

// outcome waits for a job unless ctx ends first, and describes a failure by what the job said.
func outcome(ctx stdcontext.Context, cmd *exec.Cmd, said *strings.Builder) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case <-ctx.Done():
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("%s (%w)", strings.TrimSpace(said.String()), err)
		}
	}
	return nil
}

func (s *scheduler) collectionDue(settings policy.Settings) bool {
	state, err := live.Load(s.journal)
	s.report("read the journal", err)
	return err == nil && state.Upkeep().Due(events.Now(), settings.Points.MaxStoreBytes)
}

func (s *scheduler) backupDue(settings policy.Settings) bool {
	return backup.Due(s.journal, settings.Backup)
}

// push follows the journal to the team's server, and starts again whenever the settings for that change.
func (s *scheduler) push(ctx stdcontext.Context) {
	for wait := time.Duration(0); sleep(ctx, wait); {
		wait = jobTick
		settings, ok := s.settings()
		if !ok || settings.Team.Server == "" {
			continue
		}
		current, stop := stdcontext.WithCancel(ctx)
		go func() {
			defer stop()
			for sleep(current, jobTick) {
				if now, ok := s.settings(); ok && now.Team != settings.Team {
					return
				}
			}
		}()
		err := s.follow(current)
		if current.Err() != nil {
			wait = 0
		} else {
			s.report("team push", err)
		}
		stop()
	}
}

// follow runs "team push --follow" until it fails, or until ctx or serve ends.
func (s *scheduler) follow(ctx stdcontext.Context) error {
	cmd, err := ownCommand(s.config, "team", "push", "--follow", "--until-input-ends")
	if err != nil {
		return err
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer input.Close()
	said, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// It may be waiting for a gc's lock, and serve does not wait with it.
	defer stdcontext.AfterFunc(ctx, func() { _, _ = input.Close(), said.Close() })()
	var last strings.Builder // an error, and its hint
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if warning, ok := strings.CutPrefix(lines.Text(), "warning: "); ok {
			s.tell("team push", warning)
		} else if last.Len() > 0 || !strings.HasPrefix(lines.Text(), "hint: ") {
			last.WriteString(lines.Text() + " ")
		}
	}
	return outcome(ctx, cmd, &last)
}
