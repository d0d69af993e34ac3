package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// maxLinks bounds how many links Resolve follows, as the kernel does.
const maxLinks = 40

// Resolve returns the absolute path with its links followed. Whatever part of
// it does not exist is kept as it is, and a dangling link is followed too.
func Resolve(path string) string { return resolve(path, maxLinks) }

func resolve(path string, links int) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return trueCase(real)
	}
	if filepath.Dir(path) == path {
		return path
	}
	dir := resolve(filepath.Dir(path), links)
	path = filepath.Join(dir, filepath.Base(path))
	if target, err := os.Readlink(path); err == nil && links > 0 {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return resolve(target, links/2)
	}
	return path
}

// ResolveParent is Resolve for the path itself rather than what it may link to.
func ResolveParent(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&(os.ModeSymlink|os.ModeIrregular) == 0 {
		return Resolve(path)
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// trueCase spells an existing path as the disk does. Windows has done so
// already, and elsewhere only macOS ignores case by default.
func trueCase(path string) string {
	parent := filepath.Dir(path)
	if runtime.GOOS != "darwin" || parent == path {
		return path
	}
	parent, name := trueCase(parent), filepath.Base(path)
	if dir, err := OpenDir(parent); err == nil {
		names, _ := dir.Names()
		dir.Close()
		if i := slices.IndexFunc(names, func(s string) bool { return strings.EqualFold(s, name) }); i >= 0 && !slices.Contains(names, name) {
			name = names[i]
		}
	}
	return filepath.Join(parent, name)
}

// Rel returns path relative to root, with forward slashes, if it is root or lies beneath it.
func Rel(root, path string) (string, bool) {
	rel, err := filepath.Rel(root, path)
	if err != nil || rel == ".." || strings.HasPrefix(rel, ".."+string(filepath.Separator)) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

// Within reports whether path is root or lies beneath it.
func Within(root, path string) bool {
	_, ok := Rel(root, path)
	return ok
}

// Abs is the inverse of Rel.
func Abs(root, rel string) string { return filepath.Join(root, filepath.FromSlash(rel)) }

// Nearest returns dir or the closest of its ancestors that satisfies is, or "".
func Nearest(dir string, is func(dir string) bool) string {
	for !is(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
	return dir
}

// Broad reports whether a resolved folder is too wide to be a root: a home
// folder or one above it, a drive, a share, or a folder of the system's own.
func Broad(dir string) bool {
	if filepath.Dir(dir) == dir {
		return true
	}
	if home, err := os.UserHomeDir(); err == nil && Within(dir, Resolve(home)) {
		return true
	}
	switch parent := filepath.ToSlash(filepath.Dir(dir)); {
	case parent == "/Volumes", parent == "/mnt" && len(filepath.Base(dir)) == 1: // drives on macOS and WSL
		return true
	case dir == Resolve(os.TempDir()):
		return true
	}
	switch strings.TrimPrefix(dir, "/private") {
	case "/home", "/Users", "/Volumes", "/mnt", "/media", "/tmp", "/var", "/var/tmp", "/usr", "/etc", "/opt", "/dev", "/proc", "/sys", "/run":
		return true
	}
	return false
}

// Locate returns the workspace for a resolved working directory: the enclosing
// git root, unless that is broad, and else the directory itself.
func Locate(dir string) string {
	if top := GitRoot(dir); top != "" && !Broad(top) {
		return top
	}
	return dir
}

// projectMarkers are the names that show a folder to be the top of a project.
var projectMarkers = []string{
	".hg", ".svn", ".jj", ".wakebook.yaml", "go.mod", "package.json", "pyproject.toml", "setup.py", "Cargo.toml", "pom.xml",
	"build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "CMakeLists.txt", "Makefile", "mix.exs", "Package.swift",
}

// Project returns the project that encloses a resolved folder, or "".
func Project(dir string) string {
	top := GitRoot(dir)
	if top == "" || Broad(top) {
		top = Nearest(dir, func(dir string) bool {
			return slices.ContainsFunc(projectMarkers, func(name string) bool { return exists(filepath.Join(dir, name)) })
		})
	}
	if top == "" || Broad(top) {
		return ""
	}
	return top
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
