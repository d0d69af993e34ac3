package live

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"time"

	"wakebook/events"
	"wakebook/journal/disk"
)

// Upkeep is what hooks need to know of gc and forget.
type Upkeep struct {
	Tombstones []Tombstone
	Forgetting uint64 // the forget.started event that has no end yet, or 0
	Disowned   uint64 // the store came out of a backup, and has the content of no point before this event

	Collected events.Time // the last gc, or before any the first point
	Bytes     int64       // in packs after that gc
	PausedAt  int64       // the limit that it could not meet, or 0
	Packs     int64       // added since
	Added     int64       // their bytes
}

// Tombstone is a path that has been forgotten.
type Tombstone struct {
	Path   string // absolute
	Seq    uint64 // no earlier point holds its content
	Lifted bool   // points may capture it again
}

// Paused reports whether new content is left out of points, under the given limit on the store's size.
func (u *Upkeep) Paused(limit int64) bool { return u.PausedAt != 0 && limit <= u.PausedAt }

// Due reports whether a gc should be started, under the given limit on the store's size.
func (u *Upkeep) Due(now events.Time, limit int64) bool {
	const manyPacks = 512
	since := now.Sub(u.Collected)
	if u.PausedAt != 0 && (limit != u.PausedAt || since > time.Hour) {
		return true
	}
	return u.Forgetting != 0 || u.Collected != 0 && since > 24*time.Hour || u.Packs >= manyPacks || u.Added > limit/100 && u.Bytes+u.Added > limit
}

// Upkeep returns what is known of gc and forget, for reading only.
func (s *State) Upkeep() *Upkeep { return &s.upkeep }

// Forgotten returns the paths, relative to root, whose content as of that point has been erased.
func (s *State) Forgotten(root string, pointSeq uint64) []string {
	return s.buried(root, func(t Tombstone) bool { return t.Seq > pointSeq })
}

// Barred returns the paths, relative to root, that new points must leave out.
func (s *State) Barred(root string) []string {
	return s.buried(root, func(t Tombstone) bool { return !t.Lifted })
}

func (s *State) buried(root string, counts func(Tombstone) bool) (paths []string) {
	for _, t := range s.Upkeep().Tombstones {
		if rel, ok := events.ForgottenIn(root, t.Path); ok && counts(t) {
			paths = append(paths, rel)
		}
	}
	return paths
}

func (u *Upkeep) fold(e *events.Event) {
	switch e.Type {
	case events.TypeGCFinished:
		if done, ok := events.As[events.GCFinished](e); ok {
			u.Collected, u.Bytes, u.Packs, u.Added, u.PausedAt = e.Time, done.Bytes, 0, 0, 0
			if done.Paused {
				u.PausedAt = done.Limit
			}
		}
	case events.TypeForgetStarted:
		if started, ok := events.As[events.ForgetStarted](e); ok {
			if u.Forgetting = e.Seq; started.Path != "" {
				u.Tombstones = slices.DeleteFunc(u.Tombstones, func(t Tombstone) bool { return t.Path == started.Path })
				u.Tombstones = append(u.Tombstones, Tombstone{Path: started.Path, Seq: e.Seq})
			}
		}
	case events.TypeBackupRestored:
		u.Disowned = e.Seq
	case events.TypeForgetFinished:
		u.Forgetting = 0
	case events.TypeForgetLifted:
		lifted, _ := events.As[events.ForgetLifted](e)
		for i, t := range u.Tombstones {
			if _, ok := events.Beneath(lifted.Path, t.Path); ok {
				u.Tombstones[i].Lifted = true
			}
		}
	case events.TypeWorkspaceMoved:
		moved, _ := events.As[events.WorkspaceMoved](e)
		for _, t := range u.Tombstones {
			if rel, ok := events.ForgottenIn(moved.From, t.Path); ok {
				if t.Path = filepath.Join(e.Workspace, filepath.FromSlash(rel)); !slices.Contains(u.Tombstones, t) {
					u.Tombstones = append(u.Tombstones, t)
				}
			}
		}
	}
}

// addPoint counts a point that stored so many bytes.
func (u *Upkeep) addPoint(at events.Time, stored int64) {
	if u.Collected == 0 {
		u.Collected = at
	}
	if stored > 0 {
		u.Packs, u.Added = u.Packs+1, u.Added+stored
	}
}

func (u *Upkeep) append(b []byte) []byte {
	for _, n := range [...]int64{int64(u.Forgetting), int64(u.Disowned), int64(u.Collected), u.Bytes, u.PausedAt, u.Packs, u.Added} {
		b = binary.AppendVarint(b, n)
	}
	b = binary.AppendUvarint(b, uint64(len(u.Tombstones)))
	for _, t := range u.Tombstones {
		b = append(binary.AppendUvarint(disk.AppendText(b, t.Path), t.Seq), 0)
		if t.Lifted {
			b[len(b)-1] = 1
		}
	}
	return b
}

func (u *Upkeep) read(f *disk.Fields) {
	u.Forgetting, u.Disowned, u.Collected = uint64(f.Int()), uint64(f.Int()), events.Time(f.Int())
	u.Bytes, u.PausedAt, u.Packs, u.Added = f.Int(), f.Int(), f.Int(), f.Int()
	for range f.Count() {
		u.Tombstones = append(u.Tombstones, Tombstone{Path: string(f.Text()), Seq: f.Uint(), Lifted: f.Uint() != 0})
	}
}
