//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// execution is one run of the binary.
type execution struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	requests       recording
	Summary        map[string]int
	Results        []report.Result
}

func start(t *testing.T, cmd *exec.Cmd) *execution {
	t.Helper()
	e := &execution{t: t, cmd: cmd, requests: cluster.Requests()}
	cmd.Stdout, cmd.Stderr = &e.stdout, &e.stderr
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			t.Logf("%s was still running, and had logged:\n%.4000s", cmd, &e.stderr)
		}
	})
	return e
}

// begin starts the binary with a JSON report.
func begin(t *testing.T, args ...string) *execution {
	t.Helper()
	return start(t, reconciler.Command(t.Context(), append([]string{"-o", "json"}, args...)...))
}

// run waits for the binary, and requires its exit code.
func run(t *testing.T, code int, args ...string) *execution {
	t.Helper()
	return begin(t, args...).wait(code)
}

func (e *execution) wait(code int) *execution {
	e.t.Helper()
	_ = e.cmd.Wait()
	require.Equal(e.t, code, e.cmd.ProcessState.ExitCode(), "stdout: %.2000s\nstderr: %.4000s", &e.stdout, &e.stderr)
	if bytes.HasPrefix(e.stdout.Bytes(), []byte("{")) {
		require.NoError(e.t, json.Unmarshal(e.stdout.Bytes(), e))
	}
	return e
}

// outcomes maps each reported name to its outcome.
func (e *execution) outcomes() map[string]string {
	outcomes := map[string]string{}
	for _, result := range e.Results {
		outcomes[result.Name] = string(result.Outcome)
	}
	return outcomes
}

// writes lists, as "verb resource", what the binary has asked to store since it started.
func (e *execution) writes() []string {
	e.t.Helper()
	requests, err := e.requests()
	require.NoError(e.t, err)
	var writes []string
	for _, request := range requests {
		if request.Writes() && !strings.HasPrefix(request.User.Username, "system:serviceaccount:kyverno:") {
			writes = append(writes, request.Verb+" "+request.ObjectRef.Resource)
		}
	}
	return writes
}

// oneLine requires that the run printed nothing but one line, and returns it.
func (e *execution) oneLine() string {
	e.t.Helper()
	require.Empty(e.t, e.stdout.String())
	require.Equal(e.t, 1, strings.Count(e.stderr.String(), "\n"), e.stderr.String())
	return e.stderr.String()
}

// pushFlags push to the shared Pushgateway, under a job of the test's own.
func pushFlags(t *testing.T, args ...string) []string {
	return append(args, "--pushgateway-url", cluster.PushgatewayURL, "--push-job", t.Name())
}

// pushed returns the series of the test's job on the shared Pushgateway.
func pushed(t *testing.T) map[string]float64 {
	t.Helper()
	return scrape(t, http.DefaultClient, cluster.PushgatewayURL, `job="`+t.Name()+`"`)
}

// scrape returns our series that have the label, without it and the common prefix.
func scrape(t *testing.T, client *http.Client, url, label string) map[string]float64 {
	t.Helper()
	page, err := stack.Fetch(t.Context(), client, url+"/metrics")
	require.NoError(t, err)
	series := map[string]float64{}
	for line := range strings.Lines(page) {
		if line, ok := strings.CutPrefix(strings.TrimSpace(line), "reconciliation_"); ok && strings.Contains(line, label) {
			if label != "" {
				line = strings.NewReplacer(`instance="",`+label+",", "", `{instance="",`+label+"}", "").Replace(line)
			}
			at := strings.LastIndex(line, " ")
			series[line[:at]], err = strconv.ParseFloat(line[at+1:], 64)
			require.NoError(t, err)
		}
	}
	return series
}
