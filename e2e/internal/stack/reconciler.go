package stack

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

const reconcilerUser = "system:serviceaccount:ingress-reconciler:ingress-reconciler"

// Reconciler is the checkout's binary, with the ServiceAccount that the
// manifests give it.
type Reconciler struct {
	Path       string
	Config     *rest.Config
	Kubeconfig string
}

// BuildReconciler builds the binary into a folder, and returns its path.
func BuildReconciler(ctx context.Context, dir string, buildFlags ...string) (string, error) {
	path := filepath.Join(dir, "ingress-reconciler"+strings.Join(buildFlags, ""))
	args := slices.Concat([]string{"build", "-o", path}, buildFlags, []string{"./cmd/ingress-reconciler"})
	_, err := goCommand(ctx, Root(), args...)
	return path, err
}

// InstallReconciler builds the binary with extra build flags and applies its RBAC.
func (s *Stack) InstallReconciler(ctx context.Context, buildFlags ...string) (r Reconciler, err error) {
	r.Path, err = BuildReconciler(ctx, s.Dir, buildFlags...)
	if err != nil {
		return r, err
	}
	for _, name := range []string{"namespace.yaml", "rbac.yaml"} {
		documents, err := os.ReadFile(filepath.Join(Root(), "manifests", "base", name))
		if err == nil {
			err = s.Apply(ctx, documents)
		}
		if err != nil {
			return r, err
		}
	}
	if r.Config, err = s.ConfigFor(ctx, "ingress-reconciler", "ingress-reconciler"); err != nil {
		return r, err
	}
	if r.Kubeconfig, err = s.WriteKubeconfig(r.Config); err != nil {
		return r, err
	}
	return r, s.AwaitAccess(ctx, reconcilerUser, authorizationv1.ResourceAttributes{Verb: "list", Resource: "services"}, true)
}

// Command returns a run of the binary as in a pod, where only flags count.
func (r Reconciler) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := r.ByHand(ctx, args...)
	cmd.Env = append(cmd.Env, "KUBERNETES_SERVICE_HOST=127.0.0.1")
	return cmd
}

// ByHand returns a run of the binary outside a pod. It inherits nothing from the environment.
func (r Reconciler) ByHand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.Path, args...)
	cmd.Env = []string{"KUBECONFIG=" + r.Kubeconfig}
	cmd.SysProcAttr = childAttributes()
	return cmd
}

// Fetch returns the body of a GET.
func Fetch(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return string(body), err
}

// Allow grants or withdraws the permissions of the component bridges or httproutes.
func (s *Stack) Allow(ctx context.Context, component string, allow bool) error {
	documents, err := os.ReadFile(filepath.Join(Root(), "manifests", "components", component, "rbac.yaml"))
	if err != nil {
		return err
	}
	change := s.Delete
	if allow {
		change = s.Apply
	}
	if err := change(ctx, documents); err != nil {
		return err
	}
	return s.AwaitAccess(ctx, reconcilerUser, map[string]authorizationv1.ResourceAttributes{
		"bridges":    {Verb: "create", Resource: "services"},
		"httproutes": {Verb: "list", Group: gatewayv1.GroupName, Resource: "httproutes"},
	}[component], allow)
}

// AllowWatching applies the binary's own role, with or without the verb watch.
func (s *Stack) AllowWatching(ctx context.Context, allow bool) error {
	documents, err := os.ReadFile(filepath.Join(Root(), "manifests", "base", "rbac.yaml"))
	if err != nil {
		return err
	}
	if !allow {
		documents = bytes.ReplaceAll(documents, []byte(", watch"), nil)
	}
	if err := s.Apply(ctx, documents); err != nil {
		return err
	}
	return s.AwaitAccess(ctx, reconcilerUser, authorizationv1.ResourceAttributes{Verb: "watch", Resource: "services"}, allow)
}

// AwaitAccess returns once the authorizer gives the expected answer.
func (s *Stack) AwaitAccess(ctx context.Context, user string, access authorizationv1.ResourceAttributes, allowed bool) error {
	return Await(ctx, func(ctx context.Context) error {
		review, err := s.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &access},
		}, metav1.CreateOptions{})
		if err == nil && review.Status.Allowed != allowed {
			err = fmt.Errorf("%s may %s %s: %t", user, access.Verb, access.Resource, review.Status.Allowed)
		}
		return err
	})
}
