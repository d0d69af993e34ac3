//go:build !linux

package hosttest

import (
	"errors"
	"os/exec"
)

var errNoNamespaces = errors.New("network namespaces need Linux")

func startIsolated(*exec.Cmd) error { return errNoNamespaces }

func raiseLoopback() error { return errNoNamespaces }
