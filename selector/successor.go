package selector

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
)

// clusterAPILabels together name one Service of one tenant cluster. They are sorted.
var clusterAPILabels = []string{
	clusterLabel,
	"cluster.x-k8s.io/tenant-service-name",
	"cluster.x-k8s.io/tenant-service-namespace",
}

// The first letter of a likeness says what its hash covers.
const (
	likeTenant   = "t"
	likeLabels   = "l"
	likeHeadless = "h"
)

// identity is what it takes to know a Service's successors, even after it has gone.
type identity struct {
	name    string
	created time.Time
	// likeness is empty if only the name is known.
	likeness string
}

func (i identity) isOfTenant() bool { return strings.HasPrefix(i.likeness, likeTenant) }

func (s *Service) identity() identity {
	return identity{name: s.Name, created: s.Created, likeness: s.likeness()}
}

// likeness is a hash of the Service's Cluster API labels if it has all three, and
// else of all its labels. It is stored in routes, so it must never change.
func (s *Service) likeness() string {
	labels := filter(s.Labels, func(label Label) bool { return slices.Contains(clusterAPILabels, label.Key) })
	letter := likeTenant
	if len(labels) < len(clusterAPILabels) {
		labels = s.Labels
		letter = likeLabels
		if s.headless() {
			letter = likeHeadless
		}
	}
	pairs := make([]string, len(labels))
	for i, label := range labels {
		pairs[i] = label.Key + "=" + label.Value
	}
	return letter + shortHash(strings.Join(pairs, ","), 12)
}

func shortHash(text string, digits int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:digits/2])
}

// succeeds reports whether a Service replaces an older one on the route. Any other
// match, such as a preview with one more label, is a look-alike.
func (r *Route) succeeds(service *Service, old identity) bool {
	if old.likeness == "" || !service.Created.After(old.created) {
		return false
	}
	likeness := service.likeness()
	if old.isOfTenant() {
		return likeness == old.likeness
	}
	sameLabels := likeness[1:] == old.likeness[1:]
	becomesHeadless := service.headless() && !strings.HasPrefix(old.likeness, likeHeadless)
	madeAfterRoute := service.Created.Unix() > r.created
	return sameLabels && madeAfterRoute && !becomesHeadless
}

// continues reports whether a Service is the old one, or a successor of it.
func (r *Route) continues(service *Service, old identity) bool {
	return service.Name == old.name || r.succeeds(service, old)
}

// resembles reports whether a Service has the labels of the old one, whichever came first.
func resembles(service *Service, old identity) bool { return service.likeness() == old.likeness }

// nearest returns the newest Service of the pool that resembles the old one, or nil.
func nearest(pool []*Service, old identity) *Service {
	return newestOf(filter(pool, func(s *Service) bool { return resembles(s, old) }))
}

// latest returns the newest Service of the pool that continues the old one, or nil.
func (r *Route) latest(pool []*Service, old identity) *Service {
	return newestOf(filter(pool, func(s *Service) bool { return r.continues(s, old) }))
}

func newestOf(services []*Service) *Service {
	if len(services) == 0 {
		return nil
	}
	return slices.MaxFunc(services, byAge)
}

// findLookAlike returns the first candidate that neither succeeds the chosen Service nor is succeeded by it, or nil.
func (r *Route) findLookAlike(candidates []*Service, chosen *Service) *Service {
	own := chosen.identity()
	for _, service := range candidates {
		if !r.continues(service, own) && !r.succeeds(chosen, service.identity()) {
			return service
		}
	}
	return nil
}
