// Package bundle writes and checks evidence bundles: ZIP files with some of a
// journal's records, the proof that a seal covers them, and a report, under a
// signed manifest. docs/export.md has the format.
package bundle

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/zipfile"
)

// Version is the version of the format that this build writes, and the latest that it reads.
const Version = 1

const formatName = "wakebook bundle"

// The files of a bundle.
const (
	manifestFile  = "manifest.json"
	signatureFile = "manifest.sig"
	keyFile       = "key.pub"
	reportFile    = "report.html"
	contentDir    = "content/"

	recordsFile = "records.bin"
	viewFile    = "events.jsonl"
	proofFile   = "proof.txt"
	sealFile    = "seal.txt"
)

// Limits, which a writer keeps to and a reader enforces.
const (
	maxManifest = 64 << 20
	maxNote     = 4 << 10 // a key, seal or signature
	maxContents = 200_000
)

// Manifest says what a bundle holds.
type Manifest struct {
	Format    string          `json:"format"`
	Version   int             `json:"version"`
	CreatedAt string          `json:"createdAt"`
	Program   string          `json:"program"`
	Selection Selection       `json:"selection"`
	Journals  []Part          `json:"journals"`
	Files     []zipfile.Entry `json:"files"`
}

// Selection is what was asked for.
type Selection struct {
	Session   events.Text `json:"session,omitempty"`
	Host      events.Text `json:"host,omitempty"`
	Workspace events.Text `json:"workspace,omitempty"`
	Path      events.Text `json:"path,omitempty"`
	Since     string      `json:"since,omitempty"`
	Until     string      `json:"until,omitempty"`
	Types     []string    `json:"types,omitempty"`
	After     []string    `json:"after,omitempty"`
	Machines  []string    `json:"machines,omitempty"`
}

// String puts the selection in words.
func (s Selection) String() string {
	var parts []string
	for _, part := range [...]struct{ name, value string }{
		{"session", string(s.Session)}, {"host", string(s.Host)}, {"path", string(s.Path)}, {"workspace", string(s.Workspace)},
		{"types", strings.Join(s.Types, " ")}, {"since", s.Since}, {"until", s.Until},
		{"after event", strings.Join(s.After, " ")}, {"machines", strings.Join(s.Machines, " ")},
	} {
		if part.value != "" {
			parts = append(parts, part.name+" "+part.value)
		}
	}
	if parts == nil {
		return "all events"
	}
	return strings.Join(parts, ", ")
}

// Part is one journal's share of a bundle.
type Part struct {
	Machine string `json:"machine,omitempty"` // empty for the signer's own
	Events  int    `json:"events"`
}

// file returns the place of one of the part's files.
func (p Part) file(name string) string {
	if p.Machine == "" {
		return name
	}
	return "machines/" + p.Machine + "/" + name
}

// statement is what manifest.sig signs. Its first line has a space, so it cannot be taken for a seal.
func statement(manifest []byte) string {
	return fmt.Sprintf("%s manifest\n%x\n", formatName, sha256.Sum256(manifest))
}

// proofLine is a subtree as proof.txt has it.
func proofLine(s journal.Subtree) string { return fmt.Sprintf("%d %d %s\n", s.First, s.Count, s.Hash) }
