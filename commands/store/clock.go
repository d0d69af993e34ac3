package store

import (
	"time"

	"wakebook/events"
)

// clockSlack is how far a clock may go back and still be believed.
const clockSlack = time.Hour

// date sets the time from which the next point's age counts. One taken by a
// clock that had gone back would look old as soon as the clock was right again.
// So it counts from the next point that can be believed, and until then from now.
func (c *chain) date(p *point) {
	now := events.Now()
	switch {
	case p.time > now: // the clock was ahead then, or is behind now
	case c.latest.Sub(p.time) > clockSlack:
		p.time = now
		c.undated++
		return
	default:
		c.latest = max(c.latest, p.time)
	}
	if c.undated == 0 {
		return
	}
	from := len(c.points) - c.undated
	for i := from; i < len(c.points); i++ {
		c.points[i].time = p.time
	}
	for i := range c.versions {
		if v := &c.versions[i]; v.gone != 0 && int(v.last)+1 >= from {
			v.gone = p.time
		}
	}
	c.undated = 0
}
