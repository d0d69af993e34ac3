package hygiene

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"wakebook/commands/points"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// Quarantine is a folder of archived files, as it is on disk now.
type Quarantine struct {
	Path events.Text `json:"path"`
	Amount
}

func (j *Janitor) defaultArchive() string {
	return filepath.Join(workspace.Resolve(j.Keeper.Journal.Path()), points.QuarantineFolder, points.Key(j.Root))
}

// absolute spells out a quarantine that may be given from the workspace.
func (j *Janitor) absolute(archive string) string {
	if filepath.IsAbs(archive) {
		return archive
	}
	return workspace.Abs(j.Root, archive)
}

// quarantines measures the store's quarantine for the workspace and the one that the latest run used, if they hold anything.
func (j *Janitor) quarantines(latest *projections.HygieneRun) []Quarantine {
	all := []Quarantine{}
	if latest == nil {
		return all
	}
	for _, dir := range slices.Compact([]string{j.defaultArchive(), j.absolute(latest.Archive)}) {
		q := Quarantine{Path: events.Text(dir)}
		runs, _ := os.ReadDir(dir) // it may never have been made
		for _, run := range runs {
			// An absolute archiveRoot may hold other things too.
			if id := new(events.ID); id.UnmarshalText([]byte(run.Name())) != nil {
				continue
			}
			_ = filepath.WalkDir(filepath.Join(dir, run.Name()), func(_ string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					if info, err := entry.Info(); err == nil {
						q.add(info.Size())
					}
				}
				return nil // what cannot be read is not counted
			})
		}
		if q.Files > 0 {
			all = append(all, q)
		}
	}
	return all
}
