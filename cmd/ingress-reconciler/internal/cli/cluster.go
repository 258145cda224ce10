package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	// This registers the auth providers that kubectl has, such as oidc.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/install"
)

// clusterFlags find the cluster as kubectl does, or else from inside a pod.
type clusterFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	timeout    time.Duration
	qps        float32
	burst      int
}

func (c *clusterFlags) define(f *pflag.FlagSet) {
	f.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig file (default $KUBECONFIG, ~/.kube/config, then in-cluster)")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// -n means something else to each command, no API server takes a password any more, and kubectl has no flag for a proxy.
	names.ContextOverrideFlags.Namespace.LongName = ""
	names.AuthOverrideFlags.Username.LongName = ""
	names.AuthOverrideFlags.Password.LongName = ""
	names.ClusterOverrideFlags.ProxyURL.LongName = ""
	names.Timeout.LongName = ""
	clientcmd.BindOverrideFlags(&c.overrides, f, names)
	f.Var(checked{typeName: "duration", set: c.setTimeout}, "request-timeout",
		"bound on each request but a watch (default 30s, and 1m for a list)")
	f.Float32Var(&c.qps, "qps", 0, "most requests a second (default no limit)")
	f.IntVar(&c.burst, "burst", 50, "requests that may exceed --qps at once")
}

func (c *clusterFlags) setTimeout(text string) (err error) {
	c.timeout, err = clientcmd.ParseTimeout(text)
	if c.timeout < 0 {
		return errors.New("it cannot be negative")
	}
	return err
}

func (c *clusterFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides)
}

// contextNamespace ignores a kubeconfig that cannot be read, which restConfig reports.
func (c console) contextNamespace() string {
	namespace, _, _ := c.cluster.loader().Namespace()
	return cmp.Or(namespace, "default")
}

var errNoCluster = errors.New("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run inside a pod")

// unlimitedQPS turns off client-go's rate limiter.
const unlimitedQPS = -1

func (c console) restConfig() (*rest.Config, error) {
	cluster, err := c.cluster.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	}
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	// Inside a pod, the loader would ignore these.
	if as := c.cluster.overrides.AuthInfo; as.Impersonate != "" {
		cluster.Impersonate = rest.ImpersonationConfig{UserName: as.Impersonate, UID: as.ImpersonateUID, Groups: as.ImpersonateGroups}
	}
	cluster.Timeout = c.cluster.timeout
	cluster.UserAgent = binaryName + "/" + c.version
	// Inside a cluster, compressing a list takes longer than sending it.
	cluster.DisableCompression = cluster.DisableCompression || c.inPod()
	cluster.Burst = max(1, c.cluster.burst)
	cluster.QPS = cmp.Or(max(0, c.cluster.qps), unlimitedQPS)
	return cluster, nil
}

// hasCluster is true for a broken kubeconfig too.
func (c console) hasCluster() bool {
	_, err := c.restConfig()
	return !errors.Is(err, errNoCluster)
}

func (c console) inspector(scope config.Scope, dryRun config.DryRun) (*inspect.Inspector, error) {
	cluster, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	return inspect.New(cluster, scope, dryRun)
}

func (c console) installReader() (*install.Reader, error) {
	cluster, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	return install.NewReader(cluster)
}
