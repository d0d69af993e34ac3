package zipfile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
)

// From the ZIP application note, sections 4.3.12 to 4.3.16 and 4.5.3.
const (
	end64Magic   = "PK\x06\x06"
	locatorMagic = "PK\x06\x07"
	endMagic     = "PK\x05\x06"
	centralSize  = 46
	end64Size    = 56
	locatorSize  = 20
	endSize      = 22
	extraZip64   = 0x0001
)

// CheckPlain checks, after Match, that every tool would unpack the same files. ZIP
// readers differ in how they find the directory and in which extra fields they obey,
// so a file that is evidence has one directory, nothing after it, and no comments.
func (r *Reader) CheckPlain() error {
	start, err := r.checkEntries()
	if err != nil {
		return err
	}
	in := bufio.NewReader(io.NewSectionReader(r.src, start, math.MaxInt64-start))
	size, err := r.checkDirectory(in)
	if err != nil {
		return err
	}
	rest, err := io.ReadAll(io.LimitReader(in, end64Size+locatorSize+endSize+1))
	if err != nil || !isEnd(rest, uint64(len(r.files)), size, uint64(start)) {
		return blame(err, &Damage{Fault: Extra, Problem: "something follows the ZIP file's directory, so another tool may unpack other files"})
	}
	return nil
}

// checkEntries checks what checkLayout passes over, and returns where the last entry ends.
func (r *Reader) checkEntries() (at int64, _ error) {
	var extra []byte
	for _, f := range slices.SortedFunc(slices.Values(r.files), func(a, b file) int { return cmp.Compare(a.data, b.data) }) {
		at += localSize + int64(len(f.name))
		extra = slices.Grow(extra[:0], int(f.data-at))[:f.data-at]
		if _, err := r.src.ReadAt(extra, at); err != nil || !harmless(extra, &f) {
			return 0, blame(err, oddHeader(f.name))
		}
		if strings.HasSuffix(f.name, "/") && f.packed > 0 { // nothing else expands a folder
			if err := r.inflate(&f, io.Discard); err != nil {
				return 0, err
			}
		}
		if at = f.data + int64(f.packed); f.flags&flagDescriptor != 0 {
			at += r.descriptorSize(&f, at)
		}
	}
	return at, nil
}

// checkDirectory reads a header for each entry, and returns their length.
func (r *Reader) checkDirectory(in io.Reader) (size uint64, _ error) {
	const kindBits, plainFile, folder = 0o170000, 0o100000, 0o040000
	le := binary.LittleEndian
	var h [centralSize]byte
	var b []byte
	for range r.files {
		_, err := io.ReadFull(in, h[:])
		name, extra, comment := int(le.Uint16(h[28:])), int(le.Uint16(h[30:])), le.Uint16(h[32:])
		if b = slices.Grow(b[:0], name+extra)[:name+extra]; err == nil {
			_, err = io.ReadFull(in, b)
		}
		if err != nil || string(h[:4]) != centralMagic {
			return 0, blame(err, &Damage{Fault: Extra, Problem: "the ZIP file's directory does not follow its last entry"})
		}
		if kind := le.Uint16(h[40:]) & kindBits; comment > 0 || !harmless(b[name:], nil) || kind != 0 && kind != plainFile && kind != folder {
			return 0, oddHeader(string(b[:name]))
		}
		size += uint64(centralSize + len(b))
	}
	return size, nil
}

func oddHeader(name string) *Damage {
	return &Damage{Unsafe, name, "has a comment, or a field that another tool may unpack it differently by"}
}

// harmless reports whether extra fields give only sizes, times and owners. Others
// can rename an entry or make it a link. local is the entry, if this is its own header.
func harmless(extra []byte, local *file) bool {
	const ntfsTimes, oldUnix, unixOwner, newUnixOwner, jar = 0x000a, 0x5855, 0x7855, 0x7875, 0xcafe
	le := binary.LittleEndian
	for len(extra) >= 4 {
		end := 4 + int(le.Uint16(extra[2:]))
		if end > len(extra) {
			return false
		}
		switch le.Uint16(extra) {
		case extraZip64:
			if local != nil && local.flags&flagDescriptor == 0 && (end != 20 || le.Uint64(extra[4:]) != local.size || le.Uint64(extra[12:]) != local.packed) {
				return false
			}
		case extraTimestamp, ntfsTimes, oldUnix, unixOwner, newUnixOwner, jar:
		default:
			return false
		}
		extra = extra[end:]
	}
	return len(extra) == 0
}

// isEnd reports whether b is just the end records of a directory with so many entries and bytes, at that offset.
func isEnd(b []byte, count, size, offset uint64) bool {
	le := binary.LittleEndian
	wide := len(b) == end64Size+locatorSize+endSize
	if wide {
		want := le.AppendUint64([]byte(end64Magic), end64Size-12)
		want = append(want, b[12:16]...) // the versions
		for _, n := range [...]uint64{0, count, count, size, offset} {
			want = le.AppendUint64(want, n)
		}
		want = le.AppendUint32(le.AppendUint64(le.AppendUint32(append(want, locatorMagic...), 0), offset+size), 1)
		if string(b[:len(want)]) != string(want) {
			return false
		}
		b = b[len(want):]
	}
	says := func(got, most, want uint64) bool { return got == want || wide && got == most }
	return len(b) == endSize && string(b[:4]) == endMagic && le.Uint32(b[4:]) == 0 && le.Uint16(b[20:]) == 0 &&
		says(uint64(le.Uint16(b[8:])), math.MaxUint16, count) && says(uint64(le.Uint16(b[10:])), math.MaxUint16, count) &&
		says(uint64(le.Uint32(b[12:])), math.MaxUint32, size) && says(uint64(le.Uint32(b[16:])), math.MaxUint32, offset)
}
