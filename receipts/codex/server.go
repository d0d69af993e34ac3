package codex

import (
	"encoding/json"
	"errors"
	"io"
)

// SetName gives a thread a name, over the input and output of "codex app-server". No command does that.
func SetName(in io.Writer, out io.Reader, thread, name string) error {
	type object = map[string]any
	const ours = 2
	for _, message := range []object{
		{"id": 1, "method": "initialize", "params": object{"clientInfo": object{"name": "wakebook", "version": "1"}}},
		{"method": "initialized"},
		{"id": ours, "method": "thread/name/set", "params": object{"threadId": thread, "name": name}},
	} {
		if err := json.NewEncoder(in).Encode(message); err != nil {
			return err
		}
	}
	for answers := json.NewDecoder(out); ; {
		var answer struct {
			ID    any
			Error *struct{ Message string }
		}
		switch err := answers.Decode(&answer); {
		case err != nil:
			return err
		case answer.Error != nil:
			return errors.New(answer.Error.Message)
		case answer.ID == float64(ours):
			return nil
		}
	}
}
