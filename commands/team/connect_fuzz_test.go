package team

import (
	"strings"
	"testing"

	"wakebook/commands/policy"
)

// FuzzServers holds that a password in a server's URL is never shown, whatever else it has in it.
func FuzzServers(f *testing.F) {
	f.Add("", "")
	f.Add("1/", "#")
	f.Add("", ":1,b")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "walnut"
		if strings.ContainsAny(before, "@,") || strings.Contains(after, "://") || strings.Contains(after, "@") { // which end the password, or the URL
			return
		}
		s := policy.Team{Server: "tls://alice:" + before + secret + after + "@example.com:4222"}
		if _, err := parseServers(s.Server); strings.Contains(ServerName(s), secret) || err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("%q is shown as %q, with %v", s.Server, ServerName(s), err)
		}
	})
}
