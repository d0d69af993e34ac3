package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"wakebook/events"
	"wakebook/journal/disk"
)

// FileAdder takes one file of a copy, named from the store's top with forward slashes.
type FileAdder func(name string, write func(io.Writer) error) error

// CopyThrough gives add the files of a store that ends with the event numbered
// last, which is durable: the segments, the seals so far and the public keys,
// but no secret key. Damage is copied as it is. Writers do not wait for it, but
// no Eraser may run meanwhile.
func (j *Journal) CopyThrough(last uint64, add FileAdder) error {
	var end mark
	err := j.Reader().Range(max(last, 1), last, func(_ *events.Event, r *Record) error {
		end = mark{segment: r.Segment, offset: r.end(), seq: r.Seq}
		return nil
	})
	if err != nil {
		return err
	}
	segments, err := j.segments()
	if err != nil {
		return err
	}
	for _, s := range segments {
		length := int64(wholeFile)
		if s.first == end.segment {
			length = end.offset
		}
		if s.first <= last {
			if err := j.copySegment(s, length, add); err != nil {
				return err
			}
		}
	}
	sealed, err := j.copySeals(last, add)
	if err != nil {
		return err
	}
	head := append(end.encode(), sealed.encode()...)
	if end.seq != last {
		clear(head[:markSize]) // damage has taken the last event, so where the log ends is not known
	}
	keys, err := j.PublicKeys()
	if err != nil {
		return err
	}
	return errors.Join(
		add("journal/head", disk.Bytes(head)),
		add("keys/seal.pub", disk.Bytes([]byte(strings.Join(append(keys, ""), "\n")))),
		add("format", disk.Bytes(fmt.Appendf(nil, "%s%d\n", formatPrefix, Format))))
}

const wholeFile = math.MaxInt64

// copySegment copies the first length bytes of a segment's frames.
func (j *Journal) copySegment(s segment, length int64, add FileAdder) error {
	ext := closedExt
	if s.open {
		ext = openExt
	}
	f, err := disk.Open(j.segmentPath(s.first, ext), os.O_RDONLY)
	if s.open && errors.Is(err, fs.ErrNotExist) { // it was closed meanwhile
		return j.copySegment(segment{first: s.first}, length, add)
	} else if err != nil {
		return err
	}
	defer f.Close()
	if s.open || length == wholeFile {
		return add("journal/"+segmentName(s.first, ext), copyOf(f, length))
	}
	// Only the open form can be cut.
	return add("journal/"+segmentName(s.first, openExt), func(w io.Writer) error {
		if err := expand(w, f, length); err != nil {
			return fmt.Errorf("copy %s: %w", f.Name(), err)
		}
		return nil
	})
}

// copySeals copies the seals up to the last one that covers at most last events, and returns the mark for that one.
func (j *Journal) copySeals(last uint64, add FileAdder) (m mark, err error) {
	found, err := j.readSeals(0)
	if err != nil {
		return m, err
	}
	var length int64
	for _, r := range found.records {
		if r.Seq <= last {
			m, length = mark{offset: r.Offset, seq: r.Seq}, r.end()
		}
	}
	if length == 0 {
		return m, nil
	}
	f, err := disk.Open(j.Path(sealsFile), os.O_RDONLY)
	if err != nil {
		return m, err
	}
	defer f.Close()
	return m, add(sealsFile, copyOf(f, length))
}

func copyOf(r io.Reader, length int64) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(r, length))
		return err
	}
}
