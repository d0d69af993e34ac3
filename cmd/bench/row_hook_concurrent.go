package main

import (
	"errors"
	"sync"
)

// concurrentRow takes turns between hooks alone and bursts in which each of 8 agents runs hooks back to back.
func concurrentRow(b *bench) []result {
	const agents = 8
	s := b.newSession(b.newStore())
	crowd, alone := figure{Name: wakebook}, figure{Name: "our lone median"}
	for range b.rounds(5) {
		lone := b.race(26, s.reader(""))[0]
		alone.Samples, crowd.PeakBytes = append(alone.Samples, lone.Samples...), max(crowd.PeakBytes, lone.PeakBytes)

		hooks := make([]command, agents*b.rounds(26))
		for i := range hooks {
			hooks[i] = s.readingHook(i)
		}
		times, errs := make([]float64, len(hooks)), make([]error, agents)
		b.flush()
		var running sync.WaitGroup
		for agent := range agents {
			running.Go(func() {
				errs[agent] = attempt(func() {
					for i := agent; i < len(hooks); i += agents {
						answer, took := b.execute(hooks[i])
						expectPass(answer)
						times[i] = took.Seconds()
					}
				})
			})
		}
		running.Wait()
		must(errors.Join(errs...))
		crowd.Samples = append(crowd.Samples, times...)
	}
	s.expectRecorded()
	crowd.Value, alone.Value = quantile(crowd.Samples, 0.99), quantile(alone.Samples, 0.5)
	return []result{timed("8 hooks at once, p99", atMost(12, alone.Name), hookMemory, []figure{crowd, alone})}
}
