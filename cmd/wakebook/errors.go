package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/points"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
)

// Exit codes.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitDamage  = 3
	exitRefused = 4
)

// failure is an error with all that is told of it.
type failure struct {
	exit          int
	code          string // for scripts
	message, hint string
}

func (f *failure) Error() string { return f.message }

// exitCode ends a verb that has already printed its result.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

func (c *context) usage(format string, args ...any) error {
	return &failure{exitUsage, "USAGE", fmt.Sprintf(format, args...), `see "` + strings.TrimSpace("wakebook "+c.name) + ` --help"`}
}

func refused(hint, format string, args ...any) error {
	return &failure{exitRefused, "REFUSED", fmt.Sprintf(format, args...), hint}
}

func classify(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	f := &failure{exit: exitFailed, code: "FAILED", message: err.Error()}
	if refusal, ok := errors.AsType[*points.Refusal](err); ok {
		f.exit, f.code, f.hint = exitRefused, "REFUSED", refusal.Hint
	}
	if unknown, ok := errors.AsType[*projections.UnknownError](err); ok {
		if f.code = "AMBIGUOUS"; len(unknown.Matches) == 0 {
			f.code, f.hint = "NOT_FOUND", `"wakebook log" shows what was recorded`
		}
		f.hint = cmp.Or(whereListed(unknown.What), f.hint)
	}
	// A file that the person named: the system call means nothing to them.
	if missing, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) {
		f.message = strings.Replace(f.message, missing.Error(), "there is no file or folder "+missing.Path, 1)
	}
	switch {
	case is[*points.LostError](err):
		f.exit, f.code, f.hint = exitDamage, "CONTENT_LOST", `nothing was changed; restore and undo can --exclude a path, and "wakebook verify --content" checks the whole store`
	case is[*journal.Damage](err):
		f.exit, f.code, f.hint = exitDamage, "DAMAGED", `"wakebook verify" lists the damage`
	case errors.Is(err, journal.ErrNewerFormat):
		f.code = "NEWER_FORMAT"
	case errors.Is(err, points.ErrTooManyFiles):
		f.exit, f.code = exitRefused, "TOO_LARGE"
	}
	return f
}

// whereListed says how to find the IDs of a kind of thing, if a verb other than log gives them.
func whereListed(what string) string {
	switch what {
	case "restore point":
		return `"wakebook points" lists them`
	case "session":
		return `"wakebook sessions list" lists them; "wakebook import sessions" adds those that no hook recorded`
	case "verdict":
		return `"wakebook guard pending" lists the questions that wait for an answer`
	case "hygiene plan":
		return `"wakebook hygiene plan" makes one`
	case "hygiene run":
		return `"wakebook hygiene status" names the latest, and "wakebook log --type hygiene" all`
	}
	return ""
}

// notFound reports whether a name stands for nothing, rather than for several things.
func notFound(err error) bool {
	unknown, ok := errors.AsType[*projections.UnknownError](err)
	return ok && len(unknown.Matches) == 0
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// finish reports how a verb ended, and returns the exit code.
func (c *context) finish(err error) int {
	c.bar.Clear()
	if c.views != nil {
		if c.views.Close(); c.views.Damaged {
			c.warn(`part of the journal is damaged and is left out here; "wakebook verify" says where`)
		}
	}
	if flushErr := c.out.Flush(); flushErr != nil && !readerLeft(flushErr) && (err == nil || is[exitCode](err)) {
		err, c.json = fmt.Errorf("write the output: %w", flushErr), false
	}
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	f := classify(err)
	if c.name == "hook" {
		f.exit = exitFailed // to a host, 2 is a denial
	}
	if c.json {
		type body struct {
			Code    string      `json:"code"`
			Message events.Text `json:"message"`
			Hint    events.Text `json:"hint,omitempty"`
		}
		c.print(map[string]body{"error": {f.code, events.Text(f.message), events.Text(f.hint)}})
		_ = c.out.Flush() // the exit code still says that it failed
		return f.exit
	}
	if c.tell(ui.Red, "error", f.message); f.hint != "" {
		c.tell(ui.Dim, "hint", f.hint)
	}
	return f.exit
}
