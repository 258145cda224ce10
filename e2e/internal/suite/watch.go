//go:build e2e

package suite

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// Watching is a run with --watch.
type Watching struct {
	*Execution
	URL string
}

// Watch returns once the binary has made its pass and follows changes.
func Watch(t *testing.T, binary stack.Reconciler, args ...string) Watching {
	address, _ := stack.FreeAddress()
	cmd := binary.Command(t.Context(), append(args, "-o", "json", "--watch", "--listen-address", address)...)
	w := Watching{Execution: Start(t, cmd), URL: "http://" + address}
	w.AwaitReady(true)
	return w
}

// AwaitReady waits until /readyz gives this answer.
func (w Watching) AwaitReady(want bool) {
	Eventually(w.T, fmt.Sprint("readiness ", want), func() bool {
		probe := stack.Answers(http.DefaultClient, w.URL+"/readyz")
		ready := probe(w.T.Context()) == nil
		return ready == want
	})
}

// AwaitOutcome waits until the metrics count this many Ingresses with the outcome.
func (w Watching) AwaitOutcome(outcome string, count float64) {
	w.T.Helper()
	Eventually(w.T, fmt.Sprint(count, " ", outcome), func() bool {
		got, known := Scrape(w.T, http.DefaultClient, w.URL, "")[`ingresses{outcome="`+outcome+`"}`]
		return known && got == count
	})
}

// Sum adds up the series of a metric.
func (w Watching) Sum(metric string) (total float64) {
	for series, value := range Scrape(w.T, http.DefaultClient, w.URL, "") {
		if strings.HasPrefix(series, metric+"{") {
			total += value
		}
	}
	return total
}

// Stop sends SIGTERM, and requires a clean exit.
func (w Watching) Stop() *Execution {
	require.NoError(w.T, w.Cmd.Process.Signal(syscall.SIGTERM))
	return w.Wait(0)
}

// AwaitBackend waits until the Ingress names this Service.
func (n Namespace) AwaitBackend(name, want string) {
	n.T.Helper()
	Eventually(n.T, name+" naming "+want, func() bool { return n.Backend(name) == want })
}

// Stamps counts the patches of Ingresses since the run started.
func (e *Execution) Stamps() int {
	return len(slices.DeleteFunc(e.Writes(), func(write string) bool { return write != "patch ingresses" }))
}
