package hygiene

import (
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/commands/workspace/gitfiles"
	"wakebook/events"
)

// IgnoreFile is the name of the file of exclusions at the top of a workspace.
const IgnoreFile = ".hygieneignore"

const maxIgnoreBytes = 256 << 10

// fold spells alike the names that some file systems take for the same.
func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		text = norm.NFC.String(text)
	}
	return strings.ToLower(text)
}

// patterns match paths. One without a slash matches a name at any depth, and one with a slash a path from
// the top. One that matches a folder matches all that is in it. Case does not count.
type patterns struct {
	names, paths map[string]string // each pattern taken literally, to how it was written
	globs        []globPattern
}

type globPattern struct {
	names   []string
	written string
}

func compile(written []string) patterns {
	p := patterns{names: map[string]string{}, paths: map[string]string{}}
	for _, line := range written {
		text := strings.TrimRight(fold(line), "/")
		if rest, ok := strings.CutPrefix(text, "./"); ok {
			text = "/" + rest
		}
		if strings.Contains(text, "/") {
			text = strings.TrimLeft(text, "/")
			p.paths[text] = line
		} else {
			p.names[text], text = line, "**/"+text
		}
		if strings.ContainsAny(line, "*?[") {
			p.globs = append(p.globs, globPattern{append(strings.Split(strings.ReplaceAll(text, "[!", "[^"), "/"), "**"), line})
		}
	}
	return p
}

func rulePatterns(r policy.Rules) patterns {
	all := slices.Concat(r.Patterns, r.Names)
	for _, ext := range r.Extensions {
		all = append(all, "*"+ext)
	}
	return compile(all)
}

// match returns a pattern that matches the path, or "".
func (p *patterns) match(path string) string {
	if len(p.names)+len(p.paths) == 0 {
		return ""
	}
	path = fold(path)
	names, end := strings.Split(path, "/"), -1
	for _, name := range names {
		end += len(name) + 1
		if written := p.names[name] + p.paths[path[:end]]; written != "" {
			return written
		}
	}
	// Every glob ends in "**", which is given a name to match.
	names = append(names, "")
	for _, g := range p.globs {
		if gitfiles.Match(g.names, names) {
			return g.written
		}
	}
	return ""
}

// readIgnoreFile returns the patterns of the workspace's ignore file, if it has one.
func (j *Janitor) readIgnoreFile() ([]string, error) {
	root, err := workspace.OpenDir(j.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Lstat(IgnoreFile)
	switch {
	case workspace.Gone(err):
		return nil, nil
	case err == nil && info.Kind != events.File:
		return nil, refuse(IgnoreFileRejected, "%s must be a regular file, not a link, folder or pipe", IgnoreFile)
	case err == nil && info.Size > maxIgnoreBytes:
		return nil, refuse(IgnoreFileTooLarge, "%s is larger than %d KiB", IgnoreFile, maxIgnoreBytes>>10)
	}
	f, err := root.Open(IgnoreFile)
	var text []byte
	if err == nil {
		defer f.Close()
		text, err = io.ReadAll(transform.NewReader(io.LimitReader(f, maxIgnoreBytes), unicode.BOMOverride(transform.Nop)))
	}
	if err != nil {
		return nil, refuse(IgnoreFileRejected, "%s cannot be read: %v", IgnoreFile, err)
	}
	if slices.Contains(text, 0) || !utf8.Valid(text) {
		return nil, refuse(IgnoreFileRejected, "%s is not text that can be read; save it as UTF-8", IgnoreFile)
	}
	lines, negated := parseIgnore(string(text))
	if negated != "" {
		j.notify("%s: negation is not supported, so %.60q has no effect", IgnoreFile, negated)
	}
	return lines, nil
}

// parseIgnore returns the patterns of an ignore file, and a line that tries to negate one, if any does.
func parseIgnore(text string) (lines []string, negated string) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		switch line = strings.ReplaceAll(strings.TrimSpace(line), `\`, "/"); {
		case line == "" || line[0] == '#':
		case line[0] == '!':
			negated = line
		default:
			lines = append(lines, line)
		}
	}
	return lines, negated
}
