package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"wakebook/cmd/internal/ui"
	"wakebook/commands/guard"
	"wakebook/commands/record"
	"wakebook/events"
	"wakebook/journal"
	"wakebook/projections"
)

type changedVerdict struct {
	ID       events.ID   `json:"id"`
	Time     events.Time `json:"time"`
	Session  events.Text `json:"session"`
	Call     events.Text `json:"call"`
	Preview  events.Text `json:"preview"`
	Was      string      `json:"was"`
	Now      string      `json:"now"`
	Findings []string    `json:"findings"`
}

type replayJSON struct {
	Judged     int              `json:"judged"`
	Incomplete int              `json:"incomplete"`
	Changes    []changedVerdict `json:"changes"`
}

func replayVerb(c *context) *cli.Command {
	cmd := &cli.Command{Name: "replay", Usage: "judge recorded calls under the settings in --config, and list what would change", Flags: filterFlags()}
	return c.verb(cmd, 0, 0, func(ctx *cli.Context) error {
		h, err := c.enter("guard")
		if err != nil {
			return err
		}
		f, err := c.filter(ctx)
		if err != nil {
			return err
		}
		if f.Workspace == "" {
			f.Workspace = h.root
		}
		out, err := c.replayGuard(f)
		if c.bar.Clear(); err != nil {
			return err
		}
		if c.json {
			c.print(out)
			return nil
		}
		c.out.Line(ui.Bold.Of(ui.Count(len(out.Changes), "verdict")), " would change, of ", ui.Count(out.Judged, "call"), " judged again.")
		var rows [][]ui.Cell
		for _, v := range out.Changes {
			rows = append(rows, []ui.Cell{
				ui.Dim.Of(clock(v.Time)), decisionStyle(v.Was).Of(v.Was), decisionStyle(v.Now).Of(v.Now),
				ui.Plain.Of(strings.Join(v.Findings, ", ")), ui.Plain.Of(string(v.Preview)),
			})
		}
		if c.section(rows, "TIME", "WAS", "WOULD BE", "RULES", "CALL"); out.Incomplete > 0 {
			c.out.Line("Not kept fully enough to judge: ", ui.Count(out.Incomplete, "call"), ". auditIncludeCommand keeps more of each.")
		}
		return nil
	})
}

func (c *context) replayGuard(f projections.Filter) (out replayJSON, err error) {
	out.Changes = []changedVerdict{}
	if !c.journal.Exists() {
		return out, nil
	}
	var replay guard.Replay
	if replay.Place, err = (&record.Recorder{Config: c.config}).Places(); err != nil {
		return out, err
	}
	if replay.Keyed, err = c.journal.Keyed(); err != nil {
		return out, err
	}
	policies := projections.LogQuery{Filter: projections.Filter{Workspace: f.Workspace}, Types: []string{string(events.TypePolicyChanged)}}
	if _, err = c.views.Log(&policies, 0, func(e *events.Event, _ *journal.Record) error { replay.Note(e); return nil }); err != nil {
		return out, err
	}
	calls := projections.LogQuery{Filter: f, Types: []string{string(events.TypeCallJudged)}}
	_, err = c.views.Log(&calls, 0, func(e *events.Event, _ *journal.Record) error {
		was := payload[events.CallJudged](e)
		before := was.Decision
		if before == events.ApprovedDispatch || before == events.ApprovalRejected {
			before = events.ApprovalRequested // an answer is a person's, not the settings'
		}
		now, rules, ok := replay.Judge(e.Workspace, &was)
		if !ok {
			out.Incomplete++
			return nil
		}
		if out.Judged++; now != before {
			out.Changes = append(out.Changes, changedVerdict{
				e.ID, e.Time, events.Text(e.Session), events.Text(e.Call), events.Text(callText(&was)), was.Decision, now, list(rules),
			})
		}
		return nil
	})
	return out, err
}
