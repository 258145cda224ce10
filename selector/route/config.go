package route

import "strings"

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

// Config holds the settings of an install that a choice depends on.
type Config struct {
	// Prefix is the part of every annotation key before the slash.
	Prefix string
	// Bridges lets an Ingress use round-robin and other namespaces.
	Bridges bool
	// Flavor is that of the policies. If it is not known, decisions follow CEL.
	Flavor Flavor
}

// Key returns the key of one of the annotations that users write, given what follows "backend-".
func (c Config) Key(name string) string { return c.Prefix + "/backend-" + name }

// PinKey is the key of the annotation that pins one slot or, for "", every slot.
func (c Config) PinKey(slotID string) string {
	return c.Key(strings.TrimSuffix(optionNames[pin]+"-"+slotID, "-"))
}

// TimestampKey is the key of the annotation that a stamp advances.
func (c Config) TimestampKey() string { return c.Prefix + "/reconcile-timestamp" }

// ProposalKey is the key of the annotation in which a stamp carries the binary's choice.
func (c Config) ProposalKey() string { return c.Prefix + "/reconcile-proposal" }

// StateKey is the key of Record.State.
func (c Config) StateKey() string { return c.Prefix + "/reconcile-state" }

// HomeKey is the key of Record.Home.
func (c Config) HomeKey() string { return c.Prefix + "/reconcile-home" }

// HistoryKey is the key of Record.History.
func (c Config) HistoryKey() string { return c.Prefix + "/reconcile-history" }

// PauseKey is the key of the annotation that holds a route's planned moves.
func (c Config) PauseKey() string { return c.Prefix + "/reconcile-pause" }

// PinsKey is the key of the annotation that holds the pins of the commands.
func (c Config) PinsKey() string { return c.Prefix + "/reconcile-pins" }

// CheckedKey is the key of the annotation by which the policies tell the guard that they have seen a write.
func (c Config) CheckedKey() string { return c.Prefix + "/reconcile-checked" }

// KeptKeys lists the annotations that the binary and the policies keep on a route.
func (c Config) KeptKeys() []string {
	return []string{c.TimestampKey(), c.ProposalKey(), c.StateKey(), c.HomeKey(), c.HistoryKey(), c.PauseKey(), c.PinsKey(), c.CheckedKey()}
}

// BridgeLabel is the key of the label that marks a Service as a bridge.
func (c Config) BridgeLabel() string { return c.Prefix + "/bridge" }

// TargetKey is the key of the annotation in which a bridge with one target names it, as NAMESPACE/NAME.
func (c Config) TargetKey() string { return c.Prefix + "/bridge-target" }

// ConsentKey is the key of the annotation in which a namespace lists those that may use its Services.
func (c Config) ConsentKey() string { return c.Prefix + "/allow-backends-from" }

// DrainLabel is the key of the label that takes a Service out of its routes.
func (c Config) DrainLabel() string { return c.Prefix + "/drain" }
