package listing

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wakebook/events"
)

func sized(size int64) events.State { return events.State{Kind: events.File, Size: size} }

// wantHolds compares a folder with a model that maps names to sizes.
func wantHolds(t *testing.T, n *Node, model map[string]int64) {
	t.Helper()
	var names []string
	for child := range n.Children() {
		if names = append(names, child.Name); child.Size != model[child.Name] || n.Child(child.Name) != child {
			t.Fatalf("%s is %+v, and is found as %+v; want size %d", child.Name, child, n.Child(child.Name), model[child.Name])
		}
	}
	if !slices.Equal(names, slices.Sorted(maps.Keys(model))) {
		t.Fatalf("the folder has %d names, want %d in order", len(names), len(model))
	}
}

func TestWideFolderAgreesWithAMap(t *testing.T) {
	for seed := range uint64(6) {
		r, path := rand.New(rand.NewPCG(seed, 2)), filepath.Join(t.TempDir(), "cache")
		cache, tree, model := new(Cache), &Node{State: aFolder}, map[string]int64{}
		for round := range byte(30) {
			// A run of neighbours or scattered names, which all come or all go.
			edits, size, step := map[string]int64{}, int64(r.IntN(3))*int64(round+1), []int{1, 1, 7}[r.IntN(3)]
			for i, from := 0, r.IntN(8*pageSize); i < []int{1, 20, 2 * pageSize}[round%3]; i++ {
				edits[fmt.Sprintf("%05d", (from+i*step)%(8*pageSize))] = size
			}
			names := slices.Sorted(maps.Keys(edits))
			if r.IntN(2) == 0 {
				r.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
			}
			next, nextModel := tree.Copy(NewScope(names...)), maps.Clone(model)
			for _, name := range names {
				if nextModel[name] = size; size > 0 {
					next.Apply(name, sized(size))
				} else {
					next.Apply(name, events.State{})
					delete(nextModel, name)
				}
			}
			var got []string
			PairChanged(tree, next, func(name string, a, b *Node) {
				if a == nil || b == nil || a.Size != b.Size {
					got = append(got, name)
				}
			})
			want := slices.DeleteFunc(slices.Sorted(maps.Keys(edits)), func(name string) bool { return model[name] == nextModel[name] })
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, round %d: %d differences, want %d", seed, round, len(got), len(want))
			}
			wantHolds(t, tree, model)
			wantHolds(t, next, nextModel)
			must(t, cache.Save(path, events.ID{round}, next))
			cache.Close()
			cache, tree = Open(path, events.ID{round})
			model = nextModel
		}
		wantHolds(t, tree, model)
		cache.Close()
	}
}

func TestOneChangeInAWideFolderReadsAndSavesOnePage(t *testing.T) {
	path, tree := filepath.Join(t.TempDir(), "cache"), &Node{State: aFolder}
	for i := range 40 * pageSize {
		tree.Apply(fmt.Sprintf("%05d", i), aFile)
	}
	must(t, new(Cache).Save(path, events.ID{1}, tree))
	cache, tree := Open(path, events.ID{1})
	defer cache.Close()
	next := tree.Copy(NewScope("07000"))
	next.Apply("07000", sized(9))
	visited := 0
	PairChanged(tree, next, func(string, *Node, *Node) { visited++ })
	must(t, cache.Save(path, events.ID{2}, next))
	info, err := os.Stat(path)
	must(t, err)
	read := slices.DeleteFunc(slices.Clone(tree.block()), func(p Node) bool { return p.Dir.nodes == nil })
	if added := info.Size() - cache.size; len(read) != 1 || visited > pageSize || added > cache.size/30 {
		t.Errorf("%d pages were read, %d names compared, and %d bytes added to %d", len(read), visited, added, cache.size)
	}
}
