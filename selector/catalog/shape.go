package catalog

import (
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// ClusterAPILabels together name one Service of one tenant cluster.
var ClusterAPILabels = []string{clusterLabel, "cluster.x-k8s.io/tenant-service-name", "cluster.x-k8s.io/tenant-service-namespace"}

// ToolLabels are written by tools, and change from one release to the next. So are Velero's, and our
// own drain label. policy/source/common.tmpl has the same list.
var ToolLabels = []string{
	"app.kubernetes.io/version", "helm.sh/chart", "chart", "tags.datadoghq.com/version",
	"skaffold.dev/run-id", "kapp.k14s.io/association", "moniker.spinnaker.io/sequence",
}

// IsToolLabel reports whether a label never counts in a choice.
func IsToolLabel(config route.Config, key string) bool {
	return slices.Contains(ToolLabels, key) || strings.HasPrefix(key, "velero.io/") || key == config.DrainLabel()
}

// OwnLabelCount is the number of a Service's labels that are not the tools'.
func (m *Match) OwnLabelCount(service *Service) (count int) {
	for _, label := range service.Labels {
		if !IsToolLabel(m.Route.Config, label.Key) {
			count++
		}
	}
	return count
}

// IsTenant reports whether the Service has all three Cluster API labels.
func (s *Service) IsTenant() bool {
	return !slices.ContainsFunc(ClusterAPILabels, func(key string) bool {
		_, found := s.Labels.Get(key)
		return !found
	})
}

// Shape is a Service's name and labels, without what changes from one release to the next.
type Shape struct {
	// Name is empty for a tenant cluster's Service.
	Name string
	// Labels are sorted, and each is KEY=VALUE.
	Labels []string
}

// Equal reports whether two shapes are the same.
func (s Shape) Equal(other Shape) bool {
	return s.Name == other.Name && slices.Equal(s.Labels, other.Labels)
}

// ShapeOf returns the shape that a Service has for the slot's selector.
func (m *Match) ShapeOf(service *Service) Shape {
	var shape Shape
	isTenant := service.IsTenant()
	if !isTenant {
		shape.Name = Mask(service.Name)
	}
	for _, label := range m.lastingLabels(service) {
		// The user has said that each of the listed values will do.
		isListed := slices.ContainsFunc(m.Options.Selector, func(t route.Term) bool { return t.Lists && t.Key == label.Key })
		switch {
		case isListed:
		case isTenant:
			shape.Labels = append(shape.Labels, label.Key+"="+label.Value)
		default:
			shape.Labels = append(shape.Labels, label.Key+"="+Mask(label.Value))
		}
	}
	slices.Sort(shape.Labels)
	return shape
}

// lastingLabels returns the labels that count: a tenant cluster's three, or else all but the tools'.
func (m *Match) lastingLabels(service *Service) route.Labels {
	isTenant := service.IsTenant()
	return slices.DeleteFunc(slices.Clone(service.Labels), func(label route.Label) bool {
		if isTenant {
			return !slices.Contains(ClusterAPILabels, label.Key)
		}
		return IsToolLabel(m.Route.Config, label.Key)
	})
}

// Alike reports whether two Services have the same shape and, tools' aside, exactly the same labels.
func (m *Match) Alike(a, b *Service) bool {
	return slices.Equal(m.lastingLabels(a), m.lastingLabels(b)) && (a.IsTenant() || Mask(a.Name) == Mask(b.Name))
}

// Succeeds reports whether a Service is a successor of an old one: alike, and made after both that one and the route.
func (m *Match) Succeeds(service, old *Service) bool {
	return service.Created.After(old.Created) && service.Created.Unix() > m.Route.Created && m.Alike(service, old)
}

// Mask puts * in place of each generated part of a name or a value, so that web-7f3a becomes web-*.
func Mask(text string) string {
	parts := strings.Split(text, "-")
	for i, part := range parts {
		if isGenerated(strings.ToLower(part)) {
			parts[i] = "*"
		}
	}
	return strings.Join(parts, "-")
}

func isGenerated(part string) bool {
	// Kubernetes draws its random suffixes from these and from digits.
	const consonants = "bcdfghjklmnpqrstvwxz"
	isRandom := len(part) >= 5 && strings.Trim(part, consonants) == ""
	return isRandom || strings.ContainsAny(part, "0123456789") || part == "blue" || part == "green"
}

// Differences names the labels in which the shape differs from home's: KEY=VALUE for
// each that home does not have like that, and "no KEY" for each that only home has.
func (s Shape) Differences(home Shape) (differences []string) {
	for _, label := range s.Labels {
		if !slices.Contains(home.Labels, label) {
			differences = append(differences, label)
		}
	}
	for _, label := range home.Labels {
		key, _, _ := strings.Cut(label, "=")
		if !slices.ContainsFunc(s.Labels, func(own string) bool { return strings.HasPrefix(own, key+"=") }) {
			differences = append(differences, "no "+key)
		}
	}
	return differences
}
