package adopt

import (
	"regexp"
	"slices"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var (
	unstableKey = regexp.MustCompile(
		`(?i)(^|[-_./])(hash|version|revision|generation|uid|chart|commit|sha|build|timestamp|heritage)($|[-_])`)

	// A tool puts these on all that it deploys or restores, so its next Service has them too.
	deployerKey = regexp.MustCompile(`(?i)(^|[-_./])(managed|created|deployed|provisioned)[-_]?by$|` +
		`(^|\.)(fluxcd\.io|argoproj\.io|helm\.sh|k14s\.io|carvel\.dev|skaffold\.dev|tanka\.dev|tilt\.dev|kluctl\.io|werf\.io|` +
		`garden\.io|pulumi\.com|velero\.io|(rio|fleet)\.cattle\.io|config(sync|management)\.gke\.io|open-cluster-management\.io|` +
		`(applyset|addonmanager|config)\.kubernetes\.io|config\.k8s\.io)/`)
	// These name a group of Services. They can narrow a selector, but do not make one. Argo CD
	// sets app.kubernetes.io/instance on all of an Application.
	collectiveKey = regexp.MustCompile(`(?i)(^|/)(instance|part-of|release|env|environment|stage|team|owner|project|tenant|` +
		`cluster|cluster-name|namespace|tenant-service-namespace|cost-center|region|zone)$`)
)

// isStable reports whether a label can be trusted to stay with a Service and its successors.
func isStable(config route.Config, label route.Label) bool {
	if slices.Contains(catalog.ClusterAPILabels, label.Key) {
		return true
	}
	return !isAboutRelease(config, label.Key) && catalog.Mask(label.Value) == label.Value
}

// isAboutRelease reports whether a label says which release a Service is of, or who deployed it, and not which app it is.
func isAboutRelease(config route.Config, key string) bool {
	return catalog.IsToolLabel(config, key) || unstableKey.MatchString(key) || deployerKey.MatchString(key)
}
