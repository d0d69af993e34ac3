package events

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads RFC 3339 and its unambiguous relatives, taking a time with no
// zone to be in the given one. It returns the zero time for anything else, such as 01/02/2026.
func ParseTime(text string, zone *time.Location) (t time.Time, dateOnly bool) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t.UTC(), false
	}
	text = strings.ToUpper(strings.TrimSpace(text))
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return epoch(n), false
	}
	const date = len(time.DateOnly)
	if len(text) < date {
		return time.Time{}, false
	}
	day, clock := strings.ReplaceAll(text[:date], "/", "-"), strings.TrimPrefix(text[date:], "T")
	if short := strings.TrimSuffix(strings.TrimSuffix(clock, "UTC"), "GMT"); short != clock {
		clock, zone = short, time.UTC
	}
	clock = strings.ReplaceAll(clock, " ", "")
	for _, layout := range [...]string{
		"15:04:05Z07:00", "15:04:05", "15:04:05Z0700", "15:04:05Z07", "15:04Z07:00", "15:04", "",
	} {
		if t, err := time.ParseInLocation(time.DateOnly+"T"+layout, day+"T"+clock, zone); err == nil {
			return t.UTC(), layout == ""
		}
	}
	return time.Time{}, false
}

// epoch reads seconds or milliseconds since 1970. The two can be told apart,
// and from a date without dashes, for the years from 2001 to 2286.
func epoch(n float64) time.Time {
	switch {
	case 1e9 <= n && n < 1e10:
		return time.UnixMicro(int64(math.Round(n * 1e6))).UTC()
	case 1e12 <= n && n < 1e13:
		return time.UnixMicro(int64(math.Round(n * 1e3))).UTC()
	}
	return time.Time{}
}
