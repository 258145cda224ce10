package metrics

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/transport"
)

func TestAWrongURLIsRefusedWithoutBeingRepeated(t *testing.T) {
	for _, url := range []string{"", "host:9091", "ftp://host", "http://", "http://host?a=b", "http://host#a", "http://user:secret@host:port"} {
		_, err := NewPusher(Gateway{URL: url, Job: "j"})
		assert.EqualError(t, err, "the Pushgateway URL must look like http://host:9091", url)
	}
}

func TestLabelsThatWouldChangeTheGroupAreRefused(t *testing.T) {
	for _, name := range []string{"job", "scope", "outcome", "ingress", "ingress_namespace", "kind", "a-b", "1a", "__a", ""} {
		_, err := NewPusher(Gateway{URL: "http://in-process", Job: "j", Labels: map[string]string{name: "v"}})
		assert.EqualError(t, err, `"`+name+`" cannot be a push label: it is reserved, or not a Prometheus label name`)
	}
	for _, value := range []string{"", ".", ".."} {
		_, err := NewPusher(Gateway{URL: "http://in-process", Job: "j", Labels: map[string]string{"site": value}})
		assert.EqualError(t, err, "push label site needs a value", value)
	}
}

func TestWrongTLSSettingsAreReportedAtOnce(t *testing.T) {
	tls := transport.TLSConfig{CAData: []byte("no certificate")}
	_, err := NewPusher(Gateway{URL: "https://in-process", Job: "j", Transport: transport.Config{TLS: tls}})
	assert.ErrorContains(t, err, "set up the Pushgateway client")
}

func TestCredentialsMoveFromTheURLToAHeader(t *testing.T) {
	gateway := newPushgateway()
	settings := gateway.settings()
	settings.URL = "http://user:secret@in-process/base/"
	pusher, err := NewPusher(settings)
	require.NoError(t, err)

	_, err = pusher.LastSuccess(t.Context())

	require.NoError(t, err)
	request := gateway.requests[0]
	assert.Equal(t, "http://in-process/base/api/v1/metrics", request.URL.String())
	user, password, _ := request.BasicAuth()
	assert.Equal(t, "user:secret", user+":"+password)
}

func TestThePathNamesTheGroup(t *testing.T) {
	for want, edit := range map[string]func(*Gateway){
		"/metrics/job/j":            func(*Gateway) {},
		"/metrics/job/j/scope/a":    func(g *Gateway) { g.Scope = "a" },
		"/metrics/job/j/site/a b+c": func(g *Gateway) { g.Labels = map[string]string{"site": "a b+c"} },
	} {
		gateway := newPushgateway()
		settings := gateway.settings()
		edit(&settings)
		pusher, err := NewPusher(settings)
		require.NoError(t, err)

		require.NoError(t, pusher.Push(t.Context(), pass(100)))

		assert.Equal(t, want, gateway.requests[1].URL.Path)
	}
}
