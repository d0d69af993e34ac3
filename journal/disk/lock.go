package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrBusy reports a lock that another process holds.
var ErrBusy = errors.New("held by another process")

const unlockRetries = 5

// Unlock releases a lock. The operating system does the same when its holder dies.
type Unlock func()

// Lock waits for the exclusive lock at path.
func Lock(path string) (Unlock, error) { return acquire(path, (*flock.Flock).Lock) }

// Share waits for a shared lock at path.
func Share(path string) (Unlock, error) { return acquire(path, (*flock.Flock).RLock) }

// TryLock takes the exclusive lock at path, or fails with ErrBusy.
func TryLock(path string) (Unlock, error) { return try(path, (*flock.Flock).TryLock) }

func try(path string, take func(*flock.Flock) (bool, error)) (Unlock, error) {
	return acquire(path, func(l *flock.Flock) error {
		ok, err := take(l)
		if err == nil && !ok {
			return ErrBusy
		}
		return err
	})
}

// Held reports whether any process holds the lock at path.
func Held(path string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	unlock, err := TryLock(path)
	if err == nil {
		unlock()
	}
	return errors.Is(err, ErrBusy)
}

// LockWithin is Lock, failing with ErrBusy after the given wait. It queues in
// the kernel and does not poll, so it gets the lock the moment that it is free.
func LockWithin(path string, wait time.Duration) (Unlock, error) {
	return within(path, wait, (*flock.Flock).TryLock, Lock)
}

// ShareWithin is Share, failing with ErrBusy after the given wait.
func ShareWithin(path string, wait time.Duration) (Unlock, error) {
	return within(path, wait, (*flock.Flock).TryRLock, Share)
}

// LockUntil is Lock, failing with ErrBusy once done is closed.
func LockUntil(done <-chan struct{}, path string) (Unlock, error) {
	return queueUntil(done, path, Lock)
}

func within(path string, wait time.Duration, atOnce func(*flock.Flock) (bool, error), queue func(string) (Unlock, error)) (Unlock, error) {
	if unlock, err := try(path, atOnce); !errors.Is(err, ErrBusy) {
		return unlock, err // a free lock is had however short the wait
	}
	return queueUntil(time.After(wait), path, queue)
}

func queueUntil[T any](end <-chan T, path string, queue func(string) (Unlock, error)) (Unlock, error) {
	type result struct {
		unlock Unlock
		err    error
	}
	got, gaveUp := make(chan result), make(chan struct{})
	go func() {
		unlock, err := queue(path)
		select {
		case got <- result{unlock, err}:
		case <-gaveUp:
			if err == nil {
				unlock()
			}
		}
	}()
	select {
	case r := <-got:
		return r.unlock, r.err
	case <-end:
		close(gaveUp)
		return nil, fmt.Errorf("lock %s: %w", path, ErrBusy)
	}
}

func acquire(path string, take func(*flock.Flock) error) (Unlock, error) {
	l := flock.New(path, flock.SetPermissions(FileMode))
	err := take(l)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.Mkdir(filepath.Dir(path), DirMode); err == nil || errors.Is(err, fs.ErrExist) {
			err = take(l)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lock: %w", err)
	}
	return func() {
		// A network file system can fail to unlock. flock then keeps the file
		// open, and this process would wait for its own lock the next time.
		for tries := 0; l.Unlock() != nil && tries < unlockRetries; tries++ {
			time.Sleep(10 * time.Millisecond)
		}
	}, nil
}
