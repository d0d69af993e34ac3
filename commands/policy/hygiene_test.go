package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestHygieneProfileBelongsToHygieneWhoeverReadsIt(t *testing.T) {
	file := write(t, t.TempDir(), "c", `{"enabled": false, "managedRoots": [".\\out\\tmp\\"], "protectedExtensions": ["*.DAT"],
		"valuePolicy": {"allowDelete": true, "organization": {"root": "index"}}}`)
	want := Default()
	h := &want.Hygiene
	h.Enabled, h.ManagedRoots, h.ProtectedExtensions, h.Value.AllowDelete, h.Value.Organization.Root = false, []string{"out/tmp"}, []string{".dat"}, true, "index"
	for _, feature := range []string{"hygiene", "guard"} {
		if got, err := Load(file, feature, ""); err != nil || !reflect.DeepEqual(got, want) || got.Hygiene.Catalog() != "index" {
			t.Errorf("for %s: %v: %+v", feature, err, got)
		}
	}
}

func TestHygieneMistakesSwitchNothingOn(t *testing.T) {
	for line, message := range map[string]string{
		"autoScann: true":                                     `did you mean "autoScan"`,
		"minAgeHours: -1":                                     "minAgeHours: want a number",
		"maxScanFiles: 0":                                     "maxScanFiles: want a whole number",
		"catalogRoot: /var":                                   "leads out of the workspace",
		"valuePolicy: {allowDelet: true}":                     `unknown key "allowDelet" in valuePolicy`,
		"valuePolicy: {deleteThreshold: 90}":                  "want deleteThreshold",
		"valuePolicy: {defaultAction: purge}":                 "want retain, archive",
		"valuePolicy: {organization: {namingTemplate: ../x}}": "want a file name",
	} {
		got, err := Load(write(t, t.TempDir(), "c", "autonomousMode: true\n"+line), "hygiene", "")
		if err == nil || !strings.Contains(err.Error(), message) || got.Hygiene.AutonomousMode {
			t.Errorf("%s: %v, autonomousMode %v", line, err, got.Hygiene.AutonomousMode)
		}
	}
}

func TestAWorkspaceFileOnlyDescribesValue(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, WorkspaceFile, `hygiene: {autonomousMode: true, autoArchive: true, archiveRoot: /x, minAgeHours: 0, protectedNames: [a],
  valuePolicy: {allowDelete: true, discardNames: [b], organization: {moveFiles: true}}}`)
	want := defaultHygiene()
	want.ProtectedNames, want.Value.WorkspaceDiscard.Names = []string{"a"}, []string{"b"}
	if got, err := Load(write(t, t.TempDir(), "c", ""), "hygiene", dir); err == nil || !reflect.DeepEqual(got.Hygiene, want) {
		t.Errorf("%v: %+v", err, got.Hygiene)
	}
}

func TestHygieneProfilesLoadWhole(t *testing.T) {
	unattended := defaultHygiene()
	unattended.AutonomousMode, unattended.ManagedRoots = true, []string{"work", "out/stage"}
	unattended.Value.AllowDelete, unattended.Value.Organization.MoveFiles, unattended.Value.Organization.Root = true, true, "index"

	home, err := os.UserHomeDir()
	if err != nil {
		t.Skip(err)
	}
	reviewed := defaultHygiene()
	reviewed.CatalogRoot, reviewed.ManagedRoots, reviewed.ArchiveRoot = "index", []string{"work"}, filepath.Join(home, ".attic", "hygiene")
	reviewed.MinAgeHours, reviewed.MaxArchiveFiles, reviewed.MaxArchiveBytes = 6, 5, 4096
	reviewed.Value.Retain.Patterns, reviewed.Value.Discard.Patterns = []string{"out/final/**"}, []string{"work/**"}
	reviewed.Value.Organization = Organization{
		Root: "index", RetainDirectory: "keep", ArchiveDirectory: "shelf", ReviewDirectory: "ask", DeleteDirectory: "bin", NamingTemplate: "{stem}-{date}{ext}",
	}

	for text, want := range map[string]Hygiene{
		`{"autonomousMode": true, "autoScan": true, "managedRoots": ["work", "out/stage"],
		  "valuePolicy": {"allowDelete": true, "organization": {"root": "index", "moveFiles": true, "fileRoot": ""}}}`: unattended,
		`{"catalogEnabled": true, "catalogRoot": "index", "managedRoots": ["work"], "minAgeHours": 6, "maxArchiveFiles": 5, "maxArchiveBytes": 4096,
		  "autoScan": true, "autoArchive": false, "autonomousMode": false, "archiveRoot": "~/.attic/hygiene",
		  "valuePolicy": {"retainPatterns": ["out/final/**"], "discardPatterns": ["work/**"], "defaultAction": "review", "allowDelete": false,
		    "organization": {"root": "index", "retainDirectory": "keep", "archiveDirectory": "shelf", "reviewDirectory": "ask", "deleteDirectory": "bin",
		      "namingTemplate": "{stem}-{date}{ext}", "moveFiles": false, "fileRoot": ""}}}`: reviewed,
	} {
		if got, err := Load(write(t, t.TempDir(), "profile.json", text), "hygiene", ""); err != nil || !reflect.DeepEqual(got.Hygiene, want) {
			t.Errorf("%v:\n%+v, want\n%+v", err, got.Hygiene, want)
		}
	}
}
