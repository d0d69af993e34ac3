package hygiene

import (
	"encoding/binary"
	"os"
	"slices"
	"sync"
	"time"

	"wakebook/commands/points"
	"wakebook/events"
	"wakebook/journal/disk"
)

// memoVersion changes whenever the memo's form does, or what counts as a reference.
const memoVersion = 1

// memo remembers what earlier scans read, by each file's stamp. It is only a cache: it changes no answer.
type memo struct {
	before int64 // a file that changed after this may change again within the same tick of the clock
	dirty  bool

	sought   []string            // the paths that the searched files were searched for, sorted
	searched []uint64            // sorted
	named    map[uint64][]string // for those of them that name any

	mu     sync.Mutex
	hashes map[uint64]events.Hash
	used   map[uint64]bool // the hashes of this scan, and whether each may be stored
}

func (m *memo) settled(f *file) bool { return max(f.ctime, f.mtime) < m.before }

func (m *memo) hash(stamp uint64) (events.Hash, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	hash, known := m.hashes[stamp]
	if _, seen := m.used[stamp]; known && !seen {
		m.used[stamp] = true
	}
	return hash, known
}

func (m *memo) putHash(stamp uint64, hash events.Hash, lasting bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hashes[stamp], m.used[stamp], m.dirty = hash, lasting, m.dirty || lasting
}

// searchFor forgets the searches that did not cover all the paths.
func (m *memo) searchFor(paths []string) {
	for _, path := range paths {
		if _, found := slices.BinarySearch(m.sought, path); !found {
			m.searched, m.named = nil, nil
			break
		}
	}
	m.sought = paths
}

func (m *memo) references(stamp uint64) ([]string, bool) {
	_, found := slices.BinarySearch(m.searched, stamp)
	return m.named[stamp], found
}

func (m *memo) keepReferences(found [][]reference) {
	searched, named := make([]uint64, 0, len(m.searched)), map[uint64][]string{}
	for _, references := range found {
		for _, r := range references {
			if r.settled {
				if searched = append(searched, r.by.stamp); len(r.named) > 0 {
					named[r.by.stamp] = r.named
				}
			}
		}
	}
	slices.Sort(searched)
	m.searched, m.named, m.dirty = searched, named, m.dirty || !slices.Equal(searched, m.searched)
}

func (j *Janitor) cachePath(suffix string) string {
	return j.Keeper.Journal.Path("cache", "hygiene", points.Key(j.Root)+suffix)
}

// readMemo returns an empty memo if there is none that can be used.
func (j *Janitor) readMemo(now time.Time) *memo {
	m := &memo{before: now.Add(-2 * time.Second).UnixNano(), named: map[uint64][]string{}, hashes: map[uint64]events.Hash{}, used: map[uint64]bool{}}
	data, _ := os.ReadFile(j.cachePath(""))
	data, ok := disk.Checked(data)
	f := disk.Fields{Rest: data}
	if !ok || f.Uint() != memoVersion {
		return m
	}
	texts := func() (all []string) {
		for range f.Count() {
			all = append(all, string(f.Text()))
		}
		return all
	}
	m.sought = texts()
	for range f.Count() {
		stamp := f.Uint()
		if m.searched = append(m.searched, stamp); len(f.Rest) > 0 {
			if named := texts(); named != nil {
				m.named[stamp] = named
			}
		}
	}
	for range f.Count() {
		var hash events.Hash
		copy(hash[:], f.Text())
		m.hashes[f.Uint()] = hash
	}
	return m
}

func (j *Janitor) saveMemo(m *memo) {
	if !m.dirty || !j.Keeper.Journal.Exists() {
		return
	}
	b := []byte{memoVersion}
	texts := func(all []string) {
		b = binary.AppendUvarint(b, uint64(len(all)))
		for _, text := range all {
			b = disk.AppendText(b, text)
		}
	}
	texts(m.sought)
	b = binary.AppendUvarint(b, uint64(len(m.searched)))
	for _, stamp := range m.searched {
		b = binary.AppendUvarint(b, stamp)
		texts(m.named[stamp])
	}
	var lasting []uint64
	for stamp, keep := range m.used {
		if keep {
			lasting = append(lasting, stamp)
		}
	}
	b = binary.AppendUvarint(b, uint64(len(lasting)))
	for _, stamp := range lasting {
		hash := m.hashes[stamp]
		b = binary.AppendUvarint(disk.AppendText(b, hash[:]), stamp)
	}
	_ = disk.ReplaceCache(j.cachePath(""), disk.Bytes(disk.AppendSum(b, 0))) // without it the next scan reads the files again
}
