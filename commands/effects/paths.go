package effects

import (
	"io/fs"
	"strings"
)

func (e Env) separator() string {
	if e.Windows {
		return `\`
	}
	return "/"
}

// Split returns the root of a clean absolute path ("/", `C:\`, `\\host\share\`) and the names after it.
// A path that begins with a hole has the root "".
func (e Env) Split(path string) (root string, names []string) {
	root = path[:e.rootLen(path)]
	if rest := path[len(root):]; rest != "" {
		names = strings.Split(rest, e.separator())
	}
	return root, names
}

func (e Env) rootLen(path string) int {
	switch {
	case !e.Windows && strings.HasPrefix(path, "/"):
		return 1
	case !e.Windows:
		return 0
	case hasDrive(path) && len(path) > 2:
		return 3
	case strings.HasPrefix(path, `\\.\`):
		return 4
	case strings.HasPrefix(path, `\\`):
		parts := strings.SplitAfterN(path[2:], `\`, 3)
		if len(parts) < 3 {
			return len(path)
		}
		return 2 + len(parts[0]) + len(parts[1])
	}
	return 0
}

func hasDrive(path string) bool {
	return len(path) >= 2 && path[1] == ':' && 'a' <= path[0]|0x20 && path[0]|0x20 <= 'z'
}

// Join appends plain names to a clean path.
func (e Env) Join(dir string, names ...string) string {
	sep := e.separator()
	if len(names) == 0 {
		return dir
	}
	if dir != "" && !strings.HasSuffix(dir, sep) {
		dir += sep
	}
	return dir + strings.Join(names, sep)
}

// Base returns the last name of a path, which may be relative; a root has none.
func (e Env) Base(path string) string {
	separators := "/"
	if e.Windows {
		separators = `/\`
	}
	path = strings.TrimRight(path[e.rootLen(path):], separators)
	return path[strings.LastIndexAny(path, separators)+1:]
}

// Parent returns the folder that holds a clean path. A root is its own parent.
func (e Env) Parent(path string) string {
	return path[:max(e.rootLen(path), strings.LastIndex(path, e.separator()))]
}

// Same reports whether two clean paths, or two names, are spelt alike.
func (e Env) Same(a, b string) bool {
	return a == b || (e.Windows || e.Caseless) && strings.EqualFold(a, b)
}

// Within reports whether the clean path is dir or lies beneath it. Nothing is within "".
func (e Env) Within(dir, path string) bool {
	if dir == "" || len(path) < len(dir) || !e.Same(dir, path[:len(dir)]) {
		return false
	}
	sep := e.separator()
	return len(path) == len(dir) || strings.HasSuffix(dir, sep) || strings.HasPrefix(path[len(dir):], sep)
}

// Abs returns text as a clean absolute path, taking a relative one from dir. It reads no disk.
func (e Env) Abs(dir, text string) string {
	e.Disk = nil
	return e.resolve(dir, text).Abs
}

// resolve makes text absolute and clean. With a disk, ".." after a link leaves the link's target, as it does
// on POSIX systems.
func (e Env) resolve(dir, text string) Path {
	var p Path
	if e.Windows {
		text = windowsSpelling(dir, text)
	}
	sep := e.separator()
	p.Through = strings.HasSuffix(text, sep) || strings.HasSuffix(text, sep+".")
	if e.rootLen(text) == 0 && !strings.HasPrefix(text, Hole) {
		p.Relative = true
		if dir == "" {
			dir = Hole
		}
		text = dir + sep + text
	}
	root, parts := e.Split(text)
	if e.Windows && root != "" && !strings.HasSuffix(root, sep) {
		root += sep
	}
	names := parts[:0]
	for _, name := range parts {
		if e.Windows && name != "." && name != ".." {
			name, p.Stream, _ = strings.Cut(name, ":")
			name = longName(strings.TrimRight(name, ". "))
		}
		switch {
		case name == "" || name == ".":
		case name != "..":
			names = append(names, name)
		case len(names) == 0:
		case !known(names[len(names)-1]):
			root, names = "", append(names[:0], Hole)
		default:
			if e.Disk != nil && !e.Windows && root != "" && len(names) < maxLinkedNames {
				if here := e.Join(root, names...); e.isLink(here) {
					root, names = e.Split(e.Real(here))
				}
			}
			names = names[:max(0, len(names)-1)]
		}
	}
	p.Abs = e.Join(root, names...)
	if e.Windows && len(names) > 0 && isDOSDevice(names[len(names)-1]) {
		p.Abs = `\\.\` + strings.ToUpper(names[len(names)-1])
	}
	return p
}

// windowsSpelling rewrites the many ways to begin a Windows path as a drive, a share, a device or a
// relative path.
func windowsSpelling(dir, text string) string {
	text = strings.ReplaceAll(text, "/", `\`)
	if len(text) >= 4 && (text[:4] == `\\?\` || text[:4] == `\\.\` || text[:4] == `\??\`) {
		switch rest := text[4:]; {
		case hasDrive(rest) && len(rest) > 2:
			text = rest
		case len(rest) > 4 && strings.EqualFold(rest[:4], `UNC\`):
			text = `\\` + rest[4:]
		default:
			return `\\.\` + strings.TrimSuffix(rest, ":")
		}
	}
	switch {
	case strings.HasPrefix(text, `\\`):
		host, share, _ := strings.Cut(text[2:], `\`)
		if isLoopback(host) && len(share) >= 2 && share[1] == '$' && (len(share) == 2 || share[2] == '\\') {
			return share[:1] + `:\` + share[2:] // a drive's administrative share
		}
	case hasDrive(text) && !strings.HasPrefix(text[2:], `\`):
		if hasDrive(dir) && strings.EqualFold(dir[:2], text[:2]) && len(text) > 2 {
			return text[2:]
		}
		return text[:2] + `\` + text[2:]
	case strings.HasPrefix(text, `\`):
		if root := dir[:Env{Windows: true}.rootLen(dir)]; root != "" {
			return root + text[1:]
		}
		return `C:` + text
	}
	return text
}

// longName undoes the 8.3 short names of the dot files that matter most. Others take a disk to resolve.
func longName(name string) string {
	if stem, short := strings.CutSuffix(name, "~1"); short && oneOf(strings.ToLower(stem), "git env ssh aws claude codex") {
		return "." + strings.ToLower(stem)
	}
	return name
}

func isDOSDevice(name string) bool {
	switch name = strings.ToUpper(name); name {
	case "NUL", "CON", "PRN", "AUX", "CONOUT$", "CONIN$":
		return true
	}
	return len(name) == 4 && (name[:3] == "COM" || name[:3] == "LPT") && '1' <= name[3] && name[3] <= '9'
}

// isLoopback reports whether a host name stands for this machine.
func isLoopback(host string) bool {
	switch host = strings.ToLower(host); host {
	case "localhost", "::1", "[::1]", "0.0.0.0":
		return true
	}
	return strings.HasSuffix(host, ".localhost") || strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == ""
}

// isSink reports whether a path is a device that holds no data, such as /dev/null or the terminal.
func isSink(path string) bool {
	switch path {
	case "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", `\\.\NUL`:
		return true
	}
	return isTerminal(path)
}

func isTerminal(path string) bool {
	switch path {
	case "/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/tty", `\\.\CON`, `\\.\CONOUT$`:
		return true
	}
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// IsDevice reports whether a clean path names a device rather than a file.
func IsDevice(path string) bool {
	return strings.HasPrefix(path, `\\.\`) || strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm")
}

const (
	maxLinks       = 40  // as on Linux
	maxLinkedNames = 256 // deeper paths are not looked up
)

// linkModes covers symbolic links and Windows junctions, which Go reports as irregular.
const linkModes = fs.ModeSymlink | fs.ModeIrregular

func (e Env) isLink(path string) bool {
	info, err := e.Disk.Lstat(path)
	return err == nil && info.Mode()&linkModes != 0
}

// IsDir reports whether the disk has a folder at path, or a link to one.
func (e Env) IsDir(path string) bool {
	if e.Disk == nil {
		return false
	}
	info, err := e.Disk.Lstat(path)
	if err == nil && info.Mode()&linkModes != 0 {
		info, err = e.Disk.Lstat(e.Real(path))
	}
	return err == nil && info.IsDir()
}

// Real returns a clean path with the links and junctions that exist along it followed.
// The part that does not exist is kept as it is.
func (e Env) Real(path string) string {
	if e.Disk == nil {
		return path
	}
	done, names := e.Split(path)
	for links := 0; done != "" && len(names) > 0 && links < maxLinks; {
		name := names[0]
		if names = names[1:]; name == ".." {
			done = e.Parent(done)
			continue
		} else if name == "" || name == "." {
			continue
		}
		next := e.Join(done, name)
		info, err := e.Disk.Lstat(next)
		if err != nil {
			return e.Abs(next, strings.Join(names, e.separator()))
		}
		target := ""
		if info.Mode()&linkModes != 0 {
			target, _ = e.Disk.Readlink(next) // an irregular file that is no link has no target
		}
		if target == "" {
			done = next
			continue
		}
		links++
		if e.Windows {
			target = e.Abs(done, target)
		}
		root, more := e.Split(target)
		if names = append(more, names...); root != "" {
			done = root
		}
	}
	return e.Join(done, names...)
}
