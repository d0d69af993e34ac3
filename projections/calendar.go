package projections

import (
	"encoding/binary"
	"time"

	"wakebook/events"
)

const dayLength = events.Time(24 * time.Hour / time.Microsecond)

// A calendar finds the group of the local day on which a time falls.
type calendar struct {
	zone   *time.Location
	named  func(key []byte) group
	groups map[events.Time]group // by the date's midnight in UTC
	recent *[1 << 13]utcDay      // by the day's number; 22 years fit
}

// A utcDay is 24 hours in which the zone's offset does not change, so that they have at most one local midnight.
type utcDay struct {
	start, midnight events.Time
	groups          [2]group // before midnight, and from then on; zero in an unused entry
}

func newCalendar(zone *time.Location, named func(key []byte) group) calendar {
	return calendar{zone: zone, named: named, groups: map[events.Time]group{}, recent: new([1 << 13]utcDay)}
}

func startOfDay(at events.Time) events.Time { return at - (at%dayLength+dayLength)%dayLength }

func (c *calendar) offset(at events.Time) events.Time {
	_, seconds := at.UTC().In(c.zone).Zone()
	return events.Time(seconds) * 1e6
}

// group is the plain and slow way. Untimed verdicts have the empty key.
func (c *calendar) group(at events.Time) group {
	if at == untimed {
		return firstGroup
	}
	date := startOfDay(at + c.offset(at))
	g, known := c.groups[date]
	if !known {
		g = c.named(date.UTC().AppendFormat(nil, time.DateOnly))
		c.groups[date] = g
	}
	return g
}

// oneDay reports whether all times from first to last are of one group. Clocks that go back can return to a date.
func (c *calendar) oneDay(first, last events.Time) bool {
	return c.group(first) == c.group(last) && (first == untimed || c.offset(first) == c.offset(last))
}

// route sends each row that is not left out to the group of its time in a timeColumn.
func (c *calendar) route(to []group, times []byte) {
	// Shifting by whole days makes times positive, and so the division quick.
	const shift = 1 << 25 * dayLength
	recent := c.recent
	for i, g := range to {
		at := events.Time(binary.LittleEndian.Uint64(times[8*i : 8*i+8]))
		day := &recent[uint64(at+shift)/uint64(dayLength)%uint64(len(recent))]
		found := day.groups[oneIf(at >= day.midnight)&1]
		if found == 0 || uint64(at-day.start) >= uint64(dayLength) {
			found = c.learn(day, at)
		}
		if g != firstGroup {
			found = g
		}
		to[i] = found
	}
}

// learn returns the group of at, and fills in its UTC day unless the clocks change in it.
func (c *calendar) learn(day *utcDay, at events.Time) group {
	if at != untimed {
		start := startOfDay(at)
		last := start + dayLength - 1
		if offset := c.offset(start); offset == c.offset(last) {
			*day = utcDay{start, startOfDay(last+offset) - offset, [2]group{c.group(start), c.group(last)}}
		}
	}
	return c.group(at)
}
