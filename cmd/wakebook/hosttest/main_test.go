package hosttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"wakebook/cmd/internal/built"
)

// binaryVariable names the wakebook under test. It is set only in the isolated copy of this process.
const binaryVariable = "WAKEBOOK_HOSTTEST_BINARY"

// unavailable is why the host cannot be run, or nil.
var unavailable error

func TestMain(m *testing.M) {
	switch {
	case os.Getenv("WAKEBOOK_CLAUDE") == "":
		unavailable = errors.New("WAKEBOOK_CLAUDE is not set; .ci/install-hosts installs the host and prints it")
	case os.Getenv(binaryVariable) != "":
		unavailable = raiseLoopback()
	default:
		code, err := runIsolated()
		if err == nil {
			os.Exit(code)
		}
		unavailable = err
	}
	m.Run()
}

// runIsolated builds wakebook, which may need the network, and then runs the
// tests again without one. An error means that they could not be isolated.
func runIsolated() (code int, err error) {
	dir, err := os.MkdirTemp("", "wakebook-hosttest-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	binary, err := built.Binary(dir)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1, nil
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = append(os.Environ(), binaryVariable+"="+binary)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	if err := startIsolated(tests); err != nil {
		return 0, fmt.Errorf("make a loopback-only network: %w", err)
	}
	if tests.Wait() != nil {
		return 1, nil
	}
	return 0, nil
}

func requireHost(t *testing.T) {
	t.Helper()
	// Read here, inside a test, so that go test's cache depends on them.
	host, required := os.Getenv("WAKEBOOK_CLAUDE"), os.Getenv("WAKEBOOK_REQUIRE_TOOLS") == "1"
	switch {
	case unavailable != nil && required:
		t.Fatal(unavailable)
	case unavailable != nil:
		t.Skip(unavailable)
	case !filepath.IsAbs(host):
		t.Fatalf("WAKEBOOK_CLAUDE must be an absolute path, not %q", host)
	}
	must(t, built.DependOn(filepath.FromSlash("../../..")))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
