package guardaudit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	batchBytes = 256 << 10
	maxLine    = 4 << 20 // without its line ending

	byteOrderMark = "\ufeff"
)

// A batch is some whole lines of a file. Its memory serves one batch after another.
type batch struct {
	text    []byte
	tooLong bool // text is the start of one line that is over the limit
	first   int  // the number of its first line

	parser parser
	rows   []Row
}

// A cutter cuts a file into batches.
type cutter struct {
	in    io.Reader
	err   error  // that ended the input
	rest  []byte // read, and not yet handed out
	lines int    // how many it has handed out
}

func newCutter(r io.Reader) *cutter {
	// Reads that are larger than this buffer go around it.
	in := bufio.NewReader(r)
	mark, err := in.Peek(2)
	switch {
	case err != nil:
		return &cutter{rest: mark, err: err}
	case string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff":
		return &cutter{in: transform.NewReader(in, unicode.BOMOverride(transform.Nop))}
	}
	if mark, _ := in.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		_, _ = in.Discard(len(mark)) // they are in the buffer
	}
	return &cutter{in: in}
}

// fill appends up to batchBytes of the input to text.
func (c *cutter) fill(text []byte) []byte {
	end := len(text) + batchBytes
	for text = slices.Grow(text, batchBytes); c.err == nil && len(text) < end; {
		var n int
		n, c.err = c.in.Read(text[len(text):end])
		text = text[:len(text)+n]
	}
	return text
}

// next makes b the next batch, or returns io.EOF.
func (c *cutter) next(b *batch) error {
	b.text, b.tooLong, b.first = append(b.text[:0], c.rest...), false, c.lines+1
	// Of a line that is too long, little more than maxLine is kept.
	end := bytes.IndexByte(b.text, '\n')
	for end < 0 && c.err == nil {
		if len(b.text) > maxLine+len("\r\n") {
			b.text, b.tooLong = b.text[:maxLine], true
		}
		seen := len(b.text)
		b.text = c.fill(b.text)
		if end = bytes.IndexByte(b.text[seen:], '\n'); end >= 0 {
			end += seen
		}
	}
	if end < 0 && (len(b.text) == 0 || !errors.Is(c.err, io.EOF)) {
		return c.err
	}
	if end++; end == 0 {
		end = len(b.text) // the last line lacks a newline
	}
	if b.tooLong = b.tooLong || len(bytes.TrimRight(b.text[:end], "\r\n")) > maxLine; !b.tooLong {
		end = max(end, bytes.LastIndexByte(b.text, '\n')+1)
	}
	b.text, c.rest = b.text[:end], append(c.rest[:0], b.text[end:]...)
	c.lines += bytes.Count(b.text, []byte("\n"))
	return nil
}

// parse sets the rows of b and returns its own report.
func (b *batch) parse(want Fields) (report Report) {
	if b.rows = b.rows[:0]; b.tooLong {
		reason := "longer than 4 MiB"
		if format := otherFormat(view(b.text[:64])); format != "" {
			reason += ": " + format
		}
		report.add(Malformed{b.first, reason})
		return report
	}
	b.parser.reset(want)
	number := b.first - 1
	for line := range strings.Lines(view(b.text)) {
		number++
		// Files that were joined end to end keep their byte order marks.
		if line = strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark)); line == "" {
			continue
		}
		last := len(b.rows)
		b.rows = slices.Grow(b.rows, 1)[:last+1]
		b.rows[last] = Row{Line: number}
		if reason := b.parser.parse(line, &b.rows[last]); reason != "" {
			report.add(Malformed{number, reason})
			b.rows = b.rows[:last]
		}
	}
	report.Rows = len(b.rows)
	return report
}
