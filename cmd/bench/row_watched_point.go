package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// watchedPointRow is nextPointRow with serve running, on the tree and then on one ten times its size.
func watchedPointRow(b *bench) []result {
	tree, s, repo := b.tree(), b.newStore(), b.newShadow()
	server := b.serveWatching(s, tree)
	defer server.stop()
	times := b.race(31, s.nextPoint(b, tree), repo.nextPoint(b, tree))
	idle := server.idleShare(time.Duration(min(b.scale, 1) * float64(10*time.Second)))
	b.report.Inputs = append(b.report.Inputs, "Idle, with the tree watched, serve used "+idle)
	server.stop() // the system may not have watches for both

	large, s := tree.times(b, 10), b.newStore()
	defer b.serveWatching(s, large).stop()
	small := times[0]
	small.Name = "ours on the tree"
	return []result{
		timed("Next point with serve, one file changed", faster(8, git), verbMemory, times),
		timed("The same in ten copies of the tree", atMost(1.5, small.Name), verbMemory, append(b.race(31, s.nextPoint(b, large)), small)),
	}
}

// times returns a tree of n copies of t.
func (t *tree) times(b *bench, n int) *tree {
	large := &tree{root: folder(b.scratch, "large"), files: n * t.files, edits: t.edits}
	for i := range n {
		top := fmt.Sprint("copy", i)
		must(os.CopyFS(large.path(top), os.DirFS(t.root)))
		for _, source := range t.sources {
			large.sources = append(large.sources, top+"/"+source)
		}
	}
	return large
}

// A watchingServer is a running serve.
type watchingServer struct{ *exec.Cmd }

// serveWatching starts serve, and returns once points of the tree use its watcher, where the system has one.
func (b *bench) serveWatching(s store, t *tree) watchingServer {
	s.point(b.run, t)
	c := s.call("serve", "--port", "0", "--json")
	server := watchingServer{exec.CommandContext(b.ctx, b.programs[wakebook], c.args...)}
	server.Env, server.Dir, server.Stderr = slices.Concat(b.env, c.env), b.shared, b.progress
	out, err := server.StdoutPipe()
	must(err)
	must(server.Start())
	err = attempt(func() {
		_, err := bufio.NewReader(out).ReadString('\n')
		must(err)
		patience := 2*time.Second + time.Duration(t.files)*300*time.Microsecond
		for began := time.Now(); runtime.GOOS == "linux" && !s.watchedPoint(b, t); time.Sleep(50 * time.Millisecond) {
			if time.Since(began) > patience {
				b.report.Inputs = append(b.report.Inputs, fmt.Sprintf("A tree of %d files could NOT be watched here, so its points walked", t.files))
				break
			}
		}
		// It has more to do in its first seconds.
		for used := time.Duration(-1); t.files > 1000 && used != server.cpu(); {
			used = server.cpu()
			time.Sleep(1500 * time.Millisecond)
		}
	})
	if err != nil {
		server.stop()
	}
	must(err)
	return server
}

// watchedPoint takes a point, and reports whether it used the watcher.
func (s store) watchedPoint(b *bench, t *tree) bool {
	s.point(b.run, t)
	last := decode[struct{ Data struct{ Watched bool } }](b.run(s.call("log", "--json", "--type", "point.taken", "--limit", "1").in(t.root)))
	return last.Data.Watched
}

func (s watchingServer) stop() { _, _ = s.Process.Kill(), s.Wait() }

// cpu returns how long the server's threads have run, or 0 where the system does not tell.
func (s watchingServer) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.Process.Pid))
	for _, thread := range threads {
		text, _ := os.ReadFile(thread)
		field, _, _ := strings.Cut(string(text), " ")
		ran, _ := strconv.ParseInt(field, 10, 64)
		total += time.Duration(ran)
	}
	return total
}

// idleShare says how much CPU the server uses when left alone for a while.
func (s watchingServer) idleShare(while time.Duration) string {
	time.Sleep(while / 5)
	before := s.cpu()
	if before == 0 {
		return "an amount of CPU that this system does not tell"
	}
	time.Sleep(while)
	return fmt.Sprintf("%.2f ms of CPU in %s", (s.cpu()-before).Seconds()*1e3, while)
}
