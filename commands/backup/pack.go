package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"wakebook/commands/sessions"
	"wakebook/commands/store"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/zipfile"
	"wakebook/projections/live"
	"wakebook/receipts/transcript"
)

// packer fills a ZIP file and its manifest.
type packer struct {
	*Manifest
	j     *journal.Journal
	zip   *zipfile.Writer
	meter *meter

	warned     map[events.Text]bool
	tombstones map[events.Hash]bool // of forgotten sessions
}

func pack(out io.Writer, j *journal.Journal, m *Manifest, sites []sessions.Site, progress Progress) error {
	p := &packer{Manifest: m, j: j, zip: zipfile.NewWriter(out), meter: &meter{step: "packing", tell: progress}, warned: map[events.Text]bool{}, tombstones: map[events.Hash]bool{}}
	err := p.addAll(sites)
	return cmp.Or(err, p.zip.Close())
}

func (p *packer) addAll(sites []sessions.Site) error {
	release, err := holdStill(p.j)
	if err != nil {
		return err
	}
	defer release()
	if err := p.addJournal(); err != nil {
		return fmt.Errorf("copy the journal: %w", err)
	}
	if err := p.addSessions(sites); err != nil {
		return err
	}
	files := p.Files
	if err := p.add(sumsName, p.CreatedAt, func(w io.Writer) error { return zipfile.WriteSums(w, files) }); err != nil {
		return err
	}
	_, err = p.zip.Add(manifestName, p.CreatedAt, p.write)
	return err
}

func (p *packer) add(name string, modified time.Time, write func(io.Writer) error) error {
	e, err := p.zip.Add(entryName(name), modified, write)
	p.Files = append(p.Files, e)
	return err
}

// warn says each thing once, however often the folders are listed.
func (p *packer) warn(format string, args ...any) {
	if text := events.Text(fmt.Sprintf(format, args...)); !p.warned[text] {
		p.Warnings, p.warned[text] = append(p.Warnings, text), true
	}
}

// holdStill keeps an archive, a delete or a forget from starting, so that each is wholly in a backup or not
// at all. It first finishes a forget that was interrupted, which a restored store could not do.
func holdStill(j *journal.Journal) (release func(), err error) {
	state, err := live.Load(j)
	if err == nil {
		_, err = store.FinishForget(j, state)
	}
	if err != nil {
		return nil, err
	}
	releaseSessions := sessions.HoldStill(j) // in the order in which a forget locks
	releaseUpkeep := store.HoldOffForget(j)
	release = func() { releaseUpkeep(); releaseSessions() }
	if err = state.Refresh(); err == nil && state.Upkeep().Forgetting != 0 {
		err = errors.New("a forget has not finished; run the backup again")
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// addJournal copies the journal up to a fresh seal, while hooks go on appending.
func (p *packer) addJournal() error {
	if seal, err := p.j.Seal(); err == nil {
		p.Seal, p.Events = seal.Text, seal.Size
	} else { // a store on a full disk needs its backup more than ever
		p.Events = p.j.Reader().Acknowledged()
		p.warn("the latest events are in the backup without a seal: %v", err)
	}
	report, err := p.j.Verify(journal.VerifyOptions{Visit: func(e *events.Event, _ *journal.Record) error {
		if e.Type == events.TypeForgetStarted {
			if started, _ := events.As[events.ForgetStarted](e); started.Session != (events.Hash{}) {
				p.tombstones[started.Session] = true
			}
		}
		return nil
	}})
	if err != nil {
		return err
	}
	if p.JournalDamaged = len(report.Problems) > 0; p.JournalDamaged {
		p.warn("the journal is damaged, and was copied as it is: %v", &report.Problems[0])
	}
	return p.j.CopyThrough(p.Events, func(name string, write func(io.Writer) error) error {
		return p.add(storeFolder+"/"+name, p.CreatedAt, write)
	})
}

// place is the store or a host, and the files that a backup takes from it.
type place struct {
	*sessions.Data
	folder string         // in the backup
	site   *sessions.Site // nil for the store
}

// source is a file to back up.
type source struct {
	name, path string
	site       *sessions.Site
}

// survey lists the files that are not in the backup yet, apart from the journal's.
func (p *packer) survey(sites []sessions.Site) ([]place, error) {
	data, err := sessions.StoreData(p.j)
	if err != nil {
		return nil, err
	}
	places := []place{{data, storeFolder, nil}}
	for i, site := range sites {
		if data, err = site.Data(); err != nil {
			return nil, err
		}
		places = append(places, place{data, path.Join(hostsFolder, site.Name()), &sites[i]})
	}
	var all, fresh int
	for _, at := range places {
		all += len(at.Files)
		at.Files = slices.DeleteFunc(at.Files, func(f sessions.DataFile) bool { return p.zip.Has(entryName(at.folder + "/" + f.Name)) })
		fresh += len(at.Files)
		for _, f := range at.Files {
			p.meter.total += f.Size
		}
	}
	if all > maxFiles {
		return nil, refuse(fmt.Sprintf("there are %d files to back up, and a backup holds at most %d", all, maxFiles), "delete and purge some sessions")
	}
	p.Files = slices.Grow(p.Files, fresh+1) // and the sums
	return places, nil
}

// addSessions copies the files while hosts go on writing. One that vanishes may
// have been moved, as Codex does to archive, so the folders are then listed again.
func (p *packer) addSessions(sites []sessions.Site) error {
	const maxRounds = 5
	for range maxRounds {
		places, err := p.survey(sites)
		if err != nil {
			return err
		}
		settled := true
		for _, at := range places {
			for _, warning := range at.Warnings {
				p.warn("%s", warning)
			}
			for i, f := range at.Files {
				at.Files[i] = sessions.DataFile{} // to make room for what the ZIP file's directory needs
				found, err := p.addFile(source{at.folder + "/" + f.Name, f.Path, at.site})
				if err != nil {
					return err
				}
				if !found {
					settled = false
					p.warn("%s was moved or deleted by its host before it could be read", f.Path)
				}
			}
		}
		if settled {
			return nil
		}
	}
	return errors.New("the hosts keep moving their files; run the backup again")
}

// addFile copies as much of a file as there was when it was opened.
func (p *packer) addFile(src source) (found bool, err error) {
	if isCredential(src.path) {
		p.warn("%s looks like a credential, and is left out", src.path)
		return true, nil
	}
	f, err := os.Open(src.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return false, err
	}
	err = p.add(src.name, info.ModTime(), func(w io.Writer) error {
		_, err := io.Copy(w, io.TeeReader(io.LimitReader(f, info.Size()), p.meter))
		return err
	})
	if err == nil && src.site != nil && len(p.tombstones) > 0 {
		err = p.noteForgotten(src)
	}
	return true, err
}

// isCredential goes by the file's own name, or that of the file it links to. The folders above are named for projects.
func isCredential(file string) bool {
	if info, err := os.Lstat(file); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		file = workspace.Resolve(file)
	}
	return sessions.CredentialName(filepath.Base(file))
}

// noteForgotten names a session that has been erased and whose log is in the backup all the same.
// Its tombstone is of no use without the store's hash key, so a restore has to set another.
func (p *packer) noteForgotten(src source) error {
	format, ok := src.site.Layout.(transcript.Format)
	if !ok || !strings.Contains(path.Base(src.name), ".jsonl") {
		return nil
	}
	log, _ := transcript.Identify(src.path, []transcript.Format{format})
	if log == nil { // nor could an import read it
		return nil
	}
	keyed, err := p.j.Keyed()
	if err == nil && p.tombstones[keyed.Session(log.Session)] && !slices.Contains(p.Forgotten, log.Session) {
		p.Forgotten = append(p.Forgotten, log.Session)
	}
	return err
}

// meter counts the bytes that are written to it.
type meter struct {
	step  string
	tell  Progress
	total int64
	done  atomic.Int64
}

func (m *meter) Write(b []byte) (int, error) {
	if m.tell != nil {
		m.tell(m.step, m.done.Add(int64(len(b))), m.total)
	}
	return len(b), nil
}
