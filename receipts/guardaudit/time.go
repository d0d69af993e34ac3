package guardaudit

import (
	"time"

	"github.com/tidwall/gjson"

	"wakebook/events"
)

// parseTime reads a row's time, which is in UTC unless it says otherwise. It is zero if it cannot be read.
func parseTime(value gjson.Result) time.Time {
	text := value.Str
	if value.Type == gjson.Number {
		text = value.Raw
	}
	t, _ := events.ParseTime(text, time.UTC)
	return t
}
