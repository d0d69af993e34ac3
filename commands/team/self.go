package team

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/journal/disk"
)

// fileFormat is the version of the JSON files in the store's team folder.
const fileFormat = 1

// load reads one of those files, and leaves v as it is if there is none.
func load(path string, v any) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var version struct{ Format int }
	if err := json.Unmarshal(text, &version); err == nil && version.Format > fileFormat {
		return fmt.Errorf("%s was %w; upgrade wakebook", path, journal.ErrNewerFormat)
	}
	if err := json.Unmarshal(text, v); err != nil {
		return fail(CodeDamaged, `remove it, and run "wakebook team pull --all" if it belongs to a mirror`, "%s is damaged: %v", path, err)
	}
	return nil
}

func save(path string, v any) error {
	text, err := json.Marshal(v)
	if err == nil {
		err = disk.MakeDir(filepath.Dir(path))
	}
	if err != nil {
		return err
	}
	return disk.Replace(path, disk.Bytes(append(text, '\n')))
}

// membership is the name and server with which this store last pushed.
type membership struct {
	Format  int    `json:"format"`
	Machine string `json:"machine"`
	Server  string `json:"server"`
}

func membershipOf(j *journal.Journal) (m membership, err error) {
	err = load(j.Path("team", "self.json"), &m)
	return m, err
}

// PushedTo returns the server to which the journal was last pushed, if any.
func PushedTo(j *journal.Journal) string {
	m, _ := membershipOf(j)
	return m.Server
}

func join(j *journal.Journal, machine, server string) error {
	if err := j.Append(events.New(events.Origin{}, events.TeamJoined{Machine: machine, Server: server})); err != nil {
		return err
	}
	return save(j.Path("team", "self.json"), membership{fileFormat, machine, server})
}

// Name returns this machine's name: the one that is set, else the one that it has pushed under, else its host name.
func Name(j *journal.Journal, s policy.Team) (string, error) {
	if s.Machine != "" {
		return policy.MachineName(s.Machine)
	}
	if m, err := membershipOf(j); err != nil || m.Machine != "" {
		return m.Machine, err
	}
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	name, err := policy.MachineName(host)
	if err != nil {
		return "", fail(CodeBadSettings, "set team.machine", "the host name will not do: %v", err)
	}
	return name, nil
}
