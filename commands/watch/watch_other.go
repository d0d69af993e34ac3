//go:build !linux

package watch

import (
	"context"

	"wakebook/journal"
)

// Serve returns at once: this system's events cannot vouch for a workspace.
func Serve(context.Context, *journal.Journal, func(message string)) error { return nil }

// Ask fails with ErrNoAnswer.
func Ask(*journal.Journal, string, Position) (Answer, error) { return Answer{}, ErrNoAnswer }

// View is empty.
func View(string) string { return "" }
