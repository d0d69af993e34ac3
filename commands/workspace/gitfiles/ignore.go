package gitfiles

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/commands/workspace"
)

// An ignoreRule is one line of a gitignore file.
type ignoreRule struct {
	names   []string // a pattern for each level; "**" spans any number
	negated bool
	folders bool // it matches only folders
}

func parseIgnore(text string) (rules []ignoreRule) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, " \r\n")
		if line == "" || line[0] == '#' {
			continue
		}
		var rule ignoreRule
		line, rule.negated = strings.CutPrefix(line, "!")
		if line, rule.folders = strings.CutSuffix(line, "/"); !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") {
			line += "/*"
		}
		rule.names = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
		rules = append(rules, rule)
	}
	return rules
}

// Match reports whether a path matches a pattern, both split at their slashes. "**" spans any number of names.
func Match(pattern, names []string) bool { return ignoreRule{names: pattern}.matches(names) }

// matches backtracks only to the latest "**", so it takes at most len(rule.names)*len(names) steps.
func (rule ignoreRule) matches(names []string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for n < len(names) {
		if p < len(rule.names) && rule.names[p] == "**" {
			star, resume = p, n
			p++
			continue
		}
		if p < len(rule.names) {
			if ok, _ := path.Match(rule.names[p], names[n]); ok { // git passes over a malformed pattern too
				p, n = p+1, n+1
				continue
			}
		}
		if star < 0 {
			return false
		}
		resume++
		p, n = star+1, resume
	}
	return p == len(rule.names)
}

// Ignored reports whether the repository's own rules ignore a path. The user's global rules are not read.
func (r *Repo) Ignored(path string, folder bool) bool {
	rel, ok := workspace.Rel(r.Top, path)
	if r.ignores == nil {
		r.ignores, r.ignored = map[string][]ignoreRule{}, map[string]bool{"": false}
	}
	return ok && rel != "." && r.isIgnored(rel, folder)
}

func (r *Repo) isIgnored(rel string, folder bool) bool {
	if ignored, judged := r.ignored[rel]; judged && folder {
		return ignored
	}
	ignored := r.isIgnored(parent(rel), true) || r.lastRuleIgnores(rel, folder)
	if folder {
		r.ignored[rel] = ignored
	}
	return ignored
}

// lastRuleIgnores applies the last rule that matches, in the nearest file that has one.
func (r *Repo) lastRuleIgnores(rel string, folder bool) bool {
	names := strings.Split(rel, "/")
	for level, dir := len(names)-1, parent(rel); level >= 0; level, dir = level-1, parent(dir) {
		for _, rule := range slices.Backward(r.rulesIn(dir)) {
			if (folder || !rule.folders) && rule.matches(names[level:]) {
				return !rule.negated
			}
		}
	}
	return false
}

func (r *Repo) rulesIn(dir string) []ignoreRule {
	rules, read := r.ignores[dir]
	if !read {
		data, _ := readFile(filepath.Join(r.Abs(dir), ".gitignore")) // most folders have none
		if rules = parseIgnore(string(data)); dir == "" {
			rules = append(parseIgnore(readText(filepath.Join(r.common, "info", "exclude"))), rules...)
		}
		r.ignores[dir] = rules
	}
	return rules
}
