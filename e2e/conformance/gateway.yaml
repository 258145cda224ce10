# Cases for Gateway routes. A route with rules is an HTTPRoute unless it has a kind.

# Rules
- {name: a rule gets its Service, services: &there [{name: far, labels: app=web, other: true}, {name: near, labels: app=web}], request: {set: &web {match-labels: app=web}, rules: [{}]}, want: [near]}
- {name: a rule warns about several, services: &three [{name: a, labels: app=web}, {name: b, labels: app=web}, {name: c, labels: app=web}], request: {set: *web, rules: [{}]}, want: [a], warns: true}
- {name: a rule with no match is refused, request: {set: *web, rules: [{}]}, refusal: 'rule-0: selector "app=web"'}
- name: every strategy works on a rule
  services: [{name: a, labels: app=web, born: 1}, {name: b, labels: app=web, born: 2}, {name: c, labels: app=web}, {name: d, labels: app=web, born: 1}]
  stored: {set: {}, rules: [{path: /3, to: d}]}
  request:
    set: {<<: *web, strategy-rule-0: first, strategy-rule-1: newest, strategy-rule-2: oldest, strategy-rule-3: sticky, strategy-rule-4: unique, match-name-rule-4: b, strategy-rule-5: round-robin}
    rules: [{}, {path: /1}, {path: /2}, {path: /3}, {path: /4}, {path: /5}]
  want: [a, b, c, d, b, "a,b,c,d"]
- {name: redirects and other kinds are numbered and left, services: *there, request: {set: {match-labels-rule-2: app=web}, rules: [{bare: true}, {resource: true}, {}]}, want: ["", placeholder, near]}
- {name: the group core is that of Services, services: *there, request: {set: *web, rules: [{core: true}]}, want: [near]}
- {name: a reference keeps the namespace that it spells out, services: *there, request: {set: *web, rules: [{to: OWN/placeholder}]}, want: [near]}
- {name: a suffix cannot name them, request: {set: {match-labels-rule-0: app=web}, rules: [{bare: true}]}, refusal: rule-0 is not a slot}
- {name: a rule is not a path, request: {set: {match-labels-path-0: app=web}, rules: [{}]}, refusal: path-0 is not a slot}
- name: the first reference gives the port and the filters
  services: [{name: a, labels: app=web, ports: [":8080"]}, {name: b, labels: app=web, ports: [":8080"]}, {name: c, labels: app=web}]
  request: {set: &robin {match-labels: app=web, strategy: Round-Robin}, rules: [{port: 8080, filter: true}]}
  want: ["a,b"]
- {name: only the first name is rewritten, services: *there, request: {set: *web, rules: [{to: "x:7"}, {to: "placeholder:0,legacy:100"}]}, want: ["near:7", "near:0,legacy:100"]}
- {name: a rule takes headless and external Services, services: [{name: h, labels: app=web, headless: true}, {name: x, labels: app=web, external: true}], request: {set: *robin, rules: [{}]}, want: ["h,x"]}
- name: weights go to the first entry that holds, and the rest is left out
  services: &tracks [{name: canary, labels: "app=web,track=canary,new=1"}, {name: old, labels: app=web}, {name: s1, labels: "app=web,track=stable"}, {name: s2, labels: "app=web,track=stable"}]
  request: {set: {<<: &weighted {match-labels: app=web, strategy: weighted}, weights: "track in (stable, lts) : 90,\n track=canary:10, new:5,"}, rules: [{}]}
  want: ["canary:10,s1:45,s2:45"]
- {name: uneven shares are scaled, services: *tracks, request: {set: {<<: *weighted, weights: "track=stable:1,!track:0,new:1000"}, rules: [{}]}, want: ["canary:1000000,old:0,s1:500,s2:500"]}
- {name: no weight above zero is no match, services: *tracks, request: {set: {<<: *weighted, weights: "track=lts:1,new:0"}, rules: [{}]}, refusal: has a weight above 0}
- {name: weighted needs weights, services: *tracks, request: {set: *weighted, rules: [{}]}, refusal: "rule-0: strategy weighted needs"}
- {name: a weight is a number up to 1000, request: {set: {<<: *weighted, weights: "track=stable:1001"}, rules: [{}]}, refusal: is not a list of weights}
- {name: and not a percentage, request: {set: {<<: *weighted, weights: "track=stable:90%"}, rules: [{}]}, refusal: is not a list of weights}
- {name: each entry has one, request: {set: {<<: *weighted, weights: "app=web, track=stable:90"}, rules: [{}]}, refusal: is not a list of weights}
- {name: a rule names another namespace directly, consent: OWN, services: *there, request: {set: &other {match-labels: app=web, namespace: " OTHER\n"}, rules: [{}]}, want: [OTHER/far]}
- {name: and needs consent too, services: *there, request: {set: *other, rules: [{to: OTHER/far}]}, refusal: "in namespace OTHER has no consent: ask for OWN to be listed"}
- {name: a written namespace is not dropped, consent: OWN, services: *there, request: {set: *web, rules: [{to: OTHER/near}]}, refusal: "name that in myorg.io/backend-namespace"}
- name: with no match, references that are as stored stay whole
  stored: &mixed {set: *robin, rules: [{to: "a,b", port: 8080, filter: true}]}
  request: *mixed
  want: ["a,b"]
- name: stored references follow their matches when rules move
  stored: {set: *robin, rules: [{method: GET, to: "a:3,b"}, {method: POST, to: OTHER/c}]}
  request: {set: *robin, rules: [{method: POST, port: 8080}, {method: GET, filter: true}]}
  want: [OTHER/c, "a:3,b"]

# Nothing is dropped
- {name: nor is a third namespace, consent: OWN, services: *there, request: {set: *other, rules: [{to: elsewhere/x}]}, refusal: the first reference is into another namespace}
- {name: a stored namespace goes with its annotation, services: *there, stored: {set: *other, rules: [&far {to: OTHER/far}]}, request: {set: *web, rules: [*far]}, want: [near]}
- {name: later references keep their namespace and port, services: [{name: a, labels: app=web, ports: [":8080"]}], request: {set: *web, rules: [{to: "x,elsewhere/z:3", port: 8080, filter: true}]}, want: ["a,elsewhere/z:3"]}
- {name: references with their own filters cannot be weighted, services: *tracks, request: {set: {<<: *weighted, weights: "track:1"}, rules: [{to: "s,c", filter: true}]}, refusal: "the references differ in kind, port or filters, and strategy weighted"}
- {name: nor can ports be spread, services: *three, request: {set: *robin, rules: [{to: "a,b", port: 8080}]}, refusal: "write one reference"}
- name: nor by a change of strategy
  services: *three
  stored: {set: *web, rules: [&filtered {to: "a,legacy", filter: true}]}
  request: {set: *robin, rules: [*filtered]}
  refusal: the references differ
- {name: a spread list shrinks with its strategy, services: *three, stored: {set: *robin, rules: [&abc {to: "a:5,b,c"}]}, request: {set: &first {<<: *web, strategy: first}, rules: [*abc]}, want: [a]}
- {name: also while it waits, stored: {set: *robin, rules: [*abc]}, request: {set: {<<: *first, on-no-match: wait}, rules: [*abc]}, want: [a]}
- {name: but not a list that was written anew, services: *three, stored: {set: *robin, rules: [*abc]}, request: {set: *first, rules: [{to: "x:0,legacy"}]}, want: ["a:0,legacy"]}
- {name: with no match only the first name is kept, stored: {set: *web, rules: [{to: "gone:5,old"}]}, request: {set: *web, rules: [{to: "placeholder:7,new"}]}, want: ["gone:7,new"]}

# Readiness, lines and pins
- name: a spread leaves out what is not ready
  services: &halfReady [{name: a, labels: "app=web,track=stable", endpoints: "n"}, {name: b, labels: "app=web,track=stable", endpoints: r}, {name: c, labels: "app=web,track=canary", endpoints: r}]
  request: {set: {<<: *web, match-endpoints: ready, strategy-rule-0: round-robin, strategy-rule-1: weighted, weights: "track=stable:90,track=canary:10"}, rules: [{}, {path: /w}]}
  want: ["b,c", "b:90,c:10"]
- {name: ready Services without weight are no choice, services: *halfReady, request: {set: {<<: *weighted, match-endpoints: ready, match-labels: "app=web,track=stable", weights: "track:0"}, rules: [{}]}, refusal: has a weight above 0}
- name: with none ready, a spread stays on what it has
  services: *three
  stored: &spread {set: {<<: *robin, match-endpoints: ready}, rules: [{to: "b,c,gone"}]}
  request: *spread
  want: ["b,c"]
- {name: readiness is read in the other namespace, consent: OWN, services: [{name: a, labels: app=web, other: true}, {name: a, labels: app=web, endpoints: r}, {name: b, labels: app=web, other: true, endpoints: r}], request: {set: {<<: *other, match-endpoints: ready, strategy: first}, rules: [{}]}, want: [OTHER/b]}
- name: lines follow named rules
  services: &apps [{name: api, labels: app=api}, {name: web, labels: app=web}]
  stored: {set: &named {<<: *web, match-by-rule: "api: app=api\nstatic: -\n"}, rules: [{name: api, path: /api}, {name: static, path: /s}]}
  request: {set: *named, rules: [{}, {name: static, path: /s, to: files}, {name: api, path: /api}]}
  want: [web, files, api]
- {name: a line needs its rule, request: {set: {match-by-rule: "api: app=api"}, rules: [{}]}, refusal: 'the line "api" names no rule'}
- {name: paths are for Ingresses, request: {set: {match-by-path: "/: app=web"}, rules: [{}]}, refusal: use backend-match-by-rule}
- name: a rule that moves must take its annotations along
  services: *apps
  stored: {set: &numbered {<<: *web, match-labels-rule-0: app=api}, rules: [{name: api, path: /api}]}
  request: {set: *numbered, rules: [{}, {name: api, path: /api}]}
  refusal: 'the rule "api" moves from rule-0 to rule-1'
- {name: a pin changes only the first name, request: {set: {<<: *web, match-pin: x}, rules: [{to: "a:7,legacy"}]}, want: ["x:7,legacy"]}
- {name: a pin cuts a spread to one reference, stored: {set: *robin, rules: [&drained {to: "a:0,b"}]}, request: {set: {<<: *robin, match-pin: a}, rules: [*drained]}, want: [a]}
- {name: a pin is in the route's own namespace, request: {set: {<<: *other, match-pin: near}, rules: [*far]}, want: [near]}

# The other kinds
- {name: a GRPCRoute keeps its filter, services: *three, request: {kind: GRPCRoute, set: *robin, rules: [{method: Get, filter: true}]}, want: ["a,b,c"]}
- {name: a TLSRoute is weighted, services: *tracks, request: {kind: TLSRoute, set: {<<: *weighted, weights: "track=stable:90,track=canary:10"}, rules: [{}]}, want: ["canary:10,s1:45,s2:45"]}
- {name: a TCPRoute takes the ready Service, services: *halfReady, request: {kind: TCPRoute, set: {<<: *first, match-endpoints: ready}, rules: [{to: "x:0,legacy"}]}, want: ["b:0,legacy"]}
- {name: and no UDP port, services: [{name: a, labels: app=web, ports: [":80/UDP"]}], request: {kind: TCPRoute, set: *web, rules: [{}]}, refusal: exposes port 80}
- {name: a TLSRoute keeps its stored name when its rule is named, stored: {kind: TLSRoute, set: *web, rules: [{to: gone}]}, request: {kind: TLSRoute, set: *web, rules: [{name: api}]}, want: [gone]}
- name: rules without matches are followed by name
  stored: {kind: GRPCRoute, set: &waiting {<<: *web, on-no-match: wait}, rules: [{name: a, to: old-a}, {name: b, to: old-b}]}
  request: {kind: GRPCRoute, set: *waiting, rules: [{name: new}, {name: b}, {name: a}]}
  want: [placeholder, old-b, old-a]
- name: then by position
  stored: {kind: GRPCRoute, set: *waiting, rules: [{to: old-a}, {to: old-b}]}
  request: {kind: GRPCRoute, set: *waiting, rules: [{}, {name: b}, {}]}
  want: [old-a, old-b, placeholder]
