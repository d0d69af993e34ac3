package main

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
	"wakebook/projections"
)

// findPoint returns the point that a person means by an ID, a time, "latest" or a label.
func (c *context) findPoint(root, name string) (projections.Point, error) {
	name = strings.TrimSpace(name)
	p, err := c.pointByIDOrTime(root, name)
	// A whole ID, and one as it is printed, always mean their point: they are the way out of any doubt.
	if err == nil && (strings.EqualFold(name, p.ID.String()) || strings.EqualFold(name, shortID(p.ID))) {
		return p, nil
	}
	labelled, lookErr := c.views.Labelled(root, name)
	switch {
	case lookErr != nil:
		return p, lookErr
	case len(labelled) == 0:
		return p, err
	case err == nil && p.ID != labelled[0].ID:
		return p, &failure{exitFailed, "AMBIGUOUS", fmt.Sprintf("%q is the label of point %s of %s, and otherwise means point %s of %s",
			name, shortID(labelled[0].ID), clock(labelled[0].Time), shortID(p.ID), clock(p.Time)), "give the point's ID"}
	case len(labelled) > 1:
		c.warn(fmt.Sprintf("%s have the label %q; this is the latest, of %s", ui.Count(len(labelled), "point"), name, clock(labelled[0].Time)))
	}
	return labelled[0], nil
}

func (c *context) pointByIDOrTime(root, name string) (projections.Point, error) {
	f := projections.Filter{Workspace: root}
	// An ID begins with 01, and of the times that people type only a time of day does.
	if t, ok := parseTime(name, time.Now(), true); ok && (!strings.HasPrefix(name, "01") || strings.Contains(name, ":")) {
		f.Until = &t
	} else if !strings.EqualFold(name, "latest") {
		if !strings.HasPrefix(name, "0") {
			return projections.Point{}, c.notAPoint(name)
		}
		p, err := c.views.Point(root, name)
		if err == nil && p.Workspace != root && c.workspaceFlag != "" {
			err = refused("", "point %s is of %s, not of %s", p.ID, p.Workspace, root)
		}
		return p, err
	}
	found, err := c.views.Points(f, 1)
	if err != nil {
		return projections.Point{}, err
	}
	if len(found) == 0 {
		return projections.Point{}, c.noPoint(root, f.Until)
	}
	return found[0], nil
}

// notAPoint is the error for a word that is no ID, time or label. Often it is a path, with the point left out.
func (c *context) notAPoint(name string) error {
	hint := `"wakebook points" lists them; or give ` + timeForms
	if _, err := os.Lstat(name); err == nil || strings.ContainsAny(name, `./\`) && strings.ContainsFunc(name, unicode.IsLetter) {
		path := ui.Quote(name)
		hint = fmt.Sprintf(`a path goes after the point, as in "wakebook restore POINT %s"; "wakebook why %[1]s" names the points that hold its earlier versions`, path)
		if c.name == "diff" {
			hint = "name a path with --path " + path
		}
	}
	return &failure{exitFailed, "NOT_FOUND", fmt.Sprintf("no restore point %q", name), hint}
}

// noPoint is the error for a workspace that has no point, or none by a time.
func (c *context) noPoint(root string, by *events.Time) error {
	s, err := c.views.Status(root)
	switch {
	case err != nil:
		return err
	case by == nil || s.Latest == nil:
		return &failure{exitFailed, "NOT_FOUND", root + " has no restore point", `"wakebook snapshot" takes one, and "wakebook workspaces" lists the folders that have some`}
	}
	return &failure{exitFailed, "NOT_FOUND", root + " has no restore point at or before " + clock(*by),
		"its history begins at " + clock(s.First) + `; "wakebook points" lists the points`}
}
