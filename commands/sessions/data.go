package sessions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"wakebook/commands/sessions/vault"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/receipts"
	"wakebook/receipts/claudecode"
	"wakebook/receipts/transcript"
)

// Site is a host, and the folder in which it keeps its sessions for this user.
type Site struct {
	transcript.Layout
	Dir string

	home       string // Dir before its links were followed
	logFolders []string
}

// Sites returns the sites of those hosts that keep sessions, whether or not they are installed.
func Sites(getenv func(string) string, home string, hosts ...receipts.Host) (sites []Site) {
	for _, host := range hosts {
		if layout, ok := host.(transcript.Layout); ok {
			dir := layout.Home(getenv, home)
			sites = append(sites, Site{layout, workspace.Resolve(dir), dir, layout.LogFolders(getenv, home)})
		}
	}
	return sites
}

// DataFile is one file for a backup.
type DataFile struct {
	Name string // from the host's folder or the store's, with forward slashes
	Path string
	Size int64
}

// Data is what a backup takes from one place.
type Data struct {
	Files    []DataFile
	Warnings []string // each names something that is not among the files
}

// Data lists every file of the host's that holds conversations, registered or not. It fails if a folder cannot be read.
func (s Site) Data() (*Data, error) {
	if dangles(s.home) {
		return nil, unmounted(s.home)
	}
	d := new(Data)
	for _, name := range s.SessionData() {
		if err := d.add(s.Dir, name, func(string) bool { return true }); err != nil {
			return nil, err
		}
	}
	index, err := s.Index(s.Dir)
	if err != nil {
		d.Warnings = append(d.Warnings, fmt.Sprintf("%s's registry was not checked against its logs: %v", s.Name(), err))
	}
	logged := map[string]bool{}
	for _, f := range d.Files {
		if logName(f.Name) {
			logged[path.Base(path.Dir(f.Name))] = true
		}
	}
	for _, id := range index.Registered {
		if !logged[id] {
			d.Warnings = append(d.Warnings, fmt.Sprintf("%s's registry names the session %s, whose log is gone", s.Name(), id))
		}
	}
	return d, nil
}

// HoldStill keeps any archive, delete, recovery or removal from starting until the result is called.
func HoldStill(j *journal.Journal) (release func()) { return j.Share(vault.LockName) }

// StoreData lists the retained library, the archived copies and the recycle area. The caller has called HoldStill.
func StoreData(j *journal.Journal) (*Data, error) {
	d := new(Data)
	wanted := func(name string) bool {
		_, inCopy, _ := strings.Cut(name, "/data/")
		return !strings.HasPrefix(name, "sessions/staging/") && !strings.HasPrefix(name, "retained/staging/") && !private(inCopy)
	}
	return d, errors.Join(d.add(j.Path(), "sessions", wanted), d.add(j.Path(), "retained", wanted))
}

// private reports whether a session's file, named from its host's folder, stays out of backups.
func private(name string) bool { return strings.HasPrefix(name, claudecode.EnvironmentFolder+"/") }

// CredentialName reports whether a file of that name stays out of backups, whatever folder it is in.
func CredentialName(name string) bool {
	return !strings.Contains(name, ".jsonl") && (events.CredentialPath(name) || name == "auth.json")
}

// leftOut reports whether a copy that has come out of a backup may lack a session's file.
func leftOut(name string) bool { return private(name) || CredentialName(path.Base(name)) }

// add lists the files at or beneath a name. The name itself may be a link, and so may a log.
func (d *Data) add(dir, name string, wanted func(name string) bool) error {
	if link := workspace.Abs(dir, name); dangles(link) {
		return unmounted(link)
	}
	top := workspace.Resolve(workspace.Abs(dir, name))
	return filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		rel, _ := workspace.Rel(top, file)
		f := DataFile{Name: path.Join(name, rel), Path: file}
		var info fs.FileInfo
		switch {
		case err != nil:
		case entry.IsDir() || !wanted(f.Name):
			return nil
		case logName(f.Name):
			info, err = os.Stat(file)
		default:
			info, err = entry.Info()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // hosts delete old logs
			if dangles(file) {
				d.Warnings = append(d.Warnings, file+" is a link to a log that is gone")
			}
		case err != nil:
			return err
		case info.Mode().IsRegular():
			f.Size = info.Size()
			d.Files = append(d.Files, f)
		default:
			d.Warnings = append(d.Warnings, file+" is a link or a special file, and is left out")
		}
		return nil
	})
}

// dangles reports whether file is a link that leads nowhere.
func dangles(file string) bool {
	if _, err := os.Readlink(file); err != nil {
		return false
	}
	_, err := os.Stat(file)
	return errors.Is(err, fs.ErrNotExist)
}

func unmounted(link string) error {
	return fmt.Errorf("%s is a link to something that is not there; mount its disk, or remove the link", link)
}
