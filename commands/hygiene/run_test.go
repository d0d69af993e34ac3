package hygiene

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"wakebook/commands/workspace"
	"wakebook/events"
)

// everyEffect sets things so that a run archives one file, deletes one and moves one.
func (s scene) everyEffect() {
	v := &s.Settings.Hygiene.Value
	v.AllowDelete, v.Discard.Names, v.Organization.FileRoot = true, []string{"*.tmp"}, "sorted"
}

// TestKilledChild is the process that TestKillAtEveryStep kills. It says when it has reached the chosen step, and waits there.
func TestKilledChild(t *testing.T) {
	base, restores := os.Getenv("HYGIENE_TEST_BASE"), os.Getenv("HYGIENE_TEST_RUN")
	if base == "" {
		t.Skip("only TestKillAtEveryStep runs this")
	}
	left, err := strconv.Atoi(os.Getenv("HYGIENE_TEST_STEP"))
	must(t, err)
	s := openScene(t, base)
	s.everyEffect()
	s.crash = func(step string) {
		if left--; left < 0 {
			fmt.Println("reached", step)
			_, _ = os.Stdin.Read(make([]byte, 1))
		}
	}
	if restores == "" {
		s.tidy()
	} else {
		_, err = s.Restore(restores, true)
		must(t, err)
	}
}

func TestKillAtEveryStep(t *testing.T) {
	for _, restoring := range []bool{false, true} {
		step := 0
		for killed := true; killed; step++ {
			s := newScene(t, "a.log", "tmp/b.tmp", "reports/final/c.txt", "main.go")
			s.everyEffect()
			before, id := s.files(), ""
			if restoring {
				id = s.tidy().ID
			}
			child := exec.Command(os.Args[0], "-test.run=^TestKilledChild$")
			child.Env = append(os.Environ(), "HYGIENE_TEST_BASE="+filepath.Dir(s.Root), "HYGIENE_TEST_RUN="+id, fmt.Sprint("HYGIENE_TEST_STEP=", step))
			_, err := child.StdinPipe()
			must(t, err)
			out, err := child.StdoutPipe()
			must(t, errors.Join(err, child.Start()))
			line, _ := bufio.NewReader(out).ReadString('\n')
			if killed = strings.HasPrefix(line, "reached"); killed {
				must(t, child.Process.Kill())
			}
			if err := child.Wait(); !killed {
				must(t, err)
			}
			status, err := s.Status()
			if must(t, err); !restoring && status.LatestRun != nil {
				id = status.LatestRun.ID.String()
			}
			if id != "" {
				run, err := s.Restore(id, true)
				if must(t, err); run.Failed > 0 {
					t.Fatalf("%s: %+v", line, run.Results)
				}
			}
			s.wantFiles(before)
			if status, _ = s.Status(); status.Quarantined != (Amount{}) {
				t.Errorf("%s: the quarantine is said to hold %+v", line, status.Quarantined)
			}
		}
		if step < 10 {
			t.Errorf("only %d steps were tried", step)
		}
	}
}

func TestAFileWrittenDuringARunStays(t *testing.T) {
	s := newScene(t, "a.log")
	s.crash = func(step string) {
		if step == "placed" {
			s.write("a.log", "newer")
		}
	}
	if run := s.tidy(); run.Results[0].Code != SourceChanged || !strings.HasSuffix(s.files()["a.log"], " newer") {
		t.Errorf("%+v left %q", run.Results, s.files())
	}
}

func TestDeletingWhatNoPointCanHoldQuarantinesIt(t *testing.T) {
	s := newScene(t, "big.tmp")
	s.everyEffect()
	s.Keeper.Limits.MaxFileBytes = 4
	before, run := s.files(), s.tidy()
	if run.Results[0].Status != events.Archived {
		t.Errorf("%+v", run.Results)
	}
	_, err := s.Restore(run.ID, true)
	must(t, err)
	s.wantFiles(before)
}

func TestQuarantineOnAnotherFileSystem(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a second file system at hand, in /dev/shm")
	}
	other, err := os.MkdirTemp("/dev/shm", "wakebook-") //nolint:usetesting // it must be there
	if err != nil {
		t.Skip(err)
	}
	defer os.RemoveAll(other)
	s := newScene(t, "tmp/a.log")
	s.Settings.Hygiene.ArchiveRoot = other
	before, run := s.files(), s.tidy()
	if content, err := os.ReadFile(filepath.Join(other, run.ID, "tmp", "a.log")); err != nil || string(content) != "content of tmp/a.log" {
		t.Fatalf("the quarantine holds %q: %v", content, err)
	}
	_, err = s.Restore(run.ID, true)
	must(t, err)
	s.wantFiles(before)
}

func TestOrganizingOverwritesNothingAndSettles(t *testing.T) {
	s := newScene(t, "reports/a.txt", "reports/kept-a.txt")
	s.Settings.Hygiene.Value.Organization.NamingTemplate = "kept-{name}"
	for range 2 {
		s.tidy()
		if got := slices.Sorted(maps.Keys(s.files())); !slices.Equal(got, []string{"reports/kept-a-2.txt", "reports/kept-a.txt"}) {
			t.Fatalf("%q", got)
		}
	}
}

func TestNoSettingsOrDecisionsChangeAProtectedFile(t *testing.T) {
	protected := []string{
		"src/main.go", "src/data.csv", "tool.py", "README.md", "docs/a.txt", "tests/fixtures/a.log", ".env", "tmp/.env.local", "tmp/key.pem",
		"tmp/credentials.json", "tmp/go.sum", "node_modules/a/b.log", "tmp/kept/a.log", "tmp/a.mine", "tmp/tracked.log", "sub/tracked.log", IgnoreFile,
	}
	loose := []string{"a.log", "tmp/b.txt", "src/main.go.orig", "notes.txt", ".cache/c.tmp", "reports/final/d.txt", "sub/e.log"}
	all, actions := slices.Concat(protected, loose), 0
	for seed := range uint64(40) {
		rnd := rand.New(rand.NewPCG(seed, 5))
		flip := func() bool { return rnd.IntN(2) == 0 }
		some := func(items ...string) []string { return slices.DeleteFunc(items, func(string) bool { return flip() }) }
		s := newScene(t, all...)
		s.write(IgnoreFile, "tmp/kept/\n")
		for dir, file := range map[string]string{".": "tmp/tracked.log", "sub": "tracked.log"} {
			for _, args := range [][]string{{"init", "-q"}, {"add", "-f", file}} {
				if err := exec.Command("git", append([]string{"-C", workspace.Abs(s.Root, dir)}, args...)...).Run(); err != nil {
					t.Skip("git:", err)
				}
			}
		}
		h := &s.Settings.Hygiene
		h.ProtectedExtensions, h.ManagedRoots = []string{".mine"}, some(".", "src", "tmp", ".git", "node_modules", "tests/fixtures", "tmp/kept", "sub")
		h.AllowHiddenCandidates, h.AutonomousMode, h.AutoArchive, h.MinAgeHours = flip(), flip(), flip(), float64(rnd.IntN(2))
		v := &h.Value
		v.AllowDelete, v.DefaultAction, v.Organization.MoveFiles, v.Organization.FileRoot = flip(), Actions[rnd.IntN(4)], flip(), strings.Join(some("sorted"), "")
		v.Discard.Patterns, v.Discard.Names, v.Discard.Extensions = some("**", "src/**", ".git/**"), some(".env", "go.sum"), some(".log", ".pem", ".go")
		v.RetainThreshold, v.ArchiveThreshold, v.DeleteThreshold = 100, float64(rnd.IntN(100)), float64(rnd.IntN(100))
		before := s.files()
		for range 8 {
			decided := map[string]string{all[rnd.IntN(len(all))]: Actions[rnd.IntN(4)]}
			plan, err := s.Plan(Selection{Actions: some(slices.Clone(Actions[:])...), Decisions: decided})
			if err != nil && codeOf(err) == InvalidDecision {
				continue
			}
			must(t, err)
			run, err := s.Apply(Apply{Plan: plan.ID, Token: plan.Token, Confirm: true, Organize: flip()})
			must(t, err)
			actions += len(run.Results)
		}
		_, err := s.Maintain()
		must(t, err)
		after := s.files()
		for name, was := range before {
			if !slices.Contains(loose, name) && after[name] != was {
				t.Fatalf("seed %d changed %s under %+v", seed, name, *h)
			}
		}
	}
	if actions < 100 {
		t.Errorf("only %d actions were taken", actions)
	}
}

func TestWhatMaintenanceMayDo(t *testing.T) {
	for _, c := range []struct {
		autonomous, archive, allowDelete, move bool
		want                                   string
	}{
		{false, false, true, true, ""},
		{false, true, true, true, "a.log archived, b.tmp archived"},
		{true, false, false, false, "a.log archived"},
		{true, false, true, false, "a.log archived, b.tmp deleted"},
		{true, false, false, true, "a.log archived, c-draft.txt moved"},
	} {
		s := newScene(t, "a.log", "b.tmp", "c-draft.txt")
		s.everyEffect()
		h := &s.Settings.Hygiene
		h.AutonomousMode, h.AutoArchive, h.Value.AllowDelete, h.Value.Organization.MoveFiles = c.autonomous, c.archive, c.allowDelete, c.move
		run, err := s.Maintain()
		var got []string
		if must(t, err); run != nil {
			for _, r := range run.Results {
				got = append(got, string(r.RelativePath)+" "+r.Status)
			}
		}
		if strings.Join(got, ", ") != c.want || HasCatalog(s.Root, h.Catalog()) {
			t.Errorf("%+v: %q, or it made a catalog", c, got)
		}
	}
}

func TestRecoveryLeavesStepsThatWereNeverTried(t *testing.T) {
	s := newScene(t, "a.log", "b.tmp")
	s.everyEffect()
	plan, err := s.Plan(Selection{Actions: Actions[:]})
	must(t, err)
	s.write("b.tmp", "edited")
	s.crash = func(step string) {
		if step == "done" {
			runtime.Goexit()
		}
	}
	var wg sync.WaitGroup
	wg.Go(func() { _, _ = s.Apply(Apply{Plan: plan.ID, Token: plan.Token, Confirm: true}) })
	wg.Wait()
	s.crash = nil
	_, err = s.Scan()
	must(t, err)
	if status, _ := s.Status(); !maps.Equal(status.LatestRun.Counts, map[string]int{events.Archived: 1, events.NotPossible: 1}) {
		t.Errorf("the run is recorded as %+v", status.LatestRun)
	}
}

func TestALaterTurnTakesOverTheWait(t *testing.T) {
	first := newScene(t)
	second := openScene(t, filepath.Dir(first.Root))
	first.Settings.Hygiene.IdleSeconds, second.Settings.Hygiene.IdleSeconds = 2, 0
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		if idle, err := first.AwaitIdle(); idle || err != nil {
			t.Errorf("the first wait gave %v, %v", idle, err)
		}
	})
	for err := os.ErrNotExist; err != nil && !t.Failed(); time.Sleep(time.Millisecond) {
		_, err = os.Stat(first.cachePath(".idle"))
	}
	if idle, err := second.AwaitIdle(); !idle {
		t.Errorf("the second wait gave %v, %v", idle, err)
	}
}
