package events

import (
	"math"
	"strings"
	"testing"
)

func TestEveryByteIsEscapedWhereverItStands(t *testing.T) {
	for c := range 256 {
		alone := string(appendText(nil, []byte{byte(c)}))
		for before := range 17 {
			head, tail := strings.Repeat("~", before), strings.Repeat(" ", 16-before)
			if got, want := string(appendText(nil, head+string([]byte{byte(c)})+tail)), `"`+head+alone[1:len(alone)-1]+tail+`"`; got != want {
				t.Fatalf("byte %#x after %d others: %s, want %s", c, before, got, want)
			}
		}
	}
}

func TestTimesHaveSixDecimals(t *testing.T) {
	for _, at := range []Time{0, 1, -1, 999_999, 1e6, 1_788_000_000_120_000, math.MaxInt64, math.MinInt64} {
		if got, want := string(at.appendJSON(nil)), at.UTC().Format(`"2006-01-02T15:04:05.000000Z"`); got != want {
			t.Errorf("%d is %s, want %s", at, got, want)
		}
	}
}
