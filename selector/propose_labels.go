package selector

import (
	"regexp"
	"strings"
)

// How far a label can be trusted to stay with a Service and its successors, and with no other.
const (
	clusterAPI = iota
	recommended
	plain
	unstable
)

var (
	unstableKey = regexp.MustCompile(
		`(?i)(^|[-_./])(hash|version|revision|generation|uid|chart|commit|sha|build|timestamp|heritage)($|[-_])`)
	// A version, a long number or digest, or the random suffix that Kubernetes makes.
	unstableValue = regexp.MustCompile(`^v\d+$|\d+\.\d+|(^|[-_.])([0-9a-f]{7,}|[bcdfghjklmnpqrstvwxz2456789]{5,10})($|[-_.])`)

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

func trustIn(label Label) int {
	switch label.Key {
	case "cluster.x-k8s.io/cluster-name", "cluster.x-k8s.io/tenant-service-namespace", "cluster.x-k8s.io/tenant-service-name":
		return clusterAPI
	}
	hasUnstableValue := strings.ContainsAny(unstableValue.FindString(label.Value), "0123456789")
	switch {
	case unstableKey.MatchString(label.Key), deployerKey.MatchString(label.Key), hasUnstableValue:
		return unstable
	case strings.HasPrefix(label.Key, "app.kubernetes.io/"):
		return recommended
	default:
		return plain
	}
}
