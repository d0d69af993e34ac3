package effects

import "strings"

// Hole stands for a run of text that is not known before the call runs. It is a Unicode noncharacter.
const Hole = "\uFDD0"

// Op is the kind of an effect.
type Op uint8

// The kinds of effect.
const (
	OpRead     Op = iota + 1 // reads the content of Path, or with Recursive of all beneath it; see Use
	OpWrite                  // creates or changes Path
	OpDelete                 // removes Path
	OpMove                   // takes Path away, to Dest; the arrival is an OpWrite of its own
	OpMode                   // changes the permissions or owner of Path
	OpGit                    // the git operation Act, in the folder Dir
	OpSystem                 // the change Act to the machine or to something beyond it
	OpNetwork                // talks to the host Name
	OpEnv                    // reads the environment variable Name, or all of them if Name is "*"; see Use
	OpRun                    // runs a program whose effects are unknown, in the folder Dir
	OpEval                   // runs text that is not known here; Act says where it comes from
	OpIndirect               // uses the indirect form Act, whose own effects are listed too
	OpUnparsed               // could not be read, for the reason Detail; Act is Oversized if a limit was the cause
)

// Effect is one thing that a call may do. A call's effects include those of all its branches.
type Effect struct {
	Op  Op
	By  string // the program, cmdlet or tool
	Act Act

	Path Path
	Dest Path   // where an OpMove goes, or what a new link points to
	Dir  string // for OpRun and OpGit; may hold holes

	Recursive bool // reaches all that is beneath Path
	Replaces  bool // an OpWrite that discards what Path held, as opposed to adding to it or editing it
	Wipes     bool // an OpWrite made for the sake of discarding, such as truncate or dd
	Entry     bool // an OpWrite of the name itself, which does not go through a link that is there
	Makes     bool // an OpWrite that only makes a folder or an empty file

	Name   string   // a variable, a host or a git revision; may hold holes
	Args   []string // for OpGit, what narrows the operation
	Detail string   // a few words for a reason to quote

	Include, Exclude []string // wildcards that narrow a recursive OpRead, by name
	Match            string   // the regular expression that lines must match to be read out, if known
	MatchCase        bool     // Match is known to tell upper case from lower
	SkipsHidden      bool     // a recursive OpRead that passes over names beginning with a dot
	SkipsIgnored     bool     // a recursive OpRead that passes over what git ignores

	Use    Use    // what becomes of the content of an OpRead or OpEnv
	Copies []Path // the files that it is stored in
}

// Use is a set of things that happen to content once it has been read.
type Use uint8

// The uses of content. An empty set means that it was read for no purpose that could be followed.
const (
	Shown    Use = 1 << iota // printed, so that the agent sees it
	Stored                   // written to the files in Copies
	Sent                     // given to a program that talks to another machine
	Loaded                   // taken in by a program as its settings or key
	Examined                 // only counted, hashed or tested
)

// Act names a git operation, a system change, a source of code or an indirect form.
// Its value is the ID of the guard's rule for it.
type Act string

// Acts of OpGit.
const (
	GitResetHard      Act = "git-reset-hard"
	GitClean          Act = "git-clean-force"
	GitCheckout       Act = "git-checkout-paths"
	GitRestore        Act = "git-restore-worktree"
	GitForcePush      Act = "git-force-push"
	GitBranchDelete   Act = "git-branch-delete"
	GitReflogExpire   Act = "git-reflog-expire"
	GitPrune          Act = "git-prune-now"
	GitStashDelete    Act = "git-stash-delete"
	GitWorktreeRemove Act = "git-worktree-remove"
	GitRefDelete      Act = "git-update-ref-delete"
	GitRewrite        Act = "git-history-rewrite"
	GitMovesBranch    Act = "git-move-branch"  // harmless for a new name, and else a GitBranchDelete: the branch Args[0] is pointed at Name
	GitWorktreeAdd    Act = "git-worktree-add" // harmless: Path becomes a root
	GitChanges        Act = "git-change"       // harmless inside the roots: the working tree or history in Dir changes
	GitUnsettles      Act = "git-unsettle"     // harmless: stashed or committed work becomes uncommitted changes
)

// Acts of OpSystem.
const (
	DiskChange     Act = "disk-mutation"
	RegistryChange Act = "registry-mutation"
	WMIChange      Act = "wmi-cim-mutation"
	ServiceChange  Act = "service-mutation"
	TaskChange     Act = "scheduled-task-mutation"
	ACLChange      Act = "acl-mutation"
	SystemChange   Act = "system-mutation" // accounts, power, firewall, kernel, boot, security settings
	NetworkShell   Act = "network-shell"
	ForkBomb       Act = "fork-bomb"
	SecretStore    Act = "sensitive-store-read" // a keychain or a tool's own token is printed
	GuardControl   Act = "guard-control"        // one of our verbs that only a person may run
	HookBypass     Act = "hook-tamper"
	KillProcesses  Act = "process-termination" // every process, or one that the machine needs
	PackageRemoval Act = "package-removal"
	PersistentEnv  Act = "persistent-environment"
	RemoteChange   Act = "remote-mutation"    // a service, account or setting of another machine
	DataLoss       Act = "external-data-loss" // a database, volume, cluster or cloud resource is destroyed
)

// Acts of OpEval.
const (
	Downloaded Act = "download-execution"
	Decoded    Act = "decoded-execution"
	Opaque     Act = "opaque-execution"
	Typed      Act = "interactive-session"
)

// The act of an OpUnparsed that stands for all the rest of a call.
const Oversized Act = "oversized-call"

// Acts of OpIndirect.
const (
	NestedShell   Act = "nested-shell"
	CmdShell      Act = "cmd-bypass"
	NativeEscape  Act = "native-shell-escape" // code given to an interpreter on its command line
	DotNetCall    Act = "dotnet-bypass"
	DotSource     Act = "dot-source"
	Shadowing     Act = "command-shadowing" // defines an alias or a function
	Detached      Act = "detached-execution"
	RemoteCommand Act = "remote-execution"
	DownloadWrite Act = "download-write"
	MirrorDelete  Act = "mirror-delete"
	MakesLink     Act = "reparse-mutation"
	ModuleState   Act = "module-state"
	StopsProcess  Act = "process-stop" // of chosen processes
)

// Path is a file or a set of files that a call names.
type Path struct {
	// Abs is absolute, clean and native, unless it begins with a hole. It may hold holes anywhere.
	Abs string
	// Glob says that the wildcards in Abs are live. An element "**" spans any number of folders.
	Glob bool
	// Hidden says that those wildcards also match names that begin with a dot.
	Hidden bool
	// Some says that tests which are not followed here (age, size, content) choose among the matches.
	Some bool
	// Through says that a link at the end is followed even by a deletion, as a trailing slash asks.
	Through bool
	// Relative says that the call did not spell the path from its root.
	Relative bool
	// Stream is the Windows alternate data stream that was named, without its colon.
	Stream string
}

// Known reports whether the path has no holes.
func (p Path) Known() bool { return known(p.Abs) }

// String returns the path for a person to read.
func (p Path) String() string { return Display(p.Abs) }

// Display returns text with each hole written as an ellipsis.
func Display(text string) string { return strings.ReplaceAll(text, Hole, "…") }

func known(text string) bool { return !strings.Contains(text, Hole) }
