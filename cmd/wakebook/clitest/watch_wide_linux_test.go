package clitest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// A wide folder's listing is in pages, of which a watched point reads only some.
func TestAWideFolderGivesTheSamePointWithTheWatcher(t *testing.T) {
	r := newWatchRig(t)
	rng := rand.New(rand.NewPCG(1, 2))
	name := func(i int) string { return fmt.Sprintf("wide/%04d", i) }
	write := func(from, to, step int) {
		for i := from; i < to; i += step {
			r.write(name(i), fmt.Sprint(rng.Int()))
		}
	}
	write(1000, 4300, 3)
	r.write(name(2001)+"/inner", "first")
	for _, step := range []struct {
		what   string
		change func()
	}{
		{"edits in place", func() { write(1000, 4300, 999) }},
		{"an edit beneath", func() { r.write(name(2001)+"/inner", "second") }},
		{"names before the first page, which splits", func() { write(700, 1000, 1) }},
		{"renames between pages", func() {
			for from, to := range map[int]int{700: 9000, 4297: 1, 2001: 3999, 1003: 4000} {
				must(t, os.Rename(r.path(name(from)), r.path(name(to))))
			}
		}},
		{"an edit in the folder that moved", func() { r.write(name(3999)+"/inner", "third") }},
		{"whole pages go", func() {
			for i := range 3300 {
				r.remove(name(i))
			}
		}},
		{"names where they were", func() { write(0, 3300, 500) }},
		{"the folder moves", func() { must(t, os.Rename(r.path("wide"), r.path("moved"))) }},
	} {
		r.step(step.what, step.change)
	}
	point, want := r.snapshot(), r.tree(r.workspace)
	r.remove("moved")
	r.run("restore", point, "--confirm")
	r.wantTree(r.workspace, want)
}

func TestADamagedPageLosesNoChange(t *testing.T) {
	r := newWatchRig(t)
	name := func(i int) string { return fmt.Sprintf("%04d", i) }
	for i := range 1100 { // three pages, which are nearly all of the cache
		r.write(name(i), name(i))
	}
	for sixths := 1; sixths < 6; sixths += 2 {
		r.step(fmt.Sprint("damage ", sixths, " sixths in"), func() {
			caches, err := filepath.Glob(filepath.Join(r.store, "cache", "listings", "*"))
			if err != nil || len(caches) != 1 {
				t.Fatal(caches, err)
			}
			data := []byte(r.read(caches[0]))
			for at := len(data) * sixths / 6; at < len(data)-200; at += 80_000 { // and any later copy
				data[at] ^= 1
			}
			must(t, os.WriteFile(caches[0], data, 0o600))
			r.write(name(5), fmt.Sprint(sixths))
			r.remove(name(600 + sixths))
			r.write(name(2000+sixths), "new")
		})
	}
}
