package receipts

import (
	"io"
	"os"
)

// MaxRead bounds how much of an instruction file or of a host's settings is read.
const MaxRead = 16 << 20

// ReadRegular returns up to MaxRead bytes of a regular file. It opens nothing else, for a pipe would block.
func ReadRegular(path string) ([]byte, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, MaxRead))
	return text, err == nil
}
