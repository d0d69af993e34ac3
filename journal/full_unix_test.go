//go:build unix

package journal

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// withFileLimit runs write while no file can grow past size bytes, which holds for root too.
func withFileLimit(size uint64, write func() error) error {
	var old syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: old.Max}))
	defer func() { check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }()
	return write()
}

func TestFullDiskLosesNothing(t *testing.T) {
	if inOwnProcess(t) {
		return
	}
	j := filled(t, 3, 0)
	size := uint64(read(j).records[2].end())
	refused := func(limit uint64, step string, write func() error) {
		t.Helper()
		if err := withFileLimit(limit, write); !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), step) {
			t.Fatalf("with %d bytes to a file: got %v, want %q", limit, err, step)
		}
		wantCalls(t, read(j).calls, numbers(1, 3))
		wantSound(t, j)
	}
	appendTwo := func() error { return j.Append(named("4"), named("5")) }
	seal := func() error { _, err := j.Seal(); return err }
	for room := range 2 * size / 3 {
		refused(size+room, "append to the journal", appendTwo)
	}
	for _, limit := range []uint64{0, 100, 200} { // the keys, then the seal
		refused(limit, "seal the journal", seal)
	}
	refused(0, closedExt, func() error { return j.closeSegment(1) })

	path := j.segmentPath(1, openExt)
	put(path, append(must(os.ReadFile(path)), "torn"...))
	refused(2, "save a torn tail", appendTwo)

	check(errors.Join(appendTwo(), seal()))
	got := read(j)
	wantCalls(t, got.calls, numbers(1, 5))
	if temps := must(filepath.Glob(j.Path("*", "*.tmp"))); len(got.repairs) != 1 || wantSound(t, j).Sealed != 6 || len(temps) > 0 {
		t.Errorf("repairs %+v, temporary files %v", got.repairs, temps)
	}
}

// inOwnProcess runs the test again in a child and reports true, unless this is
// that child. A limit on file sizes would also hit the files of "go test" itself.
func inOwnProcess(t *testing.T) bool {
	const variable = "WAKEBOOK_TEST_ALONE"
	if os.Getenv(variable) != "" {
		return false
	}
	cmd := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return true
}
