package team

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wakebook/commands/policy"
)

const dialTimeout = 5 * time.Second

// parseServers quotes no URL in its error, because one may hold a password.
func parseServers(list string) (urls []*url.URL, err error) {
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		bare := !strings.Contains(text, "://")
		if bare {
			text = "nats://" + text
		}
		// After a comma in a password, its first part has passed for a server.
		cut := bare && strings.Contains(text, "@") && len(urls) > 0 && urls[len(urls)-1].User == nil
		u, err := url.Parse(text)
		if err != nil || cut || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return nil, fail(CodeBadSettings, "put a password in team.passwordFile, or percent-encode it", "the team's server is not a URL such as tls://nats.example.com:4222")
		}
		urls = append(urls, u)
	}
	if len(urls) == 0 {
		return nil, ErrNoServer
	}
	return urls, nil
}

// ServerName returns the configured servers without their credentials, or nothing if they are not URLs.
func ServerName(s policy.Team) string {
	urls, _ := parseServers(s.Server)
	var names []string
	for _, u := range urls {
		names = append(names, u.Scheme+"://"+u.Host)
	}
	return strings.Join(names, ",")
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func needsTLS(s policy.Team, urls []*url.URL) bool {
	return s.CAFile != "" || s.CertFile != "" || slices.ContainsFunc(urls, func(u *url.URL) bool {
		return u.Scheme == "tls" || u.Scheme == "wss" || !isLoopback(u.Hostname()) && !s.AllowPlaintext
	})
}

// dial connects to one of the servers. It insists on TLS for any that is not on this machine.
func dial(s policy.Team, more ...nats.Option) (*nats.Conn, error) {
	urls, err := parseServers(s.Server)
	if err != nil {
		return nil, err
	}
	options, err := credentials(s)
	if err != nil {
		return nil, err
	}
	var list []string
	for _, u := range urls {
		list = append(list, u.String())
	}
	if needsTLS(s, urls) {
		options = append(options, nats.Secure())
	} else if !s.AllowPlaintext {
		options = append(options, nats.Dialer(&net.Dialer{Timeout: dialTimeout, Control: onlyLoopback}))
	}
	options = append(options, nats.Timeout(dialTimeout), nats.MaxReconnects(-1), nats.ReconnectWait(time.Second), nats.ReconnectBufSize(-1))
	conn, err := nats.Connect(strings.Join(list, ","), append(options, more...)...)
	if err != nil {
		return nil, explainDial(err, ServerName(s))
	}
	return conn, nil
}

// onlyLoopback keeps a connection without TLS from moving to another node that the cluster announces.
func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !isLoopback(host) {
		return nats.ErrSecureConnWanted
	}
	return nil
}

func explainDial(err error, server string) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked),
		errors.Is(err, nats.ErrAccountAuthExpired), errors.Is(err, nats.ErrNkeysNotSupported):
		return fail(CodeAuthFailed, "check team.user and team.passwordFile, team.credentialFile, or team.certFile", "%s refused the credentials, which are wrong or missing: %v", server, err)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fail(CodeTLSFailed, "give the server a certificate; on a network that is private anyway, use nats:// and set team.allowPlaintext", "%s does not offer TLS, so nothing was sent", server)
	case untrusted:
		return fail(CodeTLSFailed, "name the authority that signed it in team.caFile, and use the host name that it was made for", "the certificate of %s is not trusted: %v", server, err)
	case errors.Is(err, nats.ErrTLS), strings.Contains(err.Error(), "tls: "): // an alert has no type of its own
		return fail(CodeTLSFailed, "if it asks for a client certificate, set team.certFile and team.keyFile", "TLS with %s failed: %v", server, err)
	}
	return fail(CodeUnreachable, "the journal keeps everything, and the next push catches up", "cannot reach %s: %v", server, err)
}

func credentials(s policy.Team) (options []nats.Option, err error) {
	switch {
	case (s.CertFile == "") != (s.KeyFile == ""):
		return nil, fail(CodeBadSettings, "", "team.certFile and team.keyFile go together")
	case s.User != "" && s.PasswordFile == "":
		return nil, fail(CodeBadSettings, "", "team.user needs team.passwordFile")
	}
	for _, source := range []struct {
		key, file string
		option    func() (nats.Option, error)
	}{
		{"passwordFile", s.PasswordFile, func() (nats.Option, error) { return password(s.User, s.PasswordFile) }},
		{"credentialFile", s.CredentialFile, func() (nats.Option, error) { return signingKey(s.CredentialFile) }},
		{"caFile", s.CAFile, func() (nats.Option, error) { return tried(nats.RootCAs(s.CAFile)) }},
		{"certFile", s.CertFile, func() (nats.Option, error) { return tried(nats.ClientCert(s.CertFile, s.KeyFile)) }},
	} {
		if source.file == "" {
			continue
		}
		option, err := source.option()
		if err != nil {
			return nil, fail(CodeBadSettings, "", "team.%s: %v", source.key, err)
		}
		options = append(options, option)
	}
	return options, nil
}

// tried lets an option read its files now, so that a fault in one is not taken for the server's.
func tried(option nats.Option) (nats.Option, error) { return option, option(new(nats.Options)) }

// readSecret returns a file's text without the byte order mark and the line end that an editor may have added.
func readSecret(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if text = bytes.Trim(text, "\r\n"); err == nil && len(text) == 0 {
		err = fmt.Errorf("%s is empty", file)
	}
	return text, err
}

func password(user, file string) (nats.Option, error) {
	secret, err := readSecret(file)
	if user == "" {
		return nats.Token(string(secret)), err
	}
	return nats.UserInfo(user, string(secret)), err
}

func signingKey(file string) (nats.Option, error) {
	text, err := readSecret(file)
	if err != nil {
		return nil, err
	}
	text = append(text, '\n')
	pair, err := nkeys.ParseDecoratedUserNKey(bytes.Clone(text))
	if err != nil {
		return nil, fmt.Errorf("%s is neither a .creds file nor a user's NKey seed: %w", file, err)
	}
	if bytes.Contains(text, []byte("NATS USER JWT")) {
		return nats.UserCredentialBytes(text), nil
	}
	public, err := pair.PublicKey()
	return nats.Nkey(public, pair.Sign), err
}
