package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A past is a store with a history.
type past struct {
	*recording
	oldest, last string // sessions in the first workspace
	events       int
}

// A reading is a verb, and some text that its answer must have. If that is empty, so must the answer be.
type reading struct {
	job, has string
	command
}

func (r reading) play(t *turn) {
	answer := t.time(r.command)
	expect(strings.Contains(answer, r.has) && (r.has != "" || answer == ""), "%s answered without %q: %.500s", r.job, r.has, answer)
}

// historyRow times the verbs that read history, on a long one and on a short one.
func historyRow(b *bench) []result {
	n := b.scaled(1_000_000)
	small, large := b.newPasts(n)
	const short = "a short history"
	var results []result
	job := func(name string) string { return fmt.Sprintf("%s, on %d events", name, n) }
	// What takes seconds is timed once, as it is weighed.
	once := func(choose func(*past) reading) {
		figures := []figure{{Name: wakebook}, {Name: short}}
		for i, p := range []*past{large, small} {
			b.flush()
			t, began := &turn{bench: b, warm: true}, time.Now()
			choose(p).play(t)
			figures[i].Value, figures[i].PeakBytes = time.Since(began).Seconds(), t.peak
		}
		results = append(results, timed(job(choose(large).job), beside(short), verbMemory, figures))
	}
	compare := func(name string, onLarge, onSmall func(*turn)) {
		results = append(results, timed(job(name), beside(short), verbMemory, b.race(5, side{wakebook, "", onLarge}, side{wakebook, short, onSmall})))
	}

	once(func(p *past) reading { return p.read("rebuild", `"events":`) })
	once(func(p *past) reading { return p.read("gc --confirm", `"applied":true`) })
	small.resume()
	large.resume()
	expect(large.events >= n, "the store has %d events, not %d", large.events, n)
	for _, name := range []string{"journal", "projections"} {
		results = append(results, sized(job("Size of the "+name), atMost(0, short),
			figure{Name: wakebook, Value: sizeOf(large.path(name))}, figure{Name: short, Value: sizeOf(small.path(name))}))
	}
	for i, r := range large.lookups() {
		compare(r.job, r.play, small.lookups()[i].play)
	}
	func() {
		ofLarge, ofSmall := large.serve(b), small.serve(b)
		defer ofLarge.stop()
		defer ofSmall.stop()
		compare("The page's status, points, why and timeline", large.browse(ofLarge).play, small.browse(ofSmall).play)
	}()
	for i := range large.passes(b) {
		once(func(p *past) reading { return p.passes(b)[i] })
	}
	exported := decode[struct{ Data struct{ Events int } }](b.run(large.call("log --type export --limit 1"))).Data.Events
	expect(exported >= n, "%d events were exported, not %d", exported, n)
	return results
}

// newPasts records about a thousand events with the hooks, and repeats them for a long history. Each has workspaces of its own.
func (b *bench) newPasts(n int) (small, large *past) {
	small, large = &past{recording: b.newRecording(b.newStore())}, &past{recording: b.newRecording(b.newStore())}
	workspaces, turns, calls := len(small.roots), 4, 9
	if n < 10_000 {
		workspaces, turns, calls = 2, 1, 4
	}
	small.oldest = small.play(workspaces, turns, calls)[0].id
	large.oldest = repeat(small.store, large.store, n, small.home, large.home)
	return small, large
}

// resume records two more sessions, and a question that is still open.
func (p *past) resume() {
	last := p.play(2, 1, 4)[0]
	last.hook("PreToolUse", last.tool("Bash", object{"command": "git push --force origin main"}))
	p.last, p.events = last.id, decode[struct{ Events int }](p.bench.run(p.call("status"))).Events
}

func (p *past) path(name string) string { return filepath.Join(string(p.store), name) }

func (p *past) call(verb string, args ...string) command {
	words := strings.Fields(strings.NewReplacer("OLD", p.oldest, "NEW", p.last, "FILE", historyFile(0), "MIDDLE", fmt.Sprint(p.events/2)).Replace(verb))
	return p.store.call(slices.Concat(words, args, []string{"--json"})...).in(p.roots[0])
}

func (p *past) read(verb, has string, args ...string) reading {
	return reading{"`" + verb + "`", has, p.call(verb, args...)}
}

// lookups lists the verbs whose answers are short.
func (p *past) lookups() []reading {
	file, read, agent := historyFile(0), p.read, &cast{p.recording, p.roots[0], p.last}
	tool := func(name, arguments, has string) reading {
		return reading{"The tool `" + name + "`", has, p.store.call("tool", "call", name, "--session", p.last).in(p.roots[0]).given(arguments)}
	}
	return []reading{
		{"The hook of a read-only call", "", agent.command("PreToolUse", agent.tool("Bash", object{"command": "git status"}))},
		read("status", `"points":`),
		read("status --at MIDDLE", fmt.Sprintf(`"events":%d,`, p.events/2)),
		read("workspaces", `"sessions":`),
		read("log --limit 50", p.last),
		read("log --session OLD", "session.ended"),
		read("log --type session.started --limit 8", p.last),
		read("log --host codex", ""),
		read("log --since 30m --type gc", "gc.finished"),
		read("log --path FILE --limit 5", p.last),
		read("audit summary", "git-force-push"),
		read("audit summary --session OLD", "allowed"),
		read("audit summary --at MIDDLE", "allowed"),
		read("points --limit 50", p.last),
		read("points --session OLD", p.oldest),
		read("points --limit 50 --at MIDDLE", "after-call"),
		read("why FILE --limit 50", p.last),
		read("why . --limit 50", p.last),
		read("why FILE --limit 50 --at MIDDLE", `"attribution":"call"`),
		read("diff --session NEW", "+// "),
		read("undo --session NEW", file),
		read("restore latest", `"applied":false`),
		read("timeline OLD", `"op":"modified"`),
		read("receipts --session OLD", "CLAUDE.md"),
		read("receipts --limit 50", p.last),
		read("sessions list --limit 50", p.last),
		read("sessions show OLD", p.oldest),
		read("guard pending", "git push --force origin main"),
		read("doctor --quick", `"ok":true`),
		tool("workspace_why", `{"path":"`+file+`"}`, p.last),
		tool("workspace_receipts", `{}`, "CLAUDE.md"),
		tool("workspace_guard_audit_summary", `{}`, "git-force-push"),
	}
}

// passes lists the verbs that read all of history.
func (p *past) passes(b *bench) []reading {
	const export = "export --format jsonl"
	settings := filepath.Join(b.scratch, "empty.yaml")
	must(os.WriteFile(settings, nil, 0o600))
	return []reading{
		p.read("log --path never-named", ""),
		p.read("guard replay", `"changes":[]`, "--config", settings),
		p.read("verify", `"ok":true`),
		p.read("backup create", `"events":`),
		{"`" + export + "`", "", p.store.call(strings.Fields(export)...).into(os.DevNull)},
		p.read("forget --session OLD", `"applied":false`),
	}
}

func (p *past) serve(b *bench) *servedPage {
	page := &servedPage{bench: b, store: p.store}
	page.start(func(c command) command { return c })
	return page
}

func (p *past) browse(page *servedPage) pageView {
	here := func(verb, has string, flags object, args ...string) pageRequest {
		return pageRequest{verb, has, object{"workspace": p.roots[0], "flags": flags, "args": args}}
	}
	return page.view("", here("status", `"sealed":`, nil), here("points", p.last, object{"limit": 50}),
		here("why", p.last, object{"limit": 50}, historyFile(0)), here("timeline", `"op":"modified"`, object{"limit": 150}, p.oldest))
}
