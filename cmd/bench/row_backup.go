package main

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	zipProgram   = "zip"
	unzipProgram = "unzip"
)

func backupRow(b *bench) []result {
	logs := b.newLogSet(16 << 10)
	for logs.bytes < int64(b.scaled(1e9)) {
		logs.add(50 + logs.random.IntN(min(b.scaled(40_000), 900)))
	}
	host := folder(b.scratch, "host")
	must(os.Mkdir(filepath.Join(host, "projects"), 0o700))
	must(os.Rename(logs.dir, filepath.Join(host, "projects", "-projects-p")))
	if !b.has(unzipProgram) {
		delete(b.programs, zipProgram)
	}
	// test has unzip check a file, and returns how many logs are in it.
	test := func(run runner, file string) int {
		return strings.Count(run(call(unzipProgram, "-t", file)), ".jsonl ")
	}
	ours, theirs := figure{Name: wakebook}, figure{Name: zipProgram}
	times := b.race(3,
		side{program: wakebook, play: func(t *turn) {
			s := b.newStore()
			create := s.call("backup", "create", "--json") // which reads the file back and verifies it
			create.env = append(create.env, "CLAUDE_CONFIG_DIR="+host)
			got := decode[struct {
				Path         string
				ContentBytes int64
			}](t.time(create))
			expect(got.ContentBytes > logs.bytes, "the backup holds %d bytes, and the logs have %d", got.ContentBytes, logs.bytes)
			if t.warm && b.has(unzipProgram) {
				expect(test(b.run, got.Path) == len(logs.files), "unzip does not find every log in the backup")
			}
			ours.Value = sizeOf(got.Path)
			must(os.RemoveAll(string(s)))
		}},
		side{program: zipProgram, label: "zip and unzip", play: func(t *turn) {
			if t.warm { // the logs are in the cache already, and this side is slow
				return
			}
			file := filepath.Join(folder(b.scratch, "zip"), "backup.zip")
			t.time(call(zipProgram, "-qr", file, "projects").in(host))
			expect(test(t.time, file) == len(logs.files), "unzip does not find every log in zip's file")
			theirs.Value = sizeOf(file)
		}})
	size := amount(float64(logs.bytes), inBytes)
	return []result{
		timed("Back up and verify "+size+" of session logs", faster(2, "zip and unzip"), verbMemory, times),
		sized("Size of that backup", target{Peers: []string{zipProgram}, AtMost: true}, ours, theirs),
	}
}
