package guardaudit

import (
	"strings"
	"time"
	"unsafe"

	"wakebook/events"
)

// A parser reads lines into rows. What it puts in them points into the lines or
// its own memory, and is good until reset.
type parser struct {
	want    Fields
	members []member // of the last line
	text    []byte   // strings that had escapes
	items   []string // of arrays
}

func (p *parser) reset(want Fields) {
	*p = parser{want: want | decisionField | findingsField, members: p.members[:0], text: p.text[:0], items: p.items[:0]}
}

// view returns b as a string without copying it. The string is good until b changes.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// parse fills in an empty row from a trimmed line, or returns why the line is malformed.
func (p *parser) parse(line string, row *Row) (reason string) {
	hasFindings := false
	i := 0
	for n := 0; n == 0 || at(line, i) != '}'; n++ {
		if n < len(p.members) && p.members[n].passable {
			if i, n = passStrings(line, i, p.members, n); n > 0 && at(line, i) == '}' {
				break
			}
		}
		var field Fields
		if n < len(p.members) && strings.HasPrefix(line[i:], p.members[n].lead) {
			i, field = i+len(p.members[n].lead), p.members[n].field
		} else if i, field = p.name(line, i, n); field == noMember {
			break
		}
		i = skipSpace(line, i)
		start, escaped := i, false
		switch first := at(line, i); {
		case first == '"':
			i, escaped = skipString(line, i)
		case first == '[' && field&(targetsField|findingsField) != 0:
			var items []string
			if i, items = p.array(line, i); field == targetsField {
				row.Targets = items
			} else {
				row.Findings, hasFindings = ruleIDs(items), true
			}
			field = 0
		default:
			i = skipValue(line, i, 1)
		}
		if i == invalid {
			break
		}
		if field != 0 {
			p.set(row, field, line[start:i], escaped)
			hasFindings = hasFindings && field != findingsField
		}
	}
	switch {
	case i != len(line)-1 || line[i] != '}':
		return whyNotObject(line)
	case row.Decision == "":
		return `"decision" is missing or not a string`
	case !hasFindings:
		return `"findingIds" is missing or not an array`
	}
	return ""
}

// noMember is the field of what turns out to be the end of the object, or invalid.
const noMember = ^Fields(0)

// name passes all that comes before the value of member n, and remembers it.
// If there is no such member, it returns the offset of the closing brace, or invalid.
func (p *parser) name(line string, start, n int) (end int, field Fields) {
	i := skipSpace(line, start)
	switch b := at(line, i); {
	case n == 0 && b == '{':
		if i = skipSpace(line, i+1); at(line, i) == '}' {
			return i, noMember
		}
	case n > 0 && b == ',':
		i = skipSpace(line, i+1)
	case n > 0 && b == '}':
		return i, noMember
	default:
		return invalid, noMember
	}
	end, name := skipName(line, i)
	if end == invalid {
		return invalid, noMember
	}
	end = skipSpace(line, end)
	field = fieldNamed(p.unquote(name, strings.Contains(name, `\`))) & p.want
	if m := newMember(line, start, end, field); n < len(p.members) {
		p.members[n] = m
	} else if n < rememberedMembers {
		p.members = append(p.members, m)
	}
	return end, field
}

func (p *parser) unquote(quoted string, escaped bool) string {
	inside := quoted[1 : len(quoted)-1]
	if !escaped {
		return inside
	}
	start := len(p.text)
	p.text = appendUnescaped(p.text, inside)
	return view(p.text[start:])
}

// array passes an array that is a member of the row, and returns its strings.
func (p *parser) array(line string, i int) (end int, items []string) {
	if i = skipSpace(line, i+1); at(line, i) == ']' {
		return i + 1, nil
	}
	for first := len(p.items); ; i = skipSpace(line, i+1) {
		if at(line, i) != '"' {
			end = skipValue(line, i, 2)
		} else if quote, escaped := skipString(line, i); quote == invalid {
			return invalid, nil
		} else {
			end, p.items = quote, append(p.items, p.unquote(line[i:quote], escaped))
			items = p.items[first:len(p.items):len(p.items)]
		}
		if i = skipSpace(line, end); at(line, i) == ']' {
			return i + 1, items
		} else if at(line, i) != ',' {
			return invalid, nil
		}
	}
}

// set gives a field a valid JSON value. One of the wrong type empties it, since the last of equal names counts.
func (p *parser) set(row *Row, field Fields, value string, escaped bool) {
	text, isText := "", value[0] == '"'
	if isText {
		text = p.unquote(value, escaped)
	}
	switch field {
	case idField:
		row.ID = text
	case TimeField:
		if isDigit(value[0]) {
			text = value
		}
		row.Time, _ = events.ParseTime(text, time.UTC)
	case opField:
		row.Op = text
	case callField:
		row.CallID = text
	case decisionField:
		if row.Decision = ""; isText {
			row.Decision = decision(text)
		}
	case statusField:
		row.Status = strings.ToUpper(strings.TrimSpace(text))
	case riskField:
		row.Risk = strings.ToUpper(strings.TrimSpace(text))
	case policyField:
		row.PolicyVersion = text
	case CwdField:
		row.Cwd = text
	case hashField:
		row.CommandSHA256 = text
	case previewField:
		row.CommandPreview = text
	case commandField:
		row.Command = text
	case targetsField:
		row.Targets = nil
	}
}
