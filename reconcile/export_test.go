package reconcile

import "github.com/myorg/ingress-reconciler/reconcile/internal/probe"

// UseDialer keeps the probes of a test off the network.
func (r *Reconciler) UseDialer(dial probe.Dialer) { r.dial = dial }
