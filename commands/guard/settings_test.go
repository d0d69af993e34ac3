package guard

import (
	"strings"
	"testing"

	"wakebook/commands/effects"
	"wakebook/commands/policy"
	"wakebook/events"
)

func TestModes(t *testing.T) {
	const harmless, reviewable, hard = "ls", "git stash clear", "rm /etc/hosts; git stash clear"
	for _, c := range []struct {
		mode, command string
		level         Level
		decision      string
		blocked       bool
	}{
		{policy.ModeAsk, harmless, Pass, events.Allowed, false},
		{policy.ModeAsk, reviewable, Ask, events.ApprovalRequested, false},
		{policy.ModeAsk, hard, Block, events.BlockedHard, true},
		{policy.ModeBlock, harmless, Pass, events.Allowed, false},
		{policy.ModeBlock, reviewable, Block, events.Blocked, false},
		{policy.ModeBlock, hard, Block, events.BlockedHard, true},
		{policy.ModeReport, harmless, Pass, events.Allowed, false},
		{policy.ModeReport, reviewable, Pass, events.Reported, false},
		{policy.ModeReport, hard, Pass, events.Reported, false},
	} {
		w := newWorld(t)
		w.settings.Mode = c.mode
		a := w.assess(effects.Call{Kind: effects.Shell, Command: c.command})
		if v := a.Verdict(w); v.Level != c.level || v.Decision != c.decision || a.Blocked() != c.blocked || (len(v.Findings) == 0) != (c.command == harmless) {
			t.Errorf("%s in mode %s: got %+v, blocked %t", c.command, c.mode, v, a.Blocked())
		}
	}
}

func TestSettings(t *testing.T) {
	for _, c := range []struct {
		change        func(s *policy.Guard)
		command, want string
	}{
		{func(s *policy.Guard) { s.Enabled = false }, "rm -rf /", "pass"},
		{func(s *policy.Guard) { s.WorkspaceRoots = []string{"/srv/app"} }, "echo > /srv/app/a", "pass"},
		{func(s *policy.Guard) { s.WorkspaceRoots = []string{"/srv/app"} }, "echo > /srv/app2/a", outsideWorkspace},
		{func(s *policy.Guard) { s.WorkspaceRoots = []string{"/srv/app"} }, "rm -rf /srv/app/.git", gitDirectory},
		{func(s *policy.Guard) { s.WorkspaceRoots = []string{"/home/dev"} }, "rm ~/.claude/settings.json", hookTamper},
		{func(s *policy.Guard) { s.ProtectedPaths = []string{"data/raw"} }, "rm -rf dat?", protectedPath},
		{func(s *policy.Guard) { s.ProtectedPaths = []string{"/tmp/keep"} }, "rm /tmp/keep/a", protectedPath},
		{func(s *policy.Guard) { s.SensitivePaths = []string{"config/live"} }, "cat config/live/db.yaml", secretRead},
		{func(s *policy.Guard) { s.SensitivePaths = []string{"config/live"} }, "grep -r host config", openSearch},
		{func(s *policy.Guard) { s.SensitivePaths = []string{"config/live"} }, "cp -r config /tmp/c", secretCopy},
		{func(s *policy.Guard) { s.GuardSensitiveData = false }, "cat .env; env; pass show x", "pass"},
		{func(s *policy.Guard) { s.AuditPath = "/home/dev/project/logs/guard.jsonl" }, ": > logs/guard.jsonl", guardTamper},
		{func(s *policy.Guard) { s.AllowExact = []string{"git clean -fd"} }, "git clean -fd\n", "pass"},
		{func(s *policy.Guard) { s.AllowExact = []string{"git clean -fd"} }, "git clean -fdx", "git-clean-force"},
		{func(s *policy.Guard) { s.AllowExact = []string{"rm ~/a"} }, "rm ~/a", outsideWorkspace},
		{func(s *policy.Guard) { s.Strict = true }, `rm -rf "$X"`, "block"},
	} {
		s := defaults()
		c.change(&s)
		if v := check(t, "linux", "bash", c.command, s); !meets(v, c.want, s) {
			t.Errorf("%s with %+v: want %s, got %+v", c.command, s, c.want, v)
		}
	}
}

func TestOnlyListedUnknownToolsFailClosed(t *testing.T) {
	w := newWorld(t)
	w.settings.ToolNames = []string{"deploy", "Read"}
	w.expectCall(effects.Call{Tool: "deploy", Kind: effects.Other}, unsupportedTool)
	w.expectCall(effects.Call{Tool: "browse", Kind: effects.Other}, "pass")
	w.expectCall(effects.Call{Tool: "Read", Kind: effects.Read, Path: "README.md"}, "pass")
	w.expect("rm ../a", outsideWorkspace)
}

func TestGrantIsOfferedOnlyForWorkingFolders(t *testing.T) {
	for command, want := range map[string]string{
		"touch ../lib/src/a.go":     "`wakebook guard grant /home/dev/lib`",
		"touch '../my lib/a.go'":    "`wakebook guard grant '/home/dev/my lib'`",
		"touch ~/.config/tool/conf": "",
		"touch ~/notes.txt":         "",
		"touch /etc/hosts":          "",
	} {
		reason := check(t, "linux", "bash", command, defaults()).Findings[0].Reason
		if !strings.HasSuffix(reason, want) || want == "" && strings.Contains(reason, "grant") {
			t.Errorf("%s: %s", command, reason)
		}
	}
}
