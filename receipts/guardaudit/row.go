// Package guardaudit reads and writes the audit file of the Windows Workspace
// Guard plugin for DeepSeek Harness: JSON Lines, with one verdict in each row.
package guardaudit

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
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

// maxDepth bounds the recursion of gjson.Valid, which has no limit of its own.
const maxDepth = 1000

// parseRow fills in row from a trimmed line, or returns why the line is malformed.
func parseRow(line string, row *Row) (reason string) {
	if tooDeep(line) {
		return "nested more than 1000 levels deep"
	}
	if line[0] != '{' || !gjson.Valid(line) {
		return whyNotObject(line)
	}
	var hasDecision, hasFindings bool
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			row.ID = value.Str
		case "ts":
			row.Time = parseTime(value)
		case "op":
			row.Op = value.Str
		case "callId":
			row.CallID = value.Str
		case "decision":
			row.Decision, hasDecision = decision(value.Str), value.Type == gjson.String
		case "status":
			row.Status = strings.ToUpper(strings.TrimSpace(value.Str))
		case "risk":
			row.Risk = strings.ToUpper(strings.TrimSpace(value.Str))
		case "policyVersion":
			row.PolicyVersion = value.Str
		case "cwd":
			row.Cwd = value.Str
		case "commandSha256":
			row.CommandSHA256 = value.Str
		case "commandPreview":
			row.CommandPreview = value.Str
		case "command":
			row.Command = value.Str
		case "targets":
			row.Targets = texts(value)
		case "findingIds":
			row.Findings, hasFindings = ruleIDs(texts(value)), value.IsArray()
		}
		return true
	})
	switch {
	case !hasDecision:
		return `"decision" is missing or not a string`
	case !hasFindings:
		return `"findingIds" is missing or not an array`
	}
	return ""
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
	switch word = strings.ToLower(strings.TrimSpace(word)); word {
	case "allowed", "blocked", "blocked-hard", "reported", "approval-requested", "approved-dispatch", "approval-rejected":
		return word
	}
	return "other"
}

// texts returns the strings in an array.
func texts(array gjson.Result) (list []string) {
	if len(array.Raw) > len("[]") && array.IsArray() {
		array.ForEach(func(_, item gjson.Result) bool {
			if item.Type == gjson.String {
				list = append(list, item.Str)
			}
			return true
		})
	}
	return list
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
