package dsh

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"wakebook/events"
	"wakebook/receipts"
)

func parse(t *testing.T, payload string) *receipts.Report {
	t.Helper()
	r, err := Host{}.Parse(gjson.Parse(payload), nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestToolCall(t *testing.T) {
	for _, c := range []struct {
		tool, arguments string
		want            receipts.Call
	}{
		{"bash", `{"command":"ls","run_in_background":true}`, receipts.Call{Kind: "bash", Command: "ls", Background: true}},
		{"bash", `{"command":["ls"]}`, receipts.Call{Kind: "other"}},
		{"bash", `"not an object"`, receipts.Call{Kind: "other"}},
		{"pwsh", `{"command":"a","command":"b"}`, receipts.Call{Kind: "pwsh", Command: "b"}},
		{"read_image", `{"file_path":"a"}`, receipts.Call{Kind: "read", Path: "a"}},
		{"lsp", `{"file_path":"a"}`, receipts.Call{Kind: "read", Path: "a"}},
		{"write", `{"file_path":"a","content":"x"}`, receipts.Call{Kind: "write", Path: "a", Content: "x"}},
		{"edit", `{"file_path":"a","new_string":"x"}`, receipts.Call{Kind: "edit", Path: "a", Content: "x"}},
		{"str_replace_editor", `{"command":"view","path":"a"}`, receipts.Call{Kind: "read", Path: "a"}},
		{"str_replace_editor", `{"command":"create","path":"a","file_text":"x"}`, receipts.Call{Kind: "write", Path: "a", Content: "x"}},
		{"str_replace_editor", `{"command":"insert","path":"a","new_str":"x"}`, receipts.Call{Kind: "edit", Path: "a", Content: "x"}},
		{"glob", `{"pattern":"*","path":"a"}`, receipts.Call{Kind: "glob", Path: "a", Pattern: "*"}},
		{"grep", `{"pattern":"x","include":"*.go"}`, receipts.Call{Kind: "grep", Pattern: "x", Include: "*.go"}},
		{"run_code", `{"code":"1"}`, receipts.Call{Kind: "javascript", Command: "1"}},
		{"workflow", `{"script":"1"}`, receipts.Call{Kind: "javascript", Command: "1"}},
		{"cordis_define", `{"code":{"host":"1"}}`, receipts.Call{Kind: "javascript", Command: "1"}},
		{"cordis_run", `{}`, receipts.Call{Kind: "other"}},
		{"job_output", `{}`, receipts.Call{Kind: "inert"}},
		{"mcp__files__remove", `{"command":"ls"}`, receipts.Call{Kind: "other"}},
	} {
		c.want.ID, c.want.Tool = "id", c.tool
		if got := ToolCall("id", c.tool, gjson.Parse(c.arguments)); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s %s: got %+v, want %+v", c.tool, c.arguments, got, c.want)
		}
	}
}

func TestWhereACallStarts(t *testing.T) {
	for call, want := range map[string]string{
		`"name":"bash","arguments":{"command":"ls","workdir":"pkg"}`:                                 "w/pkg ls",
		`"name":"bash","arguments":{"command":"ls","workdir":"pkg"},"shell":{}`:                      "w ls",
		`"name":"read","arguments":{"workdir":"pkg"}`:                                                "w ",
		`"name":"terminal_send","arguments":{"text":"s"},"shell":{"cwd":"pkg","typed":"l"}`:          "w/pkg ls",
		`"name":"terminal_send","arguments":{"text":"ls","workdir":"pkg"},"shell":{"earlier":["x"]}`: "w ls",
	} {
		r := parse(t, `{"event":"tools/pre-execute","cwd":"w","call":{`+call+`}}`)
		if got := filepath.ToSlash(r.Cwd) + " " + r.Starting.Command; got != want || r.Project != "w" {
			t.Errorf("%s: got %q in the project %q, want %q", call, got, r.Project, want)
		}
	}
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct {
		tool, result, outcome string
		unanswered            bool
	}{
		{"bash", `"ran":true,"exitCode":0`, events.Succeeded, false},
		{"bash", `"ran":true,"exitCode":2`, events.Failed, false},
		{"bash", `"ran":true,"exitCode":null,"timedOut":true`, events.Interrupted, false},
		{"read", `"ran":true,"isError":true,"code":"ABORTED"`, events.Interrupted, false},
		{"read", `"ran":true,"isError":true`, events.Failed, false},
		{"custom", `"ran":true,"exitCode":2,"aborted":true`, events.Succeeded, false},
		{"bash", `"isError":true,"rejected":true`, events.Denied, false},
		{"bash", `"isError":true`, events.Denied, true},
	} {
		end := parse(t, `{"event":"tools/result","call":{"name":"`+c.tool+`","arguments":{"command":"x"}},"result":{`+c.result+`}}`).Ended[0]
		if end.Outcome != c.outcome || end.Unanswered != c.unanswered {
			t.Errorf("%s %s: got %+v", c.tool, c.result, end)
		}
	}
}

func TestLoadsAndBudget(t *testing.T) {
	source := gjson.Parse(`{"kind":"agent-instructions","changes":[{"action":"set","path":"a b.md","digest":"1"},{"action":"remove","path":"c.md"},7]}`)
	const lead = "Workspace instruction budget 9 bytes: "
	for budget, want := range map[string]string{
		"": "set a b.md  0 0|remove c.md  0 0",
		lead + "truncated a b.md from 20 to 5 bytes":               "set a b.md cut 20 5|remove c.md  0 0",
		lead + "omitted x, y; truncated a b.md from 20 to 5 bytes": "set x dropped 0 0|set y dropped 0 0|set a b.md cut 20 5|remove c.md  0 0",
	} {
		var got []string
		for _, load := range Loads(source, 8, budget) {
			got = append(got, fmt.Sprint(load.Action, " ", load.Path, " ", load.Budget, " ", load.Bytes, load.Kept))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", budget, got, want)
		}
	}
	if got := Loads(gjson.Parse(`{"kind":"user","changes":[{"path":"a"}]}`), 1, ""); got != nil {
		t.Errorf("a prompt gave %+v", got)
	}
}

func TestRememberIsBounded(t *testing.T) {
	if got := remember(&receipts.Call{Command: "ls -l abcd", Earlier: []string{"cd a"}}); got != nil {
		t.Errorf("a plain command is remembered: %q", got)
	}
	var earlier []string
	for i := range 2 * maxEarlier {
		earlier = remember(&receipts.Call{Command: fmt.Sprint("cd /", i), Earlier: earlier})
	}
	if len(earlier) != maxEarlier+1 || earlier[0] != forgotten || earlier[maxEarlier] != fmt.Sprint("cd /", 2*maxEarlier-1) {
		t.Errorf("got %d commands, from %q", len(earlier), earlier[0])
	}
	if got := remember(&receipts.Call{Command: "cd " + strings.Repeat("a", maxEarlierBytes)}); !slices.Equal(got, []string{forgotten}) {
		t.Errorf("a huge command left %.80q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"event":"tools/pre-execute","call":{"name":"bash","arguments":{"command":"cd x"},"shell":{"earlier":["a"]}}}`)
	f.Add(`{"event":"instructions","session":"s","source":{"kind":"agent-instructions","changes":[{"path":"a"}]},"budget":" bytes: truncated a from 1"}`)
	f.Add(`{"event":"turn/end"}`)
	f.Fuzz(func(t *testing.T, payload string) {
		r, err := Host{}.Parse(gjson.Parse(payload), nil)
		var answer reply
		if failure := json.Unmarshal(Host{}.Reply(r, receipts.Answer{}), &answer); failure != nil || (answer.Decision == "pass") != (err == nil) {
			t.Errorf("after the error %v the answer is %+v (%v)", err, answer, failure)
		}
	})
}

func TestKeysAreReadAsATerminalReadsThem(t *testing.T) {
	call, _ := readCall(gjson.Parse(`{"name":"terminal_send","shell":{"typed":"ls\rrmé"},"arguments":{"text":"\u007f a\r\n\b# \u0015rm b"}}`), "/w")
	if want := "ls\nrm a\n# \nrm b"; call.Command != want {
		t.Errorf("got %q, want %q", call.Command, want)
	}
}
