package story

// besidePreview starts on web-1, beside a preview with a lower name.
var besidePreview = all(startOn("web-1"), add("pr-7", "preview=true"), runTo("web-1"))

// backFromPreview loses web-1, so that nothing else matches, and later gets web-2.
var backFromPreview = all(
	besidePreview,
	remove("web-1"), runTo("pr-7"), warnsOf("preview=true"),
	add("web-2"), runTo("web-2"),
)

var twoInstances = all(add("web-1", "instance=prod"), add("pr-7-web", "instance=pr-7"))

// A bridged Ingress can name none of its candidates.
var direct = []Form{Ingress, Classic, HTTPRoute}

// In the table, every Service has app=web, and is ready unless it says otherwise.
var table = []Story{
	{Name: "follows a release with the same labels", Steps: []Step{
		startOn("web-1"),
		add("web-2"), apply, isOn("web-1"), runTo("web-2"), warnsOfNothing,
	}},
	{Name: "follows a release with another chart version", Steps: []Step{
		startOn("web-1", "helm.sh/chart=web-1.0.0", "app.kubernetes.io/version=1.0.0"),
		add("web-2", "helm.sh/chart=web-1.1.0", "app.kubernetes.io/version=1.1.0"), runTo("web-2"), warnsOfNothing,
	}},
	{Name: "follows a release without Velero's labels", Steps: []Step{
		startOn("web-1", "velero.io/backup-name=nightly", "velero.io/restore-name=monday"),
		add("web-2"), runTo("web-2"), warnsOfNothing,
	}},
	{Name: "uses a twin only while its own Service does not answer", Steps: []Step{
		startOn("shop"),
		add("shop-preview"), runTo("shop"), applyTo("shop"),
		fail("shop"), runTo("shop-preview"),
		becomeReady("shop"), endWait, runTo("shop"),
	}},
	{Name: "takes another build once its own is drained", Steps: []Step{
		startOn("web-1", "build=1"),
		add("web-2", "build=2"), runTo("web-1"),
		drain("web-1"), apply, isOn("web-1"), runTo("web-2"), warnsOfNothing,
	}},
	{Name: "goes to a Service of any name by create, drain, delete", Steps: []Step{
		startOn("web-old"),
		addUnready("web-new"), drain("web-old"), runTo("web-old"), isHeld,
		becomeReady("web-new"), runTo("web-new"), warnsOfNothing, applyTo("web-new"),
		remove("web-old"), runTo("web-new"),
	}},
	{Name: "leaves a drained release, and follows the next", Steps: []Step{
		startOn("web-1"), add("web-2"), runTo("web-2"),
		drain("web-2"), runTo("web-1"), applyTo("web-1"),
		add("web-3"), runTo("web-3"),
		undrain("web-2"), runTo("web-3"),
	}},
	{Name: "is held on a drained Service beside a preview", Steps: []Step{
		besidePreview,
		drain("web-1"), runTo("web-1"), isHeld, applyTo("web-1"),
	}},
	{Name: "takes another build once its own fails", Steps: []Step{
		startOn("web-1", "build=1"),
		add("web-2", "build=2"), runTo("web-1"),
		fail("web-1"), runTo("web-2"), warnsOfNothing,
	}},
	{Name: "takes another build once its own goes", Steps: []Step{
		startOn("web-1", "build=1"),
		add("web-2", "build=2"), runTo("web-1"),
		remove("web-1"), runTo("web-2"), warnsOfNothing,
	}},
	{Name: "takes an unready release over another instance", Steps: []Step{
		startOn("web-1", "instance=prod"), add("pr-7-web", "instance=pr-7"),
		addUnready("web-2", "instance=prod"), remove("web-1"), runTo("web-2"),
	}},
	{Name: "stays unready beside a preview", Steps: []Step{
		besidePreview,
		fail("web-1"), runTo("web-1"), isUnready, applyTo("web-1"),
	}},
	{Name: "gives a new path its own Service beside a preview", Steps: []Step{
		besidePreview,
		addPath(Path{Path: "/api"}), applyTo("web-1", "web-1"), runTo("web-1", "web-1"),
	}},
	{Name: "keeps its Service beside a preview when the host is renamed", Steps: []Step{
		besidePreview,
		renameHost, applyTo("web-1"), runTo("web-1"),
	}},
	{Name: "uses a preview with a warning until the next release", Steps: []Step{
		backFromPreview,
	}},
	{Name: "is taken by no later preview", Steps: []Step{
		backFromPreview,
		add("pr-8", "preview=true"), add("web-3", "preview=true"), runTo("web-2"),
		remove("pr-7"), add("pr-7", "preview=true"), runTo("web-2"), applyTo("web-2"),
	}},
	{Name: "starts on an unready Service beside a preview", Steps: []Step{
		add("pr-7", "preview=true"), addUnready("web-1"),
		unless([]Form{Classic}, applyTo("web-1"), runTo("web-1"), isUnready),
		// classic gives a new group the lowest name.
		under(Classic, applyTo("pr-7"), runTo("pr-7")),
	}},
	{Name: "is refused between two instances until it names one", Only: direct, Steps: []Step{
		twoInstances,
		unless([]Form{Classic}, applyIsRefused("differ in the labels instance")),
		// classic gives a new group the lowest name.
		under(Classic, applyTo("pr-7-web"), deleteRoute),
		write("web-1"), applyTo("web-1"), runTo("web-1"),
	}},
	{Name: "is refused between two instances until it narrows its selector", Steps: []Step{
		twoInstances,
		unless([]Form{Classic, Bridged}, applyIsRefused("differ in the labels instance")),
		// classic gives a new group the lowest name.
		under(Classic, applyTo("pr-7-web")),
		// It is the binary that chooses for a bridge, and it makes none.
		under(Bridged, applyTo("")),
		set("match-labels", "app=web,instance=prod"), applyTo("web-1"), runTo("web-1"),
	}},
	{Name: "goes to green while blue fails", Steps: []Step{
		startOn("web-blue", "color=blue"),
		add("web-green", "color=green"), runTo("web-blue"),
		fail("web-blue"), runTo("web-green"), warnsOfNothing,
		becomeReady("web-blue"), runTo("web-green"),
		endWait, runTo("web-blue"),
	}},
	{Name: "leaves a canary path alone in a release", Only: direct, Steps: []Step{
		startOn("web-1"), add("web-canary"),
		addPath(Path{Path: "/beta", Service: "web-canary"}), applyTo("web-1", "web-canary"),
		add("web-2"), runTo("web-2", "web-canary"), applyTo("web-2", "web-canary"),
	}},
	{Name: "takes the next version over a preview", Steps: []Step{
		startOn("web-v1", "version=v1"), add("web-pr", "track=preview"),
		add("web-v2", "version=v2"), remove("web-v1"), runTo("web-v2"), warnsOfNothing,
	}},
	{Name: "takes the next version over a preview in an apply", Steps: []Step{
		startOn("web-v1", "version=v1"), add("web-pr", "track=preview"),
		add("web-v2", "version=v2"), remove("web-v1"),
		unless([]Form{Classic}, applyTo("web-v2")),
		// classic leaves a choice among several to the binary.
		under(Classic, applyTo("web-v1")),
		runTo("web-v2"),
	}},
	{Name: "is created again beside a preview", Steps: []Step{
		besidePreview, deleteRoute,
		unless([]Form{Classic}, applyTo("web-1"), runTo("web-1")),
		// classic gives a new group the lowest name.
		under(Classic, applyTo("pr-7")),
	}},
	{Name: "gives no weight to a Service until it is ready", Only: []Form{HTTPRoute}, Steps: []Step{
		add("web-1", "track=stable"), add("web-canary", "track=canary"),
		set("strategy", "weighted"), set("weights", "track=stable:90,track=canary:10"), applyTo("web-1:90,web-canary:10"),
		addUnready("web-2", "track=stable"), runTo("web-1:90,web-canary:10"), applyTo("web-1:90,web-canary:10"),
		becomeReady("web-2"), runTo("web-1:45,web-2:45,web-canary:10"),
	}},
}
