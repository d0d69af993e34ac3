package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
)

// Bounds on a result, which a model pays for by the word.
const (
	maxResult = 16 << 10
	maxItems  = 40
	maxString = 2000
)

// compact shortens a JSON object until it fits. A list that was cut has the number of items left out beside it.
func compact(data []byte, omit []string) (short []byte) {
	value := gjson.ParseBytes(data)
	for items := maxItems; ; items /= 2 {
		if short = appendShort(short[:0], value, items, omit); len(short) <= maxResult || items == 0 {
			return short
		}
	}
}

func appendShort(b []byte, value gjson.Result, items int, omit []string) []byte {
	switch {
	case value.IsArray():
		b = append(b, '[')
		n := 0
		value.ForEach(func(_, item gjson.Result) bool {
			if n++; n <= items {
				b = append(appendShort(b, item, items, omit), ',')
			}
			return n < items
		})
		return closed(b, ']')
	case value.IsObject():
		b = append(b, '{')
		n := 0
		value.ForEach(func(key, field gjson.Result) bool {
			// Counts by name are objects too, and may be as long as lists.
			if n++; n > maxItems+items || field.Type == gjson.Null || field.Raw == `""` || slices.Contains(omit, key.Str) {
				return true
			}
			b = append(appendShort(append(append(b, key.Raw...), ':'), field, items, omit), ',')
			if left := int(field.Get("#").Int()) - items; field.IsArray() && left > 0 {
				b = fmt.Appendf(b, `%sOmitted":%d,`, strings.TrimSuffix(key.Raw, `"`), left)
			}
			return true
		})
		if left := n - maxItems - items; left > 0 {
			b = fmt.Appendf(b, `"(omitted)":%d,`, left)
		}
		return closed(b, '}')
	case value.Type == gjson.String && len(value.Str) > maxString:
		quoted, _ := events.Text(events.Cut(value.Str, maxString)).MarshalJSON() // never fails
		return append(b, quoted...)
	}
	return append(b, value.Raw...)
}

// closed ends a list or object, in place of any last comma.
func closed(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}

// question tells the person what a dry run says that a tool would do.
func question(t *Tool, root string, dryRun []byte) string {
	const maxListed = 20
	results := gjson.GetBytes(dryRun, "results").Array()
	text := fmt.Sprintf("The agent wants to run \"wakebook %s\" on %s in %s:", strings.Join(t.verb, " "), ui.Count(len(results), "file"), ui.Escape(root))
	for _, r := range results[:min(len(results), maxListed)] {
		text += "\n" + ui.Escape(strings.Join(strings.Fields(r.Get("action").Str+" "+r.Get("code").Str), " ")+" "+events.Cut(r.Get("relativePath").Str, 200))
	}
	if len(results) > maxListed {
		text += "\nand " + ui.Number(len(results)-maxListed) + " more"
	}
	return text
}
