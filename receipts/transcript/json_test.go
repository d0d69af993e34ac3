package transcript

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// rebuild decodes a value with this package's methods alone.
func rebuild(j JSON) any {
	switch j[0] {
	case '{':
		members := map[string]any{}
		for key, value := range j.All() {
			members[key] = rebuild(value)
		}
		return members
	case '[':
		elements := []any{}
		for _, value := range j.All() {
			elements = append(elements, rebuild(value))
		}
		return elements
	case '"':
		return j.Text()
	}
	var plain any
	_ = json.Unmarshal([]byte(j), &plain) // a failure leaves nil, which the comparison shows
	return plain
}

func FuzzJSON(f *testing.F) {
	long := strings.Repeat(`say \"x\\\"\n\\n`, 80)
	for _, seed := range []string{`{"a":[1, true ,{"b\"":"\\"}],"":null}`, `[]`, `{"a":"` + long + `","b":{ }}`, `"` + long + `"`, `{"a":"` + long, `{"a":}]`, `-1e3`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, value := range JSON(text).All() {
			value.Get("a", "b").Texts()
			value.LastLine()
		}
		var want any
		// Decoders differ in what they make of broken characters.
		if json.Unmarshal([]byte(text), &want) != nil || !utf8.ValidString(text) || strings.Contains(strings.ToLower(text), `\ud`) {
			if JSON(text).Checked() != "" && len(text) < 128 && !json.Valid([]byte(strings.TrimSpace(text))) {
				t.Errorf("%q passes for JSON", text)
			}
			return
		}
		for _, spelling := range []JSON{JSON(text), JSON(appendRespelled(nil, []byte(text)))} {
			j := spelling.Checked()
			if j == "" || !reflect.DeepEqual(rebuild(j), want) {
				t.Fatalf("%q was misread", spelling)
			}
			if whole, ok := want.(string); ok && j.LastLine() != whole[strings.LastIndexByte(whole, '\n')+1:] {
				t.Errorf("the last line of %q is not %q", whole, j.LastLine())
			}
		}
	})
}
