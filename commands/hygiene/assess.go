package hygiene

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"wakebook/events"
)

// Value classes.
const (
	Protected    = "protected"
	Valuable     = "valuable"
	Intermediate = "intermediate"
	Disposable   = "disposable"
	Uncertain    = "uncertain"
)

// neutral is the score of a file of which nothing is known. Scores run from 0 to 100.
const neutral = 50

// The signals whose reasons are always the same.
var (
	litterName    = &signal{"litter-name", -20, "it has a conventional litter name"}
	scratchFolder = &signal{"scratch-folder", -20, "it is in a scratch folder"}
	copyName      = &signal{"copy-name", -10, "it is named as a second copy"}
	draftName     = &signal{"draft-name", -5, "it is named as a draft or an attempt"}
	deliverable   = &signal{"deliverable", 25, "it is in a folder for finished work"}
	neverRead     = &signal{"never-read", -10, "no later call named it for reading"}
	readLater     = &signal{"read-later", 5, "a later call read it"}
	personEdited  = &signal{"person-edited", 40, "its content was changed outside any agent's call"}
	madeOutside   = &signal{"made-outside", 0, "it was made outside any agent's call"}
	ambiguous     = &signal{"ambiguous-change", 0, "a change to it may have been a person's"}
	tooYoung      = &signal{"too-young", 0, "it is younger than minAgeHours"}
	unmanaged     = &signal{"outside-managed-roots", 0, "it is outside managedRoots, so no plan takes it"}
)

// The IDs of the others.
const (
	agentMade     = "agent-made"
	duplicate     = "duplicate"
	referenced    = "referenced"
	retainRule    = "retain-rule"
	discardRule   = "discard-rule"
	workspaceRule = "workspace-discard-rule"
)

func (it *item) add(when bool, s *signal) {
	if when {
		it.signals = append(it.signals, s)
	}
}

func (it *item) has(ids ...string) bool {
	return slices.ContainsFunc(it.signals, func(s *signal) bool { return slices.Contains(ids, s.id) })
}

// namedAsLitter reports whether the file's name or folder marks it as litter.
func (it *item) namedAsLitter() bool { return it.has(litterName.id, scratchFolder.id) }

// begin gathers the signals that need no file to be read.
func (s *survey) begin(d *folder, f *file) *item {
	it := &item{Artifact: events.Artifact{Path: join(d.path, f.name), Size: f.size, Mtime: f.mtime}, in: d, file: f}
	if f.why != nil {
		return it
	}
	for _, rule := range [...]struct {
		id, what string
		patterns *patterns
	}{{retainRule, "retain", &s.retain}, {discardRule, "discard", &s.discard}, {workspaceRule, "workspace's discard", &s.hinted}} {
		if written := rule.patterns.match(it.Path); written != "" {
			it.add(true, &signal{id: rule.id, reason: fmt.Sprintf("the %s rule %.100q matches it", rule.what, written)})
		}
	}
	name := strings.ToLower(f.name)
	litter := litterKind(name) != ""
	it.add(litter, litterName)
	it.add(d.scratch && !litter, scratchFolder)
	it.add(isCopy(name), copyName)
	it.add(!it.namedAsLitter() && !isCopy(name) && isDraft(name), draftName)
	it.Candidate = !it.has(retainRule) && len(it.signals) > 0
	it.add(d.delivery && !d.scratch, deliverable)
	if known := s.history[it.Path]; known != nil {
		made := known.Session != ""
		if made {
			it.add(true, &signal{agentMade, -10, "an agent made it with " + cmp.Or(known.Tool, "a command")})
		}
		it.add(made && !known.Read, neverRead)
		it.add(known.Read, readLater)
		it.add(known.Ambiguous, ambiguous)
		it.add(known.Edited, personEdited)
		it.listed = made
		if !made && !known.Ambiguous && !known.Edited && it.Candidate {
			it.add(true, madeOutside)
		}
	}
	it.listed = it.listed || it.Candidate || it.has(retainRule, deliverable.id)
	it.add(s.MinAgeHours > 0 && s.now.Sub(time.Unix(0, f.mtime)).Hours() < s.MinAgeHours, tooYoung)
	it.add(!s.manages(it.Path), unmanaged)
	it.Eligible = !it.has(tooYoung.id, unmanaged.id)
	return it
}

// conclude turns an item's signals into its assessment: protections first, then rules, then the score.
func (s *survey) conclude(it *item) {
	if why := it.file.why; why != nil {
		it.signals, it.Candidate, it.Eligible, it.listed = []*signal{why}, false, false, false
	}
	it.Score = neutral
	for _, signal := range it.signals {
		it.Score += signal.weight
		it.Signals, it.Reasons = append(it.Signals, signal.id), append(it.Reasons, signal.reason)
	}
	it.Score = min(max(it.Score, 0), 100)
	switch {
	case it.file.why != nil:
		it.Class, it.Recommendation, it.Score, it.Rule = Protected, events.ActionRetain, 100, it.file.why.id
	case !s.Value.Enabled:
		it.Class, it.Recommendation, it.Rule = Uncertain, events.ActionReview, "value-policy-off"
		it.Reasons = append(it.Reasons, "valuePolicy.enabled is false, so a person decides")
	case it.has(retainRule):
		it.Class, it.Recommendation, it.Score, it.Rule = Valuable, events.ActionRetain, 100, retainRule
	case it.has(discardRule):
		it.Class, it.Recommendation, it.Score, it.Rule = Disposable, events.ActionDelete, 0, discardRule
	case it.has(workspaceRule):
		it.Class, it.Recommendation, it.Score, it.Rule = Intermediate, events.ActionArchive, min(it.Score, int(s.Value.ArchiveThreshold)), workspaceRule
	default:
		s.weigh(it)
	}
	it.Purpose = purpose(it)
	s.suggest(it)
}

// weigh places an item in a score band, as far as the evidence allows.
func (s *survey) weigh(it *item) {
	score, v := float64(it.Score), &s.Value
	if it.Rule = "no-signal"; len(it.signals) == 0 {
		it.Reasons = []string{"nothing marks it as litter or as valuable"}
	} else {
		it.Rule = slices.MaxFunc(it.signals, func(a, b *signal) int { return cmp.Compare(a.weight*a.weight, b.weight*b.weight) }).id
	}
	doubt := slices.IndexFunc(it.signals, func(s *signal) bool {
		return s == tooYoung || s == ambiguous || s == personEdited || s.id == referenced
	})
	litter := doubt < 0 && (it.namedAsLitter() || it.has(copyName.id) && it.has(duplicate))
	proven := it.has(duplicate) || it.has(neverRead.id) // a name alone never earns delete
	switch {
	case score >= v.RetainThreshold:
		it.Class, it.Recommendation = Valuable, events.ActionRetain
	case litter && proven && score <= v.DeleteThreshold:
		it.Class, it.Recommendation = Disposable, events.ActionDelete
	case litter && score <= v.ArchiveThreshold:
		it.Class, it.Recommendation = Intermediate, events.ActionArchive
	case doubt >= 0:
		it.Class, it.Recommendation, it.Rule = Uncertain, events.ActionReview, it.signals[doubt].id
	case v.DefaultAction == events.ActionReview || !it.Candidate && v.DefaultAction != events.ActionRetain:
		it.Class, it.Recommendation = Uncertain, events.ActionReview
	case v.DefaultAction == events.ActionDelete && !proven:
		it.Class, it.Recommendation, it.Rule = Uncertain, events.ActionArchive, "default-action"
	default:
		it.Class, it.Recommendation, it.Rule = Uncertain, v.DefaultAction, "default-action"
	}
}

func purpose(it *item) string {
	name := strings.ToLower(it.file.name)
	switch ext := path.Ext(name); {
	case it.Class == Protected:
		return "Part of the project or its tools"
	case it.has(duplicate):
		return "Copy of another file"
	case litterKind(name) != "":
		return litterKind(name)
	case ext == ".diff" || ext == ".patch":
		return "Patch that was tried or saved"
	case it.has(retainRule, deliverable.id):
		return "Finished work"
	case it.in.scratch:
		return "Scratch work"
	case it.has(draftName.id, copyName.id):
		return "Draft or earlier version"
	case it.has(agentMade):
		return "Output of an agent"
	}
	return "Unknown"
}

// suggest gives an item its place in the catalog, and the name and folder that organizing would give the file.
func (s *survey) suggest(it *item) {
	o := &s.Value.Organization
	group := groupNames(s.Hygiene)[slices.Index(Actions[:], it.Recommendation)]
	it.Group, it.Suggested = s.Catalog()+"/"+group, it.Path
	if it.Class == Protected {
		return
	}
	dir, name := it.in.path, it.file.name
	if o.FileRoot != "" && !strings.HasPrefix(it.Path, o.FileRoot+"/") {
		dir = o.FileRoot + "/" + group
	}
	// A name that has the template's shape already is kept, or each run would add a date.
	const digits = "[0-9][0-9]"
	shape := strings.NewReplacer("{date}", digits+digits+"-"+digits+"-"+digits, "{stem}", "*", "{name}", "*", "{ext}", "*").Replace(o.NamingTemplate)
	if shaped, _ := path.Match(shape, name); !shaped && name[0] != '.' {
		ext, date := path.Ext(name), time.Unix(0, it.Mtime).UTC().Format(time.DateOnly)
		name = strings.NewReplacer("{date}", date, "{stem}", strings.TrimSuffix(name, ext), "{name}", name, "{ext}", ext).Replace(o.NamingTemplate)
	}
	it.Suggested = join(dir, name)
}
