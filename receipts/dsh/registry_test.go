package dsh

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const someRegistry = `{"unit":{"name":"workspace","version":2},"later":1,"global":{"archivedSessionIds":["c"]},
"tables":{"workspaces":{"w":{"title":"<é>","sessionIds":["a","b","c","d","e"]},"v":{"sessionIds":["f"]}}}}`

func TestSessionsTakenFromTheRegistryGoBackToTheirPlaces(t *testing.T) {
	for seed := range uint64(200) {
		r, err := parseRegistry([]byte(someRegistry))
		if err != nil {
			t.Fatal(err)
		}
		want, random := r.Encode(), rand.New(rand.NewPCG(seed, 1))
		var taken []Standing
		for _, i := range random.Perm(7)[:1+random.IntN(7)] {
			id := string(rune('a' + i))
			taken = append(taken, r.Standing(id))
			if r.Set(Standing{ID: id}); bytes.Contains(r.Encode(), fmt.Appendf(nil, "%q", id)) {
				t.Fatalf("seed %d: %s is still in %s", seed, id, r.Encode())
			}
		}
		for _, s := range slices.Backward(taken) {
			r.Set(s)
			r.Set(s)
		}
		if got := r.Encode(); !bytes.Equal(got, want) {
			t.Fatalf("seed %d: got %s, want %s", seed, got, want)
		}
	}
}

func FuzzRegistry(f *testing.F) {
	f.Add([]byte(someRegistry))
	f.Add([]byte(`{"unit":{"name":"workspace","version":2},"global":{},"tables":{"workspaces":{"w":null}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		r, err := parseRegistry(text)
		if err != nil {
			return
		}
		r.Set(Standing{ID: "a", Archived: true, Workspace: "w"})
		if again, err := parseRegistry(r.Encode()); err != nil || again.Standing("a") != r.Standing("a") || !again.Standing("a").Archived {
			t.Errorf("%s was written as %s: %v", text, r.Encode(), err)
		}
	})
}

func TestTheHostIsKnownByItsArguments(t *testing.T) {
	for line, want := range map[string]bool{
		"node /usr/local/bin/dsh web": true, "node --no-warnings /p/.bin/dsh": true, "dsh web": true,
		`C:\node\NODE.EXE C:\npm\node_modules\@deepseek-ai\dsh\lib\bin.js web`: true,
		"vim dsh": false, "node server.js dsh": false, "wakebook hook dsh": false, "less @deepseek-ai/dsh/README.md": false, "": false,
	} {
		if IsCommand(strings.Fields(line)) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}
