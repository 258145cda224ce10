# How admission keeps a route working. The binary's moves are tested in package selector.
- &stays
  name: a new match with a lower name and no ready endpoint leaves the route where it is
  services:
    - {name: web-a, labels: app=web, endpoints: "n"}
    - {name: web-b, labels: app=web, endpoints: r}
  stored: &onB {set: {match-labels: app=web}, paths: [{to: web-b}]}
  request: &applied {set: {match-labels: app=web}}
  want: [web-b]
  warns: true
- <<: *stays
  name: so does a ready preview with a lower name and one more label
  services: &preview
    - {name: web-a, labels: "app=web,preview=true", endpoints: r}
    - {name: web-b, labels: app=web, endpoints: r}
- <<: *stays
  name: deleting the strategy cuts nothing over
  services: *preview
  stored: {set: {match-labels: app=web, strategy: newest}, paths: [{to: web-b}]}
- name: nor does an edit of it
  services: *preview
  stored: *onB
  request: {set: {match-labels: app=web, strategy: first}}
  want: [web-b]
- <<: *stays
  name: with no ready candidate the stored one stays
  services:
    - {name: web-a, labels: app=web}
    - {name: web-b, labels: app=web, endpoints: "n"}
- <<: *stays
  name: a tenant cluster's successor is left to the binary, and draws no warning
  services:
    - {name: web-a, labels: &three "app=web,cluster.x-k8s.io/cluster-name=c,cluster.x-k8s.io/tenant-service-name=s,cluster.x-k8s.io/tenant-service-namespace=n", born: 1, endpoints: r}
    - {name: web-b, labels: *three, endpoints: r}
  warns: false
- &rescued
  <<: *stays
  name: a Service that has lost its endpoints is left for a ready one
  onlyCEL: true
  services:
    - {name: web-a, labels: app=web, endpoints: "n"}
    - {name: web-b, labels: app=web, endpoints: t}
    - {name: web-c, labels: app=web, endpoints: r}
  want: [web-c]
- <<: *rescued
  name: ready endpoints that lack the port do not count
  services:
    - {name: web-a, labels: app=web, endpoints: xr}
    - {name: web-c, labels: app=web, endpoints: r}
- <<: *rescued
  name: nor do addresses that are published before they serve
  services:
    - {name: web-a, labels: app=web, endpoints: p}
    - {name: web-c, labels: app=web, endpoints: r}
- <<: *rescued
  name: any turns readiness off
  onlyCEL: false
  request: {set: {match-labels: app=web, match-endpoints: any}}
  want: [web-b]

- &proposed
  name: a proposal moves a slot that works
  services: *preview
  stored: {<<: *onB, kept: {timestamp: "1"}}
  request: {<<: *onB, kept: {timestamp: "2", proposal: "2 path-0:web-b:web-a"}}
  want: [web-a]
- <<: *proposed
  name: but not if the slot has left the Service that it leaves
  request: {<<: *onB, kept: {timestamp: "2", proposal: "2 path-0:web-x:web-a"}}
  want: [web-b]
- <<: *proposed
  name: nor if it names another stamp
  request: {<<: *onB, kept: {timestamp: "3", proposal: "2 path-0:web-b:web-a"}}
  want: [web-b]
- <<: *proposed
  name: nor a second time
  stored: {<<: *onB, kept: {timestamp: "2", proposal: "2 path-0:web-b:web-a"}}
  want: [web-b]
  warns: true
- <<: *proposed
  name: nor to a Service that does not match
  services:
    - {name: web-a, labels: app=other, endpoints: r}
    - {name: web-b, labels: app=web}
  want: [web-b]
- <<: *proposed
  name: nor to one that lacks the port
  services:
    - {name: web-a, labels: app=web, ports: ["http:8080"], endpoints: r}
    - {name: web-b, labels: app=web}
  want: [web-b]
- <<: *proposed
  name: nor to a path
  request: {<<: *onB, kept: {timestamp: "2", proposal: "2 path-0:web-b:../../kube-system/services/x"}}
  want: [web-b]
- name: a stamp without a proposal runs the strategy again
  services: *preview
  stored: &first {set: {match-labels: app=web, strategy: first}, paths: [{to: web-b}]}
  request: {<<: *first, kept: {timestamp: "2"}}
  want: [web-a]
- name: one with an empty proposal does not
  services: *preview
  stored: *first
  request: {<<: *first, kept: {timestamp: "2", proposal: "2"}}
  want: [web-b]
- name: under newest a tie keeps the Service in use
  services: *preview
  stored: &newest {set: {match-labels: app=web, strategy: newest}, paths: [{to: web-b}]}
  request: {<<: *newest, kept: {timestamp: "2"}}
  want: [web-b]

- &ownCluster
  name: another tenant cluster's Service is no candidate, though it alone is ready
  services: &tenants
    - {name: web-a, labels: "app=web,cluster.x-k8s.io/cluster-name=green", endpoints: r}
    - {name: web-b, labels: "app=web,cluster.x-k8s.io/cluster-name=blue"}
  stored: *onB
  request: *applied
  want: [web-b]
- <<: *ownCluster
  name: nor once the route's own Service is gone, in a replace that drops the record
  services: &green
    - {name: web-a, labels: "app=web,cluster.x-k8s.io/cluster-name=green", endpoints: r}
  stored: &recorded {<<: *onB, kept: {state: GROUP blue web-b - -}}
- <<: *ownCluster
  name: nor for a proposal with a forged record
  services: *green
  stored: *recorded
  request: {<<: *onB, kept: {timestamp: "2", proposal: "2 path-0:web-b:web-a", state: GROUP green web-a - -}}
- <<: *ownCluster
  name: a renamed path keeps the cluster of the stored Service
  request: {<<: *applied, paths: [{path: /new}]}
- <<: *ownCluster
  name: a pin on one path gives the others no cluster
  onlyCEL: true
  stored: {set: &pinnedToGreen {match-labels: app=web, match-pin-path-0: web-a}, paths: [{path: /try, to: web-a}, {to: web-b}]}
  request: {set: *pinnedToGreen, paths: [{path: /try}, {}]}
  want: [web-a, web-b]
- <<: *ownCluster
  name: an unpin goes back to the cluster of the Service that the pin displaced
  onlyCEL: true
  stored: {set: {match-labels: app=web, match-pin: web-a}, paths: [{to: web-a}], kept: {state: GROUP - web-b - -}}
- name: a new path is refused while only other clusters match
  services: *green
  stored: *recorded
  request: {<<: *applied, paths: [{}, {path: /new}]}
  refusal: "path-1: selector \"app=web\" in namespace OWN matches only Services of other tenant clusters than blue"
- name: a changed selector starts afresh
  services: *green
  stored: *recorded
  request: {set: {match-labels: app in (web)}}
  want: [web-a]
- name: with no cluster yet and matches in several there is no match
  services: *tenants
  request: *applied
  refusal: matches Services of several tenant clusters (blue, green)
- name: a new route has no cluster once it is taken off the Service that gave it one
  onlyCEL: true
  services:
    - {name: web-a, labels: "app=web,cluster.x-k8s.io/cluster-name=green", endpoints: "n"}
    - {name: web-b, labels: "app=web,cluster.x-k8s.io/cluster-name=blue"}
    - {name: web-c, labels: app=web, endpoints: r}
  request: {set: {match-labels: app=web, strategy: first, match-name-path-1: web-b}, paths: [{to: web-a}, {path: /b}]}
  refusal: matches Services of several tenant clusters (blue, green)
- name: a selector that names the clusters moves between them
  onlyCEL: true
  services: *tenants
  stored: {set: &both {match-labels: "app=web, cluster.x-k8s.io/cluster-name in (blue, green)"}, paths: [{to: web-b}]}
  request: {set: *both}
  want: [web-a]
  warns: true
- name: a damaged record stops no rescue
  services: [{name: web-a, labels: app=web}]
  stored: {<<: *onB, kept: {state: "{{ a }} \e[2J", history: "$(b) \e[2J"}}
  request: *applied
  want: [web-a]

- &canary
  name: a new path keeps the candidate that it names
  services: *preview
  stored: *onB
  request: {<<: *applied, paths: [{}, {path: /canary, to: web-a}]}
  want: [web-b, web-a]
  warns: true
- name: one that names another Service is refused
  services: &foreign
    - {name: web-a, labels: app=canary}
    - {name: web-b, labels: app=web}
  stored: *onB
  request: {<<: *applied, paths: [{}, {path: /canary, to: web-a}]}
  refusal: does not match Service web-a, which the backend names
- name: even if it says wait
  services: *foreign
  request: {set: {match-labels: app=web, on-no-match: wait}, paths: [{to: web-a}]}
  refusal: does not match Service web-a, which the backend names
- name: a selector of its own rewrites it
  services: *foreign
  request: {set: {match-labels-path-0: app=web}, paths: [{to: web-a}]}
  want: [web-b]
- name: and so does the plain one if there is no such Service
  services: *foreign
  request: {<<: *applied, paths: [{to: anything}]}
  want: [web-b]
