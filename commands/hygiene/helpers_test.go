package hygiene

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wakebook/commands/points"
	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/journal"
	"wakebook/projections"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scene is a workspace and a store, side by side in one folder.
type scene struct {
	*Janitor
	t *testing.T
}

func newScene(t *testing.T, files ...string) scene {
	t.Helper()
	s := openScene(t, workspace.Resolve(t.TempDir()))
	for _, name := range files {
		s.write(name, "content of "+name)
	}
	return s
}

func openScene(t *testing.T, base string) scene {
	t.Helper()
	root, settings := filepath.Join(base, "project"), policy.Default()
	settings.Points.MinFreeBytes = 0
	must(t, os.MkdirAll(root, 0o755))
	j, err := journal.Open(filepath.Join(base, "store"))
	must(t, err)
	keeper, err := points.NewKeeper(j, settings.Points)
	must(t, err)
	views := projections.Open(j)
	t.Cleanup(views.Close)
	return scene{&Janitor{Keeper: keeper, Views: views, Root: root, Settings: settings}, t}
}

// write makes a file that is a month old.
func (s scene) write(name, content string) {
	s.t.Helper()
	path, old := workspace.Abs(s.Root, name), time.Now().Add(-30*24*time.Hour)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.t, os.WriteFile(path, []byte(content), 0o640))
	must(s.t, os.Chtimes(path, old, old))
}

// files describes each file outside the catalog by its mode, time and content.
func (s scene) files() map[string]string {
	s.t.Helper()
	all := map[string]string{}
	must(s.t, filepath.WalkDir(s.Root, func(path string, entry fs.DirEntry, err error) error {
		rel, _ := workspace.Rel(s.Root, path)
		if err != nil || entry.IsDir() || strings.HasPrefix(rel, "workspace-artifacts/") {
			return err
		}
		info, err := entry.Info()
		must(s.t, err)
		content, err := os.ReadFile(path)
		all[rel] = fmt.Sprint(info.Mode(), info.ModTime().UnixNano(), " ", string(content))
		return err
	}))
	return all
}

func (s scene) wantFiles(want map[string]string) {
	s.t.Helper()
	if got := s.files(); !maps.Equal(got, want) {
		s.t.Fatalf("the workspace holds\n%q, want\n%q", got, want)
	}
}

func (s scene) advice(name string) *Entry {
	s.t.Helper()
	entry, err := s.Explain(name)
	must(s.t, err)
	return entry
}

// tidy plans every action and applies the plan.
func (s scene) tidy() *Run {
	s.t.Helper()
	plan, err := s.Plan(Selection{Actions: Actions[:]})
	must(s.t, err)
	run, err := s.Apply(Apply{Plan: plan.ID, Token: plan.Token, Confirm: true, Organize: true})
	must(s.t, err)
	return run
}
