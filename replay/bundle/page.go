package bundle

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"wakebook/events"
	"wakebook/replay"
)

var (
	//go:embed report.html
	pageTemplate string
	//go:embed report.css
	pageStyle string
)

// Bytes of patches in a report: of one, and of all.
const (
	maxPatch   = 64 << 10
	maxPatches = 4 << 20
)

type patchLine struct{ Kind, Text string }

func day(t events.Time) string { return t.UTC().Format(time.DateOnly) }

// write renders the page. The template escapes markup, and text makes visible what a browser would obey or hide.
func (r *report) write(w io.Writer, v *versions) error {
	if err := r.addPatches(v); err != nil {
		return err
	}
	page, err := template.New(reportFile).Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(pageStyle) },
		"text":  func(s any) string { return r.voice.Escape(events.Cut(fmt.Sprint(s), maxText)) },
		"short": func(s string) string { return r.voice.Escape(events.Cut(s, 12)) },
		"lines": func(s string) []string { return strings.Split(strings.TrimSpace(s), "\n") },
		"join":  strings.Join,
		"day":   day,
		"clock": func(t events.Time) string { return t.UTC().Format(time.TimeOnly) },
		"count": r.voice.Count,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

// addPatches shows what each change did, as far as the bundle has the content.
func (r *report) addPatches(v *versions) error {
	room := maxPatches
	for _, c := range r.Changes.Rows {
		if v.from == nil || !c.File {
			continue
		}
		var chosen bool
		if c.Withheld, chosen = v.reasons[changeKey{c.Seq, c.Path}]; !chosen {
			c.Withheld = "the change is outside the selection"
		}
		if c.Stored = c.Withheld == ""; !c.Stored || room <= 0 || max(c.From.Size, c.To.Size) > maxPatches {
			continue
		}
		patch, err := replay.NewPatch(&c.Difference, v.from)
		if err != nil {
			return err
		}
		_, hunks, found := strings.Cut(patch.Text, "\n@@")
		if !found || patch.Binary {
			continue
		}
		hunks = events.Cut("@@"+hunks, maxPatch)
		room -= len(hunks)
		for line := range strings.Lines(hunks) {
			kind := map[byte]string{'+': "add", '-': "del", '@': "hunk"}[line[0]]
			c.Patch = append(c.Patch, patchLine{kind, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")})
		}
	}
	return nil
}
