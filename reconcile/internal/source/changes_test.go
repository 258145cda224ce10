package source

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestChangesCountOnlyForAFollowedListAndKeepTheFirstTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changes := NewChanges()
		defer changes.Pending.ShutDown()
		changes.BeginFirstPass("a", []string{"a"}, true)
		changes.BeginFirstPass("once", nil, false)
		for _, namespace := range []string{"a", "once", "unlisted"} {
			changes.Add(namespace, time.Unix(1, 0))
		}
		assert.Equal(t, []string{"a"}, changes.Unplanned())
		assert.Equal(t, Cause{FirstPass: true}, changes.Take("a"))
		assert.Empty(t, changes.Unplanned())

		changes.Add("a", time.Time{})
		changes.Add("a", time.Unix(2, 0))
		changes.Add("a", time.Unix(3, 0))
		assert.Equal(t, Cause{At: time.Unix(2, 0)}, changes.Take("a"))
	})
}

func TestChangeWaitsAMomentForTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changes := NewChanges()
		defer changes.Pending.ShutDown()
		changes.BeginFirstPass("", []string{"first"}, true)
		changes.Add("later", time.Now())
		advance(0)
		assert.Equal(t, 1, changes.Pending.Len())
		advance(coalesce)
		assert.Equal(t, 2, changes.Pending.Len())

		changes.Add("urgent", time.Now())
		changes.Hasten("urgent")
		changes.Hasten("unchanged")
		assert.Equal(t, 3, changes.Pending.Len())
	})
}
