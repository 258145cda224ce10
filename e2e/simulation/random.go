package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/e2e/story"
)

const canaryPath = "/beta"

var (
	paths = []string{"/", "/api", "/static", canaryPath}
	times = []time.Duration{5 * time.Second, 40 * time.Second, 3 * time.Minute, 20 * time.Minute}

	// Each way to name an app's releases takes the number of one.
	namings = []func(int) string{
		func(n int) string { return fmt.Sprint("web-", n) },
		func(n int) string { return fmt.Sprint("web-v", n) },
		func(n int) string { return fmt.Sprintf("web-%x7", n*40503%65536) },
		func(n int) string { return "web-" + []string{"zhstq", "bkxmw", "tqvcd", "glpnr"}[n%4] },
		func(n int) string { return "web-" + colour(n) },
		func(int) string { return "shop" },
	}
	// So does each way to label them.
	versionings = []func(int) string{
		func(int) string { return "" },
		func(n int) string { return fmt.Sprintf(",app.kubernetes.io/version=1.%d,helm.sh/chart=web-1.%[1]d", n) },
		func(n int) string {
			return []string{"", ",velero.io/backup-name=nightly,velero.io/restore-name=monday"}[n%2]
		},
		func(n int) string { return ",skaffold.dev/run-id=" + []string{"cafe", "face", "deed"}[n%3] },
		func(n int) string { return fmt.Sprint(",build=", n) },
		func(n int) string { return fmt.Sprintf(",version=v%d,chart=web-1.%[1]d", n) },
		func(n int) string { return ",color=" + colour(n) },
	}
)

func colour(n int) string { return []string{"green", "blue"}[n%2] }

// author writes the story of one app.
type author struct {
	*rand.Rand
	// onCall draws the drains and the kinds of pin, so that they change nothing else in a seed's story.
	onCall *rand.Rand
	Story
	naming, versioning func(int) string
	// lasting are the labels that all releases have.
	lasting string
	// version is the number of the latest release.
	version int
	// services names those that exist, the oldest first.
	services []string
}

// Random returns the story of a seed.
func Random(seed uint64) Story {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 0)), onCall: rand.New(rand.NewPCG(seed, 1))}
	a.Form = pick(a, story.Forms...)
	a.Probes = a.IntN(3) == 0
	a.naming = pick(a, namings...)
	a.versioning = pick(a, versionings...)
	a.lasting = pick(a, "app=web", "app=web,instance=prod", "app=web,instance=prod,tier=frontend")
	a.release()
	for range a.IntN(3) {
		pick(a, a.preview, a.twin, a.canary, a.release)()
	}
	a.newRoute()
	for range 4 + a.IntN(12) {
		pick(a, a.changeServices, a.changeServices, a.changeHealth, a.edit, a.edit, a.operate)()
		a.maybeDrain()
		if a.IntN(2) == 0 {
			a.add(Step{Action: run})
		}
	}
	a.add(Step{Action: unpin})
	a.add(Step{Action: settle})
	return a.Story
}

func pick[T any](random interface{ IntN(int) int }, options ...T) T {
	return options[random.IntN(len(options))]
}

func (a *author) add(step Step) { a.Steps = append(a.Steps, step) }

func (a *author) changeServices() {
	pick(a, a.release, a.release, a.preview, a.preview, a.twin, a.canary, a.remove, a.remove, a.remove, a.upgrade)()
}

// make deletes any Service that has the name already.
func (a *author) make(action Action, name, labels string) {
	if slices.Contains(a.services, name) {
		a.delete(name)
	}
	a.services = append(a.services, name)
	a.add(Step{Action: action, Service: name, Labels: labels, Pods: pick(a, 0, 1, 2, 2, 2)})
}

func (a *author) delete(name string) {
	a.services = slices.DeleteFunc(a.services, func(other string) bool { return other == name })
	a.add(Step{Action: remove, Service: name})
}

func (a *author) labels() string { return a.lasting + a.versioning(a.version) }

func (a *author) release() {
	a.version++
	a.make(release, a.naming(a.version), a.labels())
}

func (a *author) upgrade() {
	a.add(Step{Action: upgrade, Service: a.naming(a.version), Labels: a.lasting + a.versioning(a.version+1)})
}

// preview has other labels than production, and a name that may look like production's.
func (a *author) preview() {
	switch n := a.IntN(2) + 7; a.IntN(5) {
	case 0:
		a.make(addPreview, fmt.Sprint("pr-", n), a.labels()+",preview=true")
	case 1:
		a.make(addPreview, fmt.Sprint("web-pr", n), a.labels()+",track=preview")
	case 2:
		a.make(addPreview, fmt.Sprintf("pr-%d-web", n), strings.Replace(a.labels(), ",instance=prod", "", 1)+fmt.Sprint(",instance=pr-", n))
	case 3:
		a.make(addPreview, "web-staging", a.labels()+",env=staging,team=qa")
	default:
		a.make(addPreview, "debug", "app=web")
	}
}

// twin has exactly production's labels.
func (a *author) twin() {
	a.make(addPreview, pick(a, "a-standby", "web-preview", "shop-preview"), a.labels())
}

func (a *author) canary() {
	a.make(addPreview, "web-canary", a.labels()+",track=canary")
	if a.IntN(2) == 0 {
		a.add(Step{Action: addPath, Path: canaryPath, Service: "web-canary"})
	}
}

// someService leans to the oldest, which is most often the one in use.
func (a *author) someService() string {
	if len(a.services) == 0 {
		return ""
	}
	return pick(a, a.services[0], pick(a, a.services...), pick(a, a.services...))
}

func (a *author) remove() { a.delete(a.someService()) }

func (a *author) changeHealth() {
	if a.Probes && a.IntN(2) == 0 {
		a.add(Step{Action: pick(a, refuse, refuse, acceptAgain), Service: a.someService()})
		return
	}
	a.add(Step{Action: scale, Service: a.someService(), Pods: pick(a, 0, 0, 1, 2)})
}

func (a *author) maybeDrain() {
	if len(a.services) > 0 && a.onCall.IntN(8) == 0 {
		a.add(Step{Action: pick(a.onCall, drain, drain, undrain), Service: pick(a.onCall, a.services...)})
	}
}

func (a *author) newRoute() {
	step := Step{Action: pick(a, create, create, annotateInPlace)}
	if step.Action == annotateInPlace || a.IntN(2) == 0 {
		step.Service = a.naming(a.version)
	}
	// Where every path names a Service, the canary is the one that came later.
	if canary := slices.Index(a.services, "web-canary"); canary > slices.Index(a.services, step.Service) {
		step.Canary = pick(a, "", "web-canary")
	}
	a.add(step)
}

func (a *author) edit() {
	switch action := pick(a, reapply, replace, addPath, addPath, removePath, renamePath, reversePaths, renameHost); action {
	case addPath, removePath, renamePath:
		step := Step{Action: action, Path: pick(a, paths...)}
		if action == addPath && step.Path == canaryPath {
			step.Service = a.someService()
		}
		a.add(step)
	default:
		a.add(Step{Action: action})
	}
}

func (a *author) operate() {
	switch action := pick(a, pin, pin, unpin, pause, passSomeTime, passSomeTime, restart, runCutOff, settle, create); action {
	case pin:
		a.add(Step{Action: pick(a.onCall, pin, pinByCommand), Path: pick(a, "", "", "/", pick(a, paths...)), Service: a.someService()})
	case pause, passSomeTime:
		a.add(Step{Action: action, Time: pick(a, times...)})
	case create:
		a.newRoute()
	default:
		a.add(Step{Action: action})
	}
}
