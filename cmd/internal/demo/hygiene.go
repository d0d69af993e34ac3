package demo

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"
)

// hygiene leaves some old litter, and has it quarantined.
func (d *Demo) hygiene() {
	litter, old := []string{"tmp/run-001.log", "average.py.orig"}, time.Now().AddDate(0, 0, -3)
	for _, name := range litter {
		d.write(name, "left over in "+name+"\n")
		d.check(os.Chtimes(d.path(name), old, old))
	}
	d.show("hygiene", "scan")
	var out bytes.Buffer
	var plan struct{ PlanID, Token string }
	d.run(nil, &out, "hygiene", "plan", "--json")
	d.check(json.NewDecoder(&out).Decode(&plan))
	d.show("hygiene", "apply", "--plan", plan.PlanID, "--token", plan.Token, "--confirm")
	for _, name := range litter {
		if _, err := os.Lstat(d.path(name)); !errors.Is(err, fs.ErrNotExist) {
			d.check(errors.New("the demo's hygiene run left " + name))
		}
	}
}
