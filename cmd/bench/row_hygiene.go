package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

type hygieneScan struct {
	Files, CandidateCount, Changed int
	Truncated                      bool
}

func hygieneRow(b *bench) []result { return []result{repeatScan(b), largeScan(b)} }

// plantOld writes a file that is old enough to be cleared away.
func plantOld(root, rel, content string) {
	path, old := filepath.Join(root, filepath.FromSlash(rel)), time.Now().Add(-72*time.Hour)
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	must(os.WriteFile(path, []byte(content), 0o644))
	must(os.Chtimes(path, old, old))
}

// repeatScan works on its own copy of the tree, which it commits to git and adds litter to.
func repeatScan(b *bench) result {
	const litter = 50
	root, s := folder(b.scratch, "littered"), b.newStore()
	must(os.CopyFS(root, os.DirFS(b.tree().root)))
	if b.has(git) {
		b.run(call(git, "init", "--quiet", "--template=").in(root))
		b.run(call(git, "add", "-A", "--force").in(root))
		b.run(call(git, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "--quiet", "-m", "tree").in(root))
	}
	for i := range litter {
		plantOld(root, fmt.Sprintf([]string{"tmp/run-%d.txt", "debug-%d.log"}[i%2], i), fmt.Sprintln("output", i))
	}
	time.Sleep(2 * time.Second) // neither program trusts what it remembers of a newer file
	scan := s.call("hygiene", "scan", "--json").in(root)
	b.run(scan)
	times := b.race(21,
		side{program: wakebook, play: func(t *turn) {
			got := decode[hygieneScan](t.time(scan))
			expect(got.CandidateCount >= litter && got.Changed == 0 && !got.Truncated, "the scan gave %+v", got)
		}},
		side{program: git, play: func(t *turn) {
			expect(strings.Contains(t.time(call(git, "status", "--ignored").in(root)), "debug-1.log"), "git did not see the litter")
		}})
	return timed("Repeat hygiene scan of the tree", atMost(2, git), verbMemory, times)
}

// largeScan is a first scan of generated files outside git, one in a hundred of them litter.
func largeScan(b *bench) result {
	root, files := folder(b.scratch, "large"), b.scaled(150_000)
	for i := range files {
		ext := []string{".py", ".json", ".txt", ".png"}[i%4]
		if i%100 == 0 {
			ext = ".log"
		}
		plantOld(root, fmt.Sprintf("part%d/group%d/item%d%s", i/5000, i/50, i, ext), fmt.Sprintln("item", i))
	}
	times := b.race(3, side{program: wakebook, play: func(t *turn) {
		must(os.RemoveAll(filepath.Join(root, "workspace-artifacts")))
		got := decode[hygieneScan](t.time(b.newStore().call("hygiene", "scan", "--json").in(root)))
		expect(got.Files == files && got.CandidateCount == (files+99)/100 && !got.Truncated, "the scan of %d files gave %+v", files, got)
	}}, side{program: git, play: func(t *turn) {
		listed := strings.Count(t.time(b.newShadow().call(root, "status", "--ignored", "--short", "--untracked-files=all")), "\n")
		expect(listed >= files, "git listed %d files of %d", listed, files)
	}})
	return timed("First hygiene scan of 150,000 files", beside(git), verbMemory, times)
}
