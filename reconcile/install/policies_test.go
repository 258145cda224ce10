package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamespacesAreReadFromEachFormOfTheCondition(t *testing.T) {
	for _, expression := range []string{
		"request.namespace in ['a', 'b-1']",
		"!(request.namespace in 'a, b-1'.replace(' ', '').split(','))",
		"request.namespace == 'a' || request.namespace == 'b-1'",
	} {
		assert.Equal(t, []string{"a", "b-1"}, quotedNames(expression), expression)
	}
}
