package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wakebook/journal/disk"
)

// Defaults returns the default of each plain setting, by a key such as "guard.mode".
func Defaults() map[string]any {
	named := func(v reflect.Value, name string) reflect.Value {
		if v.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		return v.FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) })
	}
	all, settings := map[string]any{}, reflect.ValueOf(Default())
	for _, k := range keys() {
		if field := named(named(settings, k.section), k.name); field.IsValid() && field.CanInterface() {
			switch value := field.Interface().(type) {
			case []string:
				all[k.section+"."+k.name] = append([]string{}, value...)
			case bool, string, int, int64, float64:
				all[k.section+"."+k.name] = value
			}
		}
	}
	return all
}

// Written returns what the user's file sets, by key and as it is written there: a "~" stays one.
// It leaves out what is no setting, so that it cannot be used to print some other file, such as one of credentials.
func Written(file string) (map[string]any, error) {
	f, err := openForEdit(file)
	if err != nil {
		return nil, err
	}
	all := map[string]any{}
	var visit func(prefix string, node *yaml.Node)
	visit = func(prefix string, node *yaml.Node) {
		for i := 0; i+1 < len(node.Content); i += 2 {
			if key, value := prefix+node.Content[i].Value, resolve(node.Content[i+1]); value.Kind == yaml.MappingNode {
				visit(key+".", value)
			} else if !isNull(value) {
				all[key] = plain(value)
			}
		}
	}
	visit("", f.top)
	maps.DeleteFunc(all, func(key string, _ any) bool {
		names := strings.Split(key+".", ".")
		_, known := findKey(names[1])
		return !known || !slices.Contains(sections(), names[0])
	})
	return all, nil
}

// plain returns a scalar, or a list's items, as the decoder takes them.
func plain(node *yaml.Node) any {
	if node.Kind == yaml.SequenceNode {
		items := []string{}
		for _, item := range node.Content {
			items = append(items, resolve(item).Value)
		}
		return items
	}
	if on, err := truth(node); err == nil && node.Style == 0 {
		return on
	}
	var number any
	if tag := node.ShortTag(); (tag == "!!int" || tag == "!!float") && node.Decode(&number) == nil {
		if _, err := json.Marshal(number); err == nil {
			return number
		}
	}
	return node.Value
}

// Set gives a key of the user's file a value, written as YAML or JSON. The file keeps
// its other lines as they are. Nothing is written unless all of the result is sound.
func Set(file, key, value string) error {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(value), &doc); err != nil {
		return syntaxError("the value", []byte(value), err)
	}
	if len(doc.Content) == 0 {
		return errors.New("the value is empty")
	}
	node := doc.Content[0]
	switch {
	case hasComment(&doc):
		return fmt.Errorf("YAML would drop what follows the # in %.60q; put that text in quotes, as in \"'a #b'\"", value)
	case isNull(node) && node.Value == "~":
		node.Tag = "!!str" // the home folder, and not YAML's word for nothing
	}
	unstyle(node)
	return change(file, key, node)
}

// Unset takes a key out of the user's file, so that its default applies.
func Unset(file, key string) error { return change(file, key, nil) }

func hasComment(node *yaml.Node) bool {
	return node.HeadComment+node.LineComment+node.FootComment != "" || slices.ContainsFunc(node.Content, hasComment)
}

// unstyle drops JSON's quotes and brackets. The encoder adds those that a value needs.
func unstyle(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		unstyle(child)
	}
}

func change(file, key string, value *yaml.Node) error {
	names := strings.Split(key, ".")
	if len(names) < 2 || !slices.Contains(sections(), names[0]) {
		return fmt.Errorf("%.60q is not a key: write one as SECTION.NAME, where SECTION is one of %s", key, strings.Join(sections(), ", "))
	}
	f, err := openForEdit(file)
	if err != nil {
		return err
	}
	if !put(f.top, names, value) {
		if _, known := Defaults()[key]; !known {
			return fmt.Errorf("%s does not set %.60q", file, key)
		}
		return nil
	}
	text, err := f.encode()
	if err != nil {
		return err
	}
	if spliced, ok := splice(f.text, f.top, names); ok && !f.isJSON() {
		text = spliced
	}
	if bytes.Contains(f.text, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	check := decoder{settings: new(Default()), file: file, feature: "guard"}
	if err := check.read(bytes.NewReader(text), maxUserBytes); err != nil {
		return fmt.Errorf("nothing was changed, for the file would have a fault: %w", err)
	}
	return f.replace(text)
}

// indexOf returns where a mapping has a key, or the length of its content.
func indexOf(mapping *yaml.Node, name string) (at int) {
	for at < len(mapping.Content) && mapping.Content[at].Value != name {
		at += 2
	}
	return at
}

// put sets the value at a path of keys, or with nil removes it, and reports whether there was anything to do.
func put(mapping *yaml.Node, names []string, value *yaml.Node) bool {
	at := indexOf(mapping, names[0])
	if at == len(mapping.Content) {
		if value == nil {
			return false
		}
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: names[0]}, &yaml.Node{})
	}
	name, old := mapping.Content[at], mapping.Content[at+1]
	switch {
	case len(names) > 1:
		if old.Kind != yaml.MappingNode {
			if value == nil || old.Kind != 0 && !isNull(old) {
				return value != nil // what stands there is a fault, which is for the check to name
			}
			*old = yaml.Node{Kind: yaml.MappingNode}
		}
		if len(old.Content) == 0 {
			old.Style = 0 // it was left as "{}"
		}
		return put(old, names[1:], value)
	case value == nil:
		mapping.Content = slices.Delete(mapping.Content, at, at+2)
	default:
		if old.Kind == yaml.SequenceNode && value.Kind == yaml.SequenceNode && len(old.Content) > 0 {
			value.Style = old.Style
			for i, item := range value.Content { // one that stays keeps its comments
				if was := slices.IndexFunc(old.Content, func(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == item.Value }); was >= 0 && item.Kind == yaml.ScalarNode {
					value.Content[i] = old.Content[was]
					old.Content = slices.Delete(old.Content, was, was+1)
				}
			}
		}
		// The encoder finds a line's comment on a value that has one line, and on the key of any other.
		comment := name.LineComment + old.LineComment
		if name.LineComment = ""; len(value.Content) == 0 || value.Style == yaml.FlowStyle {
			value.LineComment = comment
		} else {
			name.LineComment = comment
		}
		mapping.Content[at+1] = value
	}
	return true
}

// An editedFile is the user's settings, with every key in its section.
type editedFile struct {
	path string
	text []byte // as it was, in UTF-8
	doc  yaml.Node
	top  *yaml.Node
}

func openForEdit(file string) (*editedFile, error) {
	f := &editedFile{path: file, top: &yaml.Node{Kind: yaml.MappingNode}}
	in, err := os.Open(file)
	if absent(err) {
		return f, nil
	}
	if err == nil {
		defer in.Close()
		f.text, err = io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxUserBytes+1))
	}
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	if len(f.text) > maxUserBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d KiB", file, maxUserBytes>>10)
	}
	stream := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(f.text, []byte("\r\n"), []byte("\n"))))
	for {
		var doc yaml.Node
		switch err := stream.Decode(&doc); {
		case errors.Is(err, io.EOF):
			f.addSection()
			return f, nil
		case err != nil:
			return nil, syntaxError(file, f.text, err)
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
		case f.doc.Kind != 0 || doc.Content[0].Kind != yaml.MappingNode:
			return nil, fmt.Errorf("%s:%d: the file must be one document of \"key: value\" pairs", file, doc.Line)
		default:
			f.doc, f.top = doc, doc.Content[0]
		}
	}
}

// addSection moves the keys of a file that has no sections into the one that they belong to.
func (f *editedFile) addSection() {
	section := "guard"
	for i := 0; i < len(f.top.Content); i += 2 {
		name := f.top.Content[i].Value
		if slices.Contains(sections(), name) {
			return
		}
		if k, _ := findKey(name); k.section != "" && name != "enabled" {
			section = k.section
		}
	}
	if f.top.Style = 0; len(f.top.Content) > 0 {
		f.top.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Value: section}, {Kind: yaml.MappingNode, Content: f.top.Content}}
	}
}

func (f *editedFile) isJSON() bool { return strings.EqualFold(filepath.Ext(f.path), ".json") }

// encode writes all of the file anew, in the encoder's own layout.
func (f *editedFile) encode() (text []byte, err error) {
	var out bytes.Buffer
	if f.isJSON() {
		var all any
		enc := json.NewEncoder(&out)
		enc.SetIndent("", "  ")
		enc.SetEscapeHTML(false)
		if err = f.top.Decode(&all); err == nil {
			err = enc.Encode(all)
		}
	} else {
		doc := &f.doc
		if doc.Kind == 0 { // the file has at most comments, which the parser drops
			doc = f.top
			for line := range strings.Lines(string(f.text)) {
				if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
					out.WriteString(line + "\n")
				}
			}
		}
		enc := yaml.NewEncoder(&out)
		enc.SetIndent(2)
		err = errors.Join(enc.Encode(doc), enc.Close())
	}
	return out.Bytes(), err
}

// replace keeps the file's mode, and a link to it, as from a folder of dotfiles.
func (f *editedFile) replace(text []byte) error {
	path, mode := f.path, fs.FileMode(disk.FileMode)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if target, err := os.Readlink(path); err == nil {
		return fmt.Errorf("%s is a link to %s, which is not there", path, target)
	}
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode(); !mode.IsRegular() || mode&0o200 == 0 {
			return fmt.Errorf("%s is read-only, or is not a regular file", path)
		}
	}
	err := disk.MakeDir(filepath.Dir(path))
	if err == nil {
		err = disk.Replace(path, disk.Bytes(text))
	}
	if err == nil {
		err = os.Chmod(path, mode)
	}
	if err != nil {
		return fmt.Errorf("write settings: %w", err)
	}
	return nil
}
