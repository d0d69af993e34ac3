package watch

import (
	"bytes"
	"encoding/binary"
	"iter"

	"golang.org/x/sys/unix"
)

// What is asked of inotify. Setting only a modification time counts as IN_MODIFY, even of a folder.
const (
	nameEvents   = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	folderEvents = nameEvents | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_EXCL_UNLINK | unix.IN_ONLYDIR
	fileEvents   = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_MOVE_SELF | unix.IN_OPEN | unix.IN_CLOSE
)

// event is a struct inotify_event. Its name is empty if it is about the watched file or folder itself.
type event struct {
	watch int32
	mask  uint32
	name  string
}

// decodeEvents decodes what one read of the queue returned. The kernel never splits an event.
func decodeEvents(b []byte) iter.Seq[event] {
	return func(yield func(event) bool) {
		for order := binary.NativeEndian; len(b) > 0; {
			end := unix.SizeofInotifyEvent + order.Uint32(b[12:])
			name := bytes.TrimRight(b[unix.SizeofInotifyEvent:end], "\x00")
			if !yield(event{int32(order.Uint32(b)), order.Uint32(b[4:]), string(name)}) {
				return
			}
			b = b[end:]
		}
	}
}
