package watch

import (
	"testing"
	"time"
)

func TestTheWatcherLeavesInotifyToOthers(t *testing.T) {
	r := newRig(t)
	r.write("file")
	s := &server{tell: func(m string) { t.Error(m) }, room: 1, watched: map[string]*watched{}, reviewed: time.Now()}
	t.Cleanup(s.wg.Wait)
	until := func(what string, holds func() bool) {
		for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
			if time.Since(began) > time.Minute {
				t.Fatal("gave up waiting until ", what)
			}
		}
	}
	until("one is watched", func() bool { return s.find(t.Context(), r.root) != nil })
	limit := inotifyLimit("max_user_watches", 8192)
	if allowed := s.quota.allowed.Load(); allowed > limit/2 {
		t.Errorf("it may take %d watches of %d", allowed, limit)
	}

	s.find(t.Context(), r.outside)
	s.mu.Lock()
	if len(s.watched) != 1 {
		t.Errorf("it has %d workspaces, and room for 1", len(s.watched))
	}
	s.watched[r.root].asked = time.Now().Add(-2 * reviewEvery)
	s.mu.Unlock()
	until("the idle one gives way", func() bool { return s.find(t.Context(), r.outside) != nil })

	s.quota.used.Add(limit) // as if it had taken more than it now may
	s.mu.Lock()
	s.reviewed = time.Time{}
	s.mu.Unlock()
	s.find(t.Context(), r.outside)
	until("the watches are given back", func() bool { return s.quota.used.Load() == limit })
}
