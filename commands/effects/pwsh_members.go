package effects

import (
	"strings"

	"wakebook/commands/effects/pwsh"
)

// member follows the use of a property or method.
func (s *psShell) member(n *pwsh.Member) psList {
	owner, name := s.eval(n.X), s.eval(n.Name).lower()
	args := psArgs(s.evalAll(n.Args))
	switch {
	case n.Static && n.Call:
		return s.static(psClass(owner.text()), name, args)
	case n.Static:
		return s.staticProperty(psClass(owner.text()), name)
	case !n.Call:
		return s.properties(owner, name)
	}
	// These two change a variable: a list that grows, and a buffer that is filled.
	if list, ok := n.X.(*pwsh.Variable); ok && oneOf(name, "add addrange push enqueue") && len(args) == 1 {
		if len(owner) == 1 && oneOf(owner[0].class(), "list arraylist hashset stack queue") {
			owner = nil
		}
		s.set(list.Name, s.emit(s.emit(nil, owner), args[0]))
		return nil
	}
	if oneOf(name, "read receive") && len(args) > 0 {
		if buffer, ok := n.Args[0].(*pwsh.Variable); ok {
			s.set(buffer.Name, psUnknown(owner.origin()))
		}
	}
	return s.method(owner, name, args)
}

func (s *psShell) staticProperty(class, name string) psList {
	switch class {
	case "encoding":
		return psNew(name+"encoding", literal(Hole))
	case "registry":
		return psNew("registrykey", literal(Hole))
	case "specialfolder", "environment+specialfolder", "environmentvariabletarget", "searchoption", "filemode", "fileaccess":
		return psString(name)
	}
	switch class + "." + name {
	case "environment.currentdirectory":
		return psString(s.startDir)
	case "environment.newline":
		return psString("\n")
	case "environment.username":
		return psWord(s.getenv("USERNAME"))
	case "path.directoryseparatorchar":
		return psString(s.env.separator())
	case "string.empty":
		return psString("")
	}
	return psUnknown(nil)
}

// properties returns a property of each of the objects.
func (s *psShell) properties(owners psList, name string) (out psList) {
	if name == "count" || name == "length" {
		return psTested(owners.origin())
	}
	for _, v := range owners {
		out = s.emit(out, s.property(v, name))
	}
	if len(owners) > 1 && owners[0].either {
		return s.either(out, nil)
	}
	return out
}

func (s *psShell) property(v psValue, name string) psList {
	switch s.spend(psValueCost + (len(v.text)+len(name))/16); v.kind {
	case psFile:
		return s.fileProperty(v, name)
	case psObject:
		if value, ok := v.object.fields[name]; ok {
			v.from.mark(Examined)
			return value
		}
		switch class := v.class(); {
		case class == "hashtable" && name == "keys" && v.object.items != nil:
			return v.object.items
		case class == "hashtable" && v.from == nil && (name == "values" || !known(name)) && len(v.object.fields) > 0:
			var values psList
			for _, field := range s.splat(psList{v}) {
				values = s.emit(values, field.object.items)
			}
			return s.either(values, nil)
		case class == psEnv && known(name) && !oneOf(name, "value values *"):
			v.from.mark(Examined)
			return psWord(s.getenv(name))
		case oneOf(class, "profile guid"), class == "process" && oneOf(name, "id name processname"), name == "pspath":
			return psList{v}
		}
	}
	switch name {
	case "length":
		return psTested(v.origin())
	case "environmentvariables": // of a ProcessStartInfo
		return s.environment(name, "*")
	}
	return psUnknown(v.origin())
}

func (s *psShell) fileProperty(v psValue, name string) psList {
	switch name {
	case "fullname", "path", "pspath", "providerpath":
		return psList{v}
	case "directory", "parent", "root", "directoryname":
		return psList{{word: v.with(s.pathPart(v.text, name)), kind: psFile}}
	}
	return psWord(v.with(s.pathPart(v.text, name)))
}

// method follows a call of a method on each of the objects.
func (s *psShell) method(owners psList, name string, args psArgs) (out psList) {
	switch name {
	case "where":
		return s.where(owners, args.at(0))
	case "foreach":
		return psForEach(s, &psCall{in: owners, rest: args.at(0)})
	case "invokescript":
		return s.evalText(name, s.join(s.words(args.at(0)), "\n"), nil)
	case "newscriptblock":
		return s.blockFrom(args.at(0))
	case "addscript":
		s.evalText(name, s.join(s.words(args.at(0)), "\n"), nil)
		return owners
	}
	for _, v := range owners {
		for _, arg := range args {
			s.charge(arg)
		}
		if !s.spend(8 + len(args) + len(name)/16) {
			break
		}
		result, ok := s.objectMethod(v, name, args)
		if !ok {
			result = s.textMethod(v, name, args)
		}
		out = s.emit(out, result)
	}
	return out
}

// objectMethod follows the methods of the classes that have effects. It reports whether this was one.
func (s *psShell) objectMethod(v psValue, name string, args psArgs) (out psList, ok bool) {
	class := v.class()
	by := class + "." + name
	switch {
	case v.kind == psBlock && strings.HasPrefix(name, "invoke"):
		var values psList
		for _, arg := range args {
			values = append(values, psNest(arg))
		}
		return s.runBlock(v, values, nil, false), true
	case v.kind == psFile && oneOf(name, "delete moveto copyto create createtext appendtext open openread opentext openwrite "+
		"getfiles getdirectories enumeratefiles enumeratedirectories setaccesscontrol encrypt"):
		if class = "directory"; v.leaf {
			class = "file"
		}
		return s.static(class, name, append(psArgs{{v}}, args...)), true
	case class == "filesystemobject":
		return s.fileMethod(by, class, strings.Replace(name, "deletefolder", "deletedirectory", 1), args), true
	case class == "commandinfo" && name == "invoke":
		return s.call(v, &psCall{args: args.at(0)}), true
	case class == "shell" && oneOf(name, "run exec"):
		return s.objects(s.script(Cmd, s.join(s.words(args.at(0)), " "), stream{})), true
	case oneOf(class, "webclient httpclient"):
		return s.webMethod(v, name, args), true
	case class == "socket" && (strings.HasPrefix(name, "write") || strings.HasPrefix(name, "send")):
		s.connect(by, "", unknownStream(args.origin()))
	case class == "socket" && !strings.HasPrefix(name, "read"), name == "getnewclosure":
		return psList{v}, true
	case class == "stream" && strings.HasPrefix(name, "write"):
		s.put(Effect{By: by}, s.items(v.object.items, false), args.at(0))
	case oneOf(class, "registrykey shell") && containsAny(name, "setvalue delete create regwrite"):
		s.system(by, RegistryChange, "changes the registry")
	case class == "registrykey":
		return psList{v}, true
	case class == "servicecontroller" && oneOf(name, "start stop pause continue"):
		s.system(by, ServiceChange, "changes a system service")
	case class == "process" && oneOf(name, "kill terminate closemainwindow"):
		s.stopProcesses(by, []word{v.word})
	case class == "wmi" && !strings.HasPrefix(name, "get") && !oneOf(name, "tostring converttodatetime"):
		s.system(by, WMIChange, "changes the system through WMI")
	case oneOf(name, "deletetask registertask registertaskdefinition"):
		s.system(name, TaskChange, "changes the scheduled tasks")
	case class == "x509store" && oneOf(name, "add remove"):
		s.system(by, SystemChange, "changes a certificate store")
	case name == "save" && len(args) > 0 && len(args[0]) == 1 && args[0][0].kind != psObject: // an XML document or an image
		for _, file := range s.dotnetFiles(args[0]) {
			s.write(name, file, unknownStream(v.origin()))
		}
	case name == "delete" && v.text == Hole && class == "" && args.at(0).isTrue(): // as a folder's is called
		s.remove(name, v.word, true)
	default:
		return nil, false
	}
	return nil, true
}

func (s *psShell) webMethod(client psValue, name string, args psArgs) psList {
	by, urls, sent := "WebClient", s.strings(args.at(0)), client.origin()
	switch name = strings.TrimSuffix(strings.TrimSuffix(name, "async"), "task"); name {
	case "dispose":
		return nil
	case "downloadfile":
		return s.objects(s.save(by, s.dotnetFiles(args.at(1)), s.request(by, urls, sent)))
	case "uploadfile":
		for _, file := range s.dotnetFiles(args.at(max(1, len(args)-1))) {
			sent = sent.and(s.read(by, file).from)
		}
	}
	return psWord(s.request(by, urls, sent.and(args[min(1, len(args)):].origin())).word())
}

// textMethod follows the methods of strings, and those of any other object that change nothing outside it.
func (s *psShell) textMethod(v psValue, name string, args psArgs) psList {
	self, first := psList{v}, args.at(0).text()
	cutset := first
	if len(args) == 0 {
		cutset = " \t\r\n"
	}
	switch name {
	case "tostring", "normalize", "clone", "toarray", "getawaiter", "getresult":
		return self
	case "trim":
		return s.edit(self, func(text string) string { return strings.Trim(text, cutset[:min(len(cutset), 64)]) })
	case "trimend":
		return s.edit(self, func(text string) string { return strings.TrimRight(text, cutset[:min(len(cutset), 64)]) })
	case "trimstart":
		return s.edit(self, func(text string) string { return strings.TrimLeft(text, cutset[:min(len(cutset), 64)]) })
	case "tolower", "tolowerinvariant":
		return s.edit(self, strings.ToLower)
	case "toupper", "toupperinvariant":
		return s.edit(self, strings.ToUpper)
	case "replace":
		self[0].from = v.from.and(args.origin())
		return s.edit(self, func(text string) string {
			if first == "" || !known(first) || !s.spend(strings.Count(text, first)*len(args.at(1).text())/16) {
				return Hole
			}
			return strings.ReplaceAll(text, first, args.at(1).text())
		})
	case "substring":
		return s.edit(self, func(text string) string { return psSubstring(text, args) })
	case "split":
		return s.splitAt(self, cutset[:min(len(cutset), max(1, len(first)))], false)
	case "tochararray":
		return s.characters(self)
	case "getstring", "getbytes":
		return s.edit(psWord(s.join(s.words(args.at(0)), "")), psCodec(v.class(), name))
	case "getenumerator":
		return s.entries(v)
	case "contains", "containskey", "startswith", "endswith", "indexof", "lastindexof", "equals", "compareto", "gettype", "ismatch",
		"computehash", "isinrole", "gethashcode":
		return psTested(v.origin().and(args.origin()))
	}
	if v.kind == psObject {
		v.object.from = v.object.from.and(args.origin())
	}
	if !oneOf(name, "padleft padright insert remove match matches close dispose flush clear sort append appendline start stop restart "+
		"selectnodes selectsinglenode subtract next refresh waitforexit") && !psHarmlessPrefix(name) {
		s.unknown(name)
	}
	return psUnknown(v.origin().and(args.origin()))
}

func psHarmlessPrefix(method string) bool {
	for _, prefix := range [...]string{"get", "to", "add", "read", "is"} {
		if strings.HasPrefix(method, prefix) {
			return true
		}
	}
	return false
}

// psCodec returns what an encoding's GetString or GetBytes does to text. Bytes are kept as a string of them.
func psCodec(class, method string) func(string) string {
	switch {
	case class != "unicodeencoding":
		return func(text string) string { return text }
	case method == "getstring":
		return psFromUTF16
	}
	return psToUTF16
}

func psSubstring(text string, args psArgs) string {
	runes := []rune(text)
	start, ok := args.at(0).number()
	length, limited := args.at(1).number()
	if len(args) == 1 {
		length, limited = len(runes)-start, true
	}
	if !ok || !limited || start < 0 || length < 0 || start+length > len(runes) || strings.ContainsAny(text, "*"+Hole) {
		return Hole
	}
	return string(runes[start : start+length])
}

// entries returns the pairs of a hashtable, or any other value as it is.
func (s *psShell) entries(v psValue) (out psList) {
	if v.class() != "hashtable" || len(v.object.items) == 0 || len(v.object.items) != len(v.object.fields) {
		return psList{v}
	}
	for _, key := range v.object.items {
		value := v.object.fields[strings.ToLower(key.text)]
		entry := psNew("entry", word{text: Hole, from: value.origin()})
		entry[0].object.fields = map[string]psList{"key": {key}, "name": {key}, "value": value}
		s.spend(16)
		out = s.emit(out, entry)
	}
	return out
}
