package clitest

import "testing"

func TestOnlyThePreviewedPlanIsCarriedOut(t *testing.T) {
	for _, verb := range []string{"undo", "restore"} {
		t.Run(verb, func(t *testing.T) {
			r := newRig(t)
			r.write("a.txt", "one\n\n\n\nend\n")
			args := []string{verb}
			if point := decode[struct{ Point string }](t, r.run("snapshot", "--json")).Point; verb == "restore" {
				args = append(args, point)
			}
			preview := func() string { return decode[struct{ Plan string }](t, r.run(append(args, "--json")...)).Plan }
			a := r.agent("busy")
			a.put("a.txt", "two\n\n\n\nend\n")
			stale := preview()
			a.put("late.txt", "late\n")
			r.exits(4, append(args, "--confirm", "--plan", stale)...)
			if text := r.read("a.txt") + r.read("late.txt"); text != "two\n\n\n\nend\nlate\n" {
				t.Fatalf("after a refusal the files hold %q", text)
			}

			r.write("a.txt", "two\n\n\n\nmy end\n") // which an undo merges
			r.run(append(args, "--confirm", "--plan", preview())...)
			r.wantThere("late.txt", false)
			wantIn(t, r.read("a.txt"), "one")
		})
	}
}
