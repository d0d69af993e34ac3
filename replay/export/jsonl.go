package export

import "wakebook/events"

// AppendJSON appends e as "log --json" prints it. An excerpt has a stub's form, but nothing was erased.
func AppendJSON(b []byte, e *events.Event) ([]byte, error) {
	if e.Leaf != nil && IsExcerpt(e) {
		part := *e
		part.Leaf = nil
		return part.AppendJSON(b)
	}
	return e.AppendJSON(b)
}

// appendText appends s as a JSON string that loses none of its bytes.
func appendText(b []byte, s string) []byte {
	text, _ := events.Text(s).MarshalJSON() // any bytes have a form
	return append(b, text...)
}

type jsonlEncoder struct {
	machine []byte // the start of an object, up to its first value
}

func newJSONLEncoder(machine string) *jsonlEncoder {
	if machine == "" {
		return &jsonlEncoder{}
	}
	return &jsonlEncoder{appendText([]byte(`{"machine":`), machine)}
}

func (j *jsonlEncoder) add(b []byte, e *events.Event) ([]byte, error) {
	b = append(b, j.machine...)
	brace := len(b)
	b, err := AppendJSON(b, e)
	if err == nil && j.machine != nil {
		b[brace] = ','
	}
	return append(b, '\n'), err
}

func (*jsonlEncoder) end(b []byte) []byte { return b }
