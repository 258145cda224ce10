package cli

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestAdoptPrintsAPatchForOneRoute(t *testing.T) {
	c := newCluster(t)
	c.plainIngress("a/plain", "v1")
	c.expect("adopt a/plain", exitDone, `
# Checked against today's Services: these change no backend.
metadata:
  annotations:
    myorg.io/backend-match-labels: "app=web"
`)
	c.installPolicy("myorg.io", "", "a")
	c.expect("adopt a/plain", exitStrict, `
# Not adopted: the install leaves this namespace out
# Checked against today's Services: these change no backend.
metadata:
  annotations:
    myorg.io/backend-match-labels: "app=web"
`)
	c.expect("adopt a/web", exitFailed, `
error: adopt a/web: it is annotated already
`)
	assert.Empty(t, c.Writes())
}

func TestAdoptPrintsManifestsAndNamesWhatItLeftOut(t *testing.T) {
	c := newCluster(t)
	c.plainIngress("a/plain", "v1")
	c.annotate("a/plain", map[string]string{"team": "shop", corev1.LastAppliedConfigAnnotation: "{}"})
	c.plainIngress("a/dead", "gone")
	c.plainIngress("kube-system/dashboard", "v1")
	c.plainIngress("a/solver", "v1")
	c.Tamper("ingresses", "a/solver", func(object reconciletest.Object) {
		object.SetOwnerReferences([]metav1.OwnerReference{{Kind: "Challenge", Name: "tls", Controller: new(true)}})
	})
	c.expect("adopt -A", exitStrict, `
# Not converted: Ingress a/dead: path-0: Service gone does not exist
# Not converted: Ingress a/solver: it belongs to Challenge tls, which would undo a change
# Not converted: Ingress kube-system/dashboard: Kyverno skips namespace kube-system by default
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    myorg.io/backend-match-labels: app=web
    team: shop
  name: plain
  namespace: a
spec:
  rules:
  - http:
      paths:
      - backend:
          service:
            name: v1
            port:
              number: 80
        path: /
        pathType: Prefix
`)
}

func TestAdoptInReverseDropsTheSelectors(t *testing.T) {
	c := newCluster(t)
	c.plainIngress("a/plain", "v1")
	c.expect("adopt -A --reverse", exitDone, `
kubectl apply removes only the annotations that an apply made. A comment in each manifest has the command that removes the rest.
---
# After the apply: kubectl annotate -n a ingress/web myorg.io/backend-match-labels- myorg.io/reconcile-state- myorg.io/reconcile-home-
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: a
spec:
  rules:
  - http:
      paths:
      - backend:
          service:
            name: v1
            port:
              number: 80
        path: /
        pathType: Prefix
`)
	c.expect("adopt -A --reverse --annotation-prefix acme.com -o json", exitStrict, `
kubectl apply removes only the annotations that an apply made. A comment in each manifest has the command that removes the rest.
{
  "routes": [
    {
      "kind": "Ingress",
      "namespace": "a",
      "name": "web",
      "annotations": {},
      "problems": [
        "its annotations have the prefix myorg.io, and this run has acme.com: correct them, or --annotation-prefix"
      ]
    }
  ]
}
`)
}

func TestAdoptSaysThatThereIsNothingToConvert(t *testing.T) {
	newCluster(t).expect("adopt -n a -o json", exitDone, `
There is no route to convert in this scope.
{
  "routes": []
}
`)
}

func TestAManifestKeepsAnyTextOfAnAnnotation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	alphabet := []rune("a:#- '\"\\\n\r\t\x00\x1b\x7f\u0085\u009b\u00a0\u2028\u202e\ufeff\ufffe\uffff😀")
	for range 2000 {
		text := make([]rune, random.IntN(6))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		written := routeManifest{Metadata: metav1.ObjectMeta{Annotations: map[string]string{"note": string(text)}}}
		document, err := written.toYAML()
		require.NoError(t, err)
		var read routeManifest
		require.NoError(t, yaml.Unmarshal(document, &read), "%q", string(text))
		require.Equal(t, written.Metadata, read.Metadata)
	}
}
