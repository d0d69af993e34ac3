package main

func fileHookRow(b *bench) []result {
	return writingHooks(b, "Edit call in the tree, both hooks", "Edit", func(file string) object {
		return object{"file_path": b.tree().path(file), "old_string": "package ", "new_string": "// edit\npackage "}
	})
}

func shellHookRow(b *bench) []result {
	return writingHooks(b, "Writing shell call in the tree, both hooks", "Bash", func(file string) object {
		return object{"command": "gofmt -w " + file + " && echo '// edit' >> " + file}
	})
}

// writingHooks times the hooks before and after a call that changes one file, against a shadow git point at each.
func writingHooks(b *bench, job, tool string, input func(file string) object) []result {
	s, repo := b.newSession(b.newStore()), b.newShadow()
	want := map[string]string{}
	times := b.race(21,
		side{program: wakebook, play: func(t *turn) {
			s.store.point(b.run, s.tree) // takes in the other side's edit
			file := s.tree.source(t.round)
			fields := s.newCall(tool, input(file))
			want[s.calls[t.round]] = "modified " + file
			expectPass(t.time(s.hook(s.payload("PreToolUse", fields))))
			s.tree.edit(file)
			fields["tool_response"] = object{}
			expectPass(t.time(s.hook(s.payload("PostToolUse", fields))))
		}},
		side{program: git, play: func(t *turn) {
			repo.point(b.run, s.tree)
			file, before := s.tree.source(t.round), repo.point(t.time, s.tree)
			s.tree.edit(file)
			repo.expectChange(b, before, repo.point(t.time, s.tree), file)
		}})
	s.expectRecorded()
	got := map[string]string{}
	for _, point := range s.log("point.taken") {
		for _, e := range point.Data.Entries {
			if e.Attribution == "call" {
				got[e.Call] += e.Op + " " + e.Path
			}
		}
	}
	expectSame("changes attributed to calls", got, want)
	return []result{timed(job, beside(git), verbMemory, times)}
}
