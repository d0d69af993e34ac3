package setup

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wakebook/commands/workspace"
)

// claudePlugins returns the folders of the plugins that are on in the workspace. The settings go from the weakest to the strongest.
func claudePlugins(m Machine, settings []hookFile) (dirs []string) {
	on := map[string]bool{}
	for _, file := range settings {
		for _, plugin := range file.text.root().at("enabledPlugins").items() {
			on[plugin.key] = plugin.Bool()
		}
	}
	installed := new(Inspection).jsonFile(filepath.Join(claudeHome(m), "plugins", "installed_plugins.json"), Note)
	for _, plugin := range installed.text.root().at("plugins").items() {
		for _, install := range plugin.items() {
			project, dir := install.at("projectPath").Str, install.at("installPath").Str
			if on[plugin.key] && dir != "" && (project == "" || workspace.Within(workspace.Resolve(project), m.Workspace)) {
				dirs = append(dirs, dir)
				break
			}
		}
	}
	return dirs
}

// codexPlugins returns the folders of the plugins that are on, each in the version that was installed last.
func codexPlugins(m Machine, layers []codexLayer) (dirs []string) {
	on := map[string]bool{}
	for _, layer := range layers {
		for id, plugin := range layer.Plugins {
			on[id] = plugin.Enabled == nil || *plugin.Enabled
		}
	}
	for _, id := range slices.Sorted(maps.Keys(on)) {
		name, marketplace, _ := strings.Cut(id, "@")
		newest, at := "", time.Time{}
		for _, dir := range filesIn(filepath.Join(codexFile(m, "plugins"), "cache", marketplace, name), 0, "") {
			if info, err := os.Stat(dir); err == nil && info.IsDir() && info.ModTime().After(at) {
				newest, at = dir, info.ModTime()
			}
		}
		if on[id] && newest != "" {
			dirs = append(dirs, newest)
		}
	}
	return dirs
}

// pluginHooks returns the hooks in the plugins' usual file, and those that their manifests name or hold.
// A file that cannot be read is its plugin's trouble, and gives no finding.
func pluginHooks(dirs []string) (files []hookFile) {
	add := func(file hookFile) {
		if file.plugin = true; !slices.ContainsFunc(files, func(f hookFile) bool { return f.path == file.path }) {
			files = append(files, file)
		}
	}
	var quiet Inspection
	for _, dir := range dirs {
		add(quiet.jsonFile(filepath.Join(dir, "hooks", "hooks.json"), Note))
		for _, folder := range []string{".claude-plugin", ".codex-plugin"} {
			manifest := quiet.jsonFile(filepath.Join(dir, folder, "plugin.json"), Note)
			switch hooks := manifest.text.root().at("hooks"); {
			case hooks.at("hooks").IsObject():
				add(hookFile{path: manifest.path, text: jsonText(hooks.Raw)})
			case hooks.IsObject():
				add(manifest)
			default:
				for _, name := range texts(hooks.Result) {
					if filepath.IsLocal(name) {
						add(quiet.jsonFile(filepath.Join(dir, name), Note))
					}
				}
			}
		}
	}
	return files
}
