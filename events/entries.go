package events

// EntriesOf returns the entries that a point.taken or point.listed event carries.
// A full listing has one for every file, so they are read without reflection.
func EntriesOf(e *Event) (entries []Entry, ok bool) {
	if !e.Is(TypePointTaken) && !e.Is(TypePointListed) {
		return nil, false
	}
	c := cursor{rest: e.Data}
	for n := c.want(kindMap).num; n > 0 && !c.failed; n-- {
		if string(c.str()) != "entries" {
			c.skip(1)
			continue
		}
		entries = make([]Entry, c.orNil(kindArray).num)
		for i := range entries {
			c.entry(&entries[i])
		}
	}
	if !c.done() {
		return nil, false
	}
	return entries, true
}

// orNil is want that takes nil for the zero value.
func (c *cursor) orNil(k kind) token {
	if t := c.next(); t.kind == k || t.kind == kindNil {
		return t
	}
	return c.fail()
}

func (c *cursor) entry(e *Entry) {
	const depth = 3
	for n := c.want(kindMap).num; n > 0 && !c.failed; n-- {
		switch key := c.str(); string(key) {
		case "path":
			c.text(&e.Path)
		case "op":
			e.Op = oneOf(c, Found, Created, Modified, Deleted)
		case "was":
			t := c.orNil(kindMap)
			if t.kind == kindMap {
				e.Was = new(State)
			}
			for ; t.num > 0 && !c.failed; t.num-- {
				c.stateField(e.Was, c.str(), depth+1)
			}
		case "attribution":
			e.Attribution = oneOf(c, ByCall, Outside, ByRestore, Ambiguous)
		case "session":
			c.text(&e.Session)
		case "call":
			c.text(&e.Call)
		case "suspects":
			value := c.rest
			if c.skip(depth); Unmarshal(value[:len(value)-len(c.rest)], &e.Suspects) != nil {
				c.fail()
			}
		case "arrived":
			e.Arrived = c.want(kindBool).num != 0
		case "headMoved":
			e.HeadMoved = c.want(kindBool).num != 0
		case "ctime":
			e.Ctime = int64(c.want(kindInt).num)
		default:
			c.stateField(&e.State, key, depth)
		}
	}
}

func (c *cursor) stateField(s *State, key []byte, depth int) {
	switch string(key) {
	case "kind":
		s.Kind = oneOf(c, File, Dir, Link)
	case "mode":
		s.Mode = uint32(c.want(kindInt).num)
	case "size":
		s.Size = int64(c.want(kindInt).num)
	case "mtime":
		s.Mtime = int64(c.want(kindInt).num)
	case "hash":
		c.hash(&s.Hash)
	case "target":
		c.text(&s.Target)
	case "secret":
		s.Secret = c.want(kindBool).num != 0
	case "skipped":
		c.text((*string)(&s.Skipped))
	case "author":
		c.text(&s.Author)
	case "base":
		c.hash(&s.Base)
	case "created":
		s.Created = c.want(kindBool).num != 0
	default:
		c.skip(depth)
	}
}

func (c *cursor) hash(h *Hash) {
	if t := c.orNil(kindBytes); len(t.raw) == len(h) {
		*h = Hash(t.raw)
	} else if t.kind != kindNil {
		c.fail()
	}
}

// oneOf reads a string, without allocating if it is among the usual ones.
func oneOf[S ~string](c *cursor, usual ...S) S {
	raw := c.str()
	for _, s := range usual {
		if string(s) == string(raw) {
			return s
		}
	}
	return S(raw)
}
