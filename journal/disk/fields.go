package disk

import "encoding/binary"

// AppendText appends s after its length, for Fields.Text to read.
func AppendText[S ~string | ~[]byte](b []byte, s S) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// Fields reads varints and counted strings in turn. Past the end, or after a
// length that does not fit, every read gives zero and Failed is set.
type Fields struct {
	Rest   []byte
	Failed bool
}

// Uint reads what binary.AppendUvarint wrote.
func (f *Fields) Uint() uint64 {
	if len(f.Rest) > 0 && f.Rest[0] < 0x80 {
		v := f.Rest[0]
		f.Rest = f.Rest[1:]
		return uint64(v)
	}
	v, n := binary.Uvarint(f.Rest)
	if n <= 0 {
		f.Rest, f.Failed = nil, true
		return 0
	}
	f.Rest = f.Rest[n:]
	return v
}

// Int reads what binary.AppendVarint wrote.
func (f *Fields) Int() int64 {
	v := f.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Count reads the number of items that follow, each at least a byte long.
func (f *Fields) Count() int {
	n := f.Uint()
	if n > uint64(len(f.Rest)) {
		f.Rest, f.Failed = nil, true
		return 0
	}
	return int(n)
}

// Text reads what AppendText wrote, in place.
func (f *Fields) Text() []byte {
	n := f.Count()
	b := f.Rest[:n]
	f.Rest = f.Rest[n:]
	return b
}
