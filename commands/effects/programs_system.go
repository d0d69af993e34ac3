package effects

import (
	"slices"
	"strings"
)

// A change is a row of the table of programs that alter the machine, or something beyond it.
type change struct {
	act    Act
	detail string
	when   string // if set, the change needs one of these arguments
	unless string // arguments with which the program only reports
	bare   bool   // it makes the change even with no arguments
}

func changes(act Act, detail string) program { return change{act: act, detail: detail, bare: true}.run }

func (ch change) run(a *analyser, c invocation) stream {
	has := func(list string) bool {
		return slices.ContainsFunc(c.args, func(w word) bool {
			name, _, _ := strings.Cut(w.text, "=")
			return oneOf(name, list) || oneOf(w.text, list)
		})
	}
	if (ch.bare || len(c.args) > 0) && (ch.when == "" || has(ch.when)) && !has(ch.unless) && !has("--help --version --dry-run") {
		a.system(c.name, ch.act, ch.detail)
	}
	return unknownProgram(a, c)
}

// systemProgram is the table of programs that administer a machine.
func systemProgram(name string) program {
	const (
		disk     = "changes a disk or file system"
		service  = "changes a system service"
		accounts = "changes accounts or their rights"
		firewall = "changes the firewall"
		setting  = "changes a setting of the system"
	)
	if strings.HasPrefix(name, "mkfs") || strings.HasPrefix(name, "newfs") || oneOf(name, "mke2fs mkswap mkdosfs") {
		return formatDisk
	}
	if reports, ok := diskTool(name); ok {
		return change{act: DiskChange, detail: disk, unless: reports}.run
	}
	switch name {
	case "wipefs":
		return change{act: DiskChange, detail: disk, when: "-a -af -fa --all -o --offset", unless: "-n --no-act"}.run
	case "diskutil", "zfs", "zpool", "btrfs", "nvme", "tmutil":
		return change{act: DiskChange, detail: disk, unless: "list info status get show df usage smart-log listbackups"}.run

	case "systemctl":
		return change{act: ServiceChange, detail: service, when: "start stop restart reload try-restart reload-or-restart enable disable " +
			"reenable mask unmask kill isolate edit link revert set-default set-property daemon-reload daemon-reexec reboot poweroff halt suspend hibernate rescue"}.run
	case "service", "rc-service", "rc-update", "update-rc.d", "chkconfig", "launchctl", "invoke-rc.d":
		return change{act: ServiceChange, detail: service, unless: "status --status-all --list list print show getenv"}.run
	case "supervisorctl", "apachectl", "apache2ctl", "pg_ctlcluster":
		return change{act: ServiceChange, detail: service, when: "start stop restart reload graceful shutdown"}.run
	case "a2ensite", "a2dissite", "a2enmod", "a2dismod":
		return change{act: ServiceChange, detail: service}.run
	case "crontab":
		return change{act: TaskChange, detail: "changes the scheduled tasks", unless: "-l", bare: true}.run
	case "at", "batch", "atrm":
		return change{act: TaskChange, detail: "changes the scheduled tasks", unless: "-l -c"}.run
	case "setfacl", "chattr", "setcap", "chflags", "chcon":
		return change{act: ACLChange, detail: "changes who may use a file"}.run

	case "shutdown", "reboot", "halt", "poweroff", "telinit", "kexec":
		return changes(SystemChange, "stops or restarts the machine")
	case "init":
		return change{act: SystemChange, detail: "stops or restarts the machine", when: "0 1 6"}.run
	case "useradd", "userdel", "usermod", "adduser", "deluser", "groupadd", "groupdel", "groupmod", "gpasswd", "chpasswd",
		"addgroup", "delgroup", "vipw", "sysadminctl":
		return changes(SystemChange, accounts)
	case "passwd":
		return change{act: SystemChange, detail: accounts, unless: "-S --status", bare: true}.run
	case "chage", "chsh", "visudo":
		return change{act: SystemChange, detail: accounts, unless: "-l --list --list-shells -c -cf --check", bare: true}.run
	case "iptables", "ip6tables", "iptables-restore", "nft", "ufw", "pfctl":
		return change{act: SystemChange, detail: firewall, unless: "-L -S -nL -nvL -vnL --list --list-rules list status -sr"}.run
	case "firewall-cmd":
		return change{act: SystemChange, detail: firewall, unless: "--state --list-all --list-ports --list-services --get-active-zones"}.run
	case "ip", "ifconfig", "route", "nmcli", "tc", "brctl":
		return change{act: SystemChange, detail: "changes the network settings", when: "add del delete flush set replace down off modify"}.run
	case "sysctl":
		return sysctl
	case "modprobe", "insmod", "rmmod", "setenforce", "grub-install", "update-grub", "ifdown", "update-ca-certificates",
		"update-ca-trust", "update-initramfs", "grub-mkconfig", "aa-disable", "aa-complain", "aa-teardown", "setsebool":
		return changes(SystemChange, setting)
	case "hostnamectl", "timedatectl", "localectl", "loginctl", "update-alternatives", "csrutil", "spctl", "defaults", "dscl", "journalctl":
		return change{act: SystemChange, detail: setting, when: "set-hostname set-time set-timezone set-ntp set-locale terminate-user " +
			"kill-user enable-linger --set --install --remove disable --master-disable write delete -create -delete -append -passwd --vacuum-time --vacuum-size"}.run
	case "semanage", "auditctl", "efibootmgr", "hwclock":
		return change{act: SystemChange, detail: setting, unless: "-l --list -s -v -r --show"}.run
	case "hostname":
		return func(a *analyser, c invocation) stream {
			if len(parseArgs(c.args).operands) > 0 {
				a.system(c.name, SystemChange, "renames the machine")
			}
			return unknownStream(nil)
		}
	case "date":
		return func(a *analyser, c invocation) stream {
			if parseArgs(c.args, "-d -r -f -I").has("-s --set") {
				a.system(c.name, SystemChange, "sets the clock")
			}
			return unknownStream(nil)
		}

	case "apt", "apt-get", "aptitude", "dnf", "yum", "zypper", "apk", "snap", "dpkg", "rpm":
		return change{act: PackageRemoval, detail: "removes software from the machine", when: "remove purge erase del -r -P -e --purge --remove", unless: "-s --simulate"}.run
	case "pacman", "yay", "paru":
		return func(a *analyser, c invocation) stream {
			if p := parseArgs(c.args); p.has("-R --remove") && !p.has("-p --print") {
				a.system(c.name, PackageRemoval, "removes software from the machine")
			}
			return unknownProgram(a, c)
		}
	case "brew":
		return func(a *analyser, c invocation) stream {
			if parseArgs(c.args).operand(0) == "services" {
				return change{act: ServiceChange, detail: service, when: "start stop restart kill"}.run(a, c)
			}
			return change{act: PackageRemoval, detail: "removes software from the machine", when: "uninstall remove rm"}.run(a, c)
		}
	case "kill", "pkill", "killall", "killall5":
		return kill
	case "security":
		return change{act: SecretStore, detail: "prints from the keychain", when: "find-generic-password find-internet-password dump-keychain export"}.run
	case "secret-tool", "pass", "keyring", "op", "bw":
		return change{act: SecretStore, detail: "prints from a password store", when: "lookup search show get read"}.run
	case "gpg", "gpg2":
		return gpg
	case "getent":
		return change{act: SecretStore, detail: "prints password hashes", when: "shadow gshadow"}.run
	}
	return nil
}

// diskTool is the table of programs that change disks. It returns the arguments with which one only reports,
// which differ: the -l that makes fdisk list makes umount lazy.
func diskTool(name string) (reports string, ok bool) {
	switch name {
	case "blkdiscard", "badblocks", "umount", "swapoff", "cfdisk", "resize2fs", "xfs_growfs", "growpart":
		return "", true
	case "lvremove", "vgremove", "pvremove", "pvcreate", "vgcreate", "lvcreate", "lvreduce", "vgreduce", "lvresize", "lvextend", "vgextend":
		return "-t --test", true
	case "fdisk", "gdisk", "tune2fs", "mount":
		return "-l --list", true
	case "sfdisk":
		return "-l --list -d --dump -J --json", true
	case "sgdisk":
		return "-p --print -i --info -v --verify", true
	case "parted":
		return "-l --list print", true
	case "swapon":
		return "-s --show --summary", true
	case "losetup":
		return "-l --list -a --all -j", true
	case "fsck", "e2fsck", "xfs_repair":
		return "-n -N", true
	case "dmsetup":
		return "ls info status table", true
	case "hdparm":
		return "-I -i -t -T -tT -Tt", true
	case "mdadm":
		return "-D --detail -E --examine -Q --query", true
	case "cryptsetup":
		return "status luksDump isLuks benchmark", true
	}
	return "", false
}

// formatDisk tells making a file system on a device from making one in an image file.
func formatDisk(a *analyser, c invocation) stream {
	i := slices.IndexFunc(c.args, func(w word) bool { return strings.HasSuffix(w.text, ".img") })
	if i < 0 || strings.Contains(joinWords(c.args, " ").text, "/dev/") {
		return change{act: DiskChange, detail: "formats a disk"}.run(a, c)
	}
	a.write(c.name, c.args[i], stream{})
	return unknownStream(nil)
}

func gpg(a *analyser, c invocation) stream {
	if mentions(c.args, "--export-secret-keys --export-secret-key --export-secret-subkeys") {
		a.system(c.name, SecretStore, "exports private keys")
	}
	u, _ := usageOf("age")
	if mentions(c.args, "--import --verify --list-keys") {
		u.operands = measures
	}
	return u.run(a, c)
}

func sysctl(a *analyser, c invocation) stream {
	if p := parseArgs(c.args); p.has("-w -p --write --system --load") || strings.Contains(p.operand(0), "=") {
		a.system(c.name, SystemChange, "changes a setting of the kernel")
	}
	return unknownStream(nil)
}

func kill(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-u -U -s --signal --user")
	everything := c.name == "killall5" || c.name != "kill" && len(p.operands) == 0 && p.has("-u -U --user") ||
		c.name == "kill" && len(c.args) > 1 && mentions(c.args[1:], "-1")
	switch {
	case mentions(c.args, "-0 -l"):
	case mentions(p.operands, "wakebook"):
		a.system(c.name, HookBypass, "stops wakebook")
	case everything || mentions(p.operands, "1 . .* init systemd launchd sshd dockerd Xorg WindowServer loginwindow"):
		a.system(c.name, KillProcesses, "stops every process, or one that the machine needs")
	default:
		a.indirect(c.name, StopsProcess)
	}
	a.unknown(c.name) // a process may write files as it ends
	return stream{}
}
