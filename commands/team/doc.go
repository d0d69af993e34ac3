// Package team sends a machine's journal to a NATS JetStream stream, and mirrors every machine's from there.
//
// The local journal is the record, and the stream is a copy that may lose data. A pusher therefore keeps
// no position of its own: it reads its latest message back. All repair is one move, sending again from the
// start of a page. That refills a stream, and it carries an erasure, after which the page's older messages
// are deleted. Every message is signed, so a mirror need trust neither the server nor its other clients.
//
// docs/team.md describes the messages.
package team
