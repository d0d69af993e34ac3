package effects

import (
	"encoding/base64"
	"strings"
)

// psArgs are the arguments of a method.
type psArgs []psList

func (args psArgs) at(i int) psList {
	if i < len(args) {
		return args[i]
	}
	return nil
}

func (args psArgs) origin() (from *origin) {
	for _, arg := range args {
		from = from.and(arg.origin())
	}
	return from
}

// dotnetFiles resolves a path as .NET does, from the folder of the process. A host that keeps its shell does not
// say which that is, so the current location counts too.
func (s *psShell) dotnetFiles(paths psList) (files []word) {
	for _, w := range s.words(paths) {
		files = append(files, w)
		if s.startDir != s.dir && s.path(w).Relative {
			files = append(files, w.with(s.startDir+"/"+w.text))
		}
	}
	return files
}

// construct follows New-Object and ::new().
func (s *psShell) construct(class string, args psArgs) (out psList) {
	s.spend(8)
	first := s.join(s.words(args.at(0)), " ")
	switch class {
	case "type":
		return psTypeNamed(first.text)
	case "fileinfo", "directoryinfo":
		for _, file := range s.dotnetFiles(args.at(0)) {
			out = append(out, s.file(psItem{word: file, leaf: class == "fileinfo"}))
		}
		return out
	case "streamreader", "streamwriter", "filestream", "binaryreader", "binarywriter":
		if len(args.at(0)) == 1 && args[0][0].kind == psObject {
			return args[0] // it wraps another stream
		}
		mode := args.at(1).lower()
		if class == "streamreader" || args.at(2).lower() == "read" {
			mode = "read"
		} else if class == "streamwriter" && !args.at(1).isTrue() {
			mode = "create"
		}
		return s.open(class, args.at(0), mode)
	case "tcpclient", "udpclient", "tcplistener", "socket":
		return psNew("socket", s.connect(class, first.text, stream{}).word())
	case "wmiclass", "wmi", "adsi":
		return psNew("wmi", literal(Hole))
	case "processstartinfo":
		out = psNew(class, literal(Hole))
		out[0].object.fields["filename"], out[0].object.fields["arguments"] = args.at(0), args.at(1)
		return out
	case "string", "uri":
		return psWord(s.join(s.words(args.at(0)), ""))
	}
	return psNew(class, word{text: Hole, from: args.origin()})
}

// open returns a stream on a file. The mode names a FileMode, or is "read".
func (s *psShell) open(by string, path psList, mode string) psList {
	var from *origin
	files := s.dotnetFiles(path)
	for _, file := range files {
		if mode != "read" {
			s.writeAs(Effect{By: by, Replaces: containsAny(mode, "create truncate")}, file, stream{})
		}
		if !containsAny(mode, "create truncate append") {
			from = from.and(s.read(by, file).from)
		}
	}
	opened := psNew("stream", word{text: Hole, from: from})
	for _, file := range files {
		opened[0].object.items = append(opened[0].object.items, s.file(psItem{word: file}))
	}
	return opened
}

// static follows a call of a static method.
func (s *psShell) static(class, name string, args psArgs) psList {
	by := "[" + class + "]::" + name
	if name == "new" {
		return s.construct(class, args)
	}
	switch class {
	case "file", "directory", "filesystem", "zipfile":
		s.indirect(by, DotNetCall)
		return s.fileMethod(by, class, name, args)
	case "path":
		return s.pathMethod(by, name, args)
	case "environment":
		return s.environmentMethod(by, name, args)
	case "registry", "registrykey":
		return s.method(psNew("registrykey", literal(Hole)), name, args)
	case "process":
		if name != "start" {
			return psProcesses(append(s.words(args.at(0)), literal(Hole)))
		}
		if info := args.at(0); len(info) == 1 && info[0].kind == psObject {
			args = psArgs{info[0].object.fields["filename"], info[0].object.fields["arguments"]}
		}
		defer s.job(by)()
		s.startProgram(s.join(s.words(args.at(0)), " "), s.join(s.words(args.at(1)), " "), stream{}).from.mark(Shown)
		return psProcesses(literals(Hole))
	case "scriptblock":
		return s.blockFrom(args.at(0))
	case "guid":
		return psNew("guid", literal(psFreshName))
	case "console":
		if strings.HasPrefix(name, "write") {
			args.origin().mark(Shown)
		}
		return psUnknown(nil)
	case "assembly":
		if args.origin().foreign() != "" {
			s.code(by, word{text: Hole, from: args.origin()}, nil)
		}
	case "webrequest", "httpwebrequest", "dns":
		return psUnknown(s.network(by, args.at(0).text(), args.origin()).from)
	case "convert", "string", "regex", "math", "datetime", "datetimeoffset", "timespan", "int", "int32", "int64", "long", "double", "decimal",
		"char", "array", "enum", "enumerable", "uri", "version", "bitconverter", "encoding", "stopwatch", "httputility", "webutility",
		"runtimeinformation", "windowsidentity", "sha256", "sha1", "md5", "driveinfo", "timezoneinfo", "parser", "psparser", "ipaddress":
		return s.textFunction(class+"."+name, args)
	}
	s.unknown(by)
	return psUnknown(args.origin())
}

func (s *psShell) blockFrom(text psList) psList {
	return psList{{word: s.join(s.words(text), "\n"), kind: psBlock, object: &psDetail{}}}
}

// textFunction follows a static method that has no effects.
func (s *psShell) textFunction(name string, args psArgs) psList {
	var rest psList
	for _, arg := range args[min(1, len(args)):] {
		rest = s.emit(rest, arg)
	}
	switch name {
	case "convert.frombase64string", "convert.fromhexstring":
		return psWord(word{text: s.edit(psString(args.at(0).text()), psFromBase64).text(), from: decoded(args.origin())})
	case "convert.tobase64string":
		return s.edit(args.at(0), func(data string) string {
			if !known(data) {
				return Hole
			}
			return base64.StdEncoding.EncodeToString([]byte(data))
		})
	case "string.isnullorempty", "string.isnullorwhitespace", "string.equals", "regex.ismatch":
		return psTested(args.origin())
	case "string.join":
		return psWord(s.join(s.words(rest), args.at(0).text()))
	case "string.concat":
		return psWord(s.join(append(s.words(args.at(0)), s.words(rest)...), ""))
	case "string.format":
		return s.format(args.at(0), rest)
	case "encoding.getencoding":
		return psNew("utf8encoding", literal(Hole))
	}
	return psUnknown(args.origin())
}

// fileMethod follows the static methods of File, Directory, ZipFile and Visual Basic's FileSystem.
func (s *psShell) fileMethod(by, class, name string, args psArgs) (out psList) {
	name = strings.TrimSuffix(name, "async")
	switch name {
	case "openread", "opentext":
		return s.open(by, args.at(0), "read")
	case "create", "createtext", "openwrite", "appendtext":
		return s.open(by, args.at(0), name)
	case "open":
		return s.construct("filestream", args)
	case "getcurrentdirectory":
		return psString(s.startDir)
	}
	for _, file := range s.dotnetFiles(args.at(0)) {
		switch {
		case strings.HasPrefix(name, "read"):
			out = s.emit(out, s.content(by, []psItem{{word: file}}, name == "readalltext"))
		case strings.HasPrefix(name, "write"), strings.HasPrefix(name, "append"):
			s.writeAs(Effect{By: by, Replaces: name[0] == 'w'}, file, s.stream(args.at(1)))
		case strings.HasPrefix(name, "delete"):
			s.remove(by, file, name == "deletedirectory" || class == "directory" && !args.at(1).isFalse())
		case name == "createdirectory":
			s.create(by, file)
			out = append(out, s.file(psItem{word: file}))
		case name == "setcurrentdirectory":
			s.startDir = s.path(file).Abs
		case name == "setaccesscontrol":
			s.system(by, ACLChange, "changes who may use a file")
		case strings.HasPrefix(name, "set"), oneOf(name, "encrypt decrypt"):
			s.chmod(by, file, false)
		case name == "getparent":
			out = s.emit(out, s.property(s.file(psItem{word: file}), "parent"))
		case strings.HasPrefix(name, "enumerate"), oneOf(name, "getfiles getdirectories getfilesystementries"):
			out = append(out, s.listing(file, name, args[1:]))
		case strings.HasPrefix(name, "get"), strings.HasSuffix(name, "exists"):
			out = s.emit(out, psUnknown(nil))
		default:
			s.twoFileMethod(by, name, file, args.at(1))
		}
	}
	return out
}

// listing returns what GetFiles and its like find in a folder, given a pattern and a SearchOption.
func (s *psShell) listing(dir word, method string, args psArgs) psValue {
	levels, name := "/", args.at(0).text()
	if strings.Contains(args.at(1).lower(), "all") {
		levels = "/**/"
	}
	if name == "" || name == "*.*" {
		name = "*"
	}
	return s.file(psItem{word: word{text: dir.text + levels + name, glob: true, hidden: true}, leaf: strings.HasSuffix(method, "files")})
}

func (s *psShell) twoFileMethod(by, name string, source word, dests psList) {
	if len(dests) == 0 {
		s.unknown(by)
	}
	for _, dest := range s.dotnetFiles(dests) {
		switch {
		case strings.HasPrefix(name, "copy"):
			s.copy(by, source, dest, false, name == "copydirectory" || name == "copyfolder")
		case strings.HasPrefix(name, "move"), name == "replace":
			s.move(by, source, dest, false)
		case strings.HasPrefix(name, "rename"):
			s.rename(by, source, dest)
		case name == "createsymboliclink":
			s.link(by, dest, source)
		case name == "createfromdirectory":
			s.write(by, dest, s.pack(by, []word{source}, nil))
		case name == "extracttodirectory":
			s.unpack(by, dest, s.read(by, source))
		default:
			s.unknown(by)
		}
	}
}

func (s *psShell) pathMethod(by, name string, args psArgs) psList {
	switch name {
	case "combine", "join":
		for i := len(args) - 1; i > 0 && name == "combine"; i-- {
			if text := args[i].text(); hasDrive(text) || strings.HasPrefix(text, "/") || strings.HasPrefix(text, `\`) {
				return s.joinPath(args[i:]) // a rooted part discards those before it
			}
		}
		return s.joinPath(args)
	case "gettemppath":
		return psString(s.getenv("TMPDIR").text + s.env.separator())
	case "gettempfilename":
		return s.temporaryFile(by)
	case "getrandomfilename":
		return psString(psFreshName)
	case "getfullpath":
		return s.edit(args.at(0), func(path string) string { return s.path(literal(path)).Abs })
	case "changeextension":
		return s.edit(args.at(0), func(path string) string {
			return strings.TrimSuffix(path, s.pathPart(path, "extension")) + "." + strings.TrimPrefix(args.at(1).text(), ".")
		})
	}
	return s.edit(args.at(0), func(path string) string { return s.pathPart(path, strings.TrimPrefix(name, "get")) })
}

func (s *psShell) environmentMethod(by, name string, args psArgs) psList {
	switch name {
	case "getenvironmentvariable":
		return s.environment(by, args.at(0).text())
	case "getenvironmentvariables":
		return s.environment(by, "*")
	case "expandenvironmentvariables":
		return psWord(s.join(s.words(s.verbatim(`"`+args.at(0).text()+`"`)), " "))
	case "setenvironmentvariable":
		if target := args.at(2).lower(); target != "" && !oneOf(target, "process 0") {
			s.persistVariable(by, target == "machine" || target == "2")
		}
		s.export(args.at(0).text(), s.join(s.words(args.at(1)), " "))
		return nil
	case "getfolderpath":
		return psString(s.specialFolder(args.at(0).lower()))
	}
	return psUnknown(nil)
}

// specialFolder returns the usual place of one of .NET's special folders, or a hole.
func (s *psShell) specialFolder(name string) string {
	switch name {
	case "userprofile":
		return s.home()
	case "desktop", "desktopdirectory":
		return s.home() + "/Desktop"
	case "mydocuments", "personal":
		return s.home() + "/Documents"
	case "mypictures", "mymusic", "myvideos":
		return s.home() + "/" + strings.ToUpper(name[2:3]) + name[3:]
	case "applicationdata":
		return s.getenv("APPDATA").text
	case "localapplicationdata":
		return s.getenv("LOCALAPPDATA").text
	case "commonapplicationdata":
		return s.getenv("ProgramData").text
	case "programfiles", "programfilesx86":
		return s.getenv("ProgramFiles").text
	case "windows", "system", "fonts":
		return s.getenv("SystemRoot").text
	case "startup", "startmenu", "programs":
		return s.getenv("APPDATA").text + "/Microsoft/Windows/Start Menu/Programs/Startup"
	}
	return Hole
}
