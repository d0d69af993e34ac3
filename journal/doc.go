// Package journal is the append-only log of events and the seals that make it
// tamper-evident. Many short processes may use one store at once.
//
// The log is a run of segments, each named for its first sequence number. The
// newest, NNN.log, is a run of frames:
//
//	length uint32 | CRC-32 of the record uint32 | record
//
// A full segment is closed into NNN.zst: the same frames in compressed blocks (see
// block.go), then an index. The file "head" says how much of the newest segment is
// known to be on disk; bad bytes beyond that mark are a torn write, and before it are damage.
//
// docs/format.md is the full description.
package journal
