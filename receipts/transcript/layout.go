package transcript

import (
	"errors"
	"io"
	"strings"
)

// Layout is what is known of the folder in which a host keeps its sessions.
// Names are relative to that folder, with forward slashes.
type Layout interface {
	Format
	// Home returns the folder.
	Home(getenv func(string) string, home string) string
	// SessionData names the files and folders that hold conversations. None holds the host's credentials.
	SessionData() []string
	// Owned names the files and folders that belong to the log of that name, whether or not they exist.
	// It returns nil for a log that is not where the host would have put it.
	Owned(name string, head *Head) []string
	// Index reads what the host notes of its sessions outside their logs.
	Index(home string) (Index, error)
	// Said returns the words in a line of a log, if a person or the model wrote any.
	Said(line Object) Saying
}

// Index is what a host notes of its sessions outside their logs.
type Index struct {
	Registered    []string        // the sessions that it expects to have logs of
	Archived      map[string]bool // by session
	ArchiveFolder string          // a session whose log is in there is archived
}

// Who a Saying is from.
const (
	Person = "user"
	Model  = "assistant"
	Title  = "title" // one that the host made up
	Name   = "name"  // a title that the person chose
)

// Saying is a message or a title. The zero Saying is none.
type Saying struct{ Role, Text string }

// Prose joins the text blocks of a message's content.
func Prose(content JSON) string {
	if text := content.Text(); text != "" || !strings.HasPrefix(string(content), "[") {
		return text
	}
	var parts []string
	for _, block := range content.All() {
		if text := block.Get("text").Text(); text != "" && strings.HasSuffix(block.Get("type").Text(), "text") {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

// PlainID reports whether an ID from a log is safe as a file's name and as a program's argument.
func PlainID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return id != "" && id[0] != '-' && strings.Trim(id, allowed) == ""
}

// Skim visits the JSON objects in about the first and the last so many bytes of a JSON Lines file.
// It does not reach the end of a long compressed one.
func Skim(path string, first, last int64, visit func(Object)) error {
	l, err := openLines(path)
	if err != nil {
		return err
	}
	defer l.close()
	var line Object
	for leapt := false; ; l.release() {
		if !leapt && l.offset >= first {
			info, err := l.file.Stat()
			if leapt = true; err != nil || l.r != l.raw {
				return err
			}
			// The line that this lands in is no object, and is passed over.
			if err := l.skipTo(max(l.offset, info.Size()-last)); err != nil {
				return err
			}
		}
		text, err := l.next()
		if split(text, &line) == nil && len(line) > 0 {
			visit(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, errTooLong) {
			return err
		}
	}
}
