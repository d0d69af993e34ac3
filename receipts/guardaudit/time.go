package guardaudit

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// parseTime reads RFC 3339 and its unambiguous relatives. It returns the zero
// time for anything else, such as 01/02/2026.
func parseTime(value gjson.Result) time.Time {
	if value.Type == gjson.Number {
		return epoch(value.Num)
	}
	if t, err := time.Parse(time.RFC3339, value.Str); err == nil {
		return t.UTC()
	}
	text := strings.ToUpper(strings.TrimSpace(value.Str))
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return epoch(n)
	}
	const date = len(time.DateOnly)
	if len(text) < date {
		return time.Time{}
	}
	day, clock := strings.ReplaceAll(text[:date], "/", "-"), strings.TrimPrefix(text[date:], "T")
	clock = strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(clock, "UTC"), "GMT"), " ", "")
	for _, layout := range [...]string{
		"15:04:05Z07:00", "15:04:05", "15:04:05Z0700", "15:04:05Z07", "15:04Z07:00", "15:04", "",
	} {
		if t, err := time.Parse(time.DateOnly+"T"+layout, day+"T"+clock); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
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
