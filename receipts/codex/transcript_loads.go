package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/receipts"
	"wakebook/receipts/transcript"
)

// projectMark stands between the user's instructions and the project's in the merged text.
const projectMark = "\n\n--- project-doc ---\n\n"

// mergedText is the instructions as the log has them: one text, with no word of its files.
type mergedText struct {
	dir, text string
	seq       *int64
}

func ordinal(line transcript.Object) *int64 {
	if n, ok := line.Get("ordinal").Int(); ok {
		return &n
	}
	return nil
}

func (p *logParser) worldState(line transcript.Object) {
	payload := line.Get("payload")
	doc := payload.Get("state", "agents_md")
	if p.stated, p.merged = true, nil; doc != "" || payload.Get("full").True() {
		p.At(transcript.TimeOf(line.Get("timestamp")))
		p.load(mergedText{doc.Get("directory").Text(), doc.Get("text").Text(), ordinal(line)})
	}
}

// message notes the instructions in a message to the model, which is all that an older log has.
func (p *logParser) message(line transcript.Object) {
	content := p.payload.Get("content")
	if p.stated || !strings.Contains(string(content[:min(len(content), 128)]), "# AGENTS.md instructions") {
		return
	}
	rest, ok := strings.CutPrefix(content.FirstText(), "# AGENTS.md instructions")
	dir, text, found := strings.Cut(rest, "\n\n<INSTRUCTIONS>\n")
	if ok && found {
		p.At(transcript.TimeOf(line.Get("timestamp")))
		p.merged = &mergedText{strings.TrimPrefix(dir, " for "), strings.TrimSuffix(text, "\n</INSTRUCTIONS>"), ordinal(line)}
		p.Unsettled = true
	}
}

// settle takes the message's word, once the model has answered and no world_state has come.
func (p *logParser) settle() {
	if p.Unsettled = false; p.merged != nil {
		p.load(*p.merged)
		p.merged = nil
	}
}

// load gives the receipts for a new text. It replaces all that went before.
func (p *logParser) load(merged mergedText) {
	if p.Resumed {
		p.Rewind() // only the lines before tell whether this is the first text, or a message that a world_state outranks
		return
	}
	loads, first := merged.files(logHome(p.Path), p.Head().Cwd), !p.loaded
	for i := range loads {
		loads[i].Baseline, loads[i].HostSeq = first, merged.seq
	}
	if p.loaded = true; first {
		p.Loaded(loads)
	} else {
		p.LoadedAll(loads)
	}
}

// logHome returns the host's folder that a log lies in, or else the user's own.
func logHome(path string) string {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if name := filepath.Base(dir); name == "sessions" || name == "archived_sessions" {
			return filepath.Dir(dir)
		}
	}
	return Home(os.Getenv)
}

// files repeats the host's search, and keeps the files that the text bears out.
// Text that no file accounts for any longer gets a receipt under its likeliest name.
func (m mergedText) files(home, cwd string) (loads []events.InstructionLoaded) {
	user, project, both := strings.Cut(m.text, projectMark)
	found := Instructions(home, cmp.Or(m.dir, cwd))
	own := events.InstructionLoaded{Path: filepath.Join(home, "AGENTS.md"), Scope: "user"}
	if len(found) > 0 && found[0].Scope == own.Scope {
		own, found = found[0], found[1:]
	}
	switch {
	case user == "":
	case own.Digest != "" && strings.TrimSpace(user) == strings.TrimSpace(textOf(own)):
		loads = append(loads, own)
	case both || m.dir == "":
		loads = append(loads, unmatched(own, user))
	default:
		project = user
	}
	if project == "" {
		return loads
	}
	return append(loads, projectFiles(found, project, cmp.Or(m.dir, cwd))...)
}

// projectFiles takes files off both ends of the text for as long as they fit.
func projectFiles(found []events.InstructionLoaded, text, dir string) []events.InstructionLoaded {
	const between = "\n\n"
	first, last := 0, len(found)
	for ; first < last; first++ {
		rest, ok := strings.CutPrefix(text, textOf(found[first]))
		if !ok || rest != "" && (found[first].Budget != "" || !strings.HasPrefix(rest, between)) {
			break
		}
		text = strings.TrimPrefix(rest, between)
	}
	if text == "" {
		return found[:first]
	}
	for ; last > first; last-- {
		own := textOf(found[last-1])
		rest, ok := strings.CutSuffix(text, own)
		if !ok || own != "" && rest != "" && !strings.HasSuffix(rest, between) {
			break
		}
		if own != "" {
			text = strings.TrimSuffix(rest, between)
		}
	}
	if text == "" {
		return slices.Concat(found[:first], found[last:])
	}
	separator := "/"
	if strings.Contains(dir, `:\`) {
		separator = `\`
	}
	guess := events.InstructionLoaded{Path: strings.TrimSuffix(dir, separator) + separator + "AGENTS.md", Scope: "project"}
	if first < last {
		guess = found[last-1]
	}
	// Today's sizes do not show that a file was dropped then.
	after := slices.DeleteFunc(found[last:], func(load events.InstructionLoaded) bool { return load.Budget == events.BudgetDropped })
	return slices.Concat(found[:first], []events.InstructionLoaded{unmatched(guess, text)}, after)
}

// textOf returns what a file would add to the merged text today.
func textOf(load events.InstructionLoaded) string {
	text, _ := receipts.ReadRegular(load.Path) // one that has just gone fits nothing
	if load.Budget != "" {
		text = text[:min(int64(len(text)), load.Kept)]
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

func unmatched(guess events.InstructionLoaded, text string) events.InstructionLoaded {
	load := events.InstructionLoaded{Path: guess.Path, Scope: guess.Scope, Action: events.ActionSet, Evidence: events.EvidenceInferred, Reason: events.ReasonUnmatched}
	load.SetDelivered(text)
	return load
}
