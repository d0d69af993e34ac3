package codex

import (
	"slices"
	"strings"
)

// scriptedShell returns the shell that JavaScript text gives its command, or "" if that is not plain to see.
// The script is not run here, so it must have one command, whose argument is written out and names the shell once.
func scriptedShell(script string) (shell string) {
	if strings.Count(script, "exec_command") != 1 {
		return ""
	}
	all := tokens(script)
	rest := all[slices.Index(all, "exec_command")+1:]
	if len(rest) == len(all) || len(rest) < 2 || rest[0] != "(" || rest[1] != "{" {
		return ""
	}
	depth := 0
	for i := 2; i < len(rest); i++ {
		token := rest[i]
		if key := depth == 0 && (i == 2 || rest[i-1] == ","); key && unquoted(token) == "shell" {
			if shell != "" || i+3 >= len(rest) || rest[i+1] != ":" || unquoted(rest[i+2]) == rest[i+2] || rest[i+3] != "," && rest[i+3] != "}" {
				return ""
			}
			shell = unquoted(rest[i+2])
		} else if key && (token == "." || token == "[") { // a spread or a computed key may be the shell
			return ""
		}
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth < 0 {
			break
		}
	}
	return shell
}

const quotes = "\"'`"

// unquoted returns a string's text, with its escapes as written, and any other token as it is.
func unquoted(token string) string {
	if len(token) > 1 && strings.IndexByte(quotes, token[0]) >= 0 {
		return token[1 : len(token)-1]
	}
	return token
}

// tokens splits JavaScript text into words, strings with their quotes, and single characters. It leaves out comments.
func tokens(script string) (all []string) {
	for script != "" {
		end := 1
		switch c := script[0]; {
		case strings.IndexByte(quotes, c) >= 0:
			for ; end < len(script) && script[end] != c; end++ {
				if script[end] == '\\' {
					end++
				}
			}
			end = min(end+1, len(script))
		case strings.HasPrefix(script, "//"):
			_, script, _ = strings.Cut(script, "\n")
			continue
		case strings.HasPrefix(script, "/*"):
			_, script, _ = strings.Cut(script, "*/")
			continue
		case c <= ' ':
			script = script[1:]
			continue
		default:
			if end = strings.IndexFunc(script, func(r rune) bool { return r != '_' && (r|0x20 < 'a' || r|0x20 > 'z') }); end < 0 {
				end = len(script)
			}
			end = max(end, 1)
		}
		all, script = append(all, script[:end]), script[end:]
	}
	return all
}
