package team

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"unicode"

	"wakebook/commands/policy"
	"wakebook/events"
	"wakebook/journal"
)

// Version is that of the messages, which their subjects and magic spell out.
const Version = 1

// These reach the server, and never change within a version.
const (
	streamName    = "WAKEBOOK"
	allSubjects   = "wakebook.>"
	subjectPrefix = "wakebook.v1."
	magic         = "wakebook team 1\n" // signed with the head, which thus cannot pass for a checkpoint

	kindEvents = "events"
	kindFork   = "fork"  // the sender's journal is not the one that it published
	kindClaim  = "claim" // the sender was set to a name that another key has
)

const maxHead = 16 << 10

// head is the signed part of a message.
type head struct {
	Kind    string      `msgpack:"kind"`
	Machine string      `msgpack:"machine"`
	Key     string      `msgpack:"key"`
	First   uint64      `msgpack:"first,omitempty"`
	Last    uint64      `msgpack:"last,omitempty"`
	AsOf    uint64      `msgpack:"asOf,omitempty"`   // the journal's size when the records were read
	Number  uint64      `msgpack:"number,omitempty"` // how many messages carry events 1 to Last
	Seal    string      `msgpack:"seal,omitempty"`
	Edge    []byte      `msgpack:"edge,omitempty"`
	Block   events.Hash `msgpack:"block"`
}

type message struct {
	head
	block []byte
}

func (m *message) parcel() *journal.Parcel {
	return &journal.Parcel{First: m.First, Last: m.Last, Block: m.block, Seal: m.Seal, Edge: m.Edge}
}

// A lane is the start of the subjects on which one key publishes as one machine.
type lane string

func machineSubjects(machine string) string { return subjectPrefix + machine + ".>" }

func laneOf(machine, key string) lane {
	return lane(subjectPrefix + machine + "." + journal.KeyID(key))
}

func (l lane) page(n uint64) string { return string(l) + ".page." + strconv.FormatUint(n, 10) }
func (l lane) pages() string        { return string(l) + ".page.*" }

// splitPage is the opposite of lane.page.
func splitPage(subject string) (l lane, page uint64, ok bool) {
	at := strings.LastIndex(subject, ".page.")
	if at < 0 {
		return "", 0, false
	}
	l = lane(subject[:at])
	page, err := strconv.ParseUint(subject[at+len(".page."):], 10, 64)
	return l, page, err == nil && l.page(page) == subject
}

func (h *head) subject() string {
	l := laneOf(h.Machine, h.Key)
	if h.Kind == kindEvents {
		return l.page(journal.PageOf(h.Last))
	}
	return string(l) + "." + h.Kind
}

// machineOf returns the machine that a subject of this version belongs to.
func machineOf(subject string) (string, bool) {
	rest, ok := strings.CutPrefix(subject, subjectPrefix)
	token, _, _ := strings.Cut(rest, ".")
	name, err := policy.MachineName(token)
	return name, ok && err == nil && name == token
}

// encode returns the magic line, the head's length, the head, the signature of those three, and the block.
func (m *message) encode(sign func([]byte) ([]byte, error)) ([]byte, error) {
	m.Block = sha256.Sum256(m.block)
	head := events.Marshal(&m.head)
	data := append(make([]byte, 0, len(magic)+4+len(head)+ed25519.SignatureSize+len(m.block)), magic...)
	data = append(binary.LittleEndian.AppendUint32(data, uint32(len(head))), head...)
	sig, err := sign(data)
	return append(append(data, sig...), m.block...), err
}

// decode checks that a message is whole, and that the key in it signed it for this subject. Whose key that is, it cannot tell.
func decode(subject string, data []byte) (*message, error) {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(rest) < 4 {
		return nil, errors.New("it is not a wakebook message")
	}
	size := int64(binary.LittleEndian.Uint32(rest))
	end := int64(len(magic)) + 4 + size
	m := new(message)
	if size > maxHead || end+ed25519.SignatureSize > int64(len(data)) || events.Unmarshal(data[end-size:end], &m.head) != nil {
		return nil, errors.New("its head is malformed")
	}
	m.block = data[end+ed25519.SignatureSize:]
	switch machine, _ := machineOf(subject); {
	case !journal.Signed(m.Key, data[:end], data[end:end+ed25519.SignatureSize]) || m.Block != sha256.Sum256(m.block):
		return nil, errors.New("its signature does not hold")
	case strings.ContainsFunc(m.Key, unicode.IsSpace): // base64 passes over line ends, and a mirror's list of keys does not
		return nil, errors.New("its key is malformed")
	case m.Kind == kindEvents && (m.First == 0 || m.Last < m.First || m.AsOf < m.Last):
		return nil, errors.New("its range is impossible")
	case m.Machine != machine || m.subject() != subject:
		return nil, errors.New("it was signed for another subject")
	}
	return m, nil
}
