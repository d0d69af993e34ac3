package effects

import (
	"slices"
	"strings"
)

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
