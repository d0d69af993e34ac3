package setup

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// parseTOML decodes text, and names the line of a fault.
func parseTOML(text []byte, into any) error {
	err := toml.Unmarshal(text, into)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// A tomlTable is where a table with a header lies in a text, in whole lines.
// Comments and blank lines after its last key belong to what follows.
type tomlTable struct {
	name     []string
	last     unstable.Range // the last part of the name
	from, to int
	strings  map[string]unstable.Range // its string values, with their quotes
	keys     int
}

// tomlTables returns the tables of a valid text.
func tomlTables(text []byte) (tables []tomlTable) {
	var p unstable.Parser
	for p.Reset(text); p.NextExpression(); {
		e := p.Expression()
		var name []string
		var last unstable.Range
		for keys := e.Key(); keys.Next(); {
			name, last = append(name, string(keys.Node().Data)), keys.Node().Raw
		}
		if e.Kind != unstable.KeyValue {
			from := bytes.LastIndexByte(text[:last.Offset], '\n') + 1
			tables = append(tables, tomlTable{name: name, last: last, from: from, strings: map[string]unstable.Range{}})
		} else if last = e.Raw; len(tables) == 0 {
			continue
		}
		table := &tables[len(tables)-1]
		table.to = len(text)
		if n := bytes.IndexByte(text[last.Offset+last.Length:], '\n'); n >= 0 {
			table.to = int(last.Offset+last.Length) + n + 1
		}
		if e.Kind == unstable.KeyValue {
			if table.keys++; len(name) == 1 && e.Value().Kind == unstable.String {
				table.strings[name[0]] = e.Value().Raw
			}
		}
	}
	return tables
}

func (t tomlTable) under(name ...string) bool {
	return len(t.name) >= len(name) && slices.Equal(t.name[:len(name)], name)
}

// tomlSet puts a quoted string in the place of a key or a value. JSON's escapes are all TOML's too.
func tomlSet(text []byte, at unstable.Range, value string) []byte {
	return slices.Concat(text[:at.Offset], []byte(jsonOf(value)), text[at.Offset+at.Length:])
}

// tomlAppend adds lines to the end of a text, after a blank one.
func tomlAppend(text []byte, lines ...string) []byte {
	newline := lineEnd(text)
	if text = slices.Clone(text); len(text) > 0 {
		if !bytes.HasSuffix(text, []byte("\n")) {
			text = append(text, newline...)
		}
		text = append(text, newline...)
	}
	for _, line := range lines {
		text = append(text, line+newline...)
	}
	return text
}

// tomlCut takes out the chosen tables, each with the blank line before it.
func tomlCut(text []byte, chosen func(tomlTable) bool) []byte {
	for _, table := range slices.Backward(tomlTables(text)) {
		if !chosen(table) {
			continue
		}
		before := text[:table.from]
		if newline := lineEnd(text); bytes.HasSuffix(before, []byte("\n"+newline)) {
			before = before[:len(before)-len(newline)]
		}
		text = slices.Concat(before, text[table.to:])
	}
	return text
}
