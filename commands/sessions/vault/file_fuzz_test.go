package vault

import (
	"encoding/json"
	"testing"
)

func FuzzAPathSurvivesJSON(f *testing.F) {
	for _, seed := range []string{"a/b", "bad\xff", `{"base64":"YQ=="}`, "", "\ufffd"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		var back File
		text, err := json.Marshal(File{Path: Path(name)})
		if err == nil {
			err = json.Unmarshal(text, &back)
		}
		if err != nil || string(back.Path) != name {
			t.Errorf("%q came back as %q: %v", name, back.Path, err)
		}
	})
}
