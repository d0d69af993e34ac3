package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"wakebook/events"
)

// parseTime reads a time as people type it, in their own zone. With end, a date stands for its last instant.
func parseTime(text string, now time.Time, end bool) (events.Time, bool) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "now":
		return events.TimeOf(now), true
	case "today":
		text = now.Format(time.DateOnly)
	case "yesterday":
		text = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	units := strings.NewReplacer("weeks", "w", "week", "w", "days", "d", "day", "d", "hours", "h", "hour", "h", "minutes", "m", "minute", "m",
		"mins", "m", "min", "m", "seconds", "s", "second", "s", "secs", "s", "sec", "s")
	if age, ok := events.ParseAge(withoutUnitSpaces(units.Replace(strings.TrimSuffix(text, "ago")))); ok {
		return events.TimeOf(now.Add(-age)), true
	}
	if t, ok := lastClock(text, now); ok {
		return events.TimeOf(t), true
	}
	t, dateOnly := events.ParseTime(text, now.Location())
	if dateOnly && end {
		t = t.In(now.Location()).AddDate(0, 0, 1).Add(-time.Microsecond)
	}
	return events.TimeOf(t), !t.IsZero()
}

// withoutUnitSpaces turns "1 h 30 m" into "1h30m". It keeps a space between two numbers, which makes no age.
func withoutUnitSpaces(text string) (joined string) {
	for field := range strings.FieldsSeq(text) {
		if joined != "" && joined[len(joined)-1] <= '9' && field[0] <= '9' {
			return text
		}
		joined += field
	}
	return joined
}

// lastClock reads a time of day, as the last moment at which the clock showed it.
func lastClock(text string, now time.Time) (time.Time, bool) {
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if shown, err := time.Parse(layout, text); err == nil {
			t := time.Date(now.Year(), now.Month(), now.Day(), shown.Hour(), shown.Minute(), shown.Second(), 0, now.Location())
			if t.After(now) {
				t = t.AddDate(0, 0, -1)
			}
			return t, true
		}
	}
	return time.Time{}, false
}

// stillToCome reads a time of day that today has yet to reach, as the end of a range may be.
func stillToCome(text string, now time.Time) (events.Time, bool) {
	last, ok := lastClock(strings.TrimSpace(text), now)
	return events.TimeOf(last.AddDate(0, 0, 1)), ok && last.Day() != now.Day()
}

const timeForms = "a time (08:15, 2026-09-06 08:15 or 2026-09-06T08:15:00Z), a date (2026-09-06) or an age (90m, 7d)"

func (c *context) timeFlag(ctx *cli.Context, flag string, end bool) (*events.Time, error) {
	if !ctx.IsSet(flag) {
		return nil, nil
	}
	t, ok := parseTime(ctx.String(flag), time.Now(), end)
	if !ok {
		return nil, c.usage("--%s takes %s, not %q", flag, timeForms, ctx.String(flag))
	}
	return &t, nil
}

func atFlag() cli.Flag {
	return textFlag("at", "answer as of `TIME|SEQ`, a time or the number of an event")
}

// rewind reads atFlag, and reports whether queries now answer from the past.
func (c *context) rewind(ctx *cli.Context) (bool, error) {
	if !ctx.IsSet("at") {
		return false, nil
	}
	text, last := strings.TrimSpace(ctx.String("at")), c.journal.Reader().Acknowledged()
	seq, err := strconv.ParseUint(text, 10, 64)
	if err != nil || seq > last {
		at, ok := parseTime(text, time.Now(), true)
		if !ok {
			return false, c.usage("--at takes the number of an event, up to %d, or %s, not %q", last, timeForms, text)
		}
		if seq, err = c.views.SeqAt(at); err != nil {
			return false, err
		}
	}
	c.views.Rewind(seq)
	return true, nil
}
