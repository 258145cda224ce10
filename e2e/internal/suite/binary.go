//go:build e2e

package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// Execution is one run of the binary.
type Execution struct {
	T        *testing.T
	Cmd      *exec.Cmd
	Stdout   bytes.Buffer
	Stderr   bytes.Buffer
	Requests Recording
	jsonReport
}

// jsonReport is what a run prints with -o json.
type jsonReport struct {
	Summary map[string]int
	Results []report.Result
}

// Start starts a program, and kills it if it outlasts the test.
func Start(t *testing.T, cmd *exec.Cmd) *Execution {
	t.Helper()
	e := &Execution{T: t, Cmd: cmd, Requests: recordRequests()}
	cmd.Stdout = &e.Stdout
	cmd.Stderr = &e.Stderr
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			t.Logf("%s was still running, and had logged:\n%.4000s", cmd, &e.Stderr)
		}
	})
	return e
}

// Begin starts the binary with a JSON report.
func Begin(t *testing.T, args ...string) *Execution {
	t.Helper()
	return Start(t, Reconciler().Command(t.Context(), append([]string{"-o", "json"}, args...)...))
}

// Run waits for the binary, and requires its exit code.
func Run(t *testing.T, code int, args ...string) *Execution {
	t.Helper()
	return Begin(t, args...).Wait(code)
}

// Wait requires the exit code, and decodes the report if it is JSON.
func (e *Execution) Wait(code int) *Execution {
	e.T.Helper()
	_ = e.Cmd.Wait()
	require.Equal(e.T, code, e.Cmd.ProcessState.ExitCode(), "stdout: %.2000s\nstderr: %.4000s", &e.Stdout, &e.Stderr)
	if bytes.HasPrefix(e.Stdout.Bytes(), []byte("{")) {
		require.NoError(e.T, json.Unmarshal(e.Stdout.Bytes(), &e.jsonReport))
	}
	return e
}

// Outcomes maps each reported name to its outcome.
func (e *Execution) Outcomes() map[string]string {
	outcomes := map[string]string{}
	for _, result := range e.Results {
		outcomes[result.Name] = string(result.Outcome)
	}
	return outcomes
}

// Writes lists, as "verb resource", what the binary has asked to store since it started.
func (e *Execution) Writes() []string {
	e.T.Helper()
	requests, err := e.Requests()
	require.NoError(e.T, err)
	var writes []string
	for _, request := range requests {
		byKyverno := strings.HasPrefix(request.User.Username, "system:serviceaccount:kyverno:")
		if request.Writes() && !byKyverno {
			writes = append(writes, request.Verb+" "+request.ObjectRef.Resource)
		}
	}
	return writes
}

// OneLine requires that the run printed nothing but one line, and returns it.
func (e *Execution) OneLine() string {
	e.T.Helper()
	require.Empty(e.T, e.Stdout.String())
	require.Equal(e.T, 1, strings.Count(e.Stderr.String(), "\n"), e.Stderr.String())
	return e.Stderr.String()
}

// recordRequests starts a recording, but no control plane for the sake of it.
func recordRequests() Recording {
	if cluster := runningCluster(); cluster != nil {
		return cluster.Requests()
	}
	return func() ([]stack.Request, error) {
		return nil, errors.New("the program started before the control plane, so its requests were not recorded")
	}
}

// ByHand runs the binary outside a pod, requires its exit code, and returns stdout, then stderr.
func ByHand(t *testing.T, kubeconfig string, code int, args ...string) string {
	t.Helper()
	binary := stack.Reconciler{Path: Reconciler().Path, Kubeconfig: kubeconfig}
	e := Start(t, binary.ByHand(t.Context(), args...)).Wait(code)
	return e.Stdout.String() + e.Stderr.String()
}

// AsAdmin is ByHand with an administrator's kubeconfig.
func AsAdmin(t *testing.T, code int, args ...string) string {
	t.Helper()
	return ByHand(t, Cluster().Kubeconfig, code, args...)
}

// Subcommand runs a subcommand, requires its exit code and that it wrote nothing, and returns its output.
func Subcommand(t *testing.T, code int, args ...string) string {
	t.Helper()
	e := Start(t, Reconciler().Command(t.Context(), args...)).Wait(code)
	assert.Empty(t, e.Writes())
	return e.Stdout.String() + settingsNote.ReplaceAllString(e.Stderr.String(), "")
}

// settingsNote is the line in which a command says what it has taken from the install.
var settingsNote = regexp.MustCompile(`(?m)^Using .*\n`)

// ParseJSON requires that the text decodes, and returns its value.
func ParseJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// Admin returns the binary with an administrator's kubeconfig.
func Admin() stack.Reconciler {
	return stack.Reconciler{Path: Reconciler().Path, Kubeconfig: Cluster().Kubeconfig}
}
