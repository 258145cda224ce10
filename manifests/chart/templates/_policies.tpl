{{- /* Generated from policy/source by `make generate`. DO NOT EDIT. */ -}}
{{- define "policy.revision" }}efcdd2e7db6f{{ end }}
{{- /*
Cached lookups. Kyverno does not say how old a cache is, and stops filling it for
good after a watch error. So it serves only the binary's stamps, whose
result is checked, and only when it has news.
*/ -}}

{{- define "policy.cache" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingress-reconciler-cache-kyverno-admission
  labels:
    app.kubernetes.io/name: ingress-reconciler
    rbac.kyverno.io/aggregate-to-admission-controller: "true"
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
{{- range .Cached }}
---
apiVersion: kyverno.io/v2beta1
kind: GlobalContextEntry
metadata:
  name: ingress-reconciler-{{ . }}
{{- template "policy.labels" }}
spec:
  kubernetesResource: {group: "", version: v1, resource: services, namespace: "{{ . }}"}
  projections:
    - name: services
      jmesPath: >-
        [?!(metadata.deletionTimestamp)].{
          metadata: {name: metadata.name, creationTimestamp: metadata.creationTimestamp, labels: metadata.labels || `{}`},
          spec: {type: spec.type, clusterIP: spec.clusterIP || '', ports: spec.ports || `[]`}
        }
{{- end }}
{{- end }}

{{- define "policy.cel.cached" }}
    # A cache that is not there is a miss, and so is one that would cost more to
    # search than Kyverno allows.
    - name: listsCached
      expression: >-
        variables.distinctLookups.map(lookup, !(lookup.from in ['{{ join "', '" .Cached }}']) ? dyn([]) :
          cel.bind(items, globalContext.Get('ingress-reconciler-' + lookup.from, 'services'),
            type(items) != list || size(items) * size(variables.lookups) > 5000 ? dyn([]) : dyn(items.map(s, {{ template "policy.cel.fields" }}))))
{{- template "policy.cel.candidates" . }}
{{- template "policy.cel.choice" . }}
    # A stamp is sent because something changed. A cache that would change
    # nothing, or knows no Service made since the last stamp, has missed it.
    - name: hit
      expression: >-
        {{ template "policy.timestampAdvanced" . }} &&
        dyn(request).?options.?fieldManager.orValue('') == 'ingress-reconciler' &&
        cel.bind(since, oldObject.metadata.?annotations[?'{{ .Prefix }}/reconcile-timestamp'].orValue(oldObject.metadata.creationTimestamp),
        cel.bind(changed, variables.wanted.filter(i, variables.choicesCached[i] != variables.newSlots[i].backends),
          size(changed) > 0 && changed.all(i, size(variables.choicesCached[i]) > 0 &&
            variables.candidatesCached[variables.queries[i]].exists(service, service.created >= since))))
{{- end }}
{{- /*
From lists of Services to each slot's candidates and choice. A policy that has a
cache holds these variables twice: .Source ends the names of the second set.
*/ -}}

{{- define "policy.cel.candidates" }}
{{- $s := .Source }}
    - name: matches{{ $s }}
      expression: >-
        variables.lookups.transformMap(search, lookup,
          cel.bind(required, variables.required[search], cel.bind(forbidden, variables.forbidden[search],
            (lookup in variables.distinctLookups ? variables.lists{{ $s }}[variables.distinctLookups.indexOf(lookup)] : dyn([])).filter(service,
              cel.bind(labels, service.labels,
                required.all(term, {{ template "policy.cel.present" }}) &&
                (size(forbidden) == 0 || !labels.exists(key, value, key in forbidden || key + '=' + value in forbidden)) &&
                !('{{ .Prefix }}/bridge' in labels) && !service.deleting && !service.name.startsWith('cm-acme-http-solver-'))))))
    # An ExternalName Service without ports exposes any.
    - name: services{{ $s }}
      expression: >-
        variables.matches{{ $s }}.transformMap(_, matches, matches.map(service, {
          'name': service.name, 'created': service.created, 'external': service.external, 'headless': service.headless, 'labels': service.labels,
          'ports': dyn(service.ports.map(port, [string(port.port), ':' + port.?name.orValue('')]).flatten())
        }))
    - name: {{ if .Bridges }}fitting{{ else }}candidates{{ end }}{{ $s }}
      expression: >-
        variables.queries.transformList(_, query, query).distinct().transformMapEntry(_, query, {query:
          cel.bind(part, query.split('|', 6), cel.bind(port, part[5], cel.bind(pattern, part[2],
            cel.bind(exposing, variables.services{{ $s }}[part[0] + '|' + part[1]].filter(service,
                port in service.ports || service.external && size(service.ports) == 0),
              pattern == '' ? exposing :
              cel.bind(regex, '^' + pattern.replace('*', '.*') + '$', exposing.filter(service, service.name.matches(regex)))))))})
{{- if .Bridges }}
    # A bridge needs an address or an external name, and a port's number.
    - name: candidates{{ $s }}
      expression: >-
        variables.fitting{{ $s }}.transformMap(query, found, cel.bind(part, query.split('|', 6),
          part[0] == request.namespace && part[3] != 'round-robin' ? found :
          found.filter(service, !service.headless && (size(service.ports) > 0 || !part[5].startsWith(':')))))
{{- end }}
    - name: candidateNames{{ $s }}
      expression: variables.candidates{{ $s }}.transformMap(_, found, dyn(found.map(service, string(service.name))))
{{- end }}

{{- /* The strategies that put several Services into a rule. */ -}}
{{- define "policy.cel.shares" }}
{{- $s := .Source }}
    # For each Service that takes part, the first of the weights that it satisfies.
    - name: entries{{ $s }}
      expression: >-
        variables.candidates{{ $s }}.transformMap(query, found, cel.bind(part, query.split('|'), cel.bind(weights, variables.weights[part[4]],
          !(part[3] in ['round-robin', 'weighted']) ? dyn({}) : dyn(found.transformMapEntry(_, service, cel.bind(labels, service.labels,
            cel.bind(n, part[3] == 'round-robin' ? 0 :
              weights.map(weight, cel.bind(term, weight.term, ({{ template "policy.cel.present" }}) != term.negated)).indexOf(true),
            n < 0 ? {} : {service.name: n})))))))
    # The API server sorts its lists, and sorting a long one costs more than Kyverno allows.
    - name: listed{{ $s }}
      expression: >-
        variables.entries{{ $s }}.transformMap(query, entries,
          cel.bind(names, variables.candidateNames{{ $s }}[query].map(name, name in entries, string(name)),
            (names.isSorted() ? names : names.sort()).transformList(n, name, n < 16, name)))
    # Where a division would leave a remainder, all weights are scaled up first.
    - name: shares{{ $s }}
      expression: >-
        variables.listed{{ $s }}.transformMap(query, names, query.split('|')[3] != 'weighted' ? names.map(name, 1) :
          cel.bind(entries, names.map(name, variables.entries{{ $s }}[query][name]),
          cel.bind(values, entries.map(n, int(variables.weights[query.split('|')[4]][n].value)),
          cel.bind(counts, entries.map(n, size(entries.filter(other, other == n))),
          cel.bind(scale, values.all(k, value, value % counts[k] == 0) ? 1 : 1000,
            values.transformList(k, value, value * scale / counts[k]))))))
{{- end }}

{{- define "policy.cel.choice" }}
{{- $s := .Source }}
{{- if .Gateway }}{{ template "policy.cel.shares" . }}{{ end }}
    # min and max, because sorting a long list costs more than Kyverno allows.
    - name: best{{ $s }}
      expression: >-
        variables.candidates{{ $s }}.transformMap(query, found, cel.bind(strategy, query.split('|')[3],
          size(found) == 0 || strategy == 'unique' && size(found) > 1 ? [] :
{{- if .Gateway }}
          strategy in ['round-robin', 'weighted'] ? (
            variables.shares{{ $s }}[query].exists(share, share > 0) ? variables.listed{{ $s }}[query].map(name, string(name)) : []) :
{{- else if .Bridges }}
          strategy == 'round-robin' && size(found) > 1 && found.all(service, service.external) ? [] :
{{- end }}
          strategy in ['newest', 'oldest'] ?
            cel.bind(times, found.map(service, string(service.created)),
              cel.bind(created, strategy == 'newest' ? times.max() : times.min(),
                [found.map(service, service.created == created, string(service.name)).min()])) :
          [found.map(service, string(service.name)).min()]))
    - name: chosen{{ $s }}
      expression: >-
        variables.queries.transformMap(i, query, cel.bind(stored, variables.stored[i],
          variables.options[i].strategy == 'sticky' && size(stored) > 0 && stored[0].name in variables.candidateNames{{ $s }}[query] &&
            stored[0].?namespace.orValue(request.namespace) == variables.options[i].from ?
          [string(stored[0].name)] : variables.best{{ $s }}[query]))
    # The backends that lead to the chosen Services.
    - name: choices{{ $s }}
      expression: >-
{{- if .Gateway }}
        variables.chosen{{ $s }}.transformMap(i, names, cel.bind(written, variables.newSlots[i].backends, dyn(names.transformList(k, name, {
          'name': dyn(name),
          'namespace': variables.options[i].from,
          'weight': dyn(variables.options[i].strategy in ['round-robin', 'weighted'] ? variables.shares{{ $s }}[variables.queries[i]][k] :
            size(written) == 1 ? written[0].weight : 1)
        }))))
{{- else if .Bridges }}
        variables.chosen{{ $s }}.transformMap(i, names, dyn(!(i in variables.bridges) ? names.map(name, {'name': string(name)}) :
          size(names) == 0 || variables.bridges[i] in variables.taken ? [] : [{'name': string(variables.bridges[i])}]))
{{- else }}
        variables.chosen{{ $s }}.transformMap(_, names, dyn(names.map(name, {'name': name})))
{{- end }}
{{- end }}
{{- /* What is wrong with the annotations, in the words and the order of package selector. */ -}}

{{- define "policy.cel.faults" }}
    - name: rewritable
      expression: variables.newSlots.map(slot, size(slot.backends) > 0, slot.id)
    # The option that each key sets, or '' for a key that is not ours.
    - name: optionOf
      expression: >-
        variables.newAnnotations.transformMap(key, _,
          key.matches('{{ template "policy.re.option" }}{{ template "policy.re.suffix" }}') ?
            ['match-labels', 'match-name', 'strategy', 'on-no-match', 'namespace', 'weights'].filter(o, key.startsWith(o))[0] : '')
    - name: misspellings
      expression: >-
        variables.newAnnotations.transformMap(key, text, cel.bind(option, variables.optionOf[key],
          option == '' || size(text) > 1024 ? '' :
          option == 'match-labels' ? (
            text.trim() == '-' || !text.matches(r'{{ template "policy.re.notSelector" }}') &&
              (text + ',').matches(r'{{ template "policy.re.selector" }}') ? '' :
            text.matches(r'^[\s,]*$') ?
              'is blank, which never means every Service: write a selector such as app=web, or - to leave the backend as written' :
            text.contains(':') ?
              'is not a label selector: write app=web,tier=api and not app: web or JSON' :
            text.matches('[<>]') ?
              'compares with < or >, which is not supported: list the values, as in version in (2, 3)' :
            text.matches(r'\(\s*\)') ?
              'has an empty set: list at least one value, as in track in (stable)' :
              'is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value') :
          option == 'match-name' ? (
            text.matches(r'{{ template "policy.re.namePattern" }}') ? '' :
              'is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*') :
{{- if .Gateway }}
          option == 'weights' ? (
            !text.matches(r'{{ template "policy.re.notSelector" }}') && size(text.split(':')) <= 17 &&
              (text + ',').matches(r'{{ template "policy.re.weights" }}') ? '' :
              'is not a list of weights: write up to 16 entries such as track=stable:90, track=canary:10, each with one term and a number from 0 to 1000') :
{{- end }}
{{- if or .Bridges .Gateway }}
          option == 'namespace' ? (
            text.matches(r'^\s*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\s*$') ? '' :
              'is not a namespace name: write at most 63 lower-case letters, digits and -, as in team-a') :
{{- end }}
          cel.bind(word, text.trim().lowerAscii(),
          option == 'on-no-match' ? (
            word in ['reject', 'wait'] ? '' : 'is not a way to treat no match: write reject or wait') :
{{- if not .Gateway }}
          option == 'weights' || option == 'strategy' && word == 'weighted' ?
            'needs weights, which an Ingress does not have: use an HTTPRoute' :
{{- end }}
{{- if not (or .Bridges .Gateway) }}
          option == 'namespace' || word == 'round-robin' ?
            'needs bridges, which are turned off: ask the cluster\'s operators, or remove the annotation' :
{{- end }}
          word in ['first', 'newest', 'oldest', 'sticky', 'unique', 'round-robin', 'weighted'] ? '' :
            'is not a strategy: write first, newest, oldest, sticky, unique, round-robin or weighted')))
    # A value is echoed only once it is known to be short and printable.
    - name: faultOf
      expression: >-
        variables.newAnnotations.transformMap(key, text, cel.bind(option, variables.optionOf[key],
          option == '' ? (
            !key.startsWith('match') ? '' :
            'unknown annotation: write backend-match-labels or backend-match-name, alone or followed by {{ if .Gateway }}-rule-N{{ else }}-path-N or -default{{ end }}') :
          key != option && !(key.substring(size(option) + 1) in variables.rewritable) ?
            key.substring(size(option) + 1) + ' is not a slot with a Service backend: slots are numbered from 0, in document order' :
          size(bytes(text)) > 1024 ?
            'the value has %d bytes, and the limit is 1024: shorten it'.format([size(bytes(text))]) :
          text.matches(r'[^ -~\t\r\n]') ?
            'the value has a control or non-ASCII character: type it again in plain ASCII, as in app=web' :
          variables.misspellings[key] == '' ? '' :
            '"%s" %s'.format([text.findAll(r'\S+').join(' '), variables.misspellings[key]])))
{{- if .Gateway }}
    - name: slotFaults
      expression: >-
        variables.governed.map(i, variables.options[i].strategy == 'weighted' && variables.options[i].weights == '',
          variables.newSlots[i].id + ': strategy weighted needs {{ .Prefix }}/backend-weights: set it, as in track=stable:90, track=canary:10')
{{- else if .Bridges }}
    - name: slotFaults
      expression: >-
        cel.bind(bridged, variables.governed.filter(i, i in variables.bridges), cel.bind(names, bridged.map(i, variables.bridges[i]),
          bridged.transformList(n, i, cel.bind(slot, variables.newSlots[i], cel.bind(twin, bridged[names.indexOf(names[n])],
            request.operation == 'CREATE' && object.metadata.?generateName.orValue('') != '' ?
              [slot.id + ': a bridge is named after its Ingress: set metadata.name in place of generateName'] :
            slot.port != variables.newSlots[twin].port || variables.newSettings[i] != variables.newSettings[twin] ?
              [slot.id + ': it has the host and path of ' + variables.newSlots[twin].id + ', and so its bridge: give both the same annotations and port'] :
            []))).flatten()))
{{- end }}
    # The first of these is the one to report. No lookup is made unless there is none.
    - name: faults
      expression: >-
        cel.bind(selectors, size(variables.newAnnotations.filter(key, key.startsWith('match-labels'))),
          size(variables.newSlots) > 256 ?
            ['there are %d slots, and the limit is 256: split this {{ .Kind }}'.format([size(variables.newSlots)])] :
          selectors > 32 ?
            ['there are %d selector annotations, and the limit is 32: split this {{ .Kind }}'.format([selectors])] :
          cel.bind(keys, variables.faultOf.filter(key, variables.faultOf[key] != ''),
            size(keys) > 0 ? ['{{ .Prefix }}/backend-' + keys.min() + ': ' + variables.faultOf[keys.min()]] :
            !variables.newSlots.exists(i, slot, size(slot.backends) > 0 && 'match-labels' in variables.newSettings[i]) ?
              ['there is no slot to rewrite: set {{ .Prefix }}/backend-match-labels and give it a Service backend, or remove the annotations'] :
{{- if or .Bridges .Gateway }}
            cel.bind(namespaces, size(variables.newAnnotations.filter(key, key.startsWith('namespace'))),
              namespaces > 32 ? ['there are %d namespace annotations, and the limit is 32: split this {{ .Kind }}'.format([namespaces])] :
              dyn(variables.slotFaults))))
{{- else }}
            []))
{{- end }}
{{- end }}
{{- /* The lookups: one list of Services for each of variables.distinctLookups. */ -}}

{{- /*
Only these fields are kept, so a large annotation is garbage by the next lookup.
size() comes first, so that a failed lookup is reported as what it is.
*/ -}}
{{- define "policy.cel.list" -}}
cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {{ template "policy.cel.fields" }})))
{{- end }}

{{- define "policy.cel.fields" -}}
{'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))}
{{- end }}

{{- /* For the policies that run after the mutating one has applied the limit. */ -}}
{{- define "policy.cel.lists" }}
    - name: lists
      expression: >-
        variables.distinctLookups.map(lookup, {{ template "policy.cel.list" }})
{{- end }}

{{- define "policy.cel.limitedLists" }}
{{- $most := 32 }}{{ if or .Bridges .Gateway }}{{ $most = 64 }}{{ end }}
    # No lookup is made once 5,000 Services have been fetched. CEL has no loop that
    # keeps a total, so there is a variable for each lookup that a route can have:
    # listsButN holds the lists of all lookups but the last N.
    - name: listsBut{{ $most }}
      expression: dyn([])
{{- range $step := until $most }}
{{- $n := sub $most (add $step 1) }}
    - name: listsBut{{ $n }}
      expression: "size(variables.distinctLookups) <= {{ $n }} ? dyn([]) : cel.bind(earlier, variables.listsBut{{ add $n 1 }}, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [{{ template "policy.cel.list" }}])))"
{{- end }}
    # A mutating policy can refuse only by an error, and a missing key is one that
    # carries a message. It also keeps the other policies from fetching as much again.
    - name: lists
      expression: >-
        size(variables.listsBut0) == size(variables.distinctLookups) ? variables.listsBut0 : dyn({})[
          'lookup limit exceeded: the selectors fetch more Services than one route may, and the limit is 5000: narrow them with terms such as app=web, or split the route']
{{- end }}
{{- /*
From the wanted slots to what has to be looked up. Kyverno limits the cost of
each variable, so every step is done once per distinct input and kept in a map.
The keys join validated text with |, which that text cannot contain.
*/ -}}

{{- define "policy.cel.queries" }}
    - name: searches
      expression: >-
        variables.wanted.transformMapEntry(_, i, {i: string(variables.options[i].from + '|' + variables.options[i].selector)})
    # The port comes last, because the API server has not validated it yet.
    - name: queries
      expression: >-
        variables.searches.transformMap(i, search, cel.bind(options, variables.options[i], [search,
          string(options.name), string(options.strategy), string(options.weights), string(variables.newSlots[i].port)].join('|')))
    # In the order of the slots, which decides where the limit on lookups falls.
    - name: distinctSearches
      expression: variables.wanted.map(i, variables.searches[i]).distinct()
    - name: termTexts
      expression: >-
        variables.distinctSearches.transformMapEntry(_, search, {search:
          cel.bind(texts, search.split('|')[1].findAll(r'[^,\s][^,(]*(\([^)]*\))?'),
            texts.transformList(n, text, texts.indexOf(text) == n, text))})
    # Each term as its key and the text after the key.
    - name: words
      expression: >-
        variables.termTexts.transformMap(_, texts, texts.map(text, {{ template "policy.cel.word" }}))
    # A term holds if the label is present and, where there are values, has one of them.
    - name: terms
      expression: >-
        variables.words.transformMap(_, words, words.map(word, {{ template "policy.cel.term" }}))
    # Equalities are among these, because a cache and the Kyverno CLI do not filter.
    - name: required
      expression: >-
        variables.terms.transformMap(_, terms, terms.filter(term, !term.negated))
    # Negated terms become one list of "key" and "key=value", so that their cost
    # follows the number of a Service's labels and not the length of the selector.
    - name: forbidden
      expression: >-
        variables.terms.transformMap(_, terms, dyn(terms.map(term, term.negated,
          size(term.values) == 0 ? [term.key] : term.values.map(value, term.key + '=' + value)).flatten()))
{{- if .Gateway }}
    - name: weights
      expression: >-
        variables.wanted.map(i, variables.options[i].weights).distinct().transformMapEntry(_, list, {list:
          list.findAll(r'[^,\s][^:]*:[^,]*').map(entry, cel.bind(text, entry.split(':')[0], cel.bind(word, {{ template "policy.cel.word" }},
            {'value': dyn(int(entry.split(':')[1].trim())), 'term': dyn({{ template "policy.cel.term" }})})))})
{{- end }}
    # The API server can filter on one equality for each key. A set of one value is one too.
    - name: filters
      expression: >-
        variables.terms.transformMap(_, terms, cel.bind(equalities, terms.filter(term, !term.negated && size(term.values) == 1),
          cel.bind(keys, equalities.map(term, string(term.key)),
            equalities.transformMapEntry(n, term, keys.indexOf(term.key) == n, {string(term.key): string(term.values[0])}))))
    # Searches with the same filter share one list.
    - name: lookups
      expression: >-
        variables.filters.transformMap(search, filter, {'from': dyn(search.split('|')[0]), 'filter': dyn(filter)})
    # The namespaces that may be looked into.
    - name: open
{{- if or .Bridges .Gateway }}
      # A list and not a get, whose error would tell that a namespace does not exist.
      expression: >-
        variables.lookups.transformList(_, lookup, string(lookup.from)).distinct().filter(name, name == request.namespace ||
          cel.bind(list, dyn(resource.List('v1', 'namespaces', '', {'kubernetes.io/metadata.name': name})),
            size(list) > 0 && list.items.exists(found, found.metadata.name == name &&
              found.metadata.?annotations[?'{{ .Prefix }}/allow-backends-from'].orValue('').split(',')
                .exists(from, from.trim() == '*' || from.trim() == request.namespace))))
{{- else }}
      expression: "[request.namespace]"
{{- end }}
    - name: distinctLookups
      expression: variables.distinctSearches.map(search, variables.lookups[search]).distinct().filter(lookup, lookup.from in variables.open)
{{- if .Bridges }}
    # The bridges' names that foreign Services hold. Kyverno can neither list by
    # name nor get what may be missing, so this lists the namespace.
    - name: taken
      expression: >-
        cel.bind(list, dyn(resource.List('v1', 'services', request.namespace)), size(list) == 0 ? [] :
          list.items.map(service, service.metadata.name.startsWith('bridge-') &&
            !(service.metadata.?labels[?'{{ .Prefix }}/bridge'].hasValue() && service.metadata.?ownerReferences.orValue([]).exists(owner,
              owner.?controller.orValue(false) && owner.apiVersion == 'networking.k8s.io/v1' &&
              owner.kind == 'Ingress' && owner.name == object.metadata.name)),
            service.metadata.name))
{{- end }}
{{- end }}

{{- define "policy.cel.word" -}}
        cel.bind(key, text.find(r'[\w./-]+'),
          [key, text.startsWith('!') ? '!' : text.substring(size(key)).trim()])
{{- end }}

{{- define "policy.cel.term" -}}
        {
          'key': dyn(word[0]),
          'negated': dyn(word[1].startsWith('!') || word[1].startsWith('notin')),
          'values': dyn(word[1] in ['', '!'] ? [] :
            word[1].endsWith(')') ? word[1].replace(')', '').split('(')[1].split(',').map(value, value.trim()) :
            [word[1].replace('!', '').replace('=', '').trim()])
        }
{{- end }}

{{- define "policy.cel.present" -}}
term.key in labels && (size(term.values) == 0 || labels[term.key] in term.values)
{{- end }}
{{- /* Slots and their options, in the request ("new") and in what is stored ("old"). */ -}}

{{- define "policy.cel.slots" }}
    - name: new
      expression: object
    - name: old
      expression: "request.operation == 'UPDATE' ? oldObject : dyn({'metadata': {}, 'spec': {}})"
{{- range $o := list "new" "old" }}
    - name: {{ $o }}Annotations
      expression: >-
        dyn(variables.{{ $o }}.metadata.?annotations.orValue({})).transformMapEntry(key, text,
          key.startsWith('{{ $.Prefix }}/backend-'), {key.substring(size('{{ $.Prefix }}/backend-')): text})
{{- if $.Gateway }}{{ template "policy.cel.ruleSlots" $o }}{{ else }}{{ template "policy.cel.ingressSlots" $o }}{{ end }}
    # For each slot, the text of the annotations that govern it.
    - name: {{ $o }}Settings
      expression: >-
        cel.bind(given, variables.{{ $o }}Annotations, variables.{{ $o }}Slots.map(slot, {
{{- range list "match-labels" "match-name" "strategy" "on-no-match" "namespace" "weights" }}
          ?'{{ . }}': given[?'{{ . }}-' + slot.id].or(given[?'{{ . }}']),
{{- end }}
        }))
{{- end }}
    - name: options
      expression: >-
        variables.newSettings.map(settings, {
          'selector': dyn(settings[?'match-labels'].orValue('-').trim()),
          'name': dyn(settings[?'match-name'].orValue('').trim()),
          'strategy': dyn(settings[?'strategy'].orValue('').trim().lowerAscii()),
          'wait': dyn(settings[?'on-no-match'].orValue('').trim().lowerAscii() == 'wait'),
          'from': dyn(settings[?'namespace'].orValue(request.namespace).trim()),
          'weights': dyn(settings[?'weights'].orValue(''))
        })
    # From here on a slot is known by its position.
    - name: governed
      expression: >-
        variables.newSlots.transformList(i, slot, size(slot.backends) > 0 && variables.options[i].selector != '-', i)
{{- if .Bridges }}
    # The name of the bridge of each slot that needs one.
    - name: bridges
      expression: >-
        variables.governed.transformMapEntry(_, i,
          variables.options[i].from != request.namespace || variables.options[i].strategy == 'round-robin',
          {i: 'bridge-' + hash.sha256(string(object.metadata.?name.orValue('') + ' ' + variables.newSlots[i].where)).substring(0, 20)})
{{- end }}
{{- end }}

{{- define "policy.cel.ingressSlots" }}
    # cert-manager's solver paths come and go, so they are not numbered.
    - name: {{ . }}Paths
      expression: >-
        dyn(variables.{{ . }}.spec.?rules.orValue([])).transformList(i, rule,
          dyn(rule.?http.?paths.orValue([])).transformList(j, path,
            !path.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'), {
              'pointer': dyn('/spec/rules/' + string(i) + '/http/paths/' + string(j) + '/backend'),
              'where': dyn(rule.?host.orValue('') + ' ' + path.?path.orValue('')),
              'variant': dyn(path.?pathType.orValue('')),
              'backend': path.backend
            })).flatten() +
        (!has(variables.{{ . }}.spec.defaultBackend) ? [] : [{
          'pointer': dyn('/spec/defaultBackend'), 'where': dyn(''), 'variant': dyn(''),
          'backend': variables.{{ . }}.spec.defaultBackend
        }])
    # A slot that is never rewritten has no backends. A port's name has a colon in
    # front, to tell it from a number.
    - name: {{ . }}Slots
      expression: >-
        variables.{{ . }}Paths.transformList(n, path, cel.bind(port, path.backend.?service.?port.orValue({}), {
          'id': dyn(path.where == '' ? 'default' : 'path-' + string(n)),
          'pointer': path.pointer, 'where': path.where, 'variant': dyn(path.variant + ' ' + path.where), 'written': path.backend,
          'port': dyn(has(port.name) ? ':' + port.name : string(port.?number.orValue(0))),
          'backends': dyn(has(path.backend.service) && port.?name.orValue('') != 'use-annotation' ? [{'name': path.backend.service.name}] : [])
        }))
{{- end }}

{{- define "policy.cel.ruleSlots" }}
    # A rule that is never rewritten has no backends.
    - name: {{ . }}Slots
      expression: >-
        dyn(variables.{{ . }}.spec.?rules.orValue([])).transformList(n, rule, cel.bind(refs, dyn(rule.?backendRefs.orValue([])), {
          'id': dyn('rule-' + string(n)),
          'pointer': dyn('/spec/rules/' + string(n) + '/backendRefs'),
          'where': dyn(rule.?matches.orValue([])),
          'variant': dyn([dyn(rule.?name.orValue('')), dyn(rule.?matches.orValue([]))]),
          'written': refs,
          'port': dyn(string(refs[?0].?port.orValue(0))),
          'backends': dyn(size(refs) == 0 || refs[0].?group.orValue('') != '' || refs[0].?kind.orValue('Service') != 'Service' ? [] :
            refs.map(ref, {'name': ref.name, 'weight': dyn(ref.?weight.orValue(1)), 'namespace': dyn(ref.?namespace.orValue(request.namespace))}))
        }))
{{- end }}

{{- define "policy.cel.stored" }}
    - name: oldPlaces
      expression: variables.oldSlots.map(slot, slot.where)
    - name: oldVariants
      expression: variables.oldSlots.map(slot, slot.variant)
    # The position of the stored slot with the same host and path, or -1. Among
    # several, the same path type and position wins, so that an unchanged slot
    # never inherits a neighbour's Service.
    - name: predecessors
      expression: >-
        variables.newSlots.transformList(i, slot,
          i < size(variables.oldVariants) && variables.oldVariants[i] == slot.variant ? i :
          slot.variant in variables.oldVariants ? variables.oldVariants.indexOf(slot.variant) :
          slot.where in variables.oldPlaces ? variables.oldPlaces.indexOf(slot.where) : -1)
    - name: stored
      expression: "variables.predecessors.map(j, j < 0 ? dyn([]) : variables.oldSlots[j].backends)"
    # What each slot names if nothing matches.
    - name: kept
      expression: >-
        variables.predecessors.transformList(i, j,
          j >= 0 && (variables.options[i].wait || variables.newSettings[i] == variables.oldSettings[j]) ?
            variables.stored[i] : dyn([]))
{{- end }}
{{- /*
The cel flavour: three policies over the variables of the cel-*.tmpl files.
Kyverno evaluates a variable when it is first read, so a policy pays only for
what it uses. Each policy says which slots it wants looked up.
*/ -}}

{{- define "policy.cel" }}
---
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata:
  name: {{ .Name }}-resolve
{{- template "policy.labels" }}
    # The API server holds a list for up to 100 ms after any write. A report from
    # here would be one, just before the lookups of the other two policies.
    reports.kyverno.io/disabled: "true"
{{- template "policy.annotations" . }}
    policies.kyverno.io/description: Rewrites each backend to the Service that its label selector chooses.
spec:
  failurePolicy: Fail
{{- template "policy.cel.match" . }}
  variables:
{{- template "policy.cel.slots" . }}
{{- template "policy.cel.faults" . }}
{{- template "policy.cel.stored" . }}
    # Invalid annotations are left to the validating policy: an error here would
    # hide its message.
    - name: wanted
      expression: "size(variables.faults) == 0 ? variables.governed : []"
{{- template "policy.cel.queries" . }}
{{- template "policy.cel.limitedLists" . }}
{{- template "policy.cel.candidates" . }}
{{- template "policy.cel.choice" . }}
{{- if .Cached }}{{ template "policy.cel.cached" .FromCache }}{{ end }}
    # What each slot is to name, or nothing if it stays as written.
    - name: wants
      expression: >-
        ({{ if .Cached }}variables.hit ? variables.choicesCached : {{ end }}variables.choices).transformMap(i, choice,
          size(choice) > 0 || variables.kept[i] == variables.newSlots[i].backends ? choice : variables.kept[i])
  mutations:
    - patchType: JSONPatch
      jsonPatch:
{{- if .Gateway }}
        # The first reference gives the port and the filters for all.
        expression: >-
          variables.wanted.map(i, size(variables.wants[i]) > 0, cel.bind(slot, variables.newSlots[i],
            cel.bind(rest, slot.written[0].transformMap(key, value, !(key in slot.backends[0]), value),
              JSONPatch{op: 'add', path: slot.pointer, value: variables.wants[i].map(backend, [dyn(rest),
                dyn(backend.transformMap(key, value, key != 'namespace' || value != request.namespace, value))
              ].transformMapEntry(_, fields, fields))})))
{{- else }}
{{- if .Bridges }}
        # A slot never goes on naming a foreign Service that has its bridge's name.
{{- end }}
        expression: >-
          variables.wanted.map(i, cel.bind(slot, variables.newSlots[i],
            cel.bind(name, (size(variables.wants[i]) > 0 ? variables.wants[i] : slot.backends)[0].name,
{{- if .Bridges }}
              i in variables.bridges && name == variables.bridges[i] && name in variables.taken ?
              [JSONPatch{op: 'add', path: slot.pointer + '/service/name', value: name + '-taken'}] :
{{- end }}
              name == slot.backends[0].name ? [] :
              [JSONPatch{op: 'add', path: slot.pointer + '/service/name', value: name}]))).flatten()
{{- end }}
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: {{ .Name }}-validate
{{- template "policy.labels" }}
{{- template "policy.annotations" . }}
    policies.kyverno.io/description: Refuses invalid backend annotations, and backends that match no Service.
spec:
  failurePolicy: Fail
  validationActions: [Deny]
{{- template "policy.cel.match" . }}
{{- template "policy.notStamp" . }}
  variables:
{{- template "policy.cel.slots" . }}
{{- template "policy.cel.faults" . }}
{{- template "policy.cel.stored" . }}
    # A slot that kept its stored name, or is waiting for its first, needs no lookup.
    - name: wanted
      expression: >-
        size(variables.faults) > 0 ? [] : variables.governed.filter(i, cel.bind(backends, variables.newSlots[i].backends,
{{- if .Bridges }}
          i in variables.bridges && backends[0].name == variables.bridges[i] + '-taken' &&
            variables.kept[i] == [{'name': variables.bridges[i]}] ? false :
{{- end }}
          size(variables.kept[i]) > 0 ? variables.kept[i] != backends : !variables.options[i].wait))
{{- template "policy.cel.lookUp" . }}
{{- template "policy.cel.choice" . }}
    # The resulting name is checked, and not just that there is a match: a Service
    # may have appeared since mutation found none.
    - name: refused
      expression: >-
        variables.wanted.filter(i, size(variables.choices[i]) == 0 || !variables.newSlots[i].backends.all(backend,
{{- if .Bridges }}
          i in variables.bridges ? backend.name == variables.bridges[i] :
{{- else if .Gateway }}
          backend.namespace == variables.options[i].from &&
{{- end }}
          backend.name in variables.candidateNames[variables.queries[i]]))
    - name: unchanged
      expression: >-
        request.operation == 'UPDATE' && variables.newAnnotations == variables.oldAnnotations &&
        variables.newSlots.map(s, [s.id, s.variant, s.written]) == variables.oldSlots.map(s, [s.id, s.variant, s.written])
  validations:
    - expression: size(variables.faults) == 0 || variables.unchanged
      messageExpression: string(variables.faults[0])
    - expression: size(variables.refused) == 0
      messageExpression: >-
        cel.bind(i, variables.refused[0], cel.bind(options, variables.options[i],
        cel.bind(found, size(variables.candidates[variables.queries[i]]),
        cel.bind(port, variables.newSlots[i].port.replace(':', ''),
          {{ template "policy.cel.subject" }} + (
          size(variables.choices[i]) > 0 ?
            ' does not match the Service that the backend names: try again, and if this lasts, check that policy {{ .Name }}-resolve is in force' :
{{- if .Bridges }}
          i in variables.bridges && variables.bridges[i] in variables.taken ?
            ' needs the bridge %s, and another Service has that name: delete it, or rename the Ingress'.format([variables.bridges[i]]) :
          found > 1 && options.strategy == 'round-robin' ?
            ' matches %d ExternalName Services, and a bridge can carry only one: narrow the selector'.format([found]) :
          found == 0 && variables.fitting[variables.queries[i]].exists(service, service.headless) ?
            ' matches only headless Services, which cannot be bridged: give one a cluster IP' :
{{- else if .Gateway }}
          found > 0 && options.strategy == 'weighted' ?
            ' matches no Service that has a weight above 0: correct the weights, or the Services\' labels' :
{{- end }}
{{- if or .Bridges .Gateway }}
          !(options.from in variables.open) ?
            ' has no consent: ask for %s to be listed in that namespace\'s annotation {{ .Prefix }}/allow-backends-from'.format([request.namespace]) :
{{- end }}
          found > 1 ?
            ' matches %d Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services'.format([found]) :
          size(variables.matches[variables.searches[i]]) == 0 ?
            ' matches no Service: create the Service, correct the selector, or set {{ .Prefix }}/backend-on-no-match: wait' :
          options.name != '' ?
            ' matches no Service that is named %s and exposes port %s: correct the name or the port'.format([options.name, port]) :
            ' matches no Service that exposes port %s: correct the port of the backend or of the Service'.format([port]))))))
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: {{ .Name }}-warn
{{- template "policy.labels" }}
{{- template "policy.annotations" . }}
    policies.kyverno.io/description: Warns when several Services match and no strategy says which to use{{ if .Gateway }}, or a rule has no room for all{{ end }}.
spec:
  failurePolicy: Ignore
  validationActions: [Warn]
{{- template "policy.cel.match" . }}
{{- template "policy.notStamp" . }}
  variables:
{{- template "policy.cel.slots" . }}
{{- template "policy.cel.faults" . }}
    - name: wanted
      expression: >-
        size(variables.faults) > 0 ? [] :
        variables.governed.filter(i, variables.options[i].strategy in [''{{ if .Gateway }}, 'round-robin', 'weighted'{{ end }}])
{{- template "policy.cel.lookUp" . }}
{{- if .Gateway }}{{ template "policy.cel.shares" . }}{{ end }}
    - name: warnings
      expression: >-
        variables.queries.transformMap(i, query,
{{- if .Gateway }}
          size(variables.entries[query]) > 16 ?
            ' matches %d Services, and a rule holds 16, so the lowest names are used: narrow the selector'.format([size(variables.entries[query])]) :
{{- end }}
          variables.options[i].strategy == '' && size(variables.candidates[query]) > 1 ?
            ' matches %d Services, so the lowest name is used: set {{ .Prefix }}/backend-strategy to choose'.format([size(variables.candidates[query])]) : '')
    - name: warned
      expression: variables.wanted.filter(i, variables.warnings[i] != '')
  validations:
    - expression: size(variables.warned) == 0
      messageExpression: >-
        cel.bind(i, variables.warned[0],
          {{ template "policy.cel.subject" }} + string(variables.warnings[i]))
{{- end }}

{{- define "policy.cel.lookUp" }}
{{- template "policy.cel.queries" . }}
{{- template "policy.cel.lists" . }}
{{- template "policy.cel.candidates" . }}
{{- end }}

{{- define "policy.cel.match" }}
  evaluation:
    admission: {enabled: true}
    background: {enabled: false}
  webhookConfiguration:
    timeoutSeconds: 10
  matchConstraints:
    resourceRules:
      - { {{ template "policy.resources" . }}, apiVersions: [v1], operations: [CREATE, UPDATE] }
  matchConditions:
{{- template "policy.conditions" . }}
{{- end }}

{{- define "policy.cel.subject" -}}
          '%s: selector "%s" in namespace %s'.format([variables.newSlots[i].id,
            variables.options[i].selector.findAll(r'\S+').join(' '), variables.options[i].from])
{{- end }}
{{- /*
The context of the classic flavour, in the words of the cel one.

JMESPath has no closures, so a value that a projection needs is pasted into the
expression as a JSON literal. Kyverno expands variables again in whatever it
pastes. Users' text is therefore read only inside jmesPath, and reaches a
variable only as a digest, in base64, or with every character outside an allow-list
replaced by "?", which no valid value contains.
*/ -}}

{{- define "policy.classic.slots" }}
{{- range $o := list "new" "old" }}
{{- $object := "request.object" }}{{ if eq $o "old" }}{{ $object = "request.oldObject" }}{{ end }}
        - name: {{ $o }}Given
          variable:
            jmesPath: >-
              items({{ $object }}.metadata.annotations || `{}`, 'key', 'text')[?starts_with(key, '{{ $.Prefix }}/backend-')].{
                key: regex_replace_all('[^\w.-]', trim_prefix(key, '{{ $.Prefix }}/backend-'), '?'),
                text: regex_replace_all('[^\w./,=!()* \t\r\n-]', truncate(text, `1025`), '?'),
                digest: sha256(text)
              }
        # Slots refer to a selector by its digest: a copy in each would take the
        # context past Kyverno's limit of 2 MiB.
        - name: {{ $o }}Texts
          variable:
            jmesPath: >-
              object_from_lists({{ $o }}Given[].key, map(&(starts_with(key, 'match-labels') && digest || text), {{ $o }}Given))
        # The paths of a rule are written out as JSON with markers, which the rule
        # then fills in. cert-manager's solver paths come and go, so they are not numbered.
        - name: {{ $o }}Paths
          variable:
            jmesPath: >-
              items({{ $object }}.spec.rules || `[]`, 'i', 'rule')[].parse_json(replace_all(replace_all(to_string(
                items(rule.http.paths || `[]`, 'j', 'path')[?!starts_with(path.backend.service.name || '', 'cm-acme-http-solver-')].{
                  pointer: join('', ['/spec/rules/@rule/http/paths/', to_string(j), '/backend']),
                  where: join(' ', ['@host', base64_encode(path.path || '')]),
                  variant: base64_encode(path.pathType || ''),
                  digest: sha256(to_string(path)),
                  {{ template "policy.classic.backend" "path.backend." }}
                }), '@rule', to_string(i)), '@host', base64_encode(rule.host || '')))[]
        - name: {{ $o }}Slots
          variable:
            jmesPath: >-
              [
                items({{ $o }}Paths, 'n', 'path')[].merge(path, {id: join('', ['path-', to_string(n)])}),
                [{{ $object }}.spec.defaultBackend][?@].{
                  id: 'default', pointer: '/spec/defaultBackend', where: 'default', variant: '',
                  digest: sha256(to_string(@)),
                  {{ template "policy.classic.backend" "" }}
                }
              ][]
        # For each slot, the text of the annotations that govern it.
        - name: {{ $o }}Settings
          variable:
            jmesPath: >-
              {{ $o }}Slots[].{slot: @, given: `{{ "{{" }} {{ $o }}Texts }}`}[].merge(slot, {settings: [
{{- range $n, $option := list "match-labels" "match-name" "strategy" "on-no-match" "namespace" "weights" }}{{ if $n }},{{ end }}
                not_null(lookup(given, join('-', ['{{ $option }}', slot.id])), given."{{ $option }}")
{{- end }}
              ]})
{{- end }}
{{- end }}

{{- /* A port's name has a colon in front, to tell it from a number. */ -}}
{{- define "policy.classic.backend" -}}
                  rewritable: {{ . }}service != `null` && {{ . }}service.port.name != 'use-annotation',
                  name: regex_replace_all('[^a-z0-9-]', {{ . }}service.name || '', '?'),
                  port: {{ . }}service.port.name && join('', [':', regex_replace_all('[^a-z0-9-]', {{ . }}service.port.name, '_')]) ||
                    to_string({{ . }}service.port.number || `0`)
{{- end }}

{{- define "policy.classic.fault" }}
        - name: rewritableIDs
          variable:
            jmesPath: newSlots[?rewritable].id
        - name: keyFaults
          variable:
            jmesPath: >-
              newGiven[].merge(@, {
                known: regex_match('{{ template "policy.re.option" }}{{ template "policy.re.suffix" }}', key),
                slot: trim(regex_replace_all('{{ template "policy.re.option" }}', key, ''), '-'),
                word: to_lower(regex_replace_all('^\s+|\s+$', text, ''))
              }) | [?known || starts_with(key, 'match')].{key: key, why:
                !known &&
                  'unknown annotation: write backend-match-labels or backend-match-name, alone or followed by -path-N or -default' ||
                slot && !contains(`{{ "{{" }} rewritableIDs }}`, slot) &&
                  join('', [slot, ' is not a slot with a Service backend: slots are numbered from 0, in document order']) ||
                length(text) > `1024` &&
                  'the value is too long, and the limit is 1024 bytes: shorten it' ||
                starts_with(key, 'match-labels') && word != '-' && (regex_match('{{ template "policy.re.notSelector" }}', text) ||
                  !regex_match('{{ template "policy.re.selector" }}', join('', [text, ',']))) &&
                  'the value is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, in plain ASCII and with commas between them' ||
                starts_with(key, 'match-name') && !regex_match('{{ template "policy.re.namePattern" }}', text) &&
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
              } | [?why].join('', ['{{ .Prefix }}/backend-', key, ': ', why])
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
                'there is no slot to rewrite: set {{ .Prefix }}/backend-match-labels and give it a Service backend, or remove the annotations' ||
              ''
{{- end }}

{{- define "policy.classic.kept" }}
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
              newSettings[?rewritable].{slot: @, all: `{{ "{{" }} predecessors }}`}[].merge(slot, {
                search: lookup(`{{ "{{" }} selectors.search }}`, slot.settings[0] || ''),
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
{{- end }}

{{- define "policy.classic.candidates" }}
        - name: searches
          variable:
            jmesPath: sort(keys(object_from_lists(wanted[].search, wanted[].search)))
        - name: queries
          variable:
            jmesPath: searches[].lookup(`{{ "{{" }} selectors.query }}`, @)
        # There is an entry for each selector that an Ingress may have, because a
        # foreach counts the whole context against Kyverno's limit on every turn.
        # Each order of the Services is one string, of a ";name,port,port," for
        # each. An ExternalName Service without ports has the port *.
{{- range $n := until 32 }}
        - name: list{{ $n }}
          apiCall:
            urlPath: /api/v1/namespaces/{{ "{{" }} request.namespace }}/services?labelSelector={{ "{{" }} queries[{{ $n }}] || '{{ $.Prefix }}/bridge' }},!{{ $.Prefix }}/bridge
{{- if $n }}
            jmesPath: *orders
{{- else }}
            jmesPath: &orders >-
              sort_by(items[?!(metadata.deletionTimestamp) && !starts_with(metadata.name, 'cm-acme-http-solver-')].{
                name: metadata.name, created: metadata.creationTimestamp,
                entry: join('', [';', metadata.name, ',', !(spec.ports) && spec.type == 'ExternalName' && '*' ||
                  join(',', (spec.ports || `[]`)[].[to_string(port), join('', [':', name || ''])][]), ','])
              }, &name) | {
                first: join('', [].entry),
                oldest: join('', sort_by([*], &created)[].entry),
                newest: join('', reverse(sort_by(reverse(@), &created))[].entry)
              }
{{- end }}
{{- end }}
        # Kyverno loads an entry only when an expression names it, so only the
        # lookups that are named here are made.
        - name: listNames
          variable:
            jmesPath: join(', ', items(searches, 'n', 'search')[].join('', ['list', to_string(n)])) || 'searches'
        - name: lists
          variable:
            jmesPath: object_from_lists(searches, [{{ "{{" }} listNames }}])
        # A regular expression keeps the names of the entries that have the slot's
        # name and port, best first.
        - name: resolved
          variable:
            jmesPath: >-
              wanted[].{slot: @, orders: lookup(`{{ "{{" }} lists }}`, search)}[].{slot: slot, labelled: orders.first != '', candidates:
                split(regex_replace_all(
                  join('', [';(', replace_all(slot.pattern || '*', '*', '[^,;]*'), '),([^;]*,)?(', slot.port, '|\*),[^;]*|;[^;]*']),
                  lookup(orders, contains(['newest', 'oldest'], slot.strategy) && slot.strategy || 'first'), '$1 '), ' ')[?@]
              }[].merge(slot, {
                labelled: labelled, found: length(candidates), named: contains(candidates, slot.name),
                choice: slot.strategy == 'sticky' && contains(candidates, slot.stored) && slot.stored ||
                  (slot.strategy != 'unique' || length(candidates) == `1`) && candidates[0] || ''
              })
{{- end }}
{{- /*
The classic flavour: three ClusterPolicies over the context of classic-context.tmpl.
*/ -}}

{{- define "policy.classic" }}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: {{ .Name }}-classic-resolve
{{- template "policy.labels" }}
{{- template "policy.annotations" . }}
    policies.kyverno.io/description: Rewrites each backend to the Service that its label selector chooses.
{{- template "policy.classic.spec" . }}
    failurePolicy: Fail
  rules:
    - name: resolve
{{- template "policy.classic.rule" . }}
        # Invalid annotations are left to the validating policy: an error here
        # would hide its message.
        - name: wanted
          variable:
            jmesPath: "fault == '' && governed || `[]`"
{{- template "policy.classic.candidates" . }}
        - name: patches
          variable:
            jmesPath: >-
              resolved[?(choice || kept || name) != name].{op: 'add', path: join('', [pointer, '/service/name']), value: choice || kept}
      mutate:
        # Only inside a foreach may the whole patch be a variable.
        foreach:
          - list: patches[:1]
            patchesJson6902: "{{ "{{" }} to_string(patches) }}"
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: {{ .Name }}-classic-validate
{{- template "policy.labels" }}
{{- template "policy.annotations" . }}
    policies.kyverno.io/description: Refuses invalid backend annotations, and backends that match no Service.
{{- template "policy.classic.spec" . }}
{{- template "policy.notStamp" . }}
    failurePolicy: Fail
  rules:
    - name: validate
{{- template "policy.classic.rule" . }}
        # A slot that kept its stored name, or is waiting for its first, needs no lookup.
        - name: wanted
          variable:
            jmesPath: "fault == '' && governed[?(kept && kept != name) || (!kept && !wait)] || `[]`"
{{- template "policy.classic.candidates" . }}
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
                {{ template "policy.classic.subject" }},
                found > `0` && !choice && join('', [' matches ', to_string(found),
                  ' Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services']) ||
                found > `0` &&
                  ' does not match the Service that the backend names: try again, and if this lasts, check that policy {{ .Name }}-classic-resolve is in force' ||
                !labelled &&
                  ' matches no Service: create the Service, correct the selector, or set {{ .Prefix }}/backend-on-no-match: wait' ||
                pattern && join('', [' matches no Service that is named ', pattern, ' and exposes port ', trim(port, ':'), ': correct the name or the port']) ||
                join('', [' matches no Service that exposes port ', trim(port, ':'), ': correct the port of the backend or of the Service'])
              ]))
      validate:
        failureAction: Enforce
{{- template "policy.classic.denyWith" "refusal" }}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: {{ .Name }}-classic-warn
{{- template "policy.labels" }}
{{- template "policy.annotations" . }}
    policies.kyverno.io/description: Warns when several Services match and no strategy says which to use.
{{- template "policy.classic.spec" . }}
    - name: no-strategy
      expression: >-
        !object.metadata.?annotations[?'{{ .Prefix }}/backend-strategy'].hasValue()
{{- template "policy.notStamp" . }}
    failurePolicy: Ignore
  emitWarning: true
  rules:
    - name: several-matches
{{- template "policy.classic.rule" . }}
        - name: wanted
          variable:
            jmesPath: "fault == '' && governed[?!strategy] || `[]`"
{{- template "policy.classic.candidates" . }}
        - name: warning
          variable:
            jmesPath: >-
              join('', resolved[?found > `1`] | [:1].join('', [
                {{ template "policy.classic.subject" }}, ' matches ', to_string(found),
                ' Services, so the lowest name is used: set {{ .Prefix }}/backend-strategy to choose'
              ]))
      validate:
        failureAction: Audit
{{- template "policy.classic.denyWith" "warning" }}
{{- end }}

{{- define "policy.classic.spec" }}
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  webhookConfiguration:
    timeoutSeconds: 10
    matchConditions:
{{- template "policy.conditions" . }}
{{- end }}

{{- define "policy.classic.rule" }}
      match:
        any:
          - resources:
              kinds: [networking.k8s.io/v1/Ingress]
              operations: [CREATE, UPDATE]
      context:
{{- template "policy.classic.slots" . }}
{{- template "policy.classic.fault" . }}
{{- template "policy.classic.kept" . }}
{{- end }}

{{- define "policy.classic.subject" -}}
id, ': selector "', lookup(`{{ "{{" }} selectors.text }}`, selector), '" in namespace {{ "{{" }} request.namespace }}'
{{- end }}

{{- define "policy.classic.denyWith" }}
        allowExistingViolations: false
        message: "{{ "{{" }} {{ . }} }}"
        deny:
          conditions:
            all:
              - key: "{{ "{{" }} length({{ . }}) }}"
                operator: GreaterThan
                value: 0
{{- end }}
{{- /*
What both flavours share. Templates here use doubled angle brackets, because
doubled braces are Kyverno's, and only functions that Helm also has, because the
chart is generated from them.
*/ -}}

{{- define "policy.labels" }}
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
{{- end }}

{{- define "policy.annotations" }}
  annotations:
    ingress-reconciler/annotation-prefix: "{{ .Prefix }}"
    ingress-reconciler/revision: "{{ .Revision }}"
{{- if .Bridges }}
    ingress-reconciler/bridges: "true"
{{- end }}
{{- if .Cached }}
    ingress-reconciler/cached: "{{ join "," .Cached }}"
{{- end }}
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: {{ .Kind }}
{{- end }}

{{- /* The API server evaluates these, so what they exclude passes while Kyverno is down. */ -}}
{{- define "policy.conditions" }}
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('{{ .Prefix }}/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
{{- if .Namespaces }}
    - name: in-chosen-namespace
      expression: >-
        request.namespace in ['{{ join "', '" .Namespaces }}']
{{- end }}
{{- if .Excluded }}
    - name: not-in-excluded-namespace
      expression: >-
        !(request.namespace in ['{{ join "', '" .Excluded }}'])
{{- end }}
{{- end }}

{{- define "policy.resources" }}
{{- if .Gateway }}apiGroups: [gateway.networking.k8s.io], resources: [httproutes]
{{- else }}apiGroups: [networking.k8s.io], resources: [ingresses]
{{- end }}
{{- end }}

{{- define "policy.timestampAdvanced" -}}
        request.operation == 'UPDATE' &&
          object.metadata.?annotations[?'{{ .Prefix }}/reconcile-timestamp'].orValue('') >
          oldObject.metadata.?annotations[?'{{ .Prefix }}/reconcile-timestamp'].orValue('')
{{- end }}

{{- define "policy.notStamp" }}
    # A stamp changes the timestamp and, by way of mutation, Service names. Each
    # slot then has a choice or its stored name, so there is nothing to check,
    # and a second lookup would halve the rate of repairs. A timestamp that goes
    # back is no stamp, but one that was exported into Git.
    - name: not-a-stamp
      expression: >-
        !({{ template "policy.timestampAdvanced" . }}) ||
        [object, oldObject].exists(o, has(o.metadata.annotations) && o.metadata.annotations.exists(key,
          key.startsWith('{{ .Prefix }}/backend-') &&
          object.metadata.annotations[?key] != oldObject.metadata.?annotations[?key])) ||
{{- if .Gateway }}
        {{ template "policy.ruleShape" "object" }} !=
        {{ template "policy.ruleShape" "oldObject" }}
{{- else }}
        {{ template "policy.ingressShape" "object" }} !=
        {{ template "policy.ingressShape" "oldObject" }}
{{- end }}
{{- end }}

{{- /* Everything about the slots but their Service names. */ -}}
{{- define "policy.ingressShape" -}}
        [dyn({{ . }}.spec.?defaultBackend.?service.?port), dyn({{ . }}.spec.?rules.orValue([]).map(rule,
          rule.?http.?paths.orValue([]).map(p, [dyn(rule.?host), dyn(p.?path), dyn(p.?pathType), dyn(p.backend.?service.?port),
            dyn(p.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'))])))]
{{- end }}

{{- define "policy.ruleShape" -}}
        {{ . }}.spec.?rules.orValue([]).map(rule, [dyn(rule.?matches), dyn(rule.?name),
          dyn(rule.?backendRefs[?0].?group), dyn(rule.?backendRefs[?0].?kind), dyn(rule.?backendRefs[?0].?port)])
{{- end }}

{{- /* The grammar, as RE2. A selector is matched with a comma appended. */ -}}
{{- define "policy.re.name" }}[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?{{ end }}
{{- define "policy.re.key" }}([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?{{ template "policy.re.name" }}{{ end }}
{{- define "policy.re.value" }}\s*({{ template "policy.re.name" }})?\s*{{ end }}
{{- define "policy.re.operation" }}\s*(==?|!=){{ template "policy.re.value" }}|\s+(not)?in\s*\({{ template "policy.re.value" }}(,{{ template "policy.re.value" }})*\){{ end }}
{{- define "policy.re.term" }}(!\s*{{ template "policy.re.key" }}|{{ template "policy.re.key" }}({{ template "policy.re.operation" }})?){{ end }}
{{- define "policy.re.selector" }}^(\s*{{ template "policy.re.term" }}?\s*,)+${{ end }}
{{- define "policy.re.weights" }}^(\s*({{ template "policy.re.term" }}\s*:\s*(1000|[0-9]{1,3}))?\s*,)+${{ end }}
{{- /* What that grammar lets through: a blank selector, an empty set, a long domain. */ -}}
{{- define "policy.re.notSelector" }}^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/{{ end }}
{{- define "policy.re.namePattern" }}^\s*[a-z0-9*-]+\s*${{ end }}
{{- define "policy.re.option" }}^(match-labels|match-name|strategy|on-no-match|namespace|weights){{ end }}
{{- define "policy.re.suffix" }}(-default|-(path|rule)-(0|[1-9][0-9]*))?${{ end }}
{{- /*
A native policy for the time when Kyverno's webhooks are gone, and an apply from
Git would store "placeholder". It sees a request after mutation, so it has
nothing to refuse while Kyverno works.
*/ -}}

{{- define "policy.guard" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Name }}-placeholder-guard
spec:
  # A guard that cannot be evaluated should not block traffic changes by itself.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - { {{ template "policy.resources" . }}, apiVersions: [v1], operations: [UPDATE] }
  matchConditions:
{{- template "policy.conditions" . }}
  variables:
    # For the request and then for what is stored: each backend's place and name.
    - name: backends
      expression: >-
        [object, oldObject].map(o,
{{- if .Gateway }}
          o.spec.?rules.orValue([]).map(rule, rule.?backendRefs.orValue([]).map(ref, [dyn(rule.?matches), dyn(ref.name)])))
{{- else }}
          o.spec.?rules.orValue([]).map(rule, rule.?http.?paths.orValue([]).map(path,
            [rule.?host.orValue('') + ' ' + path.?path.orValue(''), string(path.backend.?service.?name.orValue(''))])) +
          [[['', string(o.spec.?defaultBackend.?service.?name.orValue(''))]]])
{{- end }}
  validations:
    - expression: >-
        variables.backends[0].all(rule, rule.all(backend, backend[1] != 'placeholder' ||
          variables.backends[1].exists(stored, backend in stored) ||
          !variables.backends[1].exists(stored, stored.exists(old, old[0] == backend[0] && old[1] != ''))))
      message: >-
        this would replace a resolved backend with "placeholder", so Kyverno did not rewrite it:
        restore Kyverno and its policies, or write the Service's real name
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Name }}-placeholder-guard
spec:
  policyName: {{ .Name }}-placeholder-guard
  validationActions: [Deny]
{{- end }}
{{- /* Each flavour and kind has roles of its own, so that removing one leaves the others working. */ -}}

{{- define "policy.rbac" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Name }}-{{ .Flavor }}-kyverno-admission
  labels:
    app.kubernetes.io/name: ingress-reconciler
    rbac.kyverno.io/aggregate-to-admission-controller: "true"
rules:
  - apiGroups: [""]
    resources: [services{{ if or .Bridges .Gateway }}, namespaces{{ end }}]
    verbs: [list]
---
# Kyverno reports on a kind only if its reports controller can read that kind.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Name }}-{{ .Flavor }}-kyverno-reports
  labels:
    app.kubernetes.io/name: ingress-reconciler
    rbac.kyverno.io/aggregate-to-reports-controller: "true"
rules:
  - { {{ template "policy.resources" . }}, verbs: [get, list, watch] }
{{- end }}
