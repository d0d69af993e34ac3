//go:build amd64 || arm64

package tracer

import (
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A filter must be installed between fork and exec, where os/exec runs no code
// of ours. So a Trace starts this program again under one of these names.
const (
	launcher      = "tracer-launcher"
	clockLauncher = "tracer-clock-launcher"
	launcherFD    = 3
)

// Launch must be called as the test program starts. In a process that a Trace has started, it does not return.
func Launch() {
	if os.Args[0] != launcher && os.Args[0] != clockLauncher {
		return
	}
	runtime.LockOSThread() // the filter is the thread's
	numbers := slices.Collect(maps.Keys(shapes()))
	if os.Args[0] == clockLauncher {
		numbers = append(numbers, firstCall, unix.SYS_CLOCK_GETTIME)
	}
	err := listen(numbers)
	if err == nil {
		unix.CloseOnExec(launcherFD)
		err = unix.Exec(os.Args[1], os.Args[1:], os.Environ())
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// listen makes the numbered calls wait for an answer on a descriptor, which it sends to the Trace.
func listen(numbers []int32) error {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for i, number := range numbers {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: uint32(number), Jt: uint8(len(numbers) - i)})
	}
	filter = append(filter,
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// Without the second flag, a signal would restart a call that has already been counted.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	rights := unix.UnixRights(0)
	place := (*int32)(unsafe.Pointer(&rights[unix.CmsgLen(0)]))
	message := unix.Msghdr{Iov: &unix.Iovec{Base: new(byte), Len: 1}, Iovlen: 1, Control: &rights[0], Controllen: uint64(len(rights))}

	// Nobody can answer until the descriptor has been sent. So the runtime, which makes such
	// calls too, must not get this thread in between: no signal, and no call that can yield.
	all, was := unix.Sigset_t{Val: [16]uint64{math.MaxUint64}}, unix.Sigset_t{}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &was); err != nil {
		return err
	}
	fd, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno == 0 {
		*place = int32(fd)
		_, _, errno = unix.RawSyscall(unix.SYS_SENDMSG, launcherFD, uintptr(unsafe.Pointer(&message)), 0)
	}
	if errno != 0 {
		return errno
	}
	return unix.PthreadSigmask(unix.SIG_SETMASK, &was, nil)
}

// receiveListener returns the descriptor that the launcher sends.
func receiveListener(socket int) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(socket, []byte{0}, control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return 0, ErrUnsupported
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}
