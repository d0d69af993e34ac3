package team

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"wakebook/commands/policy"
	"wakebook/journal"
)

// DefaultSilence is how long a machine may send nothing before it counts as silent.
const DefaultSilence = 24 * time.Hour

// Machine is how one machine stands.
type Machine struct {
	Name      string    `json:"machine"`
	State     string    `json:"state"` // its gravest problem, or else Silent, Behind or OK
	Key       string    `json:"key"`
	Events    uint64    `json:"events"` // in the mirror
	Sealed    uint64    `json:"sealed"`
	Lag       uint64    `json:"lag"` // events that it is known to have, and the mirror has not
	LastHeard time.Time `json:"lastHeard,omitzero"`
	Silent    bool      `json:"silent"`
	Problems  []Problem `json:"problems"`
}

// Machines returns how each machine stood at the last pull. It uses no network.
func Machines(j *journal.Journal, silence time.Duration) ([]Machine, error) {
	names, err := heardOf(j)
	var at cursor
	_ = load(cursorPath(j), &at) // a pull, and Look, say what is wrong with it
	names = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(at.Unread)))))
	all, owners := make([]Machine, len(names)), map[string]string{}
	for i, name := range names {
		s, err := loadState(j, name)
		problem, unread := at.Unread[name]
		if hasCode(err, CodeDamaged) && !unread {
			s = state{Problems: []Problem{{Kind: Damaged, Detail: err.Error(), Time: time.Now().UTC()}}}
		} else if err != nil && !unread {
			return nil, err
		}
		m := &all[i]
		*m = Machine{Name: name, Key: s.Key, Events: s.Events, Sealed: s.Sealed, Problems: s.open()}
		if unread {
			m.Problems = append(m.Problems, problem)
		}
		origin, _, _ := strings.Cut(s.Key, "+") // which a store keeps when it has to make a new key
		if other := owners[origin]; other != "" && origin != "" {
			m.Problems = append(m.Problems, Problem{Kind: Duplicate, Time: s.Heard, Detail: "it is the same store as " + other + ", so events may count twice"})
		}
		owners[origin] = name
		sortProblems(m.Problems)
		m.hear(s.AsOf, s.Heard, silence)
	}
	return all, err
}

// hear takes in that the machine had so many events at a time.
func (m *Machine) hear(events uint64, at time.Time, silence time.Duration) {
	if m.Lag = max(m.Lag, events-min(events, m.Events)); at.After(m.LastHeard) {
		m.LastHeard = at.UTC()
	}
	switch m.Silent = time.Since(m.LastHeard) > silence; {
	case len(m.Problems) > 0:
		m.State = m.Problems[0].Kind
	case m.Silent:
		m.State = Silent
	case m.Lag > 0:
		m.State = Behind
	default:
		m.State = OK
	}
}

// Status is how the team stands, as seen from this machine. What only the server knows is nil without it.
type Status struct {
	Configured  bool      `json:"configured"`
	Server      string    `json:"server,omitempty"`
	ServerError string    `json:"serverError,omitempty"`
	LastPull    time.Time `json:"lastPull,omitzero"`
	Unpulled    *uint64   `json:"unpulled,omitempty"` // messages, at most
	Self        struct {
		Machine  string  `json:"machine"`
		Events   uint64  `json:"events"`
		Unpushed *uint64 `json:"unpushed,omitempty"`
	} `json:"self"`
	Machines []Machine `json:"machines"`

	// Unanswered is why the server could not be asked.
	Unanswered error `json:"-"`
}

// Look returns the status. If online, it asks the server for what is newer than the mirrors. It changes nothing.
func Look(ctx context.Context, j *journal.Journal, s policy.Team, silence time.Duration, online bool) (*Status, error) {
	st := &Status{Configured: s.Server != "", Server: ServerName(s)}
	var at cursor
	err := load(cursorPath(j), &at)
	if err == nil {
		st.Machines, err = Machines(j, silence)
	}
	if err != nil {
		return nil, err
	}
	st.Self.Machine, _ = Name(j, s) // asking the server says what is wrong
	st.Self.Events, st.LastPull = j.Reader().Acknowledged(), at.Pulled
	if !online || !st.Configured {
		return st, nil
	}
	c, err := newClient(j, s)
	if err == nil {
		defer c.close()
		err = c.look(ctx, j, st, &at, silence)
	}
	if st.Unanswered = err; err != nil {
		st.ServerError = err.Error()
	}
	return st, nil
}

func (c *client) look(ctx context.Context, j *journal.Journal, st *Status, at *cursor, silence time.Duration) error {
	if err := c.connect(); err != nil {
		return err
	}
	if found, err := c.find(ctx); err != nil {
		return err
	} else if !found {
		st.Self.Unpushed, st.Unpulled = &st.Self.Events, new(uint64)
		return nil
	}
	keys, err := j.PublicKeys()
	if err != nil {
		return err
	}
	unpushed := st.Self.Events
	if len(keys) > 0 {
		own, err := c.latest(ctx, laneOf(c.machine, keys[len(keys)-1]).pages())
		if err != nil {
			return err
		}
		if own.message != nil {
			unpushed -= min(own.Last, unpushed)
		}
	}
	st.Self.Unpushed = &unpushed
	state := c.stream.CachedInfo().State
	if st.Unpulled = &state.Msgs; at.Seq == 0 {
		return nil
	}
	if holds, err := c.holds(ctx, at); err != nil {
		return err
	} else if holds {
		st.Unpulled = new(min(state.LastSeq-at.Seq, state.Msgs))
	}
	for i := 0; i < len(st.Machines) && *st.Unpulled > 0; i++ {
		m := &st.Machines[i]
		if m.Key == "" {
			continue
		}
		latest, err := c.latest(ctx, laneOf(m.Name, m.Key).pages())
		if err != nil {
			return err
		}
		if latest.message != nil && latest.Key == m.Key {
			m.hear(latest.AsOf, latest.time, silence)
		}
	}
	return nil
}

// KeyID returns the short form of the pinned key, as the machine's subjects have it.
func (m *Machine) KeyID() string { return journal.KeyID(m.Key) }
