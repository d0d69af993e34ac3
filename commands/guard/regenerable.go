package guard

import (
	"slices"
	"strings"

	"wakebook/commands/effects"
	"wakebook/commands/workspace"
	"wakebook/commands/workspace/gitfiles"
)

// isCache reports whether a folder of this name is a tool's, whatever git says of it.
func isCache(name string) bool {
	name = strings.Trim(name, "*")
	return workspace.RegenerableName(name) == workspace.Always || oneOf(extension(name), "egg-info dist-info dsym") ||
		oneOf(name, ".pytest_cache .mypy_cache .ruff_cache .hypothesis .eggs .nyc_output .sass-cache .eslintcache CMakeFiles")
}

// isOutput reports whether a folder of this name is usually made by a tool. Some projects keep source under
// the same names.
func isOutput(name string) bool {
	if workspace.RegenerableName(name) != workspace.Precious {
		return true
	}
	name = strings.ToLower(name)
	for _, prefix := range []string{"build-", "build_", "cmake-build-", "dist-", ".venv", "venv-", "venv3", "bazel-", "coverage-"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && !oneOf(rest, "scripts tools utils support aux config") {
			return true
		}
	}
	return oneOf(name, "build dist out obj bin target coverage vendor venv tmp .tmp temp .temp .cache cache _site site-packages .output .vite .astro .docusaurus "+
		".expo .vercel .netlify .serverless .terraform .wrangler .nx .pnpm-store .vs .cxx .ipynb_checkpoints .benchmarks pods deps _deps "+
		"testresults test-results test-output playwright-report allure-results storybook-static artifacts generated __generated__ x64 .coverage wheelhouse "+
		"zig-cache elm-stuff")
}

// isCompiled reports whether a file's name, or a wildcard, is that of something a tool makes without being asked.
func isCompiled(name string) bool {
	return oneOf(extension(name), "pyc pyo py[co] py[cod] o class gcda gcno tsbuildinfo ds_store eslintcache") || strings.EqualFold(name, "Thumbs.db")
}

// isDisposable reports whether a file's name, or a wildcard, is that of a by-product.
func isDisposable(name string) bool {
	name = strings.ToLower(strings.TrimRight(name, "*"))
	return isCompiled(name) || strings.HasSuffix(name, "~") || strings.Contains(name, ".log.") || strings.HasPrefix(name, ".coverage") ||
		strings.HasPrefix(name, "._") || strings.Contains(name, ".generated.") || strings.HasSuffix(name, ".pb.go") || strings.HasSuffix(name, "_pb2.py") ||
		oneOf(extension(name), "log tmp temp bak orig rej swp swo pid out prof pprof cover lcov map so a obj pdb dll pyd aux toc mo cache test trx nupkg user suo ilk")
}

// regenerable reports whether all that p stands for can be made again by a tool. With a disk, a folder that
// could also hold source counts only if git ignores it.
func (j *judge) regenerable(p effects.Path, root string) bool {
	names := j.namesFrom(root, p.Abs)
	if slices.ContainsFunc(names, isCache) {
		return true
	}
	byName := false
	for i, name := range names {
		// Right beneath a folder of source code, such a name is a package's.
		byName = byName || isOutput(name) && (i == 0 || strings.Contains(name, "generated") || !oneOf(names[i-1], "src lib internal pkg cmd"))
	}
	if j.env.Disk == nil {
		return byName
	}
	dir, rest := j.env.Fixed(p)
	if j.inOutput(root, dir) {
		return true
	}
	if !byName || len(rest) == 0 {
		return byName && j.stat(p.Abs) == nil
	}
	matches, ok := j.expand(p)
	return ok && !slices.ContainsFunc(matches, func(match string) bool { return !j.inOutput(root, match) })
}

// inOutput reports whether a path beneath root lies in a folder that the disk shows to be a tool's.
func (j *judge) inOutput(root, path string) bool {
	const maxDepth = 32
	names := j.namesFrom(root, path)
	dir := root
	for _, name := range names[:min(len(names), maxDepth)] {
		if dir = j.env.Join(dir, name); isCache(name) {
			return true
		}
		if info := j.stat(dir); info == nil || !info.IsDir() {
			return false
		}
		for _, marker := range workspace.RegenerableMarkers {
			if j.stat(j.env.Join(dir, marker)) != nil {
				return true
			}
		}
		if isOutput(name) && j.stat(j.env.Join(dir, ".git")) == nil {
			if repo := j.repo(j.env.Parent(dir)); repo != nil && repo.Ignored(dir, true) && !repo.Tracks(dir) {
				return true
			}
		}
	}
	return false
}

// repo returns the repository that holds dir, or nil.
func (j *judge) repo(dir string) *gitfiles.Repo {
	if j.env.Disk == nil {
		return nil
	}
	top := workspace.GitRoot(dir)
	if top == "" {
		return nil
	}
	if j.repos[top] == nil {
		if j.repos == nil {
			j.repos = map[string]*gitfiles.Repo{}
		}
		j.repos[top] = gitfiles.Open(top)
	}
	return j.repos[top]
}
