package team

import (
	"context"
	"os"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

func unknownMachine(name string) error {
	return fail(CodeNotFound, `"wakebook team status" lists the machines`, "no machine %q", name)
}

// Dismiss returns a machine's recorded problems, and with confirm marks them as seen. One that happens again is reported again.
func Dismiss(j *journal.Journal, machine string, confirm bool) ([]Problem, error) {
	if _, err := os.Stat(statePath(j, machine)); err != nil {
		return nil, unknownMachine(machine)
	}
	unlock, err := lockMirrors(j)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := loadState(j, machine)
	seen := slices.DeleteFunc(s.open(), func(p Problem) bool { return p.Kind == Gap }) // which only its events can end
	if err != nil || !confirm || len(seen) == 0 {
		return seen, err
	}
	record := events.TeamDismissed{Machine: machine}
	for _, p := range seen {
		if record.Problems = append(record.Problems, p.Kind); p.Time.After(s.Dismissed) {
			s.Dismissed = p.Time
		}
	}
	if err := j.Append(events.New(events.Origin{}, record)); err != nil {
		return nil, err
	}
	return seen, save(statePath(j, machine), &s)
}

// Dropped is what Drop removed, or would.
type Dropped struct {
	Machine  string `json:"machine"`
	Events   uint64 `json:"events"`   // in the mirror
	Messages uint64 `json:"messages"` // in the stream
	Applied  bool   `json:"applied"`
}

// Drop removes a machine's messages from the stream, and its mirror from this store. Whoever pushes under the name next is pinned anew.
func Drop(ctx context.Context, j *journal.Journal, s policy.Team, machine string, confirm bool) (Dropped, error) {
	done := Dropped{Machine: machine, Applied: confirm}
	c, err := newClient(j, s)
	if err != nil {
		return done, err
	}
	defer c.close()
	if confirm {
		unlock, err := lockMirrors(j)
		if err != nil {
			return done, err
		}
		defer unlock()
	}
	record, dir := events.TeamDropped{Machine: machine}, mirrorDir(j, machine)
	if mirror, err := journal.Open(dir); err == nil && mirror.IsMirror() {
		seal, _ := mirror.LatestSeal() // a mirror that is damaged can be dropped too
		record.Key, _ = mirror.SignerOf(seal)
		record.Seal, done.Events = seal.Text, mirror.Reader().Acknowledged()
	}
	err = c.persist(ctx, func() error {
		if found, err := c.find(ctx); !found {
			return err
		}
		counts, err := c.count(ctx, machineSubjects(machine))
		for _, n := range counts {
			done.Messages += n
		}
		return err
	})
	if _, missing := os.Stat(dir); err == nil && missing != nil && done.Messages == 0 {
		err = unknownMachine(machine)
	}
	if err != nil || !confirm {
		return done, err
	}
	if err := j.Append(events.New(events.Origin{}, record)); err != nil {
		return done, err
	}
	if done.Messages > 0 {
		err = c.persist(ctx, func() error {
			return c.call(ctx, patience, func(ctx context.Context) error {
				return c.stream.Purge(ctx, jetstream.WithPurgeSubject(machineSubjects(machine)))
			})
		})
	}
	if err != nil {
		return done, err
	}
	// Renamed first, so that no query and no pull meets half a mirror.
	gone := j.Path("team", "dropped"+disk.TempSuffix)
	if err := disk.RemoveAll(gone); err != nil {
		return done, err
	}
	if err := disk.Rename(dir, gone); err != nil && !os.IsNotExist(err) {
		return done, err
	}
	return done, disk.RemoveAll(gone)
}
