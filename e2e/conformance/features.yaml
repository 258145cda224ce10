# Cases for the policies with bridges and HTTPRoutes. Every route is named web.

# Bridges
- name: round-robin names a bridge
  services: &three [{name: a, labels: app=web}, {name: b, labels: app=web}, {name: c, labels: app=web}]
  request: {set: &robin {match-labels: app=web, strategy: Round-Robin}}
  want: [&bridge bridge-d32e7fd698c7ba4f9a67]
- {name: one candidate is bridged too, services: [{name: a, labels: app=web}], request: {set: *robin}, want: [*bridge]}
- name: each place has a bridge of its own
  services: *three
  request: {set: *robin, paths: [{}, {host: a.test, path: /a}], default: {}}
  want: [*bridge, bridge-2d8674d5a059e5cc2609, bridge-24ae99ef7f1a504d1d63]
- name: other slots name their Service
  services: *three
  request: {set: {match-labels: app=web, strategy: first, strategy-path-0: round-robin}, paths: [{}, {path: /a}]}
  want: [*bridge, a]
- {name: a bridge needs a candidate, request: {set: *robin}, refusal: matches no Service}
- {name: waiting names no bridge yet, request: {set: {<<: *robin, on-no-match: wait}}, want: [placeholder]}
- {name: the bridge's name outlives its targets, stored: &bridged {set: *robin, paths: [{to: *bridge}]}, request: {set: *robin}, want: [*bridge]}
- {name: leaving round-robin names the Service, services: *three, stored: *bridged, request: {set: {match-labels: app=web, strategy: first}}, want: [a]}
- {name: generateName is refused, services: *three, request: {set: *robin, generated: true}, refusal: in place of generateName}
- {name: generateName is fine without a bridge, services: *three, request: {set: {match-labels: app=web, strategy: first}, generated: true}, want: [a]}
- {name: twins share a bridge, services: *three, request: {set: *robin, paths: [{}, {type: Exact}]}, want: [*bridge, *bridge]}
- name: twins that differ cannot
  services: *three
  request: {set: {<<: *robin, match-name-path-1: b}, paths: [{}, {type: Exact}]}
  refusal: "path-1: it has the host and path of path-0"
- {name: headless Services cannot be bridged, services: [&headless {name: h, labels: app=web, headless: true}], request: {set: *robin}, refusal: only headless Services}
- {name: a headless Service can be named, services: [*headless], request: {set: {match-labels: app=web}}, want: [h]}
- {name: one external name can be bridged, services: [&external {name: x, labels: app=web, external: true}], request: {set: *robin}, want: [*bridge]}
- {name: but not by a port name that has no number, services: [*external], request: {set: *robin, paths: [{port: http}]}, refusal: exposes port http}
- {name: two cannot, services: [*external, {name: z, labels: app=web, external: true}], request: {set: *robin}, refusal: matches 2 ExternalName Services}
- name: a foreign Service with the bridge's name is refused
  services: &squatted [{name: a, labels: app=web}, {name: *bridge, labels: ""}]
  request: {set: *robin}
  refusal: needs the bridge bridge-d32e7fd698c7ba4f9a67, and another Service has that name
- {name: and is not routed to once stored, services: *squatted, stored: *bridged, request: *bridged, want: [bridge-d32e7fd698c7ba4f9a67-taken]}
- {name: nor under wait, services: *squatted, request: {set: {<<: *robin, on-no-match: wait}, paths: [{to: *bridge}]}, want: [bridge-d32e7fd698c7ba4f9a67-taken]}
- {name: the label alone makes no bridge, services: [{name: a, labels: app=web}, {name: *bridge, labels: myorg.io/bridge=true}], request: {set: *robin}, refusal: has that name}
- {name: nor does another Ingress's, services: [{name: a, labels: app=web}, {name: *bridge, labels: myorg.io/bridge=true, owner: shop}], request: {set: *robin}, refusal: has that name}
- {name: its own bridge is no obstacle, services: [{name: a, labels: app=web}, {name: *bridge, labels: myorg.io/bridge=true, owner: web}], request: {set: *robin}, want: [*bridge]}
- {name: an Ingress has no weights, services: *three, request: {set: {match-labels: app=web, weights: "a:1"}}, refusal: use an HTTPRoute}

# Other namespaces
- name: another namespace is reached through a bridge
  consent: "team-b,\n  OWN "
  services: &there [{name: far, labels: app=web, other: true}, {name: near, labels: app=web}]
  request: {set: &other {match-labels: app=web, namespace: " OTHER\n"}}
  want: [*bridge]
- {name: a star consents to all, consent: "*", services: *there, request: {set: *other}, want: [*bridge]}
- {name: no annotation is no consent, services: *there, request: {set: *other}, refusal: &refused "in namespace OTHER has no consent: ask for OWN to be listed"}
- {name: nor is a longer name, consent: OWN-x, services: *there, request: {set: *other}, refusal: *refused}
- {name: nor a pattern, consent: "case-*", services: *there, request: {set: *other}, refusal: *refused}
- {name: the message is the same without a Service, consent: team-b, request: {set: *other}, refusal: *refused}
- {name: and without the namespace, request: {set: *other}, refusal: *refused}
- {name: with consent a miss is told, consent: OWN, services: [{name: near, labels: app=web}], request: {set: *other}, refusal: in namespace OTHER matches no Service}
- {name: the own namespace needs no bridge, services: *there, request: {set: {match-labels: app=web, namespace: OWN}}, want: [near]}
- {name: a namespace is a name and no path, request: {set: {match-labels: app=web, namespace: "../kube-system"}}, refusal: is not a namespace name}

# HTTPRoute
- {name: a rule gets its Service, services: *there, request: {set: &web {match-labels: app=web}, rules: [{}]}, want: [near]}
- {name: a rule warns about several, services: *three, request: {set: *web, rules: [{}]}, want: [a], warns: true}
- {name: a rule with no match is refused, request: {set: *web, rules: [{}]}, refusal: 'rule-0: selector "app=web"'}
- name: every strategy works on a rule
  services: [{name: a, labels: app=web, born: 1}, {name: b, labels: app=web, born: 2}, {name: c, labels: app=web}, {name: d, labels: app=web, born: 1}]
  stored: {set: {}, rules: [{path: /3, to: d}]}
  request:
    set: {<<: *web, strategy-rule-0: first, strategy-rule-1: newest, strategy-rule-2: oldest, strategy-rule-3: sticky, strategy-rule-4: unique, match-name-rule-4: b, strategy-rule-5: round-robin}
    rules: [{}, {path: /1}, {path: /2}, {path: /3}, {path: /4}, {path: /5}]
  want: [a, b, c, d, b, "a,b,c,d"]
- {name: redirects and other kinds are numbered and left, services: *there, request: {set: {match-labels-rule-2: app=web}, rules: [{bare: true}, {resource: true}, {}]}, want: ["", placeholder, near]}
- {name: a suffix cannot name them, request: {set: {match-labels-rule-0: app=web}, rules: [{bare: true}]}, refusal: rule-0 is not a slot}
- {name: a rule is not a path, request: {set: {match-labels-path-0: app=web}, rules: [{}]}, refusal: path-0 is not a slot}
- name: the first reference gives the port and the filters
  services: [{name: a, labels: app=web, ports: [":8080"]}, {name: b, labels: app=web, ports: [":8080"]}, {name: c, labels: app=web}]
  request: {set: *robin, rules: [{to: "a,b", port: 8080, filter: true}]}
  want: ["a,b"]
- {name: a lone reference keeps its weight, services: *there, request: {set: *web, rules: [{to: "x:7"}, {to: "x:0,z:9"}]}, want: ["near:7", near]}
- {name: a rule takes headless and external Services, services: [*headless, *external], request: {set: *robin, rules: [{}]}, want: ["h,x"]}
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
- {name: a rule names another namespace directly, consent: OWN, services: *there, request: {set: *other, rules: [{}]}, want: [OTHER/far]}
- {name: and needs consent too, services: *there, request: {set: *other, rules: [{to: OTHER/far}]}, refusal: *refused}
- {name: a written namespace is not followed, consent: OWN, services: *there, request: {set: *web, rules: [{to: OTHER/near}]}, want: [near]}
- name: with no match, references that are as stored stay whole
  stored: &mixed {set: *robin, rules: [{to: "a,b", port: 8080, filter: true}]}
  request: *mixed
  want: ["a,b"]
- name: stored references follow their matches when rules move
  stored: {set: *robin, rules: [{method: GET, to: "a:3,b"}, {method: POST, to: OTHER/c}]}
  request: {set: *robin, rules: [{method: POST, port: 8080}, {method: GET, filter: true}]}
  want: [OTHER/c, "a:3,b"]
