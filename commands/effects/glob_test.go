package effects

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestExpandReadsNoMoreOfAFolderThanItsBudget(t *testing.T) {
	dir := t.TempDir()
	var want []string
	for i := range 40 {
		want = append(want, filepath.Join(dir, fmt.Sprintf("%02d.txt", i)))
		if err := os.WriteFile(want[i], nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	env, all := LocalEnv(dir), Path{Abs: filepath.Join(dir, "*.txt"), Glob: true}
	if got, ok := env.Expand(all, new(100)); !ok || !slices.Equal(got, want) {
		t.Errorf("within the budget: %v, %v", got, ok)
	}
	budget := 10
	if got, ok := env.Expand(all, &budget); ok || len(got) > 0 || budget != -1 {
		t.Errorf("past it: %v, %v, and %d is left", got, ok, budget)
	}
	if got, ok := env.Expand(Path{Abs: filepath.Join(dir, "00*", "*"), Glob: true}, new(100)); !ok || len(got) > 0 {
		t.Errorf("beneath a file: %v, %v", got, ok)
	}
}
