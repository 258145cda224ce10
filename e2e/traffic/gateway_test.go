//go:build e2e && ship

package traffic

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

// testGatewayKinds is a part of TestShipTraffic.
func testGatewayKinds(t *testing.T, ns suite.Namespace) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("tls.example.com", nil, nil)
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(t, err)
	roots, err := cert.NewPoolFromBytes(certificate)
	require.NoError(t, err)
	greet := func(listener net.Listener, name string) {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_, _ = io.ReadFull(connection, make([]byte, 1))
			fmt.Fprint(connection, name)
			_ = connection.Close()
		}
	}
	hear := func(connection net.Conn, err error) (string, error) {
		if err != nil {
			return "", err
		}
		defer connection.Close()
		// Until Traefik has the route, it waits for an HTTP request.
		_ = connection.SetDeadline(time.Now().Add(2 * time.Second))
		fmt.Fprint(connection, "?")
		name, err := io.ReadAll(connection)
		return string(name), err
	}
	for _, c := range []struct {
		kind, app, listener string
		serve               func(net.Listener, string)
		call                func(context.Context) (string, error)
	}{
		{"TCPRoute", "tcp", "tcp", greet, func(ctx context.Context) (string, error) {
			return hear(new(net.Dialer).DialContext(ctx, "tcp", traefikTCP))
		}},
		// Only the backends have the key, so a verified connection was passed through.
		{"TLSRoute", "tls", "tls", func(listener net.Listener, name string) {
			greet(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}}), name)
		}, func(ctx context.Context) (string, error) {
			return hear((&tls.Dialer{Config: &tls.Config{ServerName: "tls.example.com", RootCAs: roots}}).DialContext(ctx, "tcp", traefikTLS))
		}},
		{"GRPCRoute", "grpc", "web", serveGRPC, callGRPC},
	} {
		t.Run(c.kind, func(t *testing.T) {
			ns := suite.Namespace{T: t, Name: ns.Name}
			serve := func(name string) net.Listener {
				ns.AddService(name, "app="+c.app)
				declarePod(ns, t, name, true, true)
				listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", ns.Service(name).Spec.ClusterIP+":80")
				require.NoError(t, err)
				t.Cleanup(func() { _ = listener.Close() })
				go c.serve(listener, name)
				return listener
			}
			await := func(want string) {
				require.NoError(t, stack.Await(t.Context(), func(ctx context.Context) error {
					if got, err := c.call(ctx); got != want {
						return errors.Join(fmt.Errorf("%q answers, not %s", got, want), err)
					}
					return nil
				}))
			}
			old := serve(c.app + "-1")
			suite.Apply(t, strings.Replace(fmt.Sprintf(`
apiVersion: gateway.networking.k8s.io/v1
kind: %s
metadata: {name: %s, namespace: %s, annotations: {myorg.io/backend-match-labels: app=%[2]s}}
spec:
  parentRefs: [{name: traefik, sectionName: %[4]s}]
  hostnames: [%[2]s.example.com]
  rules: [{backendRefs: [{name: placeholder, port: 80}]}]`, c.kind, c.app, ns.Name, c.listener), "  hostnames: [tcp.example.com]\n", "", 1))
			await(c.app + "-1")
			require.NoError(t, old.Close())
			ns.DeleteService(c.app + "-1")
			serve(c.app + "-2")
			suite.AsAdmin(t, 0)
			await(c.app + "-2")
		})
	}
}

func onlyH2C() *http.Protocols {
	protocols := &http.Protocols{}
	protocols.SetUnencryptedHTTP2(true)
	return protocols
}

// serveGRPC answers any unary call with a message whose first field is the name.
func serveGRPC(listener net.Listener, name string) {
	server := &http.Server{Protocols: onlyH2C(), Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set("Trailer", "Grpc-Status")
		_, _ = w.Write(append([]byte{0, 0, 0, 0, byte(len(name) + 2), 0x0a, byte(len(name))}, name...))
		w.Header().Set("Grpc-Status", "0")
	})}
	_ = server.Serve(listener)
	_ = server.Close()
}

func callGRPC(ctx context.Context) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+suite.TraefikAddress+"/example.Greeter/Name", strings.NewReader("\x00\x00\x00\x00\x00"))
	if err != nil {
		return "", err
	}
	request.Host, request.Header = "grpc.example.com", http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	transport := &http.Transport{Protocols: onlyH2C()}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	message, err := io.ReadAll(response.Body)
	if err != nil || response.Trailer.Get("Grpc-Status") != "0" || len(message) < 7 {
		return "", errors.Join(errors.New(response.Status), err)
	}
	return string(message[7:]), nil
}
