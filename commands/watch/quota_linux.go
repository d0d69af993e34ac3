package watch

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
)

var errQuota = errors.New("it has more files than there are inotify watches to spare; raise fs.inotify.max_user_watches")

// quota keeps the watcher from taking the watches that editors and build tools need. All of a user's programs share one limit.
type quota struct{ used, allowed atomic.Int64 }

// measure allows what other programs are not using, less a reserve.
func (q *quota) measure() {
	const reserve = 32 << 10
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		limit = 8192 // the least that kernels have had as their default
	}
	q.allowed.Store(limit - min(limit/2, reserve) - othersWatches())
}

func (q *quota) take() bool {
	if q.used.Add(1) > q.allowed.Load() {
		q.used.Add(-1)
		return false
	}
	return true
}

func (q *quota) give(n int) { q.used.Add(-int64(n)) }

// othersWatches counts the watches of the processes that this user may inspect.
func othersWatches() (n int64) {
	self := "/proc/" + strconv.Itoa(os.Getpid()) + "/"
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == "anon_inode:inotify" && !strings.HasPrefix(link, self) {
			about, _ := os.ReadFile(strings.Replace(link, "/fd/", "/fdinfo/", 1))
			n += int64(bytes.Count(about, []byte("inotify wd:")))
		}
	}
	return n
}
