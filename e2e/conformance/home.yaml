# The choice with no strategy, and drains, as far as admission makes it.
- name: a new route takes the Service whose labels the others have too, ready or not
  onlyCEL: true
  services:
    - {name: pr-7, labels: "app=web,preview=true", endpoints: r}
    - {name: web-1, labels: app=web, endpoints: "n"}
  request: &applied {set: {match-labels: app=web}}
  want: [web-1]
  warns: true
- name: between two instances it is refused, and tools' labels are not named
  onlyCEL: true
  services: &instances
    - {name: pr-7-web, labels: "app=web,instance=pr-7,helm.sh/chart=b", endpoints: r}
    - {name: web-1, labels: "app=web,instance=prod,helm.sh/chart=a", endpoints: r}
  request: *applied
  refusal: "matches Services that differ in the labels instance: write the name of one"
- name: unless it names one
  services: *instances
  request: {set: {match-labels: app=web}, paths: [{to: web-1}]}
  want: [web-1]
  warns: true
- name: a renamed path beside a canary goes to its group's Service
  services:
    - {name: web-1, labels: app=web, endpoints: r}
    - {name: a-canary, labels: app=web, endpoints: r}
  stored: {set: {match-labels: app=web}, kept: {state: "GROUP - web-1 - -"}, paths: [{path: /a, to: web-1}, {path: /beta, to: a-canary}]}
  request: {set: {match-labels: app=web}, paths: [{path: /b}, {path: /beta}]}
  want: [web-1, a-canary]
  warns: true
- name: a Service that is gone is left for the closest, ready or not
  onlyCEL: true
  services:
    - {name: pr-7, labels: "app=web,preview=true", endpoints: r}
    - {name: web-2, labels: "app=web,velero.io/restore-name=x", endpoints: "n"}
  stored: &atHome
    set: {match-labels: app=web}
    kept: {state: "GROUP - web-1 - -", home: "GROUP web-1 2001-01-01T00:00:00Z web-* app=web"}
    paths: [{to: web-1}]
  request: *applied
  want: [web-2]
  warns: true
- name: one that is not ready is not left for other labels
  services:
    - {name: pr-7, labels: "app=web,preview=true", endpoints: r}
    - {name: web-1, labels: app=web, endpoints: "n"}
  stored: *atHome
  request: *applied
  want: [web-1]
  warns: true
- name: a drained Service comes last among equals
  onlyCEL: true
  services:
    - {name: web-2, labels: app=web, endpoints: r}
    - {name: web-3, labels: "app=web,myorg.io/drain=true", born: 1, endpoints: r}
  stored: *atHome
  request: *applied
  want: [web-2]
  warns: true
- name: of two Services that a new route names, tools' labels do not make the main one the canary
  services:
    - {name: web-2, labels: "app=web,velero.io/backup-name=a,chart=b", endpoints: r}
    - {name: a-canary, labels: "app=web,track=canary", endpoints: r}
  stored: {set: {match-labels: app=web}, paths: [{path: /beta, to: a-canary}, {path: /a, to: web-2}]}
  request: {set: {match-labels: app=web}, paths: [{path: /beta}, {path: /a}, {path: /new}]}
  want: [a-canary, web-2, web-2]
  warns: true
- name: an old name in the manifest does not take a slot whose Service is gone
  onlyCEL: true
  services:
    - {name: pr-7, labels: "app=web,preview=true", endpoints: r}
    - {name: web-2, labels: app=web, endpoints: r}
  stored: *atHome
  request: {set: {match-labels: app=web}, paths: [{to: pr-7}]}
  want: [web-2]
  warns: true
- name: a pin that is removed does not make a slot whose Service is gone take the lowest name
  services:
    - {name: a-preview, labels: "app=web,preview=true", endpoints: r}
    - {name: web-2, labels: app=web, endpoints: r}
  onlyCEL: true
  stored: {set: {match-labels: app=web, match-pin: web-1}, paths: [{to: web-1}]}
  request: {set: {match-labels: app=web}, paths: [{}]}
  want: [web-2]
  warns: true
- name: a group whose first slot is a canary gets its line in the state too
  services:
    - {name: web-2, labels: app=web, endpoints: r, ports: ["http:80"]}
    - {name: a-canary, labels: "app=web,track=canary", endpoints: r}
  stored: {set: {match-labels: app=web}, paths: [{path: /beta, to: a-canary}, {path: /a, to: web-2, port: http}, {path: /b, to: web-2}]}
  request: {set: {match-labels: app=web}, paths: [{path: /beta}, {path: /a, port: http}, {path: /b}]}
  want: [a-canary, web-2, web-2]
  warns: true
