package guardaudit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	maxExamples = 5
	// maxWorkers bounds memory on large machines. More would only wait for the caller's goroutine.
	maxWorkers = 8
)

// Malformed names a line that is not a row.
type Malformed struct {
	Line   int
	Reason string
}

// A Report counts what was read. Blank lines count as nothing.
type Report struct {
	Rows      int // well-formed rows
	Malformed int
	Examples  []Malformed // the first five
}

func (r *Report) add(line Malformed) {
	r.merge(Report{Malformed: 1, Examples: []Malformed{line}})
}

func (r *Report) merge(later Report) {
	r.Rows += later.Rows
	r.Malformed += later.Malformed
	r.Examples = append(r.Examples, later.Examples[:min(len(later.Examples), maxExamples-len(r.Examples))]...)
}

// Read reads an audit file, in UTF-8 or in UTF-16 with a byte order mark, in
// batches of about 256 KiB. It passes the rows of each batch that has any to
// convert, on several goroutines at once, and each result to emit, in the
// file's order and on the caller's goroutine. Every line is checked in full,
// but only the wanted fields are filled in.
//
// The rows, and the bytes of their strings, are overwritten once emit has
// returned for their batch. Clone whatever must last longer.
//
// A malformed line is counted and is no error. Read stops at the first error;
// the report then covers the batches that were emitted. A panic in convert is
// raised again on the caller's goroutine. No goroutine outlives the call.
func Read[T any](r io.Reader, want Fields, convert func(rows []Row) (T, error), emit func(T) error) (Report, error) {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	inFlight := workers + 6 // enough to keep them busy while emit waits for the disk
	todo := make(chan *job[T], inFlight)
	var running sync.WaitGroup
	defer running.Wait()
	defer close(todo)
	for range workers {
		running.Go(func() {
			for j := range todo {
				j.run(want, convert)
			}
		})
	}

	var (
		report  Report
		pending []*job[T]
		spare   *batch // of the job that finished last
		readErr error
	)
	for file := newCutter(r); ; {
		for readErr == nil && len(pending) < inFlight {
			j := &job[T]{batch: cmp.Or(spare, new(batch)), done: make(chan struct{})}
			if spare, readErr = nil, file.next(j.batch); readErr == nil {
				pending = append(pending, j)
				todo <- j
			}
		}
		if len(pending) == 0 {
			break
		}
		oldest := pending[0]
		pending[0], pending = nil, pending[1:]
		if err := oldest.finish(emit); err != nil {
			return report, err
		}
		report.merge(oldest.report)
		spare = oldest.batch
	}
	if errors.Is(readErr, io.EOF) {
		return report, nil
	}
	return report, fmt.Errorf("read guard audit: %w", readErr)
}

// A job takes one batch to its result.
type job[T any] struct {
	batch *batch
	done  chan struct{} // closed once the fields below are set

	report   Report
	result   T
	err      error
	panicked string
}

func (j *job[T]) run(want Fields, convert func([]Row) (T, error)) {
	defer close(j.done)
	defer func() {
		if cause := recover(); cause != nil {
			j.panicked = fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
		}
	}()
	if j.report = j.batch.parse(want); j.report.Rows > 0 {
		j.result, j.err = convert(j.batch.rows)
	}
}

// finish waits for the job and emits its result.
func (j *job[T]) finish(emit func(T) error) error {
	<-j.done
	if j.panicked != "" {
		panic(j.panicked)
	}
	if j.err != nil || j.report.Rows == 0 {
		return j.err
	}
	return emit(j.result)
}
