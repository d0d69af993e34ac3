package journal_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/mod/sumdb/tlog"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/blobs"
)

// secondReader reads a store as docs/format.md describes it, with none of wakebook's code.
type secondReader struct {
	*testing.T
	dir  string
	zstd *zstd.Decoder
}

var le = binary.LittleEndian

func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r secondReader) equal(what string, got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Fatalf("%s: got %.200s, want %.200s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (r secondReader) file(name string) []byte { return value(os.ReadFile(filepath.Join(r.dir, name))) }

func (r secondReader) glob(pattern string) []string {
	return value(filepath.Glob(filepath.Join(r.dir, pattern)))
}

// checked returns b without the CRC that ends it.
func (r secondReader) checked(b []byte) []byte {
	r.Helper()
	r.equal("CRC", le.Uint32(b[len(b)-4:]), crc32.ChecksumIEEE(b[:len(b)-4]))
	return b[:len(b)-4]
}

func (r secondReader) frames(data []byte) (records [][]byte) {
	for len(data) > 0 {
		record := data[8 : 8+le.Uint32(data)]
		r.equal("a frame's CRC", le.Uint32(data[4:]), crc32.ChecksumIEEE(record))
		records, data = append(records, record), data[8+len(record):]
	}
	return records
}

func (r secondReader) block(expanded []byte) (records [][]byte) {
	in := bytes.NewBuffer(expanded)
	count, size := value(binary.ReadUvarint(in)), value(binary.ReadUvarint(in))
	ids := slices.Collect(slices.Chunk(in.Next(16*int(count)), 16))
	steps := bytes.NewBuffer(in.Next(int(size)))
	var seq, time uint64
	for i, id := range ids {
		if i > 0 {
			subtle.XORBytes(id, id, ids[i-1])
		}
		var record []byte
		if step := value(binary.ReadUvarint(steps)); step != 0 {
			seq, time = seq+step, time+uint64(value(binary.ReadVarint(steps)))
			be := binary.BigEndian
			record = slices.Concat([]byte{0x9c, 0xcf}, be.AppendUint64(nil, seq), []byte{0xc4, 0x10}, id, []byte{0xcf}, be.AppendUint64(nil, time))
		}
		for code := byte(1); code != 0; {
			text := value(in.ReadBytes(0xc1))
			switch record, code = append(record, text[:len(text)-1]...), in.Next(1)[0]; code {
			case 1:
				record = append(record, 0xc1)
			case 2:
				record = fmt.Appendf(record, "\xd9\x24%x-%x-%x-%x-%x", in.Next(4), in.Next(2), in.Next(2), in.Next(2), in.Next(6))
			case 3:
				record = append(record, ids[i-int(in.Next(1)[0])]...)
			}
		}
		records = append(records, record)
	}
	r.equal("what is left of a block", in.Len()+steps.Len(), 0)
	return records
}

func (r secondReader) array(record []byte) (values []any) {
	r.equal("decoding", msgpack.Unmarshal(record, &values), nil)
	return values
}

func (r secondReader) records() (records [][]byte) {
	r.equal("format", string(r.file("format")), "wakebook store format 1\n")
	for _, path := range r.glob("journal/[0-9]*") {
		data := value(os.ReadFile(path))
		r.equal("a segment's name", filepath.Base(path)[:20], fmt.Sprintf("%020d", len(records)+1))
		if filepath.Ext(path) == ".log" {
			records = append(records, r.frames(data)...)
			continue
		}
		count := int(le.Uint32(data[len(data)-8:]))
		index := r.checked(data[len(data)-16-16*count:])
		r.equal("the index's header", []uint32{le.Uint32(index), le.Uint32(index[4:])}, []uint32{0x184D2A57, uint32(16*count + 8)})
		whole := value(r.zstd.DecodeAll(data, nil))
		for entry := range slices.Chunk(index[8:8+16*count], 16) {
			raw, packed := le.Uint32(entry[8:]), le.Uint32(entry[12:])
			r.equal("a block's first event", le.Uint64(entry), uint64(len(records)+1))
			expanded := value(r.zstd.DecodeAll(data[:packed], nil))
			r.equal("a block", expanded, whole[:len(expanded)])
			held := r.block(expanded)
			r.equal("the size of a block's frames", 8*len(held)+len(bytes.Join(held, nil)), int(raw))
			records, data, whole = append(records, held...), data[packed:], whole[len(expanded):]
		}
	}
	r.equal("the head's last event", le.Uint64(r.checked(r.file("journal/head")[:28])[16:]), uint64(len(records)))
	return records
}

// sealed checks every seal, and returns the size of the last.
func (r secondReader) sealed(records [][]byte) (size uint64) {
	var stored []tlog.Hash
	hashes := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, i := range indexes {
			found = append(found, stored[i])
		}
		return found, nil
	})
	for i, record := range records {
		stored = append(stored, value(tlog.StoredHashes(int64(i), record, hashes))...)
	}
	parts := strings.SplitN(strings.TrimSpace(string(r.file("keys/seal.pub"))), "+", 3)
	origin, key := parts[0], value(base64.StdEncoding.DecodeString(parts[2]))
	keyID := sha256.Sum256(append([]byte(origin+"\n"), key...))
	for _, record := range r.frames(r.file("seals/log")) {
		seal := r.array(record)
		var prints []byte
		for ; size < seal[0].(uint64); size++ {
			leaf := tlog.RecordHash(records[size])
			prints = append(prints, leaf[:4]...)
		}
		r.equal("the leaves' prints", seal[3], prints)
		body := fmt.Sprintf("%s\n%d\n%s\n", origin, size, value(tlog.TreeHash(int64(size), hashes)))
		line, ok := strings.CutPrefix(seal[1].(string), body+"\n— "+origin+" ")
		r.equal("the seal's text matches", ok, true)
		signature := value(base64.StdEncoding.DecodeString(line))
		r.equal("the key ID", signature[:4], keyID[:4])
		r.equal("the signature holds", ed25519.Verify(key[1:], []byte(body), signature[4:]), true)
	}
	r.equal("the head's last seal", le.Uint64(r.checked(r.file("journal/head")[28:])[16:]), size)
	return size
}

func (r secondReader) content(name []byte) []byte {
	for _, path := range slices.Backward(r.glob("blobs/*.pack")) {
		pack := value(os.ReadFile(path))
		footer := r.checked(pack[len(pack)-16:])
		r.equal("a pack's magic", string(footer[8:]), "WBT1")
		rows := int(le.Uint64(footer))
		for page := range slices.Chunk(pack[len(pack)-16-53*rows-(rows+63)/64*4:len(pack)-16], 64*53+4) {
			for row := range slices.Chunk(r.checked(page), 53) {
				if bytes.Equal(row[:32], name) {
					return r.expand(pack[le.Uint64(row[32:]):][:le.Uint32(row[40:])], row[48])
				}
			}
		}
	}
	r.Fatalf("no pack holds %x", name)
	return nil
}

func (r secondReader) expand(object []byte, encoding byte) (data []byte) {
	switch encoding {
	case 0:
		return object
	case 1:
		return value(r.zstd.DecodeAll(object, nil))
	}
	for chunk := range slices.Chunk(object, 32) {
		data = append(data, r.content(chunk)...)
	}
	return data
}

func TestSecondReader(t *testing.T) {
	r := secondReader{t, t.TempDir(), value(zstd.NewReader(nil))}
	defer r.zstd.Close()
	j := value(journal.Open(r.dir))
	store := blobs.Open(j)
	defer store.Close()
	files := map[string][]byte{".env": []byte("private"), "large\xff": bytes.Repeat([]byte("a line of text\n"), 200_000)}
	for i := range 70 {
		files[fmt.Sprint(i)] = bytes.Repeat([]byte{byte(i)}, 1+3*i)
	}
	pack := store.NewPack("test", 0)
	w := value(pack.Writer())
	var point events.PointTaken
	for path, data := range files {
		c := value(w.Put(bytes.NewReader(data), int64(len(data)), path == ".env"))
		point.List = append(point.List, events.Entry{Path: path, State: events.State{Kind: events.File, Hash: c.Hash, Secret: c.Secret}})
	}
	r.equal("commit", pack.Commit(), nil)
	const session = "6f1d3c52-8a47-4be0-9c15-27e4d0b9a8c1"
	origin := events.Origin{Workspace: "w", Host: "h", Session: session, Subagent: "a", Call: "c"}
	var written []*events.Event
	for range 50 { // enough to close a segment
		written = append(written, events.New(origin, events.CallJudged{Command: strings.Repeat("x", 100_000)}))
	}
	written[1].Cause, written[1].Data, written[4].Time = written[0].ID, events.Marshal(events.CallJudged{Command: "\xc1"}), 5
	written = append(written, events.New(origin, point).CausedBy(written[0].ID))
	for _, e := range written {
		r.equal("append", j.Append(e), nil)
	}
	value(j.Seal())

	records := r.records()
	r.equal("closed segments, events, sealed", []int{len(r.glob("journal/*.zst")), len(records), int(r.sealed(records))}, []int{1, 51, 51})
	for i, e := range written {
		var cause any
		if !e.Cause.IsZero() {
			cause = e.Cause[:]
		}
		want := []any{i + 1, e.ID[:], e.Time, e.Type, 1, "w", "h", session, "a", "c", cause}
		r.equal("an envelope", fmt.Sprint(r.array(records[i])[:11]), fmt.Sprint(want))
	}
	got := map[string][]byte{}
	for _, item := range r.array(records[50])[11].(map[string]any)["entries"].([]any) {
		entry := item.(map[string]any)
		data := r.content(entry["hash"].([]byte))
		sum := sha256.Sum256(data)
		name := sum[:]
		if entry["secret"] == true {
			mac := hmac.New(sha256.New, r.file("keys/hash.key"))
			mac.Write(name)
			name = mac.Sum(nil)
		}
		r.equal("the content's name", entry["hash"], name)
		got[entry["path"].(string)] = data
	}
	r.equal("the files", got, files)
}
