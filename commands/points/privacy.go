package points

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/commands/workspace/gitfiles"
	"wakebook/events"
	"wakebook/projections/listing"
	"wakebook/replay"
)

// privacy is what one diff must not show. Points hold credentials and git-ignored files only to restore them.
type privacy struct {
	root  string
	named []string
	repo  *gitfiles.Repo

	loosened    bool                 // an ignore rule has been removed, so today's rules say too little
	hidden      map[events.Hash]bool // content that is in an ignored file on either side
	secretLines map[string]bool
}

func newPrivacy(d Diff, found []replay.Difference, contents replay.Contents) *privacy {
	p := &privacy{root: d.Root, named: d.Paths, repo: gitfiles.Open(cmp.Or(workspace.GitRoot(d.Root), d.Root)), secretLines: map[string]bool{}}
	lines := func(name string, s *events.State) []string {
		if s.Kind != events.File || !s.Held() || s.Size > 1<<20 {
			return nil
		}
		text, _ := contents.Load(name, s) // what cannot be read cannot be shown either
		return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	}
	for i := range found {
		f := &found[i]
		if path.Base(f.Path) == ".gitignore" {
			kept := lines(f.Path, &f.To)
			p.loosened = p.loosened || slices.ContainsFunc(lines(f.Path, &f.From), func(rule string) bool { return !slices.Contains(kept, rule) })
		}
		if f.From.Secret || f.To.Secret {
			for _, line := range append(lines(f.Path, &f.From), lines(f.Path, &f.To)...) {
				if events.Redact(line) != line {
					p.secretLines[strings.TrimSpace(line)] = true
				}
			}
		}
	}
	hidden := map[events.Hash]bool{}
	for i := range found {
		if f := &found[i]; f.From.Size > 0 && p.ignored(f) {
			hidden[f.From.Hash] = true
		}
	}
	p.hidden = hidden
	return p
}

// ignored reports whether a difference would show ignored content that the person has not
// named. Naming a folder names what is in it only if git ignores that folder.
func (p *privacy) ignored(f *replay.Difference) bool {
	ignores := func(name string, folder, doubt bool) bool {
		abs := workspace.Abs(p.root, name)
		return name != listing.Root && (doubt || p.repo.Ignored(abs, folder)) && !p.repo.Tracks(abs)
	}
	return (p.hidden[f.To.Hash] || ignores(f.Path, false, p.loosened && f.From.Kind != "")) && !slices.ContainsFunc(p.named, func(name string) bool {
		return name == f.Path || listing.Under(f.Path, name) && ignores(name, true, false)
	})
}

// quotesSecret reports whether a patch has a secret line of one of the diff's credential files.
func (p *privacy) quotesSecret(patch string) bool {
	for line := range strings.Lines(patch) {
		if len(p.secretLines) == 0 || p.secretLines[strings.TrimSpace(line[1:])] {
			return len(p.secretLines) > 0
		}
	}
	return false
}
