package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"wakebook/cmd/internal/ui"
	"wakebook/events"
)

func decisionStyle(decision string) ui.Style {
	switch decision {
	case events.Blocked, events.BlockedHard, events.ApprovalRejected:
		return ui.Red
	case events.Allowed:
		return ui.Green
	}
	return ui.Yellow
}

// payload returns the body of an event whose type is known to be P's.
func payload[P events.Payload](e *events.Event) P {
	p, _ := events.As[P](e) // one that cannot be read is shown by its type alone
	return p
}

// describe says in one line what an event is about.
func describe(e *events.Event) (ui.Style, string) {
	switch e.Type {
	case events.TypeCallJudged:
		call := payload[events.CallJudged](e)
		if call.Decision == events.Allowed {
			return ui.Plain, phrase(callText(&call), when(len(call.Waived) > 0, "[waived "+strings.Join(call.Waived, ", ")+"]"))
		}
		return decisionStyle(call.Decision), phrase(callText(&call), "["+call.Decision+": "+strings.Join(call.Findings, ", ")+"]",
			when(call.Decision == events.ApprovalRequested && call.Row == "", e.ID.String()))
	case events.TypeCallFinished:
		return describeEnd(payload[events.CallFinished](e))
	case events.TypePointTaken:
		info := payload[events.PointInfo](e)
		return ui.Green, phrase(shortID(e.ID), info.Reason, ui.Number(info.Changed)+" changed", when(info.Cut || info.Pending > 0, "partial"), info.Label)
	case events.TypePointListed:
		return ui.Dim, "part of the next point's listing"
	case events.TypeRestoreListed:
		return ui.Dim, "part of the next undo's plan"
	case events.TypePointFailed:
		return ui.Red, payload[events.PointFailed](e).Error
	case events.TypeHostRegistered:
		if payload[events.HostRegistered](e).Removed {
			return ui.Yellow, "removed from " + e.Host
		}
		return ui.Plain, "added to " + e.Host
	case events.TypeRecordingFailed:
		return ui.Red, payload[events.RecordingFailed](e).Error
	case events.TypeSessionStarted:
		started := payload[events.SessionStarted](e)
		return ui.Bold, phrase(e.Host, started.Source, started.Model)
	case events.TypeSessionEnded:
		return ui.Bold, payload[events.SessionEnded](e).Reason
	case events.TypeTurnStarted, events.TypeTurnEnded, events.TypeRestoreStaged:
		return ui.Plain, ""
	case events.TypeSubagentStarted, events.TypeSubagentEnded:
		return ui.Plain, e.Subagent
	case events.TypeInstructionLoaded:
		loaded := payload[events.InstructionLoaded](e)
		return ui.Plain, phrase(loaded.Action, loaded.Path, loaded.Reason, loaded.Budget)
	case events.TypeSessionImported, events.TypeCallImported, events.TypeCallAmended, events.TypeTranscriptRead:
		return describeImported(e)
	case events.TypeRestoreStarted:
		started := payload[events.RestoreStarted](e)
		if work := started.Reverts; work != nil {
			return ui.Yellow, phrase("undo of session "+shortSession(work.Session), when(work.Call != "", "call "+work.Call))
		}
		return ui.Yellow, phrase("to point "+started.Point, strings.Join(started.Paths, ", "), when(started.To != "", "into "+started.To))
	case events.TypeRestoreFinished:
		done := payload[events.RestoreFinished](e)
		return ui.Yellow, phrase(done.Outcome, ui.Count(done.Changes, "change"), when(done.Left > 0, ui.Number(done.Left)+" left"), done.Error)
	case events.TypePointsExpired, events.TypeForgetLifted,
		events.TypeContentDropped, events.TypeGCFinished, events.TypeForgetStarted, events.TypeForgetListed, events.TypeForgetFinished, events.TypeEventErased:
		return ui.Yellow, describeUpkeep(e)
	case events.TypeHygieneListed, events.TypeHygieneScanned, events.TypeHygienePlanned, events.TypeHygieneStarted, events.TypeHygieneFinished, events.TypeHygienePurged:
		return ui.Plain, describeHygiene(e)
	case events.TypeBackupCreated, events.TypeBackupFailed, events.TypeBackupPruned, events.TypeBackupRestored:
		return describeBackup(e)
	case events.TypePolicyChanged:
		changed := payload[events.PolicyChanged](e)
		return ui.Plain, phrase(changed.Policy, "mode "+changed.Mode, when(!changed.Enabled, "guard off"))
	}
	if events.AboutSession(e) {
		return ui.Yellow, describeCustody(e)
	}
	line, err := e.AppendJSON(nil)
	if err != nil {
		return ui.Red, err.Error()
	}
	_, data, _ := strings.Cut(string(line), `,"data":`)
	return ui.Plain, events.Cut(strings.TrimSuffix(data, "}"), maxShown)
}

// maxShown is how many bytes of a recorded text go on a line.
const maxShown = 200

func callText(call *events.CallJudged) string {
	text := cmp.Or(call.Preview, strings.Join(call.Paths, " "), strings.Join(call.Reads, " "))
	return phrase(call.Tool, events.Cut(strings.TrimSpace(text), maxShown))
}

func describeEnd(done events.CallFinished) (ui.Style, string) {
	style, code := ui.Dim, ""
	if done.Outcome != events.Succeeded && done.Outcome != events.Ran {
		style = ui.Yellow
	}
	if done.ExitCode != nil && *done.ExitCode != 0 {
		code = fmt.Sprint("exit ", *done.ExitCode)
	}
	return style, phrase(done.Tool, done.Outcome, code, when(done.DurationMs > 0, (time.Duration(done.DurationMs)*time.Millisecond).String()),
		done.Answer, when(done.ClosedBy != "", "(closed by "+done.ClosedBy+")"), when(done.Unjudged, "(no hook ran before it)"))
}
