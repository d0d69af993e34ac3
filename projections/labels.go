package projections

import (
	"bytes"
	"strings"
)

// Labelled returns the points of the workspace at root that have a label, newest first.
func (s *Store) Labelled(root, label string) ([]Point, error) {
	if label == "" {
		return nil, nil
	}
	return ask(s, func(v *view) (points []Point) {
		text := []byte(label)
		for _, row := range v.points.byWorkspace.backward(digest(root), end) {
			if !bytes.Contains(row, text) {
				continue // most rows, without the cost of decoding them
			}
			if p := v.points.point(root, row); strings.TrimSpace(p.Label) == label {
				points = append(points, p)
			}
		}
		return points
	})
}
