package cli

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// quiet keeps the log to errors, in a form that can be compared.
const quiet = " --log-format=text --log-level=error"

func TestRunRepairsUnlessItIsDry(t *testing.T) {
	c := newCluster(t)
	c.Stale("b", 1)
	c.expect("--dry-run=client --strict"+quiet, exitStrict, `
NAMESPACE  NAME  KIND     OUTCOME  REASON
b          web0  Ingress  stale    path-0: old -> new
2 annotated: 1 stale, 1 current
`)
	assert.Empty(t, c.Writes())

	c.expect("--strict"+quiet, exitDone, `
NAMESPACE  NAME  KIND     OUTCOME   REASON
b          web0  Ingress  repaired  path-0: old -> new
2 annotated: 1 repaired, 1 current
`)
	assert.Equal(t, "new", c.Backend("b/web0"))
	c.expect("--watch-for=1ms"+quiet, exitDone, "\n2 annotated: 2 current\n")
}

func TestRunFailsIfKyvernoDoesNotRepair(t *testing.T) {
	c := newCluster(t)
	c.Stale("b", 1)
	c.UsePolicy(false)
	assert.Equal(t, exitFailed, c.run("-o json").code)
}

func TestRunThatListedNothingPrintsNoReport(t *testing.T) {
	c := newCluster(t)
	c.forbid("list ingresses")
	c.expect(quiet, exitFailed, `
ERR Run failed error="list ingresses in all namespaces: things is forbidden: User \"u\" cannot"
`)
}

func TestStrictRunFailsOnAMissingNamespace(t *testing.T) {
	c := newCluster(t)
	c.expect("-n typo --strict --log-format=text", exitStrict, `
WRN No such namespace namespace=typo
0 annotated
`)
}

func TestWatchFailsIfItsAddressIsTaken(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	ended := newCluster(t).run("--watch --listen-address=" + listener.Addr().String())
	assert.Equal(t, exitFailed, ended.code)
	assert.Contains(t, ended.stderr, "--listen-address: listen tcp")
}

func TestWatchIsReadyOnlyWhileItSeesTheWholeCluster(t *testing.T) {
	live := metrics.NewLive()
	get := func(path string) int {
		reply := httptest.NewRecorder()
		handler(live).ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		return reply.Code
	}
	assert.Equal(t, http.StatusServiceUnavailable, get("/readyz"))
	live.Observe(report.Report{})
	assert.Equal(t, http.StatusOK, get("/readyz"))
	live.Observe(report.Report{Partial: true})
	assert.Equal(t, http.StatusServiceUnavailable, get("/readyz"))
	assert.Equal(t, http.StatusOK, get("/healthz"))
	assert.Equal(t, http.StatusOK, get("/metrics"))
}

// pushgateway is empty, and takes every push.
type pushgateway struct {
	url   string
	mutex sync.Mutex
	// passwords has that of each push.
	passwords []string
}

func newPushgateway(t *testing.T) *pushgateway {
	gateway := &pushgateway{}
	server := httptest.NewServer(gateway)
	t.Cleanup(server.Close)
	gateway.url = server.URL
	return gateway
}

func (g *pushgateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		_, _ = w.Write([]byte(`{"status": "success", "data": []}`))
		return
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	_, password, _ := r.BasicAuth()
	g.passwords = append(g.passwords, password)
}

func (g *pushgateway) pushes() []string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.passwords
}

func TestRunPushesUnlessItIsDry(t *testing.T) {
	c := newCluster(t)
	gateway := newPushgateway(t)
	passwordFile := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte("from-file\r\n"), 0o600))
	c.env[passwordVariable] = "from-env"
	c.env[envName("pushgateway-url")] = gateway.url
	c.env[envName("pushgateway-username")] = "ann"

	assert.Equal(t, exitDone, c.run("--dry-run").code)
	assert.Empty(t, gateway.pushes())
	assert.Equal(t, exitDone, c.run("").code)
	assert.Equal(t, exitFailed, c.run("--context=nope --pushgateway-password-file="+passwordFile).code)
	assert.Equal(t, []string{"from-env", "from-file"}, gateway.pushes(), "even a run that could not begin is pushed")
}

func TestBadPushFlagsAreRefusedBeforeAnyRequest(t *testing.T) {
	c := newCluster(t)
	c.env[envName("pushgateway-url")] = newPushgateway(t).url
	c.expect("--push-timeout=0", exitUsage, `
error: --push-timeout must be above zero (see ingress-reconciler --help)
`)
	c.env[passwordVariable] = "secret"
	c.expect("", exitUsage, `
error: a Pushgateway password needs --pushgateway-username (see ingress-reconciler --help)
`)
	assert.Empty(t, c.Requests(""))
}

func TestScopeLabelIsTheSameForTheSameRoutes(t *testing.T) {
	assert.Empty(t, scopeLabel(config.Scope{Settings: config.Default()}))
	assert.Equal(t, "namespace=a,b;exclude-namespace=c;selector=x=y;ingress-class=nginx;annotation-prefix=acme.com", scopeLabel(config.Scope{
		Settings:     config.Settings{Config: route.Config{Prefix: "acme.com"}, Namespaces: []string{"b", "a", "b"}, Excluded: []string{"c"}},
		Labels:       "x=y",
		IngressClass: "nginx",
	}))
}
