package disk

import (
	"encoding/binary"
	"hash/crc32"
)

// SumSize is the length of the checksum that AppendSum adds.
const SumSize = 4

// Sum returns the CRC-32 (IEEE) of data. Unlike the Castagnoli polynomial it
// needs next to no set-up in a new process.
func Sum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

// AppendSum appends the checksum of b[from:] to b.
func AppendSum(b []byte, from int) []byte {
	return binary.LittleEndian.AppendUint32(b, Sum(b[from:]))
}

// Checked returns b without its trailing checksum, if that is right. Zeroed
// bytes never pass.
func Checked(b []byte) ([]byte, bool) {
	n := len(b) - SumSize
	if n <= 0 || Sum(b[:n]) != binary.LittleEndian.Uint32(b[n:]) {
		return nil, false
	}
	return b[:n], true
}
