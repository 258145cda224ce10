package probe

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/myorg/ingress-reconciler/selector"
)

const dialTimeout = time.Second

// Dialer makes one attempt to connect.
type Dialer func(context.Context, netip.AddrPort) selector.Reply

// Dial is the Dialer that uses the network.
func Dial(ctx context.Context, address netip.AddrPort) selector.Reply {
	dialer := net.Dialer{Timeout: dialTimeout}
	connection, err := dialer.DialContext(ctx, "tcp", address.String())
	switch {
	case err == nil:
		_ = connection.Close() // Nothing was sent, so nothing can be lost.
		return selector.Accepted
	case errors.Is(err, syscall.ECONNREFUSED):
		return selector.Refused
	default:
		return selector.TimedOut
	}
}
