package install

import (
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// storedPolicy is a policy as the API server holds it. It has the fields of both flavours.
type storedPolicy struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		MatchConstraints     struct{ ResourceRules []admissionv1.Rule }
		MatchConditions      []admissionv1.MatchCondition
		WebhookConfiguration struct{ MatchConditions []admissionv1.MatchCondition }
	}
	Status struct {
		Conditions      []metav1.Condition
		ConditionStatus struct{ Ready bool }
	}
}

// setting returns one that the policy records in an annotation, or "".
func (s storedPolicy) setting(name string) string {
	return s.Metadata.Annotations["ingress-reconciler/"+name]
}

func (s storedPolicy) ready() bool {
	return s.Status.ConditionStatus.Ready || slices.ContainsFunc(s.Status.Conditions, isReady)
}

func isReady(condition metav1.Condition) bool {
	return condition.Type == "Ready" && condition.Status == metav1.ConditionTrue
}

// settings returns those that the policy was rendered with, as far as it shows them.
func (s storedPolicy) settings(flavor route.Flavor) config.Settings {
	return config.Settings{
		Config:        route.Config{Prefix: s.setting("annotation-prefix"), Bridges: s.setting("bridges") != "", Flavor: flavor},
		GatewayRoutes: s.gatewayKinds(),
		Namespaces:    s.namespacesIn("in-chosen-namespace"),
		Excluded:      s.namespacesIn("not-in-excluded-namespace"),
	}
}

func (s storedPolicy) gatewayKinds() []route.Kind {
	var kinds []route.Kind
	for _, rule := range s.Spec.MatchConstraints.ResourceRules {
		for _, resource := range rule.Resources {
			kind, known := route.ParseKind(resource)
			if known && kind != route.Ingress {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// namespacesIn returns those that the match condition of that name lists.
func (s storedPolicy) namespacesIn(conditionName string) []string {
	var namespaces []string
	for _, condition := range slices.Concat(s.Spec.MatchConditions, s.Spec.WebhookConfiguration.MatchConditions) {
		if condition.Name == conditionName {
			namespaces = quotedNames(condition.Expression)
		}
	}
	return namespaces
}

var quoted = regexp.MustCompile(`'[^']*'`)

// quotedNames returns the names in the string literals of a CEL expression. One literal may list several.
func quotedNames(expression string) []string {
	literals := strings.Join(quoted.FindAllString(expression, -1), ",")
	return splitNames(strings.ReplaceAll(literals, "'", ""))
}

// splitNames splits at commas and spaces.
func splitNames(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
