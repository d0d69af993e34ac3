package watch

import (
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"wakebook/journal"
)

const (
	socketName = "watch.sock"
	// patience is how long a point waits for a watcher that is busy or stuck.
	patience  = 250 * time.Millisecond
	maxAnswer = 64 << 20
)

// atSocket calls use with an address of the store's socket. The path itself may be too long for one.
func atSocket(j *journal.Journal, use func(*net.UnixAddr) error) error {
	dir, err := unix.Open(j.LockPath(""), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return use(&net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir, socketName)})
}

// Ask returns what has changed at root since a position, with every change that
// was made before the call. The first question about a workspace has it watched, and gets ErrNoAnswer.
func Ask(j *journal.Journal, root string, since Position) (Answer, error) {
	if unix.Access(j.LockPath(socketName), unix.F_OK) != nil {
		return Answer{}, ErrNoAnswer
	}
	var conn *net.UnixConn
	err := atSocket(j, func(addr *net.UnixAddr) (err error) {
		conn, err = net.DialUnix(addr.Net, nil, addr)
		return err
	})
	if err != nil {
		return Answer{}, ErrNoAnswer
	}
	defer conn.Close()
	// Whatever fails, the answer is not whole.
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = conn.Write(question{root, View(root), since}.encode())
	_ = conn.CloseWrite()
	message, _ := io.ReadAll(io.LimitReader(conn, maxAnswer))
	if answer, ok := decodeAnswer(message); ok {
		return answer, nil
	}
	return Answer{}, ErrNoAnswer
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
