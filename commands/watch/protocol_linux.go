package watch

import (
	"encoding/binary"
	"strings"

	"wakebook/journal/disk"
)

// question asks what has changed since a position.
type question struct {
	root  string
	view  string // the asker's View of root
	since Position
}

// A connection carries one question and one answer, each ended by closing its
// direction. A checksum shows that a message is whole. The version also stands
// for which folders are left unwatched: a release that changes that raises it.
const version = 1

func begin(p Position) []byte {
	return binary.AppendUvarint(binary.AppendUvarint([]byte{version}, p.Record), p.Seq)
}

func open(message []byte) (f disk.Fields, p Position) {
	body, ok := disk.Checked(message)
	if !ok || len(body) == 0 || body[0] != version {
		return disk.Fields{Failed: true}, p
	}
	f.Rest = body[1:]
	p.Record, p.Seq = f.Uint(), f.Uint()
	return f, p
}

func (q question) encode() []byte {
	return disk.AppendSum(disk.AppendText(disk.AppendText(begin(q.since), q.root), q.view), 0)
}

func decodeQuestion(message []byte) (q question, ok bool) {
	f, since := open(message)
	q = question{since: since, root: string(f.Text()), view: string(f.Text())}
	return q, !f.Failed && len(f.Rest) == 0
}

func (a Answer) encode() []byte {
	b := append(begin(a.Now), 0)
	if a.Complete {
		b[len(b)-1] = 1
	}
	return disk.AppendSum(disk.AppendText(b, strings.Join(a.Changed, "\x00")), 0)
}

func decodeAnswer(message []byte) (a Answer, ok bool) {
	f, now := open(message)
	a = Answer{Now: now, Complete: f.Uint() == 1}
	if paths := f.Text(); len(paths) > 0 {
		a.Changed = strings.Split(string(paths), "\x00")
	}
	return a, !f.Failed && len(f.Rest) == 0
}
