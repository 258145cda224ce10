//go:build e2e

package suite

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// ForEachFlavor runs a subtest under each flavour's policies, in a new namespace.
func ForEachFlavor(t *testing.T, test func(*testing.T, route.Flavor, Namespace)) {
	for _, flavor := range Flavors() {
		t.Run(string(flavor), func(t *testing.T) {
			UsePolicies(t, stack.Policies(flavor))
			test(t, flavor, NewNamespace(t))
		})
	}
}

// StopKyverno kills Kyverno, and starts it again when the test ends.
func StopKyverno(t *testing.T, flavor route.Flavor) {
	Cluster().Kyverno.Kill()
	t.Cleanup(func() { RestartKyverno(t, flavor) })
}

// RestartKyverno starts a killed Kyverno, and waits until the policies are in force.
func RestartKyverno(t *testing.T, flavor route.Flavor) {
	ctx := CleanupContext(t)
	require.NoError(t, Cluster().Kyverno.Start(ctx))
	require.NoError(t, Cluster().AwaitPolicies(ctx, stack.Policies(flavor)))
}

// Options for writes that pass admission and store nothing.
var (
	DryCreate = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	DryUpdate = metav1.UpdateOptions{DryRun: DryCreate.DryRun}
)

// installed describes the policies in force, or is empty if they are not known.
var installed string

// ForgetPolicies makes the next UsePolicies install afresh. A test calls it when
// it changes the policies by other means.
func ForgetPolicies() { installed = "" }

// UsePolicies puts exactly these policies in force, which may be none.
func UsePolicies(t *testing.T, options ...policy.Options) {
	t.Helper()
	want := fmt.Sprintf("%+v", options)
	if installed == want {
		return
	}
	ForgetPolicies()
	require.NoError(t, Cluster().UsePolicies(t.Context(), options...))
	installed = want
}

// Apply applies YAML documents, and deletes them when the test ends.
func Apply(t *testing.T, documents string) {
	t.Helper()
	t.Cleanup(func() { require.NoError(t, Cluster().Delete(CleanupContext(t), []byte(documents))) })
	require.NoError(t, Cluster().Apply(t.Context(), []byte(documents)))
}

// Eventually waits until the condition holds.
func Eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	eventually(t.Context(), t, what, condition)
}

// EventuallyInCleanup is Eventually for when the test's own context has ended.
func EventuallyInCleanup(t *testing.T, what string, condition func() bool) {
	t.Helper()
	eventually(CleanupContext(t), t, what, condition)
}

func eventually(ctx context.Context, t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.NoError(t, stack.Await(ctx, func(context.Context) error {
		if !condition() {
			return fmt.Errorf("never saw %s", what)
		}
		return nil
	}))
}

// Recording returns the requests that ServiceAccounts have made since it began.
type Recording = func() ([]stack.Request, error)

// Lookups returns the URIs of Kyverno's requests for Services.
func Lookups(t *testing.T, recorded Recording) []string {
	t.Helper()
	return LookupsOf(t, recorded, "services")
}

// LookupsOf returns the URIs of Kyverno's requests for a resource.
func LookupsOf(t *testing.T, recorded Recording, resource string) []string {
	t.Helper()
	requests, err := recorded()
	require.NoError(t, err)
	var uris []string
	for _, request := range requests {
		if request.User.Username == stack.KyvernoUser && request.ObjectRef.Resource == resource {
			uris = append(uris, request.RequestURI)
		}
	}
	return uris
}

// CleanupContext outlives the test's own context, which ends before clean-up.
func CleanupContext(t *testing.T) context.Context { return context.WithoutCancel(t.Context()) }

// Flavors returns those that the chosen version of Kyverno supports.
func Flavors() []route.Flavor {
	if *kyvernoVersion == "1.13" {
		return []route.Flavor{route.Classic}
	}
	return []route.Flavor{route.CEL, route.Classic}
}

// AcmePolicies returns the default policies under the prefix acme.com.
func AcmePolicies() policy.Options {
	options := stack.Policies(route.CEL)
	options.Prefix = "acme.com"
	return options
}
