package replay

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestMerge(t *testing.T) {
	const conflict = "conflict"
	for _, c := range [][4]string{ // base, ours, theirs, result; a space ends a line
		{"a b c ", "A b c ", "a b C ", "A b C "},
		{"a b c ", "a B c ", "a b C ", "a B C "},
		{"a b c ", "a B c ", "a B c ", "a B c "},
		{"a new ", "a new mine ", "a ", conflict},
		{"a new z ", "a new z mine ", "a z ", "a z mine "},
		{"a b c ", "a B c ", "a X c ", conflict},
		{"a b c ", "a b mine c ", "a ", conflict},
		{"a c ", "a mine c ", "a b c ", conflict},
		{"a b ", "a b mine ", "a B", conflict},
		{"a x b", "A x b", "a x b c", "A x b c"},
		{"a\r b\r c\r ", "A\r b\r c\r ", "a\r b\r ", "A\r b\r "},
		{"\xff b \xfe ", "\xfd b \xfe ", "\xff b ", "\xfd b "},
	} {
		lines := strings.NewReplacer(" ", "\n").Replace
		got, ok := merge(lines(c[0]), lines(c[1]), lines(c[2]))
		if !ok {
			got = conflict
		}
		if got != lines(c[3]) {
			t.Errorf("%q gives %q", c, got)
		}
	}
}

// However much each side changes, edits to different parts of a file merge to exactly both.
func TestEditsToSeparatePartsMerge(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		serial := 0
		block := func() string {
			var text string
			for range r.IntN([]int{3, 10, 150}[seed%3]) {
				serial++
				text += fmt.Sprintln("line", serial)
			}
			return text
		}
		var base, ours, theirs, both string
		for part := range 12 {
			was, now, fence := block(), block(), fmt.Sprintln("func", part)
			versions := [][3]string{{was, was, was}, {now, was, now}, {was, now, now}}[r.IntN(3)]
			base, ours, theirs, both = base+fence+was, ours+fence+versions[0], theirs+fence+versions[1], both+fence+versions[2]
		}
		if got, ok := merge(base, ours, theirs); !ok || got != both {
			t.Fatalf("seed %d: merged = %v, and equal = %v", seed, ok, got == both)
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nc\nd", "\nb\nc\n")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		if got, err := udiff.Apply(base, lineEdits(base, ours)); err != nil || got != ours {
			t.Fatalf("the edits give %q, %v", got, err)
		}
		merged, ok := merge(base, ours, theirs)
		if other, also := merge(base, theirs, ours); ok != also || merged != other {
			t.Fatalf("the order of the sides matters: %q and %q", merged, other)
		}
		if (base == theirs || ours == theirs) && (!ok || merged != ours) {
			t.Fatalf("one side's change gives %q", merged)
		}
		known := slices.Concat(slices.Collect(strings.Lines(ours)), slices.Collect(strings.Lines(theirs)))
		for line := range strings.Lines(merged) {
			if !slices.Contains(known, line) {
				t.Fatalf("the merge made up the line %q", line)
			}
		}
	})
}
