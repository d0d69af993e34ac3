package setup

import (
	"net/url"
	"path/filepath"
	"strings"

	"wakebook/receipts/dsh"
)

// DSH is DeepSeek Harness. One row in its home folder's patch file loads the bundle into every profile.
type DSH struct{}

const dshPatchFile = "cordis.patch.yml"

// Name implements Host.
func (DSH) Name() string { return dsh.Host{}.Name() }

func dshHome(m Machine) string {
	dir, _ := filepath.Abs(dsh.Host{}.Home(m.Getenv, m.Home)) // fails only without a working directory
	return dir
}

func dshBundleFolder(m Machine) string { return filepath.Join(dshHome(m), "wakebook") }

// dshEntry returns the bundle's module as a URL, which Node.js can import on every system.
func dshEntry(m Machine) string {
	path := filepath.ToSlash(filepath.Join(dshBundleFolder(m), dsh.EntryFile))
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String()
}

// Present implements Host. The host is often run through npx, and "dsh" is also another program's name.
func (DSH) Present(m Machine) bool { return exists(dshHome(m)) }

// Files implements Host. The row comes last, since the host does not boot if a row's module is missing.
func (DSH) Files(m Machine) (files []File, err error) {
	bundle, err := dsh.Bundle(m.Binary)
	for _, f := range bundle {
		files = append(files, File{Path: filepath.Join(dshBundleFolder(m), f.Name), What: "bundle", Content: f.Content, Top: dshBundleFolder(m)})
	}
	add := func(text []byte) ([]byte, error) { return dshAdd(text, dshEntry(m)) }
	return append(files, File{Path: filepath.Join(dshHome(m), dshPatchFile), What: "the row that loads the bundle", Add: add, Remove: dshRemove}), err
}

// ByHand implements Host.
func (DSH) ByHand(Machine) []string { return []string{"Restart DeepSeek Harness if it is running."} }
