package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/mod/sumdb/tlog"

	"wakebook/events"
	"wakebook/journal/disk"
)

const (
	sealsFile = "seals/log"

	printSize = 4       // bytes of each leaf hash kept with a seal
	sealSpan  = 1 << 17 // events under one new seal, so that its record stays small
	maxLost   = 1 << 26 // a longer gap in the numbering is not believed
)

// sealRecord is a seal as seals/log keeps it, in the journal's own frames.
type sealRecord struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // read by the codec

	Size   uint64
	Text   string
	Edge   []byte // lets the next seal go on without reading old events
	Prints []byte // the start of each new leaf's hash: not evidence, but it tells which event changed
}

// storedSeal is a sealRecord whose parts agree with each other.
type storedSeal struct {
	Seal
	tree   tree
	prints []byte
}

func decodeSeal(record []byte) (storedSeal, bool) {
	var rec sealRecord
	if events.Unmarshal(record, &rec) != nil {
		return storedSeal{}, false
	}
	seal, err := ParseSeal(rec.Text)
	t, ok := decodeTree(rec.Size, rec.Edge)
	ok = ok && err == nil && seal.Size == t.size && seal.Root == t.root() && uint64(len(rec.Prints)/printSize) <= t.size
	return storedSeal{Seal: seal, tree: t, prints: rec.Prints}, ok
}

// readSeals returns the frames of seals/log from the given offset.
func (j *Journal) readSeals(from int64) (frames, error) {
	f, err := os.Open(j.Path(sealsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return frames{}, nil
	}
	if err != nil {
		return frames{}, err
	}
	defer f.Close()
	data, _, err := disk.ReadFrom(f, from)
	return splitFrames(data, 0, from, noMark), err
}

// lastSeal returns the newest seal that is signed and whole, or a zero one,
// and the offset at which the next belongs.
func (j *Journal) lastSeal() (last storedSeal, end int64, err error) {
	keys, err := j.PublicKeys()
	if err != nil {
		return last, 0, err
	}
	m, _ := j.readMark(sealsSlot)
	for _, from := range slices.Compact([]int64{m.offset, 0}) {
		found, err := j.readSeals(from)
		if err != nil {
			return last, 0, err
		}
		if n := len(found.records); n > 0 {
			end = found.records[n-1].end()
		}
		if m.seq > 0 && found.torn.from <= m.offset {
			end = max(end, found.torn.to) // damage to an acknowledged seal is kept
		}
		for _, r := range slices.Backward(found.records) {
			if s, ok := decodeSeal(r.Bytes); ok && s.SignedBy(keys) {
				return s, end, nil
			}
		}
	}
	return last, end, nil
}

// Sealed returns how many events the latest seal covers, without checking it.
func (j *Journal) Sealed() uint64 {
	m, _ := j.readMark(sealsSlot)
	return m.seq
}

// Seal signs the journal as it is now. It extends the previous seal and reads
// only the events since, so it never endorses a change to sealed history. An
// event that damage has destroyed is sealed as an empty record.
func (j *Journal) Seal() (Seal, error) {
	seal, err := j.seal()
	if err != nil {
		return Seal{}, fmt.Errorf("seal the journal: %w", err)
	}
	return seal, nil
}

func (j *Journal) seal() (Seal, error) {
	if err := j.Create(); err != nil {
		return Seal{}, err
	}
	unlock, err := disk.Lock(j.LockPath("seal"))
	if err != nil {
		return Seal{}, err
	}
	defer unlock()
	// Only what is durable may be signed, or two seals could disagree after a crash.
	synced, err := j.AppendBatch(&Batch{})
	if err != nil {
		return Seal{}, err
	}
	last, end, err := j.lastSeal()
	size := synced.First - 1
	if err != nil || last.Text != "" && last.Size >= size {
		return last.Seal, err
	}
	signer, err := j.signer()
	if err != nil {
		return Seal{}, err
	}
	for t := last.tree; ; {
		prints, err := j.extend(&t, size)
		if err != nil {
			return Seal{}, err
		}
		seal, err := signTree(&t, signer)
		if err != nil {
			return Seal{}, err
		}
		end, err = j.writeSeal(end, sealRecord{Size: t.size, Text: seal.Text, Edge: t.encodeEdge(), Prints: prints})
		if err != nil || t.size == size {
			return seal, err
		}
	}
}

// extend adds up to sealSpan events to t, stopping at size.
func (j *Journal) extend(t *tree, size uint64) (prints []byte, err error) {
	if size-t.size > maxLost && j.Reader().missingFrom(t.size+maxLost) {
		return nil, &Damage{Problem: fmt.Sprintf("the numbering jumps to event %d", size)}
	}
	size = min(size, t.size+sealSpan)
	add := func(record []byte) {
		leaf := tlog.RecordHash(record)
		t.add(leaf)
		prints = append(prints, leaf[:printSize]...)
	}
	err = j.Reader().Range(t.size+1, size, func(_ *events.Event, r *Record) error {
		for t.size+1 < r.Seq {
			add(nil)
		}
		if r.Seq > t.size {
			add(r.Bytes)
		}
		return nil
	})
	for t.size < size {
		add(nil)
	}
	return prints, err
}

func (r *Reader) missingFrom(seq uint64) bool {
	_, err := r.Get(seq)
	return err != nil
}

func (j *Journal) writeSeal(at int64, rec sealRecord) (end int64, err error) {
	record, err := msgpack.Marshal(&rec)
	if err != nil {
		return 0, err
	}
	frame := append(make([]byte, frameHeader), record...)
	finishFrame(frame)
	if err := disk.MakeDir(j.Path("seals")); err != nil {
		return 0, err
	}
	f, err := os.OpenFile(j.Path(sealsFile), os.O_WRONLY|os.O_CREATE, disk.FileMode)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	end = at + int64(len(frame))
	if _, err = f.WriteAt(frame, at); err == nil {
		err = f.Truncate(end)
	}
	if err == nil {
		err = j.sync(f)
	}
	if err == nil && at == 0 {
		err = disk.SyncDir(j.Path("seals"))
	}
	if err == nil {
		j.writeMark(sealsSlot, mark{offset: at, seq: rec.Size})
	}
	return end, err
}
