# Ports, readiness, lines, moved slots and pins. Of these, classic has only the rule on ports.

# Ports
- name: a UDP port does not count by number
  services: &edge [{name: edge-tcp, labels: app=edge, ports: ["web:443"]}, {name: edge-quic, labels: app=edge, ports: ["web:443/UDP"], born: 1}]
  request: {set: &edgeNewest {match-labels: app=edge, strategy: newest}, paths: [{port: "443"}]}
  want: [edge-tcp]
- {name: nor by name, services: *edge, request: {set: *edgeNewest, paths: [{port: web}]}, want: [edge-tcp]}
- {name: a TCP port beside it does, services: [{name: both, labels: app=edge, ports: ["quic:80/UDP", "web:80/TCP"]}], request: {set: *edgeNewest}, want: [both]}
- {name: an external name with other ports does not expose any, services: [{name: x, labels: app=edge, external: true, ports: [":80/SCTP"]}], request: {set: *edgeNewest}, refusal: exposes port 80}

# Readiness
- name: newest waits for the new Service
  onlyCEL: true
  services: &starting [{name: old, labels: app=web, endpoints: r}, {name: new, labels: app=web, born: 1, endpoints: "nn -"}]
  request: {set: &newest {match-labels: app=web, strategy: newest, match-endpoints: " Ready\n"}}
  want: [old]
- {name: and moves once one endpoint is ready, onlyCEL: true, services: [{name: old, labels: app=web, endpoints: r}, {name: new, labels: app=web, born: 1, endpoints: "n nr"}], request: {set: *newest}, want: [new]}
- {name: unset readiness is ready, onlyCEL: true, services: [{name: old, labels: app=web, endpoints: u}, {name: new, labels: app=web, born: 1}], request: {set: *newest}, want: [old]}
- {name: an external name always is, onlyCEL: true, services: [{name: old, labels: app=web, external: true}, {name: new, labels: app=web, born: 1}], request: {set: *newest}, want: [old]}
- {name: any does not look, onlyCEL: true, services: *starting, request: {set: {<<: *newest, match-endpoints-path-1: any}, paths: [{}, {path: /a}]}, want: [old, new]}
- name: sticky leaves a Service that drains
  onlyCEL: true
  services: *starting
  stored: &onNew {set: {<<: *newest, strategy: sticky}, paths: [{to: new}]}
  request: *onNew
  want: [old]
- name: with none ready the stored one stays
  onlyCEL: true
  services: &dead [{name: old, labels: app=web, endpoints: "n"}, {name: new, labels: app=web, born: 1}]
  stored: {set: *newest, paths: [{to: old}]}
  request: {set: *newest}
  want: [old]
- {name: and without one the strategy chooses, onlyCEL: true, services: *dead, stored: {set: *newest, paths: [{to: gone}]}, request: {set: *newest}, want: [new]}
- {name: being unready refuses nothing, onlyCEL: true, services: [{name: web, labels: app=web}], request: {set: *newest}, want: [web]}
- {name: unique counts the unready too, onlyCEL: true, services: *starting, request: {set: {<<: *newest, strategy: unique}}, refusal: "matches 2 Services, and strategy unique"}
- {name: an unknown way to treat endpoints, onlyCEL: true, request: {set: {match-labels: app=web, match-endpoints: healthy}}, refusal: write any or ready}

# Lines
- name: lines follow their paths through an insertion
  onlyCEL: true
  services: &apps [{name: api, labels: app=api}, {name: cart, labels: app=cart}, {name: web, labels: app=web}]
  stored: {set: &lines {match-labels: app=web, match-by-path: "/api: app=api\n\n  /cart :app=cart \r\n"}, paths: [{path: /api}, {path: /cart}]}
  request: {set: *lines, paths: [{path: /search}, {path: /api}, {path: /cart}]}
  want: [web, api, cart]
- name: a number wins over a host, a host over a path, and a path over the plain annotation
  onlyCEL: true
  services: *apps
  request:
    set: {match-labels: app=none, match-labels-path-0: app=web, match-by-path: "/: app=api\na.test/: app=cart\n/static: -\ndefault: app=web"}
    paths: [{host: a.test}, {host: a.test, type: Exact}, {host: b.test}, {path: /static, to: files}]
    default: {}
  want: [web, cart, api, files, web]
- {name: a line splits at its last colon, onlyCEL: true, services: *apps, request: {set: {match-by-path: "/v1:list: app=api"}, paths: [{path: "/v1:list"}, {to: fixed}]}, want: [api, fixed]}
- {name: going from numbers to lines keeps the stored name, onlyCEL: true, stored: {set: {match-labels-path-0: app=a}, paths: [{to: gone}]}, request: {set: {match-by-path: "/: app=a"}}, want: [gone]}
- {name: a line that names no path, onlyCEL: true, request: {set: {match-by-path: "/api/: app=api"}, paths: [{path: /api}]}, refusal: 'the line "/api/" names no path'}
- {name: a repeated key, onlyCEL: true, request: {set: {match-by-path: "/: app=api\n/: app=web"}}, refusal: stands twice}
- {name: folded lines, onlyCEL: true, request: {set: {match-by-path: "/api: app=api /cart: app=cart\n"}, paths: [{path: /api}, {path: /cart}]}, refusal: "after | and not >"}
- {name: a line without a colon, onlyCEL: true, request: {set: {match-by-path: "/ app=api"}}, refusal: has no colon}
- {name: a line without a selector, onlyCEL: true, request: {set: {match-by-path: "/:"}}, refusal: is blank}
- {name: no line at all, onlyCEL: true, request: {set: {match-labels: app=web, match-by-path: "\n"}}, refusal: it has no line}
- {name: rules are for Gateway routes, onlyCEL: true, request: {set: {match-by-rule: "a: app=web"}}, refusal: use backend-match-by-path}
- {name: lines take no suffix, request: {set: {match-by-path-path-0: "/: app=web"}}, refusal: unknown annotation}

# Moved slots
- name: a path inserted above numbered annotations is refused
  onlyCEL: true
  services: *apps
  stored: {set: &numbered {match-labels-path-0: app=api, match-labels-path-1: app=cart}, paths: [{path: /api}, {path: /cart}]}
  request: {set: *numbered, paths: [{path: /search}, {path: /api}, {path: /cart}]}
  refusal: 'the path "/api" moves from path-0 to path-1 while myorg.io/backend-match-labels-path-0 stays as it was, so it would get other options: renumber the annotations, or use myorg.io/backend-match-by-path'
- name: so is one that moves onto the annotation of a removed path
  onlyCEL: true
  services: *apps
  stored: {set: &one {match-labels: app=web, match-labels-path-0: app=api}, paths: [{path: /api}, {path: /}]}
  request: {set: *one}
  refusal: 'the path "/" moves from path-1 to path-0'
- {name: a path may be added at the end, services: *apps, stored: {set: *one, paths: [{path: /api}]}, request: {set: *one, paths: [{path: /api}, {path: /api, type: Exact}]}, want: [api, web]}
- name: and may move if its options stay the same
  services: *apps
  stored: {set: {match-labels-path-0: app=api}, paths: [{path: /a}]}
  request: {set: {match-labels-path-0: app=api, match-labels-path-1: app=api}, paths: [{path: /b}, {path: /a}]}
  want: [api, api]
- {name: a pin does not pass to another path, onlyCEL: true, services: *apps, stored: {set: &held {match-labels: app=web, match-pin-path-0: api}}, request: {set: *held, paths: [{path: /new}, {}]}, refusal: backend-match-pin-path-0 stays as it was}

# Pins
- {name: a pin wins whatever the labels, onlyCEL: true, services: *apps, request: {set: {match-labels: app=web, match-pin-path-1: " cart\n"}, paths: [{}, {path: /a}]}, want: [web, cart]}
- {name: a pin needs no match and no Service, onlyCEL: true, request: {set: {match-labels: app=web, match-pin: elsewhere}}, want: [elsewhere]}
- {name: a plain pin leaves a slot without a selector, onlyCEL: true, request: {set: {match-labels: app=web, match-labels-path-1: "-", match-pin: x}, paths: [{}, {path: /s, to: files}]}, want: [x, files]}
- {name: a numbered pin does not, onlyCEL: true, request: {set: {match-pin-path-0: x}}, want: [x]}
- {name: a plain pin alone has nothing to override, onlyCEL: true, request: {set: {match-pin: x}}, refusal: there is no slot to rewrite}
- {name: without the pin the choice returns, services: *apps, stored: {set: *held, paths: [{to: api}]}, request: {set: {match-labels: app=web}, paths: [{to: api}]}, want: [web]}
- {name: a pin is a name in the same namespace, onlyCEL: true, request: {set: {match-labels: app=web, match-pin: other/web}}, refusal: is not the name of a Service to pin}
