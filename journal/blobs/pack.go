package blobs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"wakebook/events"
	"wakebook/journal/disk"
)

// ErrNoSpace reports content that was not stored, to keep the disk from filling.
var ErrNoSpace = errors.New("too little free disk space")

// Pack gathers new content. Nothing in it can be found until Commit.
type Pack struct {
	// Paused has all new content refused with ErrNoSpace.
	Paused bool

	store   *Store
	number  uint32 // once it is committed
	temp    string
	minFree int64

	mu      sync.Mutex
	file    *os.File
	end     int64
	room    int64 // bytes that may still be reserved
	claimed map[events.Hash]struct{}
	objects []object
	writers []*Writer
	reused  bool // content was found in an existing pack
	err     error
}

// NewPack starts a pack that leaves minFree bytes of the disk unused, or a tenth
// of it if that is less. The caller holds a lock that gives it sole use of owner,
// which names the temporary file; so what a killed process leaves, the next replaces.
func (s *Store) NewPack(owner string, minFree int64) *Pack {
	return &Pack{store: s, temp: s.j.Path("blobs", owner+disk.TempSuffix), minFree: minFree, claimed: map[events.Hash]struct{}{}}
}

func (p *Pack) has(h events.Hash) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, ok := p.claimed[h]
	return ok
}

// claim reports whether the caller is the one to store h, which takes at most size bytes.
func (p *Pack) claim(h events.Hash, size int) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, ok := p.claimed[h]; ok || p.err != nil {
		return false, p.err
	}
	if p.Paused {
		return false, ErrNoSpace
	}
	if p.file == nil {
		if p.err = p.create(); p.err != nil {
			return false, p.err
		}
	}
	if p.room < int64(size) {
		return false, ErrNoSpace
	}
	p.room -= int64(size)
	p.claimed[h] = struct{}{}
	return true, nil
}

func (p *Pack) create() error {
	dir := p.store.j.Path("blobs")
	if err := disk.MakeDir(dir); err != nil {
		return err
	}
	_ = os.Remove(p.temp)
	free, total, err := disk.Space(dir)
	if err != nil {
		return err
	}
	p.room = free - min(p.minFree, total/10)
	p.file, err = os.OpenFile(p.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, disk.FileMode)
	return err
}

// write adds objects, whose offsets are within data, to the file.
func (p *Pack) write(data []byte, objects []object) error {
	p.mu.Lock()
	at := p.end
	p.end += int64(len(data))
	for _, o := range objects {
		o.offset += at
		p.room += int64(o.size) - int64(o.length)
		p.objects = append(p.objects, o)
	}
	p.mu.Unlock()
	_, err := p.file.WriteAt(data, at)
	if err != nil {
		p.mu.Lock()
		p.err = err
		p.mu.Unlock()
	} else if len(data) >= flushSize {
		disk.StartFlush(p.file, at, int64(len(data)))
	}
	return err
}

// Commit makes everything that the pack's writers have named durable. They must have finished.
func (p *Pack) Commit() error {
	defer p.Abort()
	if err := p.commit(); err != nil {
		return fmt.Errorf("store file contents: %w", err)
	}
	return nil
}

func (p *Pack) commit() error {
	for _, w := range p.writers {
		_ = w.flush() // kept in p.err
	}
	dir := p.store.j.Path("blobs")
	if p.err != nil || len(p.objects) == 0 {
		if p.err == nil && p.reused {
			// The pack that had it may be one whose writer died before this step.
			return disk.SyncDir(dir)
		}
		return p.err
	}
	sortObjects(p.objects)
	if err := writeTable(io.NewOffsetWriter(p.file, p.end), p.objects); err != nil {
		return err
	}
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return err
	}
	if err := p.publish(); err != nil {
		return err
	}
	p.file = nil
	return disk.SyncDir(dir)
}

// publish gives the file the next free number.
func (p *Pack) publish() error {
	s := p.store
	unlock, err := disk.Lock(s.j.LockPath("packs"))
	if err != nil {
		return err
	}
	defer unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	var last uint32
	if s.index != nil {
		last = s.index.last
	}
	newer, err := s.packsAfter(last)
	if err != nil {
		return err
	}
	if len(newer) > 0 {
		last = newer[len(newer)-1]
	}
	s.dropIndex()
	p.number = last + 1
	return disk.Rename(p.temp, s.packPath(p.number))
}

// Size returns about how many bytes the pack will take, which is 0 if it has nothing new. Its writers must have finished.
func (p *Pack) Size() int64 {
	size := p.end + int64(len(p.objects))*rowSize
	for _, w := range p.writers {
		size += int64(len(w.out) + len(w.objects)*rowSize)
	}
	return size
}

// Abort discards a pack that was not committed.
func (p *Pack) Abort() {
	if p.file != nil {
		p.file.Close()
		_ = os.Remove(p.temp)
		p.file = nil
	}
}
