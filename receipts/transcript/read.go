package transcript

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"wakebook/events"
)

// Log is one file of a host's.
type Log struct {
	Format Format
	Path   string
	Head
}

// ErrNotALog reports a file that no host's format fits.
var ErrNotALog = errors.New("it is not a session log: no line near its start opens a session")

// Identify reads the start of a file, and says whose log it is.
func Identify(path string, formats []Format) (*Log, error) {
	const maxLines = 1000
	l, err := openLines(path)
	if err != nil {
		return nil, err
	}
	defer l.close()
	var line Object
	for range maxLines {
		text, err := l.next()
		if split(text, &line) == nil {
			for _, format := range formats {
				if head, err := format.LogHead(line); err != nil {
					return nil, err
				} else if head != nil {
					return &Log{Format: format, Path: path, Head: *head}, nil
				}
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, errTooLong) {
			return nil, err
		}
	}
	return nil, ErrNotALog
}

var errNotObject = errors.New("the line is not a JSON object")

// split reads one line into o. A blank line leaves it empty.
func split(text string, o *Object) error {
	clear(*o)
	*o = (*o)[:0]
	switch text = strings.TrimSpace(text); {
	case text == "":
		return nil
	case text[0] != '{' || JSON(text).check(0, 0, o) != len(text):
		*o = (*o)[:0]
		return errNotObject
	}
	return nil
}

// Reading is how far a log was read.
type Reading struct {
	Records, Malformed int   // in the whole log, with what was passed over
	FirstBad           error // the first malformed line that this reading met
	Torn               bool  // the last line is unfinished, and is left for the next reading
	Resume             events.LogPlace
}

var errRewind = errors.New("the log must be read from its start")

// Read gives a log's records to visit, until that returns false. It begins
// after from if the log still has that line, and else at the start, so a record
// may come again. Its memory is bounded whatever the log's size.
func (log *Log) Read(from events.LogPlace, visit func(*Record) bool) (Reading, error) {
	done, err := log.read(from, visit)
	if errors.Is(err, errRewind) {
		return log.read(events.LogPlace{}, visit)
	}
	return done, err
}

func checksum(line string) uint32 { return crc32.ChecksumIEEE([]byte(line)) }

func (log *Log) read(from events.LogPlace, visit func(*Record) bool) (done Reading, err error) {
	l, err := openLines(log.Path)
	if err != nil {
		return done, err
	}
	defer l.close()
	wanted := true
	s := &Stream{Path: log.Path, Resumed: from.Lines > 0, head: &log.Head, now: max(1, log.Started), records: from.Records}
	s.visit = func(r *Record) { wanted = wanted && visit(r) }
	if !s.Resumed {
		s.give(&Record{Head: s.head, Time: s.now})
	} else if l.skipTo(from.Offset) != nil {
		return done, errRewind
	} else if text, err := l.next(); err != nil || checksum(text) != from.Check {
		return done, errRewind
	}

	parser := log.Format.LogParser(s)
	done.Resume, done.Malformed = from, from.Malformed
	var line Object
	var quiet string // the line that done.Resume names
	for number := from.Lines + 1; wanted && err == nil; number++ {
		var text string
		if s.held < bufferSize { // else an open call may still have a long line in memory
			l.release()
		}
		offset := l.offset
		text, err = l.next()
		bad := split(text, &line)
		if errors.Is(err, errTooLong) {
			bad, err = err, nil
		}
		switch {
		case err != nil && (bad != nil || l.torn && len(line) == 0):
			done.Torn = true
		case bad != nil:
			if done.Malformed++; done.FirstBad == nil {
				done.FirstBad = fmt.Errorf("line %d: %w", number, bad)
			}
		case len(line) > 0:
			s.lineSize = len(text)
			if parser.Line(line); s.rewind {
				return done, errRewind
			}
			if err == nil && len(s.open) == 0 && !s.Unsettled && len(text) < bufferSize {
				quiet, done.Resume = text, events.LogPlace{Offset: offset, Lines: number, Records: s.records, Malformed: done.Malformed}
			}
		}
	}
	s.flush()
	if done.Records = s.records; s.switched {
		done.Resume = events.LogPlace{} // the head alone does not say whose lines would follow
	} else if quiet != "" {
		done.Resume.Check = checksum(quiet)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return done, err
}
