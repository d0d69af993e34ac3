package watch

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"wakebook/commands/workspace"
)

const mountTable = "/proc/self/mountinfo"

// mounts notices file systems that come and go, of which inotify says nothing.
type mounts struct {
	fd   int // not an os.File, whose poller would use up the notice
	root string
	near string // the table's lines for mounts above, at and beneath root
}

func openMounts(root string) (*mounts, error) {
	fd, err := unix.Open(mountTable, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: mountTable, Err: err}
	}
	m := &mounts{fd: fd, root: root}
	m.near = m.read()
	return m, nil
}

func (m *mounts) close() { _ = unix.Close(m.fd) }

// stirred reports whether anything, anywhere, was mounted or unmounted since it was last called.
func (m *mounts) stirred() bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(m.fd), Events: unix.POLLPRI}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n != 0
		}
	}
}

// moved reports whether the mounts that bear on the workspace are not those that it was first watched under.
func (m *mounts) moved() bool { return m.read() != m.near }

func (m *mounts) read() string {
	table, _ := os.ReadFile(mountTable) // an empty one differs from any other
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	var near strings.Builder
	for line := range strings.Lines(string(table)) {
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 {
			if at := unescape.Replace(fields[4]); workspace.Within(at, m.root) || workspace.Within(m.root, at) {
				near.WriteString(line)
			}
		}
	}
	return near.String()
}
