//go:build amd64 || arm64

package clitest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wakebook/events"
	"wakebook/journal"
)

// drills has a drill for each way in which a verb writes.
func drills() map[string]func(*rig) *drill {
	return map[string]func(*rig) *drill{
		"hook-first":       firstHookDrill,
		"hook-before":      beforeCallDrill,
		"hook-after":       afterCallDrill,
		"hook-stop":        stopDrill,
		"hook-rotate":      rotationDrill,
		"run":              runDrill,
		"snapshot":         snapshotDrill,
		"restore":          restoreDrill,
		"restore-to":       restoreElsewhereDrill,
		"undo":             undoDrill,
		"gc":               gcDrill,
		"forget-path":      forgetPathDrill,
		"forget-event":     forgetEventDrill,
		"forget-session":   forgetSessionDrill,
		"import-audit":     importAuditDrill,
		"import-sessions":  importSessionsDrill,
		"rebuild":          rebuildDrill,
		"hygiene-apply":    hygieneApplyDrill,
		"hygiene-restore":  hygieneRestoreDrill,
		"sessions-archive": sessionDrill(".claude", "archive"),
		"sessions-delete":  sessionDrill(".claude", "delete"),
		"sessions-recover": sessionDrill(".claude", "delete", "recover"),
		"dsh-delete":       sessionDrill(".dsh", "delete"),
		"dsh-recover":      sessionDrill(".dsh", "delete", "recover"),
		"retained-restore": retainedRestoreDrill,
		"retained-remove":  retainedRemoveDrill,
		"backup-create":    backupDrill,
		"backup-restore":   backupRestoreDrill,
		"export":           exportDrill,
		"init":             initDrill(),
		"init-remove":      initDrill("--remove"),
		"settings":         settingsDrill,
		"team-pull":        teamPullDrill,
	}
}

func (r *rig) addSettings(yaml string) { r.settings(r.read(r.config) + "\n" + yaml) }

// drop takes out of a state the names that contain any of the parts.
func (s state) drop(parts ...string) {
	maps.DeleteFunc(s, func(name, _ string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	})
}

// pointContent describes what a point restores, or why it does not.
func (r *rig) pointContent(point string) map[string]string {
	to := filepath.Join(r.base, "copy")
	r.remove(to)
	if got := r.feed("", "restore", point, "--to", to, "--confirm"); !exists(to) {
		return map[string]string{"error": fmt.Sprint("exit ", got.code)}
	}
	return r.tree(to)
}

// recorded adds to a state whether the journal has an event of a type.
func (r *rig) recorded(s state, filters ...string) {
	s[fmt.Sprint("events ", filters)] = fmt.Sprint(r.feed("", append([]string{"log", "--json", "--type"}, filters...)...).stdout != "")
}

// changedProject leaves a workspace that has a point, and has changed since.
func (r *rig) changedProject() {
	r.write("steady/file", "steady")
	must(r.t, os.Symlink("steady/file", r.path("link")))
	r.versions("src/data")
}

// neverAbsent fails if a fault made a point say that a file was deleted.
func (r *rig) neverAbsent() error {
	if text := r.feed("", "log", "--json", "--type", "point").stdout; strings.Contains(text, `"deleted"`) {
		return fmt.Errorf("a file that could not be read counts as deleted: %s", text)
	}
	return nil
}

// capturing is a drill whose verb must leave the new version of src/data in the latest point.
func (r *rig) capturing(stdin string, args ...string) *drill {
	return &drill{rig: r, args: args, stdin: stdin, safe: r.neverAbsent, facts: func(s state) {
		s["the latest point"] = r.pointContent("latest")["src/data"]
	}}
}

func (r *rig) payload(event string, fields object) string {
	payload := object{"hook_event_name": event, "session_id": "swept", "cwd": r.workspace}
	maps.Copy(payload, fields)
	return toJSON(payload)
}

func bashCall(command string) object {
	return object{"tool_name": "Bash", "tool_use_id": "swept-call", "tool_input": object{"command": command}}
}

func (r *rig) hooking(event string, fields object, recorded string) *drill {
	return &drill{rig: r, args: []string{"hook", "claude-code"}, stdin: r.payload(event, fields), facts: func(s state) {
		r.recorded(s, recorded, "--session", "swept")
	}}
}

func firstHookDrill(r *rig) *drill {
	r.write("src/data", "data")
	d := r.capturing(r.payload("PreToolUse", bashCall("rm src/data")), "hook", "claude-code")
	d.deferred = regexp.MustCompile(`^sync (home|store|store/journal)$|store/(format|journal/head)\.`) // the hook tries again to make the store
	return d
}

func beforeCallDrill(r *rig) *drill {
	r.changedProject()
	return r.capturing(r.payload("PreToolUse", bashCall("rm src/data")), "hook", "claude-code")
}

func afterCallDrill(r *rig) *drill {
	r.changedProject()
	r.feed(r.payload("PreToolUse", bashCall("make")), "hook", "claude-code")
	r.write("src/data", "made")
	d := r.hooking("PostToolUse", bashCall("make"), "call.finished")
	d.safe = r.neverAbsent
	return d
}

func stopDrill(r *rig) *drill {
	r.agent("swept").put("file", "content")
	return r.hooking("Stop", nil, "turn.ended")
}

func rotationDrill(r *rig) *drill {
	r.snapshot()
	j, err := journal.Open(r.store)
	must(r.t, err)
	for range 5 { // which fill the segment, so that the next append closes it
		must(r.t, j.Append(events.New(events.Origin{}, events.RecordingFailed{Error: strings.Repeat("x", 900<<10)})))
	}
	d := r.hooking("PreToolUse", bashCall("ls"), "call.judged")
	d.deferred = regexp.MustCompile(`\.zst|store/seals|^sync store/journal$`)
	return d
}

func runDrill(r *rig) *drill {
	r.changedProject()
	d := r.capturing("", "run", "--", "sh", "-c", "printf made > src/data")
	d.facts = func(s state) { r.recorded(s, "call.finished") }
	return d
}

func snapshotDrill(r *rig) *drill {
	r.changedProject()
	r.write("large", strings.Repeat(randomText(1, 1000), 1100))
	return r.capturing("", "snapshot")
}

// twoTrees takes a point, and then changes the workspace in every way that a restore tells apart.
func (r *rig) twoTrees(change func(func())) string {
	for _, name := range []string{"edited", "gone/deep/file", "swaps", "swapped/file", "steady"} {
		r.write(name, "first "+name)
	}
	must(r.t, os.Symlink("edited", r.path("link")))
	point := r.snapshot()
	change(func() {
		for _, name := range []string{"gone", "swaps", "swapped", "link"} {
			r.remove(name)
		}
		for _, name := range []string{"edited", "added/file", "swaps/file", "swapped"} {
			r.write(name, "second "+name)
		}
	})
	return point
}

// keepsWhatItReplaces fails if the workspace has changed, and no point has it as it was.
func (d *drill) keepsWhatItReplaces() func() error {
	was := d.tree(d.workspace)
	return func() error {
		if maps.Equal(d.tree(d.workspace), was) {
			return nil
		}
		now := d.tree(d.workspace)
		for _, p := range slices.Backward(decodeLines[struct{ Point string }](d.t, d.run("points", "--json"))) {
			held := d.pointContent(p.Point)
			if len(state(was).differences(now, held)) == 0 {
				return nil
			}
		}
		return fmt.Errorf("no point holds what was replaced: %q", state(was).differences(now))
	}
}

func restoreDrill(r *rig) *drill {
	d := &drill{rig: r, args: []string{"restore", r.twoTrees(func(change func()) { change() }), "--confirm"}, atomic: true}
	d.safe = d.keepsWhatItReplaces()
	return d
}

func restoreElsewhereDrill(r *rig) *drill {
	to := filepath.Join(r.home, "elsewhere")
	r.changedProject()
	return &drill{rig: r, args: []string{"restore", "latest", "--to", to, "--confirm"}, retry: func(again func() result) result {
		r.remove(to)
		return again()
	}}
}

func undoDrill(r *rig) *drill {
	r.write("shared", "one\ntwo\nthree\n")
	r.write("deleted/file", "content")
	r.agent("one").bash("./work.sh", func() { r.remove("deleted"); r.write("made", "made"); r.edit("shared", "one", "ONE") })
	r.edit("shared", "three", "THREE")
	d := &drill{rig: r, args: []string{"undo", "--confirm"}, atomic: true}
	d.safe = d.keepsWhatItReplaces()
	return d
}

// restoresAsBefore fails if a point gives other files than it did, apart from those under a prefix.
func (r *rig) restoresAsBefore(point, except string) func() error {
	want := without(r.pointContent(point), except)
	return func() error {
		if wrong := state(without(r.pointContent(point), except)).differences(want); len(wrong) > 0 {
			return fmt.Errorf("in a point that must stay, %q", wrong)
		}
		return nil
	}
}

func gcDrill(r *rig) *drill {
	r.settings("points: {keepDays: 0, minFreeBytes: 0}")
	r.write("steady", "steady")
	r.write("file", "kept")
	kept := r.snapshot("--label", "keep")
	r.write("file", missed)
	r.snapshot()
	r.write("file", "latest")
	r.snapshot()
	return &drill{rig: r, args: []string{"gc"}, safe: r.restoresAsBefore(kept, "/"), facts: func(s state) {
		s["holders"] = fmt.Sprint(len(r.holders(missed)) > 0)
	}}
}

func (r *rig) forgetting(except string, target ...string) *drill {
	safe := r.restoresAsBefore(r.snapshot(), except)
	return &drill{rig: r, args: append([]string{"forget", "--confirm"}, target...), atomic: true, safe: safe, facts: func(s state) {
		s["holders"] = fmt.Sprint(len(r.holders(missed)) > 0)
	}}
}

func forgetPathDrill(r *rig) *drill {
	r.write("public", "public")
	r.write("private", missed)
	return r.forgetting("private", "--path", "private")
}

func forgetEventDrill(r *rig) *drill {
	r.agent("one").bash("deploy "+missed, func() { r.write("made", "made") })
	return r.forgetting("/", "--event", r.lastVerdict().ID)
}

func forgetSessionDrill(r *rig) *drill {
	r.write("file", "mine")
	r.agent("swept").bash("deploy "+missed, func() { r.write("file", missed) })
	r.write("file", "mine again")
	return r.forgetting("/", "--session", "swept")
}

// asking is a drill whose verb is judged by the answer to a query.
func (r *rig) asking(query string, args ...string) *drill {
	return &drill{rig: r, args: args, facts: func(s state) { s[query] = r.feed("", strings.Fields(query)...).stdout }}
}

func importAuditDrill(r *rig) *drill {
	r.snapshot()
	return r.asking("audit summary --json", "import", "guard-audit", r.auditFile())
}

func importSessionsDrill(r *rig) *drill {
	r.snapshot()
	r.claudeLog("s1").claudeCall("c1", "ls").claudeResult("c1", "").save()
	r.dshLog("s2", object{}).dshCall("d1", "ls", "").save()
	return &drill{rig: r, args: []string{"import", "sessions"}, facts: func(s state) {
		for _, e := range r.log() {
			if e.Session != "" {
				s[fmt.Sprint("event ", e.Type, e.Session, e.Call)] += "|"
			}
		}
	}}
}

func rebuildDrill(r *rig) *drill {
	r.run("import", "guard-audit", r.auditFile())
	r.remove(filepath.Join(r.store, "projections"))
	d := r.asking("audit summary --json", "rebuild")
	ask := d.facts
	d.facts = func(s state) {
		built, _ := filepath.Glob(filepath.Join(r.store, "projections", "*.db"))
		s["built"] = fmt.Sprint(len(built) > 0)
		ask(s)
	}
	return d
}

// tidying returns a drill of hygiene, and a plan that archives one file and deletes another.
func (r *rig) tidying() (*drill, hygienePlan) {
	r.addSettings(`hygiene: {managedRoots: [tmp, scratch], valuePolicy: {discardPatterns: ["tmp/**"], allowDelete: true}}`)
	r.hygieneAged("src/main.py", "tmp/run.log", "scratch/patch-attempt-07.diff")
	r.snapshot()
	was := r.hygieneSources()
	return &drill{rig: r, facts: func(s state) { s.drop("workspace-artifacts") }, safe: func() error {
		now, held := r.hygieneSources(), toJSON(r.tree(r.store))
		for _, name := range []string{"tmp/run.log", "scratch/patch-attempt-07.diff"} {
			if now[name] != was[name] && (now[name] != "" || !strings.Contains(held, "content of "+name)) {
				return fmt.Errorf("%s is lost", name)
			}
		}
		return nil
	}}, r.hygienePlan()
}

func hygieneApplyDrill(r *rig) *drill {
	d, plan := r.tidying()
	d.args = plan.apply("--confirm")
	d.deferred = regexp.MustCompile(`^sync project/(tmp|scratch)$`) // at worst the file is in two places
	d.retry = func(func() result) result { return r.feed("", r.hygienePlan().apply("--confirm")...) }
	return d
}

func hygieneRestoreDrill(r *rig) *drill {
	d, plan := r.tidying()
	d.deferred = regexp.MustCompile(`^sync store/quarantine/.*/(tmp|scratch)$`) // at worst the file is in two places
	d.args = []string{"hygiene", "restore", "--confirm", "--run", decode[hygieneRun](r.t, r.run(plan.apply("--confirm")...)).RunID}
	return d
}

// sessionDrill sweeps the last of the verbs, after the others have run.
func sessionDrill(folder string, verbs ...string) func(*rig) *drill {
	return func(r *rig) *drill {
		faultCases()[folder](r)
		r.write("report.md", "findings")
		r.snapshot()
		whole := r.hostFiles(folder)
		for _, verb := range verbs[:len(verbs)-1] {
			r.act("done", "sessions", verb, "s1")
		}
		facts := func(s state) {
			s.drop(folder)
			s[folder] = r.hostFiles(folder)
			for _, line := range decodeLines[sessionLine](r.t, r.run("sessions", "list", "--json")) {
				s["session "+line.Session] = line.State
			}
		}
		return &drill{rig: r, args: []string{"sessions", verbs[len(verbs)-1], "s1", "--confirm"}, facts: facts, finally: func() error {
			if r.hostFiles(folder) != whole {
				if got := r.feed("", "sessions", "recover", "s1", "--confirm"); r.hostFiles(folder) != whole {
					return fmt.Errorf("the session does not come back: %+v", got)
				}
				if !strings.Contains(r.run("retained", "list"), "report.md") {
					return fmt.Errorf("the session went, and its output was not retained")
				}
			}
			return nil
		}}
	}
}

func (r *rig) retainedReport() string {
	r.claudeLog("s1").save()
	r.write("out/report.md", "findings")
	r.chmod(0o755, "out/report.md")
	r.act("done", "sessions", "delete", "s1")
	r.remove("out")
	return r.wantRetained("out/report.md")["out/report.md"].ID
}

func retainedRestoreDrill(r *rig) *drill {
	return &drill{rig: r, args: []string{"retained", "restore", r.retainedReport(), "--confirm"}}
}

func retainedRemoveDrill(r *rig) *drill {
	return r.asking("retained list --json", "retained", "remove", r.retainedReport(), "--confirm")
}

func backupDrill(r *rig) *drill {
	r.addSettings("backup: {keep: 1}")
	r.claudeLog("s1").save()
	r.snapshot()
	older := r.backUp().Path
	return &drill{rig: r, args: []string{"backup", "create"}, facts: func(s state) {
		s["a new backup"] = fmt.Sprint(slices.ContainsFunc(r.backups(), func(b backupMade) bool { return b.Path != older }))
	}, safe: func() error {
		files, _ := filepath.Glob(filepath.Join(r.store, "backups", "*.zip"))
		for _, file := range files {
			if got := r.feed("", "backup", "verify", file); got.code != 0 {
				return fmt.Errorf("of %s, verify said %+v", file, got)
			}
			if !slices.ContainsFunc(r.unzipped(file), func(z zipped) bool { return strings.HasSuffix(z.name, "s1.jsonl") }) {
				return fmt.Errorf("%s lacks the session", file)
			}
		}
		if len(files) == 0 {
			return fmt.Errorf("no backup is left")
		}
		return nil
	}}
}

func backupRestoreDrill(r *rig) *drill {
	r.claudeLog("s1").save()
	r.snapshot()
	to := filepath.Join(r.home, "restored")
	return &drill{rig: r, args: []string{"backup", "restore", r.backUp().Path, "--to", to, "--confirm"}, facts: func(s state) {
		if s.drop("restored/store"); exists(filepath.Join(to, "store")) {
			cmd := r.command(binary, "verify")
			cmd.Env = append(cmd.Env, "WAKEBOOK_HOME="+filepath.Join(to, "store"))
			s["the restored store"] = fmt.Sprint("verify exits ", r.finish(cmd).code)
		}
	}, retry: func(again func() result) result {
		if exists(filepath.Join(to, "hosts")) {
			r.remove(to)
		}
		return again()
	}}
}

func exportDrill(r *rig) *drill {
	r.agent("one").put("file", "content")
	out := filepath.Join(r.home, "bundle.zip")
	return &drill{rig: r, args: []string{"export", "--with-content", "--out", out}, atomic: true, facts: func(s state) {
		if exists(out) {
			s["bundle.zip"] = fmt.Sprint(decode[struct {
				OK       bool
				Contents int
			}](r.t, r.feed("", "verify", out, "--json").stdout))
		}
	}}
}

func initDrill(flags ...string) func(*rig) *drill {
	return func(r *rig) *drill {
		r.env = append(r.env, "PATH="+filepath.Join(r.home, "bin"))
		r.write(filepath.Join(r.home, ".claude", "settings.json"), `{"model": "mine"}`+"\n")
		r.write(filepath.Join(r.home, ".codex", "config.toml"), `model = "mine"`+"\n")
		if len(flags) > 0 {
			r.run("init")
		}
		d := &drill{rig: r, args: append([]string{"init"}, flags...), facts: func(s state) { s.drop(".before-wakebook") }}
		d.safe = func() error {
			s := d.state()
			for _, name := range []string{".claude/settings.json", ".codex/config.toml"} {
				if s[name] != d.before[name] && s[name] != d.after[name] {
					return fmt.Errorf("%s is %q", name, s[name])
				}
			}
			return nil
		}
		return d
	}
}

func settingsDrill(r *rig) *drill {
	r.addSettings("# mine\nbackup: {keep: 2}\n")
	r.snapshot()
	return &drill{rig: r, args: []string{"settings", "set", "points.keepDays", "9"}, atomic: true}
}

func teamPullDrill(r *rig) *drill {
	team := scratchTeam(r.t, 1, "")
	alice := team.member("alice")
	r.addSettings(fmt.Sprintf("team: {server: %q, machine: reader}", team.urls))
	alice.judge(3)
	alice.push()
	r.run("team", "pull")
	alice.judge(3)
	alice.push()
	d := r.asking("log --json --machine alice", "team", "pull")
	d.finally = func() error {
		if got := (&member{rig: r}).mirrorOf("alice").feed("", "verify"); got.code != 0 {
			return fmt.Errorf("of the mirror, verify said %+v", got)
		}
		return nil
	}
	return d
}
