package main

import "strings"

// runner is bench.run or turn.time.
type runner func(command) string

// point takes a restore point that must hold every file, and returns how many changed.
func (s store) point(run runner, t *tree) (changed int) {
	got := decode[struct{ Files, Changed int }](run(s.call("snapshot", "--json").in(t.root)))
	expect(got.Files == t.files, "the point holds %d files of %d", got.Files, t.files)
	return got.Changed
}

// A shadow is a git repository kept outside the tree that it tracks, as agents' checkpoint features do.
type shadow string

// newShadow returns an empty repository, or "" if there is no git.
func (b *bench) newShadow() shadow {
	if !b.has(git) {
		return ""
	}
	s := shadow(folder(b.scratch, "git"))
	b.run(call(git, "init", "--quiet", "--bare", "--template=", string(s)))
	b.run(s.call("", "config", "feature.manyFiles", "true"))
	b.run(s.call("", "config", "checkout.workers", "0")) // one for each core
	return s
}

func (s shadow) call(dir string, args ...string) command {
	return call(git, append([]string{"--git-dir", string(s), "--work-tree", "."}, args...)...).in(dir)
}

// point stores the tree, with its ignored files as wakebook does, and returns its ID.
func (s shadow) point(run runner, t *tree) string {
	add := []string{"add", "-A", "--force"}
	for _, path := range t.leftOut {
		add = append(add, ":(exclude,literal)"+path)
	}
	run(s.call(t.root, add...))
	return strings.TrimSpace(run(s.call(t.root, "write-tree")))
}

// expectChange fails unless two points differ in just one file.
func (s shadow) expectChange(b *bench, before, after, file string) {
	got := b.run(s.call("", "diff-tree", "-r", "-z", "--name-only", before, after))
	expect(got == file+"\x00", "git saw changes to %q, want %s", got, file)
}

// A resticRepo is the folder of a restic repository.
type resticRepo string

func (b *bench) newRestic() resticRepo {
	r := resticRepo(folder(b.scratch, "restic"))
	b.run(r.call("init"))
	return r
}

func (r resticRepo) call(args ...string) command {
	return call(restic, append([]string{"--repo", string(r), "--quiet"}, args...)...)
}

func (r resticRepo) point(run runner, t *tree) {
	backup := []string{"backup", "--json", "--no-scan", "."}
	for _, path := range t.leftOut {
		backup = append(backup, "--exclude", t.path(path))
	}
	got := decode[struct {
		Files int `json:"total_files_processed"`
	}](run(r.call(backup...).in(t.root)))
	expect(got.Files == t.files, "restic saved %d files of %d", got.Files, t.files)
}
