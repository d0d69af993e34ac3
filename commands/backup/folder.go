package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// A backup's name has its time and a tag for its store, so that several stores can share a folder.
const (
	prefix     = "wakebook-backup-"
	timeLayout = "20060102T150405.000Z"
	extension  = ".zip"
)

// identity tells one store's backups from another's. The origin alone would not do: a store that
// was restored on another machine shares that with the one it came from, but signs with a key of its own.
type identity struct {
	origin string
	tag    string // the ID of the signing key
}

// identify returns the zero identity before a store's first seal.
func identify(j *journal.Journal) identity {
	keys, _ := j.PublicKeys() // a seal says what is wrong with them
	if len(keys) == 0 {
		return identity{}
	}
	origin, rest, _ := strings.Cut(keys[len(keys)-1], "+")
	tag, _, _ := strings.Cut(rest, "+")
	return identity{origin, tag}
}

func (id identity) fileName(at time.Time) string {
	return prefix + at.UTC().Format(timeLayout) + "-" + id.tag + extension
}

// named is a file that has a backup's name.
type named struct {
	path, tag string
	at        time.Time
}

// scan returns the backups in dir, going by their names alone, newest first.
func scan(dir string) (found []named, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) {
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		rest, zipped := strings.CutSuffix(rest, extension)
		when, tag, _ := strings.Cut(rest, "-")
		if at, err := time.Parse(timeLayout, when); err == nil && ours && zipped && entry.Type().IsRegular() {
			found = append(found, named{filepath.Join(dir, entry.Name()), tag, at})
		}
	}
	return found, err
}

// Backup is a backup's file.
type Backup struct {
	*Manifest
	Path string
	Size int64
}

// List visits the backups in dir, newest first. It reads their manifests and
// checks no hash. One that cannot be read comes with the reason, and only the time in its name.
func List(dir string, visit func(b Backup, problem error)) error {
	found, err := scan(dir)
	for _, n := range found {
		b := Backup{Path: n.path, Manifest: &Manifest{CreatedAt: n.at}}
		if info, err := os.Stat(n.path); err == nil {
			b.Size = info.Size()
		}
		a, err := open(n.path)
		if err == nil {
			b.Manifest = a.Manifest
			a.Close()
		}
		visit(b, err)
	}
	return err
}

// sortByJournal puts first the backups that have the most events. Their names alone would mislead after the clock has been set back.
func sortByJournal(backups []named) {
	size := map[string]uint64{}
	for _, n := range backups {
		size[n.path] = math.MaxUint64 // one that cannot be placed is not the first to go
		if a, err := open(n.path); err == nil {
			size[n.path] = a.Events
			a.Close()
		}
	}
	slices.SortStableFunc(backups, func(a, b named) int { return cmp.Compare(size[b.path], size[a.path]) })
}

// prune deletes this store's oldest backups, leaving the new one and enough others
// that verify now to make keep. It never deletes one that fails, nor the last whose journal is sound,
// nor the last with a host's sessions: they may have been lost, or this process may not know where they are.
func (done *Created) prune(j *journal.Journal, keep int, progress Progress) {
	older, err := scan(filepath.Dir(done.Path))
	if err != nil {
		done.Notes = append(done.Notes, "nothing was pruned: "+err.Error())
		return
	}
	tag := identify(j).tag
	older = slices.DeleteFunc(older, func(n named) bool { return n.path == done.Path || n.tag != tag })
	if len(older) < keep {
		return
	}
	sortByJournal(older)
	kept, sound, hosts := 1, !done.JournalDamaged, slices.Clone(done.Hosts)
	lacking := func(host string) bool { return !slices.Contains(hosts, host) }
	for _, n := range older {
		m, err := checkHashes(n.path, progress)
		switch {
		case err != nil:
			done.Notes = append(done.Notes, fmt.Sprintf("%s does not verify, and is neither counted nor pruned: %v", n.path, err))
		case m.Origin != done.Origin:
		case kept < keep, !sound && !m.JournalDamaged:
			kept, sound, hosts = kept+1, sound || !m.JournalDamaged, append(hosts, m.Hosts...)
		case slices.ContainsFunc(m.Hosts, lacking):
			host := m.Hosts[slices.IndexFunc(m.Hosts, lacking)]
			done.Notes = append(done.Notes, fmt.Sprintf("%s is not pruned, since no later backup has any session of %s", n.path, host))
			hosts = append(hosts, m.Hosts...)
		default:
			if err := disk.RemoveAll(n.path); err != nil {
				done.Notes = append(done.Notes, "an old backup could not be pruned: "+err.Error())
				continue
			}
			done.Pruned = append(done.Pruned, n.path)
			done.record(j, events.BackupPruned{File: events.Redact(n.path)})
		}
	}
}
