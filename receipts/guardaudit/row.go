// Package guardaudit reads and writes the audit file of the Windows Workspace
// Guard plugin for DeepSeek Harness: JSON Lines, with one verdict in each row.
package guardaudit

import (
	"slices"
	"strings"
	"time"
)

// A Row is one verdict. Its text is as the file has it, not redacted. A field
// that is missing or of the wrong type is empty.
type Row struct {
	Line           int // counted from 1
	ID             string
	Time           time.Time // in UTC; zero if missing or invalid
	Op             string
	CallID         string
	Decision       string // one of the plugin's seven words, else "other"
	Status         string // in upper case
	Risk           string // in upper case
	PolicyVersion  string
	Cwd            string
	CommandSHA256  string
	CommandPreview string
	Command        string
	Targets        []string
	Findings       []string // valid rule IDs, each once
}

// Fields is a set of a row's fields. Line, Decision and Findings are in every set.
type Fields uint16

// The fields that can be asked for.
const (
	TimeField Fields = 1 << iota
	CwdField
	idField
	opField
	callField
	decisionField
	statusField
	riskField
	policyField
	hashField
	previewField
	commandField
	targetsField
	findingsField

	AllFields Fields = 1<<iota - 1
)

func fieldNamed(name string) Fields {
	switch name {
	case "id":
		return idField
	case "ts":
		return TimeField
	case "op":
		return opField
	case "callId":
		return callField
	case "decision":
		return decisionField
	case "status":
		return statusField
	case "risk":
		return riskField
	case "policyVersion":
		return policyField
	case "cwd":
		return CwdField
	case "commandSha256":
		return hashField
	case "commandPreview":
		return previewField
	case "command":
		return commandField
	case "targets":
		return targetsField
	case "findingIds":
		return findingsField
	}
	return 0
}

func tooDeep(line string) bool {
	if len(line) <= maxDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(line) && depth <= maxDepth; i++ {
		switch b := line[i]; {
		case b == '"':
			inString = !inString
		case inString && b == '\\':
			i++
		case inString:
		case b == '[' || b == '{':
			depth++
		case b == ']' || b == '}':
			depth--
		}
	}
	return depth > maxDepth
}

func whyNotObject(line string) string {
	if tooDeep(line) {
		return "nested more than 1000 levels deep"
	}
	if reason := otherFormat(line); reason != "" {
		return reason
	}
	if line[0] == '{' {
		return "invalid or cut-off JSON"
	}
	return "not a JSON object"
}

// otherFormat explains a line that plainly comes from another kind of file, or returns "".
func otherFormat(line string) string {
	switch {
	case strings.HasPrefix(line, "\x1f\x8b"):
		return "gzip data, not JSON Lines; decompress the file first"
	case strings.Contains(line, "\x00"):
		return "binary data or UTF-16 without a byte order mark, not JSON Lines"
	case line == "[" || strings.HasPrefix(line, "[{") || strings.HasPrefix(line, "[ {"):
		return "a JSON array, not JSON Lines; convert the file with jq -c '.[]'"
	case strings.Contains(line, "}\r{"):
		return "rows end in CR alone, not LF or CRLF as in JSON Lines"
	case line == "{":
		return "JSON spread over several lines, not JSON Lines; convert the file with jq -c ."
	}
	return ""
}

func decision(word string) string {
	switch word {
	case "allowed", "blocked", "blocked-hard", "reported", "approval-requested", "approved-dispatch", "approval-rejected":
		return word
	}
	if plain := strings.ToLower(strings.TrimSpace(word)); plain != word {
		return decision(plain)
	}
	return "other"
}

// ruleIDs keeps the first of each valid ID, in place.
func ruleIDs(ids []string) []string {
	// Searching is faster for the few that a real row has.
	var seen map[string]bool
	if len(ids) > 16 {
		seen = map[string]bool{}
	}
	kept := ids[:0]
	for _, id := range ids {
		switch {
		case !validRuleID(id), seen[id], seen == nil && slices.Contains(kept, id):
			continue
		case seen != nil:
			seen[id] = true
		}
		kept = append(kept, id)
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// validRuleID reports whether id matches ^[a-z][a-z0-9-]{0,79}$.
func validRuleID(id string) bool {
	for i := range len(id) {
		if b := id[i]; (b < 'a' || b > 'z') && (i == 0 || b != '-' && (b < '0' || b > '9')) {
			return false
		}
	}
	return id != "" && len(id) <= 80
}
