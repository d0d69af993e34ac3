package effects

import (
	"slices"
	"strings"

	"wakebook/commands/effects/pwsh"
)

// A psScope holds the variables of a script, function or script block, by name in lower case.
type psScope struct {
	vars   map[string]psList
	parent *psScope
}

// A psChange is a value that an assignment inside a branch replaced.
type psChange struct {
	scope *psScope
	name  string
	old   psList
}

// locate returns the scope that a variable's name points to, and its key there.
// The scope is nil for a name on a drive, such as env:PATH.
func (s *psShell) locate(name string) (*psScope, string) {
	scope := s.scope
	s.spend(len(name) / 16)
	prefix, key, qualified := strings.Cut(strings.ToLower(name), ":")
	switch {
	case !qualified:
		key = prefix
	case oneOf(prefix, "global script"):
		for scope.parent != nil {
			scope = scope.parent
		}
	case !oneOf(prefix, "local private using variable"):
		return nil, name
	}
	if key == "psitem" {
		key = "_"
	}
	return scope, key
}

func (s *psShell) variable(name string) psList {
	scope, key := s.locate(name)
	if scope == nil {
		return s.content("variable", s.items(psString(name), false), true)
	}
	for ; scope != nil; scope = scope.parent {
		if value, ok := scope.vars[key]; ok {
			return s.charge(value)
		}
	}
	return s.automatic(key)
}

// automatic returns a variable that PowerShell sets itself, or a hole.
func (s *psShell) automatic(key string) psList {
	switch key {
	case "null":
		return nil
	case "true":
		return psList{{word: literal("True"), kind: psBool}}
	case "false":
		return psList{{word: literal("False"), kind: psBool}}
	case "home":
		return psString(s.home())
	case "pwd":
		return s.location()
	case "pid":
		return psString(psFreshName)
	case "profile":
		profile := s.home() + "/.config/powershell/Microsoft.PowerShell_profile.ps1"
		if s.env.Windows {
			profile = s.home() + `\Documents\PowerShell\Microsoft.PowerShell_profile.ps1`
		}
		return psNew("profile", literal(profile))
	case "pshome":
		if s.env.Windows {
			return psString(`C:\Program Files\PowerShell\7`)
		}
		return psString("/opt/microsoft/powershell/7")
	}
	return psUnknown(nil)
}

func (s *psShell) location() psList { return psList{{word: literal(s.dir), kind: psFile}} }

// set assigns to a variable, or to an item of a drive.
func (s *psShell) set(name string, value psList) {
	scope, key := s.locate(name)
	switch {
	case scope == nil:
		s.put(Effect{By: "assignment", Replaces: true}, s.items(psString(name), false), value)
	case key == "null":
		value.origin().mark(Examined)
	default:
		if old, ok := scope.vars[key]; ok && s.branches > 0 {
			s.trail = append(s.trail, psChange{scope, key, old})
		}
		scope.set(key, value)
	}
}

// setPlain sets a variable of the current scope in a way that no branch remembers.
func (s *psShell) setPlain(name string, value psList) {
	_, key := s.locate(name)
	s.scope.set(key, value)
}

func (scope *psScope) set(key string, value psList) {
	if scope.vars == nil {
		scope.vars = map[string]psList{}
	}
	if len(value) == 1 && value[0].kind == psArray {
		value = value[0].list()
	}
	scope.vars[key] = value
}

// keep returns a function that puts a variable of the current scope back as it is now.
func (s *psShell) keep(key string) (restore func()) {
	scope := s.scope
	old, had := scope.vars[key]
	return func() {
		if !had {
			old = psUnknown(nil)
		}
		scope.set(key, old)
	}
}

func (s *psShell) assignment(n *pwsh.Assign) psList {
	value := s.eval(n.Value)
	if n.Op != "=" {
		value = s.operate(strings.TrimSuffix(n.Op, "="), s.eval(n.Target), value)
	}
	s.assign(n.Target, value)
	return value
}

func (s *psShell) assign(target pwsh.Node, value psList) {
	switch target := target.(type) {
	case *pwsh.Variable:
		s.set(target.Name, value)
	case *pwsh.Cast:
		s.assign(target.X, s.convert(psClass(target.Type), value))
	case *pwsh.Array:
		for i, item := range target.Items {
			switch {
			case i >= len(value) || value[0].many:
				s.assign(item, psUnknown(value.origin()))
			case i == len(target.Items)-1:
				s.assign(item, value[i:])
			default:
				s.assign(item, value[i:i+1])
			}
		}
	case *pwsh.Member:
		s.setField(target.X, s.eval(target.Name).lower(), value)
	case *pwsh.Index:
		s.setField(target.X, s.eval(target.At).lower(), value)
	default:
		s.eval(target)
	}
}

// setField follows an assignment to a property, an entry of a hashtable or an element of an array.
func (s *psShell) setField(owner pwsh.Node, name string, value psList) {
	owners := s.eval(owner)
	for _, v := range owners {
		switch {
		case v.kind == psObject:
			if old, ok := v.object.fields[name]; ok && (s.branches > 0 || !known(name)) {
				value = s.either(value, old)
			}
			v.object.fields[name] = value
			v.object.from = v.object.from.and(value.origin())
		case v.kind == psFile && strings.Trim(name, "-0123456789"+Hole) != "":
			s.chmod(name, v.word, false) // attributes and times
			return
		case v.kind == psType && name == "currentdirectory":
			s.startDir = s.path(literal(value.text())).Abs
		}
	}
	if variable, ok := owner.(*pwsh.Variable); ok && (len(owners) != 1 || owners[0].kind != psObject) {
		s.set(variable.Name, s.either(owners, value))
	}
}

// bindParams sets the parameters of a function or script block from its arguments, and $args to those left over.
// It returns the first parameter that got no value, which is the likeliest to take the pipeline's.
func (s *psShell) bindParams(params []pwsh.Param, args psList) (unbound string) {
	bound := map[int]psList{}
	var rest psList
	for i := 0; i < len(args) && s.spend(psValueCost+len(params)); i++ {
		arg, p := args[i], -1
		if arg.kind == psFlag {
			p = psParamNamed(params, arg.text)
		}
		switch {
		case p < 0:
			rest = append(rest, arg)
		case arg.object != nil:
			bound[p] = arg.object.items
		case params[p].Switch || i+1 == len(args):
			bound[p] = s.automatic("true")
		default:
			i++
			bound[p] = args[i].list()
		}
	}
	for i, param := range params {
		value, given := bound[i]
		next := slices.IndexFunc(rest, func(v psValue) bool { return !s.spend(1) || v.kind != psFlag })
		switch {
		case given:
		case param.Switch:
			value = s.automatic("false")
		case next >= 0:
			s.spend(len(rest))
			value, rest = rest[next].list(), slices.Delete(rest, next, next+1)
		case param.Default != nil:
			value = s.eval(param.Default)
		default:
			if value = psUnknown(nil); unbound == "" {
				unbound = param.Name
			}
		}
		s.setPlain(param.Name, value)
		for _, check := range param.Checks {
			s.each(value, "_", func() psList { return s.runBlocks(s.eval(check), nil) })
		}
	}
	if len(args) > 0 {
		s.setPlain("args", rest)
	}
	return unbound
}

// psParamNamed returns the index of the parameter that a name, perhaps shortened, stands for, or -1.
func psParamNamed(params []pwsh.Param, name string) int {
	if i := slices.IndexFunc(params, func(p pwsh.Param) bool { return strings.EqualFold(p.Name, name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(params, func(p pwsh.Param) bool {
		return len(p.Name) > len(name) && strings.EqualFold(p.Name[:len(name)], name)
	})
}
