package doctor

import (
	"context"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var (
	minimumKyverno = map[route.Flavor]string{route.CEL: "1.18", route.Classic: "1.13"}
	kyvernoImage   = regexp.MustCompile(`(?:^|/)kyverno(?::([^@/]+))?(?:@.*)?$`)
)

const (
	// safeKyverno is the first version that an annotation cannot hang.
	safeKyverno = "1.19.2"
	// withoutClusterPolicies is the first version that does not run them.
	withoutClusterPolicies = "1.20"
)

var classicDeprecated = Check{
	Status: Warning,
	Detail: "classic is made of ClusterPolicies, which Kyverno " + withoutClusterPolicies + " does not run",
	Cure:   "move to the cel flavour, on Kyverno 1.18 or 1.19, before you upgrade",
}

// kyverno reads the version from the image's tag, since the version label holds that of Kyverno's chart.
func (d *doctor) kyverno(ctx context.Context) Check {
	type deployments struct {
		Items []struct {
			Spec struct{ Template corev1.PodTemplateSpec }
		}
	}
	const labels = "app.kubernetes.io/component=admission-controller"
	list, err := kube.GetJSON[deployments](ctx, d.client, kube.Ref{Resource: kube.Deployments}, labels)
	if err != nil {
		return unable(err)
	}
	for _, deployment := range list.Items {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			if match := kyvernoImage.FindStringSubmatch(container.Image); match != nil {
				return checkVersion(match[1], d.flavor())
			}
		}
	}
	return Check{
		Status: Warning,
		Detail: "found no Deployment of Kyverno's admission controller, so its version is unknown",
		Cure:   "install Kyverno " + safeKyverno + " or later, unless it runs under another name",
	}
}

func checkVersion(tag string, flavor route.Flavor) Check {
	found, err := version.ParseGeneric(tag)
	switch {
	case err != nil:
		return warning(fmt.Sprintf("the image tag %q is not a version", tag)).cure("make sure that it is " + safeKyverno + " or later")
	case found.LessThan(version.MustParseGeneric(minimumKyverno[flavor])):
		return Check{
			Status: Failed,
			Detail: fmt.Sprintf("%s cannot run the %s policies, which need %s", tag, flavor, minimumKyverno[flavor]),
			Cure:   "upgrade Kyverno; from 1.13 on it can run --flavor classic",
		}
	case flavor == route.Classic && found.AtLeast(version.MustParseGeneric(withoutClusterPolicies)):
		return failure(tag + " does not run ClusterPolicies, which the classic flavour is made of").cure("install the cel flavour")
	case found.LessThan(version.MustParseGeneric(safeKyverno)):
		return warning(tag + " can be hung by an annotation (CVE-2026-122305)").cure("upgrade Kyverno to " + safeKyverno + " or later")
	default:
		return ok(tag)
	}
}
