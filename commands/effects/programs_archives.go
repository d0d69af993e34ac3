package effects

import (
	"slices"
	"strings"
)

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
		a.unpack(c.name, dir, a.input(c, []word{file}))
	}
	return unknownStream(nil)
}

// unpack records that an archive is unpacked into dir, or into the current folder.
func (a *analyser) unpack(by string, dir word, archive stream) {
	if dir.text == "" {
		dir.text = "."
	}
	a.unknown(by)
	a.apply(by, fillsTree, []word{dir}, stream{})
	if archive.from.mark(Loaded); archive.from.foreign() != "" && !a.remote {
		if a.unpacked == nil {
			a.unpacked = map[string]Act{}
		}
		a.unpacked[a.pathKey(a.followed(dir).Abs)] = archive.from.foreign()
	}
}

// unpackedAt returns the content of a file that comes out of a downloaded or decoded archive.
func (a *analyser) unpackedAt(path string) (stream, bool) {
	for dir := path; len(a.unpacked) > 0 && dir != a.env.Parent(dir) && a.spend(1+len(dir)/16); {
		dir = a.env.Parent(dir)
		if act, ok := a.unpacked[a.pathKey(dir)]; ok && !a.wasThere(dir, path) {
			return unknownStream(&origin{act: act}), true
		}
	}
	return stream{}, false
}

// wasThere reports whether a file beneath dir is the project's own and not the archive's, by the disk or else by its look.
func (a *analyser) wasThere(dir, path string) bool {
	if !a.env.Within(dir, a.env.Dir) {
		return false
	}
	if a.env.Disk != nil {
		_, err := a.env.Disk.Lstat(path)
		return err == nil
	}
	if !a.env.Within(a.env.Dir, path) {
		return false
	}
	_, outer := a.env.Split(a.env.Dir)
	_, names := a.env.Split(strings.ToLower(path))
	if names = names[len(outer):]; len(names) > 1 {
		return strings.HasPrefix(names[0], ".") || oneOf(names[0], "scripts script src test tests tools node_modules venv")
	}
	return len(names) == 0 || !containsAny(names[0], "install setup configure bootstrap")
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
			a.unpack(c.name, p.value("-o"), a.input(c, p.operands[:min(1, len(p.operands))]))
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
	if p := parseArgs(c.args, "-d -P"); p.has("-p -c") {
		return unknownStream(a.input(c, p.operands).from)
	} else if !p.has("-l -t -v -Z") {
		a.unpack(c.name, p.value("-d"), a.input(c, p.operands[:min(1, len(p.operands))]))
	}
	return unknownStream(c.in.from)
}

func compress(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-o -S -T")
	if len(p.operands) > 0 && !p.has("-c -l -t --stdout --list --test") {
		a.unknown(c.name)
		a.apply(c.name, edits, append(p.values("-o"), p.operands...), stream{})
		for _, file := range p.operands {
			content, _ := a.written(a.followed(file).Abs)
			if dot := strings.LastIndexByte(file.text, '.'); dot > 0 && content.from.foreign() != "" {
				a.write(c.name, file.with(file.text[:dot]), unknownStream(content.from))
			}
		}
		return stream{}
	}
	from := a.input(c, p.operands).from
	if p.has("-d --decompress") || strings.Contains(c.name, "un") {
		from = decoded(from)
	}
	return unknownStream(from)
}

func cpio(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-D -H -F --directory --format --file")
	switch {
	case p.has("-t --list"):
	case p.has("-i --extract"):
		a.unpack(c.name, p.value("-D --directory"), a.input(c, p.values("-F --file")))
	default:
		archive := a.pack(c.name, c.in.items(lines), nil)
		a.apply(c.name, fillsTree, p.operands, archive)
		if a.apply(c.name, writes, p.values("-F --file"), archive); len(p.operands) == 0 && !p.has("-F --file") {
			return archive
		}
	}
	return unknownStream(nil)
}

// pythonArchive handles the modules zipfile and tarfile.
func pythonArchive(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-c -e --create --extract")
	if p.has("-e --extract") {
		a.unpack(c.name, p.operandsOr(".")[0], a.read(c.name, p.value("-e --extract")))
	} else if p.has("-c --create") {
		a.write(c.name, p.value("-c --create"), a.pack(c.name, p.operands, nil))
	}
	return unknownStream(nil)
}
