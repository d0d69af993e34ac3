package backup

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wakebook/journal"
	"wakebook/journal/disk"
	"wakebook/journal/zipfile"
)

// archive is an open backup whose entries are those of its manifest. Their content has not been checked.
type archive struct {
	*Manifest
	*zipfile.Reader
}

func open(file string) (*archive, error) {
	r, err := zipfile.Open(file)
	if err != nil {
		return nil, err
	}
	a := &archive{Reader: r}
	if a.Manifest, err = manifestOf(r); err == nil {
		err = r.Match(a.Files, manifestName)
	}
	if err == nil {
		err = r.CheckPlain()
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func manifestOf(r *zipfile.Reader) (*Manifest, error) {
	text, feed := io.Pipe()
	go func() { feed.CloseWithError(r.CopyFile(feed, manifestName, maxManifest)) }()
	m, err := readManifest(text, r.Len(), r.Find)
	_, unread := io.Copy(io.Discard, text) // what is wrong with the entry explains what is wrong with its text
	return m, cmp.Or(unread, err)
}

// Close lets go of the list of files, and leaves the rest of the manifest.
func (a *archive) Close() {
	if a.Manifest != nil {
		a.Files = nil
	}
	_ = a.Reader.Close() // it was only read
}

func (a *archive) checkHashes(progress Progress) error {
	m := &meter{step: "verifying", tell: progress, total: a.Bytes}
	return zipfile.Each(a.Files, func(e zipfile.Entry) error { return a.Copy(m, e) })
}

// checkHashes returns the manifest of a backup that holds just what that says. It writes nothing.
func checkHashes(file string, progress Progress) (*Manifest, error) {
	a, err := open(file)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	return a.Manifest, a.checkHashes(progress)
}

// Verify checks every entry of a backup against its manifest, and then the journal in it
// against its seals. It needs no store. What is wrong with the file is a *zipfile.Damage.
func Verify(file string, progress Progress) (*Manifest, error) {
	a, err := open(file)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	if err := a.checkHashes(progress); err != nil {
		return nil, err
	}
	return a.Manifest, a.checkJournalAside()
}

// checkJournalAside is checkJournal on a copy in the temp folder.
func (a *archive) checkJournalAside() error {
	dir, err := os.MkdirTemp("", "wakebook-verify-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var files []zipfile.Entry
	for _, e := range a.Files {
		rest, inStore := strings.CutPrefix(e.Path, storeFolder+"/")
		if top, _, _ := strings.Cut(rest, "/"); inStore && slices.Contains([]string{"format", "journal", "seals", "keys"}, top) {
			files = append(files, e)
		}
	}
	if err := a.unpack(dir, files, io.Discard, false); err != nil {
		return err
	}
	_, err = a.checkJournal(dir)
	return err
}

// checkJournal opens the store that has been unpacked in dir. Its journal must verify, unless it was damaged when it was backed up.
func (a *archive) checkJournal(dir string) (*journal.Journal, error) {
	changed := func(why string) error {
		return &zipfile.Damage{Fault: zipfile.Changed, Problem: "the journal in the backup does not verify: " + why}
	}
	j, err := journal.Open(filepath.Join(dir, storeFolder))
	switch {
	case errors.Is(err, journal.ErrNewerFormat):
		return nil, err
	case err == nil && !j.Exists() && a.Origin == "" && a.Trigger == "":
		return nil, refuse("every file matches the manifest, but it is another program's backup, with no journal", "any ZIP tool can unpack it")
	case err != nil || !j.Exists():
		return nil, changed("it is missing, or its format file is bad")
	case a.JournalDamaged:
		return j, nil
	}
	var opts journal.VerifyOptions
	if a.Seal != "" {
		seal, err := journal.ParseSeal(a.Seal)
		if err != nil {
			return nil, changed(err.Error())
		}
		opts.Against = &seal
	}
	report, err := j.Verify(opts)
	switch {
	case err != nil:
		return nil, err
	case len(report.Problems) > 0:
		return nil, changed(report.Problems[0].Error())
	case report.Events != a.Events || report.TornBytes > 0:
		return nil, changed("it does not end where the manifest says")
	}
	return j, nil
}

// unpack writes the files beneath dir, which is ours alone, and shows their bytes to watch.
func (a *archive) unpack(dir string, files []zipfile.Entry, watch io.Writer, sync bool) error {
	return zipfile.Each(files, func(e zipfile.Entry) error {
		name, _ := localName(e.Path) // readManifest has checked it
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), disk.DirMode); err != nil {
			return err
		}
		f, err := disk.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
		if err != nil {
			return err
		}
		if err = a.Copy(io.MultiWriter(f, watch), e); err == nil && sync {
			err = disk.SyncAhead(f) // the folders are synced afterwards
		}
		// Claude Code deletes a session by its file's age, so its files stay new.
		if err = cmp.Or(err, f.Close()); err == nil && !strings.HasPrefix(e.Path, hostsFolder+"/claude-code/") {
			_ = os.Chtimes(name, a.Modified(e.Path), a.Modified(e.Path)) // not every file system lets us, and only the order of lists depends on it
		}
		return err
	})
}
