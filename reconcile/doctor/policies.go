package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// policies checks every policy that should be installed, and reports the first fault.
func (d *doctor) policies(ctx context.Context) Check {
	if d.installedErr == nil {
		if check := d.flagsAgree(); check.Status != OK {
			return check
		}
	}
	revision := policy.Revision(d.flavor())
	for _, kind := range onePerSet(d.Kinds()) {
		for _, role := range install.Roles() {
			if check := d.policy(ctx, kind, role, revision); check.Status != OK {
				return check
			}
		}
	}
	detail := fmt.Sprintf("%s, ready, with prefix %s and revision %s", d.flavor(), d.Prefix, revision)
	return ok(detail)
}

// onePerSet keeps one kind for each set of policies: Ingress and the first Gateway
// kind, since the Gateway kinds share a set and a guard.
func onePerSet(kinds []route.Kind) []route.Kind { return kinds[:min(2, len(kinds))] }

// flagsAgree compares doctor's flags with the installed policies.
// It never advises changing the policies to suit a flag: routes depend on them as they are.
func (d *doctor) flagsAgree() Check {
	differs := func(flag, detail string) Check {
		return failure(detail).cure("leave out " + flag + ": doctor takes it from the installed policies")
	}
	in := d.installed
	switch {
	case in.Flavor != d.flavor():
		return differs("--flavor", fmt.Sprintf("%s is not installed, and the %s policies are", install.ResolverName(d.flavor()), in.Flavor))
	case in.Prefix != d.Prefix:
		return differs("--annotation-prefix", fmt.Sprintf("%s has the prefix %q, and this binary %q", in.Name, in.Prefix, d.Prefix))
	case in.Bridges != d.Bridges:
		return differs("--bridges", fmt.Sprintf("%s has --bridges=%t, and this binary --bridges=%t", in.Name, in.Bridges, d.Bridges))
	default:
		return Check{Status: OK}
	}
}

// policy checks one policy, which must have the revision of this binary.
func (d *doctor) policy(ctx context.Context, kind route.Kind, role, revision string) Check {
	found, err := d.reader.Policy(ctx, d.flavor(), kind, role)
	failed := func(detail string) Check {
		return failure(found.Name + " " + detail).cure(applyAgain)
	}
	const addKind = "add that to the Gateway kinds of the install"
	var uncovered []route.Kind
	if kind != route.Ingress {
		uncovered = slices.DeleteFunc(d.GatewayKinds(), func(k route.Kind) bool {
			return slices.Contains(found.GatewayRoutes, k)
		})
	}
	switch {
	case errors.Is(err, install.ErrNotFound) && kind != route.Ingress && len(d.installed.GatewayRoutes) == 0:
		return failed("is not installed").cure(addKind)
	case errors.Is(err, install.ErrNotFound):
		return failed("is not installed")
	case err != nil:
		return unable(err)
	case found.Prefix != d.Prefix:
		return failed(fmt.Sprintf("has the prefix %q, and the other policies %q", found.Prefix, d.Prefix))
	case len(uncovered) > 0:
		return failed("does not cover " + config.SpellKinds(uncovered)).cure(addKind)
	case found.Revision != revision:
		check := failure(fmt.Sprintf("%s has revision %q, and this binary %q", found.Name, found.Revision, revision))
		return check.cure("run the doctor of the installed version, or upgrade the policies and the image together")
	case !found.Ready:
		return failure(found.Name+" is not ready").lookWith("check that Kyverno runs, and read", "kubectl describe "+found.Ref)
	default:
		return Check{Status: OK}
	}
}

// guard only warns, since an install may leave the guard out on purpose.
func (d *doctor) guard(ctx context.Context) Check {
	for _, kind := range onePerSet(d.installed.Kinds()) {
		guarded, err := d.reader.Guarded(ctx, kind)
		if err != nil {
			return unable(err)
		}
		if !guarded {
			detail := policy.GuardName(kind) + ` or its binding is not installed, so an apply can store "placeholder" while Kyverno restarts`
			return warning(detail).cure("apply the install again, with the guard turned on")
		}
	}
	return ok("it is installed")
}
