package record

import (
	"os"
	"strings"

	"wakebook/events"
)

// maxLearnt bounds how many secrets are taken from one command.
const maxLearnt = 16

// redact takes the secrets out of text that is about to be recorded.
func (rec *Recorder) redact(text string) string {
	if rec.secrets == nil {
		rec.secrets = os.Environ()
	}
	return events.RedactValues(text, rec.secrets)
}

// learn is redact for a command. What it takes out is from then on taken out of
// paths and reasons too, where a variable may have put it with nothing to announce it.
func (rec *Recorder) learn(command string) string {
	redacted := rec.redact(command)
	if redacted == command {
		return command
	}
	kept := strings.SplitN(redacted, events.Redacted, maxLearnt+1)
	rest := strings.TrimPrefix(command, kept[0])
	for _, next := range kept[1:] {
		secret, after := rest, ""
		if next != "" {
			var found bool
			if secret, after, found = strings.Cut(rest, next); !found {
				break
			}
		}
		rec.secrets, rest = append(rec.secrets, "SECRET="+strings.Trim(secret, `"'`)), after
	}
	return redacted
}
