package secrets

import (
	"cmp"
	"strings"
)

// A program says where a command takes secrets that no name announces.
type program struct {
	secret   flagSet // flags whose value is a secret
	attached flagSet // those that take it only as -pVALUE
	login    flagSet // those whose value is user:password
	stdin    flagSet // those that make it read a secret from its input
	long     string  // a flag of several letters whose value is a secret
	sets     bool    // it takes NAME VALUE
	value    bool    // it has been given a secret's name, which -Value would set
	once     bool    // later flags belong to the command that it runs
	apart    bool    // its flags are words, so a value is never attached
}

// A flagSet is a set of one-letter flags.
type flagSet uint64

func flags(letters string) (set flagSet) {
	for i := range len(letters) {
		if letter.has(letters[i]) {
			set |= 1 << (letters[i] - 'A')
		}
	}
	return set
}

func (set flagSet) has(b byte) bool { return letter.has(b) && set&(1<<(b-'A')) != 0 }

// keyword acts on a word that names a program or otherwise announces a secret.
func (s *scanner) keyword(word, previous span, all class) int {
	text := s.text
	name := text[word.start:word.end]
	if len(name) <= len(folder{}) {
		if all&upper != 0 {
			var f folder
			name = string(f.fold(name))
		}
		if next, ok := s.named(name, word, previous); ok {
			return next
		}
	}
	if s.program.sets {
		if level := classify(text[word.start:word.end]); level != public {
			s.program.value = true
			return s.operand(word.end, level)
		}
	}
	return word.end
}

// named is keyword for a name in lower case. It reports whether it knows the name.
func (s *scanner) named(name string, word, previous span) (next int, ok bool) {
	text := s.text
	before := text[previous.start:previous.end]
	switch name {
	case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlsh", "mariadb", "mariadb-dump", "mariadb-admin",
		"7z", "7za", "7zz", "rar", "unrar":
		s.begin(word, program{attached: flags("p")})
	case "login", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh", "twine", "useradd", "usermod":
		s.begin(word, program{secret: flags("p")})
		if before == "vault" {
			return s.operand(word.end, doubtful), true
		}
	case "sshpass":
		s.begin(word, program{secret: flags("p"), once: true})
	case "redis-cli", "valkey-cli":
		s.begin(word, program{secret: flags("a"), sets: true})
	case "sqlcmd", "bcp", "osql", "zip", "unzip", "ipmitool", "mosquitto_pub", "mosquitto_sub": //nolint:misspell // a program's name
		s.begin(word, program{secret: flags("P")})
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami", "ldappasswd", "add-generic-password", "add-internet-password":
		s.begin(word, program{secret: flags("w")})
	case "ssh-keygen":
		s.begin(word, program{secret: flags("NP")})
	case "openssl":
		s.begin(word, program{secret: flags("kK"), apart: true})
	case "nuget":
		s.begin(word, program{secret: flags("k")})
	case "curl":
		s.begin(word, program{secret: flags("b"), login: flags("uU")})
	case "http", "https", "xh":
		s.begin(word, program{login: flags("a")})
	case "smbclient", "rpcclient", "lftp":
		s.begin(word, program{login: flags("uU")})
	case "sudo":
		s.begin(word, program{stdin: flags("S")})
	case "set":
		if before == "secret" {
			s.begin(word, program{secret: flags("b"), long: "--body"})
			s.hideInput(word)
			break
		}
		fallthrough
	case "setx", "setenv", "putenv", "setdefault", "setenvironmentvariable", "config", "set-item", "put-parameter", "setrequestheader":
		s.begin(word, program{sets: true})
	case "env":
		if text[word.start] == 'E' && blank.has(at(text, word.end)) { // in a Dockerfile
			s.begin(word, program{sets: true})
		}
	case "echo", "printf", "write-output":
		s.notePipe(word)
	case "chpasswd", "passwd", "smbpasswd", "kinit", "cryptsetup":
		s.hideInput(word)
	case "htpasswd":
		return s.htpasswd(word), true
	case "convertto-securestring":
		s.hideInput(word)
		s.hidePipedString(word, previous)
		s.begin(word, program{long: "-String"})
		return s.operand(word.end, certain), true
	case "user":
		if account := s.argument(word.end); strings.EqualFold(before, "net") && account >= 0 {
			return s.operand(s.bareEnd(account, shellWord), unlessPath), true
		}
	case "auth":
		if !s.program.secret.has('a') {
			return 0, false
		}
		return s.operand(word.end, certain), true
	case "by", "password":
		// SQL: IDENTIFIED BY 'x', WITH PASSWORD 'x'.
		i := skip(text, word.end, blank)
		if i == word.end || s.openingQuote(i) == "" || name == "by" && !strings.EqualFold(before, "identified") && !hasSuffixFold(before, "password") {
			return 0, false
		}
		return s.value(i, certain, shellWord), true
	default:
		return 0, false
	}
	return word.end, true
}

// begin notes that the rest of the command may belong to p. An earlier program
// still counts, since the word may be only one of its arguments.
func (s *scanner) begin(word span, p program) {
	was := s.program
	p.secret |= was.secret
	p.attached |= was.attached
	p.login |= was.login
	p.long = cmp.Or(p.long, was.long)
	p.sets = p.sets || was.sets
	s.program = p
	s.endOfCommand(word.end)
}

// endOfCommand returns the end of the command that holds i.
func (s *scanner) endOfCommand(i int) int {
	if i <= s.commandEnd {
		return s.commandEnd
	}
	text, around := s.text, s.enclosing(i)
	for ; i < len(text); i++ {
		switch b := text[i]; b {
		case '\\', '`':
			if at(text, i+1) == '\r' {
				i++
			}
			i++
		case '"', '\'':
			if b == around {
				around = 0 // it closes a string that began before the program
				continue
			}
			_, next := quotedEnd(text, i+1, text[i:i+1])
			i = next - 1
		case ';', '|', '\n', '&':
			if b != '&' || at(text, i+1) == '&' {
				s.commandEnd = i
				return i
			}
		}
	}
	s.commandEnd = len(text)
	return len(text)
}
