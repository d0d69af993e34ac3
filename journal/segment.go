package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"sort"
	"strconv"
	"strings"

	"wakebook/journal/disk"
)

const (
	openExt   = ".log"
	closedExt = ".zst"

	allDurable = math.MaxInt64
)

type segment struct {
	first uint64
	open  bool // not compressed yet
}

func segmentName(first uint64, ext string) string { return fmt.Sprintf("%020d%s", first, ext) }

func (j *Journal) segmentPath(first uint64, ext string) string {
	return j.Path("journal", segmentName(first, ext))
}

// readSegmentNames lists the segments in order. The caller holds the journal's
// lock, or a segment that is being closed could be missed under both names.
func (j *Journal) readSegmentNames() ([]segment, error) {
	entries, err := os.ReadDir(j.Path("journal"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var segments []segment
	for _, entry := range entries {
		digits, ext, _ := strings.Cut(entry.Name(), ".")
		first, err := strconv.ParseUint(digits, 10, 64)
		if ext = "." + ext; err != nil || first == 0 || ext != openExt && ext != closedExt || entry.Name() != segmentName(first, ext) {
			continue
		}
		if n := len(segments); n == 0 || segments[n-1].first != first { // the open form sorts first, and wins
			segments = append(segments, segment{first: first, open: ext == openExt})
		}
	}
	return segments, err
}

func (j *Journal) segments() ([]segment, error) {
	defer j.Share("journal")()
	return j.readSegmentNames()
}

// place is where reading starts in a segment: at a known frame, else at the
// piece that holds a sequence number.
type place struct {
	offset int64
	seq    uint64
}

// piece is as much of a segment as is read at once.
type piece struct {
	frames
	file   string // relative to the store
	broken string // why the piece as a whole is damaged
	err    error  // why it could not be read

	memory *blockMemory // if set, may be handed on once nothing points into the piece
}

// pieces reads s from the given place. See splitFrames for durable.
func (j *Journal) pieces(s segment, durable int64, from place) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		if s.open {
			p := j.readOpen(s.first, durable, from.offset)
			if !errors.Is(p.err, fs.ErrNotExist) { // or it was closed meanwhile
				yield(p)
				return
			}
		}
		file := "journal/" + segmentName(s.first, closedExt)
		f, err := disk.Open(j.Path(file), os.O_RDONLY)
		if err != nil {
			yield(piece{file: file, err: err})
			return
		}
		defer f.Close()
		blocks, err := blocksOf(f)
		lostIndex := ""
		if errors.Is(err, errBadIndex) {
			lostIndex, err = err.Error(), nil
		}
		if err != nil || lostIndex != "" && len(blocks) == 0 {
			yield(piece{file: file, broken: lostIndex, err: err})
			return
		}
		start := sort.Search(len(blocks), func(i int) bool {
			return blocks[i].rawOffset > from.offset && blocks[i].firstSeq > from.seq
		})
		for _, b := range blocks[max(start-1, 0):] {
			p := b.read(f, s.first, from.offset)
			p.file, p.broken, lostIndex = file, cmp.Or(lostIndex, p.broken), ""
			if !yield(p) {
				return
			}
		}
	}
}

func (j *Journal) readOpen(first uint64, durable, offset int64) piece {
	p := piece{file: "journal/" + segmentName(first, openExt)}
	f, err := disk.Open(j.Path(p.file), os.O_RDONLY)
	if err != nil {
		p.err = err
		return p
	}
	defer f.Close()
	data, _, err := disk.ReadFrom(f, offset)
	p.frames, p.err = splitFrames(data, first, offset, durable), err
	return p
}
