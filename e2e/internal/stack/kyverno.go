package stack

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// KyvernoUser is the name under which the admission controller makes lookups.
const KyvernoUser = "system:serviceaccount:kyverno:kyverno-admission-controller"

func (s *Stack) startKyverno(ctx context.Context) error {
	program := kyverno(s.options.KyvernoVersion)
	if err := s.installKyverno(ctx, program); err != nil {
		return err
	}
	kubeconfig, err := s.KubeconfigFor(ctx, "kyverno", "kyverno-admission-controller")
	if err != nil {
		return err
	}
	address, port := FreeAddress()
	_, metricsPort := FreeAddress()
	s.KyvernoMetricsAddress = "127.0.0.1:" + metricsPort
	args := []string{
		"--kubeconfig=" + kubeconfig, "--serverIP=" + address, "--webhookServerPort=" + port, "--metricsPort=" + metricsPort,
		"--caSecretName=kyverno-svc.kyverno.svc.kyverno-tls-ca", "--tlsSecretName=kyverno-svc.kyverno.svc.kyverno-tls-pair",
		"--backgroundServiceAccountName=system:serviceaccount:kyverno:kyverno-background-controller",
		"--reportsServiceAccountName=system:serviceaccount:kyverno:kyverno-reports-controller",
		"--omitEvents=PolicyApplied,PolicySkipped", "--enableReporting=validate,mutate", "--maxAdmissionReports=1000",
	}
	// 1.13 cannot be bound to loopback, so `make test-compat` runs it in a network namespace.
	if s.options.KyvernoVersion != "1.13" {
		args = append(args, "--webhookServerHost=127.0.0.1", "--metricsHost=127.0.0.1", "--controllerRuntimeMetricsAddress=0")
	}
	s.Kyverno, err = s.launch(ctx, program, args, kyvernoEnv("admission"), func(ctx context.Context) error { return s.servesWebhooks(ctx, address) })
	return err
}

// servesWebhooks holds once the API server could call Kyverno, which listens and
// registers its webhook for policies before it has a certificate.
func (s *Stack) servesWebhooks(ctx context.Context, address string) error {
	configuration, err := s.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().
		Get(ctx, "kyverno-policy-validating-webhook-cfg", metav1.GetOptions{})
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	for _, webhook := range configuration.Webhooks {
		roots.AppendCertsFromPEM(webhook.ClientConfig.CABundle)
	}
	connection, err := (&tls.Dialer{Config: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return connection.Close()
}

// StartBackgroundController runs the part of Kyverno that mutates existing objects.
func (s *Stack) StartBackgroundController(ctx context.Context) (*Process, error) {
	kubeconfig, err := s.KubeconfigFor(ctx, "kyverno", "kyverno-background-controller")
	if err != nil {
		return nil, err
	}
	args := []string{"--kubeconfig=" + kubeconfig, "--disableMetrics", "--controllerRuntimeMetricsAddress=0"}
	return s.launch(ctx, backgroundController, args, kyvernoEnv("background"), func(ctx context.Context) error {
		_, err := s.Client.CoordinationV1().Leases("kyverno").Get(ctx, "kyverno-background-controller", metav1.GetOptions{})
		return err
	})
}

func kyvernoEnv(controller string) []string {
	name := "kyverno-" + controller + "-controller"
	return []string{
		"INIT_CONFIG=kyverno", "METRICS_CONFIG=kyverno-metrics", "KYVERNO_NAMESPACE=kyverno", "KYVERNO_SVC=kyverno-svc",
		"KYVERNO_POD_NAME=" + name, "KYVERNO_SERVICEACCOUNT_NAME=" + name, "KYVERNO_DEPLOYMENT=" + name,
		// In its pod, Kyverno sets this to 90% of its default memory limit.
		"GOMEMLIMIT=345MiB",
		"KYVERNO_ROLE_NAME=kyverno:" + controller + "-controller",
	}
}

// installKyverno applies Kyverno's own manifest. It leaves out the Deployments,
// and the bindings to the view role, so that only our RBAC lets it list Services.
func (s *Stack) installKyverno(ctx context.Context, program Program) error {
	source, err := program.source(ctx, "github.com/kyverno/kyverno")
	if err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(source, "config", "install-latest-testing.yaml"))
	if err != nil {
		return err
	}
	objects, err := Decode(manifest)
	if err != nil {
		return err
	}
	return s.apply(ctx, slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GetKind() == "Deployment" || strings.HasSuffix(object.GetName(), ":view")
	}))
}
