# Cases for the policies with bridges. Every route is named web.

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
- {name: a bridge that has lost its owner is taken back, services: [{name: a, labels: app=web}, {name: *bridge, labels: myorg.io/bridge=true}], request: {set: *robin}, want: [*bridge]}
- {name: but not another Ingress's, services: [{name: a, labels: app=web}, {name: *bridge, labels: myorg.io/bridge=true, owner: shop}], request: {set: *robin}, refusal: has that name}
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

# Readiness and pins
- {name: a bridge is named whatever is ready, services: *three, request: {set: {<<: *robin, match-endpoints: ready}}, want: [*bridge]}
- {name: a pin takes a slot off its bridge, services: *three, stored: *bridged, request: {set: {<<: *robin, match-pin: b}}, want: [b]}
- {name: and needs no consent, request: {set: {<<: *other, match-pin: near}}, want: [near]}
