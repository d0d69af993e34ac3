package guardaudit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	batchBytes = 1 << 20
	maxLine    = 4 << 20 // without its line ending
)

// A batch is some whole lines of a file.
type batch struct {
	text      string
	firstLine int
	lines     int
	tooLong   bool // text is the start of one line that is over the limit
}

// A cutter cuts a file into batches.
type cutter struct {
	in    *bufio.Reader
	lines int // how many it has handed out
}

func newCutter(r io.Reader) *cutter {
	// The transformer reads only 4 KiB at a time.
	text := transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop))
	return &cutter{in: bufio.NewReaderSize(text, batchBytes)}
}

// next returns the next batch, or io.EOF.
func (c *cutter) next() (batch, error) {
	ahead, err := c.in.Peek(batchBytes)
	if err != nil && (len(ahead) == 0 || !errors.Is(err, io.EOF)) {
		return batch{}, err
	}
	b := batch{firstLine: c.lines + 1}
	if end := bytes.LastIndexByte(ahead, '\n') + 1; end > 0 {
		b.text = string(ahead[:end])
		b.lines = strings.Count(b.text, "\n")
		_, err = c.in.Discard(end)
	} else {
		b.lines = 1
		b.text, b.tooLong, err = c.longLine()
	}
	c.lines += b.lines
	return b, err
}

// longLine reads a line that fills the buffer or lacks a newline, keeping little more than maxLine of it.
func (c *cutter) longLine() (text string, tooLong bool, err error) {
	var line strings.Builder
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = c.in.ReadSlice('\n')
		if tooLong = line.Len() > maxLine+len("\r\n"); !tooLong {
			line.Write(part)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	text = line.String()
	if tooLong || len(strings.TrimRight(text, "\r\n")) > maxLine {
		return strings.Clone(text[:64]), true, err
	}
	return text, false, err
}

// parse returns the rows of b and its own report.
func (b batch) parse() ([]Row, Report) {
	var report Report
	if b.tooLong {
		reason := "longer than 4 MiB"
		if format := otherFormat(b.text); format != "" {
			reason += ": " + format
		}
		report.add(Malformed{b.firstLine, reason})
		return nil, report
	}
	const shortestRow = len(`{"decision":"","findingIds":[]}`)
	rows := make([]Row, 0, min(b.lines, len(b.text)/shortestRow))
	number := b.firstLine - 1
	for line := range strings.Lines(b.text) {
		number++
		// Files that were joined end to end keep their byte order marks.
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" {
			continue
		}
		row := Row{Line: number}
		if reason := parseRow(line, &row); reason != "" {
			report.add(Malformed{number, reason})
			continue
		}
		rows = append(rows, row)
	}
	report.Rows = len(rows)
	return rows, report
}
