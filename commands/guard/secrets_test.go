package guard

import (
	"testing"

	"wakebook/commands/effects"
)

func TestAGlobForCredentialsIsStoppedOnlyWhenStrict(t *testing.T) {
	w := newWorld(t)
	for _, c := range [][3]string{{"", "**/.env", "block"}, {"../.ssh", "*", "block"}, {".", "*.pem", "block"}, {"", "**/*", "pass"}, {"src", "*.json", "pass"}, {"", "**/.env.example", "pass"}} {
		call := effects.Call{Tool: "glob", Kind: effects.Glob, Path: c[0], Pattern: c[1]}
		w.settings.Strict = false
		w.expectCall(call, "pass")
		w.settings.Strict = true
		w.expectCall(call, c[2])
	}
}

func TestClaudeCodesStateIsACredentialOnlyWithAKey(t *testing.T) {
	w := newWorld(t)
	for state, want := range map[string]string{
		`{"userID":"9f2c41d07ab35e68c1d24f90b7a3e5d68c1f04b29a7e3d5c","mcpServers":{"w":{"command":"wakebook","args":["mcp"],"env":{}}}}`:                       "pass",
		`{"mcpServers":{"a":{"env":{"GITHUB_TOKEN":"${GITHUB_TOKEN}"},"headers":{"Authorization":"Bearer ${KEY}"}}}}`:                                           "pass",
		`{"mcpServers":{"a":{"command":"npx","args":["-y","@modelcontextprotocol/server-filesystem@2025.8.21","/home/dev/code"],"env":{"MAX_TOKENS":"4096"}}}}`: "pass",
		`{"primaryApiKey":"made-up"}`:                                                                                "sensitive-path-read",
		`{"mcpServers":{"a":{"env":{"SERVICE_TOKEN":"aB3dE5gH7jK9mN1p"}}}}`:                                          "sensitive-path-read",
		`{"projects":{"/a.b":{},"/c":{"mcpServers":{"a":{"headers":{"Authorization":"Bearer aB3dE5gH7jK9mN1p"}}}}}}`: "sensitive-path-read",
	} {
		for _, name := range []string{".claude.json", ".claude.json.before-wakebook"} {
			w.person("../"+name, state)
			w.expect("cat ~/"+name, want)
		}
		w.expect("grep -c wakebook ~/.claude.json", "pass")
	}
}

func TestAFileThatIsJudgedByItsContentPassesWhenItIsNotThere(t *testing.T) {
	w := newWorld(t)
	w.expect("cat .npmrc ~/.claude.json 2>/dev/null", "pass")
	w.person("web/.npmrc", "_authToken=made-up\n")
	w.expect("mv web/.npmrc . && cat .npmrc", secretRead)
	w.expect("cp web/.npmrc . && cat .npmrc", secretRead)
	w.expect("cat */.npmrc", secretRead)
	w.expect("cat $UNKNOWN_PLACE/$(pick)/.npmrc", secretRead)
}
