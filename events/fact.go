package events

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
)

// Fact names something that both a hook and a host's log can tell of, so that it is recorded once.
type Fact [16]byte

// fact hashes what sets a fact apart within one agent's work.
func (o Origin) fact(kind byte, name string, n int64) Fact {
	var scratch [256]byte
	b := binary.AppendVarint(append(scratch[:0], kind), n)
	for _, text := range [...]string{o.Host, o.Session, o.Subagent, name} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(b)
	return Fact(sum[:])
}

// StartFact names the start of a session or subagent.
func (o Origin) StartFact() Fact { return o.fact('s', "", 0) }

// The facts below have two names each. A hook has no clock in common with the
// log, and gives the time 0. The log gives its own time, as an ID may come twice.

// CallFact names a call. The "#N" that tells two open calls with one ID apart is not in the host's log.
func (o Origin) CallFact(at Time) Fact {
	id, _, _ := strings.Cut(o.Call, "#")
	return o.fact('c', id, int64(at))
}

// CompactionFact names a compaction.
func (o Origin) CompactionFact(at Time) Fact { return o.fact('k', "", int64(at)) }

// LoadFact names a receipt.
func (o Origin) LoadFact(load *InstructionLoaded, at Time) Fact {
	switch inferred := load.Evidence == EvidenceInferred; {
	case at == 0 && load.HostSeq != nil && !inferred:
		return o.fact('n', load.Path, *load.HostSeq)
	case at != 0 && inferred && (load.Reason == "" || load.Reason == ReasonUnmatched): // merged text may suggest other files on another day
		return o.fact('l', "", int64(at))
	case at != 0:
		return o.fact('l', load.Action+" "+load.Path, int64(at))
	}
	return o.fact('l', load.Path, 0)
}

// FactOf returns the fact that e tells of, if a host's log may tell of it too.
func FactOf(e *Event) (Fact, bool) {
	var at Time
	if Imported(e) {
		at = e.Time
	}
	switch e.Type {
	case TypeSessionStarted, TypeSubagentStarted, TypeSessionImported:
		return e.StartFact(), true
	case TypeCallJudged, TypeCallFinished, TypeCallImported, TypeCallAmended:
		return e.CallFact(at), e.Session != ""
	case TypeSessionCompacted:
		return e.CompactionFact(at), true
	case TypeInstructionLoaded:
		load, ok := As[InstructionLoaded](e)
		return e.LoadFact(&load, at), ok
	}
	return Fact{}, false
}
