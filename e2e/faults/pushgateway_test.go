//go:build e2e

package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/cert"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

// gatewayProxy returns the URL of a proxy to the shared Pushgateway.
func gatewayProxy(t *testing.T, inject suite.Fault) string {
	target, err := url.Parse(suite.Cluster().PushgatewayURL)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { inject(w, r, forward) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestFailedPushFailsTheRunAfterTheRepairs(t *testing.T) {
	nowhere, _ := stack.FreeAddress()
	isPush := func(r *http.Request) bool { return r.Method != http.MethodGet }
	for name, c := range map[string]struct{ url, says string }{
		"down":    {"http://" + nowhere, "connection refused"},
		"hangs":   {gatewayProxy(t, suite.Hang), "deadline exceeded"},
		"refuses": {gatewayProxy(t, suite.On(isPush, suite.Answer(400))), "status code 400"},
		"redirects": {gatewayProxy(t, suite.On(isPush, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, "/metrics", http.StatusFound)
		})), "status code 302"},
	} {
		t.Run(name, func(t *testing.T) {
			staleFleet(t)
			result := suite.Run(t, 1, "--pushgateway-url", c.url, "--push-timeout=2s")
			assert.Equal(t, fleetSize, result.Summary["repaired"])
			assert.Contains(t, result.Stderr.String(), c.says)
		})
	}
}

func TestUnreadablePushgatewayLosesNoHistory(t *testing.T) {
	suite.Run(t, 0, suite.PushFlags(t)...)
	before := suite.Pushed(t)
	writeOnly := gatewayProxy(t, suite.On(func(r *http.Request) bool { return r.Method == http.MethodGet }, suite.Answer(403)))
	suite.Run(t, 1, "--pushgateway-url", writeOnly, "--push-job", t.Name())
	assert.Subset(t, suite.Pushed(t), map[string]float64{"total": 1, "last_run_success": 0, "last_success_timestamp_seconds": before["last_success_timestamp_seconds"]})
}

func TestCountersStartOverWithThePushgateway(t *testing.T) {
	suite.Run(t, 0, suite.PushFlags(t)...)
	suite.Cluster().Pushgateway.Kill()
	require.NoError(t, suite.Cluster().Pushgateway.Start(t.Context()))
	var requests atomic.Int32
	starting := gatewayProxy(t, suite.On(func(*http.Request) bool { return requests.Add(1) == 1 }, suite.Answer(503)))
	suite.Run(t, 0, "--pushgateway-url", starting, "--push-job", t.Name())
	assert.Subset(t, suite.Pushed(t), map[string]float64{"total": 1, "last_run_success": 1})
}

func TestPushgatewayWithTLSAndAPassword(t *testing.T) {
	const password = "s3cret pass:word"
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	require.NoError(t, err)
	ca := suite.WriteFile(t, "tls.crt", string(certificate))
	gateway, address, err := suite.Cluster().StartPushgateway(t.Context(), "--web.config.file="+suite.WriteFile(t, "web.yaml", fmt.Sprintf(
		"tls_server_config: {cert_file: %q, key_file: %q}\nbasic_auth_users: {pusher: %q}", ca, suite.WriteFile(t, "tls.key", string(key)), hash)))
	require.NoError(t, err)
	defer gateway.Kill()
	address = strings.Replace(address, "http:", "https:", 1)

	for _, c := range []struct {
		code       int
		says, with string
		args       []string
	}{
		{1, "unknown authority", address, nil},
		{1, "status code 401", strings.Replace(address, "//", "//pusher:s3cret-but-wrong@", 1), []string{"--pushgateway-ca-file", ca}},
		{0, "", address, []string{"--pushgateway-ca-file", ca, "--pushgateway-username=pusher", "--pushgateway-password-file", suite.WriteFile(t, "password", password+"\n")}},
	} {
		log := suite.Run(t, c.code, append(c.args, "--log-level=debug", "--pushgateway-url", c.with)...).Stderr.String()
		assert.Contains(t, log, c.says)
		assert.NotContains(t, log, "s3cret")
	}
	roundTripper, err := transport.New(&transport.Config{Username: "pusher", Password: password, TLS: transport.TLSConfig{CAFile: ca}})
	require.NoError(t, err)
	assert.Subset(t, suite.Scrape(t, &http.Client{Transport: roundTripper}, address, `job="ingress-reconciler"`), map[string]float64{"total": 1})
}

func TestPushgatewayBehindABearerToken(t *testing.T) {
	guarded := gatewayProxy(t, suite.On(func(r *http.Request) bool { return r.Header.Get("Authorization") != "Bearer t0ken" }, suite.Answer(401)))
	cmd := suite.Reconciler().Command(t.Context(), "--pushgateway-url", guarded, "--push-job", t.Name())
	cmd.Env = append(cmd.Env, "INGRESS_RECONCILER_PUSHGATEWAY_TOKEN=t0ken")
	suite.Start(t, cmd).Wait(0)
	suite.Run(t, 0, "--pushgateway-url", guarded, "--push-job", t.Name(), "--pushgateway-token-file", suite.WriteFile(t, "token", "t0ken\n"))
	assert.Subset(t, suite.Pushed(t), map[string]float64{"total": 2})
}
