package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"wakebook/receipts/dsh"
)

// dshTested is the version of the host that the bundle is tested with.
const dshTested = "0.1.0-rc.8"

// A dshRow is a plugin of one profile, after all patches.
type dshRow struct {
	dshPatch
	file   string // the patch file that last spoke of it
	folder string // where its code is, if it is a copy of our bundle
}

type dshInspector struct {
	Inspection
	m    Machine
	home string
}

// Inspect implements Host.
func (DSH) Inspect(m Machine) Inspection {
	d := &dshInspector{m: m, home: dshHome(m)}
	d.Credentials = []string{filepath.Join(d.home, ".credentials.yaml"), filepath.Join(d.home, ".env")}
	profiles := slices.DeleteFunc(dshNames(d.home, "profiles"), func(name string) bool {
		return !exists(filepath.Join(d.home, "profiles", name, "package.json"))
	})
	// The host makes these two when they are first used.
	profiles = append(profiles, "headless", "web")
	slices.Sort(profiles)
	var bare []string
	for _, profile := range slices.Compact(profiles) {
		if !d.profile(profile) {
			bare = append(bare, profile)
		}
	}
	switch {
	case !d.Registered:
		d.note(Problem, "hooks", initFix(DSH{}.Name()), "the bundle is not installed in %s", d.home)
	case len(bare) > 0:
		d.note(Problem, "profiles", initFix(DSH{}.Name())+", which covers every profile", "these profiles do not load the bundle: %s", strings.Join(bare, ", "))
	case !slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.Level == Problem }):
		d.note(OK, "hooks", "", "every profile loads the bundle")
	}
	d.limits()
	d.logs()
	return d.Inspection
}

// dshNames lists a folder, which need not exist.
func dshNames(path ...string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(path...))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// profile checks one profile, and reports whether it has a row for the bundle.
func (d *dshInspector) profile(name string) bool {
	dir := filepath.Join(d.home, "profiles", name)
	rows := d.packaged(name, dir)
	for _, file := range []string{filepath.Join(dir, dshPatchFile), filepath.Join(d.home, dshPatchFile)} {
		rows = d.layer(rows, file)
	}
	var ours, active []dshRow
	for _, row := range rows {
		off := row.Disabled.Kind != 0 && !slices.Contains([]string{"false", "null", "~", ""}, strings.ToLower(row.Disabled.Value))
		if row.folder != "" {
			ours = append(ours, row)
		}
		switch {
		case off:
		case row.folder != "":
			active = append(active, row)
		default:
			d.bridge(row)
		}
	}
	if len(ours) > 0 && len(active) == 0 {
		d.note(Problem, "disabled", `remove "disabled" from the row `+ours[0].ID+" in that file", "%s switches the bundle off", ours[0].file)
	}
	if len(active) > 1 {
		d.note(Warning, "duplicates", fmt.Sprintf(`run "dsh plugin --profile %s remove %s", or remove the extra row`, name, dsh.Package),
			"the profile %s loads the bundle %d times, and only the first copy works", name, len(active))
	}
	for _, row := range active {
		d.code(row)
	}
	d.Registered = d.Registered || len(ours) > 0
	return len(ours) > 0
}

// packaged returns the row that "dsh plugin add" gives a profile.
func (d *dshInspector) packaged(name, dir string) []dshRow {
	path := filepath.Join(dir, "package.json")
	manifest, _ := os.ReadFile(path) // a profile that is not made yet has no bundles
	bundles := texts(gjson.GetBytes(manifest, "dsh.profile.bundles"))
	for _, old := range []string{"dsh-windows-workspace-guard", "dsh-workspace-hygiene", "dsh-conversation-archive", "dsh-instruction-audit"} {
		if slices.Contains(bundles, old) {
			d.note(Warning, "plugins", fmt.Sprintf(`restore any files that it keeps, copy its config to wakebook's settings, and run "dsh plugin --profile %s remove %s"`, name, old),
				"the profile %s also loads %s, whose work wakebook does", name, old)
		}
	}
	if slices.Contains(bundles, dsh.Package) {
		return []dshRow{{dshPatch{ID: "wakebook-bundle", Name: dsh.Package}, path, filepath.Join(dir, "node_modules", dsh.Package)}}
	}
	if gjson.GetBytes(manifest, "dependencies."+dsh.Package).Exists() {
		d.note(Warning, "profiles", fmt.Sprintf(`run "dsh plugin --profile %s install", or remove the package`, name),
			"%s has the package %s, but not in dsh.profile.bundles, so that copy is never loaded", path, dsh.Package)
	}
	return nil
}

// layer applies a patch file to rows, as the host does.
func (d *dshInspector) layer(rows []dshRow, file string) []dshRow {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return rows
	}
	patches, list, failure := dshParse(text)
	if err = cmp.Or(err, failure); err == nil && list == nil {
		err = errors.New("it is empty, where [] is needed")
	}
	if err != nil {
		d.note(Problem, "settings", "mend the file", "the host cannot boot with %s: %v", file, err)
		return rows
	}
	for _, patch := range patches {
		for _, row := range patch.Insert {
			rows = append(rows, dshRow{row, file, dshCodeFolder(row)})
		}
		for i := range rows {
			row := &rows[i]
			if patch.Insert != nil || patch.ID != row.ID || patch.Name != "" && patch.Name != row.Name {
				continue
			}
			if patch.Disabled.Kind != 0 {
				row.Disabled, row.file = patch.Disabled, file
			}
			if patch.Config.Kind != 0 {
				row.Config = patch.Config // whole, not merged
			}
		}
	}
	return rows
}

// dshCodeFolder returns the folder of an inserted row's module if the row is ours, or "".
func dshCodeFolder(row dshPatch) string {
	if row.ID != dshRowID || !row.isBundle() {
		return ""
	}
	path := row.Name
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" {
		if path = u.Path; filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
			path = path[1:]
		}
	}
	return filepath.Dir(filepath.FromSlash(path))
}

// code checks a copy of the bundle, and notes the program that it runs.
func (d *dshInspector) code(row dshRow) {
	fix := initFix(DSH{}.Name())
	if row.Name == dsh.Package {
		fix = `run "wakebook dsh-bundle FILE.tgz", and add that file with "dsh plugin add"`
	}
	files, _ := dsh.Bundle("") // they are in this program
	program, stale := "wakebook", false
	for _, want := range files {
		path := filepath.Join(row.folder, want.Name)
		switch got, err := os.ReadFile(path); {
		case want.Name == dsh.BinaryFile:
			_ = json.Unmarshal(got, &program) // the bundle then looks on PATH
		case err != nil && want.Name != dshPatchFile && want.Name != "types.js":
			d.note(Problem, "bundle", fix, "%s is missing or unreadable, so the host does not boot or, in later versions, boots without the bundle", path)
			return
		case !bytes.Equal(got, want.Content):
			stale = true
		}
	}
	if stale {
		d.note(Warning, "bundle", fix, "the bundle in %s has been changed, or is from another version of wakebook", row.folder)
	}
	var config struct{ Binary string }
	if row.Config.Decode(&config) == nil && config.Binary != "" {
		program = config.Binary
	}
	if path, err := exec.LookPath(program); err == nil {
		program = path
	}
	d.runs(program)
}

// bridge warns of a row that reaches wakebook by way of another host's protocol.
func (d *dshInspector) bridge(row dshRow) {
	fix := "rely on the bundle, and take wakebook out of what the row " + row.ID + " in " + row.file + " runs"
	config, _ := yaml.Marshal(&row.Config) // it has just been parsed
	var hooks struct {
		Path string `yaml:"configPath"`
	}
	if strings.Contains(row.Name, "dsh-hooks-") && row.Config.Decode(&hooks) == nil {
		if text, _ := os.ReadFile(strings.Replace(hooks.Path, "~", d.m.Home, 1)); bytes.Contains(text, []byte("wakebook")) {
			d.note(Warning, "bridges", fix, "%s runs wakebook's hooks for another host: there they cannot write the journal or read this host's tools", row.Name)
		}
	} else if strings.HasSuffix(row.Name, "dsh-mcp-client") && bytes.Contains(config, []byte("wakebook")) {
		d.note(Warning, "bridges", fix, "wakebook is an MCP server here, which sees no calls and is not told the session's workspace")
	}
}

// limits notes what the host's version and environment mean for the guard.
func (d *dshInspector) limits() {
	manifest, _ := os.ReadFile(filepath.Join(d.home, "profiles", "node_modules", "@deepseek-ai", "dsh-base", "package.json")) // a link that the host keeps
	if version := gjson.GetBytes(manifest, "version").Str; version != "" && version != dshTested {
		d.note(Note, "version", "", "the bundle is tested with DeepSeek Harness %s, and this is %.40s", dshTested, version)
	}
	if d.m.Getenv("DSH_PERMISSION_MODE") == "danger-full-access" {
		d.note(Note, "approvals", "", `with DSH_PERMISSION_MODE=danger-full-access the host asks nobody, so a call that the guard asks about waits for "wakebook guard approve"`)
	}
	for _, variable := range []string{"DCA_HARNESS_ROOT", "DSH_HARNESS_ROOT"} {
		if d.m.Getenv(variable) != "" {
			d.note(Note, "plugins", "", "%s has no effect: wakebook keeps everything in one store, which WAKEBOOK_HOME moves", variable)
		}
	}
	if mode := d.m.Getenv("DSH_TOOLS_MODE"); mode != "" && mode != "native" {
		d.note(Note, "tools", "", "run_code can use Node's file API directly: restore points cover the workspace, but the guard sees only literal paths in the code")
	}
}

// logs lists the sessions that a person started. A subagent's folder has no prefix.
func (d *dshInspector) logs() {
	for _, project := range dshNames(d.home, "sessions") {
		for _, session := range dshNames(d.home, "sessions", project) {
			dir := filepath.Join(d.home, "sessions", project, session)
			// The latest generation, session.vN.jsonl, sorts last.
			for _, name := range slices.Backward(dshNames(dir)) {
				if strings.HasPrefix(session, "session-") && strings.HasPrefix(name, "session.") && strings.HasSuffix(strings.TrimSuffix(name, ".zstd"), ".jsonl") {
					d.Logs = append(d.Logs, Log{Session: session, Path: filepath.Join(dir, name)})
					break
				}
			}
		}
	}
}
