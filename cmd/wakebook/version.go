package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"wakebook/commands/backup"
	"wakebook/commands/team"
	"wakebook/journal"
	"wakebook/replay/bundle"
)

// buildJSON says which wakebook this is. Go stamps it into the binary, so a release needs no linker flags.
type buildJSON struct {
	Version  string      `json:"version"` // the tag or a pseudo-version, and "+dirty" if the checkout had changes
	Commit   string      `json:"commit,omitempty"`
	Time     string      `json:"time,omitempty"` // the commit's
	Modified bool        `json:"modified"`
	Go       string      `json:"go"`
	Platform string      `json:"platform"`
	Formats  formatsJSON `json:"formats"`
}

// formatsJSON has the versions that this build writes. It reads those and all earlier ones.
type formatsJSON struct {
	Store  int `json:"store"`
	Backup int `json:"backup"`
	Bundle int `json:"bundle"`
	Team   int `json:"team"`
}

func thisBuild() buildJSON {
	build := buildJSON{
		Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Formats: formatsJSON{journal.Format, backup.Version, bundle.Version, team.Version},
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return build
	}
	if info.Main.Version != "" {
		build.Version = info.Main.Version
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			build.Commit = setting.Value
		case "vcs.time":
			build.Time = setting.Value
		case "vcs.modified":
			build.Modified = setting.Value == "true"
		}
	}
	return build
}

func version() string { return thisBuild().Version }

func versionVerb(c *context) *cli.Command {
	return c.verb(&cli.Command{Name: "version", Usage: "print the version, and those of the formats that it writes"}, 0, 0, func(*cli.Context) error {
		build := thisBuild()
		if c.json {
			c.print(build)
			return nil
		}
		c.out.Line("wakebook ", build.Version)
		if build.Commit != "" {
			c.out.Line("commit:  ", build.Commit, " of ", build.Time, when(build.Modified, ", with uncommitted changes"))
		}
		c.out.Line("built:   with ", build.Go, " for ", build.Platform)
		f := build.Formats
		c.out.Line(fmt.Sprintf("formats: store %d, backup %d, bundle %d, team %d", f.Store, f.Backup, f.Bundle, f.Team))
		return nil
	})
}
