package blobs

import "testing"

func TestSearchNearFindsEveryAnswerFromEveryGuess(t *testing.T) {
	for n := range 40 {
		for guess := range n + 1 {
			for want := range n + 1 {
				got := searchNear(n, guess, func(i int) bool {
					if i < 0 || i >= n {
						t.Fatalf("asked about %d of %d", i, n)
					}
					return i >= want
				})
				if got != want {
					t.Fatalf("of %d, from %d: got %d, want %d", n, guess, got, want)
				}
			}
		}
	}
}
