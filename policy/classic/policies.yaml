# Generated from policy/source by `make generate`. DO NOT EDIT.
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: ingress-reconciler-classic-resolve
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
  annotations:
    ingress-reconciler/annotation-prefix: "myorg.io"
    ingress-reconciler/revision: "3c5e8cf30745"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Rewrites each backend to the Service that its label selector chooses.
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  webhookConfiguration:
    timeoutSeconds: 10
    matchConditions:
    # It has a key that starts with myorg.io/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('myorg.io' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    failurePolicy: Fail
  rules:
    - name: resolve
      match:
        any:
          - resources:
              kinds: [networking.k8s.io/v1/Ingress]
              operations: [CREATE, UPDATE]
      context:
        - name: newGiven
          variable:
            jmesPath: >-
              items(request.object.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, 'myorg.io/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, 'myorg.io/backend-'), '?'),
                text: regex_replace_all('[^\w./,=!()* \t\r\n-]', truncate(text, `1025`), '?'),
                digest: sha256(text)
              }
        # Slots refer to a selector by its digest: a copy in each would take the
        # context past Kyverno's limit of 2 MiB.
        - name: newTexts
          variable:
            jmesPath: >-
              object_from_lists(newGiven[].key, map(&(starts_with(key, 'match-labels') && digest || text), newGiven))
        # The paths of a rule are written out as JSON with markers, which the rule
        # then fills in. cert-manager's solver paths come and go, so they are not numbered.
        - name: newPaths
          variable:
            jmesPath: >-
              items(request.object.spec.rules || `[]`, 'i', 'rule')[].parse_json(replace_all(replace_all(to_string(
                items(rule.http.paths || `[]`, 'j', 'path')[?!starts_with(path.backend.service.name || '', 'cm-acme-http-solver-')].{
                  pointer: join('', ['/spec/rules/@rule/http/paths/', to_string(j), '/backend']),
                  where: join(' ', ['@host', base64_encode(path.path || '')]),
                  variant: base64_encode(path.pathType || ''),
                  digest: sha256(to_string(path)),
                  rewritable: path.backend.service != `null` && path.backend.service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', path.backend.service.name || '', '?'),
                  port: path.backend.service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', path.backend.service.port.name, '_')]) ||
                    to_string(path.backend.service.port.number || `0`)
                }), '@rule', to_string(i)), '@host', base64_encode(rule.host || '')))[]
        - name: newSlots
          variable:
            jmesPath: >-
              [
                items(newPaths, 'n', 'path')[].merge(path, {id: join('', ['path-', to_string(n)])}),
                [request.object.spec.defaultBackend][?@].{
                  id: 'default', pointer: '/spec/defaultBackend', where: 'default', variant: '',
                  digest: sha256(to_string(@)),
                  rewritable: service != `null` && service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', service.name || '', '?'),
                  port: service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', service.port.name, '_')]) ||
                    to_string(service.port.number || `0`)
                }
              ][]
        # For each slot, the text of the annotations that govern it.
        - name: newSettings
          variable:
            jmesPath: >-
              newSlots[].{slot: @, given: `{{ newTexts }}`}[].merge(slot, {settings: [
                not_null(lookup(given, join('-', ['match-labels', slot.id])), given."match-labels"),
                not_null(lookup(given, join('-', ['match-name', slot.id])), given."match-name"),
                not_null(lookup(given, join('-', ['strategy', slot.id])), given."strategy"),
                not_null(lookup(given, join('-', ['on-no-match', slot.id])), given."on-no-match"),
                not_null(lookup(given, join('-', ['namespace', slot.id])), given."namespace"),
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights")
              ]})
        - name: oldGiven
          variable:
            jmesPath: >-
              items(request.oldObject.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, 'myorg.io/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, 'myorg.io/backend-'), '?'),
                text: regex_replace_all('[^\w./,=!()* \t\r\n-]', truncate(text, `1025`), '?'),
                digest: sha256(text)
              }
        # Slots refer to a selector by its digest: a copy in each would take the
        # context past Kyverno's limit of 2 MiB.
        - name: oldTexts
          variable:
            jmesPath: >-
              object_from_lists(oldGiven[].key, map(&(starts_with(key, 'match-labels') && digest || text), oldGiven))
        # The paths of a rule are written out as JSON with markers, which the rule
        # then fills in. cert-manager's solver paths come and go, so they are not numbered.
        - name: oldPaths
          variable:
            jmesPath: >-
              items(request.oldObject.spec.rules || `[]`, 'i', 'rule')[].parse_json(replace_all(replace_all(to_string(
                items(rule.http.paths || `[]`, 'j', 'path')[?!starts_with(path.backend.service.name || '', 'cm-acme-http-solver-')].{
                  pointer: join('', ['/spec/rules/@rule/http/paths/', to_string(j), '/backend']),
                  where: join(' ', ['@host', base64_encode(path.path || '')]),
                  variant: base64_encode(path.pathType || ''),
                  digest: sha256(to_string(path)),
                  rewritable: path.backend.service != `null` && path.backend.service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', path.backend.service.name || '', '?'),
                  port: path.backend.service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', path.backend.service.port.name, '_')]) ||
                    to_string(path.backend.service.port.number || `0`)
                }), '@rule', to_string(i)), '@host', base64_encode(rule.host || '')))[]
        - name: oldSlots
          variable:
            jmesPath: >-
              [
                items(oldPaths, 'n', 'path')[].merge(path, {id: join('', ['path-', to_string(n)])}),
                [request.oldObject.spec.defaultBackend][?@].{
                  id: 'default', pointer: '/spec/defaultBackend', where: 'default', variant: '',
                  digest: sha256(to_string(@)),
                  rewritable: service != `null` && service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', service.name || '', '?'),
                  port: service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', service.port.name, '_')]) ||
                    to_string(service.port.number || `0`)
                }
              ][]
        # For each slot, the text of the annotations that govern it.
        - name: oldSettings
          variable:
            jmesPath: >-
              oldSlots[].{slot: @, given: `{{ oldTexts }}`}[].merge(slot, {settings: [
                not_null(lookup(given, join('-', ['match-labels', slot.id])), given."match-labels"),
                not_null(lookup(given, join('-', ['match-name', slot.id])), given."match-name"),
                not_null(lookup(given, join('-', ['strategy', slot.id])), given."strategy"),
                not_null(lookup(given, join('-', ['on-no-match', slot.id])), given."on-no-match"),
                not_null(lookup(given, join('-', ['namespace', slot.id])), given."namespace"),
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights")
              ]})
        - name: rewritableIDs
          variable:
            jmesPath: newSlots[?rewritable].id
        - name: keyFaults
          variable:
            jmesPath: >-
              newGiven[].merge(@, {
                known: regex_match('^(match-labels|match-name|strategy|on-no-match|namespace|weights)(-default|-(path|rule)-(0|[1-9][0-9]*))?$', key),
                slot: trim(regex_replace_all('^(match-labels|match-name|strategy|on-no-match|namespace|weights)', key, ''), '-'),
                word: to_lower(regex_replace_all('^\s+|\s+$', text, ''))
              }) | [?known || starts_with(key, 'match')].{key: key, why:
                regex_match('^(match-endpoints|match-pin)(-default|-(path|rule)-(0|[1-9][0-9]*))?$|^match-by-(path|rule)$', key) &&
                  'the classic policies do not have this annotation: move to the cel policies' ||
                !known &&
                  'unknown annotation: write backend-match-labels or backend-match-name, alone or followed by -path-N or -default' ||
                slot && !contains(`{{ rewritableIDs }}`, slot) &&
                  join('', [slot, ' is not a slot with a Service backend: slots are numbered from 0, in document order']) ||
                length(text) > `1024` &&
                  'the value is too long, and the limit is 1024 bytes: shorten it' ||
                starts_with(key, 'match-labels') && word != '-' && (regex_match('^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/', text) ||
                  !regex_match('^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$', join('', [text, ',']))) &&
                  'the value is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, in plain ASCII and with commas between them' ||
                starts_with(key, 'match-name') && !regex_match('^\s*[a-z0-9*-]+\s*$', text) &&
                  'the value is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*' ||
                starts_with(key, 'on-no-match') && !contains(['reject', 'wait'], word) &&
                  'the value is not a way to treat no match: write reject or wait' ||
                (starts_with(key, 'weights') || starts_with(key, 'strategy') && word == 'weighted') &&
                  'weighted needs weights, which an Ingress does not have: use an HTTPRoute and the cel policies' ||
                starts_with(key, 'namespace') &&
                  'backend-namespace needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && word == 'round-robin' &&
                  'round-robin needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && !contains(['first', 'newest', 'oldest', 'sticky', 'unique'], word) &&
                  'the value is not a strategy: write first, newest, oldest, sticky or unique'
              } | [?why].join('', ['myorg.io/backend-', key, ': ', why])
        # The first fault, or ''. No lookup is made unless this is empty.
        - name: fault
          variable:
            jmesPath: >-
              length(newSlots) > `256` &&
                join('', ['there are ', to_string(length(newSlots)), ' slots, and the limit is 256: split this Ingress']) ||
              length(newGiven[?starts_with(key, 'match-labels')]) > `32` &&
                join('', ['there are ', to_string(length(newGiven[?starts_with(key, 'match-labels')])), ' selector annotations, and the limit is 32: split this Ingress']) ||
              keyFaults[0] ||
              length(newSettings[?rewritable && settings[0] != `null`]) == `0` &&
                'there is no slot to rewrite: set myorg.io/backend-match-labels and give it a Service backend, or remove the annotations' ||
              ''
        # The stored slots under three keys, from the closest fit to the loosest,
        # so that an unchanged slot never inherits a neighbour's Service. They are
        # reversed because the last of a repeated key wins.
        - name: predecessors
          variable:
            jmesPath: >-
              reverse(oldSettings)[].{keys: [join('|', [where, variant, id]), join('|', [where, variant]), where],
                slot: {name: rewritable && name || '', settings: settings}} |
              object_from_lists([].keys[], [].[slot, slot, slot][])
        # "query" is the selector as the API server takes it: without empty terms
        # and, for older servers, without several commas at the end of a set.
        - name: selectors
          variable:
            jmesPath: >-
              newGiven[?starts_with(key, 'match-labels')].{digest: digest, text: trim(regex_replace_all('\s+', text, ' '), ' ')} |
              [?text != '-'].merge(@, {query: trim(regex_replace_all('(\([^)]*\))|(,),*',
                regex_replace_all(',+\)', replace_all(regex_replace_all(' ?([,=!()]) ?', text, '$1'), ' ', '+'), ',)'), '$1$2'), ',')}) |
              {
                text: object_from_lists([].digest, [].text),
                search: object_from_lists([].digest, [].sha256(query)),
                query: object_from_lists([].sha256(query), [].query)
              }
        # "kept" is what the slot names if nothing matches.
        - name: governed
          variable:
            jmesPath: >-
              newSettings[?rewritable].{slot: @, all: `{{ predecessors }}`}[].merge(slot, {
                search: lookup(`{{ selectors.search }}`, slot.settings[0] || ''),
                pattern: regex_replace_all('\s', slot.settings[1] || '', ''),
                strategy: to_lower(regex_replace_all('\s', slot.settings[2] || '', '')),
                wait: to_lower(regex_replace_all('\s', slot.settings[3] || '', '')) == 'wait',
                before: lookup(all, join('|', [slot.where, slot.variant, slot.id])) ||
                  lookup(all, join('|', [slot.where, slot.variant])) || lookup(all, slot.where)
              }) | [?search].{
                id: id, pointer: pointer, name: name, port: port, selector: settings[0], search: search,
                pattern: pattern, strategy: strategy, wait: wait,
                stored: before.name || '',
                kept: (wait || before.settings == settings) && before.name || ''
              }
        # Invalid annotations are left to the validating policy: an error here
        # would hide its message.
        - name: wanted
          variable:
            jmesPath: "fault == '' && governed || `[]`"
        - name: searches
          variable:
            jmesPath: sort(keys(object_from_lists(wanted[].search, wanted[].search)))
        - name: queries
          variable:
            jmesPath: searches[].lookup(`{{ selectors.query }}`, @)
        # There is an entry for each selector that an Ingress may have, because a
        # foreach counts the whole context against Kyverno's limit on every turn.
        # Each order of the Services is one string, of a ";name,port,port," for
        # each, with its TCP ports. An ExternalName Service without ports has the port *.
        - name: list0
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[0] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: &orders >-
              sort_by(items[?!(metadata.deletionTimestamp) && !starts_with(metadata.name, 'cm-acme-http-solver-')].{
                name: metadata.name, created: metadata.creationTimestamp,
                entry: join('', [';', metadata.name, ',', !(spec.ports) && spec.type == 'ExternalName' && '*' ||
                  join(',', (spec.ports || `[]`)[?(protocol || 'TCP') == 'TCP'].[to_string(port), join('', [':', name || ''])][]), ','])
              }, &name) | {
                first: join('', [].entry),
                oldest: join('', sort_by([*], &created)[].entry),
                newest: join('', reverse(sort_by(reverse(@), &created))[].entry)
              }
        - name: list1
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[1] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list2
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[2] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list3
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[3] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list4
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[4] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list5
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[5] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list6
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[6] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list7
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[7] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list8
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[8] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list9
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[9] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list10
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[10] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list11
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[11] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list12
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[12] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list13
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[13] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list14
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[14] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list15
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[15] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list16
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[16] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list17
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[17] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list18
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[18] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list19
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[19] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list20
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[20] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list21
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[21] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list22
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[22] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list23
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[23] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list24
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[24] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list25
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[25] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list26
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[26] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list27
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[27] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list28
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[28] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list29
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[29] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list30
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[30] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list31
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[31] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        # Kyverno loads an entry only when an expression names it, so only the
        # lookups that are named here are made.
        - name: listNames
          variable:
            jmesPath: join(', ', items(searches, 'n', 'search')[].join('', ['list', to_string(n)])) || 'searches'
        - name: lists
          variable:
            jmesPath: object_from_lists(searches, [{{ listNames }}])
        # A regular expression keeps the names of the entries that have the slot's
        # name and port, best first.
        - name: resolved
          variable:
            jmesPath: >-
              wanted[].{slot: @, orders: lookup(`{{ lists }}`, search)}[].{slot: slot, labelled: orders.first != '', candidates:
                split(regex_replace_all(
                  join('', [';(', replace_all(slot.pattern || '*', '*', '[^,;]*'), '),([^;]*,)?(', slot.port, '|\*),[^;]*|;[^;]*']),
                  lookup(orders, contains(['newest', 'oldest'], slot.strategy) && slot.strategy || 'first'), '$1 '), ' ')[?@]
              }[].merge(slot, {
                labelled: labelled, found: length(candidates), named: contains(candidates, slot.name),
                choice: slot.strategy == 'sticky' && contains(candidates, slot.stored) && slot.stored ||
                  (slot.strategy != 'unique' || length(candidates) == `1`) && candidates[0] || ''
              })
        - name: patches
          variable:
            jmesPath: >-
              resolved[?(choice || kept || name) != name].{op: 'add', path: join('', [pointer, '/service/name']), value: choice || kept}
      mutate:
        # Only inside a foreach may the whole patch be a variable.
        foreach:
          - list: patches[:1]
            patchesJson6902: "{{ to_string(patches) }}"
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: ingress-reconciler-classic-validate
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
  annotations:
    ingress-reconciler/annotation-prefix: "myorg.io"
    ingress-reconciler/revision: "3c5e8cf30745"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Refuses invalid backend annotations, and backends that match no Service.
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  webhookConfiguration:
    timeoutSeconds: 10
    matchConditions:
    # It has a key that starts with myorg.io/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('myorg.io' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    # A stamp changes the timestamp and, by way of mutation, Service names. Each
    # slot then has a choice or its stored name, so there is nothing to check,
    # and a second lookup would halve the rate of repairs. A timestamp that goes
    # back is no stamp, but one that was exported into Git.
    - name: not-a-stamp
      expression: >-
        ['myorg.io'].all(prefix, !(request.operation == 'UPDATE' &&
          object.metadata.?annotations[?prefix + '/reconcile-timestamp'].orValue('') >
          oldObject.metadata.?annotations[?prefix + '/reconcile-timestamp'].orValue('')) ||
        [object, oldObject].exists(o, has(o.metadata.annotations) && o.metadata.annotations.exists(key,
          key.startsWith(prefix + '/backend-') &&
          object.metadata.annotations[?key] != oldObject.metadata.?annotations[?key]))) ||
        [dyn(object.spec.?defaultBackend.?service.?port), dyn(object.spec.?rules.orValue([]).map(rule,
          rule.?http.?paths.orValue([]).map(p, [dyn(rule.?host), dyn(p.?path), dyn(p.?pathType), dyn(p.backend.?service.?port),
            dyn(p.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'))])))] !=
        [dyn(oldObject.spec.?defaultBackend.?service.?port), dyn(oldObject.spec.?rules.orValue([]).map(rule,
          rule.?http.?paths.orValue([]).map(p, [dyn(rule.?host), dyn(p.?path), dyn(p.?pathType), dyn(p.backend.?service.?port),
            dyn(p.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'))])))]
    failurePolicy: Fail
  rules:
    - name: validate
      match:
        any:
          - resources:
              kinds: [networking.k8s.io/v1/Ingress]
              operations: [CREATE, UPDATE]
      context:
        - name: newGiven
          variable:
            jmesPath: >-
              items(request.object.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, 'myorg.io/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, 'myorg.io/backend-'), '?'),
                text: regex_replace_all('[^\w./,=!()* \t\r\n-]', truncate(text, `1025`), '?'),
                digest: sha256(text)
              }
        # Slots refer to a selector by its digest: a copy in each would take the
        # context past Kyverno's limit of 2 MiB.
        - name: newTexts
          variable:
            jmesPath: >-
              object_from_lists(newGiven[].key, map(&(starts_with(key, 'match-labels') && digest || text), newGiven))
        # The paths of a rule are written out as JSON with markers, which the rule
        # then fills in. cert-manager's solver paths come and go, so they are not numbered.
        - name: newPaths
          variable:
            jmesPath: >-
              items(request.object.spec.rules || `[]`, 'i', 'rule')[].parse_json(replace_all(replace_all(to_string(
                items(rule.http.paths || `[]`, 'j', 'path')[?!starts_with(path.backend.service.name || '', 'cm-acme-http-solver-')].{
                  pointer: join('', ['/spec/rules/@rule/http/paths/', to_string(j), '/backend']),
                  where: join(' ', ['@host', base64_encode(path.path || '')]),
                  variant: base64_encode(path.pathType || ''),
                  digest: sha256(to_string(path)),
                  rewritable: path.backend.service != `null` && path.backend.service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', path.backend.service.name || '', '?'),
                  port: path.backend.service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', path.backend.service.port.name, '_')]) ||
                    to_string(path.backend.service.port.number || `0`)
                }), '@rule', to_string(i)), '@host', base64_encode(rule.host || '')))[]
        - name: newSlots
          variable:
            jmesPath: >-
              [
                items(newPaths, 'n', 'path')[].merge(path, {id: join('', ['path-', to_string(n)])}),
                [request.object.spec.defaultBackend][?@].{
                  id: 'default', pointer: '/spec/defaultBackend', where: 'default', variant: '',
                  digest: sha256(to_string(@)),
                  rewritable: service != `null` && service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', service.name || '', '?'),
                  port: service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', service.port.name, '_')]) ||
                    to_string(service.port.number || `0`)
                }
              ][]
        # For each slot, the text of the annotations that govern it.
        - name: newSettings
          variable:
            jmesPath: >-
              newSlots[].{slot: @, given: `{{ newTexts }}`}[].merge(slot, {settings: [
                not_null(lookup(given, join('-', ['match-labels', slot.id])), given."match-labels"),
                not_null(lookup(given, join('-', ['match-name', slot.id])), given."match-name"),
                not_null(lookup(given, join('-', ['strategy', slot.id])), given."strategy"),
                not_null(lookup(given, join('-', ['on-no-match', slot.id])), given."on-no-match"),
                not_null(lookup(given, join('-', ['namespace', slot.id])), given."namespace"),
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights")
              ]})
        - name: oldGiven
          variable:
            jmesPath: >-
              items(request.oldObject.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, 'myorg.io/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, 'myorg.io/backend-'), '?'),
                text: regex_replace_all('[^\w./,=!()* \t\r\n-]', truncate(text, `1025`), '?'),
                digest: sha256(text)
              }
        # Slots refer to a selector by its digest: a copy in each would take the
        # context past Kyverno's limit of 2 MiB.
        - name: oldTexts
          variable:
            jmesPath: >-
              object_from_lists(oldGiven[].key, map(&(starts_with(key, 'match-labels') && digest || text), oldGiven))
        # The paths of a rule are written out as JSON with markers, which the rule
        # then fills in. cert-manager's solver paths come and go, so they are not numbered.
        - name: oldPaths
          variable:
            jmesPath: >-
              items(request.oldObject.spec.rules || `[]`, 'i', 'rule')[].parse_json(replace_all(replace_all(to_string(
                items(rule.http.paths || `[]`, 'j', 'path')[?!starts_with(path.backend.service.name || '', 'cm-acme-http-solver-')].{
                  pointer: join('', ['/spec/rules/@rule/http/paths/', to_string(j), '/backend']),
                  where: join(' ', ['@host', base64_encode(path.path || '')]),
                  variant: base64_encode(path.pathType || ''),
                  digest: sha256(to_string(path)),
                  rewritable: path.backend.service != `null` && path.backend.service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', path.backend.service.name || '', '?'),
                  port: path.backend.service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', path.backend.service.port.name, '_')]) ||
                    to_string(path.backend.service.port.number || `0`)
                }), '@rule', to_string(i)), '@host', base64_encode(rule.host || '')))[]
        - name: oldSlots
          variable:
            jmesPath: >-
              [
                items(oldPaths, 'n', 'path')[].merge(path, {id: join('', ['path-', to_string(n)])}),
                [request.oldObject.spec.defaultBackend][?@].{
                  id: 'default', pointer: '/spec/defaultBackend', where: 'default', variant: '',
                  digest: sha256(to_string(@)),
                  rewritable: service != `null` && service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', service.name || '', '?'),
                  port: service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', service.port.name, '_')]) ||
                    to_string(service.port.number || `0`)
                }
              ][]
        # For each slot, the text of the annotations that govern it.
        - name: oldSettings
          variable:
            jmesPath: >-
              oldSlots[].{slot: @, given: `{{ oldTexts }}`}[].merge(slot, {settings: [
                not_null(lookup(given, join('-', ['match-labels', slot.id])), given."match-labels"),
                not_null(lookup(given, join('-', ['match-name', slot.id])), given."match-name"),
                not_null(lookup(given, join('-', ['strategy', slot.id])), given."strategy"),
                not_null(lookup(given, join('-', ['on-no-match', slot.id])), given."on-no-match"),
                not_null(lookup(given, join('-', ['namespace', slot.id])), given."namespace"),
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights")
              ]})
        - name: rewritableIDs
          variable:
            jmesPath: newSlots[?rewritable].id
        - name: keyFaults
          variable:
            jmesPath: >-
              newGiven[].merge(@, {
                known: regex_match('^(match-labels|match-name|strategy|on-no-match|namespace|weights)(-default|-(path|rule)-(0|[1-9][0-9]*))?$', key),
                slot: trim(regex_replace_all('^(match-labels|match-name|strategy|on-no-match|namespace|weights)', key, ''), '-'),
                word: to_lower(regex_replace_all('^\s+|\s+$', text, ''))
              }) | [?known || starts_with(key, 'match')].{key: key, why:
                regex_match('^(match-endpoints|match-pin)(-default|-(path|rule)-(0|[1-9][0-9]*))?$|^match-by-(path|rule)$', key) &&
                  'the classic policies do not have this annotation: move to the cel policies' ||
                !known &&
                  'unknown annotation: write backend-match-labels or backend-match-name, alone or followed by -path-N or -default' ||
                slot && !contains(`{{ rewritableIDs }}`, slot) &&
                  join('', [slot, ' is not a slot with a Service backend: slots are numbered from 0, in document order']) ||
                length(text) > `1024` &&
                  'the value is too long, and the limit is 1024 bytes: shorten it' ||
                starts_with(key, 'match-labels') && word != '-' && (regex_match('^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/', text) ||
                  !regex_match('^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$', join('', [text, ',']))) &&
                  'the value is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, in plain ASCII and with commas between them' ||
                starts_with(key, 'match-name') && !regex_match('^\s*[a-z0-9*-]+\s*$', text) &&
                  'the value is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*' ||
                starts_with(key, 'on-no-match') && !contains(['reject', 'wait'], word) &&
                  'the value is not a way to treat no match: write reject or wait' ||
                (starts_with(key, 'weights') || starts_with(key, 'strategy') && word == 'weighted') &&
                  'weighted needs weights, which an Ingress does not have: use an HTTPRoute and the cel policies' ||
                starts_with(key, 'namespace') &&
                  'backend-namespace needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && word == 'round-robin' &&
                  'round-robin needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && !contains(['first', 'newest', 'oldest', 'sticky', 'unique'], word) &&
                  'the value is not a strategy: write first, newest, oldest, sticky or unique'
              } | [?why].join('', ['myorg.io/backend-', key, ': ', why])
        # The first fault, or ''. No lookup is made unless this is empty.
        - name: fault
          variable:
            jmesPath: >-
              length(newSlots) > `256` &&
                join('', ['there are ', to_string(length(newSlots)), ' slots, and the limit is 256: split this Ingress']) ||
              length(newGiven[?starts_with(key, 'match-labels')]) > `32` &&
                join('', ['there are ', to_string(length(newGiven[?starts_with(key, 'match-labels')])), ' selector annotations, and the limit is 32: split this Ingress']) ||
              keyFaults[0] ||
              length(newSettings[?rewritable && settings[0] != `null`]) == `0` &&
                'there is no slot to rewrite: set myorg.io/backend-match-labels and give it a Service backend, or remove the annotations' ||
              ''
        # The stored slots under three keys, from the closest fit to the loosest,
        # so that an unchanged slot never inherits a neighbour's Service. They are
        # reversed because the last of a repeated key wins.
        - name: predecessors
          variable:
            jmesPath: >-
              reverse(oldSettings)[].{keys: [join('|', [where, variant, id]), join('|', [where, variant]), where],
                slot: {name: rewritable && name || '', settings: settings}} |
              object_from_lists([].keys[], [].[slot, slot, slot][])
        # "query" is the selector as the API server takes it: without empty terms
        # and, for older servers, without several commas at the end of a set.
        - name: selectors
          variable:
            jmesPath: >-
              newGiven[?starts_with(key, 'match-labels')].{digest: digest, text: trim(regex_replace_all('\s+', text, ' '), ' ')} |
              [?text != '-'].merge(@, {query: trim(regex_replace_all('(\([^)]*\))|(,),*',
                regex_replace_all(',+\)', replace_all(regex_replace_all(' ?([,=!()]) ?', text, '$1'), ' ', '+'), ',)'), '$1$2'), ',')}) |
              {
                text: object_from_lists([].digest, [].text),
                search: object_from_lists([].digest, [].sha256(query)),
                query: object_from_lists([].sha256(query), [].query)
              }
        # "kept" is what the slot names if nothing matches.
        - name: governed
          variable:
            jmesPath: >-
              newSettings[?rewritable].{slot: @, all: `{{ predecessors }}`}[].merge(slot, {
                search: lookup(`{{ selectors.search }}`, slot.settings[0] || ''),
                pattern: regex_replace_all('\s', slot.settings[1] || '', ''),
                strategy: to_lower(regex_replace_all('\s', slot.settings[2] || '', '')),
                wait: to_lower(regex_replace_all('\s', slot.settings[3] || '', '')) == 'wait',
                before: lookup(all, join('|', [slot.where, slot.variant, slot.id])) ||
                  lookup(all, join('|', [slot.where, slot.variant])) || lookup(all, slot.where)
              }) | [?search].{
                id: id, pointer: pointer, name: name, port: port, selector: settings[0], search: search,
                pattern: pattern, strategy: strategy, wait: wait,
                stored: before.name || '',
                kept: (wait || before.settings == settings) && before.name || ''
              }
        # A slot that kept its stored name, or is waiting for its first, needs no lookup.
        - name: wanted
          variable:
            jmesPath: "fault == '' && governed[?(kept && kept != name) || (!kept && !wait)] || `[]`"
        - name: searches
          variable:
            jmesPath: sort(keys(object_from_lists(wanted[].search, wanted[].search)))
        - name: queries
          variable:
            jmesPath: searches[].lookup(`{{ selectors.query }}`, @)
        # There is an entry for each selector that an Ingress may have, because a
        # foreach counts the whole context against Kyverno's limit on every turn.
        # Each order of the Services is one string, of a ";name,port,port," for
        # each, with its TCP ports. An ExternalName Service without ports has the port *.
        - name: list0
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[0] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: &orders >-
              sort_by(items[?!(metadata.deletionTimestamp) && !starts_with(metadata.name, 'cm-acme-http-solver-')].{
                name: metadata.name, created: metadata.creationTimestamp,
                entry: join('', [';', metadata.name, ',', !(spec.ports) && spec.type == 'ExternalName' && '*' ||
                  join(',', (spec.ports || `[]`)[?(protocol || 'TCP') == 'TCP'].[to_string(port), join('', [':', name || ''])][]), ','])
              }, &name) | {
                first: join('', [].entry),
                oldest: join('', sort_by([*], &created)[].entry),
                newest: join('', reverse(sort_by(reverse(@), &created))[].entry)
              }
        - name: list1
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[1] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list2
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[2] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list3
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[3] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list4
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[4] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list5
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[5] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list6
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[6] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list7
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[7] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list8
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[8] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list9
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[9] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list10
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[10] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list11
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[11] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list12
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[12] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list13
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[13] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list14
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[14] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list15
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[15] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list16
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[16] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list17
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[17] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list18
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[18] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list19
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[19] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list20
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[20] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list21
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[21] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list22
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[22] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list23
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[23] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list24
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[24] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list25
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[25] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list26
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[26] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list27
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[27] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list28
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[28] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list29
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[29] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list30
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[30] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list31
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[31] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        # Kyverno loads an entry only when an expression names it, so only the
        # lookups that are named here are made.
        - name: listNames
          variable:
            jmesPath: join(', ', items(searches, 'n', 'search')[].join('', ['list', to_string(n)])) || 'searches'
        - name: lists
          variable:
            jmesPath: object_from_lists(searches, [{{ listNames }}])
        # A regular expression keeps the names of the entries that have the slot's
        # name and port, best first.
        - name: resolved
          variable:
            jmesPath: >-
              wanted[].{slot: @, orders: lookup(`{{ lists }}`, search)}[].{slot: slot, labelled: orders.first != '', candidates:
                split(regex_replace_all(
                  join('', [';(', replace_all(slot.pattern || '*', '*', '[^,;]*'), '),([^;]*,)?(', slot.port, '|\*),[^;]*|;[^;]*']),
                  lookup(orders, contains(['newest', 'oldest'], slot.strategy) && slot.strategy || 'first'), '$1 '), ' ')[?@]
              }[].merge(slot, {
                labelled: labelled, found: length(candidates), named: contains(candidates, slot.name),
                choice: slot.strategy == 'sticky' && contains(candidates, slot.stored) && slot.stored ||
                  (slot.strategy != 'unique' || length(candidates) == `1`) && candidates[0] || ''
              })
        - name: unchanged
          variable:
            jmesPath: >-
              request.operation == 'UPDATE' && newGiven[].[key, digest] == oldGiven[].[key, digest] &&
              newSlots[].[id, where, digest] == oldSlots[].[id, where, digest]
        # The resulting name is checked, and not just that there is a match: a
        # Service may have appeared since mutation found none.
        - name: refusal
          variable:
            jmesPath: >-
              !unchanged && fault || join('', resolved[?!named || !choice] | [:1].join('', [
                id, ': selector "', lookup(`{{ selectors.text }}`, selector), '" in namespace {{ request.namespace }}',
                found > `0` && !choice && join('', [' matches ', to_string(found),
                  ' Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services']) ||
                found > `0` &&
                  ' does not match the Service that the backend names: try again. If this lasts, policy ingress-reconciler-classic-resolve did not see the annotation: it is missing, a later policy adds the annotation, or a generate rule of Kyverno makes the route. For the last two, set myorg.io/backend-on-no-match: wait' ||
                !labelled &&
                  ' matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait' ||
                pattern && join('', [' matches no Service that is named ', pattern, ' and exposes port ', trim(port, ':'), ': correct the name or the port']) ||
                join('', [' matches no Service that exposes port ', trim(port, ':'), ': correct the port of the backend or of the Service'])
              ]))
      validate:
        failureAction: Enforce
        allowExistingViolations: false
        message: "{{ refusal }}"
        deny:
          conditions:
            all:
              - key: "{{ length(refusal) }}"
                operator: GreaterThan
                value: 0
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: ingress-reconciler-classic-warn
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
  annotations:
    ingress-reconciler/annotation-prefix: "myorg.io"
    ingress-reconciler/revision: "3c5e8cf30745"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Warns when several Services match and no strategy says which to use.
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  webhookConfiguration:
    timeoutSeconds: 10
    matchConditions:
    # It has a key that starts with myorg.io/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('myorg.io' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    - name: no-strategy
      expression: >-
        !object.metadata.?annotations[?'myorg.io/backend-strategy'].hasValue()
    # A stamp changes the timestamp and, by way of mutation, Service names. Each
    # slot then has a choice or its stored name, so there is nothing to check,
    # and a second lookup would halve the rate of repairs. A timestamp that goes
    # back is no stamp, but one that was exported into Git.
    - name: not-a-stamp
      expression: >-
        ['myorg.io'].all(prefix, !(request.operation == 'UPDATE' &&
          object.metadata.?annotations[?prefix + '/reconcile-timestamp'].orValue('') >
          oldObject.metadata.?annotations[?prefix + '/reconcile-timestamp'].orValue('')) ||
        [object, oldObject].exists(o, has(o.metadata.annotations) && o.metadata.annotations.exists(key,
          key.startsWith(prefix + '/backend-') &&
          object.metadata.annotations[?key] != oldObject.metadata.?annotations[?key]))) ||
        [dyn(object.spec.?defaultBackend.?service.?port), dyn(object.spec.?rules.orValue([]).map(rule,
          rule.?http.?paths.orValue([]).map(p, [dyn(rule.?host), dyn(p.?path), dyn(p.?pathType), dyn(p.backend.?service.?port),
            dyn(p.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'))])))] !=
        [dyn(oldObject.spec.?defaultBackend.?service.?port), dyn(oldObject.spec.?rules.orValue([]).map(rule,
          rule.?http.?paths.orValue([]).map(p, [dyn(rule.?host), dyn(p.?path), dyn(p.?pathType), dyn(p.backend.?service.?port),
            dyn(p.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'))])))]
    failurePolicy: Ignore
  emitWarning: true
  rules:
    - name: several-matches
      match:
        any:
          - resources:
              kinds: [networking.k8s.io/v1/Ingress]
              operations: [CREATE, UPDATE]
      context:
        - name: newGiven
          variable:
            jmesPath: >-
              items(request.object.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, 'myorg.io/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, 'myorg.io/backend-'), '?'),
                text: regex_replace_all('[^\w./,=!()* \t\r\n-]', truncate(text, `1025`), '?'),
                digest: sha256(text)
              }
        # Slots refer to a selector by its digest: a copy in each would take the
        # context past Kyverno's limit of 2 MiB.
        - name: newTexts
          variable:
            jmesPath: >-
              object_from_lists(newGiven[].key, map(&(starts_with(key, 'match-labels') && digest || text), newGiven))
        # The paths of a rule are written out as JSON with markers, which the rule
        # then fills in. cert-manager's solver paths come and go, so they are not numbered.
        - name: newPaths
          variable:
            jmesPath: >-
              items(request.object.spec.rules || `[]`, 'i', 'rule')[].parse_json(replace_all(replace_all(to_string(
                items(rule.http.paths || `[]`, 'j', 'path')[?!starts_with(path.backend.service.name || '', 'cm-acme-http-solver-')].{
                  pointer: join('', ['/spec/rules/@rule/http/paths/', to_string(j), '/backend']),
                  where: join(' ', ['@host', base64_encode(path.path || '')]),
                  variant: base64_encode(path.pathType || ''),
                  digest: sha256(to_string(path)),
                  rewritable: path.backend.service != `null` && path.backend.service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', path.backend.service.name || '', '?'),
                  port: path.backend.service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', path.backend.service.port.name, '_')]) ||
                    to_string(path.backend.service.port.number || `0`)
                }), '@rule', to_string(i)), '@host', base64_encode(rule.host || '')))[]
        - name: newSlots
          variable:
            jmesPath: >-
              [
                items(newPaths, 'n', 'path')[].merge(path, {id: join('', ['path-', to_string(n)])}),
                [request.object.spec.defaultBackend][?@].{
                  id: 'default', pointer: '/spec/defaultBackend', where: 'default', variant: '',
                  digest: sha256(to_string(@)),
                  rewritable: service != `null` && service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', service.name || '', '?'),
                  port: service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', service.port.name, '_')]) ||
                    to_string(service.port.number || `0`)
                }
              ][]
        # For each slot, the text of the annotations that govern it.
        - name: newSettings
          variable:
            jmesPath: >-
              newSlots[].{slot: @, given: `{{ newTexts }}`}[].merge(slot, {settings: [
                not_null(lookup(given, join('-', ['match-labels', slot.id])), given."match-labels"),
                not_null(lookup(given, join('-', ['match-name', slot.id])), given."match-name"),
                not_null(lookup(given, join('-', ['strategy', slot.id])), given."strategy"),
                not_null(lookup(given, join('-', ['on-no-match', slot.id])), given."on-no-match"),
                not_null(lookup(given, join('-', ['namespace', slot.id])), given."namespace"),
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights")
              ]})
        - name: oldGiven
          variable:
            jmesPath: >-
              items(request.oldObject.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, 'myorg.io/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, 'myorg.io/backend-'), '?'),
                text: regex_replace_all('[^\w./,=!()* \t\r\n-]', truncate(text, `1025`), '?'),
                digest: sha256(text)
              }
        # Slots refer to a selector by its digest: a copy in each would take the
        # context past Kyverno's limit of 2 MiB.
        - name: oldTexts
          variable:
            jmesPath: >-
              object_from_lists(oldGiven[].key, map(&(starts_with(key, 'match-labels') && digest || text), oldGiven))
        # The paths of a rule are written out as JSON with markers, which the rule
        # then fills in. cert-manager's solver paths come and go, so they are not numbered.
        - name: oldPaths
          variable:
            jmesPath: >-
              items(request.oldObject.spec.rules || `[]`, 'i', 'rule')[].parse_json(replace_all(replace_all(to_string(
                items(rule.http.paths || `[]`, 'j', 'path')[?!starts_with(path.backend.service.name || '', 'cm-acme-http-solver-')].{
                  pointer: join('', ['/spec/rules/@rule/http/paths/', to_string(j), '/backend']),
                  where: join(' ', ['@host', base64_encode(path.path || '')]),
                  variant: base64_encode(path.pathType || ''),
                  digest: sha256(to_string(path)),
                  rewritable: path.backend.service != `null` && path.backend.service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', path.backend.service.name || '', '?'),
                  port: path.backend.service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', path.backend.service.port.name, '_')]) ||
                    to_string(path.backend.service.port.number || `0`)
                }), '@rule', to_string(i)), '@host', base64_encode(rule.host || '')))[]
        - name: oldSlots
          variable:
            jmesPath: >-
              [
                items(oldPaths, 'n', 'path')[].merge(path, {id: join('', ['path-', to_string(n)])}),
                [request.oldObject.spec.defaultBackend][?@].{
                  id: 'default', pointer: '/spec/defaultBackend', where: 'default', variant: '',
                  digest: sha256(to_string(@)),
                  rewritable: service != `null` && service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', service.name || '', '?'),
                  port: service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', service.port.name, '_')]) ||
                    to_string(service.port.number || `0`)
                }
              ][]
        # For each slot, the text of the annotations that govern it.
        - name: oldSettings
          variable:
            jmesPath: >-
              oldSlots[].{slot: @, given: `{{ oldTexts }}`}[].merge(slot, {settings: [
                not_null(lookup(given, join('-', ['match-labels', slot.id])), given."match-labels"),
                not_null(lookup(given, join('-', ['match-name', slot.id])), given."match-name"),
                not_null(lookup(given, join('-', ['strategy', slot.id])), given."strategy"),
                not_null(lookup(given, join('-', ['on-no-match', slot.id])), given."on-no-match"),
                not_null(lookup(given, join('-', ['namespace', slot.id])), given."namespace"),
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights")
              ]})
        - name: rewritableIDs
          variable:
            jmesPath: newSlots[?rewritable].id
        - name: keyFaults
          variable:
            jmesPath: >-
              newGiven[].merge(@, {
                known: regex_match('^(match-labels|match-name|strategy|on-no-match|namespace|weights)(-default|-(path|rule)-(0|[1-9][0-9]*))?$', key),
                slot: trim(regex_replace_all('^(match-labels|match-name|strategy|on-no-match|namespace|weights)', key, ''), '-'),
                word: to_lower(regex_replace_all('^\s+|\s+$', text, ''))
              }) | [?known || starts_with(key, 'match')].{key: key, why:
                regex_match('^(match-endpoints|match-pin)(-default|-(path|rule)-(0|[1-9][0-9]*))?$|^match-by-(path|rule)$', key) &&
                  'the classic policies do not have this annotation: move to the cel policies' ||
                !known &&
                  'unknown annotation: write backend-match-labels or backend-match-name, alone or followed by -path-N or -default' ||
                slot && !contains(`{{ rewritableIDs }}`, slot) &&
                  join('', [slot, ' is not a slot with a Service backend: slots are numbered from 0, in document order']) ||
                length(text) > `1024` &&
                  'the value is too long, and the limit is 1024 bytes: shorten it' ||
                starts_with(key, 'match-labels') && word != '-' && (regex_match('^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/', text) ||
                  !regex_match('^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$', join('', [text, ',']))) &&
                  'the value is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, in plain ASCII and with commas between them' ||
                starts_with(key, 'match-name') && !regex_match('^\s*[a-z0-9*-]+\s*$', text) &&
                  'the value is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*' ||
                starts_with(key, 'on-no-match') && !contains(['reject', 'wait'], word) &&
                  'the value is not a way to treat no match: write reject or wait' ||
                (starts_with(key, 'weights') || starts_with(key, 'strategy') && word == 'weighted') &&
                  'weighted needs weights, which an Ingress does not have: use an HTTPRoute and the cel policies' ||
                starts_with(key, 'namespace') &&
                  'backend-namespace needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && word == 'round-robin' &&
                  'round-robin needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && !contains(['first', 'newest', 'oldest', 'sticky', 'unique'], word) &&
                  'the value is not a strategy: write first, newest, oldest, sticky or unique'
              } | [?why].join('', ['myorg.io/backend-', key, ': ', why])
        # The first fault, or ''. No lookup is made unless this is empty.
        - name: fault
          variable:
            jmesPath: >-
              length(newSlots) > `256` &&
                join('', ['there are ', to_string(length(newSlots)), ' slots, and the limit is 256: split this Ingress']) ||
              length(newGiven[?starts_with(key, 'match-labels')]) > `32` &&
                join('', ['there are ', to_string(length(newGiven[?starts_with(key, 'match-labels')])), ' selector annotations, and the limit is 32: split this Ingress']) ||
              keyFaults[0] ||
              length(newSettings[?rewritable && settings[0] != `null`]) == `0` &&
                'there is no slot to rewrite: set myorg.io/backend-match-labels and give it a Service backend, or remove the annotations' ||
              ''
        # The stored slots under three keys, from the closest fit to the loosest,
        # so that an unchanged slot never inherits a neighbour's Service. They are
        # reversed because the last of a repeated key wins.
        - name: predecessors
          variable:
            jmesPath: >-
              reverse(oldSettings)[].{keys: [join('|', [where, variant, id]), join('|', [where, variant]), where],
                slot: {name: rewritable && name || '', settings: settings}} |
              object_from_lists([].keys[], [].[slot, slot, slot][])
        # "query" is the selector as the API server takes it: without empty terms
        # and, for older servers, without several commas at the end of a set.
        - name: selectors
          variable:
            jmesPath: >-
              newGiven[?starts_with(key, 'match-labels')].{digest: digest, text: trim(regex_replace_all('\s+', text, ' '), ' ')} |
              [?text != '-'].merge(@, {query: trim(regex_replace_all('(\([^)]*\))|(,),*',
                regex_replace_all(',+\)', replace_all(regex_replace_all(' ?([,=!()]) ?', text, '$1'), ' ', '+'), ',)'), '$1$2'), ',')}) |
              {
                text: object_from_lists([].digest, [].text),
                search: object_from_lists([].digest, [].sha256(query)),
                query: object_from_lists([].sha256(query), [].query)
              }
        # "kept" is what the slot names if nothing matches.
        - name: governed
          variable:
            jmesPath: >-
              newSettings[?rewritable].{slot: @, all: `{{ predecessors }}`}[].merge(slot, {
                search: lookup(`{{ selectors.search }}`, slot.settings[0] || ''),
                pattern: regex_replace_all('\s', slot.settings[1] || '', ''),
                strategy: to_lower(regex_replace_all('\s', slot.settings[2] || '', '')),
                wait: to_lower(regex_replace_all('\s', slot.settings[3] || '', '')) == 'wait',
                before: lookup(all, join('|', [slot.where, slot.variant, slot.id])) ||
                  lookup(all, join('|', [slot.where, slot.variant])) || lookup(all, slot.where)
              }) | [?search].{
                id: id, pointer: pointer, name: name, port: port, selector: settings[0], search: search,
                pattern: pattern, strategy: strategy, wait: wait,
                stored: before.name || '',
                kept: (wait || before.settings == settings) && before.name || ''
              }
        - name: wanted
          variable:
            jmesPath: "fault == '' && governed[?!strategy] || `[]`"
        - name: searches
          variable:
            jmesPath: sort(keys(object_from_lists(wanted[].search, wanted[].search)))
        - name: queries
          variable:
            jmesPath: searches[].lookup(`{{ selectors.query }}`, @)
        # There is an entry for each selector that an Ingress may have, because a
        # foreach counts the whole context against Kyverno's limit on every turn.
        # Each order of the Services is one string, of a ";name,port,port," for
        # each, with its TCP ports. An ExternalName Service without ports has the port *.
        - name: list0
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[0] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: &orders >-
              sort_by(items[?!(metadata.deletionTimestamp) && !starts_with(metadata.name, 'cm-acme-http-solver-')].{
                name: metadata.name, created: metadata.creationTimestamp,
                entry: join('', [';', metadata.name, ',', !(spec.ports) && spec.type == 'ExternalName' && '*' ||
                  join(',', (spec.ports || `[]`)[?(protocol || 'TCP') == 'TCP'].[to_string(port), join('', [':', name || ''])][]), ','])
              }, &name) | {
                first: join('', [].entry),
                oldest: join('', sort_by([*], &created)[].entry),
                newest: join('', reverse(sort_by(reverse(@), &created))[].entry)
              }
        - name: list1
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[1] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list2
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[2] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list3
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[3] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list4
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[4] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list5
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[5] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list6
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[6] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list7
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[7] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list8
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[8] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list9
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[9] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list10
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[10] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list11
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[11] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list12
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[12] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list13
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[13] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list14
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[14] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list15
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[15] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list16
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[16] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list17
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[17] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list18
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[18] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list19
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[19] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list20
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[20] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list21
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[21] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list22
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[22] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list23
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[23] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list24
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[24] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list25
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[25] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list26
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[26] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list27
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[27] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list28
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[28] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list29
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[29] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list30
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[30] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        - name: list31
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[31] || 'myorg.io/bridge' }},!myorg.io/bridge
            jmesPath: *orders
        # Kyverno loads an entry only when an expression names it, so only the
        # lookups that are named here are made.
        - name: listNames
          variable:
            jmesPath: join(', ', items(searches, 'n', 'search')[].join('', ['list', to_string(n)])) || 'searches'
        - name: lists
          variable:
            jmesPath: object_from_lists(searches, [{{ listNames }}])
        # A regular expression keeps the names of the entries that have the slot's
        # name and port, best first.
        - name: resolved
          variable:
            jmesPath: >-
              wanted[].{slot: @, orders: lookup(`{{ lists }}`, search)}[].{slot: slot, labelled: orders.first != '', candidates:
                split(regex_replace_all(
                  join('', [';(', replace_all(slot.pattern || '*', '*', '[^,;]*'), '),([^;]*,)?(', slot.port, '|\*),[^;]*|;[^;]*']),
                  lookup(orders, contains(['newest', 'oldest'], slot.strategy) && slot.strategy || 'first'), '$1 '), ' ')[?@]
              }[].merge(slot, {
                labelled: labelled, found: length(candidates), named: contains(candidates, slot.name),
                choice: slot.strategy == 'sticky' && contains(candidates, slot.stored) && slot.stored ||
                  (slot.strategy != 'unique' || length(candidates) == `1`) && candidates[0] || ''
              })
        - name: warning
          variable:
            jmesPath: >-
              join('', resolved[?found > `1`] | [:1].join('', [
                id, ': selector "', lookup(`{{ selectors.text }}`, selector), '" in namespace {{ request.namespace }}', ' matches ', to_string(found),
                ' Services, so the lowest name is used: set myorg.io/backend-strategy to choose'
              ]))
      validate:
        failureAction: Audit
        allowExistingViolations: false
        message: "{{ warning }}"
        deny:
          conditions:
            all:
              - key: "{{ length(warning) }}"
                operator: GreaterThan
                value: 0
