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
	"github.com/myorg/ingress-reconciler/selector/route"
)

// These secrets have no flags, which any user of the machine could read.
const (
	passwordVariable = envPrefix + "PUSHGATEWAY_PASSWORD"
	tokenVariable    = envPrefix + "PUSHGATEWAY_TOKEN"
)

type pushFlags struct {
	gateway      metrics.Gateway
	passwordFile string
}

func (p *pushFlags) group() flagGroup {
	return group("Metrics", func(f *pflag.FlagSet) {
		transport := &p.gateway.Transport
		f.StringVar(&p.gateway.URL, "pushgateway-url", "", "Pushgateway to push to (default none)")
		f.StringVar(&p.gateway.Job, "push-job", "ingress-reconciler", "job label of the pushed metrics")
		f.StringToStringVar(&p.gateway.Labels, "push-label", nil, "extra grouping label, as name=value (repeatable)")
		f.DurationVar(&p.gateway.Timeout, "push-timeout", 10*time.Second, "bound on one push")
		f.StringVar(&transport.TLS.CAFile, "pushgateway-ca-file", "", "CA certificates that sign the Pushgateway's")
		f.StringVar(&transport.TLS.CertFile, "pushgateway-cert-file", "", "client certificate")
		f.StringVar(&transport.TLS.KeyFile, "pushgateway-key-file", "", "key of the client certificate")
		f.StringVar(&transport.Username, "pushgateway-username", "", "user for basic auth")
		f.StringVar(&p.passwordFile, "pushgateway-password-file", "", "file with the password")
		f.StringVar(&transport.BearerTokenFile, "pushgateway-token-file", "", "file with a bearer token")
	})
}

func (p *pushFlags) enabled() bool { return p.gateway.URL != "" }

// pusher returns nil if there is no Pushgateway. The scope is part of the group that it pushes to.
func (p *pushFlags) pusher(scope config.Scope, getenv func(string) string) (*metrics.Pusher, error) {
	if !p.enabled() {
		return nil, nil
	}
	password, err := p.password(getenv)
	if err != nil {
		return nil, err
	}
	gateway := p.gateway
	gateway.Scope = scopeLabel(scope)
	gateway.Transport.Password = password
	gateway.Transport.BearerToken = strings.TrimSpace(getenv(tokenVariable))

	hasCert := gateway.Transport.TLS.CertFile != ""
	hasKey := gateway.Transport.TLS.KeyFile != ""
	switch {
	case gateway.Timeout <= 0:
		return nil, errors.New("--push-timeout must be above zero")
	case password != "" && gateway.Transport.Username == "":
		return nil, errors.New("a Pushgateway password needs --pushgateway-username")
	case hasCert != hasKey:
		return nil, errors.New("--pushgateway-cert-file and --pushgateway-key-file go together")
	default:
		return metrics.NewPusher(gateway)
	}
}

// password prefers the file to the environment.
func (p *pushFlags) password(getenv func(string) string) (string, error) {
	password := getenv(passwordVariable)
	if p.passwordFile != "" {
		content, err := os.ReadFile(p.passwordFile)
		if err != nil {
			return "", fmt.Errorf("--pushgateway-password-file: %w", err)
		}
		password = string(content)
	}
	return strings.TrimRight(password, "\r\n"), nil
}

// scopeLabel is the same for any two runs that cover the same routes, however
// their flags are ordered, and empty for a run that covers them all.
func scopeLabel(scope config.Scope) string {
	var parts []string
	add := func(flag string, values ...string) {
		if value := strings.Join(sortedSet(values), ","); value != "" {
			parts = append(parts, flag+"="+value)
		}
	}
	add("namespace", scope.Namespaces...)
	add("exclude-namespace", scope.Excluded...)
	add("selector", scope.Labels)
	add("ingress-class", scope.IngressClass)
	if scope.Prefix != route.DefaultPrefix {
		add(prefixFlag, scope.Prefix)
	}
	return strings.Join(parts, ";")
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
