package blobs

import (
	"errors"
	"fmt"
	"time"

	"wakebook/journal"
	"wakebook/journal/disk"
)

const contentLock = "content"

// Share keeps stored content from being deleted until release is called. Whoever
// opens a Store holds it until that is closed, and until the events that name
// what it found or stored are appended. One process may hold it many times over.
// Where the lock cannot be had, the store is read-only and nothing is deleted.
func Share(j *journal.Journal) (release func()) { return j.Share(contentLock) }

// ShareWithin is Share for a writer, which must have the lock and can only wait so long.
func ShareWithin(j *journal.Journal, wait time.Duration) (release func(), err error) {
	release, err = disk.ShareWithin(j.LockPath(contentLock), wait)
	if errors.Is(err, disk.ErrBusy) {
		err = fmt.Errorf("gc or forget did not release the store within %s", wait.Round(100*time.Millisecond))
	}
	return release, err
}

// Alone calls do once nobody shares the content, and keeps everyone out meanwhile. Hooks wait for it.
func Alone(j *journal.Journal, do func() error) error {
	unlock, err := disk.Lock(j.LockPath(contentLock))
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}
