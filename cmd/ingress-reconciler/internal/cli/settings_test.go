package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
)

func TestGatewayKindsAddUpAndCountAsOneFlag(t *testing.T) {
	for name, c := range map[string]struct{ args, env, want string }{
		"a list":                     {"--gateway-routes=TLSRoute,httproutes", "", "httproute,tlsroute"},
		"the short form":             {"--httproutes", "", "httproute"},
		"both":                       {"--httproutes --gateway-routes=tlsroute", "", "httproute,tlsroute"},
		"the short form and the env": {"--httproutes", "tlsroute", "httproute,tlsroute"},
		"switched off":               {"--gateway-routes=httproute,tlsroute --httproutes=false", "", "tlsroute"},
		"only switched off":          {"--httproutes=false", "", ""},
		"none":                       {"--httproutes --gateway-routes=none", "", ""},
	} {
		env := map[string]string{envName(gatewayRoutesFlag): c.env}
		flags, err := parseWorkload(install.Workload{Args: strings.Fields(c.args), Env: env})
		require.NoError(t, err, name)
		assert.Equal(t, c.want, config.SpellKinds(flags.options.GatewayKinds()), name)
		assert.True(t, flags.scopeGroup.Changed(gatewayRoutesFlag), name)
	}
}

func TestIngressIsNoGatewayKind(t *testing.T) {
	for _, kinds := range []string{"ingress", "httproute,none"} {
		code, _, stderr := invoke(t, nil, "", "policy", "--gateway-routes="+kinds)
		assert.Equal(t, exitUsage, code)
		assert.Contains(t, stderr, "is not one of httproute,")
	}
}

func TestEveryCommandWithFlagsTakesEverySharedSetting(t *testing.T) {
	for _, cmd := range append(subcommands(), new(runFlags).command()) {
		built := cmd.build(console{})
		for _, name := range []string{prefixFlag, bridgesFlag, gatewayRoutesFlag} {
			assert.Equal(t, len(cmd.groups) > 0, built.Flag(name) != nil, "%s --%s", built.Name(), name)
		}
	}
}
