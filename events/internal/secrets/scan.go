package secrets

import "strings"

// A scanner collects the secrets of one text.
type scanner struct {
	text  string
	found []span

	quotesSeen int // how far openQuote has been worked out
	openQuote  byte

	program    program // the last one named, while its command lasts
	commandEnd int
	piped      span // what echo wrote into the pipe that feeds this command
	stdinSeen  int  // the end of the last command whose input was hidden
}

// scanWords finds the secrets that a name, flag, program or URL announces.
func (s *scanner) scanWords() {
	text := s.text
	var previous span
	for i := 0; i < len(text); {
		if !wordChar.has(text[i]) {
			i++
			continue
		}
		word := span{start: i}
		var all class
		for ; i < len(text) && wordChar.has(text[i]); i++ {
			all |= classes[text[i]]
		}
		word.end = i
		// A folder's name announces nothing.
		if at(text, i) != '/' || text[word.start] == '-' || all&digit != 0 {
			i = max(i, s.word(word, previous, all))
		}
		previous = word
	}
}

// word looks at one word, made of the classes all, and returns the place from which to scan on.
func (s *scanner) word(word, previous span, all class) int {
	text := s.text
	name, after := text[word.start:word.end], at(text, word.end)
	if word.start >= s.commandEnd {
		s.program = program{}
	}
	if name[0] == '-' && at(text, word.start-1) != ']' {
		if next := s.flag(word); next > word.end {
			return next
		}
	}
	if all&digit != 0 && all&letter != 0 {
		if next := s.afterName(word, previous); next > word.start {
			return next
		}
	}
	switch after {
	case '.', '/':
		if !strings.EqualFold(window(text, word.end, 4), ".exe") {
			return word.end
		}
	case '>':
		return s.element(word)
	case ':':
		if window(text, word.end, 3) == "://" {
			return s.url(word.end + 3)
		}
	}
	if next := s.assignment(word); next > word.end {
		return next
	}
	if after == ':' {
		return s.bareLogin(word)
	}
	return s.keyword(word, previous, all)
}

// assignment handles name=value and name: value, with any quoting of either.
func (s *scanner) assignment(word span) int {
	text := s.text
	i := word.end
	for i < word.end+8 && (quote.has(at(text, i)) || at(text, i) == '\\' || at(text, i) == ']' || at(text, i) == '}') {
		i++
	}
	quotedName := i > word.end
	i = skip(text, i, blank)
	sign := at(text, i)
	if sign != '=' && sign != ':' {
		return word.end
	}
	level, before := s.secrecyOf(word), at(text, word.start-1)
	if level == public {
		return word.end
	}
	spacedName := blank.has(text[i-1])
	i++
	switch next := at(text, i); {
	case next == sign && (sign == ':' || spacedName || quotedName):
		return word.end // a scope or a comparison
	case sign == ':' && next == '=', sign == '=' && next == '>':
		i, sign = i+1, '='
	case sign == ':' && before == '{' && at(text, word.start-2) == '$':
		if next != '-' {
			return word.end // ${NAME:?message}
		}
		return s.value(i+1, level, dataWord)
	}
	if sign == ':' || spacedName || quotedName || at(text, word.start-1) == '$' {
		i = skip(text, i, blank)
	}
	if next := skip(text, i, space); sign == ':' && quotedName && quote.has(at(text, next)) {
		i = next // JSON may break the line here
	}
	if end := s.block(i); sign == ':' && end > i {
		return end
	}
	if sign == ':' && !quotedName && blank.has(text[i-1]) && text[word.start:word.end] == "PASS" {
		return word.end // a test's output
	}
	return s.value(i, level, s.reachAfter(word, sign, quotedName, i))
}

// secrecyOf classifies a name that is being given a value.
func (s *scanner) secrecyOf(word span) secrecy {
	name, before := s.text[word.start:word.end], at(s.text, word.start-1)
	if oneOf(before, "?&#") && secretParameter(name) || name == "_auth" {
		return certain
	}
	if before == '.' && name == "key" { // api.key
		return classify(s.text[:word.end])
	}
	return classify(name)
}

// block hides the lines of a YAML block scalar whose | or > is at i, and returns their end, or i.
func (s *scanner) block(i int) int {
	text := s.text
	header := skip(text, i+1, joiner)
	if !oneOf(at(text, i), "|>") || header >= len(text) || !eol.has(text[header]) {
		return i
	}
	line := skip(text, header, eol)
	start := skip(text, line, blank)
	end, indent := i, text[line:start]
	for indent != "" && strings.HasPrefix(text[line:], indent) {
		end = until(text, line, eol)
		line = skip(text, end, eol)
	}
	s.hide(start, end)
	return end
}

// reachAfter says how far the value at i goes, given how its name stands.
func (s *scanner) reachAfter(word span, sign byte, quotedName bool, i int) reach {
	text := s.text
	before, around := at(text, word.start-1), s.enclosing(i)
	opensString := around != 0 && before == around && !quotedName
	switch {
	case sign == ':' && !quotedName && (opensString || blank.has(text[i-1])):
		return phrase
	case opensString && !strings.HasSuffix(text[:word.start-1], "c "): // not sh -c "NAME=value command"
		return phrase
	case around != 0 && (before == ';' || before == ' ' && at(text, word.start-2) == ';' && classesOf(text[word.start:word.end])&lower != 0):
		return s.connectionField(i, around)
	case around != 0, word.start > 0 && before == '\n':
		return dataWord
	}
	return shellWord
}

// connectionField gives a value in a connection string the spaces that it may hold.
func (s *scanner) connectionField(i int, around byte) reach {
	field := window(s.text, i, 256)
	end := strings.IndexAny(field, ";\"'\n")
	if end >= 0 && (field[end] == ';' || field[end] == around) && strings.Contains(field[:end], " ") || at(field, 0) == '{' {
		return phrase
	}
	return dataWord
}

// element handles <name>value</name>.
func (s *scanner) element(word span) int {
	name, rest := s.text[word.start:word.end], s.text[word.end+1:]
	if at(s.text, word.start-1) != '<' || classify(name) < unlessPath {
		return word.end
	}
	if n := strings.IndexByte(rest, '<'); n >= 0 && strings.HasPrefix(rest[n+1:], "/"+name) && !harmless(rest[:n], "") {
		s.hide(word.end+1, word.end+1+n)
		return word.end + 1 + n
	}
	return word.end
}

// afterName handles a made-up word that follows a secret's name, as in a netrc
// file or in "Bearer x". It returns word.start if this is not one.
func (s *scanner) afterName(word, previous span) int {
	text := s.text
	if word.start != previous.end+1 || text[previous.end] != ' ' || oneOf(at(text, previous.start-1), "/.") {
		return word.start
	}
	name := text[previous.start:previous.end]
	if name == "is" {
		name = strings.TrimSuffix(text[:previous.start], " ")
	}
	if classify(name) != certain && name != "Basic" {
		return word.start
	}
	return s.value(word.start, doubtful, shellWord)
}

// argument returns the start of the argument after the word that ends at i, in a
// command line or in a list of strings, or -1 if there is none.
func (s *scanner) argument(i int) int {
	text := s.text
	start := i
	if quote.has(at(text, i)) {
		i++
		if at(text, i) == ',' {
			if i = skip(text, i+1, space); !quote.has(at(text, i)) {
				return -1
			}
			return i
		}
	}
	i = skip(text, i, blank)
	if oneOf(at(text, i), "\\`") && eol.has(at(text, i+1)) {
		i = skip(text, i+1, space)
	}
	if i == start || !space.has(text[i-1]) || endsWord(at(text, i)) {
		return -1
	}
	return i
}

// operand hides the argument after i, unless it is a flag.
func (s *scanner) operand(i int, level secrecy) int {
	next := s.argument(i)
	if next < 0 || s.text[next] == '-' && !madeUp(s.text[next:]) {
		return i
	}
	if end := s.value(next, level, shellWord); end > next {
		return end
	}
	return i
}
