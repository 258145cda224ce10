package conformance

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/selector/route"
)

var (
	//go:embed cases.yaml
	plainTable []byte
	//go:embed safety.yaml
	safetyTable []byte
	//go:embed choice.yaml
	choiceTable []byte
	//go:embed home.yaml
	homeTable []byte
	//go:embed features.yaml
	featureTable []byte
	//go:embed gateway.yaml
	gatewayTable []byte
)

// Table returns the cases of the YAML files, and those at the
// limits, which are too long to write out.
func Table() []Case {
	cases := slices.Concat(parse(plainTable), parse(safetyTable), parse(choiceTable), parse(homeTable), limits(), safetyLimits())
	plain := len(cases)
	cases = slices.Concat(cases, parse(featureTable), parse(gatewayTable), featureLimits(), onGateways(parse(choiceTable)))
	for i := range cases {
		c := &cases[i]
		c.Namespace = fmt.Sprintf("case-%d", i)
		c.RouteName = "web"
		c.Features = i >= plain
		c.Refusal = c.Expand(c.Refusal)
		c.Services = slices.Clone(c.Services)
		for j := range c.Want {
			c.Want[j] = c.Expand(c.Want[j])
		}
	}
	return cases
}

func parse(table []byte) (cases []Case) {
	// Strict decoding would not let a key override one that was merged in.
	merged, err := yaml.YAMLToJSON(table)
	if err := errors.Join(err, yaml.UnmarshalStrict(merged, &cases)); err != nil {
		panic(fmt.Sprintf("the conformance table: %v", err))
	}
	return cases
}

// onGateways returns each case of an Ingress for every kind of Gateway route that can express it.
func onGateways(cases []Case) (converted []Case) {
	rename := strings.NewReplacer("path-", "rule-")
	convert := func(route Route, kind route.Kind) Route {
		rules := Route{Kind: kind, Set: map[string]string{}, Kept: map[string]string{}}
		for key, text := range route.Set {
			rules.Set[rename.Replace(key)] = text
		}
		for key, text := range route.Kept {
			rules.Kept[key] = rename.Replace(text)
		}
		if route.Paths == nil {
			route.Paths = []Path{{}}
		}
		for _, path := range route.Paths {
			rules.Rules = append(rules.Rules, Rule{Path: path.Path, To: path.To})
		}
		return rules
	}
	for _, kind := range route.AllKinds()[1:] {
		for _, c := range cases {
			hasOnlyOneRule := kind == route.TLSRoute || kind == route.TCPRoute
			if hasOnlyOneRule && slices.ContainsFunc(c.Request.Paths, func(p Path) bool { return p.Path != "" }) {
				continue
			}
			c.Name = string(kind) + ": " + c.Name
			c.Refusal = rename.Replace(c.Refusal)
			c.Request = convert(c.Request, kind)
			if c.Stored != nil {
				c.Stored = new(convert(*c.Stored, kind))
			}
			converted = append(converted, c)
		}
	}
	return converted
}

func featureLimits() []Case {
	full := limits()[0]
	bridged := Case{Name: "at every limit, with a bridge for each slot", Services: full.Services, Request: full.Request.clone()}
	bridged.Request.Set["strategy"] = "round-robin"
	for _, path := range bridged.Request.Paths {
		bridged.Want = append(bridged.Want, BridgeName("web", path.Host, path.Path))
	}

	var lowest []string
	for _, service := range full.Services[:16] {
		lowest = append(lowest, service.Name+":5")
	}
	rules := Case{Name: "16 rules, each with its own 16 weights and the lowest 16 of 100 Services", Services: full.Services, Warns: true}
	rules.Request.Set = map[string]string{"strategy": "weighted"}
	for i := range 16 {
		rules.Request.Set[fmt.Sprint("match-labels-rule-", i)] = fmt.Sprint("app=web,!k", i)
		rules.Request.Set[fmt.Sprint("weights-rule-", i)] = strings.Repeat(fmt.Sprintf("track in (a%d,b):1,", i), 15) + "track=stable:80"
		rules.Request.Rules = append(rules.Request.Rules, Rule{Path: fmt.Sprint("/", i)})
		rules.Want = append(rules.Want, strings.Join(lowest, ","))
	}

	spread := Case{Name: "one namespace too many", Request: full.Request.clone(), Refusal: "33 namespace annotations, and the limit is 32"}
	for i := range 33 {
		spread.Request.Set[fmt.Sprint("namespace-path-", i)] = fmt.Sprint("team-", i)
	}
	crowd := safetyLimits()[1]
	crowd.Name = "behind a bridge, readiness allows any number"
	crowd.Want = []string{BridgeName("web", "", "/")}
	crowd.Request.Set["strategy"] = "round-robin"
	return []Case{bridged, rules, spread, crowd}
}

// BridgeName is the documented formula, for a path.
func BridgeName(ingress, host, path string) string {
	return fmt.Sprintf("bridge-%x", sha256.Sum256([]byte(ingress+" "+host+" "+path)))[:27]
}

func limits() []Case {
	var services []Service
	for i := range 100 {
		services = append(services, Service{Name: fmt.Sprintf("web-%03d", i), Labels: "app=web,tier=front,track=stable"})
	}
	services[60].Born = 1
	// Each selector differs, and is padded to its size with terms that hold.
	route := func(slots, selectors, size int, padding string) (route Route, want []string) {
		route.Set = map[string]string{"strategy": "newest"}
		for i := range selectors {
			text := fmt.Sprintf("app=web,tier in (front,t%d)", i)
			for n := 0; len(text)+len(padding)+3 < size; n++ {
				text += strings.ReplaceAll(padding, "#", strconv.Itoa(n))
			}
			key := "match-labels"
			if i > 0 {
				key += fmt.Sprintf("-path-%d", i)
			}
			route.Set[key] = text + strings.Repeat(" ", size-len(text))
		}
		for i := range slots {
			route.Paths = append(route.Paths, Path{Host: fmt.Sprintf("h%d.example.com", i/16), Path: fmt.Sprintf("/p%d", i)})
			want = append(want, "web-060")
		}
		return route, want
	}
	const longTerm = ",example.com/a-rather-long-label-key-#!=some-value"
	const shortTerm = ",!k#"
	admitted := func(name, padding string) Case {
		request, want := route(256, 32, 1024, padding)
		return Case{Name: name, Services: services, Request: request, Want: want}
	}
	refused := func(name string, slots, selectors, size int, refusal string) Case {
		request, _ := route(slots, selectors, size, longTerm)
		return Case{Name: name, Services: services[:1], Request: request, Refusal: refusal}
	}
	shifted := admitted("at the limits, every slot keeps its stored name when a path is removed", longTerm)
	shifted.Services = nil
	shifted.Request.Set["on-no-match"] = "wait"
	shifted.Stored = new(shifted.Request.clone())
	for i := range shifted.Stored.Paths {
		shifted.Stored.Paths[i].To = "web-060"
	}
	// The paths before it have numbered annotations, which would have to move along.
	shifted.Request.Paths = slices.Delete(shifted.Request.Paths, 32, 33)
	shifted.Want = shifted.Want[1:]
	return []Case{
		admitted("at every limit, with 100 matching Services", longTerm),
		admitted("at every limit, with as many terms as fit", shortTerm),
		admitted("at every limit, with one term repeated", ",track=stable"),
		shifted,
		refused("one slot too many", 257, 1, 64, "257 slots, and the limit is 256"),
		refused("one selector too many", 40, 33, 64, "33 selector annotations, and the limit is 32"),
		refused("one byte too many", 1, 1, 1025, "the limit is 1024"),
	}
}

func safetyLimits() []Case {
	services := make([]Service, 17)
	for i := range services {
		services[i] = Service{Name: fmt.Sprintf("web-%02d", i), Labels: "app=web", Endpoints: "n"}
	}
	lastReady := slices.Clone(services)
	lastReady[16].Endpoints = "r"
	services[15].Endpoints = "r"
	ready := Route{Set: map[string]string{"match-labels": "app=web", "strategy": "first", "match-endpoints": "ready"}}
	lined := func(lines, slots int, padding string) (route Route, want []string) {
		route = ready.clone()
		delete(route.Set, "match-labels")
		for i := range slots {
			route.Paths = append(route.Paths, Path{Host: fmt.Sprintf("h%d.example.com", i/lines), Path: fmt.Sprint("/", i%lines)})
			want = append(want, "web-15")
		}
		for i := range lines {
			route.Set["match-by-path"] += fmt.Sprintf("/%d: app=web,!k%[1]d%s\n", i, padding)
		}
		return route, want
	}
	full, want := lined(32, 256, strings.Repeat(",!example.com/a-label-key", 9))
	moved := Case{
		Name:     "every one of 256 slots may move while lines follow them",
		Services: services[:16],
		Request:  full.clone(),
		Stored:   &full,
		Want:     want,
	}
	slices.Reverse(moved.Request.Paths)
	tooMany, _ := lined(33, 33, "")
	tooLong, _ := lined(9, 9, strings.Repeat(" ", 910))
	longLine, _ := lined(1, 1, strings.Repeat(",a", 510))
	cases := []Case{
		{Name: "readiness is checked for 16 candidates", Services: services[:16], Request: ready, Want: []string{"web-15"}},
		{Name: "of 17, the first 16 are read", Services: services, Request: ready.clone(), Want: []string{"web-15"}},
		{Name: "and one that was not read counts as not ready", Services: lastReady, Request: ready.clone(), Want: []string{"web-00"}},
		moved,
		{Name: "one line too many", Request: tooMany, Refusal: "33 selector annotations and lines, and the limit is 32"},
		{Name: "too many bytes of lines", Request: tooLong, Refusal: "and the limit is 8192"},
		{Name: "too many bytes in a line", Request: longLine, Refusal: "has a selector of 1031 bytes"},
	}
	for i := range cases {
		cases[i].OnlyCEL = true
	}
	return cases
}
