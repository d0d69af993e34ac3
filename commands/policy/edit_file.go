package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wakebook/journal/disk"
)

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
		err = disk.Replace(path, func(w io.Writer) error {
			_, err := w.Write(text)
			if file, ok := w.(*os.File); ok && err == nil {
				err = file.Chmod(mode)
			}
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("write settings: %w", err)
	}
	return nil
}
