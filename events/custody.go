package events

// Types of the events about what a person does with a host's sessions, and with the files kept from them.
const (
	TypeCustodyStarted    Type = "custody.started"
	TypeCustodyFailed     Type = "custody.failed"
	TypeSessionArchived   Type = "session.archived"
	TypeSessionUnarchived Type = "session.unarchived"
	TypeSessionReviewed   Type = "session.reviewed"
	TypeSessionDeleted    Type = "session.deleted"
	TypeSessionRecovered  Type = "session.recovered"
	TypeSessionPurged     Type = "session.purged"
	TypeRetainedAdded     Type = "retained.added"
	TypeRetainedRestored  Type = "retained.restored"
	TypeRetainedRemoved   Type = "retained.removed"
)

// Custody is the payload of all those types. It has no title and no text of a conversation.
type Custody struct {
	Type Type `msgpack:"-"`

	Action string `msgpack:"action,omitempty"` // the verb that started or failed
	Code   string `msgpack:"code,omitempty"`   // why it failed
	Copy   string `msgpack:"copy,omitempty"`   // the ID of the session's copy, or of the retained file
	Files  int    `msgpack:"files,omitempty"`
	Bytes  int64  `msgpack:"bytes,omitempty"`

	Reviewer string `msgpack:"reviewer,omitempty"`
	Kept     int    `msgpack:"kept,omitempty"`
	Path     string `msgpack:"path,omitempty"`
	To       string `msgpack:"to,omitempty"` // where excerpts were sent, or a file was restored

	Recovered bool `msgpack:"recovered,omitempty"` // a later command ended what was interrupted
}

func (c Custody) EventType() Type { return c.Type }

// AboutSession reports whether e tells what was done to its session, and so is no activity of that session.
func AboutSession(e *Event) bool {
	switch e.Type {
	case TypeCustodyStarted, TypeCustodyFailed, TypeSessionArchived, TypeSessionUnarchived, TypeSessionReviewed, TypeSessionDeleted,
		TypeSessionRecovered, TypeSessionPurged, TypeRetainedAdded, TypeRetainedRestored, TypeRetainedRemoved:
		return true
	}
	return false
}
