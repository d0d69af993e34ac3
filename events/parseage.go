package events

import (
	"strconv"
	"strings"
	"time"
)

// ParseAge reads a duration, which may begin with weeks and days.
func ParseAge(text string) (age time.Duration, ok bool) {
	const day, maxDays = 24 * time.Hour, 40_000
	for _, unit := range []struct {
		letter string
		days   float64
	}{{"w", 7}, {"d", 1}} {
		if number, rest, found := strings.Cut(text, unit.letter); found {
			n, err := strconv.ParseFloat(number, 64)
			if inRange := n >= 0 && n*unit.days <= maxDays; err != nil || !inRange {
				return 0, false
			}
			age, text, ok = age+time.Duration(n*unit.days*float64(day)), rest, true
		}
	}
	if text == "" || text == "0" {
		return age, ok
	}
	rest, err := time.ParseDuration(text)
	return age + rest, err == nil && rest >= 0 && age+rest >= 0
}
