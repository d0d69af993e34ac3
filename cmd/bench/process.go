package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The programs that the benchmark runs.
const (
	wakebook  = "wakebook"
	weigh     = "weigh"
	safetyNet = "cc-safety-net"
	git       = "git"
	restic    = "restic"
	duckDB    = "duckdb"
	sqlite    = "sqlite3"
	jq        = "jq"
	sha256sum = "sha256sum"
)

// A command is a process to start.
type command struct {
	program string
	args    []string
	env     []string
	dir     string
	stdin   string
	stdout  string // a file to write, instead of returning the output
}

func call(program string, args ...string) command { return command{program: program, args: args} }

func (c command) in(dir string) command      { c.dir = dir; return c }
func (c command) given(stdin string) command { c.stdin = stdin; return c }
func (c command) into(file string) command   { c.stdout = file; return c }

// execute runs c to its end, and returns its output and the time from its start. Any exit code but 0 is a failure.
func (b *bench) execute(c command) (string, time.Duration) {
	cmd := exec.CommandContext(b.ctx, b.programs[c.program], c.args...)
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.Dir = slices.Concat(b.env, c.env), cmp.Or(c.dir, b.shared)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &stdout, &stderr
	if c.stdout != "" {
		f, err := os.Create(c.stdout)
		must(err)
		defer f.Close()
		cmd.Stdout = f
	}
	began := time.Now()
	err := cmd.Run()
	took := time.Since(began)
	expect(err == nil, "%s %q: %v\n%.2000s%.2000s", c.program, c.args, err, &stderr, &stdout)
	return stdout.String(), took
}

// run runs a step that is not measured.
func (b *bench) run(c command) string {
	out, _ := b.execute(c)
	return out
}

// weighed runs c and returns its output and its peak memory in bytes, which is 0 where the system does not tell.
func (b *bench) weighed(c command) (string, int64) {
	note := filepath.Join(b.shared, "peak")
	c.program, c.args = weigh, append([]string{note, b.programs[c.program]}, c.args...)
	out := b.run(c)
	text, err := os.ReadFile(note)
	must(err)
	peak, err := strconv.ParseInt(string(text), 10, 64)
	must(err)
	return out, peak
}

func decode[T any](text string) (value T) {
	err := json.Unmarshal([]byte(text), &value)
	expect(err == nil, "%v in the output %.200q", err, text)
	return value
}

func decodeLines[T any](text string) (values []T) {
	for line := range strings.Lines(text) {
		values = append(values, decode[T](line))
	}
	return values
}

// A store is the folder of one wakebook store.
type store string

func (b *bench) newStore() store { return store(folder(b.scratch, "store")) }

func (s store) call(args ...string) command {
	return command{program: wakebook, args: args, env: []string{"WAKEBOOK_HOME=" + string(s)}}
}
