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
	if real, err := filepath.EvalSymlinks(path); err == nil && !isJunction(real) {
		return trueCase(real)
	}
	if filepath.Dir(path) == path {
		return path
	}
	dir := resolve(filepath.Dir(path), links)
	moved := dir != filepath.Dir(path)
	path = filepath.Join(dir, filepath.Base(path))
	if target, err := os.Readlink(path); err == nil && links > 0 && !isVolume(target) {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return resolve(target, links/2)
	}
	if runtime.GOOS == "windows" && moved {
		if real, err := filepath.EvalSymlinks(path); err == nil { // with no junction on the way, it gives the true spelling
			return real
		}
	}
	return path
}

// isJunction reports whether path is one. EvalSymlinks neither follows a junction nor goes through it.
func isJunction(path string) bool { return runtime.GOOS == "windows" && IsLink(path) }

// IsLink reports whether path is a symbolic link, or a junction, whose mode does not say so.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// isVolume reports whether a junction's target is a disk that is mounted there, and may have no other path.
func isVolume(target string) bool {
	return runtime.GOOS == "windows" && strings.HasPrefix(target, `\\?\Volume{`)
}

// ResolveParent is Resolve for the path itself rather than what it may link to.
func ResolveParent(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&(os.ModeSymlink|os.ModeIrregular) == 0 {
		return Resolve(path)
	}
	dir, name := Resolve(filepath.Dir(path)), filepath.Base(path)
	if err == nil && (runtime.GOOS == "windows" || runtime.GOOS == "darwin") {
		name = spelling(dir, name)
	}
	return filepath.Join(dir, name)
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
	case runtime.GOOS == "windows":
		return slices.ContainsFunc([]string{"SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramData", "AppData", "LocalAppData"}, func(name string) bool {
			return os.Getenv(name) != "" && Within(dir, os.Getenv(name))
		}) || strings.EqualFold(dir, filepath.Join(os.Getenv("SystemRoot"), "System32")) // where an administrator's shell starts
	}
	switch strings.TrimPrefix(dir, "/private") {
	case "/home", "/Users", "/Volumes", "/mnt", "/media", "/tmp", "/var", "/var/tmp", "/usr", "/etc", "/opt", "/dev", "/proc", "/sys", "/run",
		"", "/Applications", "/Library", "/System":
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
