package reconciletest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	services = "/api/v1/namespaces/a/services"
	web0     = "/apis/networking.k8s.io/v1/namespaces/a/ingresses/web0"
	stamp    = `{"metadata": {"annotations": {"stamp": "1"}}}`
)

// send returns the status and the whole body. It takes a body that is a list for a JSON patch.
func (c *Cluster) send(method, path, body string) (int, string) {
	request, err := http.NewRequestWithContext(c.Context(), method, c.Config().Host+path, strings.NewReader(body))
	require.NoError(c, err)
	if strings.HasPrefix(body, "[") {
		request.Header.Set("Content-Type", string(types.JSONPatchType))
	}
	response, err := c.RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(c, err)
	return response.StatusCode, string(reply)
}

func TestServerAnswersAndStoresAsAnAPIServerDoes(t *testing.T) {
	const precondition = `{"preconditions":{"resourceVersion":"2"}}`
	for name, tc := range map[string]struct {
		method, path, body string
		code               int
		request            string
		stores             bool
	}{
		"get":                     {"GET", services + "/new", "", 200, "get services a/new", false},
		"get what is missing":     {"GET", services + "/old", "", 404, "get services a/old", false},
		"get another path":        {"GET", "/version", "", 404, "get /version ", false},
		"create":                  {"POST", services, `{"metadata": {"name": "x"}}`, 200, "post services a", true},
		"create in a dry run":     {"POST", services + "?dryRun=All", `{"metadata": {"name": "x"}}`, 200, "dry-run services a", false},
		"create what exists":      {"POST", services, `{"metadata": {"name": "new"}}`, 409, "post services a", false},
		"create from bad JSON":    {"POST", services, `{`, 422, "post services a", false},
		"create an unknown kind":  {"POST", "/api/v1/namespaces/a/pods", `{}`, 405, "post pods a", false},
		"merge patch":             {"PATCH", web0, stamp, 200, "patch ingresses a/web0", true},
		"patch in a dry run":      {"PATCH", web0 + "?dryRun=All", stamp, 200, "dry-run ingresses a/web0", false},
		"patch an old version":    {"PATCH", web0, `{"metadata": {"resourceVersion": "1"}}`, 409, "patch ingresses a/web0", false},
		"patch that is denied":    {"PATCH", web0, `{"metadata": {"annotations": {"myorg.io/backend-strategy": "typo"}}}`, 400, "patch ingresses a/web0", false},
		"JSON patch":              {"PATCH", web0, `[{"op": "add", "path": "/metadata/annotations/x", "value": ""}]`, 200, "patch ingresses a/web0", true},
		"JSON patch of no field":  {"PATCH", web0, `[{"op": "remove", "path": "/none"}]`, 422, "patch ingresses a/web0", false},
		"delete":                  {"DELETE", services + "/new", precondition, 200, "delete services a/new", true},
		"delete in a dry run":     {"DELETE", services + "/new?dryRun=All", precondition, 200, "dry-run services a/new", false},
		"delete whatever version": {"DELETE", services + "/new", `{}`, 409, "delete services a/new", false},
	} {
		t.Run(name, func(t *testing.T) {
			c := New(t)
			c.Stale("a", 1)
			code, body := c.send(tc.method, tc.path, tc.body)
			assert.Equal(t, tc.code, code, body)
			assert.Equal(t, []string{tc.request}, c.Requests(""))
			assert.Equal(t, tc.stores, len(c.History("services"))+len(c.History("ingresses")) > 2)
		})
	}
}

func TestPolicyRewritesARouteOnlyWhileItIsInForce(t *testing.T) {
	c := New(t)
	c.Current("a", 1)
	c.Delete("services", "a/v0")
	c.BareService("a/idle", "app=web")
	c.Service("a/ready", "app=web")
	c.Consent("a", "*")
	c.Ingress("a/web0", "v0", "app=web")

	c.UsePolicy(false)
	c.send("PATCH", web0, stamp)
	assert.Equal(t, "v0", c.Backend("a/web0"))
	assert.EqualValues(t, 0, c.Get("ingresses", "a/web0").GetGeneration())
	c.UsePolicy(true)
	c.send("PATCH", web0, stamp)
	assert.Equal(t, "ready", c.Backend("a/web0"))
	assert.EqualValues(t, 1, c.Get("ingresses", "a/web0").GetGeneration())
}

func TestListHoldsWhatItsRequestSelects(t *testing.T) {
	c := New(t)
	c.BareService("a/x", "app=web")
	c.BareService("a/y", "app=web")
	c.BareService("b/z", "app=web")
	c.HTTPRoute("a/route", "x", "app=web")
	c.Tamper("services", "a/y", func(service Object) { service.SetLabels(nil) })
	for path, want := range map[string][]string{
		"/api/v1/services":                   {"x", "y", "z"},
		"/api/v1/services?labelSelector=app": {"x", "z"},
		services:                             {"x", "y"},
		services + "?fieldSelector=metadata.name%3Dy": {"y"},
	} {
		_, body := c.send("GET", path, "")
		var got corev1.ServiceList
		require.NoError(t, json.Unmarshal([]byte(body), &got))
		var names []string
		for _, service := range got.Items {
			names = append(names, service.Name)
		}
		assert.ElementsMatch(t, want, names, path)
		assert.Equal(t, "4", got.ResourceVersion)
	}
}

func TestEventsAreCountedByReasonAndWrittenWithoutTheirNames(t *testing.T) {
	c := New(t)
	c.send("POST", "/api/v1/namespaces/a/events", `{"metadata": {"name": "x"}, "reason": "Why"}`)
	c.send("GET", "/api/v1/namespaces/a/events/x", "")
	c.send("PATCH", "/api/v1/namespaces/a/events/x", `{"count": 2}`)
	assert.Equal(t, map[string]int{"Why": 1}, c.Events())
	assert.Equal(t, []string{"post events a", "patch events a"}, c.Writes())
	assert.Empty(t, c.Requests(""))
}

func TestFaultMeetsOnlyItsRequestsUntilItIsHealed(t *testing.T) {
	for name, tc := range map[string]struct {
		fault Fault
		code  int
		takes time.Duration
	}{
		"a status":            {Fail(ErrForbidden), 403, 0},
		"Kyverno's failure":   {Fail(KyvernoError("EOF")), 500, 0},
		"a lost connection":   {Fail(errors.New("reset")), 0, 0},
		"a slow answer":       {Takes(time.Minute), 200, time.Minute},
		"a webhook's timeout": {HangInWebhook, 500, 10 * time.Second},
	} {
		Run(t, func(c *Cluster) {
			c.Stale("a", 1)
			c.InjectOn("list services", tc.fault)
			began := time.Now()
			met, _ := c.send("GET", services, "")
			other, _ := c.send("GET", web0, "")
			c.Heal()
			healed, _ := c.send("GET", services, "")
			assert.Equal(c, []int{tc.code, 200, 200}, []int{met, other, healed}, name)
			assert.Equal(c, tc.takes, time.Since(began), name)
		})
	}
}

func TestWatchSendsTheChangesAfterItsVersionUntilItEnds(t *testing.T) {
	for name, tc := range map[string]struct {
		limit  time.Duration
		then   func(*Cluster)
		events []string
		ended  bool
	}{
		"open":     {0, func(*Cluster) {}, []string{"MODIFIED y", "DELETED x"}, false},
		"limited":  {time.Second, func(*Cluster) {}, []string{"MODIFIED y", "DELETED x"}, true},
		"failed":   {0, func(c *Cluster) { c.FailWatches(http.StatusGone) }, []string{"MODIFIED y", "ERROR "}, true},
		"silenced": {time.Second, (*Cluster).SilenceWatches, []string{"MODIFIED y"}, false},
	} {
		Run(t, func(c *Cluster) {
			c.BareService("a/x", "app=web")
			c.BareService("a/y", "app=web")
			c.LimitWatches(tc.limit)
			seen := c.watchServices("1")
			tc.then(c)
			c.Delete("services", "a/x")
			Advance(2 * time.Second)
			var events []string
			for len(seen) > 0 {
				events = append(events, <-seen)
			}
			if tc.ended {
				tc.events = append(tc.events, "end")
			}
			assert.Equal(c, tc.events, events, name)
		})
	}
}

// watchServices returns once the watch is open. Its last event is "end".
func (c *Cluster) watchServices(version string) <-chan string {
	url := c.Config().Host + services + "?watch=true&timeoutSeconds=30&resourceVersion=" + version
	request, err := http.NewRequestWithContext(c.Context(), http.MethodGet, url, nil)
	require.NoError(c, err)
	stream, err := c.Answer(parseRequest(request))
	require.NoError(c, err)
	seen := make(chan string, 10)
	go func() {
		decoder := json.NewDecoder(stream)
		for {
			var event struct {
				Type   string
				Object corev1.Service
			}
			if decoder.Decode(&event) != nil {
				seen <- "end"
				return
			}
			seen <- fmt.Sprint(event.Type, " ", event.Object.Name)
		}
	}()
	Advance(0)
	return seen
}
