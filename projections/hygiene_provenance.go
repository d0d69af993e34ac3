package projections

import (
	"bytes"

	"wakebook/events"
)

// Provenance is what the journal shows of how a file came to be as it is.
type Provenance struct {
	Path          string
	Session, Call string // that made it; empty if no agent did
	Tool          string // of that call
	Edited        bool   // its content was changed outside any call
	Ambiguous     bool   // a change to it may have been anyone's
	Read          bool   // a later call named it for reading
	Secret        bool

	// As of the last change:
	Size, Mtime int64
	Hash        events.Hash
}

func (v *view) foldProvenance(root string, e *events.Entry) {
	if e.Attribution == events.ByHygiene || e.Attribution == events.ByRestore {
		return // a file that comes back is still its maker's
	}
	rows, key := &v.hygiene.provenance, digest(root)+textKey(e.Path)
	if e.Kind != events.File {
		rows.remove(key)
		return
	}
	fresh := e.Op == events.Created || e.Was == nil
	same := !fresh && e.Was.Hash == e.Hash && e.Was.Size == e.Size
	if same || e.HeadMoved {
		return
	}
	p := rows.edit(key)
	if fresh {
		*p = Provenance{}
	}
	if fresh && e.Created {
		p.Session, p.Call = e.Session, e.Call
		if call := v.history.calls.existing(callKey(root, e.Session, e.Call)); call != nil {
			p.Tool = call.Tool
		}
	}
	p.Path, p.Size, p.Mtime, p.Hash, p.Secret = e.Path, e.Size, e.Mtime, e.Hash, e.Secret
	p.Edited = p.Edited || !fresh && e.Attribution == events.Outside
	p.Ambiguous = p.Ambiguous || e.Attribution == events.Ambiguous
}

// foldReads notes the files that a judged call names for reading.
func (v *view) foldReads(e *events.Event) {
	if !bytes.Contains(e.Data, []byte("reads")) {
		return
	}
	call, _ := events.As[events.CallJudged](e)
	root := digest(e.Workspace)
	for _, path := range call.Reads {
		if p := v.hygiene.provenance.existing(root + textKey(path)); p != nil && call.Runs() {
			p.Read = true
		}
	}
}

// CatalogWithProvenance is Catalog, with what is known of each file that has changed since the workspace was first seen.
func (s *Store) CatalogWithProvenance(root string) (*Catalog, error) {
	return ask(s, func(v *view) *Catalog {
		c := v.catalog(digest(root))
		c.Provenance = map[string]*Provenance{}
		for _, value := range v.hygiene.provenance.forward(digest(root), "") {
			p := decode[Provenance](value)
			c.Provenance[p.Path] = &p
		}
		return c
	})
}
