//go:build amd64 || arm64

package clitest

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A state is what a person can see: their files by name, and the answers of queries.
type state map[string]string

// differences describes each entry of s that is in none of the others.
func (s state) differences(others ...state) (found []string) {
	names := maps.Clone(s)
	maps.Copy(names, others[0])
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !slices.ContainsFunc(others, func(other state) bool { return other[name] == s[name] }) {
			found = append(found, fmt.Sprintf("%s is %.200q, not %.200q", name, s[name], others[0][name]))
		}
	}
	return found
}

// A drill is a writing verb, with a home that is ready for it and what the judge must know.
type drill struct {
	*rig
	args  []string
	stdin string

	facts    func(state)                      // adds to a state what the verb changes in the store, and takes out what may vary
	atomic   bool                             // the next command leaves all of the old state or all of the new, unless the verb said that it was partly done
	safe     func() error                     // what else must hold once the next command has run
	finally  func() error                     // the same for the very end, so it may change things
	retry    func(again func() result) result // how a person tries again, if it takes more than the same command
	deferred *regexp.Regexp                   // writes that may fail unreported, because they are made again later or nothing is lost without them

	seal          string
	start         []savedFile
	before, after state
}

type savedFile struct {
	path    string
	mode    fs.FileMode
	time    time.Time
	content []byte // or a link's target
}

// learn saves the home as it is, and then notes what a run with no fault does to it.
func (d *drill) learn(run func() result) {
	d.t.Helper()
	if exists(d.store) {
		d.write(filepath.Join(d.base, "seal"), d.run("seal"))
		d.seal = filepath.Join(d.base, "seal")
	}
	d.start = d.files()
	d.before = d.state()
	d.rewind()
	if got := run(); got.code != 0 {
		d.t.Fatalf("with no fault: %+v", got)
	}
	if d.after = d.state(); maps.Equal(d.before, d.after) {
		d.t.Fatalf("the judge sees no change in %v", d.after)
	}
}

// files returns all that is in the home.
func (d *drill) files() (all []savedFile) {
	must(d.t, filepath.WalkDir(d.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == d.home {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		f := savedFile{path: path, mode: info.Mode(), time: info.ModTime()}
		if f.mode.IsRegular() {
			f.content, err = os.ReadFile(path)
		} else if target, notLink := os.Readlink(path); notLink == nil {
			f.content = []byte(target)
		}
		all = append(all, f)
		return err
	}))
	return all
}

// untouched reports whether the home is, byte for byte, as it was before the verb.
func (d *drill) untouched() bool {
	return slices.EqualFunc(d.files(), d.start, func(a, b savedFile) bool {
		return a.path == b.path && a.mode == b.mode && bytes.Equal(a.content, b.content)
	})
}

// rewind puts the home back as it was before the verb.
func (d *drill) rewind() {
	entries, err := os.ReadDir(d.home)
	must(d.t, err)
	for _, entry := range entries {
		d.remove(filepath.Join(d.home, entry.Name()))
	}
	for _, f := range d.start {
		switch {
		case f.mode.IsDir():
			must(d.t, os.Mkdir(f.path, f.mode.Perm()))
		case f.mode.IsRegular():
			must(d.t, os.WriteFile(f.path, f.content, f.mode.Perm()))
			must(d.t, os.Chtimes(f.path, f.time, f.time))
		default:
			must(d.t, os.Symlink(string(f.content), f.path))
		}
	}
}

func (d *drill) state() state {
	s := state{}
	entries, err := os.ReadDir(d.home)
	must(d.t, err)
	for _, entry := range entries {
		if path := filepath.Join(d.home, entry.Name()); !entry.IsDir() {
			s[entry.Name()] = d.read(path)
		} else if path != d.store {
			for name, content := range d.tree(path) {
				s[entry.Name()+"/"+name] = content
			}
		}
	}
	if d.facts != nil {
		d.facts(s)
	}
	for name, text := range s {
		s[name] = othersAccess.ReplaceAllString(text, "$1 ")
	}
	return s
}

var (
	// durableWrite matches the calls that put data on the disk.
	durableWrite = regexp.MustCompile(`^(write|copy|sync) `)
	// disposable matches what wakebook can do without, or make again.
	disposable = regexp.MustCompile(` temp|/(cache|projections|locks)(/|$)|/journal/head$`)
	// scratchFolder matches the calls on such a folder, after which its parent's sync does not matter.
	scratchFolder = regexp.MustCompile(`^mkdir .*/projections$|^remove .*/staging$`)
	// admission matches the ways in which a verb that exits 0 says that something went wrong.
	admission = regexp.MustCompile(`input/output error|no space left|could not be read|"permissionDecision"`)
	crash     = regexp.MustCompile(`goroutine \d|internal error|did not end`)
	// othersAccess matches a mode. Files are made private and then opened up, and a fault may leave them private.
	othersAccess = regexp.MustCompile(`([-d][-r][-w][-x])[-rwx]{6} `)
	// litter matches the temporary files that a killed process, or a failed removal, leaves.
	litter = regexp.MustCompile(`\.tmp$|\.wakebook-restoring`)
)

func (d *drill) mustReport(label string) bool {
	return durableWrite.MatchString(label) && !disposable.MatchString(label) && (d.deferred == nil || !d.deferred.MatchString(label))
}

func (d *drill) verify() error {
	args := []string{"verify", "--content"}
	if d.seal != "" {
		args = append(args, "--against", d.seal)
	} else if !exists(filepath.Join(d.store, "format")) {
		return nil
	}
	if got := d.feed("", args...); got.code != 0 {
		return fmt.Errorf("verify said %+v", got)
	}
	return nil
}

// judge decides whether a run that met a fault did any harm. unwritten names a write that failed and mattered.
func (d *drill) judge(got result, unwritten string) error {
	if got.code != 0 && !crash.MatchString(got.stderr) && d.untouched() {
		return nil // and the run with no fault has shown what another try does
	}
	err := d.harm(got, unwritten)
	if err == nil && d.finally != nil {
		err = d.finally()
	}
	if err != nil {
		return fmt.Errorf("%w\nthe verb exited %d: %.600s", err, got.code, got.stdout+got.stderr)
	}
	return nil
}

func (d *drill) harm(got result, unwritten string) error {
	if crash.MatchString(got.stderr) {
		return fmt.Errorf("it crashed or hung")
	}
	if err := d.verify(); err != nil {
		return err
	}
	look := func() state {
		s := d.state()
		maps.DeleteFunc(s, func(name, _ string) bool { return litter.MatchString(name) })
		return s
	}
	if got.code == 0 && !admission.MatchString(got.stdout+got.stderr) {
		if unwritten != "" {
			return fmt.Errorf("it reported success, though %q failed", unwritten)
		}
		if wrong := look().differences(d.after); len(wrong) > 0 {
			return fmt.Errorf("it reported success, but %q", wrong)
		}
		return d.isSafe()
	}

	next := d.feed("", "status")
	if next.code != 0 {
		return fmt.Errorf("the next command said %+v", next)
	}
	partly := got.code == 4 || strings.Contains(next.stderr, "was left")
	now := look()
	if wrong := now.differences(d.before, d.after); d.atomic && !partly && !maps.Equal(now, d.before) && !maps.Equal(now, d.after) {
		return fmt.Errorf("the next command left it half done: %q", cmp.Or(strings.Join(wrong, "; "), strings.Join(now.differences(d.after), "; ")))
	}
	for name, was := range d.before {
		if is := now[name]; is != was && is != d.after[name] && was == d.after[name] {
			return fmt.Errorf("%s, which the verb should leave alone, is %.200q, not %.200q", name, is, was)
		}
	}
	if err := d.isSafe(); err != nil {
		return err
	}
	if !maps.Equal(now, d.after) {
		retry := d.tryAgain()
		if wrong := look().differences(d.after); len(wrong) > 0 {
			return fmt.Errorf("after another try, which said %.600s, %q", fmt.Sprintf("%+v", retry), wrong)
		}
	}
	return d.verify()
}

func (d *drill) isSafe() error {
	if d.safe == nil {
		return nil
	}
	return d.safe()
}

func (d *drill) tryAgain() result {
	again := func() result { return d.feed(d.stdin, d.args...) }
	if d.retry != nil {
		return d.retry(again)
	}
	return again()
}
