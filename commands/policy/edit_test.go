package policy

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func fileWith(t *testing.T, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSetKeepsTheRestOfTheFile(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{"config.yaml", "", "guard:\n  mode: block\n"},
		{"config.yaml", "# mine\n", "# mine\nguard:\n  mode: block\n"},
		{"config.yaml", "guard:\n", "guard:\n  mode: block\n"},
		{"config.yaml", "# mine\nguard:\n  # why\n  mode: ask # for now\n  protectedPaths: [~/photos]\n", "# mine\nguard:\n  # why\n  mode: block # for now\n  protectedPaths: [~/photos]\n"},
		{"config.yaml", "\ufeff# mine\r\npoints:\r\n  keepDays: 9\r\n", "# mine\r\npoints:\r\n  keepDays: 9\r\nguard:\r\n  mode: block\r\n"},
		{"config.yaml", "strict: true\n", "guard:\n  strict: true\n  mode: block\n"},
		{"config.yaml", "enabled: false\nminAgeHours: 1\n", "hygiene:\n  enabled: false\n  minAgeHours: 1\nguard:\n  mode: block\n"},
		{"config.yaml", "guard:\n  mode: blok\n", "guard:\n  mode: block\n"},
		{"config.yaml", "---\n\npoints: {keepDays:   9}\n\nguard:\n    strict:  yes\n\n# end", "---\n\npoints: {keepDays:   9}\n\nguard:\n    strict:  yes\n    mode: block\n\n# end\n"},
		{"config.yaml", "# a\n\nguard: {strict: true} # b\n\n# c\nteam:\n", "# a\n\nguard: {strict: true, mode: block} # b\n\n# c\nteam:\n"},
		{"config.yaml", "guard:\n#  mode: ask\n\nteam:\n", "guard:\n  mode: block\n#  mode: ask\n\nteam:\n"},
		{"config.yaml", "guard:\n  allowExact:\n  - |\n    ls\n    # kept\n", "guard:\n  allowExact:\n    - |\n      ls\n      # kept\n  mode: block\n"},
		{"config.json", `{"points": {"maxStoreBytes": 10737418241}}`, "{\n  \"guard\": {\n    \"mode\": \"block\"\n  },\n  \"points\": {\n    \"maxStoreBytes\": 10737418241\n  }\n}\n"},
	} {
		file := fileWith(t, c.name, c.before)
		err := Set(file, "guard.mode", `"block"`)
		if got, _ := os.ReadFile(file); err != nil || string(got) != c.after {
			t.Errorf("%q became %q (%v), want %q", c.before, got, err, c.after)
		}
	}
}

func TestCommentsOutliveTheirNeighbours(t *testing.T) {
	const head, tail = "guard:\n\n  # why\n", "  # strict: true\n\npoints:\n    keepDays: 9\n"
	file := fileWith(t, "config.yaml", head+"  protectedPaths: # mine\n    - data # raw\n    # - old\n    - gone\n    # photos\n    - 'b'\n"+tail)
	want := func(err error, middle string) {
		t.Helper()
		if got, _ := os.ReadFile(file); err != nil || string(got) != head+middle+tail {
			t.Fatalf("%v; the file is:\n%s", err, got)
		}
	}
	want(Set(file, "guard.protectedPaths", `["data", "b", "c"]`), "  protectedPaths: # mine\n    - data # raw\n    # photos\n    - 'b'\n    - c\n    # - old\n")
	want(Unset(file, "guard.protectedPaths"), "    # photos\n    # - old\n")
}

func TestALoneTildeIsTheHomeFolder(t *testing.T) {
	file := fileWith(t, "config.yaml", "")
	err := Set(file, "guard.protectedPaths", "~")
	if settings, _ := Load(file, "guard", ""); err != nil || len(settings.Guard.ProtectedPaths) != 1 {
		t.Errorf("the protected paths are %q: %v", settings.Guard.ProtectedPaths, err)
	}
}

func TestWrittenHasOnlySettings(t *testing.T) {
	for text, want := range map[string]map[string]any{
		"example.com:\n  oauth_token: planted\npassword: planted\n":                           {},
		"users: {mode: planted}\nteam: {key: planted}\nhygiene: {valuePolicy: {enabled: no}}": {"hygiene.valuePolicy.enabled": false},
	} {
		if got, err := Written(fileWith(t, "hosts.yml", text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q sets %v: %v", text, got, err)
		}
	}
}

func TestSetChangesNothingIfTheResultHasAFault(t *testing.T) {
	for _, c := range []struct{ before, key, value, says string }{
		{"", "guard.mode", "loose", "ask, block or report"},
		{"", "guard.protectedPath", "a", `did you mean "protectedPaths"`},
		{"", "mode", "block", "SECTION.NAME"},
		{"", "points.keepDays", "-1", "whole number"},
		{"", "guard.mode", "", "empty"},
		{"", "backup.dir", "/mnt/disk #2", "in quotes"},
		{"guard: [\n", "guard.mode", "block", "config.yaml:"},
		{"guard: {strict: true}\n---\npoints: {keepDays: 1}\n", "guard.mode", "block", "one document"},
		{"guard: {strikt: true}\n", "guard.mode", "block", "strikt"},
		{"guard: [data]\n", "guard.mode", "block", "pairs"},
	} {
		file := fileWith(t, "config.yaml", c.before)
		err := Set(file, c.key, c.value)
		if got, _ := os.ReadFile(file); err == nil || !strings.Contains(err.Error(), c.says) || string(got) != c.before {
			t.Errorf("%s=%s made %q of %q, with the error %v; want one with %q", c.key, c.value, got, c.before, err, c.says)
		}
	}
}

func TestSetWritesThroughALink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	target, link := fileWith(t, "dotfiles.yaml", ""), filepath.Join(t.TempDir(), "config.yaml")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	before, _ := os.Stat(target)
	err := Set(link, "guard.strict", "true")
	after, _ := os.Stat(target)
	if settings, _ := Load(target, "guard", ""); err != nil || !settings.Guard.Strict || after.Mode() != before.Mode() {
		t.Errorf("the link's target has strict %v and mode %v: %v", settings.Guard.Strict, after.Mode(), err)
	}
	if err := os.Remove(target); err != nil {
		t.Fatal(err)
	}
	if err := Set(link, "guard.strict", "true"); err == nil || !strings.Contains(err.Error(), "is a link") {
		t.Errorf("with the link's target gone: %v", err)
	}
}

func TestRandomChangesAreReadBack(t *testing.T) {
	texts := []string{"true", "no", "~", "null", "1e3", "a: b", "# c", `D:\code`, "- x", "'", `"`, "*a", "&a", "[", " lead", "中文", "a\nb", "<<", "2026-01-01"}
	for _, name := range []string{"config.yaml", "config.json"} {
		rng, file := rand.New(rand.NewPCG(9, 1)), filepath.Join(t.TempDir(), "new", name)
		want := Default()
		for range 40 {
			var key string
			var value any
			switch rng.IntN(4) {
			case 0:
				want.Guard.Strict = rng.IntN(2) == 0
				key, value = "guard.strict", want.Guard.Strict
			case 1:
				want.Points.MaxStoreBytes = 1 + rng.Int64N(1<<50)
				key, value = "points.maxStoreBytes", want.Points.MaxStoreBytes
			case 2:
				rng.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
				want.Guard.AllowExact = slices.Clone(texts[:1+rng.IntN(len(texts))])
				key, value = "guard.allowExact", want.Guard.AllowExact
			default:
				key, want.Guard.AllowExact = "guard.allowExact", nil
			}
			err := Unset(file, key)
			if text, _ := json.Marshal(value); value != nil {
				err = Set(file, key, string(text))
			}
			t.Setenv("WAKEBOOK_CONFIG", file)
			got, fault := Load("", "guard", "")
			written, _ := Written(file)
			if listed, _ := written["guard.allowExact"].([]string); err != nil || fault != nil || !reflect.DeepEqual(got, want) || !slices.Equal(listed, want.Guard.AllowExact) {
				t.Fatalf("%s after %s=%q: %v, %v\n got %+v\nwant %+v", name, key, value, err, fault, got.Guard, want.Guard)
			}
		}
	}
}

// However a file is laid out, a change that is saved is read back, and changes no other setting.
func FuzzSetChangesOneKey(f *testing.F) {
	for _, seed := range []string{
		"guard:\n  allowExact:\n  - a # b\n\n# c\npoints: {keepDays: 2}\n", "guard: {\n  strict: true,\n}\n...\n", "guard:\r  strict: true\r",
		"  guard:\n     mode: &m ask\n     toolNames: [*m]\n", "guard:\n  ? allowExact\n  : >+\n    a\n\n", "strict: true",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file := fileWith(t, "config.yaml", text)
		want, fault := Load(file, "guard", "")
		if Set(file, "guard.allowExact", "[a, c]") != nil || fault != nil {
			return
		}
		got, fault := Load(file, "guard", "")
		if want.Guard.AllowExact, want.Notices = []string{"a", "c"}, got.Notices; fault != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q now gives %+v: %v", text, got, fault)
		}
	})
}
