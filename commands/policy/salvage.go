package policy

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// salvage keeps the protections of a file that cannot be parsed as a whole, so
// that a slip on one line does not lift those on the others. Each line is read
// alone, as a key with its value or as an item of the last key's list.
func (d *decoder) salvage(text []byte) {
	var current key
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(strings.TrimLeft(line, " \t{"), " \t\r\n,}")
		if line == "" || line[0] == '#' {
			continue
		}
		if name, rest, ok := cutKey(line); ok {
			current, _ = findKey(name)
			line = rest
		}
		if !current.protects {
			continue
		}
		// The line may open or close a list that spans several.
		items := strings.Trim(strings.TrimPrefix(line, "- "), " \t[]")
		var doc yaml.Node
		if yaml.Unmarshal([]byte("[\n"+items+"\n]"), &doc) != nil || len(doc.Content) == 0 {
			continue
		}
		for _, item := range doc.Content[0].Content {
			d.keep(current.name, item)
		}
	}
}

// cutKey splits a line that starts with a key and a colon.
func cutKey(line string) (name, rest string, ok bool) {
	name, rest, ok = strings.Cut(line, ":")
	name = strings.Trim(name, `"' `)
	// One letter before a colon is a drive.
	return name, rest, ok && len(name) > 1 && !strings.ContainsAny(name, `-/\ "'`)
}

// keep applies a value found in a faulty place, if it adds a protection.
func (d *decoder) keep(name string, value *yaml.Node) {
	if k, _ := findKey(name); k.protects {
		cautious := decoder{settings: d.settings, workspace: d.workspace, untrusted: true}
		_ = k.set(&cautious, value) // the fault that led here is already reported
	}
}
