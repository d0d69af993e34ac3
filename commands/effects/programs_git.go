package effects

import (
	"cmp"
	"slices"
	"strings"
)

// A gitCall is one git subcommand.
type gitCall struct {
	*analyser
	by   string // "git" and the subcommand
	args []word
}

func git(a *analyser, c invocation) stream {
	p := parseLeading(c.args, "-C -c --git-dir --work-tree --namespace")
	defer a.subshell()()
	for _, dir := range p.values("-C --work-tree") {
		a.chdir(dir)
	}
	verb, args := p.operand(0), p.after(1)
	for _, setting := range p.values("-c") {
		key, value, _ := strings.Cut(setting.text, "=")
		if key == "alias."+verb {
			if script, ok := strings.CutPrefix(value, "!"); ok {
				return a.script(Shell, joinWords(append(literals(script), args...), " "), c.in)
			}
			return a.run(slices.Concat(literals("git"), literals(strings.Fields(value)...), args), c.in)
		}
		if lower := strings.ToLower(key); verb == "gc" && strings.HasPrefix(lower, "gc.") && strings.Contains(lower, "expire") && !containsAny(value, "never week month") {
			args = append(slices.Clip(args), literal("--prune="+value))
		}
		if value != "cat" && !containsAny(key, "color. advice. quotepath quotePath safe.") {
			a.unknown("git") // many settings name a program to run
		}
	}
	g := gitCall{a, "git " + verb, args}
	if out, ok := g.query(verb, c.in); ok {
		return out
	}
	a.unknown(g.by)
	if oneOf(verb, "add am apply checkout cherry-pick commit merge pull rebase reset revert stash switch") &&
		!a.env.Within(a.env.Dir, a.dir) && !mentions(args, "--check --stat --dry-run --help") {
		g.act(GitChanges, "", nil)
	}
	if g.moveBranch(verb); !g.discard(verb) && !g.history(verb) {
		return g.other(verb)
	}
	return unknownStream(nil)
}

// query handles the subcommands that change no working tree.
func (g gitCall) query(verb string, in stream) (stream, bool) {
	p := parseArgs(g.args, "--output -S -G -n -L --grep --author --format --pretty")
	switch verb {
	case "rev-parse":
		if p.has("--show-toplevel") {
			return stream{text: g.repositoryTop()}, true
		} else if p.has("--git-dir --absolute-git-dir --git-common-dir") {
			return stream{text: g.repositoryTop() + "/.git"}, true
		}
	case "ls-files":
		files := slices.Clone(p.operandsOr("."))
		for i, file := range files {
			if files[i] = (word{text: "**/" + file.text, glob: true, some: true}); !strings.Contains(file.text, "*") {
				files[i].text = file.text + "/**/*"
			}
		}
		return pathStream(files...), true
	case "grep":
		// It searches only tracked files, so what matters is the files that it names.
		if p.dashes >= 0 && !p.has("-l -L -c -q --name-only") {
			return g.input(invocation{name: g.by}, p.after(p.dashes)), true
		}
	case "show", "diff", "log", "blame", "annotate", "cat-file":
		g.apply(g.by, writes, p.values("--output"), stream{})
		if verb == "diff" && p.has("--name-only") {
			return pathStream(word{text: "**/*", glob: true, some: true}), true
		}
		if p.has("--stat --name-only --name-status --numstat --quiet -s -e") || verb == "log" && !p.has("-p --patch") {
			break
		}
		var out stream
		for _, file := range p.operands {
			if _, path, ok := strings.Cut(file.text, ":"); ok && !hasDrive(file.text) {
				file.text = path
			}
			out = out.then(g.read(g.by, file))
		}
		return unknownStream(out.from), true
	case "", "status", "describe", "shortlog", "rev-list", "ls-tree", "ls-remote", "show-ref", "for-each-ref", "merge-base", "name-rev",
		"check-ignore", "check-attr", "count-objects", "diff-tree", "diff-index", "diff-files", "whatchanged", "range-diff", "cherry",
		"version", "help", "var", "show-branch":
	case "branch", "tag", "remote":
		listing := len(p.operands) == 0 || p.has("-l --list --contains --merged --no-merged --points-at") || oneOf(p.operand(0), "show get-url")
		return unknownStream(nil), listing && !p.has("-D -d --delete")
	case "stash", "worktree", "submodule":
		return unknownStream(nil), oneOf(p.operand(0), "list show status")
	case "reflog":
		return unknownStream(nil), !oneOf(p.operand(0), "expire delete drop")
	case "config":
		return unknownStream(nil), !setsConfig(parseArgs(g.args, "-f --file --type"))
	default:
		return stream{}, false
	}
	return unknownStream(in.from), true
}

func setsConfig(p arguments) bool {
	if p.has("--get --get-all --get-regexp --get-urlmatch -l --list") || oneOf(p.operand(0), "get list") {
		return false
	}
	return len(p.operands) > 1 || p.has("--unset --unset-all --remove-section -e --edit")
}

// repositoryTop returns the top folder of the repository that holds the current folder.
func (a *analyser) repositoryTop() string {
	for dir := a.dir; a.env.Disk != nil && known(dir) && dir != a.env.Parent(dir) && a.spend(16); dir = a.env.Parent(dir) {
		if _, err := a.env.Disk.Lstat(a.env.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	if a.env.Within(a.env.Dir, a.dir) {
		return a.env.Dir
	}
	return a.dir
}

// act records an operation on each of the pathspecs, or on the repository as a whole if there are none.
func (g gitCall) act(act Act, revision string, pathspecs []word, args ...string) {
	e := Effect{Op: OpGit, By: g.by, Act: act, Dir: g.dir, Name: revision, Args: args}
	if len(pathspecs) == 0 {
		g.add(e)
	}
	for _, spec := range pathspecs {
		switch {
		case strings.HasPrefix(spec.text, ":"):
			spec = literal(g.repositoryTop())
		case !spec.glob && strings.Contains(spec.text, "*"):
			dir, name := "", spec.text
			if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
				dir, name = name[:slash+1], name[slash+1:]
			}
			spec = word{text: dir + "**/" + name, glob: true, hidden: true}
		}
		e.Path, e.Recursive = g.path(spec), true
		g.add(e)
	}
}

// moveBranch handles the options that make a branch whether or not its name is taken.
func (g gitCall) moveBranch(verb string) {
	var branch, start string
	switch verb {
	case "checkout", "switch", "worktree":
		const resets = "-B -C --force-create"
		p := parseArgs(g.args, resets, "-b -c --reason")
		if branch, start = p.value(resets).text, p.operand(0); verb == "worktree" {
			start = p.operand(2)
		}
	case "branch":
		switch p := parseArgs(g.args, "-u --set-upstream-to"); {
		case !p.has("-M -C -f --force") || p.has("-d -D --delete"):
		case p.has("-M -C -m -c --move --copy") && len(p.operands) > 1:
			branch, start = p.operand(1), p.operand(0)
		default:
			branch, start = p.operand(0), p.operand(1)
		}
	}
	if branch != "" {
		g.act(GitMovesBranch, cmp.Or(start, "HEAD"), nil, branch)
	}
}

// discard handles the subcommands that can overwrite or delete uncommitted work.
func (g gitCall) discard(verb string) bool {
	switch verb {
	case "reset":
		if p := parseArgs(g.args); p.hasLong("--hard") {
			g.act(GitResetHard, p.operand(0), nil)
		} else if !oneOf(p.operand(0), "HEAD @") && len(p.operands) > 0 && p.dashes != 0 && !g.isPathspec(p.operands[0]) {
			g.act(GitUnsettles, "", nil)
		}
	case "checkout":
		g.checkout()
	case "switch":
		if p := parseArgs(g.args, "-c -C"); p.has("-f --force") || p.hasLong("--discard-changes") && !p.has("--d") {
			g.act(GitCheckout, p.operand(0), nil)
		}
	case "restore":
		p := parseArgs(g.args, "-s --source")
		if (p.has("-W --worktree") || !p.has("-S") && !p.hasLong("--staged")) && !p.has("--ours --theirs -h --help") {
			source := p.value("-s --source").text
			if source == "" && (p.has("-S") || p.hasLong("--staged")) {
				source = "HEAD"
			}
			g.act(GitRestore, source, p.operandsOr("."))
		}
	case "checkout-index", "read-tree":
		if p := parseArgs(g.args); (p.has("-f --force") || p.has("--reset") && p.has("-u")) && !p.has("--prefix") {
			g.act(GitCheckout, "", nil)
		}
	case "clean":
		p := parseArgs(g.args, "-e --exclude")
		if !p.has("-n -h --help") && !p.hasLong("--dry-run") {
			var flags []string
			for _, flag := range []string{"-d", "-x", "-X"} {
				if p.has(flag) {
					flags = append(flags, flag)
				}
			}
			g.act(GitClean, "", p.operandsOr("."), flags...)
		}
	case "rm":
		if p := parseArgs(g.args); !p.has("--cached -n --dry-run") {
			for _, file := range p.operands {
				file.glob = file.glob || strings.Contains(file.text, "*")
				g.remove(g.by, file, p.has("-r"))
			}
		}
	default:
		return false
	}
	return true
}

func (g gitCall) checkout() {
	p := parseArgs(g.args, "-b -B --orphan")
	paths, revision := p.operands, ""
	switch {
	case p.has("--ours --theirs"):
		g.apply(g.by, writes, paths, stream{}) // settles a conflict
		return
	case p.dashes >= 0:
		if paths = p.after(p.dashes); p.dashes > 0 {
			revision = p.operand(0)
		}
	case p.has("-b -B --orphan -t --track --detach"):
		paths, revision = nil, p.operand(0)
	case len(paths) > 0 && !g.isPathspec(paths[0]):
		paths, revision = paths[1:], p.operand(0)
	}
	if len(paths) > 0 || p.has("-f -p --patch --pathspec-from-file") || p.hasLong("--force") {
		g.act(GitCheckout, revision, paths)
	}
}

// isPathspec tells a file from a revision, by the disk or else by its look.
func (g gitCall) isPathspec(w word) bool {
	if p := g.path(w); g.env.Disk != nil && p.Known() {
		if _, err := g.env.Disk.Lstat(p.Abs); err == nil {
			return true
		}
	}
	name := g.env.Base(w.text)
	if w.glob || strings.ContainsAny(w.text, `*\`) || strings.HasPrefix(w.text, ".") || strings.HasPrefix(w.text, "/") ||
		strings.HasPrefix(w.text, ":") || strings.HasSuffix(w.text, "/") || oneOf(name, "Makefile Dockerfile Gemfile LICENSE") {
		return true
	}
	if top, _, _ := strings.Cut(w.text, "/"); g.env.Disk == nil && oneOf(top, "src lib internal pkg cmd tests") {
		return true
	}
	if top, _, _ := strings.Cut(w.text, "/"); oneOf(top, "origin upstream feature feat fix bugfix hotfix release chore dependabot renovate") {
		return false
	}
	dot := strings.LastIndexByte(name, '.')
	extension := name[dot+1:]
	return dot >= 0 && extension != "x" && extension != "" && len(extension) <= 10 && strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz") == ""
}

// history handles the subcommands that can destroy commits or the ways back to them.
func (g gitCall) history(verb string) bool {
	p := parseArgs(g.args, "-o --push-option -m")
	forced := p.has("-f --force")
	var act Act
	switch sub := p.operand(0); {
	case p.has("--dry-run --help") || p.has("-n") && oneOf(verb, "push prune reflog"):
		return false
	case verb == "push":
		g.network(g.by, sub, originOf(g.args))
		refspec := func(prefix string) bool {
			return slices.ContainsFunc(p.operands, func(w word) bool { return strings.HasPrefix(w.text, prefix) })
		}
		if forced || p.has("--force-with-lease --mirror") || refspec("+") {
			act = GitForcePush
		} else if p.has("-d --delete --prune") || refspec(":") {
			act = GitBranchDelete
		}
	case verb == "branch" && (p.has("-D") || p.has("-d --delete") && forced):
		act = GitBranchDelete
	case verb == "stash" && oneOf(sub, "drop clear"):
		act = GitStashDelete
	case verb == "stash" && oneOf(sub, "pop branch"), verb == "update-ref" && !p.has("-d --stdin"):
		act = GitUnsettles
	case verb == "reflog":
		act = GitReflogExpire
	case verb == "prune", verb == "gc" && p.value("--prune").text != "" && !containsAny(p.value("--prune").text, "never week month"):
		act = GitPrune
	case verb == "repack" && p.value("--unpack-unreachable").text == "now":
		act = GitPrune
	case verb == "update-ref" && p.has("-d --stdin"):
		act = GitRefDelete
	case verb == "worktree" && sub == "remove" && forced, verb == "submodule" && sub == "deinit" && forced:
		act = GitWorktreeRemove
	case verb == "filter-branch", verb == "filter-repo" && !p.has("--analyze"):
		act = GitRewrite
	}
	if act != "" {
		g.act(act, "", nil)
	}
	return act != ""
}

// other handles the subcommands that name files to write or commands to run.
func (g gitCall) other(verb string) stream {
	switch verb {
	case "mv":
		transfer(g.analyser, invocation{name: g.by, args: g.args})
	case "add":
		// Forcing a file past the ignore rules is how a credential gets into the history.
		if p := parseArgs(g.args); p.has("-f --force") {
			for _, file := range p.operands {
				g.store(g.read(g.by, file).from, Path{Abs: g.env.Join(g.repositoryTop(), ".git")})
			}
		}
	case "clone":
		p := parseArgs(g.args, "-b -o -c -j --branch --depth --origin --config --filter --reference --jobs")
		g.network(g.by, p.operand(0), originOf(g.args))
		dest := p.after(1)
		if len(dest) == 0 {
			dest = literals(strings.TrimSuffix(g.env.Base(p.operand(0)), ".git"))
		}
		g.apply(g.by, makes, dest, stream{})
	case "init":
		g.apply(g.by, edits, parseArgs(g.args, "-b --initial-branch --template").operands, stream{})
	case "worktree":
		if p := parseArgs(g.args, "-b -B --reason"); p.operand(0) == "add" && len(p.operands) > 1 {
			g.act(GitWorktreeAdd, "", p.operands[1:2])
		}
	case "archive", "format-patch":
		const output = "-o --output --output-directory"
		g.apply(g.by, edits, parseArgs(g.args, output).values(output), stream{})
	case "bundle":
		if p := parseArgs(g.args); p.operand(0) == "create" && len(p.operands) > 1 {
			g.write(g.by, p.operands[1], stream{})
		}
	case "config":
		p := parseArgs(g.args, "-f --file")
		files := p.values("-f --file")
		if p.has("--global") {
			files = literals(g.home() + "/.gitconfig")
		} else if p.has("--system") {
			files = literals("/etc/gitconfig")
		}
		g.apply(g.by, edits, files, stream{})
	case "credential", "credential-store", "credential-osxkeychain", "credential-manager":
		if mentions(g.args, "fill get") {
			g.system(g.by, SecretStore, "prints a stored password")
		}
	case "submodule":
		if p := parseLeading(g.args); p.operand(0) == "foreach" {
			return g.script(Shell, joinWords(parseLeading(p.after(1)).operands, " "), stream{})
		}
	case "rebase":
		return g.script(Shell, joinWords(parseArgs(g.args, "-x --exec").values("-x --exec"), "\n"), stream{})
	case "bisect":
		if len(g.args) > 0 && g.args[0].text == "run" {
			return g.run(g.args[1:], stream{})
		}
	case "commit", "tag", "notes":
		// A message is printed, and published later.
		p := parseArgs(g.args, "-m -F --message --file")
		return unknownStream(originOf(p.values("-m --message")).and(g.input(invocation{name: g.by}, p.values("-F --file")).from))
	}
	return unknownStream(nil)
}
