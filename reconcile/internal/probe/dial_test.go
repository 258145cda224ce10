package probe

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/selector"
)

func TestDialSendsNothingAndTellsARefusalFromAnyOtherFailure(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	own := listener.Addr().(*net.TCPAddr).AddrPort()

	assert.Equal(t, selector.Accepted, Dial(t.Context(), own))
	connection, err := listener.Accept()
	require.NoError(t, err)
	// While this is open, the port stays ours and nothing else can listen on it by chance.
	defer connection.Close()
	sent, err := io.ReadAll(connection)
	require.NoError(t, err)
	assert.Empty(t, sent)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, selector.TimedOut, Dial(ended, own))

	require.NoError(t, listener.Close())
	assert.Equal(t, selector.Refused, Dial(t.Context(), own))
}
