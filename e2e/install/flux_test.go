//go:build e2e && ship

package install

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// applied is in the message of a sync that has succeeded.
const applied = "Applied revision"

// repository is a Git repository as Flux's controller sees it: an archive and its digest.
type repository struct {
	suite.Namespace
	dir, url string
	syncs    int
}

func newRepository(ns suite.Namespace) *repository {
	r := &repository{Namespace: ns, dir: ns.T.TempDir()}
	server := httptest.NewServer(http.FileServer(http.Dir(r.dir)))
	ns.T.Cleanup(server.Close)
	r.url = server.URL
	require.NoError(ns.T, suite.Cluster().Apply(ns.T.Context(), fmt.Appendf(nil, `
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: app, namespace: %s}, spec: {url: %q, interval: 1h}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: %[1]s}
spec: {sourceRef: {kind: GitRepository, name: app}, targetNamespace: %[1]s, interval: 1h, prune: false, force: true}`, ns.Name, r.url)))
	return r
}

// suspend keeps the controller of a later test away from the repository.
func (r *repository) suspend() {
	suite.Kubectl(r.T, "patch", "-n", r.Name, "kustomization/app", "--type=merge", `--patch={"spec": {"suspend": true}}`)
}

// push commits the objects, and returns what sync does.
func (r *repository) push(objects ...stack.Object) string {
	name := fmt.Sprint(r.syncs, ".tar.gz")
	suite.Shell(r.T, filepath.Dir(suite.WriteFile(r.T, "app.yaml", documents(r.T, objects...))), nil, "tar", "-czf", filepath.Join(r.dir, name), "app.yaml")
	suite.Kubectl(r.T, "patch", "-n", r.Name, "gitrepository/app", "--subresource=status", "--type=merge", fmt.Sprintf(
		`--patch={"status": {"artifact": {"url": "%s/%s", "path": %[2]q, "revision": "main@sha1:%040d", "digest": "sha256:%x", "lastUpdateTime": "2026-01-01T00:00:00Z"}}}`,
		r.url, name, r.syncs, sha256.Sum256([]byte(suite.ReadFile(r.T, filepath.Join(r.dir, name))))))
	return r.sync()
}

// sync has Flux reconcile, and returns the message of its Ready condition.
func (r *repository) sync() (message string) {
	r.syncs++
	suite.Kubectl(r.T, "annotate", "--overwrite", "-n", r.Name, "kustomization/app", fmt.Sprint("reconcile.fluxcd.io/requestedAt=", r.syncs))
	suite.Eventually(r.T, "a reconciliation", func() (done bool) {
		status := suite.Kubectl(r.T, "get", "-n", r.Name, "kustomization/app", "-o", `jsonpath={.status.lastHandledReconcileAt} {.status.conditions[?(@.type=="Ready")].message}`)
		message, done = strings.CutPrefix(status, fmt.Sprint(r.syncs, " "))
		return done && message != "" && !strings.Contains(message, "in progress") && !strings.Contains(message, "artifact not found")
	})
	return message
}

// This shows each claim that docs/gitops.md makes about Flux.
func TestShipFlux(t *testing.T) {
	guarded := stack.Policies(route.CEL)
	guarded.PlaceholderGuard = true
	suite.UsePolicies(t, guarded)
	ns := suite.NewNamespace(t)
	flux, err := suite.Cluster().StartFlux(t.Context())
	require.NoError(t, err)
	defer flux.Kill()
	git := newRepository(ns)
	defer git.suspend()
	service := func(name, labels string) stack.Object {
		object := stack.Service(name, labels)
		object.APIVersion, object.Kind = "v1", "Service"
		return object
	}
	backends := func() []string { return conformance.Backends(ns.Get("web")) }

	t.Log("a new Service with a new route")
	require.Contains(t, git.push(service("web-1", "app=old"), stack.Ingress("web", "app=old")), applied)
	assert.Equal(t, []string{"web-1"}, backends())

	t.Log("a new Service with a new path")
	withPath := suite.Annotate(stack.Ingress("web", "app=old"), "match-labels-path-1", "app=api")
	withPath.Spec.Rules[0].HTTP.Paths = append(withPath.Spec.Rules[0].HTTP.Paths, stack.Path("/api", "placeholder"))
	require.Contains(t, git.push(service("api-1", "app=api"), withPath), applied)
	assert.Equal(t, []string{"web-1", "api-1"}, backends())

	t.Log("a change of both labels and selector")
	require.Contains(t, git.push(service("web-1", "app=web"), stack.Ingress("web", "app=web")), applied)
	assert.Equal(t, []string{"web-1"}, backends())

	t.Log("a typo fails the sync, and changes no backend")
	assert.Regexp(t, "matches no Service|replace a resolved backend", git.push(stack.Ingress("web", "app=wbe")))
	assert.Equal(t, []string{"web-1"}, backends())
	require.Contains(t, git.push(stack.Ingress("web", "app=web")), applied)

	t.Log("a repair is no drift")
	ns.ReplaceService("web-1", "web-2", "app=web")
	require.Equal(t, 1, suite.Run(t, 0).Summary["repaired"])
	repaired := ns.Get("web")
	require.Contains(t, git.sync(), applied)
	assert.Equal(t, repaired.ResourceVersion, ns.Get("web").ResourceVersion)

	t.Log("Flux heals a stale backend by itself")
	ns.ReplaceService("web-2", "web-3", "app=web")
	git.sync()
	assert.Equal(t, "web-3", ns.Backend("web"))

	t.Log("a pin lasts, and one made by kubectl does not")
	ns.AddService("spare", "app=spare")
	suite.AsAdmin(t, 0, "pin", ns.Name+"/web", "--to=spare")
	changed := stack.Ingress("web", "app=web")
	changed.Labels = map[string]string{"release": "2"}
	require.Contains(t, git.push(changed), applied)
	assert.Equal(t, "spare", ns.Backend("web"))
	suite.AsAdmin(t, 0, "unpin", ns.Name+"/web")
	suite.Kubectl(t, "annotate", "-n", ns.Name, "ingress/web", "myorg.io/backend-match-pin=spare")
	changed.Labels["release"] = "3"
	git.push(changed)
	git.sync()
	assert.Equal(t, "web-3", ns.Backend("web"))

	t.Log("without Kyverno, the guard holds under force")
	suite.UsePolicies(t)
	suite.Apply(t, suite.ReadFile(t, suite.InRoot("policy", "guard", "policies.yaml")))
	suite.Eventually(t, "the guard in force", func() bool {
		_, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Update(t.Context(), changed, suite.DryUpdate)
		return err != nil
	})
	assert.Contains(t, git.sync(), `replace a resolved backend with "placeholder"`)
	assert.Equal(t, repaired.UID, ns.Get("web").UID)
	assert.Equal(t, "web-3", ns.Backend("web"))
	suite.UsePolicies(t, stack.Policies(route.CEL))
	suite.Eventually(t, "Flux recover", func() bool { return strings.Contains(git.sync(), applied) })
}
