package doctor

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/install/installtest"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// cluster adds to the fake API server what only doctor asks for: the version, access
// reviews, and the admission of dry runs under the name of Kyverno's webhook.
type cluster struct {
	*reconciletest.Cluster
	// options are those that doctor is run with, and run is what the workload does.
	options Options
	run     Run
	// denied holds rights, as "USER VERB RESOURCE NAMESPACE" or a prefix of that. The caller is "me".
	denied []string
	// ignored holds the namespaces in which dry runs pass unchanged.
	ignored []string
	// neverRefuses is whether the validating policy is out of force.
	neverRefuses bool
}

var (
	forbidden    = reconciletest.Fail(reconciletest.ErrForbidden)
	notAllowedTo = Check{Status: Skipped, Cure: "run doctor as a user who has that right"}
)

// onHealthyCluster runs a test against an install with nothing wrong. The edits change its options.
func onHealthyCluster(t *testing.T, test func(*cluster), edits ...func(*policy.Options)) {
	t.Helper()
	options := policy.Options{Settings: config.Default(), PlaceholderGuard: true}
	for _, edit := range edits {
		edit(&options)
	}
	reconciletest.Run(t, func(fake *reconciletest.Cluster) {
		c := &cluster{Cluster: fake, run: Run{Scope: config.Scope{Settings: options.Settings}}}
		c.options = Options{
			Settings: config.Settings{Config: options.Config, GatewayRoutes: options.GatewayRoutes},
			ParseRun: func(install.Workload) (Run, error) { return c.run, nil },
		}
		installtest.Apply(fake, options)
		for _, resource := range []string{"mutatingpolicies", "validatingpolicies", "clusterpolicies"} {
			for _, object := range c.History(resource) {
				installtest.MarkReady(fake, resource, object.GetName())
			}
		}
		c.putKyverno("ghcr.io/kyverno/kyverno:v1.19.2")
		c.putWorkload("watch", 1)
		c.Service("default/web", "app=web")
		test(c)
	})
}

func withHTTPRoutes(o *policy.Options) { o.GatewayRoutes = []route.Kind{route.HTTPRoute} }

func withClassic(o *policy.Options) { o.Flavor = route.Classic }

func (c *cluster) putKyverno(image string) {
	c.putDeployment("kyverno/admission", "app.kubernetes.io/component", "admission-controller", image, 1)
}

func (c *cluster) putWorkload(name string, available int32) {
	c.putDeployment("ops/"+name, "app.kubernetes.io/name", "ingress-reconciler", "ours", available)
}

func (c *cluster) putDeployment(id, label, value, image string, available int32) {
	if c.Get("deployments", id) != nil {
		c.Delete("deployments", id)
	}
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: value}}}
	d.Spec.Replicas = new(int32(1))
	d.Spec.Template.Labels = d.Labels
	d.Spec.Template.Spec.Containers = []corev1.Container{{Image: image}}
	d.Status.AvailableReplicas = available
	c.Put("deployments", id, d)
}

// annotate sets an annotation of a stored object.
func (c *cluster) annotate(resource, id, key, value string) {
	c.Tamper(resource, id, func(object reconciletest.Object) {
		meta := metav1.ObjectMeta{Annotations: object.GetAnnotations()}
		metav1.SetMetaDataAnnotation(&meta, key, value)
		object.SetAnnotations(meta.Annotations)
	})
}

func (c *cluster) examine() []Check {
	connect := func() (*rest.Config, error) {
		cluster := c.Config()
		cluster.Transport = c
		return cluster, nil
	}
	return Examine(c.Context(), connect, c.options)
}

// check examines the cluster, and returns one check without its name.
func (c *cluster) check(name string) Check {
	c.Helper()
	checks := c.examine()
	i := slices.IndexFunc(checks, func(check Check) bool { return check.Name == name })
	require.GreaterOrEqual(c, i, 0, "no check is named %s", name)
	checks[i].Name = ""
	return checks[i]
}

func (c *cluster) expect(name string, want Check) {
	c.Helper()
	assert.Equal(c, want, c.check(name))
}

// expectNotAllowed expects a check to be skipped for want of a right.
func (c *cluster) expectNotAllowed(name string) {
	c.Helper()
	check := c.check(name)
	assert.Regexp(c, "^not allowed to check: .*forbidden", check.Detail, name)
	check.Detail = ""
	assert.Equal(c, notAllowedTo, check, name)
}

func passed(detail string) Check { return Check{Status: OK, Detail: detail} }

func (c *cluster) RoundTrip(r *http.Request) (*http.Response, error) {
	switch {
	case r.URL.Path == "/version":
		return reply(http.StatusOK, map[string]string{"gitVersion": "v1.35.0"})
	case strings.HasSuffix(r.URL.Path, "accessreviews"):
		return c.review(r)
	case r.Method == http.MethodGet:
		return c.Server.RoundTrip(r)
	default:
		return c.write(r)
	}
}

func (c *cluster) review(r *http.Request) (*http.Response, error) {
	var review authv1.SubjectAccessReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		return nil, err
	}
	user := review.Spec.User
	review.SetGroupVersionKind(authv1.SchemeGroupVersion.WithKind("SubjectAccessReview"))
	if path.Base(r.URL.Path) == "selfsubjectaccessreviews" {
		user = "me"
		review.Kind = "SelfSubjectAccessReview"
	}
	asked := review.Spec.ResourceAttributes
	right := strings.Join([]string{user, asked.Verb, asked.Resource, asked.Namespace}, " ")
	review.Status.Allowed = !slices.ContainsFunc(c.denied, func(denied string) bool { return strings.HasPrefix(right, denied) })
	return reply(http.StatusCreated, review)
}

// write lets the server apply the request with no policy, and then admits the result.
func (c *cluster) write(r *http.Request) (*http.Response, error) {
	c.UsePolicy(false)
	response, err := c.Server.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	rt := route.Ingress.New()
	if strings.Contains(r.URL.Path, "/httproutes") {
		rt = route.HTTPRoute.New()
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, rt); err != nil {
		return nil, err
	}
	if slices.Contains(c.ignored, rt.GetNamespace()) {
		return reply(http.StatusOK, rt)
	}
	resolver := config.Default().Config
	var services []*catalog.Service
	for _, service := range c.History("services") {
		services = append(services, catalog.FromService(resolver, service.(*corev1.Service)))
	}
	refusal := conformance.Admit(resolver, rt, new(resolver.FromObject(nil)), catalog.New(services)).Refusal
	if refusal == "" || c.neverRefuses {
		return reply(http.StatusOK, rt)
	}
	status := ownDenial("validate", refusal).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return reply(http.StatusBadRequest, status)
}

// ownDenial is the answer of the webhook of the policy with a role.
func ownDenial(role, message string) *apierrors.StatusError {
	const webhook = "validate.kyverno.svc-fail-finegrained-ingress-reconciler-"
	return apierrors.NewBadRequest(`admission webhook "` + webhook + role + `" denied the request: ` + message)
}

func reply[T any](code int, body T) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	recorder.WriteHeader(code)
	err := json.NewEncoder(recorder).Encode(body)
	return recorder.Result(), err
}
