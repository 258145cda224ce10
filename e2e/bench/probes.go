package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// Probes connect to cluster IPs. So their part runs only in a copy of the benchmark, inside
// a network namespace of its own, whose loopback interface has all those addresses.
const (
	isolatedCommand = "isolated-child"
	probesPart      = "tenants/probes"
)

// The probes of quietPort are accepted, and those of loudPort time out.
const (
	quietPort = 80
	loudPort  = 81
)

// startIsolatedChild runs that copy, which prints its own rows.
func startIsolatedChild(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		log.Print("Skipped, as it needs Linux: ", probesPart)
		return nil
	}
	self, err := os.Executable()
	// Nothing can be downloaded in there.
	if err := errors.Join(err, stack.Build(ctx, stack.Options{})); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(stack.Root(), "scripts", "in-netns.sh"),
		"sh", "-c", `ip address add "$0" dev lo && exec "$@"`, stack.DefaultServiceRange, self, isolatedCommand)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", probesPart, err)
	}
	return nil
}

func (b *bench) isolatedChild(ctx context.Context) error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return errors.New("probes must run in a network namespace of their own")
		}
	}
	return b.onNewStack(ctx, []part{{probesPart, b.besideQuiet(b.manyProbes)}})
}

// manyProbes gives the loud tenant many slots with two candidates, whose probes all time out.
func (b *bench) manyProbes(ctx context.Context) error {
	const work = "1,000 slots with two candidates whose probes time out"
	stop, err := listenOnClusterIPs(ctx)
	if err != nil {
		return err
	}
	defer stop()
	if err := errors.Join(inParallel(0, 1000, 4, func(i int) error { return b.addSlotWithTwoCandidates(ctx, i) }), b.useCEL(ctx)); err != nil {
		return err
	}
	watcher, err := b.startWatching(ctx, "--probe")
	if err != nil {
		return err
	}
	defer watcher.Kill()

	const period = 10 * time.Second
	before := watcher.CPUTime()
	time.Sleep(period)
	b.print(row{work: work + ": CPU of the watch in " + short(period), measured: short(watcher.CPUTime() - before)})
	if err := b.timeQuiet(ctx, work, 2*time.Second); err != nil {
		return err
	}

	// A move to a successor waits for the probes of both Services.
	b.generation++
	took, err := b.timeRepair(ctx, quiet, b.generation,
		func() error { return b.NextSecond(ctx) }, func() error { return b.addService(ctx, quiet, b.generation) })
	b.print(row{work: work + ": the neighbour's move to a successor", measured: short(took), target: "2 s", met: took <= 2*time.Second})
	b.printMemory("Peak RSS there", watcher.PeakMiB(), 96)
	return err
}

// addSlotWithTwoCandidates adds an Ingress with two ready candidates. It is on the one that its strategy prefers.
func (b *bench) addSlotWithTwoCandidates(ctx context.Context, i int) error {
	labels := fmt.Sprint("slot=", i)
	for _, letter := range []string{"a", "b"} {
		service := stack.Service(fmt.Sprint(letter, i), labels)
		service.Spec.Ports[0].Port = loudPort
		if err := b.CreateService(ctx, loud, service); err != nil {
			return err
		}
	}
	return b.createIngresses(ctx, loud, 1, func(string) *networkingv1.Ingress {
		ingress := stack.Ingress(fmt.Sprint("i", i), labels)
		ingress.Annotations[stack.Key("strategy")] = "first"
		path := stack.Path("/", fmt.Sprint("a", i))
		path.Backend.Service.Port.Number = loudPort
		ingress.Spec.Rules[0].HTTP.Paths[0] = path
		return ingress
	})
}

// listenOnClusterIPs stands in for the pods of both tenants. Nobody accepts: the kernel completes
// connections while a listener's backlog has room, and then leaves them unanswered.
func listenOnClusterIPs(ctx context.Context) (stop func(), err error) {
	var config net.ListenConfig
	roomy, err := config.Listen(ctx, "tcp4", fmt.Sprint(":", quietPort))
	if err != nil {
		return nil, err
	}
	full, err := config.Listen(ctx, "tcp4", fmt.Sprint(":", loudPort))
	if err != nil {
		return nil, errors.Join(err, roomy.Close())
	}
	stop = func() { _ = errors.Join(roomy.Close(), full.Close()) }
	if err := removeBacklog(full.(*net.TCPListener)); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func removeBacklog(listener *net.TCPListener) error {
	socket, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var listenErr error
	err = socket.Control(func(descriptor uintptr) { listenErr = syscall.Listen(int(descriptor), 0) })
	return errors.Join(err, listenErr)
}
