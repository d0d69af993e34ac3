package policy

import (
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A reader stores a value in the field that it was made for. When it fails, it has stored at most the sound items of a list.
type reader func(value *yaml.Node) error

// unbounded is the most of a number that has no limit of its own.
const unbounded = math.MaxInt64

func onOff(field *bool) reader {
	return func(value *yaml.Node) error {
		on, err := truth(value)
		if err == nil {
			*field = on
		}
		return err
	}
}

func truth(value *yaml.Node) (bool, error) {
	var on bool
	if value.Kind != yaml.ScalarNode || isNull(value) || value.Decode(&on) != nil {
		return false, want("true or false", value)
	}
	return on, nil
}

func whole[N int | int64](field *N, least, most int64) reader {
	return func(value *yaml.Node) error {
		var n N
		switch {
		case value.Kind == yaml.ScalarNode && value.ShortTag() == "!!int" && value.Decode(&n) == nil && least <= int64(n) && int64(n) <= most:
			*field = n
			return nil
		case most == unbounded:
			return want(fmt.Sprintf("a whole number of at least %d", least), value)
		}
		return want(fmt.Sprintf("a whole number from %d to %d", least, most), value)
	}
}

// seconds reads a time that cannot be zero.
func seconds(field *float64, most float64) reader {
	return func(value *yaml.Node) error {
		var n float64
		if quantity(&n, most)(value) != nil || n == 0 {
			return want(fmt.Sprintf("a number above 0 and at most %v", most), value)
		}
		*field = n
		return nil
	}
}

// wordList appends a list's items, or a lone item, to a field.
func wordList(field *[]string, convert func(string) (string, error)) reader {
	return func(value *yaml.Node) (first error) {
		if isNull(value) {
			return nil
		}
		for _, item := range items(value) {
			text, err := itemText(resolve(item))
			if err == nil {
				text, err = convert(text)
			}
			if err == nil {
				*field = append(*field, text)
			} else if first == nil {
				first = err
			}
		}
		return first
	}
}

// items returns those of a list, or else the value itself.
func items(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func quantity(field *float64, most float64) reader {
	return func(value *yaml.Node) error {
		var n float64
		if value.Kind != yaml.ScalarNode || isNull(value) || value.Decode(&n) != nil || math.IsNaN(n) || n < 0 || n > most {
			return want(fmt.Sprintf("a number from 0 to %v", most), value)
		}
		*field = n
		return nil
	}
}

// word stores one text. An empty one leaves the default.
func word(field *string, convert func(string) (string, error)) reader {
	return func(value *yaml.Node) error {
		if value.Kind != yaml.ScalarNode {
			return want("text", value)
		}
		if isNull(value) || value.Value == "" {
			return nil
		}
		text, err := convert(value.Value)
		if err == nil {
			*field = text
		}
		return err
	}
}

func itemText(item *yaml.Node) (string, error) {
	// YAML reads a bare ~ as null; in a list of paths it is the home folder.
	if item.Kind != yaml.ScalarNode || strings.TrimSpace(item.Value) == "" || isNull(item) && item.Value != "~" {
		return "", want("text in each item", item)
	}
	return item.Value, nil
}

func asIs(text string) (string, error) { return text, nil }

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

func want(what string, got *yaml.Node) error {
	return fmt.Errorf("want %s, not %s", what, describe(got))
}

func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Kind == yaml.MappingNode:
		return "\"key: value\" pairs"
	case node.Kind == yaml.AliasNode:
		return "an alias of more than one short value"
	case isNull(node):
		return "an empty value"
	}
	return fmt.Sprintf("%.60q", node.Value)
}
