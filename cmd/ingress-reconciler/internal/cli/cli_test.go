package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// invoke runs the command line where it can find no cluster.
func invoke(t *testing.T, env map[string]string, stdin string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var out, err strings.Builder
	getenv := func(name string) string { return env[name] }
	code = execute(t.Context(), console{in: strings.NewReader(stdin), out: &out, err: &err, getenv: getenv, version: "v9"}, args)
	return code, out.String(), err.String()
}

func TestWrongUsageGivesOneLineAndExitCode2(t *testing.T) {
	const gateway = "--pushgateway-url=http://127.0.0.1:1 "
	for args, want := range map[string]string{
		"--nope":                         "unknown flag: --nope",
		"polcy":                          `unexpected argument "polcy"`,
		"--dry-run client":               `unexpected argument "client"`,
		"--dry-run=maybe":                "choose server or client",
		"--namespace=":                   `"" is not a namespace name`,
		"-n a/../b":                      "is not a namespace name",
		"-n a --exclude-namespace a":     "both named and excluded",
		"-l a=(":                         "--selector",
		"-o yaml":                        "choose one of table, json",
		"explain":                        "name a route, or give -f",
		"status -A web":                  "write NAMESPACE/NAME",
		"pin a/b/c":                      "is not NAME, TYPE/NAME, NAMESPACE/NAME or",
		"pin --kind httproute a/ing/web": "of another kind than --kind",
		"pause -n a,b ingress/web":       "could be in several namespaces",
		"pause":                          "either name routes, or give -l or --all",
		"resume web --all":               "either name routes",
		"pause web --for 0s":             "more than zero",
		"pause web --reason " + strings.Repeat("x", 201): "the limit is 200",
		"wait web --from=":                      "the name of one Service",
		"wait web --from a --from b":            "give it once",
		"wait web --to=":                        "write a label selector",
		"wait web --timeout -1s":                "cannot be negative",
		"history --since -1h":                   "cannot be negative",
		"check -f . --flavor classic --bridges": "need the cel flavor",
		"help stats":                            `there is no command "stats"`,
		"completion tcsh":                       "name a shell: bash, zsh",
		"check -f . --exclude [":                "syntax error in pattern",
		"--concurrency 0":                       "at least 1",
		"--request-timeout soon":                "Invalid timeout",
		"status --request-timeout -1s":          "cannot be negative",
		"--timeout -1s":                         "cannot be negative",
		"--annotation-prefix a.io/":             "without a slash",
		"policy --flavor new":                   "choose one of cel, classic",
		"--pushgateway-url u:hunter2@host":      "must look like http://host:9091",
		gateway + "--push-label outcome=x":      "cannot be a push label",
		gateway + "--push-label a=..":           "needs a value",
		gateway + "--pushgateway-key-file k":    "go together",
	} {
		code, stdout, stderr := invoke(t, nil, "", strings.Fields(args)...)
		assert.Equal(t, exitUsage, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want)
		assert.NotContains(t, stderr, "hunter2")
		assert.Equal(t, 1, strings.Count(stderr, "\n"), args)
	}
}

func TestFlagsMayComeBeforeTheCommand(t *testing.T) {
	for args, want := range map[string]string{
		"--context status -n a status web": "status [--context status -n a web]",
		"--kubeconfig=k status -A":         "status [--kubeconfig=k -A]",
		"-n status --dry-run":              "ingress-reconciler [-n status --dry-run]",
	} {
		cmd, rest, err := newRoot(console{}, &runFlags{}).Find(strings.Fields(args))
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(cmd.Name(), " ", rest))
	}
	code, stdout, _ := invoke(t, nil, "", "--context", "c", "--bridges", "policy")
	assert.Equal(t, exitDone, code, "an alias with --context works for a command that needs no cluster")
	assert.Contains(t, stdout, "ingress-reconciler/bridges")
}

func TestHelpAndVersionAreCommandsToo(t *testing.T) {
	for command, flag := range map[string]string{"help": "--help", "help pin": "pin --help", "version": "--version"} {
		_, want, _ := invoke(t, nil, "", strings.Fields(flag)...)
		code, stdout, _ := invoke(t, nil, "", strings.Fields(command)...)
		assert.Equal(t, exitDone, code)
		assert.Equal(t, want, stdout)
	}
}

func TestHelpNamesTheKubectlPlugin(t *testing.T) {
	defer func(name string) { os.Args[0] = name }(os.Args[0])
	os.Args[0] = "/usr/local/bin/kubectl-ingress_reconciler"
	_, stdout, _ := invoke(t, nil, "", "help", "status")
	assert.Contains(t, stdout, "\n  kubectl ingress-reconciler status -A --problems\n")
}

func TestFlagsWinOverTheEnvironment(t *testing.T) {
	env := map[string]string{"INGRESS_RECONCILER_NAMESPACE": "a, b", "INGRESS_RECONCILER_ANNOTATION_PREFIX": "env.io"}
	_, stdout, _ := invoke(t, env, "", "policy", "--annotation-prefix", "flag.io")
	assert.Contains(t, stdout, "request.namespace in ['a', 'b']")
	assert.Contains(t, stdout, "flag.io/backend-match")

	code, _, stderr := invoke(t, map[string]string{"INGRESS_RECONCILER_CONCURRENCY": "many"}, "")
	assert.Equal(t, exitUsage, code)
	assert.Contains(t, stderr, "INGRESS_RECONCILER_CONCURRENCY")
}

func TestAScriptsOwnVariablesAreNotTakenForFlags(t *testing.T) {
	c := newCluster(t)
	for _, name := range []string{"VERSION", "HELP", "CLUSTER", "USER", "SERVER", "TOKEN"} {
		c.env[envPrefix+name] = "prod"
	}
	assert.Empty(t, c.run("status -A").stderr)
}

func TestTableEscapesControlCharactersAndLeavesOutCurrentRows(t *testing.T) {
	var out strings.Builder
	require.NoError(t, printReport(&out, tableFormat, report.Report{Results: []report.Result{
		{Kind: "Ingress", Namespace: "a", Name: "fine", Outcome: report.Current},
		{Kind: "Ingress", Namespace: "a", Name: "web", Outcome: report.Refused, Reason: "no\x1b[2J\t\u202e"},
	}}))
	assert.Equal(t, `NAMESPACE  NAME  KIND     OUTCOME  REASON
a          web   Ingress  refused  no\x1b[2J\t\u202e
2 annotated: 1 refused, 1 current
`, out.String())
}
