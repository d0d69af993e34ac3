package codex

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"wakebook/events"
	"wakebook/receipts"
)

// Home returns the host's own folder.
func Home(getenv func(string) string) string {
	if dir := getenv("CODEX_HOME"); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir() // without one there is nothing to find
	return filepath.Join(home, ".codex")
}

// search holds the settings that steer the host's search for instructions.
type search struct {
	Budget    int64    `toml:"project_doc_max_bytes"`
	Fallbacks []string `toml:"project_doc_fallback_filenames"`
	Markers   []string `toml:"project_root_markers"`
}

// Instructions repeats the search by which a session in cwd finds its instruction
// files, and returns their receipts in the host's order. home is the host's folder.
func Instructions(home, cwd string) (loads []events.InstructionLoaded) {
	s := search{Budget: 32768, Markers: []string{".git"}}
	if settings, ok := receipts.ReadRegular(filepath.Join(home, "config.toml")); ok {
		_ = toml.Unmarshal(bytes.TrimPrefix(settings, []byte("\uFEFF")), &s) // the host does not start on settings that it cannot read
	}
	names := []string{"AGENTS.override.md", "AGENTS.md"}
	for _, name := range names {
		if load, ok := receipt(filepath.Join(home, name), "user"); ok && load.Bytes > 0 {
			loads = append(loads, load)
			break
		}
	}
	for _, dir := range s.folders(cwd) {
		for _, name := range slices.Concat(names, s.Fallbacks) {
			load, ok := receipt(filepath.Join(dir, name), "project")
			if !ok {
				continue
			}
			if s.Budget <= 0 {
				load.Budget = events.BudgetDropped
			} else if load.Bytes > s.Budget {
				load.Budget, load.Kept = events.BudgetCut, s.Budget
			}
			if s.Budget -= load.Bytes; load.Bytes > 0 {
				loads = append(loads, load)
			}
			break
		}
	}
	return loads
}

// folders returns those from the project's root down to cwd, or just cwd if it is in no project.
func (s search) folders(cwd string) []string {
	if !filepath.IsAbs(cwd) {
		return nil
	}
	var dirs []string
	for dir := filepath.Clean(cwd); ; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		for _, marker := range s.Markers {
			if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
				slices.Reverse(dirs)
				return dirs
			}
		}
		if dir == filepath.Dir(dir) {
			return dirs[:1]
		}
	}
}

// receipt describes the file at path, if there is one. A blank file, which the host passes over, has no Bytes.
func receipt(path, scope string) (events.InstructionLoaded, bool) {
	text, ok := receipts.ReadRegular(path)
	load := events.InstructionLoaded{Path: path, Scope: scope, Action: events.ActionSet, Evidence: events.EvidenceInferred}
	if len(bytes.TrimSpace(text)) > 0 {
		load.Digest, load.Bytes = events.InstructionDigest(text), int64(len(text))
	}
	return load, ok
}
