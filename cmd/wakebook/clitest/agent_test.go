package clitest

import (
	"fmt"
	"maps"
	"strings"
)

// agent plays one session of Claude Code. Its commands are only text: the test makes their effects itself.
type agent struct {
	*rig
	session  string
	subagent string
	calls    int
}

func (r *rig) agent(session string) *agent { return &agent{rig: r, session: session} }

// answer is what the hook told the host.
type answer struct{ decision, reason, message string }

// hook sends one payload.
func (a *agent) hook(event string, fields object) answer {
	a.t.Helper()
	payload := object{"hook_event_name": event, "session_id": a.session, "cwd": a.dir}
	if a.subagent != "" {
		payload["agent_id"], payload["agent_type"] = a.subagent, "general-purpose"
	}
	maps.Copy(payload, fields)
	cmd := a.command(binary, "hook", "claude-code")
	cmd.Env, cmd.Stdin = append(cmd.Env, "CLAUDE_PROJECT_DIR="+a.workspace), strings.NewReader(toJSON(payload))
	got := a.finish(cmd)
	if got.code != 0 {
		a.t.Fatalf("the %s hook exited %d: %s", event, got.code, got.stderr)
	}
	if got.stdout == "" {
		return answer{}
	}
	reply := decode[struct {
		SystemMessage      string
		HookSpecificOutput struct{ PermissionDecision, PermissionDecisionReason string }
	}](a.t, got.stdout)
	return answer{reply.HookSpecificOutput.PermissionDecision, reply.HookSpecificOutput.PermissionDecisionReason, reply.SystemMessage}
}

// call is one that has been put to the hook.
type call struct {
	answer
	id      string
	agent   *agent
	payload object
}

func (a *agent) begin(tool string, input object) *call {
	a.t.Helper()
	a.calls++
	c := &call{agent: a, id: fmt.Sprintf("%s%s-call-%d", a.session, a.subagent, a.calls)}
	c.payload = object{"tool_name": tool, "tool_input": input, "tool_use_id": c.id}
	c.answer = a.hook("PreToolUse", c.payload)
	return c
}

// end reports that the call succeeded.
func (c *call) end() {
	c.agent.t.Helper()
	if got := c.agent.hook("PostToolUse", c.payload); got != (answer{}) {
		c.agent.t.Fatalf("after %s the hook said %+v", c.id, got)
	}
}

// use makes a whole call. If the guard asks, the person says yes.
func (a *agent) use(tool string, input object, effect func()) *call {
	a.t.Helper()
	c := a.begin(tool, input)
	if c.decision == "deny" || c.message != "" {
		a.t.Fatalf("%s %v: the hook said %+v", tool, input, c.answer)
	}
	effect()
	c.end()
	return c
}

func (a *agent) bash(command string, effect func()) *call {
	a.t.Helper()
	return a.use("Bash", object{"command": command}, effect)
}

// put writes a file with the Write tool.
func (a *agent) put(name, content string) *call {
	a.t.Helper()
	return a.use("Write", object{"file_path": a.path(name), "content": content}, func() { a.write(name, content) })
}
