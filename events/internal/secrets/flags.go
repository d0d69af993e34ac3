package secrets

import "strings"

// flag handles a word that starts with a dash.
func (s *scanner) flag(word span) int {
	text := s.text
	name := text[word.start:word.end]
	if len(name) < 2 {
		return word.end
	}
	if name[1] != '-' && s.program != (program{}) {
		if next := s.shortFlag(word); next > word.start {
			return max(next, word.end)
		}
	}
	value := s.argument(word.end)
	if at(text, word.end) == '=' {
		value = word.end + 1
	}
	switch {
	case strings.HasSuffix(name, "-stdin"), name == "--with-token", name == "--passphrase-fd":
		s.hideInput(word)
	case value < 0:
	case name == "--user", name == "--proxy-user", name == "--auth", name == "--creds":
		if next := s.login(value); next > value {
			return next
		}
		return s.operand(word.end, classify(name))
	case name == "--server": // which takes URLs without a scheme too
		start := value + len(s.openingQuote(value))
		list := window(text, start, 512)
		for server := range strings.SplitSeq(list[:until(list, 0, space|quote)], ",") {
			if n := strings.LastIndexByte(server, '@'); n > 0 && !strings.Contains(server, "://") {
				s.userinfo(start, start+n)
			}
			start += len(server) + 1
		}
	case name == "--from-literal":
		if pair := window(text, value, 128); strings.Contains(pair[:until(pair, 0, space)], "=") {
			return s.value(value+strings.IndexByte(pair, '=')+1, certain, s.reachAfter(span{value + 1, value + 1}, '=', false, value+1))
		}
	case strings.EqualFold(name, s.program.long), s.program.value && strings.EqualFold(strings.TrimLeft(name, "-"), "value"):
		return s.value(value, certain, shellWord)
	case len(name) > 2 && text[word.end] != '=':
		if level := classify(name); level != public {
			return s.operand(word.end, level)
		}
	}
	return word.end
}

// shortFlag handles the current program's own flags. It returns word.start if this is not one.
func (s *scanner) shortFlag(word span) int {
	text, p := s.text, &s.program
	letters := text[word.start+1 : word.end]
	if p.apart && len(letters) > 1 {
		return word.start
	}
	if len(letters) <= 3 && flags(letters)&p.stdin != 0 {
		s.hideInput(word)
	}
	// The flag comes first with its value attached, or last in a short group such as -sSu.
	flag, value := letters[0], word.start+2
	takes := func(b byte) bool { return p.secret.has(b) || p.login.has(b) }
	if last := letters[len(letters)-1]; len(letters) == 1 && space.has(at(text, word.end)) ||
		len(letters) <= 5 && !takes(flag) && !p.attached.has(flag) && p.login.has(last) {
		if flag, value = last, s.argument(word.end); value < 0 || !takes(flag) {
			return word.start
		}
	}
	switch {
	case p.login.has(flag):
		return s.login(value)
	case p.secret.has(flag), p.attached.has(flag):
		if p.once {
			*p = program{}
		}
		return s.value(value, certain, shellWord)
	}
	return word.start
}

// login hides the password of a user:password argument at i. With no password,
// the user name is the secret.
func (s *scanner) login(i int) int {
	open := s.openingQuote(i)
	start := i + len(open)
	user := window(s.text, start, 256)
	n := strings.IndexAny(user[:until(user, 0, space)], ":%,")
	// Elsewhere, --user often takes user:group.
	if n < 0 || s.program.login == 0 && (digit.has(user[0]) || user[:n] == "root") {
		return i
	}
	password := start + n + 1
	var end int
	if open == "" {
		if s.openingQuote(password) != "" {
			return s.value(password, certain, shellWord)
		}
		end = s.bareEnd(password, shellWord)
	} else {
		end, _ = quotedEnd(s.text, password, open)
	}
	if end == password {
		password, end = start, start+n
	}
	if !harmless(s.text[password:end], open) && !computed(s.text[password:], open) {
		s.hide(password, end)
	}
	return end
}

// htpasswd hides the last argument, which -b makes the password.
func (s *scanner) htpasswd(word span) int {
	last, batch := -1, false
	for i, n := s.argument(word.end), 0; i >= 0 && n < 8; n++ {
		arg := window(s.text, i, 256)
		arg = arg[:until(arg, 0, space)]
		batch = batch || arg[0] == '-' && strings.Contains(arg, "b")
		if last = i; quote.has(arg[0]) && !quote.has(arg[len(arg)-1]) || endsWord(arg[len(arg)-1]) {
			break
		}
		i = s.argument(i + len(arg))
	}
	if !batch {
		return word.end
	}
	return s.value(last, certain, shellWord)
}
