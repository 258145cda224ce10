package bridge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/selector/catalog"
)

func TestPartsGoToTheirOwnerOrElseToWhoeverClaimsThem(t *testing.T) {
	parts := storedBridge(t, x)
	service := parts.Services[0]
	slice := parts.Slices[0]
	services := []*catalog.Service{x, {Name: "b", Bridge: service}}
	claimed := func() map[string]string { return map[string]string{"b": "restored"} }
	unclaimed := func() map[string]string { return nil }

	assert.Equal(t, map[string]Parts{"web": parts}, ByOwner(services, parts.Slices, claimed))

	service.OwnerReferences = nil
	slice.OwnerReferences = nil
	assert.Equal(t, map[string]Parts{"restored": parts}, ByOwner(services, parts.Slices, claimed))
	assert.Equal(t, map[string]Parts{slice.Name: {Slices: parts.Slices}}, ByOwner(services, parts.Slices, unclaimed))

	service.OwnerReferences = []metav1.OwnerReference{{Kind: "Deployment", Name: "foreign"}}
	assert.Empty(t, ByOwner(services, nil, claimed))
}
