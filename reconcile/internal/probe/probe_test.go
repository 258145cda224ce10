package probe

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/selector"
)

// network is a running Prober with a dialer that opens no socket. An address's port is the number of its tenant.
type network struct {
	*testing.T
	*Prober
	stop func()

	countMutex sync.Mutex
	// replies is by tenant, and NoReply stands for an attempt that hangs until it times out.
	replies  map[int]selector.Reply
	attempts map[int]int
	open     map[int]int
	changes  int
}

func withProber(t *testing.T, repeat bool, test func(*network)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		n := &network{T: t, replies: map[int]selector.Reply{}, attempts: map[int]int{}, open: map[int]int{}}
		n.Prober = New(Options{Dial: n.dial, Repeat: repeat, Changed: func(string) { n.locked(func() { n.changes++ }) }})
		n.stop = func() {
			cancel()
			running.Wait()
		}
		defer n.stop()
		running.Go(func() { n.Prober.Run(ctx) })
		test(n)
	})
}

func (n *network) locked(change func()) {
	n.countMutex.Lock()
	defer n.countMutex.Unlock()
	change()
}

func (n *network) dial(ctx context.Context, address netip.AddrPort) (reply selector.Reply) {
	tenant := int(address.Port())
	n.locked(func() {
		n.attempts[tenant]++
		n.open[tenant]++
		reply = n.replies[tenant]
	})
	defer n.locked(func() { n.open[tenant]-- })
	if reply != selector.NoReply {
		return reply
	}
	select {
	case <-time.After(dialTimeout):
	case <-ctx.Done():
	}
	return selector.TimedOut
}

func addresses(tenant, count int) []netip.AddrPort {
	all := make([]netip.AddrPort, count)
	for i := range all {
		all[i] = netip.AddrPortFrom(netip.AddrFrom4([4]byte{198, 18, byte(i / 256), byte(i)}), uint16(tenant))
	}
	return all
}

// want has a tenant, whose namespace is its number, want that many addresses.
func (n *network) want(tenant, count int, reply selector.Reply) {
	n.locked(func() { n.replies[tenant] = reply })
	n.Want(fmt.Sprint(tenant), addresses(tenant, count))
}

// attemptsWithin returns the attempts since the last call, by tenant.
func (n *network) attemptsWithin(duration time.Duration) (attempts map[int]int) {
	<-time.After(duration)
	synctest.Wait()
	n.locked(func() {
		attempts = maps.Clone(n.attempts)
		clear(n.attempts)
	})
	return attempts
}

func TestPassTriesEachAddressOnce(t *testing.T) {
	withProber(t, false, func(n *network) {
		n.want(1, 1, selector.Refused)
		n.Await(n.Context(), "1")
		assert.Equal(n, selector.Probes{addresses(1, 1)[0]: selector.Probe{}.After(selector.Refused)}, n.Results("1"))

		n.Want("1", append(addresses(1, 2), addresses(1, 2)...))
		assert.Equal(n, map[int]int{1: 2}, n.attemptsWithin(time.Minute))
	})
}

func TestWatchTriesEachAddressOnceASecondAndTellsOnlyNews(t *testing.T) {
	withProber(t, true, func(n *network) {
		n.want(1, 1, selector.Accepted)
		assert.Equal(n, map[int]int{1: 11}, n.attemptsWithin(10*time.Second))
		assert.Equal(n, 1, n.changes)

		n.want(1, 1, selector.Refused)
		assert.Empty(n, n.attemptsWithin(0), "wanting it again brings no attempt forward")
		assert.Equal(n, map[int]int{1: 10}, n.attemptsWithin(10*time.Second))
		assert.Equal(n, 4, n.changes, "three refusals are all that count")
	})
}

func TestAddressThatIsNoLongerWantedIsForgotten(t *testing.T) {
	withProber(t, true, func(n *network) {
		n.want(1, 2, selector.Accepted)
		n.want(2, 1, selector.NoReply)
		n.attemptsWithin(0)
		n.want(1, 1, selector.Accepted)
		n.want(2, 0, selector.NoReply)
		n.want(3, 0, selector.NoReply)
		assert.Equal(n, map[int]int{1: 5}, n.attemptsWithin(5*time.Second))
		assert.Len(n, n.Results("1"), 1)
		assert.Equal(n, selector.Probes{}, n.Results("2"))

		n.want(1, 0, selector.Accepted)
		assert.Empty(n, n.attemptsWithin(time.Minute))
		assert.Empty(n, n.tenants)
	})
}

func TestTenantsShareTheRateEquallyAndOneThatNeedsLittleGetsIt(t *testing.T) {
	withProber(t, true, func(n *network) {
		n.want(1, 5000, selector.Accepted)
		n.want(2, 500, selector.Accepted)
		n.want(3, 2, selector.Accepted)
		n.attemptsWithin(1500 * time.Millisecond)
		got := n.attemptsWithin(10 * time.Second)
		assert.Equal(n, 10*attemptsPerSecond, got[1]+got[2]+got[3])
		assert.InDelta(n, got[1], got[2], 1)
		assert.Equal(n, 20, got[3])
	})
}

func TestNewAddressGoesBeforeTheRepeatsOfItsTenant(t *testing.T) {
	withProber(t, true, func(n *network) {
		n.want(1, 2000, selector.Accepted)
		n.attemptsWithin(10 * time.Second)
		n.want(1, 2001, selector.Accepted)
		n.attemptsWithin(time.Second / attemptsPerSecond)
		assert.Len(n, n.Results("1"), 2001)
	})
}

func TestAttemptsThatHangLeaveSocketsForOtherTenants(t *testing.T) {
	withProber(t, true, func(n *network) {
		n.want(1, 1000, selector.NoReply)
		n.attemptsWithin(dialTimeout / 2)
		assert.Equal(n, map[int]int{1: maxSocketsPerNamespace}, n.open)
		n.want(2, 1, selector.Accepted)
		assert.Equal(n, map[int]int{2: 1}, n.attemptsWithin(0))
	})
}

func TestFirstSocketThatIsFreedGoesToATenantThatHasNone(t *testing.T) {
	withProber(t, true, func(n *network) {
		for tenant := 1; tenant <= 10; tenant++ {
			n.want(tenant, 100, selector.NoReply)
		}
		open := 0
		for _, attempts := range n.attemptsWithin(dialTimeout / 2) {
			open += attempts
		}
		assert.Equal(n, maxSockets, open)
		n.want(11, 1, selector.Accepted)
		assert.Empty(n, n.attemptsWithin(0))
		assert.Equal(n, 1, n.attemptsWithin(dialTimeout / 2)[11])
	})
}

func TestAttemptThatIsCutShortShowsNothing(t *testing.T) {
	withProber(t, false, func(n *network) {
		n.want(1, 1, selector.NoReply)
		brief, cancel := context.WithTimeout(n.Context(), dialTimeout/2)
		defer cancel()
		n.Await(brief, "1")
		n.stop()
		assert.Empty(n, n.Results("1"))
		assert.Equal(n, map[int]int{1: 0}, n.open)
		assert.Zero(n, n.changes)
	})
}

func TestRunWithoutProbesHasNoResults(t *testing.T) {
	var none *Prober
	none.Want("a", addresses(1, 1))
	none.Run(t.Context())
	assert.Nil(t, none.Results("a"))
}
