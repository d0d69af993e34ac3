package journal

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"wakebook/events"
	"wakebook/journal/disk"
)

// A block is a run of frames, rearranged so that they compress well, under zstd. It expands to
//
//	count | size of the steps | an ID for each record | the steps | the texts
//
// What differs in every record is taken out of it: its ID is XORed with the one before, and
// its number and time become steps from those before. The text that is left then repeats in long
// runs. Lengths and checksums are not stored, for zstd has a checksum of its own.
const (
	blockTarget = 256 << 10
	maxBlock    = blockTarget + frameHeader + events.MaxRecord // of its frames
	maxPacked   = 3 * maxBlock                                 // rearranged, or compressed
	apartFrom   = 16 << 10                                     // texts of this size are compressed apart from the numbers
)

// In a text, the escape byte is followed by one of these codes. They reach the disk.
const (
	escape = 0xc1 // which neither msgpack nor UTF-8 uses

	codeEnd    = 0 // of the record
	codeEscape = 1 // the escape byte itself
	codeUUID   = 2 // 16 bytes follow, which stand for a msgpack string of their UUID in lower case
	codeID     = 3 // a byte N follows, which stands for the ID of the Nth record before
)

// Most records begin with these bytes, around their number, ID and time.
const (
	usualHead = "\x9c\xcf" + "12345678" + "\xc4\x10" + "1234567890123456" + "\xcf" + "12345678"
	seqAt     = 2
	idAt      = 12
	timeAt    = 29

	idSize     = len(events.ID{})
	uuidHeader = "\xd9\x24"
	uuidLength = 36
)

var errBadBlock = errors.New("the block is damaged")

var blockDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(8<<20))
})

var blockEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true),
		zstd.WithAllLitEntropyCompression(true))
})

// blockMemory holds one block in each of its forms. A scan hands it on from block to
// block; the garbage would otherwise keep the collector running throughout.
type blockMemory struct {
	packed   []byte
	arranged []byte
	raw      []byte   // the frames
	records  []Record // in raw
	bad      []span   // frames that hold no record
	ids      []events.ID
}

var spareMemory = sync.Pool{New: func() any { return new(blockMemory) }}

// pack returns the block of some whole frames, or nil for none.
func pack(frames []byte) ([]byte, error) {
	enc, err := blockEncoder()
	if err != nil || len(frames) == 0 {
		return nil, err
	}
	m := spareMemory.Get().(*blockMemory)
	defer spareMemory.Put(m)
	numbers := m.arrange(frames)
	if len(m.arranged) < apartFrom {
		return enc.EncodeAll(append(numbers, m.arranged...), nil), nil
	}
	m.packed = enc.EncodeAll(m.arranged, enc.EncodeAll(numbers, m.packed[:0]))
	return bytes.Clone(m.packed), nil
}

// arrange puts the texts of the frames in m.arranged, and returns all that comes before them.
func (m *blockMemory) arrange(frames []byte) []byte {
	be := binary.BigEndian
	var ids, steps []byte
	var seq, at uint64
	var id events.ID
	var e events.Event
	m.arranged, m.ids = m.arranged[:0], m.ids[:0]
	for len(frames) > 0 {
		text := frames[frameHeader:][:binary.LittleEndian.Uint32(frames)]
		frames = frames[frameHeader+len(text):]
		before, cause := id, causeAt(&e, text)
		if hasUsualHead(text) && be.Uint64(text[seqAt:]) != seq {
			steps = binary.AppendUvarint(steps, be.Uint64(text[seqAt:])-seq)
			steps = binary.AppendVarint(steps, int64(be.Uint64(text[timeAt:])-at))
			seq, id, at = be.Uint64(text[seqAt:]), events.ID(text[idAt:]), be.Uint64(text[timeAt:])
			text, cause = text[len(usualHead):], cause-len(usualHead)
		} else {
			steps = append(steps, 0)
		}
		xorID(&before, id[:])
		ids = append(ids, before[:]...)
		for back := 1; cause > 0 && back <= min(len(m.ids), 255); back++ {
			if m.ids[len(m.ids)-back] == events.ID(text[cause:]) {
				m.arranged, text = append(appendText(m.arranged, text[:cause]), escape, codeID, byte(back)), text[cause+idSize:]
				break
			}
		}
		m.arranged, m.ids = append(appendText(m.arranged, text), escape, codeEnd), append(m.ids, id)
	}
	return slices.Concat(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(m.ids))), uint64(len(steps))), ids, steps)
}

// causeAt returns where a record has the ID of its cause, or 0. e is for its own use.
func causeAt(e *events.Event, record []byte) int {
	if e.Decode(record) != nil || e.Cause.IsZero() || e.Leaf != nil {
		return 0
	}
	return len(record) - len(e.Data) - idSize
}

func hasUsualHead(record []byte) bool {
	return len(record) >= len(usualHead) && string(record[:seqAt]) == usualHead[:seqAt] &&
		string(record[idAt-2:idAt]) == usualHead[idAt-2:idAt] && record[timeAt-1] == usualHead[timeAt-1]
}

func xorID(id *events.ID, with []byte) {
	le := binary.LittleEndian
	le.PutUint64(id[:], le.Uint64(id[:])^le.Uint64(with))
	le.PutUint64(id[8:], le.Uint64(id[8:])^le.Uint64(with[8:]))
}

func appendText(out, text []byte) []byte {
	for {
		i := bytes.Index(text, []byte(uuidHeader))
		if i < 0 {
			return appendEscaped(out, text)
		}
		if uuid, ok := parseUUID(text[i+len(uuidHeader):]); ok {
			out, text = append(append(appendEscaped(out, text[:i]), escape, codeUUID), uuid[:]...), text[i+len(uuidHeader)+uuidLength:]
		} else {
			out, text = appendEscaped(out, text[:i+1]), text[i+1:]
		}
	}
}

func appendEscaped(out, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, escape)
		if i < 0 {
			return append(out, text...)
		}
		out, text = append(append(out, text[:i+1]...), codeEscape), text[i+1:]
	}
}

// parseUUID reads the start of text, if that is just what spellUUID would write.
func parseUUID(text []byte) (uuid [16]byte, ok bool) {
	if len(text) < uuidLength {
		return uuid, false
	}
	var digits [32]byte
	_ = append(append(append(append(append(digits[:0], text[:8]...), text[9:13]...), text[14:18]...), text[19:23]...), text[24:36]...)
	if _, err := hex.Decode(uuid[:], digits[:]); err != nil {
		return uuid, false
	}
	var back [uuidLength]byte
	spellUUID(&back, &uuid)
	return uuid, back == [uuidLength]byte(text)
}

func spellUUID(text *[uuidLength]byte, uuid *[16]byte) {
	const digits = "0123456789abcdef"
	const places = "\x00\x02\x04\x06" + "\x09\x0b" + "\x0e\x10" + "\x13\x15" + "\x18\x1a\x1c\x1e\x20\x22"
	for i, b := range uuid {
		text[places[i]], text[places[i]+1] = digits[b>>4], digits[b&15]
	}
	text[8], text[13], text[18], text[23] = '-', '-', '-', '-'
}

// unpack sets the frames and records of m to those of a block, which lies at an offset of a segment.
func (m *blockMemory) unpack(packed []byte, segment uint64, offset int64) error {
	dec, err := blockDecoder()
	if err != nil {
		return err
	}
	if m.raw, m.records, m.bad = m.raw[:0], m.records[:0], nil; len(packed) == 0 {
		return nil
	}
	// Only zstd's checksums vouch for the records, and without an index a block must still be told from the next.
	if first := zstdFrameSize(packed); first+zstdFrameSize(packed[first:]) != len(packed) {
		return errBadBlock
	}
	if m.arranged, err = dec.DecodeAll(packed, m.arranged[:0]); err != nil || !m.restore(m.arranged) {
		return errBadBlock
	}
	for at := 0; at < len(m.raw); {
		r := Record{Cursor: Cursor{Segment: segment, Offset: offset + int64(at), Sum: binary.LittleEndian.Uint32(m.raw[at+4:])}}
		r.Bytes = m.raw[at+frameHeader:][:binary.LittleEndian.Uint32(m.raw[at:])]
		var ok bool
		if r.Seq, ok = events.RecordSeq(r.Bytes); ok {
			m.records = append(m.records, r)
		} else {
			m.bad = append(m.bad, span{r.Offset, r.end()})
		}
		at += frameHeader + len(r.Bytes)
	}
	return nil
}

// zstdFrameSize returns the length of the zstd frame that data starts with, or 0 unless it is whole and has a checksum.
func zstdFrameSize(data []byte) int {
	const partHeader, repeatedByte, checksum = 3, 1, 4 // RFC 8878, section 3.1.1
	var h zstd.Header
	if h.Decode(data) != nil || !h.HasCheckSum {
		return 0
	}
	for at := h.HeaderSize; at+partHeader+checksum <= len(data); {
		bits := int(data[at]) | int(data[at+1])<<8 | int(data[at+2])<<16
		last, kind, size := bits&1 == 1, bits>>1&3, bits>>3
		if kind == repeatedByte {
			size = 1
		}
		if at += partHeader + size; last && at+checksum <= len(data) {
			return at + checksum
		}
	}
	return 0
}

// restore undoes arrange, into m.raw.
func (m *blockMemory) restore(arranged []byte) (ok bool) {
	be, f := binary.BigEndian, disk.Fields{Rest: arranged}
	count, size := f.Uint(), f.Uint()
	if left := uint64(len(f.Rest)); count == 0 || count > left/uint64(idSize) || size > left-count*uint64(idSize) {
		return false
	}
	ids := f.Rest[:int(count)*idSize]
	steps, texts := disk.Fields{Rest: f.Rest[len(ids):][:size]}, f.Rest[len(ids)+int(size):]
	var seq, at uint64
	var id events.ID
	raw := m.raw[:0]
	for m.ids = m.ids[:0]; len(ids) > 0; ids = ids[idSize:] {
		start := len(raw)
		raw = append(raw, make([]byte, frameHeader)...)
		xorID(&id, ids)
		if step := steps.Uint(); step != 0 {
			seq, at, raw = seq+step, at+uint64(steps.Int()), append(raw, usualHead...)
			head := raw[start+frameHeader:]
			be.PutUint64(head[seqAt:], seq)
			be.PutUint64(head[timeAt:], at)
			*(*events.ID)(head[idAt:]) = id
		}
		if raw, texts, ok = m.restoreText(raw, texts); !ok {
			return false
		}
		if len(raw)-start > frameHeader+events.MaxRecord {
			return false
		}
		finishFrame(raw[start:])
		m.ids = append(m.ids, id)
	}
	m.raw = raw
	return len(texts) == 0 && len(steps.Rest) == 0 && !steps.Failed
}

// restoreText appends the first of the texts to raw.
func (m *blockMemory) restoreText(raw, texts []byte) (longer, rest []byte, ok bool) {
	for {
		i := bytes.IndexByte(texts, escape)
		if i < 0 || i+1 == len(texts) || len(raw)+i > maxBlock {
			return nil, nil, false
		}
		code := texts[i+1]
		switch raw, texts = append(raw, texts[:i]...), texts[i+2:]; {
		case code == codeEnd:
			return raw, texts, true
		case code == codeEscape:
			raw = append(raw, escape)
		case code == codeUUID && len(texts) >= 16:
			raw = append(append(raw, uuidHeader...), make([]byte, uuidLength)...)
			spellUUID((*[uuidLength]byte)(raw[len(raw)-uuidLength:]), (*[16]byte)(texts))
			texts = texts[16:]
		case code == codeID && len(texts) > 0 && texts[0] > 0 && int(texts[0]) <= len(m.ids):
			raw, texts = append(raw, m.ids[len(m.ids)-int(texts[0])][:]...), texts[1:]
		default:
			return nil, nil, false
		}
	}
}
