//go:build e2e

package suite

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// Admit sends the case's request as a dry run.
func Admit(t *testing.T, c conformance.Case) conformance.Result {
	method := http.MethodPost
	if c.Stored != nil {
		method = http.MethodPut
	}
	reply, warning, err := Cluster().SendAs(t.Context(), c.Writer, method, c.Object(c.Request), true)
	if err != nil {
		return conformance.Result{Refusal: Unfold(err.Error())}
	}
	return conformance.Result{Route: reply, Warning: warning}
}

// Unfold undoes the YAML folding and quoting that Kyverno gives a ClusterPolicy's message.
func Unfold(message string) string {
	if !strings.Contains(message, "\n") {
		return message
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(message), " "), "''", "'")
}

// Stage stores what the cases start from, with no policy in the way.
func Stage(t *testing.T, cases []conformance.Case) {
	ctx := t.Context()
	UsePolicies(t)
	// Neighbouring cases in one namespace share their Services, which the first of them stores.
	firstInNamespace := func(i int) bool { return i == 0 || cases[i].Namespace != cases[i-1].Namespace }
	var worlds []conformance.Case
	for i, c := range cases {
		if firstInNamespace(i) {
			worlds = append(worlds, c)
			for _, namespace := range c.Namespaces() {
				_, err := Cluster().Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
				require.NoError(t, err)
			}
			UseNamespace(t, c.Namespace)
		}
		if c.Request.Rules != nil {
			require.NoError(t, Cluster().InstallGatewayAPI(ctx))
		}
	}
	require.NoError(t, InParallel(len(cases), func(i int) error {
		if !cases[i].Early {
			return nil
		}
		_, _, err := Cluster().Send(ctx, http.MethodPost, cases[i].Object(*cases[i].Stored), false)
		return err
	}))
	// Creation times cannot be set, so each generation of Services starts in a
	// second of its own.
	for born := range 3 {
		require.NoError(t, Cluster().NextSecond(ctx))
		require.NoError(t, InParallel(len(worlds), func(i int) error {
			return stack.Await(ctx, func(ctx context.Context) error { return createGeneration(ctx, worlds[i], born) })
		}))
	}
	require.NoError(t, InParallel(len(cases), func(i int) error {
		c := cases[i]
		for _, service := range c.Services {
			for _, slice := range c.Slices(service) {
				if !firstInNamespace(i) {
					break
				}
				if err := Cluster().SetEndpoints(ctx, slice.Namespace, slice); err != nil {
					return err
				}
			}
		}
		if c.Stored == nil {
			return nil
		}
		method := http.MethodPost
		if c.Early {
			// Its record may hold the creation times, which are known only now.
			method = http.MethodPut
		}
		_, _, err := Cluster().Send(ctx, method, c.Object(*c.Stored), false)
		return err
	}))
}

// createGeneration notes the real creation times in the case. The table relies on
// ties among a few Services, so if those were created in different seconds, it deletes them and fails.
func createGeneration(ctx context.Context, c conformance.Case, born int) error {
	services := Cluster().Client.CoreV1().Services
	var made []*corev1.Service
	for i, service := range c.Services {
		if service.Born != born {
			continue
		}
		object := c.Service(service)
		object.Finalizers = nil
		created, err := services(object.Namespace).Create(ctx, object, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		c.Services[i].Created = created.CreationTimestamp.Unix()
		made = append(made, c.Service(c.Services[i]))
	}
	var errs []error
	few := len(made) > 1 && len(made) <= 4
	straddled := few && !made[0].CreationTimestamp.Equal(&made[len(made)-1].CreationTimestamp)
	if straddled {
		errs = append(errs, errors.New("a generation straddled two seconds"))
	}
	for _, service := range made {
		if service.DeletionTimestamp != nil && !straddled {
			errs = append(errs, PatchService(ctx, service.Namespace, service.Name, `{"metadata":{"finalizers":["example.com/hold"]}}`))
		}
		if service.DeletionTimestamp != nil || straddled {
			errs = append(errs, services(service.Namespace).Delete(ctx, service.Name, metav1.DeleteOptions{}))
		}
	}
	return errors.Join(errs...)
}

// InParallel calls do for each index below count, four at a time, and returns the first error.
func InParallel(count int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(4)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
