package guardaudit

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// written is a row in the plugin's field names and order.
type written struct {
	ID             string   `json:"id"`
	Time           string   `json:"ts,omitempty"`
	Op             string   `json:"op"`
	CallID         string   `json:"callId"`
	Decision       string   `json:"decision"`
	Status         string   `json:"status"`
	Risk           string   `json:"risk"`
	PolicyVersion  string   `json:"policyVersion"`
	Cwd            string   `json:"cwd"`
	CommandSHA256  string   `json:"commandSha256"`
	CommandPreview string   `json:"commandPreview"`
	Targets        []string `json:"targets"`
	Findings       []string `json:"findingIds"`
	Command        string   `json:"command,omitempty"`
}

// RowID returns an event's ID in the form of a row's.
func RowID(id [16]byte) string {
	h := hex.EncodeToString(id[:])
	return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
}

// Append adds row to the file at path in one write, so that processes can share
// the file. It creates the file and its folders for the user alone, and refuses
// anything but a regular file: the path may be in a workspace, where an agent
// could put a link. The row is written as given, so redact it first. The file
// is a copy of the journal's record and is not synced.
func Append(path string, row Row) error {
	if err := appendRow(path, row); err != nil {
		return fmt.Errorf("append to guard audit: %w", err)
	}
	return nil
}

func appendRow(path string, row Row) error {
	out := written{
		ID: row.ID, Op: row.Op, CallID: row.CallID, Decision: row.Decision, Status: row.Status, Risk: row.Risk,
		PolicyVersion: row.PolicyVersion, Cwd: row.Cwd, CommandSHA256: row.CommandSHA256, CommandPreview: row.CommandPreview,
		Command: row.Command,
		// Readers take null for a malformed array.
		Targets: append([]string{}, row.Targets...), Findings: append([]string{}, row.Findings...),
	}
	if !row.Time.IsZero() {
		out.Time = row.Time.UTC().Format("2006-01-02T15:04:05.000Z")
	}
	f, size, err := openToAppend(path)
	if err != nil {
		return err
	}
	var line bytes.Buffer
	// A last line that was cut off must not take this one with it.
	var last [1]byte
	if n, _ := f.ReadAt(last[:], size-1); n == 1 && last[0] != '\n' {
		line.WriteByte('\n')
	}
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err = encoder.Encode(out); err == nil {
		_, err = f.Write(line.Bytes())
	}
	return errors.Join(err, f.Close())
}

func openToAppend(path string) (f *os.File, size int64, err error) {
	const access = os.O_RDWR | os.O_APPEND
	named, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, 0, err
		}
		if f, err := os.OpenFile(path, access|os.O_CREATE|os.O_EXCL, 0o600); !errors.Is(err, fs.ErrExist) {
			return f, 0, err
		}
		named, err = os.Lstat(path) // another process made it first
	}
	if err != nil {
		return nil, 0, err
	}
	if !named.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is a link, folder, pipe or device, not a regular file", path)
	}
	if f, err = os.OpenFile(path, access, 0); err != nil {
		return nil, 0, err
	}
	opened, err := f.Stat()
	if err != nil || !os.SameFile(named, opened) {
		f.Close()
		return nil, 0, fmt.Errorf("%s was replaced while it was being opened", path)
	}
	return f, opened.Size(), nil
}
