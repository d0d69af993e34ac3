//go:build amd64 || arm64

package clitest

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"wakebook/cmd/internal/tracer"
)

var (
	sweepShare = flag.Float64("sweep", 0, "the share of the fault points to try: 1 is all, and 0 is one of each kind for a few verbs")
	sweepSeed  = flag.Uint64("sweep-seed", 1, "chooses the sample of fault points")
	sweepOnly  = flag.String("sweep-only", "", "try just the fault points whose names match this regular expression")
)

func init() { tracer.Launch() }

// A fault is what happens at a call.
type fault string

const (
	ioError  fault = "EIO"     // this call fails
	diskFull fault = "ENOSPC"  // this call fails, and each later one that needs space
	killed   fault = "SIGKILL" // the process dies before this call
	dropped  fault = "lie"     // this call does nothing, and reports success; only for testing the judge
)

// A faultPoint is a fault at the nth call with a label. Threads may change the order of calls, but not their labels.
type faultPoint struct {
	fault fault
	label string
	nth   int
}

func (p faultPoint) String() string { return fmt.Sprintf("%s at %s #%d", p.fault, p.label, p.nth) }

// randomPart matches what differs from run to run in a file's name.
var randomPart = regexp.MustCompile(`\d{8}T[\d.]+Z|[0-9A-Z]{26}|[0-9a-f-]{8,}|[0-9]{4,}|(\.wakebook-)[^/]+`)

// label names a call, unless it is none on the rig's files.
func (r *rig) label(c tracer.Call) (string, bool) {
	path, ok := strings.CutPrefix(c.Path, r.base+"/")
	return c.Name + " " + randomPart.ReplaceAllString(strings.TrimPrefix(path, "home/"), "$1*"), ok
}

// traced runs wakebook under a trace.
func (r *rig) traced(trace tracer.Trace, stdin string, args ...string) result {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := r.command(binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := trace.Run(cmd)
	if errors.Is(err, tracer.ErrUnsupported) && os.Getenv("WAKEBOOK_REQUIRE_TOOLS") != "1" {
		r.t.Skip(err, ": ", &stderr)
	}
	if errors.Is(err, tracer.ErrStuck) {
		stderr.WriteString(err.Error())
	} else {
		must(r.t, err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// points runs the drill with no fault, to learn its calls and the state that it leaves.
func (d *drill) points() (points []faultPoint) {
	d.t.Helper()
	seen := map[string]int{}
	d.learn(func() result {
		return d.traced(tracer.Trace{Decide: func(c tracer.Call) tracer.Outcome {
			if label, ok := d.label(c); ok {
				seen[label]++
				// A kill before a call that changes nothing is the same as one before the next that does.
				for f, applies := range map[fault]bool{ioError: true, diskFull: c.Grows, killed: c.Changes} {
					if applies {
						points = append(points, faultPoint{f, label, seen[label]})
					}
				}
			}
			return tracer.Proceed
		}}, d.stdin, d.args...)
	})
	slices.SortFunc(points, func(a, b faultPoint) int { return strings.Compare(a.String(), b.String()) })
	return points
}

// try runs the drill from its start with a fault, and judges what is left. A run may not reach the call.
func (d *drill) try(p faultPoint) (reached bool, err error) {
	d.t.Helper()
	d.rewind()
	seen, unwritten, previous := 0, "", ""
	got := d.traced(tracer.Trace{Decide: func(c tracer.Call) tracer.Outcome {
		label, ok := d.label(c)
		if label == p.label {
			seen++
		}
		if c.Changes {
			defer func() { previous = label }()
		}
		if now := ok && !reached && seen == p.nth; !now && (!ok || !reached || p.fault != diskFull || !c.Grows) {
			return tracer.Proceed
		}
		if reached = true; p.fault != dropped && d.mustReport(label) && (c.Name != "sync" || !scratchFolder.MatchString(previous)) {
			unwritten = label
		}
		return map[fault]tracer.Outcome{ioError: tracer.Fail(syscall.EIO), diskFull: tracer.Fail(syscall.ENOSPC), killed: tracer.Kill, dropped: tracer.Drop}[p.fault]
	}}, d.stdin, d.args...)
	return reached, d.judge(got, unwritten)
}

// pastFaults are the points that have shown a fault, by drill. Every sample of that drill has them.
var pastFaults = map[string][]faultPoint{
	"dsh-delete":       {{ioError, "list .dsh/sessions/--project--/s1", 1}, {ioError, "open .dsh/sessions/--project--/child", 1}},
	"forget-session":   {{ioError, "stat store/journal", 6}},
	"hook-rotate":      {{ioError, "sync store/keys", 1}},
	"import-sessions":  {{ioError, "read .dsh/sessions/--project--/s2/session.jsonl.zstd", 1}},
	"init":             {{ioError, "stat .claude", 1}},
	"retained-restore": {{ioError, "chmod project/out/.wakebook-*", 1}},
	"sessions-delete":  {{ioError, "stat project/report.md", 1}},
	"undo":             {{ioError, "unlock store/locks/journal", 1}},
}

// quickDrills are those that run when no flag asks for more.
var quickDrills = []string{"hook-before", "undo", "gc", "forget-path", "backup-create", "retained-restore"}

// sample returns the share of the points that the flags ask for.
func sample(name string, points []faultPoint) (some []faultPoint) {
	if *sweepOnly != "" {
		only := regexp.MustCompile(*sweepOnly)
		return slices.DeleteFunc(points, func(p faultPoint) bool { return !only.MatchString(p.String()) })
	}
	random := rand.New(rand.NewPCG(*sweepSeed, uint64(crc32.ChecksumIEEE([]byte(name)))))
	tried := map[fault]bool{}
	for _, i := range random.Perm(len(points)) {
		if p := points[i]; !tried[p.fault] || slices.Contains(pastFaults[name], p) || random.Float64() < *sweepShare {
			some, tried[p.fault] = append(some, p), true
		}
	}
	return some
}

func TestSweep(t *testing.T) {
	t.Parallel()
	var mutex sync.Mutex
	total, known := map[fault]int{}, 0
	t.Cleanup(func() {
		t.Logf("swept %d of %d fault points: %v", total[ioError]+total[diskFull]+total[killed], known, total)
	})
	all := drills()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if *sweepShare == 0 && *sweepOnly == "" && !slices.Contains(quickDrills, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			d := all[name](newRig(t))
			points, counts := d.points(), map[fault]int{}
			if len(points) < 10 {
				t.Fatalf("the trace saw only %v", points)
			}
			for _, p := range sample(name, slices.Clone(points)) {
				reached, err := d.try(p)
				if err != nil {
					t.Errorf("%s: %v", p, err)
				}
				if reached {
					counts[p.fault]++
				}
			}
			t.Logf("%v of %d", counts, len(points))
			mutex.Lock()
			defer mutex.Unlock()
			known += len(points)
			for f, n := range counts {
				total[f] += n
			}
		})
	}
}
