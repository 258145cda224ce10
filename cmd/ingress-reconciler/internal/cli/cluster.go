package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	// This registers the auth providers that kubectl has, such as oidc.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/install"
)

// clusterFlags find the cluster as kubectl does, or else from inside a pod.
type clusterFlags struct {
	kubeconfig, context, as string
	qps                     float32
	burst                   int
}

func (c *clusterFlags) group() flagGroup {
	return group("Cluster", func(f *pflag.FlagSet) {
		f.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig file (default $KUBECONFIG, ~/.kube/config, then in-cluster)")
		f.StringVar(&c.context, "context", "", "kubeconfig context")
		f.StringVar(&c.as, "as", "", "user to impersonate")
		f.Float32Var(&c.qps, "qps", 0, "most requests a second (default no limit)")
		f.IntVar(&c.burst, "burst", 50, "requests that may exceed --qps at once")
	})
}

func (c *clusterFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.context})
}

// contextNamespace ignores a kubeconfig that cannot be read, which restConfig reports.
func (c *clusterFlags) contextNamespace() string {
	namespace, _, _ := c.loader().Namespace()
	return cmp.Or(namespace, "default")
}

// connector makes the clients of the cluster that the flags name. None of that takes a request.
type connector struct {
	flags     *clusterFlags
	userAgent string
	inPod     bool
}

func (c *clusterFlags) connector(process console) connector {
	return connector{flags: c, userAgent: binaryName + "/" + process.version, inPod: process.inPod()}
}

var errNoCluster = errors.New("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run inside a pod")

// unlimitedQPS turns off client-go's rate limiter.
const unlimitedQPS = -1

func (c connector) restConfig() (*rest.Config, error) {
	cluster, err := c.flags.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	}
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	// Among the loader's overrides, this would be ignored inside a pod.
	if c.flags.as != "" {
		cluster.Impersonate = rest.ImpersonationConfig{UserName: c.flags.as}
	}
	cluster.UserAgent = c.userAgent
	// Inside a cluster, compressing a list takes longer than sending it.
	cluster.DisableCompression = cluster.DisableCompression || c.inPod
	cluster.Burst = max(1, c.flags.burst)
	cluster.QPS = unlimitedQPS
	if c.flags.qps > 0 {
		cluster.QPS = c.flags.qps
	}
	return cluster, nil
}

// isConfigured is true for a broken kubeconfig too.
func (c connector) isConfigured() bool {
	_, err := c.restConfig()
	return !errors.Is(err, errNoCluster)
}

func (c connector) reconciler(options reconcile.Options) (*reconcile.Reconciler, error) {
	cluster, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	return reconcile.New(cluster, options)
}

func (c connector) inspector(scope config.Scope, dryRun config.DryRun) (*inspect.Inspector, error) {
	cluster, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	return inspect.New(cluster, scope, dryRun)
}

func (c connector) installReader() (*install.Reader, error) {
	cluster, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	return install.NewReader(cluster)
}
