package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wakebook/events"
)

// phrase joins the parts that are not empty.
func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "  ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func clock(t events.Time) string { return t.UTC().Local().Format(time.DateTime) }

// shortID is enough of an ID to name it: the millisecond, and a little more.
func shortID(id fmt.Stringer) string { return id.String()[:12] }

func shortSession(id string) string {
	length := 8
	if prefix := "session-"; strings.HasPrefix(id, prefix) { // as all of DeepSeek Harness's do
		length += len(prefix)
	}
	if letters := []rune(id); len(letters) > length {
		return string(letters[:length])
	}
	return id
}

// list makes an empty list print as [] rather than null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
