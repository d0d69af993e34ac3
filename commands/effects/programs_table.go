package effects

import "strings"

// usageOf is the table of programs whose arguments have fixed roles.
func usageOf(name string) (usage, bool) {
	switch name {
	// Programs that neither change files nor print them.
	case ":", "true", "false", "test", "[", "stat", "file", "du", "df", "id", "whoami", "groups", "uname", "arch", "nproc",
		"sleep", "seq", "expr", "type", "whereis", "locate", "uptime", "free", "lscpu", "lsblk", "lsof", "pgrep", "pidof",
		"who", "w", "tty", "locale", "getconf", "cal", "clear", "wait", "jobs", "hash", "umask", "ulimit", "break", "continue",
		"getopts", "unalias", "dirs", "help", "man", "lsb_release", "sw_vers", "netstat", "ss", "vmstat", "findmnt", "getfacl",
		"lsattr", "compgen", "top", "history", "blkid", "lsmod", "lspci", "lsusb", "ldd", "tput", "sync":
		return usage{}, true
	case "tree":
		return usage{values: "-L -I -P", writes: "-o"}, true

	// Programs that print files.
	case "head", "tail":
		return usage{operands: prints, values: "-n -c --lines --bytes --pid -s", selects: true}, true
	case "sort":
		return usage{operands: prints, values: "-k -t -S -T --key --field-separator", writes: "-o --output", selects: true}, true
	case "shuf":
		return usage{operands: prints, values: "-n -i", writes: "-o --output", selects: true}, true
	case "uniq":
		return usage{operands: prints, last: writes, values: "-f -s -w", selects: true}, true
	case "tac", "less", "more", "most", "bat", "batcat":
		return usage{operands: prints, selects: true}, true
	case "nl":
		return usage{operands: prints, values: "-b -w -s -v -i -n"}, true
	case "od", "hexdump", "hd", "strings", "fold", "fmt", "pr", "expand", "unexpand", "column", "paste", "join", "comm", "look",
		"zcat", "bzcat", "xzcat", "zless", "readelf", "nm", "objdump", "colordiff", "sdiff", "diff3", "delta", "bc",
		"uuencode", "base58", "ptx", "tsort", "hexyl", "glow", "col", "ul":
		return usage{operands: prints}, true
	case "diff":
		return usage{operands: prints, values: "-U -C -x -I --exclude --label"}, true
	case "rev":
		return usage{operands: prints, decodes: "*"}, true
	case "xxd":
		return usage{operands: prints, last: writes, values: "-l -s -c -g", decodes: "-r"}, true
	case "base64", "base32", "basenc":
		return usage{operands: prints, values: "-w --wrap", writes: "-o", decodes: "-d -D --decode"}, true
	case "uudecode":
		return usage{operands: prints, writes: "-o", decodes: "*", opaque: true}, true
	case "iconv":
		return usage{operands: prints, values: "-f -t", writes: "-o --output"}, true
	case "age", "sops":
		return usage{operands: prints, values: "-r -u -i --recipient --keyserver", writes: "-o --output", decodes: "-d --decrypt", opaque: true}, true
	case "split", "csplit":
		return usage{operands: prints, last: edits, values: "-l -b -n -a -C", opaque: true}, true
	case "pbcopy", "xclip", "xsel", "wl-copy", "pygmentize", "xmllint", "view", "lp", "lpr":
		return usage{operands: prints, values: "-selection -sel", opaque: true}, true
	case "wc", "cmp", "cksum", "sum", "md5", "md5sum", "shasum", "sha1sum", "sha256sum", "sha512sum", "b2sum":
		return usage{operands: measures}, true

	// Programs that change the files that they name.
	case "touch":
		return usage{operands: edits, values: "-d -t -r --date --reference"}, true
	case "mkdir", "mkfifo":
		return usage{operands: makes, values: "-m --mode"}, true
	case "truncate", "fallocate":
		return usage{operands: wipes, values: "-s -l -o -r --size --length --reference"}, true
	case "unlink":
		return usage{operands: deletes}, true
	case "rimraf", "trash", "trash-put", "del-cli", "srm", "wipe", "premove":
		return usage{operands: deletesTree}, true
	case "dos2unix", "unix2dos", "strip", "ed", "ex", "vi", "vim", "nvim", "nano", "emacs", "sudoedit":
		return usage{operands: edits, values: "-c --cmd -u --eval", opaque: true}, true
	case "rename", "prename", "sd":
		return usage{operands: edits, skip: 1, opaque: true}, true
	case "patch":
		return usage{operands: edits, values: "-p -i -F --input", writes: "-o --output -d --directory", last: measures, opaque: true}, true
	case "gofmt", "goimports", "gofumpt", "shfmt", "clang-format", "prettier", "rustfmt":
		return usage{inPlace: "-w -i --write", values: "--config --ignore-path", opaque: true}, true
	case "black", "isort", "virtualenv":
		return usage{operands: edits, values: "-l -p -t --line-length --config --python", opaque: true}, true
	case "pg_dump", "pg_dumpall":
		return usage{writes: "-f --file", opaque: true}, true
	case "ffmpeg", "convert", "magick":
		return usage{last: writes, opaque: true}, true
	}
	if strings.HasPrefix(name, "g") && oneOf(name[1:], "head tail sort touch mkdir truncate") {
		return usageOf(name[1:]) // GNU tools on macOS
	}
	return usage{}, false
}
