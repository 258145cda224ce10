package cli

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

var followed = regexp.MustCompile(`"msg":"Following the install","flags":"([^"]*)"`)

func TestRunTakesFromTheInstallWhatNoFlagGives(t *testing.T) {
	policies := func(c *fakeCluster) { c.installPolicy("acme.com", "true", "b") }
	workload := func(c *fakeCluster) { c.installCronJob("--httproutes -n a") }
	routes := func(c *fakeCluster) { c.HTTPRoute("a/shop", "v1", "app=web") }
	forbidden := func(c *fakeCluster) { c.forbid("get mutatingpolicies") }
	inPod := func(c *fakeCluster) {
		policies(c)
		c.env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
	}
	for name, test := range map[string]struct {
		install    func(*fakeCluster)
		args, want string
	}{
		"the policies":               {policies, "", "--annotation-prefix=acme.com --bridges --exclude-namespace=b from the installed policies"},
		"flags win":                  {policies, "--bridges=false -n a", "--annotation-prefix=acme.com from the installed policies"},
		"a Job takes nothing":        {inPod, "", ""},
		"a dry run in a pod":         {inPod, "--dry-run", "--annotation-prefix=acme.com --bridges --exclude-namespace=b from the installed policies"},
		"the workload":               {workload, "", "--gateway-routes=httproute --namespace=a from the installed workload"},
		"--httproutes=false wins":    {workload, "--httproutes=false", "--namespace=a from the installed workload"},
		"a workload with bad flags":  {func(c *fakeCluster) { c.installCronJob("--bridges --nope") }, "", ""},
		"routes, in a dry run":       {routes, "--dry-run", "--gateway-routes=httproute from the routes that you can see"},
		"routes start no real write": {routes, "", ""},
		"nothing can be seen":        {forbidden, "-n b", "the default prefix myorg.io, since you may not read the policies and no route here has a selector"},
		"nothing needs to be seen":   {forbidden, "-n b --annotation-prefix=acme.com", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			test.install(c)
			note := ""
			if match := followed.FindStringSubmatch(c.run(test.args).stderr); match != nil {
				note = match[1]
			}
			assert.Equal(t, test.want, note)
		})
	}
}

func TestRunCoversWhatItTookFromTheInstall(t *testing.T) {
	c := newCluster(t)
	c.Stale("b", 1)
	c.HTTPRoute("a/shop", "v1", "app=web")
	c.installCronJob("--httproutes --exclude-namespace b")
	c.expect(quiet, exitDone, "\n2 annotated: 2 current\n")
	assert.Equal(t, "old", c.Backend("b/web0"))
}

func TestACommandInAPodFollowsTheInstall(t *testing.T) {
	c := newCluster(t)
	c.installCronJob("--annotation-prefix=acme.com")
	c.env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
	assert.Contains(t, c.run("status -A").stderr, "Using --annotation-prefix=acme.com from the installed workload.")
}
