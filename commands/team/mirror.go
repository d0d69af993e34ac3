package team

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"wakebook/journal"
)

// mirrorPrefix keeps a name such as "con" usable on Windows.
const mirrorPrefix = "mirror-"

func mirrorDir(j *journal.Journal, machine string) string {
	return j.Path("team", mirrorPrefix+machine)
}

// heardOf returns, in order, every name under which something was pulled.
func heardOf(j *journal.Journal) (names []string, err error) {
	entries, err := os.ReadDir(j.Path("team"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry.Name(), mirrorPrefix); ok && entry.IsDir() {
			names = append(names, name)
		}
	}
	return names, err
}

// A Mirror is the read-only copy of one machine's journal.
type Mirror struct {
	Machine string
	Journal *journal.Journal
}

// Mirrors returns the mirrors in the store, in order of name, or just those of some machines. It uses no network.
func Mirrors(j *journal.Journal, only ...string) (all []Mirror, err error) {
	names, err := heardOf(j)
	for _, name := range names {
		if len(only) > 0 && !slices.Contains(only, name) {
			continue
		}
		mirror, err := journal.Open(mirrorDir(j, name))
		if err != nil {
			return nil, err
		}
		if mirror.IsMirror() {
			all = append(all, Mirror{name, mirror})
		}
	}
	return all, err
}

// Kinds of problem, and with them the states of a machine.
const (
	Fork      = "fork"      // its history is not the one that it published before
	Impostor  = "impostor"  // another key has published under its name
	Forged    = "forged"    // a message under its name is malformed, or not signed
	Duplicate = "duplicate" // another name has its journal
	Damaged   = "damaged"   // it has lost events of its own
	Gap       = "gap"       // the stream lacks some of its events
	Silent    = "silent"
	Behind    = "behind"
	OK        = "ok"
)

// A Problem is something found about a machine that a person should see.
type Problem struct {
	Kind   string    `json:"kind"`
	Detail string    `json:"detail"`
	Time   time.Time `json:"time"`            // when the server stored the latest message that showed it
	Seals  []string  `json:"seals,omitempty"` // of a fork: the mirror's seal, and the one that contradicts it
}

// maxProblems bounds what is kept for one machine. One of each kind is kept in any case.
const maxProblems = 20

// state is what is known of a machine beside its mirror. It is saved after the mirror, and before the cursor.
type state struct {
	Format    int       `json:"format"`
	Key       string    `json:"key,omitempty"`
	Events    uint64    `json:"events"`
	Sealed    uint64    `json:"sealed"`
	Seen      uint64    `json:"seen"` // the last event in any message, even beyond a gap
	AsOf      uint64    `json:"asOf"` // the most that its journal is known to have had
	Heard     time.Time `json:"heard"`
	Next      uint64    `json:"next"` // the event that would continue its latest message
	Resent    editions  `json:"resent,omitempty"`
	Problems  []Problem `json:"problems,omitempty"`
	Dismissed time.Time `json:"dismissed,omitzero"` // problems up to then have been seen
}

func statePath(j *journal.Journal, machine string) string {
	return j.Path("team", mirrorPrefix+machine, "state.json")
}

func loadState(j *journal.Journal, machine string) (s state, err error) {
	err = load(statePath(j, machine), &s)
	if s.Format = fileFormat; s.Resent == nil {
		s.Resent = editions{}
	}
	return s, err
}

// note records a problem, and reports whether it is news. Only the first fork is kept, for all that follows differs too.
func (s *state) note(p Problem) bool {
	at := slices.IndexFunc(s.Problems, func(old Problem) bool {
		return old.Kind == p.Kind && (old.Detail == p.Detail || p.Kind == Fork || len(s.Problems) >= maxProblems)
	})
	if at < 0 {
		s.Problems = append(s.Problems, p)
		return true
	}
	old := &s.Problems[at]
	news := !old.Time.After(s.Dismissed) && p.Time.After(s.Dismissed)
	if p.Time.After(old.Time) {
		old.Time = p.Time
	}
	return news
}

func (s *state) forked() bool {
	return slices.ContainsFunc(s.Problems, func(p Problem) bool { return p.Kind == Fork })
}

// open returns the problems that nobody has dismissed.
func (s *state) open() []Problem {
	open := slices.DeleteFunc(append([]Problem{}, s.Problems...), func(p Problem) bool { return !p.Time.After(s.Dismissed) })
	if s.Seen > s.Events && !s.forked() {
		open = append(open, Problem{Kind: Gap, Time: s.Heard, Detail: fmt.Sprintf("the stream lacks event %d, so %d events are not mirrored", s.Events+1, s.Seen-s.Events)})
	}
	return open
}

func sortProblems(problems []Problem) {
	order := []string{Fork, Impostor, Forged, Duplicate, Damaged, Gap}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)) })
}
