package policy

import (
	"errors"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

func teamKeys() []key {
	text := func(name string, convert func(string) (string, error), field func(*Team) *string) key {
		return key{"team", name, false, into(func(s *Settings) reader { return word(field(&s.Team), convert) })}
	}
	secret := func(name string, field func(*Team) *string) key {
		k := text(name, absolutePath, field)
		set := k.set
		k.set = func(d *decoder, value *yaml.Node) error {
			err := set(d, value)
			d.treatAsCredential(*field(&d.settings.Team))
			return err
		}
		return k
	}
	return []key{
		{"team", "server", false, setServer},
		text("machine", MachineName, func(t *Team) *string { return &t.Machine }),
		text("user", asIs, func(t *Team) *string { return &t.User }),
		secret("passwordFile", func(t *Team) *string { return &t.PasswordFile }),
		secret("credentialFile", func(t *Team) *string { return &t.CredentialFile }),
		text("caFile", absolutePath, func(t *Team) *string { return &t.CAFile }),
		text("certFile", absolutePath, func(t *Team) *string { return &t.CertFile }),
		secret("keyFile", func(t *Team) *string { return &t.KeyFile }),
		{"team", "allowPlaintext", false, into(func(s *Settings) reader { return onOff(&s.Team.AllowPlaintext) })},
		{"team", "replicas", false, into(func(s *Settings) reader { return whole(&s.Team.Replicas, 1, 5) })},
	}
}

// setServer quotes no value in its error, because a URL may hold a password.
func setServer(d *decoder, value *yaml.Node) error {
	var urls []string
	for _, item := range items(value) {
		if item = resolve(item); item.Kind != yaml.ScalarNode {
			return errors.New("want a URL, or a list of them")
		}
		if url := strings.TrimSpace(item.Value); !isNull(item) && url != "" {
			urls = append(urls, url)
		}
	}
	if d.settings.Team.Server = strings.Join(urls, ","); strings.Contains(d.settings.Team.Server, "@") {
		file, _ := filepath.Abs(d.file) // without a working directory, a relative name could not have been opened
		d.treatAsCredential(file)
	}
	return nil
}

// treatAsCredential has the guard keep agents from a file with which they could speak for this machine.
func (d *decoder) treatAsCredential(file string) {
	if file != "" {
		d.settings.Guard.SensitivePaths = append(d.settings.Guard.SensitivePaths, file)
	}
}
