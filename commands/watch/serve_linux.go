package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"wakebook/commands/workspace"
	"wakebook/journal"
	"wakebook/journal/disk"
)

const (
	idleLife    = time.Hour        // a workspace that nobody asks about is let go
	failureRest = 10 * time.Minute // before one that could not be watched is tried again
	reviewEvery = time.Minute      // while questions come, other programs' watches are counted again
	maxQuestion = 16 << 10
)

// server watches the workspaces that it is asked about.
type server struct {
	store string
	tell  func(string)
	quota quota
	room  int // for so many workspaces: each takes an inotify instance, of which a user has few
	wg    sync.WaitGroup

	mu       sync.Mutex
	watched  map[string]*watched // by root
	reviewed time.Time
}

// watched is a workspace that is being watched, is about to be, or is resting after a failure.
type watched struct {
	tree  *tree // nil unless it can answer
	idle  *time.Timer
	asked time.Time
	letGo context.CancelFunc
}

// Serve answers Ask for a store until ctx ends. While another process does so, it stands by.
// tell hears, from any goroutine, why a workspace is not watched.
func Serve(ctx context.Context, j *journal.Journal, tell func(message string)) error {
	if err := j.Create(); err != nil {
		return err
	}
	unlock, err := disk.LockUntil(ctx.Done(), j.LockPath("watch"))
	if errors.Is(err, disk.ErrBusy) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	_ = os.Remove(j.LockPath(socketName)) // a killed process leaves it
	var listener *net.UnixListener
	err = atSocket(j, func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
		return err
	})
	if err != nil {
		return fmt.Errorf("make the socket %s: %w", j.LockPath(socketName), err)
	}
	listener.SetUnlinkOnClose(false) // its address no longer leads to it
	defer os.Remove(j.LockPath(socketName))
	context.AfterFunc(ctx, func() { listener.Close() })

	s := &server{store: workspace.Resolve(j.Path()), tell: tell, watched: map[string]*watched{}, reviewed: time.Now()}
	s.room = int(max(inotifyLimit("max_user_instances", 128)/8, 1))
	for ctx.Err() == nil {
		if conn, err := listener.Accept(); err == nil {
			s.wg.Go(func() { s.converse(ctx, conn) })
		} else if ctx.Err() == nil {
			time.Sleep(patience) // out of descriptors, most likely
		}
	}
	// A goroutine that is stuck on a dead mount must not keep the process alive.
	stopped := make(chan struct{})
	go func() { s.wg.Wait(); close(stopped) }()
	select {
	case <-stopped:
	case <-time.After(2 * time.Second):
	}
	return nil
}

func (s *server) converse(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	// Whatever fails, the asker walks.
	_ = conn.SetDeadline(time.Now().Add(4 * patience))
	message, _ := io.ReadAll(io.LimitReader(conn, maxQuestion))
	q, ok := decodeQuestion(message)
	if !ok || !filepath.IsAbs(q.root) || q.view == "" || q.view != View(q.root) {
		return
	}
	if t := s.find(ctx, q.root); t != nil {
		if answer, ok := t.answer(q); ok {
			_, _ = conn.Write(answer.encode())
		}
	}
}

// find returns the tree of a workspace if it is ready, and otherwise sees to it that it will be.
func (s *server) find(ctx context.Context, root string) *tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.watched[root]
	if time.Since(s.reviewed) > reviewEvery {
		s.reviewed = time.Now()
		s.wg.Go(s.review)
	}
	if w == nil && len(s.watched) >= s.room {
		// The next question takes its place. Workspaces that are in use do not push each other out.
		oldest := slices.MinFunc(slices.Collect(maps.Values(s.watched)), func(a, b *watched) int { return a.asked.Compare(b.asked) })
		if time.Since(oldest.asked) > reviewEvery {
			oldest.letGo()
		}
		return nil
	}
	if w == nil {
		ctx, cancel := context.WithCancel(ctx)
		w = &watched{idle: time.AfterFunc(idleLife, cancel), letGo: cancel}
		s.watched[root] = w
		s.wg.Go(func() {
			defer cancel()
			s.keep(ctx, root, w)
		})
	}
	w.asked = time.Now()
	w.idle.Reset(idleLife)
	return w.tree
}

// review gives every watch back if other programs have come to need more. Workspaces that still fit are watched again when asked about.
func (s *server) review() {
	if s.quota.measure(); s.quota.exceeded() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, w := range s.watched {
			w.letGo()
		}
	}
}

// keep watches a workspace for as long as it can be vouched for. The next question then starts afresh.
func (s *server) keep(ctx context.Context, root string, w *watched) {
	publish := func(t *tree) {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.tree = t
	}
	s.quota.measure()
	err := watchTree(ctx, root, s.store, &s.quota, publish)
	publish(nil)
	if !errors.Is(err, errLostTrack) && ctx.Err() == nil {
		s.tell(fmt.Sprintf("%s is not watched, so its restore points walk it: %v", root, err))
		pause(ctx, failureRest)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w.idle.Stop()
	delete(s.watched, root)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
