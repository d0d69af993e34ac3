package record

import (
	"os"
	"path/filepath"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/events"
)

// maxLoadText bounds each text of a receipt, in bytes.
const maxLoadText = 4096

// receive records instruction receipts.
func (rec *Recorder) receive(loads []events.InstructionLoaded) error {
	if len(loads) == 0 {
		return nil
	}
	origin := rec.origin
	origin.Call = ""
	batch := make([]*events.Event, len(loads))
	for i, load := range loads {
		batch[i] = events.New(origin, rec.receipt(load))
	}
	return rec.keeper.Journal.Append(batch...)
}

// receipt returns what is kept of a load.
func (rec *Recorder) receipt(load events.InstructionLoaded) events.InstructionLoaded {
	return rec.receiptAt(load, rec.placeOf(load.Path))
}

// receiptAt is receipt for a file whose place is known.
func (rec *Recorder) receiptAt(load events.InstructionLoaded, file string) events.InstructionLoaded {
	if file != load.Path {
		load.File = file
	}
	// A plain hash would let anyone test guesses at a secret, or at what was forgotten.
	hidden := events.CredentialPath(file) || events.CredentialPath(load.Path)
	for _, t := range rec.state.Upkeep().Tombstones {
		hidden = hidden || !t.Lifted && workspace.Within(t.Path, file)
	}
	if hidden {
		load.Digest, load.Bytes, load.Delivered = "", 0, false
	}
	for _, text := range []*string{&load.Path, &load.File, &load.Scope, &load.Action, &load.Reason, &load.Via} {
		*text = events.Cut(rec.redact(*text), maxLoadText)
	}
	if load.Digest = events.Cut(load.Digest, 128); strings.Trim(load.Digest, "0123456789abcdef") != "" {
		load.Digest = rec.redact(load.Digest)
	}
	return load
}

// placeOf returns where a file is that a host names from the top of its project, or from the home folder.
func (rec *Recorder) placeOf(path string) string {
	root := rec.origin.Workspace
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // without one it is looked for from the working directory, and not found
		return workspace.Resolve(filepath.Join(home, rest))
	}
	if filepath.IsAbs(path) {
		return workspace.Resolve(path)
	}
	if !filepath.IsAbs(root) || strings.HasPrefix(path, "$") {
		return path
	}
	return workspace.Resolve(filepath.Join(workspace.Locate(root), path))
}
