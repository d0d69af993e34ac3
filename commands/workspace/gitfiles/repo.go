// Package gitfiles reads a git repository's own files: its index, its ignore rules and the trees of its
// recent commits. It never runs git, which a repository's settings could turn into running anything.
//
// What it does not understand (a split or sparse index, reftable, alternates) is an error, never a guess.
package gitfiles

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"wakebook/commands/workspace"
)

// ID is the name of an object, in raw bytes. The empty ID names nothing.
type ID string

// Repo is a repository, as seen from one of its working trees. Paths given to its methods are absolute and
// native, unless they are said to be the index's. It keeps what it has read, and is not safe for concurrent use.
type Repo struct {
	Top    string
	dir    string // this working tree's own state
	common string // what all working trees share
	idSize int

	index    []Entry
	indexErr error
	indexed  bool
	ignores  map[string][]ignoreRule // by folder, as the index would name it
	ignored  map[string]bool         // folders already judged
	packs    []*pack
	trees    map[ID]map[string]ID
	named    map[string]ID // see refs
	commits  []commit      // HEAD and its first parents, as far as they have been read
}

// Open returns the repository whose working tree begins at top.
func Open(top string) *Repo {
	r := &Repo{Top: top, dir: filepath.Join(top, ".git"), idSize: sha1.Size}
	if link, ok := strings.CutPrefix(readText(r.dir), "gitdir: "); ok {
		r.dir = from(top, link)
	}
	r.common = r.dir
	if link := readText(filepath.Join(r.dir, "commondir")); link != "" {
		r.common = from(r.dir, link)
	}
	if strings.Contains(strings.ToLower(readText(filepath.Join(r.common, "config"))), "objectformat = sha256") {
		r.idSize = sha256.Size
	}
	return r
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// maxFile bounds every file and object that is read whole.
const maxFile = 64 << 20

// readFile reads a regular file. A pipe in its place would hang the guard.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("%s is not a file of at most 64 MiB", path)
	}
	return os.ReadFile(path)
}

// readText returns the trimmed text of a file, or "" if it cannot be read.
func readText(path string) string {
	data, _ := readFile(path)
	return strings.TrimSpace(string(data))
}

// Linked reports whether the working tree shares its repository with another.
func (r *Repo) Linked() bool { return r.common != r.dir }

// Abs returns the absolute path of one that the index names.
func (r *Repo) Abs(path string) string { return workspace.Abs(r.Top, path) }

// Names reports whether id is the blob that git would make of a file's content, with or without turning
// CRLF into LF.
func (r *Repo) Names(id ID, content []byte) bool {
	hashes := func(content []byte) bool {
		h := sha1.New()
		if r.idSize == sha256.Size {
			h = sha256.New()
		}
		fmt.Fprintf(h, "blob %d\x00", len(content))
		h.Write(content)
		return ID(h.Sum(nil)) == id
	}
	return hashes(content) || bytes.Contains(content, []byte("\r\n")) && hashes(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
}

// head returns the commit that is checked out, or "" on a branch that has none yet.
func (r *Repo) head() (ID, error) {
	text := readText(filepath.Join(r.dir, "HEAD"))
	if ref, symbolic := strings.CutPrefix(text, "ref: "); symbolic {
		if !filepath.IsLocal(ref) || ref == "refs/heads/.invalid" {
			return "", errors.New("the repository's refs are in a format that only git reads")
		}
		if text = readText(filepath.Join(r.common, ref)); text == "" {
			before, _, found := strings.Cut(readText(filepath.Join(r.common, "packed-refs"))+"\n", " "+ref+"\n")
			if !found {
				return "", nil
			}
			text = before[strings.LastIndexByte(before, '\n')+1:]
		}
	}
	return r.parseID(text)
}

func (r *Repo) parseID(text string) (ID, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != r.idSize {
		return "", errors.New("the repository names a commit wrongly")
	}
	return ID(raw), nil
}
