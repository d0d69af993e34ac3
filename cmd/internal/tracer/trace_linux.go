//go:build amd64 || arm64

package tracer

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Errors of a Trace.
var (
	ErrUnsupported = errors.New("system calls cannot be traced here")
	ErrStuck       = errors.New("the program did not end")
)

// patience is how long the program may go without a call.
const patience = time.Minute

// An Outcome is what becomes of a call: one of these, or Fail's.
type Outcome int

const (
	Proceed Outcome = -iota
	Kill            // the process gets SIGKILL, and the call is not made
	Drop            // the call is not made, and reports success
)

// Fail makes a call return an error without being made.
func Fail(errno unix.Errno) Outcome { return Outcome(errno) }

// A Trace says how to run a program.
type Trace struct {
	// Decide, if set, is asked about each call of the program's own threads, one at a time. The call waits for the answer.
	Decide func(Call) Outcome
	// Clock is added to the time of day of a Go program, and of those that it starts.
	Clock time.Duration
}

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id     uint64
	thread int32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

type response struct {
	id    uint64
	value uint64
	errno int32
	flags uint32
}

// Run runs cmd, and returns once it and all that it started have ended. cmd.ProcessState says how it did.
func (t Trace) Run(cmd *exec.Cmd) error {
	name := launcher
	if t.Clock != 0 {
		if name = clockLauncher; firstCall == none {
			return ErrUnsupported
		}
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "launcher")
	cmd.Path, cmd.Args, cmd.ExtraFiles = "/proc/self/exe", append([]string{name, cmd.Path}, cmd.Args[1:]...), []*os.File{theirs}
	err = cmd.Start()
	if theirs.Close(); err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	listener, err := receiveListener(pair[0])
	if err == nil {
		err = t.serve(listener, cmd.Process)
		unix.Close(listener)
	}
	if err != nil {
		_ = cmd.Process.Kill() // it may have ended
	}
	<-ended
	return err
}

func ioctl[T any](fd int, request uintptr, value *T) bool {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(value))); errno != unix.EINTR {
			return errno == 0
		}
	}
}

func (t Trace) serve(listener int, process *os.Process) error {
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP) // only faster
	known, killed := shapes(), false
	for deadline := time.Now().Add(patience); ; {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		switch n, err := unix.Poll(ready, int(max(time.Until(deadline).Milliseconds(), 0))); {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return err
		case n == 0:
			return ErrStuck
		case ready[0].Revents&unix.POLLHUP != 0:
			return nil
		}
		deadline = time.Now().Add(patience)
		var n notification
		if ready[0].Revents&unix.POLLIN == 0 || !ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n) {
			continue // a signal has taken the call back
		}
		outcome, call := Proceed, Call{}
		if s, ok := known[n.number]; !ok {
			outcome = t.shiftClock(&n)
		} else if t.Decide != nil && !killed && unix.Tgkill(process.Pid, int(n.thread), 0) == nil {
			call = describe(&n, s)
			outcome = t.Decide(call)
		}
		answer := response{id: n.id}
		switch outcome {
		case Proceed:
			answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		case Kill:
			if err := process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
				return fmt.Errorf("kill at %s: %w", call.Name, err)
			}
			killed = true
			continue
		case Drop:
			answer.value = call.length
		default:
			answer.errno = -int32(outcome)
		}
		ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer) // the thread may have ended
	}
}
