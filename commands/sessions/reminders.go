package sessions

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"wakebook/commands/sessions/vault"
	"wakebook/events"
	"wakebook/receipts/claudecode"
	"wakebook/receipts/transcript"
)

// warnAhead is how long before its host deletes a session that a person hears of it.
const warnAhead = 7 * 24 * time.Hour

// Library sums up the retained files.
type Library struct {
	Files    int   `json:"files"`
	Bytes    int64 `json:"bytes"`
	Due      int   `json:"due"`      // retained for longer than sessions.remindDays
	Orphaned int   `json:"orphaned"` // their workspace no longer has a file at that path
}

// Expiring counts the sessions that their host will soon delete, and of which we have no whole copy.
type Expiring struct {
	Sessions int         `json:"sessions"`
	Soonest  events.Time `json:"soonest,omitempty"`
}

// Reminders returns what a person should know of the whole store. It opens only those logs that are about to expire.
func (m *Manager) Reminders() (l Library, e Expiring, err error) {
	entries, err := m.Retained()
	for _, entry := range entries {
		l.Files, l.Bytes = l.Files+1, l.Bytes+entry.Size
		if days := m.Settings.RemindDays; days > 0 && entry.Time.AddDate(0, 0, days).Before(time.Now()) {
			l.Due++
		}
		if _, err := origin(entry).Stat(); err != nil {
			l.Orphaned++
		}
	}
	for _, site := range m.Sites {
		if site.expires() {
			m.countExpiring(site, &e)
		}
	}
	return l, e, err
}

func (m *Manager) countExpiring(site Site, e *Expiring) {
	var archived map[string]*vault.Copy
	keepsFor, top := claudecode.KeepsFor(site.Dir), site.logFolders[0]
	projects, _ := os.ReadDir(top) // a list of the sessions reports what cannot be read
	for _, project := range projects {
		if !project.IsDir() {
			continue
		}
		logs, _ := os.ReadDir(filepath.Join(top, project.Name()))
		for _, log := range logs {
			id, isLog := strings.CutSuffix(log.Name(), ".jsonl")
			if !isLog {
				continue
			}
			info, err := log.Info()
			if err != nil || !info.Mode().IsRegular() || time.Until(info.ModTime().Add(keepsFor)) > warnAhead {
				continue
			}
			if archived == nil {
				archived = map[string]*vault.Copy{}
				copies, _ := vault.Copies(m.Journal, vault.Archived) // one that cannot be read is no archive
				for _, held := range copies {
					archived[held.Session] = held
				}
			}
			if holds(archived[id], filepath.Base(top)+"/"+project.Name()+"/"+log.Name(), info.Size()) {
				continue
			}
			if head, err := transcript.Identify(filepath.Join(top, project.Name(), log.Name()), []transcript.Format{site.Layout}); err == nil && head.Session == id {
				if at := events.TimeOf(info.ModTime().Add(keepsFor)); e.Sessions == 0 || at < e.Soonest {
					e.Soonest = at
				}
				e.Sessions++
			}
		}
	}
}
