package journal

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const childVariable = "WAKEBOOK_TEST_WRITER"

func TestMain(m *testing.M) {
	if job := os.Getenv(childVariable); job != "" {
		writeAsChild(os.Args[1], job, must(strconv.Atoi(os.Args[2])), int64(must(strconv.Atoi(os.Args[3]))))
		return
	}
	os.Exit(m.Run())
}

// writeAsChild appends n events, and prints the name of each once it is acknowledged.
func writeAsChild(dir, name string, n int, segmentLimit int64) {
	j := must(Open(dir))
	j.segmentLimit = segmentLimit
	for i := range n {
		e := named(fmt.Sprint(name, "-", i))
		check(j.Append(e))
		fmt.Println(e.Call)
		if i%5 == 4 {
			must(j.Seal())
		}
	}
}

func child(dir, name string, n int, segmentLimit int64) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), dir, strconv.Itoa(n), fmt.Sprint(segmentLimit))
	cmd.Env = append(os.Environ(), childVariable+"="+name, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func wantEachOnce(t *testing.T, j *Journal, acknowledged []string) {
	t.Helper()
	wantSound(t, j)
	times := map[string]int{}
	for _, call := range read(j).calls {
		if times[call]++; times[call] > 1 {
			t.Fatalf("%s is there twice", call)
		}
	}
	for _, call := range acknowledged {
		if times[call] == 0 {
			t.Fatalf("%s was acknowledged and is lost", call)
		}
	}
}

func TestEightProcessesWithSomeKilled(t *testing.T) {
	const segmentLimit, rounds, each = 1500, 6, 25
	dir := filepath.Join(t.TempDir(), "store") // they race to create it, too
	var acknowledged [8][]string
	var writers sync.WaitGroup
	for w := range acknowledged {
		writers.Go(func() {
			rng := rand.New(rand.NewPCG(1, uint64(w)))
			for round := range rounds {
				cmd, killAt, killed := child(dir, fmt.Sprint(w, "-", round), each, segmentLimit), rng.IntN(each*3/2), false
				var stderr strings.Builder
				cmd.Stderr = &stderr
				lines := bufio.NewScanner(must(cmd.StdoutPipe()))
				check(cmd.Start())
				for i := 0; lines.Scan(); i++ {
					acknowledged[w] = append(acknowledged[w], lines.Text())
					if i == killAt {
						for range rng.IntN(400) { // lets it get further into the next step
							_, _ = os.Stat(dir)
						}
						killed = cmd.Process.Kill() == nil
					}
				}
				if err := cmd.Wait(); err != nil && !killed || stderr.Len() > 0 {
					t.Errorf("a writer failed: %v\n%s", err, &stderr)
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { writers.Wait(); close(done) }()
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		if report, err := openQuick(dir, segmentLimit).Verify(VerifyOptions{}); err != nil || len(report.Problems) > 0 {
			t.Errorf("beside the writers, verify gave %+v, %v", report, err)
			<-done
			return
		}
	}
	j, all := openQuick(dir, segmentLimit), slices.Concat(acknowledged[:]...)
	wantEachOnce(t, j, all)
	if len(all) == 8*rounds*each || len(must(j.segments())) < 10 {
		t.Errorf("%d events in %d segments: nobody was killed, or nothing rotated", len(all), len(must(j.segments())))
	}
}

var errDied = errors.New("the writer died before its sync")

// flakyDisk knows what of a store is durable, and can lose the rest. Names
// count as durable at once, and so do files written whole by disk.Replace.
type flakyDisk struct {
	j       *Journal
	rng     *rand.Rand
	durable map[string][]byte
	heads   [][]byte // every version since the last failure: the head is never synced
}

func (d *flakyDisk) sync(f *os.File) error {
	if d.rng.IntN(3) == 0 {
		return errDied
	}
	d.durable[f.Name()] = must(os.ReadFile(f.Name()))
	return nil
}

// powerFailure leaves each unsynced sector old, new or filled with noise, and each size anywhere between old and new.
func (d *flakyDisk) powerFailure() {
	const sector = 32
	for _, path := range append(must(filepath.Glob(d.j.Path("journal", "*"+openExt))), must(filepath.Glob(d.j.Path(sealsFile)))...) {
		old, now := d.durable[path], must(os.ReadFile(path))
		short, long := min(len(old), len(now)), max(len(old), len(now))
		size := long
		if d.rng.IntN(2) == 0 {
			size = short + d.rng.IntN(long-short+1)
		}
		left, fate := make([]byte, size), 0
		for i := range left {
			if i%sector == 0 {
				fate = d.rng.IntN(6)
			}
			switch {
			case fate > 1 && i < len(now):
				left[i] = now[i]
			case i < len(old):
				left[i] = old[i]
			case fate == 1:
				left[i] = byte(d.rng.Uint32())
			}
		}
		put(path, left)
		d.durable[path] = left
	}
	d.heads = [][]byte{d.heads[d.rng.IntN(len(d.heads))]}
	put(d.j.headPath(), d.heads[0])
}

func TestLostUnsyncedWrites(t *testing.T) {
	repairs := 0
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			j := openQuick(t.TempDir(), 900)
			check(j.Create())
			d := &flakyDisk{j: j, rng: rand.New(rand.NewPCG(seed, 0)), durable: map[string][]byte{}}
			j.sync = d.sync
			var acknowledged []string
			var lastSeal *Seal
			for step := range 100 {
				d.heads = append(d.heads, must(os.ReadFile(j.headPath())))
				var err error
				switch d.rng.IntN(6) {
				case 0:
					d.powerFailure()
					wantEachOnce(t, j, acknowledged)
					report := must(j.Verify(VerifyOptions{Against: lastSeal}))
					if len(report.Problems) > 0 || lastSeal != nil && report.Sealed < lastSeal.Size {
						t.Fatalf("step %d: against the last seal: %+v", step, report)
					}
				case 1:
					var seal Seal
					if seal, err = j.Seal(); err == nil {
						lastSeal = &seal
					}
				default:
					a, b := named(fmt.Sprint(step, "a")), named(fmt.Sprint(step, "b"))
					if err = j.Append(a, b); err == nil {
						acknowledged = append(acknowledged, a.Call, b.Call)
					}
				}
				if err != nil && !errors.Is(err, errDied) {
					t.Fatalf("step %d: %v", step, err)
				}
			}
			wantEachOnce(t, j, acknowledged)
			repairs += len(read(j).repairs)
		})
	}
	if repairs == 0 {
		t.Error("no failure ever tore a write")
	}
}
