package points

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/projections/listing"
)

// readTries is how often a file that keeps changing is read before it is called unstable.
const readTries = 3

var errStopped = errors.New("out of time")

// unread is a file whose content the new tree still lacks.
type unread struct {
	dir     string
	node    *listing.Node
	atStake bool          // it is about to be deleted or overwritten
	known   *listing.Node // what the last point holds, if the file seems not to have changed since
}

// readAll reads the queued files until it is told to stop.
func (s *scan) readAll() error {
	var secrets, others []unread
	var total int64
	prefix := filepath.ToSlash(s.w.Root) + "/"
	for _, f := range s.unread {
		total += f.node.Size
		if f.node.Secret = f.node.Secret || s.movedSecrets[f.node.Stamp.Inode] || events.CredentialPath(prefix+listing.Join(f.dir, f.node.Name)); f.node.Secret {
			secrets = append(secrets, f)
		} else {
			others = append(others, f)
		}
	}
	s.unread = nil
	// Large files go first when all will be read, so that no core is left with
	// one at the end, and last when time is short, so that most files are held.
	rank := func(f unread) int {
		if (f.node.Size > largeFile) == (s.req.Stop == nil) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(others, func(a, b unread) int { return cmp.Compare(rank(a), rank(b)) })

	meter := s.w.meter("reading", total)
	// Credentials go before the rest, so that a copy of one is known for what it is.
	for _, files := range [][]unread{secrets, others} {
		err := inParallel(len(files), func(i int) int64 { return files[i].node.Size }, func() (worker, error) {
			writer, err := s.writer()
			cursor := workspace.NewCursor(s.root)
			return worker{close: cursor.Close, do: func(i int) error {
				defer meter.add(files[i].node.Size)
				return s.read(cursor, writer, files[i])
			}}, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// read fills in a file's node, or the reason why it cannot be held. An error is the store's.
func (s *scan) read(cursor *workspace.Cursor, writer *blobs.Writer, f unread) error {
	n := f.node
	// A stored copy that a call will leave as the only one is read back. A restore does that itself, for just what it overwrites.
	writer.Distrust = f.atStake && s.req.Reason != events.BeforeRestore
	for try := 0; try < readTries && !s.stopped(); try++ {
		asked := time.Now().UnixNano()
		info, content, err := readFile(cursor, f.dir, n.Name, func(file *os.File, info workspace.Info) (blobs.Content, error) {
			if info.Size > s.w.Limits.MaxFileBytes {
				return blobs.Content{}, errChanged
			}
			return writer.Put(stoppable{file, s}, info.Size, n.Secret)
		})
		var source *blobs.SourceError
		switch {
		case err == nil:
			n.Mode, n.Size, n.Mtime, n.Stamp = info.Mode, content.Size, info.Mtime, stamp(info, asked)
			n.Hash, n.Secret, n.Skipped = content.Hash, content.Secret, ""
		case errors.Is(err, errChanged):
			n.Skipped = events.SkipUnstable
			continue
		case errors.Is(err, errStopped):
			n.Skipped = events.SkipPending
		case errors.Is(err, blobs.ErrNoSpace):
			n.Skipped = events.SkipNoSpace
		case errors.As(err, &source):
			n.Skipped = events.SkipUnreadable
		default:
			return err
		}
		break
	}
	if n.Skipped == events.SkipPending && f.known != nil {
		// The last version is better than none, but the point does not vouch for it.
		*n = *f.known
		s.cut.Store(true)
	}
	return nil
}

var errChanged = errors.New("it changed while it was read")

// readFile has put read a regular file, and fails with errChanged unless the file stood still meanwhile.
func readFile(cursor *workspace.Cursor, dir, name string, put func(*os.File, workspace.Info) (blobs.Content, error)) (workspace.Info, blobs.Content, error) {
	var before, after workspace.Info
	var content blobs.Content
	fail := func(err error) (workspace.Info, blobs.Content, error) {
		if err == nil || workspace.Gone(err) {
			return before, content, errChanged
		}
		return before, content, &blobs.SourceError{Err: err}
	}
	parent, err := cursor.At(dir)
	if err != nil {
		return fail(err)
	}
	file, err := parent.Open(name)
	if err != nil {
		return fail(err)
	}
	defer file.Close()
	if before, err = workspace.FileInfo(file); err != nil || before.Kind != events.File {
		return fail(err)
	}
	if content, err = put(file, before); err != nil {
		return before, content, err
	}
	if after, err = workspace.FileInfo(file); err != nil || after != before || content.Size != before.Size {
		return fail(err)
	}
	return before, content, nil
}

// stoppable lets a deadline interrupt a large file. The chunks stored so far are not stored again.
type stoppable struct {
	io.Reader
	s *scan
}

func (r stoppable) Read(p []byte) (int, error) {
	if len(p) >= 1<<20 && r.s.stopped() {
		return 0, errStopped
	}
	return r.Reader.Read(p)
}
