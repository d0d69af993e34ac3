package points

import (
	"errors"
	"io"
	"os"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/journal/blobs"
	"wakebook/projections"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// versions gives an undo or a diff the content of files: stored, merged, or not yet captured.
type versions struct {
	root   string
	views  *projections.Store
	store  *blobs.Store
	reader *blobs.Reader
	hasher *blobs.Writer

	now     *listing.Node       // what is on disk, if it has been looked at
	made    map[string]madeFile // by path
	commits map[string]*workspace.Commit
}

type madeFile struct {
	hash events.Hash
	text string
}

func (k *Keeper) versions(root string, views *projections.Store) (v *versions, err error) {
	v = &versions{root: root, views: views, store: blobs.Open(k.Journal), made: map[string]madeFile{}, commits: map[string]*workspace.Commit{}}
	v.reader = v.store.Reader()
	if v.hasher, err = v.store.Hasher(); err != nil {
		v.store.Close()
		return nil, err
	}
	return v, nil
}

func (v *versions) Load(path string, s *events.State) (string, error) {
	if made := v.made[path]; made.hash == s.Hash {
		return made.text, nil
	}
	var text strings.Builder
	err := v.reader.Copy(&text, blobs.Of(s))
	if errors.Is(err, blobs.ErrLost) && v.now != nil {
		if n := v.now.Find(path); n != nil && n.Hash == s.Hash {
			return v.fromDisk(path, n)
		}
	}
	return text.String(), v.explain(path, s, err)
}

func (v *versions) fromDisk(path string, n *listing.Node) (string, error) {
	root, err := workspace.OpenDir(v.root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	cursor := workspace.NewCursor(root)
	defer cursor.Close()
	var text strings.Builder
	dir, name := listing.Split(path)
	_, content, err := readFile(cursor, dir, name, func(file *os.File, info workspace.Info) (blobs.Content, error) {
		return v.hasher.Put(io.TeeReader(file, &text), min(info.Size, n.Size), n.Secret)
	})
	if err != nil || content.Hash != n.Hash {
		return "", &replay.Unavailable{Reason: replay.Explain(events.SkipUnstable)}
	}
	return text.String(), nil
}

func (v *versions) Available(path string, s *events.State) error {
	if s.Kind != events.File {
		return nil
	}
	return v.explain(path, s, v.reader.Present(s.Hash))
}

// explain tells content that was dropped on purpose from content that is lost.
func (v *versions) explain(path string, s *events.State, err error) error {
	if !errors.Is(err, blobs.ErrLost) {
		return err
	}
	if dropped, err := v.views.Dropped(s.Hash); err != nil {
		return err
	} else if dropped {
		return &replay.Unavailable{Reason: "the version that is needed has expired or been forgotten"}
	}
	return &LostError{Paths: []string{path}}
}

func (v *versions) Keep(path, text string, secret bool) (events.State, error) {
	content, err := v.hasher.Put(strings.NewReader(text), int64(len(text)), secret)
	v.made[path] = madeFile{content.Hash, text}
	return events.State{Kind: events.File, Size: content.Size, Hash: content.Hash, Secret: content.Secret, Mtime: events.Now().UTC().UnixNano()}, err
}

func (v *versions) Committed(commit, path string, s *events.State) bool {
	if v.commits[commit] == nil {
		v.commits[commit] = workspace.FindRepo(v.root).Commit(commit)
	}
	text, err := s.Target, error(nil)
	if s.Kind == events.File && s.Held() {
		text, err = v.Load(path, s)
	}
	return s.Held() && err == nil && v.commits[commit].Has(workspace.Abs(v.root, path), []byte(text))
}

// save stores the merged content that the targets name.
func (v *versions) save(targets []events.Entry) error {
	pack := v.store.NewPack(key(v.root), 0)
	defer pack.Abort()
	writer, err := pack.Writer()
	if err != nil {
		return err
	}
	writer.Distrust = true
	for i := range targets {
		if made, ok := v.made[targets[i].Path]; ok && made.hash == targets[i].Hash {
			if _, err := writer.Put(strings.NewReader(made.text), int64(len(made.text)), targets[i].Secret); err != nil {
				return err
			}
		}
	}
	return pack.Commit()
}
