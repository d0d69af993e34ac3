package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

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
	offset int64 // of its frame
}

func decodeSeal(r Record) (storedSeal, bool) {
	var rec sealRecord
	if events.Unmarshal(r.Bytes, &rec) != nil {
		return storedSeal{}, false
	}
	seal, err := ParseSeal(rec.Text)
	t, ok := decodeTree(rec.Size, rec.Edge)
	ok = ok && err == nil && seal.Size == t.size && seal.Root == t.root() && uint64(len(rec.Prints)/printSize) <= t.size
	return storedSeal{Seal: seal, tree: t, prints: rec.Prints, offset: r.Offset}, ok
}

// readSeals returns the frames of seals/log from the given offset.
func (j *Journal) readSeals(from int64) (frames, error) {
	f, err := disk.Open(j.Path(sealsFile), os.O_RDONLY)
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

// lastSealedSeq returns the size of the last stored seal, whoever signed it.
func (j *Journal) lastSealedSeq() uint64 {
	found, _ := j.readSeals(0)
	if len(found.records) == 0 {
		return 0
	}
	return found.records[len(found.records)-1].Seq
}

// lastSeal returns the seal to go on from, and the offset at which the next
// belongs. That is the newest one that this store signed. If the keys are lost
// it is the newest whole one, without its text; and if there is none, zero.
func (j *Journal) lastSeal() (last storedSeal, end int64, err error) {
	keys, err := j.PublicKeys()
	if err != nil {
		return last, 0, err
	}
	m := j.readHead().seal
	var found frames
	for _, from := range slices.Compact([]int64{m.offset, 0}) {
		if found, err = j.readSeals(from); err != nil {
			return last, 0, err
		}
		if last = newestSeal(found.records, keys); last.Text != "" {
			break
		}
	}
	if n := len(found.records); n > 0 {
		end = found.records[n-1].end()
	}
	if last.Size > m.seq {
		// Its writer may have died before the sync. Only the last frame may ever be torn.
		err = j.commitSeal(last.offset, last.Size, func(*os.File) error { return nil })
	} else if last.Size < m.seq {
		// An acknowledged seal is gone. What is left of it stays, or else a
		// blank header marks its place, so that a new seal cannot hide the loss.
		end = max(end+frameHeader, found.torn.to)
	}
	return last, end, err
}

func newestSeal(records []Record, keys []string) (unsigned storedSeal) {
	for _, r := range slices.Backward(records) {
		s, ok := decodeSeal(r)
		if ok && s.SignedBy(keys) {
			return s
		}
		if ok && unsigned.Size == 0 {
			unsigned, unsigned.Text = s, ""
		}
	}
	return unsigned
}

// Sealed returns how many events the latest seal covers, without checking it.
func (j *Journal) Sealed() uint64 { return j.readHead().seal.seq }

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
	size := max(synced.First-1, last.Size)
	if err != nil || last.Text != "" && last.Size == size {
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
	last := min(size, t.size+sealSpan)
	cache := nodeCache{j: j}
	defer cache.close()
	add := func(record []byte) {
		leaf := leafOf(record)
		t.graft(leaf, 0, &cache)
		prints = append(prints, leaf[:printSize]...)
	}
	var passed Cursor
	visit := func(_ *events.Event, r *Record) error {
		if r.Seq <= t.size || r.Seq > size {
			return nil
		}
		for t.size < min(r.Seq-1, last) {
			add(nil)
		}
		if t.size < last {
			if add(r.Bytes); r.Seq%landmarkEvery == 0 {
				passed = r.Cursor
			}
		}
		if t.size == last {
			return Stop
		}
		return nil
	}
	err = ErrCursorLost
	if from, ok := j.landmark(t.size); ok {
		err = j.Reader().After(from, visit)
	}
	if errors.Is(err, ErrCursorLost) {
		// A number that was never given out must not end the scan, so there is no upper end.
		err = j.Reader().Range(t.size+1, math.MaxUint64, visit)
	}
	if passed.Seq != 0 {
		j.setLandmark(passed)
	}
	for t.size < last {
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
	end = at + int64(len(frame))
	return end, j.commitSeal(at, rec.Size, func(f *os.File) error {
		if _, err := f.WriteAt(frame, at); err != nil {
			return err
		}
		return f.Truncate(end)
	})
}

// commitSeal makes the seal that write puts at the given offset durable, and notes it in the head.
func (j *Journal) commitSeal(at int64, size uint64, write func(*os.File) error) error {
	if err := disk.MakeDir(j.Path("seals")); err != nil {
		return err
	}
	f, err := disk.Open(j.Path(sealsFile), os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	defer f.Close()
	if err = write(f); err == nil {
		err = j.sync(f)
	}
	if err == nil && (at <= frameHeader || j.Sealed() == 0) { // the file may be new
		err = disk.SyncDir(j.Path("seals"))
	}
	if err == nil {
		j.writeMark(sealsSlot, mark{offset: at, seq: size})
	}
	return err
}
