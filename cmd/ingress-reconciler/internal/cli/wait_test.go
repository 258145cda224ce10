package cli

import "testing"

func TestWaitExitsWith3AndTheReason(t *testing.T) {
	c := newCluster(t)
	c.expect("wait a/web --from service/v0 --to app=web", exitDone, `
Ingress a/web has settled on v1
`)
	c.expect("wait a/web --from v1 --timeout 0", exitStrict, `
Ingress a/web has not settled after 0s: path-0: it is on v1, and no other Service is preferred to that
`)
}

func TestWaitFailsWhereItCouldNeverSucceed(t *testing.T) {
	c := newCluster(t)
	c.plainIngress("a/plain", "v1")
	c.refuses("wait a/plain", exitFailed, "it has no myorg.io/backend-match-labels annotation")
	c.refuses("wait a/web --slot path-7", exitFailed, `"path-7" is not one of its slots`)
	c.forbid("list endpointslices")
	c.refuses("wait a/web", exitFailed, "cannot tell what is ready: list endpointslices")
}
