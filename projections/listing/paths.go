package listing

import (
	"maps"
	"slices"
	"strings"
)

// Join returns the path of name in dir.
func Join(dir, name string) string {
	if dir == Root {
		return name
	}
	return dir + "/" + name
}

// Split is the inverse of Join.
func Split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	if i < 0 {
		return Root, path
	}
	return path[:i], path[i+1:]
}

// validName reports whether name is one step that stays beneath its folder.
func validName(name string) bool {
	return name != "" && name != "." && name != ".." && strings.IndexByte(name, '/') < 0
}

// Under reports whether path is dir or lies beneath it.
func Under(path, dir string) bool {
	return dir == Root || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}

// Scope is a set of paths, each with everything beneath it. The nil Scope is empty.
type Scope struct {
	all      bool
	children map[string]*Scope
}

// Everything is the scope of a whole workspace.
func Everything() *Scope { return &Scope{all: true} }

// NewScope returns the scope of the given paths.
func NewScope(paths ...string) *Scope {
	s := new(Scope)
	s.Add(paths...)
	return s
}

// Add widens s.
func (s *Scope) Add(paths ...string) {
	for _, path := range paths {
		at := s
		for name := range strings.SplitSeq(path, "/") {
			if at.all || path == Root {
				break
			}
			if at.children == nil {
				at.children = map[string]*Scope{}
			}
			if at.children[name] == nil {
				at.children[name] = new(Scope)
			}
			at = at.children[name]
		}
		at.all, at.children = true, nil
	}
}

// All reports whether s takes in its top and everything beneath.
func (s *Scope) All() bool { return s != nil && s.all }

// Child returns the part of s that lies at or beneath name, or nil.
func (s *Scope) Child(name string) *Scope {
	if s == nil || s.all {
		return s
	}
	return s.children[name]
}

// Names returns, sorted, the names that lead to parts of a scope that is not All.
func (s *Scope) Names() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.children))
}

func (s *Scope) at(path string) *Scope {
	if path != Root {
		for name := range strings.SplitSeq(path, "/") {
			if s = s.Child(name); s == nil || s.all {
				break
			}
		}
	}
	return s
}

// Covers reports whether path is in s.
func (s *Scope) Covers(path string) bool { return s.at(path).All() }

// Touches reports whether path is in s, or is a folder on the way to part of it.
func (s *Scope) Touches(path string) bool {
	at := s.at(path)
	return at != nil && (at.all || len(at.children) > 0)
}

// Reaches reports whether path is one of the paths of s or a folder on the way
// to one. Examining s tells whether such a path exists, however soon it is cut short.
func (s *Scope) Reaches(path string) bool {
	dir, _ := Split(path)
	return s.Touches(path) && (path == Root || !s.Covers(dir))
}
