package effects

import (
	"strings"
)

// fileProgram is the table of programs that list, copy, move, pack and delete files.
func fileProgram(name string) program {
	switch name {
	case "ls":
		return ls
	case "find", "gfind":
		return find
	case "fd", "fdfind":
		return fd
	case "rm", "grm":
		return rm
	case "rmdir":
		// It removes only empty folders, so nothing is lost.
		return usage{operands: edits}.run
	case "shred":
		return shred
	case "cp", "mv", "ln", "link", "install", "ditto", "gcp", "gmv":
		return transfer
	case "gio":
		return wrapper{opaque: true}.run // its verbs, such as trash and cat, are named for the programs that they imitate
	case "cpio":
		return cpio
	case "chmod", "chown", "chgrp":
		return chmod
	case "dd":
		return dd
	case "mktemp":
		return mktemp
	case "tar", "gtar", "bsdtar":
		return tar
	case "zip", "7z", "7za", "7zz":
		return zip
	case "unzip":
		return unzip
	case "gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd", "unzstd", "pigz":
		return compress
	case "apply_patch", "applypatch":
		return func(a *analyser, c invocation) stream {
			a.patch(c.name, joinWords(c.args, "\n").text+"\n"+c.in.text)
			return stream{}
		}
	}
	return nil
}

func rm(a *analyser, c invocation) stream {
	p := parseArgs(c.args)
	recursive := p.has("-r -R") || p.hasLong("--recursive")
	for _, file := range p.operands {
		a.remove(c.name, file, recursive)
	}
	return stream{}
}

func shred(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-n -s --iterations --size")
	a.apply(c.name, wipes, p.operands, stream{})
	if p.has("-u --remove") {
		a.apply(c.name, deletes, p.operands, stream{})
	}
	return stream{}
}

// transfer handles cp, mv, ln and install, which share one form of command line.
func transfer(a *analyser, c invocation) stream {
	valued := "-t -S --target-directory --suffix"
	if c.name == "install" {
		valued += " -m -o -g --mode --owner --group"
	}
	p := parseArgs(c.args, valued)
	sources, dest, into := p.operands, p.value("-t --target-directory"), true
	switch {
	case c.name == "install" && p.has("-d --directory"):
		a.apply(c.name, edits, sources, stream{})
		return stream{}
	case dest.text != "":
	case len(sources) > 1:
		sources, dest = sources[:len(sources)-1], sources[len(sources)-1]
		into = len(sources) > 1 || sources[0].glob && !dest.glob
	case c.name == "ln":
		dest = literal(".")
	default:
		a.unknown(c.name)
		return stream{}
	}
	for _, source := range sources {
		switch {
		case strings.HasSuffix(c.name, "mv"):
			a.move(c.name, source, dest, into)
		case c.name != "ln" || !p.has("-s --symbolic"):
			a.copy(c.name, source, dest, into, c.name == "ditto" || p.has("-r -R -a --recursive --archive"))
		case p.has("-n -T -h"):
			a.link(c.name, source, dest)
		default:
			a.link(c.name, source, a.landing(source, dest, into))
		}
	}
	return stream{}
}

func chmod(a *analyser, c invocation) stream {
	p := parseArgs(c.args)
	files := p.after(1)
	if p.has("--reference") || c.name == "chmod" && p.has("-x -w -r") {
		files = p.operands
	} else if mode := p.operand(0); c.name == "chmod" && !p.has("-R") &&
		(oneOf(mode, "+s u+s a+s ug+s u+xs u+sx") || len(mode) == 4 && strings.ContainsAny(mode[:1], "46")) {
		a.system(c.name, ACLChange, "lets a program run with its owner's rights")
	}
	for _, file := range files {
		if p.has("-R --recursive") && oneOf(p.operand(0), "000 0000 777 0777 a-rwx a+rwx") && a.env.Same(strings.TrimSuffix(a.path(file).Abs, a.env.separator()+".git"), a.env.Dir) {
			a.system(c.name, ACLChange, "gives every file in the workspace or its repository to all or to none")
		}
		a.chmod(c.name, file, p.has("-R --recursive"))
	}
	return stream{}
}

func dd(a *analyser, c invocation) stream {
	content := c.in
	var output []word
	for _, arg := range c.args {
		if file, ok := strings.CutPrefix(arg.text, "if="); ok {
			content = a.read(c.name, arg.with(file))
		} else if file, ok := strings.CutPrefix(arg.text, "of="); ok {
			output = []word{arg.with(file)}
		}
	}
	if a.apply(c.name, wipes, output, content); output != nil {
		return stream{}
	}
	return content
}

// tempName is a fresh name in the temp folder.
func (a *analyser) tempName() string { return a.getenv("TMPDIR").text + "/tmp.XXXXXXXXXX" }

func mktemp(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-p --suffix")
	name := literal(a.tempName())
	if dir := p.value("-p --tmpdir").text; dir != "" {
		name.text = dir + "/tmp.XXXXXXXXXX"
	} else if len(p.operands) > 0 && !p.has("-t --tmpdir") {
		name = p.operands[0]
	}
	a.create(c.name, name)
	return name.stream()
}
