package clitest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nkeys"
)

func secretFile(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

// loopbackCertificate returns the files of a certificate that is its own authority, for servers and clients.
func loopbackCertificate(t *testing.T) (cert, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	must(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	file := func(kind string, data []byte) string {
		return secretFile(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})))
	}
	return file("CERTIFICATE", signed), file("PRIVATE KEY", der)
}

// refused wants a push to fail with the code, in words that hold no secret.
func (m *member) refused(code string, args ...string) {
	m.t.Helper()
	got := m.exits(1, append([]string{"team", "push", "--json"}, args...)...)
	if wantIn(m.t, got.stdout, `"code":"`+code+`"`); strings.Contains(got.stdout+got.stderr, "walnut") {
		m.t.Errorf("a password was printed: %+v", got)
	}
}

func TestTheDocumentedServerLetsEachMachinePublishOnlyAsItself(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.FromSlash("../../../docs/team.md"))
	must(t, err)
	_, config, _ := strings.Cut(string(page), "```conf")
	config, _, _ = strings.Cut(config, "```")
	cert, key := loopbackCertificate(t)
	variables := fmt.Sprintf("CERT_FILE: %q\nKEY_FILE: %q\nREADER_PASSWORD: walnut-reader\nALICE_PASSWORD: walnut-alice\nBOB_PASSWORD: walnut-bob\n", cert, key)
	team := scratchTeam(t, 1, variables+config)
	as := func(name, password string) *member {
		// Saved by an editor on Windows.
		return team.member(name, "caFile: "+cert, "user: "+name, "passwordFile: "+secretFile(t, "\ufeff"+password+"\r\n"))
	}
	reader, alice, bob := as("reader", "walnut-reader"), as("alice", "walnut-alice"), as("bob", "walnut-bob")
	alice.agent("hazelnut").bash("true", func() {})
	bob.judge(3)
	wantIn(t, alice.exits(1, "team", "push").stderr, "no stream", "team pull")
	reader.pull("")
	bob.refused("NOT_PERMITTED", "--machine", "alice")
	alice.push()
	bob.push()
	wantIn(t, bob.run("team", "status", "--json"), `"unpushed":0`)
	wantIn(t, bob.exits(1, "team", "pull", "--json").stdout, "NOT_PERMITTED")
	wantIn(t, bob.exits(1, "team", "drop", "alice", "--confirm", "--json").stdout, "NOT_PERMITTED")
	reader.pull("alice ok, bob ok")

	// A machine cannot delete, so the reader finishes its erasure.
	alice.run("forget", "--session", "hazelnut", "--confirm")
	if sent := alice.push(); sent.StalePages != 1 || len(team.holding("hazelnut")) == 0 {
		t.Errorf("the push did %+v", sent)
	}
	reader.pull("alice ok, bob ok")
	if files := append(team.holding("hazelnut"), reader.holders("hazelnut")...); len(files) > 0 {
		t.Errorf("the session is still in %v", files)
	}
	reader.wantMirrors(alice)

	password := strings.Fields(alice.read(alice.config))
	alice.exits(4, "guard", "check", "cat "+password[len(password)-1])

	wrong := as("alice", "walnut-wrong")
	wrong.refused("AUTH_FAILED")
	wantIn(t, wrong.exits(1, "team", "status").stderr, "refused the credentials")
	team.member("alice", "caFile: "+cert).refused("AUTH_FAILED")
	team.member("alice").refused("TLS_FAILED")
	team.member("alice", "caFile: "+key).refused("BAD_SETTINGS")
	inURL := team.member("bob", "caFile: "+cert)
	inURL.refused("AUTH_FAILED", "--server", "tls://bob:walnut@"+team.nodes[0].Address)
	inURL.push("--server", "tls://bob:walnut-bob@"+team.nodes[0].Address)
}

func TestOtherCredentials(t *testing.T) {
	t.Parallel()
	works := func(m *member, args ...string) {
		t.Helper()
		if m.judge(1); m.push(args...).Events == 0 {
			t.Error("nothing was pushed")
		}
		m.wantNowhere("walnut-token")
	}
	token := scratchTeam(t, 1, "authorization { token: walnut-token }")
	works(token.member("a", "passwordFile: "+secretFile(t, "walnut-token\n")))
	works(token.member("b"), "--server", "walnut-token@"+token.nodes[0].Address)
	token.member("c").refused("TLS_FAILED", "--server", "tls://"+token.nodes[0].Address)

	public, seed := newNKey(t, nkeys.CreateUser)
	_, otherSeed := newNKey(t, nkeys.CreateUser)
	nkey := scratchTeam(t, 1, "authorization { users: [{nkey: "+public+"}] }")
	works(nkey.member("a", "credentialFile: "+secretFile(t, seed+"\r\n")))
	nkey.member("a", "credentialFile: "+secretFile(t, otherSeed)).refused("AUTH_FAILED")
	nkey.member("a", "credentialFile: "+secretFile(t, "walnut")).refused("BAD_SETTINGS")

	cert, key := loopbackCertificate(t)
	mutual := scratchTeam(t, 1, fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %q, verify: true }", cert, key, cert))
	works(mutual.member("a", "caFile: "+cert, "certFile: "+cert, "keyFile: "+key))
	mutual.member("a", "caFile: "+cert).refused("TLS_FAILED")

	operator, operatorSeed := newNKey(t, nkeys.CreateOperator)
	account, accountSeed := newNKey(t, nkeys.CreateAccount)
	system, _ := newNKey(t, nkeys.CreateAccount)
	limits := object{"subs": -1, "data": -1, "payload": -1, "conn": -1, "wildcards": true, "mem_storage": -1, "disk_storage": -1, "streams": -1, "consumer": -1}
	signed := scratchTeam(t, 1, fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %s: %q, %s: %q }",
		natsJWT(t, operatorSeed, operator, object{"type": "operator"}), system,
		system, natsJWT(t, operatorSeed, system, object{"type": "account"}),
		account, natsJWT(t, operatorSeed, account, object{"type": "account", "limits": limits})))
	creds := func(seed string) string {
		const form = "-----BEGIN NATS USER JWT-----\r\n%s\r\n------END NATS USER JWT------\r\n\r\n-----BEGIN USER NKEY SEED-----\r\n%s\r\n------END USER NKEY SEED------"
		return "credentialFile: " + secretFile(t, fmt.Sprintf(form, natsJWT(t, accountSeed, public, object{"type": "user", "subs": -1, "data": -1, "payload": -1}), seed))
	}
	works(signed.member("a", creds(seed)))
	signed.member("a", creds(otherSeed)).refused("AUTH_FAILED")
}

func newNKey(t *testing.T, create func() (nkeys.KeyPair, error)) (public, seed string) {
	pair, err := create()
	must(t, err)
	public, err = pair.PublicKey()
	must(t, err)
	text, err := pair.Seed()
	must(t, err)
	return public, string(text)
}

// natsJWT returns the claims about subject, signed by the holder of seed.
func natsJWT(t *testing.T, seed, subject string, claims object) string {
	pair, err := nkeys.FromSeed([]byte(seed))
	must(t, err)
	issuer, err := pair.PublicKey()
	must(t, err)
	claims["version"] = 2
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(`{"typ":"JWT","alg":"ed25519-nkey"}`)) + "." + encode([]byte(toJSON(object{"iss": issuer, "sub": subject, "iat": time.Now().Unix(), "nats": claims})))
	sig, err := pair.Sign([]byte(text))
	must(t, err)
	return text + "." + encode(sig)
}
