package record

import (
	"os"
	"slices"
	"strings"

	"wakebook/commands/effects"
	"wakebook/commands/points"
	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections/live"
	"wakebook/receipts"
)

// Scribe puts past calls and receipts into the words that a hook would have
// recorded. It judges and appends nothing, and is not safe for concurrent use.
type Scribe struct {
	rec     Recorder
	secrets []string
	places  map[[2]string]string // by workspace and path; most sessions load the same few files
}

// NewScribe returns a scribe for the store of j, whose tombstones are in state.
func NewScribe(j *journal.Journal, state *live.State, settings policy.Settings) *Scribe {
	// Few variables hold a secret, and finding those once saves doing so for every text.
	secrets := slices.DeleteFunc(append(os.Environ(), ""), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return events.RedactValues(value, []string{entry}) == value
	})
	return &Scribe{rec: Recorder{keeper: &points.Keeper{Journal: j}, state: state, settings: settings, past: true}, secrets: secrets, places: map[[2]string]string{}}
}

func (s *Scribe) at(workspace, dir string) *Recorder {
	s.rec.origin.Workspace, s.rec.cwd, s.rec.secrets = workspace, dir, s.secrets
	return &s.rec
}

// Call returns what is kept of a call that ran in dir.
func (s *Scribe) Call(workspace, dir string, c *receipts.Call) events.CallImported {
	rec, call := s.at(workspace, dir), effectsCall(c)
	d, _ := rec.describe(call, effects.Analyze(call, rec.env()))
	return events.CallImported{
		Tool: d.Tool, Kind: d.Kind, Cwd: d.Cwd, Preview: d.Preview, Exact: d.Exact,
		Command: d.Command, CommandHash: d.CommandHash, Paths: d.Paths, Reads: d.Reads,
	}
}

// Receipt returns what is kept of a load.
func (s *Scribe) Receipt(workspace string, load events.InstructionLoaded) events.InstructionLoaded {
	const maxPlaces = 1024
	rec := s.at(workspace, "")
	place, known := s.places[[2]string{workspace, load.Path}]
	if !known {
		if place = rec.placeOf(load.Path); len(s.places) < maxPlaces && len(load.Path) <= maxLoadText {
			s.places[[2]string{workspace, strings.Clone(load.Path)}] = strings.Clone(place)
		}
	}
	return rec.receiptAt(load, place)
}
