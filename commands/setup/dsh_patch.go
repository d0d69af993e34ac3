package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"wakebook/receipts/dsh"
)

// dshRowID names our row in DeepSeek Harness's tree of plugins. The packaged bundle's row has another
// name, since two rows with one name would keep the host from booting.
const dshRowID = "wakebook"

// A dshPatch is one item of a cordis.patch.yml: rows to insert, or new values for the row with that ID.
type dshPatch struct {
	ID, Name         string
	Disabled, Config yaml.Node
	Insert           []dshPatch
}

// dshParse returns a patch file's items and its list, which is nil if the file says nothing.
func dshParse(text []byte) (patches []dshPatch, list *yaml.Node, err error) {
	var doc yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return nil, nil, errors.New("it has text after its YAML document")
	}
	list = doc.Content[0]
	if list.Kind != yaml.SequenceNode || slices.ContainsFunc(list.Content, func(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode }) {
		return nil, nil, errors.New("it is not a YAML list of patches")
	}
	return patches, list, list.Decode(&patches)
}

// dshFind returns the index of the item that inserts our row, and the row, or -1.
func dshFind(patches []dshPatch) (int, dshPatch) {
	for i, patch := range patches {
		if j := slices.IndexFunc(patch.Insert, func(row dshPatch) bool { return row.ID == dshRowID }); j >= 0 {
			return i, patch.Insert[j]
		}
	}
	return -1, dshPatch{}
}

// isBundle reports whether a row loads a bundle that init wrote, in this home folder or in an earlier one.
func (row dshPatch) isBundle() bool {
	return strings.HasSuffix(filepath.ToSlash(row.Name), "/wakebook/"+dsh.EntryFile)
}

// dshAdd returns a patch file in which our row loads the module at entry.
func dshAdd(text []byte, entry string) ([]byte, error) {
	patches, list, err := dshParse(text)
	if err != nil {
		return nil, err
	}
	item, count := "{insert: [{id: "+dshRowID+", name: "+strconv.Quote(entry)+"}]}", len(patches)+1
	lines, newline := strings.SplitAfter(string(text), "\n"), "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	switch i, row := dshFind(patches); {
	case i >= 0 && row.Name == entry:
		return text, nil
	case i >= 0 && !row.isBundle():
		return nil, fmt.Errorf("a row with id: %s already loads %.200q; rename or remove it", dshRowID, row.Name)
	case i >= 0:
		count--
		for n := list.Content[i].Line - 1; n < len(lines); n++ {
			if strings.Contains(lines[n], row.Name) {
				lines[n] = strings.Replace(lines[n], row.Name, entry, 1)
				break
			}
		}
	case list != nil && list.Style&yaml.FlowStyle != 0:
		if len(patches) > 0 {
			item += ", "
		}
		n := min(list.Line, len(lines)) - 1 // YAML knows more kinds of line break than we do
		lines[n] = strings.Replace(lines[n], "[", "["+item, 1)
	default:
		if item = "- " + item + newline; list != nil {
			item = strings.Repeat(" ", list.Column-1) + item
		}
		end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimRight(line, " \r\n") == "..." })
		if end < 0 {
			if end = len(lines); lines[end-1] != "" {
				item = newline + strings.TrimSuffix(item, newline) // the file ends as it did, with no line break
			}
		}
		lines = slices.Insert(lines, end, item)
	}
	edited := []byte(strings.Join(lines, ""))
	patches, _, err = dshParse(edited)
	if _, row := dshFind(patches); err != nil || len(patches) != count || row.Name != entry {
		return nil, fmt.Errorf("its layout is not one that can be edited safely; give it a row with id: %s and name: %q yourself", dshRowID, entry)
	}
	return edited, nil
}

// dshRemove returns a patch file without our row.
func dshRemove(text []byte) ([]byte, error) {
	patches, list, err := dshParse(text)
	i, row := dshFind(patches)
	if err != nil || !row.isBundle() {
		return text, err
	}
	var edited []byte
	if list.Style&yaml.FlowStyle != 0 {
		edited = regexp.MustCompile(`\{insert: \[\{id: `+dshRowID+`, name: "[^"]*"\}\]\}(, )?`).ReplaceAll(text, nil)
	} else {
		edited = dshCutItem(text, list.Content[i].Line-1, list.Column-1)
	}
	left, list, err := dshParse(edited)
	if again, _ := dshFind(left); err != nil || again >= 0 || len(left) != len(patches)-1 || len(patches[i].Insert) > 1 {
		return nil, fmt.Errorf("the row with id: %s has been moved or reformatted; remove it yourself", dshRowID)
	}
	switch {
	case len(bytes.TrimSpace(edited)) == 0:
		return nil, nil
	case list == nil: // the host refuses a file that has only comments
		return append(bytes.TrimRight(edited, "\r\n"), "\n[]\n"...), nil
	}
	return edited, nil
}

// dshCutItem removes the item of a block list that starts on a line, from 0. Comments after it stay.
func dshCutItem(text []byte, start, indent int) []byte {
	lines, end := strings.SplitAfter(string(text), "\n"), start+1
	if end > len(lines) {
		return text
	}
	for n := end; n < len(lines); n++ {
		body := strings.TrimLeft(lines[n], " \t\r\n")
		if body == "" || body[0] == '#' {
			continue
		}
		if len(lines[n])-len(body) <= indent {
			break
		}
		end = n + 1
	}
	if end == len(lines) && start > 0 { // it had no line break of its own
		lines[start-1] = strings.TrimRight(lines[start-1], "\r\n")
	}
	return []byte(strings.Join(slices.Delete(lines, start, end), ""))
}
