package reconcile_test

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

// network answers the probes of a test, and opens no socket. An address accepts unless it is told otherwise.
type network struct {
	mutex   sync.Mutex
	replies map[netip.AddrPort]selector.Reply
	dialled map[netip.AddrPort]bool
}

func (n *network) dial(ctx context.Context, address netip.AddrPort) selector.Reply {
	n.mutex.Lock()
	if n.dialled == nil {
		n.dialled = map[netip.AddrPort]bool{}
	}
	n.dialled[address] = true
	reply := n.replies[address]
	n.mutex.Unlock()
	switch reply {
	case selector.NoReply:
		return selector.Accepted
	case selector.TimedOut:
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	return reply
}

// replies has probes of a Service end in that way from now on.
func (c *cluster) replies(id string, reply selector.Reply) {
	c.network.mutex.Lock()
	defer c.network.mutex.Unlock()
	if c.network.replies == nil {
		c.network.replies = map[netip.AddrPort]selector.Reply{}
	}
	c.network.replies[c.Address(id)] = reply
}

// dialled returns the addresses that were probed since the last call.
func (c *cluster) dialled() []netip.AddrPort {
	c.network.mutex.Lock()
	defer c.network.mutex.Unlock()
	addresses := slices.Collect(maps.Keys(c.network.dialled))
	clear(c.network.dialled)
	return addresses
}

func TestPassMovesOnlyToAServiceThatAcceptsIfTheOldOneDoes(t *testing.T) {
	for name, tc := range map[string]struct {
		old, next selector.Reply
		outcome   report.Outcome
	}{
		"both accept":               {selector.Accepted, selector.Accepted, report.Repaired},
		"the new one refuses":       {selector.Accepted, selector.Refused, report.Held},
		"the new one times out":     {selector.Accepted, selector.TimedOut, report.Held},
		"a policy rejects them all": {selector.Refused, selector.Refused, report.Repaired},
		"a policy drops them all":   {selector.TimedOut, selector.TimedOut, report.Repaired},
	} {
		inCluster(t, func(c *cluster) {
			c.options.Probe = true
			c.rollout()
			c.Current("alone", 1)
			c.Service("a/unrelated", "app=other")
			c.replies("a/v0", tc.old)
			c.replies("a/v1", tc.next)
			assert.Equal(c, counts{tc.outcome: 1, report.Current: 1}, outcomes(c.pass()), name)
			assert.ElementsMatch(c, []netip.AddrPort{c.Address("a/v0"), c.Address("a/v1")}, c.dialled(), name)
		})
	}
}

func TestNothingIsDialledUnlessProbesAreOn(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.rollout()
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(c.pass()))
		assert.Empty(c, c.dialled())
	})
}

func TestHoldOfAProbeIsRenewedAndObeyedByARunWithoutProbesUntilItExpires(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.rollout()
		c.replies("a/v1", selector.Refused)
		c.options.Probe = true
		w := c.watch(0)
		c.options.Probe = false
		advance(2 * time.Second)
		assert.Equal(c, "path-0: the move from v0 to v1 is held: it does not accept connections yet", w.latest().Results[0].Reason)
		assert.Equal(c, []string{stamp}, c.Writes())

		advance(11 * time.Minute)
		assert.Equal(c, []string{stamp, stamp, stamp, stamp}, c.Writes(), "it is renewed every 150 s")
		w.stop()
		advance(3 * time.Minute)
		const held = "path-0: the move from v0 to v1 is held: a probe found that it does not accept connections, which counts until 2000-01-01T00:16:00Z"
		assert.Equal(c, held, c.pass().Results[0].Reason)
		assert.Empty(c, c.Writes())

		advance(time.Minute)
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(c.pass()))
	})
}

func TestDryRunThatProbesWritesNoHold(t *testing.T) {
	for _, mode := range []config.DryRun{config.DryRunClient, config.DryRunServer} {
		inCluster(t, func(c *cluster) {
			c.rollout()
			c.replies("a/v1", selector.Refused)
			c.options.Probe = true
			c.options.DryRun = mode
			assert.Equal(c, counts{report.Held: 1}, outcomes(c.pass()))
			assert.Empty(c, c.Requests("patch", "post", "dry-run"))
		})
	}
}

func TestWatchMovesOnceTheNewServiceAcceptsAndBackOnceItStops(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.rollout()
		c.replies("a/v1", selector.Refused)
		c.options.Probe = true
		c.watch(0)
		for _, step := range []struct {
			reply   selector.Reply
			lasts   time.Duration
			backend string
		}{
			{selector.Refused, 6500 * time.Millisecond, "v0"},
			{selector.Accepted, time.Second, "v1"},
			{selector.TimedOut, time.Minute, "v1"},
			{selector.Accepted, 5 * time.Second, "v1"},
			{selector.Refused, 2 * time.Second, "v1"},
			{selector.Refused, time.Second, "v0"},
			{selector.Accepted, 25 * time.Second, "v0"},
			{selector.Accepted, 7 * time.Second, "v1"},
		} {
			c.replies("a/v1", step.reply)
			advance(step.lasts)
			assert.Equal(c, step.backend, c.Backend("a/web0"), step)
		}
		assert.Equal(c, []string{"successor path-0: v0 -> v1", "refusing path-0: v1 -> v0", "successor path-0: v0 -> v1"}, c.moves())

		c.Delete("services", "a/v0")
		advance(time.Second)
		c.dialled()
		advance(time.Minute)
		assert.Empty(c, c.dialled(), "a slot with one candidate is not probed")
	})
}

func TestNoProbeDelaysARescue(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.options.Probe = true
		c.rollout()
		c.Ingress("a/web1", "gone", "app=web")
		c.replies("a/v0", selector.TimedOut)
		c.replies("a/v1", selector.TimedOut)
		var running sync.WaitGroup
		running.Go(func() { c.pass() })
		advance(0)
		assert.Equal(c, []string{"patch ingresses a/web1"}, c.Requests("patch"))
		running.Wait()
	})
}

func TestRouteThatLooksOutsideTheScopeWaitsForNoProbe(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Consent("b", "a")
		c.Service("b/v0", "app=web")
		c.bridged("namespace", "b")
		c.Ingress("a/web0", bridgeName, "app=web", "namespace", "b")
		c.options.Namespaces = []string{"a"}
		c.options.Probe = true
		c.pass()
		advance(time.Minute)
		c.Service("b/v1", "app=web")
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(c.pass()))
		c.requireTargets("b/v1")
	})
}
