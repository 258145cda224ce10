//go:build e2e

package run

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var keys = stack.Policies(route.CEL).Config

// scene is a namespace with one route, called web, which comes from Git.
type scene struct {
	suite.Namespace
	kind route.Kind
}

// playEverywhere plays each story on an Ingress under both flavours, and on an HTTPRoute.
// Changing the policies takes seconds, so all the stories share each change.
func playEverywhere(t *testing.T, stories []story) {
	play := func(t *testing.T, kind route.Kind) {
		for _, story := range stories {
			t.Run(story.name, func(t *testing.T) { story.play(scene{suite.NewNamespace(t), kind}) })
		}
	}
	suite.ForEachFlavor(t, func(t *testing.T, _ route.Flavor, _ suite.Namespace) { play(t, route.Ingress) })
	t.Run("HTTPRoute", func(t *testing.T) {
		suite.WithHTTPRoutes(t)
		play(t, route.HTTPRoute)
	})
}

type story struct {
	name string
	play func(scene)
}

// inGit returns the route as its author wrote it. Options are pairs of name and text.
func (s scene) inGit(matchLabels string, options ...string) stack.Object {
	var r stack.Object = stack.Ingress("web", matchLabels)
	if s.kind != route.Ingress {
		r = stack.GatewayRoute(s.kind, "web", matchLabels)
	}
	r.SetNamespace(s.Name)
	return suite.Annotate(r, options...)
}

// apply applies the route on the server, and requires the Service that it names afterwards.
func (s scene) apply(route stack.Object, want string) {
	s.T.Helper()
	body, err := json.Marshal(route)
	require.NoError(s.T, err)
	require.NoError(s.T, s.patch(types.ApplyPatchType, string(body), metav1.PatchOptions{FieldManager: "git", Force: new(true)}))
	require.Equal(s.T, want, s.backends())
}

// annotateInPlace creates a route that names a Service, and only then gives it a selector.
func (s scene) annotateInPlace(service, matchLabels string) {
	s.T.Helper()
	plain := s.inGit("")
	plain.SetAnnotations(nil)
	body, err := json.Marshal(plain)
	require.NoError(s.T, err)
	named := strings.ReplaceAll(string(body), route.Placeholder, service)
	require.NoError(s.T, s.patch(types.ApplyPatchType, named, metav1.PatchOptions{FieldManager: "git"}))
	s.apply(s.inGit(matchLabels), service)
}

func (s scene) patch(kind types.PatchType, body string, options metav1.PatchOptions) error {
	_, err := suite.Cluster().Dynamic.Resource(s.kind.Resource()).Namespace(s.Name).Patch(s.T.Context(), "web", kind, []byte(body), options)
	return err
}

// addRule adds a slot that names a Service, as a canary tool does.
func (s scene) addRule(service string) error {
	rule := `{"host": "canary.example.com", "http": {"paths": [{"path": "/", "pathType": "Prefix",
		"backend": {"service": {"name": "` + service + `", "port": {"number": 80}}}}]}}`
	if s.kind != route.Ingress {
		rule = `{"matches": [{"path": {"value": "/canary"}}], "backendRefs": [{"name": "` + service + `", "port": 80}]}`
	}
	return s.patch(types.JSONPatchType, `[{"op": "add", "path": "/spec/rules/-", "value": `+rule+`}]`, metav1.PatchOptions{})
}

func (s scene) stored() stack.Object {
	s.T.Helper()
	route, _, err := suite.Cluster().Send(s.T.Context(), http.MethodGet, s.inGit(""), false)
	require.NoError(s.T, err)
	return route
}

// backends returns what each slot names, with spaces between.
func (s scene) backends() string {
	s.T.Helper()
	return strings.Join(conformance.Backends(s.stored()), " ")
}

// flags keep a run to the scene's namespace and kind.
func (s scene) flags() []string {
	if s.kind != route.Ingress {
		return []string{"-n", s.Name, "--httproutes"}
	}
	return []string{"-n", s.Name}
}

// run makes a pass, and requires its outcome and the Services that the route names afterwards.
func (s scene) run(outcome report.Outcome, want string) report.Result {
	s.T.Helper()
	results := suite.Run(s.T, 0, s.flags()...).Results
	require.Len(s.T, results, 1)
	require.Equal(s.T, outcome, results[0].Outcome, results[0].Reason)
	require.Equal(s.T, want, s.backends())
	return results[0]
}

// moves returns the route's history without its times, the latest first.
func (s scene) moves() (moves []string) {
	s.T.Helper()
	for line := range strings.Lines(s.stored().GetAnnotations()[keys.HistoryKey()]) {
		// The slot's name depends on the kind, and is left out too.
		words := strings.Fields(line)
		moves = append(moves, words[1]+" "+strings.Join(words[3:], " "))
	}
	return moves
}

func (s scene) state() string { return s.stored().GetAnnotations()[keys.StateKey()] }

func (s scene) home() string { return s.stored().GetAnnotations()[keys.HomeKey()] }

// settle requires that the Service is the route's home. The classic policies leave it to a run to write that.
func (s scene) settle(service string) {
	s.T.Helper()
	if s.home() == "" {
		s.run(report.Current, service)
	}
	require.Contains(s.T, s.home(), " "+service+" ")
}

// writeState replaces the state. Admission lets only a stamp with a proposal do that.
func (s scene) writeState(state string) {
	s.T.Helper()
	stamp := record.Timestamp(time.Now())
	annotations, err := json.Marshal(map[string]string{keys.TimestampKey(): stamp, keys.ProposalKey(): stamp, keys.StateKey(): state})
	require.NoError(s.T, err)
	require.NoError(s.T, s.patch(types.MergePatchType, `{"metadata": {"annotations": `+string(annotations)+`}}`, metav1.PatchOptions{}))
	require.Equal(s.T, state, s.state())
}

// addNewer adds a Service that is newer than the route and than all others. Endpoints are as for stack.EndpointSlice.
func (s scene) addNewer(name, labels, endpoints string) {
	s.T.Helper()
	require.NoError(s.T, suite.Cluster().NextSecond(s.T.Context()))
	s.SetEndpoints(name, endpoints)
	s.AddUnready(name, labels)
}
