package clitest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// toolClient is a host's connection to "wakebook mcp".
type toolClient struct {
	*mcp.ClientSession
	t *testing.T
}

// connect starts the server. A host with a nil person cannot ask.
func (r *rig) connect(person func(question string) *mcp.ElicitResult) toolClient {
	r.t.Helper()
	options := new(mcp.ClientOptions)
	if person != nil {
		options.ElicitationHandler = func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return person(req.Params.Message), nil
		}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(r.t.Context(), &mcp.CommandTransport{Command: r.command(binary, "mcp")}, nil)
	must(r.t, err)
	r.t.Cleanup(func() { session.Close() })
	return toolClient{session, r.t}
}

func (c toolClient) call(wantError bool, name string, arguments object) string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: "workspace_" + name, Arguments: arguments})
	must(c.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if decode[object](c.t, text); result.IsError != wantError {
		c.t.Fatalf("%s %v answered %s", name, arguments, text)
	}
	return text
}

func TestMCPAndTheCommandLineServeOneTable(t *testing.T) {
	r := newRig(t)
	r.work()
	client := r.connect(nil)
	served, err := client.ListTools(t.Context(), nil)
	must(t, err)
	listed := decode[struct {
		Tools []struct {
			Name         string
			ChangesFiles bool
		}
	}](t, r.run("tool", "list", "--json")).Tools
	readOnly := map[string]bool{}
	for _, tool := range served.Tools {
		readOnly[tool.Name] = tool.Annotations.ReadOnlyHint
	}
	for _, tool := range listed {
		if hint, ok := readOnly[tool.Name]; !ok || hint == tool.ChangesFiles || len(listed) != len(readOnly) {
			t.Errorf("%+v is served as %v", tool, readOnly)
		}
	}
	got := client.call(false, "why", object{"path": "data"})
	wantIn(t, got, "rm -rf data", `"attribution":"call"`)
	if direct := r.feed(`{"path":"data"}`, "tool", "call", "workspace_why"); strings.TrimSpace(direct.stdout) != got {
		t.Errorf("the command line answers %+v", direct)
	}
	wantIn(t, client.call(false, "guard_check", object{"command": "git reset --hard"}), `"verdict":"ask"`)
	wantIn(t, client.call(false, "guard_audit_summary", object{"decisions": []string{"blocked-hard"}}), `"matched":1`)
	wantIn(t, client.call(false, "hygiene_status", nil), `"sessions":2`)
}

func TestToolsStayInTheWorkspaceAndTakeTextAsText(t *testing.T) {
	r := newRig(t)
	other := filepath.Join(r.home, "other")
	r.write(filepath.Join(other, "file"), "x")
	elsewhere := *r
	elsewhere.workspace, elsewhere.dir = other, other
	elsewhere.agent("theirs").bash("ls", func() {})
	client := r.connect(nil)
	wantIn(t, client.call(false, "guard_audit_summary", nil), `"matched":0`)
	wantIn(t, client.call(true, "why", object{"path": "../other/file"}), "outside the workspace")
	wantIn(t, client.call(true, "hygiene_status", object{"workspace": "../other"}), "PATH_ESCAPE")
	wantIn(t, client.call(false, "why", object{"path": "--workspace=" + other}), `"path":"--workspace=`)
	for want, arguments := range map[string]object{"needs the argument path": {}, "must be a JSON string": {"path": 7}, "no argument": {"path": "x", "at": "1"}} {
		wantIn(t, client.call(true, "why", arguments), want)
	}
	wantIn(t, client.call(true, "guard_check", object{"command": strings.Repeat("x", 200_000)}), "over the limit")
	for _, command := range []string{"wakebook mcp < requests", "wakebook tool call workspace_hygiene_apply --approved"} {
		r.agent("one").wantDecision(command, "deny")
	}
}

func TestToolResultsAreBounded(t *testing.T) {
	r := newRig(t)
	r.agent("one").bash("./generate "+strings.Repeat("long ", 90), func() {
		for i := range 500 {
			r.write(fmt.Sprint("out/file", i), "x")
		}
	})
	text := r.connect(nil).call(false, "why", object{"path": "out"})
	got := decode[struct {
		Changes        []object
		ChangesOmitted int
	}](t, text)
	if len(text) > 16<<10 || len(got.Changes) == 0 || len(got.Changes)+got.ChangesOmitted != 501 {
		t.Errorf("%d bytes list %d changes and omit %d", len(text), len(got.Changes), got.ChangesOmitted)
	}
}

func TestOnlyThePersonCanApproveATool(t *testing.T) {
	r := newRig(t)
	r.write("tmp/run.log", "litter")
	old := time.Now().AddDate(0, 0, -10)
	must(t, os.Chtimes(r.path("tmp/run.log"), old, old))
	arguments := object{"confirm": true}
	plan := decode[object](t, r.connect(nil).call(false, "hygiene_plan", nil))
	arguments["planId"], arguments["token"] = plan["planId"], plan["token"]
	answering := func(action string, content object) toolClient {
		return r.connect(func(question string) *mcp.ElicitResult {
			wantIn(t, question, "tmp/run.log")
			return &mcp.ElicitResult{Action: action, Content: content}
		})
	}
	for _, client := range []toolClient{r.connect(nil), answering("decline", nil), answering("accept", object{"approve": false})} {
		wantIn(t, client.call(true, "hygiene_apply", arguments), "APPROVAL_REQUIRED")
		r.wantFile("tmp/run.log", "litter")
	}
	willing := answering("accept", object{"approve": true})
	wantIn(t, willing.call(true, "hygiene_apply", object{"planId": plan["planId"], "token": plan["token"]}), "CONFIRMATION_REQUIRED")
	run := decode[object](t, willing.call(false, "hygiene_apply", arguments))["runId"]
	r.wantGone("tmp/run.log")
	wantIn(t, r.connect(nil).call(true, "hygiene_restore", object{"runId": run, "confirm": true}), "APPROVAL_REQUIRED")
	willing.call(false, "hygiene_restore", object{"runId": run, "confirm": true})
	r.wantFile("tmp/run.log", "litter")

	other := filepath.Join(r.home, "other")
	r.write(filepath.Join(other, "file"), "")
	r.settings("hygiene: {allowPathOverride: true}")
	wantIn(t, willing.call(false, "hygiene_scan", object{"workspace": other}), toJSON(other))
}
