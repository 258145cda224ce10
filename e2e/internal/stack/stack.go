// Package stack runs a real etcd, kube-apiserver, Kyverno admission controller
// and Pushgateway on loopback, built from source by Go alone.
package stack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/utils/ptr"
)

// DefaultServiceRange is reserved for benchmarks, so no cluster IP is a real host's.
const DefaultServiceRange = "198.18.0.0/15"

// APIServiceAddress is where pods find the API server: the first address of that range.
const APIServiceAddress = "198.18.0.1:443"

// Options choose what Start runs.
type Options struct {
	// KyvernoVersion is a minor version that e2e/tools pins, or "" for the current one.
	KyvernoVersion string
	// Audit records the requests of ServiceAccounts, for Requests.
	Audit bool
	// SaveCPU has the servers collect garbage less often, which suits tests and no measurement.
	SaveCPU bool
	// NodeIP is where the API server and the Pushgateway listen in place of loopback, so that pods
	// reach them. It is an address of the node's network namespace, in which the stack then runs.
	NodeIP string
}

// Stack is a running control plane.
type Stack struct {
	// Dir holds its data, logs and kubeconfigs, until Stop.
	Dir string
	// Kubeconfig, Config and the clients have every permission.
	Kubeconfig string
	Config     *rest.Config
	Client     *kubernetes.Clientset
	Dynamic    *dynamic.DynamicClient

	EtcdURL, PushgatewayURL, KyvernoMetricsAddress string
	APIServer, Kyverno, Pushgateway                *Process

	options       Options
	processes     []*Process
	hasGatewayAPI bool
	// hasControllers is whether all of kube-controller-manager runs.
	hasControllers bool
}

// Start builds what is missing and brings the stack up, with no policy
// installed. On an error nothing is left running.
func Start(ctx context.Context, options Options) (*Stack, error) {
	// Building first keeps the compiler from competing with starting servers.
	if err := Build(ctx, options); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ingress-reconciler-")
	if err != nil {
		return nil, err
	}
	s := &Stack{Dir: dir, options: options}
	if err = s.startAPIServer(ctx); err == nil {
		err = s.startKyverno(ctx)
	}
	if err == nil {
		s.Pushgateway, s.PushgatewayURL, err = s.StartPushgateway(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Build builds those of the stack's programs that are missing.
func Build(ctx context.Context, options Options) error {
	for _, program := range []Program{etcd, apiServer, kyverno(options.KyvernoVersion), pushgateway} {
		if _, err := program.Path(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Stop ends every process and removes Dir.
func (s *Stack) Stop() {
	for _, process := range slices.Backward(s.processes) {
		process.Kill()
	}
	_ = os.RemoveAll(s.Dir)
}

// StartPushgateway runs a Pushgateway with extra arguments and returns its plain
// HTTP URL.
func (s *Stack) StartPushgateway(ctx context.Context, args ...string) (*Process, string, error) {
	address, _ := s.addressForPods()
	process, err := s.launch(ctx, pushgateway, append(args, "--web.listen-address="+address), nil, Listens(address))
	return process, "http://" + address, err
}

func (s *Stack) addressForPods() (address, port string) {
	_, port = FreeAddress()
	return net.JoinHostPort(s.host(), port), port
}

func (s *Stack) host() string { return cmp.Or(s.options.NodeIP, "127.0.0.1") }

// StartControllers runs some of kube-controller-manager's controllers.
func (s *Stack) StartControllers(ctx context.Context, names ...string) (*Process, error) {
	args := []string{
		"--kubeconfig=" + s.Kubeconfig, "--controllers=" + strings.Join(names, ","), "--secure-port=0", "--leader-elect=false",
		"--root-ca-file=" + s.Config.CAFile, "--service-account-private-key-file=" + filepath.Join(s.Dir, "signing.key"),
	}
	return s.launch(ctx, controllerManager, args, nil, func(context.Context) error { return nil })
}

// StartAllControllers runs those that are on by default, until the stack stops.
func (s *Stack) StartAllControllers(ctx context.Context) error {
	s.hasControllers = true
	_, err := s.StartControllers(ctx, "*")
	return err
}

func (s *Stack) startEtcd(ctx context.Context) error {
	client, _ := FreeAddress()
	peer, _ := FreeAddress()
	url := "http://" + client
	s.EtcdURL = url
	_, err := s.launch(ctx, etcd, []string{
		"--data-dir=" + filepath.Join(s.Dir, "etcd"), "--unsafe-no-fsync", "--quota-backend-bytes=8000000000", "--log-level=warn",
		"--listen-client-urls=" + url, "--advertise-client-urls=" + url,
		"--listen-peer-urls=http://" + peer, "--initial-advertise-peer-urls=http://" + peer, "--initial-cluster=default=http://" + peer,
	}, nil, Answers(http.DefaultClient, url+"/health"))
	return err
}

func (s *Stack) startAPIServer(ctx context.Context) error {
	if err := s.startEtcd(ctx); err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	file := func(name string) string { return filepath.Join(s.Dir, name) }
	if err := errors.Join(
		os.WriteFile(file("signing.key"), signingKey, 0o600),
		os.WriteFile(file("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
		os.WriteFile(file("audit.yaml"), []byte(auditPolicy), 0o600),
	); err != nil {
		return err
	}
	address, port := s.addressForPods()
	args := []string{
		"--etcd-servers=" + s.EtcdURL, "--cert-dir=" + s.Dir,
		"--bind-address=" + s.host(), "--secure-port=" + port, "--advertise-address=" + s.host(),
		"--kubelet-preferred-address-types=InternalIP",
		"--service-cluster-ip-range=" + DefaultServiceRange,
		"--authorization-mode=RBAC", "--token-auth-file=" + file("tokens.csv"),
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--service-account-issuer=https://" + address,
		"--service-account-key-file=" + file("signing.key"), "--service-account-signing-key-file=" + file("signing.key"),
	}
	// An endpoint cannot be a loopback address.
	if s.options.NodeIP == "" {
		args = append(args, "--endpoint-reconciler-type=none")
	}
	if s.options.Audit {
		args = append(args, "--audit-policy-file="+file("audit.yaml"), "--audit-log-path="+file(auditLog), "--audit-log-maxsize=2000")
	}
	s.Config = &rest.Config{
		Host: "https://" + address, BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{CAFile: file("apiserver.crt")},
	}
	// The server makes its own certificate, so a client can be made only once it runs.
	s.APIServer, err = s.launch(ctx, apiServer, args, nil, func(ctx context.Context) error {
		client, err := rest.HTTPClientFor(s.Config)
		if err != nil {
			return err
		}
		return Answers(client, s.Config.Host+"/readyz")(ctx)
	})
	if err != nil {
		return err
	}
	s.Client, s.Dynamic = kubernetes.NewForConfigOrDie(s.Config), dynamic.NewForConfigOrDie(s.Config)
	s.Kubeconfig, err = s.WriteKubeconfig(s.Config)
	return err
}

// ConfigFor returns the credentials of an existing ServiceAccount.
func (s *Stack) ConfigFor(ctx context.Context, namespace, name string) (*rest.Config, error) {
	token, err := s.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](7 * 24 * 3600)},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("make a token for %s/%s: %w", namespace, name, err)
	}
	config := rest.CopyConfig(s.Config)
	config.BearerToken = token.Status.Token
	return config, nil
}

// KubeconfigFor returns a kubeconfig file of an existing ServiceAccount.
func (s *Stack) KubeconfigFor(ctx context.Context, namespace, name string) (string, error) {
	config, err := s.ConfigFor(ctx, namespace, name)
	if err != nil {
		return "", err
	}
	return s.WriteKubeconfig(config)
}

// WriteKubeconfig saves a host, its CA file and a token, and returns the file's path.
func (s *Stack) WriteKubeconfig(config *rest.Config) (string, error) {
	path := filepath.Join(s.Dir, "kubeconfig-"+rand.Text()[:6])
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"e2e": {Server: config.Host, CertificateAuthority: config.CAFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"e2e": {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"e2e": {Cluster: "e2e", AuthInfo: "e2e"}},
		CurrentContext: "e2e",
	}, path)
}
