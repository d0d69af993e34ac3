package events

import (
	"path/filepath"
	"strings"
)

// Types of the events that account for what gc and forget destroy.
const (
	TypePointsExpired  Type = "points.expired"
	TypeContentDropped Type = "content.dropped"
	TypeGCFinished     Type = "gc.finished"
	TypeForgetStarted  Type = "forget.started"
	TypeForgetListed   Type = "forget.listed"
	TypeForgetFinished Type = "forget.finished"
	TypeForgetLifted   Type = "forget.lifted"
	TypeEventErased    Type = "event.erased"
)

// SkipForgotten marks a path that "forget --path" keeps out of points.
const SkipForgotten Skip = "forgotten"

// SeqRange is the sequence numbers from First to Last, both included.
type SeqRange struct {
	First uint64 `msgpack:"first"`
	Last  uint64 `msgpack:"last"`
}

// PointsExpired says that the workspace's points within the ranges can no longer
// be restored whole. The event's workspace is the root under its present name.
type PointsExpired struct {
	Ranges []SeqRange `msgpack:"ranges"`
	Reason string     `msgpack:"reason,omitempty"` // as in the ContentDropped that follows
}

// Reasons for dropping content.
const (
	DroppedByGC     = "gc"
	DroppedByForget = "forget"
)

// ContentDropped gives up content that earlier events name. It is durable before
// any of it is deleted. A later event that names the same content holds it again.
type ContentDropped struct {
	Reason string `msgpack:"reason"`
	Hashes []Hash `msgpack:"hashes"`
}

// GCFinished ends a gc.
type GCFinished struct {
	Expired int   `msgpack:"expired,omitempty"` // points
	Dropped int   `msgpack:"dropped,omitempty"` // contents
	Freed   int64 `msgpack:"freed,omitempty"`
	Bytes   int64 `msgpack:"bytes"` // in packs afterwards
	Limit   int64 `msgpack:"limit"`
	Paused  bool  `msgpack:"paused,omitempty"` // what must be kept is over Limit, so no new content is captured
}

// ForgetStarted is the intent to erase one thing, and afterwards its tombstone.
type ForgetStarted struct {
	Path    string `msgpack:"path,omitempty"`    // absolute
	Session Hash   `msgpack:"session,omitempty"` // the keyed hash of its ID
	Event   uint64 `msgpack:"event,omitempty"`   // a sequence number
}

// ForgetListed vouches for stubs. It is durable before they replace their records.
type ForgetListed struct {
	Seqs  []uint64 `msgpack:"seqs"`
	Stubs []Hash   `msgpack:"stubs"` // the SHA-256 of each stub's record
}

// ForgetFinished ends the forget that is its cause. Earlier records may have
// changed, so a fold that began before this event must start again.
type ForgetFinished struct {
	Left int `msgpack:"left,omitempty"` // damaged files that could not be cleared
}

// ForgetLifted lets points capture a forgotten path again.
type ForgetLifted struct {
	Path string `msgpack:"path"`
}

// EventErased is the payload of a stub that keeps nothing of its event.
type EventErased struct {
	Row  []byte `msgpack:"row,omitempty"`  // of a verdict: a digest that keeps an import from bringing it back
	Fact []byte `msgpack:"fact,omitempty"` // the same for what a host's log also tells: see FactOf
}

func (PointsExpired) EventType() Type  { return TypePointsExpired }
func (ContentDropped) EventType() Type { return TypeContentDropped }
func (GCFinished) EventType() Type     { return TypeGCFinished }
func (ForgetStarted) EventType() Type  { return TypeForgetStarted }
func (ForgetListed) EventType() Type   { return TypeForgetListed }
func (ForgetFinished) EventType() Type { return TypeForgetFinished }
func (ForgetLifted) EventType() Type   { return TypeForgetLifted }
func (EventErased) EventType() Type    { return TypeEventErased }

// ForgottenIn returns what forgetting the absolute path takes from the workspace
// at root, spelled as in a point: "." if the whole workspace lies beneath it.
func ForgottenIn(root, path string) (rel string, ok bool) {
	if _, ok := Beneath(path, root); ok {
		return ".", true
	}
	return Beneath(root, path)
}

// Beneath returns path relative to dir, with forward slashes, if it is dir or lies in it.
func Beneath(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	rel = filepath.ToSlash(rel)
	return rel, err == nil && rel != ".." && !strings.HasPrefix(rel, "../")
}
