package zipfile

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// From the ZIP application note, sections 4.3.7, 4.3.9 and 4.3.12.
const (
	localMagic      = "PK\x03\x04"
	descriptorMagic = "PK\x07\x08"
	centralMagic    = "PK\x01\x02"
	localSize       = 30
)

// checkLayout checks that the entries lie end to end from the first byte to
// the directory, and that their own headers agree with it. archive/zip reads
// only the directory, so without this a tool that streams could be shown other
// files, and entries that overlap could expand without bound.
func (r *Reader) checkLayout() error {
	files := make([]*file, len(r.files))
	for i := range r.files {
		if files[i] = &r.files[i]; files[i].data < 0 {
			return &Damage{Malformed, files[i].name, "has a bad header"}
		}
	}
	slices.SortFunc(files, func(a, b *file) int { return cmp.Compare(a.data, b.data) })

	le := binary.LittleEndian
	var at int64
	var b []byte
	for _, f := range files {
		b = slices.Grow(b[:0], localSize+len(f.name))[:localSize+len(f.name)]
		_, err := r.src.ReadAt(b, at)
		if err != nil || string(b[:4]) != localMagic || at+localSize+int64(le.Uint16(b[26:]))+int64(le.Uint16(b[28:])) != f.data {
			return blame(err, &Damage{Malformed, f.name, "does not start where the entry before it ends"})
		}
		agrees := le.Uint16(b[6:]) == f.flags && le.Uint16(b[8:]) == f.method && int(le.Uint16(b[26:])) == len(f.name) && string(b[localSize:]) == f.name
		at = f.data + int64(f.packed)
		if f.flags&flagDescriptor == 0 {
			agrees = agrees && le.Uint32(b[14:]) == f.crc && sameSize(le.Uint32(b[18:]), f.packed) && sameSize(le.Uint32(b[22:]), f.size)
		} else {
			n := r.descriptorSize(f, at)
			agrees, at = agrees && n > 0, at+n
		}
		if !agrees {
			return &Damage{Malformed, f.name, "has a header that disagrees with the directory"}
		}
	}
	var magic [4]byte
	if _, err := r.src.ReadAt(magic[:], at); len(files) > 0 && string(magic[:]) != centralMagic {
		return blame(err, &Damage{Fault: Extra, Problem: "there is data after the last entry that the directory does not list"})
	}
	return nil
}

// sameSize allows the mark that says that the size is in a ZIP64 field.
func sameSize(local uint32, size uint64) bool {
	return local == math.MaxUint32 || uint64(local) == size
}

// descriptorSize returns the length of f's data descriptor at the offset, or 0 if it is not there.
func (r *Reader) descriptorSize(f *file, at int64) int64 {
	var got [26]byte
	_, _ = r.src.ReadAt(got[:], at) // what is not read does not match
	le := binary.LittleEndian
	start := slices.Clip(le.AppendUint32([]byte(descriptorMagic), f.crc))
	narrow := le.AppendUint32(le.AppendUint32(start, uint32(f.packed)), uint32(f.size))
	wide := le.AppendUint64(le.AppendUint64(start, f.packed), f.size)
	for _, want := range [][]byte{narrow, wide} {
		if string(got[:len(want)+2]) == string(want)+"PK" {
			return int64(len(want))
		}
	}
	return 0
}
