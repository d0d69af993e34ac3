package listing

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"wakebook/events"
)

var (
	aFile   = events.State{Kind: events.File, Mode: 0o644, Size: 3, Mtime: -1, Hash: events.Hash{1}}
	aFolder = events.State{Kind: events.Dir, Mode: 0o1777}
)

// sample has every field of a node somewhere.
func sample() *Node {
	root := Empty()
	for _, e := range []events.Entry{
		{Path: Root, State: aFolder}, {Path: "dir", State: aFolder}, {Path: "dir/sub", State: aFolder}, {Path: "dir/sub/\xff\n", State: aFile},
		{Path: "empty", State: aFolder}, {Path: "link", State: events.State{Kind: events.Link, Target: "../x"}},
		{Path: "pipe", State: events.State{Kind: events.Special, Skipped: events.SkipSpecial}},
		{Path: ".env", State: events.State{Kind: events.File, Secret: true, Author: "s", Base: events.Hash{2}, Created: true}},
	} {
		root.Apply(e.Path, e.State)
	}
	root.Find("dir").Stamp = Stamp{Ctime: 5, Inode: 6, Trusted: true, Rules: 7}
	return root
}

func flatten(root *Node) map[string]Node {
	all := map[string]Node{}
	root.Walk(Root, func(path string, n *Node) bool {
		all[path] = Node{Name: n.Name, State: n.State, Stamp: n.Stamp}
		return true
	})
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSavingAppendsWhatChanged(t *testing.T) {
	path, want := filepath.Join(t.TempDir(), "cache"), sample()
	must(t, new(Cache).Save(path, events.ID{1}, want))
	if _, root := Open(path, events.ID{2}); root != nil {
		t.Error("the tree of another point was accepted")
	}
	cache, root := Open(path, events.ID{1})
	defer cache.Close()
	for _, tree := range []*Node{root, want} {
		tree.Apply("link", events.State{})
	}
	must(t, cache.Save(path, events.ID{2}, root))
	next, root := Open(path, events.ID{2})
	defer next.Close()
	if got := flatten(root); !reflect.DeepEqual(got, flatten(want)) || next.Err() != nil {
		t.Errorf("got %v (%v)", got, next.Err())
	}
	if root.Find("dir").Dir.saved.offset >= cache.size {
		t.Error("an unchanged folder was written again")
	}
}

func TestDamageAtEveryByteIsNoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache")
	must(t, new(Cache).Save(path, events.ID{1}, sample()))
	sound, err := os.ReadFile(path)
	must(t, err)
	for at := range sound {
		flipped := append([]byte(nil), sound...)
		flipped[at] ^= 1
		for _, spoiled := range [][]byte{flipped, sound[:at]} {
			must(t, os.Remove(path))
			must(t, os.WriteFile(path, spoiled, 0o600))
			cache, root := Open(path, events.ID{1})
			if flatten(root); root != nil && !errors.Is(cache.Err(), ErrDamaged) {
				t.Fatalf("damage at byte %d went unnoticed", at)
			}
			cache.Close()
		}
	}
}

// FuzzDecode holds that a block is refused, or means the same after another round.
func FuzzDecode(f *testing.F) {
	f.Add(encode(nil, sample().block(), []extent{{3, 4, LeftOut}}))
	f.Fuzz(func(t *testing.T, block []byte) {
		const offset = 1000
		c := new(Cache)
		nodes, ok := c.decode(block, offset, nil)
		if !ok {
			return
		}
		var below []extent
		for i, n := range nodes {
			if !validName(n.Name) && (n.Name != "" || len(nodes) > 1) || i > 0 && nodes[i-1].Name >= n.Name {
				t.Fatalf("the name %q was accepted", n.Name)
			}
			if n.Dir != nil {
				if below = append(below, n.Dir.saved); n.Dir.saved.offset >= offset {
					t.Fatal("a folder could hold itself")
				}
			}
		}
		if again, ok := c.decode(encode(nil, nodes, below), offset, nil); !ok || !reflect.DeepEqual(again, nodes) {
			t.Fatalf("%v became %v", nodes, again)
		}
	})
}

func TestApplyIgnoresPathsThatLeadOut(t *testing.T) {
	root := sample()
	for _, path := range []string{"", "..", "../x", "dir/..", "dir/../../x", "/etc", "dir//x", "link/x", "missing/x", "dir/."} {
		root.Apply(path, aFile)
	}
	if got := flatten(root); !reflect.DeepEqual(got, flatten(sample())) {
		t.Errorf("got %v", got)
	}
}

func TestScope(t *testing.T) {
	s := NewScope("a/b", "a/b/c", "d")
	for path, want := range map[string][3]bool{
		Root: {false, true, true}, "a": {false, true, true}, "a/b": {true, true, true}, "a/b/c": {true, true, false},
		"a/bc": {}, "d/e": {true, true, false}, "e": {},
	} {
		if got := [3]bool{s.Covers(path), s.Touches(path), s.Reaches(path)}; got != want {
			t.Errorf("%s: covers, touches and reaches are %v, want %v", path, got, want)
		}
	}
}
