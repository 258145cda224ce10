//go:build e2e

package run

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// This file comes last, since the Services that it leaves would slow the runs of other tests.
func TestDirectWriteStoresWhatTheStampWould(t *testing.T) {
	cases := conformance.Random(*suite.Seed, *suite.RandomCases, true)
	cases = slices.DeleteFunc(cases, func(c conformance.Case) bool { return c.Stored == nil })
	suite.Stage(t, cases)
	policies := stack.AllPolicies()
	suite.UsePolicies(t, policies)
	services := readCatalog(t, policies.Config)
	now := time.Now()

	var compared, moved atomic.Int32
	require.NoError(t, suite.InParallel(len(cases), func(i int) error {
		stored, _, err := suite.Cluster().Send(t.Context(), http.MethodGet, cases[i].Object(*cases[i].Stored), false)
		if err != nil {
			return err
		}
		r := policies.FromObject(stored)
		decision := selector.Decide(&r, services, selector.Observation{Now: now})
		if len(decision.Slots) == 0 {
			return nil
		}
		request := direct.Request{Config: policies.Config, Annotations: map[string]*string{}, Services: services}
		for key, text := range decision.Stamp(&r, record.Timestamp(now)) {
			request.Annotations[key] = &text
		}
		stamp, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": request.Annotations}})
		if err != nil {
			return err
		}
		want := tryPatch(t, &r, types.MergePatchType, stamp, config.Program)
		var got stores
		if operations, err := request.Patch(stored); err == nil {
			patch, err := json.Marshal(operations)
			if err != nil {
				return err
			}
			got = tryPatch(t, &r, types.JSONPatchType, patch, route.DirectManager)
		}
		assert.Equal(t, want, got, cases[i].Name)
		compared.Add(1)
		if want.Spec != "" && want.Spec != conformance.Spec(stored) {
			moved.Add(1)
		}
		return nil
	}))
	t.Logf("seed %d: %d routes compared, of which the stamp moves %d", *suite.Seed, compared.Load(), moved.Load())
	assert.Greater(t, moved.Load(), compared.Load()/4)
}

// stores is what a write would store. It is empty for a refusal.
type stores struct {
	Spec        string
	Annotations map[string]string
}

func tryPatch(t *testing.T, r *route.Route, kind types.PatchType, patch []byte, manager string) stores {
	options := metav1.PatchOptions{FieldManager: manager, DryRun: suite.DryCreate.DryRun}
	reply, err := suite.Cluster().Dynamic.Resource(r.Kind.Resource()).Namespace(r.Namespace).Patch(t.Context(), r.Name, kind, patch, options)
	if err != nil {
		t.Logf("%s/%s as %s: %v", r.Namespace, r.Name, manager, err)
		return stores{}
	}
	return stores{Spec: conformance.Spec(reply), Annotations: reply.GetAnnotations()}
}

// readCatalog returns the Services of the whole cluster.
func readCatalog(t *testing.T, settings route.Config) catalog.Catalog {
	client := suite.Cluster().Client
	serviceList, err := client.CoreV1().Services("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	namespaceList, err := client.CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	sliceList, err := client.DiscoveryV1().EndpointSlices("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)

	var services []*catalog.Service
	for _, service := range serviceList.Items {
		services = append(services, catalog.FromService(settings, &service))
	}
	var consents []*catalog.Consent
	for _, namespace := range namespaceList.Items {
		if consent := catalog.FromNamespace(settings, &namespace); consent != nil {
			consents = append(consents, consent)
		}
	}
	endpoints := map[string][]catalog.Endpoints{}
	for _, slice := range sliceList.Items {
		endpoints[slice.Namespace] = append(endpoints[slice.Namespace], catalog.FromEndpointSlice(&slice))
	}
	known := catalog.New(services, consents...)
	for namespace := range known {
		known.SetEndpoints(namespace, endpoints[namespace])
	}
	return known
}
