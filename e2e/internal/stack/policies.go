package stack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// ProbeNamespace is where AwaitPolicies tries the policies, unless they are
// limited to other namespaces.
const ProbeNamespace = "policy-probe"

// Policies returns the default options of a flavour.
func Policies(flavor route.Flavor) policy.Options {
	settings := config.Default()
	settings.Flavor = flavor
	return policy.Options{Settings: settings}
}

// AllPolicies returns the options of the cel flavour with bridges and every kind of route.
func AllPolicies() policy.Options {
	options := Policies(route.CEL)
	options.Bridges, options.GatewayRoutes = true, route.AllKinds()[1:]
	return options
}

// UsePolicies replaces the installed policies, and returns once the new ones
// are in force.
func (s *Stack) UsePolicies(ctx context.Context, all ...policy.Options) error {
	if err := s.RemovePolicies(ctx); err != nil {
		return err
	}
	for _, options := range all {
		documents, err := policy.Render(options)
		if err == nil && len(options.Kinds()) > 1 {
			err = s.InstallGatewayAPI(ctx)
		}
		if err != nil {
			return err
		}
		// Kyverno's webhook for policies may still be coming up.
		var refusal error
		if err := Await(ctx, func(ctx context.Context) error {
			if refusal = s.Apply(ctx, documents); apierrors.IsInternalError(refusal) {
				return refusal
			}
			return nil
		}); err != nil || refusal != nil {
			return errors.Join(err, refusal)
		}
		if err := s.AwaitPolicies(ctx, options); err != nil {
			return err
		}
	}
	return nil
}

// RemovePolicies deletes our policies of both flavours and the guards, and returns
// once Kyverno's webhooks for them are gone.
func (s *Stack) RemovePolicies(ctx context.Context) error {
	api := s.Client.AdmissionregistrationV1()
	for _, name := range []string{policy.GuardName(route.Ingress), policy.GuardName(route.HTTPRoute)} {
		for _, err := range []error{
			api.ValidatingAdmissionPolicyBindings().Delete(ctx, name, metav1.DeleteOptions{}),
			api.ValidatingAdmissionPolicies().Delete(ctx, name, metav1.DeleteOptions{}),
		} {
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	for _, resource := range []schema.GroupVersionResource{
		{Group: "policies.kyverno.io", Version: "v1", Resource: "mutatingpolicies"},
		{Group: "policies.kyverno.io", Version: "v1", Resource: "validatingpolicies"},
		{Group: "kyverno.io", Version: "v1", Resource: "clusterpolicies"},
		{Group: "kyverno.io", Version: "v2beta1", Resource: "globalcontextentries"},
	} {
		err := s.Dynamic.Resource(resource).DeleteCollection(ctx, metav1.DeleteOptions{},
			metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=ingress-reconciler"})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return Await(ctx, func(ctx context.Context) error {
		webhooks, err := s.webhooks(ctx)
		if err != nil {
			return err
		}
		if strings.Contains(webhooks, "ingress-reconciler") {
			return fmt.Errorf("webhooks remain: %s", webhooks)
		}
		return nil
	})
}

// webhooks returns the names of all admission webhooks.
func (s *Stack) webhooks(ctx context.Context) (string, error) {
	api := s.Client.AdmissionregistrationV1()
	mutating, err := api.MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	validating, err := api.ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	var names []string
	for _, configuration := range mutating.Items {
		for _, webhook := range configuration.Webhooks {
			names = append(names, webhook.Name)
		}
	}
	for _, configuration := range validating.Items {
		for _, webhook := range configuration.Webhooks {
			names = append(names, webhook.Name)
		}
	}
	return strings.Join(names, " "), nil
}

// AwaitPolicies returns once dry runs show that the policies resolve, warn and
// refuse.
func (s *Stack) AwaitPolicies(ctx context.Context, options policy.Options) error {
	namespace := ProbeNamespace
	if len(options.Namespaces) > 0 {
		namespace = options.Namespaces[0]
	}
	if err := s.EnsureNamespace(ctx, namespace); err != nil {
		return err
	}
	for _, name := range []string{"probe-a", "probe-b"} {
		err := s.CreateService(ctx, namespace, Service(name, "probe=true"))
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	for _, kind := range options.Kinds() {
		if err := Await(ctx, func(ctx context.Context) error { return s.probe(ctx, options.Config, kind, namespace) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stack) probe(ctx context.Context, resolver route.Config, kind route.Kind, namespace string) error {
	try := func(labels string) (Object, string, error) {
		var r Object = Ingress("probe", "")
		if kind != route.Ingress {
			r = GatewayRoute(kind, "probe", "")
		}
		r.SetNamespace(namespace)
		r.SetAnnotations(map[string]string{resolver.Prefix + "/backend-match-labels": labels})
		return s.Send(ctx, http.MethodPost, r, true)
	}
	reply, warning, err := try("probe=true")
	if err != nil {
		return err
	}
	if backend := resolver.FromObject(reply).Slots[0].Backends.String(); backend != "probe-a" || !strings.Contains(warning, "matches 2 Services") {
		return fmt.Errorf("the policies are not in force: backend %s, warning %q", backend, warning)
	}
	if _, _, err := try("probe=none"); err == nil || !strings.Contains(err.Error(), "Service") {
		return errors.Join(errors.New("the validating policy is not in force"), err)
	}
	return nil
}
