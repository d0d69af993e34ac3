package guard

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"wakebook/commands/effects"
	"wakebook/events"
)

// exposes is the uses that put content where the agent, or anyone else, can get at it.
const exposes = effects.Shown | effects.Stored | effects.Sent

// isCredential reports whether a path is, or lies in, a place for credentials.
func (j *judge) isCredential(path string) bool {
	if j.sensitive == nil {
		// The store holds the signing key, and every credential that a point has captured.
		j.sensitive = append([]string{}, j.spellings(j.settings.SensitivePaths...)...)
		if j.place.Store != "" {
			j.sensitive = append(j.sensitive, j.env.Abs("", j.place.Store))
		}
	}
	if j.within(j.sensitive, path) {
		return true
	}
	if hasKey := j.contentTest(path); hasKey != nil {
		data, ok := j.content(path)
		return !ok || hasKey(data)
	}
	return events.CredentialPath(j.slashed(path))
}

// contentTest returns what decides for a file that more often holds only settings, and nil for one whose name decides.
func (j *judge) contentTest(path string) func([]byte) bool {
	switch name := j.env.Base(path); {
	case strings.HasPrefix(name, ".claude.json"):
		return hostStateHasKey
	case name == ".npmrc" && !j.env.Same(j.env.Parent(path), j.env.Home):
		return npmrcHasKey
	}
	return nil
}

// isAbsent reports whether there is no such file, and the call is not seen to put one there.
func (j *judge) isAbsent(path string) bool {
	if j.env.Disk == nil || j.changed {
		return false
	}
	_, err := j.env.Disk.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func npmrcHasKey(data []byte) bool {
	return bytes.Contains(data, []byte("_auth")) || bytes.Contains(data, []byte("_password")) || bytes.Contains(data, []byte("@"))
}

// hostStateHasKey reports whether Claude Code's state file, or a copy of it, holds an API key or an MCP server's token.
// Many hold neither, and are read to mend a server's entry.
func hostStateHasKey(data []byte) bool {
	state := gjson.ParseBytes(data)
	for _, servers := range append(state.Get("projects.@values.#.mcpServers").Array(), state.Get("mcpServers")) {
		if events.Redact(servers.Raw) != servers.Raw {
			return true
		}
	}
	return state.Get("primaryApiKey").Str != ""
}

// aimsAtCredentials reports whether a path with wildcards or holes is spelt to find credentials.
func (j *judge) aimsAtCredentials(p effects.Path) bool {
	sample := strings.ReplaceAll(strings.ReplaceAll(p.Abs, "?", "x"), effects.Hole, "x")
	for _, filler := range []string{"", "x"} {
		if j.isCredential(strings.ReplaceAll(sample, "*", filler)) {
			return true
		}
	}
	dir, name := j.env.Parent(p.Abs), j.env.Base(p.Abs)
	if !p.Glob || j.env.Disk != nil || strings.Contains(name, effects.Hole) {
		return false
	}
	// With no disk, a wildcard that spells part of a usual name is taken to find it.
	spelt := strings.HasPrefix(name, ".") || len(strings.Trim(name, "*?.")) > 1
	for usual := range strings.SplitSeq(".env .env.local .netrc .git-credentials id_rsa id_ed25519", " ") {
		if spelt && j.env.MatchName(p, name, usual) {
			return true
		}
	}
	for usual := range strings.SplitSeq(".ssh .aws", " ") {
		if folder := j.env.Base(dir); strings.HasPrefix(folder, ".") && j.env.MatchName(p, folder, usual) && j.isCredential(j.env.Join(usual, name)) {
			return true
		}
	}
	return false
}

// listing judges a glob under the strict setting. It shows only names, so otherwise it always passes.
func (j *judge) listing() {
	p := effects.Path{Abs: j.env.Abs(j.env.Abs(j.env.Dir, cmp.Or(j.call.Path, ".")), cmp.Or(j.call.Pattern, "*")), Glob: true}
	if j.aimsAtCredentials(p) {
		j.find(secretSearch, "%s would look for credential files, as %s, which the strict setting stops", quote(j.call.Tool), j.show(p.Abs))
	}
}

// read judges reading a file, or searching or packing a folder.
func (j *judge) read(e *effects.Effect) {
	if e.Use != 0 && e.Use&exposes == 0 {
		return
	}
	p := e.Path
	switch {
	case !j.settings.GuardSensitiveData:
		j.readsToken(e)
	case p.Wild(p.Abs):
		if j.aimsAtCredentials(p) {
			j.expose(e, p.Abs)
		} else if p.Known() {
			j.search(e)
		}
	case j.contentTest(p.Abs) != nil && j.isAbsent(p.Abs):
	case j.isCredential(p.Abs):
		j.expose(e, p.Abs)
	case j.settings.GuardExistingLinks && j.real(p.Abs) != p.Abs && j.isCredential(j.real(p.Abs)):
		j.expose(e, j.real(p.Abs))
	case e.Recursive:
		j.search(e)
	}
}

// expose records what becomes of the credentials at path.
func (j *judge) expose(e *effects.Effect, path string) {
	by, file := quote(e.By), j.show(path)
	switch {
	case e.Use&effects.Sent != 0:
		j.find(secretNetwork, "the credentials in %s would be sent to another machine", file)
	case e.Use&effects.Shown != 0 && (e.Match != "" || j.call.Kind == effects.Grep):
		j.find(secretSearch, "%s would print from %s, which holds credentials; list only the names of files that match, or count the matches", by, file)
	case e.Use&effects.Shown != 0:
		j.find(secretRead, "%s would show %s, which holds credentials%s", by, file, j.narrower(path))
	case e.Use&effects.Stored != 0:
		if stray, ok := j.strayCopy(e); ok {
			j.find(secretCopy, "%s would copy the credentials in %s to %s, where they are not guarded", by, file, j.show(stray))
		} else if !j.isProjects(path) {
			j.find(secretCopy, "%s would copy the credentials in %s, which are not this workspace's", by, file)
		}
	case !j.isProjects(path):
		j.find(secretRead, "%s would read %s, which holds credentials that are not this workspace's", by, file)
	}
}

// narrower suggests how to learn what a settings file sets without its values.
func (j *judge) narrower(path string) string {
	if !strings.Contains(j.env.Base(path), ".env") {
		return ""
	}
	if j.call.Kind == effects.PowerShell || j.call.Kind == effects.Cmd {
		return "; programs may load it, and its template may be read"
	}
	return "; `cut -d= -f1 " + j.show(path) + "` lists the names without the values"
}

// isProjects reports whether a path is in a root, or was put in a temp folder.
func (j *judge) isProjects(path string) bool {
	z, _ := j.zoneOf(j.resolved(effects.Path{Abs: path}, false))
	return z == rooted || z == unknown || z == free && !j.within(j.sensitive, path)
}

// strayCopy returns a file that content is stored in and that is not itself a guarded file of the workspace.
func (j *judge) strayCopy(e *effects.Effect) (string, bool) {
	i := slices.IndexFunc(e.Copies, func(to effects.Path) bool {
		z, _ := j.zoneOf(j.resolved(to, true))
		source, _ := j.zoneOf(e.Path)
		return z != rooted && z != source || !events.CredentialPath(j.slashed(strings.ReplaceAll(to.Abs, "*", ""))) && !j.within(j.sensitive, to.Abs)
	})
	if i < 0 {
		return "", false
	}
	return e.Copies[i].Abs, true
}

// variable judges reading a secret variable, or the whole environment.
func (j *judge) variable(e *effects.Effect) {
	if !j.settings.GuardSensitiveData || e.Use&exposes == 0 {
		return
	}
	rule, what, advice := secretEnv, quote(e.Name), "test whether it is set instead"
	if e.Name == "*" {
		rule, what, advice = wholeEnv, "the whole environment, with any secrets in it,", "name the variables that are needed"
	}
	switch stray, strays := j.strayCopy(e); {
	case e.Use&effects.Sent != 0:
		j.find(secretNetwork, "%s would be sent to another machine", what)
	case e.Use&effects.Shown != 0:
		j.find(rule, "%s would be printed; %s", what, advice)
	case strays:
		j.find(rule, "%s would be saved in %s, where it is not guarded", what, j.show(stray))
	}
}
