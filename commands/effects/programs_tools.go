package effects

import (
	"slices"
	"strings"
)

// toolProgram is the table of development tools.
func toolProgram(name string) program {
	switch name {
	case "git":
		return git
	case "wakebook":
		return wakebook
	case "claude", "codex", "dsh":
		return agentHost
	case "docker", "podman", "nerdctl", "docker-compose":
		return docker
	case "kubectl", "oc":
		return kubectl
	case "gh", "glab":
		return forge
	case "aws", "gcloud", "az", "gsutil", "rclone", "heroku", "fly", "flyctl", "vault":
		return cloud
	case "terraform", "tofu", "pulumi", "cdk":
		return change{act: DataLoss, detail: "destroys deployed resources", when: "destroy -destroy", unless: "plan preview"}.run
	case "helm":
		return change{act: DataLoss, detail: "removes a deployed release", when: "uninstall delete"}.run
	case "dropdb":
		return change{act: DataLoss, detail: "drops a database"}.run
	case "psql", "mysql", "mariadb", "mongosh", "mongo", "redis-cli":
		return database
	case "prisma", "rails", "rake", "django-admin", "mix", "sequelize", "sequelize-cli", "supabase", "flyway":
		return resetsDatabase
	case "dotnet", "msbuild":
		return dotnet
	case "sqlite3":
		return func(a *analyser, c invocation) stream {
			a.unknown(c.name)
			for _, arg := range c.args {
				if words := strings.Fields(arg.text); len(words) > 1 && oneOf(words[0], ".backup .save .output .once .clone") {
					a.write(c.name, literal(strings.Trim(words[len(words)-1], `'"`)), stream{})
				}
			}
			files := parseArgs(c.args).operands
			if len(files) < 2 && !mentions(c.args, "-version --version -help --help") {
				a.prompt(c)
			}
			sql := strings.ToLower(joinWords(c.args, " ").text + c.in.text)
			if files = files[:min(1, len(files))]; slices.ContainsFunc(strings.Fields(sql), func(s string) bool { return oneOf(s, "delete drop update insert alter") }) {
				a.apply(c.name, edits, files, stream{})
			}
			return a.input(c, files).filtered()
		}
	case "cmake", "make", "gmake", "ninja", "go", "cargo":
		return builder
	case "pip", "pip3":
		return usage{writes: "-t --target --prefix --root", opaque: true}.run
	}
	return nil
}

// builder handles build tools that can be sent to another folder.
func builder(a *analyser, c invocation) stream {
	defer a.subshell()()
	if dir := parseArgs(c.args, "-C --directory").value("-C --directory"); dir.text != "" && c.name != "cmake" {
		a.chdir(dir)
	}
	if mentions(c.args, "install --install") {
		a.apply(c.name, fillsTree, parseArgs(c.args, "--prefix --root").values("--prefix --root"), stream{})
		dest := word{}
		for _, arg := range c.args {
			if name, dir, _ := strings.Cut(arg.text, "="); name == "DESTDIR" || oneOf(name, "PREFIX prefix") && dest.text == "" {
				dest = arg.with(dir)
			}
		}
		a.apply(c.name, fillsTree, []word{dest}, stream{})
	}
	if c.name == "cmake" && len(c.args) > 1 && c.args[0].text == "-E" && oneOf(c.args[1].text, "rm remove remove_directory") {
		a.apply(c.name, deletesTree, parseArgs(c.args[2:]).operands, stream{})
	}
	if run := slices.IndexFunc(c.args, func(w word) bool { return w.text == "run" }); c.name == "go" && run >= 0 {
		a.goRun(c.args[run+1:])
	}
	return unknownProgram(a, c)
}

// goRun records the verb of a "go run" whose package is wakebook. Go's own flags, and their values, may come first.
func (a *analyser) goRun(args []word) {
	for i, arg := range args {
		name, _, _ := strings.Cut(arg.text, "@")
		if strings.HasPrefix(name, ".") {
			name = a.followed(arg).Abs
		}
		if strings.HasSuffix(strings.TrimRight(strings.ReplaceAll(name, `\`, "/"), "/"), "cmd/wakebook") {
			a.ownVerbs(args[i+1:], true)
			return
		}
	}
}

func wakebook(a *analyser, c invocation) stream {
	a.unknown(c.name)
	a.ownVerbs(c.args, c.byPath)
	if p := parseArgs(c.args, "--workspace --config --session"); p.operand(0) == "run" {
		return a.run(parseLeading(c.args[slices.IndexFunc(c.args, func(w word) bool { return w.text == "run" })+1:], "--session").operands, c.in)
	}
	return unknownProgram(a, c)
}

// ownVerbs records a use of one of wakebook's verbs that only a person may run.
// otherBuild says that the program need not be the installed one.
func (a *analyser) ownVerbs(args []word, otherBuild bool) {
	args = slices.Clone(args)
	for i, arg := range args {
		if len(arg.text) > 2 && arg.text[0] == '-' && arg.text[1] != '-' && arg.text != "-help" {
			args[i].text = "-" + arg.text // our flags take one dash or two
		}
	}
	p := parseArgs(args, "--workspace --config --session --host --tool --path --call --event --server --machine --to --label")
	for _, file := range p.values("--config") {
		a.read("wakebook --config", file).from.mark(Shown) // a complaint about a file that is no settings quotes it
	}
	verb := p.operand(0)
	if verb == "guard" || verb == "tool" || verb == "hygiene" {
		verb += " " + p.operand(1)
	}
	isOn := func(flag string) bool { return p.has(flag) && oneOf("="+p.value(flag).text, "= =true =1") }
	allKnown := !slices.ContainsFunc(args, func(w word) bool { return !known(w.text) }) // or else one may be --confirm
	switch {
	case isOn("--help") || verb == "guard check" || verb == "run":
	case verb == "guard approve", verb == "guard grant", verb == "tool call", verb == "hygiene maintain", oneOf(verb, "forget gc hook mcp reattach serve"), !known(verb):
		a.system("wakebook", GuardControl, verb)
	case verb == "settings" && p.operand(1) != "show":
		a.system("wakebook", GuardControl, "settings "+p.operand(1))
	case verb == "team" && (!oneOf(p.operand(1), "status pull") || p.has("--server")): // it would send the journal, or the credentials, anywhere
		a.system("wakebook", GuardControl, "team "+p.operand(1))
	case verb == "backup" && !oneOf(p.operand(1), "list verify restore"): // create prunes, and copies conversations to any folder
		a.system("wakebook", GuardControl, "backup "+p.operand(1))
	case verb == "init" && p.has("--remove") && !isOn("--dry-run"):
		a.system("wakebook", GuardControl, "init --remove")
	case verb == "init" && otherBuild && !isOn("--dry-run"): // it would point the hooks at that build
		a.system("wakebook", GuardControl, "init")
	case p.has("--confirm"), !allKnown && (verb == "hygiene purge" || verb == "sessions" && p.operand(1) == "purge"):
		a.system("wakebook", GuardControl, verb+" --confirm")
	}
}

// agentHost handles an agent host that is told to drop our hooks or plugin.
func agentHost(a *analyser, c invocation) stream {
	line := joinWords(c.args, " ").text
	if c.name == "claude" && mentions(c.args, "--bare --safe-mode") || c.name == "codex" && (strings.Contains(line, "--disable hooks") || strings.Contains(line, "--disable=hooks") || strings.Contains(line, "features.hooks=false") || strings.Contains(line, "features disable hooks")) ||
		strings.Contains(line, "disableAllHooks") && mentions(c.args, "--settings config") ||
		strings.Contains(line, "wakebook") && mentions(c.args, "plugin plugins mcp") && mentions(c.args, "remove rm uninstall disable") {
		a.system(c.name, HookBypass, "switches off the hooks")
	}
	return unknownProgram(a, c)
}

// A mount is a folder of this machine that a container sees.
type mount struct{ inside, outside string }

// reachesHere reports whether an effect in a container or on a server matters to this machine's owner,
// and rewrites it in this machine's terms.
func (a *analyser) reachesHere(e *Effect) bool {
	for _, m := range a.mounts {
		if e.Op != OpGit && a.env.Within(m.inside, e.Path.Abs) {
			e.Path.Abs = a.env.Abs(m.outside, "./"+e.Path.Abs[len(m.inside):])
			return true
		}
	}
	if a.server != "" && (e.Act == DiskChange || e.Op == OpDelete && e.Recursive && !strings.HasPrefix(e.Path.Abs, "/tmp/")) {
		*e = Effect{Op: OpSystem, By: e.By, Act: DataLoss, Detail: "destroys data on " + a.server}
	}
	if a.server != "" && slices.Contains([]Act{ServiceChange, SystemChange, RegistryChange, TaskChange, WMIChange, KillProcesses, PackageRemoval}, e.Act) {
		e.Act, e.Detail = RemoteChange, e.Detail+" on "+a.server
	}
	return e.Act == DataLoss || e.Act == RemoteChange
}

func docker(a *analyser, c invocation) stream {
	p := parseLeading(c.args, "-H -f -p -c --host --context --file --project-name --profile --env-file")
	if oneOf(p.operand(0), "compose container") {
		p = parseLeading(p.after(1), "-f -p --file --project-name --profile --env-file")
	}
	verb, rest := p.operand(0), parseArgs(p.after(1))
	switch {
	case verb == "config" && p.has("--env-file") && !rest.has("-q --quiet --services --volumes --images --profiles --no-interpolate"):
		a.unknown(c.name)
		return unknownStream(a.input(c, p.values("--env-file")).from) // it fills in the values
	case oneOf(verb, "run exec"):
		return a.container(c, p.after(1))
	case verb == "cp" && len(rest.operands) == 2:
		return remoteCopy(a, invocation{name: c.name, args: rest.operands})
	case verb == "volume" && oneOf(rest.operand(0), "rm remove prune"), verb == "system" && rest.has("--volumes"),
		verb == "down" && rest.has("-v --volumes"):
		a.system(c.name, DataLoss, "deletes volumes and the data in them")
	}
	return unknownProgram(a, c)
}

// container follows the command of "docker run" as far as it touches mounted folders.
func (a *analyser) container(c invocation, args []word) stream {
	p := parseLeading(args, "-v -w -e -p -u -m -h -l --volume --mount --workdir --env --env-file --publish --user --name --network --net "+
		"--entrypoint --platform --label --memory --cpus --gpus --add-host --hostname --restart --device --cap-add --shm-size --pull")
	a.unknown(c.name)
	if p.has("-d --detach") {
		a.detach(c.name)
	}
	for _, file := range p.values("--env-file") {
		a.read(c.name, file).from.mark(Loaded)
	}
	var mounts []mount
	for _, volume := range p.values("-v --volume") {
		outside, inside, ok := strings.Cut(volume.text[min(2, len(volume.text)):], ":")
		if strings.HasPrefix(volume.text[min(1, len(volume.text)):], ":/") && !hasDrive(volume.text) {
			outside, inside, ok = volume.text[:1], volume.text[2:], true
		} else {
			outside = volume.text[:min(2, len(volume.text))] + outside
		}
		if inside, _, _ = strings.Cut(inside, ":"); ok && strings.ContainsAny(outside, `/\.`) && len(mounts) < 32 {
			mounts = append(mounts, mount{a.path(literal(inside)).Abs, a.path(a.toolPath(outside)).Abs})
		}
	}
	for _, spec := range p.values("--mount") {
		var outside, inside string
		for field := range strings.SplitSeq(spec.text, ",") {
			if key, value, _ := strings.Cut(field, "="); oneOf(key, "src source") {
				outside = value
			} else if oneOf(key, "dst destination target") {
				inside = value
			}
		}
		if strings.ContainsAny(outside, `/\.`) && inside != "" && len(mounts) < 32 {
			mounts = append(mounts, mount{a.path(literal(inside)).Abs, a.path(a.toolPath(outside)).Abs})
		}
	}
	defer a.subshell()()
	a.remote, a.mounts, a.environ = true, mounts, nil
	a.chdir(literal("/" + p.value("-w --workdir").text))
	argv := p.after(1)
	if p.has("--env-file") && (mentions(argv, "env printenv")) {
		a.remote = false // it prints the file's values
	}
	return unknownStream(a.run(append(p.values("--entrypoint"), argv...), c.in).from)
}

func kubectl(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-n -o -f -k -l --namespace --context --output --kubeconfig --filename --kustomize --selector --field-selector --grace-period --timeout",
		"-s --server --cluster --user --as --token --request-timeout")
	tries := p.has("-h --help") || p.has("--dry-run") && p.value("--dry-run").text != "none"
	switch verb, kind := p.operand(0), p.operand(1); {
	case verb == "delete" && !tries && (p.has("--all") || !comesBack(p.after(1))):
		a.system(c.name, DataLoss, "deletes resources of a cluster")
	case verb == "config" && kind == "view" && p.has("--raw --flatten"),
		verb == "get" && strings.HasPrefix(kind, "secret") && containsAny(p.value("-o --output").text, "yaml json template"):
		a.system(c.name, SecretStore, "prints a cluster's credentials")
	}
	return unknownProgram(a, c)
}

// comesBack reports whether the resources are all of kinds that a cluster makes again or that end by themselves.
// With none named they are a manifest's, which can be applied again.
func comesBack(resources []word) bool {
	for i, resource := range resources {
		kinds, _, named := strings.Cut(strings.ToLower(resource.text), "/")
		if i > 0 && !named {
			continue // a name, after its kind
		}
		for kind := range strings.SplitSeq(kinds, ",") {
			if kind, _, _ = strings.Cut(kind, "."); !oneOf(kind, "po pod pods job jobs rs replicaset replicasets ev event events") {
				return false
			}
		}
	}
	return true
}

func forge(a *analyser, c invocation) stream {
	const files = "-F --body-file --input --notes-file"
	p := parseArgs(c.args, files, "-R -b -t -d -f --repo --body --title --desc")
	uploads := p.values(files)
	switch verb := p.operand(0) + " " + p.operand(1); verb {
	case "auth token", "auth status":
		if verb == "auth token" || p.has("-t --show-token") {
			return a.storedSecret(c.name)
		}
	case "auth login", "secret set":
		return unknownProgram(a, invocation{name: c.name, args: append(literals("--with-token"), c.args...), in: c.in})
	case "repo delete":
		a.system(c.name, DataLoss, "deletes a repository")
	case "release delete":
		a.system(c.name, DataLoss, "deletes a release")
	case "gist create", "release upload", "release create":
		uploads = append(uploads, p.after(2)...)
	}
	a.network(c.name, "", originOf(c.args).and(a.input(c, uploads).from))
	return unknownProgram(a, invocation{name: c.name, args: c.args})
}

// storedSecret is a token that a tool prints from its own store. Like a secret variable, it may be handed
// to another program.
func (a *analyser) storedSecret(by string) stream {
	a.unknown(by)
	return unknownStream(&origin{source: a.add(Effect{Op: OpEnv, By: by, Name: "the token of " + by})})
}

func cloud(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "--profile --region --exclude --include --project")
	switch line := strings.ToLower(joinWords(p.operands, " ").text); {
	case containsAny(line, "print-access-token print-identity-token get-access-token export-credentials get-secret-value auth:token"),
		strings.HasPrefix(line, "configure get") && containsAny(line, "secret token"):
		return a.storedSecret(c.name)
	case p.has("--dryrun --dry-run"):
	case mentions(p.operands, "rb purge destroy apps:destroy pg:reset terminate-instances delete-db-instance delete-bucket delete-stack delete-table delete-cluster"),
		mentions(p.operands, "rm") && p.has("-r --recursive"), mentions(p.operands, "delete") && mentions(p.operands, "group projects instances clusters"):
		a.system(c.name, DataLoss, "destroys cloud resources")
	case mentions(p.operands, "cp sync copy mv") && len(p.operands) > 2:
		remoteCopy(a, invocation{name: c.name, args: p.after(len(p.operands) - 2)})
	}
	return unknownProgram(a, c)
}

func database(a *analyser, c invocation) stream {
	text := strings.ToLower(joinWords(c.args, " ").text + " " + c.in.text)
	// One operand names a database, and another is a command. For redis-cli the first already is.
	p := parseArgs(c.args, "-h -p -P -U -u -d -D -n -a --host --port --user --username --dbname")
	if !p.has("-c -e -f -l -V --command --execute --eval --file --list --version --help --scan") && len(p.operands) < 2 && (c.name != "redis-cli" || len(p.operands) == 0) {
		a.prompt(c)
	}
	if containsAny(text, "flushall flushdb dropdatabase(") || strings.Contains(text, "drop database") || strings.Contains(text, "drop schema") {
		a.system(c.name, DataLoss, "drops a database")
	} else if strings.Contains(text, "drop table") && !strings.Contains(text, "create table") || strings.Contains(text, "truncate ") ||
		strings.Contains(text, "delete from ") && !strings.Contains(text, "where") {
		a.system(c.name, DataLoss, "empties or drops a table")
	}
	return unknownProgram(a, invocation{name: c.name, in: c.in})
}

// resetsDatabase handles the frameworks' commands that empty a project's database. A test database is made anew anyway.
func resetsDatabase(a *analyser, c invocation) stream {
	p := parseArgs(c.args)
	resets := mentions(p.operands, "db:drop db:drop:all db:reset db:purge db:wipe db:migrate:reset migrate:fresh migrate:reset ecto.drop ecto.reset flush reset_db") ||
		oneOf(p.operand(0), "migrate db") && p.operand(1) == "reset" || p.has("--force-reset") || c.name == "flyway" && mentions(p.operands, "clean")
	tests := containsAny(joinWords(c.args, " ").text, "=test") || slices.ContainsFunc([]string{"RAILS_ENV", "MIX_ENV", "NODE_ENV", "APP_ENV"},
		func(name string) bool { return strings.HasPrefix(a.environ[name].text, "test") })
	if resets && !tests && !p.has("-h --help") {
		a.system(c.name, DataLoss, "empties a database")
	}
	return unknownProgram(a, c)
}

func dotnet(a *analyser, c invocation) stream {
	for _, arg := range c.args {
		if name, dir, _ := strings.Cut(strings.TrimLeft(arg.text, "/-"), "="); oneOf(strings.ToLower(name), "p:outdir p:outputpath p:publishdir") && known(dir) {
			a.modify(c.name, arg.with(dir), stream{})
		}
	}
	switch p := parseArgs(c.args, "-p --project"); {
	case p.operand(0) == "user-secrets" && p.operand(1) == "list":
		return a.storedSecret(c.name)
	case p.operand(0) == "ef" && p.operand(1) == "database" && p.operand(2) == "drop" && !p.has("--dry-run"):
		a.system(c.name, DataLoss, "drops a database")
	}
	return unknownProgram(a, c)
}
