package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the length of the longest line that is read. A longer one counts as malformed.
const MaxLine = 32 << 20

// maxWindow bounds the memory that a compressed log can demand.
const maxWindow = 32 << 20

// longLine is held by the one reader that may have a line longer than its buffer in memory.
var longLine sync.Mutex

// lines reads a log, compressed or not.
type lines struct {
	file    *os.File
	zstd    *zstd.Decoder
	decoded bool // offsets are not the file's own
	r       *bufio.Reader
	scratch []byte
	offset  int64 // of the next line
	long    bool  // it holds longLine
	torn    bool  // the last frame is unfinished
}

func openLines(path string, buffer int) (*lines, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	l := &lines{file: file, r: bufio.NewReaderSize(file, buffer)}
	var source io.Reader
	switch start, _ := l.r.Peek(4); { // a failure comes again at the first read
	case bytes.Equal(start, []byte("\x28\xb5\x2f\xfd")):
		if l.zstd, err = zstd.NewReader(l.r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err != nil {
			file.Close()
			return nil, err
		}
		source = l.zstd
	case len(start) > 0 && start[0] >= 0xef: // a byte order mark
		source = transform.NewReader(l.r, unicode.BOMOverride(transform.Nop))
	default:
		return l, nil
	}
	l.r, l.decoded = bufio.NewReaderSize(source, buffer), true
	return l, nil
}

func (l *lines) close() {
	l.release()
	if l.zstd != nil {
		l.zstd.Close()
	}
	l.file.Close()
}

func (l *lines) release() {
	if l.long {
		l.long = false
		longLine.Unlock()
	}
}

// skipTo goes to an offset, before any line has been read.
func (l *lines) skipTo(offset int64) (err error) {
	if l.offset = offset; l.decoded {
		_, err = io.CopyN(io.Discard, l.r, offset)
		return err
	}
	_, err = l.file.Seek(offset, io.SeekStart)
	l.r.Reset(l.file)
	return err
}

var errTooLong = errors.New("the line is over the limit of 32 MiB")

// next returns a line with its end, perhaps respelled. The last one comes with io.EOF, and may be empty or torn.
func (l *lines) next() (string, error) {
	l.release()
	var whole strings.Builder
	for start := l.offset; ; {
		part, err := l.r.ReadSlice('\n')
		l.offset += int64(len(part))
		if errors.Is(err, io.ErrUnexpectedEOF) { // the host is still writing its last frame
			err, l.torn = io.EOF, true
		}
		more, fits := errors.Is(err, bufio.ErrBufferFull), l.offset-start <= MaxLine
		if len(part) > worthLeaping && !more && !l.long {
			l.scratch = appendRespelled(l.scratch[:0], part)
			part = l.scratch
		}
		if more && !l.long {
			longLine.Lock()
			l.long = true
		}
		if fits {
			whole.Grow(len(part)) // doubles, which leaves less garbage than appending
			whole.Write(part)
		}
		switch {
		case more:
		case !fits && err == nil:
			return "", errTooLong
		case !fits:
			return "", err
		default:
			return whole.String(), err
		}
	}
}
