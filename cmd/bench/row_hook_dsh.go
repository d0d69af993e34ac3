package main

import (
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"wakebook/receipts/dsh"
)

//go:embed row_hook_dsh.mjs
var dshDriver []byte

const node = "node"

// dshRow times how long the bundle holds up a read-only call, beside the hook that it starts.
func dshRow(b *bench) []result {
	s, dir := b.newSession(b.newStore()), folder(b.scratch, "bundle")
	files, err := dsh.Bundle(b.programs[wakebook])
	must(err)
	for _, f := range append(files, dsh.BundleFile{Name: "driver.mjs", Content: dshDriver}) {
		must(os.WriteFile(filepath.Join(dir, f.Name), f.Content, 0o600))
	}
	newCall := func(n int) object {
		c := s.newCall("bash", s.reading(n))
		return object{"id": c["tool_use_id"], "name": c["tool_name"], "arguments": c["tool_input"]}
	}
	given := func(c command, input any) command {
		text, err := json.Marshal(input)
		must(err)
		return c.in(s.tree.root).given(string(text))
	}
	const alone, bundled = "the hook alone", "the bundle"
	times := b.race(65,
		side{node, bundled, func(t *turn) {
			c := s.store.call(filepath.Join(dir, "driver.mjs"), filepath.Join(dir, dsh.EntryFile), sessionID)
			c.program = node
			b.flush()
			// The first two calls warm Node.js up, as a running host is.
			t.took = time.Duration(decode[float64](b.run(given(c, []object{newCall(0), newCall(1), newCall(t.round)}))) * float64(time.Second))
		}},
		side{wakebook, alone, func(t *turn) {
			payload := object{"event": "tools/pre-execute", "session": sessionID, "cwd": s.tree.root, "call": newCall(t.round)}
			answer := t.time(given(s.store.call("hook", "dsh"), payload))
			expect(answer == `{"decision":"pass"}`+"\n", "the hook answered %s", answer)
		}})
	s.expectRecorded()
	if !b.has(node) {
		return []result{timed("DeepSeek Harness's hook alone, for want of Node.js", beside(bundled), hookMemory, []figure{times[1], times[0]})}
	}
	times[0].PeakBytes = times[1].PeakBytes
	return []result{timed("Time added to a read-only call by the DeepSeek Harness bundle", atMost(0, alone), hookMemory, times)}
}
