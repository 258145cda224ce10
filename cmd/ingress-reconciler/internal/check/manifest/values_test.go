package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestValuesAreReadFromMapsAndFromStrings(t *testing.T) {
	set, err := Read([]string{"-"}, strings.NewReader(`kind: Application
metadata: {name: shop}
sources:
  - valuesObject: {route: {annotations: {<<: [{a.io/backend-strategy: first}], other: x, a.io/backend-match-name: null}}}
  - values: |
      ingress:
        annotations:
          a.io/backend-match-labels: app=web
  - values: "annotations: {a.io/backend-match-labels: [ }"
`), Options{})
	require.NoError(t, err)
	require.Len(t, set.Values, 2)
	assert.Equal(t, map[string]string{"a.io/backend-strategy": "first"}, set.Values[0].Annotations)
	assert.Equal(t, route.AllKinds(), set.Values[0].Kinds)
	assert.Equal(t, []route.Kind{route.Ingress}, set.Values[1].Kinds)
	assert.Equal(t, "Application shop", set.Values[1].Owner)
	assert.Equal(t, 8, set.Values[1].At("a.io/backend-match-labels").Line)
	assert.Contains(t, set.Notes, "<stdin> has annotations in a string that cannot be read as YAML, which was passed over")
}
