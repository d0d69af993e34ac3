package effects

import "strings"

// A token is a name, a string or a mark of punctuation in the code of some scripting language.
type token struct {
	kind     tokenKind
	text     string
	template bool // a string in which {name} or ${name} is replaced
}

type tokenKind uint8

const (
	endToken tokenKind = iota
	nameToken
	stringToken
	markToken // one byte; a newline is one too
)

// A scanner splits code into tokens by the rules that Python, JavaScript, Perl, Ruby and PHP have in common.
type scanner struct {
	rest       string
	slashNotes bool // comments begin with "//" rather than "#"
}

func isNameByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func (s *scanner) scan() token {
	s.rest = strings.TrimLeft(s.rest, " \t\r")
	for s.slashNotes && strings.HasPrefix(s.rest, "/*") {
		_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
		s.rest = strings.TrimLeft(s.rest, " \t\r")
	}
	if s.slashNotes && strings.HasPrefix(s.rest, "//") || !s.slashNotes && strings.HasPrefix(s.rest, "#") {
		_, s.rest, _ = strings.Cut(s.rest, "\n")
		return token{kind: markToken, text: "\n"}
	}
	if s.rest == "" {
		return token{}
	}
	n := 0
	for n < len(s.rest) && isNameByte(s.rest[n]) {
		n++
	}
	name := s.rest[:n]
	if quoted := n < len(s.rest) && strings.IndexByte("'\"`", s.rest[n]) >= 0; quoted && (n == 0 || oneOf(strings.ToLower(name), "r b f u rb br fr rf")) {
		s.rest = s.rest[n:]
		return s.quoted(strings.ToLower(name))
	}
	t := token{kind: nameToken, text: name}
	if n == 0 {
		t = token{kind: markToken, text: s.rest[:1]}
	}
	s.rest = s.rest[len(t.text):]
	return t
}

// quoted scans a string, given the letters before its quote.
func (s *scanner) quoted(prefix string) token {
	quote := s.rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s.rest, triple) {
		quote = triple
	}
	body := s.rest[len(quote):]
	end := 0
	for end < len(body) && !strings.HasPrefix(body[end:], quote) {
		if body[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, len(body))
	t := token{kind: stringToken, text: body[:end], template: quote == "`" || strings.Contains(prefix, "f")}
	if s.rest = body[min(end+len(quote), len(body)):]; !strings.Contains(prefix, "r") {
		t.text = backslashes(t.text)
	}
	return t
}
