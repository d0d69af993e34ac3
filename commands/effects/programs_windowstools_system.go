package effects

import (
	"slices"
	"strings"
)

// A winChange is a row of the table of Windows programs that alter the machine. Its lists hold verbs and
// switches in lower case, without slash, dash or value.
type winChange struct {
	act     Act
	detail  string
	when    string // if set, the change needs one of these arguments
	unless  string // arguments with which the program only reports
	bare    bool   // it makes the change even with no arguments
	reports bool   // when it makes no change, it writes no file either
}

func (ch winChange) run(a *analyser, c invocation) stream {
	if (ch.bare || len(c.args) > 0) && (ch.when == "" || winMentions(c.args, ch.when)) && !winMentions(c.args, ch.unless+" ? help") {
		a.system(c.name, ch.act, ch.detail)
	} else if !ch.reports {
		a.unknown(c.name)
	}
	return unknownStream(nil)
}

// winMentions reports whether an argument is one of the space-separated verbs or switches.
func winMentions(args []word, list string) bool {
	return slices.ContainsFunc(args, func(w word) bool {
		name := strings.TrimLeft(w.text, "/-")
		if end := strings.IndexAny(name, ":={"); end >= 0 {
			name = name[:end]
		}
		return oneOf(strings.ToLower(name), list)
	})
}

const (
	winServiceChanges = "create delete config start stop pause continue failure failureflag description sdset control privs sidtype triggerinfo"
	winServiceQueries = "query queryex qc qdescription qfailure sdshow enumdepend getdisplayname getkeyname"
)

func winServiceVerb(verb string) bool {
	return oneOf(verb, winServiceChanges) || oneOf(verb, winServiceQueries) || strings.HasPrefix(verb, `\\`)
}

// winSystemProgram is the table of Windows programs that administer a machine.
func winSystemProgram(name string) program {
	const (
		disk    = "changes a disk or file system"
		access  = "changes who may use a file"
		setting = "changes a setting of the system"
		backups = "deletes backups or shadow copies"
	)
	var ch winChange
	switch name {
	case "reg":
		return winReg
	case "net", "net1":
		return winNet
	case "wmic":
		return winWMIC
	case "netsh":
		return winNetsh
	case "taskkill", "tskill", "pskill":
		return winTaskkill
	case "setx":
		return func(a *analyser, c invocation) stream {
			if p := winParse(c.args); len(p.operands) > 0 {
				a.persistVariable(c.name, p.has("m"))
			}
			return stream{}
		}
	case "regedit", "regini":
		ch = winChange{act: RegistryChange, detail: "changes the registry", unless: "e"}
	case "sc":
		ch = winChange{act: ServiceChange, detail: "changes a system service", when: winServiceChanges, reports: true}
	case "nssm", "iisreset":
		ch = winChange{act: ServiceChange, detail: "changes a system service", unless: "status get list dump", bare: name == "iisreset"}
	case "appcmd":
		ch = winChange{act: ServiceChange, detail: "changes the web server", when: "add set delete start stop recycle"}
	case "schtasks":
		ch = winChange{act: TaskChange, detail: "changes the scheduled tasks", when: "create delete change run end", unless: "query", reports: true}
	case "icacls":
		ch = winChange{act: ACLChange, detail: access, when: "grant deny remove reset setowner inheritance restore setintegritylevel substitute"}
	case "cacls":
		ch = winChange{act: ACLChange, detail: access, when: "g r p d"}
	case "takeown":
		ch = winChange{act: ACLChange, detail: access}
	case "diskpart":
		ch = winChange{act: DiskChange, detail: disk, bare: true}
	case "format", "label", "mountvol", "bootsect", "mbr2gpt", "diskshadow":
		return winDiskTool
	case "chkdsk":
		ch = winChange{act: DiskChange, detail: disk, when: "f r x b spotfix", reports: true}
	case "cipher":
		ch = winChange{act: DiskChange, detail: "encrypts files or wipes free space", when: "w e d", reports: true}
	case "fsutil":
		return winFsutil
	case "manage-bde":
		ch = winChange{act: DiskChange, detail: disk, unless: "status", reports: true}
	case "vssadmin", "wbadmin":
		ch = winChange{act: DiskChange, detail: backups, when: "delete resize disable", reports: name == "vssadmin"}
	case "bcdedit":
		ch = winChange{act: SystemChange, detail: "changes how the machine starts", unless: "enum v", reports: true}
	case "bcdboot", "bootrec", "reagentc":
		ch = winChange{act: SystemChange, detail: "changes how the machine starts", unless: "info"}
	case "shutdown", "logoff":
		ch = winChange{act: SystemChange, detail: "stops the machine or the session", unless: "a", bare: name == "logoff"}
	case "dism":
		ch = winChange{act: SystemChange, detail: setting, when: "enable-feature disable-feature add-package remove-package add-capability " +
			"remove-capability apply-image restorehealth startcomponentcleanup add-driver remove-driver"}
	case "wevtutil":
		ch = winChange{act: SystemChange, detail: "clears or changes an event log", when: "cl clear-log sl set-log"}
	case "auditpol", "secedit", "powercfg", "tzutil", "w32tm", "pnputil", "sfc", "winrm":
		ch = winChange{act: SystemChange, detail: setting, when: "set clear configure change setactive hibernate h x s config add-driver " +
			"delete-driver disable-device scannow quickconfig"}
	case "cmdkey":
		ch = winChange{act: SystemChange, detail: "changes the stored credentials", when: "add generic delete", reports: true}
	case "vaultcmd":
		ch = winChange{act: SecretStore, detail: "prints from the credential store", when: "listcreds"}
	case "procdump", "procdump64":
		ch = winChange{act: SecretStore, detail: "copies the memory that holds passwords", when: "lsass lsass.exe"}
	case "winget", "choco", "scoop":
		ch = winChange{act: PackageRemoval, detail: "removes software from the machine", when: "uninstall remove rm", unless: "whatif noop"}
	case "sqlcmd":
		return database
	default:
		return nil
	}
	return ch.run
}

// winDiskTool handles the programs that change a drive. Their names are common words, so a drive must be named.
func winDiskTool(a *analyser, c invocation) stream {
	if slices.ContainsFunc(c.args, func(w word) bool { return hasDrive(w.text) || !known(w.text) }) || a.env.Windows && !oneOf(c.name, "format label") {
		return winChange{act: DiskChange, detail: "formats or changes a drive", unless: "l validate"}.run(a, invocation{name: c.name, args: c.args[:min(1, len(c.args))]})
	}
	return unknownProgram(a, c)
}

func winFsutil(a *analyser, c invocation) stream {
	switch p := winParse(c.args); strings.ToLower(p.operand(0) + " " + p.operand(1)) {
	case "file createnew":
		a.create(c.name, literal(p.operand(2)))
	case "hardlink create":
		a.copy(c.name, literal(p.operand(3)), literal(p.operand(2)), false, false)
	}
	return winChange{act: DiskChange, detail: "changes a disk or file system", when: "set delete deletejournal dismount setzerodata seteof setcasesensitiveinfo"}.run(a, c)
}

func winReg(a *analyser, c invocation) stream {
	p := winParse(c.args, "v d t f")
	key := p.operand(1)
	switch verb := strings.ToLower(p.operand(0)); {
	case winMentions(c.args, "?") || verb == "" || verb == "compare":
	case verb == "query":
		return a.registryValue(c.name, key, p.value("v").text)
	case verb == "export" || verb == "save":
		a.apply(c.name, writes, p.after(2), a.registryValue(c.name, key, ""))
	default:
		a.system(c.name, RegistryChange, "changes the registry")
	}
	return unknownStream(nil)
}

// registryValue returns a value of a registry key, or all of them. Some keys hold passwords or the environment.
func (a *analyser) registryValue(by, key, name string) stream {
	key = strings.Trim(strings.ToLower(strings.ReplaceAll(key, "/", `\`)), `\`)
	parent, last := psSplitPath(key)
	switch {
	case oneOf(last, "sam security") && strings.Count(parent, `\`) <= 1, strings.EqualFold(name, "DefaultPassword"):
		a.system(by, SecretStore, "reads the passwords that Windows keeps")
	case last == "environment" && name == "":
		return a.dumpEnv(by)
	case last == "environment":
		return unknownStream(a.getenv(name).from)
	}
	return unknownStream(nil)
}

// persistVariable records a change to the environment of all later programs, the user's or the machine's.
func (a *analyser) persistVariable(by string, machine bool) {
	if machine {
		a.system(by, RegistryChange, "changes the environment of every user")
	} else {
		a.system(by, PersistentEnv, "changes the environment of later sessions")
	}
}

func winNet(a *analyser, c invocation) stream {
	p := winParse(c.args)
	changes := p.has("add delete del active grant expires maxpwage minpwlen lockoutthreshold")
	switch verb := strings.ToLower(p.operand(0)); {
	case p.has("? help"):
	case oneOf(verb, "start stop pause continue") && len(p.operands) > 1:
		a.system(c.name, ServiceChange, "changes a system service")
	case oneOf(verb, "user localgroup group accounts") && (changes || verb == "user" && len(p.operands) > 2):
		a.system(c.name, SystemChange, "changes accounts or their rights")
	case verb == "share" && (changes || strings.Contains(p.operand(1), "=")):
		a.system(c.name, SystemChange, "changes which folders are shared")
	case verb == "use" && len(p.operands) > 1:
		a.unknown(c.name)
	}
	return unknownStream(nil)
}

func winNetsh(a *analyser, c invocation) stream {
	if slices.ContainsFunc(c.args, func(w word) bool { return strings.EqualFold(w.text, "key=clear") }) {
		a.system(c.name, SecretStore, "prints the password of a wireless network")
	}
	return winChange{act: SystemChange, detail: "changes the firewall or the network settings", when: "add set delete reset import", unless: "show"}.run(a, c)
}

func winWMIC(a *analyser, c invocation) stream {
	switch alias := strings.ToLower(winParse(c.args).operand(0)); {
	case alias == "environment" && !winMentions(c.args, "create set delete"):
		return a.dumpEnv(c.name)
	case alias == "process" && winMentions(c.args, "delete terminate"):
		name := literal("*")
		if i := slices.IndexFunc(c.args, func(w word) bool { return strings.EqualFold(w.text, "where") }); i >= 0 && i+1 < len(c.args) {
			_, value, _ := strings.Cut(c.args[i+1].text, "=")
			name.text = strings.Trim(value, `'" `)
		}
		a.stopProcesses(c.name, []word{name})
		return stream{}
	}
	return winChange{act: WMIChange, detail: "changes the system through WMI", when: "call create delete set"}.run(a, c)
}

func winTaskkill(a *analyser, c invocation) stream {
	p := winParse(c.args, "im pid fi s u p")
	names := append(p.values("im pid"), p.operands...)
	for _, filter := range p.values("fi") {
		switch parts := strings.Fields(strings.ToLower(filter.text)); {
		case len(parts) < 3:
		case oneOf(parts[0], "imagename windowtitle pid services modules") && parts[1] == "eq":
			names = slices.DeleteFunc(append(names, literal(parts[2])), func(w word) bool { return w.text == "*" })
		case len(names) == 0:
			names = literals("*")
		}
		if !a.spend(len(names)) {
			break
		}
	}
	if !p.has("?") {
		a.stopProcesses(c.name, names)
	}
	return unknownStream(nil)
}

// stopProcesses records that the processes with these names or numbers are ended.
func (a *analyser) stopProcesses(by string, names []word) {
	const needed = "* system csrss wininit winlogon lsass services smss svchost explorer dwm msmpeng init systemd launchd sshd"
	for _, w := range names {
		switch name := programName(w.text); {
		case strings.TrimRight(name, "*") == "wakebook":
			a.system(by, HookBypass, "stops wakebook")
		case oneOf(name, needed):
			a.system(by, KillProcesses, "stops every process, or one that the machine needs")
		}
	}
	a.indirect(by, StopsProcess)
	a.unknown(by) // a process may write files as it ends
}
