package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAdoptNeverSelectsOnWhoDeployedAService(t *testing.T) {
	adopt := func(labels string) Adoption {
		adoption, err := resolver.Adopt(ingress(notes{}, "/>web"), catalogOf(service("web", labels)))
		assert.NoError(t, err)
		return adoption
	}
	for _, deployer := range []string{
		"kustomize.toolkit.fluxcd.io/name=apps kustomize.toolkit.fluxcd.io/namespace=flux-system", "helm.toolkit.fluxcd.io/name=shop",
		"argocd.argoproj.io/instance=shop", "app.kubernetes.io/managed-by=Helm", "app.kubernetes.io/created-by=operator", "kapp.k14s.io/app=shop",
		"skaffold.dev/run-id=abc", "tanka.dev/environment=prod", "velero.io/restore-name=nightly", "applyset.kubernetes.io/part-of=shop",
		"objectset.rio.cattle.io/id=shop", "configsync.gke.io/declared-fields=a",
	} {
		assert.Equal(t, map[string]string{"myorg.io/backend-match-labels": "app=web"}, adopt(deployer+" app=web").Annotations, deployer)
		assert.Empty(t, adopt(deployer).Annotations, deployer)
	}
	for _, group := range []string{"app.kubernetes.io/instance=shop", "app.kubernetes.io/part-of=shop", "env=prod team=a", clusterLabel + "=blue"} {
		assert.Equal(t, []string{"path-0: Service web has no stable label that identifies it, and not just its deployer or its group: " +
			"give it one, such as app.kubernetes.io/name=web"}, adopt(group).Problems, group)
	}
	assert.Equal(t, "app.kubernetes.io/instance=shop, app=web", adopt("app.kubernetes.io/instance=shop app=web").Annotations["myorg.io/backend-match-labels"])
}
