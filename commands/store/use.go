package store

import (
	"errors"
	"io/fs"
	"os"

	"wakebook/journal"
)

// Use is the bytes that a store takes, apart from its projections and caches.
type Use struct {
	Journal int64 `json:"journalBytes"`
	Content int64 `json:"contentBytes"`
	Limit   int64 `json:"maxContentBytes"`
}

// DiskUse adds up the store's files.
func DiskUse(j *journal.Journal) (*Use, error) {
	use := new(Use)
	for dir, total := range map[string]*int64{"journal": &use.Journal, "seals": &use.Journal, "blobs": &use.Content} {
		entries, err := os.ReadDir(j.Path(dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() { // one may have just been merged away
				*total += info.Size()
			}
		}
	}
	return use, nil
}
