// Command bench runs the wakebook binary beside its peers, checks every result,
// and prints the times. docs/benchmarks.md gives the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
)

// A row measures one job. It calls must or expect to fail.
type row struct {
	name    string
	measure func(*bench) []result
}

// rows lists the jobs in the order of the table. Each is in a file row_*.go, and none depends on another having run.
func rows() []row {
	return []row{
		{"hook", hookRow},
		{"hook-large", largeHookRow},
		{"hook-file", fileHookRow},
		{"hook-shell", shellHookRow},
		{"hook-hosts", hostsRow},
		{"hook-dsh", dshRow},
		{"hook-concurrent", concurrentRow},
		{"first-point", firstPointRow},
		{"next-point", nextPointRow},
		{"watched-point", watchedPointRow},
		{"restore", restoreRow},
		{"trees", treesRow},
		{"many-points", manyPointsRow},
		{"mcp", mcpRow},
		{"hygiene", hygieneRow},
		{"summary", summaryRow},
		{"summary-file", fileSummaryRow},
		{"rebuild", rebuildRow},
		{"import", importRow},
		{"import-sessions", importSessionsRow},
		{"receipts", receiptsRow},
		{"sessions", sessionsRow},
		{"verify", verifyRow},
		{"export", exportRow},
		{"export-session", exportSessionRow},
		{"backup", backupRow},
		{"team", teamRow},
		{"team-many", manyMachinesRow},
		{"size", sizeRow},
		{"page", pageRow},
		{"history", historyRow},
	}
}

func names(list []row) (all []string) {
	for _, r := range list {
		all = append(all, r.name)
	}
	return all
}

// choose returns the rows named in a comma-separated list, or all if it is empty.
func choose(only string) ([]row, error) {
	all := rows()
	if only == "" {
		return all, nil
	}
	wanted := strings.Split(only, ",")
	for _, name := range wanted {
		if !slices.Contains(names(all), name) {
			return nil, fmt.Errorf("no row %q: choose from %s", name, strings.Join(names(all), ", "))
		}
	}
	return slices.DeleteFunc(all, func(r row) bool { return !slices.Contains(wanted, r.name) }), nil
}

func main() {
	only := flag.String("only", "", "run only these `ROWS`, with commas between: "+strings.Join(names(rows()), ", "))
	scale := flag.Float64("scale", 1, "multiply the size of the tree and of the audit file by `F`")
	asJSON := flag.Bool("json", false, "print one JSON object instead of a Markdown table")
	var trees []string
	flag.Func("tree", "give the row trees a `SHAPE`: flat, large or a folder to copy; may be repeated (default flat and large)", func(shape string) error {
		trees = append(trees, shape)
		return nil
	})
	flag.Parse()
	chosen, err := choose(*only)
	if inRange := *scale >= minScale && *scale <= maxScale; !inRange {
		err = fmt.Errorf("-scale takes a number from %v to %v", minScale, maxScale)
	} else if flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; name rows with -only", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	rep, err := run(ctx, options{scale: *scale, trees: trees, peers: true, sync: true, progress: os.Stderr}, chosen)
	stop()
	switch {
	case len(rep.Results) == 0:
	case *asJSON:
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(rep))
	default:
		fmt.Print(rep.markdown())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench: FAILED:", err)
		os.Exit(1)
	}
}
