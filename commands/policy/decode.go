package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xrash/smetrics"
	"go.yaml.in/yaml/v3"
)

// maxFaults keeps the message for a file that is not settings at all short.
const maxFaults = 10

// A decoder applies one file to settings, going on past faults.
type decoder struct {
	settings  *Settings
	file      string
	feature   string // the section that a file without sections belongs to
	workspace string
	untrusted bool // the file may only add protections
	faults    []error
}

func (d *decoder) fault(at *yaml.Node, format string, args ...any) {
	if len(d.faults) < maxFaults {
		d.faults = append(d.faults, fmt.Errorf("%s:%d: %w", d.file, at.Line, fmt.Errorf(format, args...)))
	}
}

// document applies the text of a whole file.
func (d *decoder) document(text []byte) {
	stream := yaml.NewDecoder(bytes.NewReader(text))
	for applied := false; ; {
		var doc yaml.Node
		err := stream.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			d.faults = append(d.faults, syntaxError(d.file, text, err))
			d.salvage(text)
			return
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
			continue
		case applied:
			d.fault(&doc, "a second YAML document starts here; remove the \"---\" line")
		}
		d.top(doc.Content[0])
		applied = true
	}
}

func syntaxError(file string, text []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(message, "cannot start any token") || strings.Contains(message, "tab character") {
		for n, line := range strings.Split(string(text), "\n") {
			if rest := strings.TrimLeft(line, " \t"); strings.Contains(line[:len(line)-len(rest)], "\t") {
				return fmt.Errorf("%s:%d: this line is indented with a tab, and YAML takes only spaces", file, n+1)
			}
		}
	}
	if strings.Contains(message, "escape") || strings.Contains(message, "decimal number") {
		message += " (write a Windows path in single quotes, or double its backslashes)"
	}
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		return fmt.Errorf("%s:%s", file, rest)
	}
	return fmt.Errorf("%s: %s", file, message)
}

// top applies the outermost mapping: sections, or the keys of d.feature.
func (d *decoder) top(node *yaml.Node) {
	if node.Kind == yaml.SequenceNode {
		d.fault(node, `the file must hold "key: value" pairs, not a list; from a DeepSeek Harness patch, copy only what is under "config"`)
		return
	}
	sectioned := false
	for i := 0; i < len(node.Content); i += 2 {
		sectioned = sectioned || slices.Contains(sections(), node.Content[i].Value)
	}
	if !sectioned && !d.untrusted && isHygieneProfile(node) {
		d.feature = "hygiene"
	}
	d.each(node, "the file", func(name, value *yaml.Node) {
		_, known := findKey(name.Value)
		switch {
		case slices.Contains(sections(), name.Value):
			d.each(value, name.Value, func(inner, value *yaml.Node) { d.entry(name.Value, inner, value) })
		case known && !sectioned:
			d.entry(d.feature, name, value)
		case known:
			d.entry("", name, value)
		default:
			d.unknown(name, value)
		}
	})
}

// each visits the entries of a mapping, which messages call what.
func (d *decoder) each(node *yaml.Node, what string, visit func(name, value *yaml.Node)) {
	if isNull(node) {
		return
	}
	if node.Kind != yaml.MappingNode {
		d.fault(node, "%s must hold \"key: value\" pairs, not %s", what, describe(node))
		return
	}
	firstLine := map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		name := node.Content[i]
		if line, repeated := firstLine[name.Value]; repeated {
			d.fault(name, "key %.60q is already set on line %d", name.Value, line)
		} else {
			firstLine[name.Value] = name.Line
		}
		visit(name, resolve(node.Content[i+1]))
	}
}

// resolve follows an alias. Lists and mappings cannot be shared that way, so
// that a small file cannot describe a large amount of work.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode && len(node.Alias.Value) <= maxPathBytes {
		return node.Alias
	}
	return node
}

// entry applies one key that was found in section.
func (d *decoder) entry(section string, name, value *yaml.Node) {
	if section == "hygiene" && d.applyOneOf(d.hygieneKeys(), name, value) {
		return
	}
	k, known := findKey(name.Value)
	if !known {
		d.unknown(name, value)
		return
	}
	if k.section != "" && k.section != section {
		// It is still applied, since it may be a protection.
		d.fault(name, "key %q belongs in the %q section", k.name, k.section)
	}
	if d.untrusted && !k.protects {
		d.fault(name, "%s cannot be set in a workspace's file, which may only add protections", k.name)
		return
	}
	if err := k.set(d, value); err != nil {
		d.fault(name, "%s: %w", k.name, err)
	}
}

// unknown reports a key that does not exist, and keeps the protections that it
// plainly meant to give.
func (d *decoder) unknown(name, value *yaml.Node) {
	near := nearest(name.Value)
	if near == "" {
		d.fault(name, "unknown key %.60q", name.Value)
	} else {
		d.fault(name, "unknown key %.60q; did you mean %q?", name.Value, near)
	}
	d.keep(near, value)
	if value.Kind == yaml.MappingNode {
		for i := 0; i+1 < len(value.Content); i += 2 {
			d.keep(value.Content[i].Value, value.Content[i+1])
		}
	}
}

// nearest returns the key or section that name is a slip for, or "".
func nearest(name string) string {
	if len(name) > 40 {
		return ""
	}
	candidates := sections()
	for _, k := range keys() {
		candidates = append(candidates, k.name)
	}
	best, bound := "", max(len(name)/4, 2)+1
	for _, candidate := range candidates {
		if distance := smetrics.WagnerFischer(strings.ToLower(name), strings.ToLower(candidate), 1, 1, 1); distance < bound {
			best, bound = candidate, distance
		}
	}
	return best
}
