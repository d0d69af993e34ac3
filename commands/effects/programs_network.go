package effects

import (
	"slices"
	"strings"
)

// networkProgram is the table of programs that talk to other machines.
func networkProgram(name string) program {
	switch name {
	case "curl":
		return curl
	case "wget":
		return wget
	case "http", "https", "xh":
		return httpie
	case "nc", "ncat", "netcat", "telnet":
		return netcat
	case "socat":
		return socat
	case "websocat", "websocketd":
		return func(a *analyser, c invocation) stream {
			if line := joinWords(c.args, " ").text; containsAny(line, "sh-c: exec: cmd:") || c.name == "websocketd" && mentions(c.args, "sh bash /bin/sh /bin/bash") {
				a.system(c.name, NetworkShell, "connects a program to the network")
			}
			a.unknown(c.name)
			return a.connect(c.name, parseArgs(c.args).operand(0), c.in)
		}
	case "openssl":
		return openssl
	case "ssh":
		return ssh
	case "ssh-keygen":
		return sshKeygen
	case "scp", "rsync":
		return remoteCopy
	case "ping", "dig", "nslookup", "host", "whois", "traceroute":
		return func(a *analyser, c invocation) stream {
			a.network(c.name, "", originOf(c.args))
			return unknownStream(nil)
		}
	case "mail", "mailx", "mutt", "sendmail", "ftp", "sftp", "lftp", "croc", "wormhole":
		return func(a *analyser, c invocation) stream {
			a.unknown(c.name)
			files := parseArgs(c.args, "-i -s").operands
			for _, line := range lines(c.in.text) {
				if words := strings.Fields(line); len(words) > 1 && oneOf(words[0], "put mput") {
					files = append(files, a.toolPath(words[1]))
				}
			}
			return a.network(c.name, "", a.input(c, files).from.and(c.in.from).and(originOf(c.args)))
		}
	case "ttyd", "gotty", "shellinaboxd", "telnetd", "tmate", "upterm":
		return changes(NetworkShell, "serves a shell over the network")
	}
	return nil
}

// request records a request to each URL. A variable that only chooses the server is not sent to it.
func (a *analyser) request(by string, urls []word, sent *origin) (answer stream) {
	for _, url := range urls {
		if strings.Count(url.text, Hole) > 1 || !strings.HasPrefix(url.text, Hole) {
			sent = sent.and(url.from)
		}
		if file, ok := strings.CutPrefix(url.text, "file://"); ok {
			answer = answer.then(a.read(by, url.with(file)))
		} else {
			answer = answer.then(a.network(by, url.text, sent))
		}
	}
	return answer
}

// save records that a download goes to the files, and returns what is left to print.
func (a *analyser) save(by string, files []word, answer stream) stream {
	if len(files) == 0 || mentions(files, "- /dev/stdout") {
		return answer
	}
	a.indirect(by, DownloadWrite)
	a.apply(by, writes, files, answer)
	return stream{}
}

// remoteNames returns the files in dir that downloads are named after.
func remoteNames(dir word, urls []word) (files []word) {
	if dir.text == "" {
		dir.text = "."
	}
	for _, url := range urls {
		path, _, _ := strings.Cut(url.text, "?")
		files = append(files, dir.with(dir.text+"/"+path[strings.LastIndexByte(path, '/')+1:]))
	}
	return files
}

func curl(a *analyser, c invocation) stream {
	const (
		data    = "-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header"
		texts   = "-u -A -e -b --user --user-agent --referer --cookie --data-raw --form-string --oauth2-bearer"
		outputs = "-D -c --dump-header --cookie-jar --trace --trace-ascii --stderr"
	)
	p := parseArgs(c.args, data, texts, outputs, "-o -T -X -m -w -x -K -E -r -C --output --output-dir --upload-file --url --request "+
		"--max-time --connect-timeout --retry --retry-delay --write-out --proxy --proto --config --cert --key --cacert --resolve --unix-socket --netrc-file")
	sent := originOf(p.values(data + " " + texts))
	uploads := p.values("-T --upload-file")
	for _, value := range p.values(data) {
		if at := strings.IndexAny(value.text, "@<"); at == 0 || at > 0 && (value.text[at-1] == '=' || !strings.ContainsAny(value.text[:at], `=":{ `)) {
			file, _, _ := strings.Cut(value.text[at+1:], ";")
			uploads = append(uploads, a.toolPath(file))
		}
	}
	if len(uploads) > 0 {
		sent = sent.and(a.input(c, uploads).from)
	}
	if p.has("-K --config") {
		a.unknown(c.name)
	}
	urls, files := append(p.values("--url"), p.operands...), p.values("-o --output")
	if dir := p.value("--output-dir"); p.has("-O --remote-name --remote-name-all") {
		files = append(files, remoteNames(dir, urls)...)
	} else if dir.text != "" {
		files = remoteNames(dir, files)
	}
	a.apply(c.name, writes, p.values(outputs), stream{})
	return a.save(c.name, files, a.request(c.name, urls, sent))
}

func wget(a *analyser, c invocation) stream {
	const texts = "--post-data --body-data --header --user --password --http-password -U --user-agent"
	p := parseArgs(c.args, texts, "-O -P -o -a -i -t -T -e --output-document --directory-prefix --post-file --body-file --input-file --method")
	sent := originOf(p.values(texts))
	if uploads := p.values("--post-file --body-file -i --input-file"); len(uploads) > 0 {
		sent = sent.and(a.input(c, uploads).from)
	}
	urls, files := p.operandsOr(Hole), p.values("-O --output-document")
	if len(files) == 0 && !p.has("--spider --version --help") {
		a.unknown(c.name)
		files = remoteNames(p.value("-P --directory-prefix"), urls)
	}
	a.apply(c.name, edits, p.values("-o -a"), stream{})
	return a.save(c.name, files, a.request(c.name, urls, sent))
}

func httpie(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-o -a --output --auth")
	if oneOf(p.operand(0), "GET POST PUT PATCH DELETE HEAD") {
		p.operands = p.after(1)
	}
	sent := c.in.from.and(originOf(p.after(1))).and(p.value("-a --auth").from)
	for _, item := range p.after(1) {
		if _, file, ok := strings.Cut(item.text, "@"); ok {
			sent = sent.and(a.read(c.name, a.toolPath(file)).from)
		}
	}
	if p.has("-d --download") {
		a.unknown(c.name)
	}
	return a.save(c.name, p.values("-o --output"), a.request(c.name, p.operands[:min(1, len(p.operands))], sent))
}

// connect records a raw connection that is fed sent, and returns what arrives on it.
func (a *analyser) connect(by, host string, sent stream) stream {
	if sent.from != nil && sent.from.shell {
		a.system(by, NetworkShell, "connects a shell to the network")
	}
	return unknownStream(a.network(by, host, sent.from).from.and(&origin{socket: true}))
}

func netcat(a *analyser, c invocation) stream {
	const runs = "-e -c --exec --sh-exec --lua-exec"
	p := parseArgs(c.args, runs, "-p -w -s -q -i -x")
	if p.value(runs).text != "" {
		a.system(c.name, NetworkShell, "connects a program to the network")
	}
	return a.connect(c.name, p.operand(0), unknownStream(c.in.from.and(originOf(c.args))))
}

func socat(a *analyser, c invocation) stream {
	a.unknown(c.name)
	host, networked, runs, sent := "", false, false, c.in
	for _, address := range parseArgs(c.args).operands {
		kind, rest, _ := strings.Cut(address.text, ":")
		rest, _, _ = strings.Cut(rest, ",")
		switch kind = strings.ToLower(kind); {
		case oneOf(kind, "exec system shell"):
			runs = true
		case oneOf(kind, "file open gopen"):
			sent = sent.then(a.read(c.name, a.toolPath(rest)))
		case containsAny(kind, "tcp udp ssl"):
			host, networked = rest, true
		}
	}
	if networked && runs {
		a.system(c.name, NetworkShell, "connects a program to the network")
	}
	return a.connect(c.name, host, sent)
}

func openssl(a *analyser, c invocation) stream {
	p := parseArgs(c.args, "-in -out -keyout -connect -key -inkey -signkey -CAkey -pass -passin -passout -k -subj")
	verb := p.operand(0)
	if verb == "s_client" {
		return a.connect(c.name, p.value("-connect").text, c.in)
	}
	a.unknown(c.name)
	content := unknownStream(a.input(c, p.values("-in")).from)
	if !oneOf(verb, "enc base64 rsa ec pkey pkcs8 pkcs12") && !strings.HasPrefix(verb, "aes") || mentions(c.args, "-pubout -check -modulus") {
		content = keysOnly(content) // it prints only what is public
	}
	if mentions(c.args, "-d") {
		content.from = decoded(content.from)
	}
	a.apply(c.name, writes, p.values("-keyout"), stream{})
	if a.apply(c.name, writes, p.values("-out"), content); p.has("-out") {
		return stream{}
	}
	return content
}

func sshKeygen(a *analyser, c invocation) stream {
	a.unknown(c.name)
	if p := parseArgs(c.args, "-f -t -b -C -N -P -F -R -E -Y"); !p.has("-l -y -F -e -L -Y") {
		file := p.value("-f")
		if file.text == "" {
			file.text = a.home() + "/.ssh"
		}
		a.modify(c.name, file, stream{})
	}
	return unknownStream(nil)
}

func ssh(a *analyser, c invocation) stream {
	const valued = "-i -p -o -l -F -J -L -R -D -b -c -E -S -W"
	p := parseLeading(c.args, valued)
	host, command := p.operand(0), parseLeading(p.after(1), valued).operands
	a.unknown(c.name)
	a.indirect(c.name, RemoteCommand)
	a.network(c.name, host, c.in.from.and(originOf(command)))
	if len(command) > 0 {
		defer a.subshell()()
		if !isLoopback(hostOf(host)) {
			a.remote, a.server = true, hostOf(host)
		}
		a.dir = a.env.Home
		a.script(Shell, joinWords(command, " "), c.in)
	} else if host != "" && !p.has("-N -T -G -O -W -f") {
		a.prompt(c)
	}
	return unknownStream(downloaded())
}

// remoteHost returns the machine in an operand such as user@host:path.
func remoteHost(text string) (string, bool) {
	host, _, found := strings.Cut(text, ":")
	return host, found && len(host) > 1 && !strings.ContainsAny(host, `/\`)
}

// remoteCopy handles scp and rsync, either end of which may be on another machine.
func remoteCopy(a *analyser, c invocation) stream {
	valued := "-i -P -o -F -J -l -c"
	if c.name == "rsync" {
		valued = "-e -f --rsh --exclude --include --filter --exclude-from --files-from --chmod --chown --port --link-dest"
	}
	p := parseArgs(c.args, valued)
	if len(p.operands) < 2 || p.has("-n --dry-run --list-only") {
		return unknownStream(nil)
	}
	sources, dest := p.operands[:len(p.operands)-1], p.operands[len(p.operands)-1]
	host, sends := remoteHost(dest.text)
	mirrors := slices.ContainsFunc(p.options, func(o option) bool { return strings.HasPrefix(o.name, "--del") })
	for _, source := range sources {
		var content stream
		if from, fetches := remoteHost(source.text); fetches {
			content = a.network(c.name, from, nil)
		} else if content = a.pack(c.name, []word{source}, p.values("--exclude")); p.has("--remove-source-files") {
			a.remove(c.name, source, true)
		}
		if sends {
			a.network(c.name, host, content.from)
			continue
		}
		to := dest
		if !strings.HasSuffix(source.text, "/") {
			to = a.landing(source, dest, len(sources) > 1 || mirrors)
		}
		a.writeAs(Effect{By: c.name, Replaces: true, Recursive: true}, to, content)
		if mirrors {
			a.indirect(c.name, MirrorDelete)
			a.remove(c.name, word{text: to.text + "/*", glob: true, hidden: true, some: p.has("-f --exclude --filter --exclude-from")}, true)
		}
	}
	return unknownStream(nil)
}
