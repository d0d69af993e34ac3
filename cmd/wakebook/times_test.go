package main

import (
	"testing"
	"time"

	"wakebook/events"
)

var now = time.Date(2026, 9, 6, 10, 0, 0, 0, time.FixedZone("", 2*3600))

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2026-09-01T08:15:00Z": "2026-09-01T08:15:00Z", "2026-09-01t08:15:00+01:00": "2026-09-01T07:15:00Z",
		"2026-09-01 08:15": "2026-09-01T06:15:00Z", "2026/09/01 08:15:30 UTC": "2026-09-01T08:15:30Z",
		"2026-09-01": "2026-09-01T21:59:59.999999Z", "Yesterday": "2026-09-05T21:59:59.999999Z",
		"7D": "2026-08-30T08:00:00Z", "1w1d12h": "2026-08-28T20:00:00Z", "90m ago": "2026-09-06T06:30:00Z", "1788249600": "2026-09-01T08:00:00Z",
		"2 days ago": "2026-09-04T08:00:00Z", "10min": "2026-09-06T07:50:00Z", "1 hour 30 minutes": "2026-09-06T06:30:00Z",
		"8:15": "2026-09-06T06:15:00Z", "01:30:05": "2026-09-05T23:30:05Z", "23:50": "2026-09-05T21:50:00Z", "24:10": "", "1 0m": "", "1 month": "",
		"": "", "01/02/2026": "", "-3d": "", "-1h": "", "7": "", "0": "", "infd": "", "99999999w": "", "2026-02-30": "",
	} {
		got := ""
		if at, ok := parseTime(text, now, true); ok {
			got = at.UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestARangeMayEndLaterToday(t *testing.T) {
	if at, ok := stillToCome("18:00", now); !ok || at != events.TimeOf(now.Add(8*time.Hour)) {
		t.Errorf("18:00 is %v, %t", at.UTC(), ok)
	}
	for _, text := range []string{"09:00", "yesterday", "2h"} {
		if _, ok := stillToCome(text, now); ok {
			t.Errorf("%s is taken to be still to come", text)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	f.Add("1w2d3h")
	f.Add("2026-09-01 08:15")
	f.Fuzz(func(t *testing.T, text string) {
		start, ok := parseTime(text, now, false)
		if end, also := parseTime(text, now, true); ok != also || ok && (end < start || end.Sub(start) >= 24*time.Hour) {
			t.Errorf("%q runs from %v to %v", text, start.UTC(), end.UTC())
		}
		if age, ok := events.ParseAge(text); ok && age < 0 {
			t.Errorf("%q is an age of %v", text, age)
		}
	})
}
