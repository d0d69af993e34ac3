package receipts

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a payload.
const (
	MaxPayload = 64 << 20
	maxNesting = 10_000
)

// ErrUnjudged marks a payload that is past a limit, and is about a call that has yet to run.
var ErrUnjudged = errors.New("the call cannot be judged")

// pastLimit returns the error for such a payload. The hosts name the event ahead of a call's arguments.
func pastLimit(data []byte, why string) error {
	const head = 16 << 10
	if gjson.GetBytes(data[:min(len(data), head)], "hook_event_name").Str == PreToolUse {
		return fmt.Errorf("the hook's payload is %s, so %w", why, ErrUnjudged)
	}
	return errors.New("the hook's payload is " + why)
}

// ReadPayload reads one JSON object.
func ReadPayload(r io.Reader) (gjson.Result, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxPayload+1))
	if err != nil {
		return gjson.Result{}, fmt.Errorf("read the hook's payload: %w", err)
	}
	if len(data) > MaxPayload {
		return gjson.Result{}, pastLimit(data, "over the limit of 64 MiB")
	}
	if TooDeep(data) {
		return gjson.Result{}, pastLimit(data, fmt.Sprintf("nested more than %d deep", maxNesting))
	}
	switch payload := gjson.ParseBytes(data); {
	case len(bytes.TrimSpace(data)) == 0:
		return payload, errors.New("the hook's payload is empty: the host sends one JSON object on standard input")
	case !gjson.ValidBytes(data):
		return payload, errors.New("the hook's payload is not valid JSON")
	case !payload.IsObject():
		return payload, errors.New("the hook's payload is not a JSON object")
	default:
		return payload, nil
	}
}

// TooDeep reports nesting that would cost the validator, which recurses, a huge stack.
func TooDeep(data []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(data) && depth <= maxNesting; i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > maxNesting
}
