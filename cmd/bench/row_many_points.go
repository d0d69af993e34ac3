package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A veteran is a small project in which one session has made many edits, ten to a turn.
type veteran struct {
	*session
	edits int
}

const hotFile = "src/file0.txt" // every other edit is to it

func (b *bench) newVeteran(points int) *veteran {
	v := &veteran{session: &session{bench: b, tree: &tree{root: folder(b.scratch, "project")}, store: b.newStore()}}
	must(os.Mkdir(filepath.Join(v.tree.root, "src"), 0o700))
	for i := range 200 {
		must(os.WriteFile(filepath.Join(v.tree.root, "src", fmt.Sprint("file", i, ".txt")), []byte(strings.Repeat("a line\n", 50)), 0o600))
	}
	for v.edits < points/2 {
		if v.edits%10 == 0 {
			b.run(v.hook(v.payload("Stop", object{})))
			b.run(v.hook(v.payload("UserPromptSubmit", object{})))
		}
		v.edit(b.run)
	}
	b.run(v.store.call("gc")) // waits for any that the turns started
	return v
}

func (v *veteran) edit(run runner) {
	name := hotFile
	if v.edits%2 == 1 {
		name = fmt.Sprint("src/file", v.edits%200, ".txt")
	}
	path := filepath.Join(v.tree.root, filepath.FromSlash(name))
	call := v.newCall("Edit", object{"file_path": path})
	expectPass(run(v.hook(v.payload("PreToolUse", call))))
	v.edits++
	must(os.WriteFile(path, fmt.Appendf(nil, "%sedit %d\n", strings.Repeat("a line\n", 50), v.edits), 0o600))
	expectPass(run(v.hook(v.payload("PostToolUse", call))))
}

func manyPointsRow(b *bench) (results []result) {
	const fewLabel = "with 100 points"
	many, few := b.newVeteran(max(b.scaled(10_000), 20)), b.newVeteran(max(b.scaled(100), 20))
	compare := func(job string, factor float64, play func(*veteran, *turn)) {
		times := b.race(31, side{wakebook, "", func(t *turn) { play(many, t) }}, side{wakebook, fewLabel, func(t *turn) { play(few, t) }})
		results = append(results, timed(job+", with 10,000 points", atMost(factor, fewLabel), verbMemory, times))
	}
	for _, q := range []struct{ verb, want string }{{"why " + hotFile, "by call toolu_"}, {"points", "after-call"}, {"undo", "replace  " + hotFile}} {
		args := strings.Fields(q.verb)
		compare("`"+args[0]+"`", 2, func(v *veteran, t *turn) {
			out := t.time(v.store.call(args...).in(v.tree.root))
			expect(strings.Contains(out, q.want), "%s printed %.300s", q.verb, out)
		})
	}
	compare("Both hooks of an edit", 1.1, func(v *veteran, t *turn) { v.edit(t.time) })
	many.expectRecorded()
	return results
}
