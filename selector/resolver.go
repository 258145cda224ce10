package selector

// DefaultPrefix is the annotation prefix used unless another is configured.
const DefaultPrefix = "myorg.io"

// Flavor is a family of Kyverno policy types.
type Flavor string

const (
	// CEL is MutatingPolicy and ValidatingPolicy, for Kyverno 1.18 and later.
	CEL Flavor = "cel"
	// Classic is ClusterPolicy, for Kyverno 1.13 and later. It has no lines or pins,
	// reads no EndpointSlice, and lets slots move.
	Classic Flavor = "classic"
)

// Resolver holds the settings that a choice depends on.
type Resolver struct {
	// Prefix is the part of every annotation key before the slash.
	Prefix string
	// Bridges lets an Ingress use round-robin and other namespaces.
	Bridges bool
	// Flavor is that of the policies. If it is not known, decisions follow CEL.
	Flavor Flavor
}
