package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExplainShowsTheChoiceAndWhyOthersLost(t *testing.T) {
	c := newCluster(t)
	c.Service("a/typo", "app=wbe")
	c.expect("explain a/web --strict", exitDone, `
Ingress a/web is current

path-0  /
  option   myorg.io/backend-match-labels: app=web
  stored   v1, port 80 (ready endpoints: 2)
  choice   v1
  Service  v1 is the only candidate (ready endpoints: 2)
  Service  typo fails app=web: it has app=wbe (a misspelling?)
`)
	c.Delete("services", "a/v1")
	c.expect("explain a/web --strict", exitStrict, `
Ingress a/web is unresolved: path-0: selector "app=web" in namespace a matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait

path-0  /
  option   myorg.io/backend-match-labels: app=web
  stored   v1, port 80: this Service does not exist
  choice   none: selector "app=web" in namespace a matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait
  Service  typo fails app=web: it has app=wbe (a misspelling?)
`)
}

func TestExplainFailsARouteThatLosesItsTraffic(t *testing.T) {
	c := newCluster(t)
	c.installPolicy("myorg.io", "", "a")
	c.Endpoints("a/v1", 0)
	c.expect("explain a/web --strict", exitStrict, `
warning: the install leaves this namespace out
Ingress a/web is unready: path-0: Service v1 in namespace a has no ready endpoint for port 80: check its pods and its targetPort

path-0  /
  option   myorg.io/backend-match-labels: app=web
  stored   v1, port 80 (ready endpoints: 0)
  choice   v1
  Service  v1 is the only candidate (ready endpoints: 0)
`)
}

func TestExplainSaysWhatItMayNotRead(t *testing.T) {
	c := newCluster(t)
	c.forbid("list services")
	c.expect("explain a/web --strict", exitDone, `
Ingress a/web is unknown: list services in namespace a: things is forbidden: User "u" cannot
`)
	c.stdin = ingressYAML("placeholder", selectsWeb)
	c.expect("explain -n a -f -", exitFailed, `
error: list services in namespace a: things is forbidden: User "u" cannot
`)
}

func TestExplainHoldsAFileWithNoServicesAgainstTheCluster(t *testing.T) {
	c := newCluster(t)
	c.Service("a/spare", "app=other")
	c.annotate("a/web", map[string]string{"myorg.io/backend-match-pin": "spare"})
	c.stdin = ingressYAML("placeholder", selectsWeb)
	c.expect("explain -n a -f - a/web", exitDone, `
Ingress a/web would be admitted

default
  option   myorg.io/backend-match-labels: app=web
  option   myorg.io/backend-match-pin: spare
  written  placeholder, port 80
  pin      spare
  choice   spare
  Service  v1 would be chosen without the pin (ready endpoints: 2)
`)
	c.expect("explain -n b -f - --strict", exitStrict, `
Ingress b/web would be refused: default: selector "app=web" in namespace b matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait

default
  option   myorg.io/backend-match-labels: app=web
  written  placeholder, port 80
  choice   none: selector "app=web" in namespace b matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait
`)
	c.expect("explain -f - shop", exitFailed, `
error: the input has no such route
`)
	c.expect("explain -f - --kind httproute", exitFailed, `
error: the input has no such route
`)
}

func TestAListUnderTheClassicPoliciesIsExplainedAsNotCovered(t *testing.T) {
	code, stdout, _ := invoke(t, nil, "", "explain", "-f", examples+"/httproutes/weighted.yaml", "--flavor", "classic")
	assert.Equal(t, exitDone, code)
	assert.Contains(t, stdout, "would be not-mutated: the classic policies cover only Ingresses")
}
