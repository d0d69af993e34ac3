package projections

import (
	"cmp"
	"container/heap"

	"wakebook/events"
	"wakebook/journal"
)

// A Part is one of several journals that answer a query together.
type Part struct {
	Journal *journal.Journal
	Views   *Store
	Query   LogQuery
}

// Count adds a journal's verdicts to sum, as those of the named machine.
func (s *Store) Count(sum *Summer, q AuditQuery, machine string) error {
	own, err := s.summer(q)
	if err != nil {
		return err
	}
	if q.By == ByMachine {
		own.keys[firstGroup] = machine
	}
	sum.Merge(own)
	return nil
}

// ByMachine divides a summary by the journal that Count found each verdict in.
const ByMachine = "machine"

// mergeMemory is the bytes of records that MergeLogs reads ahead, in all parts together.
const mergeMemory = 32 << 20

// MergeLogs is Log over several journals. It merges them by time, and keeps the order within each.
// It returns the number of each one's last event when it began.
func MergeLogs(parts []Part, limit int, visit func(part int, e *events.Event) error) (ends []uint64, err error) {
	ends = make([]uint64, len(parts))
	var runs runHeap
	skip := -limit
	for i := range parts {
		p := &parts[i]
		r := &run{Part: p, index: i, budget: min(mergeMemory/len(parts), 1<<20)}
		r.spans, err = ask(p.Views, func(v *view) []span {
			ends[i] = v.cursor.Seq
			return v.spans(func(z *zone) bool { return z.mayMatch(&p.Query) })
		})
		if err == nil && limit > 0 {
			if r.spans, err = p.Views.latest(r.spans, &p.Query, limit); err == nil {
				err = p.Views.read(r.spans, &p.Query, func(*events.Event, *journal.Record) error { skip++; return nil })
			}
		}
		if err != nil {
			return nil, err
		}
		if more, err := r.next(); err != nil {
			return nil, err
		} else if more {
			runs = append(runs, r)
		}
	}
	for heap.Init(&runs); len(runs) > 0; skip-- {
		r := runs[0]
		if skip <= 0 {
			if err := visit(r.index, &r.event); err != nil {
				return nil, err
			}
		}
		if more, err := r.next(); err != nil {
			return nil, err
		} else if more {
			heap.Fix(&runs, 0)
		} else {
			heap.Pop(&runs)
		}
	}
	return ends, nil
}

// A run is what is left of one part's events.
type run struct {
	*Part
	index, budget int
	event         events.Event // the next
	spans         []span       // not read yet
	records       []byte
	bounds        []int // of the records after event
}

func (r *run) next() (bool, error) {
	for len(r.bounds) < 2 {
		if len(r.spans) == 0 {
			return false, nil
		}
		if err := r.fill(); err != nil {
			return false, err
		}
	}
	record := r.records[r.bounds[0]:r.bounds[1]]
	r.bounds = r.bounds[1:]
	return true, r.event.Decode(record)
}

func (r *run) fill() error {
	r.records, r.bounds = r.records[:0], []int{0}
	var stopped uint64
	n := 0
	for ; n < len(r.spans) && stopped == 0; n++ {
		err := r.Views.read(r.spans[n:n+1], &r.Query, func(e *events.Event, rec *journal.Record) error {
			if len(r.records) > r.budget {
				stopped = e.Seq
				return journal.Stop
			}
			r.records = append(r.records, rec.Bytes...)
			r.bounds = append(r.bounds, len(r.records))
			return nil
		})
		if err != nil {
			return err
		}
	}
	if stopped != 0 {
		n--
		r.spans[n].First = stopped
	}
	r.spans = r.spans[n:]
	return nil
}

type runHeap []*run

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)   { *h = append(*h, r.(*run)) }

func (h runHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].event.Time, h[j].event.Time), h[i].index-h[j].index) < 0
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
