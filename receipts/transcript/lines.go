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

// bufferSize is the most that is read at a time, and firstRead is as much as most logs need to say whose they are.
const bufferSize, firstRead = 256 << 10, 8 << 10

// buffers is the memory that reading a log takes. Most logs are smaller than it, so it goes from one to the next.
type buffers struct {
	raw, text *bufio.Reader
	zstd      *zstd.Decoder
	scratch   []byte
}

var spareBuffers sync.Pool

// lines reads a log, compressed or not.
type lines struct {
	*buffers
	file   *os.File
	r      *bufio.Reader // raw, or text if offsets are not the file's own
	offset int64         // of the next line
	long   bool          // it holds longLine
	torn   bool          // the last frame is unfinished
}

// slowStart reads little at first, for one who wants only the first lines.
type slowStart struct {
	io.Reader
	size int
}

func (s *slowStart) Read(p []byte) (int, error) {
	p = p[:min(len(p), s.size)]
	s.size = min(2*s.size, bufferSize)
	return s.Reader.Read(p)
}

func openLines(path string) (*lines, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	b, ok := spareBuffers.Get().(*buffers)
	if !ok {
		b = &buffers{raw: bufio.NewReaderSize(nil, bufferSize), text: bufio.NewReaderSize(nil, bufferSize)}
	}
	l := &lines{buffers: b, file: file, r: b.raw}
	l.raw.Reset(&slowStart{file, firstRead})
	start, err := l.raw.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) { // the next read may succeed, and a compressed log be taken for text
		l.close()
		return nil, err
	}
	var source io.Reader
	switch {
	case bytes.Equal(start, []byte("\x28\xb5\x2f\xfd")):
		if l.zstd == nil {
			l.zstd, err = zstd.NewReader(l.raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		} else {
			err = l.zstd.Reset(l.raw)
		}
		if err != nil {
			file.Close()
			return nil, err
		}
		source = l.zstd
	case len(start) > 0 && start[0] >= 0xef: // a byte order mark
		source = transform.NewReader(l.raw, unicode.BOMOverride(transform.Nop))
	default:
		return l, nil
	}
	l.r = l.text
	l.r.Reset(&slowStart{source, firstRead})
	return l, nil
}

func (l *lines) close() {
	l.release()
	l.file.Close()
	spareBuffers.Put(l.buffers) // a decoder without concurrency has nothing to stop
}

func (l *lines) release() {
	if l.long {
		l.long = false
		longLine.Unlock()
	}
}

// skipTo goes to an offset, before any line has been read.
func (l *lines) skipTo(offset int64) (err error) {
	if l.offset = offset; l.r == l.text {
		_, err = io.CopyN(io.Discard, l.r, offset)
		return err
	}
	_, err = l.file.Seek(offset, io.SeekStart)
	l.r.Reset(l.file)
	return err
}

// maxRespelled is how much of a line is respelled, which may treble it.
const maxRespelled = 4 << 20

var errTooLong = errors.New("the line is over the limit of 32 MiB")

// next returns a line with its end, perhaps respelled. The last one comes with io.EOF, and may be empty or torn.
// After a long line no other reader gets one, until release or close.
func (l *lines) next() (string, error) {
	var whole strings.Builder
	for start := l.offset; ; {
		part, err := l.r.ReadSlice('\n')
		l.offset += int64(len(part))
		if errors.Is(err, io.ErrUnexpectedEOF) { // the host is still writing its last frame
			err, l.torn = io.EOF, true
		}
		more, fits := errors.Is(err, bufio.ErrBufferFull), l.offset-start <= MaxLine
		if len(part) > worthLeaping && whole.Len() < maxRespelled {
			// Backslashes at the start of a part may go on from the last one.
			unsure := min(len(part), len(part)-len(bytes.TrimLeft(part, `\`))+1)
			l.scratch = appendRespelled(append(l.scratch[:0], part[:unsure]...), part[unsure:])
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
