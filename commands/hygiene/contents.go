package hygiene

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"wakebook/commands/workspace"
	"wakebook/events"
)

// Bounds on what a scan reads.
const (
	maxCompared = 64 << 20 // bytes of a file that is hashed
	maxTwins    = 64       // files of its size that a candidate is compared with
	maxReferrer = 1 << 20  // bytes of a file that is searched for references
)

// examineContents adds the signals that need files to be read. The memo spares reading any of them twice.
func (s *survey) examineContents() {
	var open []*item
	sizes := map[int64][]twin{}
	for _, it := range s.items {
		if it.file.why != nil {
			continue
		}
		if it.Eligible {
			open = append(open, it)
		}
		if it.comparable() {
			sizes[it.Size] = nil
		}
	}
	for _, d := range s.folders {
		for i := range d.files {
			f := &d.files[i]
			if twins, wanted := sizes[f.size]; wanted && f.kind == events.File {
				sizes[f.size] = append(twins, twin{d, f, s.rank(d, f)})
			}
		}
	}
	for size, twins := range sizes {
		slices.SortStableFunc(twins, compareTwins)
		sizes[size] = twins[:min(len(twins), maxTwins)]
	}
	secret := make([]bool, len(s.items))
	s.inParallel(len(s.items), func(cursor *workspace.Cursor, i int) {
		if it := s.items[i]; it.file.why == nil {
			s.checkEdited(cursor, it)
			secret[i] = it.comparable() && s.findOriginal(cursor, it, sizes[it.Size])
		}
	})
	for i, it := range s.items {
		if secret[i] {
			it.file.why = bySecret
			s.counts.Protected++
			s.counts.Candidate--
		}
	}
	s.findReferences(open)
}

func (it *item) comparable() bool { return it.Candidate && it.Size > 0 && it.Size <= maxCompared }

// checkEdited finds an edit that no point has recorded yet.
func (s *survey) checkEdited(cursor *workspace.Cursor, it *item) {
	known := s.history[it.Path]
	if known == nil || known.Edited || known.Size == it.Size && (known.Mtime == it.Mtime || known.Hash.IsZero()) {
		return
	}
	it.add(known.Size != it.Size || s.hash(cursor, it.in, it.file) != known.Hash, personEdited)
}

// twin is a file that has the size of a candidate.
type twin struct {
	in   *folder
	file *file
	rank int
}

// Ranks. Of equal files, the one that comes first is the original.
const (
	rankSecret = iota
	rankStays
	rankLitter
	rankCopy
)

func (s *survey) rank(d *folder, f *file) int {
	rel, name := join(d.path, f.name), strings.ToLower(f.name)
	it := s.item(rel)
	switch {
	case f.why == bySecret || events.CredentialPath(s.prefix+rel):
		return rankSecret
	case f.why != nil || it == nil || !it.Candidate:
		return rankStays
	case isCopy(name):
		return rankCopy
	}
	return rankLitter
}

func compareTwins(a, b twin) int { return cmp.Compare(a.rank, b.rank) }

// findOriginal looks for an earlier file with the item's content, and reports whether that is a credential.
func (s *survey) findOriginal(cursor *workspace.Cursor, it *item, twins []twin) (secret bool) {
	for _, t := range twins {
		if t.file == it.file {
			break
		}
		if own := s.hash(cursor, it.in, it.file); !own.IsZero() && own == s.hash(cursor, t.in, t.file) {
			found := &signal{duplicate, -30, fmt.Sprintf("it has the same content as %q", join(t.in.path, t.file.name))}
			if t.rank == rankLitter && !it.has(copyName.id) {
				found = &signal{"repeats-litter", 0, found.reason} // which may be on its way out too
			}
			it.add(true, found)
			return t.rank == rankSecret
		}
	}
	return false
}

// hash returns the SHA-256 of a file, or zero if it cannot be read.
func (s *survey) hash(cursor *workspace.Cursor, d *folder, f *file) events.Hash {
	hash, known := s.memo.hash(f.stamp)
	if !known {
		rel := join(d.path, f.name)
		if dir, err := cursor.At(path.Dir(rel)); err == nil {
			_, hash, _ = dir.Read(f.name, io.Discard, workspace.Whole) // one that cannot be read equals no other
		}
		// A credential's plain hash is never stored.
		s.memo.putHash(f.stamp, hash, !hash.IsZero() && s.memo.settled(f) && !s.secret(rel, strings.ToLower(f.name)))
	}
	return hash
}

// mayRefer reports whether a file is the project's own, so that what it names is in use.
func mayRefer(d *folder, f *file) bool {
	if f.kind != events.File || f.size == 0 || f.size > maxReferrer || f.name[0] == '.' && strings.HasSuffix(f.name, "ignore") {
		return false
	}
	switch f.why {
	case byTracked, bySource, byFixture:
		return true
	case nil, byHidden: // without git, any file that is not litter may be the project's
		return len(d.repos) == 0 && !d.scratch && litterKind(strings.ToLower(f.name)) == "" && !isProjectSetting(f.name) && !isHygieneSettings(f.name)
	}
	return false
}

func isHygieneSettings(name string) bool { return strings.Contains(name, "hygiene") }

// findReferences marks the items that a project file names by their path.
func (s *survey) findReferences(items []*item) {
	if len(items) == 0 {
		return
	}
	s.findLinks()
	targets := newTargets(items)
	s.memo.searchFor(targets.paths)
	type run struct {
		*folder
		some []file
	}
	var runs []run
	for _, d := range s.folders {
		for some := range slices.Chunk(d.files, wideFolder) {
			runs = append(runs, run{d, some})
		}
	}
	found := make([][]reference, len(runs))
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	s.inParallel(len(runs), func(cursor *workspace.Cursor, i int) {
		d := runs[i].folder
		for k := range runs[i].some {
			f := &runs[i].some[k]
			if !mayRefer(d, f) {
				continue
			}
			named, known := s.memo.references(f.stamp)
			if !known {
				buf := buffers.Get().(*bytes.Buffer)
				buf.Reset()
				err := readText(cursor, d, f, buf)
				named, known = targets.namedIn(buf.Bytes(), d.path), err == nil && s.memo.settled(f)
				buffers.Put(buf)
			}
			found[i] = append(found[i], reference{f, named, known})
		}
	})
	s.memo.keepReferences(found)
	for i, references := range found {
		for _, r := range references {
			for _, rel := range r.named {
				if it := s.item(rel); it != nil && it.Eligible && it.file != r.by && !it.has(referenced) {
					it.add(true, &signal{referenced, 30, fmt.Sprintf("%q refers to it", join(runs[i].path, r.by.name))})
				}
			}
		}
	}
}

// reference is what one file names of the paths searched for.
type reference struct {
	by      *file
	named   []string
	settled bool
}

// readText reads a file into buf, unless it is binary.
func readText(cursor *workspace.Cursor, d *folder, f *file, buf *bytes.Buffer) error {
	dir, err := cursor.At(cmp.Or(d.path, "."))
	if err != nil {
		return err
	}
	in, err := dir.Open(f.name)
	if err != nil {
		return err
	}
	defer in.Close()
	// Its stamp is of that size, and stopping there spares asking for the end. A long file first shows whether it is text.
	const head, short = 1024, 16 << 10
	binary := func() bool { return bytes.IndexByte(buf.Bytes()[:min(buf.Len(), head)], 0) >= 0 }
	_, err = buf.ReadFrom(io.LimitReader(in, min(f.size, short)))
	if err == nil && !binary() {
		_, err = buf.ReadFrom(io.LimitReader(in, f.size-short))
	}
	if binary() {
		buf.Reset()
	}
	return err
}

// targets finds mentions of a set of paths in one pass over a text.
type targets struct {
	paths  []string
	byWord map[string][]string // by the last run of name bytes in the path
	ends   [1 << 16]bool       // the last two bytes of each such word
}

func isNameByte(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' < 10 || c == '.' || c == '-' || c == '_' || c == '~' || c >= 0x80
}

func wordStart[S string | []byte](text S, end int) int {
	for end > 0 && isNameByte(text[end-1]) {
		end--
	}
	return end
}

func newTargets(items []*item) *targets {
	t := &targets{byWord: map[string][]string{}}
	for _, it := range items {
		t.paths = append(t.paths, it.Path)
		if word := it.Path[wordStart(it.Path, len(it.Path)):]; len(word) >= 2 {
			t.byWord[word] = append(t.byWord[word], it.Path)
			t.ends[int(word[len(word)-2])<<8|int(word[len(word)-1])] = true
		}
	}
	return t
}

// namedIn returns the paths that the text of a file in dir names: from its own folder, or with their
// folder's name, as a path from the top or from anywhere else would have.
func (t *targets) namedIn(text []byte, dir string) (named []string) {
	var last uint16
	for i, c := range text {
		if last = last<<8 | uint16(c); !t.ends[last] {
			continue
		}
		end := i + 1
		// A full stop may end the sentence.
		if rest := bytes.TrimPrefix(text[end:], []byte(".")); len(rest) > 0 && (isNameByte(rest[0]) || rest[0] == '(') {
			continue
		}
		for _, rel := range t.byWord[string(text[wordStart(text, end):end])] {
			if names(text[:end], dir, rel) && !slices.Contains(named, rel) {
				named = append(named, rel)
			}
		}
	}
	return named
}

// names reports whether a text in dir ends with a mention of rel.
func names(text []byte, dir, rel string) bool {
	home, name := path.Split(rel)
	before, ok := bytes.CutSuffix(text, []byte(name))
	if home = strings.TrimSuffix(home, "/"); !ok {
		return false
	}
	folder := bytes.TrimRight(before, `/\`)
	if len(folder) == len(before) {
		// A bare name that is meant to be read from another folder is joined to it, and cannot be told from any other.
		return home == dir
	}
	switch word := string(folder[wordStart(folder, len(folder)):]); word {
	case ".":
		return home == dir || home == ""
	case "..":
		return home == "" || strings.HasPrefix(dir, home+"/")
	default:
		return home != "" && word == home[wordStart(home, len(home)):]
	}
}
