package main

import (
	"fmt"
	"path/filepath"
	"time"

	"wakebook/events"
	"wakebook/journal"
)

// The shape of a made-up history. A million events are then about 2,500 sessions in 170 days.
const (
	historyWorkspaces = 8
	historyFiles      = 100
	sessionEvents     = 400
	eventGap          = 15 * time.Second
)

func historyFile(n int) string { return fmt.Sprintf("file-%02d.go", n%historyFiles) }

// An agentHistory writes the events that hooks would have, which would take them an hour.
type agentHistory struct {
	*generator
	seq    uint64
	at     time.Time
	batch  []*events.Event
	points map[string]uint64 // the latest of each workspace
}

// writeAgentHistory adds at least n events that end about now, and returns the first session's ID.
// The first workspace is root. A third of the calls change a file, and one in fifty is asked about.
func writeAgentHistory(s store, root string, n int) (first string) {
	j, err := journal.Open(string(s))
	must(err)
	h := &agentHistory{generator: newGenerator(), seq: j.Reader().Acknowledged(), points: map[string]uint64{}}
	h.at = time.Now().Add(-time.Duration(n+2*sessionEvents) * eventGap)
	for i, end := 0, h.seq+uint64(n); h.seq < end; i++ {
		origin := events.Origin{Workspace: root, Host: "claude-code", Session: h.uuid()}
		if other := i % historyWorkspaces; other > 0 {
			origin.Workspace = filepath.Join(filepath.Dir(root), h.words[other])
		}
		if h.session(origin); i == 0 {
			first = origin.Session
		}
		if len(h.batch) > 10_000 || h.seq >= end {
			must(j.Append(h.batch...))
			h.batch = h.batch[:0]
		}
	}
	return first
}

func (h *agentHistory) add(origin events.Origin, payload events.Payload) {
	e := events.New(origin, payload)
	h.seq, h.at = h.seq+1, h.at.Add(eventGap)
	e.Time = events.TimeOf(h.at)
	must(e.ID.SetTime(uint64(h.at.UnixMilli())))
	h.batch = append(h.batch, e)
}

func (h *agentHistory) point(origin events.Origin, reason string, changes ...events.Entry) {
	p := events.PointTaken{List: changes, PointInfo: events.PointInfo{Reason: reason, Parent: h.points[origin.Workspace], Whole: true, Files: historyFiles, Changed: len(changes)}}
	if p.Full = p.Parent == 0; p.Full {
		p.List = []events.Entry{{Path: ".", State: events.State{Kind: events.Dir, Mode: 0o700}}}
		for i := range historyFiles {
			p.List = append(p.List, events.Entry{Path: historyFile(i), State: h.version()})
		}
	}
	p.Entries = len(p.List)
	h.add(origin, p)
	h.points[origin.Workspace] = h.seq
}

// version returns the state of a file whose content has since expired.
func (h *agentHistory) version() events.State {
	state := events.State{Kind: events.File, Mode: 0o600, Size: h.Int64N(9000), Mtime: h.at.UnixNano()}
	copy(state.Hash[:], h.uuid())
	return state
}

func (h *agentHistory) session(origin events.Origin) {
	end := h.seq + sessionEvents
	h.add(origin, events.SessionStarted{Source: "startup"})
	h.add(origin, events.InstructionLoaded{Path: filepath.Join(origin.Workspace, "CLAUDE.md"), Action: events.ActionSet, Evidence: events.EvidenceReported, Digest: events.InstructionDigest(nil)})
	h.point(origin, events.SessionStart)
	for h.seq < end {
		h.add(origin, events.TurnStarted{})
		for range 10 {
			h.call(origin)
		}
		h.add(origin, events.TurnEnded{})
	}
	h.add(origin, events.SessionEnded{})
}

func (h *agentHistory) call(origin events.Origin) {
	origin.Call = "toolu_" + h.uuid()[:13]
	call := events.CallJudged{Decision: events.Allowed, Tool: "Bash", Kind: "bash", Preview: h.newCall(0).Preview, CommandHash: []byte(origin.Call)}
	done, file := events.CallFinished{Outcome: events.Succeeded, Tool: call.Tool, DurationMs: h.Int64N(3000)}, historyFile(h.IntN(historyFiles))
	switch share := h.IntN(150); {
	case share < 50:
		call.Paths, call.Claims = []string{file}, []events.Claim{{Root: origin.Workspace, Paths: []string{file}, Bounded: true}}
	case share < 53:
		call.Decision, call.Findings, call.Reasons = events.ApprovalRequested, []string{"git-force-push"}, []string{"git push would overwrite commits on the remote"}
		done.Answer = events.ApprovedDispatch
	}
	if h.add(origin, call); call.Claims != nil {
		h.point(origin, events.AfterCall, events.Entry{
			Path: file, State: h.version(), Op: events.Modified, Was: new(h.version()), Attribution: events.ByCall, Session: origin.Session, Call: origin.Call,
		})
	}
	h.add(origin, done)
}
