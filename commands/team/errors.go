package team

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Error is a failure with a cause that a person can act on.
type Error struct {
	Code          string // for scripts
	Message, Hint string
}

func (e *Error) Error() string { return e.Message }

// Codes of errors.
const (
	CodeNoServer     = "NO_SERVER"
	CodeBadSettings  = "BAD_SETTINGS"
	CodeUnreachable  = "UNREACHABLE"
	CodeAuthFailed   = "AUTH_FAILED"
	CodeTLSFailed    = "TLS_FAILED"
	CodeNotPermitted = "NOT_PERMITTED"
	CodeBadStream    = "BAD_STREAM"
	CodeNameTaken    = "NAME_TAKEN"
	CodeRenamed      = "RENAMED"
	CodeFork         = "FORK"
	CodeNotFound     = "NOT_FOUND"
	CodeDamaged      = "DAMAGED"
)

// ErrNoServer reports that no team is set up. Nothing has been connected to.
var ErrNoServer = &Error{CodeNoServer, "no team server is set", "give --server URL, or set team.server in the settings"}

func fail(code, hint, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...), hint}
}

func hasCode(err error, code string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// passing is a failure that a cluster gets over by itself, such as the loss of a node.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// Codes of the server's errors that the client has no name for.
const (
	errAccountFull   jetstream.ErrorCode = 10002
	errServerFull    jetstream.ErrorCode = 10023
	errStorageFull   jetstream.ErrorCode = 10047
	errTooLarge      jetstream.ErrorCode = 10054
	errStoreFailed   jetstream.ErrorCode = 10077
	errOverlap       jetstream.ErrorCode = 10065
	errNotClustered  jetstream.ErrorCode = 10074
	errLimitRequired jetstream.ErrorCode = 10113
)

func apiCode(err error) jetstream.ErrorCode {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode
	}
	return 0
}

// explain sorts what a request returned into what will pass and what needs a person.
func explain(err error) error {
	switch code := apiCode(err); {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, nats.ErrPermissionViolation):
		return fail(CodeNotPermitted, "a machine may push only under its own name (team.machine), and pulling takes a reader's credentials",
			"the server does not permit this with these credentials: %v", err)
	case errors.Is(err, nats.ErrMaxPayload), code == errTooLarge:
		return fail(CodeBadStream, "set max_payload to 2MB on the server, and no lower max_msg_size on the stream", "an event is too large for the server: %v", err)
	case code == errAccountFull, code == errServerFull, code == errStorageFull, code == errStoreFailed:
		return fail(CodeBadStream, "nothing is lost: push again once it has room", "the server could not store the events: %v", err)
	case code == jetstream.JSErrCodeJetStreamNotEnabled, code == jetstream.JSErrCodeJetStreamNotEnabledForAccount:
		return errNoJetStream
	}
	return passing{err}
}

var errNoJetStream = &Error{CodeBadStream, "JetStream is not enabled on the server, or for this account", "start nats-server with --jetstream"}
