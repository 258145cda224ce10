package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const casesPerNamespace = 50

// Random returns the same cases for the same seed. They have no expected
// results: Predict gives those. With features they use bridges and Gateway routes too.
func Random(seed uint64, count int, features bool) []Case {
	g := generator{rand.New(rand.NewPCG(seed, 0)), features}
	cases := make([]Case, count)
	var world Case
	hasReleases := false
	for i := range cases {
		if i%casesPerNamespace == 0 {
			world = Case{
				Namespace: fmt.Sprintf("random-%d-%t-%d", seed, features, i/casesPerNamespace),
				Features:  features,
				Services:  g.services(),
			}
			g.widen(&world, i)
			if hasReleases = g.chance(50); hasReleases {
				g.addReleases(world.Services)
			}
			if !hasReleases || g.chance(25) {
				g.addTenants(world.Services)
			}
		}
		c := world
		c.Name = fmt.Sprintf("seed %d case %d", seed, i)
		c.RouteName = routeName(i)
		c.Request = g.route()
		if hasReleases && g.chance(85) {
			g.selectReleases(&c.Request)
		}
		g.addFeatures(&c)
		g.addSafety(c.Request)
		if g.chance(55) {
			c.Stored = new(c.Request)
			c.Early = g.chance(50)
			c.Request = g.editRules(g.edit(c.Request.clone()))
		}
		g.addChoice(&c)
		g.addCommands(&c)
		cases[i] = c
	}
	return cases
}

// generator draws from small vocabularies, so that selectors often match and
// paths often collide.
type generator struct {
	*rand.Rand
	features bool
}

func routeName(i int) string { return fmt.Sprint("case-", i) }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

var (
	labelKeys    = []string{"app", "in", "k8s.io/name", "Tier_1"}
	labelValues  = []string{"web", "web", "api", "notin", "V1.2", ""}
	serviceNames = []string{
		"web", "web-a", "web-b", "web-10", "web-9", "web-blue", "web-zhstq", "api", "api-a", "a", "true", "null", "placeholder", "cm-acme-http-solver-y",
	}
)

func (g generator) services() []Service {
	var services []Service
	for _, name := range serviceNames {
		if g.chance(25) {
			continue
		}
		var labels []string
		for _, key := range labelKeys {
			if g.chance(65) {
				labels = append(labels, key+"="+g.pick(labelValues...))
			}
		}
		if g.chance(12) {
			labels = append(labels, "myorg.io/drain=true")
		}
		if g.chance(5) {
			labels = append(labels, "myorg.io/bridge=true")
		}
		services = append(services, Service{
			Name:      name,
			Labels:    strings.Join(labels, ","),
			Born:      g.IntN(3),
			Deleting:  g.chance(8),
			External:  g.chance(12),
			Ports:     strings.Fields(g.pick("", "", "", ":80", "http:80 grpc:8080", "http:8080", "80:8080", "http:80/UDP", "http:80/UDP grpc:80")),
			Endpoints: g.pick("", "", "n", "r", "r", "u", "- nr", "nn n", "p", "t", "xr", "xr r"),
		})
	}
	return services
}

func (g generator) route() Route {
	route := Route{Set: map[string]string{}}
	for range g.IntN(5) {
		route.Paths = append(route.Paths, g.path())
	}
	if g.chance(25) {
		route.Default = new(g.path())
	}
	if g.chance(90) {
		route.Set["match-labels"] = g.value("match-labels")
	}
	for range g.IntN(4) {
		g.annotate(route)
	}
	return route
}

func (g generator) path() Path {
	path := Path{
		Host: g.pick("", "a.test", "a.test", "*.b.test"),
		Path: g.pick("/", "/", "/a", "/b"),
		Type: g.pick("Prefix", "Prefix", "Exact"),
		Port: g.pick("80", "80", "80", "80", "http", "8080"),
		To:   g.pick("placeholder", "gone", g.pick(serviceNames...)),
	}
	switch g.IntN(30) {
	case 0:
		path.Resource = true
	case 1:
		path.Port = "use-annotation"
	case 2, 3:
		path.To = "cm-acme-http-solver-x"
	case 4:
		path.Bare = true
	}
	return path
}

func (g generator) annotate(route Route) {
	option := g.pick("match-labels", "match-labels", "match-name", "strategy", "strategy", "strategy", "on-no-match", "on-no-match")
	if g.chance(3) {
		option = g.pick("namespace", "weights", "match", "match-label", "protocol")
	}
	suffix := ""
	switch {
	case g.chance(3):
		suffix = g.pick("-default", "-path-9", "-path-01", "-path", "-rule-0", "x")
	case g.chance(10) && route.Default != nil:
		suffix = "-default"
	case g.chance(40):
		suffix = fmt.Sprintf("-path-%d", g.IntN(max(1, len(route.Paths))))
	}
	route.Set[option+suffix] = g.value(option)
}

// edit makes up to two changes, and usually resets the names as a re-apply would.
func (g generator) edit(route Route) Route {
	for range g.IntN(3) {
		at := g.IntN(len(route.Paths) + 1)
		switch kind := g.IntN(6); {
		case kind == 0:
			g.annotate(route)
		case kind == 4 && len(route.Set) > 1:
			delete(route.Set, g.pick("match-pin", "match-pin-path-0", "strategy"))
		case kind == 5 && at < len(route.Paths):
			route.Paths[at].Host = "renamed.test"
		case kind == 1 || at == len(route.Paths):
			route.Paths = append(route.Paths[:at:at], append([]Path{g.path()}, route.Paths[at:]...)...)
		case kind == 2:
			route.Paths[0], route.Paths[at] = route.Paths[at], route.Paths[0]
		default:
			route.Paths[at].Type = "ImplementationSpecific"
		}
	}
	if g.chance(60) {
		for i, path := range route.Paths {
			if !strings.HasPrefix(path.To, "cm-") {
				route.Paths[i].To = ""
			}
		}
	}
	return route
}

func (g generator) value(option string) string {
	var text string
	switch option {
	case "match-labels":
		text = g.selector()
	case "match-name":
		text = g.pick("*", "web*", "web-*", "*a*", "*-a", "api", "w*b")
	case "strategy":
		text = g.pick("first", "newest", "newest", "OLDEST", "oldest", "sticky", "Sticky", "unique")
		if g.chance(4) {
			text = g.pick("round-robin", "weighted")
		}
	case "match-endpoints":
		text = g.pick("ready", "Ready", "any", "any")
	case "match-pin":
		text = g.pick(serviceNames...)
	case "on-no-match":
		text = g.pick("wait", "wait", "Wait", "reject")
	default:
		text = "other"
	}
	return g.mangle(text, 7)
}

func (g generator) mangle(text string, percent int) string {
	text = g.space() + text + g.space()
	if g.chance(percent) {
		at := g.IntN(len(text) + 1)
		text = text[:at] + g.noise() + text[min(len(text), at+g.IntN(2)):]
	}
	return text
}

func (g generator) noise() string {
	return g.pick("", " ", ",", "=", "!", "(", ")", "()", "/", "-", ".", "_", "A", "*", ":", ">", "|", "&", "#", "%", "+", "?",
		"'", `"`, "`", `\`, "{{ a }}", "$(a)", "\x00", "\x1b", "\v", "\x7f", "é", "\u00a0", " in ", strings.Repeat("x", 61))
}

func (g generator) space() string { return g.pick("", "", "", "", " ", "\n", "\t ", "\r\n") }

func (g generator) selector() string {
	if g.chance(5) {
		return "-"
	}
	terms := []string{g.term()}
	for g.chance(30) {
		terms = append(terms, g.pick(g.term(), g.term(), g.space()))
	}
	return strings.Join(terms, g.space()+","+g.space())
}

func (g generator) term() string {
	if g.chance(6) {
		return "cluster.x-k8s.io/cluster-name" + g.pick("", "=blue", " in (blue, green)", "!=green", "s!=a")
	}
	key := g.pick(labelKeys...)
	switch g.IntN(6) {
	case 0:
		return g.pick("", "", "!"+g.space()) + key
	case 1, 2:
		values := []string{g.pick(labelValues...)}
		for g.chance(60) {
			values = append(values, g.space()+g.pick(labelValues...)+g.space())
		}
		return key + " " + g.space() + g.pick("in", "notin") + g.space() + "(" + strings.Join(values, ",") + ")"
	default:
		return key + g.space() + g.pick("=", "=", "==", "!=") + g.space() + g.pick(labelValues...)
	}
}
