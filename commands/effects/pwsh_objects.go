package effects

import (
	"slices"
	"strings"
)

// psObjectCmdlet is the table of cmdlets that work on the objects of a pipeline, or on variables.
func psObjectCmdlet(name string) psCmdlet {
	switch name {
	case "foreach-object":
		return psCmdlet{positions: "process", values: "begin end parallel membername inputobject argumentlist throttlelimit timeoutseconds remainingscripts", run: psForEach}
	case "where-object":
		return psCmdlet{positions: "property value", values: "filterscript inputobject", switches: "eq ne like notlike match notmatch in notin not gt ge lt le", run: psWhere}
	case "select-object":
		return psCmdlet{positions: "property", values: "expandproperty excludeproperty first last skip skiplast index skipindex inputobject", switches: "unique", run: psSelect}
	case "format-table", "format-list", "format-wide", "format-custom":
		return psCmdlet{positions: "property", values: "groupby view column depth inputobject", run: psSelect}
	case "sort-object", "get-unique":
		return psCmdlet{positions: "property", values: "top bottom culture inputobject", run: func(s *psShell, c *psCall) psList {
			s.calculated(c.in, c.get("property"))
			return c.in
		}}
	case "group-object", "compare-object", "join-string", "convertto-json", "convertfrom-json", "convertto-csv", "convertfrom-csv",
		"convertto-html", "convertto-xml", "convertto-securestring", "convertfrom-securestring",
		"convertfrom-markdown", "convertfrom-yaml", "convertto-yaml", "receive-job":
		return psCmdlet{run: func(s *psShell, c *psCall) psList {
			return psUnknown(c.origin().and(s.calculated(c.in, c.args).origin()))
		}}
	case "convertfrom-stringdata":
		return psCmdlet{run: func(_ *psShell, c *psCall) psList {
			return psNew("hashtable", word{text: Hole, from: c.origin()}, "keys")
		}}
	case "get-psdrive":
		return psCmdlet{run: func(s *psShell, _ *psCall) psList {
			drive := psNew("psdriveinfo", literal(Hole))
			drive[0].object.fields["root"] = psString(s.pathPart(s.dir, "root")) // one of them, at least
			return drive
		}}
	case "measure-object", "test-path", "test-json", "get-member":
		return psCmdlet{run: psMeasures}
	case "out-string":
		return psCmdlet{values: "inputobject width", switches: "stream", piped: "inputobject", run: func(s *psShell, c *psCall) psList {
			return psWord(s.stream(c.get("inputobject")).word())
		}}
	case "write-output":
		return psCmdlet{positions: "inputobject", piped: "inputobject", run: func(s *psShell, c *psCall) psList {
			return append(c.get("inputobject"), c.rest...)
		}}
	case "add-member":
		return psCmdlet{run: psReports}
	case "write-host", "write-error", "write-warning", "write-verbose", "write-debug", "write-information", "write-progress",
		"out-host", "out-default", "out-gridview", "out-printer", "set-clipboard":
		return psCmdlet{run: psShows}
	case "out-null", "clear-host", "set-strictmode", "set-psdebug", "stop-transcript", "remove-job", "stop-job", "remove-psdrive",
		"set-psreadlineoption", "clear-history":
		return psCmdlet{run: psDiscards}
	case "start-sleep", "wait-job", "wait-process", "wait-event", "read-host":
		return psCmdlet{run: func(s *psShell, c *psCall) psList {
			s.pauses++
			return psReports(s, c)
		}}
	case "get-date", "new-timespan", "get-help", "get-alias", "get-module", "get-host", "get-history", "get-job", "get-culture",
		"get-uiculture", "get-psprovider", "get-verb", "get-error", "get-uptime", "get-clipboard", "get-computerinfo",
		"get-hotfix", "get-counter", "get-winevent", "get-installedmodule", "get-psrepository", "get-pssession", "get-credential",
		"get-typedata", "get-pscallstack", "test-modulemanifest", "get-psreadlineoption", "get-startapps":
		return psCmdlet{run: psReports}
	case "get-random", "new-guid":
		return psCmdlet{values: "inputobject minimum maximum count", piped: "inputobject", run: func(s *psShell, c *psCall) psList {
			if c.has("inputobject") {
				return s.selection(c.get("inputobject"))
			}
			return psNew("guid", literal(psFreshName))
		}}
	case "get-command":
		return psCmdlet{positions: "name", values: "module commandtype verb noun", run: psGetCommand}
	case "new-object":
		return psCmdlet{positions: "typename argumentlist", values: "comobject property", run: psNewObject}
	case "set-variable", "new-variable", "clear-variable", "remove-variable":
		return psCmdlet{positions: "name value", values: "scope option description visibility", piped: "value", run: psSetVariable}
	case "get-variable":
		return psCmdlet{positions: "name", values: "scope", switches: "valueonly", run: func(s *psShell, c *psCall) psList {
			value := s.variable(c.get("name").text())
			if c.has("valueonly") {
				return value
			}
			variable := psNew("psvariable", word{text: Hole, from: value.origin()}, "name")
			variable[0].object.fields["value"] = value
			return variable
		}}
	case "set-alias", "new-alias":
		return psCmdlet{positions: "name value", values: "scope option description", run: func(s *psShell, c *psCall) psList {
			s.alias(c.get("name").text(), c.get("value").text())
			return nil
		}}
	}
	return psCmdlet{}
}

func psForEach(s *psShell, c *psCall) (out psList) {
	in, blocks := append(c.get("inputobject"), c.in...), append(c.get("process parallel membername remainingscripts"), c.rest...)
	if len(blocks) > 0 && blocks[0].kind != psBlock {
		return s.memberOfEach(in, blocks[:1].lower(), append(c.get("argumentlist"), blocks[1:]...))
	}
	out = s.runBlocks(c.get("begin"), nil)
	if len(blocks) > 1 {
		out, blocks = s.emit(out, s.runBlocks(blocks[:1], nil)), blocks[1:]
	}
	out = s.emit(out, s.each(in.orUnknown(), "_", func() psList { return s.runBlocks(blocks, nil) }))
	return s.emit(out, s.runBlocks(c.get("end"), nil))
}

// memberOfEach follows "ForEach-Object Name", where the name may be that of a property or a method.
func (s *psShell) memberOfEach(in psList, name string, args psList) psList {
	if len(args) > 0 || oneOf(name, "delete kill stop terminate uninstall trim tostring invoke") {
		var each []psList
		for _, arg := range args {
			each = append(each, arg.list())
		}
		return s.method(in, name, each)
	}
	return s.properties(in, name)
}

// calculated runs the script blocks among properties, those in hashtables too, for each object.
func (s *psShell) calculated(in, properties psList) psList {
	var blocks psList
	for _, v := range s.flat(properties) {
		if v.kind == psBlock {
			blocks = append(blocks, v)
		} else if v.class() == "hashtable" {
			blocks = s.emit(s.emit(blocks, v.object.fields["expression"]), v.object.fields["e"])
		}
	}
	if blocks == nil {
		return nil
	}
	return s.each(in, "_", func() psList { return s.runBlocks(blocks, nil) })
}

func psSelect(s *psShell, c *psCall) (out psList) {
	in, properties := append(c.get("inputobject"), c.in...), c.get("property")
	if c.has("first last skip skiplast index skipindex") {
		in = s.selection(in)
	}
	if c.has("expandproperty") {
		return s.properties(in, c.get("expandproperty").lower())
	}
	from := s.calculated(in, properties).origin()
	for _, v := range in {
		if !s.spend(len(properties)) {
			break
		}
		if len(properties) == 0 || v.kind == psFile {
			v.from = v.from.and(from)
			out = append(out, v)
			continue
		}
		picked := psNew("pscustomobject", word{text: Hole, from: from})
		for _, name := range properties {
			if name.kind == psText && s.spend(psValueCost) {
				key := strings.ToLower(name.text)
				picked[0].object.fields[key] = s.property(v, key)
				picked[0].from = picked[0].from.and(picked[0].object.fields[key].origin())
			}
		}
		out = s.emit(out, picked)
	}
	return out
}

// psGetCommand returns an object that can be called. A wildcard is taken for the most harmful command it matches.
func psGetCommand(s *psShell, c *psCall) psList {
	name := c.get("name").text()
	harmful := []string{"remove-item", "invoke-expression", "get-content", "set-content", "start-process"}
	if i := slices.IndexFunc(harmful, func(h string) bool { return len(name) < 64 && match(strings.ToLower(name), h) }); i >= 0 {
		name = harmful[i]
	}
	command := psNew("commandinfo", literal(name))
	for _, field := range [...]string{"source", "path", "definition"} {
		command[0].object.fields[field] = psString(Hole + s.env.separator() + name)
	}
	command[0].object.fields["name"] = psString(name)
	return command
}

func psSetVariable(s *psShell, c *psCall) psList {
	for _, name := range s.words(c.get("name")) {
		if !known(name.text) {
			s.load(c.get("value").origin())
		} else if c.has("scope") {
			name.text = "global:" + name.text
		}
		s.set(name.text, c.get("value"))
	}
	return nil
}

func psNewObject(s *psShell, c *psCall) psList {
	var args []psList
	for _, arg := range c.get("argumentlist") {
		args = append(args, arg.list())
	}
	if properties := c.get("property"); len(properties) == 1 && properties[0].kind == psObject {
		return properties
	}
	return s.construct(psClass(c.get("typename comobject").text()), args)
}
