package team

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sample(t testing.TB) (*message, []byte) {
	j := must(journal.Open(t.TempDir()))
	if err := j.Append(events.New(events.Origin{Session: "s"}, events.TurnEnded{})); err != nil {
		t.Fatal(err)
	}
	feed, m := must(j.Feed()), new(message)
	must(feed.Seek(0))
	err := feed.Send(func(p journal.Parcel) error {
		m.head, m.block = head{Kind: kindEvents, Machine: "alice", Key: feed.Key, First: p.First, Last: p.Last, AsOf: 1, Number: 1, Seal: p.Seal}, p.Block
		return nil
	})
	return m, must(must(m, err).encode(feed.Sign))
}

func TestAMessageIsAsTheDocsSay(t *testing.T) {
	m, data := sample(t)
	end := 20 + binary.LittleEndian.Uint32(data[16:])
	var fields map[string]any
	if err := msgpack.Unmarshal(data[20:end], &fields); err != nil || string(data[:16]) != "wakebook team 1\n" {
		t.Fatalf("%q: %v", data, err)
	}
	key := strings.SplitN(fields["key"].(string), "+", 3)
	block := sha256.Sum256(data[end+64:])
	switch {
	case !ed25519.Verify(must(base64.StdEncoding.DecodeString(key[2]))[1:], data[:end], data[end:end+64]):
		t.Error("the signature does not hold")
	case m.subject() != "wakebook.v1.alice."+key[1]+".page.0":
		t.Errorf("the subject is %s", m.subject())
	case !bytes.Equal(fields["block"].([]byte), block[:]) || fields["kind"] != "events" || fields["machine"] != "alice":
		t.Errorf("the head is %v", fields)
	}
	for _, name := range []string{"first", "last", "asOf", "number"} {
		if fields[name] != int8(1) {
			t.Errorf("%s is %v", name, fields[name])
		}
	}
}

func TestAnyChangeToAMessageIsRefused(t *testing.T) {
	m, data := sample(t)
	subject := m.subject()
	must(decode(subject, data))
	for i := range data {
		changed := slices.Clone(data)
		changed[i] ^= 1 << (i % 8)
		for _, bad := range [][]byte{changed, data[:i]} {
			if _, err := decode(subject, bad); err == nil {
				t.Fatalf("took a message that was changed or cut at byte %d", i)
			}
		}
	}
	for _, other := range []string{strings.Replace(subject, "alice", "bob", 1), subject + "0", "wakebook.v1.alice.00000000.page.0", ""} {
		if _, err := decode(other, data); err == nil {
			t.Errorf("took it on %q", other)
		}
	}
}

func FuzzMessage(f *testing.F) {
	m, data := sample(f)
	f.Add(data)
	f.Fuzz(func(t *testing.T, input []byte) {
		if _, err := decode(m.subject(), input); err == nil && !bytes.Equal(input, data) {
			t.Fatalf("took %q, which was never signed", input)
		}
	})
}

func TestServerNamesHoldNoCredentials(t *testing.T) {
	for server, want := range map[string]string{
		"n1":                                 "nats://n1",
		"tls://u:walnut@n1:1 , walnut@n2:2,": "tls://n1:1,nats://n2:2",
		"nats://u:wal/nut@n1":                "",
		"nats://wal#nut@n1":                  "",
		"https://n1":                         "",
	} {
		_, err := parseServers(server)
		if got := ServerName(policy.Team{Server: server}); got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "wal") {
			t.Errorf("%q is named %q (%v), want %q", server, got, err, want)
		}
	}
}

func TestPlaintextStaysOnThisMachine(t *testing.T) {
	for server, want := range map[string]bool{"127.0.0.1": false, "LocalHost:1": false, "[::1]:1": false, "tls://localhost": true, "localhost,n1.example.com": true, "ws://192.0.2.1": true} {
		if got := needsTLS(policy.Team{}, must(parseServers(server))); got != want {
			t.Errorf("%s needs TLS: %t", server, got)
		}
	}
	if needsTLS(policy.Team{AllowPlaintext: true}, must(parseServers("n1.example.com"))) || onlyLoopback("tcp", "192.0.2.1:4222", nil) == nil {
		t.Error("allowPlaintext does not decide")
	}
}
