package hygiene

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/projections"
)

// Apply names a plan and says how to apply it. Without Confirm it is a dry run, which leaves the token valid.
type Apply struct {
	Plan, Token       string
	Confirm, Organize bool
}

// Apply checks each file of a plan afresh and acts on those that pass. An error means that no file was touched.
func (j *Janitor) Apply(a Apply) (*Run, error) {
	rules, err := j.rules()
	if err != nil {
		return nil, err
	}
	catalog, unlock, err := j.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	plan, err := j.Views.HygienePlan(j.Root, a.Plan)
	if err == nil {
		err = authorise(plan, a.Token, rules)
	}
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, step := range plan.Steps {
		paths = append(paths, step.Path)
	}
	s, err := j.survey(rules, catalog, paths...)
	if err != nil {
		return nil, err
	}
	defer s.close()
	r := j.newRun(s.dir, events.HygieneStarted{Plan: plan.ID, Archive: rules.archive, Automatic: j.automatic, Steps: plan.Steps})
	defer r.close()
	taken := map[string]bool{}
	for i := range r.Steps {
		step := &r.Steps[i]
		switch {
		case step.Effect == events.Moved && !a.Organize:
			step.Effect, step.To = events.Kept, ""
		case step.Effect == events.Archived:
			step.To = step.Path
		}
		if step.Effect != events.Kept {
			r.errs[i] = s.recheck(step)
		}
		if step.Effect == events.Moved && r.errs[i] == nil {
			step.To, r.errs[i] = s.freePlace(step.To, taken)
		}
	}
	if !a.Confirm {
		return r.report(true), nil
	}
	if err := r.carryOut(r.prepareApply, r.applyStep); err != nil {
		return nil, err
	}
	return r.report(false), nil
}

func authorise(plan *projections.HygienePlan, token string, r *rules) error {
	switch sum := sha256.Sum256([]byte(token)); {
	case subtle.ConstantTimeCompare(sum[:], plan.TokenHash[:]) != 1:
		return refuse(ConfirmationRequired, "that is not the complete token of plan %s; a tokenHint authorises nothing", plan.ID)
	case plan.Used:
		return refuse(PlanUsed, "plan %s has been applied, and its token works only once", plan.ID)
	case events.Now() >= plan.Expires:
		return refuse(PlanExpired, "plan %s has expired; make a new one", plan.ID)
	case plan.Policy != r.fingerprint:
		return refuse(PlanStalePolicy, "the settings or %s have changed since plan %s; make a new one, and give plan and apply the same --config", IgnoreFile, plan.ID)
	}
	return nil
}

// recheck fails unless a step's file is as it was planned, and is still unprotected, managed and old enough.
func (s *survey) recheck(step *events.HygieneStep) error {
	info, err := spot{s.dir, step.Path}.verify(step, io.Discard)
	switch it := s.item(step.Path); {
	case err != nil:
		return err
	case info.Mtime != step.Mtime || info.Mode != step.Mode:
		return errChanged
	case it == nil:
		return refuse(NowProtected, "%s", s.unseen(step.Path).Reasons[0])
	case !it.Eligible:
		return refuse(NowProtected, "%s", strings.Join(it.Reasons, "; "))
	}
	return nil
}

// freePlace returns the path, or a numbered form of it, that nothing has and that is not protected.
func (s *survey) freePlace(want string, taken map[string]bool) (string, error) {
	ext := path.Ext(want)
	for n, to := 2, want; ; n++ {
		_, err := spot{s.dir, to}.stat()
		if err != nil && !workspace.Gone(err) {
			return want, err
		}
		if err != nil && !taken[fold(to)] {
			taken[fold(to)] = true
			return to, s.checkDestination(to)
		}
		to = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(want, ext), n, ext)
	}
}

func (s *survey) checkDestination(to string) error {
	d := s.byPath[""]
	for _, name := range slices.DeleteFunc(strings.Split(path.Dir(to), "/"), func(name string) bool { return name == "." }) {
		next := s.byPath[join(d.path, name)]
		if next == nil {
			next = &folder{place: s.enter(d.place, name), repos: d.repos}
		}
		d = next
	}
	if why := s.protection(d, &file{name: path.Base(to), kind: events.File}, to); why != nil {
		return refuse(NowProtected, "its destination %q is protected: %s", to, why.reason)
	}
	return nil
}

// prepareApply settles where each file goes, given what the point before the run holds.
func (r *run) prepareApply(held map[string]events.State) error {
	for i := range r.Steps {
		step := &r.Steps[i]
		switch state, ok := held[step.Path]; {
		case r.errs[i] != nil || step.Effect == events.Kept:
		case state.Secret:
			r.errs[i] = refuse(NowProtected, "%s", bySecret.reason)
		case ok && state.Hash != step.Hash:
			r.errs[i] = errChanged
		case !ok && step.Effect == events.Removed:
			step.Effect, step.To = events.Archived, step.Path // nothing is destroyed without a verified copy
		}
	}
	if slices.ContainsFunc(r.Steps, func(s events.HygieneStep) bool { return s.Effect != events.Kept }) {
		return r.openArchive(true)
	}
	return nil
}

func (r *run) applyStep(step *events.HygieneStep) error {
	home := spot{r.root, step.Path}
	if step.Effect == events.Removed {
		return home.remove(step)
	}
	away := r.away(step)
	err := away.place(step, r.temp(), func(w io.Writer) error {
		_, err := home.verify(step, w)
		r.step("copied")
		return err
	})
	if err != nil {
		return err
	}
	r.step("placed")
	if err = home.remove(step); err != nil && !workspace.Gone(err) {
		_ = away.remove(step) // the file stays where it was, and a spare copy does no harm
		return err
	}
	return nil
}
