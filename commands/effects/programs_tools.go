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
