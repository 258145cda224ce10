package events

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

// write adds the Events in a run that has stopped already, and returns what was logged.
func write(c *reconciletest.Cluster, watching bool, events ...*corev1.Event) string {
	var logged strings.Builder
	log := slog.New(slog.NewTextHandler(&logged, nil))
	client, err := kube.New(c.Config(), false, log)
	require.NoError(c, err)
	stopped, cancel := context.WithCancel(c.Context())
	cancel()
	writer := NewWriter(stopped, client, watching, log)
	for _, event := range events {
		writer.Add(event)
	}
	writer.Close()
	return logged.String()
}

func many(namespace string, count int) []*corev1.Event {
	events := make([]*corev1.Event, count)
	for i := range events {
		events[i] = Normal(snapshot.FormerIngress(namespace, fmt.Sprint("web", i)), namespace, "", "")
	}
	return events
}

func TestLastingProblemRaisesTheCountUnlessAWatchHasJustDoneSo(t *testing.T) {
	for name, tc := range map[string]struct {
		watching bool
		after    time.Duration
		message  string
		count    int32
	}{
		"a pass":                     {false, time.Second, "same", 2},
		"an overlapping watch":       {true, 19 * time.Second, "same", 1},
		"a later watch":              {true, 20 * time.Second, "same", 2},
		"a watch with other details": {true, time.Second, "other", 2},
	} {
		reconciletest.Run(t, func(c *reconciletest.Cluster) {
			first := Warning(web, "Reason", "same")
			write(c, false, first)
			reconciletest.Advance(tc.after)
			assert.Empty(c, write(c, tc.watching, Warning(web, "Reason", tc.message)), name)
			stored := c.Get("events", "a/"+first.Name).(*corev1.Event)
			assert.Equal(c, tc.count, stored.Count, name)
			assert.Equal(c, tc.message, stored.Message, name)
			assert.True(c, first.FirstTimestamp.Equal(&stored.FirstTimestamp), name)
		})
	}
}

func TestNormalEventIsPostedWithNoReadAndMayExistAlready(t *testing.T) {
	reconciletest.Run(t, func(c *reconciletest.Cluster) {
		assert.Empty(c, write(c, false, Normal(web, "Reason", "", "now"), Normal(web, "Reason", "", "now")))
		assert.Equal(c, []string{"post events a", "post events a"}, c.Requests(""))
		assert.Equal(c, map[string]int{"Reason": 1}, c.Events())
	})
}

func TestFailuresAreLoggedOnce(t *testing.T) {
	reconciletest.Run(t, func(c *reconciletest.Cluster) {
		c.Inject(reconciletest.Fail(reconciletest.ErrForbidden))
		logged := write(c, false, append(many("a", 3), Warning(web, "Reason", ""))...)
		assert.Equal(c, 1, strings.Count(logged, "Could not write every Event"))
	})
}

func TestHangingEventsHoldUpTheEndOfARunOnlyBriefly(t *testing.T) {
	reconciletest.Run(t, func(c *reconciletest.Cluster) {
		c.Inject(reconciletest.Hang)
		began := time.Now()
		write(c, false, many("a", 50)...)
		assert.Equal(c, 5*time.Second, time.Since(began), "the time to drain, and the grace of a write")
		assert.Len(c, c.Writes(), maxWorkers)
	})
}

func TestBacklogCrowdsOutNoOtherNamespace(t *testing.T) {
	reconciletest.Run(t, func(c *reconciletest.Cluster) {
		c.Inject(reconciletest.Takes(1100 * time.Millisecond))
		write(c, false, append(many("loud", 500), many("quiet", 5)...)...)
		assert.Equal(c, map[string]int{"loud": 25, "quiet": 5}, c.Events())
	})
}
