package effects

import "strings"

// psSystemCmdlet is the table of cmdlets that administer a machine. Most are known by their noun and verb.
func psSystemCmdlet(name string) psCmdlet {
	switch name {
	case "get-process":
		return psCmdlet{positions: "name", values: "id", run: func(s *psShell, c *psCall) psList { return s.processes(c) }}
	case "stop-process":
		return psCmdlet{positions: "id", values: "name processname inputobject", piped: "inputobject", run: func(s *psShell, c *psCall) psList {
			s.stopProcesses(c.by(), s.words(s.processes(c)))
			return nil
		}}
	case "get-service":
		return psCmdlet{run: func(*psShell, *psCall) psList { return psNew("servicecontroller", literal(Hole)) }}
	case "get-ciminstance", "get-wmiobject":
		return psCmdlet{positions: "classname", values: "class query", run: func(s *psShell, c *psCall) psList {
			switch class := c.get("classname class query").lower(); {
			case strings.Contains(class, "win32_environment"):
				return s.environment(c.by(), "*")
			case strings.Contains(class+" ", "win32_process "):
				return psProcesses(literals(Hole))
			}
			return psNew("wmi", literal(Hole))
		}}
	case "invoke-cimmethod", "invoke-wmimethod", "remove-ciminstance", "remove-wmiobject":
		return psCmdlet{values: "methodname name", run: func(s *psShell, c *psCall) psList {
			target, method := psNew("wmi", literal(Hole)), c.get("methodname name").lower()
			if len(c.in) > 0 && c.in[0].class() == "process" {
				target = c.in
			}
			if strings.HasPrefix(c.name, "remove") {
				method = "terminate"
			}
			return s.method(target, method, nil)
		}}
	case "set-executionpolicy":
		return psCmdlet{positions: "executionpolicy scope", run: func(s *psShell, c *psCall) psList {
			if c.get("scope").lower() != "process" {
				s.system(c.by(), SystemChange, "changes which scripts may run")
			}
			return nil
		}}
	case "export-pfxcertificate":
		return psChanges(SecretStore, "exports a private key")
	case "get-secret", "get-storedcredential", "get-azkeyvaultsecret", "get-azaccesstoken":
		return psCmdlet{run: func(s *psShell, c *psCall) psList { return s.objects(s.storedSecret(c.by())) }}
	case "clear-recyclebin":
		return psChanges(DataLoss, "empties the recycle bin")
	case "remove-azresourcegroup", "remove-azstorageaccount", "remove-azsqldatabase", "remove-azvm", "remove-s3bucket", "remove-vm":
		return psChanges(DataLoss, "destroys a machine or a cloud resource")
	case "invoke-sqlcmd":
		return psCmdlet{run: func(s *psShell, c *psCall) psList {
			return s.objects(database(s.analyser, invocation{name: c.by(), args: s.argv(c.args)}))
		}}
	case "uninstall-package", "remove-appxpackage", "remove-appxprovisionedpackage":
		return psChanges(PackageRemoval, "removes software from the machine")
	case "new-scheduledtaskaction", "new-scheduledtasktrigger", "new-scheduledtaskprincipal", "new-scheduledtasksettingsset",
		"new-scheduledtask", "new-cimsession", "clear-dnsclientcache":
		return psCmdlet{run: psReports} // these only build a description, or drop a cache
	}
	verb, noun, _ := strings.Cut(name, "-")
	act, detail := psSystemNoun(noun)
	switch {
	case act != "" && oneOf(verb, "get test measure find show"):
		return psCmdlet{run: psReports}
	case act != "" && oneOf(verb, "set new add remove clear start stop restart suspend resume enable disable register unregister "+
		"format initialize resize repair reset rename mount dismount install uninstall update import grant revoke block unblock "+
		"optimize limit restore checkpoint lock unlock"):
		return psChanges(act, detail)
	case oneOf(verb, "export save out"):
		return psCmdlet{values: "path filepath outfile outputpath destination destinationpath", run: func(s *psShell, c *psCall) psList {
			s.put(Effect{By: c.by()}, s.items(c.get("path literalpath filepath outfile outputpath destination destinationpath"), false), c.in)
			return psOpaque(s, c)
		}}
	case oneOf(verb, "get set new add remove invoke test install uninstall update publish register import connect start stop"):
		return psCmdlet{run: psOpaque}
	}
	return psCmdlet{}
}

func psChanges(act Act, detail string) psCmdlet {
	return psCmdlet{run: func(s *psShell, c *psCall) psList {
		s.system(c.by(), act, detail)
		return psUnknown(nil)
	}}
}

// psSystemNoun returns the kind of change that cmdlets with this noun make, or "".
func psSystemNoun(noun string) (Act, string) {
	begins := func(prefixes string) bool {
		for prefix := range strings.SplitSeq(prefixes, " ") {
			if strings.HasPrefix(noun, prefix) {
				return true
			}
		}
		return false
	}
	switch {
	case oneOf(noun, "service webapppool website iissite"):
		return ServiceChange, "changes a system service"
	case begins("scheduledtask scheduledjob"):
		return TaskChange, "changes the scheduled tasks"
	case noun == "acl", begins("ntfs smbshareaccess"):
		return ACLChange, "changes who may use a file"
	case oneOf(noun, "disk volume physicaldisk virtualdisk storagepool vhd diskimage"), begins("partition bitlocker"):
		return DiskChange, "changes a disk or file system"
	case oneOf(noun, "ciminstance wmiinstance wmiobject cimclass"):
		return WMIChange, "changes the system through WMI"
	case begins("localuser localgroup aduser adgroup adaccount adcomputer"):
		return SystemChange, "changes accounts or their rights"
	case begins("netfirewall netadapter netip netroute nettcp netudp netnat netconnection dnsclient smb vpnconnection"):
		return SystemChange, "changes the firewall or the network settings"
	case oneOf(noun, "mppreference mpcomputerstatus executionpolicy certificate pfxcertificate selfsignedcertificate psremoting "+
		"wsmancredssp eventlog processmitigation applockerpolicy"):
		return SystemChange, "changes a security setting"
	case oneOf(noun, "computer computerrestore computerrestorepoint date timezone culture winsystemlocale windowsoptionalfeature "+
		"windowsfeature windowscapability pnpdevice"):
		return SystemChange, "changes a setting of the system, or stops it"
	}
	return "", ""
}

// psProcesses returns an object for the processes of each name.
func psProcesses(names []word) (out psList) {
	for _, name := range names {
		out = append(out, psNew("process", name)...)
	}
	return out
}

// processes returns those that a cmdlet's parameters choose. "*" is all of them.
func (s *psShell) processes(c *psCall) psList {
	names := s.words(c.get("name processname id inputobject"))
	if len(names) == 0 && c.name == "get-process" {
		names = literals("*")
	}
	s.spend(8 * len(names))
	return psProcesses(names)
}
