package policy

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Defaults returns the default of each setting, by a key such as "guard.mode".
func Defaults() map[string]any {
	s, all := Default(), map[string]any{"backup.interval": ""}
	// add goes by the names of the fields, which are those of the keys.
	add := func(prefix string, of any, name string) {
		field := reflect.ValueOf(of).FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) })
		if !field.IsValid() {
			return
		}
		switch value := field.Interface().(type) {
		case []string:
			all[prefix+name] = append([]string{}, value...)
		case bool, string, int, int64, float64:
			all[prefix+name] = value
		}
	}
	bySection := map[string]any{"guard": s.Guard, "points": s.Points, "hygiene": s.Hygiene, "backup": s.Backup, "sessions": s.Sessions, "team": s.Team}
	for _, k := range keys() {
		if k.section != "" {
			add(k.section+".", bySection[k.section], k.name)
		}
	}
	const values = "hygiene.valuePolicy."
	d, v := decoder{settings: &s}, s.Hygiene.Value
	for _, k := range d.valuePolicyKeys() {
		add(values, v, k.name)
	}
	for _, k := range d.organizationKeys() {
		add(values+"organization.", v.Organization, k.name)
	}
	for _, name := range []string{"Patterns", "Names", "Extensions"} {
		add(values+"retain", v.Retain, name)
		add(values+"discard", v.Discard, name)
	}
	return all
}

// Written returns what the user's file sets, by key and as it is written there: a "~" stays one.
// It leaves out what is no setting, so that it cannot be used to print some other file, such as one of credentials.
func Written(file string) (map[string]any, error) {
	f, err := openForEdit(file)
	if err != nil {
		return nil, err
	}
	all := map[string]any{}
	var visit func(prefix string, node *yaml.Node)
	visit = func(prefix string, node *yaml.Node) {
		for i := 0; i+1 < len(node.Content); i += 2 {
			if key, value := prefix+node.Content[i].Value, resolve(node.Content[i+1]); value.Kind == yaml.MappingNode {
				visit(key+".", value)
			} else if !isNull(value) {
				all[key] = plain(value)
			}
		}
	}
	visit("", f.top)
	maps.DeleteFunc(all, func(key string, _ any) bool {
		names := strings.Split(key+".", ".")
		_, known := findKey(names[1])
		return !known || !slices.Contains(sections(), names[0])
	})
	return all, nil
}

// plain returns a scalar, or a list's items, as the decoder takes them.
func plain(node *yaml.Node) any {
	if node.Kind == yaml.SequenceNode {
		items := []string{}
		for _, item := range node.Content {
			items = append(items, resolve(item).Value)
		}
		return items
	}
	if on, err := truth(node); err == nil && node.Style == 0 {
		return on
	}
	var number any
	if tag := node.ShortTag(); (tag == "!!int" || tag == "!!float") && node.Decode(&number) == nil {
		if _, err := json.Marshal(number); err == nil {
			return number
		}
	}
	return node.Value
}
