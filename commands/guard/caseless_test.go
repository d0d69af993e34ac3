package guard

import "testing"

// On macOS each of these reaches the file of the usual spelling, or makes one that is read in its place.
func TestAnotherCaseIsTheSamePathOnMacOS(t *testing.T) {
	w := newWorld(t)
	w.place.Env.Caseless = true
	w.person("../store/journal/head", "")
	w.person(".git/HEAD", "")
	w.person(".claude/notes.md", "")
	w.expect("echo {} > .claude/Settings.local.json", hookTamper)
	w.expect("echo > .WAKEBOOK.yaml", guardTamper)
	w.expect("rm -rf ../Store/*", guardTamper)
	w.expect("rm -rf .GIT", "block")
	w.expect("echo > Notes.txt", "pass")
}
