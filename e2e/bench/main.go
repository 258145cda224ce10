// Command bench measures the binary and the policies on a real control plane,
// and prints each figure beside its baseline from the same run.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// bench is one control plane, and the binary that runs against it.
type bench struct {
	*stack.Stack
	binary stack.Reconciler
	// spread is the time of a pass over 10,000 in 100 namespaces.
	spread time.Duration
	// generation is that of the quiet tenant's Service.
	generation int
	// lastCause is the part of the last timeRepair that the API server took to accept the change.
	lastCause time.Duration
	missed    []string
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == measureCommand {
		measureChild(os.Args[2:])
		return
	}
	log.SetFlags(log.Ltime)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	only := flag.String("only", "admission,rate,flood,fleet,reflector,watch,large,dense,status,realistic,ready,pairs,overlap,tenants,burst",
		"the parts to run; reflector, watch, large and dense need fleet")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{}
	defer func() {
		for _, miss := range b.missed {
			log.Print("Missed: ", miss)
		}
	}()
	if flag.Arg(0) == isolatedCommand {
		return b.isolatedChild(ctx)
	}
	return b.runParts(ctx, strings.Split(*only, ","))
}

func (b *bench) runParts(ctx context.Context, wanted []string) error {
	isWanted := func(name string) bool {
		return slices.Contains(wanted, name) || slices.Contains(wanted, path.Dir(name))
	}
	onlyWanted := func(parts ...part) []part {
		return slices.DeleteFunc(parts, func(p part) bool { return !isWanted(p.name) })
	}
	fmt.Println("| Work | Measured | Baseline | Result |\n|---|---|---|---|")
	// The parts of one row share a control plane.
	for _, parts := range slices.Concat([][]part{
		{{"admission", b.admission}},
		{{"rate", b.rate}},
		{{"fleet", b.fleet}, {"reflector", b.reflector}, {"watch", b.watch}, {"large", b.large}},
		{{"flood", b.besideQuiet(b.flood)}},
		{{"dense", b.dense}},
		{{"status", b.status}},
		{{"realistic", b.realistic}},
		{{"ready", b.ready}},
		{{"pairs", b.pairs}},
		{{"overlap", b.overlap}},
	}, b.hostile()) {
		if err := b.onNewStack(ctx, onlyWanted(parts...)); err != nil {
			return err
		}
	}
	if isWanted(probesPart) {
		if err := startIsolatedChild(ctx); err != nil {
			return err
		}
	}
	// This part comes last, as it prints a table of its own.
	return b.onNewStack(ctx, onlyWanted(part{"burst", b.burst}))
}

type part struct {
	name string
	run  func(context.Context) error
}

func (b *bench) onNewStack(ctx context.Context, parts []part) (err error) {
	if len(parts) == 0 {
		return nil
	}
	if b.Stack, err = stack.Start(ctx, stack.Options{}); err != nil {
		return err
	}
	defer b.Stop()
	if b.binary, err = b.InstallReconciler(ctx); err != nil {
		return err
	}
	for _, p := range parts {
		log.Print("Measuring: ", p.name)
		if err := p.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

// row is one line of the table. A target that is not met is logged at the end.
type row struct {
	work, measured, baseline, result, target string
	met                                      bool
}

func (b *bench) print(r row) {
	if r.target != "" && !r.met {
		b.missed = append(b.missed, r.work+", whose target is "+r.target)
	}
	fmt.Printf("| %s | %s | %s | %s |\n", r.work, r.measured, r.baseline, r.result)
}

// printRatio reports a time that may be at most limit times its baseline.
func (b *bench) printRatio(work string, took time.Duration, baselineName string, baseline time.Duration, limit float64) {
	ratio := float64(took) / float64(baseline)
	r := row{work, short(took), baselineName + ": " + short(baseline), fmt.Sprintf("%.2f×", ratio), "", ratio <= limit}
	if limit > 0 {
		r.target = fmt.Sprintf("≤ %g×", limit)
	}
	b.print(r)
}

func (b *bench) printMemory(work string, mib, limit float64) {
	b.print(row{work: work, measured: fmt.Sprintf("%.0f MiB", mib), target: fmt.Sprintf("≤ %g MiB", limit), met: limit == 0 || mib <= limit})
}

func short(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", float64(d)/float64(time.Millisecond))
	}
	return fmt.Sprintf("%.4g s", d.Seconds())
}

func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1]
}

func timed(do func() error) (time.Duration, error) {
	start := time.Now()
	err := do()
	return time.Since(start), err
}
