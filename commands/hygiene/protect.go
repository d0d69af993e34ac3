package hygiene

import (
	"path"
	"slices"
	"strings"

	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections/listing"
)

// A signal is one piece of evidence about a file, or one protection.
type signal struct {
	id     string
	weight int // added to the score
	reason string
}

// The hard protections.
var (
	byMetadata     = &signal{id: "repository-metadata", reason: "it is a repository's own data"}
	byDependencies = &signal{id: "dependency-tree", reason: "it is in a dependency tree, a cache or ignored build output"}
	byOurs         = &signal{id: "wakebook-data", reason: "it is in wakebook's catalog, quarantine or store"}
	byHidden       = &signal{id: "hidden", reason: "its name, or its folder's, is hidden"}
	byTracked      = &signal{id: "git-tracked", reason: "git tracks it"}
	byUnknown      = &signal{id: "tracking-unknown", reason: "whether it is under version control cannot be determined"}
	byLink         = &signal{id: "symlink", reason: "it is a link or a special file, or is reached through one"}
	bySecret       = &signal{id: "credential", reason: "it looks like a credential, a key or a certificate, or is a copy of one"}
	byLockfile     = &signal{id: "lockfile", reason: "it is a lockfile"}
	bySource       = &signal{id: "source", reason: "it is source, a test or documentation"}
	byFixture      = &signal{id: "test-fixture", reason: "it is among test fixtures"}
	byDatabase     = &signal{id: "database", reason: "it is part of a database"}
	byIgnoreFile   = &signal{id: "ignored", reason: IgnoreFile + " excludes it"}
	bySettings     = &signal{id: "protected-by-settings", reason: "protectedNames, protectedExtensions or the guard's paths name it"}
	byForgotten    = &signal{id: "forgotten", reason: "it was forgotten, so no copy of it may be kept"}
	byUnseen       = &signal{id: "not-scanned", reason: "the scan could not reach it, or stopped at a bound first"}
)

// place is what a folder's path says of the files in it.
type place struct {
	path string  // "" is the top
	why  *signal // protects everything in it
	shut bool    // and it is not entered

	hidden, source, tests, fixtures, scratch, delivery bool
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// manages reports whether a path is in the scope of actions.
func (r *rules) manages(path string) bool {
	return len(r.ManagedRoots) == 0 || slices.ContainsFunc(r.ManagedRoots, func(root string) bool { return listing.Under(path, root) })
}

// leadsToRoot reports whether a managed root is the folder, or lies beneath it.
func (r *rules) leadsToRoot(dir string) bool {
	return slices.ContainsFunc(r.ManagedRoots, func(root string) bool { return listing.Under(root, dir) })
}

// enter returns the place of a folder in another.
func (r *rules) enter(parent place, name string) place {
	at, lower := parent, strings.ToLower(name)
	at.path = join(parent.path, name)
	shut := func(why *signal) place {
		at.why, at.shut = why, true
		return at
	}
	switch {
	case at.shut:
		return at
	case isMetadata(lower):
		return shut(byMetadata)
	case isDependencies(lower):
		return shut(byDependencies)
	case slices.ContainsFunc(r.ours, func(dir string) bool { return strings.EqualFold(dir, at.path) }):
		return shut(byOurs)
	case r.ignore.match(at.path) != "":
		return shut(byIgnoreFile)
	case strings.HasPrefix(lower, ".env") || lower == "secrets" || lower == ".secrets" || lower == "credentials" || lower == ".ssh" || lower == ".gnupg":
		at.why = bySecret
	}
	// Listing a managed root lifts the guard from the hidden folders on the way to it, for that root alone.
	if slices.Contains(r.ManagedRoots, at.path) {
		at.hidden = false
	} else if name[0] == '.' && !r.AllowHiddenCandidates {
		at.hidden = true
	}
	at.fixtures = at.fixtures || !at.scratch && isFixtureFolder(lower, at.tests)
	at.source = at.source || !at.scratch && isSourceFolder(lower)
	at.tests = at.tests || !at.scratch && isTestFolder(lower)
	at.scratch = at.scratch || isScratchFolder(lower, parent.path == "")
	at.delivery = at.delivery || isDeliveryFolder(lower)
	return at
}

// inherited returns the place of a workspace that lies at rel in a repository. Naming a folder of
// dependencies, secrets or fixtures as the workspace lifts none of its protections.
func inherited(rel string) place {
	var at place
	none := rules{Hygiene: new(policy.Hygiene)}
	for name := range strings.SplitSeq(rel, "/") {
		at = none.enter(at, name)
	}
	return place{why: at.why, tests: at.tests, fixtures: at.fixtures}
}

// inspect adds what the names in a folder say of it.
func (d *folder) inspect(names []string) {
	has := func(name string) bool { _, found := slices.BinarySearch(names, name); return found }
	switch {
	case has("CURRENT") && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "MANIFEST-") }):
		d.why = byDatabase // LevelDB and RocksDB keep their newest writes in a .log
	case has("HEAD") && has("objects") && has("refs"):
		d.why, d.shut = byMetadata, true
	case has("PG_VERSION") || has("ibdata1") || has("WiredTiger"):
		d.why = byDatabase // the data folders of PostgreSQL, MySQL and MongoDB
	case d.path == "":
	case has(workspace.OwnMarker):
		d.why, d.shut = byOurs, true
	case slices.ContainsFunc(workspace.RegenerableMarkers[:], has) || has(".cargo-ok"):
		d.why, d.shut = byDependencies, true
	case d.scratch && strings.Contains(d.path, "/") && isScratchFolder(path.Base(d.path), false):
		// A package may be called tmp.
		name := path.Base(d.path)
		d.scratch = !has("__init__.py") && !has("package.json") && !has("mod.rs") && !has("index.js") && !has("index.ts") && !has(name+".go")
	}
	if !has(".git") && (has(".hg") || has(".svn") || has(".bzr") || has(".jj") || has(".sl") || has("_darcs")) {
		d.repos = append(slices.Clip(d.repos), &index{unknown: true})
	}
}

// protection returns why a file must never be changed, or nil.
func (s *survey) protection(d *folder, f *file, rel string) *signal {
	switch {
	case f.kind != events.File:
		return byLink
	case d.why != nil:
		return d.why
	}
	if why := d.tracking(rel); why != nil {
		return why
	}
	name := strings.ToLower(f.name)
	switch {
	case isMetadata(name):
		return byMetadata
	case d.fixtures:
		return byFixture
	case isLockfile(name):
		return byLockfile
	case isProjectFile(d, f, name):
		return bySource
	case s.secret(rel, name):
		return bySecret
	case d.hidden || name[0] == '.' && (!s.AllowHiddenCandidates || isProjectSetting(name)):
		return byHidden
	case isDatabasePart(d, f.name):
		return byDatabase
	case s.ignore.match(rel) != "":
		return byIgnoreFile
	case s.named.match(rel) != "" || s.guarded.match(rel) != "":
		return bySettings
	case slices.ContainsFunc(s.forgotten, func(path string) bool { return listing.Under(rel, path) }):
		return byForgotten
	}
	return nil
}

func isProjectSetting(name string) bool {
	return strings.HasPrefix(name, ".git") || strings.HasPrefix(name, ".wakebook") || name == IgnoreFile
}

func (s *survey) secret(rel, lowerName string) bool {
	known := s.history[rel]
	return looksSecret(lowerName) || events.CredentialPath(s.prefix+rel) || known != nil && known.Secret
}

// isDatabasePart knows SQLite's journals, a database that has one, and a log's segment with its index, as Kafka keeps them.
func isDatabasePart(d *folder, name string) bool {
	if stem, ok := strings.CutSuffix(name, ".log"); ok && d.find(stem+".index") != nil {
		return true
	}
	suffixes := []string{"-wal", "-shm", "-journal"}
	// Nearly every file has no neighbour that starts so, which one search shows.
	next, _ := d.search(name + "-")
	extended := next < len(d.files) && strings.HasPrefix(d.files[next].name, name)
	return slices.ContainsFunc(suffixes, func(suffix string) bool {
		main, cut := strings.CutSuffix(name, suffix)
		return cut && d.find(main) != nil || extended && d.find(name+suffix) != nil
	})
}

// isProjectFile tells source, tests and documentation from the litter beside them.
func isProjectFile(d *folder, f *file, name string) bool {
	if d.scratch {
		return d.source && (isSourceFile(name) || isDocumentation(name))
	}
	switch kind := litterKind(name); {
	case isDocumentation(name):
		return true
	case kind == "":
		return d.source || isSourceFile(name)
	case kind == aLog && isSample(name):
		return true
	case name == "cargo.toml.orig":
		return d.find(".cargo_vcs_info.json") != nil
	case !d.tests || kind == aReject:
		return false
	case kind == aLog:
		// A log beside a test of the same name is what that test reads or expects.
		return !isStrayLog(name) || d.hasNamesake(f)
	case kind == aBackup:
		return d.find(strings.TrimSuffix(f.name, path.Ext(f.name))) == nil && d.find(strings.TrimSuffix(f.name, "~")) == f
	}
	return false
}
