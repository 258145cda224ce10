package adopt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/adopt"
)

func TestAdoptNeverSelectsOnWhoDeployedAService(t *testing.T) {
	propose := func(labels string) adopt.Adoption {
		adoption, err := adopt.Route(fixture.Ingress(fixture.Notes{}, "/>web"), fixture.CatalogOf(fixture.Service("web", labels)))
		assert.NoError(t, err)
		return adoption
	}
	for _, deployer := range []string{
		"kustomize.toolkit.fluxcd.io/name=apps kustomize.toolkit.fluxcd.io/namespace=flux-system", "helm.toolkit.fluxcd.io/name=shop",
		"argocd.argoproj.io/instance=shop", "app.kubernetes.io/managed-by=Helm", "app.kubernetes.io/created-by=operator", "kapp.k14s.io/app=shop",
		"skaffold.dev/run-id=abc", "tanka.dev/environment=prod", "velero.io/restore-name=nightly", "applyset.kubernetes.io/part-of=shop",
		"objectset.rio.cattle.io/id=shop", "configsync.gke.io/declared-fields=a",
	} {
		assert.Equal(t, map[string]string{"myorg.io/backend-match-labels": "app=web"}, propose(deployer+" app=web").Annotations, deployer)
		assert.Empty(t, propose(deployer).Annotations, deployer)
	}
	for _, group := range []string{"app.kubernetes.io/instance=shop", "app.kubernetes.io/part-of=shop", "env=prod team=a", fixture.ClusterLabel + "=blue"} {
		assert.Equal(t, []string{"path-0: Service web has no stable label that identifies it, and not just its deployer or its group: " +
			"give it one, such as app.kubernetes.io/name=web"}, propose(group).Problems, group)
	}
	assert.Equal(t, "app=web, app.kubernetes.io/instance=shop", propose("app.kubernetes.io/instance=shop app=web").Annotations["myorg.io/backend-match-labels"])
}
