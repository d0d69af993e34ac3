package blobs

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"sync/atomic"

	"wakebook/events"
	"wakebook/journal/disk"
)

// How an object is stored. These values reach the disk.
const (
	stored     = 0 // as it is
	compressed = 1 // one zstd frame
	chunkList  = 2 // the hashes of its chunks, in order
)

// object is a row of a table.
type object struct {
	hash     events.Hash
	offset   int64
	length   uint32 // in the pack
	size     uint32 // once expanded
	encoding byte
	pack     uint32 // only in an index
}

// A table is pages of rows, each page with a checksum, and then a footer: the
// number of rows, magic, and a checksum. A lookup reads only the pages it needs.
const (
	rowSize     = 32 + 8 + 4 + 4 + 1 + 4
	rowsPerPage = 64
	pageSize    = rowsPerPage*rowSize + disk.SumSize
	tableMagic  = "WBT1"
	footerSize  = 8 + len(tableMagic) + disk.SumSize
)

var errBadTable = errors.New("its table is damaged")

type table struct {
	file  *os.File // nil for a table that exists only in memory
	start int64    // of the first page, which is also the end of a pack's objects
	rows  int
	pages []atomic.Pointer[[]object]
}

func sortObjects(objects []object) {
	slices.SortFunc(objects, func(a, b object) int {
		// A later copy comes first: it was stored because the earlier one is damaged.
		return cmp.Or(bytes.Compare(a.hash[:], b.hash[:]), cmp.Compare(b.pack, a.pack))
	})
}

func writeTable(w io.Writer, sorted []object) error {
	le := binary.LittleEndian
	out := bufio.NewWriterSize(w, min(len(sorted)/rowsPerPage+2, 64)*pageSize)
	var b []byte
	for page := range slices.Chunk(sorted, rowsPerPage) {
		b = b[:0]
		for _, o := range page {
			b = le.AppendUint64(append(b, o.hash[:]...), uint64(o.offset))
			b = le.AppendUint32(append(le.AppendUint32(le.AppendUint32(b, o.length), o.size), o.encoding), o.pack)
		}
		b = disk.AppendSum(b, 0)
		_, _ = out.Write(b) // Flush reports any error
	}
	_, _ = out.Write(disk.AppendSum(append(le.AppendUint64(nil, uint64(len(sorted))), tableMagic...), 0))
	return out.Flush()
}

func memoryTable(sorted []object) *table {
	t := &table{rows: len(sorted), pages: make([]atomic.Pointer[[]object], pagesFor(len(sorted)))}
	for i := range t.pages {
		page := sorted[i*rowsPerPage : min((i+1)*rowsPerPage, len(sorted))]
		t.pages[i].Store(&page)
	}
	return t
}

func pagesFor(rows int) int { return (rows + rowsPerPage - 1) / rowsPerPage }

func openTable(path string) (*table, error) {
	f, err := disk.Open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	t := &table{file: f}
	if err := t.readFooter(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func (t *table) readFooter() error {
	info, err := t.file.Stat()
	if err != nil {
		return err
	}
	var buf [footerSize]byte
	end := info.Size() - int64(footerSize)
	if end < 0 {
		return errBadTable
	}
	if _, err := t.file.ReadAt(buf[:], end); err != nil {
		return err
	}
	footer, ok := disk.Checked(buf[:])
	if !ok || string(footer[8:]) != tableMagic || binary.LittleEndian.Uint64(footer) > uint64(end/rowSize) {
		return errBadTable
	}
	t.rows = int(binary.LittleEndian.Uint64(footer))
	t.pages = make([]atomic.Pointer[[]object], pagesFor(t.rows))
	if t.start = end - int64(t.rows*rowSize+len(t.pages)*disk.SumSize); t.start < 0 {
		return errBadTable
	}
	return nil
}

func (t *table) close() {
	if t.file != nil {
		t.file.Close()
	}
}

func (t *table) page(n int) ([]object, error) {
	if page := t.pages[n].Load(); page != nil {
		return *page, nil
	}
	page, err := t.readPage(n, nil)
	if err == nil {
		t.pages[n].Store(&page)
	}
	return page, err
}

// readPage appends the rows of page n in the file, or none if it is damaged.
func (t *table) readPage(n int, objects []object) ([]object, error) {
	rows := min(rowsPerPage, t.rows-n*rowsPerPage)
	b := make([]byte, rows*rowSize+disk.SumSize)
	if _, err := t.file.ReadAt(b, t.start+int64(n)*pageSize); err != nil && !errors.Is(err, io.EOF) {
		return objects, err
	}
	b, ok := disk.Checked(b)
	if !ok {
		return objects, fmt.Errorf("%s: %w", t.file.Name(), errBadTable)
	}
	le, objects := binary.LittleEndian, slices.Grow(objects, rows)
	for row := range slices.Chunk(b, rowSize) {
		objects = append(objects, object{
			hash: events.Hash(row), offset: int64(le.Uint64(row[32:])), length: le.Uint32(row[40:]),
			size: le.Uint32(row[44:]), encoding: row[48], pack: le.Uint32(row[49:]),
		})
	}
	return objects, nil
}

// lookup appends the rows for h to found. A damaged page is an error only if
// h could be on it.
func (t *table) lookup(h events.Hash, found []object) ([]object, error) {
	// A damaged page sorts with the next good one.
	guess := int(uint64(binary.BigEndian.Uint32(h[:]))*uint64(t.rows)>>32) / rowsPerPage // hashes are spread evenly
	first := searchNear(len(t.pages), guess, func(n int) bool {
		for ; n < len(t.pages); n++ {
			if page, err := t.page(n); err == nil {
				return bytes.Compare(page[len(page)-1].hash[:], h[:]) >= 0
			}
		}
		return true
	})
	var damage error
	before := len(found)
	for n := first; n < len(t.pages); n++ {
		page, err := t.page(n)
		if err != nil {
			damage = err
			continue
		}
		i := sort.Search(len(page), func(i int) bool { return bytes.Compare(page[i].hash[:], h[:]) >= 0 })
		for ; i < len(page) && page[i].hash == h; i++ {
			found = append(found, page[i])
		}
		if i < len(page) {
			break
		}
	}
	if len(found) > before {
		damage = nil
	}
	return found, damage
}

// searchNear is sort.Search that asks about few places if the answer is close to a guess.
func searchNear(n, guess int, reached func(int) bool) int {
	lo, hi := 0, n // the answer is neither below lo nor above hi
	for step := 1; lo <= guess && guess < hi; step *= 2 {
		if reached(guess) {
			hi, guess = guess, guess-step
		} else {
			lo, guess = guess+1, guess+step
		}
	}
	return lo + sort.Search(hi-lo, func(i int) bool { return reached(lo + i) })
}

// appendAll appends every row that can be read, and reports the first fault. It keeps no page that it reads.
func (t *table) appendAll(objects []object) (_ []object, fault error) {
	objects = slices.Grow(objects, t.rows)
	for n := range t.pages {
		var err error
		if page := t.pages[n].Load(); page != nil {
			objects = append(objects, *page...)
		} else if objects, err = t.readPage(n, objects); fault == nil {
			fault = err
		}
	}
	return objects, fault
}
