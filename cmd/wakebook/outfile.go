package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"wakebook/commands/workspace"
	"wakebook/journal/disk"
)

// hasContent reports whether f is a file that has already been written to, as with >> in a shell.
func hasContent(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// flushAhead has a long file go to disk while it is being written, so that its sync has little to wait for.
type flushAhead struct {
	file             *os.File
	flushed, written int64
}

func (w *flushAhead) Write(b []byte) (int, error) {
	const step = 8 << 20
	n, err := w.file.Write(b)
	if w.written += int64(n); w.written-w.flushed >= step {
		disk.StartFlush(w.file, w.flushed, w.written-w.flushed)
		w.flushed = w.written
	}
	return n, err
}

// createFile makes a private file that appears whole or not at all, and never in place of another.
func createFile(path string, write func(*os.File) error) error {
	exists := refused("choose another name, or remove it first", "%s already exists", path)
	if _, err := os.Lstat(path); err == nil {
		return exists
	}
	dir, err := workspace.OpenDir(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer dir.Close()
	f, stop, err := createTemp(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer stop()
	defer os.Remove(f.Name())
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := dir.Rename(filepath.Base(f.Name()), filepath.Base(path)); errors.Is(err, fs.ErrExist) {
		return exists
	} else if err != nil {
		return err
	}
	return dir.Sync()
}

// createTemp makes a hidden file in dir. Until stop is called, an interrupt removes it and ends the program.
func createTemp(dir string) (f *os.File, stop func(), err error) {
	signals, done := make(chan os.Signal, 1), make(chan struct{})
	heed(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if f, err = os.CreateTemp(dir, ".wakebook-*"+disk.TempSuffix); err != nil {
		signal.Stop(signals)
		return nil, nil, err
	}
	go func() {
		defer close(done)
		if s, ok := (<-signals).(syscall.Signal); ok {
			_ = f.Close() // or Windows would keep it
			_ = os.Remove(f.Name())
			os.Exit(128 + int(s)) // as a shell reports it
		}
	}()
	return f, func() {
		signal.Stop(signals)
		close(signals)
		<-done
	}, nil
}
