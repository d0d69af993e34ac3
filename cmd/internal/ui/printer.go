package ui

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Style is a colour or weight, as the parameter of an ANSI sequence.
type Style string

// Styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Cell is a piece of text in one style. It is escaped when it is printed.
type Cell struct {
	Text  string
	Style Style
	Right bool // aligned to the right in a table
}

// Of returns text in the style.
func (s Style) Of(text string) Cell { return Cell{Text: text, Style: s} }

// Figure returns a number for a table's column.
func Figure[N int | int64 | uint64](n N) Cell { return Cell{Text: Number(n), Right: true} }

// Printer writes for a person. Its errors stay until Flush.
type Printer struct {
	*bufio.Writer
	colour bool
}

// IsTerminal reports whether f is a terminal that takes ANSI sequences.
func IsTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && enableSequences(f)
}

// NewPrinter returns a Printer that uses colour if f is a terminal and NO_COLOR is not set.
func NewPrinter(f *os.File) *Printer {
	return &Printer{Writer: bufio.NewWriterSize(f, 32<<10), colour: os.Getenv("NO_COLOR") == "" && IsTerminal(f)}
}

func (p *Printer) paint(style Style, escaped string) string {
	if !p.colour || style == Plain || escaped == "" {
		return escaped
	}
	return "\x1b[" + string(style) + "m" + escaped + "\x1b[0m"
}

// Line prints cells, and any other values as plain text, with nothing between them.
func (p *Printer) Line(parts ...any) {
	for _, part := range parts {
		cell, ok := part.(Cell)
		if !ok {
			cell.Text = fmt.Sprint(part)
		}
		fmt.Fprint(p, p.paint(cell.Style, Escape(cell.Text)))
	}
	fmt.Fprintln(p)
}

// Message prints text that may span lines, after a label such as "error".
func (p *Printer) Message(style Style, label, text string) {
	fmt.Fprintln(p, p.paint(style, label+":"), EscapeLines(text))
}

// Row prints cells in columns of at least the given widths.
func (p *Printer) Row(widths []int, cells ...Cell) {
	var line strings.Builder
	for i, cell := range cells {
		text, padding := Escape(cell.Text), ""
		if i < len(widths) {
			padding = strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(text), 0))
		}
		if text = p.paint(cell.Style, text); cell.Right {
			text, padding = padding, text
		}
		line.WriteString(text + padding + "  ")
	}
	fmt.Fprintln(p, strings.TrimRight(line.String(), " "))
}

// Table prints rows in aligned columns, under the headings if there are any.
func (p *Printer) Table(rows [][]Cell, headings ...string) {
	if len(headings) > 0 && len(rows) > 0 {
		top := make([]Cell, len(headings))
		for i, heading := range headings {
			top[i] = Cell{Text: heading, Style: Dim, Right: rows[0][i].Right}
		}
		rows = append([][]Cell{top}, rows...)
	}
	const maxWidth = 60 // one long cell does not push every row apart
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(uniseg.StringWidth(Escape(cell.Text)), maxWidth))
		}
	}
	for _, row := range rows {
		p.Row(widths, row...)
	}
}

// Discard returns a Printer that prints nothing.
func Discard() *Printer { return &Printer{Writer: bufio.NewWriter(io.Discard)} }
