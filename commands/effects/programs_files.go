package effects

import (
	"slices"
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
	case "cp", "mv", "ln", "install", "ditto", "gcp", "gmv":
		return transfer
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
		if p.has("-R --recursive") && oneOf(p.operand(0), "000 0000 777 0777 a-rwx a+rwx") && a.env.Same(a.path(file).Abs, a.env.Dir) {
			a.system(c.name, ACLChange, "gives every file in the workspace, and in its repository, to all or to none")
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

// pack returns an archive of the files.
func (a *analyser) pack(by string, files, excluded []word) (archive stream) {
	search := Effect{By: by, Recursive: true}
	for _, glob := range excluded {
		search.narrow("!" + glob.text)
	}
	for _, file := range files {
		archive = archive.then(a.readAs(search, file))
	}
	return unknownStream(archive.from)
}

func tar(a *analyser, c invocation) stream {
	args := slices.Clone(c.args)
	if len(args) > 0 && !strings.HasPrefix(args[0].text, "-") {
		// In the old form the archive's name is the next argument, wherever "f" stands among the letters.
		letters := strings.ReplaceAll(args[0].text, "f", "")
		if len(letters) < len(args[0].text) {
			letters += "f"
		}
		args[0].text = "-" + letters
	}
	p := parseArgs(args, "-f -C -T -X -I --file --directory --exclude --files-from --transform --strip-components")
	file, dir := p.value("-f --file"), p.value("-C --directory")
	if file.text == "" {
		file.text = "-"
	}
	if p.has("-I --to-command --checkpoint-action --use-compress-program") {
		a.unknown(c.name)
	}
	switch {
	case p.has("-c -r -u --create --append --update"):
		restore := a.subshell()
		a.chdir(dir)
		archive := a.pack(c.name, p.operands, p.values("--exclude"))
		if p.has("--remove-files") {
			a.apply(c.name, deletesTree, p.operands, stream{})
		}
		if restore(); file.text == "-" {
			return archive
		}
		a.write(c.name, file, archive)
	case p.has("-O --to-stdout"):
		return unknownStream(a.input(c, []word{file}).from)
	case p.has("-x --extract --get"):
		a.unpack(c.name, dir)
	}
	return unknownStream(nil)
}

func (a *analyser) unpack(by string, dir word) {
	if dir.text == "" {
		dir.text = "."
	}
	a.unknown(by)
	a.apply(by, fillsTree, []word{dir}, stream{})
}

func zip(a *analyser, c invocation) stream {
	var excluded []word
	if i := slices.IndexFunc(c.args, func(w word) bool { return w.text == "-x" }); i >= 0 {
		c.args, excluded = c.args[:i], c.args[i+1:]
	}
	p := parseArgs(c.args, "-P -o")
	if c.name != "zip" {
		verb := p.operand(0)
		if p.operands = p.after(1); oneOf(verb, "x e") {
			a.unpack(c.name, p.value("-o"))
		}
		if !oneOf(verb, "a u") {
			return unknownStream(nil)
		}
	}
	if len(p.operands) > 0 {
		a.apply(c.name, edits, p.operands[:1], a.pack(c.name, p.after(1), excluded))
	}
	if c.name == "zip" && p.has("-m --move") {
		a.apply(c.name, deletesTree, p.after(1), stream{})
	}
	return unknownStream(nil)
}

func unzip(a *analyser, c invocation) stream {
	if p := parseArgs(c.args, "-d -P"); !p.has("-l -t -p -v -Z") {
		a.unpack(c.name, p.value("-d"))
	}
	return unknownStream(c.in.from)
}

func compress(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-o -S -T")
	if len(p.operands) > 0 && !p.has("-c -l -t --stdout --list --test") {
		a.unknown(c.name)
		a.apply(c.name, edits, append(p.values("-o"), p.operands...), stream{})
		return stream{}
	}
	from := a.input(c, p.operands).from
	if p.has("-d --decompress") || strings.Contains(c.name, "un") {
		from = decoded(from)
	}
	return unknownStream(from)
}
