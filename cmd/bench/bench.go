package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const minScale, maxScale = 0.001, 20.0

type options struct {
	scale    float64
	trees    []string // for the row of that name: shapes and folders
	peers    bool     // use those that are on PATH
	sync     bool     // flush the disks before each timed process
	progress io.Writer
}

// A bench is one run: its scratch folder, its programs, and the inputs that rows share.
type bench struct {
	options
	ctx      context.Context
	shared   string            // lasts for the whole run
	scratch  string            // removed after each row
	env      []string          // all that a child inherits
	programs map[string]string // paths by name; a missing peer has none
	report   report

	// Each is made on first use, by the method of a like name.
	madeTree    *tree
	madeAudit   *auditFile
	madeHistory *history
}

// A failure unwinds a row, so that rows read as plain lists of steps.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		must(fmt.Errorf(format, args...))
	}
}

// attempt returns the failure that ended f, if any.
func attempt(f func()) (err error) {
	defer func() {
		switch why := recover().(type) {
		case nil:
		case failure:
			err = why.error
		default:
			panic(why)
		}
	}()
	f()
	return nil
}

// run measures the rows. One that fails is reported with no figures, and the rest still run.
func run(ctx context.Context, o options, chosen []row) (report, error) {
	dir, err := os.MkdirTemp("", "wakebook-bench-")
	if err != nil {
		return report{}, err
	}
	defer os.RemoveAll(dir)
	b := &bench{options: o, ctx: ctx, programs: map[string]string{}}
	if err := attempt(func() { b.setUp(dir) }); err != nil {
		return report{}, err
	}
	var failures error
	for _, r := range chosen {
		fmt.Fprintln(o.progress, "bench:", r.name)
		var results []result
		if err := attempt(func() { results = r.measure(b) }); err != nil {
			results = []result{{Job: r.name, Verdict: failed, Error: err.Error()}}
			failures = errors.Join(failures, fmt.Errorf("%s: %w", r.name, err))
		}
		for _, res := range results {
			res.Row = r.name
			b.report.Results = append(b.report.Results, res)
		}
		if err := errors.Join(os.RemoveAll(b.scratch), ctx.Err()); err != nil {
			return b.report, errors.Join(failures, err)
		}
	}
	return b.report, failures
}

func (b *bench) setUp(dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	must(err)
	b.shared, b.scratch = filepath.Join(dir, "shared"), filepath.Join(dir, "row")
	home, temp, bin := folder(b.shared, "home"), folder(b.shared, "temp"), folder(b.shared, "bin")
	config := filepath.Join(home, "wakebook.yaml")
	must(os.WriteFile(config, nil, 0o600))
	b.env = []string{
		"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "TZ=UTC",
		"HOME=" + home, "USERPROFILE=" + home, "TMPDIR=" + temp, "TEMP=" + temp,
		"WAKEBOOK_CONFIG=" + config, "WAKEBOOK_HOME=" + filepath.Join(home, "store"),
		"GIT_CONFIG_NOSYSTEM=1", "RESTIC_PASSWORD=bench", "RESTIC_CACHE_DIR=" + filepath.Join(b.scratch, "restic-cache"),
	}
	b.goTool("build", "-tags", "urfave_cli_no_docs", "-o", bin, "wakebook/cmd/wakebook", "wakebook/cmd/bench/weigh")
	for _, name := range []string{wakebook, weigh} {
		b.programs[name], err = exec.LookPath(filepath.Join(bin, name))
		must(err)
	}
	b.report = report{Scale: b.scale, Machine: machine(), Inputs: []string{}, Versions: []version{{wakebook, "built by " + b.goTool("env", "GOVERSION")}}}
	for _, name := range []string{node, safetyNet, git, restic, duckDB, sqlite, jq, sha256sum, natsServer, zipProgram, unzipProgram} {
		text := notRun
		if path, err := exec.LookPath(name); err == nil && b.peers {
			b.programs[name] = path
			text = b.versionOf(name)
		}
		b.report.Versions = append(b.report.Versions, version{name, text})
	}
}

// goTool runs go in the person's own environment, for its caches, and without cgo.
func (b *bench) goTool(args ...string) string {
	cmd := exec.CommandContext(b.ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s, which must run inside the checkout: %s", args[0], exit.Stderr)
	}
	must(err)
	return strings.TrimSpace(string(out))
}

// versionOf returns the first word with a digit and a dot in a program's version text.
func (b *bench) versionOf(program string) string {
	ask := "--version"
	if program == restic {
		ask = "version"
	}
	if program == zipProgram || program == unzipProgram {
		ask = "-v"
	}
	text := b.run(call(program, ask))
	line, _, _ := strings.Cut(text, "\n")
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, ".") && strings.ContainsAny(word, "0123456789") {
			return word
		}
	}
	return line
}

func (b *bench) has(program string) bool { return b.programs[program] != "" }

// scaled returns n at this run's scale.
func (b *bench) scaled(n int) int { return max(1, int(float64(n)*b.scale)) }

// rounds returns how often to repeat a job that gets n rounds at full size. A small run is a quick one.
func (b *bench) rounds(n int) int { return min(n, max(2, b.scaled(n))) }

// folder makes a new, empty folder in parent.
func folder(parent, prefix string) string {
	must(os.MkdirAll(parent, 0o700))
	dir, err := os.MkdirTemp(parent, prefix+"-")
	must(err)
	return dir
}

// walkFiles visits the regular files beneath root in order, with their paths from root.
func walkFiles(root string, visit func(rel string, info fs.FileInfo)) {
	must(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		must(err)
		rel, err := filepath.Rel(root, path)
		must(err)
		visit(rel, info)
		return nil
	}))
}

// sizeOf returns the bytes in a file, or in all files of a folder.
func sizeOf(path string) (size float64) {
	walkFiles(path, func(_ string, info fs.FileInfo) { size += float64(info.Size()) })
	return size
}
