package effects

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Kind says how a call is to be read.
type Kind string

// The kinds of call. Their values are stored in events.
const (
	Shell      Kind = "bash"
	PowerShell Kind = "pwsh"
	Cmd        Kind = "cmd"
	Patch      Kind = "patch"
	Argv       Kind = "argv"       // Args is an argument vector
	JavaScript Kind = "javascript" // Command is code that the host runs itself
	Read       Kind = "read"
	Write      Kind = "write"
	Edit       Kind = "edit"
	Glob       Kind = "glob"
	Grep       Kind = "grep"
	Inert      Kind = "inert" // a known tool that touches no file
	Other      Kind = "other" // an unknown tool, which may write anything
)

// MaxCommand is the length in bytes beyond which a shell command is not parsed.
const MaxCommand = 1 << 20

// Call is one use of a tool, in terms that no longer depend on the host.
type Call struct {
	Tool    string // the host's name for the tool
	Kind    Kind
	Command string   // a script or a patch
	Args    []string // for Argv
	Earlier []string // what the same Shell or PowerShell has run before, if it lasts between calls

	Path, Pattern, Include string // for the file tools

	Content   string // what a Write or Edit puts in; used only to judge edits of hook settings
	NamesOnly bool   // a Grep that prints no file content
	Typed     bool   // the agent may type into the running command, and that text is not judged
}

// Env is the machine on which a call would run. Its path methods follow that machine's rules on any OS.
type Env struct {
	Windows         bool
	Caseless        bool // its disks ignore case although it is not Windows, as on macOS
	Dir, Home, Temp string
	Getenv          func(string) string // may be nil; "" means that the value is not known
	Disk            Disk                // nil reads no disk
}

// Disk is a read-only view of a file system, by absolute native path. It is safe for concurrent use.
type Disk interface {
	Lstat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	// ReadSome is ReadDir that stops at limit entries, which is positive. They need not be the first by name.
	ReadSome(path string, limit int) ([]fs.DirEntry, error)
	Readlink(path string) (string, error)
	ReadFile(path string) ([]byte, error)
}

// LocalEnv describes this machine, with dir as the working directory.
func LocalEnv(dir string) Env {
	home, _ := os.UserHomeDir() // without one, "~" is an unknown path
	return Env{
		Windows:  runtime.GOOS == "windows",
		Caseless: runtime.GOOS == "darwin",
		Dir:      dir,
		Home:     home,
		Temp:     os.TempDir(),
		Getenv:   os.Getenv,
		Disk:     localDisk{},
	}
}

type localDisk struct{}

func (localDisk) Lstat(path string) (fs.FileInfo, error)     { return os.Lstat(path) }
func (localDisk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }
func (localDisk) Readlink(path string) (string, error)       { return os.Readlink(path) }

func (localDisk) ReadSome(path string, limit int) ([]fs.DirEntry, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() { // opening a pipe would wait
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
func (localDisk) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }
