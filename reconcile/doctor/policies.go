package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

func (d *doctor) policies(ctx context.Context) Check {
	if d.installedErr == nil {
		if check := d.flagsAgree(); check.Status != OK {
			return check
		}
	}
	// The Gateway kinds share one set.
	for _, kind := range d.Kinds()[:min(2, len(d.Kinds()))] {
		for _, role := range install.Roles() {
			if check := d.policy(ctx, kind, role); check.Status != OK {
				return check
			}
		}
	}
	return Check{Status: OK, Detail: fmt.Sprintf("%s, ready, with prefix %s and revision %s", d.flavor(), d.Prefix, policy.Revision(d.flavor()))}
}

// flagsAgree never advises changing the policies to suit a flag: routes depend on them as they are.
func (d *doctor) flagsAgree() Check {
	differs := func(flag, detail string) Check {
		return Check{Status: Failed, Detail: detail, Cure: "leave out " + flag + ": doctor takes it from the installed policies"}
	}
	switch in := d.installed; {
	case in.Flavor != d.flavor():
		return differs("--flavor", fmt.Sprintf("ingress-reconciler-%s-resolve is not installed, and the %s policies are", d.flavor(), in.Flavor))
	case in.Prefix != d.Prefix:
		return differs("--annotation-prefix", fmt.Sprintf("%s has the prefix %q, and this binary %q", in.Name, in.Prefix, d.Prefix))
	case in.Bridges != d.Bridges:
		return differs("--bridges", fmt.Sprintf("%s has --bridges=%t, and this binary --bridges=%t", in.Name, in.Bridges, d.Bridges))
	default:
		return Check{Status: OK}
	}
}

func (d *doctor) policy(ctx context.Context, kind selector.Kind, role string) Check {
	found, err := d.reader.Policy(ctx, d.flavor(), kind, role)
	failed := func(detail string) Check {
		return Check{Status: Failed, Detail: found.Name + " " + detail}.cure("install the policies again", d.reinstall())
	}
	uncovered := slices.DeleteFunc(d.Kinds()[1:], func(k selector.Kind) bool { return kind == selector.Ingress || slices.Contains(found.GatewayRoutes, k) })
	switch {
	case errors.Is(err, install.ErrNotFound):
		return failed("is not installed")
	case err != nil:
		return unable(err)
	case found.Prefix != d.Prefix:
		return failed(fmt.Sprintf("has the prefix %q, and the other policies %q", found.Prefix, d.Prefix))
	case len(uncovered) > 0:
		return failed("does not cover " + kindList(uncovered))
	case found.Revision != policy.Revision(d.flavor()):
		return Check{Status: Failed, Detail: fmt.Sprintf("%s has revision %q, and this binary %q", found.Name, found.Revision, policy.Revision(d.flavor()))}.
			cure("run the doctor of the installed version or, to move to this binary's version, give the workload its image and install its policies", d.reinstall())
	case !found.Ready:
		return Check{Status: Failed, Detail: found.Name + " is not ready"}.cure("check that Kyverno runs, and read", d.kubectl(strings.Fields("describe "+found.Ref)...))
	default:
		return Check{Status: OK}
	}
}

func (d *doctor) caches(ctx context.Context) Check {
	for _, namespace := range d.installed.Cached {
		switch _, err := kube.GetJSON[struct{}](ctx, d.client, kube.Ref{Resource: kube.Caches, Name: "ingress-reconciler-" + namespace}, ""); {
		case apierrors.IsNotFound(err):
			return Check{Status: Warning, Detail: "namespace " + namespace + " has no GlobalContextEntry, so every lookup there is live"}.cure("install the policies again", d.reinstall())
		case err != nil:
			return unable(err)
		}
	}
	return Check{Status: OK, Detail: "there is a GlobalContextEntry for " + strings.Join(d.installed.Cached, ", ")}
}
