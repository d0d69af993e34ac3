package secrets

import "strings"

// notePipe remembers what echo writes into a pipe, in case the reader takes it as a secret.
func (s *scanner) notePipe(word span) {
	if word.end <= s.commandEnd && s.piped.end == s.commandEnd {
		return
	}
	if end := s.endOfCommand(word.end); at(s.text, end) == '|' && at(s.text, end+1) != '|' {
		s.piped = span{word.end, end}
	}
}

// hideInput hides what is piped or redirected into the command that holds word.
func (s *scanner) hideInput(word span) {
	text := s.text
	if word.end <= s.stdinSeen {
		return
	}
	if fed := s.piped; fed.end > 0 && fed.end < word.start {
		if between := text[fed.end+1 : word.start]; !strings.Contains(between, "&&") && !strings.Contains(between, ";") {
			s.hideArguments(fed)
		}
		s.piped = span{}
	}
	s.stdinSeen = s.endOfCommand(word.end)
	if i := strings.Index(text[word.end:s.stdinSeen], "<<<"); i >= 0 {
		s.hideArguments(span{word.end + i + len("<<<"), s.stdinSeen})
	}
}

// hideArguments hides the arguments of echo or printf, unless they only name a variable.
func (s *scanner) hideArguments(args span) {
	rest := strings.TrimLeft(s.text[args.start:args.end], " \t")
	for _, lead := range [...]string{"-n ", "-e ", "%s ", "'%s' ", `"%s" `, `'%s\n' `, `"%s\n" `} {
		rest = strings.TrimPrefix(rest, lead)
	}
	start := args.end - len(rest)
	rest = strings.TrimRight(rest, " \t\r\n\\")
	open := ""
	if len(rest) >= 2 && quote.has(rest[0]) && rest[len(rest)-1] == rest[0] {
		open, rest, start = rest[:1], rest[1:len(rest)-1], start+1
	}
	if !harmless(rest, open) && !computed(rest, open) {
		s.hide(start, start+len(rest))
	}
}

// hidePipedString hides the string in PowerShell's "text" | Command.
func (s *scanner) hidePipedString(word, previous span) {
	before, piped := strings.CutSuffix(strings.TrimRight(s.text[:word.start], " "), "|")
	before = strings.TrimRight(before, " ")
	end := len(before) - 1
	if !piped || !quote.has(at(before, end)) {
		return
	}
	from := max(0, previous.start-256)
	if open := strings.LastIndexByte(before[from:end], before[end]); open >= 0 {
		s.hideArguments(span{from + open, end + 1})
	}
}
