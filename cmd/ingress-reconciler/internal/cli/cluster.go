package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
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

// namespace is the context's. A kubeconfig that cannot be read fails in config.
func (c *clusterFlags) namespace() string {
	namespace, _, _ := c.loader().Namespace()
	return cmp.Or(namespace, "default")
}

var errNoCluster = errors.New("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run inside a pod")

func (c *clusterFlags) config() (*rest.Config, error) {
	config, err := c.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	} else if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	// As an override, this would be ignored inside a pod.
	if c.as != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: c.as}
	}
	config.UserAgent = "ingress-reconciler/" + buildVersion()
	config.QPS, config.Burst = -1, max(1, c.burst)
	if c.qps > 0 {
		config.QPS = c.qps
	}
	return config, nil
}

func (c *clusterFlags) reconciler(options reconcile.Options) (*reconcile.Reconciler, error) {
	cluster, err := c.config()
	if err != nil {
		return nil, err
	}
	return reconcile.New(cluster, options)
}

func (c *clusterFlags) inspector(scope config.Scope, dryRun config.DryRun) (*inspect.Inspector, error) {
	cluster, err := c.config()
	if err != nil {
		return nil, err
	}
	return inspect.New(cluster, scope, dryRun)
}
