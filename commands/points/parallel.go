package points

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A worker takes files in runs, so that it stays in one folder, until it has
// runLength of them or largeFile bytes.
const (
	runLength  = 32
	largeFile  = 1 << 20
	maxWorkers = 8 // each has buffers of several megabytes
)

// group is a sync.WaitGroup whose Wait passes on a panic. A hook can then
// recover it: left to end the process, it would read as a denial.
type group struct {
	wg       sync.WaitGroup
	panicked atomic.Pointer[any]
}

func (g *group) Go(work func()) {
	g.wg.Go(func() {
		defer func() {
			if why := recover(); why != nil {
				kept := why
				g.panicked.Store(&kept)
			}
		}()
		work()
	})
}

func (g *group) Wait() {
	if g.wg.Wait(); g.panicked.Load() != nil {
		panic(*g.panicked.Load())
	}
}

// worker is one goroutine's share of a job.
type worker struct {
	do    func(i int) error
	close func()
}

// inParallel has workers do items 0 to n-1 between them, stopping at the first error.
func inParallel(n int, size func(i int) int64, hire func() (worker, error)) error {
	var mu sync.Mutex
	var failure error
	next := 0
	take := func(err error) (from, to int) {
		mu.Lock()
		defer mu.Unlock()
		if failure == nil {
			failure = err
		}
		from = next
		for bytes := int64(0); failure == nil && next < n && next-from < runLength && bytes < largeFile; next++ {
			bytes += size(next)
		}
		return from, next
	}
	work := func() {
		from, to := take(nil)
		if from == to {
			return
		}
		w, err := hire()
		if err != nil {
			take(err)
			return
		}
		defer w.close()
		for ; from < to; from, to = take(err) {
			for i := from; i < to && err == nil; i++ {
				err = w.do(i)
			}
		}
	}
	var wg group
	for range min(runtime.GOMAXPROCS(0), maxWorkers, n) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
	return failure
}

// meter passes on how far one step has got.
type meter struct {
	k     *Keeper
	step  string
	done  atomic.Int64
	total int64
}

func (k *Keeper) meter(step string, total int64) *meter {
	return &meter{k: k, step: step, total: total}
}

func (m *meter) add(bytes int64) {
	if m.k.Progress != nil {
		m.k.Progress(m.step, m.done.Add(bytes), m.total)
	}
}
