package policy

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"testing"
)

func TestEveryKeyHasADefaultThatChangesNothing(t *testing.T) {
	d, defaults := decoder{settings: new(Settings)}, Defaults()
	want := []string{}
	for _, k := range keys() {
		if k.section != "" && k.name != "valuePolicy" {
			want = append(want, k.section+"."+k.name)
		}
	}
	for prefix, inner := range map[string][]hygieneKey{"": d.valuePolicyKeys(), "organization.": d.organizationKeys()} {
		for _, k := range inner {
			if k.name != "organization" {
				want = append(want, "hygiene.valuePolicy."+prefix+k.name)
			}
		}
	}
	file := filepath.Join(t.TempDir(), "config.yaml")
	for _, key := range want {
		value, known := defaults[key]
		text, _ := json.Marshal(value)
		if !known {
			t.Errorf("%s has no default", key)
		} else if err := Set(file, key, string(text)); err != nil && key != "team.replicas" { // its default is to choose
			t.Errorf("%s: %v", key, err)
		}
	}
	if got, err := Load(file, "guard", ""); err != nil || len(defaults) != len(want) || !reflect.DeepEqual(got, Default()) {
		t.Errorf("%d defaults for %d keys give %+v, %v", len(defaults), len(want), got, err)
	}
}
