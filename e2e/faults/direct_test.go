//go:build e2e

package faults

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// requireNoAlarm is for a run that has pushed its metrics.
func requireNoAlarm(e *suite.Execution) {
	e.T.Helper()
	_, directWrites := e.RoutePatches()
	assert.Zero(e.T, directWrites)
	assert.Subset(e.T, suite.Pushed(e.T), map[string]float64{"kyverno_down": 0})
	assert.NotContains(e.T, e.Stderr.String(), "Kyverno is down")
}

func TestNothingIsWrittenDirectlyWhileKyvernoIsUp(t *testing.T) {
	const leftOut = "left-out"
	options := stack.Policies(route.CEL)
	options.Excluded = []string{leftOut}
	suite.UsePolicies(t, options)

	t.Run("another policy refuses the stamp", func(t *testing.T) {
		ns := suite.NewNamespace(t)
		ns.AddStale("web")
		suite.Freeze(ns, "web")
		result := suite.Run(t, 0, suite.PushFlags(t)...)
		assert.Equal(t, map[string]string{"web": "refused"}, result.Outcomes())
		requireNoAlarm(result)
		assert.Contains(t, suite.AsAdmin(t, 1, "pin", ns.Name+"/web", "--to=web-new"), "change freeze")
		assert.Equal(t, "web-old", ns.Backend("web"))
	})
	t.Run("one route is too slow for our webhook", func(t *testing.T) {
		ns := suite.NewNamespace(t)
		ns.AddStale("slow")
		ns.AddStale("web")
		result := suite.Run(t, 1, suite.PushFlags(t, suite.NewProxy(t, suite.On(looksUpFor("slow"), timeOutInOurWebhook)).Flag)...)
		assert.Equal(t, map[string]string{"slow": "failed", "web": "repaired"}, result.Outcomes())
		requireNoAlarm(result)
	})
	t.Run("the policy leaves out one namespace", func(t *testing.T) {
		covered := suite.NewNamespace(t)
		covered.AddService("web-1", "app=web")
		covered.Create(stack.Ingress("covered", "app=web"))
		ns := suite.UseNamespace(t, leftOut)
		ns.AddStale("web")
		result := suite.Run(t, 1, suite.PushFlags(t)...)
		assert.Equal(t, map[string]string{"covered": "current", "web": "not-mutated"}, result.Outcomes())
		requireNoAlarm(result)
		assert.Contains(t, suite.AsAdmin(t, 1, "pin", leftOut+"/web", "--to=web-new"), "nothing was pinned")
		assert.Equal(t, route.Placeholder, ns.Backend("web"))
	})
}

// looksUpFor matches the patches of an Ingress that leave it a selector.
func looksUpFor(name string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		if !suite.IsStamp(r) || !strings.HasSuffix(r.URL.Path, "/"+name) {
			return false
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		return !bytes.Contains(body, []byte(`match-labels":"-"`))
	}
}

func timeOutInOurWebhook(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	status := reconciletest.KyvernoError("context deadline exceeded").(apierrors.APIStatus).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}
