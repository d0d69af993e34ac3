package guardaudit

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"wakebook/events"
)

const oddLine = `{ "d\u0065cision" : "a" ,"findingIds":[ "a" , "a",["b"]],"id":"\u0000","id":"\ud83d\ude00\/\ud83d\u0041\b\f\r\t",` +
	`"targets":{"a":"b", "c":{}},"ts":1788682502.5,"x":[1e3,-0.5E+1,true,false,null,[ ]] }`

var ruleID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9-]{0,79}$`) })

func FuzzRowAgreesWithEncodingJSON(f *testing.F) {
	f.Add(fullLine, fullLine)
	f.Add(fullLine, oddLine)
	f.Add(oddLine, oddLine)
	f.Add(shortLine, `{"decision":"a","findingIds":[],"targets":["a"],"targets":1}`)
	f.Add(shortLine, `{"decision":"a","findingIds":[],"findingIds":"a"}`)
	f.Add(shortLine, `{"decision":"a","findingIds":[],"decision":[]}`)
	f.Add("{}", "{ }")
	f.Fuzz(agrees)
}

func TestEveryChangeOfOneByte(t *testing.T) {
	for _, line := range []string{fullLine, oddLine} {
		for i := range len(line) {
			agrees(t, line, line[:i])
			agrees(t, line, line[:i]+line[i+1:])
			for _, b := range []byte("\x00\x1f\t !\"#\\[]{},:0-+.eu_\x7f\xa2\xdc") {
				agrees(t, line, line[:i]+string([]byte{b})+line[i+1:])
				agrees(t, line, line[:i]+string([]byte{b})+line[i:])
			}
		}
	}
}

func TestNestingAtTheLimit(t *testing.T) {
	for _, name := range []string{"x", "targets"} {
		for _, depth := range []int{maxDepth - 1, maxDepth} {
			agrees(t, "", `{"decision":"","findingIds":[],"`+name+`":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+"}")
		}
	}
}

// parseAfter parses line with a parser that remembers the line before.
func parseAfter(before, line string, want Fields) (row Row, reason string) {
	var p parser
	if p.reset(want); before != "" {
		p.parse(before, new(Row))
	}
	reason = p.parse(line, &row)
	return row, reason
}

// agrees fails unless line is read as encoding/json reads it, and judged alike whichever fields are wanted.
func agrees(t *testing.T, before, line string) {
	if before, line = strings.TrimSpace(before), strings.TrimSpace(line); line == "" {
		return
	}
	got, reason := parseAfter(before, line, AllFields)
	brief, briefReason := parseAfter(before, line, 0)

	var fields map[string]any
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	valid := json.Valid([]byte(line)) && decoder.Decode(&fields) == nil
	word, hasDecision := fields["decision"].(string)
	ids, hasFindings := fields["findingIds"].([]any)
	wantReason := ""
	switch {
	case !valid || fields == nil || tooDeep(line):
		wantReason = whyNotObject(line)
	case !hasDecision:
		wantReason = `"decision" is missing or not a string`
	case !hasFindings:
		wantReason = `"findingIds" is missing or not an array`
	}
	if reason != wantReason || briefReason != wantReason {
		t.Fatalf("%q: the reasons are %q and %q, want %q", line, reason, briefReason, wantReason)
	}
	if reason == "" && !reflect.DeepEqual(brief, Row{Decision: got.Decision, Findings: got.Findings}) {
		t.Errorf("%q: with no fields wanted, got %+v", line, brief)
	}
	// encoding/json replaces bytes that are not UTF-8, and we keep them.
	if reason != "" || !utf8.ValidString(line) {
		return
	}
	text := func(name string) string { s, _ := fields[name].(string); return s }
	upper := func(name string) string { return strings.ToUpper(strings.TrimSpace(text(name))) }
	want := Row{
		ID: text("id"), Op: text("op"), CallID: text("callId"), Decision: decision(word), Status: upper("status"),
		Risk: upper("risk"), PolicyVersion: text("policyVersion"), Cwd: text("cwd"), CommandSHA256: text("commandSha256"),
		CommandPreview: text("commandPreview"), Command: text("command"),
	}
	number, _ := fields["ts"].(json.Number)
	want.Time, _ = events.ParseTime(text("ts")+string(number), time.UTC)
	targets, _ := fields["targets"].([]any)
	for _, item := range targets {
		if target, ok := item.(string); ok {
			want.Targets = append(want.Targets, target)
		}
	}
	for _, item := range ids {
		if id, _ := item.(string); ruleID().MatchString(id) && !slices.Contains(want.Findings, id) {
			want.Findings = append(want.Findings, id)
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}
