package store

import (
	"math/rand/v2"
	"testing"
)

func TestRowSetCountsAsAMapDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	set, model := new(rowSet), map[rowKey]int{}
	for range 200_000 {
		// A few crowded shards, in which keys are spread evenly, or bunched at either end.
		key := rowKey{0: byte(rng.IntN(3)), 2: byte(rng.IntN(4)), 9: byte(rng.IntN(256))}
		if key[0] > 0 {
			key[8], key[9] = key[9], 255*(key[0]-1)
		}
		want := model[key] > 0
		if set.has(key) != want {
			t.Fatalf("has(%x) is not %t", key, want)
		}
		switch {
		case rng.IntN(2) == 0:
			set.add(key)
			model[key]++
		case set.take(key) != want:
			t.Fatalf("take(%x) is not %t", key, want)
		case want:
			model[key]--
		}
	}
}
