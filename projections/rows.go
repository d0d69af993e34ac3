package projections

import (
	"encoding/binary"
	"slices"

	"wakebook/events"
	"wakebook/journal/disk"
)

// A compact row is of a kind that there are very many of. It names its fields to a coder, which is
// smaller and several times quicker than msgpack. A workspace that is in the key is left out.
type compact interface{ code(*coder) }

// A coder writes each field that it is given, or else reads it.
type coder struct {
	reading bool
	in      disk.Fields
	out     []byte
	seen    []string // the row's long texts, which are written once
}

const (
	longText = 16
	maxSeen  = 8
)

func integer[N ~int | ~int64 | ~uint32 | ~uint64](c *coder, fields ...*N) {
	for _, n := range fields {
		if c.reading {
			*n = N(c.in.Uint())
		} else {
			c.out = binary.AppendUvarint(c.out, uint64(*n))
		}
	}
}

func text[S ~string](c *coder, fields ...*S) {
	for _, s := range fields {
		earlier := 0
		if !c.reading && len(*s) >= longText {
			earlier = 1 + slices.Index(c.seen, string(*s))
		}
		size := earlier
		if earlier == 0 {
			size = 1 + maxSeen + len(*s)
		}
		switch integer(c, &size); {
		case size <= maxSeen:
			*s = S(c.seen[size-1])
			continue
		case c.reading:
			*s, c.in.Rest = S(c.in.Rest[:size-1-maxSeen]), c.in.Rest[size-1-maxSeen:]
		default:
			c.out = append(c.out, *s...)
		}
		if len(*s) >= longText && len(c.seen) < maxSeen {
			c.seen = append(c.seen, string(*s))
		}
	}
}

func (c *coder) flags(fields ...*bool) {
	var set uint64
	for i, flag := range fields {
		if *flag {
			set |= 1 << i
		}
	}
	integer(c, &set)
	for i, flag := range fields {
		*flag = set&(1<<i) != 0
	}
}

// fixed codes IDs and hashes, which are often zero.
func (c *coder) fixed(fields ...[]byte) {
	for _, b := range fields {
		set := slices.Max(b) != 0
		if c.flags(&set); set && c.reading {
			c.in.Rest = c.in.Rest[copy(b, c.in.Rest):]
		} else if set {
			c.out = append(c.out, b...)
		}
	}
}

// list codes the length of a list, and returns the list for its items to be coded.
func list[T any](c *coder, items *[]T) []T {
	n := len(*items)
	if integer(c, &n); c.reading && n > 0 {
		*items = make([]T, min(n, len(c.in.Rest)))
	}
	return *items
}

func (c *coder) texts(items *[]string) {
	for i := range list(c, items) {
		text(c, &(*items)[i])
	}
}

func (p *Point) code(c *coder) {
	c.fixed(p.ID[:], p.Cause[:])
	c.flags(&p.Full, &p.Whole, &p.Cut, &p.Watched, &p.Expired, &p.Unavailable)
	integer(c, &p.Time)
	integer(c, &p.Seq, &p.Parent, &p.Parts)
	integer(c, &p.Entries, &p.Files, &p.Changed, &p.Skipped, &p.Pending)
	integer(c, &p.Bytes, &p.Stored)
	text(c, &p.Host, &p.Session, &p.Subagent, &p.Call, &p.Reason, &p.Label, &p.Head, &p.Branch)
	c.texts(&p.Scope)
}

func (c *coder) state(s *events.State) {
	c.fixed(s.Hash[:], s.Base[:])
	c.flags(&s.Secret, &s.Created)
	integer(c, &s.Mode)
	integer(c, &s.Size, &s.Mtime)
	text(c, &s.Kind)
	text(c, &s.Skipped)
	text(c, &s.Target, &s.Author)
}

func (x *Change) code(c *coder) {
	was := x.Was != nil
	if c.flags(&was, &x.Arrived, &x.HeadMoved); was && c.reading {
		x.Was = new(events.State)
	}
	if c.state(&x.State); was {
		c.state(x.Was)
	}
	integer(c, &x.Seq)
	integer(c, &x.Ctime)
	text(c, &x.Op)
	text(c, &x.Attribution)
	text(c, &x.Path, &x.Session, &x.Call)
	for i := range list(c, &x.Suspects) {
		text(c, &x.Suspects[i].Session, &x.Suspects[i].Call)
	}
}

func (x *Call) code(c *coder) {
	c.fixed(x.ID[:])
	integer(c, &x.Seq)
	text(c, &x.Host, &x.Session, &x.Subagent, &x.Call, &x.Tool, &x.Preview, &x.Decision, &x.Path)
	c.texts(&x.Findings)
}

func (d *deed) code(c *coder) {
	c.flags(&d.Moved, &d.ByGit)
	integer(c, &d.Seq, &d.Turn)
	text(c, &d.From.Head, &d.From.Branch, &d.To.Head, &d.To.Branch)
	c.texts(&d.Paths)
}

func (s *Session) code(c *coder) {
	c.flags(&s.Ended, &s.Hooked)
	integer(c, &s.First, &s.Last)
	integer(c, &s.Turns, &s.Calls)
	integer(c, &s.Turn)
	text(c, &s.ID, &s.Host, &s.Workspace)
	c.texts(&s.Changed)
}

// encode returns the stored form of a row, with room for its checksum.
func encode[T any](row *T, c *coder) []byte {
	short, ok := any(row).(compact)
	if !ok {
		return events.Marshal(row)
	}
	c.out, c.seen = c.out[:0], c.seen[:0]
	short.code(c)
	return append(make([]byte, 0, len(c.out)+disk.SumSize), c.out...)
}

func decode[T any](value []byte) (row T) {
	if short, ok := any(&row).(compact); ok && value != nil {
		short.code(&coder{reading: true, in: disk.Fields{Rest: value}})
	} else if value != nil {
		check(events.Unmarshal(value, &row))
	}
	return row
}
