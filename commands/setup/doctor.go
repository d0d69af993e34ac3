package setup

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/journal"
	"wakebook/projections"
)

// Patient is all that doctor looks at.
type Patient struct {
	Machine
	Hosts    []Host
	Settings policy.Settings
	// SettingsError is the fault in the settings file, if it has one.
	SettingsError error
	// Journal and Views are nil if the store cannot be opened, and StoreError says why.
	Journal    *journal.Journal
	Views      *projections.Store
	StoreError error
	// Verify checks the store, and returns how many faults it has. If it is nil, the store is not checked.
	Verify func() (faults int, err error)
	// Reads reports whether the guard can read the arguments of a tool of any host.
	Reads func(tool string) bool
}

// Examine makes every check. It records nothing, and opens no file that is kept for credentials alone.
func Examine(p Patient) []Finding {
	var all []Finding
	var general Inspection
	for _, host := range p.Hosts {
		in := Inspection{Findings: []Finding{{Level: Note, Check: "host", Message: "not installed"}}}
		if host.Present(p.Machine) {
			in = host.Inspect(p.Machine)
			p.programs(&in, host.Name())
			in.credentials()
			if err := p.history(&in, host.Name()); err != nil {
				general.note(Problem, "store", `run "wakebook verify"`, "the journal cannot be read: %v", err)
			}
		}
		for _, f := range in.Findings {
			f.Host = host.Name()
			all = append(all, f)
		}
	}
	p.installs(&general)
	p.guard(&general)
	p.roots(&general)
	p.store(&general)
	return append(all, general.Findings...)
}

// programs checks that what the host is told to run is there, and is this program.
func (p Patient) programs(in *Inspection, host string) {
	for _, program := range in.Programs {
		switch path := Runnable(program); {
		case path == "":
			in.note(Problem, "program", initFix(host), "%s is missing or cannot be run, so calls go ahead unguarded", program)
		case Temporary(path):
			in.note(Problem, "program", "install wakebook, and "+initFix(host), `%s was built by "go run", and will be deleted`, program)
		case !filepath.IsAbs(program):
			in.note(Warning, "program", initFix(host), "the host looks for %s on its own PATH, which may not be yours", program)
		case !SameFile(path, p.Binary):
			in.note(Warning, "duplicates", initFix(host)+" with the one that you mean to keep", "the host runs %s, and this is %s", program, p.Binary)
		}
	}
}

func (in *Inspection) credentials() {
	for _, path := range in.Credentials {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if who, fix, err := exposure(path, info); err != nil {
			in.note(Warning, "credentials", "check them yourself", "the permissions of %s cannot be read: %v", path, err)
		} else if who != "" {
			in.note(Warning, "credentials", fix, "others may read %s: %s", path, who)
		}
	}
}

// installs looks for other copies of the program on the PATH.
func (p Patient) installs(in *Inspection) {
	name, found := "wakebook", []string{p.Binary}
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	for _, dir := range filepath.SplitList(p.Getenv("PATH")) {
		if path := Runnable(filepath.Join(workspace.Resolve(dir), name)); path != "" && !slices.ContainsFunc(found, func(other string) bool { return SameFile(path, other) }) {
			found = append(found, path)
		}
	}
	if len(found) > 1 {
		in.note(Warning, "duplicates", `keep one, and run "wakebook init" with it`, "there are several copies of wakebook: %s", strings.Join(found, ", "))
	}
}
