package policy

import (
	"fmt"
	"strings"
)

// Team says how to reach the team's NATS server. With no Server, nothing connects anywhere.
type Team struct {
	Server         string // one URL, or several with commas between
	Machine        string // this machine's name; empty for the default
	User           string
	PasswordFile   string // with no User, it holds a token
	CredentialFile string // a .creds file, or an NKey seed
	CAFile         string
	CertFile       string
	KeyFile        string
	AllowPlaintext bool // connect without TLS beyond this machine
	Replicas       int  // of a stream that wakebook creates; 0 chooses
}

// MaxMachineName is the length of the longest name of a machine.
const MaxMachineName = 63

// MachineName returns a machine's name in lower case. A name is one token of a subject, and part of a folder's name.
func MachineName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if name == "" || len(name) > MaxMachineName || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return "", fmt.Errorf("a machine's name has 1 to %d letters, digits, hyphens and underscores, unlike %.70q", MaxMachineName, text)
	}
	return name, nil
}
