package events

import "strings"

// RedactWritten is for a command that writes to a credential file: all that it prints is then a secret, whatever it looks like.
func RedactWritten(command string) string {
	var out strings.Builder
	printing, quote, start := false, byte(0), 0
	word := func(end int) {
		switch text := command[start:end]; {
		case text == "":
		case printing && text[0] != '-' && !CredentialPath(strings.Trim(text, `'"`)):
			out.WriteString(Redacted)
		default:
			out.WriteString(text)
			switch strings.ToLower(text) {
			case "echo", "printf", "write-output", "set-content", "add-content", "sc", "ac":
				printing = true
			}
		}
	}
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(command):
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case strings.IndexByte(" \t\n;|&>", c) >= 0:
			word(i)
			out.WriteByte(c)
			printing, start = printing && (c == ' ' || c == '\t'), i+1
		}
	}
	word(len(command))
	return out.String()
}
