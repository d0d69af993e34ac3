// Command wakebook keeps a tamper-evident journal of what coding agents do in a
// workspace, stops harmful calls, and undoes the rest.
package main

import (
	"os"

	"github.com/urfave/cli/v2"
)

func main() {
	// A hook runs on every tool call, so its usual form skips building the command line.
	if len(os.Args) == 3 && os.Args[1] == "hook" {
		if host := findHost(os.Args[2]); host != nil {
			hook(host, "", "")
			return
		}
	}
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	c := newContext()
	app := &cli.App{
		Name:        "wakebook",
		Usage:       "record, guard and undo what coding agents do in a workspace",
		UsageText:   "wakebook VERB [options] [arguments]",
		Description: "Start with \"wakebook demo\".\n\nExit codes: 0 done; 1 could not run; 2 wrong usage; 3 damage or tampering found;\n4 refused, or only partly done.",
		Commands: []*cli.Command{
			demoVerb(c), initVerb(c), doctorVerb(c), hookVerb(c), runVerb(c), captureVerb(c), dshBundleVerb(c), mcpVerb(c), toolVerb(c),
			statusVerb(c), logVerb(c), auditVerb(c), receiptsVerb(c),
			snapshotVerb(c), pointsVerb(c), restoreVerb(c), undoVerb(c), whyVerb(c), diffVerb(c), reattachVerb(c),
			guardVerb(c), hygieneVerb(c), sessionsVerb(c), retainedVerb(c),
			sealVerb(c), verifyVerb(c), exportVerb(c), importVerb(c), rebuildVerb(c),
			gcVerb(c), forgetVerb(c), teamVerb(c), backupVerb(c),
			serveVerb(c), settingsVerb(c), timelineVerb(c), workspacesVerb(c),
			versionVerb(c), completionVerb(c), completeVerb(c),
		},
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // finish chooses the code
	}
	args, err := c.arrange(app, args)
	if err == nil {
		err = app.Run(append([]string{app.Name}, args...))
	}
	return c.finish(err)
}
