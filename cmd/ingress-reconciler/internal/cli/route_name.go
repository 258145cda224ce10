package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const routeForms = "NAME, TYPE/NAME, NAMESPACE/NAME or NAMESPACE/TYPE/NAME"

// routeName is one reading of an operand.
type routeName struct {
	// kind is empty for any that the install covers.
	kind            route.Kind
	namespace, name string
}

func (n routeName) String() string { return n.namespace + "/" + n.name }

// inFull is the operand that has no other reading, if the kind is known.
func (n routeName) inFull() string {
	return n.namespace + "/" + strings.ToLower(string(n.kind)) + "/" + n.name
}

// readings returns what an operand can mean in a namespace, which may be empty.
// There are two for one such as ingress/web: first as TYPE/NAME, then as NAMESPACE/NAME.
func (r *routeFlags) readings(operand, here string) ([]routeName, error) {
	words := strings.Split(operand, "/")
	name := words[len(words)-1]
	var all []routeName
	switch len(words) {
	case 1:
		all = append(all, routeName{r.kind, here, name})
	case 2:
		if kind, isType := parseType(words[0]); isType {
			all = append(all, routeName{kind, here, name})
		}
		if isDNSLabel(words[0]) {
			all = append(all, routeName{r.kind, words[0], name})
		}
	case 3:
		if kind, isType := parseType(words[1]); isType && isDNSLabel(words[0]) {
			all = append(all, routeName{kind, words[0], name})
		}
	}
	if len(all) == 0 || !isDNSSubdomain(name) {
		return nil, fmt.Errorf("%q is not %s", operand, routeForms)
	}
	all = slices.DeleteFunc(all, func(n routeName) bool { return r.kind != "" && n.kind != r.kind })
	if len(all) == 0 {
		return nil, fmt.Errorf("%q is of another kind than --kind says", operand)
	}
	// With -A, the first word can only be a namespace.
	if r.allNamespaces && len(all) > 1 {
		all = all[1:]
	}
	if all[0].namespace == "" {
		return nil, fmt.Errorf("%q could be in several namespaces: write NAMESPACE/NAME or NAMESPACE/TYPE/NAME", operand)
	}
	return all, nil
}

// settle chooses between the two readings of an operand by what exists, and asks if both do.
func (r *routeFlags) settle(ctx context.Context, inspector *inspect.Inspector, byType, byNamespace routeName) (routeName, error) {
	inNamespace, err := existing(ctx, inspector, byNamespace)
	if err != nil || len(inNamespace) == 0 || slices.Equal(inNamespace, []routeName{byType}) {
		return byType, err
	}
	ofType, err := existing(ctx, inspector, byType)
	namesOtherNamespace := len(r.scope.Namespaces) > 0 && byType.namespace != byNamespace.namespace
	switch {
	case err != nil:
		return routeName{}, err
	case len(ofType) > 0:
		return routeName{}, ambiguous(byNamespace.String(), slices.Concat(ofType, inNamespace))
	case namesOtherNamespace:
		return byType, nil
	default:
		return byNamespace, nil
	}
}

// existing returns the routes that a name could stand for. One that the user may not read cannot be meant.
func existing(ctx context.Context, inspector *inspect.Inspector, name routeName) (found []routeName, err error) {
	for _, kind := range route.AllKinds() {
		if name.kind != "" && name.kind != kind {
			continue
		}
		_, err := inspector.Get(ctx, kind, name.namespace, name.name)
		switch {
		case err == nil:
			found = append(found, routeName{kind, name.namespace, name.name})
		case !inspect.NotFound(err) && !apierrors.IsForbidden(err):
			return nil, err
		}
	}
	return found, nil
}

func ambiguous(operand string, meanings []routeName) error {
	var choices []string
	for _, meaning := range meanings {
		if !slices.Contains(choices, meaning.inFull()) {
			choices = append(choices, meaning.inFull())
		}
	}
	return usageError{fmt.Errorf("%s could be more than one route: write %s", operand, strings.Join(choices, " or "))}
}

// parseType takes a kind as kubectl does: ing, ingresses, ingress.networking.k8s.io or ingresses.v1.networking.k8s.io.
func parseType(text string) (route.Kind, bool) {
	name, qualifier, _ := strings.Cut(strings.ToLower(text), ".")
	kind, known := route.ParseKind(name)
	if name == "ing" {
		kind = route.Ingress
	} else if !known {
		return "", false
	}
	group := versionPrefix.ReplaceAllString(qualifier, "")
	// kubectl lets the end of a group be left out.
	return kind, group == "" || strings.HasPrefix(kind.Resource().Group+".", group+".")
}

var versionPrefix = regexp.MustCompile(`^v\d\w*\.`)
