//go:build amd64 || arm64

package clitest

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var largeLimits = flag.Bool("limits", false, "also try the limits that take large inputs, or a machine quick enough for a hook to answer in time")

// memoryCap bounds a process's writable memory, in KiB. The Go runtime takes about 100 MiB of it without touching it.
const memoryCap = 512 << 10

// capped runs wakebook under the cap. Its standard input is a file, if one is named.
func (r *rig) capped(stdin string, args ...string) result {
	r.t.Helper()
	cmd := r.command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$@" <"$0"`, memoryCap), stdin, binary}, args...)...)
	got := r.finish(cmd)
	used := cmd.ProcessState
	r.t.Logf("%s: %d MB, %.2f s of CPU", args[0], used.SysUsage().(*syscall.Rusage).Maxrss>>10, (used.UserTime() + used.SystemTime()).Seconds())
	return got
}

// padded writes a file of exactly size bytes, a piece at a time, with a repeated text between its head and its tail.
func (r *rig) padded(name, head, pad, tail string, size int) string {
	r.t.Helper()
	r.write(name, head)
	f, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_APPEND, 0)
	must(r.t, err)
	defer f.Close()
	piece := strings.Repeat(pad, 1<<16)
	for left := size - len(head) - len(tail); left > 0; left -= len(piece) {
		_, err = f.WriteString(piece[:min(left, len(piece))])
		must(r.t, err)
	}
	_, err = f.WriteString(tail)
	must(r.t, err)
	return r.path(name)
}

// hooked sends the hook a call whose input has size bytes of padding.
func (r *rig) hooked(tool string, input object, pad string, size int) result {
	r.t.Helper()
	head, tail, _ := strings.Cut(r.payload("PreToolUse", object{"tool_name": tool, "tool_use_id": "c", "tool_input": input}), "PAD")
	return r.capped(r.padded(filepath.Join(r.base, "payload"), head, pad, tail, size+len(head)+len(tail)), "hook", "claude-code")
}

// withManifestOf pads the manifest in a ZIP file with spaces, to a size.
func (r *rig) withManifestOf(file string, size int) string {
	r.t.Helper()
	var out bytes.Buffer
	z, spaces := zip.NewWriter(&out), strings.Repeat(" ", 1<<16)
	z.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, e := range r.unzipped(file) {
		w, err := z.Create(e.name)
		must(r.t, err)
		_, _ = io.WriteString(w, e.content) // to memory
		for left := size - len(e.content); e.name == "manifest.json" && left > 0; left -= len(spaces) {
			_, _ = io.WriteString(w, spaces[:min(left, len(spaces))])
		}
	}
	must(r.t, z.Close())
	r.write(file, out.String())
	return file
}

func TestLimitsOfARequestToThePage(t *testing.T) {
	s := newRig(t).site()
	for size, status := range map[int]int{99 << 10: 200, 101 << 10: 413} {
		s.wantStatus(status, "POST", "/api/verb/guard/check", `{"args":["echo `+strings.Repeat("a", size)+`"]}`)
	}
}

func TestLimitsJustBelowAndFarAbove(t *testing.T) {
	t.Parallel()
	const null, margin = "/dev/null", 1 << 10
	for name, c := range map[string]struct {
		below, above int
		large        bool
		try          func(r *rig, n int) result
		refusal      string // is said above the limit, and not below it
	}{
		"payload": {64<<20 - margin, 1 << 30, true, func(r *rig, n int) result {
			return r.hooked("Write", object{"file_path": r.path("file"), "content": "PAD"}, "x", n)
		}, "64 MiB"},
		"payload nesting": {9990, 1_000_000, false, func(r *rig, n int) result {
			nested := strings.Repeat("[", n) + strings.Repeat("]", n)
			r.write(filepath.Join(r.base, "payload"), strings.Replace(r.payload("PreToolUse", bashCall("ls")), `{"command"`, `{"extra":`+nested+`,"command"`, 1))
			return r.capped(filepath.Join(r.base, "payload"), "hook", "claude-code")
		}, `"ask"`},
		"command": {1<<20 - margin, 32 << 20, true, func(r *rig, n int) result {
			return r.hooked("Bash", object{"command": "echo PAD"}, "x", n)
		}, `"deny"`},
		"effects": {9900, 140_000, true, func(r *rig, n int) result {
			var names strings.Builder
			for i := range n {
				fmt.Fprint(&names, " ", i)
			}
			return r.hooked("Bash", object{"command": "touch" + names.String() + "PAD"}, " ", 0)
		}, `"deny"`},
		"script nesting": {22, 5000, false, func(r *rig, n int) result {
			return r.hooked("Bash", object{"command": "PADls"}, "eval ", 5*n)
		}, `"deny"`},
		"settings": {1 << 20, 64 << 20, false, func(r *rig, n int) result {
			r.padded(r.config, "", "# a comment, 16\n", "", n)
			return r.capped(null, "snapshot")
		}, "larger than"},
		"workspace settings": {64 << 10, 64 << 20, false, func(r *rig, n int) result {
			r.padded(".wakebook.yaml", "", "# a comment, 16\n", "", n)
			return r.capped(null, "guard", "check", "ls")
		}, "larger than"},
		"hygiene's ignore file": {256 << 10, 64 << 20, false, func(r *rig, n int) result {
			r.padded(".hygieneignore", "", "some/pattern/**\n", "", n)
			return r.capped(null, "hygiene", "scan")
		}, "256 KiB"},
		"tool arguments": {100<<10 - margin, 64 << 20, false, func(r *rig, n int) result {
			return r.capped(r.padded(filepath.Join(r.base, "arguments"), `{"command":"echo `, "x", `"}`, n), "tool", "call", "workspace_guard_check")
		}, "100 KiB"},
		"a log's line": {32<<20 - margin, 1 << 30, true, func(r *rig, n int) result {
			file := r.claudeLog("s1").save().file
			r.padded(file, r.read(file)+`{"type":"user","message":{"content":"`, "x", "\"}}\n", n)
			return r.capped(null, "import", "sessions")
		}, "32 MiB"},
		"captured file": {256 << 20, 64 << 30, true, func(r *rig, n int) result {
			r.write("large", "")
			must(r.t, os.Truncate(r.path("large"), int64(n)))
			return r.capped(null, "snapshot")
		}, "left out"},
		"merged file": {16<<20 - margin, 200 << 20, true, func(r *rig, n int) result {
			const line = "a line, 16 bytes\n"
			r.padded("large", "first\n", line, "\nlast\n", n)
			r.agent(fmt.Sprint(n)).bash("./work.sh large", func() { r.padded("large", "FIRST\n", line, "\nlast\n", n) })
			r.padded("large", "FIRST\n", line, "\nLAST\n", n)
			return r.capped(null, "undo", "--confirm", "--include-ambiguous")
		}, "CONFLICT"},
		"a bundle's manifest": {64<<20 - margin, 1 << 30, true, func(r *rig, n int) result {
			r.snapshot()
			bundle := r.export().Path
			if n < 64<<20 { // a longer one is refused before its signature is read
				files := r.openBundle(bundle)
				r.signAgain(files)
				padding := strings.Repeat("x", n-len(files["manifest.json"])-len(`"note":"",`))
				files["manifest.json"] = strings.Replace(files["manifest.json"], "{", `{"note":"`+padding+`",`, 1)
				r.signAgain(files)
				bundle = r.packBundle(files)
			}
			return r.capped(null, "verify", r.withManifestOf(bundle, n))
		}, "larger than the limit"},
		"files in a workspace": {499_000, 1_000_000, true, func(r *rig, n int) result {
			for i := range n {
				if name := r.path(fmt.Sprint(i/1000, "/", i%1000)); i%1000 == 0 {
					r.write(name, "")
				} else if !exists(name) {
					must(r.t, syscall.Mknod(name, syscall.S_IFREG|0o644, 0))
				}
			}
			return r.capped(null, "snapshot")
		}, "maxFiles"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.large && !*largeLimits {
				t.Skip("it needs -limits")
			}
			r := newRig(t)
			if got := c.try(r, c.below); got.code != 0 || strings.Contains(got.stdout+got.stderr, c.refusal) {
				t.Errorf("at %d it exited %d: %.500s", c.below, got.code, got.stdout+got.stderr)
			}
			if got := c.try(r, c.above); !strings.Contains(got.stdout+got.stderr, c.refusal) || strings.Contains(got.stderr, "goroutine ") {
				t.Errorf("at %d it exited %d: %.500s", c.above, got.code, got.stdout+got.stderr)
			}
		})
	}
}
