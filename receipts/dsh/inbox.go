package dsh

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"wakebook/events"
)

// Inbox returns the folder in which the bundle of one running host takes requests. A request is a file
// NAME.request, and its answer NAME.answer. The host's sandbox keeps an agent from writing there.
func Inbox(home, pid string) string { return filepath.Join(home, "wakebook-inbox", pid) }

// The endings of the names in an inbox.
const RequestSuffix, AnswerSuffix = ".request", ".answer"

// What the bundle can be asked.
const (
	OpStatus   = "status"   // of IDs; the answer is a Status
	OpSet      = "set"      // the Standings in the registry
	OpComplete = "complete" // have the Model answer a question; the answer has a "text"
)

// Request is one file in an inbox.
type Request struct {
	Op        string     `json:"op"`
	IDs       []string   `json:"ids,omitempty"`
	Standings []Standing `json:"standings,omitempty"`
	Uncache   bool       `json:"uncache,omitempty"`
	Model     *Route     `json:"model,omitempty"`
	System    string     `json:"system,omitempty"`
	Question  string     `json:"question,omitempty"`
	Deadline  int64      `json:"deadline,omitempty"` // in milliseconds since the Unix epoch
}

// Route names a model.
type Route struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// Status is what a running host says of itself, and of some sessions.
type Status struct {
	Registry        bool // it has the registry in memory, as the web profile does
	Loaded, Working []string
	Model           *Route
}

// ParseAnswer reads an answer into value, or returns the failure that it tells of.
func ParseAnswer(text []byte, value any) error {
	var answer struct {
		Error string
		Value json.RawMessage
	}
	if err := json.Unmarshal(text, &answer); err != nil {
		return fmt.Errorf("read the bundle's answer: %w", err)
	} else if answer.Value == nil {
		return errors.New(events.Cut(events.Redact(answer.Error), 500))
	}
	return json.Unmarshal(answer.Value, value)
}
