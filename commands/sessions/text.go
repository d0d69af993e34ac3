package sessions

import (
	"cmp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"wakebook/events"
	"wakebook/receipts/transcript"
)

// titlesOf returns a function that reads, once, the titles that a host keeps outside its logs.
func titlesOf(site Site) func() map[string]string {
	return sync.OnceValue(func() map[string]string {
		if keeper, ok := site.Layout.(interface {
			Titles(home string) map[string]string
		}); ok {
			return keeper.Titles(site.Dir)
		}
		return nil
	})
}

// readable returns the session's logs, from its host or else from our copy.
func (s *Session) readable() (logs []*transcript.Log, err error) {
	for _, log := range s.logs {
		logs = append(logs, &log.Log)
	}
	if held := s.copy(); logs == nil && held != nil && s.site != nil {
		for _, name := range held.Logs {
			log, err := transcript.Identify(held.At(name).String(), []transcript.Format{s.site.Layout})
			if err != nil {
				return logs, err
			}
			logs = append(logs, log)
		}
	}
	return logs, nil
}

// Title returns the name that the session was given, else the host's title for it, else the start of its first prompt.
func (s *Session) Title() string {
	const first, last, most = 1 << 20, 256 << 10, 120
	if s.site == nil {
		return ""
	}
	title := s.site.titles()[s.ID]
	if held := s.copy(); title == "" && held != nil {
		title = held.Title
	}
	if logs, _ := s.readable(); title == "" && len(logs) > 0 { // what cannot be read has no title
		said := map[string]string{}
		_ = transcript.Skim(logs[0].Path, first, last, func(line transcript.Object) {
			if words := s.site.Said(line); words.Text != "" && words.Role != transcript.Model && (words.Role != transcript.Person || said[words.Role] == "") {
				said[words.Role] = words.Text
			}
		})
		title = cmp.Or(said[transcript.Name], said[transcript.Title], said[transcript.Person])
	}
	return strings.Clone(events.Cut(oneLine(events.Redact(title)), most))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Titles returns the title of each session.
func Titles(all []*Session) []string {
	titles := make([]string, len(all))
	inParallel(len(all), func(i int) { titles[i] = all[i].Title() })
	return titles
}

func inParallel(n int, do func(i int)) {
	var readers errgroup.Group
	readers.SetLimit(maxReaders)
	for i := range n {
		readers.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = readers.Wait()
}

// Message is something that the person or the model said. Its text is as the log has it, unredacted.
type Message struct {
	Time     events.Time
	Subagent string
	transcript.Saying
}

// listener is a log's format that also hears what is said.
type listener struct {
	transcript.Layout
	parser transcript.Parser
	stream *transcript.Stream
	hear   func(Message)
}

func (l *listener) LogParser(s *transcript.Stream) transcript.Parser {
	l.parser, l.stream = l.Layout.LogParser(s), s
	return l
}

func (l *listener) Line(line transcript.Object) {
	l.parser.Line(line)
	if said := l.Said(line); said.Text != "" && (said.Role == transcript.Person || said.Role == transcript.Model) {
		l.hear(Message{transcript.TimeOf(cmp.Or(line.Get("timestamp"), line.Get("time"))), l.stream.Head().Subagent, said})
	}
}

// read goes once through all the session's logs.
func (s *Session) read(hear func(Message), see func(*transcript.Record)) error {
	logs, err := s.readable()
	for _, log := range logs {
		heard := *log
		heard.Format = &listener{Layout: s.site.Layout, hear: hear}
		_, failure := heard.Read(events.LogPlace{}, func(r *transcript.Record) bool {
			see(r)
			return true
		})
		err = cmp.Or(err, failure)
	}
	return err
}

// Hit is a session that has what was searched for.
type Hit struct {
	*Session
	Title    string
	Matches  int       // messages and calls
	Excerpts []Message // of the first few, redacted
	Err      error     // some of it could not be read
}

// RoleCall is the role of an excerpt from a call's command or path.
const RoleCall = "call"

// Search returns the sessions that have every one of the terms, in any letter case, in their ID, workspace,
// title, messages or calls. It also returns those that could not be read, with Err set and perhaps no match.
func Search(all []*Session, terms []string) (hits, unread []Hit) {
	found, matched := make([]Hit, len(all)), make([]bool, len(all))
	inParallel(len(all), func(i int) { found[i], matched[i] = all[i].search(terms) })
	for i, hit := range found {
		if matched[i] {
			hits = append(hits, hit)
		}
		if hit.Err != nil {
			unread = append(unread, hit)
		}
	}
	return hits, unread
}

func (s *Session) search(terms []string) (Hit, bool) {
	const maxExcerpts = 3
	hit, lacking := Hit{Session: s, Title: s.Title()}, map[string]bool{}
	wanted := make([]string, len(terms))
	for i, term := range terms {
		wanted[i] = strings.ToLower(term)
		lacking[wanted[i]] = true
	}
	look := func(text string) (term string) {
		text = strings.ToLower(text)
		for _, want := range wanted {
			if strings.Contains(text, want) {
				delete(lacking, want)
				term = cmp.Or(term, want)
			}
		}
		return term
	}
	hear := func(m Message) {
		if term := look(m.Text); term != "" {
			if hit.Matches++; len(hit.Excerpts) < maxExcerpts {
				m.Role, m.Text = strings.Clone(m.Role), around(events.Redact(m.Text), term)
				hit.Excerpts = append(hit.Excerpts, m)
			}
		}
	}
	look(s.ID + "\n" + s.Workspace + "\n" + hit.Title)
	hit.Err = s.read(hear, func(r *transcript.Record) {
		if r.Call != nil {
			hear(Message{r.Time, r.Subagent, transcript.Saying{Role: RoleCall, Text: cmp.Or(r.Call.Command, r.Call.Path)}})
		}
	})
	return hit, len(lacking) == 0
}

// around returns a line's worth of a text, from a little before a term that is in lower case.
func around(text, term string) string {
	const before, length = 40, 160
	// Lowering keeps the number of letters, though not of bytes.
	lower := strings.Map(unicode.ToLower, text)
	skip := max(utf8.RuneCountInString(lower[:max(strings.Index(lower, term), 0)])-before, 0)
	lead := ""
	for ; skip > 0; skip-- {
		_, size := utf8.DecodeRuneInString(text)
		text, lead = text[size:], "…"
	}
	return lead + strings.Clone(oneLine(events.Cut(text, length)))
}
