package clitest

import (
	"strings"
	"testing"
)

func TestWrongUsage(t *testing.T) {
	r := newRig(t)
	for args, want := range map[string]string{
		"restor":                             `did you mean "restore"`,
		"lgo":                                `did you mean "log"`,
		"rollback":                           `did you mean "restore"`,
		"uninstall":                          `did you mean "init --remove"`,
		"approve 01":                         `did you mean "guard approve"`,
		"team frobnicate":                    "team has push, pull",
		"undo --confrim":                     "did you mean --confirm?",
		"undo -y":                            "did you mean --confirm?",
		"undo --confirm=no":                  "--confirm takes no value",
		"undo main.go":                       "wakebook restore POINT PATH",
		"guard check rm -rf src":             "in quotes or after --",
		"audit":                              "choose a verb: summary",
		"log --nonsense":                     "unknown option --nonsense",
		"log --limit":                        "--limit needs a value",
		"log --limit few":                    "--limit takes a whole number",
		"log --session=":                     "--session needs a value",
		"log --host codex --host=dsh":        "--host is given twice",
		"log --since 01/02/2026":             "a date (2026-09-06)",
		"log --since 1d --until 2d":          "later than",
		"log extra":                          `unexpected argument "extra"`,
		"audit summary --by colour":          "day, rule",
		"audit summary --decision maybe":     "blocked-hard",
		"export --format pdf":                "jsonl",
		"restore":                            "needs POINT",
		"restore latest --confirm --dry-run": "contradict",
		"verify --key nonsense":              "not a public key",
		"guard check":                        "needs a COMMAND",
		"run":                                "needs -- COMMAND",
	} {
		if got := r.exits(2, strings.Fields(args)...); got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s printed %+v, want %q", args, got, want)
		}
		failure := decode[struct {
			Error struct{ Code, Message string }
		}](t, r.exits(2, strings.Fields("--json "+args)...).stdout).Error
		if failure.Code != "USAGE" || !strings.Contains(failure.Message, want) {
			t.Errorf("--json %s gave %+v", args, failure)
		}
	}
	// To a host, exit code 2 would be a denial.
	wantIn(t, r.exits(1, "hook", "unheard-of").stderr, "claude-code")
}

func TestFlagsGoAnywhereAndHelpIsAFileName(t *testing.T) {
	r := newRig(t)
	names := []string{"help", "h", "a,b", " spaced "}
	for _, name := range names {
		r.write(name, "kept")
	}
	r.write("--confirm", "kept")
	point, want := r.snapshot(), r.tree(r.workspace)
	for _, name := range names {
		r.remove(name)
		r.run("restore", point, name, "--confirm")
		r.wantTree(r.workspace, want)
	}
	r.remove("--confirm")
	wantIn(t, r.run("--workspace", r.workspace, "restore", point, "--", "--confirm"), "Would restore", "create")
	if _, back := r.tree(r.workspace)["--confirm"]; back {
		t.Error("a file name after -- was taken for the flag")
	}
	wantIn(t, r.run("restore", point, "--help"), "--any-branch")
	wantIn(t, r.run(), "restore", "Exit codes")
}

func TestRecordedTextStaysText(t *testing.T) {
	r := newRig(t)
	const nasty = "a\x1b[2Jb\u009bc\u202ed\re"
	a := r.agent(nasty)
	a.bash("touch '"+nasty+"'", func() {})
	r.snapshot("--label", nasty)
	for _, args := range [][]string{{"log"}, {"points"}, {"status"}, {"audit", "summary", "--by", "session"}} {
		out := r.run(args...)
		if strings.ContainsAny(out, "\x1b\u009b\u202e\r") || !strings.Contains(out, `a\x1b[2J`) {
			t.Errorf("%v printed %q", args, out)
		}
	}
	if got := r.log("--type", "call.judged")[0].Session; got != nasty {
		t.Errorf("JSON has the session as %q", got)
	}
}

func TestDemo(t *testing.T) {
	r := newRig(t)
	out := r.run("demo")
	wantIn(t, out, "Bearer [redacted]", "blocked-hard", "waived", "create   data/monday.csv", "OK: ", "WAKEBOOK_HOME")
	if events := r.log(); len(events) > 0 {
		t.Errorf("the demo wrote %d events to the user's own store", len(events))
	}
	left := decode[struct{ Store, Workspace string }](t, r.run("demo", "--json"))
	r.env, r.dir = append(r.env, "WAKEBOOK_HOME="+left.Store), left.Workspace
	wantIn(t, r.run("log"), "restore.finished")
}
