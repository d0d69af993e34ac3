package bundle

import (
	"fmt"
	"strings"
)

// Some counts events, and keeps the numbers of the first few.
type Some struct {
	Count int
	First []uint64
}

func (s *Some) add(seq uint64) {
	const named = 10
	if s.Count++; len(s.First) < named {
		s.First = append(s.First, seq)
	}
}

func (s *Some) String() string {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.First), "[]"), " ", ", ")
	if s.Count > len(s.First) {
		list += fmt.Sprintf(" and %d more", s.Count-len(s.First))
	}
	if s.Count == 1 {
		return "event " + list
	}
	return "events " + list
}

// Complete reports whether the part has every event that its seal covers.
func (p *CheckedPart) Complete() bool { return uint64(p.Events) == p.Seal.Size }

// Originals returns the number of records that are as they were sealed.
func (p *CheckedPart) Originals() int { return p.Events - p.Excerpts.Count - p.Erased.Count }

// Unsettled reports whether a seal was given that the bundle neither confirms nor contradicts.
func (c *Checked) Unsettled() bool { return c.Against != nil && !c.witness().Compared }

// Claims says in words what a bundle without a problem proves, and what it does not.
func (c *Checked) Claims() (proved, unproved []string) {
	yes := func(format string, args ...any) { proved = append(proved, fmt.Sprintf(format, args...)) }
	no := func(format string, args ...any) { unproved = append(unproved, fmt.Sprintf(format, args...)) }
	yes("no file was changed, added or removed since the manifest was signed by %s", c.Key)
	if c.Pinned {
		yes("that is the key you gave")
	} else {
		no("who holds that key: it came with the bundle, and anyone can make one; pin it with --key")
	}
	for i := range c.Parts {
		p, of := &c.Parts[i], ""
		if p.Machine != "" {
			of = " of " + p.Machine
			no("that %s is the key%s: only the signer says so", p.Key, of)
		}
		if originals := p.Originals(); originals > 0 {
			yes("%d of the %d events%s are the original records, at their places under the seal over %d", originals, p.Events, of, p.Seal.Size)
		}
		switch {
		case p.Complete() && p.Originals() == p.Events:
			yes("no event%s that the seal covers is left out", of)
		case p.Complete():
			yes("each event%s that the seal covers is there, or has a stub or an excerpt in its place", of)
		default:
			no("that the selection%s is complete: %d sealed events are left out, and some of them may match it", of, p.Seal.Size-uint64(p.Events))
		}
		if p.Excerpts.Count > 0 {
			no("that excerpts of points are true to their records (%v%s): the signer vouches for them, and the seal does not", &p.Excerpts, of)
		}
		if p.Erased.Count > 0 {
			no("what erased events said (%v%s): the signer vouches for what is left of them, and the seal does not", &p.Erased, of)
		}
	}
	yes("events.jsonl says exactly what the records do")
	if c.Contents > 0 {
		yes("each of the %d file contents is one that a recorded change names", c.Contents)
	}
	switch kept := c.Against; {
	case kept == nil:
		no("that history was not rewritten and signed again by the key's holder: only a seal from elsewhere (--against) shows that")
	case c.witness().Compared:
		p := c.witness()
		if yes("the bundle's seal extends the one you gave, which covers %d of its original records", p.Witnessed); p.Witnessed < p.Events || len(c.Parts) > 1 {
			no("that the events outside the seal you gave were not rewritten and signed again by the key's holder")
		}
	case kept.Size > c.witness().Seal.Size:
		no("that it agrees with the seal you gave, which is newer: that covers %d events, and the bundle's %d", kept.Size, c.witness().Seal.Size)
	default:
		no("that it agrees with the seal you gave: its proof has no step at event %d", kept.Size)
	}
	no("that report.html is a fair summary, or that the recorded times and events are true: they are the signer's word")
	return proved, unproved
}
