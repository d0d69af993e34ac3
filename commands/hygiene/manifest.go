package hygiene

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"wakebook/events"
	"wakebook/journal/disk"
)

// ManifestFile is the append-only record in the quarantine of what each run did.
const ManifestFile = "manifest.jsonl"

func (r *run) appendManifest(results []Result) error {
	type record struct {
		Timestamp   events.Time `json:"timestamp"`
		RunID       string      `json:"runId"`
		Workspace   events.Text `json:"workspace"`
		Source      events.Text `json:"source"`
		Destination events.Text `json:"destination,omitempty"`
		Size        int64       `json:"size"`
		Hash        string      `json:"hash"`
		Status      string      `json:"status"`
		Code        string      `json:"code,omitempty"`
	}
	if r.archive == nil {
		return nil
	}
	var lines bytes.Buffer
	for i, x := range results {
		if x.Status != events.Kept {
			line := record{events.Now(), r.applied(), events.Text(r.Root), x.RelativePath, x.Destination, x.Size, r.Steps[i].Hash.String(), x.Status, x.Code}
			if err := json.NewEncoder(&lines).Encode(line); err != nil {
				return err
			}
		}
	}
	if info, err := r.archive.Lstat(ManifestFile); err == nil && info.Kind != events.File {
		return errors.New("it is not a regular file")
	}
	f, err := os.OpenFile(filepath.Join(r.archivePath(), ManifestFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, disk.FileMode)
	if err != nil {
		return err
	}
	_, err = f.Write(lines.Bytes())
	return errors.Join(err, f.Sync(), f.Close())
}
