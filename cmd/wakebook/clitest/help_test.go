package clitest

import (
	"regexp"
	"strings"
	"testing"
)

// The help groups the verbs by hand, so a new one could be left out.
func TestHelpListsEveryVerb(t *testing.T) {
	r := newRig(t)
	help := r.run("--help")
	_, all, _ := strings.Cut(decode[struct{ Error struct{ Message string } }](t, r.exits(2, "--json").stdout).Error.Message, "choose a verb: ")
	for verb := range strings.SplitSeq(all, ", ") {
		if !regexp.MustCompile(`(?m)^   ` + verb + ` +\w`).MatchString(help) {
			t.Errorf("the help does not list %q", verb)
		}
	}
	if own := r.run("restore", "--help"); !regexp.MustCompile(`--exclude PATH +leave PATH as it is \(may be repeated\)`).MatchString(own) {
		t.Errorf("the help of restore is:\n%s", own)
	}
}

func TestErrorsSayWhatToDoNext(t *testing.T) {
	r := newRig(t)
	wantIn(t, r.exits(0, "verify").stderr, "there is no store in "+r.store)
	wantIn(t, r.exits(1, "restore", "latest").stderr, `"wakebook snapshot" takes one`)
	r.write("src/main.go", "package main\n")
	r.snapshot()
	for _, c := range []struct {
		code       int
		args, want string
	}{
		{1, "restore 10m", "its history begins at"},
		{1, "restore src/main.go", `"wakebook restore POINT src/main.go"`},
		{1, "diff src/main.go", "--path src/main.go"},
		{0, "diff latest", "no differences"},
		{1, "verify absent.zip", "there is no file or folder absent.zip"},
		{1, "guard approve 01", "wakebook guard pending"},
		{0, "guard grant ../absent", "not there yet"},
		{0, "log --host claude", "claude-code, codex, dsh and run"},
		{0, "log --type judged", "such as call.judged"},
		{1, "settings show guard.mod", `no key or section "guard.mod"`},
		{127, "run absent-program", `no program "absent-program" on the PATH`},
	} {
		wantIn(t, r.exits(c.code, strings.Fields(c.args)...).stderr, c.want)
	}
	wantIn(t, r.exits(127, "run", "--", "echo one").stderr, "run starts no shell")
	if shown := decode[struct{ Defaults object }](t, r.run("settings", "show", "guard.mode", "--json")).Defaults; toJSON(shown) != `{"guard.mode":"ask"}` {
		t.Errorf("one key's defaults are %v", shown)
	}
}
