package hygiene

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"wakebook/events"
)

// maxPlanBytes keeps a plan, and the run that repeats it, within one event.
const maxPlanBytes = 700 << 10

// Actions lists what can be decided for a file.
var Actions = [...]string{events.ActionRetain, events.ActionArchive, events.ActionDelete, events.ActionReview}

// Selection says what goes into a plan.
type Selection struct {
	Actions   []string          // the recommendations to take
	Decisions map[string]string // actions by path, which override recommendations
}

// ParseDecisions reads a JSON object of actions by path. Anything doubtful in it is an error.
func ParseDecisions(text string) (map[string]string, error) {
	malformed := refuse(InvalidDecision, `decisions must be one JSON object such as {"tmp/old.log":"delete"}`)
	dec := json.NewDecoder(strings.NewReader(text))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return nil, malformed
	}
	decisions := map[string]string{}
	for dec.More() {
		key, err := dec.Token()
		typed, _ := key.(string)
		var action string
		if err != nil || dec.Decode(&action) != nil {
			return nil, malformed
		}
		slashed := strings.ReplaceAll(typed, `\`, "/")
		rel := path.Clean(slashed)
		switch _, repeated := decisions[rel]; {
		case path.IsAbs(rel) || len(rel) > 2 && rel[1:3] == ":/" || slices.Contains(strings.Split(slashed, "/"), ".."):
			return nil, refuse(PathEscape, "the decision on %.200q must name a path inside the workspace, from its top", typed)
		case rel == "." || repeated || strings.ContainsRune(rel, 0):
			return nil, refuse(InvalidDecision, "the decision on %.200q names no file, or one that is already decided", typed)
		case !slices.Contains(Actions[:], action):
			return nil, refuse(InvalidDecision, "the decision on %.200q must be retain, archive, delete or review, not %.60q", typed, action)
		}
		decisions[rel] = action
	}
	if _, err := dec.Token(); err != nil {
		return nil, malformed
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, malformed
	}
	return decisions, nil
}

// PlannedAction is one file of a plan, with its assessment.
type PlannedAction struct {
	Entry
	Action string `json:"action"`
	Effect string `json:"effect"` // archived, deleted, moved (if organizing is asked for) or kept
	SHA256 string `json:"sha256"`
}

// Plan is a set of actions that its token authorises once, until it expires.
type Plan struct {
	ID        string          `json:"planId"`
	Token     string          `json:"token"`
	TokenHint string          `json:"tokenHint"`
	Expires   events.Time     `json:"expiresAt"`
	Policy    string          `json:"policy"`
	Actions   []PlannedAction `json:"actions"`
	Bytes     int64           `json:"bytes"`    // that would leave the workspace
	Deferred  int             `json:"deferred"` // files left for a later plan by the budgets
	Truncated bool            `json:"truncated"`
}

// Plan scans the workspace and records a plan. A decision that cannot be honoured is an error, and no plan is made.
func (j *Janitor) Plan(sel Selection) (*Plan, error) {
	r, err := j.rules()
	if err != nil {
		return nil, err
	}
	catalog, unlock, err := j.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	decided := slices.Sorted(maps.Keys(sel.Decisions))
	s, err := j.survey(r, catalog, decided...)
	if err != nil {
		return nil, err
	}
	defer s.close()
	for _, rel := range decided {
		if err := s.checkDecision(rel, sel.Decisions[rel]); err != nil {
			return nil, err
		}
	}
	plan, steps, err := j.draft(s, sel)
	if err != nil {
		return nil, err
	}
	if !j.automatic || s.AutoScan {
		if _, err := j.record(s, catalog, false); err != nil {
			return nil, err
		}
	}
	if j.automatic && len(steps) == 0 {
		return plan, nil
	}
	plan.Token = strings.ToLower(rand.Text())
	plan.Expires = events.TimeOf(time.Now().Add(time.Duration(s.PlanTTLSeconds * float64(time.Second))))
	e := j.event(events.HygienePlanned{Policy: s.fingerprint, TokenHash: sha256.Sum256([]byte(plan.Token)), Expires: plan.Expires, Steps: steps})
	plan.ID, plan.TokenHint = e.ID.String(), plan.Token[:4]+"..."
	return plan, j.Keeper.Journal.Append(e)
}

func takesAway(action string) bool {
	return action == events.ActionArchive || action == events.ActionDelete
}

func (s *survey) checkDecision(rel, action string) error {
	info, err := spot{s.dir, rel}.stat()
	it := s.item(rel)
	switch {
	case codeOf(err) == SymlinkRejected || err == nil && info.Kind == events.Link:
		return refuse(SymlinkRejected, "the decision on %q names a link, or a path through one", rel)
	case err != nil || info.Kind != events.File:
		return refuse(InvalidDecision, "the decision on %q names no file in the workspace", rel)
	case !takesAway(action):
		return nil
	case it == nil:
		return refuse(InvalidDecision, "%q cannot be decided on: %s", rel, s.unseen(rel).Reasons[0])
	case it.Class == Protected:
		return refuse(InvalidDecision, "%q is protected: %s", rel, it.Reasons[0])
	case it.has(unmanaged.id):
		return refuse(InvalidDecision, "%q is outside managedRoots", rel)
	case !it.Eligible:
		return refuse(InvalidDecision, "%q is younger than minAgeHours", rel)
	}
	return nil
}

// effect returns what an action does to an item under the settings.
func (j *Janitor) effect(s *survey, it *item, action string) string {
	switch {
	case action == events.ActionDelete && s.Value.AllowDelete && (!j.automatic || s.AutonomousMode):
		return events.Removed
	case takesAway(action):
		return events.Archived
	case it.Suggested != it.Path && !it.has(referenced):
		return events.Moved
	}
	return events.Kept
}

// draft picks the files of a plan within the budgets: the decided ones, then those that leave, then those that stay.
func (j *Janitor) draft(s *survey, sel Selection) (*Plan, []events.HygieneStep, error) {
	type pick struct {
		*item
		step events.HygieneStep
	}
	var rounds [3][]pick
	for _, it := range s.items {
		action, decided := sel.Decisions[it.Path]
		rule, round := "decision", 0
		if !decided {
			if action, rule, round = it.Recommendation, it.Rule, 1; !takesAway(action) {
				round = 2
			}
		}
		selected := (decided || it.listed) && slices.Contains(sel.Actions, action) || decided && takesAway(action)
		effect := j.effect(s, it, action)
		if !selected || !it.Eligible || j.automatic && (it.has(ambiguous.id) || effect == events.Kept) {
			continue
		}
		step := events.HygieneStep{Path: it.Path, Action: action, Rule: rule, Effect: effect}
		if effect == events.Moved {
			step.To = it.Suggested
		}
		rounds[round] = append(rounds[round], pick{it, step})
	}
	plan := &Plan{Policy: s.fingerprint, Truncated: len(s.bounds) > 0, Actions: []PlannedAction{}}
	var steps []events.HygieneStep
	files, bytes, room := s.MaxArchiveFiles, s.MaxArchiveBytes, maxPlanBytes
	for _, p := range slices.Concat(rounds[:]...) {
		step, cost := p.step, 200+len(p.Path)+len(p.Suggested)
		if files == 0 || p.Size > bytes || cost > room {
			if plan.Deferred++; step.Rule == "decision" && takesAway(step.Action) {
				return nil, nil, refuse(InvalidDecision, "the decision on %q goes over maxArchiveFiles or maxArchiveBytes", p.Path)
			}
			continue
		}
		info, hash, err := spot{s.dir, p.Path}.read(io.Discard)
		if err == nil && (info.Size != p.Size || info.Mtime != p.Mtime) {
			err = errChanged
		}
		if err != nil && step.Rule == "decision" {
			return nil, nil, refuse(codeOf(err), "%q cannot be planned: %v", p.Path, err)
		} else if err != nil {
			j.notify("%q is left out of the plan: %v", p.Path, err)
			continue
		}
		step.Size, step.Mtime, step.Mode, step.Hash = info.Size, info.Mtime, info.Mode, hash
		files, bytes, room, steps = files-1, bytes-step.Size, room-cost, append(steps, step)
	}
	slices.SortFunc(steps, func(a, b events.HygieneStep) int { return strings.Compare(a.Path, b.Path) })
	for _, step := range steps {
		entry := s.entry(s.item(step.Path))
		entry.Rule = step.Rule
		if plan.Actions = append(plan.Actions, PlannedAction{entry, step.Action, step.Effect, step.Hash.String()}); takesAway(step.Action) {
			plan.Bytes += step.Size
		}
	}
	return plan, steps, nil
}
