package projections

import (
	"fmt"
	"slices"
	"testing"

	"wakebook/events"
)

// work adds events that touch every table that a query about the past reads. Call IDs are sometimes used again.
func (h *sample) work(n int) {
	from := len(h.events)
	for range n {
		e, seq := h.event(), uint64(len(h.events)+1)
		e.Call = fmt.Sprint("call-", seq/8-uint64(h.IntN(50)/49*h.IntN(200)))
		path := pick(h.Rand, "a", "a/b", "a/c", "ab", "\xff\xff")
		var payload events.Payload
		switch share := h.IntN(200); {
		case share < 10:
			payload = events.CallJudged{Decision: events.Allowed, Preview: fmt.Sprint("git ", seq), Claims: []events.Claim{{Root: e.Workspace}}}
		case share < 20 && e.Session != "":
			entry := events.Entry{Path: path, Op: events.Created, Attribution: events.ByCall, Session: e.Session, Call: e.Call, State: events.State{Kind: events.File}}
			payload = events.PointTaken{PointInfo: events.PointInfo{Reason: events.AfterCall, Head: pick(h.Rand, "one", "two")}, List: []events.Entry{entry}}
		case share == 20:
			first := h.Uint64N(seq)
			payload = events.PointsExpired{Ranges: []events.SeqRange{{First: first, Last: first + h.Uint64N(300)}}, Reason: pick(h.Rand, "", events.DroppedByBackup)}
		case share == 21:
			payload = events.HygieneListed{Artifacts: []events.Artifact{{Path: path, Size: int64(seq)}}}
		case share == 23:
			payload = events.InstructionLoaded{Path: path}
		case share == 22:
			e.Session, payload = fmt.Sprint("session-", seq), events.SessionStarted{}
		}
		if payload != nil {
			e.Type, e.Data = payload.EventType(), events.Marshal(payload)
		}
		h.events = append(h.events, e)
	}
	check(h.j.Append(h.events[from:]...))
}

func (h *sample) move(from, to string) {
	h.events = append(h.events, events.New(events.Origin{Workspace: to}, events.WorkspaceMoved{From: from}))
	check(h.j.Append(h.events[len(h.events)-1]))
}

// pastAnswers is what the verbs that take --at ask.
func pastAnswers(s *Store, root string) []any {
	points := must(s.Points(Filter{Workspace: root}, 0))
	return []any{
		must(s.Status(root)), points, must(s.Former(root)), must(s.Catalog(root)), must(s.Why(root, "a", nil, 5)),
		must(s.Receipts("s1")), must(s.ReceiptsOfFile("a")), must(s.Summary(AuditQuery{By: "workspace"})), must(s.CallsAround(points[max(len(points)-5, 0):])),
	}
}

func TestThePastEqualsAReplay(t *testing.T) {
	t.Parallel()
	h := newSample(t, 11)
	s, replayed := Open(h.j), Open(h.j)
	defer s.Close()
	defer replayed.Close()
	h.work(3000)
	h.move(workspaces[1], workspaces[0])
	for range 5 { // so that an epoch is saved in several steps
		h.work(2800)
		must(s.Status(""))
	}
	recalled := 0
	for i, seq := range []uint64{0, 2000, epochSize - 1, epochSize, epochSize + 1, 12_345, 2*epochSize - 1, 2 * epochSize, 16_900, 17_001} {
		s.Rewind(seq)
		replayed.Rewind(seq)
		replayed.replaying = true
		root := workspaces[i%2]
		wantSame(t, fmt.Sprint("as of event ", seq), pastAnswers(s, root), pastAnswers(replayed, root))
		if !s.replaying {
			recalled++
		}
		if seq == 12_345 { // these need a replay
			wantSame(t, "by a replay", []any{must(s.Sessions()), must(s.CatalogWithProvenance(root))}, []any{must(replayed.Sessions()), must(replayed.CatalogWithProvenance(root))})
		}
	}
	if recalled < 5 {
		t.Errorf("only %d moments were answered without a replay", recalled)
	}
}

func TestPointsAndChangesEqualAModel(t *testing.T) {
	h := newSample(t, 12)
	h.work(2500)
	h.move(workspaces[1], workspaces[0])
	h.work(1500)
	s := Open(h.j)
	var all []Point
	for _, e := range h.events {
		if p, ok := PointOf(e); ok {
			all = append(all, p)
		}
		expired, _ := events.As[events.PointsExpired](e)
		moved, _ := events.As[events.WorkspaceMoved](e)
		for i := range all {
			if p := &all[i]; p.Workspace == moved.From {
				p.Workspace = e.Workspace
			} else if p.Workspace == e.Workspace && among(expired.Ranges, p.Seq) {
				p.Expired, p.Unavailable = true, p.Unavailable || expired.Reason == events.DroppedByBackup
			}
		}
	}
	for range 40 {
		f, limit := h.filter(), pick(h.Rand, 0, 1, 9)
		f.Workspace = pick(h.Rand, workspaces...)
		want := slices.DeleteFunc(slices.Clone(all), func(p Point) bool { return !f.within(p.Time) || !f.takes(p.Workspace, p.Host, p.Session) })
		if limit > 0 {
			want = want[max(len(want)-limit, 0):]
		}
		wantSame(t, fmt.Sprintf("with %+v", f), []any{fmt.Sprint(must(s.Points(f, limit)))}, []any{fmt.Sprint(want)})
	}
	for _, path := range []string{".", "a", "\xff\xff"} {
		whole := must(s.Why(workspaces[0], path, nil, 0))
		for _, limit := range []int{1, 2, 17} {
			wantSame(t, fmt.Sprint("the latest ", limit, " of ", path), []any{must(s.Why(workspaces[0], path, nil, limit))}, []any{whole[:min(limit, len(whole))]})
		}
	}
}
