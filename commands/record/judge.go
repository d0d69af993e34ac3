package record

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wakebook/commands/effects"
	"wakebook/commands/guard"
	"wakebook/commands/policy"
	"wakebook/commands/workspace"
	"wakebook/events"
	"wakebook/receipts"
)

// Bounds on the text of a call.judged event, in bytes.
const (
	maxPreview  = 512
	maxCommand  = 256 << 10
	maxReason   = 1024
	maxFindings = 32
)

// ApprovalLife is how long a person's approval waits for its call.
const ApprovalLife = 24 * time.Hour

// runVariable names the enclosing run in the environment of what it starts.
const runVariable = "WAKEBOOK_RUN"

func effectsCall(c *receipts.Call) effects.Call {
	return effects.Call{
		Tool: c.Tool, Kind: effects.Kind(c.Kind), Command: c.Command, Earlier: c.Earlier,
		Path: c.Path, Pattern: c.Pattern, Include: c.Include, Content: c.Content, NamesOnly: c.NamesOnly, Typed: c.Typed,
	}
}

func (rec *Recorder) env() effects.Env {
	if rec.past {
		env := effects.LocalEnv(rec.cwd)
		env.Disk, env.Getenv, env.Windows = nil, nil, strings.Contains(rec.cwd, `:\`) || strings.HasPrefix(rec.cwd, `\\`)
		return env
	}
	dir, _ := filepath.Abs(cmp.Or(rec.cwd, rec.origin.Workspace)) // fails only without a working directory
	return effects.LocalEnv(dir)
}

func (rec *Recorder) place(roots []string) guard.Place {
	return guard.Place{Env: rec.env(), Workspace: rec.origin.Workspace, Roots: roots, Store: rec.store, Settings: cmp.Or(rec.Config, policy.Path())}
}

// judge takes the points before a call, gives the verdict, and records both. The Answer has the verdict even if it fails.
func (rec *Recorder) judge(id string, call effects.Call, hostJob bool) (*events.CallJudged, error) {
	rec.origin.Call = id
	roots := rec.roots()
	place := rec.place(roots)
	result := effects.Analyze(call, place.Env)
	assessment := guard.Assess(call, result, place, rec.settings.Guard)
	// It has its point and its verdict. Asking again would use up an approval twice.
	if rec.report != nil && rec.report.Starting.Again && rec.session().Call(id) != nil && !assessment.Blocked() {
		rec.rule(receipts.Silent, "", events.ID{})
		return nil, nil
	}
	nothingHeld := holdings{&captured{rec: rec}}
	verdict := assessment.Verdict(nothingHeld)
	rec.announce(verdict, events.ID{}) // stands if time runs out

	judged, plainHash := rec.describe(call, result)
	var claims []*claim
	if !assessment.Blocked() && (!result.ReadOnly() || rec.patience == 0) {
		claims = rec.claims(result, roots)
	}
	plan := pointPlan{}
	for _, c := range claims {
		req := plan.at(c.Root, events.BeforeCall)
		req.Named, req.Fresh = c.Paths, c.destroys
		req.Whole = !c.Bounded || slices.Contains(roots, c.Root) && rec.state.Workspace(c.Root).PointSeq == 0
	}
	taken := rec.capture(plan)
	defer taken.release()
	for _, c := range claims {
		c.Blind = taken.of(c.Root) == nil
		judged.Claims = append(judged.Claims, c.Claim)
	}
	if len(claims) > 0 && rec.keeper != nil {
		verdict = assessment.Verdict(holdings{taken})
	}
	switch {
	case hostJob:
		judged.Background = events.HostJob
	case result.Background():
		judged.Background = events.ShellJob
	}

	approval := rec.approval(judged, &verdict)
	judged.Decision, judged.Policy = verdict.Decision, rec.settings.Guard.Fingerprint()
	judged.Findings, judged.Reasons = rec.explain(verdict.Findings)
	judged.Waived, judged.Waivers = rec.explain(verdict.Waived)
	event := events.New(rec.origin, *judged).CausedBy(approval)
	if err := rec.copyToAudit(event, judged, plainHash); err != nil && rec.failClosed(judged, &verdict, err) {
		event = events.New(rec.origin, *judged)
	}
	batch := append(rec.policyChange(judged.Policy), event)
	if judged.Decision == events.ApprovalRequested && rec.report != nil && rec.report.CannotAsk {
		refused := events.CallFinished{Outcome: events.Denied, Tool: judged.Tool, ClosedBy: "guard"}
		batch = append(batch, events.New(rec.origin, refused).CausedBy(event.ID))
	}
	if err := taken.commit(batch...); err != nil {
		if approval.IsZero() {
			verdict = assessment.Verdict(nothingHeld) // the points do not count
		}
		rec.failClosed(judged, &verdict, err)
		rec.announce(verdict, events.ID{})
		return judged, err
	}
	rec.announce(verdict, event.ID)
	return judged, nil
}

// describe returns what is kept of a call, and the plain hash of its text.
func (rec *Recorder) describe(call effects.Call, result *effects.Result) (*events.CallJudged, events.Hash) {
	judged := &events.CallJudged{Tool: events.Cut(call.Tool, maxPreview), Kind: string(call.Kind), Within: cmp.Or(rec.within, os.Getenv(runVariable))}
	text := call.Command
	switch call.Kind {
	case effects.Argv:
		text = strings.Join(call.Args, "\x00")
	case effects.Read, effects.Write, effects.Edit, effects.Glob, effects.Grep:
		text = strings.Join([]string{string(call.Kind), call.Path, call.Pattern, call.Include, call.Content}, "\x00")
	case effects.Inert, effects.Other:
		text = call.Tool
	}
	plain := events.Hash(sha256.Sum256([]byte(text)))
	if rec.keeper != nil && rec.keyed == nil {
		var err error
		if rec.keyed, err = rec.keeper.Journal.Keyed(); err != nil {
			rec.Failed(err) // the call is still recorded, without its hash
		}
	}
	if rec.keyed != nil {
		judged.CommandHash = events.CommandHash(rec.keyed.Sum(plain))
	}

	// A secret is found by what surrounds it, so text is redacted before it is cut.
	call.Command = call.Command[:min(len(call.Command), effects.MaxCommand)]
	preview, whole := effects.Preview(call), call.Command
	if call.Kind == effects.Argv && !strings.Contains(text, "<<") && !strings.Contains(text, "\n") {
		whole = preview // it has no body to leave out
	}
	redactable := whole
	if slices.ContainsFunc(result.Targets(), func(t effects.Target) bool { return events.CredentialPath(t.Path) }) {
		preview, redactable = events.RedactWritten(preview), events.RedactWritten(preview)
	}
	judged.Preview = events.Cut(rec.learn(preview), maxPreview)
	if rec.settings.Guard.AuditIncludeCommand && call.Kind != effects.Patch && call.Kind != effects.JavaScript {
		if judged.Command = events.Cut(rec.redact(redactable), maxCommand); judged.Command == judged.Preview {
			judged.Command = ""
		}
	}
	judged.Exact = whole != "" && len(call.Earlier) == 0 && whole == cmp.Or(judged.Command, judged.Preview)

	var written []string
	for _, target := range result.Targets() {
		written = append(written, target.Path)
	}
	judged.Paths, judged.Reads = rec.shown(written), rec.shown(result.Reads())
	if dir := rec.env().Dir; dir != rec.origin.Workspace && workspace.Resolve(dir) != rec.origin.Workspace {
		judged.Cwd = rec.shown([]string{dir})[0]
	}
	return judged, plain
}

func (rec *Recorder) explain(findings []guard.Finding) (rules, reasons []string) {
	for _, f := range findings[:min(len(findings), maxFindings)] {
		rules, reasons = append(rules, f.Rule), append(reasons, events.Cut(rec.redact(f.Reason), maxReason))
	}
	return rules, reasons
}

// approval turns a question into a pass if a person has approved this very call, and returns the event that says so.
func (rec *Recorder) approval(judged *events.CallJudged, verdict *guard.Verdict) events.ID {
	for _, a := range rec.home().Approvals {
		if verdict.Decision == events.ApprovalRequested && len(a.CommandHash) > 0 && bytes.Equal(a.CommandHash, judged.CommandHash) && a.Cwd == judged.Cwd &&
			events.Now().Sub(a.Since) < ApprovalLife {
			verdict.Decision = events.ApprovedDispatch
			return a.Event
		}
	}
	return events.ID{}
}

func (rec *Recorder) policyChange(fingerprint string) []*events.Event {
	previous, settings := rec.home().Policy, rec.settings.Guard
	if previous == fingerprint {
		return nil
	}
	changed := events.PolicyChanged{Policy: fingerprint, Previous: previous, Enabled: settings.Enabled, Mode: settings.Mode}
	return []*events.Event{events.New(events.Origin{Workspace: rec.origin.Workspace}, changed)}
}

// announce makes a verdict the answer.
func (rec *Recorder) announce(v guard.Verdict, event events.ID) {
	ruling, lead := receipts.Deny, "wakebook blocked this call."
	switch v.Decision {
	case events.Blocked, events.BlockedHard:
	case events.ApprovalRequested:
		ruling, lead = receipts.Ask, "wakebook asks before this call runs."
	default:
		rec.rule(receipts.Silent, "", event)
		return
	}
	const maxTold = 5
	rules, reasons := rec.explain(v.Findings[:min(len(v.Findings), maxTold)])
	for i := range rules {
		lead += "\n[" + rules[i] + "] " + reasons[i]
	}
	rec.rule(ruling, lead, event)
}
