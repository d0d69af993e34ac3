package events

import (
	"strings"
	"testing"
)

func TestHasToken(t *testing.T) {
	body := strings.Repeat("Ab1c", 16)
	for text, want := range map[string]bool{
		`auth("ghp_` + body[:36] + `")`:                          true,
		"é AKIA" + strings.ToUpper(body[:16]):                    true,
		"-----BEGIN RSA PRIVATE KEY-----\r\n" + body:             true,
		`"-----BEGIN PRIVATE KEY-----\n` + body:                  true,
		"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4":          true,
		`if strings.HasPrefix(s, "-----BEGIN PRIVATE KEY-----")`: false,
		"-----BEGIN CERTIFICATE-----\n" + body:                   false,
		"token := lexer.Next(); password = read()":               false,
		"sha512-" + body + "AKIA" + body:                         false,
		"npm_config_user_agent task-runner-for-everything":       false,
		"": false,
	} {
		if HasToken(text) != want {
			t.Errorf("HasToken(%q) is %v", text, !want)
		}
	}
}
