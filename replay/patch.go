package replay

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/klauspost/compress/zlib"

	"wakebook/events"
)

// Patch is one Difference in the form that "git apply" takes.
type Patch struct {
	Text           string // empty if Withheld is set
	Withheld       string // why the content is not shown
	Added, Removed int    // lines
	Binary         bool
}

// NewPatch writes a difference out. A credential's content never is.
func NewPatch(d *Difference, contents Contents) (p Patch, err error) {
	var texts [2]string
	for i, s := range [...]*events.State{&d.From, &d.To} {
		switch {
		case d.From.Secret || d.To.Secret:
			return Patch{Withheld: "it holds credentials"}, nil
		case s.Skipped != "":
			return Patch{Withheld: Explain(s.Skipped)}, nil
		case s.Size > MaxText:
			return Patch{Withheld: "it is over 16 MiB"}, nil
		case s.Kind == events.File && d.From.Hash != d.To.Hash:
			texts[i], err = contents.Load(d.Path, s)
		default:
			texts[i] = s.Target
		}
		if why, ok := errors.AsType[*Unavailable](err); ok {
			return Patch{Withheld: why.Reason}, nil
		} else if err != nil {
			return p, err
		}
	}
	from, to := gitMode(&d.From), gitMode(&d.To)
	if from == to && texts[0] == texts[1] {
		return Patch{Withheld: fmt.Sprintf("only its mode changed, from %o to %o, which git does not record", d.From.Mode, d.To.Mode)}, nil
	}
	if from != "" && to != "" && d.From.Kind != d.To.Kind { // git changes a type in two steps
		err = p.write(d.Path, from, "", texts[0], "")
		from, texts[0] = "", ""
	}
	return p, errors.Join(err, p.write(d.Path, from, to, texts[0], texts[1]))
}

func gitMode(s *events.State) string {
	switch {
	case s.Kind == "":
		return ""
	case s.Kind == events.Link:
		return "120000"
	case s.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

func (p *Patch) write(path, fromMode, toMode, before, after string) (err error) {
	a, b := quotePath("a/"+path), quotePath("b/"+path)
	p.Text += "diff --git " + a + " " + b + "\n"
	switch {
	case fromMode == "":
		p.Text, a = p.Text+"new file mode "+toMode+"\n", "/dev/null"
	case toMode == "":
		p.Text, b = p.Text+"deleted file mode "+fromMode+"\n", "/dev/null"
	case fromMode != toMode:
		p.Text += "old mode " + fromMode + "\nnew mode " + toMode + "\n"
	}
	if before == after {
		return nil
	}
	p.Text += "index " + objectID(fromMode, before) + ".." + objectID(toMode, after)
	if fromMode == toMode {
		p.Text += " " + toMode
	}
	if isBinary(before) || isBinary(after) {
		p.Text, p.Binary = p.Text+"\nGIT binary patch\n"+literal(after)+literal(before), true
		return nil
	}
	edits := lineEdits(before, after)
	for _, edit := range edits {
		p.Added, p.Removed = p.Added+countLines(edit.New), p.Removed+countLines(before[edit.Start:edit.End])
	}
	// A tab ends a name that has spaces in it.
	label := func(name string) string {
		if strings.Contains(name, " ") {
			return name + "\t"
		}
		return name
	}
	hunks, err := udiff.ToUnified(label(a), label(b), before, edits, udiff.DefaultContextLines)
	p.Text += "\n" + hunks
	return err
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}

func objectID(mode, content string) string {
	var id [sha1.Size]byte
	if mode != "" {
		id = sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))
	}
	return fmt.Sprintf("%x", id)
}

// quotePath quotes a name as git does.
func quotePath(path string) string {
	var quoted strings.Builder
	for _, c := range []byte(path) {
		switch {
		case c == '"' || c == '\\':
			quoted.Write([]byte{'\\', c})
		case c < ' ' || c > '~':
			fmt.Fprintf(&quoted, `\%03o`, c)
		default:
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(path) {
		return path
	}
	return `"` + quoted.String() + `"`
}

// literal is one side of a binary patch: deflated, and in git's own base 85, each line led by a letter for its length.
func literal(content string) string {
	const (
		digits  = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
		perLine = 52
	)
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(content)) // a buffer does not fail
	w.Close()
	out := fmt.Appendf(nil, "literal %d\n", len(content))
	for packed.Len() > 0 {
		var line [perLine]byte
		n := copy(line[:], packed.Next(perLine))
		out = append(out, digits[9+n])
		for i := 0; i < n; i += 4 {
			word := binary.BigEndian.Uint32(line[i:])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				out = append(out, digits[word/unit%85])
			}
		}
		out = append(out, '\n')
	}
	return string(out) + "\n"
}
