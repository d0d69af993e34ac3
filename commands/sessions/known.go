package sessions

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"

	"wakebook/events"
	"wakebook/journal"
)

// knowledge is what the journal has of one fact.
type knowledge uint8

const (
	told     knowledge = 1 << iota // it has an event that describes the fact
	ended                          // and how the call ended
	exited                         // and its exit code
	refused                        // and that it did not run
	resumed                        // hooks first heard of the session when it was resumed
	complete = told | ended | exited | refused
)

// ofResult returns what a call's result adds.
func ofResult(outcome string, exitCode *int) (k knowledge) {
	switch outcome {
	case "", events.Abandoned:
	case events.Denied:
		k = ended | refused
	case events.Ran:
	default:
		k = ended
	}
	if exitCode != nil {
		k |= exited
	}
	return k
}

// known is what the journal has that a log could repeat. It is safe for concurrent use once loaded.
type known struct {
	mu       sync.Mutex
	facts    map[uint64]knowledge
	inferred map[uint64][]heldFile // by agent: what it has, where its host does not report removals

	// These do not change during an import.
	hooked     map[uint64][]events.Time // when hooks recorded each receipt or compaction
	workspaces map[string]string        // by session
	read       map[string]events.TranscriptRead
	forgotten  map[events.Hash]bool
}

// short keeps half of a fact's name. Among ten million facts, two agree in one store of 300,000.
func short(f events.Fact) uint64 { return binary.LittleEndian.Uint64(f[:]) }

func loadKnown(j *journal.Journal) (*known, error) {
	k := &known{
		facts: map[uint64]knowledge{}, inferred: map[uint64][]heldFile{}, hooked: map[uint64][]events.Time{}, workspaces: map[string]string{},
		read: map[string]events.TranscriptRead{}, forgotten: map[events.Hash]bool{},
	}
	var verdict events.Verdict
	return k, j.Reader().After(journal.Cursor{}, func(e *events.Event, _ *journal.Record) error {
		k.fold(e, &verdict)
		return nil
	})
}

func (k *known) fold(e *events.Event, verdict *events.Verdict) {
	switch e.Type {
	case events.TypeForgetStarted:
		started, _ := events.As[events.ForgetStarted](e)
		k.forgotten[started.Session] = true
	case events.TypeEventErased:
		if erased, _ := events.As[events.EventErased](e); len(erased.Fact) == len(events.Fact{}) {
			k.facts[short(events.Fact(erased.Fact))] |= complete
		}
	case events.TypeTranscriptRead:
		if read, ok := events.As[events.TranscriptRead](e); ok {
			k.read[read.File] = read
		}
	}
	if e.Session == "" {
		return
	}
	if e.Workspace != "" && k.workspaces[e.Session] == "" {
		k.workspaces[e.Session] = e.Workspace
	}
	fact, ok := events.FactOf(e)
	if !ok {
		return
	}
	key, has := short(fact), told
	switch e.Type {
	case events.TypeSessionStarted:
		if started, _ := events.As[events.SessionStarted](e); started.Source == "resume" && k.facts[key] == 0 {
			has |= resumed
		}
	case events.TypeCallJudged:
		if verdict.Read(e) && !(events.CallJudged{Decision: string(verdict.Decision)}).Runs() {
			has = complete
		}
	case events.TypeCallFinished:
		done, _ := events.As[events.CallFinished](e)
		has = ofResult(done.Outcome, done.ExitCode)
	case events.TypeCallImported, events.TypeCallAmended:
		var result events.CallResult
		_ = events.Unmarshal(e.Data, &result) // both have its keys; one that cannot be read tells no result
		has |= ofResult(result.Outcome, result.ExitCode)
	case events.TypeInstructionLoaded, events.TypeSessionCompacted:
		load, isLoad := events.As[events.InstructionLoaded](e)
		if k.track(e.Origin, e.Time, &load); events.Imported(e) {
			break
		}
		if k.hooked[key] = append(k.hooked[key], e.Time); isLoad {
			key := short(scopeFact(e.Origin, load.Scope))
			k.facts[key], k.hooked[key] = told, append(k.hooked[key], e.Time)
		}
	}
	k.facts[key] |= has
}

// scopeFact names any receipt that a hook recorded in a scope, for one whose path is only a guess.
func scopeFact(o events.Origin, scope string) events.Fact {
	return o.LoadFact(&events.InstructionLoaded{Path: "\x00" + scope}, 0)
}

// claim adds to what is known of a fact, and returns what was known of it under that name or under a hook's.
func (k *known) claim(own, hooks events.Fact, has knowledge) knowledge {
	k.mu.Lock()
	defer k.mu.Unlock()
	had := k.facts[short(own)] | k.facts[short(hooks)]
	if has&^had != 0 {
		k.facts[short(own)] |= has
	}
	return had
}

func (k *known) of(f events.Fact) knowledge { return k.claim(f, f, 0) }

// sameMoment is how far a hook's clock may be from the log's for one load.
const sameMoment = 2 * time.Minute

// heard reports whether a hook recorded a load or a compaction that the log has at
// a time. Neither side names one, so it is a matter of when. A first load needs
// no such match in a session that hooks followed from its start.
func (k *known) heard(o events.Origin, fact events.Fact, at events.Time, first bool) bool {
	if k.of(fact) == 0 {
		return false
	}
	times := k.hooked[short(fact)]
	return len(times) == 0 || first && k.of(o.StartFact())&resumed == 0 ||
		slices.ContainsFunc(times, func(t events.Time) bool { return t.Sub(at).Abs() <= sameMoment })
}

// newLoads returns the receipts of one record that the journal lacks, and from then on knows them.
// again says that they replace earlier ones, so that none is a first load.
func (k *known) newLoads(o events.Origin, at events.Time, loads []events.InstructionLoaded, again bool) (news []events.InstructionLoaded) {
	claimed := map[events.Fact]bool{}
	for _, load := range loads {
		hooks := o.LoadFact(&load, 0)
		if load.Reason == events.ReasonUnmatched {
			hooks = scopeFact(o, load.Scope)
		}
		numbered := load.HostSeq != nil && load.Evidence == events.EvidenceReported
		if numbered && k.of(hooks) != 0 || load.Action != events.ActionRemove && k.heard(o, hooks, at, load.Action == events.ActionSet && !again) {
			continue
		}
		if own := o.LoadFact(&load, at); claimed[own] || k.claim(own, own, told) == 0 {
			claimed[own], news = true, append(news, load)
		}
	}
	return news
}

// heldFile is an inferred receipt that no later one has removed.
type heldFile struct {
	path, file, scope string
	since             events.Time
}

// track notes what a receipt does to the files that its agent has.
func (k *known) track(o events.Origin, at events.Time, load *events.InstructionLoaded) {
	if load.Evidence != events.EvidenceInferred {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	agent := short(o.StartFact())
	k.inferred[agent] = slices.DeleteFunc(k.inferred[agent], func(f heldFile) bool { return f.path == load.Path })
	if load.Action != events.ActionRemove {
		k.inferred[agent] = append(k.inferred[agent], heldFile{strings.Clone(load.Path), load.File, load.Scope, at})
	}
}

// gone returns a removal for each file that an agent had before a time, and that a whole list of then lacks.
func (k *known) gone(o events.Origin, at events.Time, whole []events.InstructionLoaded) (removals []events.InstructionLoaded) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, f := range k.inferred[short(o.StartFact())] {
		// Text that matches no file may be of any in its scope.
		stays := func(load events.InstructionLoaded) bool {
			return load.Path == f.path || load.Scope == f.scope && load.Reason == events.ReasonUnmatched
		}
		if f.since < at && !slices.ContainsFunc(whole, stays) {
			removal := events.InstructionLoaded{Imported: true, Path: f.path, File: f.file, Scope: f.scope, Action: events.ActionRemove, Evidence: events.EvidenceInferred}
			if len(whole) > 0 {
				removal.HostSeq = whole[0].HostSeq
			}
			removals = append(removals, removal)
		}
	}
	return removals
}
