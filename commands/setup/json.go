package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A jsonText is a settings file that is edited in place, so that every other byte of it stays.
type jsonText []byte

// A jsonNode is a value in a jsonText. Its Index counts from the start of the text.
type jsonNode struct {
	gjson.Result
	key  string
	from int // where its key begins, or the value itself in an array
}

// parseJSON checks that text is one JSON object. Blank text is an empty one.
func parseJSON(text []byte) (jsonText, error) {
	if len(bytes.Trim(text, " \t\r\n")) == 0 {
		return jsonText("{}" + lineEnd(text)), nil
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before, hint := text[:syntax.Offset], ""
		if bytes.HasSuffix(before, []byte("/")) {
			hint = " (the host allows no comments)"
		}
		return nil, fmt.Errorf("line %d is not valid JSON: %w%s", 1+bytes.Count(before, []byte("\n")), err, hint)
	}
	if err == nil && !jsonText(text).root().IsObject() {
		err = errors.New("it is not a JSON object")
	}
	return text, err
}

func (t jsonText) root() jsonNode {
	value := gjson.ParseBytes(bytes.TrimSpace(t))
	value.Index = len(t) - len(bytes.TrimLeft(t, " \t\r\n"))
	return jsonNode{Result: value, from: value.Index}
}

func (n jsonNode) end() int { return n.Index + len(n.Raw) }

// items returns the members of an object or the elements of an array.
func (n jsonNode) items() (items []jsonNode) {
	if n.Type == gjson.JSON {
		n.ForEach(func(key, value gjson.Result) bool {
			item := jsonNode{Result: value, key: key.Str, from: value.Index}
			if n.IsObject() {
				item.from = key.Index
			}
			items = append(items, item)
			return true
		})
	}
	return items
}

// at follows keys down from an object. As in the hosts, the last of two equal keys counts.
func (n jsonNode) at(keys ...string) jsonNode {
	for _, key := range keys {
		items := n.items()
		n = jsonNode{}
		for _, item := range items {
			if item.key == key {
				n = item
			}
		}
	}
	return n
}

func (t jsonText) splice(from, to int, text string) jsonText {
	return slices.Concat(t[:from], []byte(text), t[to:])
}

// indent returns the white space that begins the line of an offset.
func (t jsonText) indent(at int) string {
	line := t[bytes.LastIndexByte(t[:at], '\n')+1 : at]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// add puts a value last in an array, or under key in an object, laid out like its neighbours.
func (t jsonText) add(parent jsonNode, key string, value any) jsonText {
	unit, newline, top := "  ", lineEnd(t), t.root().items()
	if len(top) > 0 {
		unit = t.indent(top[0].from)
	}
	at, lead, trail := parent.Index+1, "", ""
	indent, flat := t.indent(parent.Index)+unit, len(top) > 0 && !strings.Contains(t.root().Raw, "\n")
	if items := parent.items(); len(items) > 0 {
		last := items[len(items)-1]
		at, lead, indent, flat = last.end(), ",", t.indent(last.from), !strings.Contains(parent.Raw, "\n")
	} else if !flat && !strings.Contains(parent.Raw, "\n") {
		trail = newline + t.indent(parent.Index)
	}
	text := jsonOf(value)
	if !flat {
		var laid bytes.Buffer
		_ = json.Indent(&laid, []byte(text), indent, unit) // it has just been encoded
		lead, text = lead+newline+indent, strings.ReplaceAll(laid.String(), "\n", newline)
	}
	if parent.IsObject() {
		lead += jsonOf(key) + ": "
	}
	return t.splice(at, at, lead+text+trail)
}

// cut takes an item out of its parent, with the comma and the white space that add gave it.
func (t jsonText) cut(parent, item jsonNode) jsonText {
	items := parent.items()
	switch i := slices.IndexFunc(items, func(n jsonNode) bool { return n.from == item.from }); {
	case i > 0:
		return t.splice(items[i-1].end(), item.end(), "")
	case len(items) > 1:
		return t.splice(item.from, items[1].from, "")
	}
	return t.splice(parent.Index+1, parent.end()-1, "")
}

// prune cuts the last node of a chain that begins at the root, and with it each
// parent that holds nothing else. It returns nothing if that is all of the text.
func (t jsonText) prune(chain ...jsonNode) jsonText {
	for n := len(chain) - 1; n > 0; n-- {
		// Cutting a repeated key would bring the one before it into force.
		if items := chain[n-1].items(); n < len(chain)-1 && chain[n-1].IsObject() && slices.ContainsFunc(items, func(item jsonNode) bool {
			return item.key == chain[n].key && item.from != chain[n].from
		}) {
			return t.cut(chain[n], chain[n+1])
		} else if len(items) > 1 {
			return t.cut(chain[n-1], chain[n])
		}
	}
	return nil
}

// object makes sure that the top level has an object under key.
func (t jsonText) object(key string) (jsonText, error) {
	switch n := t.root().at(key); {
	case !n.Exists():
		return t.add(t.root(), key, struct{}{}), nil
	case !n.IsObject():
		return nil, fmt.Errorf("%q is not an object", key)
	}
	return t, nil
}

// jsonOf encodes one of our own values on one line.
func jsonOf(value any) string {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // strings, numbers and lists of them always encode
	return strings.TrimSpace(text.String())
}

// lineEnd returns what ends the first line of a text.
func lineEnd(text []byte) string {
	if at := bytes.IndexByte(text, '\n'); at > 0 && text[at-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
