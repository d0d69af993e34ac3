package dsh

import (
	"archive/tar"
	"compress/gzip"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"time"
)

//go:embed bundle/*.js bundle/package.json bundle/cordis.patch.yml
var bundle embed.FS

// Names in the bundle.
const (
	Package    = "dsh-wakebook"
	EntryFile  = "index.js"
	BinaryFile = "binary.json" // the program to run, as a JSON string
)

// BundleFile is one file of the bundle, which is a flat folder.
type BundleFile struct {
	Name    string
	Content []byte
}

// Bundle returns the files of a bundle that runs the given wakebook.
func Bundle(binary string) ([]BundleFile, error) {
	path, _ := json.Marshal(binary) // strings always encode
	files := []BundleFile{{BinaryFile, append(path, '\n')}}
	entries, err := bundle.ReadDir("bundle")
	for _, entry := range entries {
		content, failure := bundle.ReadFile("bundle/" + entry.Name())
		files, err = append(files, BundleFile{entry.Name(), content}), errors.Join(err, failure)
	}
	return files, err
}

// Pack writes the bundle as an npm package, for "dsh plugin add". The same program gives the same bytes.
func Pack(w io.Writer, binary string) error {
	files, err := Bundle(binary)
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, f := range files {
		header := &tar.Header{Name: "package/" + f.Name, Mode: 0o644, Size: int64(len(f.Content)), ModTime: time.Unix(0, 0)}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.Content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}
