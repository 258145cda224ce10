package install

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Policy is one installed policy of either flavour.
type Policy struct {
	// Settings hold only what the policy records. Their kinds are those of its own set:
	// Ingress has one set of policies, and the Gateway kinds share another.
	config.Settings
	// Ref is the policy as kubectl names it.
	Ref      string
	Name     string
	Revision string
	Ready    bool
}

// resolveRole is that of the one policy in a set that changes routes.
const resolveRole = "resolve"

// ResolverName returns the name of the policy that changes Ingresses in a flavour.
func ResolverName(flavor route.Flavor) string {
	return policyRef(flavor, route.Ingress, resolveRole).Name
}

// Roles are what the names of the three policies of a set end with.
func Roles() []string { return []string{resolveRole, "validate", "warn"} }

// Policy reads the policy with a role in the set for a kind. With ErrNotFound it
// returns the name that it looked for.
func (r *Reader) Policy(ctx context.Context, flavor route.Flavor, kind route.Kind, role string) (Policy, error) {
	ref := policyRef(flavor, kind, role)
	stored, err := kube.GetJSON[storedPolicy](ctx, r.Client, ref, "")
	if apierrors.IsNotFound(err) {
		return Policy{Name: ref.Name}, ErrNotFound
	}
	found := Policy{
		Settings: stored.settings(flavor),
		Ref:      ref.String(),
		Name:     ref.Name,
		Revision: stored.setting("revision"),
		Ready:    stored.ready(),
	}
	return found, err
}

func policyRef(flavor route.Flavor, kind route.Kind, role string) kube.Ref {
	switch {
	case flavor == route.Classic:
		return kube.Ref{Resource: kube.ClusterPolicies, Name: policy.Name(kind) + "-classic-" + role}
	case role == resolveRole:
		return kube.Ref{Resource: kube.MutatingPolicies, Name: policy.Name(kind) + "-" + role}
	default:
		return kube.Ref{Resource: kube.ValidatingPolicies, Name: policy.Name(kind) + "-" + role}
	}
}

// Policies returns a policy for Ingresses, cel before classic, with the Gateway
// kinds of the other set added.
func (r *Reader) Policies(ctx context.Context) (Policy, error) {
	found, err := r.firstOfSet(ctx, route.CEL, route.Ingress)
	if errors.Is(err, ErrNotFound) {
		return r.firstOfSet(ctx, route.Classic, route.Ingress)
	}
	if err != nil {
		return Policy{}, err
	}
	gateway, err := r.firstOfSet(ctx, route.CEL, route.HTTPRoute)
	found.GatewayRoutes = gateway.GatewayRoutes
	if errors.Is(err, ErrNotFound) {
		return found, nil
	}
	return found, err
}

// firstOfSet returns the first policy of a set that is installed. All three record
// the same options, so any will do.
func (r *Reader) firstOfSet(ctx context.Context, flavor route.Flavor, kind route.Kind) (found Policy, err error) {
	for _, role := range Roles() {
		found, err = r.Policy(ctx, flavor, kind, role)
		if !errors.Is(err, ErrNotFound) {
			break
		}
	}
	return found, err
}

// Guarded reports whether the guard of the set for a kind is there, with its binding.
func (r *Reader) Guarded(ctx context.Context, kind route.Kind) (bool, error) {
	for _, resource := range []kube.Resource{kube.NativePolicies, kube.NativePolicyBindings} {
		err := r.Client.Get(ctx, kube.Ref{Resource: resource, Name: policy.GuardName(kind)}, nil)
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}
