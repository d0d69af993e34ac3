package blobs

import "sync"

// Chunk boundaries are not part of the format: changing them only costs sharing.
const (
	minChunk = 384 << 10
	maxChunk = 1 << 20 // also the largest file that is stored in one piece
	cutBits  = 17      // a cut comes about 128 KiB after minChunk
)

// gear holds one fixed random number for each byte value (SplitMix64).
var gear = sync.OnceValue(func() *[256]uint64 {
	var table [256]uint64
	for i := range table {
		z := uint64(i+1) * 0x9E3779B97F4A7C15
		z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
		z = (z ^ z>>27) * 0x94D049BB133111EB
		table[i] = z ^ z>>31
	}
	return &table
})

// cut returns the length of the chunk that data starts with. The place depends
// on the 64 bytes before it, so an insertion moves later cuts along with the content.
func cut(data []byte) int {
	if len(data) <= minChunk {
		return len(data)
	}
	data = data[:min(len(data), maxChunk)]
	table := gear()
	var rolling uint64
	for i, b := range data[minChunk:] {
		if rolling = rolling<<1 + table[b]; rolling>>(64-cutBits) == 0 {
			return minChunk + i + 1
		}
	}
	return len(data)
}
