package events

// readCommon decodes, without reflection, the payloads that make up most of a journal.
// It reports false for any other, and for one that is unusual in any way.
func readCommon(e *Event, payload any) (ok bool) {
	c := cursor{rest: e.Data}
	switch p := payload.(type) {
	case *CallJudged:
		c.callJudged(p)
	case *CallFinished:
		c.callFinished(p)
	case *PointInfo:
		c.pointInfo(p)
	case *PointTaken:
		c.pointInfo(&p.PointInfo)
		if p.List, ok = EntriesOf(e); !ok {
			return false
		}
	default:
		return false
	}
	return c.done()
}

func (c *cursor) flag() bool { return c.want(kindBool).num != 0 }

func (c *cursor) number() int64 { return int64(c.want(kindInt).num) }

func (c *cursor) texts() []string {
	list := make([]string, c.want(kindArray).num)
	for i := range list {
		c.text(&list[i])
	}
	return list
}

func (c *cursor) callJudged(p *CallJudged) {
	for n := c.want(kindMap).num; n > 0 && !c.failed; n-- {
		switch string(c.str()) {
		case "row":
			c.text(&p.Row)
		case "decision":
			p.Decision = oneOf(c, Allowed)
		case "findings":
			p.Findings = c.texts()
		case "untimed":
			p.Untimed = c.flag()
		case "tool":
			c.text(&p.Tool)
		case "kind":
			c.text(&p.Kind)
		case "cwd":
			c.text(&p.Cwd)
		case "preview":
			c.text(&p.Preview)
		case "exact":
			p.Exact = c.flag()
		case "command":
			c.text(&p.Command)
		case "commandHash":
			p.CommandHash = append([]byte{}, c.want(kindBytes).raw...)
		case "paths":
			p.Paths = c.texts()
		case "reads":
			p.Reads = c.texts()
		case "reasons":
			p.Reasons = c.texts()
		case "waived":
			p.Waived = c.texts()
		case "waivers":
			p.Waivers = c.texts()
		case "policy":
			c.text(&p.Policy)
		case "status":
			c.text(&p.Status)
		case "risk":
			c.text(&p.Risk)
		case "claims":
			p.Claims = make([]Claim, c.want(kindArray).num)
			for i := range p.Claims {
				c.claim(&p.Claims[i])
			}
		case "background":
			c.text(&p.Background)
		case "within":
			c.text(&p.Within)
		default:
			c.fail()
		}
	}
}

func (c *cursor) claim(p *Claim) {
	for n := c.want(kindMap).num; n > 0 && !c.failed; n-- {
		switch string(c.str()) {
		case "root":
			c.text(&p.Root)
		case "paths":
			p.Paths = c.texts()
		case "patterns":
			p.Patterns = c.texts()
		case "arrivals":
			p.Arrivals = c.texts()
		case "bounded":
			p.Bounded = c.flag()
		case "blind":
			p.Blind = c.flag()
		default:
			c.fail()
		}
	}
}

func (c *cursor) callFinished(p *CallFinished) {
	for n := c.want(kindMap).num; n > 0 && !c.failed; n-- {
		switch string(c.str()) {
		case "outcome":
			p.Outcome = oneOf(c, Succeeded)
		case "tool":
			c.text(&p.Tool)
		case "exitCode":
			p.ExitCode = new(int(c.number()))
		case "durationMs":
			p.DurationMs = c.number()
		case "closedBy":
			c.text(&p.ClosedBy)
		case "unjudged":
			p.Unjudged = c.flag()
		case "answer":
			c.text(&p.Answer)
		case "background":
			c.text(&p.Background)
		default:
			c.fail()
		}
	}
}

func (c *cursor) pointInfo(p *PointInfo) {
	for n := c.want(kindMap).num; n > 0 && !c.failed; n-- {
		switch string(c.str()) {
		case "reason":
			p.Reason = oneOf(c, BeforeCall, AfterCall, TurnEnd)
		case "label":
			c.text(&p.Label)
		case "parent":
			p.Parent = uint64(c.number())
		case "parts":
			p.Parts = uint64(c.number())
		case "full":
			p.Full = c.flag()
		case "whole":
			p.Whole = c.flag()
		case "scope":
			p.Scope = c.texts()
		case "cut":
			p.Cut = c.flag()
		case "watched":
			p.Watched = c.flag()
		case "entryCount":
			p.Entries = int(c.number())
		case "files":
			p.Files = int(c.number())
		case "bytes":
			p.Bytes = c.number()
		case "stored":
			p.Stored = c.number()
		case "changed":
			p.Changed = int(c.number())
		case "skipped":
			p.Skipped = int(c.number())
		case "pending":
			p.Pending = int(c.number())
		case "head":
			c.text(&p.Head)
		case "branch":
			c.text(&p.Branch)
		case "entries":
			c.skip(1)
		default:
			c.fail()
		}
	}
}
