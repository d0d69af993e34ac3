package receipts

import (
	"github.com/tidwall/gjson"

	"wakebook/events"
)

// MaxName bounds an ID or a name, which is repeated in every event and kept in the hook's cache.
const MaxName = 256

// Fields is a JSON object. As in the hosts, the last of two equal keys counts.
type Fields map[string]gjson.Result

// FieldsOf returns the members of an object, and none for any other value.
func FieldsOf(object gjson.Result) Fields {
	f := Fields{}
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			f[key.Str] = value
			return true
		})
	}
	return f
}

// Text returns a string field, or "" for one of any other type.
func (f Fields) Text(key string) string { return f[key].Str }

// Name returns a string field that should be short.
func (f Fields) Name(key string) string { return events.Cut(f.Text(key), MaxName) }
