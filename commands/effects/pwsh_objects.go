package effects

import (
	"slices"
	"strings"

	"wakebook/commands/effects/pwsh"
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
		"convertto-html", "convertto-xml", "convertfrom-stringdata", "convertto-securestring", "convertfrom-securestring",
		"convertfrom-markdown", "convertfrom-yaml", "convertto-yaml", "receive-job":
		return psCmdlet{run: func(s *psShell, c *psCall) psList {
			return psUnknown(c.origin().and(s.calculated(c.in, c.args).origin()))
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
		"get-uiculture", "get-psdrive", "get-psprovider", "get-verb", "get-error", "get-uptime", "get-clipboard", "get-computerinfo",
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
	if len(in) == 0 {
		in = psUnknown(nil) // output that was not foreseen
	}
	out = s.runBlocks(c.get("begin"), nil)
	if len(blocks) > 1 {
		out, blocks = s.emit(out, s.runBlocks(blocks[:1], nil)), blocks[1:]
	}
	out = s.emit(out, s.each(in, "_", func() psList { return s.runBlocks(blocks, nil) }))
	return s.emit(out, s.runBlocks(c.get("end"), nil))
}

// memberOfEach follows "ForEach-Object Name", where the name may be that of a property or a method.
func (s *psShell) memberOfEach(in psList, name string, args psList) (out psList) {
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

func psWhere(s *psShell, c *psCall) psList {
	in, test := append(c.get("inputobject"), c.in...), c.get("property filterscript")
	if len(test) == 1 && test[0].kind == psBlock {
		return s.where(in, test)
	}
	for _, op := range [...]string{"eq", "like", "match", "in"} {
		if c.has(op) {
			return s.filter(in, psNameTest(test.lower(), "-"+op, s.words(c.get("value"))))
		}
	}
	return s.filter(in, psFilter{})
}

// where keeps the objects that a script block may accept.
func (s *psShell) where(in, test psList) psList {
	s.each(in, "_", func() psList { return s.runBlocks(test, nil) }).origin().mark(Examined)
	if len(test) != 1 || test[0].kind != psBlock || test[0].object.block == nil || len(test[0].object.block.Stmts) != 1 {
		return s.filter(in, psFilter{})
	}
	return s.filter(in, s.filterOf(test[0].object.block.Stmts[0]))
}

// A psFilter is what a condition says about the names that pass it.
type psFilter struct {
	names []string // wildcards, one of which every name matches; nil if it says nothing
	exact bool     // it tests nothing else
}

func (s *psShell) filter(in psList, f psFilter) (out psList) {
	for _, v := range in {
		dir, name := psSplitPath(v.text)
		switch {
		case !s.spend(1 + len(f.names)*(1+len(v.text)/16)):
			return nil
		case v.class() == psEnv && f.names != nil && winOrdinaryNames(strings.Join(f.names, "|")):
			out = s.emit(out, psTested(v.from))
		case v.class() == "process" && f.names != nil:
			out = s.emit(out, psProcesses(literals(f.names...)))
		case v.class() == "process" && v.text == "*":
			out = s.emit(out, psProcesses(literals(Hole)))
		case v.kind == psFile && v.glob && name == "*" && f.names != nil:
			for _, name := range f.names {
				v.text, v.some = dir+name, v.some || !f.exact
				out = s.emit(out, psList{v})
			}
		default:
			out = s.emit(out, s.selection(psList{v}))
		}
	}
	return out
}

// filterOf reads a condition on $_ without running it.
func (s *psShell) filterOf(n pwsh.Node) (f psFilter) {
	if paren, ok := n.(*pwsh.Paren); ok {
		return s.filterOf(paren.X)
	}
	b, ok := n.(*pwsh.Binary)
	if !ok || !s.spend(len(b.Rest)) {
		return psFilter{}
	}
	switch op := pwsh.CaseBlind(b.Rest[0].Op); op {
	case "-and", "-or":
		f = s.filterOf(b.First)
		for _, operand := range b.Rest {
			switch next := s.filterOf(operand.X); {
			case operand.Op == "-and" && f.names == nil:
				f = psFilter{names: next.names}
			case operand.Op == "-and":
				f.exact = false
			case f.names == nil || next.names == nil:
				f = psFilter{}
			default:
				f.names, f.exact = append(f.names, next.names...), f.exact && next.exact
			}
		}
		return f
	case "-contains":
		return psNameTest(psItemProperty(b.Rest[0].X), "-in", s.constants(b.First))
	default:
		if len(b.Rest) > 1 {
			return psFilter{}
		}
		return psNameTest(psItemProperty(b.First), op, s.constants(b.Rest[0].X))
	}
}

// psItemProperty returns the name in $_.Name, in lower case, or "".
func psItemProperty(n pwsh.Node) string {
	if m, ok := n.(*pwsh.Member); ok && !m.Call {
		owner, _ := m.X.(*pwsh.Variable)
		if name, ok := m.Name.(*pwsh.String); ok && owner != nil && oneOf(strings.ToLower(owner.Name), "_ psitem") {
			return strings.ToLower(name.Value)
		}
	}
	return ""
}

// constants returns the strings of an expression that has no effects, and a hole for any other.
func (s *psShell) constants(n pwsh.Node) (words []word) {
	var parts []pwsh.Node
	switch n := n.(type) {
	case *pwsh.String, *pwsh.Variable:
		return s.words(s.eval(n))
	case *pwsh.Paren:
		return s.constants(n.X)
	case *pwsh.Array:
		parts = n.Items
	case *pwsh.Sub:
		parts = n.Body.Stmts
	default:
		return literals(Hole)
	}
	for _, part := range parts {
		words = append(words, s.constants(part)...)
	}
	return words
}

// psNameTest returns the filter for a comparison of a property with values.
func psNameTest(property, op string, values []word) (f psFilter) {
	if !oneOf(property, "name key processname extension fullname") || !oneOf(op, "-eq -like -in -match") {
		return psFilter{}
	}
	for _, value := range values {
		names := []string{value.text}
		if op == "-match" {
			names = psWildcards(value.text)
		}
		for _, name := range names {
			if property == "extension" {
				name = "*" + strings.TrimPrefix(name, "*")
			}
			if !known(name) || strings.ContainsAny(name, `/\`) || property == "fullname" && strings.HasSuffix(name, "*") {
				return psFilter{}
			}
			f.names = append(f.names, name)
		}
	}
	f.exact = true
	return f
}

// psWildcards rewrites a regular expression of the form ^a(b|c)d$ as wildcards. Any other gives a hole.
func psWildcards(pattern string) (names []string) {
	const maxPattern = 200
	before, rest, grouped := strings.Cut(pattern, "(")
	choices, after, _ := strings.Cut(rest, ")")
	if !grouped {
		before, choices = "", pattern
	}
	if len(pattern) > maxPattern {
		return []string{Hole}
	}
	for choice := range strings.SplitSeq(choices, "|") {
		name := strings.ReplaceAll("*"+before+choice+after+"*", ".*", "*")
		if name = strings.TrimSuffix(strings.TrimPrefix(name, "*^"), "$*"); strings.ContainsAny(strings.ReplaceAll(name, `\.`, ""), `\.^$|()[]{}+?`) {
			return []string{Hole}
		}
		names = append(names, strings.ReplaceAll(strings.ReplaceAll(name, `\.`, "."), "**", "*"))
	}
	return names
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
