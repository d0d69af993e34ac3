package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// treesRow takes each chosen tree through the jobs of the other tree rows. It makes
// each store once, since git can take a minute to, and so times the long jobs once.
func treesRow(b *bench) (results []result) {
	shapes := b.trees
	if len(shapes) == 0 {
		shapes = []string{flatShape, largeShape}
	}
	for _, shape := range shapes {
		t, name := b.shaped(shape)
		for _, r := range b.treeJobs(t, name) {
			r.Job = name + ": " + r.Job
			results = append(results, r)
		}
		must(os.RemoveAll(b.scratch))
	}
	return results
}

func (b *bench) treeJobs(t *tree, name string) []result {
	s, repo, all := b.newStore(), b.newShadow(), t.files
	var backups resticRepo
	var gitPoint string
	first := b.once(
		side{program: wakebook, play: func(turn *turn) {
			got := decode[struct {
				Files   int
				Skipped []struct{ Path string }
			}](turn.time(s.call("snapshot", "--json").in(t.root)))
			var left []string
			for _, skipped := range got.Skipped {
				left = append(left, skipped.Path)
			}
			t.leaveOut(left)
			expect(got.Files == t.files, "the point holds %d files of %d", got.Files, t.files)
		}},
		side{program: git, play: func(turn *turn) { gitPoint = repo.point(turn.time, t) }},
		side{program: restic, play: func(turn *turn) {
			backups = b.newRestic()
			backups.point(turn.time, t)
		}})
	b.report.Inputs = append(b.report.Inputs, fmt.Sprintf("%s: %d files, %s; points hold %d", name, all, amount(sizeOf(t.root), inBytes), t.files))
	sizes := []figure{{Name: wakebook, Value: sizeOf(string(s))}, {Name: restic}}
	if backups != "" {
		sizes[1].Value = sizeOf(string(backups))
	}

	want := fingerprint(t.root)
	maps.DeleteFunc(want, func(rel, _ string) bool { return t.isLeftOut(filepath.ToSlash(rel)) })
	restores := b.once(
		b.restorer(wakebook, want, func(to string) command { return s.restore(t, to) }),
		b.restorer(git, want, func(to string) command { return repo.restore(b, gitPoint, to) }))

	const rounds = 5
	next := b.race(rounds, s.nextPoint(b, t), repo.nextPoint(b, t))
	edits := (&session{bench: b, tree: t, store: s}).editing(rounds)
	server := b.serveWatching(s, t)
	defer server.stop()
	watched := b.race(rounds, s.nextPoint(b, t))
	return []result{
		timed("first point", faster(3, git, restic), verbMemory, first),
		sized("its size", atMost(1.1, restic), sizes...),
		timed("next point", faster(1.4, git), verbMemory, next),
		timed("next point with serve", faster(8, git), verbMemory, append(watched, next[1])),
		timed("an edit's two hooks, beside one git point", beside(git), verbMemory, append(edits, next[1])),
		timed("restore", faster(2, git), verbMemory, restores),
	}
}

// once plays each side one time, and takes both its time and its peak memory from that.
func (b *bench) once(sides ...side) []figure {
	figures := make([]figure, len(sides))
	for i, s := range sides {
		if figures[i].Name = s.program; b.has(s.program) {
			t := &turn{bench: b, only: true}
			s.play(t)
			figures[i].Value, figures[i].PeakBytes = t.took.Seconds(), t.peak
		}
	}
	return figures
}

// editing times the hooks around an Edit call.
func (s *session) editing(rounds int) []figure {
	b := s.bench
	return b.race(rounds, side{program: wakebook, play: func(t *turn) {
		s.store.point(b.run, s.tree)
		file := s.tree.source(t.round)
		fields := s.newCall("Edit", object{"file_path": s.tree.path(file), "old_string": "a", "new_string": "b"})
		t.time(s.hook(s.payload("PreToolUse", fields)))
		s.tree.edit(file)
		fields["tool_response"] = object{}
		expectPass(t.time(s.hook(s.payload("PostToolUse", fields))))
		why := b.run(s.store.call("why", "--json", "--", file).in(s.tree.root))
		expect(strings.Contains(why, s.calls[t.round]), "the change to %s is not the call's: %s", file, why)
	}})
}
