package hosttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

type object = map[string]any

// A call is one use of a tool. Its ID must be unique in the session.
type call struct {
	id, tool string
	input    object
}

func bash(id, command string) call { return call{id, "Bash", object{"command": command}} }

// A script lists the calls to make, one in each reply, by the prompt that
// starts the conversation. A subagent's prompt starts one of its own.
type script map[string][]call

// A block is a part of a message in the Messages API.
type block struct {
	Type      string
	Text      string
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   blocks
}

// blocks is content, which the API also takes as a bare string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*b = blocks{{Type: "text"}}
		return json.Unmarshal(data, &(*b)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(b))
}

func (b blocks) text() string {
	var all strings.Builder
	for _, part := range b {
		all.WriteString(part.Text + "\n")
	}
	return all.String()
}

// A model serves the Messages API from a script, and remembers what it was told.
type model struct {
	script script

	mu       sync.Mutex
	requests []string
	results  map[string]block // by call ID
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	var request struct{ Messages []struct{ Content blocks } }
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err != nil || len(request.Messages) == 0 {
		http.Error(w, fmt.Sprint("no messages: ", err), http.StatusBadRequest)
		return
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, string(body))
	for _, message := range request.Messages {
		for _, part := range message.Content {
			if part.Type == "tool_result" {
				m.results[part.ToolUseID] = part
			}
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	reply(w, len(m.requests), m.next(request.Messages[0].Content.text()))
}

// next returns the first unanswered call of the conversation that began with opening, or nil.
func (m *model) next(opening string) *call {
	for prompt, calls := range m.script {
		if !strings.Contains(opening, prompt) {
			continue
		}
		for _, c := range calls {
			if _, answered := m.results[c.id]; !answered {
				return &c
			}
		}
	}
	return nil
}

// reply streams message number n: the call, or with none the end of the turn.
func reply(w io.Writer, n int, c *call) {
	content, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
	if c != nil {
		content = object{"type": "tool_use", "id": c.id, "name": c.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": toJSON(c.input)}, "tool_use"
	}
	for _, event := range []object{
		{"type": "message_start", "message": object{
			"id": fmt.Sprint("msg_", n), "type": "message", "role": "assistant", "model": "scripted",
			"content": []any{}, "usage": object{"input_tokens": 10, "output_tokens": 1},
		}},
		{"type": "content_block_start", "index": 0, "content_block": content},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 5}},
		{"type": "message_stop"},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], toJSON(event))
	}
}

func toJSON(value object) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
