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
    ingress-reconciler/annotation-prefix: "$(INGRESS_RECONCILER_ANNOTATION_PREFIX)"
    ingress-reconciler/revision: "d380e05e8a6e"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Rewrites each backend to the Service that its label selector chooses.
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  webhookConfiguration:
    timeoutSeconds: 10
    matchConditions:
    # It has a key that starts with $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('$(INGRESS_RECONCILER_ANNOTATION_PREFIX)' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    # While Kyverno is down, the binary stores what these policies would have.
    - name: not-a-direct-write
      expression: >-
        request.operation != 'UPDATE' || !has(request.options) || dyn(request.options).?fieldManager.orValue('') != 'ingress-reconciler-direct'
    failurePolicy: Fail
  rules:
    - name: resolve
      match:
        any:
          - resources:
              kinds: [networking.k8s.io/v1/Ingress]
              operations: [CREATE, UPDATE]
      mutate:
        # Only inside a foreach may the whole patch be a variable. The context stands inside
        # it too, since Kyverno would evaluate an outer one three times.
        foreach:
          - list: "['once']"
            context:
              - name: newGiven
                variable:
                  jmesPath: >-
                    items(request.object.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-')].{
                      key: regex_replace_all('[^\w.-]', trim_prefix(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-'), '?'),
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
                      not_null(lookup(given, join('-', ['weights', slot.id])), given."weights"),
                      not_null(lookup(given, join('-', ['match-endpoints', slot.id])), given."match-endpoints")
                    ]})
              - name: oldGiven
                variable:
                  jmesPath: >-
                    items(request.oldObject.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-')].{
                      key: regex_replace_all('[^\w.-]', trim_prefix(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-'), '?'),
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
                      not_null(lookup(given, join('-', ['weights', slot.id])), given."weights"),
                      not_null(lookup(given, join('-', ['match-endpoints', slot.id])), given."match-endpoints")
                    ]})
              - name: rewritableIDs
                variable:
                  jmesPath: newSlots[?rewritable].id
              - name: keyFaults
                variable:
                  jmesPath: >-
                    newGiven[].merge(@, {
                      known: regex_match('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints)(-default|-(path|rule)-(0|[1-9][0-9]*))?$', key),
                      slot: trim(regex_replace_all('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints)', key, ''), '-'),
                      word: to_lower(regex_replace_all('^\s+|\s+$', text, ''))
                    }) | [?known || starts_with(key, 'match')].{key: key, why:
                      regex_match('^match-pin(-default|-(path|rule)-(0|[1-9][0-9]*))?$|^match-by-(path|rule)$', key) &&
                        'the classic policies do not have this annotation: move to the cel policies' ||
                      !known &&
                        'unknown annotation: write backend-match-labels, -name or -endpoints, alone or followed by -path-N or -default' ||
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
                      starts_with(key, 'match-endpoints') && !contains(['any', 'ready'], word) &&
                        'the value is not a way to treat endpoints: write any or ready' ||
                      (starts_with(key, 'weights') || starts_with(key, 'strategy') && word == 'weighted') &&
                        'weighted needs weights, which an Ingress does not have: use an HTTPRoute and the cel policies' ||
                      starts_with(key, 'namespace') &&
                        'backend-namespace needs bridges, which the classic policies do not have: move to the cel policies' ||
                      starts_with(key, 'strategy') && word == 'round-robin' &&
                        'round-robin needs bridges, which the classic policies do not have: move to the cel policies' ||
                      starts_with(key, 'strategy') && !contains(['first', 'newest', 'oldest', 'sticky', 'unique'], word) &&
                        'the value is not a strategy: write first, newest, oldest, sticky or unique'
                    } | [?why].join('', ['$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-', key, ': ', why])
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
                      'there is no slot to rewrite: set $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-match-labels and give it a Service backend, or remove the annotations' ||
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
                      id: object_from_lists([].digest, [].truncate(sha256(join('|', ['{{ request.namespace }}', replace_all(text, ' ', '')])), `10`)),
                      bound: object_from_lists([].digest, [].not_null(regex_match('(^|[\s,!])cluster\.x-k8s\.io/cluster-name($|[^\w./-])', text) && 'no' || 'yes')),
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
                      selectorID: lookup(`{{ selectors.id }}`, settings[0]), bound: lookup(`{{ selectors.bound }}`, settings[0]) == 'yes',
                      group: join(' ', [lookup(`{{ selectors.id }}`, settings[0]), truncate(sha256(join('|', [port, pattern, strategy])), `6`)]),
                      stored: before.name || '', inUse: before.name || name,
                      newAndNamed: !(before.name) && name != 'placeholder' && regex_match('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$', name) &&
                        !contains(`{{ newGiven[].key }}`, join('-', ['match-labels', id])),
                      kept: (wait || before.settings == settings) && before.name || ''
                    }
              - name: stateLines
                variable:
                  jmesPath: >-
                    [(request.operation == 'UPDATE' && request.oldObject || request.object).metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-state" || ''] | [?length(@) <= `65536`] |
                    split(@[0] || '', `"\n"`)[:512] | [?regex_match('^[0-9a-f]{10} [0-9a-f]{6} [\w.-]+ [a-z0-9-]+ [0-9TZ:-]+ [0-9a-z-]+( [\w =/:-]*)?$', @)]
              - name: recordedClusters
                variable:
                  jmesPath: reverse(stateLines)[*].split(@, ' ') | [?@[2] != '-'] | object_from_lists([*][0], [*][2])
              - name: recordedServices
                variable:
                  jmesPath: >-
                    reverse(stateLines)[].{group: truncate(@, `17`), name: split(@, ' ')[3]} |
                    object_from_lists([].group, [].not_null(name != 'placeholder' && regex_match('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$', name) && name || ''))
              - name: unchanged
                variable:
                  jmesPath: >-
                    request.operation == 'UPDATE' && newGiven[].[key, digest] == oldGiven[].[key, digest] &&
                    newSlots[].[id, where, digest] == oldSlots[].[id, where, digest]
              - name: stamp
                variable:
                  jmesPath: >-
                    {
                      update: request.operation == 'UPDATE',
                      new: request.object.metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-timestamp" || '',
                      old: request.oldObject.metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-timestamp" || '',
                      words: split(request.object.metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-proposal" || '', ' ')
                    } | {advanced: update && to_string(compare(new, old)) == '1', named: words[0] == new, words: words} | {
                      proposing: advanced && named,
                      byOthers: advanced && !named,
                      entries: (advanced && named && reverse(words[1:257]) || `[]`) |
                        [?regex_match('^[a-z0-9-]+:[a-z0-9,-]+:[a-z0-9][a-z0-9,-]*$', @)].split(@, ':') | object_from_lists([*][0], [*].{from: @[1], to: @[2]})
                    }
              - name: hadPin
                variable:
                  jmesPath: length(oldGiven[?starts_with(key, 'match-pin')]) > `0`
              - name: knownGroups
                variable:
                  jmesPath: stateLines[].truncate(@, `17`)
              # A pause that the write would remove, without a reason that Kyverno could expand.
              - name: droppedPause
                variable:
                  jmesPath: >-
                    [request.operation == 'UPDATE' && request.options.fieldManager != 'ingress-reconciler-pause' &&
                        regex_match('^\s*$', request.object.metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-pause" || '') &&
                      regex_replace_all('^\s+|\s+$', request.oldObject.metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-pause" || '', '') || ''] |
                    map(&(length(@) < `256` && regex_match('^[\w ,:/>.*=\n-]*$', @) && @ || regex_replace_all('(?s)[^0-9TZ:+.-].*', @, '')), @) | @[0]
              - name: storedGeneration
                variable:
                  jmesPath: request.operation == 'UPDATE' && to_string(request.oldObject.metadata.generation) || ''
              - name: sentState
                variable:
                  jmesPath: sha256(request.object.metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-state" || '')
              # Home and the history stay as they are stored, unless they are damaged.
              - name: changedTexts
                variable:
                  jmesPath: >-
                    [
                      {
                        key: 'reconcile-home',
                        sent: request.object.metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-home" || '',
                        text: ([(request.operation == 'UPDATE' && request.oldObject || request.object).metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-home" || ''] |
                          [?length(@) <= `65536` && regex_match('^[\w ,:/>.*=\n-]*$', @)] | @[0] || '')
                      },
                      {
                        key: 'reconcile-history',
                        sent: request.object.metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-history" || '',
                        text: ([(request.operation == 'UPDATE' && request.oldObject || request.object).metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-history" || ''] |
                          [?length(@) <= `32768` && regex_match('^[\w ,:/>.*=\n-]*$', @)] | @[0] || '')
                      }
                    ] | [?text != sent].{key: key, text: text}
              # Invalid annotations are left to the validating policy: an error here
              # would hide its message.
              - name: wanted
                variable:
                  jmesPath: >-
                    (fault == '' && governed || `[]`)[].merge(@, {entry: lookup(`{{ stamp.entries }}`, id), rerun: `{{ stamp.byOthers }}` && strategy != ''})[]
                      .merge(@, {offer: strategy != 'unique' && entry && entry.from == stored && entry.to || ''})
              - name: searches
                variable:
                  jmesPath: sort(keys(object_from_lists(wanted[].search, wanted[].search)))
              - name: queries
                variable:
                  jmesPath: searches[].lookup(`{{ selectors.query }}`, @)
              # There is an entry for each selector that an Ingress may have, because a
              # foreach counts the whole context against Kyverno's limit on every turn.
              # Each order of the Services is one string, of a ";name,@cluster,port,port," for
              # each, with its TCP ports. An ExternalName Service without ports has the port *.
              # "ranks" holds each one's number of labels, tools' aside, and creation time.
              - name: list0
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[0] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: &orders >-
                    sort_by(items[?!(metadata.deletionTimestamp) && !starts_with(metadata.name, 'cm-acme-http-solver-')].{
                      name: metadata.name, created: metadata.creationTimestamp, cluster: metadata.labels."cluster.x-k8s.io/cluster-name" || '',
                      labels: items(metadata.labels || `{}`, 'key', 'value')[?!starts_with(key, 'velero.io/') &&
                        !contains(['$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/drain', 'app.kubernetes.io/version', 'helm.sh/chart', 'chart', 'tags.datadoghq.com/version', 'skaffold.dev/run-id', 'kapp.k14s.io/association', 'moniker.spinnaker.io/sequence'], key)].join('=', [key, value]),
                      entry: join('', [';', metadata.name, ',@', metadata.labels."cluster.x-k8s.io/cluster-name" || '', ',', !(spec.ports) && spec.type == 'ExternalName' && '*' ||
                        join(',', (spec.ports || `[]`)[?(protocol || 'TCP') == 'TCP'].[to_string(port), join('', [':', name || ''])][]), ','])
                    }, &name)[].merge(@, {tenant: labels[?starts_with(@, 'cluster.x-k8s.io/') &&
                      regex_match('^[^/]*/(cluster-name|tenant-service-name|tenant-service-namespace)=', @)]}) | {
                      oneTenantService: !([?length(tenant) != `3`]) && length(object_from_lists([].join(',', tenant), [].name)) == `1`,
                      clusters: object_from_lists([?cluster].name, [?cluster].cluster),
                      ranks: object_from_lists([].name, [].join(' ', [to_string(add(`100000`, length(labels))), created || '-'])),
                      first: join('', [].entry),
                      oldest: join('', sort_by([*], &created)[].entry),
                      newest: join('', reverse(sort_by(reverse(@), &created))[].entry)
                    }
              - name: list1
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[1] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list2
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[2] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list3
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[3] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list4
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[4] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list5
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[5] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list6
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[6] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list7
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[7] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list8
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[8] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list9
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[9] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list10
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[10] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list11
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[11] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list12
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[12] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list13
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[13] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list14
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[14] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list15
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[15] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list16
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[16] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list17
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[17] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list18
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[18] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list19
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[19] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list20
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[20] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list21
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[21] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list22
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[22] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list23
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[23] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list24
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[24] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list25
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[25] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list26
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[26] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list27
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[27] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list28
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[28] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list29
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[29] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list30
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[30] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              - name: list31
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[31] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
                  jmesPath: *orders
              # Kyverno loads an entry only when an expression names it, so only the
              # lookups that are named here are made.
              - name: listNames
                variable:
                  jmesPath: join(', ', items(searches, 'n', 'search')[].join('', ['list', to_string(n)])) || 'searches'
              - name: lists
                variable:
                  jmesPath: object_from_lists(searches, [{{ listNames }}])
              - name: clusters
                variable:
                  jmesPath: "object_from_lists(searches, [{{ listNames }}][].{of: clusters || `{}`})"
              # The cluster that each selector belongs to: the recorded one, else that of a Service which
              # the route names. They are listed from the least telling, as the last of a repeated key wins.
              - name: tenancies
                variable:
                  value: {governed: "{{ governed }}", oldSettings: "{{ oldSettings }}"}
                  jmesPath: >-
                    [
                      reverse(governed[?!stored]),
                      reverse(oldSettings[?rewritable].{inUse: name, search: lookup(`{{ selectors.search }}`, settings[0] || ''),
                        selectorID: lookup(`{{ selectors.id }}`, settings[0] || '')}),
                      reverse(governed[?stored])
                    ][] | [?search].{id: selectorID, cluster: lookup(lookup(`{{ clusters }}`, search).of || `{}`, inUse)} | [?cluster] |
                    merge(object_from_lists([].id, [].cluster), `{{ recordedClusters }}`)
              # Failing that, it is the only one among the matches. A regular expression keeps the names
              # of the entries that have the slot's name, cluster and port, best first.
              - name: found
                variable:
                  value: {wanted: "{{ wanted }}"}
                  jmesPath: >-
                    wanted[].{slot: @, list: lookup(`{{ lists }}`, search)}[].merge(@, {
                      order: lookup(list, contains(['newest', 'oldest'], slot.strategy) && slot.strategy || 'first'),
                      among: sort(keys(object_from_lists(values(list.clusters), values(list.clusters))))
                    })[].merge(@, {
                      cluster: lookup(`{{ tenancies }}`, slot.selectorID) || length(among) == `1` && among[0] || '',
                      recorded: lookup(`{{ recordedServices }}`, slot.group) || '',
                      head: join('', [';(', replace_all(slot.pattern || '*', '*', '[^,;]*'), '),@']),
                      tail: join('', [',([^;]*,)?(', slot.port, '|\*),[^;]*|;[^;]*'])
                    })[].merge(@, {
                      candidates: split(regex_replace_all(
                        join('', [head, slot.bound && join('', ['(?:', replace_all(cluster, '.', '[.]'), ')?']) || '[^,;]*', tail]), order, '$1 '), ' ')[?@]
                    })[].merge(slot, {
                      labelled: order != '', found: length(candidates), first: candidates[0] || '',
                      matched: length(candidates) == `1` || length(candidates) > `1` && slot.strategy != 'unique',
                      firstRank: lookup(list.ranks, candidates[0] || '') || ' ', ownRank: lookup(list.ranks, slot.inUse) || ' ',
                      firstCluster: lookup(list.clusters, candidates[0] || '') || '', ownCluster: lookup(list.clusters, slot.inUse) || '',
                      named: contains(candidates, slot.name), current: contains(candidates, slot.inUse),
                      offered: slot.offer && contains(candidates, slot.offer),
                      offerCluster: lookup(list.clusters, slot.offer || '') || '', namedCluster: lookup(list.clusters, slot.name) || '',
                      recorded: {name: recorded, fits: contains(candidates, recorded), cluster: lookup(list.clusters, recorded) || ''},
                      cluster: cluster, oneTenantService: list.oneTenantService,
                      inOtherCluster: !candidates && among && regex_match('[a-z0-9]', regex_replace_all(join('[^,;]*', [head, tail]), order, '$1')),
                      rivals: !candidates && join(', ', length(list.clusters) > `256` && [among[0], among[-1]] || among[:8])
                    })
              - name: suspects
                variable:
                  value: {found: "{{ found }}"}
                  jmesPath: found[?newAndNamed && matched && !named].name | sort(keys(object_from_lists(@, @)))
              - name: named0
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[0] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named1
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[1] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named2
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[2] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named3
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[3] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named4
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[4] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named5
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[5] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named6
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[6] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named7
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[7] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named8
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[8] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named9
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[9] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named10
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[10] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named11
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[11] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named12
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[12] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named13
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[13] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named14
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[14] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: named15
                apiCall:
                  urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[15] || 'placeholder' }}
                  jmesPath: items[].metadata.name
              - name: namedNames
                variable:
                  jmesPath: join(', ', items(suspects[:16], 'n', 'name')[].join('', ['named', to_string(n)])) || 'suspects'
              # A name past the first 16 counts as existing.
              - name: strays
                variable:
                  jmesPath: "[{{ namedNames }}, suspects[16:]][]"
              - name: judged
                variable:
                  value: {found: "{{ found }}"}
                  jmesPath: "found[].merge(@, {stray: newAndNamed && matched && !named && contains(`{{ strays }}`, name)})"
              # The slots that can tell which Service a group is on: its stored ones, or else its new ones.
              # The recorded Service stands while it is a candidate, or the stored route may still be on it.
              - name: witnesses
                variable:
                  value: {found: "{{ found }}"}
                  jmesPath: >-
                    found[?stored || !contains(`{{ found[?stored].group }}`, group)].{group: group, name: inUse, cluster: ownCluster, fits: current,
                      rank: join(' ', [ownRank, inUse]), onRecord: !current || recorded.fits ||
                        recorded.name && (contains(`{{ oldSlots[?rewritable].name }}`, recorded.name) || `{{ hadPin }}`)}
              # The groups that are on another Service than the recorded one.
              - name: groupServices
                variable:
                  value: {witnesses: "{{ witnesses }}"}
                  jmesPath: >-
                    reverse(sort_by(witnesses[?!contains(`{{ witnesses[?onRecord].group }}`, group)], &rank)) | object_from_lists([].group, @)
              # A slot gets the proposal, else its stored Service, else its group's Service or the strategy's choice. With no
              # strategy, only a new group gets the lowest of several names: any other choice is left to the binary.
              # Under sticky, or in a tie of creation times, the strategy itself keeps the Service in use.
              - name: resolved
                variable:
                  value: {judged: "{{ judged }}"}
                  jmesPath: >-
                    judged[].merge(@, {ofGroup: lookup(`{{ groupServices }}`, group) || recorded})[].merge(@,
                      {canary: !strategy && current && inUse != ofGroup.name},
                      (!matched || stray) && {choice: ''} ||
                      offered && {choice: offer, choiceCluster: offerCluster} ||
                      current && (!rerun || strategy == 'sticky' ||
                          contains(['newest', 'oldest'], strategy) && split(ownRank, ' ')[1] == split(firstRank, ' ')[1]) &&
                        {choice: inUse, choiceCluster: ownCluster} ||
                      !strategy && ofGroup.fits && {choice: ofGroup.name, choiceCluster: ofGroup.cluster} ||
                      (strategy || found == `1` || !(ofGroup.name) && !kept) && {choice: first, choiceCluster: firstCluster} ||
                      {choice: named && !(ofGroup.name && kept) && name || '', choiceCluster: namedCluster})
              - name: accepted
                variable:
                  value: {proposing: "{{ stamp.proposing && fault == '' }}", resolved: "{{ resolved }}"}
                  jmesPath: proposing && !(resolved[?entry && entry.to != choice])
              # Only the missing lines are written. One names the Service that its slot leaves, so that the binary sees the move.
              - name: startedLines
                variable:
                  value: {resolved: "{{ resolved }}"}
                  jmesPath: >-
                    resolved[?choice && !canary && !contains(`{{ knownGroups }}`, group)].{
                      key: group,
                      rest: join(' ', [lookup(`{{ recordedClusters }}`, selectorID) || bound && choiceCluster || '-',
                        stored != 'placeholder' && regex_match('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$', stored) && stored || choice, '- -'])
                    }
              - name: firstOfGroup
                variable:
                  jmesPath: reverse(items(startedLines, 'n', 'line')[]) | object_from_lists([].line.key, [].n)
              # The second tells the guard that this policy has seen the write.
              - name: keptByPolicy
                variable:
                  value:
                    droppedPause: "{{ droppedPause }}"
                    generation: "{{ storedGeneration }}"
                    isRefused: "{{ fault && !unchanged }}"
                    resolved: "{{ resolved }}"
                  jmesPath: >-
                    [
                      {key: 'reconcile-pause', text: droppedPause},
                      {key: 'reconcile-checked', text:
                        (isRefused || resolved[?(choice || kept || name) == 'placeholder' && stored != 'placeholder']) && generation}
                    ] | [?text]
              - name: nextRecord
                variable:
                  value:
                    isInvalid: "{{ fault != '' }}"
                    stateLines: "{{ stateLines }}"
                    startedLines: "{{ startedLines }}"
                    sentState: "{{ sentState }}"
                    changedTexts: "{{ changedTexts }}"
                  jmesPath: >-
                    [
                      [{key: 'reconcile-state', sent: sentState, text: join(`"\n"`, [
                        isInvalid && stateLines || stateLines[?contains(`{{ governed[].selectorID }}`, truncate(@, `10`))],
                        items(startedLines, 'n', 'line')[?n == lookup(`{{ firstOfGroup }}`, line.key)].join(' ', [line.key, line.rest])
                      ][])}] | [?sha256(text) != sent],
                      changedTexts
                    ][].{path: join('', ['/metadata/annotations/$(INGRESS_RECONCILER_ANNOTATION_PREFIX)~1', key]), text: text}
              - name: patches
                variable:
                  value: {resolved: "{{ resolved }}", keptByPolicy: "{{ keptByPolicy }}", accepted: "{{ accepted }}", nextRecord: "{{ nextRecord }}"}
                  jmesPath: >-
                    [
                      resolved[?!stray && (choice || kept || name) != name].{op: 'add', path: join('', [pointer, '/service/name']), value: choice || kept},
                      keptByPolicy[].{op: 'add', path: join('', ['/metadata/annotations/$(INGRESS_RECONCILER_ANNOTATION_PREFIX)~1', key]), value: text},
                      (!accepted && nextRecord || `[]`)[].not_null(text && {op: 'add', path: path, value: text} || {op: 'remove', path: path})
                    ][]
            preconditions:
              all:
                - key: "{{ length(patches) }}"
                  operator: GreaterThan
                  value: 0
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
    ingress-reconciler/annotation-prefix: "$(INGRESS_RECONCILER_ANNOTATION_PREFIX)"
    ingress-reconciler/revision: "d380e05e8a6e"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Refuses invalid backend annotations, and backends that match no Service.
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  webhookConfiguration:
    timeoutSeconds: 10
    matchConditions:
    # It has a key that starts with $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('$(INGRESS_RECONCILER_ANNOTATION_PREFIX)' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    # While Kyverno is down, the binary stores what these policies would have.
    - name: not-a-direct-write
      expression: >-
        request.operation != 'UPDATE' || !has(request.options) || dyn(request.options).?fieldManager.orValue('') != 'ingress-reconciler-direct'
    # A stamp changes the timestamp and, by way of mutation, Service names. Each
    # slot then has a choice or its stored name, so there is nothing to check,
    # and a second lookup would halve the rate of repairs. A timestamp that goes
    # back is no stamp, but one that was exported into Git.
    - name: not-a-stamp
      expression: >-
        ['$(INGRESS_RECONCILER_ANNOTATION_PREFIX)'].all(prefix, !(request.operation == 'UPDATE' &&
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
              items(request.object.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-'), '?'),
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
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights"),
                not_null(lookup(given, join('-', ['match-endpoints', slot.id])), given."match-endpoints")
              ]})
        - name: oldGiven
          variable:
            jmesPath: >-
              items(request.oldObject.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-'), '?'),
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
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights"),
                not_null(lookup(given, join('-', ['match-endpoints', slot.id])), given."match-endpoints")
              ]})
        - name: rewritableIDs
          variable:
            jmesPath: newSlots[?rewritable].id
        - name: keyFaults
          variable:
            jmesPath: >-
              newGiven[].merge(@, {
                known: regex_match('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints)(-default|-(path|rule)-(0|[1-9][0-9]*))?$', key),
                slot: trim(regex_replace_all('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints)', key, ''), '-'),
                word: to_lower(regex_replace_all('^\s+|\s+$', text, ''))
              }) | [?known || starts_with(key, 'match')].{key: key, why:
                regex_match('^match-pin(-default|-(path|rule)-(0|[1-9][0-9]*))?$|^match-by-(path|rule)$', key) &&
                  'the classic policies do not have this annotation: move to the cel policies' ||
                !known &&
                  'unknown annotation: write backend-match-labels, -name or -endpoints, alone or followed by -path-N or -default' ||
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
                starts_with(key, 'match-endpoints') && !contains(['any', 'ready'], word) &&
                  'the value is not a way to treat endpoints: write any or ready' ||
                (starts_with(key, 'weights') || starts_with(key, 'strategy') && word == 'weighted') &&
                  'weighted needs weights, which an Ingress does not have: use an HTTPRoute and the cel policies' ||
                starts_with(key, 'namespace') &&
                  'backend-namespace needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && word == 'round-robin' &&
                  'round-robin needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && !contains(['first', 'newest', 'oldest', 'sticky', 'unique'], word) &&
                  'the value is not a strategy: write first, newest, oldest, sticky or unique'
              } | [?why].join('', ['$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-', key, ': ', why])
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
                'there is no slot to rewrite: set $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-match-labels and give it a Service backend, or remove the annotations' ||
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
                id: object_from_lists([].digest, [].truncate(sha256(join('|', ['{{ request.namespace }}', replace_all(text, ' ', '')])), `10`)),
                bound: object_from_lists([].digest, [].not_null(regex_match('(^|[\s,!])cluster\.x-k8s\.io/cluster-name($|[^\w./-])', text) && 'no' || 'yes')),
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
                selectorID: lookup(`{{ selectors.id }}`, settings[0]), bound: lookup(`{{ selectors.bound }}`, settings[0]) == 'yes',
                group: join(' ', [lookup(`{{ selectors.id }}`, settings[0]), truncate(sha256(join('|', [port, pattern, strategy])), `6`)]),
                stored: before.name || '', inUse: before.name || name,
                newAndNamed: !(before.name) && name != 'placeholder' && regex_match('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$', name) &&
                  !contains(`{{ newGiven[].key }}`, join('-', ['match-labels', id])),
                kept: (wait || before.settings == settings) && before.name || ''
              }
        - name: stateLines
          variable:
            jmesPath: >-
              [(request.operation == 'UPDATE' && request.oldObject || request.object).metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-state" || ''] | [?length(@) <= `65536`] |
              split(@[0] || '', `"\n"`)[:512] | [?regex_match('^[0-9a-f]{10} [0-9a-f]{6} [\w.-]+ [a-z0-9-]+ [0-9TZ:-]+ [0-9a-z-]+( [\w =/:-]*)?$', @)]
        - name: recordedClusters
          variable:
            jmesPath: reverse(stateLines)[*].split(@, ' ') | [?@[2] != '-'] | object_from_lists([*][0], [*][2])
        - name: recordedServices
          variable:
            jmesPath: >-
              reverse(stateLines)[].{group: truncate(@, `17`), name: split(@, ' ')[3]} |
              object_from_lists([].group, [].not_null(name != 'placeholder' && regex_match('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$', name) && name || ''))
        - name: unchanged
          variable:
            jmesPath: >-
              request.operation == 'UPDATE' && newGiven[].[key, digest] == oldGiven[].[key, digest] &&
              newSlots[].[id, where, digest] == oldSlots[].[id, where, digest]
        - name: gitOpsDryRun
          variable:
            jmesPath: >-
              request.dryRun == `true` && contains(['kustomize-controller', 'helm-controller', 'flux-operator', 'argocd-controller'], request.options.fieldManager || '')
        # A slot that kept its stored name, or is waiting for its first, needs no lookup.
        - name: wanted
          variable:
            jmesPath: "fault == '' && !gitOpsDryRun && governed[?(kept && kept != name) || (!kept && (!wait || newAndNamed))] || `[]`"
        - name: searches
          variable:
            jmesPath: sort(keys(object_from_lists(wanted[].search, wanted[].search)))
        - name: queries
          variable:
            jmesPath: searches[].lookup(`{{ selectors.query }}`, @)
        # There is an entry for each selector that an Ingress may have, because a
        # foreach counts the whole context against Kyverno's limit on every turn.
        # Each order of the Services is one string, of a ";name,@cluster,port,port," for
        # each, with its TCP ports. An ExternalName Service without ports has the port *.
        # "ranks" holds each one's number of labels, tools' aside, and creation time.
        - name: list0
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[0] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: &orders >-
              sort_by(items[?!(metadata.deletionTimestamp) && !starts_with(metadata.name, 'cm-acme-http-solver-')].{
                name: metadata.name, created: metadata.creationTimestamp, cluster: metadata.labels."cluster.x-k8s.io/cluster-name" || '',
                labels: items(metadata.labels || `{}`, 'key', 'value')[?!starts_with(key, 'velero.io/') &&
                  !contains(['$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/drain', 'app.kubernetes.io/version', 'helm.sh/chart', 'chart', 'tags.datadoghq.com/version', 'skaffold.dev/run-id', 'kapp.k14s.io/association', 'moniker.spinnaker.io/sequence'], key)].join('=', [key, value]),
                entry: join('', [';', metadata.name, ',@', metadata.labels."cluster.x-k8s.io/cluster-name" || '', ',', !(spec.ports) && spec.type == 'ExternalName' && '*' ||
                  join(',', (spec.ports || `[]`)[?(protocol || 'TCP') == 'TCP'].[to_string(port), join('', [':', name || ''])][]), ','])
              }, &name)[].merge(@, {tenant: labels[?starts_with(@, 'cluster.x-k8s.io/') &&
                regex_match('^[^/]*/(cluster-name|tenant-service-name|tenant-service-namespace)=', @)]}) | {
                oneTenantService: !([?length(tenant) != `3`]) && length(object_from_lists([].join(',', tenant), [].name)) == `1`,
                clusters: object_from_lists([?cluster].name, [?cluster].cluster),
                ranks: object_from_lists([].name, [].join(' ', [to_string(add(`100000`, length(labels))), created || '-'])),
                first: join('', [].entry),
                oldest: join('', sort_by([*], &created)[].entry),
                newest: join('', reverse(sort_by(reverse(@), &created))[].entry)
              }
        - name: list1
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[1] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list2
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[2] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list3
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[3] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list4
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[4] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list5
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[5] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list6
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[6] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list7
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[7] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list8
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[8] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list9
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[9] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list10
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[10] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list11
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[11] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list12
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[12] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list13
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[13] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list14
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[14] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list15
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[15] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list16
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[16] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list17
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[17] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list18
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[18] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list19
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[19] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list20
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[20] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list21
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[21] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list22
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[22] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list23
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[23] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list24
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[24] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list25
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[25] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list26
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[26] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list27
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[27] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list28
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[28] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list29
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[29] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list30
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[30] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list31
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[31] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        # Kyverno loads an entry only when an expression names it, so only the
        # lookups that are named here are made.
        - name: listNames
          variable:
            jmesPath: join(', ', items(searches, 'n', 'search')[].join('', ['list', to_string(n)])) || 'searches'
        - name: lists
          variable:
            jmesPath: object_from_lists(searches, [{{ listNames }}])
        - name: clusters
          variable:
            jmesPath: "object_from_lists(searches, [{{ listNames }}][].{of: clusters || `{}`})"
        # The cluster that each selector belongs to: the recorded one, else that of a Service which
        # the route names. They are listed from the least telling, as the last of a repeated key wins.
        - name: tenancies
          variable:
            value: {governed: "{{ governed }}", oldSettings: "{{ oldSettings }}"}
            jmesPath: >-
              [
                reverse(governed[?!stored]),
                reverse(oldSettings[?rewritable].{inUse: name, search: lookup(`{{ selectors.search }}`, settings[0] || ''),
                  selectorID: lookup(`{{ selectors.id }}`, settings[0] || '')}),
                reverse(governed[?stored])
              ][] | [?search].{id: selectorID, cluster: lookup(lookup(`{{ clusters }}`, search).of || `{}`, inUse)} | [?cluster] |
              merge(object_from_lists([].id, [].cluster), `{{ recordedClusters }}`)
        # Failing that, it is the only one among the matches. A regular expression keeps the names
        # of the entries that have the slot's name, cluster and port, best first.
        - name: found
          variable:
            value: {wanted: "{{ wanted }}"}
            jmesPath: >-
              wanted[].{slot: @, list: lookup(`{{ lists }}`, search)}[].merge(@, {
                order: lookup(list, contains(['newest', 'oldest'], slot.strategy) && slot.strategy || 'first'),
                among: sort(keys(object_from_lists(values(list.clusters), values(list.clusters))))
              })[].merge(@, {
                cluster: lookup(`{{ tenancies }}`, slot.selectorID) || length(among) == `1` && among[0] || '',
                recorded: lookup(`{{ recordedServices }}`, slot.group) || '',
                head: join('', [';(', replace_all(slot.pattern || '*', '*', '[^,;]*'), '),@']),
                tail: join('', [',([^;]*,)?(', slot.port, '|\*),[^;]*|;[^;]*'])
              })[].merge(@, {
                candidates: split(regex_replace_all(
                  join('', [head, slot.bound && join('', ['(?:', replace_all(cluster, '.', '[.]'), ')?']) || '[^,;]*', tail]), order, '$1 '), ' ')[?@]
              })[].merge(slot, {
                labelled: order != '', found: length(candidates), first: candidates[0] || '',
                matched: length(candidates) == `1` || length(candidates) > `1` && slot.strategy != 'unique',
                firstRank: lookup(list.ranks, candidates[0] || '') || ' ', ownRank: lookup(list.ranks, slot.inUse) || ' ',
                firstCluster: lookup(list.clusters, candidates[0] || '') || '', ownCluster: lookup(list.clusters, slot.inUse) || '',
                named: contains(candidates, slot.name), current: contains(candidates, slot.inUse),
                offered: slot.offer && contains(candidates, slot.offer),
                offerCluster: lookup(list.clusters, slot.offer || '') || '', namedCluster: lookup(list.clusters, slot.name) || '',
                recorded: {name: recorded, fits: contains(candidates, recorded), cluster: lookup(list.clusters, recorded) || ''},
                cluster: cluster, oneTenantService: list.oneTenantService,
                inOtherCluster: !candidates && among && regex_match('[a-z0-9]', regex_replace_all(join('[^,;]*', [head, tail]), order, '$1')),
                rivals: !candidates && join(', ', length(list.clusters) > `256` && [among[0], among[-1]] || among[:8])
              })
        - name: suspects
          variable:
            value: {found: "{{ found }}"}
            jmesPath: found[?newAndNamed && matched && !named].name | sort(keys(object_from_lists(@, @)))
        - name: named0
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[0] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named1
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[1] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named2
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[2] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named3
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[3] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named4
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[4] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named5
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[5] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named6
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[6] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named7
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[7] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named8
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[8] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named9
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[9] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named10
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[10] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named11
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[11] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named12
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[12] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named13
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[13] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named14
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[14] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: named15
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?fieldSelector=metadata.name={{ suspects[15] || 'placeholder' }}
            jmesPath: items[].metadata.name
        - name: namedNames
          variable:
            jmesPath: join(', ', items(suspects[:16], 'n', 'name')[].join('', ['named', to_string(n)])) || 'suspects'
        # A name past the first 16 counts as existing.
        - name: strays
          variable:
            jmesPath: "[{{ namedNames }}, suspects[16:]][]"
        - name: judged
          variable:
            value: {found: "{{ found }}"}
            jmesPath: "found[].merge(@, {stray: newAndNamed && matched && !named && contains(`{{ strays }}`, name)})"
        # The resulting name is checked, and not just that there is a match: a
        # Service may have appeared since mutation found none.
        - name: refusal
          variable:
            value: {unchanged: "{{ unchanged }}", fault: "{{ fault }}", judged: "{{ judged }}"}
            jmesPath: >-
              !unchanged && fault || join('', judged[?stray || (!named || !matched) && !(wait && newAndNamed)] | [:1].join('', [
                id, ': selector "', lookup(`{{ selectors.text }}`, selector), '" in namespace {{ request.namespace }}',
                stray && join('', [' does not match Service ', name, ', which the backend names: write placeholder to have a Service chosen, ',
                  'or set $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-match-labels-', id, ' to "-" to keep this one']) ||
                inOtherCluster && !cluster &&
                  join('', [' matches Services of several tenant clusters (', rivals, '): add cluster.x-k8s.io/cluster-name to the selector']) ||
                inOtherCluster && join('', [' matches only Services of other tenant clusters than ', cluster, ', which it belongs to: ',
                  'to move between clusters, name them in the selector, as in cluster.x-k8s.io/cluster-name in (blue, green)']) ||
                found > `0` && !matched && join('', [' matches ', to_string(found),
                  ' Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services']) ||
                found > `1` && !strategy && join('', [' matches ', to_string(found),
                  ' Services, and none was chosen: write the name of one in the backend, or narrow the selector']) ||
                found > `0` &&
                  ' does not match the Service that the backend names: try again. If this lasts, policy ingress-reconciler-classic-resolve did not see the annotation: it is missing, a later policy adds the annotation, or a generate rule of Kyverno makes the route. For the last two, set $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-on-no-match: wait' ||
                !labelled &&
                  ' matches no Service: create the Service, correct the selector, or set $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-on-no-match: wait' ||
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
    ingress-reconciler/annotation-prefix: "$(INGRESS_RECONCILER_ANNOTATION_PREFIX)"
    ingress-reconciler/revision: "d380e05e8a6e"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Warns when several Services match and no strategy says which to use.
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  webhookConfiguration:
    timeoutSeconds: 10
    matchConditions:
    # It has a key that starts with $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('$(INGRESS_RECONCILER_ANNOTATION_PREFIX)' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    # While Kyverno is down, the binary stores what these policies would have.
    - name: not-a-direct-write
      expression: >-
        request.operation != 'UPDATE' || !has(request.options) || dyn(request.options).?fieldManager.orValue('') != 'ingress-reconciler-direct'
    - name: no-strategy
      expression: >-
        !object.metadata.?annotations[?'$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-strategy'].hasValue()
    # A stamp changes the timestamp and, by way of mutation, Service names. Each
    # slot then has a choice or its stored name, so there is nothing to check,
    # and a second lookup would halve the rate of repairs. A timestamp that goes
    # back is no stamp, but one that was exported into Git.
    - name: not-a-stamp
      expression: >-
        ['$(INGRESS_RECONCILER_ANNOTATION_PREFIX)'].all(prefix, !(request.operation == 'UPDATE' &&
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
              items(request.object.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-'), '?'),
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
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights"),
                not_null(lookup(given, join('-', ['match-endpoints', slot.id])), given."match-endpoints")
              ]})
        - name: oldGiven
          variable:
            jmesPath: >-
              items(request.oldObject.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-'), '?'),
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
                not_null(lookup(given, join('-', ['weights', slot.id])), given."weights"),
                not_null(lookup(given, join('-', ['match-endpoints', slot.id])), given."match-endpoints")
              ]})
        - name: rewritableIDs
          variable:
            jmesPath: newSlots[?rewritable].id
        - name: keyFaults
          variable:
            jmesPath: >-
              newGiven[].merge(@, {
                known: regex_match('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints)(-default|-(path|rule)-(0|[1-9][0-9]*))?$', key),
                slot: trim(regex_replace_all('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints)', key, ''), '-'),
                word: to_lower(regex_replace_all('^\s+|\s+$', text, ''))
              }) | [?known || starts_with(key, 'match')].{key: key, why:
                regex_match('^match-pin(-default|-(path|rule)-(0|[1-9][0-9]*))?$|^match-by-(path|rule)$', key) &&
                  'the classic policies do not have this annotation: move to the cel policies' ||
                !known &&
                  'unknown annotation: write backend-match-labels, -name or -endpoints, alone or followed by -path-N or -default' ||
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
                starts_with(key, 'match-endpoints') && !contains(['any', 'ready'], word) &&
                  'the value is not a way to treat endpoints: write any or ready' ||
                (starts_with(key, 'weights') || starts_with(key, 'strategy') && word == 'weighted') &&
                  'weighted needs weights, which an Ingress does not have: use an HTTPRoute and the cel policies' ||
                starts_with(key, 'namespace') &&
                  'backend-namespace needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && word == 'round-robin' &&
                  'round-robin needs bridges, which the classic policies do not have: move to the cel policies' ||
                starts_with(key, 'strategy') && !contains(['first', 'newest', 'oldest', 'sticky', 'unique'], word) &&
                  'the value is not a strategy: write first, newest, oldest, sticky or unique'
              } | [?why].join('', ['$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-', key, ': ', why])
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
                'there is no slot to rewrite: set $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-match-labels and give it a Service backend, or remove the annotations' ||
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
                id: object_from_lists([].digest, [].truncate(sha256(join('|', ['{{ request.namespace }}', replace_all(text, ' ', '')])), `10`)),
                bound: object_from_lists([].digest, [].not_null(regex_match('(^|[\s,!])cluster\.x-k8s\.io/cluster-name($|[^\w./-])', text) && 'no' || 'yes')),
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
                selectorID: lookup(`{{ selectors.id }}`, settings[0]), bound: lookup(`{{ selectors.bound }}`, settings[0]) == 'yes',
                group: join(' ', [lookup(`{{ selectors.id }}`, settings[0]), truncate(sha256(join('|', [port, pattern, strategy])), `6`)]),
                stored: before.name || '', inUse: before.name || name,
                newAndNamed: !(before.name) && name != 'placeholder' && regex_match('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$', name) &&
                  !contains(`{{ newGiven[].key }}`, join('-', ['match-labels', id])),
                kept: (wait || before.settings == settings) && before.name || ''
              }
        - name: stateLines
          variable:
            jmesPath: >-
              [(request.operation == 'UPDATE' && request.oldObject || request.object).metadata.annotations."$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/reconcile-state" || ''] | [?length(@) <= `65536`] |
              split(@[0] || '', `"\n"`)[:512] | [?regex_match('^[0-9a-f]{10} [0-9a-f]{6} [\w.-]+ [a-z0-9-]+ [0-9TZ:-]+ [0-9a-z-]+( [\w =/:-]*)?$', @)]
        - name: recordedClusters
          variable:
            jmesPath: reverse(stateLines)[*].split(@, ' ') | [?@[2] != '-'] | object_from_lists([*][0], [*][2])
        - name: recordedServices
          variable:
            jmesPath: >-
              reverse(stateLines)[].{group: truncate(@, `17`), name: split(@, ' ')[3]} |
              object_from_lists([].group, [].not_null(name != 'placeholder' && regex_match('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$', name) && name || ''))
        - name: unchanged
          variable:
            jmesPath: >-
              request.operation == 'UPDATE' && newGiven[].[key, digest] == oldGiven[].[key, digest] &&
              newSlots[].[id, where, digest] == oldSlots[].[id, where, digest]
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
        # Each order of the Services is one string, of a ";name,@cluster,port,port," for
        # each, with its TCP ports. An ExternalName Service without ports has the port *.
        # "ranks" holds each one's number of labels, tools' aside, and creation time.
        - name: list0
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[0] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: &orders >-
              sort_by(items[?!(metadata.deletionTimestamp) && !starts_with(metadata.name, 'cm-acme-http-solver-')].{
                name: metadata.name, created: metadata.creationTimestamp, cluster: metadata.labels."cluster.x-k8s.io/cluster-name" || '',
                labels: items(metadata.labels || `{}`, 'key', 'value')[?!starts_with(key, 'velero.io/') &&
                  !contains(['$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/drain', 'app.kubernetes.io/version', 'helm.sh/chart', 'chart', 'tags.datadoghq.com/version', 'skaffold.dev/run-id', 'kapp.k14s.io/association', 'moniker.spinnaker.io/sequence'], key)].join('=', [key, value]),
                entry: join('', [';', metadata.name, ',@', metadata.labels."cluster.x-k8s.io/cluster-name" || '', ',', !(spec.ports) && spec.type == 'ExternalName' && '*' ||
                  join(',', (spec.ports || `[]`)[?(protocol || 'TCP') == 'TCP'].[to_string(port), join('', [':', name || ''])][]), ','])
              }, &name)[].merge(@, {tenant: labels[?starts_with(@, 'cluster.x-k8s.io/') &&
                regex_match('^[^/]*/(cluster-name|tenant-service-name|tenant-service-namespace)=', @)]}) | {
                oneTenantService: !([?length(tenant) != `3`]) && length(object_from_lists([].join(',', tenant), [].name)) == `1`,
                clusters: object_from_lists([?cluster].name, [?cluster].cluster),
                ranks: object_from_lists([].name, [].join(' ', [to_string(add(`100000`, length(labels))), created || '-'])),
                first: join('', [].entry),
                oldest: join('', sort_by([*], &created)[].entry),
                newest: join('', reverse(sort_by(reverse(@), &created))[].entry)
              }
        - name: list1
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[1] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list2
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[2] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list3
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[3] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list4
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[4] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list5
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[5] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list6
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[6] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list7
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[7] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list8
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[8] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list9
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[9] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list10
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[10] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list11
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[11] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list12
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[12] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list13
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[13] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list14
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[14] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list15
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[15] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list16
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[16] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list17
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[17] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list18
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[18] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list19
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[19] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list20
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[20] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list21
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[21] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list22
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[22] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list23
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[23] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list24
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[24] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list25
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[25] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list26
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[26] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list27
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[27] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list28
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[28] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list29
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[29] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list30
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[30] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        - name: list31
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services?labelSelector={{ queries[31] || '$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge' }},!$(INGRESS_RECONCILER_ANNOTATION_PREFIX)/bridge
            jmesPath: *orders
        # Kyverno loads an entry only when an expression names it, so only the
        # lookups that are named here are made.
        - name: listNames
          variable:
            jmesPath: join(', ', items(searches, 'n', 'search')[].join('', ['list', to_string(n)])) || 'searches'
        - name: lists
          variable:
            jmesPath: object_from_lists(searches, [{{ listNames }}])
        - name: clusters
          variable:
            jmesPath: "object_from_lists(searches, [{{ listNames }}][].{of: clusters || `{}`})"
        # The cluster that each selector belongs to: the recorded one, else that of a Service which
        # the route names. They are listed from the least telling, as the last of a repeated key wins.
        - name: tenancies
          variable:
            value: {governed: "{{ governed }}", oldSettings: "{{ oldSettings }}"}
            jmesPath: >-
              [
                reverse(governed[?!stored]),
                reverse(oldSettings[?rewritable].{inUse: name, search: lookup(`{{ selectors.search }}`, settings[0] || ''),
                  selectorID: lookup(`{{ selectors.id }}`, settings[0] || '')}),
                reverse(governed[?stored])
              ][] | [?search].{id: selectorID, cluster: lookup(lookup(`{{ clusters }}`, search).of || `{}`, inUse)} | [?cluster] |
              merge(object_from_lists([].id, [].cluster), `{{ recordedClusters }}`)
        # Failing that, it is the only one among the matches. A regular expression keeps the names
        # of the entries that have the slot's name, cluster and port, best first.
        - name: found
          variable:
            value: {wanted: "{{ wanted }}"}
            jmesPath: >-
              wanted[].{slot: @, list: lookup(`{{ lists }}`, search)}[].merge(@, {
                order: lookup(list, contains(['newest', 'oldest'], slot.strategy) && slot.strategy || 'first'),
                among: sort(keys(object_from_lists(values(list.clusters), values(list.clusters))))
              })[].merge(@, {
                cluster: lookup(`{{ tenancies }}`, slot.selectorID) || length(among) == `1` && among[0] || '',
                recorded: lookup(`{{ recordedServices }}`, slot.group) || '',
                head: join('', [';(', replace_all(slot.pattern || '*', '*', '[^,;]*'), '),@']),
                tail: join('', [',([^;]*,)?(', slot.port, '|\*),[^;]*|;[^;]*'])
              })[].merge(@, {
                candidates: split(regex_replace_all(
                  join('', [head, slot.bound && join('', ['(?:', replace_all(cluster, '.', '[.]'), ')?']) || '[^,;]*', tail]), order, '$1 '), ' ')[?@]
              })[].merge(slot, {
                labelled: order != '', found: length(candidates), first: candidates[0] || '',
                matched: length(candidates) == `1` || length(candidates) > `1` && slot.strategy != 'unique',
                firstRank: lookup(list.ranks, candidates[0] || '') || ' ', ownRank: lookup(list.ranks, slot.inUse) || ' ',
                firstCluster: lookup(list.clusters, candidates[0] || '') || '', ownCluster: lookup(list.clusters, slot.inUse) || '',
                named: contains(candidates, slot.name), current: contains(candidates, slot.inUse),
                offered: slot.offer && contains(candidates, slot.offer),
                offerCluster: lookup(list.clusters, slot.offer || '') || '', namedCluster: lookup(list.clusters, slot.name) || '',
                recorded: {name: recorded, fits: contains(candidates, recorded), cluster: lookup(list.clusters, recorded) || ''},
                cluster: cluster, oneTenantService: list.oneTenantService,
                inOtherCluster: !candidates && among && regex_match('[a-z0-9]', regex_replace_all(join('[^,;]*', [head, tail]), order, '$1')),
                rivals: !candidates && join(', ', length(list.clusters) > `256` && [among[0], among[-1]] || among[:8])
              })
        - name: warning
          variable:
            value: {found: "{{ found }}"}
            jmesPath: >-
              join('', found[?found > `1` && !oneTenantService] | [:1].join('', [
                id, ': selector "', lookup(`{{ selectors.text }}`, selector), '" in namespace {{ request.namespace }}', ' matches ', to_string(found),
                ' Services: unless one replaces the others, narrow the selector, or set $(INGRESS_RECONCILER_ANNOTATION_PREFIX)/backend-strategy to choose'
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
