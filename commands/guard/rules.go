package guard

// Level is how firmly a call is stopped.
type Level uint8

// The levels, from the mildest.
const (
	Pass Level = iota
	Ask
	Block
)

// String returns "pass", "ask" or "block".
func (l Level) String() string { return [...]string{"pass", "ask", "block"}[l] }

// MarshalText returns the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// Rule is one reason to stop a call.
type Rule struct {
	ID      string `json:"id"`
	Level   Level  `json:"level"`  // under the default settings
	Strict  Level  `json:"strict"` // with strict set
	Summary string `json:"summary"`
}

// IDs of the rules that are not an effects.Act. They are journalled, so they never change.
const (
	outsideWorkspace = "outside-workspace"
	broadTarget      = "broad-target"
	gitDirectory     = "git-directory"
	protectedPath    = "protected-path"
	existingLink     = "existing-reparse-point"
	devicePath       = "device-path"
	dataStream       = "alternate-data-stream"
	hookTamper       = "hook-tamper"
	guardTamper      = "guard-tamper"
	unsupportedTool  = "unsupported-tool-schema"

	secretRead    = "sensitive-path-read"
	secretCopy    = "sensitive-path-copy"
	secretSearch  = "sensitive-search-target"
	openSearch    = "unbounded-sensitive-search"
	secretEnv     = "sensitive-environment-read"
	wholeEnv      = "sensitive-environment-enumeration"
	secretNetwork = "sensitive-network-egress"

	recursiveDelete  = "recursive-delete"
	nestedRepository = "nested-repository"
	unheldDelete     = "unrecoverable-delete"
	dynamicTarget    = "dynamic-target"
	missingRoot      = "missing-workspace-root"
	hostSettings     = "host-settings"
	oversizedCall    = "oversized-call"
	unparsedCommand  = "unparsed-command"

	wildcardTarget   = "wildcard-target"
	relativeTarget   = "relative-target"
	inspectionFailed = "path-inspection-failed"
)

// Rules lists every rule: blocks, then questions, then those that only strict settings apply.
func Rules() []Rule { return append([]Rule(nil), rules[:]...) }

// levelOf returns the level of a rule. One that is not listed asks, so that a new effect is never ignored.
func levelOf(id string, strict bool) Level {
	for i := range rules {
		if r := &rules[i]; r.ID == id && strict {
			return r.Strict
		} else if r.ID == id {
			return r.Level
		}
	}
	return Ask
}

var rules = [...]Rule{
	{outsideWorkspace, Block, Block, "Writes, moves or deletes outside the workspace roots."},
	{broadTarget, Block, Block, "Deletes or moves a workspace root, or all that is in it."},
	{gitDirectory, Block, Block, "Deletes a root's `.git`, or changes its objects, refs or index by hand."},
	{protectedPath, Block, Block, "Changes one of `protectedPaths`."},
	{existingLink, Block, Block, "Leaves the roots through a link or junction."},
	{devicePath, Block, Block, "Writes to a device."},
	{dataStream, Block, Block, "Writes to a Windows alternate data stream."},
	{"disk-mutation", Block, Block, "Formats, partitions or mounts a disk."},
	{"registry-mutation", Block, Block, "Changes the Windows registry."},
	{"wmi-cim-mutation", Block, Block, "Changes the machine through WMI or CIM."},
	{"service-mutation", Block, Block, "Starts, stops or reconfigures a system service."},
	{"scheduled-task-mutation", Block, Block, "Changes scheduled tasks."},
	{"acl-mutation", Block, Block, "Changes access control lists, or makes a program setuid."},
	{"system-mutation", Block, Block, "Changes accounts, power, firewall, kernel, boot or security settings."},
	{"network-shell", Block, Block, "Connects a shell to the network."},
	{"fork-bomb", Block, Block, "Starts processes without end."},
	{secretRead, Block, Block, "Prints a credential file."},
	{secretCopy, Block, Block, "Copies a credential file out of the roots, or to a name that no longer marks it."},
	{secretSearch, Block, Block, "Aims a search at credential files."},
	{openSearch, Block, Block, "Searches a folder where a credential file has a matching line."},
	{secretEnv, Block, Block, "Prints or saves a secret variable or a tool's token."},
	{wholeEnv, Block, Block, "Prints or saves the whole environment."},
	{"sensitive-store-read", Block, Block, "Prints from a keychain or password store."},
	{secretNetwork, Block, Block, "Sends a secret to another machine."},
	{hookTamper, Block, Block, "Changes or switches off a host's hooks."},
	{guardTamper, Block, Block, "Changes wakebook's settings or store."},
	{"guard-control", Block, Block, "Runs a wakebook verb that is a person's to run."},
	{oversizedCall, Block, Block, "Is too long, too deeply nested or does too much to be checked to its end."},
	{unsupportedTool, Block, Block, "Uses a tool in `toolNames` whose arguments wakebook cannot read."},

	{"git-reset-hard", Ask, Ask, "Discards uncommitted changes, or commits, with `git reset --hard`."},
	{"git-checkout-paths", Ask, Ask, "Discards uncommitted changes with `git checkout` or `git switch`."},
	{"git-restore-worktree", Ask, Ask, "Discards uncommitted changes with `git restore`."},
	{"git-clean-force", Ask, Ask, "Deletes untracked files with `git clean`."},
	{"git-force-push", Ask, Ask, "Overwrites a remote's history."},
	{"git-branch-delete", Ask, Ask, "Deletes a remote branch, or deletes or replaces a local one that may be unmerged."},
	{"git-stash-delete", Ask, Ask, "Drops stashed work."},
	{"git-reflog-expire", Ask, Ask, "Erases the reflog."},
	{"git-prune-now", Ask, Ask, "Erases unreachable commits."},
	{"git-update-ref-delete", Ask, Ask, "Deletes a ref."},
	{"git-worktree-remove", Ask, Ask, "Removes a worktree or submodule by force."},
	{"git-history-rewrite", Ask, Ask, "Rewrites the whole history."},
	{recursiveDelete, Ask, Ask, "Deletes a folder, or many files by wildcard, that cannot be regenerated."},
	{nestedRepository, Ask, Ask, "Deletes a nested `.git` that this session did not make."},
	{unheldDelete, Ask, Ask, "Destroys a file that no restore point holds."},
	{dynamicTarget, Ask, Block, "Destroys a path that is not known until the call runs."},
	{missingRoot, Ask, Block, "Deletes or overwrites in a home folder or drive, outside any project."},
	{hostSettings, Ask, Block, "Edits a host's settings file without touching hooks."},
	{"download-execution", Ask, Block, "Runs downloaded text."},
	{"decoded-execution", Ask, Block, "Runs decoded text."},
	{"interactive-session", Ask, Block, "Starts a shell or interpreter to type into, on a host that does not show typed text to the guard."},
	{"opaque-execution", Ask, Block, "Runs text that is not known until the call runs."},
	{unparsedCommand, Ask, Block, "Cannot be parsed."},
	{"process-termination", Ask, Ask, "Stops every process, or one that the machine needs."},
	{"package-removal", Ask, Ask, "Removes software from the machine."},
	{"persistent-environment", Ask, Ask, "Changes an environment variable for good."},
	{"remote-mutation", Ask, Ask, "Changes services, accounts or settings on another machine."},
	{"external-data-loss", Ask, Ask, "Destroys a database, volume, cluster or cloud resource."},

	{wildcardTarget, Pass, Block, "Changes files named by a wildcard."},
	{relativeTarget, Pass, Block, "Deletes or moves a file named by a relative path."},
	{inspectionFailed, Pass, Block, "Searches more files than can be checked for credentials."},
	{"nested-shell", Pass, Block, "Starts another shell, or uses `eval`."},
	{"cmd-bypass", Pass, Block, "Starts `cmd.exe`."},
	{"native-shell-escape", Pass, Block, "Gives code to an interpreter on its command line."},
	{"dotnet-bypass", Pass, Block, "Calls .NET directly."},
	{"dot-source", Pass, Block, "Runs a script inside the shell."},
	{"command-shadowing", Pass, Block, "Defines an alias or a function."},
	{"detached-execution", Pass, Block, "Leaves a job running."},
	{"remote-execution", Pass, Block, "Runs a command on another machine."},
	{"download-write", Pass, Block, "Downloads to a file."},
	{"mirror-delete", Pass, Block, "Mirrors a folder, deleting what the source lacks."},
	{"reparse-mutation", Pass, Block, "Makes a link or junction."},
	{"module-state", Pass, Ask, "Loads or installs a PowerShell module."},
	{"process-stop", Pass, Ask, "Stops chosen processes."},
}
