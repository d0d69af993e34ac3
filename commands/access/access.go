// Package access keeps what "wakebook serve" needs in the store's serve folder:
// the page's token, the address of the running server, and who may frame the page.
// None of it is history, so none of it is an event, and backups leave it out.
package access

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"wakebook/journal"
	"wakebook/journal/disk"
)

const (
	folder    = "serve"
	tokenFile = "token.key"
	tokenSize = 24

	// The file is not text, so that no parser's complaint can quote the token.
	tokenHeader = "\x00\x01"
)

// Token returns the page's token, and makes one if the store has none.
func Token(j *journal.Journal) (string, error) {
	token, err := readToken(j)
	if !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	err = edit(j, func() error {
		if token, err = readToken(j); errors.Is(err, fs.ErrNotExist) {
			token, err = writeToken(j)
		}
		return err
	})
	return token, err
}

// Renew replaces the token. A running server refuses the old one from its next request.
func Renew(j *journal.Journal) (token string, err error) {
	err = edit(j, func() error {
		token, err = writeToken(j)
		return err
	})
	return token, err
}

func readToken(j *journal.Journal) (string, error) {
	path := j.Path(folder, tokenFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	raw, ok := strings.CutPrefix(string(data), tokenHeader)
	if !ok || len(raw) != tokenSize {
		return "", fmt.Errorf(`%s is damaged; "wakebook serve --renew-token" replaces it`, path)
	}
	return hex.EncodeToString([]byte(raw)), nil
}

func writeToken(j *journal.Journal) (string, error) {
	raw := make([]byte, tokenSize)
	_, _ = rand.Read(raw) // never fails
	return hex.EncodeToString(raw), disk.Replace(j.Path(folder, tokenFile), disk.Bytes(append([]byte(tokenHeader), raw...)))
}

// edit runs change while no other process changes the folder.
func edit(j *journal.Journal, change func() error) error {
	if err := j.Create(); err != nil {
		return err
	}
	if err := disk.MakeDir(j.Path(folder)); err != nil {
		return err
	}
	unlock, err := disk.Lock(j.LockPath("serve-files"))
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}

// Claim makes this process the store's one server: it calls listen, which returns
// a port, and keeps the place until release. If there is a server already, it
// returns that one's port and a nil release.
func Claim(j *journal.Journal, listen func() (port int, err error)) (port int, release func(), err error) {
	err = edit(j, func() error {
		unlock, err := disk.LockWithin(j.LockPath("serve"), 50*time.Millisecond) // someone may be testing the lock
		if errors.Is(err, disk.ErrBusy) {
			port, err = readPort(j)
			return err
		}
		if err != nil {
			return err
		}
		if port, err = listen(); err == nil {
			err = disk.Replace(j.Path(folder, "port"), disk.Bytes(fmt.Appendln(nil, port)))
		}
		if err != nil {
			unlock()
			return err
		}
		release = unlock
		return nil
	})
	return port, release, err
}

// Port returns the port of the store's server, or 0 if none is running.
func Port(j *journal.Journal) (port int, err error) {
	err = edit(j, func() error {
		if disk.Held(j.LockPath("serve")) {
			port, err = readPort(j)
		}
		return err
	})
	return port, err
}

func readPort(j *journal.Journal) (int, error) {
	ports := readPorts(j.Path(folder, "port"))
	if len(ports) != 1 {
		return 0, fmt.Errorf("a server is running, and %s does not say where; stop it and start it again", j.Path(folder, "port"))
	}
	return ports[0], nil
}

func readPorts(path string) (ports []int) {
	text, _ := os.ReadFile(path) // a file that cannot be read names none
	for word := range strings.FieldsSeq(string(text)) {
		if port, err := strconv.ParseUint(word, 10, 16); err == nil {
			ports = append(ports, int(port))
		}
	}
	return ports
}

// maxFramers is how many hosts at once can show the page inside their own.
const maxFramers = 4

// AllowFramer lets the pages on a loopback port show ours in a frame.
func AllowFramer(j *journal.Journal, port int) error {
	return edit(j, func() error {
		ports := append(slices.DeleteFunc(Framers(j), func(p int) bool { return p == port }), port)
		var text []byte
		for _, p := range ports[max(len(ports)-maxFramers, 0):] {
			text = fmt.Appendln(text, p)
		}
		return disk.Replace(j.Path(folder, "framers"), disk.Bytes(text))
	})
}

// Framers returns the ports that AllowFramer was last given.
func Framers(j *journal.Journal) []int { return readPorts(j.Path(folder, "framers")) }
