//go:build e2e

package suite

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// Fault handles a request in place of the API server, or passes it on.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Proxy stands between the binary and the real API server.
type Proxy struct {
	*httptest.Server
	// Flag points the binary at the proxy.
	Flag string
}

// NewProxy starts a proxy on loopback that gives every request to the fault.
func NewProxy(t *testing.T, inject Fault) Proxy {
	t.Helper()
	target, err := url.Parse(Cluster().Config.Host)
	require.NoError(t, err)
	quiet := log.New(io.Discard, "", 0)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval = -1
	forward.ErrorLog = quiet
	forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(Cluster().Config))
	require.NoError(t, err)

	handler := func(w http.ResponseWriter, r *http.Request) { inject(w, r, forward) }
	server := httptest.NewUnstartedServer(http.HandlerFunc(handler))
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	config := rest.CopyConfig(Reconciler().Config)
	config.Host = server.URL
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	config.CAFile = WriteFile(t, "ca.crt", string(certificate))
	return Proxy{Server: server, Flag: "--kubeconfig=" + WriteKubeconfig(t, config)}
}

// On applies a fault to some requests, and passes on the rest.
func On(matches func(*http.Request) bool, inject Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if matches(r) {
			inject(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

// IsStamp matches a patch of an Ingress.
func IsStamp(r *http.Request) bool {
	return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/ingresses/")
}

// IsWrite matches every request but a GET.
func IsWrite(r *http.Request) bool { return r.Method != http.MethodGet }

// IsServiceList matches a list of Services, but not a watch.
func IsServiceList(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/services") && !r.URL.Query().Has("watch")
}

// Answer replies with the code in plain text, as a load balancer would.
func Answer(code int) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, "injected", code) }
}

// Status answers in the form of the API server's own errors.
func Status(code int, reason metav1.StatusReason) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":%q,"code":%d}`, reason, code)
	}
}

// Drop closes the connection without passing the request on.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// DropReply lets the request take effect, and loses the reply.
func DropReply(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// Hang never replies.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	// The server notices that the client has left only once the body is read.
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// SmallPages makes a few objects span several pages.
func SmallPages(r *http.Request) {
	query := r.URL.Query()
	query.Set("limit", "2")
	r.URL.RawQuery = query.Encode()
}

// FirstTry matches the first of each distinct request.
func FirstTry() func(*http.Request) bool {
	var seen sync.Map
	return func(r *http.Request) bool {
		_, again := seen.LoadOrStore(r.Method+r.URL.Path, true)
		return !again
	}
}
