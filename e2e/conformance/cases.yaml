# The short forms and their defaults are those of case.go.

# Selectors
- name: equality chooses the Service with the label
  services: &two [{name: api, labels: "app=api,tier=back"}, {name: web, labels: "app=web,tier=front"}]
  request: {set: {match-labels: app=web}}
  want: [web]
- {name: double equals, services: *two, request: {set: {match-labels: app==web}}, want: [web]}
- {name: not equals, services: *two, request: {set: {match-labels: "app!=api"}}, want: [web]}
- {name: in, services: *two, request: {set: {match-labels: "app in (db, web)"}}, want: [web]}
- {name: notin, services: *two, request: {set: {match-labels: "app notin(api,db)"}}, want: [web]}
- name: a key alone needs the label
  services: &marked [{name: a, labels: app=web}, {name: b, labels: "app=web,canary="}]
  request: {set: {match-labels: "app=web,canary"}}
  want: [b]
- {name: a negated key forbids the label, services: *marked, request: {set: {match-labels: "! canary"}}, want: [a]}
- {name: an empty value matches an empty label, services: *marked, request: {set: {match-labels: "canary="}}, want: [b]}
- {name: a set may hold the empty value, services: *marked, request: {set: {match-labels: "canary in (x,,z)"}}, want: [b]}
- {name: a set may end in commas, services: *marked, request: {set: {match-labels: "canary in (x, , ,)"}}, want: [b]}
- name: a solver's Service is never chosen
  services: [{name: cm-acme-http-solver-x, labels: ""}, {name: web, labels: ""}]
  request: {set: {match-labels: "!canary"}}
  want: [web]
- {name: not equals holds where the label is absent, services: *marked, request: {set: {match-labels: "canary!="}}, want: [a]}
- name: a negated term matches a Service with no labels
  services: [{name: bare, labels: ""}]
  request: {set: {match-labels: "!app"}}
  want: [bare]
- name: keywords can be keys and values
  services: [{name: a, labels: in=other}, {name: b, labels: in=notin}]
  request: {set: {match-labels: "in in (notin)"}}
  want: [b]
- name: a block scalar with a domain and a trailing comma
  services: [{name: a1f, labels: "cluster.x-k8s.io/cluster-name=docs-prod,cluster.x-k8s.io/tenant-service-name=relay"}]
  request:
    set:
      match-labels: |
        cluster.x-k8s.io/cluster-name = docs-prod,
        cluster.x-k8s.io/tenant-service-name=relay,
  want: [a1f]
- {name: empty terms change nothing, services: *two, request: {set: {match-labels: ", ,app=web,,\ttier=front,\r\n"}}, want: [web]}
- {name: a repeated key must hold twice, services: *two, request: {set: {match-labels: "app=web,app=api"}}, refusal: matches no Service}
- {name: a repeated term is harmless, services: *two, request: {set: {match-labels: "app=web,app=web,app in (web)"}}, want: [web]}
- {name: values keep their letter case, services: *two, request: {set: {match-labels: app=Web}}, refusal: matches no Service}
- {name: a dash leaves the backend as written, services: *two, request: {set: {match-labels: " - "}}, want: [placeholder]}

# Invalid selectors
- {name: an empty selector, services: *two, request: {set: {match-labels: ""}}, refusal: is blank, classicRefusal: &spell not a label selector}
- {name: only commas, services: *two, request: {set: {match-labels: " ,\n, "}}, refusal: is blank, classicRefusal: *spell}
- {name: an empty set, services: *two, request: {set: {match-labels: "app notin ( )"}}, refusal: has an empty set, classicRefusal: *spell}
- {name: a comparison, services: *two, request: {set: {match-labels: "version>2"}}, refusal: "version in (2, 3)", classicRefusal: *spell}
- {name: YAML spelling, services: *two, request: {set: {match-labels: "app: web"}}, refusal: app=web}
- {name: JSON, services: *two, request: {set: {match-labels: '{"app":"web"}'}}, refusal: app=web}
- {name: a newline does not separate terms, services: *two, request: {set: {match-labels: "app=web\ntier=front"}}, refusal: with commas between them}
- {name: a no-break space, services: *two, request: {set: {match-labels: "app=web\u00a0"}}, refusal: plain ASCII}
- name: a value of 64 characters
  request: {set: {match-labels: app=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}
  refusal: *spell
- {name: a Kyverno variable, services: *two, request: {set: {match-labels: "app={{ request.namespace }}"}}, refusal: *spell}
- {name: a variable that names itself, services: *two, request: {set: {match-labels: "{{ request.object.metadata.annotations }}"}}, refusal: *spell}
- {name: a Kyverno reference, services: *two, request: {set: {match-labels: "app=$(./../x)"}}, refusal: *spell}
- {name: a second query parameter, services: *two, request: {set: {match-labels: "app=web&limit=1"}}, refusal: *spell}
- {name: a URL fragment, services: *two, request: {set: {match-labels: "app=web#x"}}, refusal: *spell}
- {name: percent encoding, services: *two, request: {set: {match-labels: "app%3Dweb%s"}}, refusal: *spell}
- {name: quotes, services: *two, request: {set: {match-labels: "app='web\"`"}}, refusal: *spell}
- {name: a control character, services: *two, request: {set: {match-labels: "app=web\e[2J"}}, refusal: plain ASCII}
- {name: a form feed is not white space, services: *two, request: {set: {match-labels: "app=web\f"}}, refusal: plain ASCII}
- {name: a variable in a name, services: *two, request: {set: {match-labels: app=web, match-name: "{{ a }}"}}, refusal: not a Service name}
- {name: a variable in a strategy, services: *two, request: {set: {match-labels: app=web, strategy: "{{ a }}"}}, refusal: not a strategy}
- name: variables in other places are only text
  services: *two
  request:
    set: {match-labels: app=web, of-someone-else: "{{ request.nothing }} $(./x) `"}
    paths: [{path: "/{{ request.nothing }}'`@rule", type: ImplementationSpecific}]
  want: [web]

# Keys
- {name: a misspelt key, services: *two, request: {set: {match-label: app=web}}, refusal: "backend-match-label: unknown annotation"}
- {name: a leading zero, services: *two, request: {set: {match-labels-path-00: app=web}}, refusal: unknown annotation}
- {name: other unknown keys are not ours, services: *two, request: {set: {match-labels: app=web, protocol: HTTPS, strategy-path-01: x}}, want: [web]}
- {name: an Ingress without a match key is not annotated, services: *two, request: {set: {strategy: nonsense}}, want: [placeholder]}
- {name: a name without a selector, services: *two, request: {set: {match-name: web}}, refusal: no slot to rewrite}
- {name: an overridden value must be valid too, services: *two, request: {set: {match-labels: "a b", match-labels-path-0: app=web}}, refusal: *spell}

# Slots
- name: an annotation governs every slot, across rules
  services: *two
  request: {set: {match-labels: app=web}, paths: [{host: a.test}, {host: b.test, bare: true}, {host: c.test}, {host: c.test, path: /x}], default: {}}
  want: [web, web, web, web]
- name: a suffix overrides for one slot
  services: *two
  request:
    set: {match-labels: app=web, match-labels-path-1: app=api, match-labels-path-2: "-", match-labels-default: tier=back}
    paths: [{host: a.test}, {host: b.test}, {host: b.test, path: /x, to: fixed}]
    default: {}
  want: [web, api, fixed, api]
- name: a slot with no selector is left alone
  services: *two
  request: {set: {match-labels-path-1: app=api}, paths: [{to: fixed}, {path: /api}]}
  want: [fixed, api]
- {name: only a default backend, services: *two, request: {set: {match-labels: app=web}, default: {}}, want: [web]}
- name: a solver path is neither numbered nor touched
  services: *two
  stored: {set: &split {match-labels: app=web, match-labels-path-1: app=api}, paths: [{to: web}, {path: /api, to: api}]}
  request: {set: *split, paths: [&solver {path: /.well-known/acme-challenge/x, to: cm-acme-http-solver-x, port: "8089"}, {}, {path: /api}]}
  want: [cm-acme-http-solver-x, web, api]
- name: resource and action backends are numbered and kept
  services: *two
  request:
    set: {match-labels: app=web, match-labels-path-2: app=api}
    paths: [{resource: true, to: assets}, {path: /r, to: redirect, port: use-annotation}, {path: /api}, {path: /web}]
  want: ["resource:assets", redirect, api, web]
- {name: a suffix past the last path, services: *two, request: {set: {match-labels-path-1: app=web}}, refusal: path-1 is not a slot}
- {name: a suffix for a missing default, services: *two, request: {set: {match-labels: app=web, strategy-default: first}}, refusal: default is not a slot}
- {name: a suffix of an HTTPRoute, services: *two, request: {set: {match-labels-rule-0: app=web}}, refusal: rule-0 is not a slot}
- name: a suffix that names a resource backend
  request: {set: {match-labels-path-0: app=web}, paths: [{resource: true}, {path: /x}]}
  refusal: path-0 is not a slot
- {name: nothing to rewrite, request: {set: {match-labels: app=web}, paths: [{resource: true}, *solver]}, refusal: no slot to rewrite}

# Candidates
- name: a name pattern narrows the matches
  services: &three [{name: web-a, labels: app=web, born: 1}, {name: web-b, labels: app=web, born: 2}, {name: web-c, labels: app=web}]
  request: {set: {match-labels: app=web, match-name: " *-b "}}
  want: [web-b]
- {name: a name must match whole, services: *three, request: {set: {match-labels: app=web, match-name: web}}, refusal: is named web and exposes port 80}
- {name: a question mark is no wildcard, services: *three, request: {set: {match-labels: app=web, match-name: "web-?"}}, refusal: not a Service name}
- name: each slot needs its own port
  services: &ports [{name: a, labels: app=web, ports: ["80:8080"]}, {name: b, labels: app=web, ports: ["grpc:9000", "web:80"]}]
  request: {set: {match-labels: app=web}, paths: [{}, {path: /a, port: "8080"}, {path: /b, port: grpc}]}
  want: [b, a, b]
- {name: no Service has the port, services: *ports, request: {set: {match-labels: app=web}, paths: [{port: https}]}, refusal: exposes port https}
- name: an ExternalName Service without ports exposes any
  services: [{name: a, labels: consul=true, external: true, ports: ["db:5432"]}, {name: b, labels: consul=true, external: true}]
  request: {set: {match-labels: consul=true}, paths: [{}, {path: /x, port: web}]}
  want: [b, b]
- name: a Service that is being deleted, and a bridge, are passed over
  services: [{name: a, labels: app=web, deleting: true}, {name: b, labels: "app=web,myorg.io/bridge=true"}, {name: c, labels: app=web}]
  request: {set: {match-labels: app=web}}
  want: [c]

# Strategies
- {name: several matches draw a warning, services: *three, request: {set: {match-labels: app=web}}, want: [web-a], warns: true}
- {name: first, services: *three, request: {set: {match-labels: app=web, strategy: first}}, want: [web-a]}
- {name: newest in any letter case, services: *three, request: {set: {match-labels: app=web, strategy: " NeWest\n"}}, want: [web-b]}
- {name: oldest, services: *three, request: {set: {match-labels: app=web, strategy: oldest}}, want: [web-c]}
- name: ties go to the lowest name
  services: [{name: a, labels: x=y, born: 1}, {name: b, labels: x=y}, {name: c, labels: x=y}, {name: d, labels: x=y, born: 2}, {name: e, labels: x=y, born: 2}]
  request: {set: {match-labels: x=y, strategy-path-0: newest, strategy-path-1: oldest}, paths: [{}, {path: /x}]}
  want: [d, b]
- {name: unique with one match, services: *two, request: {set: {match-labels: app=web, strategy: unique}}, want: [web]}
- name: unique with several, even if the request names one
  services: *three
  request: {set: {match-labels: app=web, strategy: unique}, paths: [{to: web-a}]}
  refusal: matches 3 Services, and strategy unique
- name: sticky keeps the stored name, not the requested one
  services: *three
  stored: {set: &sticky {match-labels: app=web, strategy: sticky}, paths: [{to: web-c}]}
  request: {set: *sticky, paths: [{to: web-b}]}
  want: [web-c]
- {name: sticky starts with the first, services: *three, request: {set: *sticky}, want: [web-a]}
- {name: or with the candidate that the request names, services: *three, request: {set: *sticky, paths: [{to: web-b}]}, want: [web-b]}
- {name: sticky moves on when its Service is gone, services: *three, stored: {set: *sticky, paths: [{to: gone}]}, request: {set: *sticky}, want: [web-a]}
- {name: an unknown strategy, services: *two, request: {set: {match-labels: app=web, strategy: random}}, refusal: not a strategy}
- {name: a look-alike letter, services: *two, request: {set: {match-labels: app=web, strategy: "stic\u212Ay"}}, refusal: plain ASCII, classicRefusal: not a strategy}
- {name: weighted points to HTTPRoute, services: *two, request: {set: {match-labels: app=web, strategy: weighted}}, refusal: use an HTTPRoute}
- {name: round-robin needs bridges, services: *two, request: {set: {match-labels: app=web, strategy: round-robin}}, refusal: needs bridges}
- {name: another namespace needs bridges, services: *two, request: {set: {match-labels: app=web, namespace: other}}, refusal: needs bridges}

# No match
- name: no match is refused with the slot, selector and cure
  services: *two
  request: {set: {match-labels: app=web, match-labels-path-1: app=db}, paths: [{}, {path: /db}]}
  refusal: 'path-1: selector "app=db" in namespace'
- {name: wait admits as written, request: {set: {match-labels: app=web, on-no-match: WAIT}}, want: [placeholder]}
- {name: an unknown way to treat no match, request: {set: {match-labels: app=web, on-no-match: ignore}}, refusal: reject or wait}
- name: the stored name outlives its Service
  stored: &gone {set: &web {match-labels: app=web}, paths: [{to: gone}]}
  request: {set: *web}
  want: [gone]
- {name: a changed selector needs a match, stored: *gone, request: {set: {match-labels: app=api}, paths: [{to: gone}]}, refusal: matches no Service}
- {name: respacing counts as a change, stored: *gone, request: {set: {match-labels: app = web}}, refusal: matches no Service}
- {name: a new option counts as a change, stored: *gone, request: {set: {match-labels: app=web, strategy: first}}, refusal: matches no Service}
- {name: wait keeps the stored name across a change, stored: *gone, request: {set: {match-labels: app=api, on-no-match: wait}}, want: [gone]}
- {name: a new path has no stored name, stored: *gone, request: {set: *web, paths: [{}, {path: /new}]}, refusal: "path-1: selector"}
- {name: a new host has no stored name, stored: *gone, request: {set: *web, paths: [{host: new.test}]}, refusal: matches no Service}
- {name: a new path type keeps the stored name, stored: *gone, request: {set: *web, paths: [{type: Exact}]}, want: [gone]}
- {name: annotating an Ingress needs a match, stored: {set: {}, paths: [{to: old}]}, request: {set: *web, paths: [{to: old}]}, refusal: matches no Service}
- name: stored names follow their paths when these move
  stored: {set: {match-labels-path-0: app=a, match-labels-path-1: app=b}, paths: [{path: /a, to: old-a}, {path: /b, to: old-b}]}
  request: {set: {match-labels-path-1: app=a, match-labels-path-0: app=b}, paths: [{path: /b}, {path: /a}]}
  want: [old-b, old-a]
- name: slots with one host and path each keep their own name
  stored:
    set: &twins {match-labels: app=a, match-labels-path-1: app=b, on-no-match: wait}
    paths: [{type: Exact, to: old-a}, {to: old-b}, {to: old-c}]
  request: {set: *twins, paths: [{type: Exact}, {}, {}]}
  want: [old-a, old-b, old-c]
- name: an ambiguous unique keeps the stored name
  services: *three
  stored: {set: &unique {match-labels: app=web, strategy: unique}, paths: [{to: web-b}]}
  request: {set: *unique}
  want: [web-b]
- name: other slots are repaired beside one that has no match
  services: *two
  stored: &half {set: {match-labels: app=web, match-labels-default: app=db}, paths: [{to: gone}], default: {to: old-db}}
  request: *half
  want: [web, old-db]

# Stored annotations that are invalid
- name: an update that changes no annotation and no slot is admitted as it is
  services: *two
  stored: &broken {set: &bad {match-labels: app=web, strategy: "{{ x }}"}, paths: [{to: gone}]}
  request: *broken
  want: [gone]
- {name: a solver path may still be added, stored: *broken, request: {set: *bad, paths: [*solver, {to: gone}]}, want: [cm-acme-http-solver-x, gone]}
- {name: a changed slot is refused, stored: *broken, request: {set: *bad}, refusal: not a strategy}
- name: a change from one invalid value to another is refused
  stored: *broken
  request: {set: {match-labels: app=web, strategy: "<< x >>"}, paths: [{to: gone}]}
  refusal: not a strategy
- {name: mending it resolves again, services: *two, stored: *broken, request: {set: *web}, want: [web]}
