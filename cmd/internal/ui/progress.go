package ui

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	quietFor    = 300 * time.Millisecond // quick work shows no bar
	redrawEvery = 80 * time.Millisecond
	barWidth    = 30
)

// Bar shows on a terminal how far long work has got, and elsewhere shows nothing. It is safe for concurrent use.
type Bar struct {
	out   io.Writer // nil if it is not a terminal
	mu    sync.Mutex
	next  time.Time
	drawn bool
}

// NewBar returns a bar on f.
func NewBar(f *os.File) *Bar {
	b := &Bar{next: time.Now().Add(quietFor)}
	if IsTerminal(f) {
		b.out = f
	}
	return b
}

// Set reports progress.
func (b *Bar) Set(step string, done, total int64) {
	if b.out == nil || total <= 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); now.After(b.next) {
		b.next, b.drawn = now.Add(redrawEvery), true
		share := min(max(float64(done)/float64(total), 0), 1)
		full := int(share * barWidth)
		fmt.Fprintf(b.out, "\r%-10s %s%s %3.0f%%\x1b[K", step, strings.Repeat("█", full), strings.Repeat("░", barWidth-full), 100*share)
	}
}

// Step returns Set for one step.
func (b *Bar) Step(step string) func(done, total int64) {
	return func(done, total int64) { b.Set(step, done, total) }
}

// Clear removes the bar, to make way for other output.
func (b *Bar) Clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.drawn {
		fmt.Fprint(b.out, "\r\x1b[K")
	}
	b.next, b.drawn = time.Now().Add(quietFor), false
}

// Reader returns r, showing how much of its size has been read.
func (b *Bar) Reader(step string, r io.Reader, size int64) io.Reader {
	return &metered{Reader: r, report: b.Step(step), size: size}
}

type metered struct {
	io.Reader
	report     func(done, total int64)
	done, size int64
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.done += int64(n)
	m.report(m.done, m.size)
	return n, err
}
