package record_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/record"
)

func TestAPauseIsReadWithinBounds(t *testing.T) {
	assert.Nil(t, record.Paused("tomorrow, please", time.Time{}))
	assert.Nil(t, record.Paused(" ", time.Time{}))
	long := "x" + strings.Repeat("é", record.MaxPauseReason)
	assert.Equal(t, &record.Pause{Until: fixture.Noon, Reason: long[:record.MaxPauseReason-1]}, record.Paused(record.FormatTime(fixture.Noon)+" "+long, time.Time{}))
}
