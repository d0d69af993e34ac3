//go:build unix && !linux && !darwin

package workspace

import "errors"

func renameNoReplace(int, string, string) error { return errors.ErrUnsupported }

// StampsFolders reports whether a folder's times show that its names are unchanged. Here they are not relied on.
func (d *Dir) StampsFolders() bool { return false }
