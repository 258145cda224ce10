//go:build e2e

package run

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	stories "github.com/myorg/ingress-reconciler/e2e/story"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestStoriesEndAsTheTableSays(t *testing.T) {
	ingressUnder := map[route.Flavor]stories.Form{route.CEL: stories.Ingress, route.Classic: stories.Classic}
	suite.ForEachFlavor(t, func(t *testing.T, flavor route.Flavor, _ suite.Namespace) {
		playTable(t, ingressUnder[flavor], route.Ingress)
	})
	t.Run("HTTPRoute", func(t *testing.T) {
		suite.WithHTTPRoutes(t)
		playTable(t, stories.HTTPRoute, route.HTTPRoute)
	})
}

// playTable plays all the stories at once. They mostly wait for the next second, so the limit of t.Parallel would be too low.
func playTable(t *testing.T, form stories.Form, kind route.Kind) {
	var playing sync.WaitGroup
	for _, row := range stories.For(form) {
		playing.Go(func() {
			t.Run(row.Name, func(t *testing.T) { row.Play(t, form, serverPlayer{scene{suite.NewNamespace(t), kind}, form}) })
		})
	}
	playing.Wait()
}

// serverPlayer plays a story on the API server, with Kyverno and the binary.
type serverPlayer struct {
	scene
	form stories.Form
}

func (p serverPlayer) AddService(name, labels string, pods int) {
	p.addNewer(name, labels, strings.Repeat("r", pods))
}

func (p serverPlayer) SetPods(name string, pods int) { p.SetEndpoints(name, strings.Repeat("r", pods)) }

// SetDrained only sets the label. The command would wait for a run.
func (p serverPlayer) SetDrained(name string, drained bool) {
	value := "null"
	if drained {
		value = `"true"`
	}
	patch := fmt.Sprintf(`{"metadata": {"labels": {%q: %s}}}`, keys.DrainLabel(), value)
	require.NoError(p.T, suite.PatchService(p.T.Context(), p.Name, name, patch))
}

func (p serverPlayer) Apply(manifest stories.Manifest) error {
	body, err := json.Marshal(manifest.Object(p.form, p.Name))
	require.NoError(p.T, err)
	return p.patch(types.ApplyPatchType, string(body), metav1.PatchOptions{FieldManager: "git", Force: new(true)})
}

func (p serverPlayer) DeleteRoute() {
	routes := suite.Cluster().Dynamic.Resource(p.kind.Resource()).Namespace(p.Name)
	require.NoError(p.T, routes.Delete(p.T.Context(), stories.RouteName, metav1.DeleteOptions{}))
}

// Run takes its warning from the Events, which stay once they are written.
func (p serverPlayer) Run() (stories.Report, error) {
	before := p.stored().GetResourceVersion()
	results := suite.Run(p.T, 0, p.flags()...).Results
	require.Len(p.T, results, 1)
	seen := stories.Report{
		Wrote:   p.stored().GetResourceVersion() != before,
		Unready: results[0].Outcome == report.Unready,
		Held:    results[0].Outcome == report.Held,
	}
	for _, event := range p.Events("BackendAwayFromHome") {
		require.Equal(p.T, corev1.EventTypeWarning, event.Type)
		seen.Warning += event.Message
	}
	return seen, nil
}

var failureTime = regexp.MustCompile(`(failed=[^/]+/)[^/]+`)

// EndWait dates each failure back by a minute.
func (p serverPlayer) EndWait() {
	require.Regexp(p.T, failureTime, p.state())
	p.writeState(failureTime.ReplaceAllString(p.state(), "${1}"+record.FormatTime(time.Now().Add(-time.Minute))))
}

func (p serverPlayer) Backends() []string { return conformance.Backends(p.stored()) }
