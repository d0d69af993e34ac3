package watch

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
)

var errQuota = errors.New("it has more files than there are inotify watches to spare; raise fs.inotify.max_user_watches")

// quota keeps the watcher from taking the watches that editors and build tools need. All of a user's programs share one limit.
type quota struct{ used, allowed atomic.Int64 }

// inotifyLimit returns one of the kernel's limits, or else the least that has been its default.
func inotifyLimit(name string, least int64) int64 {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/" + name)
	if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
		return limit
	}
	return least
}

// measure allows half of what other programs are not using. An editor takes
// its watches all at once, so giving some back when it starts would be too late.
func (q *quota) measure() {
	q.allowed.Store(max(inotifyLimit("max_user_watches", 8192)-othersWatches(), 0) / 2)
}

func (q *quota) exceeded() bool { return q.used.Load() > q.allowed.Load() }

func (q *quota) take() bool {
	if q.used.Add(1) > q.allowed.Load() {
		q.used.Add(-1)
		return false
	}
	return true
}

func (q *quota) give(n int) { q.used.Add(-int64(n)) }
