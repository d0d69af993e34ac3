package dsh

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// The files in which the web profile notes its sessions, from the host's folder.
const (
	RegistryFile = "storages/workspace.json"
	CacheFile    = "storages/session_projcache.json"
)

// The versions of those files that are known.
const registryVersion, cacheVersion = 2, 3

// ErrLayout reports a file of the host's that is not laid out as this build expects.
var ErrLayout = errors.New("its layout is not one that this version of wakebook knows")

// members is a JSON object whose values stay as they were written, so that unknown ones survive a change.
type members map[string]json.RawMessage

func (m members) set(key string, value any) {
	m[key], _ = json.Marshal(value) // strings, and what was decoded, always encode
}

// unit is one of the host's storage files.
type unit struct{ top, tables members }

// readUnit returns nil if there is no such file.
func readUnit(path, name string, version int) (*unit, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parseUnit(text, name, version)
}

func parseUnit(text []byte, name string, version int) (*unit, error) {
	var u unit
	var says struct {
		Name    string
		Version int
	}
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &u.top) != nil || json.Unmarshal(u.top["unit"], &says) != nil ||
		says.Name != name || says.Version != version || json.Unmarshal(u.top["tables"], &u.tables) != nil || u.tables == nil {
		return nil, ErrLayout
	}
	return &u, nil
}

func (u *unit) encode() []byte {
	u.top.set("tables", u.tables)
	text, _ := json.MarshalIndent(u.top, "", "  ") // it was decoded
	return append(text, '\n')
}

// Standing is how the registry has one session. The zero value, with an ID, is that of a session that it lacks.
type Standing struct {
	ID        string `json:"id"`
	Archived  bool   `json:"archived,omitempty"`
	Workspace string `json:"workspace,omitempty"` // the registry's ID for it
	Before    string `json:"before,omitempty"`    // the session that follows it there
}

// Registry is the host's list of workspaces and archived sessions. A running host never reads it again, and overwrites it.
type Registry struct {
	*unit
	global     members
	archived   []string
	workspaces map[string]*registered
}

type registered struct {
	members
	sessions []string
}

// ReadRegistry reads the registry. Until the web profile has run there is none, and it returns one that the host will fill in.
func ReadRegistry(home string) (*Registry, error) {
	const fresh = `{"unit":{"name":"workspace","version":2},"global":{"initialized":false,"workspaceIds":[]},"tables":{"workspaces":{}}}`
	path := filepath.Join(home, RegistryFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(fresh)
	} else if err != nil {
		return nil, err
	}
	r, err := parseRegistry(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func parseRegistry(text []byte) (*Registry, error) {
	u, err := parseUnit(text, "workspace", registryVersion)
	if err != nil {
		return nil, err
	}
	r := &Registry{unit: u, workspaces: map[string]*registered{}}
	var rows map[string]members
	if json.Unmarshal(u.top["global"], &r.global) != nil || r.global == nil || json.Unmarshal(u.tables["workspaces"], &rows) != nil {
		return nil, ErrLayout
	}
	if marks := r.global["archivedSessionIds"]; marks != nil && json.Unmarshal(marks, &r.archived) != nil {
		return nil, ErrLayout
	}
	for id, row := range rows {
		r.workspaces[id] = &registered{members: row}
		if json.Unmarshal(row["sessionIds"], &r.workspaces[id].sessions) != nil {
			return nil, ErrLayout
		}
	}
	return r, nil
}

// Standing returns how the registry has a session.
func (r *Registry) Standing(id string) Standing {
	s := Standing{ID: id, Archived: slices.Contains(r.archived, id)}
	for _, key := range slices.Sorted(maps.Keys(r.workspaces)) {
		all := r.workspaces[key].sessions
		if at := slices.Index(all, id); at >= 0 {
			if s.Workspace = key; at+1 < len(all) {
				s.Before = all[at+1]
			}
		}
	}
	return s
}

// Set gives a session that standing, as far as its workspace is still there. One that is in the workspace keeps its place.
func (r *Registry) Set(s Standing) {
	is := func(id string) bool { return id == s.ID }
	if !s.Archived {
		r.archived = slices.DeleteFunc(r.archived, is)
	} else if !slices.Contains(r.archived, s.ID) {
		r.archived = append(r.archived, s.ID)
	}
	for key, w := range r.workspaces {
		switch at := slices.Index(w.sessions, s.Before); {
		case key != s.Workspace:
			w.sessions = slices.DeleteFunc(w.sessions, is)
		case slices.Contains(w.sessions, s.ID):
		case s.Before == "":
			w.sessions = append(w.sessions, s.ID)
		default:
			w.sessions = slices.Insert(w.sessions, max(at, 0), s.ID)
		}
	}
}

// Encode returns the file's new text.
func (r *Registry) Encode() []byte {
	rows := map[string]members{}
	for id, w := range r.workspaces {
		w.set("sessionIds", append([]string{}, w.sessions...))
		rows[id] = w.members
	}
	r.global.set("archivedSessionIds", append([]string{}, r.archived...))
	r.top.set("global", r.global)
	r.tables.set("workspaces", rows)
	return r.encode()
}

// CacheWithout returns the text of the cache of titles without some sessions' rows, or nil if it has none of them.
// The host derives the cache from the logs, so one that cannot be read is left alone.
func CacheWithout(home string, ids []string) []byte {
	u, _ := readUnit(filepath.Join(home, CacheFile), "session_projcache", cacheVersion)
	var rows members
	if u == nil || json.Unmarshal(u.tables["sessions"], &rows) != nil {
		return nil
	}
	had := len(rows)
	for _, id := range ids {
		delete(rows, id)
	}
	if len(rows) == had {
		return nil
	}
	u.tables.set("sessions", rows)
	return u.encode()
}

// Titles returns the titles that the host has cached.
func (Host) Titles(home string) map[string]string {
	var rows map[string]struct {
		Rows struct{ Title struct{ Val string } }
	}
	if u, _ := readUnit(filepath.Join(home, CacheFile), "session_projcache", cacheVersion); u != nil {
		_ = json.Unmarshal(u.tables["sessions"], &rows) // the logs have the titles too
	}
	titles := map[string]string{}
	for id, row := range rows {
		titles[id] = row.Rows.Title.Val
	}
	return titles
}
