package policy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
