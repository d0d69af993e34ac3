package workspace

import (
	"bytes"
	"strings"
)

// Commit is the files of one commit.
type Commit struct {
	top   string
	blobs map[string]string
}

// Commit asks git for the files of a commit. If git cannot say, it has none.
func (r *Repo) Commit(name string) *Commit {
	c := &Commit{blobs: map[string]string{}}
	if r == nil || objectName(name) == "" && !strings.HasPrefix(name, "refs/heads/") {
		return c
	}
	c.top = r.Top
	out, _ := r.output("ls-tree", "-r", "-z", name)
	for line := range strings.SplitSeq(string(out), "\x00") {
		// Each is "mode type object", a tab, and the path.
		if about, path, ok := strings.Cut(line, "\t"); ok {
			c.blobs[path] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	return c
}

// Has reports whether the commit has that content at the absolute path.
func (c *Commit) Has(path string, content []byte) bool {
	rel, _ := Rel(c.top, path)
	object := c.blobs[rel]
	return object != "" && (isBlob(content, object) || isBlob(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), object))
}
