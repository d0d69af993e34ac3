package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
)

// Hooks would take a day to record ten million events. A repeater writes what they have recorded again and
// again, through the journal's own writer. Each lap has new IDs, times, sessions, calls and file contents,
// and every other lap is in other workspaces.
type repeater struct {
	*generator
	lap    int
	seq    uint64
	at     time.Time
	points map[string]uint64 // the latest of each workspace
	put    func(content []byte) events.Hash

	first map[events.Hash]events.Hash // what stands for the contents that the workspaces began with
	// What stands for each in this lap.
	contents map[events.Hash]events.Hash
	ids      map[events.ID]events.ID
	names    map[string]string
}

const (
	lapsPerPack = 200
	firstCopy   = "-00" // ends the name of each recorded workspace
)

// repeat fills an empty store with at least n events that end an hour ago, and returns the first session's ID.
// The workspaces are moved from one folder to another, whose name is as long.
func repeat(recorded, into store, n int, from, to string) (oldest string) {
	script := readAll(recorded, from, to)
	j, err := journal.Open(string(into))
	must(err)
	must(j.Create())
	content := blobs.Open(j)
	defer content.Close()
	r := &repeater{generator: newGenerator(), points: map[string]uint64{}, first: map[events.Hash]events.Hash{}}

	r.at = time.Now().Add(-time.Hour - time.Duration(n+len(script))*eventGap)
	var closing errgroup.Group
	closing.SetLimit(1)
	for r.seq < uint64(n) {
		pack := content.NewPack("laps", 0)
		w, err := pack.Writer()
		must(err)
		r.put = func(text []byte) events.Hash {
			stored, err := w.Put(bytes.NewReader(text), int64(len(text)), false)
			must(err)
			return stored.Hash
		}
		var batch journal.Batch
		for end := r.lap + lapsPerPack; r.lap < end && r.seq < uint64(n); r.lap++ {
			r.contents, r.ids, r.names = map[events.Hash]events.Hash{}, map[events.ID]events.ID{}, map[string]string{}
			for _, e := range script {
				e := r.again(e)
				if must(batch.Add(&e)); oldest == "" {
					oldest = e.Session
				}
			}
			if batch.Size() > 2<<20 || r.lap+1 == end || r.seq >= uint64(n) {
				appended, err := j.AppendBatch(&batch)
				must(err)
				if batch.Reset(); appended.Rotated {
					closing.Go(j.CloseSegments)
				}
			}
		}
		must(pack.Commit())
	}
	must(closing.Wait())
	return oldest
}

// A scripted event has its payload at hand if it is a point.
type scripted struct {
	events.Event
	point *events.PointTaken
}

func readAll(s store, from, to string) (script []scripted) {
	j, err := journal.Open(string(s))
	must(err)
	must(j.Reader().After(journal.Cursor{}, func(e *events.Event, _ *journal.Record) error {
		kept := scripted{Event: *e}
		if p, ok := events.As[events.PointTaken](e); ok {
			kept.point = &p
		}
		kept.Workspace, kept.Data = strings.Replace(e.Workspace, from, to, 1), bytes.ReplaceAll(e.Data, []byte(from), []byte(to))
		script = append(script, kept)
		return nil
	}))
	return script
}

func (r *repeater) again(was scripted) events.Event {
	e := was.Event
	r.seq, r.at = r.seq+1, r.at.Add(eventGap/2+time.Duration(r.Int64N(int64(eventGap))))
	if now := time.Now(); r.at.After(now) {
		r.at = now
	}
	binary.BigEndian.PutUint64(e.ID[:], r.Uint64())
	binary.BigEndian.PutUint64(e.ID[8:], r.Uint64())
	must(e.ID.SetTime(uint64(r.at.UnixMilli())))
	r.ids[was.ID] = e.ID
	e.Time, e.Cause = events.TimeOf(r.at), r.ids[e.Cause]
	e.Session, e.Call = r.name(e.Session, r.uuid), r.name(e.Call, r.callID)
	if r.lap%2 == 1 && e.Workspace != "" {
		e.Workspace = r.name(e.Workspace, func() string { return fmt.Sprintf("%s-%02d", strings.TrimSuffix(was.Workspace, firstCopy), r.lap%100) })
		e.Data = bytes.ReplaceAll(e.Data, []byte(was.Workspace), []byte(e.Workspace)) // of the same length
	}
	if was.point != nil {
		p := *was.point
		p.Parent, p.List, r.points[e.Workspace] = r.points[e.Workspace], slices.Clone(p.List), r.seq
		for i := range p.List {
			entry := &p.List[i]
			entry.Session, entry.Call = r.name(entry.Session, r.uuid), r.name(entry.Call, r.callID)
			if entry.State = r.state(entry.State, !entry.Changed()); entry.Was != nil {
				entry.Was = new(r.state(*entry.Was, false))
			}
		}
		e.Data = events.Marshal(p)
	}
	return e
}

// name returns what stands for a name in this lap.
func (r *repeater) name(was string, fresh func() string) string {
	if was != "" && r.names[was] == "" {
		r.names[was] = fresh()
	}
	return r.names[was]
}

func (r *repeater) state(s events.State, listed bool) events.State {
	if s.Hash.IsZero() {
		return s
	}
	known := func(h events.Hash) events.Hash {
		if now, ok := r.first[h]; ok {
			return now
		}
		return r.contents[h]
	}
	if known(s.Hash).IsZero() {
		into := r.contents
		if listed && r.lap == 0 {
			into = r.first
		}
		into[s.Hash] = r.put(fmt.Appendf(nil, "%-*x", s.Size, r.Uint64()))
	}
	s.Hash, s.Base, s.Author = known(s.Hash), known(s.Base), r.name(s.Author, r.uuid)
	return s
}
