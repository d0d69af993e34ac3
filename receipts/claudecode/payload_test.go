package claudecode

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"wakebook/receipts"
)

func parse(payload []byte) (*receipts.Report, error) {
	object, err := receipts.ReadPayload(bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	return Host{}.Parse(object, func(string) string { return "" })
}

func TestTheCommandIsTheOneThatTheHostRuns(t *testing.T) {
	for input, want := range map[string]receipts.Call{
		`{"command":"first","command":"last"}`:      {Kind: "bash", Command: "last"},
		`{"comm\u0061nd":"\u0072m \ud83d\ude00"}`:   {Kind: "bash", Command: "rm 😀"},
		`{"command":"a\u0000b"}`:                    {Kind: "bash", Command: "a\x00b"},
		`{"command":"\ud83d\u000arm x"}`:            {Kind: "bash", Command: "\ufffd\nrm x"},
		`{"command":"ls","run_in_background":true}`: {Kind: "bash", Command: "ls", Background: true},
		`{"command":["ls"]}`:                        {Kind: "other"},
		`"ls"`:                                      {Kind: "other"},
	} {
		want.Tool = "Bash"
		r, err := parse([]byte(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":` + input + `}`))
		if err != nil || !reflect.DeepEqual(*r.Starting, want) {
			t.Errorf("%s: got %+v (%v), want %+v", input, r.Starting, err, want)
		}
	}
}

// FuzzParse holds that an accepted payload is JSON, and that its command is the one that another parser finds.
func FuzzParse(f *testing.F) {
	files, _ := filepath.Glob(filepath.Join("..", "..", "testdata", "hosts", "claude-code", "*.jsonl"))
	for _, file := range files {
		payloads, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		for payload := range bytes.Lines(payloads) {
			f.Add(payload)
		}
	}
	f.Add([]byte(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"\ud83d\ude00\n\"\u0041"}}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		r, err := parse(payload)
		if err != nil || !utf8.Valid(payload) || bytes.HasPrefix(payload, []byte("\ufeff")) {
			return
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(payload, &fields); err != nil {
			t.Fatalf("accepted, but: %v", err)
		}
		if r.Starting != nil && r.Starting.Tool == "Bash" {
			var input map[string]json.RawMessage
			var command string
			_ = json.Unmarshal(fields["tool_input"], &input) // anything else holds no command
			_ = json.Unmarshal(input["command"], &command)
			if r.Starting.Command != command {
				t.Fatalf("the command is %q, want %q", r.Starting.Command, command)
			}
		}
	})
}

func TestReplies(t *testing.T) {
	if got := (Host{}).Reply(nil, receipts.Answer{}); got != nil {
		t.Errorf("with nothing to say it said %s", got)
	}
	for ruling, want := range map[receipts.Ruling]string{receipts.Ask: `"ask"`, receipts.Deny: `"deny"`} {
		got := Host{}.Reply(nil, receipts.Answer{Ruling: ruling, Reason: "\xff\n"})
		if !json.Valid(got) || !strings.Contains(string(got), `"hookEventName":"PreToolUse","permissionDecision":`+want) {
			t.Errorf("got %s", got)
		}
	}
}
