package main

import (
	"fmt"
	"slices"
	"strings"
)

// Verdicts.
const (
	met      = "yes"
	missed   = "NO"
	notRun   = "not run"
	noTarget = "-"
	failed   = "FAILED"
)

// Units.
const (
	inSeconds = "seconds"
	inBytes   = "bytes"
)

// Limits on wakebook's peak memory.
const (
	hookMemory = 30e6
	verbMemory = 256e6
)

// A figure is what one side scored. Less is better, and 0 means that it was not run.
type figure struct {
	Name      string    `json:"name"`
	Value     float64   `json:"value,omitempty"`
	Samples   []float64 `json:"samples,omitempty"`
	PeakBytes int64     `json:"peakBytes,omitempty"`
}

// A target compares us with the best of some peers.
type target struct {
	Peers  []string `json:"peers"`
	Factor float64  `json:"factor,omitempty"` // 0 asks only for the ratio
	AtMost bool     `json:"atMost,omitempty"` // the ratio is ours to theirs and Factor its ceiling; otherwise theirs to ours, and its floor
}

func faster(factor float64, peers ...string) target { return target{peers, factor, false} }
func atMost(factor float64, peers ...string) target { return target{peers, factor, true} }
func beside(peer string) target                     { return target{Peers: []string{peer}} }

// A result is one line of the table.
type result struct {
	Row         string   `json:"row"`
	Job         string   `json:"job"`
	Unit        string   `json:"unit,omitempty"`
	Ours        figure   `json:"ours,omitzero"`
	Peers       []figure `json:"peers,omitempty"`
	Target      target   `json:"target,omitzero"`
	Ratio       float64  `json:"ratio,omitempty"`
	Verdict     string   `json:"met"`
	MemoryLimit int64    `json:"memoryLimit,omitempty"`
	Error       string   `json:"error,omitempty"`
}

// timed judges times, of which the first is ours.
func timed(job string, t target, memoryLimit int64, figures []figure) result {
	r := judge(job, inSeconds, t, figures)
	r.MemoryLimit = memoryLimit
	return r
}

// sized judges sizes, of which the first is ours.
func sized(job string, t target, figures ...figure) result { return judge(job, inBytes, t, figures) }

// judge gives no ratio unless all of the target's peers ran, for a missing one might have been the best.
func judge(job, unit string, t target, figures []figure) result {
	r := result{Job: job, Unit: unit, Ours: figures[0], Peers: figures[1:], Target: t, Verdict: notRun}
	var theirs []float64
	for _, name := range t.Peers {
		i := slices.IndexFunc(r.Peers, func(f figure) bool { return f.Name == name })
		expect(i >= 0, "the target names %s, which is not a side", name)
		theirs = append(theirs, r.Peers[i].Value)
	}
	best := slices.Min(theirs)
	if best == 0 {
		return r
	}
	if r.Ratio = best / r.Ours.Value; t.AtMost {
		r.Ratio = r.Ours.Value / best
	}
	switch {
	case t.Factor == 0:
		r.Verdict = noTarget
	case t.AtMost && r.Ratio <= t.Factor, !t.AtMost && r.Ratio >= t.Factor:
		r.Verdict = met
	default:
		r.Verdict = missed
	}
	return r
}

type version struct {
	Program string `json:"program"`
	Version string `json:"version"`
}

type report struct {
	Machine  string    `json:"machine"`
	Scale    float64   `json:"scale"`
	Inputs   []string  `json:"inputs"`
	Versions []version `json:"versions"`
	Results  []result  `json:"results"`
}

func (rep report) markdown() string {
	var out strings.Builder
	out.WriteString("| Job | wakebook | Peers | Ratio | Target | Met | Peak memory |\n| --- | ---: | --- | --- | --- | --- | ---: |\n")
	for _, r := range rep.Results {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(r.cells(), " | "))
	}
	var versions []string
	for _, v := range rep.Versions {
		versions = append(versions, v.Program+" "+v.Version)
	}
	fmt.Fprintf(&out, "\n- Machine: %s\n- Versions: %s\n", rep.Machine, strings.Join(versions, "; "))
	for _, input := range rep.Inputs {
		fmt.Fprintf(&out, "- %s\n", input)
	}
	if rep.Scale != 1 {
		fmt.Fprintf(&out, "- Scale: %v. The targets are set for scale 1.\n", rep.Scale)
	}
	return out.String()
}

func (r result) cells() []string {
	if r.Verdict == failed {
		return []string{r.Job, "", "", "", "", failed, ""}
	}
	var peers []string
	for _, p := range r.Peers {
		peers = append(peers, p.Name+": "+amount(p.Value, r.Unit))
	}
	against := strings.Join(r.Target.Peers, " and ")
	if len(r.Target.Peers) > 1 {
		against = "the better of " + against
	}
	ratio, goal := fmt.Sprintf("%.2fx as fast", r.Ratio), fmt.Sprintf("%vx %s", r.Target.Factor, against)
	if r.Target.AtMost {
		ratio, goal = fmt.Sprintf("%.2fx as much", r.Ratio), "at most "+goal
	}
	if r.Target.Factor == 0 {
		goal = "none; beside " + against
	}
	if r.Ratio == 0 {
		ratio = "-"
	}
	memory := "-"
	if peak := r.Ours.PeakBytes; peak > 0 {
		if memory = amount(float64(peak), inBytes); peak > r.MemoryLimit {
			memory += ", OVER " + amount(float64(r.MemoryLimit), inBytes)
		}
	}
	return []string{r.Job, amount(r.Ours.Value, r.Unit), strings.Join(peers, "; "), ratio, goal, r.Verdict, memory}
}

func amount(value float64, unit string) string {
	switch {
	case value == 0:
		return notRun
	case unit == inBytes && value < 1e6:
		return fmt.Sprintf("%.1f kB", value/1e3)
	case unit == inBytes:
		return fmt.Sprintf("%.1f MB", value/1e6)
	case value < 1:
		return fmt.Sprintf("%.1f ms", value*1e3)
	}
	return fmt.Sprintf("%.2f s", value)
}
