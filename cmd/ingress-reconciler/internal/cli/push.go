package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/selector"
)

type pushFlags struct {
	gateway                 metrics.Gateway
	passwordFile, tokenFile string
}

func (p *pushFlags) group() flagGroup {
	return group("Metrics", func(f *pflag.FlagSet) {
		g, tls := &p.gateway, &p.gateway.Transport.TLS
		f.StringVar(&g.URL, "pushgateway-url", "", "Pushgateway to push to (default none)")
		f.StringVar(&g.Job, "push-job", "ingress-reconciler", "job label of the pushed metrics")
		f.StringToStringVar(&g.Labels, "push-label", nil, "extra grouping label, as name=value (repeatable)")
		f.DurationVar(&g.Timeout, "push-timeout", 10*time.Second, "bound on one push")
		f.StringVar(&tls.CAFile, "pushgateway-ca-file", "", "CA certificates that sign the Pushgateway's")
		f.StringVar(&tls.CertFile, "pushgateway-cert-file", "", "client certificate")
		f.StringVar(&tls.KeyFile, "pushgateway-key-file", "", "key of the client certificate")
		f.StringVar(&g.Transport.Username, "pushgateway-username", "", "user for basic auth")
		f.StringVar(&p.passwordFile, "pushgateway-password-file", "", "file with the password")
		f.StringVar(&p.tokenFile, "pushgateway-token-file", "", "file with a bearer token")
	})
}

// pusher returns nil if there is no Pushgateway.
func (p *pushFlags) pusher(options config.Scope, getenv func(string) string) (*metrics.Pusher, error) {
	gateway := p.gateway
	if gateway.URL == "" {
		return nil, nil
	}
	gateway.Scope = scopeLabel(options)
	auth := &gateway.Transport
	auth.Password = strings.TrimRight(getenv(envName("pushgateway-password")), "\r\n")
	auth.BearerToken, auth.BearerTokenFile = strings.TrimSpace(getenv(envName("pushgateway-token"))), p.tokenFile
	if p.passwordFile != "" {
		password, err := os.ReadFile(p.passwordFile)
		if err != nil {
			return nil, fmt.Errorf("--pushgateway-password-file: %w", err)
		}
		auth.Password = strings.TrimRight(string(password), "\r\n")
	}
	switch {
	case gateway.Timeout <= 0:
		return nil, errors.New("--push-timeout must be above zero")
	case auth.Password != "" && auth.Username == "":
		return nil, errors.New("a Pushgateway password needs --pushgateway-username")
	case (auth.TLS.CertFile == "") != (auth.TLS.KeyFile == ""):
		return nil, errors.New("--pushgateway-cert-file and --pushgateway-key-file go together")
	}
	return metrics.NewPusher(gateway)
}

// scopeLabel is the same for any two runs that cover the same routes, however
// their flags are ordered, and empty for a run that covers them all.
func scopeLabel(options config.Scope) string {
	var parts []string
	add := func(name string, values ...string) {
		if value := strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), ","); value != "" {
			parts = append(parts, name+"="+value)
		}
	}
	add("namespace", options.Namespaces...)
	add("exclude-namespace", options.Excluded...)
	add("selector", options.Labels)
	add("ingress-class", options.IngressClass)
	if options.Prefix != selector.DefaultPrefix {
		add("annotation-prefix", options.Prefix)
	}
	return strings.Join(parts, ";")
}
