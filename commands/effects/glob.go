package effects

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Match reports whether a name matches a wildcard pattern with "*", "?" and "[...]".
// A hole in the pattern matches as "*" does.
func (e Env) Match(pattern, name string) bool {
	if e.Windows {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	return match(strings.ReplaceAll(pattern, Hole, "*"), name)
}

// match backtracks only to the latest star, so it takes at most len(pattern)*len(name) steps.
func match(pattern, name string) bool {
	starPattern, starName, starred := "", "", false
	for name != "" {
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			starPattern, starName, starred = pattern, name, true
			continue
		}
		r, size := utf8.DecodeRuneInString(name)
		if rest, ok := matchRune(pattern, r); ok {
			pattern, name = rest, name[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(starName)
		starName = starName[size:]
		pattern, name = starPattern, starName
	}
	return strings.Trim(pattern, "*") == ""
}

// matchRune matches r against the first item of a pattern, and returns the rest of the pattern.
func matchRune(pattern string, r rune) (rest string, ok bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	if first == '[' && len(pattern) > 2 {
		if start := strings.Index(pattern, ":]]"); strings.HasPrefix(pattern, "[[:") && start > 0 {
			return pattern[start+3:], unicode.IsPrint(r) // a named class: assume that it matches
		}
		if end := strings.IndexByte(pattern[2:], ']'); end >= 0 {
			return pattern[end+3:], inClass([]rune(pattern[1:end+2]), r)
		}
	}
	return pattern[size:], size > 0 && (first == '?' || first == r)
}

func inClass(class []rune, r rune) bool {
	negated := class[0] == '!' || class[0] == '^'
	if negated {
		class = class[1:]
	}
	for i := 0; i < len(class); i++ {
		low, high := class[i], class[i]
		if i+2 < len(class) && class[i+1] == '-' {
			high = class[i+2]
			i += 2
		}
		if low <= r && r <= high {
			return !negated
		}
	}
	return negated
}

// Wild reports whether a name that is part of p stands for more than itself.
func (p Path) Wild(name string) bool {
	return !known(name) || p.Glob && strings.ContainsAny(name, "*?[")
}

// MatchName reports whether pattern, a name that is part of p, can stand for name.
func (e Env) MatchName(p Path, pattern, name string) bool {
	if e.Same(pattern, name) {
		return true
	}
	if !p.Wild(pattern) || known(pattern) && !p.Hidden && strings.HasPrefix(name, ".") && pattern[0] != '.' {
		return false
	}
	return e.Match(pattern, name)
}

// Fixed returns the longest leading part of p that has neither wildcards nor holes, and the names after it.
// It is "" when not even the root is known.
func (e Env) Fixed(p Path) (dir string, rest []string) {
	if !p.Wild(p.Abs) {
		return p.Abs, nil
	}
	root, names := e.Split(p.Abs)
	n := 0
	for n < len(names) && !p.Wild(names[n]) {
		n++
	}
	return e.Join(root, names[:n]...), names[n:]
}

// Expand returns the existing files that a path without holes stands for. It looks at no more than *budget
// entries and subtracts those that it looked at; ok is false if that was not enough, or there is no disk.
func (e Env) Expand(p Path, budget *int) (matches []string, ok bool) {
	if e.Disk == nil || !p.Known() {
		return nil, false
	}
	var walk func(dir string, rest []string)
	walk = func(dir string, rest []string) {
		if *budget--; *budget < 0 {
			return
		}
		if len(rest) == 0 {
			if _, err := e.Disk.Lstat(dir); err == nil {
				matches = append(matches, dir)
			}
			return
		}
		if !p.Wild(rest[0]) {
			walk(e.Join(dir, rest[0]), rest[1:])
			return
		}
		entries, _ := e.Disk.ReadSome(dir, *budget+1) // what cannot be listed does not match in the shell either
		if *budget -= len(entries); *budget < 0 {
			return
		}
		deep := rest[0] == "**" && len(rest) > 1
		if deep {
			walk(dir, rest[1:])
		}
		for _, entry := range entries {
			switch {
			case !e.MatchName(p, rest[0], entry.Name()):
			case !deep:
				walk(e.Join(dir, entry.Name()), rest[1:])
			case entry.IsDir():
				walk(e.Join(dir, entry.Name()), rest)
			}
		}
	}
	walk(e.Fixed(p))
	return matches, *budget >= 0
}
