package workspace

import (
	"context"
	"strings"
	"time"
)

// OwnMarker is the file that shows the folder holding it to be a hygiene catalog or quarantine.
const OwnMarker = ".wakebook-hygiene"

// Tracked asks git for the paths in the index, from the top and with forward slashes.
func (r *Repo) Tracked() ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	out, err := r.command(ctx, "ls-files", "-z", "--cached").Output()
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}
