package effects

import (
	"slices"
	"strconv"
	"strings"

	"wakebook/commands/effects/pwsh"
)

// psValueCost is the steps charged for one value, so that the budget bounds memory too.
const psValueCost = 4

// A psKind is what is known of the type of a value.
type psKind uint8

const (
	psText   psKind = iota // a string, or anything unknown
	psNumber               // in decimal
	psBool                 // "True" or "False"
	psFile                 // a file or folder, by its absolute path
	psFlag                 // -Name among the arguments of a command; object.items is what follows its colon
	psArray                // an array inside another, in object.items
	psBlock                // object.block, or text that is yet to be parsed
	psType                 // object.class
	psObject               // a hashtable, or an instance of object.class
)

// A psValue is one PowerShell object. Its word is what it gives as a string.
type psValue struct {
	word
	kind   psKind
	either bool // it and its neighbours in a list are alternatives
	many   bool // it stands for any number of lines
	listed bool // it is in an array, even if it is the only value there
	leaf   bool // a psFile that is not a folder
	object *psDetail
}

// A psDetail is the part of a value that its copies share.
type psDetail struct {
	class   string            // in lower case, without its namespace
	fields  map[string]psList // by name in lower case
	from    *origin           // of all that was put in it
	items   psList
	block   *pwsh.Block
	exclude []string // the names that a listing of files left out
}

// A psList is the value of an expression. $null is the empty list.
type psList []psValue

func psWord(w word) psList { return psList{{word: w}} }

func psString(text string) psList { return psWord(literal(text)) }

func psUnknown(from *origin) psList { return psWord(word{text: Hole, from: from}) }

func psInt(n int) psList { return psList{{word: literal(strconv.Itoa(n)), kind: psNumber}} }

// psNew returns an object whose text is w. The named fields hold nothing of what w came from.
func psNew(class string, w word, harmless ...string) psList {
	detail := &psDetail{class: class, fields: map[string]psList{}}
	for _, name := range harmless {
		detail.fields[name] = psUnknown(nil)
	}
	return psList{{word: w, kind: psObject, object: detail}}
}

// psTested is the result of a test or count, which shows nothing of what it looked at.
func psTested(from *origin) psList {
	from.mark(Examined)
	return psUnknown(nil)
}

// psNest makes one value of a list, as an element of an array or one argument of a command.
func psNest(l psList) psValue {
	if len(l) == 1 {
		return l[0]
	}
	return psValue{word: word{text: Hole, from: l.origin()}, kind: psArray, object: &psDetail{items: l}}
}

// list undoes psNest.
func (v psValue) list() psList {
	if v.kind == psArray {
		return v.object.items
	}
	return psList{v}
}

func (v psValue) class() string {
	if v.object == nil {
		return ""
	}
	return v.object.class
}

func (v psValue) origin() *origin {
	if v.object == nil {
		return v.from
	}
	return v.from.and(v.object.from)
}

// asWord returns the value as a string, with the origin of all that it holds.
func (v psValue) asWord() word {
	v.from = v.origin()
	return v.word
}

func (l psList) origin() (from *origin) {
	for _, v := range l {
		from = from.and(v.origin())
	}
	return from
}

// orUnknown makes sure that the body of a loop is followed, in case there is output that was not foreseen.
func (l psList) orUnknown() psList {
	if len(l) == 0 {
		return psUnknown(nil)
	}
	return l
}

// text returns the text of a single value, "" for none, and a hole for several.
func (l psList) text() string {
	switch len(l) {
	case 0:
		return ""
	case 1:
		return l[0].text
	}
	return Hole
}

func (l psList) lower() string { return strings.ToLower(l.text()) }

func (l psList) number() (int, bool) {
	n, err := strconv.ParseInt(l.text(), 0, 32)
	return int(n), err == nil
}

// isTrue and isFalse report what is certain of a value as a condition. Neither holds if it is unknown.
func (l psList) isTrue() bool { return len(l) == 1 && known(l[0].text) && !l.isFalse() }

func (l psList) isFalse() bool {
	return len(l) == 0 || len(l) == 1 && (l[0].text == "" || l[0].kind != psText && oneOf(l[0].text, "False 0"))
}

// charge spends the steps that it takes to look through values, and returns them.
func (s *psShell) charge(values psList) psList {
	steps := len(values)
	for _, v := range values {
		steps += len(v.text) / 32
	}
	if !s.spend(steps) {
		return nil
	}
	return values
}

// emit appends values to a list that the caller owns.
func (s *psShell) emit(out, values psList) psList {
	if !s.spend(psValueCost * len(values)) {
		return out
	}
	return append(out, values...)
}

// either returns the values of both lists as alternatives.
func (s *psShell) either(a, b psList) psList {
	if len(b) > 0 && len(a) >= len(b) && s.spend(len(b)) && slices.Equal(a[:len(b)], b) {
		return a // unchanged, or an array that was added to
	}
	both := s.emit(s.emit(nil, a), b)
	for i := range both {
		both[i].either = true
	}
	return slices.Compact(both)
}

// array returns values as the elements of an array.
func (s *psShell) array(values psList) psList {
	out := s.emit(nil, values)
	for i := range out {
		out[i].listed = true
	}
	return out
}

// flat returns the values with those of inner arrays in their place.
func (s *psShell) flat(l psList) (out psList) {
	for pending := []psList{l}; len(pending) > 0 && s.spend(psValueCost); {
		top := &pending[len(pending)-1]
		if len(*top) == 0 {
			pending = pending[:len(pending)-1]
			continue
		}
		v := (*top)[0]
		if *top = (*top)[1:]; v.kind == psArray {
			pending = append(pending, v.object.items)
		} else {
			out = append(out, v)
		}
	}
	return out
}

func (s *psShell) words(l psList) []word {
	l = s.flat(l)
	words := make([]word, len(l))
	for i, v := range l {
		s.spend(len(v.text) / 16)
		words[i] = v.asWord()
	}
	return words
}

// join is joinWords for text that may be a path with wildcards.
func (s *psShell) join(words []word, sep string) word {
	size := 0
	for _, w := range words {
		size += 16 + len(sep) + len(w.text)
	}
	if !s.spend(size / 16) {
		return literal(Hole)
	}
	joined := joinWords(words, sep)
	for _, w := range words {
		joined.glob, joined.hidden, joined.some = joined.glob || w.glob, joined.hidden || w.hidden, joined.some || w.some
	}
	return joined
}

// strings returns each string that a value may give.
func (s *psShell) strings(l psList) []word {
	if len(l) > 0 && l[0].either {
		return s.words(l)
	}
	return []word{s.join(s.words(l), " ")}
}

// concat joins values as strings, once for each way of choosing among their alternatives.
func (s *psShell) concat(parts []psList, sep string) (out psList) {
	const maxChoices = 32
	choices := [][]word{nil}
	for _, part := range parts {
		words := s.strings(part)
		if len(words) == 0 || len(words) > 1 && len(words)*len(choices) > maxChoices {
			words = []word{{text: Hole, from: part.origin()}}
		}
		if !s.spend(psValueCost * len(choices)) {
			return psUnknown(nil)
		}
		for i, before := range choices {
			for _, w := range words[1:] {
				s.spend(psValueCost * len(before))
				choices = append(choices, append(slices.Clip(before), w))
			}
			choices[i] = append(choices[i], words[0])
		}
	}
	for _, words := range choices {
		out = append(out, psValue{word: s.join(words, sep), either: len(choices) > 1})
	}
	return out
}

// edit returns the values as strings that change has rewritten. What is wholly unknown stays so.
func (s *psShell) edit(l psList, change func(string) string) psList {
	out := s.flat(l)
	for i, v := range out {
		w := v.asWord()
		if w.text != Hole && s.spend(len(w.text)/8) {
			w.text = change(w.text)
			s.spend(len(w.text) / 16)
		}
		out[i] = psValue{word: w, either: v.either, many: v.many}
	}
	return out
}

// stream returns values as the text that a program or a file receives.
func (s *psShell) stream(l psList) stream {
	if len(l) == 0 {
		return stream{}
	}
	words := s.words(l)
	if !slices.ContainsFunc(l, func(v psValue) bool { return v.kind != psFile && !v.glob }) {
		return stream{text: Hole, paths: words, from: l.origin()}
	}
	out := s.join(words, "\n").stream()
	if out.text != Hole {
		out.text += "\n"
	}
	return out
}

// objects returns the lines of a program's output.
func (s *psShell) objects(in stream) (out psList) {
	if in.empty() || !s.spend(len(in.text)/2) {
		return nil
	}
	for _, w := range in.items(lines) {
		w.text = strings.TrimSuffix(w.text, "\r")
		out = s.emit(out, psList{{word: w, many: w.text == Hole}})
	}
	if out == nil && in.from != nil {
		return psUnknown(in.from)
	}
	return out
}
