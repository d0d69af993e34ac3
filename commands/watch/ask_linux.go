package watch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"wakebook/journal"
)

const (
	socketName = "watch.sock"
	// patience is how long a point waits for a watcher that is busy or stuck.
	patience  = 250 * time.Millisecond
	glance    = 5 * time.Millisecond // how often it looks meanwhile whether the watcher is running at all
	maxAnswer = 64 << 20
)

// atSocket calls use with an address of the store's socket. The path itself may be too long for one.
func atSocket(j *journal.Journal, use func(address string) error) error {
	dir, err := unix.Open(j.LockPath(""), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir, socketName))
}

// Ask returns what has changed at root since a position, with every change that
// was made before the call. The first question about a workspace has it watched, and gets ErrNoAnswer.
func Ask(j *journal.Journal, root string, since Position) (Answer, error) {
	if unix.Access(j.LockPath(socketName), unix.F_OK) != nil {
		return Answer{}, ErrNoAnswer
	}
	// Not package net, whose poller would wake another thread.
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return Answer{}, ErrNoAnswer
	}
	defer unix.Close(fd)
	if atSocket(j, func(address string) error { return unix.Connect(fd, &unix.SockaddrUnix{Name: address}) }) != nil {
		return Answer{}, ErrNoAnswer
	}
	// Whatever fails, the answer is not whole.
	_ = unix.Sendto(fd, question{root, View(root), since}.encode(), unix.MSG_NOSIGNAL, nil)
	_ = unix.Shutdown(fd, unix.SHUT_WR)
	if answer, ok := decodeAnswer(receive(fd)); ok {
		return answer, nil
	}
	return Answer{}, ErrNoAnswer
}

// receive returns what a socket gives until it ends, or until patience does.
func receive(fd int) (message []byte) {
	for deadline := time.Now().Add(patience); len(message) < maxAnswer; {
		message = slices.Grow(message, 1024)
		n, err := unix.Read(fd, message[len(message):cap(message)])
		left := time.Until(deadline).Milliseconds()
		switch {
		case n > 0:
			message = message[:len(message)+n]
		case errors.Is(err, unix.EAGAIN) && left > 0:
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(min(left, glance.Milliseconds()))) // the read tells
			if ready == 0 && suspended(fd) {
				return nil
			}
		default:
			return message
		}
	}
	return nil
}

// View names the folder that this process finds at root, and the mounts and rights that it sees it with.
// A process in a sandbox has another view than the watcher, and is not answered.
func View(root string) string {
	var st unix.Stat_t
	mounts, err := os.Readlink("/proc/self/ns/mnt")
	if err != nil || unix.Lstat(root, &st) != nil {
		return ""
	}
	return fmt.Sprint(mounts, os.Geteuid(), st.Dev, st.Ino)
}
