//go:build amd64 || arm64

package tracer

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// firstCall is the one that a Go program makes before it reads its auxiliary vector. Only amd64 has one: arch_prctl.
var firstCall = map[bool]int32{true: 158, false: none}[runtime.GOARCH == "amd64"]

// shiftClock answers the two calls that only a Trace with a Clock sees.
func (t Trace) shiftClock(n *notification) Outcome {
	if n.number == firstCall {
		hideVDSO(n.thread)
		return Proceed
	}
	if n.args[0] != unix.CLOCK_REALTIME {
		return Proceed
	}
	now := time.Now().Add(t.Clock)
	spec := binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, uint64(now.Unix())), uint64(now.Nanosecond()))
	if transfer(unix.ProcessVMWritev, n.thread, n.args[1], spec) != nil {
		return Proceed
	}
	return Drop
}

// hideVDSO makes a program that is starting ask the kernel for the time. If it fails, the program sees the true time.
func hideVDSO(thread int32) {
	const (
		startStack = 25 // among the fields of proc_pid_stat(5) that follow the name
		atIgnore   = 1
		atVDSO     = 33
	)
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", thread))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startStack {
		return
	}
	start, _ := strconv.ParseUint(fields[startStack], 10, 64)
	word := func(i uint64) uint64 {
		var b [8]byte
		_ = transfer(unix.ProcessVMReadv, thread, start+8*i, b[:]) // a zero ends each search
		return binary.NativeEndian.Uint64(b[:])
	}
	// The stack holds argc, the arguments, a zero, the environment, a zero, and then the vector's pairs.
	i := word(0) + 2
	for word(i) != 0 {
		i++
	}
	for i++; word(i) != 0; i += 2 {
		if word(i) == atVDSO {
			_ = transfer(unix.ProcessVMWritev, thread, start+8*i, binary.NativeEndian.AppendUint64(nil, atIgnore))
		}
	}
}
