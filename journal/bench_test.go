package journal

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"wakebook/events"
)

// auditRows returns a source of events like those of a guard audit import. The
// row's UUID, the call and the command's hash are random, and do not compress.
func auditRows() func() *events.Event {
	rng := rand.New(rand.NewPCG(1, 1))
	commands := []string{"git status --short", "Get-ChildItem -Recurse src", "npm test -- --run", "Remove-Item -LiteralPath build", "go build ./cmd"}
	now := events.Now()
	var previews, folders []string
	for i := range 5000 {
		previews = append(previews, fmt.Sprintf(`%s\module%d\file%d.ts`, commands[i%len(commands)], i%97, i))
		folders = append(folders, fmt.Sprintf(`D:\code\project%d`, i%40))
	}
	return func() *events.Event {
		var random [56]byte
		for i := 0; i < len(random); i += 8 {
			binary.LittleEndian.PutUint64(random[i:], rng.Uint64())
		}
		id := random[32:]
		row := events.CallJudged{
			Decision: events.Allowed, Row: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]),
			Tool: "pwsh-pre-execute", Preview: previews[rng.IntN(len(previews))], CommandHash: random[:32],
			Policy: "2026-08-24.8", Status: "PASS", Risk: "LOW",
		}
		if rng.IntN(5) == 0 {
			row.Decision, row.Findings, row.Status, row.Risk = events.Blocked, []string{"git-reset-hard"}, "REVIEW", "HIGH"
		}
		e := events.New(events.Origin{Workspace: folders[rng.IntN(len(folders))], Host: "dsh", Call: fmt.Sprintf("call_%x", id[16:19])}, row)
		now += events.Time(rng.IntN(5000)) * 1000
		e.Time = now
		return e
	}
}

const million = 1_000_000

// importRows appends as a bulk writer should, closing segments on another core.
func importRows(j *Journal, next func() *events.Event) {
	var b Batch
	var closing sync.WaitGroup
	for i := range million {
		if check(b.Add(next())); b.Size() >= 1<<20 || i == million-1 {
			if must(j.AppendBatch(&b)).Rotated {
				closing.Go(func() { check(j.CloseSegments()) })
			}
			b.Reset()
		}
	}
	closing.Wait()
	check(j.CloseSegments())
}

func BenchmarkImportMillion(b *testing.B) {
	var j *Journal
	for b.Loop() {
		j = must(Open(b.TempDir()))
		importRows(j, auditRows())
	}
	var size int64
	for _, path := range must(filepath.Glob(j.Path("*", "*"))) {
		size += must(os.Stat(path)).Size()
	}
	b.ReportMetric(float64(size)/1e6, "MB")
}

func benchmarkFreshAppend(b *testing.B, j *Journal) {
	for b.Loop() {
		check(child(j.dir, "fresh", 1, j.segmentLimit).Run())
	}
}

func BenchmarkEmpty(b *testing.B) {
	j := must(Open(b.TempDir()))
	b.Run("process alone", func(b *testing.B) {
		for b.Loop() {
			check(child(j.dir, "idle", 0, j.segmentLimit).Run())
		}
	})
	b.Run("process that appends", func(b *testing.B) { benchmarkFreshAppend(b, j) })
}

func BenchmarkMillion(b *testing.B) {
	j := must(Open(b.TempDir()))
	importRows(j, auditRows())
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			var verdict events.Verdict
			n := 0
			check(j.Reader().After(Cursor{}, func(e *events.Event, _ *Record) error {
				if verdict.Read(e) {
					n++
				}
				return nil
			}))
			if n != million {
				b.Fatalf("read %d verdicts", n)
			}
		}
	})
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			wantSound(b, j)
		}
	})
	b.Run("process that appends", func(b *testing.B) { benchmarkFreshAppend(b, j) })
	b.Run("append and seal", func(b *testing.B) {
		for b.Loop() {
			check(j.Append(named("turn")))
			must(j.Seal())
		}
	})
}
