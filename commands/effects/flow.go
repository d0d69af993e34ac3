package effects

import (
	"slices"
	"strings"
)

// maxText bounds the text that one word or stream carries; more than this becomes a hole.
const maxText = MaxCommand

// A word is one expanded argument, or the value of a variable.
type word struct {
	text   string // may hold holes
	glob   bool   // its wildcards are live
	hidden bool   // they match names that begin with a dot too
	some   bool   // further tests choose among the matches
	from   *origin
}

func literal(text string) word { return word{text: text} }

func literals(texts ...string) []word {
	words := make([]word, len(texts))
	for i, text := range texts {
		words[i].text = text
	}
	return words
}

// with returns a word like w that has another text.
func (w word) with(text string) word {
	w.text = text
	return w
}

// joinWords returns the words as one, with sep between them.
func joinWords(words []word, sep string) word {
	var joined word
	var text strings.Builder
	for i, w := range words {
		if i > 0 {
			text.WriteString(sep)
		}
		joined.from = joined.from.and(w.from)
		if text.Len()+len(w.text) > maxText {
			w.text = Hole
		}
		text.WriteString(w.text)
	}
	return joined.with(text.String())
}

// A stream is what a command prints or is fed. The zero value is nothing at all.
type stream struct {
	text  string // may hold holes
	paths []word // if it is a list of files, those files; text is then a hole
	from  *origin
}

// unknownStream is output that cannot be predicted, and that may repeat what from stands for.
func unknownStream(from *origin) stream { return stream{text: Hole, from: from} }

// pathStream is output that lists files.
func pathStream(paths ...word) stream { return stream{text: Hole, paths: paths} }

func (s stream) empty() bool { return s.text == "" && s.from == nil }

func (s stream) word() word { return word{text: s.text, from: s.from} }

func (w word) stream() stream { return stream{text: w.text, from: w.from} }

// items returns the files that s lists, or else the pieces that split makes of its text.
func (s stream) items(split func(string) []string) []word {
	items := slices.Clone(s.paths)
	if items == nil {
		items = literals(split(s.text)...)
	}
	for i := range items {
		items[i].from = items[i].from.and(s.from)
	}
	return items
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == 0 })
}

// filtered returns a selection from s, or s in another order.
func (s stream) filtered() stream {
	out := stream{text: Hole, paths: slices.Clone(s.paths), from: s.from}
	for i := range out.paths {
		out.paths[i].some = true
	}
	return out
}

// then returns s followed by next. Long runs of output collapse to a hole, so that joining stays linear.
func (s stream) then(next stream) stream {
	const maxJoined, maxPaths = 4096, 64
	switch {
	case s.empty():
		return next
	case next.empty():
		return s
	}
	joined := unknownStream(s.from.and(next.from))
	switch {
	case s.paths != nil && next.paths != nil && len(s.paths)+len(next.paths) <= maxPaths:
		joined.paths = slices.Concat(s.paths, next.paths)
	case s.text == Hole && next.text == Hole:
	case len(s.text)+len(next.text) <= maxJoined:
		joined.text = s.text + next.text
	}
	return joined
}

// An origin says where text came from. Nil is text written in the call itself. Origins share their parents,
// so that joining two takes constant time.
type origin struct {
	act     Act     // Downloaded or Decoded, if any of the text was
	source  *Effect // the OpRead or OpEnv that yielded it
	socket  bool    // some of it came in on a raw connection
	shell   bool    // some of it is the output of a shell that takes its commands from its input
	parents [2]*origin
	marked  Use
}

func downloaded() *origin { return &origin{act: Downloaded} }

func decoded(from *origin) *origin { return from.and(&origin{act: Decoded}) }

// and returns the origin of text made from both o and other.
func (o *origin) and(other *origin) *origin {
	switch {
	case o == nil:
		return other
	case other == nil || o == other:
		return o
	}
	act := o.act
	if act == "" || other.act == Downloaded {
		act = other.act
	}
	return &origin{act: act, socket: o.socket || other.socket, shell: o.shell || other.shell, parents: [2]*origin{o, other}}
}

// foreign returns Downloaded or Decoded if any of the text was, and otherwise "".
func (o *origin) foreign() Act {
	if o == nil {
		return ""
	}
	return o.act
}

// mark records a use on every read that contributed to the text. For Stored, see [analyser.store].
func (o *origin) mark(use Use) {
	for ; o != nil && o.marked&use != use; o = o.parents[0] {
		o.marked |= use
		if o.source != nil {
			o.source.Use |= use
		}
		o.parents[1].mark(use)
	}
}
