package policy

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// splice returns a YAML file's text with only the lines of one key rewritten, so that it
// says what edited does. The encoder alone would drop blank lines and some comments, and
// indent everything anew. It is not ok if the text is laid out in a way that defeats it.
func splice(text []byte, edited *yaml.Node, names []string) (spliced []byte, ok bool) {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	var doc yaml.Node
	if yaml.Unmarshal(text, &doc) != nil || len(doc.Content) == 0 || !isBlock(doc.Content[0]) {
		return nil, false
	}
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")

	// Go down to the innermost mapping whose keys have lines of their own.
	old, now, end := doc.Content[0], edited, len(lines)
	var start, at int
	for ; ; names = names[1:] {
		at, start = indexOf(old, names[0]), old.Content[0].Line-1
		if at < len(old.Content) {
			start = old.Content[at].Line - 1
		}
		if at+2 < len(old.Content) {
			end = old.Content[at+2].Line - 1
		}
		inner := indexOf(now, names[0]) + 1
		if len(names) == 1 || at == len(old.Content) || !isBlock(old.Content[at+1]) || inner > len(now.Content) {
			break
		}
		old, now = old.Content[at+1], now.Content[inner]
	}
	if start >= end || end > len(lines) {
		return nil, false
	}
	for end > start+1 && (isComment(lines[end-1]) || slices.Contains([]string{"", "...", "---"}, strings.TrimSpace(lines[end-1]))) {
		end--
	}
	if at == len(old.Content) {
		start = end
	}
	entry, err := entryLines(now, names[0], strings.Repeat(" ", old.Content[0].Column-1))
	for _, line := range lines[start:end] {
		if isComment(line) && !slices.ContainsFunc(entry, func(kept string) bool { return strings.TrimSpace(kept) == strings.TrimSpace(line) }) {
			entry = append(entry, line)
		}
	}
	spliced = []byte(strings.Join(slices.Concat(lines[:start], entry, lines[end:]), "\n") + "\n")
	var result yaml.Node
	return spliced, err == nil && yaml.Unmarshal(spliced, &result) == nil && len(result.Content) == 1 && sameValues(result.Content[0], edited)
}

func isBlock(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle == 0
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// entryLines encodes one key of a mapping, if it has it, without the comments that stand around it.
func entryLines(mapping *yaml.Node, name, indent string) (lines []string, err error) {
	at := indexOf(mapping, name)
	if at == len(mapping.Content) {
		return nil, nil
	}
	key, value := *mapping.Content[at], *mapping.Content[at+1]
	key.HeadComment, key.FootComment, value.HeadComment, value.FootComment = "", "", "", ""
	for _, item := range value.Content {
		item.FootComment = ""
	}
	var out strings.Builder
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	err = errors.Join(enc.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{&key, &value}}), enc.Close())
	for line := range strings.Lines(out.String()) {
		lines = append(lines, indent+strings.TrimSuffix(line, "\n"))
	}
	return lines, err
}

// sameValues takes a mapping whose last key has gone for the nothing that is then read there.
func sameValues(a, b *yaml.Node) bool {
	return a.Value == b.Value && (a.Kind == b.Kind || isNull(a) && b.Kind == yaml.MappingNode) && slices.EqualFunc(a.Content, b.Content, sameValues)
}
