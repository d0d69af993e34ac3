package hosttest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSecretsReachNoEvent(t *testing.T) {
	t.Run("with previews", func(t *testing.T) { plantSecrets(t, false) })
	t.Run("with whole commands", func(t *testing.T) { plantSecrets(t, true) })
}

func plantSecrets(t *testing.T, wholeCommands bool) {
	// They read like plain words, so that none is hidden merely for its look.
	const (
		inPrompt      = "walnut-in-the-prompt"
		inFlag        = "walnut-in-a-flag"
		inURL         = "walnut-in-a-url"
		inDocument    = "walnut-in-a-document"
		inWrite       = "walnut-in-a-write"
		inOutput      = "walnut-in-the-output"
		inEnvironment = "walnut-in-the-environment"
		harmless      = "chestnut-in-the-open"
	)
	r := newRig(t)
	r.write(r.config, toJSON(object{"guard": object{"mode": "report", "auditIncludeCommand": wholeCommands}}), 0o600)
	document := inDocument
	if wholeCommands { // the body is then kept, and redacted like the rest
		document = "password: " + inDocument
	}
	r.write(r.path("report.txt"), inOutput+"\n", 0o644)
	r.env = append(r.env, "DEPLOY_TOKEN="+inEnvironment)
	prompt := "deploy with " + inPrompt
	s := r.claude(prompt, script{prompt: {
		bash("toolu_flag", "true "+harmless+" --password "+inFlag+" postgres://me:"+inURL+"@db/shop"),
		bash("toolu_document", "cat > kept.txt <<END\n"+document+"\nEND"),
		{"toolu_write", "Write", object{"file_path": r.path("written.txt"), "content": inWrite}},
		{"toolu_read", "Read", object{"file_path": r.path("report.txt")}},
		bash("toolu_fail", "cat report.txt; exit 3"),
		bash("toolu_print", "printenv DEPLOY_TOKEN"),
		bash("toolu_literal", "true "+inEnvironment+" "+madeUpKey),
	}})
	if !strings.Contains(s.result("toolu_read", false), inOutput) || !strings.Contains(s.result("toolu_fail", true), inOutput) ||
		!strings.Contains(s.result("toolu_print", false), inEnvironment) {
		t.Fatalf("the secrets were not in the tools' output: %+v", s.results)
	}
	events := r.log()
	for id := range s.results {
		events.find(t, "call.judged", id)
	}

	var raw strings.Builder
	must(t, filepath.WalkDir(filepath.Join(r.store, "journal"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		raw.Write(content)
		return err
	}))
	for place, text := range map[string]string{"the export": r.wakebook("export", "--format", "jsonl"), "the journal's files": raw.String()} {
		if !strings.Contains(text, harmless) {
			t.Errorf("commands cannot be read in %s, so searching there proves nothing", place)
		}
		for _, secret := range []string{inPrompt, inFlag, inURL, inDocument, inWrite, inOutput, inEnvironment, madeUpKey} {
			if strings.Contains(text, secret) {
				t.Errorf("%s is in %s", secret, place)
			}
		}
	}
}
