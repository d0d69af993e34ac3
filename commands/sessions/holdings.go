package sessions

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/receipts/dsh"
	"wakebook/receipts/transcript"
)

// holdings is what a session has in its host's folder, by name from there.
type holdings struct {
	files   []string // its own log comes last, so that a host never finds that without the rest
	folders []string // each after those in it
	bytes   int64
}

// owned returns the names that belong to some logs. It fails if one is not where its host would have put it.
func (at *stock) owned(names []string, logs []*transcript.Log) (roots []string, err error) {
	for i, log := range logs {
		own := at.Owned(names[i], &log.Head)
		if own == nil {
			return nil, refuse(CodeUnknownLayout, "%s says that it is of the session %q, and is not where %s would keep that", log.Path, log.Session, at.Name())
		}
		roots = append(roots, own...)
	}
	return slices.Compact(slices.Sorted(slices.Values(roots))), nil
}

func beneath(name string, roots []string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if _, found := slices.BinarySearch(roots, name); found {
			return true
		}
	}
	return false
}

func (s *Session) logNames() (names []string) {
	for _, log := range s.logs {
		names = append(names, s.site.name(log.Path))
	}
	return names
}

// holdings lists the session's files. It fails if any might be another's, or is reached through a link.
func (s *Session) holdings() (*holdings, error) {
	at, names := s.site, s.logNames()
	logs, _ := s.readable() // those in the host's folder have been read
	roots, err := at.owned(names, logs)
	if err != nil {
		return nil, err
	}
	if at.indexErr != nil {
		return nil, refuse(CodeUnknownLayout, "%w", at.indexErr)
	}
	_, apart := at.Layout.(dsh.Host) // only its own log says whose subagent one is
	for _, p := range at.Problems {
		if _, unread := errors.AsType[*fs.PathError](p.Err); apart && unread {
			return nil, refuse(CodeUnknownLayout, "%s may be one of its subagents, and cannot be read: %w", p.File, p.Err)
		}
		// Its own log may be the one that could not be read, and then the roots are only its subagents'.
		if name := at.name(p.File); beneath(name, roots) || slices.Contains(strings.Split(name, "/"), s.ID) || path.Base(name) == s.ID+".jsonl" {
			return nil, refuse(CodeUnknownLayout, "%s: %w", p.File, p.Err)
		}
	}
	h := new(holdings)
	for _, root := range roots {
		spot := vault.InHost(at.Dir, root)
		files, folders, err := spot.Walk()
		if err != nil {
			return nil, err
		}
		top := root[:len(root)-len(spot.Name)]
		for _, name := range folders {
			h.folders = append(h.folders, top+name)
		}
		for _, name := range files {
			info, err := vault.InHost(at.Dir, top+name).Stat()
			if err != nil {
				return nil, err
			}
			if other := at.owner(workspace.Abs(spot.Top, name)); other != "" && other != s.ID {
				return nil, refuse(CodeUnknownLayout, "%s is among its files, and belongs to the session %q", top+name, other)
			}
			h.files, h.bytes = append(h.files, top+name), h.bytes+info.Size
		}
	}
	own := slices.Index(h.files, names[0])
	if own < 0 {
		return nil, fmt.Errorf("%s: %w", s.logs[0].Path, workspace.ErrChanged)
	}
	h.files = append(slices.Delete(h.files, own, own+1), names[0])
	return h, nil
}

// owner returns the session whose log a file is, or "".
func (at *stock) owner(file string) string {
	if at.owners == nil {
		at.owners = map[string]string{}
		for _, log := range at.Logs {
			at.owners[log.Path] = log.Session
		}
	}
	return at.owners[file]
}

// take copies the session's files to a shelf.
func (j *job) take(shelf vault.Shelf, h *holdings, standing []byte) (*vault.Copy, error) {
	s := j.s
	held := &vault.Copy{
		Host: s.Host, Session: s.ID, Workspace: vault.Path(s.Workspace), Started: s.Started.UTC(), Updated: s.Updated.UTC(),
		Archived: s.State == Archived || shelf == vault.Archived, Title: s.site.titles()[s.ID], ForkOf: s.ForkOf, Needs: s.needs(), Standing: standing,
	}
	for _, name := range s.logNames() {
		held.Logs = append(held.Logs, vault.Path(name))
	}
	return held, held.Take(j.Journal, shelf, s.site.Dir, h.files)
}

// unchanged fails if the session's files are no longer those that a copy was taken of.
func (s *Session) unchanged(held *vault.Copy) error {
	now, err := s.holdings()
	if err != nil {
		return err
	}
	same := len(now.files) == len(held.Files)
	for i := 0; same && i < len(held.Files); i++ {
		f := &held.Files[i]
		info, err := vault.InHost(s.site.Dir, now.files[i]).Stat()
		same = err == nil && now.files[i] == string(f.Path) && info.Size == f.Size && info.Mtime == f.Mtime
	}
	// If it was resumed during the review, it may have outputs and subagents of which we know nothing.
	for i, name := range s.logNames() {
		same = same && holds(held, name, s.logs[i].Size)
	}
	if !same {
		return refuse(CodeChanged, "its host wrote to it meanwhile")
	}
	return nil
}

// examine checks that a copy holds its session's files and no others, and compares it with the host's folder.
// A copy may have come from a backup, so its manifest is not taken on trust.
func (at *stock) examine(held *vault.Copy) (vault.Difference, error) {
	var names []string
	var logs []*transcript.Log
	for _, name := range held.Logs {
		log, err := transcript.Identify(held.At(name).String(), []transcript.Format{at.Layout})
		if err != nil {
			return vault.Difference{}, refuse(CodeDamaged, "its copy %s cannot be read: %w", held.At(name), err)
		}
		names, logs = append(names, string(name)), append(logs, log)
	}
	roots, err := at.owned(names, logs)
	if err != nil {
		return vault.Difference{}, err
	}
	for _, f := range held.Files {
		if !beneath(string(f.Path), roots) {
			return vault.Difference{}, refuse(CodePathEscape, "its copy names %q, which is not a file of that session", f.Path)
		}
	}
	d, err := held.Compare(at.Dir)
	d.Missing = slices.DeleteFunc(d.Missing, func(f vault.File) bool {
		_, err := held.At(f.Path).Stat()
		return leftOut(string(f.Path)) && errors.Is(err, fs.ErrNotExist) // a backup left it out
	})
	return d, err
}

// putBack gives the host those of a copy's files that it lacks.
func (at *stock) putBack(held *vault.Copy, missing []vault.File) error {
	if at.expires() { // it goes by the file's time, and would delete an old one again
		for i := range missing {
			missing[i].Mtime = time.Now().UnixNano()
		}
	}
	return held.PutBack(at.Dir, missing)
}

// reload reads the session's logs again from a copy whose files have been put back.
func (s *Session) reload(held *vault.Copy) error {
	have := s.logNames()
	for _, name := range held.Logs {
		if slices.Contains(have, string(name)) {
			continue
		}
		found, err := ListAt([]transcript.Format{s.site.Layout}, vault.InHost(s.site.Dir, string(name)).String())
		if err != nil {
			return err
		}
		s.logs = append(s.logs, &found.Logs[0])
	}
	s.ownFirst()
	return nil
}

func tally(kind events.Type, held *vault.Copy) events.Custody {
	return events.Custody{Type: kind, Copy: held.ID, Files: len(held.Files), Bytes: held.Bytes()}
}
