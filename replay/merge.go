package replay

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"wakebook/events"
)

// MaxText is the size up to which a file's content is merged or shown in a diff.
const MaxText = 16 << 20

// isBinary is git's test.
func isBinary(content string) bool {
	return strings.Contains(content[:min(len(content), 8000)], "\x00")
}

// lineEdits returns the whole lines to replace in before, in order, to make it after.
func lineEdits(before, after string) (edits []udiff.Edit) {
	// Most edits are small, and the lines around them need no comparing.
	at := 0
	for line := range strings.Lines(before) {
		if !strings.HasSuffix(line, "\n") || !strings.HasPrefix(after[at:], line) {
			break
		}
		at += len(line)
	}
	same := 0
	for same < min(len(before), len(after))-at && before[len(before)-1-same] == after[len(after)-1-same] {
		same++
	}
	_, tail, _ := strings.Cut(before[len(before)-same:], "\n")
	before, after = before[:len(before)-len(tail)], after[:len(after)-len(tail)]

	// The library compares characters, so each distinct line becomes one.
	const firstLetter = 0x10000 // past the surrogates and U+FFFD
	letters := map[string]rune{}
	var lines []string
	spell := func(text string) (spelt []rune) {
		for line := range strings.Lines(text) {
			if letters[line] == 0 {
				letters[line], lines = rune(firstLetter+len(lines)), append(lines, line)
			}
			spelt = append(spelt, letters[line])
		}
		return spelt
	}
	a, b := spell(before[at:]), spell(after[at:])
	if firstLetter+len(lines) > utf8.MaxRune {
		return udiff.Lines(before, after)
	}
	dmp := diffmatchpatch.New()
	dmp.DiffTimeout = 2 * time.Second // past it, the edits are coarser and still right
	for _, d := range dmp.DiffMainRunes(a, b, false) {
		var text strings.Builder
		for _, letter := range d.Text {
			text.WriteString(lines[letter-firstLetter])
		}
		if d.Type == diffmatchpatch.DiffEqual {
			at += text.Len()
			continue
		}
		if len(edits) == 0 || edits[len(edits)-1].End != at {
			edits = append(edits, udiff.Edit{Start: at, End: at})
		}
		if edit := &edits[len(edits)-1]; d.Type == diffmatchpatch.DiffDelete {
			at += text.Len()
			edit.End = at
		} else {
			edit.New += text.String()
		}
	}
	return edits
}

// merge applies to base both its changes into ours and its changes into theirs, unless they collide.
func merge(base, ours, theirs string) (string, bool) {
	x, y := lineEdits(base, ours), lineEdits(base, theirs)
	edits, ok := udiff.Merge(x, y)
	if !ok || collide(base, x, y) {
		return "", false
	}
	merged, err := udiff.Apply(base, edits)
	return merged, err == nil
}

// collide finds what the library would settle by guessing: edits that overlap or touch.
func collide(base string, x, y []udiff.Edit) bool {
	for len(x) > 0 && len(y) > 0 {
		a, b := x[0], y[0]
		switch {
		case a == b:
			x, y = x[1:], y[1:]
		case precedes(base, a, b):
			x = x[1:]
		case precedes(base, b, a):
			y = y[1:]
		default:
			return true
		}
	}
	return false
}

// precedes reports whether a can be made before b with no doubt about the result.
func precedes(base string, a, b udiff.Edit) bool {
	if a.End != b.Start {
		return a.End < b.Start
	}
	// Lines added or removed right beside the other side's edit may belong with it.
	rewrites := func(e udiff.Edit) bool {
		return e.Start < e.End && countLines(e.New) == countLines(base[e.Start:e.End])
	}
	return rewrites(a) && rewrites(b) && strings.HasSuffix(a.New, "\n")
}

// Merge returns the file that has both the changes from base to ours and those from base to theirs.
func Merge(contents Contents, path string, base, ours, theirs *events.State) (events.State, error) {
	var texts [3]string
	for i, s := range [...]*events.State{base, ours, theirs} {
		if s.Kind != events.File || !s.Held() || s.Size > MaxText {
			return *ours, &Unavailable{"someone else has changed it since, and only text files of up to 16 MiB are merged"}
		}
		var err error
		if texts[i], err = contents.Load(path, s); err != nil {
			return *ours, err
		}
		if isBinary(texts[i]) {
			return *ours, &Unavailable{"someone else has changed it since, and it is binary"}
		}
	}
	text, ok := merge(texts[0], texts[1], texts[2])
	if !ok {
		return *ours, &Unavailable{"someone else has changed the same lines since"}
	}
	merged, err := contents.Keep(path, text, base.Secret || ours.Secret || theirs.Secret)
	merged.Mode = ours.Mode
	return merged, err
}
