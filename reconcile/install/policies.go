// Package install reads back how the product is installed in a cluster: the
// options of its policies, and the workload that runs the binary.
package install

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// ErrNotFound means that the cluster has no such part of an install.
var ErrNotFound = errors.New("not installed")

// Reader reads one cluster, and writes nothing.
type Reader struct {
	client   *kube.Client
	metadata metadata.Interface
}

// NewReader makes no request.
func NewReader(config *rest.Config) (*Reader, error) {
	client, err := kube.New(config, true, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	names, err := metadata.NewForConfig(config)
	return &Reader{client, names}, err
}

// Release is the Helm release that owns an object. Name is empty if none does.
type Release struct {
	Name, Namespace string
	// ServerSide is whether Helm applies on the server, as it does from version 4.
	ServerSide bool
}

func releaseOf(object metav1.ObjectMeta) Release {
	return Release{
		object.Annotations["meta.helm.sh/release-name"], object.Annotations["meta.helm.sh/release-namespace"],
		slices.ContainsFunc(object.ManagedFields, func(f metav1.ManagedFieldsEntry) bool {
			return f.Manager == "helm" && f.Operation == metav1.ManagedFieldsOperationApply
		}),
	}
}

// Policy is one installed policy of either flavour.
type Policy struct {
	// Options are as far as the policy records them. It covers only the kinds of its own set.
	policy.Options
	// Ref is the policy as kubectl names it.
	Ref, Name, Revision string
	Ready               bool
	Release             Release
}

// Roles are what the names of the three policies of a set end with.
func Roles() []string { return []string{"resolve", "validate", "warn"} }

// stored has the fields of both flavours.
type stored struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		MatchConstraints     struct{ ResourceRules []admissionv1.Rule }
		MatchConditions      []admissionv1.MatchCondition
		WebhookConfiguration struct{ MatchConditions []admissionv1.MatchCondition }
	}
	Status struct {
		Conditions      []metav1.Condition
		ConditionStatus struct{ Ready bool }
	}
}

// Policy reads the policy with a role in the set for a kind. With ErrNotFound it
// returns the name that it looked for.
func (r *Reader) Policy(ctx context.Context, flavor selector.Flavor, kind selector.Kind, role string) (Policy, error) {
	ref := kube.Ref{Resource: kube.ValidatingPolicies, Name: policy.Name(kind) + "-" + role}
	if flavor == selector.Classic {
		ref = kube.Ref{Resource: kube.ClusterPolicies, Name: policy.Name(kind) + "-classic-" + role}
	} else if role == Roles()[0] {
		ref.Resource = kube.MutatingPolicies
	}
	found, err := kube.GetJSON[stored](ctx, r.client, ref, "")
	if apierrors.IsNotFound(err) {
		return Policy{Name: ref.Name}, ErrNotFound
	}
	setting := func(name string) string { return found.Metadata.Annotations["ingress-reconciler/"+name] }
	p := Policy{
		Ref: ref.String(), Name: ref.Name, Revision: setting("revision"), Release: releaseOf(found.Metadata),
		Ready: found.Status.ConditionStatus.Ready || slices.ContainsFunc(found.Status.Conditions, func(c metav1.Condition) bool {
			return c.Type == "Ready" && c.Status == metav1.ConditionTrue
		}),
	}
	p.Cached = names(setting("cached"))
	p.Resolver = selector.Resolver{Prefix: setting("annotation-prefix"), Bridges: setting("bridges") != "", Flavor: flavor}
	for _, condition := range slices.Concat(found.Spec.MatchConditions, found.Spec.WebhookConfiguration.MatchConditions) {
		switch condition.Name {
		case "in-chosen-namespace":
			p.Namespaces = quotedNames(condition.Expression)
		case "not-in-excluded-namespace":
			p.Excluded = quotedNames(condition.Expression)
		}
	}
	for _, rule := range found.Spec.MatchConstraints.ResourceRules {
		for _, resource := range rule.Resources {
			if kind, known := selector.ParseKind(resource); known && kind != selector.Ingress {
				p.GatewayRoutes = append(p.GatewayRoutes, kind)
			}
		}
	}
	return p, err
}

// Guarded reports whether the guard of the set for a kind is there, with its binding.
func (r *Reader) Guarded(ctx context.Context, kind selector.Kind) (bool, error) {
	for _, resource := range []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings"} {
		_, err := r.metadata.Resource(admissionv1.SchemeGroupVersion.WithResource(resource)).Get(ctx, policy.GuardName(kind), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

var quoted = regexp.MustCompile(`'[^']*'`)

func quotedNames(expression string) []string {
	return names(strings.ReplaceAll(strings.Join(quoted.FindAllString(expression, -1), ","), "'", ""))
}

func names(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// Policies returns a policy for Ingresses, cel before classic, with the Gateway
// kinds of the other set added. Any one that is left tells the options of all.
func (r *Reader) Policies(ctx context.Context) (Policy, error) {
	found, err := r.anyOf(ctx, selector.CEL, selector.Ingress)
	if errors.Is(err, ErrNotFound) {
		return r.anyOf(ctx, selector.Classic, selector.Ingress)
	} else if err != nil {
		return Policy{}, err
	}
	gateway, err := r.anyOf(ctx, selector.CEL, selector.HTTPRoute)
	if found.GatewayRoutes = gateway.GatewayRoutes; errors.Is(err, ErrNotFound) {
		err = nil
	}
	return found, err
}

func (r *Reader) anyOf(ctx context.Context, flavor selector.Flavor, kind selector.Kind) (found Policy, err error) {
	for _, role := range Roles() {
		if found, err = r.Policy(ctx, flavor, kind, role); !errors.Is(err, ErrNotFound) {
			break
		}
	}
	return found, err
}
