package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

var (
	web       = Ref{Resource: Services, Namespace: "a", Name: "web"}
	errSignal = errors.New("signal")
)

type answer func(*http.Request) (*http.Response, error)

// script is a transport that gives its answers in order, and then repeats the last.
type script struct {
	answers  []answer
	requests []*http.Request
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	next := s.answers[min(len(s.requests), len(s.answers)-1)]
	s.requests = append(s.requests, r)
	return next(r)
}

func (s *script) uris() []string {
	var uris []string
	for _, r := range s.requests {
		uris = append(uris, r.URL.RequestURI())
	}
	return uris
}

func scripted(t *testing.T, answers ...answer) (*Client, *script) {
	server := &script{answers: answers}
	client, err := New(&rest.Config{Host: "http://in-process", Transport: server, QPS: -1}, false, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return client, server
}

func replyWith(code int, header http.Header, body string) answer {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

func reply(code int, body string) answer {
	return replyWith(code, http.Header{"Content-Type": {"application/json"}}, body)
}

func ok(body string) answer { return reply(http.StatusOK, body) }

func statusJSON(code int) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "message": "code %[1]d"}`, code)
}

func failure(code int) answer { return reply(code, statusJSON(code)) }

func serviceJSON(name, version string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "a", "name": %q, "resourceVersion": %q}}`, name, version)
}

func slowly(duration time.Duration, then answer) answer {
	return func(r *http.Request) (*http.Response, error) {
		select {
		case <-time.After(duration):
			return then(r)
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
}

func signalledAfter(t *testing.T, duration time.Duration) context.Context {
	ctx, cancel := context.WithCancelCause(t.Context())
	time.AfterFunc(duration, func() { cancel(errSignal) })
	return ctx
}

func TestWriteSendsExactlyThisRequest(t *testing.T) {
	const path = "/api/v1/namespaces/a/services"
	for name, tc := range map[string]struct {
		change                 Change
		clientDryRun           bool
		uri, contentType, body string
	}{
		"post": {
			change: Change{Method: http.MethodPost, Ref: Ref{Resource: Services, Namespace: "a"}, Body: []byte(`{}`)},
			uri:    path + "?fieldManager=ingress-reconciler", contentType: "application/json", body: `{}`,
		},
		"merge patch by another manager": {
			change: Change{Method: http.MethodPatch, Ref: web, Body: []byte(`{}`), FieldManager: "pin"},
			uri:    path + "/web?fieldManager=pin", contentType: "application/merge-patch+json", body: `{}`,
		},
		"dry run of a JSON patch": {
			change: Change{Method: http.MethodPatch, Ref: web, Body: []byte(`[]`), PatchType: types.JSONPatchType, DryRun: true},
			uri:    path + "/web?dryRun=All&fieldManager=ingress-reconciler", contentType: "application/json-patch+json", body: `[]`,
		},
		"delete by a client that makes only dry runs": {
			change: Change{Method: http.MethodDelete, Ref: web, Preconditions: metav1.NewUIDPreconditions("7")}, clientDryRun: true,
			uri: path + "/web?dryRun=All&fieldManager=ingress-reconciler", contentType: "application/json",
			body: `{"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": {"uid": "7"}, "dryRun": ["All"]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, server := scripted(t, ok(`{}`))
			client.dryRun = tc.clientDryRun
			require.NoError(t, client.Write(t.Context(), tc.change, nil))
			require.Equal(t, []string{tc.uri}, server.uris())
			sent := server.requests[0]
			assert.Equal(t, tc.change.Method, sent.Method)
			assert.Equal(t, tc.contentType, sent.Header.Get("Content-Type"))
			body, err := io.ReadAll(sent.Body)
			require.NoError(t, err)
			assert.JSONEq(t, tc.body, string(body))
		})
	}
}

func TestWriteMakesOneAttemptAndKeepsTheServersDelay(t *testing.T) {
	header := http.Header{"Content-Type": {"application/json"}, "Retry-After": {"7"}}
	client, server := scripted(t, replyWith(http.StatusTooManyRequests, header, statusJSON(http.StatusTooManyRequests)))
	err := client.Write(t.Context(), Change{Method: http.MethodPatch, Ref: web}, nil)
	assert.EqualError(t, err, "code 429")
	assert.Equal(t, 7*time.Second, RetryAfter(err))
	assert.Len(t, server.requests, 1)
}

func TestWriteInFlightOutlivesTheRunByAMoment(t *testing.T) {
	for name, tc := range map[string]struct {
		takes, signal time.Duration
		want          string
	}{
		"answered within the grace": {2 * time.Second, time.Second, "<nil>"},
		"cut off":                   {4 * time.Second, time.Second, "signal"},
		"cut off after hanging":     {time.Hour, 15 * time.Second, "the request timed out after 17s"},
		"never answered":            {time.Hour, time.Minute, "the request timed out after 30s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := scripted(t, slowly(tc.takes, ok(`{}`)))
			err := client.Write(signalledAfter(t, tc.signal), Change{Method: http.MethodPatch, Ref: web}, nil)
			assert.Equal(t, tc.want, fmt.Sprint(err), name)
			assert.Equal(t, tc.takes == time.Hour, TimedOut(err), name)
		})
	}
}

func TestStoppedRunSendsNothing(t *testing.T) {
	client, server := scripted(t, ok(`{}`))
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errSignal)
	assert.EqualError(t, client.Write(ctx, Change{Method: http.MethodPatch, Ref: web}, nil), "the run stopped: signal")
	assert.ErrorIs(t, client.Get(ctx, web, nil), ErrStopped)
	assert.Empty(t, server.requests)
}

func TestReadIsRetriedOnlyWhileThatMayHelp(t *testing.T) {
	busy := replyWith(http.StatusTooManyRequests, http.Header{"Content-Type": {"application/json"}, "Retry-After": {"3600"}}, statusJSON(429))
	for name, tc := range map[string]struct {
		answers  []answer
		requests int
		want     string
	}{
		"a fault that passes":  {[]answer{failure(500), failure(503), ok(serviceJSON("web", "1"))}, 3, "web"},
		"a fault that lasts":   {[]answer{failure(500)}, 6, "get services a/web: code 500"},
		"no permission":        {[]answer{failure(403)}, 1, "get services a/web: code 403"},
		"a wait that outlasts": {[]answer{busy}, 1, "get services a/web: the run stopped: signal, after: code 429"},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, server := scripted(t, tc.answers...)
			var service corev1.Service
			if err := client.Get(signalledAfter(t, time.Minute), web, &service); err != nil {
				assert.EqualError(t, err, tc.want, name)
			} else {
				assert.Equal(t, tc.want, service.Name, name)
			}
			assert.Len(t, server.requests, tc.requests, name)
		})
	}
}

func TestGetJSONReadsATypeThatTheClientDoesNotKnow(t *testing.T) {
	type cronJobs struct{ Kind string }
	client, server := scripted(t, ok(`{"kind": "CronJobList"}`), ok(`{`))
	got, err := GetJSON[cronJobs](t.Context(), client, Ref{Resource: CronJobs}, "app=x")
	require.NoError(t, err)
	assert.Equal(t, cronJobs{Kind: "CronJobList"}, got)
	_, err = GetJSON[cronJobs](t.Context(), client, Ref{Resource: Version}, "")
	assert.EqualError(t, err, "get the API server's version: unexpected end of JSON input")
	assert.Equal(t, []string{"/apis/batch/v1/cronjobs?labelSelector=app%3Dx", "/version"}, server.uris())
}

func TestOnlyTheAPIServerCanSayThatAnObjectIsMissing(t *testing.T) {
	client, _ := scripted(t, failure(404), replyWith(404, http.Header{"Content-Type": {"text/html"}}, "<h1>Not Found</h1>"))
	assert.True(t, Missing(client.Get(t.Context(), web, nil)))
	err := client.Get(t.Context(), web, nil)
	assert.False(t, Missing(err))
	assert.True(t, FromProxy(err))
}
