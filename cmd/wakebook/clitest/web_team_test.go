package clitest

import (
	"testing"

	"wakebook/cmd/internal/browser"
)

func TestPageShowsTheTeam(t *testing.T) {
	browser.Find(t)
	team := newTeam(t, 1)
	laptop, desktop := team.member("laptop"), team.member("desktop")
	desktop.agent("work").begin("Bash", object{"command": "cat .env"})
	desktop.push()

	p := laptop.site().visit("overview")
	p.Click("nav a", "Team")
	p.See(".empty", "No machines yet")
	p.Click("button", "Fetch the team")
	p.See(".row", "desktop", "1 stopped", "Verified")
	p.See(".column", "Stopped 1")
}
