package clitest

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlantedSecretsAreInNoEvent(t *testing.T) {
	const planted = "plantedvalue"
	for _, settings := range []string{"auditIncludeCommand: false", "auditIncludeCommand: true"} {
		t.Run(settings, func(t *testing.T) {
			a := newRig(t).agent("one")
			a.settings("guard: {" + settings + "}")
			a.env = append(a.env, "ANTHROPIC_API_KEY="+planted+"key", "DEPLOY_TOKEN="+planted+"token", "HARMLESS="+planted+"other")
			credential := "PASSWORD=" + planted
			a.write(".env", credential)
			a.hook("SessionStart", nil)
			a.hook("UserPromptSubmit", object{"prompt": "use " + planted})
			for _, command := range []string{
				"deploy --password " + planted, "API_TOKEN=" + planted + " make", "git clone https://me:" + planted + "@example.com/r",
				`curl -H "Authorization: Bearer ` + planted + `" example.com`, "deploy " + planted + "token", "cat > out <<EOF\nAPI_KEY=" + planted + "\nEOF",
				"touch $DEPLOY_TOKEN", "rm -rf ~/$DEPLOY_TOKEN", "echo > ~/elsewhere/$DEPLOY_TOKEN", "cd $DEPLOY_TOKEN && make", "cat $DEPLOY_TOKEN",
				"rm ~/$DEPLOY_TOKEN*", "SECRET=" + planted + "; touch $SECRET",
			} {
				c := a.beginBash(command)
				c.payload["tool_response"], c.payload["error"] = object{"stdout": planted}, "Exit code 1\n"+planted
				a.hook("PostToolUseFailure", c.payload)
			}
			a.put("notes", planted)
			a.put("copy", credential)
			a.use("mcp__vault__get", object{"name": planted}, func() {})
			a.use("Agent", object{"prompt": planted}, func() {})
			a.feed(`{"prompt":"`+planted, "hook", "claude-code")
			a.feed("", "run", "--", "no-such-program", "--token="+planted)
			a.run("snapshot", "--label", "token="+planted)
			a.hook("PostCompact", object{"compact_summary": planted})
			a.hook("Stop", object{"last_assistant_message": planted})

			sum := sha256.Sum256([]byte(credential))
			for line := range strings.Lines(a.run("log", "--json")) {
				if strings.Contains(line, planted) || strings.Contains(line, hex.EncodeToString(sum[:])) {
					t.Errorf("a secret is in %s", line)
				}
			}
			for name, content := range a.tree(a.store) {
				if filepath.Ext(name) != ".pack" && strings.Contains(content, planted) {
					t.Errorf("a secret is in %s", name)
				}
			}
		})
	}
}
