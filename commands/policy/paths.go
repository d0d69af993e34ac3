package policy

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// anyPath expands ~ and takes a relative path from the workspace.
func anyPath(workspace, path string) (string, error) {
	switch {
	case len(path) > maxPathBytes || strings.ContainsFunc(path, func(r rune) bool { return r < ' ' }):
		return "", fmt.Errorf("%.60q is too long for a path or holds a control character (write a Windows path in single quotes)", path)
	case path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("expand %.60q: %w", path, err)
		}
		return filepath.Join(home, strings.ReplaceAll(path[1:], `\`, "/")), nil
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case isAbsolute(path):
		return path, nil
	}
	// A workspace's file is shared between systems, so either slash separates.
	return filepath.Join(workspace, strings.ReplaceAll(path, `\`, "/")), nil
}

func absolutePath(path string) (string, error) {
	full, err := anyPath("", path)
	if err == nil && !isAbsolute(full) {
		return "", fmt.Errorf("%.60q must be an absolute path or start with ~", path)
	}
	return full, err
}

// isAbsolute accepts the forms of every system, as the guard judges them all anywhere.
func isAbsolute(path string) bool {
	drive := len(path) >= 3 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
	return drive || strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`)
}

// slashed spells a relative path or a pattern the same however it was typed.
func slashed(text string) (string, error) {
	if len(text) > maxPathBytes || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		return anyPath("", text) // which says what is wrong
	}
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(text), `\`, "/")), nil
}

// ErrPathEscape marks a setting that should name a place inside the workspace and does not.
var ErrPathEscape = errors.New("leads out of the workspace")

func insidePath(text string) (string, error) {
	clean, err := slashed(text)
	if err == nil && (isAbsolute(clean) || clean == ".." || strings.HasPrefix(clean, "../") || clean == "~" || strings.HasPrefix(clean, "~/")) {
		err = fmt.Errorf("%.60q %w", text, ErrPathEscape)
	}
	return clean, err
}

func subfolder(text string) (string, error) {
	clean, err := insidePath(text)
	if err == nil && clean == "." {
		err = errors.New("it cannot be the workspace itself")
	}
	return clean, err
}

func oneName(text string) (string, error) {
	clean, err := subfolder(text)
	if err == nil && (strings.Contains(clean, "/") || clean[0] == '.') {
		err = fmt.Errorf("want the name of one folder that is not hidden, not %.60q", text)
	}
	return clean, err
}

func archivePath(text string) (string, error) {
	if !isAbsolute(text) && text[0] != '~' {
		return insidePath(text)
	}
	full, err := anyPath("", text)
	if err == nil && !filepath.IsAbs(full) {
		err = fmt.Errorf("%.60q is not an absolute path on this system", text)
	}
	return full, err
}

func glob(text string) (string, error) {
	clean, err := slashed(text)
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "./") || strings.HasPrefix(text, `.\`) {
		clean = "/" + clean // it still begins at the top
	}
	return clean, err
}

func extension(text string) (string, error) {
	return "." + strings.ToLower(strings.TrimLeft(strings.TrimSpace(text), "*.")), nil
}
