// Package sessions works with the logs that agent hosts keep: it lists and searches them, imports what
// they tell, and archives, deletes and recovers sessions.
package sessions

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"wakebook/commands/workspace"
	"wakebook/receipts"
	"wakebook/receipts/transcript"
)

// Log is one host's log of a session or a subagent.
type Log struct {
	transcript.Log
	Size     int64
	Modified time.Time
}

// Problem is a file that could not be read, or not all of it.
type Problem struct {
	File string
	Err  error
}

// Listing is what a search for logs found.
type Listing struct {
	Logs     []Log // oldest first
	Problems []Problem
	Others   int // JSON Lines files that are no session's log
}

// Formats returns the log formats of those hosts that have one.
func Formats(hosts ...receipts.Host) (formats []transcript.Format) {
	for _, host := range hosts {
		if format, ok := host.(transcript.Format); ok {
			formats = append(formats, format)
		}
	}
	return formats
}

// List finds the logs in the folders where the hosts keep them. It reads only the first lines of each.
func List(formats []transcript.Format, getenv func(string) string, home string) *Listing {
	found := new(Listing)
	for _, format := range formats {
		found.walkAll(format, format.LogFolders(getenv, home))
	}
	found.arrange()
	return found
}

func (l *Listing) walkAll(format transcript.Format, folders []string) {
	for _, dir := range folders {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			l.walk(dir, []transcript.Format{format})
		}
	}
}

// ListAt finds the logs at or beneath path. It fails if path is a file that is no log.
func ListAt(formats []transcript.Format, path string) (*Listing, error) {
	found := new(Listing)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		found.walk(path, formats)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is neither a file nor a folder", path)
	default:
		log, err := identify(workspace.Resolve(path), info, formats)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		found.Logs = []Log{*log}
	}
	found.arrange()
	return found, nil
}

func (l *Listing) walk(dir string, formats []transcript.Format) {
	type file struct {
		path string
		log  *Log
		err  error
	}
	var files []*file
	var readers errgroup.Group
	readers.SetLimit(maxReaders)
	// Each failure is kept with its file.
	_ = filepath.WalkDir(workspace.Resolve(dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			files = append(files, &file{path: path, err: err})
		} else if !entry.IsDir() && logName(entry.Name()) {
			f := &file{path: path}
			files = append(files, f)
			readers.Go(func() error {
				var info fs.FileInfo
				if info, f.err = os.Stat(path); f.err == nil && info.Mode().IsRegular() {
					f.log, f.err = identify(path, info, formats)
				}
				return nil
			})
		}
		return nil
	})
	_ = readers.Wait()
	for _, f := range files {
		switch {
		case f.log != nil:
			l.Logs = append(l.Logs, *f.log)
		case errors.Is(f.err, transcript.ErrNotALog):
			l.Others++
		case f.err != nil && !errors.Is(f.err, fs.ErrNotExist): // hosts delete old logs
			l.Problems = append(l.Problems, Problem{f.path, f.err})
		}
	}
}

func logName(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".zstd"), ".zst"), ".jsonl")
}

func identify(path string, info fs.FileInfo, formats []transcript.Format) (*Log, error) {
	log, err := transcript.Identify(path, formats)
	if err != nil {
		return nil, err
	}
	return &Log{*log, info.Size(), info.ModTime()}, nil
}

// arrange drops the logs that a later generation replaces, gives each subagent the session at the top of its line, and sorts.
func (l *Listing) arrange() {
	type agent struct{ host, id string }
	newest, parents := map[agent]int{}, map[agent]string{}
	of := func(log *Log) agent { return agent{log.Format.Name(), cmp.Or(log.Subagent, log.Session)} }
	for i := range l.Logs {
		log := &l.Logs[i]
		if newest[of(log)] = max(newest[of(log)], log.Generation); log.Subagent != "" {
			parents[of(log)] = log.Session
		}
	}
	l.Logs = slices.DeleteFunc(l.Logs, func(log Log) bool { return log.Generation < newest[of(&log)] })
	const maxDepth = 64 // parents that name each other must not hold us
	for i := range l.Logs {
		for log, depth := &l.Logs[i], 0; log.Subagent != "" && depth < maxDepth; depth++ {
			log.Session = cmp.Or(parents[agent{log.Format.Name(), log.Session}], log.Session)
		}
	}
	slices.SortStableFunc(l.Logs, func(a, b Log) int { return cmp.Compare(a.Started, b.Started) })
}

// Workspace returns the workspace that a hook would have given a session.
func Workspace(head *transcript.Head) string {
	switch {
	case !filepath.IsAbs(head.Cwd): // it is a folder of another system
		return head.Cwd
	case head.Project:
		return workspace.Resolve(head.Cwd)
	}
	return workspace.Locate(workspace.Resolve(head.Cwd))
}
