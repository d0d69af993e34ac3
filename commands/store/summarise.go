package store

import (
	"io"
	"sync"

	"wakebook/events"
	"wakebook/projections"
	"wakebook/receipts/guardaudit"
)

// Summarise sums up a guard audit file as if it had been imported, and stores nothing.
func Summarise(name string, file io.Reader, q projections.AuditQuery) (projections.Summary, guardaudit.Report, error) {
	var want guardaudit.Fields
	if q.Timed() || q.By == "day" {
		want |= guardaudit.TimeField
	}
	if q.Workspace != "" || q.By == "workspace" {
		want |= guardaudit.CwdField
	}
	// Each batch is counted where it was parsed, by whichever Summer is idle.
	var mu sync.Mutex
	var idle []*projections.Summer
	take := func() (sum *projections.Summer) {
		mu.Lock()
		defer mu.Unlock()
		if len(idle) == 0 {
			return projections.NewSummer(q)
		}
		sum, idle = idle[len(idle)-1], idle[:len(idle)-1]
		return sum
	}
	report, err := guardaudit.Read(file, want, func(rows []guardaudit.Row) (struct{}, error) {
		sum := take()
		for i := range rows {
			row := &rows[i]
			origin := originOf(row)
			sum.Add(events.TimeOf(row.Time), row.Time.IsZero(), &origin, row.Decision, row.Findings)
		}
		mu.Lock()
		defer mu.Unlock()
		idle = append(idle, sum)
		return struct{}{}, nil
	}, func(struct{}) error { return nil })
	if err == nil {
		err = checkRows(name, report)
	}
	total := take()
	for _, sum := range idle {
		total.Merge(sum)
	}
	return total.Summary(), report, err
}
