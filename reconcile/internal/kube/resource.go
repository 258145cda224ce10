package kube

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Resource is a collection of the API.
type Resource struct {
	api, Name string
}

// The resources that the binary uses.
var (
	Services  = Resource{"/api/v1", "services"}
	Events    = Resource{"/api/v1", "events"}
	Ingresses = ResourceOf(route.Ingress)

	Namespaces     = Resource{"/api/v1", "namespaces"}
	EndpointSlices = Resource{"/apis/discovery.k8s.io/v1", "endpointslices"}

	Version              = Resource{"/", "version"}
	AccessReviews        = Resource{"/apis/authorization.k8s.io/v1", "selfsubjectaccessreviews"}
	SubjectAccessReviews = Resource{"/apis/authorization.k8s.io/v1", "subjectaccessreviews"}
	ConfigMaps           = Resource{"/api/v1", "configmaps"}
	CronJobs             = Resource{"/apis/batch/v1", "cronjobs"}
	Deployments          = Resource{"/apis/apps/v1", "deployments"}
	NetworkPolicies      = Resource{"/apis/networking.k8s.io/v1", "networkpolicies"}
	NativePolicies       = Resource{"/apis/admissionregistration.k8s.io/v1", "validatingadmissionpolicies"}
	NativePolicyBindings = Resource{"/apis/admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings"}
	MutatingPolicies     = Resource{"/apis/policies.kyverno.io/v1", "mutatingpolicies"}
	ValidatingPolicies   = Resource{"/apis/policies.kyverno.io/v1", "validatingpolicies"}
	ClusterPolicies      = Resource{"/apis/kyverno.io/v1", "clusterpolicies"}
)

// GroupVersion returns the resource's API. The core group's name is empty.
func (r Resource) GroupVersion() schema.GroupVersion {
	group, _, _ := strings.Cut(strings.TrimPrefix(r.api, "/apis/"), "/")
	return schema.GroupVersion{Group: group, Version: path.Base(r.api)}
}

// OlderVersions returns the other collections in which a cluster may serve the same routes.
func (r Resource) OlderVersions() (older []Resource) {
	if kind, isRoute := route.ParseKind(r.Name); isRoute {
		for _, version := range kind.OlderVersions() {
			older = append(older, Resource{path.Join(path.Dir(r.api), version), r.Name})
		}
	}
	return older
}

// Ref addresses an object or, without a name, a collection. Without a
// namespace, it spans the cluster.
type Ref struct {
	Resource        Resource
	Namespace, Name string
}

func (r Ref) String() string {
	switch {
	case r.Resource == Version:
		return "the API server's version"
	case r.Name != "":
		return r.Resource.Name + " " + path.Join(r.Namespace, r.Name)
	case r.Resource == Namespaces:
		return r.Resource.Name
	case r.Namespace != "":
		return r.Resource.Name + " in namespace " + r.Namespace
	default:
		return r.Resource.Name + " in all namespaces"
	}
}

// Object is an object of the API.
type Object = route.Object

// ResourceOf returns the collection of a kind of route.
func ResourceOf(kind route.Kind) Resource {
	return Resource{"/apis/" + kind.Resource().GroupVersion().String(), kind.Resource().Resource}
}

// RefOf returns the address of a route.
func RefOf(route *route.Route) Ref {
	return Ref{Resource: ResourceOf(route.Kind), Namespace: route.Namespace, Name: route.Name}
}
