package main

import (
	"math"
	"slices"
	"time"
)

// A side is one program's way to do a job.
type side struct {
	program string
	label   string // in the table, if not the program's name
	// play does the job once and checks the result. Only what it gives to turn.time counts.
	play func(*turn)
}

// A turn is one side's part in one round.
type turn struct {
	bench *bench
	round int // from 0, with the warm-up rounds
	warm  bool
	only  bool // there is no other round, so it is weighed as well as timed
	took  time.Duration
	peak  int64
}

// time runs c, adds it to the turn's cost, and returns its output.
func (t *turn) time(c command) string {
	if t.warm {
		out, peak := t.bench.weighed(c)
		t.peak = max(t.peak, peak)
		return out
	}
	t.bench.flush()
	if t.only {
		began := time.Now()
		out, peak := t.bench.weighed(c)
		t.took, t.peak = t.took+time.Since(began), max(t.peak, peak)
		return out
	}
	out, took := t.bench.execute(c)
	t.took += took
	return out
}

// flush writes out dirty pages, so that the next process does not pay for another's.
func (b *bench) flush() {
	if b.sync {
		syncDisks()
	}
}

// race plays the sides in turn, starting each round with a different one, and
// returns their median times in order. The warm-up rounds give the peak memory.
func (b *bench) race(rounds int, sides ...side) []figure {
	rounds = b.rounds(rounds)
	warm := 1 + rounds/10
	figures := make([]figure, len(sides))
	for round := range warm + rounds {
		for n := range sides {
			i := (n + round) % len(sides)
			if !b.has(sides[i].program) {
				continue
			}
			t := &turn{bench: b, round: round, warm: round < warm}
			sides[i].play(t)
			if figures[i].PeakBytes = max(figures[i].PeakBytes, t.peak); !t.warm {
				figures[i].Samples = append(figures[i].Samples, t.took.Seconds())
			}
		}
	}
	for i, s := range sides {
		if figures[i].Name = s.program; s.label != "" {
			figures[i].Name = s.label
		}
		figures[i].Value = quantile(figures[i].Samples, 0.5)
	}
	return figures
}

// quantile returns the least sample that a share q of them do not exceed, or 0 if there are none.
func quantile(samples []float64, q float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(samples))[int(math.Ceil(q*float64(len(samples))))-1]
}
