package effects

import (
	"slices"
	"testing"
)

func TestProgramsThatWaitForTypedCommands(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"bash", "cd x && exec zsh -i", "sudo -i", "python3", "python3 -i x.py", "python -m pdb x.py", "node", "pwsh", "cmd",
			"ssh prod", "psql -U me shop", "redis-cli -h db", "sqlite3 a.db",
		},
		false: {
			"bash x.sh", "bash -c ls", "bash <<E\nls\nE", "echo 1 | python3", "python3 --version", "python3 -m pytest", "npm run dev", "perl -i -pe s/a/b/ x",
			"ssh prod ls", "ssh -N -L 1:a:2 prod", "psql -c 'select 1'", "psql < x.sql", "redis-cli ping", "sqlite3 a.db .tables",
		},
	} {
		for _, command := range commands {
			for _, typed := range []bool{false, true} {
				result := Analyze(Call{Kind: Shell, Command: command, Typed: typed}, Env{Dir: "/work", Home: "/home/dev"})
				if got := slices.ContainsFunc(result.Effects, func(e *Effect) bool { return e.Act == Typed }); got != (want && typed) {
					t.Errorf("%q, with a terminal %t: waits %t", command, typed, got)
				}
			}
		}
	}
}
