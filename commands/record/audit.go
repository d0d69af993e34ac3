package record

import (
	"cmp"
	"fmt"

	"wakebook/commands/guard"
	"wakebook/events"
	"wakebook/receipts/guardaudit"
)

// copyToAudit adds a verdict to the file that auditPath names, if there is one.
func (rec *Recorder) copyToAudit(e *events.Event, judged *events.CallJudged, plain events.Hash) error {
	settings := rec.settings.Guard
	if settings.AuditPath == "" {
		return nil
	}
	row := guardaudit.Row{
		ID: guardaudit.RowID(e.ID), Time: e.Time.UTC(), Op: judged.Kind + "-pre-execute", CallID: e.Call,
		Decision: judged.Decision, Status: "REVIEW", Risk: "HIGH", PolicyVersion: judged.Policy, Cwd: rec.env().Dir,
		CommandPreview: judged.Preview, Targets: judged.Paths, Findings: judged.Findings,
	}
	switch judged.Decision {
	case events.Allowed:
		row.Status, row.Risk = "PASS", "LOW"
	case events.BlockedHard:
		row.Status, row.Risk = "FAIL", "CRITICAL"
	}
	// An unkeyed hash would let anyone test guesses at what was redacted.
	if judged.Exact {
		row.CommandSHA256 = plain.String()
	}
	if settings.AuditIncludeCommand {
		row.Command = cmp.Or(judged.Command, judged.Preview)
	}
	if err := guardaudit.Append(settings.AuditPath, row); err != nil {
		err = fmt.Errorf("copy the verdict to auditPath: %w", err)
		rec.Failed(err)
		return err
	}
	return nil
}

// failClosed refuses a call that could not be recorded, if the settings say so, and reports whether it did.
func (rec *Recorder) failClosed(judged *events.CallJudged, verdict *guard.Verdict, why error) bool {
	if !rec.settings.Guard.AuditFailClosed || verdict.Decision == events.BlockedHard {
		return false
	}
	verdict.Decision = events.BlockedHard
	verdict.Findings = append(verdict.Findings, guard.Finding{Rule: "audit-failed", Reason: "auditFailClosed is set, and the call could not be recorded: " + why.Error()})
	judged.Decision = verdict.Decision
	judged.Findings, judged.Reasons = rec.explain(verdict.Findings)
	return true
}
