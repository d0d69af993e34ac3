package backup

import (
	"errors"
	"os"
	"time"

	"wakebook/commands/policy"
	"wakebook/journal"
	"wakebook/journal/disk"
)

const (
	// retryAfter is the longest wait after an automatic backup that failed or was killed.
	retryAfter = time.Hour
	// lastWords is how long a host gets to finish its log, after it has said that it is shutting down.
	lastWords = time.Second
	// gather lets the other sessions of a host that is shutting down end too.
	gather = 500 * time.Millisecond
)

// A stamp is a time kept in the cache. It spares a hook from looking at the
// backups' folder, which may be on a network. Without it a process is started that does look.
type stamp string

const (
	madeStamp  stamp = "backup-made"
	triedStamp stamp = "backup-tried"
)

func (s stamp) set(j *journal.Journal, at time.Time) {
	_ = disk.ReplaceCache(j.Path("cache", string(s)), disk.Bytes([]byte(at.Format(time.RFC3339Nano)))) // the next process looks for itself
}

// get returns the zero time for a stamp that is missing, or that lies ahead because the clock has been set back.
func (s stamp) get(j *journal.Journal, now time.Time) time.Time {
	text, _ := os.ReadFile(j.Path("cache", string(s)))
	if at, err := time.Parse(time.RFC3339Nano, string(text)); err == nil && !at.After(now) {
		return at
	}
	return time.Time{}
}

// NextDue returns when to run a Create with the trigger Interval: now if one is
// due, and the zero time if there is no interval. It reads two small files of the store.
func NextDue(j *journal.Journal, s policy.Backup, now time.Time) time.Time {
	if s.Interval == 0 {
		return time.Time{}
	}
	due := now
	for _, at := range []time.Time{madeStamp.get(j, now).Add(s.Interval), triedStamp.get(j, now).Add(min(s.Interval, retryAfter))} {
		if at.After(due) {
			due = at
		}
	}
	return due
}

// Due reports whether to run a Create with the trigger Interval now.
func Due(j *journal.Journal, s policy.Backup) bool {
	now := time.Now()
	return NextDue(j, s, now).Equal(now)
}

// takeTurn waits until no other backup of the store is being made. It returns no lock if there is nothing to do.
func (c Create) takeTurn(j *journal.Journal, dir string) (disk.Unlock, error) {
	if c.Trigger == Interval && !Due(j, c.Settings) {
		return nil, nil
	}
	if err := j.Create(); err != nil {
		return nil, err
	}
	switch c.Trigger {
	case Interval:
		unlock, err := tryLock(j.LockPath(lockName))
		if unlock == nil {
			return nil, err
		}
		if at := latest(j, dir); time.Since(at) < c.Settings.Interval {
			madeStamp.set(j, at)
			unlock()
			return nil, nil
		}
		triedStamp.set(j, time.Now())
		return unlock, nil
	case Shutdown:
		// One backup serves all the sessions that end before it begins.
		leave, err := tryLock(j.LockPath(lockName + ".next"))
		if leave == nil {
			return nil, err
		}
		defer time.Sleep(lastWords)
		defer leave()
		time.Sleep(gather)
	}
	return disk.Lock(j.LockPath(lockName))
}

func tryLock(path string) (disk.Unlock, error) {
	unlock, err := disk.TryLock(path)
	if errors.Is(err, disk.ErrBusy) {
		return nil, nil
	}
	return unlock, err
}

// latest returns when this store's newest backup in dir was made, or the zero time.
func latest(j *journal.Journal, dir string) time.Time {
	found, _ := scan(dir) // the backup that is then tried says what is wrong
	tag, now := identify(j).tag, time.Now()
	for _, n := range found {
		if n.tag == tag && !n.at.After(now) {
			return n.at
		}
	}
	return time.Time{}
}
