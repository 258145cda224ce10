package kube

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

func event(eventType, object string) string {
	return fmt.Sprintf(`{"type": %q, "object": %s}`, eventType, object)
}

func TestWatchSaysWhereToGoOnFrom(t *testing.T) {
	silent := func(r *http.Request) (*http.Response, error) {
		body, writer := io.Pipe()
		go func() {
			<-r.Context().Done()
			writer.Close()
		}()
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, nil
	}
	dropped := func(*http.Request) (*http.Response, error) { return nil, io.EOF }
	added := event("ADDED", serviceJSON("web", "2"))
	for name, tc := range map[string]struct {
		answer       answer
		seen         []string
		version, err string
	}{
		"changes and a bookmark": {
			answer: ok(added + event("MODIFIED", serviceJSON("web", "3")) + event("DELETED", serviceJSON("web", "4")) + event("BOOKMARK", serviceJSON("", "9"))),
			seen:   []string{"opened", "a/web=2", "a/web=3", "a/web="}, version: "9",
		},
		"nothing happens": {answer: ok(""), seen: []string{"opened"}, version: "1"},
		"an error event":  {answer: ok(added + event("ERROR", statusJSON(410))), seen: []string{"opened", "a/web=2"}, err: "code 410"},
		"expired":         {answer: failure(410), err: "code 410"},
		"no such kind":    {answer: failure(404), err: "code 404"},
		"forbidden":       {answer: failure(403), version: "1", err: "code 403"},
		"dropped":         {answer: dropped, version: "1", err: "the connection timed out or was dropped"},
		"silent":          {answer: silent, seen: []string{"opened"}, version: "1", err: "the connection went silent, and was given up after 35s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, server := scripted(t, tc.answer)
			var seen []string
			version, err := versions.Watch(t.Context(), client, "1", Observer[string]{
				Opened:  func() { seen = append(seen, "opened") },
				Changed: func(namespace, name, item string) { seen = append(seen, namespace+"/"+name+"="+item) },
			})
			if tc.err == "" {
				assert.NoError(t, err, name)
			} else {
				assert.EqualError(t, err, "watch services in all namespaces: "+tc.err, name)
			}
			assert.Equal(t, tc.seen, seen, name)
			assert.Equal(t, tc.version, version, name)
			assert.Equal(t, []string{"/api/v1/services?allowWatchBookmarks=true&resourceVersion=1&timeoutSeconds=30&watch=true"}, server.uris(), name)
		})
	}
}

func TestTimeoutOfTheUserEndsRequestsAndListsButNoWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(r *http.Request) (*http.Response, error) {
			select {
			case <-r.Context().Done():
				return nil, r.Context().Err()
			case <-time.After(2 * time.Second):
				return ok(event("ADDED", serviceJSON("web", "2")))(r)
			}
		}
		cluster := &rest.Config{Host: "http://in-process", Transport: &script{answers: []answer{slow}}, QPS: -1, Timeout: time.Second}
		client, err := New(cluster, false, slog.New(slog.DiscardHandler))
		require.NoError(t, err)

		assert.ErrorContains(t, client.Get(t.Context(), Ref{Resource: Namespaces, Name: "a"}, nil), "the request timed out after 1s")
		_, _, err = versions.List(t.Context(), client)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		version, err := versions.Watch(t.Context(), client, "1", Observer[string]{Opened: func() {}, Changed: func(_, _, _ string) {}})
		require.NoError(t, err)
		assert.Equal(t, "2", version)
	})
}
