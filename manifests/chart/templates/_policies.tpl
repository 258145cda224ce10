{{- /* Generated from policy/source by `make generate`. DO NOT EDIT. */ -}}
{{- define "policy.revision.cel" }}2cc6b990d036{{ end }}
{{- define "policy.revision.classic" }}d380e05e8a6e{{ end }}
{{- define "policy.gatewayResources" }}httproutes,grpcroutes,tlsroutes,tcproutes{{ end }}
{{- /* The parts for Ingresses with bridges. cel-ingress.tmpl describes each. */ -}}

{{- define "policy.cel.bridges.slots" }}{{ template "policy.cel.ingress.slots" . }}{{ end }}
{{- define "policy.cel.bridges.predecessors" }}{{ template "policy.cel.ingress.predecessors" . }}{{ end }}
{{- define "policy.cel.bridges.warnings" }}{{ template "policy.cel.ingress.warnings" . }}{{ end }}
{{- define "policy.cel.bridges.shape" }}{{ template "policy.cel.ingress.shape" . }}{{ end }}
{{- define "policy.cel.bridges.places" }}{{ template "policy.cel.ingress.places" . }}{{ end }}
{{- define "policy.cel.bridges.mostLookups" }}{{ template "policy.cel.mostLookups" }}{{ end }}

{{- define "policy.cel.bridges.backends" }}
{{- template "policy.cel.oneBackend" }}
    # The name of the bridge of each slot that needs one.
    - name: bridges
      expression: >-
        variables.governed.transformMapEntry(_, i, cel.bind(options, variables.options[i],
            options.selector != '-' && (options.from != request.namespace || options.strategy == 'round-robin')),
          {i: 'bridge-' + hash.sha256(string(object.metadata.?name.orValue('') + ' ' + variables.newSlots[i].where)).substring(0, 20)})
{{- end }}

{{- define "policy.cel.bridges.faults" }}
    - name: unsupported
      expression: "cel.bind(weights, {{ template "policy.cel.needsWeights" }}, {'weights': weights, 'weighted': weights})"
{{- template "policy.cel.namespaceFaults" }}
    - name: slotFaults
      expression: >-
        cel.bind(bridged, variables.governed.filter(i, i in variables.bridges), cel.bind(names, bridged.map(i, variables.bridges[i]),
          variables.namespaceFaults + bridged.transformList(n, i, cel.bind(slot, variables.newSlots[i], cel.bind(twin, bridged[names.indexOf(names[n])],
            request.operation == 'CREATE' && object.metadata.?generateName.orValue('') != '' ?
              [slot.id + ': a bridge is named after its Ingress: set metadata.name in place of generateName'] :
            slot.port != variables.newSlots[twin].port || variables.newSettings[i] != variables.newSettings[twin] ?
              [slot.id + ': it has the host and path of ' + variables.newSlots[twin].id + ', and so its bridge: give both the same annotations and port'] :
            []))).flatten()))
{{- end }}

{{- define "policy.cel.bridges.lookups" }}
{{- template "policy.cel.consent" . }}
    # The bridges' names that foreign Services hold. One list of the namespace takes
    # the place of a request for each bridge. A bridge that has lost its owner, as in
    # a restore, is still ours.
    - name: taken
      expression: >-
        cel.bind(list, dyn(resource.List('v1', 'services', request.namespace)), size(list) == 0 ? [] :
          list.items.map(service, service.metadata.name.startsWith('bridge-') &&
            !(service.metadata.?labels[?variables.prefix + '/bridge'].hasValue() && cel.bind(owners, dyn(service.metadata.?ownerReferences.orValue([])),
              size(owners) == 0 || owners.exists(owner, owner.?controller.orValue(false) && owner.apiVersion == 'networking.k8s.io/v1' &&
                owner.kind == 'Ingress' && owner.name == object.metadata.name))),
            service.metadata.name))
{{- end }}

{{- define "policy.cel.bridges.usable" }}
    # A bridge needs an address or an external name, and a port's number.
    - name: usable
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query, cel.bind(found, variables.fitting[query.key], {string(query.key):
          !query.bridged ? found : found.filter(service, !service.headless && !(service.anyPort && query.port.startsWith(':')))}))
    - name: entries
      expression: dyn({})
{{- end }}

{{- define "policy.cel.bridges.best" }}
    # A bridge can carry only one external name.
    - name: best
      expression: >-
        variables.pools.transformMap(key, pool,
          pool.query.strategy == 'round-robin' && size(pool.services) > 1 && pool.services.all(service, service.external) ?
            dyn([]) : dyn(variables.single[key]))
{{- end }}

{{- define "policy.cel.bridges.choices" }}
    - name: choices
      expression: >-
        variables.chosen.transformMap(i, chosen, !(i in variables.bridges) || size(chosen) == 0 ? dyn(chosen) :
          variables.bridges[i] in variables.taken ? dyn([]) : dyn([{{ template "policy.cel.backend" (list "variables.bridges[i]" "request.namespace") }}]))
{{- end }}

{{- /* A slot never goes on naming a foreign Service that has its bridge's name. */ -}}
{{- define "policy.cel.bridges.patches" }}
          variables.valid.map(i, cel.bind(wanted, (size(variables.wants[i]) > 0 ? variables.wants[i] : variables.written[i])[0].name,
            cel.bind(name, i in variables.bridges && !(i in variables.pins) && wanted == variables.bridges[i] && wanted in variables.taken ?
                wanted + '-taken' : string(wanted),
              name == variables.written[i][0].name ? [] :
              [JSONPatch{op: 'add', path: variables.newSlots[i].pointer + '/service/name', value: name}]))).flatten()
{{- end }}

{{- define "policy.cel.bridges.unchecked" }}
    # Mutation has taken these off a foreign Service.
    - name: unchecked
      expression: >-
        variables.selected.filter(i, i in variables.bridges && variables.written[i][0].name == variables.bridges[i] + '-taken' &&
          variables.kept[i].exists(backend, backend.name == variables.bridges[i]))
{{- end }}

{{- define "policy.cel.bridges.causes" }}
    - name: causes
      expression: >-
        variables.queries.transformMap(i, query, cel.bind(found, size(variables.candidates[query.key]),
          !query.bridged ? '' :
          variables.bridges[i] in variables.taken ?
            ' needs the bridge %s, and another Service has that name: delete it, or rename the Ingress'.format([variables.bridges[i]]) :
          found > 1 && query.strategy == 'round-robin' ?
            ' matches %d ExternalName Services, and a bridge can carry only one: narrow the selector'.format([found]) :
          size(variables.usable[query.key]) == 0 && variables.fitting[query.key].exists(service, service.headless) ?
            ' matches only headless Services, which cannot be bridged: give one a cluster IP' : ''))
{{- end }}
{{- /* From lists of Services to each query's candidates. */ -}}

{{- define "policy.cel.candidates" }}
    - name: toolLabels
      expression: >-
        [variables.prefix + '/drain', {{ template "policy.toolLabels" }}]
    - name: matches
      expression: >-
        variables.lookups.transformMap(search, lookup, !(lookup.from in variables.open) ? dyn([]) :
          cel.bind(required, variables.required[search], cel.bind(forbidden, variables.forbidden[search],
            dyn(variables.lists[variables.distinctLookups.indexOf(lookup)].filter(service, {{ template "policy.cel.matchesSearch" }})))))
    - name: services
      expression: >-
        variables.matches.transformMap(_, matches, matches.map(service, {{ template "policy.cel.service" }}))
    - name: byName
      expression: >-
        variables.services.transformMap(_, services, dyn(services.transformMapEntry(_, service, {string(service.name): service})))
    - name: fitting
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query, {string(query.key): cel.bind(port, query.port,
          cel.bind(exposing, variables.services[query.search].filter(service, port in service.ports || service.anyPort),
            query.name == '' ? exposing :
            cel.bind(regex, '^' + query.name.replace('*', '.*') + '$', exposing.filter(service, service.name.matches(regex)))))})
{{- include (print "policy.cel." .Variant ".usable") . }}
    # The tenant cluster of each match that has one.
    - name: clusters
      expression: variables.services.transformMap(_, services, services.map(service, service.cluster != '', string(service.cluster)))
    - name: wasPinned
      expression: variables.predecessors.transformList(i, j, size(variables.stored[i]) > 0 && variables.oldPinned[j])
    # The cluster that each search belongs to: the recorded one, else that of a Service
    # which the route names, else the only one among the matches. It is '' if there are several.
    # A pin counts only if every slot has one, and then after the Service that it took the slot from.
    - name: tenancy
      expression: >-
        variables.clusters.transformMap(search, clusters, size(clusters) > 0 && search in variables.firstBound,
          cel.bind(first, variables.firstBound[search], cel.bind(id, variables.selectorIDs[first], cel.bind(byName, variables.byName[search],
            id in variables.recordedClusters ? string(variables.recordedClusters[id]) :
            cel.bind(slots, variables.takesOne.filter(i, variables.selectorIDs[i] == id), cel.bind(free, slots.filter(i, !variables.wasPinned[i]),
            cel.bind(stored, free.map(i, size(variables.stored[i]) > 0, variables.inUse[i]).flatten().filter(name, name in byName && byName[name].cluster != ''),
            size(stored) > 0 ? string(byName[stored[0]].cluster) :
            cel.bind(named, variables.oldSlots.transformList(j, slot, size(slot.backends) > 0 && cel.bind(backend, slot.backends[0],
                backend.namespace == variables.options[first].from && backend.name in byName && !variables.oldPinned[j] &&
                ['match-labels', 'namespace'].all(option, variables.oldSettings[j][?option] == variables.newSettings[first][?option])),
                string(slot.backends[0].name)) +
              (size(free) > 0 ? free.map(i, !(i in variables.pins), variables.inUse[i]).flatten() :
                variables.stateLines.map(line, line.startsWith(id), line.split(' ', 5)[3]) + slots.map(i, variables.inUse[i]).flatten()),
            cel.bind(found, named.map(name, name in byName && byName[name].cluster != '', string(byName[name].cluster)),
              size(found) > 0 ? found[0] : clusters.min() == clusters.max() ? clusters[0] : '')))))))))
    # A Service without the label belongs to no other cluster.
    - name: candidates
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query, cel.bind(found, variables.usable[query.key], {string(query.key):
          !query.bound || size(variables.clusters[query.search]) == 0 ? found :
          cel.bind(own, variables.tenancy[query.search], found.filter(service, service.cluster == '' || service.cluster == own))}))
{{- end }}

{{- /*
What a choice needs of a Service. Only TCP ports count, and each stands as its number and
then its name. An ExternalName Service without any ports exposes all.
*/ -}}
{{- define "policy.cel.service" -}}
{
          'name': service.name, 'created': service.created, 'external': service.external, 'headless': service.headless, 'labels': service.labels,
          'cluster': dyn(service.labels[?'cluster.x-k8s.io/cluster-name'].orValue('')),
          'drained': dyn(service.labels[?variables.prefix + '/drain'].orValue('') == 'true'),
          'anyPort': dyn(service.external && size(service.ports) == 0),
          'ports': dyn(service.ports.map(port, port.?protocol.orValue('TCP') == 'TCP', [string(port.port), ':' + port.?name.orValue('')]).flatten())
        }
{{- end }}

{{- /* New slots that name a Service of their own, as a canary tool's do. Rewriting one in silence would take its traffic away. */ -}}
{{- define "policy.cel.strays" }}
    - name: suspects
      expression: >-
        variables.wanted.transformMapEntry(_, i, i in variables.newAndNamed && size(variables.choices[i]) > 0, cel.bind(query, variables.queries[i],
          {i: variables.written[i].map(backend,
            backend.namespace == request.namespace && backend.name != 'placeholder' && backend.name.matches(r'{{ template "policy.re.serviceName" }}') &&
            !(query.from == request.namespace && backend.name in variables.names[query.key]) && !(query.bridged && backend.name.startsWith('bridge-')) &&
            !variables.oldPinLines.exists(words, words[1] == backend.name),
            string(backend.name))}))
    # A name past the first 16 counts as existing.
    - name: missing
      expression: >-
        variables.wanted.map(i, i in variables.suspects, variables.suspects[i]).flatten().distinct()
          .transformList(n, name, n < 16 && dyn(resource.Get('v1', 'services', request.namespace, name)) == null, name)
    - name: strays
      expression: >-
        variables.suspects.transformMap(_, names, names.filter(name, !(name in variables.missing))).transformMap(_, names, size(names) > 0, names[0])
{{- end }}
{{- /*
From candidates to each slot's choice. A pool is some of a query's candidates, over
which its strategy runs. The pool of all of them has the query's key.
Package selector/admit takes the same steps.
*/ -}}

{{- define "policy.cel.fullPools" }}
    - name: fullPools
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query,
          {string(query.key): {'query': dyn(query), 'services': dyn(variables.candidates[query.key])}})
    - name: names
      expression: >-
        variables.candidates.transformMap(_, found, dyn(found.transformMapEntry(_, service, {string(service.name): true})))
{{- end }}

{{- define "policy.cel.strategies" }}
    # What a strategy that chooses one Service makes of each pool. It takes min and
    # max, because sorting a long list costs more than Kyverno allows.
    - name: single
      expression: >-
        variables.pools.transformMap(_, pool, cel.bind(strategy, pool.query.strategy,
          cel.bind(found, pool.services.all(service, service.drained) ? pool.services : pool.services.filter(service, !service.drained),
          size(found) == 0 || strategy == 'unique' && size(pool.services) > 1 ? dyn([]) : cel.bind(name,
            strategy in ['newest', 'oldest'] ?
              cel.bind(times, found.map(service, string(service.created)),
                cel.bind(created, strategy == 'newest' ? times.max() : times.min(),
                  found.map(service, service.created == created, string(service.name)).min())) :
            found.map(service, string(service.name)).min(),
            dyn([{{ template "policy.cel.backend" (list "name" "pool.query.from") }}])))))
{{- include (print "policy.cel." .Variant ".best") . }}
{{- end }}

{{- /* For the policies that only ask whether there is a choice. */ -}}
{{- define "policy.cel.plainChoice" }}
{{- template "policy.cel.fullPools" . }}
    - name: pools
      expression: variables.fullPools
{{- template "policy.cel.strategies" . }}
    - name: chosen
      expression: variables.queries.transformMap(_, query, dyn(variables.best[query.key]))
{{- include (print "policy.cel." .Variant ".choices") . }}
{{- end }}

{{- /*
A slot gets the proposal. Otherwise, with no strategy, it gets its group's choice. With one, it keeps its
stored Service if that will do, and else gets the strategy's choice among the ready candidates.
*/ -}}
{{- define "policy.cel.choice" }}
{{- template "policy.cel.fullPools" . }}
    - name: proposed
      expression: variables.offers.transformMap(i, names, names.all(name, name in variables.names[variables.queries[i].key]), names)
{{- template "policy.cel.groups" . }}
{{- template "policy.cel.shapes" . }}
    # The candidates from which the choice for each slot starts.
    - name: current
      expression: >-
        variables.queries.transformMap(i, query, (query.strategy == '' && !query.bridged ? [variables.groupServices[variables.groupKeys[i]]] : variables.inUse[i])
          .filter(name, name in variables.names[query.key]))
    # With a stamp that has no proposal, a person asks for the strategy to run again.
    - name: mayStay
      expression: variables.queries.transformMap(_, query, !variables.stamped || variables.proposing || query.strategy == '')
{{- template "policy.cel.readiness" . }}
{{- template "policy.cel.home" . }}
    # In a list, a Service that was not read stays as it is stored. One in use that is drained or not ready stays until its entry has another.
    - name: pools
      expression: >-
        [dyn(variables.fullPools),
          dyn(variables.searched.transformMapEntry(_, query, !(query.strategy in ['', 'round-robin', 'weighted']), {'ready|' + query.key:
            {'query': dyn(query), 'services': dyn(variables.candidates[query.key].filter(service,
              {{ template "policy.cel.isReady" (list "variables.read" .Variant) }}))}})),
          dyn(variables.proposed.transformMapEntry(i, names, variables.spreads[i], cel.bind(query, variables.queries[i], {'proposed|' + string(i):
            {'query': dyn(query), 'services': dyn(variables.candidates[query.key].filter(service, service.name in names))}}))),
          dyn(variables.wanted.transformMapEntry(_, i, variables.spreads[i], cel.bind(query, variables.queries[i], cel.bind(entries, variables.entries[query.key],
            cel.bind(looks, i in variables.looking,
            cel.bind(ready, variables.candidates[query.key].transformMapEntry(_, service, !service.drained && (!looks ||
                (service.external || query.from + '/' + service.name in variables.read ?
                  ({{ template "policy.cel.isReady" (list "variables.read" .Variant) }}) : service.name in variables.current[i])),
              {service.name: entries[?service.name].orValue(-1)}),
            cel.bind(served, ready.map(name, ready[name]), {'ready|' + string(i): {'query': dyn(query), 'services':
              dyn(variables.candidates[query.key].filter(service,
                service.name in ready || service.name in variables.current[i] && !(entries[?service.name].orValue(-1) in served)))}})))))))
        ].transformMapEntry(_, pools, pools)
{{- template "policy.cel.strategies" . }}
    # Readiness never makes a match or takes one away. Under sticky, or in a tie of
    # creation times, the strategy itself keeps the Service in use.
    - name: chosen
      expression: >-
        variables.queries.transformMap(i, query, cel.bind(best, variables.best, cel.bind(byName, variables.byName[query.search],
          size(best[query.key]) == 0 || query.bridged ? dyn(best[query.key]) :
          variables.spreads[i] ?
            dyn(best[['proposed|' + string(i), 'ready|' + string(i), string(query.key)].filter(key, key in best && size(best[key]) > 0)[0]]) :
          i in variables.proposed ? dyn([{{ template "policy.cel.backend" (list "variables.proposed[i][0]" "query.from") }}]) :
          query.strategy == '' ? cel.bind(written, variables.written[i][0], cel.bind(name,
              i in variables.canaries ? variables.canaries[i] :
              variables.groupChoices[variables.groupKeys[i]] != '' ? variables.groupChoices[variables.groupKeys[i]] :
              !variables.compares && variables.groupServices[variables.groupKeys[i]] != '' && size(variables.kept[i]) > 0 ? '' :
              written.namespace == query.from && written.name in variables.names[query.key] ? string(written.name) : '',
            name == '' ? dyn([]) : dyn([{{ template "policy.cel.backend" (list "name" "query.from") }}]))) :
          cel.bind(own, string(variables.current[i][?0].orValue('')), cel.bind(ready, 'ready|' + query.key,
          cel.bind(narrowed, i in variables.searching && ready in best && size(best[ready]) > 0,
          cel.bind(first, string(best[narrowed ? ready : query.key][0].name),
          cel.bind(name,
            own == '' ? first :
            !narrowed && variables.mayStay[i] ? own :
            narrowed && !variables.pools[ready].services.exists(service, service.name == own) ? first :
            query.strategy == 'sticky' || query.strategy in ['newest', 'oldest'] && byName[own].created == byName[first].created ? own : first,
            dyn([{{ template "policy.cel.backend" (list "name" "query.from") }}])))))))))
{{- include (print "policy.cel." .Variant ".choices") . }}
{{- end }}
{{- /* What is wrong with the annotations, in the words and the order of package selector. */ -}}

{{- define "policy.cel.faults" }}
{{- include (print "policy.cel." .Variant ".faults") . }}
    - name: rewritable
      expression: variables.newSlots.map(slot, size(slot.backends) > 0, slot.id)
    # The option that each key sets, or '' for a key that is not ours.
    - name: optionOf
      expression: >-
        variables.newAnnotations.transformMap(key, _,
          key in ['match-by-path', 'match-by-rule'] ? string(key) :
          key.matches('^({{ template "policy.cel.options" }}){{ template "policy.re.suffix" }}') ?
            string(variables.optionNames.filter(option, key.startsWith(option))[0]) : '')
    - name: misspellings
      expression: >-
        variables.newAnnotations.transformMap(key, text, cel.bind(option, variables.optionOf[key],
          !(option in variables.optionNames) || size(text) > 1024 ? '' :
          option == 'match-labels' ? (
{{- template "policy.cel.selectorFault" }}) :
          option in variables.unsupported ? string(variables.unsupported[option]) :
          option == 'match-name' ? (
            text.matches(r'{{ template "policy.re.namePattern" }}') ? '' :
              'is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*') :
          option == 'weights' ? (
            !text.matches(r'{{ template "policy.re.notSelector" }}') && size(text.split(':')) <= 17 &&
              (text + ',').matches(r'{{ template "policy.re.weights" }}') ? '' :
              'is not a list of weights: write up to 16 entries such as track=stable:90, track=canary:10, each with one term and a number from 0 to 1000') :
          option == 'namespace' ? (
            text.matches(r'{{ template "policy.re.label" }}') ? '' :
              'is not a namespace name: write at most 63 lower-case letters, digits and -, as in team-a') :
          option == 'match-pin' ? (
            text.matches(r'{{ template "policy.re.label" }}') && !text.trim().startsWith('cm-acme-http-solver-') ? '' :
              'is not the name of a Service to pin: write at most 63 lower-case letters, digits and -, as in web-1') :
          cel.bind(word, text.trim().lowerAscii(),
          option == 'on-no-match' ? (
            word in ['reject', 'wait'] ? '' : 'is not a way to treat no match: write reject or wait') :
          option == 'match-endpoints' ? (
            word in ['any', 'ready'] ? '' : 'is not a way to treat endpoints: write any or ready') :
          word in ['first', 'newest', 'oldest', 'sticky', 'unique', 'round-robin', 'weighted'] ? string(variables.unsupported[?word].orValue('')) :
            'is not a strategy: write first, newest, oldest, sticky, unique, round-robin or weighted')))
    - name: lineFaults
      expression: >-
        cel.bind(named, dyn(variables.newSlots.map(slot, size(slot.backends) > 0, slot.keys).flatten()),
        cel.bind(keys, variables.newLines.map(line, string(line.key)), variables.newLines.transformList(n, line, cel.bind(fault,
          !line.hasColon ? 'has no colon: write %s'.format([variables.vocabulary.lineForm]) :
          !(line.key in named) ? (line.key.matches(r':.*\S\s+\S') ?
            'holds several entries: write each on a line of its own, after | and not >' :
            'names no %s with a Service backend: write %s, exactly as the spec has it'.format([variables.vocabulary.slot, variables.vocabulary.lineForm])) :
          keys.indexOf(string(line.key)) < n ? 'stands twice: remove one' :
          size(line.selector) > 1024 ? 'has a selector of %d bytes, and the limit is 1024: shorten it'.format([size(line.selector)]) :
          cel.bind(text, string(line.selector), cel.bind(misspelling,
{{- template "policy.cel.selectorFault" }},
            misspelling == '' ? '' : 'has the value "%s", which %s'.format([text.findAll(r'\S+').join(' '), misspelling]))),
          fault == '' ? '' : 'the line "%s" %s'.format([line.key.findAll(r'\S+').join(' '), fault]))).filter(fault, fault != '')))
    # A value is echoed only once it is known to be short and printable.
    - name: faultOf
      expression: >-
        variables.newAnnotations.transformMap(key, text, cel.bind(option, variables.optionOf[key], cel.bind(holdsLines, option.startsWith('match-by-'),
          option == '' ? (
            !key.startsWith('match') ? '' :
            'unknown annotation: write backend-match-labels, -name, -endpoints or -pin, alone or followed by %s, or backend-%s'.format([
              variables.vocabulary.suffixes, variables.vocabulary.lines])) :
          key != option && !(key.substring(size(option) + 1) in variables.rewritable) ?
            key.substring(size(option) + 1) + ' is not a slot with a Service backend: slots are numbered from 0, in document order' :
          size(bytes(text)) > (holdsLines ? 8192 : 1024) ?
            'the value has %d bytes, and the limit is %d: shorten it'.format([size(bytes(text)), holdsLines ? 8192 : 1024]) :
          text.matches(r'[^ -~\t\r\n]') ?
            'the value has a control or non-ASCII character: type it again in plain ASCII, as in app=web' :
          holdsLines ? (
            key != variables.vocabulary.lines ? 'it does not apply to this kind: use backend-%s'.format([variables.vocabulary.lines]) :
            size(variables.newLines) == 0 ? 'it has no line: write lines of %s'.format([variables.vocabulary.lineForm]) :
            string(variables.lineFaults[?0].orValue(''))) :
          variables.misspellings[key] == '' ? '' :
            '"%s" %s'.format([text.findAll(r'\S+').join(' '), variables.misspellings[key]]))))
    # A slot that changes its number while a numbered annotation stays would get other options.
    - name: moved
      expression: >-
        variables.predecessors.transformList(i, j, j >= 0 && j != i && size(variables.newSlots[i].backends) > 0,
          cel.bind(slot, variables.newSlots[i], cel.bind(before, variables.oldSlots[j],
            before.id == slot.id || j < size(variables.newSlots) && variables.newSlots[j].variant == before.variant ? [] :
            variables.optionNames.map(option, variables.newSettings[i][?option] != variables.oldSettings[j][?option],
              [option + '-' + before.id, option + '-' + slot.id]).flatten().map(key,
                key in variables.newAnnotations && variables.newAnnotations[?key] == variables.oldAnnotations[?key],
                ('%s moves from %s to %s while ' + variables.prefix + '/backend-%s stays as it was, so it would get other options: ' +
                'renumber the annotations, or use ' + variables.prefix + '/backend-%s').format([
                  size(slot.keys) == 0 ? 'a rule' : 'the %s "%s"'.format([variables.vocabulary.slot, slot.keys[0]]),
                  before.id, slot.id, key, variables.vocabulary.lines]))))).flatten()
    # The first of these is the one to report.
    - name: faults
      expression: >-
        cel.bind(selectors, size(variables.newAnnotations.filter(key, key.startsWith('match-labels'))) + size(variables.newLines),
          size(variables.newSlots) > 256 ?
            ['there are %d slots, and the limit is 256: split this %s'.format([size(variables.newSlots), object.kind])] :
          selectors > 32 ?
            ['there are %d selector annotations%s, and the limit is 32: split this %s'.format([selectors, size(variables.newLines) > 0 ? ' and lines' : '', object.kind])] :
          cel.bind(keys, variables.faultOf.filter(key, variables.faultOf[key] != ''),
            size(keys) > 0 ? [variables.keyStart + keys.min() + ': ' + variables.faultOf[keys.min()]] :
            !variables.newSlots.exists(i, slot, size(slot.backends) > 0 && ('match-labels' in variables.newSettings[i] || i in variables.pins)) ?
              ['there is no slot to rewrite: set ' + variables.prefix + '/backend-match-labels and give it a Service backend, or remove the annotations'] :
            size(variables.slotFaults) > 0 ? dyn(variables.slotFaults) : dyn(variables.moved)))
    - name: unchanged
      expression: >-
        request.operation == 'UPDATE' && variables.newAnnotations == variables.oldAnnotations &&
        variables.newSlots.map(s, [s.id, s.variant, s.spec]) == variables.oldSlots.map(s, [s.id, s.variant, s.spec])
    # A route with a fault is neither looked up nor changed: an error in the mutating
    # policy would hide the message of the validating one.
    - name: valid
      expression: "size(variables.faults) == 0 ? variables.governed : []"
    - name: selected
      expression: variables.valid.filter(i, !(i in variables.pins))
    # The slots with no stored name that have only the plain selector, and name something other than the placeholder.
    - name: newAndNamed
      expression: >-
        variables.selected.filter(i, cel.bind(slot, variables.newSlots[i], size(variables.stored[i]) == 0 &&
          variables.written[i].exists(backend, backend.name != 'placeholder') &&
          !('match-labels-' + slot.id in variables.newAnnotations) && !slot.keys.exists(key, key in variables.newSelectorByKey)))
{{- end }}

{{- /* What is wrong with the selector in text, or ''. */ -}}
{{- define "policy.cel.selectorFault" }}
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
              'is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value'
{{- end }}
{{- /* The parts for Gateway routes of every kind. cel-ingress.tmpl describes each. */ -}}

{{- define "policy.cel.gateway.choices" }}{{ template "policy.cel.ingress.choices" . }}{{ end }}
{{- define "policy.cel.gateway.unchecked" }}{{ template "policy.cel.ingress.unchecked" . }}{{ end }}
{{- define "policy.cel.gateway.mostLookups" }}{{ template "policy.cel.mostLookups" }}{{ end }}

{{- define "policy.cel.gateway.slots" }}
    - name: vocabulary
      expression: "{'slot': 'rule', 'suffixes': '-rule-N', 'lines': 'match-by-rule', 'lineForm': 'NAME: SELECTOR'}"
{{- range $o := list "new" "old" }}
    - name: {{ $o }}Slots
      expression: >-
        dyn(variables.{{ $o }}.spec.?rules.orValue([])).transformList(n, rule, cel.bind(refs, dyn(rule.?backendRefs.orValue([])), {
          'id': dyn('rule-' + string(n)),
          'pointer': dyn('/spec/rules/' + string(n) + '/backendRefs'),
          'where': dyn(rule.?matches.orValue([])),
          'variant': dyn([dyn(rule.?name.orValue('')), dyn(rule.?matches.orValue([]))]),
          'keys': dyn(has(rule.name) ? [rule.name] : []),
          'spec': refs,
          'port': dyn(string(refs[?0].?port.orValue(0))),
          'backends': dyn(size(refs) == 0 || !(refs[0].?group.orValue('') in ['', 'core']) || refs[0].?kind.orValue('Service') != 'Service' ? [] :
            refs.map(ref, {'name': ref.name, 'namespace': dyn(ref.?namespace.orValue(request.namespace)), 'weight': dyn(ref.?weight.orValue(1))}))
        }))
{{- end }}
{{- end }}

{{- define "policy.cel.gateway.predecessors" }}
    # A rule without matches is followed by its name, then by its position, unless
    # the rule that was there lives on under its name.
    - name: predecessors
      expression: >-
        variables.newSlots.transformList(i, slot,
          size(slot.where) > 0 ? variables.samePlace[i] :
          size(slot.keys) > 0 && slot.variant in variables.oldVariants ? variables.oldVariants.indexOf(slot.variant) :
          i < size(variables.oldSlots) && cel.bind(before, variables.oldSlots[i], size(before.where) == 0 &&
            !(size(before.keys) > 0 && variables.newSlots.exists(other, other.variant == before.variant))) ? i : -1)
{{- end }}

{{- define "policy.cel.gateway.backends" }}
    - name: asksToSpread
      expression: variables.options.map(options, options.strategy in ['round-robin', 'weighted'])
    - name: spreads
      expression: variables.asksToSpread.transformList(i, asks, asks && !(i in variables.pins))
    - name: spreadAsStored
      expression: >-
        variables.predecessors.transformList(i, j, j >= 0 && variables.oldSlots[j].spec == variables.newSlots[i].spec &&
          variables.oldSettings[j][?'strategy'].orValue('').trim().lowerAscii() in ['round-robin', 'weighted'])
    # A list that a strategy made is cut to one reference when that strategy no longer holds.
    - name: shrinks
      expression: >-
        variables.spreads.transformList(i, spreads,
          !spreads && (variables.asksToSpread[i] || variables.spreadAsStored[i] && size(variables.newSlots[i].backends) > 1))
    # Unless the strategy spreads, only the first reference's name is admission's.
    - name: written
      expression: >-
        variables.newSlots.transformList(i, slot, variables.spreads[i] ? slot.backends :
          dyn(slot.backends.transformList(k, first, k == 0, {{ template "policy.cel.backend" (list "first.name" "first.namespace") }})))
    - name: stored
      expression: >-
        variables.predecessors.transformList(i, j, j < 0 ? dyn([]) : variables.spreads[i] ? variables.oldSlots[j].backends :
          dyn(variables.oldSlots[j].backends.transformList(k, first, k == 0, {{ template "policy.cel.backend" (list "first.name" "first.namespace") }})))
{{- template "policy.cel.noBridges" }}
{{- end }}

{{- define "policy.cel.gateway.faults" }}
    - name: unsupported
      expression: dyn({})
{{- template "policy.cel.namespaceFaults" }}
    - name: slotFaults
      expression: >-
        variables.namespaceFaults + variables.governed.map(i, cel.bind(slot, variables.newSlots[i], cel.bind(options, variables.options[i],
          options.strategy == 'weighted' && options.weights == '' ?
            [slot.id + ': strategy weighted needs ' + variables.prefix + '/backend-weights: set it, as in track=stable:90, track=canary:10'] :
          !(slot.backends[0].namespace in [dyn(request.namespace), options.from, dyn(variables.stored[i][?0].?namespace.orValue(''))]) ?
            [slot.id + ': the first reference is into another namespace: name that in ' + variables.prefix + '/backend-namespace, or take it out of the reference'] :
          variables.asksToSpread[i] && !variables.spreadAsStored[i] && slot.spec.exists(ref, !(ref.?group.orValue('') in ['', 'core']) || ref.?kind.orValue('Service') != 'Service' ||
              ref.?port != slot.spec[0].?port || ref.?filters.orValue([]) != slot.spec[0].?filters.orValue([])) ?
            [slot.id + ': the references differ in kind, port or filters, and strategy ' + options.strategy +
              ' gives all the first one\'s: write one reference, or choose a strategy that rewrites only the first'] :
          []))).flatten()
{{- end }}

{{- define "policy.cel.gateway.lookups" }}
{{- template "policy.cel.consent" . }}
    - name: weights
      expression: >-
        variables.distinctQueries.map(query, query.weights).distinct().transformMapEntry(_, list, {list:
          list.findAll(r'[^,\s][^:]*:[^,]*').map(entry, cel.bind(text, entry.split(':')[0], cel.bind(word, {{ template "policy.cel.word" }},
            {'value': dyn(int(entry.split(':')[1].trim())), 'term': dyn({{ template "policy.cel.term" }})})))})
{{- end }}

{{- define "policy.cel.gateway.usable" }}
    - name: usable
      expression: variables.fitting
    # For each Service that a query could list, the first of the weights that it satisfies.
    - name: entries
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query, query.strategy in ['round-robin', 'weighted'],
          cel.bind(equal, query.strategy == 'round-robin', cel.bind(weights, variables.weights[query.weights], {string(query.key):
            dyn(variables.usable[query.key].transformMapEntry(_, service, cel.bind(labels, service.labels, cel.bind(n, equal ? 0 :
              weights.map(weight, cel.bind(term, weight.term, ({{ template "policy.cel.present" }}) != term.negated)).indexOf(true),
              n < 0 ? {} : {service.name: n}))))})))
{{- end }}

{{- define "policy.cel.gateway.best" }}
    # The API server sorts its lists, and sorting a long one costs more than Kyverno allows.
    - name: listed
      expression: >-
        variables.pools.transformMap(_, pool, pool.query.key in variables.entries, cel.bind(entries, variables.entries[pool.query.key],
          cel.bind(names, pool.services.map(service, service.name in entries, string(service.name)),
            (names.isSorted() ? names : names.sort()).transformList(n, name, n < 16, name))))
    # Where a division would leave a remainder, all weights are scaled up first.
    - name: shares
      expression: >-
        variables.listed.transformMap(key, names, cel.bind(query, variables.pools[key].query, query.strategy != 'weighted' ? names.map(name, 1) :
          cel.bind(entries, names.map(name, variables.entries[query.key][name]),
          cel.bind(values, entries.map(n, int(variables.weights[query.weights][n].value)),
          cel.bind(counts, entries.map(n, size(entries.filter(other, other == n))),
          cel.bind(scale, values.all(k, value, value % counts[k] == 0) ? 1 : 1000,
            values.transformList(k, value, value * scale / counts[k])))))))
    - name: best
      expression: >-
        variables.pools.transformMap(key, pool, !(key in variables.shares) ? dyn(variables.single[key]) :
          cel.bind(shares, variables.shares[key], !shares.exists(share, share > 0) ? dyn([]) :
            dyn(variables.listed[key].transformList(k, name, {'name': dyn(name), 'namespace': dyn(pool.query.from), 'weight': dyn(shares[k])}))))
{{- end }}

{{- /* The first reference gives the port and the filters for all that are written, and says whether they spell out the route's own namespace. */ -}}
{{- define "policy.cel.gateway.patches" }}
          variables.valid.map(i, variables.shrinks[i] || size(variables.wants[i]) > 0 && (variables.spreads[i] || variables.wants[i] != variables.written[i]),
            cel.bind(slot, variables.newSlots[i], cel.bind(rest, slot.spec[0].transformMap(key, value, !(key in slot.backends[0]), value),
              JSONPatch{op: 'add', path: slot.pointer, value:
                dyn(size(variables.wants[i]) > 0 ? variables.wants[i] : variables.written[i]).map(backend, dyn([dyn(rest), dyn({
                  'name': backend.name,
                  'weight': dyn(variables.spreads[i] ? backend.weight : variables.shrinks[i] ? 1 : slot.backends[0].weight)
                }), backend.namespace == request.namespace && slot.spec[0].?namespace.orValue('') != request.namespace ?
                  dyn({}) : dyn({'namespace': backend.namespace})].transformMapEntry(_, fields, fields))) +
                slot.spec.transformList(k, ref, k > 0 && !variables.spreads[i] && !variables.shrinks[i], ref)})))
{{- end }}

{{- define "policy.cel.gateway.causes" }}
    - name: causes
      expression: >-
        variables.queries.transformMap(_, query, query.strategy == 'weighted' && size(variables.pools[query.key].services) > 0 ?
          ' matches no Service that has a weight above 0: correct the weights, or the Services\' labels' : '')
{{- end }}

{{- define "policy.cel.gateway.warnings" }}
    - name: otherWarnings
      expression: >-
        variables.entries.transformMap(_, entries, size(entries) > 16,
          ' matches %d Services, and a rule holds 16, so the lowest names are used: narrow the selector'.format([size(entries)]))
{{- end }}

{{- /* A change to what admission could have to drop makes a request more than a stamp. */ -}}
{{- define "policy.cel.gateway.shape" -}}
        {{ . }}.spec.?rules.orValue([]).map(rule, [dyn(rule.?matches), dyn(rule.?name),
          dyn(rule.?backendRefs[?0].?group), dyn(rule.?backendRefs[?0].?kind), dyn(rule.?backendRefs[?0].?port), dyn(rule.?backendRefs[?0].?namespace),
          dyn(rule.?backendRefs.orValue([]).exists(ref, ref.?port != rule.backendRefs[0].?port || ref.?filters != rule.backendRefs[0].?filters))])
{{- end }}

{{- define "policy.cel.gateway.places" }}
          o.spec.?rules.orValue([]).map(rule, rule.?backendRefs.orValue([]).map(ref, [dyn(rule.?matches), dyn(ref.name)]))
{{- end }}
{{- /* Groups and their Services, as in selector/group.go. A group is known by the first two words of its lines in the record. */ -}}

{{- define "policy.cel.groups" }}
    - name: groups
      expression: variables.takesOne.map(i, variables.groupKeys[i]).distinct()
    - name: members
      expression: >-
        cel.bind(keys, variables.groupKeys, variables.groups.transformMapEntry(_, group, {group: variables.takesOne.filter(i, keys[i] == group)}))
    # The first line of the state that each group has.
    - name: recordedLines
      expression: >-
        cel.bind(keys, variables.stateLines.map(line, line.substring(0, 17)),
          variables.groups.transformMapEntry(_, group, group in keys, {group: variables.stateLines[keys.indexOf(group)].split(' ', 7)}))
    - name: recordedServices
      expression: >-
        variables.groups.transformMapEntry(_, group, cel.bind(name, variables.recordedLines[?group][?3].orValue(''),
          {group: {{ template "policy.cel.namesService" "name" }} ? name : ''}))
    - name: noHome
      expression: "dyn({'service': dyn(''), 'created': dyn(''), 'name': dyn(''), 'labels': dyn([]), 'exact': dyn([])})"
    - name: storedHomes
      expression: >-
        cel.bind(lines, variables.homeText.split('\n', 513).transformList(n, line, n < 512 && line.matches(r'{{ template "policy.re.homeLine" }}'), line),
        cel.bind(keys, lines.map(line, line.substring(0, 17)), variables.groups.transformMapEntry(_, group, {group:
          !(group in keys) ? variables.noHome : cel.bind(words, lines[keys.indexOf(group)].split(' '), dyn({
            'service': dyn(words[2]), 'created': dyn(words[3]), 'name': dyn(words[4]), 'labels': dyn(words[5] == '-' ? [] : words[5].split(','))
          }))})))
    # For each group that admission chooses for by its home, the slot whose options count.
    - name: leaders
      expression: >-
        variables.members.transformMapEntry(group, slots, cel.bind(free, slots.filter(i, !(i in variables.pins)),
          size(free) == 0 || variables.options[free[0]].strategy != '' || free[0] in variables.bridges ? {} :
            {group: (free.filter(i, variables.options[i].ready) + free)[0]}))
    - name: shaped
      expression: variables.leaders.map(group, variables.queries[variables.leaders[group]])
    # The groups whose recorded Service stands even if no slot names it, since all of those may be canaries.
    - name: standing
      expression: >-
        cel.bind(hadPin, variables.oldAnnotations.exists(key, key.startsWith('match-pin')) || size(variables.oldPinLines) > 0,
        cel.bind(named, variables.oldSlots.map(slot, slot.backends.map(backend, string(backend.name))).flatten(),
          variables.leaders.transformMap(group, leader, cel.bind(query, variables.queries[leader],
            cel.bind(recorded, variables.recordedServices[group], cel.bind(home, variables.storedHomes[group],
              recorded != '' && (hadPin || recorded in named || recorded in variables.names[query.key] &&
                (home.service != recorded || home.created == variables.byName[query.search][recorded].created))))))))
    # The recorded Service, unless that is out of date. The slots that can then tell which one the group is on
    # are the stored ones that had no pin, or else those that have just lost theirs, or else the new ones.
    - name: groupServices
      expression: >-
        variables.leaders.transformMap(group, leader, cel.bind(query, variables.queries[leader],
          cel.bind(slots, variables.members[group], cel.bind(recorded, variables.recordedServices[group],
          cel.bind(stored, slots.filter(i, size(variables.stored[i]) > 0 && !variables.wasPinned[i]),
          cel.bind(unpinned, slots.filter(i, variables.wasPinned[i] && !(i in variables.pins)),
          cel.bind(witnesses, size(stored) > 0 ? stored : size(unpinned) > 0 ? unpinned : slots.filter(i, !(i in variables.pins)),
          cel.bind(names, witnesses.map(i, string(variables.inUse[i][?0].orValue(''))),
            variables.standing[group] && witnesses != unpinned || names.exists(name, name == recorded || !(name in variables.names[query.key])) ? recorded :
            names.map(name, cel.bind(service, variables.byName[query.search][name],
              string(100000 + size(service.labels.filter(key, {{ template "policy.cel.isOwnLabel" }}))) + string(service.created) + ' ' + name)).min().split(' ')[1]))))))))
    # The slots that were written with the name of another candidate than their group's.
    - name: canaries
      expression: >-
        variables.selected.transformMapEntry(_, i, variables.groupKeys[?i].orValue('') in variables.leaders && !variables.wasPinned[i],
          cel.bind(name, string(variables.inUse[i][?0].orValue('')),
            name in variables.names[variables.queries[i].key] && name != variables.groupServices[variables.groupKeys[i]] ? {i: name} : {}))
{{- end }}

{{- define "policy.cel.namesService" -}}
{{ . }} != 'placeholder' && {{ . }}.matches(r'{{ template "policy.re.serviceName" }}')
{{- end }}
{{- /*
The choice with no strategy, for each group: the steps of selector/choose.go that are no planned move. A
home has the form of an entry of variables.shapes, and '' stands for no Service.
*/ -}}

{{- define "policy.cel.home" }}
    - name: routeCreated
      expression: string(variables.old.metadata.?creationTimestamp.orValue(''))
    # The groups that have candidates, with the shapes of those.
    - name: groupShapes
      expression: >-
        variables.leaders.transformMap(_, i, variables.compares && size(variables.candidates[variables.queries[i].key]) > 0,
          variables.shapes[variables.queries[i].key])
    # A Service that was not read counts as not ready, except that the one in use is not left.
    - name: readyNames
      expression: >-
        variables.groupShapes.transformMap(group, _, cel.bind(query, variables.queries[variables.leaders[group]],
          variables.candidates[query.key].map(service, !query.ready || (service.external || query.from + '/' + service.name in variables.read ?
              ({{ template "policy.cel.isReady" (list "variables.read" .Variant) }}) : service.name == variables.groupServices[group]),
            string(service.name))))
    - name: homesAtStart
      expression: {{ template "policy.cel.nextHomes" (list "storedHomes" "groupServices") }}
    # A group keeps its Service while that is a candidate, and else takes the first in the order. A new
    # group takes the lowest name of the plainest that are ready and not drained, and then the newest that is alike.
    - name: firstChoices
      expression: >-
        variables.groupShapes.transformMap(group, shapes, cel.bind(home, variables.homesAtStart[group], cel.bind(ready, variables.readyNames[group],
          variables.groupServices[group] in shapes ? string(variables.groupServices[group]) :
          home.service != '' ? cel.bind(pool, shapes.map(name, string(name)), {{ template "policy.cel.firstInOrder" }}) :
          cel.bind(plainest, variables.plainest[variables.queries[variables.leaders[group]].key], size(plainest) == 0 ? '' :
            cel.bind(up, plainest.exists(name, name in ready) ? plainest.filter(name, name in ready) : plainest,
            cel.bind(pool, up.all(name, shapes[name].drained) ? up : up.filter(name, !shapes[name].drained), cel.bind(lowest, shapes[pool.min()],
              pool.map(name, shapes[name].name == lowest.name && shapes[name].exact == lowest.exact, string(shapes[name].newest)).min().split(' ')[1])))))))
    - name: homesAtFirstChoice
      expression: {{ template "policy.cel.nextHomes" (list "homesAtStart" "firstChoices") }}
    # A Service that is not ready is left for the first eligible one that is.
    - name: lastChoices
      expression: >-
        variables.groupShapes.transformMap(group, shapes, cel.bind(home, variables.homesAtFirstChoice[group], cel.bind(ready, variables.readyNames[group],
          cel.bind(own, variables.firstChoices[group], own == '' || own in ready ? own :
            cel.bind(most, {{ template "policy.cel.differences" "own" }},
            cel.bind(pool, ready.filter(name, shapes[name].labels == shapes[own].labels || {{ template "policy.cel.differences" "name" }} < most),
              size(pool) == 0 ? own : {{ template "policy.cel.firstInOrder" }}))))))
    - name: homes
      expression: {{ template "policy.cel.nextHomes" (list "homesAtFirstChoice" "lastChoices") }}
    # Where no shapes are compared, any choice among several candidates is left to the binary.
    - name: groupChoices
      expression: >-
        variables.leaders.transformMap(group, i, cel.bind(found, variables.candidates[variables.queries[i].key],
          group in variables.groupShapes ? variables.lastChoices[group] :
          variables.groupServices[group] in variables.names[variables.queries[i].key] ? variables.groupServices[group] :
          size(found) == 1 ? string(found[0].name) : ''))
{{- end }}

{{- /* Of the names in pool: the closest to home, then a ready one, one that is not drained, the home Service, the newest, and the lowest name. */ -}}
{{- define "policy.cel.firstInOrder" -}}
pool.map(name,
              string(100000 + {{ template "policy.cel.differences" "name" }} + (shapes[name].name == home.name ? 0 : 1)) +
              (name in ready ? '0' : '1') + (shapes[name].drained ? '1' : '0') +
              (name == home.service && shapes[name].created == home.created ? '0' : '1') +
              string(shapes[name].newest)).min().split(' ')[1]
{{- end }}

{{- /* NextHome of selector/home.go for each group, given a list of two variables: the homes so far, and the Services in use. */ -}}
{{- define "policy.cel.nextHomes" -}}
>-
        variables.groupShapes.transformMap(group, shapes, cel.bind(home, variables.{{ index . 0 }}[group],
          cel.bind(present, shapes[?home.service].orValue(variables.noHome), cel.bind(inUse, shapes[?variables.{{ index . 1 }}[group]].orValue(variables.noHome),
            dyn(present.service != '' && present.created == home.created ?
              (inUse.created > present.created && inUse.created > variables.routeCreated && inUse.name == present.name && inUse.exact == present.exact ?
                inUse : present) :
            inUse.service != '' && (home.service == '' || inUse.name == home.name && inUse.labels == home.labels) ? inUse : home)))))
{{- end }}
{{- /* The parts for Ingresses without bridges. The comments here describe each part for all variants. */ -}}

{{- /*
vocabulary, and newSlots and oldSlots. A slot has an id, a pointer for patches, a
place (where) and a variant by which it is followed, the keys by which a line can
name it, its spec, a port, and its backends, which are none if it is never rewritten.
*/ -}}
{{- define "policy.cel.ingress.slots" }}
    - name: vocabulary
      expression: "{'slot': 'path', 'suffixes': '-path-N or -default', 'lines': 'match-by-path', 'lineForm': '[HOST]PATH: SELECTOR'}"
{{- range $o := list "new" "old" }}
    # cert-manager's solver paths come and go, so they are not numbered.
    - name: {{ $o }}Paths
      expression: >-
        dyn(variables.{{ $o }}.spec.?rules.orValue([])).transformList(i, rule,
          dyn(rule.?http.?paths.orValue([])).transformList(j, path,
            !path.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'), {
              'pointer': dyn('/spec/rules/' + string(i) + '/http/paths/' + string(j) + '/backend'),
              'where': dyn(rule.?host.orValue('') + ' ' + path.?path.orValue('')),
              'keys': dyn([string(rule.?host.orValue('') + path.?path.orValue('')), string(path.?path.orValue(''))]),
              'type': dyn(path.?pathType.orValue('')),
              'backend': path.backend
            })).flatten() +
        (!has(variables.{{ $o }}.spec.defaultBackend) ? [] : [{
          'pointer': dyn('/spec/defaultBackend'), 'where': dyn(''), 'keys': dyn(['default']), 'type': dyn(''),
          'backend': variables.{{ $o }}.spec.defaultBackend
        }])
    # A port's name has a colon in front, to tell it from a number.
    - name: {{ $o }}Slots
      expression: >-
        variables.{{ $o }}Paths.transformList(n, path, cel.bind(port, path.backend.?service.?port.orValue({}), {
          'id': dyn(path.where == '' ? 'default' : 'path-' + string(n)),
          'pointer': path.pointer, 'where': path.where, 'variant': dyn(path.type + ' ' + path.where), 'keys': path.keys, 'spec': path.backend,
          'port': dyn(has(port.name) ? ':' + port.name : string(port.?number.orValue(0))),
          'backends': dyn(has(path.backend.service) && port.?name.orValue('') != 'use-annotation' ?
            [{{ template "policy.cel.backend" (list "path.backend.service.name" "request.namespace") }}] : [])
        }))
{{- end }}
{{- end }}

{{- /* For each slot, the position of the stored slot that it continues, or -1. */ -}}
{{- define "policy.cel.ingress.predecessors" }}
    - name: predecessors
      expression: variables.samePlace
{{- end }}

{{- /*
For each slot: whether its strategy writes several backends (spreads), the backends that admission
chooses as they are written and as they are stored, and its bridge if it has one.
*/ -}}
{{- define "policy.cel.ingress.backends" }}
{{- template "policy.cel.oneBackend" }}
{{- template "policy.cel.noBridges" }}
{{- end }}

{{- define "policy.cel.oneBackend" }}
    - name: spreads
      expression: variables.newSlots.map(slot, false)
    - name: written
      expression: variables.newSlots.map(slot, slot.backends)
    - name: stored
      expression: "variables.predecessors.map(j, j < 0 ? dyn([]) : variables.oldSlots[j].backends)"
{{- end }}

{{- define "policy.cel.noBridges" }}
    - name: bridges
      expression: dyn({})
{{- end }}

{{- /* The message for each option or strategy that is unsupported, and the faults of whole slots. */ -}}
{{- define "policy.cel.ingress.faults" }}
    - name: unsupported
      expression: >-
        cel.bind(weights, {{ template "policy.cel.needsWeights" }},
        cel.bind(bridges, 'needs bridges, which are turned off: ask the cluster\'s operators, or remove the annotation',
          {'weights': weights, 'weighted': weights, 'namespace': bridges, 'round-robin': bridges}))
    - name: slotFaults
      expression: dyn([])
{{- end }}

{{- define "policy.cel.needsWeights" }}'needs weights, which an Ingress does not have: use an HTTPRoute'{{ end }}

{{- /* The namespaces that may be looked into. */ -}}
{{- define "policy.cel.ingress.lookups" }}
    - name: open
      expression: "[request.namespace]"
{{- end }}

{{- /* How many lists of Services a valid route can need: one for each selector. */ -}}
{{- define "policy.cel.ingress.mostLookups" }}32{{ end }}

{{- /* For each query, those of the fitting Services that can be used, and the entries of a list. */ -}}
{{- define "policy.cel.ingress.usable" }}
    - name: usable
      expression: variables.fitting
    - name: entries
      expression: dyn({})
{{- end }}

{{- /* For each pool, the backends that its strategy makes of it. */ -}}
{{- define "policy.cel.ingress.best" }}
    - name: best
      expression: variables.single
{{- end }}

{{- /* For each slot, the backends that lead to the chosen Services. */ -}}
{{- define "policy.cel.ingress.choices" }}
    - name: choices
      expression: variables.chosen
{{- end }}

{{- /* The JSON patch that gives each slot what it wants. */ -}}
{{- define "policy.cel.ingress.patches" }}
          variables.valid.map(i, size(variables.wants[i]) > 0 && variables.wants[i] != variables.written[i],
            JSONPatch{op: 'add', path: variables.newSlots[i].pointer + '/service/name', value: variables.wants[i][0].name})
{{- end }}

{{- /* The slots that validation lets pass without a lookup. */ -}}
{{- define "policy.cel.ingress.unchecked" }}
    - name: unchecked
      expression: dyn([])
{{- end }}

{{- /* For each slot, a cause of no match that only this variant has, or ''. */ -}}
{{- define "policy.cel.ingress.causes" }}
    - name: causes
      expression: variables.queries.transformMap(_, query, '')
{{- end }}

{{- /* By query, a warning that only this variant has. */ -}}
{{- define "policy.cel.ingress.warnings" }}
    - name: otherWarnings
      expression: dyn({})
{{- end }}

{{- /* Everything about the slots of the given object that a stamp leaves as it is. */ -}}
{{- define "policy.cel.ingress.shape" -}}
        [dyn({{ . }}.spec.?defaultBackend.?service.?port), dyn({{ . }}.spec.?rules.orValue([]).map(rule,
          rule.?http.?paths.orValue([]).map(p, [dyn(rule.?host), dyn(p.?path), dyn(p.?pathType), dyn(p.backend.?service.?port),
            dyn(p.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'))])))]
{{- end }}

{{- /* For the guard: the place and the name of each backend of the object o, grouped by rule. */ -}}
{{- define "policy.cel.ingress.places" }}
          o.spec.?rules.orValue([]).map(rule, rule.?http.?paths.orValue([]).map(path,
            [rule.?host.orValue('') + ' ' + path.?path.orValue(''), string(path.backend.?service.?name.orValue(''))])) +
          [[['', string(o.spec.?defaultBackend.?service.?name.orValue(''))]]]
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
{{- $most := include (print "policy.cel." .Variant ".mostLookups") . | atoi }}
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
{{- /* Other namespaces, which both bridges and Gateway routes can reach. */ -}}

{{- define "policy.cel.namespaceFaults" }}
    - name: namespaceFaults
      expression: >-
        cel.bind(count, size(variables.newAnnotations.filter(key, key.startsWith('namespace'))), count <= 32 ? [] :
          ['there are %d namespace annotations, and the limit is 32: split this %s'.format([count, object.kind])])
{{- end }}

{{- define "policy.cel.consent" }}
    # The namespaces that may be looked into. A list and not a get, whose error would
    # tell that a namespace does not exist.
    - name: open
      expression: >-
        variables.searches.map(search, string(search.from)).distinct().filter(name, name == request.namespace ||
          cel.bind(list, dyn(resource.List('v1', 'namespaces', '', {'kubernetes.io/metadata.name': name})),
            size(list) > 0 && list.items.exists(found, found.metadata.name == name &&
              found.metadata.?annotations[?variables.prefix + '/allow-backends-from'].orValue('').split(',')
                .exists(from, from.trim() == '*' || from.trim() == request.namespace))))
{{- end }}

{{- /* One for each selector, and one more for each namespace annotation. */ -}}
{{- define "policy.cel.mostLookups" }}64{{ end }}
{{- /* Pins: those of the commands, which selector/route/pins.go describes, and then those that users write. */ -}}

{{- define "policy.cel.pins" }}
    - name: writer
      expression: "has(request.options) && request.options != null ? string(dyn(request.options).?fieldManager.orValue('')) : ''"
{{- range $o := list "new" "old" }}
    - name: {{ $o }}PinLines
      expression: >-
        cel.bind(text, string(variables.{{ $o }}.metadata.?annotations[?variables.prefix + '/reconcile-pins'].orValue('')),
          text == '' || size(bytes(text)) > 32768 || !variables.{{ $o }}Annotations.exists(key, key.startsWith('match')) ? [] :
            text.split('\n', 257).transformList(n, line, n < 256 && line.matches(r'{{ template "policy.re.pinLine" }}'), line.split(' ', 3)))
{{- end }}
    # Only a CREATE and the commands bring pins of their own. Any other write gets the stored ones.
    - name: setsPins
      expression: request.operation != 'UPDATE' || variables.newPinLines != variables.oldPinLines && variables.writer == 'ingress-reconciler-pin'
    - name: pinLines
      expression: "variables.setsPins ? variables.newPinLines : variables.oldPinLines"
    # A pin follows the stored slot that a slot continues. A new slot gets that of its group.
    - name: commandPins
      expression: >-
        size(variables.pinLines) == 0 ? dyn({}) :
        cel.bind(ids, variables.pinLines.map(words, string(words[0])), cel.bind(groups, variables.pinLines.map(words, string(words[?2].orValue(''))),
          dyn(variables.governed.transformMapEntry(_, i, cel.bind(j, variables.predecessors[i], cel.bind(n,
            variables.setsPins ? ids.indexOf(string(variables.newSlots[i].id)) :
            j >= 0 && size(variables.oldSlots[j].backends) > 0 ? ids.indexOf(string(variables.oldSlots[j].id)) :
            i in variables.groupKeys ? groups.indexOf(string(variables.groupKeys[i])) : -1,
            n < 0 ? {} : {i: variables.pinLines[n]}))))))
    - name: pins
      expression: >-
        variables.governed.transformMapEntry(_, i, i in variables.commandPins || variables.options[i].pin != '',
          cel.bind(name, i in variables.commandPins ? variables.commandPins[i][1] : variables.options[i].pin,
            {i: dyn([{{ template "policy.cel.backend" (list "name" "request.namespace") }}])}))
    - name: oldPinned
      expression: >-
        cel.bind(ids, variables.oldPinLines.map(words, string(words[0])),
          variables.oldSlots.transformList(j, slot, 'match-pin' in variables.oldSettings[j] || string(slot.id) in ids))
{{- end }}
{{- /* The binary's proposal, which selector/record/stamp.go describes. */ -}}

{{- define "policy.cel.proposal" }}
    - name: stamped
      expression: >-
        {{ template "policy.timestampAdvanced" "variables.prefix" }}
    - name: proposalWords
      expression: string(object.metadata.annotations[?variables.prefix + '/reconcile-proposal'].orValue('')).split(' ', 258)
    # A proposal counts only in the write that advances the stamp to the time that it names.
    - name: proposing
      expression: variables.stamped && variables.proposalWords[0] == object.metadata.annotations[variables.prefix + '/reconcile-timestamp']
    # The first entry for each slot.
    - name: proposal
      expression: >-
        !variables.proposing ? dyn({}) : cel.bind(entries, variables.proposalWords.transformList(n, word,
            n > 0 && n <= 256 && word.matches(r'{{ template "policy.re.proposalEntry" }}'), word.split(':')),
          cel.bind(ids, entries.map(entry, entry[0]), dyn(variables.selected.transformMapEntry(_, i, cel.bind(n, ids.indexOf(string(variables.newSlots[i].id)),
            n < 0 ? {} : {i: {'from': entries[n][1], 'to': entries[n][2]}})))))
    # The names that it offers each slot which takes a proposal, and is still on what the proposal leaves.
    - name: offers
      expression: >-
        variables.proposal.transformMap(i, entry, variables.options[i].strategy != 'unique' && !(i in variables.bridges) &&
          entry.from == variables.stored[i].map(backend, string(backend.name)).join(',') &&
          size(entry.to.split(',', 17)) <= (variables.spreads[i] ? 16 : 1), entry.to.split(','))
    # Where each slot is offered one Service, a Get of each takes the place of all lists. A list
    # waits for the API server's cache, and a Get does not.
    - name: offered
      expression: >-
        !variables.proposing || !variables.selected.all(i, i in variables.offers && !variables.spreads[i] && variables.options[i].from in variables.open) ? dyn([]) :
          dyn(variables.selected.map(i, [string(variables.options[i].from), string(variables.offers[i][0])]).distinct())
    - name: gotten
      expression: >-
        size(variables.offered) > 32 ? dyn([]) : dyn(variables.offered.map(place, cel.bind(s, dyn(resource.Get('v1', 'services', place[0], place[1])),
          s == null ? dyn(null) : dyn({{ template "policy.cel.fields" }}))))
    # A Service of a tenant cluster passes only if the record names that cluster. Otherwise the lists decide.
    - name: confirmed
      expression: >-
        size(variables.gotten) > 0 && variables.selected.all(i, cel.bind(query, variables.queries[i],
          cel.bind(service, variables.gotten[variables.offered.indexOf([string(query.from), string(variables.offers[i][0])])],
          cel.bind(required, variables.required[query.search], cel.bind(forbidden, variables.forbidden[query.search],
            service != null && {{ template "policy.cel.matchesSearch" }} &&
            cel.bind(fit, {{ template "policy.cel.service" }},
              (query.port in fit.ports || fit.anyPort) &&
              (query.name == '' || fit.name.matches('^' + query.name.replace('*', '.*') + '$')) &&
              (!query.bound || fit.cluster == '' || fit.cluster == variables.recordedClusters[?variables.selectorIDs[i]].orValue(''))))))))
{{- end }}
{{- /*
From the wanted slots to what has to be looked up. Kyverno limits the cost of
each variable, so every step is done once per distinct input and kept in a map.
A search is a selector in a namespace, and a query all that a choice depends on.
Their keys join validated text with |, which that text cannot contain.
*/ -}}

{{- define "policy.cel.queries" }}
    # The port comes last in the key, because the API server has not validated it yet.
    # Behind a bridge it is the binary that looks at readiness.
    - name: queries
      expression: >-
        variables.wanted.transformMapEntry(_, i, cel.bind(options, variables.options[i], cel.bind(port, variables.newSlots[i].port,
          cel.bind(search, string(options.from + '|' + options.selector), {i: {
            'key': dyn([search, string(options.name), string(options.strategy), string(options.weights), string(options.ready), string(port)].join('|')),
            'search': dyn(search), 'from': options.from, 'selector': options.selector, 'name': options.name, 'port': port,
            'strategy': options.strategy, 'weights': options.weights,
            'bridged': dyn(i in variables.bridges), 'ready': dyn(options.ready && !(i in variables.bridges)), 'bound': dyn(i in variables.bound)
          }}))))
    # The first slot of each search that keeps to one tenant cluster.
    - name: firstBound
      expression: >-
        cel.bind(slots, variables.wanted.filter(i, i in variables.bound), cel.bind(searches, slots.map(i, string(variables.queries[i].search)),
          slots.transformMapEntry(n, i, searches.indexOf(searches[n]) == n, {searches[n]: i})))
    # These keep the order of the slots, which decides where the limit on lookups falls.
    - name: distinctQueries
      expression: variables.wanted.map(i, variables.queries[i]).distinct()
    - name: searches
      expression: "variables.distinctQueries.map(query, {'key': query.search, 'from': query.from, 'selector': query.selector}).distinct()"
    - name: termTexts
      expression: >-
        variables.searches.transformMapEntry(_, search, {string(search.key):
          cel.bind(texts, search.selector.findAll(r'[^,\s][^,(]*(\([^)]*\))?'),
            texts.transformList(n, text, texts.indexOf(text) == n, text))})
    # Each term as its key and the text after the key.
    - name: words
      expression: >-
        variables.termTexts.transformMap(_, texts, texts.map(text, {{ template "policy.cel.word" }}))
    # A term holds if the label is present and, where there are values, has one of them.
    - name: terms
      expression: >-
        variables.words.transformMap(_, words, words.map(word, {{ template "policy.cel.term" }}))
    # Equalities are among these, because a Get and the Kyverno CLI do not filter.
    - name: required
      expression: >-
        variables.terms.transformMap(_, terms, terms.filter(term, !term.negated))
    # Negated terms become one list of "key" and "key=value", so that their cost
    # follows the number of a Service's labels and not the length of the selector.
    - name: forbidden
      expression: >-
        variables.terms.transformMap(_, terms, dyn(terms.map(term, term.negated,
          size(term.values) == 0 ? [term.key] : term.values.map(value, term.key + '=' + value)).flatten()))
    # The API server can filter on one equality for each key. A set of one value is one too.
    - name: filters
      expression: >-
        variables.required.transformMap(_, terms, cel.bind(equalities, terms.filter(term, size(term.values) == 1),
          cel.bind(keys, equalities.map(term, string(term.key)),
            equalities.transformMapEntry(n, term, keys.indexOf(term.key) == n, {string(term.key): string(term.values[0])}))))
    # Searches with the same filter share one list.
    - name: lookups
      expression: >-
        variables.searches.transformMapEntry(_, search, {string(search.key): {'from': search.from, 'filter': dyn(variables.filters[search.key])}})
{{- include (print "policy.cel." .Variant ".lookups") . }}
    - name: distinctLookups
      expression: variables.searches.map(search, search.from in variables.open, variables.lookups[search.key]).distinct()
{{- end }}

{{- define "policy.cel.word" -}}
        cel.bind(key, text.find(r'[\w./-]+'),
          [key, text.startsWith('!') ? '!' : text.substring(size(key)).trim()])
{{- end }}

{{- define "policy.cel.term" -}}
        {
          'key': dyn(word[0]),
          'negated': dyn(word[1].startsWith('!') || word[1].startsWith('notin')),
          'lists': dyn(word[1].startsWith('in')),
          'values': dyn(word[1] in ['', '!'] ? [] :
            word[1].endsWith(')') ? word[1].replace(')', '').split('(')[1].split(',').map(value, value.trim()) :
            [word[1].replace('!', '').replace('=', '').trim()])
        }
{{- end }}

{{- /* Whether a Service satisfies the terms in required and forbidden, and may be selected at all. */ -}}
{{- define "policy.cel.matchesSearch" -}}
cel.bind(labels, service.labels,
              required.all(term, {{ template "policy.cel.present" }}) &&
              (size(forbidden) == 0 || !labels.exists(key, value, key in forbidden || key + '=' + value in forbidden)) &&
              !((variables.prefix + '/bridge') in labels) && !service.deleting && !service.name.startsWith('cm-acme-http-solver-'))
{{- end }}

{{- define "policy.cel.present" -}}
term.key in labels && (size(term.values) == 0 || labels[term.key] in term.values)
{{- end }}
{{- /*
Which Services are ready. One request reads the EndpointSlices of 16 Services at most, each
by its label, so that Kyverno never holds a whole namespace's. They are known as NAMESPACE/NAME.
*/ -}}

{{- define "policy.cel.readiness" }}
    # The slots whose choice readiness can change. With no strategy, the leader stands for its whole group.
    - name: looking
      expression: >-
        variables.wanted.filter(i, cel.bind(query, variables.queries[i], query.ready && size(variables.candidates[query.key]) > 1 &&
          (query.strategy == '' ? variables.compares && variables.leaders[variables.groupKeys[i]] == i :
            query.strategy != 'unique' && !(i in variables.proposed))))
    # The Services in use are read first.
    - name: readFirst
      expression: >-
        variables.looking.map(i, variables.current[i].map(name, string(variables.queries[i].from + '/' + name))).flatten().distinct()
          .transformMapEntry(n, place, n < 16, {{ template "policy.cel.readyPorts" }})
    # The slots that may have to move. A Service in use that could not be read is not left.
    - name: searching
      expression: >-
        variables.looking.filter(i, variables.spreads[i] || size(variables.current[i]) == 0 || !variables.mayStay[i] ||
          cel.bind(query, variables.queries[i], cel.bind(service, variables.byName[query.search][variables.current[i][0]],
            (service.external || query.from + '/' + service.name in variables.readFirst) &&
            !({{ template "policy.cel.isReady" (list "variables.readFirst" .Variant) }}))))
    - name: searched
      expression: variables.searching.map(i, variables.queries[i]).distinct()
    # For 16 of those, the first candidates in the strategy's order. Of more than 128, which cost too much to sort, only one.
    - name: ranked
      expression: >-
        variables.searched.transformList(q, query, q < 16, cel.bind(keys, variables.candidates[query.key].map(service,
            (query.strategy == 'oldest' ? string(service.created) :
              query.strategy == 'newest' ? {{ template "policy.cel.newestFirst" }} : '') + ' ' + string(service.name)),
          (size(keys) > 128 ? [keys.min()] : keys.sort()).transformList(n, key, n < 16, string(query.from + '/' + key.split(' ')[1]))))
    - name: read
      expression: >-
        [dyn(variables.readFirst), dyn(variables.ranked.flatten().distinct().filter(place, !(place in variables.readFirst))
          .transformMapEntry(n, place, n + size(variables.readFirst) < 16, {{ template "policy.cel.readyPorts" }}))
        ].transformMapEntry(_, read, read)
{{- end }}

{{- /* Maps a place to the names of the ports for which its Service has an endpoint that is ready and serving. */ -}}
{{- define "policy.cel.readyPorts" -}}
{place:
            cel.bind(list, dyn(resource.List('discovery.k8s.io/v1', 'endpointslices', place.split('/')[0], {'kubernetes.io/service-name': string(place.split('/')[1])})),
              size(list) == 0 ? dyn([]) : dyn(list.items.map(slice,
                slice.metadata.?labels[?'kubernetes.io/service-name'].orValue('') == place.split('/')[1] &&
                slice.?ports.orValue(null) != null && slice.?endpoints.orValue(null) != null &&
                slice.endpoints.exists(endpoint, endpoint.?conditions.?ready.orValue(true) && endpoint.?conditions.?serving.orValue(true)),
                slice.ports.map(port, ':' + port.?name.orValue(''))).flatten()))}
{{- end }}

{{- /*
Whether a service is ready for a query, given a list of the variable that holds what was
read, and the variant. Gateways need not follow an external name, so there it is not.
*/ -}}
{{- define "policy.cel.isReady" -}}
service.external ? {{ ne (index . 1) "gateway" }} : cel.bind(place, query.from + '/' + service.name, place in {{ index . 0 }} &&
                service.ports[service.ports.indexOf(query.port) / 2 * 2 + 1] in {{ index . 0 }}[place])
{{- end }}
{{- /* The record, which package selector/record describes. */ -}}

{{- define "policy.cel.record" }}
    # A route that is created brings its own record, as one from a backup does.
    - name: recorded
      expression: "dyn((request.operation == 'UPDATE' ? oldObject : object).metadata.?annotations.orValue({}))"
    - name: stateLines
      expression: >-
        cel.bind(text, string(variables.recorded[?variables.prefix + '/reconcile-state'].orValue('')), size(bytes(text)) > 65536 ? [] :
          text.split('\n', 513).transformList(n, line, n < 512 && line.matches(r'{{ template "policy.re.stateLine" }}'), line))
    - name: homeText
      expression: >-
        cel.bind(text, string(variables.recorded[?variables.prefix + '/reconcile-home'].orValue('')), size(bytes(text)) > 65536 ? '' : text)
    - name: recordedClusters
      expression: >-
        cel.bind(lines, variables.stateLines.map(line, line.split(' ', 4)).filter(words, words[2] != '-'), cel.bind(ids, lines.map(words, words[0]),
          lines.transformMapEntry(n, words, ids.indexOf(words[0]) == n, {words[0]: words[2]})))
    # The slots whose selector is to give one Service.
    - name: takesOne
      expression: variables.valid.filter(i, variables.options[i].selector != '-' && !(variables.options[i].strategy in ['round-robin', 'weighted']))
    # Those of them that keep to one tenant cluster.
    - name: bound
      expression: >-
        variables.takesOne.transformMapEntry(_, i, cel.bind(selector, string(variables.options[i].selector),
          !selector.contains('cluster-name') || !selector.matches(r'{{ template "policy.re.mentionsCluster" }}')), {i: true})
{{- end }}

{{- define "policy.cel.nextRecord" }}
    # The record that comes with a proposal is true only if every slot ends up as proposed.
    - name: accepted
      expression: >-
        variables.proposing && size(variables.faults) == 0 && variables.selected.all(i, !(i in variables.proposal) ||
          size(variables.found[i]) > 0 && !(i in variables.leftAsWritten) &&
          variables.found[i].map(backend, string(backend.name)).join(',') == variables.proposal[i].to)
    # Each group's line, with the Service that the group ends up on and its tenant cluster. The fields are the binary's.
    - name: nextLines
      expression: >-
        variables.groups.map(group, cel.bind(first, variables.members[group][0], cel.bind(recorded, variables.recordedServices[group],
          cel.bind(followers, variables.members[group].filter(i, !(i in variables.pins) && !(i in variables.bridges) &&
            size(variables.found[i]) > 0 && !(i in variables.leftAsWritten) && !(i in variables.canaries)),
          cel.bind(covered, first in variables.pins && !(first in variables.bridges) && size(variables.stored[first]) > 0 && !variables.wasPinned[first] ?
            string(variables.inUse[first][?0].orValue('')) : '',
          cel.bind(name, size(followers) > 0 ? string(variables.found[followers[0]][0].name) :
            recorded == '' && {{ template "policy.cel.namesService" "covered" }} ? covered : recorded,
          cel.bind(cluster, string(variables.recordedClusters[?variables.selectorIDs[first]].orValue(
            size(followers) > 0 && first in variables.bound ? variables.byName[variables.queries[followers[0]].search][name].cluster : '')),
            name == '' && cluster == '' ? '' :
            [string(group), cluster == '' ? '-' : cluster, name == '' ? 'placeholder' : string(name), '- -', string(variables.recordedLines[?group][?6].orValue(''))].join(' ').trim()
          ))))))).filter(line, line != '')
    # A line that takes more than its share of the limit is left out.
    - name: nextHomeLines
      expression: >-
        cel.bind(groups, variables.groups.filter(group, variables.options[variables.members[group][0]].strategy == ''),
          groups.map(group, cel.bind(home, group in variables.groupShapes ? variables.homes[group] : variables.storedHomes[group], home.service == '' ? '' :
            [group, string(home.service), string(home.created), string(home.name), size(home.labels) == 0 ? '-' : home.labels.join(',')].join(' ')))
          .filter(line, line != '' && size(line) < 65536 / size(groups)))
    - name: history
      expression: >-
        cel.bind(text, string(variables.recorded[?variables.prefix + '/reconcile-history'].orValue('')),
          size(text) <= 32768 && text.matches(r'{{ template "policy.re.plainText" }}') ? text : '')
    # The moves that this write makes. The next run gives them a time.
    - name: undatedLines
      expression: >-
        variables.valid.map(i, size(variables.stored[i]) > 0 && (i in variables.pins || size(variables.found[i]) > 0),
          cel.bind(j, variables.predecessors[i],
          cel.bind(before, variables.oldSettings[j][?'strategy'].orValue('').trim().lowerAscii() in ['round-robin', 'weighted'] ?
            variables.oldSlots[j].backends : variables.stored[i],
          cel.bind(left, {{ template "policy.cel.served" "before" }},
          cel.bind(entered, {{ template "policy.cel.served" "variables.wants[i]" }},
            left == entered || left == 'placeholder' ? '' :
            '- %s %s: %s -> %s'.format([i in variables.pins ? 'pin' : variables.oldPinned[j] ? 'unpin' : 'apply',
              variables.newSlots[i].id, left, entered])))))).filter(line, line.matches(r'^- [a-z]+ [a-z0-9-]+: [a-z0-9,-]+ -> [a-z0-9,-]+$'))
    # Any other write gets the stored record, so neither an apply nor a replace loses it.
    - name: nextRecord
      expression: >-
        variables.accepted ? dyn({}) : dyn({
          'reconcile-state': (size(variables.faults) > 0 ? variables.stateLines : variables.nextLines).join('\n'),
          'reconcile-home': size(variables.faults) == 0 ? variables.nextHomeLines.join('\n') :
            variables.homeText.matches(r'{{ template "policy.re.plainText" }}') ? variables.homeText : '',
          'reconcile-history': size(variables.undatedLines) == 0 ? variables.history :
            cel.bind(text, (variables.undatedLines + variables.history.split('\n'))
                .transformList(n, line, line != '' && (n < 80 || !line.startsWith('- ')), line).join('\n'),
              size(text) <= 32768 ? text : variables.history)
        })
    # The pins of the commands, under the numbers that their slots have now.
    - name: nextPins
      expression: >-
        (size(variables.faults) > 0 ? variables.pinLines.map(words, words.join(' ')) : variables.governed.map(i, i in variables.commandPins,
          cel.bind(words, variables.commandPins[i], string(variables.newSlots[i].id) + ' ' + string(words[1]) +
            (size(words) > 2 && i in variables.groupKeys ? ' ' + variables.groupKeys[i] : '')))).join('\n')
    # A pause that the write would remove, without a reason that is too long.
    - name: droppedPause
      expression: >-
        cel.bind(key, variables.prefix + '/reconcile-pause', cel.bind(text, string(variables.old.metadata.?annotations[?key].orValue('')).trim(),
          text == '' || object.metadata.annotations[?key].orValue('').trim() != '' || variables.writer == 'ingress-reconciler-pause' ? '' :
          size(bytes(text)) < 256 ? text : text.find('^[0-9TZ:+.-]*')))
    # Whether the guard has to be told that this policy has seen the write.
    - name: checked
      expression: >-
        request.operation == 'UPDATE' && (size(variables.faults) > 0 && !variables.unchanged || variables.valid.exists(i,
          (size(variables.wants[i]) > 0 ? variables.wants[i] : variables.written[i])[0].name == 'placeholder' &&
          variables.stored[i][?0].?name.orValue('') != 'placeholder'))
    - name: nextAnnotations
      expression: >-
        [variables.nextRecord, dyn({'reconcile-pins': variables.nextPins}),
          variables.droppedPause == '' ? dyn({}) : dyn({'reconcile-pause': variables.droppedPause}),
          variables.checked ? dyn({'reconcile-checked': string(oldObject.metadata.generation)}) : dyn({})
        ].transformMapEntry(_, texts, texts)
    - name: recordChanges
      expression: >-
        variables.nextAnnotations.map(key, variables.nextAnnotations[key] != object.metadata.annotations[?variables.prefix + '/' + key].orValue(''), string(key))
{{- end }}

{{- define "policy.cel.recordPatches" -}}
          variables.recordChanges.map(key, cel.bind(path, '/metadata/annotations/' + variables.prefix + '~1' + key,
            variables.nextAnnotations[key] == '' ? JSONPatch{op: 'remove', path: path} : JSONPatch{op: 'add', path: path, value: variables.nextAnnotations[key]}))
{{- end }}

{{- /* The names of the given backends, without the members of a list that have no weight. */ -}}
{{- define "policy.cel.served" -}}
{{ . }}.map(backend, size({{ . }}) == 1 || backend.weight > 0, string(backend.name)).join(',')
{{- end }}
{{- /* Shapes, which selector/catalog/shape.go describes. Each policy says in variables.shaped which queries it wants them for. */ -}}

{{- define "policy.cel.shapes" }}
    # Past these limits no shape is worked out, and any choice among several candidates is left to the binary.
    - name: compares
      expression: >-
        cel.bind(sizes, variables.shaped.map(query, variables.candidates[query.key].map(service, size(service.labels))).flatten(),
          sizes.all(n, n <= 64) && size(sizes) + sizes.sum() <= 1024)
    - name: tenantLabels
      expression: "['cluster-name', 'tenant-service-name', 'tenant-service-namespace'].map(name, 'cluster.x-k8s.io/' + name)"
    # For each query, its candidates by name. "name" and "labels" are the shape, and "exact" the labels that count as
    # they are. "newest" sorts the newest first, and then by name.
    - name: shapes
      expression: >-
        variables.shaped.transformMapEntry(_, query, cel.bind(listed, variables.terms[query.search].map(term, term.lists, term.key), {string(query.key):
          dyn(variables.candidates[query.key].transformMapEntry(_, service, cel.bind(labels, service.labels,
            cel.bind(tenant, variables.tenantLabels.all(key, key in labels),
            cel.bind(lasting, tenant ? variables.tenantLabels : labels.map(key, {{ template "policy.cel.isOwnLabel" }}, string(key)),
            cel.bind(keys, lasting.filter(key, !(key in listed)), {string(service.name): {
              'service': service.name, 'drained': service.drained,
              'created': dyn(service.created == '' ? '-' : string(service.created)),
              'newest': dyn({{ template "policy.cel.newestFirst" }} + ' ' + string(service.name)),
              'name': dyn(tenant ? '-' : {{ template "policy.cel.mask" "service.name" }}),
              'keys': dyn(keys),
              'labels': dyn(keys.map(key, key + '=' + (tenant ? string(labels[key]) : {{ template "policy.cel.mask" "labels[key]" }})).sort()),
              'exact': dyn(lasting.map(key, key + '=' + string(labels[key])).sort())
            }}))))))}))
    - name: commonLabels
      expression: >-
        variables.shapes.transformMap(key, shapes, size(shapes) == 0 ? dyn([]) :
          dyn(shapes[variables.candidates[key][0].name].labels.filter(label, shapes.all(name, label in shapes[name].labels))))
    # The candidates whose labels all the others have too.
    - name: plainest
      expression: >-
        variables.shapes.transformMap(key, shapes, shapes.map(name, size(shapes[name].labels) == size(variables.commonLabels[key]), string(name)))
{{- end }}

{{- define "policy.cel.isOwnLabel" -}}
!(key in variables.toolLabels) && !key.startsWith('velero.io/')
{{- end }}

{{- /* The given text with * in place of each generated part. */ -}}
{{- define "policy.cel.mask" -}}
string({{ . }}).split('-').map(part, part.matches('(?i)[0-9]|^([bcdfghjklmnpqrstvwxz]{5,}|blue|green)$') ? '*' : part).join('-')
{{- end }}

{{- /* A text by which the newest service sorts first. */ -}}
{{- define "policy.cel.newestFirst" -}}
string(900000000000000 - int('0' + service.created.findAll('[0-9]+').join('')))
{{- end }}

{{- /* The number of labels in which the named Service's shape differs from home's. */ -}}
{{- define "policy.cel.differences" -}}
(size(shapes[{{ . }}].labels.filter(label, !(label in home.labels))) + size(home.labels.filter(label, !(label.split('=')[0] in shapes[{{ . }}].keys))))
{{- end }}
{{- /* Slots and their options, in the request ("new") and in what is stored ("old"). */ -}}

{{- /* The options that take a slot suffix, in the order of package selector. */ -}}
{{- define "policy.cel.options" }}{{ template "policy.classic.options" }}|match-pin{{ end }}

{{- define "policy.cel.slots" }}
{{- $options := splitList "|" (include "policy.cel.options" .) }}
    - name: prefix
      expression: "'{{ .Prefix }}'"
    - name: keyStart
      expression: variables.prefix + '/backend-'
    - name: optionNames
      expression: "['{{ join "', '" $options }}']"
    - name: new
      expression: object
    - name: old
      expression: "request.operation == 'UPDATE' ? oldObject : dyn({'metadata': {}, 'spec': {}})"
{{- include (print "policy.cel." .Variant ".slots") . }}
{{- range $o := list "new" "old" }}
    - name: {{ $o }}Annotations
      expression: >-
        dyn(variables.{{ $o }}.metadata.?annotations.orValue({})).transformMapEntry(key, text,
          key.startsWith(variables.keyStart), {key.substring(size(variables.keyStart)): text})
    # The lines of KEY: SELECTOR, each split at its last colon.
    - name: {{ $o }}Lines
      expression: >-
        cel.bind(text, string(variables.{{ $o }}Annotations[?variables.vocabulary.lines].orValue('')),
          size(bytes(text)) > 8192 ? [] : text.split('\n').map(line, line.trim() != '', cel.bind(colon, line.lastIndexOf(':'), {
            'key': dyn((colon < 0 ? line : line.substring(0, colon)).trim()),
            'selector': dyn(line.substring(colon + 1).trim()),
            'hasColon': dyn(colon >= 0)
          })))
    - name: {{ $o }}SelectorByKey
      expression: >-
        cel.bind(lines, variables.{{ $o }}Lines.filter(line, size(variables.{{ $o }}Lines) <= 32 && line.hasColon),
          cel.bind(keys, lines.map(line, string(line.key)),
            dyn(lines.transformMapEntry(n, line, keys.indexOf(string(line.key)) == n, {string(line.key): line.selector}))))
    # For each slot, the text that governs it: a numbered annotation, else a line,
    # else the plain annotation. A plain pin passes over a slot without a selector.
    - name: {{ $o }}Settings
      expression: >-
        cel.bind(given, dyn(variables.{{ $o }}Annotations), cel.bind(byKey, variables.{{ $o }}SelectorByKey, variables.{{ $o }}Slots.map(slot,
          cel.bind(line, dyn({?'match-labels': slot.keys.map(key, key in byKey, byKey[key])[?0]}), cel.bind(settings, {
{{- range $options }}
            ?'{{ . }}': given[?'{{ . }}-' + slot.id].or(line[?'{{ . }}']).or(given[?'{{ . }}']),
{{- end }}
          }, dyn(settings.transformMap(option, text,
            option != 'match-pin' || 'match-pin-' + slot.id in given || settings[?'match-labels'].orValue('-').trim() != '-', text)))))))
{{- end }}
    - name: options
      expression: >-
        variables.newSettings.map(settings, {
          'selector': dyn(settings[?'match-labels'].orValue('-').trim()),
          'name': dyn(settings[?'match-name'].orValue('').trim()),
          'strategy': dyn(settings[?'strategy'].orValue('').trim().lowerAscii()),
          'wait': dyn(settings[?'on-no-match'].orValue('').trim().lowerAscii() == 'wait'),
          'from': dyn(settings[?'namespace'].orValue(request.namespace).trim()),
          'weights': dyn(settings[?'weights'].orValue('')),
          'ready': dyn(settings[?'match-endpoints'].orValue('').trim().lowerAscii() != 'any'),
          'pin': dyn(settings[?'match-pin'].orValue('').trim())
        })
    # From here on a slot is known by its position.
    - name: governed
      expression: >-
        variables.newSlots.transformList(i, slot,
          size(slot.backends) > 0 && (variables.options[i].selector != '-' || variables.options[i].pin != ''), i)
    - name: selectorIDs
      expression: >-
        variables.governed.transformMapEntry(_, i, variables.options[i].selector != '-', cel.bind(options, variables.options[i],
          {i: hash.sha256(string(options.from + '|' + options.selector.findAll(r'\S+').join(''))).substring(0, 10)}))
    - name: groupKeys
      expression: >-
        variables.selectorIDs.transformMap(i, id, cel.bind(options, variables.options[i],
          id + ' ' + hash.sha256([string(variables.newSlots[i].port), string(options.name), string(options.strategy)].join('|')).substring(0, 6)))
    - name: oldPlaces
      expression: variables.oldSlots.map(slot, slot.where)
    - name: oldVariants
      expression: variables.oldSlots.map(slot, slot.variant)
    # The position of the stored slot in the same place, or -1. Among several, the
    # same variant and position wins, so that an unchanged slot never inherits a
    # neighbour's Service.
    - name: samePlace
      expression: >-
        variables.newSlots.transformList(i, slot,
          i < size(variables.oldVariants) && variables.oldVariants[i] == slot.variant ? i :
          slot.variant in variables.oldVariants ? variables.oldVariants.indexOf(slot.variant) :
          slot.where in variables.oldPlaces ? variables.oldPlaces.indexOf(slot.where) : -1)
{{- include (print "policy.cel." .Variant ".predecessors") . }}
{{- template "policy.cel.pins" . }}
{{- include (print "policy.cel." .Variant ".backends") . }}
    # The names of the Services in use. For a new slot, those that the request names count.
    - name: inUse
      expression: >-
        variables.stored.transformList(i, stored, dyn(size(stored) > 0 ? stored : variables.written[i])
          .map(backend, backend.namespace == variables.options[i].from, string(backend.name)))
    # What each slot names if nothing matches.
    - name: kept
      expression: >-
        variables.predecessors.transformList(i, j,
          j >= 0 && (variables.options[i].wait || variables.newSettings[i] == variables.oldSettings[j]) ?
            dyn(variables.stored[i]) : dyn([]))
{{- end }}

{{- /* One Service, given as a list of its name and namespace. Only a strategy that spreads sets weights. */ -}}
{{- define "policy.cel.backend" -}}
{'name': dyn({{ index . 0 }}), 'namespace': dyn({{ index . 1 }}), 'weight': dyn(0)}
{{- end }}
{{- /*
The cel flavour: three policies over the variables of the cel-*.tmpl files.
Kyverno evaluates a variable when it is first read, so a policy pays only for
what it uses. Each policy says which slots it wants looked up.

The variables come in this order: slots, faults, record, queries, proposal, lists,
candidates, groups, shape, readiness, home, choice. What differs
between plain Ingresses, bridges and Gateway routes is in
cel-ingress, cel-bridges and cel-gateway, which .Variant chooses from. Each defines
the same parts, and cel-ingress.tmpl says what a part has to provide.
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
{{- template "policy.cel.evaluation" }}
{{- if .GeneratedRoutes }}
    skipBackgroundRequests: false
{{- end }}
{{- template "policy.cel.match" . }}
  variables:
{{- template "policy.cel.slots" . }}
{{- template "policy.cel.faults" . }}
{{- template "policy.cel.record" . }}
    - name: wanted
      expression: variables.selected
{{- template "policy.cel.queries" . }}
{{- template "policy.cel.proposal" . }}
{{- template "policy.cel.limitedLists" . }}
{{- template "policy.cel.candidates" . }}
{{- template "policy.cel.choice" . }}
{{- template "policy.cel.strays" . }}
    - name: found
      expression: >-
        !variables.confirmed ? dyn(variables.choices) :
          dyn(variables.offers.transformMap(i, names, dyn([{{ template "policy.cel.backend" (list "names[0]" "variables.options[i].from") }}])))
    # The validating policy refuses these.
    - name: leftAsWritten
      expression: "size(variables.newAndNamed) == 0 ? dyn({}) : dyn(variables.strays)"
    # What each slot is to name, or nothing if it stays as written.
    - name: wants
      expression: >-
        variables.valid.transformMapEntry(_, i, {i: dyn(
          i in variables.pins ? variables.pins[i] :
          i in variables.leftAsWritten ? dyn([]) :
          size(variables.found[i]) > 0 || variables.kept[i] == variables.written[i] ? variables.found[i] : variables.kept[i])})
{{- template "policy.cel.nextRecord" . }}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          {{ template "policy.cel.recordPatches" }} +
{{- include (print "policy.cel." .Variant ".patches") . }}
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
{{- template "policy.cel.evaluation" }}
{{- template "policy.cel.match" . }}
{{- template "policy.notStamp" . }}
  variables:
{{- template "policy.cel.slots" . }}
{{- template "policy.cel.faults" . }}
{{- include (print "policy.cel." .Variant ".unchecked") . }}
    - name: gitOpsDryRun
      expression: >-
        {{ template "policy.isGitOpsDryRun" }}
    # A slot that kept its stored name, or is waiting for its first, needs no lookup.
    - name: wanted
      expression: >-
        variables.selected.filter(i, !variables.gitOpsDryRun && !(i in variables.unchecked) &&
          (size(variables.kept[i]) > 0 ? variables.kept[i] != variables.written[i] : !variables.options[i].wait || i in variables.newAndNamed))
{{- template "policy.cel.lookUp" . }}
{{- template "policy.cel.plainChoice" . }}
{{- template "policy.cel.strays" . }}
    # The resulting name is checked, and not just that there is a match: a Service
    # may have appeared since mutation found none. Any candidate will do, so
    # readiness is not read again.
    - name: refused
      expression: >-
        variables.wanted.filter(i, cel.bind(query, variables.queries[i],
          variables.options[i].wait && i in variables.newAndNamed ? i in variables.strays : size(variables.choices[i]) == 0 || (
          query.bridged ? variables.written[i] != variables.choices[i] :
          !variables.written[i].all(backend, backend.namespace == query.from && backend.name in variables.names[query.key]))))
    # Only the message needs shapes.
    - name: shaped
      expression: "[variables.queries[variables.refused[0]]]"
{{- template "policy.cel.shapes" . }}
    - name: undecided
      expression: >-
        cel.bind(query, variables.shaped[0], cel.bind(found, variables.candidates[query.key], cel.bind(cure, ': write the name of one in the backend, or narrow the selector',
          query.strategy != '' || query.bridged || size(found) < 2 ? '' :
          !variables.compares ? ' matches %d Services, and none was chosen'.format([size(found)]) + cure :
          size(variables.plainest[query.key]) > 0 ? '' :
          cel.bind(keys, found.map(service, variables.shapes[query.key][service.name].labels.map(label,
              !(label in variables.commonLabels[query.key]), string(label.split('=')[0]))).flatten().transformList(n, key, n < 256, string(key)),
            ' matches Services that differ in the labels ' + keys.distinct().sort().transformList(n, key, n < 8, key).join(', ') + cure))))
    - name: unpinned
      expression: variables.valid.filter(i, i in variables.pins && variables.written[i] != variables.pins[i])
{{- include (print "policy.cel." .Variant ".causes") . }}
    - name: notMutated
      expression: >-
        ': try again. If this lasts, policy {{ .Name }}-resolve did not see the annotation: it is missing, a later policy adds the annotation, ' +
        'or a generate rule of Kyverno makes the route. For the last two, set ' + variables.prefix + '/backend-on-no-match: wait'
  validations:
    - expression: size(variables.faults) == 0 || variables.unchanged
      messageExpression: string(variables.faults[0])
    - expression: size(variables.refused) == 0
      messageExpression: >-
        cel.bind(i, variables.refused[0], cel.bind(query, variables.queries[i],
        cel.bind(found, size(variables.candidates[query.key]), cel.bind(port, query.port.replace(':', ''),
          {{ template "policy.cel.subject" }} + string(
          i in variables.strays ?
            (' does not match Service %s, which the backend names: write placeholder to have a Service chosen, or set ' +
              variables.prefix + '/backend-match-labels-%s to "-" to keep this one').format([variables.strays[i], variables.newSlots[i].id]) :
          size(variables.choices[i]) > 0 && variables.undecided != '' ? variables.undecided :
          size(variables.choices[i]) > 0 ?
            ' does not match the Service that the backend names' + variables.notMutated :
          variables.causes[i] != '' ? variables.causes[i] :
          !(query.from in variables.open) ?
            ' has no consent: ask for %s to be listed in that namespace\'s annotation %s/allow-backends-from'.format([request.namespace, variables.prefix]) :
          found > 0 && query.strategy == 'unique' ?
            ' matches %d Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services'.format([found]) :
          size(variables.usable[query.key]) > 0 ? cel.bind(clusters, variables.clusters[query.search], variables.tenancy[query.search] == '' ?
            ' matches Services of several tenant clusters (%s): add cluster.x-k8s.io/cluster-name to the selector'.format([
              (size(clusters) > 256 ? [clusters.min(), clusters.max()] : clusters.distinct().sort()).transformList(n, name, n < 8, name).join(', ')]) :
            (' matches only Services of other tenant clusters than %s, which it belongs to: to move between clusters, ' +
              'name them in the selector, as in cluster.x-k8s.io/cluster-name in (blue, green)').format([variables.tenancy[query.search]])) :
          size(variables.matches[query.search]) == 0 ?
            ' matches no Service: create the Service, correct the selector, or set ' + variables.prefix + '/backend-on-no-match: wait' :
          query.name != '' ?
            ' matches no Service that is named %s and exposes port %s: correct the name or the port'.format([query.name, port]) :
            ' matches no Service that exposes port %s: correct the port of the backend or of the Service'.format([port]))))))
    - expression: size(variables.unpinned) == 0
      messageExpression: >-
        '%s: the backend does not name the pinned Service: check that policy {{ .Name }}-resolve is in force'.format([variables.newSlots[variables.unpinned[0]].id])
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: {{ .Name }}-warn
{{- template "policy.labels" }}
{{- template "policy.annotations" . }}
    policies.kyverno.io/description: Warns when several Services match and not all that could be used are.
spec:
  failurePolicy: Ignore
  validationActions: [Warn]
{{- template "policy.cel.evaluation" }}
{{- template "policy.cel.match" . }}
{{- template "policy.notStamp" . }}
  variables:
{{- template "policy.cel.slots" . }}
{{- template "policy.cel.faults" . }}
    - name: wanted
      expression: variables.selected.filter(i, variables.options[i].strategy == '' || variables.spreads[i])
{{- template "policy.cel.lookUp" . }}
{{- include (print "policy.cel." .Variant ".warnings") . }}
    # Services with the same three Cluster API labels are each other's successors.
    - name: oneTenantService
      expression: >-
        variables.services.transformMap(_, services, ['cluster-name', 'tenant-service-name', 'tenant-service-namespace'].all(name,
          cel.bind(key, 'cluster.x-k8s.io/' + name, services.all(service, key in service.labels && service.labels[key] == services[0].labels[key]))))
    - name: warnings
      expression: >-
        variables.queries.transformMap(i, query, cel.bind(found, size(variables.candidates[query.key]),
          query.strategy == '' && found > 1 && !variables.oneTenantService[query.search] ?
            ' matches %d Services: unless one replaces the others, narrow the selector, or set %s/backend-strategy to choose'.format([found, variables.prefix]) :
          string(variables.otherWarnings[?query.key].orValue(''))))
    - name: warned
      expression: variables.wanted.filter(i, variables.warnings[i] != '')
  validations:
    - expression: size(variables.warned) == 0
      messageExpression: >-
        cel.bind(i, variables.warned[0],
          {{ template "policy.cel.subject" }} + string(variables.warnings[i]))
{{- end }}

{{- define "policy.cel.lookUp" }}
{{- template "policy.cel.record" . }}
{{- template "policy.cel.queries" . }}
{{- template "policy.cel.lists" . }}
{{- template "policy.cel.candidates" . }}
{{- end }}

{{- define "policy.cel.match" }}
  webhookConfiguration:
    timeoutSeconds: 10
  matchConstraints:
    resourceRules:
      - { {{ template "policy.resources" . }}, apiVersions: [v1], operations: [CREATE, UPDATE] }
  matchConditions:
{{- template "policy.conditions" . }}
{{- template "policy.notDirect" }}
{{- end }}

{{- define "policy.cel.evaluation" }}
  evaluation:
    admission: {enabled: true}
    background: {enabled: false}
{{- end }}

{{- define "policy.cel.subject" -}}
          '%s: selector "%s" in namespace %s'.format([variables.newSlots[i].id,
            variables.options[i].selector.findAll(r'\S+').join(' '), variables.options[i].from])
{{- end }}
{{- /*
From lookups to each slot's choice. classic-context.tmpl says how values are pasted.

Kyverno searches each expression for the name of every earlier entry that it has not
loaded, which takes long once there are dozens of lookups. It does not search one that
has a value, so the long expressions from here on list their inputs there.
*/ -}}

{{- define "policy.classic.candidates" }}
        - name: searches
          variable:
            jmesPath: sort(keys(object_from_lists(wanted[].search, wanted[].search)))
        - name: queries
          variable:
            jmesPath: searches[].lookup(`{{ "{{" }} selectors.query }}`, @)
        # There is an entry for each selector that an Ingress may have, because a
        # foreach counts the whole context against Kyverno's limit on every turn.
        # Each order of the Services is one string, of a ";name,@cluster,port,port," for
        # each, with its TCP ports. An ExternalName Service without ports has the port *.
        # "ranks" holds each one's number of labels, tools' aside, and creation time.
{{- range $n := until 32 }}
        - name: list{{ $n }}
          apiCall:
            urlPath: /api/v1/namespaces/{{ "{{" }} request.namespace }}/services?labelSelector={{ "{{" }} queries[{{ $n }}] || '{{ $.Prefix }}/bridge' }},!{{ $.Prefix }}/bridge
{{- if $n }}
            jmesPath: *orders
{{- else }}
            jmesPath: &orders >-
              sort_by(items[?!(metadata.deletionTimestamp) && !starts_with(metadata.name, 'cm-acme-http-solver-')].{
                name: metadata.name, created: metadata.creationTimestamp, cluster: metadata.labels."cluster.x-k8s.io/cluster-name" || '',
                labels: items(metadata.labels || `{}`, 'key', 'value')[?!starts_with(key, 'velero.io/') &&
                  !contains(['{{ $.Prefix }}/drain', {{ template "policy.toolLabels" }}], key)].join('=', [key, value]),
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
        - name: clusters
          variable:
            jmesPath: "object_from_lists(searches, [{{ "{{" }} listNames }}][].{of: clusters || `{}`})"
        # The cluster that each selector belongs to: the recorded one, else that of a Service which
        # the route names. They are listed from the least telling, as the last of a repeated key wins.
        - name: tenancies
          variable:
            value: {governed: "{{ "{{" }} governed }}", oldSettings: "{{ "{{" }} oldSettings }}"}
            jmesPath: >-
              [
                reverse(governed[?!stored]),
                reverse(oldSettings[?rewritable].{inUse: name, search: lookup(`{{ "{{" }} selectors.search }}`, settings[0] || ''),
                  selectorID: lookup(`{{ "{{" }} selectors.id }}`, settings[0] || '')}),
                reverse(governed[?stored])
              ][] | [?search].{id: selectorID, cluster: lookup(lookup(`{{ "{{" }} clusters }}`, search).of || `{}`, inUse)} | [?cluster] |
              merge(object_from_lists([].id, [].cluster), `{{ "{{" }} recordedClusters }}`)
        # Failing that, it is the only one among the matches. A regular expression keeps the names
        # of the entries that have the slot's name, cluster and port, best first.
        - name: found
          variable:
            value: {wanted: "{{ "{{" }} wanted }}"}
            jmesPath: >-
              wanted[].{slot: @, list: lookup(`{{ "{{" }} lists }}`, search)}[].merge(@, {
                order: lookup(list, contains(['newest', 'oldest'], slot.strategy) && slot.strategy || 'first'),
                among: sort(keys(object_from_lists(values(list.clusters), values(list.clusters))))
              })[].merge(@, {
                cluster: lookup(`{{ "{{" }} tenancies }}`, slot.selectorID) || length(among) == `1` && among[0] || '',
                recorded: lookup(`{{ "{{" }} recordedServices }}`, slot.group) || '',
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
{{- end }}

{{- /* New slots that name a Service of their own, as a canary tool's do. Rewriting one in silence would take its traffic away. */ -}}
{{- define "policy.classic.strays" }}
        - name: suspects
          variable:
            value: {found: "{{ "{{" }} found }}"}
            jmesPath: found[?newAndNamed && matched && !named].name | sort(keys(object_from_lists(@, @)))
{{- range $n := until 16 }}
        - name: named{{ $n }}
          apiCall:
            urlPath: /api/v1/namespaces/{{ "{{" }} request.namespace }}/services?fieldSelector=metadata.name={{ "{{" }} suspects[{{ $n }}] || 'placeholder' }}
            jmesPath: items[].metadata.name
{{- end }}
        - name: namedNames
          variable:
            jmesPath: join(', ', items(suspects[:16], 'n', 'name')[].join('', ['named', to_string(n)])) || 'suspects'
        # A name past the first 16 counts as existing.
        - name: strays
          variable:
            jmesPath: "[{{ "{{" }} namedNames }}, suspects[16:]][]"
        - name: judged
          variable:
            value: {found: "{{ "{{" }} found }}"}
            jmesPath: "found[].merge(@, {stray: newAndNamed && matched && !named && contains(`{{ "{{" }} strays }}`, name)})"
{{- end }}

{{- /* No readiness is read, and no shapes are compared. */ -}}
{{- define "policy.classic.choice" }}
        # The slots that can tell which Service a group is on: its stored ones, or else its new ones.
        # The recorded Service stands while it is a candidate, or the stored route may still be on it.
        - name: witnesses
          variable:
            value: {found: "{{ "{{" }} found }}"}
            jmesPath: >-
              found[?stored || !contains(`{{ "{{" }} found[?stored].group }}`, group)].{group: group, name: inUse, cluster: ownCluster, fits: current,
                rank: join(' ', [ownRank, inUse]), onRecord: !current || recorded.fits ||
                  recorded.name && (contains(`{{ "{{" }} oldSlots[?rewritable].name }}`, recorded.name) || `{{ "{{" }} hadPin }}`)}
        # The groups that are on another Service than the recorded one.
        - name: groupServices
          variable:
            value: {witnesses: "{{ "{{" }} witnesses }}"}
            jmesPath: >-
              reverse(sort_by(witnesses[?!contains(`{{ "{{" }} witnesses[?onRecord].group }}`, group)], &rank)) | object_from_lists([].group, @)
        # A slot gets the proposal, else its stored Service, else its group's Service or the strategy's choice. With no
        # strategy, only a new group gets the lowest of several names: any other choice is left to the binary.
        # Under sticky, or in a tie of creation times, the strategy itself keeps the Service in use.
        - name: resolved
          variable:
            value: {judged: "{{ "{{" }} judged }}"}
            jmesPath: >-
              judged[].merge(@, {ofGroup: lookup(`{{ "{{" }} groupServices }}`, group) || recorded})[].merge(@,
                {canary: !strategy && current && inUse != ofGroup.name},
                (!matched || stray) && {choice: ''} ||
                offered && {choice: offer, choiceCluster: offerCluster} ||
                current && (!rerun || strategy == 'sticky' ||
                    contains(['newest', 'oldest'], strategy) && split(ownRank, ' ')[1] == split(firstRank, ' ')[1]) &&
                  {choice: inUse, choiceCluster: ownCluster} ||
                !strategy && ofGroup.fits && {choice: ofGroup.name, choiceCluster: ofGroup.cluster} ||
                (strategy || found == `1` || !(ofGroup.name) && !kept) && {choice: first, choiceCluster: firstCluster} ||
                {choice: named && !(ofGroup.name && kept) && name || '', choiceCluster: namedCluster})
{{- end }}
{{- /*
The context of the classic flavour, in the words of the cel one.

JMESPath has no closures, so a value that a projection needs is pasted into the
expression as a JSON literal. Kyverno expands variables again in whatever it
pastes. Users' text is therefore read only inside jmesPath, and reaches a
variable only as a digest, in base64, or with every character outside an allow-list
replaced by "?", which no valid value contains.
*/ -}}

{{- /* The options that only cel has are refused here, by name. */ -}}
{{- define "policy.classic.options" }}match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints{{ end }}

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
{{- range $n, $option := splitList "|" (include "policy.classic.options" $) }}{{ if $n }},{{ end }}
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
                known: regex_match('^({{ template "policy.classic.options" }}){{ template "policy.re.suffix" }}', key),
                slot: trim(regex_replace_all('^({{ template "policy.classic.options" }})', key, ''), '-'),
                word: to_lower(regex_replace_all('^\s+|\s+$', text, ''))
              }) | [?known || starts_with(key, 'match')].{key: key, why:
                regex_match('^match-pin{{ template "policy.re.suffix" }}|^match-by-(path|rule)$', key) &&
                  'the classic policies do not have this annotation: move to the cel policies' ||
                !known &&
                  'unknown annotation: write backend-match-labels, -name or -endpoints, alone or followed by -path-N or -default' ||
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
                id: object_from_lists([].digest, [].truncate(sha256(join('|', ['{{ "{{" }} request.namespace }}', replace_all(text, ' ', '')])), `10`)),
                bound: object_from_lists([].digest, [].not_null(regex_match('{{ template "policy.re.mentionsCluster" }}', text) && 'no' || 'yes')),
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
                selectorID: lookup(`{{ "{{" }} selectors.id }}`, settings[0]), bound: lookup(`{{ "{{" }} selectors.bound }}`, settings[0]) == 'yes',
                group: join(' ', [lookup(`{{ "{{" }} selectors.id }}`, settings[0]), truncate(sha256(join('|', [port, pattern, strategy])), `6`)]),
                stored: before.name || '', inUse: before.name || name,
                newAndNamed: !(before.name) && name != 'placeholder' && regex_match('{{ template "policy.re.serviceName" }}', name) &&
                  !contains(`{{ "{{" }} newGiven[].key }}`, join('-', ['match-labels', id])),
                kept: (wait || before.settings == settings) && before.name || ''
              }
{{- end }}
{{- /* The proposal and the record in the classic flavour. cel-proposal.tmpl and cel-record.tmpl say more. */ -}}

{{- define "policy.classic.record" }}
        - name: stateLines
          variable:
            jmesPath: >-
              [{{ template "policy.classic.recorded" (list .Prefix "reconcile-state") }}] | [?length(@) <= `65536`] |
              split(@[0] || '', `"\n"`)[:512] | [?regex_match('{{ template "policy.re.stateLine" }}', @)]
        - name: recordedClusters
          variable:
            jmesPath: reverse(stateLines)[*].split(@, ' ') | [?@[2] != '-'] | object_from_lists([*][0], [*][2])
        - name: recordedServices
          variable:
            jmesPath: >-
              reverse(stateLines)[].{group: truncate(@, `17`), name: split(@, ' ')[3]} |
              object_from_lists([].group, [].not_null({{ template "policy.classic.namesService" "name" }} && name || ''))
{{- end }}

{{- define "policy.classic.namesService" -}}
{{ . }} != 'placeholder' && regex_match('{{ template "policy.re.serviceName" }}', {{ . }})
{{- end }}

{{- /* An annotation of the record, given a list of the prefix and its name. A route that is created brings its own. */ -}}
{{- define "policy.classic.recorded" -}}
(request.operation == 'UPDATE' && request.oldObject || request.object).metadata.annotations."{{ index . 0 }}/{{ index . 1 }}" || ''
{{- end }}

{{- define "policy.classic.proposal" }}
        - name: stamp
          variable:
            jmesPath: >-
              {
                update: request.operation == 'UPDATE',
                new: request.object.metadata.annotations."{{ .Prefix }}/reconcile-timestamp" || '',
                old: request.oldObject.metadata.annotations."{{ .Prefix }}/reconcile-timestamp" || '',
                words: split(request.object.metadata.annotations."{{ .Prefix }}/reconcile-proposal" || '', ' ')
              } | {advanced: update && to_string(compare(new, old)) == '1', named: words[0] == new, words: words} | {
                proposing: advanced && named,
                byOthers: advanced && !named,
                entries: (advanced && named && reverse(words[1:257]) || `[]`) |
                  [?regex_match('{{ template "policy.re.proposalEntry" }}', @)].split(@, ':') | object_from_lists([*][0], [*].{from: @[1], to: @[2]})
              }
{{- end }}

{{- /* What the choice and the next record need of the request. It stands before the lookups, for the reason in classic-choice.tmpl. */ -}}
{{- define "policy.classic.requestRecord" }}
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
                  regex_match('^\s*$', request.object.metadata.annotations."{{ .Prefix }}/reconcile-pause" || '') &&
                regex_replace_all('^\s+|\s+$', request.oldObject.metadata.annotations."{{ .Prefix }}/reconcile-pause" || '', '') || ''] |
              map(&(length(@) < `256` && regex_match('{{ template "policy.re.plainText" }}', @) && @ || regex_replace_all('(?s)[^0-9TZ:+.-].*', @, '')), @) | @[0]
        - name: storedGeneration
          variable:
            jmesPath: request.operation == 'UPDATE' && to_string(request.oldObject.metadata.generation) || ''
        - name: sentState
          variable:
            jmesPath: sha256(request.object.metadata.annotations."{{ .Prefix }}/reconcile-state" || '')
        # Home and the history stay as they are stored, unless they are damaged.
        - name: changedTexts
          variable:
            jmesPath: >-
              [
                {
                  key: 'reconcile-home',
                  sent: request.object.metadata.annotations."{{ .Prefix }}/reconcile-home" || '',
                  text: ([{{ template "policy.classic.recorded" (list .Prefix "reconcile-home") }}] |
                    [?length(@) <= `65536` && regex_match('{{ template "policy.re.plainText" }}', @)] | @[0] || '')
                },
                {
                  key: 'reconcile-history',
                  sent: request.object.metadata.annotations."{{ .Prefix }}/reconcile-history" || '',
                  text: ([{{ template "policy.classic.recorded" (list .Prefix "reconcile-history") }}] |
                    [?length(@) <= `32768` && regex_match('{{ template "policy.re.plainText" }}', @)] | @[0] || '')
                }
              ] | [?text != sent].{key: key, text: text}
{{- end }}

{{- define "policy.classic.nextRecord" }}
        - name: accepted
          variable:
            value: {proposing: "{{ "{{" }} stamp.proposing && fault == '' }}", resolved: "{{ "{{" }} resolved }}"}
            jmesPath: proposing && !(resolved[?entry && entry.to != choice])
        # Only the missing lines are written. One names the Service that its slot leaves, so that the binary sees the move.
        - name: startedLines
          variable:
            value: {resolved: "{{ "{{" }} resolved }}"}
            jmesPath: >-
              resolved[?choice && !canary && !contains(`{{ "{{" }} knownGroups }}`, group)].{
                key: group,
                rest: join(' ', [lookup(`{{ "{{" }} recordedClusters }}`, selectorID) || bound && choiceCluster || '-',
                  {{ template "policy.classic.namesService" "stored" }} && stored || choice, '- -'])
              }
        - name: firstOfGroup
          variable:
            jmesPath: reverse(items(startedLines, 'n', 'line')[]) | object_from_lists([].line.key, [].n)
        # The second tells the guard that this policy has seen the write.
        - name: keptByPolicy
          variable:
            value:
              droppedPause: "{{ "{{" }} droppedPause }}"
              generation: "{{ "{{" }} storedGeneration }}"
              isRefused: "{{ "{{" }} fault && !unchanged }}"
              resolved: "{{ "{{" }} resolved }}"
            jmesPath: >-
              [
                {key: 'reconcile-pause', text: droppedPause},
                {key: 'reconcile-checked', text:
                  (isRefused || resolved[?(choice || kept || name) == 'placeholder' && stored != 'placeholder']) && generation}
              ] | [?text]
        - name: nextRecord
          variable:
            value:
              isInvalid: "{{ "{{" }} fault != '' }}"
              stateLines: "{{ "{{" }} stateLines }}"
              startedLines: "{{ "{{" }} startedLines }}"
              sentState: "{{ "{{" }} sentState }}"
              changedTexts: "{{ "{{" }} changedTexts }}"
            jmesPath: >-
              [
                [{key: 'reconcile-state', sent: sentState, text: join(`"\n"`, [
                  isInvalid && stateLines || stateLines[?contains(`{{ "{{" }} governed[].selectorID }}`, truncate(@, `10`))],
                  items(startedLines, 'n', 'line')[?n == lookup(`{{ "{{" }} firstOfGroup }}`, line.key)].join(' ', [line.key, line.rest])
                ][])}] | [?sha256(text) != sent],
                changedTexts
              ][].{path: join('', ['/metadata/annotations/{{ .Prefix }}~1', key]), text: text}
{{- end }}
{{- /*
The classic flavour: three ClusterPolicies over the context of the classic-*.tmpl files.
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
{{- template "policy.classic.match" }}
      mutate:
        # Only inside a foreach may the whole patch be a variable. The context stands inside
        # it too, since Kyverno would evaluate an outer one three times.
        foreach:
          - list: "['once']"
            context:
{{- include "policy.classic.resolveContext" . | replace "\n" "\n      " }}
            preconditions:
              all:
                - key: "{{ "{{" }} length(patches) }}"
                  operator: GreaterThan
                  value: 0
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
{{- template "policy.classic.match" }}
      context:
{{- template "policy.classic.context" . }}
        - name: gitOpsDryRun
          variable:
            jmesPath: >-
              request.dryRun == `true` && contains({{ template "policy.gitOpsManagers" }}, request.options.fieldManager || '')
        # A slot that kept its stored name, or is waiting for its first, needs no lookup.
        - name: wanted
          variable:
            jmesPath: "fault == '' && !gitOpsDryRun && governed[?(kept && kept != name) || (!kept && (!wait || newAndNamed))] || `[]`"
{{- template "policy.classic.candidates" . }}
{{- template "policy.classic.strays" . }}
        # The resulting name is checked, and not just that there is a match: a
        # Service may have appeared since mutation found none.
        - name: refusal
          variable:
            value: {unchanged: "{{ "{{" }} unchanged }}", fault: "{{ "{{" }} fault }}", judged: "{{ "{{" }} judged }}"}
            jmesPath: >-
              !unchanged && fault || join('', judged[?stray || (!named || !matched) && !(wait && newAndNamed)] | [:1].join('', [
                {{ template "policy.classic.subject" }},
                stray && join('', [' does not match Service ', name, ', which the backend names: write placeholder to have a Service chosen, ',
                  'or set {{ .Prefix }}/backend-match-labels-', id, ' to "-" to keep this one']) ||
                inOtherCluster && !cluster &&
                  join('', [' matches Services of several tenant clusters (', rivals, '): add cluster.x-k8s.io/cluster-name to the selector']) ||
                inOtherCluster && join('', [' matches only Services of other tenant clusters than ', cluster, ', which it belongs to: ',
                  'to move between clusters, name them in the selector, as in cluster.x-k8s.io/cluster-name in (blue, green)']) ||
                found > `0` && !matched && join('', [' matches ', to_string(found),
                  ' Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services']) ||
                found > `1` && !strategy && join('', [' matches ', to_string(found),
                  ' Services, and none was chosen: write the name of one in the backend, or narrow the selector']) ||
                found > `0` &&
                  ' does not match the Service that the backend names: try again. If this lasts, policy {{ .Name }}-classic-resolve did not see the annotation: it is missing, a later policy adds the annotation, or a generate rule of Kyverno makes the route. For the last two, set {{ .Prefix }}/backend-on-no-match: wait' ||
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
{{- template "policy.classic.match" }}
      context:
{{- template "policy.classic.context" . }}
        - name: wanted
          variable:
            jmesPath: "fault == '' && governed[?!strategy] || `[]`"
{{- template "policy.classic.candidates" . }}
        - name: warning
          variable:
            value: {found: "{{ "{{" }} found }}"}
            jmesPath: >-
              join('', found[?found > `1` && !oneTenantService] | [:1].join('', [
                {{ template "policy.classic.subject" }}, ' matches ', to_string(found),
                ' Services: unless one replaces the others, narrow the selector, or set {{ .Prefix }}/backend-strategy to choose'
              ]))
      validate:
        failureAction: Audit
{{- template "policy.classic.denyWith" "warning" }}
{{- end }}

{{- define "policy.classic.resolveContext" }}
{{- template "policy.classic.context" . }}
{{- template "policy.classic.proposal" . }}
{{- template "policy.classic.requestRecord" . }}
        # Invalid annotations are left to the validating policy: an error here
        # would hide its message.
        - name: wanted
          variable:
            jmesPath: >-
              (fault == '' && governed || `[]`)[].merge(@, {entry: lookup(`{{ "{{" }} stamp.entries }}`, id), rerun: `{{ "{{" }} stamp.byOthers }}` && strategy != ''})[]
                .merge(@, {offer: strategy != 'unique' && entry && entry.from == stored && entry.to || ''})
{{- template "policy.classic.candidates" . }}
{{- template "policy.classic.strays" . }}
{{- template "policy.classic.choice" . }}
{{- template "policy.classic.nextRecord" . }}
        - name: patches
          variable:
            value: {resolved: "{{ "{{" }} resolved }}", keptByPolicy: "{{ "{{" }} keptByPolicy }}", accepted: "{{ "{{" }} accepted }}", nextRecord: "{{ "{{" }} nextRecord }}"}
            jmesPath: >-
              [
                resolved[?!stray && (choice || kept || name) != name].{op: 'add', path: join('', [pointer, '/service/name']), value: choice || kept},
                keptByPolicy[].{op: 'add', path: join('', ['/metadata/annotations/{{ .Prefix }}~1', key]), value: text},
                (!accepted && nextRecord || `[]`)[].not_null(text && {op: 'add', path: path, value: text} || {op: 'remove', path: path})
              ][]
{{- end }}

{{- define "policy.classic.spec" }}
    pod-policies.kyverno.io/autogen-controllers: none
spec:
  background: false
  webhookConfiguration:
    timeoutSeconds: 10
    matchConditions:
{{- template "policy.conditions" . }}
{{- template "policy.notDirect" }}
{{- end }}

{{- define "policy.classic.match" }}
      match:
        any:
          - resources:
              kinds: [networking.k8s.io/v1/Ingress]
              operations: [CREATE, UPDATE]
{{- end }}

{{- define "policy.classic.context" }}
{{- template "policy.classic.slots" . }}
{{- template "policy.classic.fault" . }}
{{- template "policy.classic.kept" . }}
{{- template "policy.classic.record" . }}
        - name: unchanged
          variable:
            jmesPath: >-
              request.operation == 'UPDATE' && newGiven[].[key, digest] == oldGiven[].[key, digest] &&
              newSlots[].[id, where, digest] == oldSlots[].[id, where, digest]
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
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: {{ if .Gateway }}Gateway API routes{{ else }}Ingress{{ end }}
{{- end }}

{{- /*
The API server evaluates these, so what they exclude passes while Kyverno is down.
Package install reads the namespaces back from them.

In an expression of the cel flavour the prefix stands at most once, as the first
quoted text, which is where the prefix component of Kustomize replaces it.
*/ -}}
{{- define "policy.conditions" }}
    # It has a key that starts with {{ .Prefix }}/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('{{ .Prefix }}' + '/backend-match'))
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

{{- /* For Kyverno's policies, and not the guard. Anyone may use this manager, and gains no more by it than by removing the annotations. */ -}}
{{- define "policy.notDirect" }}
    # While Kyverno is down, the binary stores what these policies would have.
    - name: not-a-direct-write
      expression: >-
        request.operation != 'UPDATE' || !has(request.options) || dyn(request.options).?fieldManager.orValue('') != 'ingress-reconciler-direct'
{{- end }}

{{- define "policy.resources" -}}
apiGroups: [{{ if .Gateway }}gateway.{{ end }}networking.k8s.io], resources: [{{ join ", " .Resources }}]
{{- end }}

{{- /* This takes the expression that gives the prefix. */ -}}
{{- define "policy.timestampAdvanced" -}}
        request.operation == 'UPDATE' &&
          object.metadata.?annotations[?{{ . }} + '/reconcile-timestamp'].orValue('') >
          oldObject.metadata.?annotations[?{{ . }} + '/reconcile-timestamp'].orValue('')
{{- end }}

{{- define "policy.notStamp" }}
    # A stamp changes the timestamp and, by way of mutation, Service names. Each
    # slot then has a choice or its stored name, so there is nothing to check,
    # and a second lookup would halve the rate of repairs. A timestamp that goes
    # back is no stamp, but one that was exported into Git.
    - name: not-a-stamp
      expression: >-
        ['{{ .Prefix }}'].all(prefix, !({{ template "policy.timestampAdvanced" "prefix" }}) ||
        [object, oldObject].exists(o, has(o.metadata.annotations) && o.metadata.annotations.exists(key,
          key.startsWith(prefix + '/backend-') &&
          object.metadata.annotations[?key] != oldObject.metadata.?annotations[?key]))) ||
        {{ include (print "policy.cel." .Variant ".shape") "object" }} !=
        {{ include (print "policy.cel." .Variant ".shape") "oldObject" }}
{{- end }}

{{- /*
A GitOps controller tries a whole commit as dry runs before it applies any of it, so a Service
of the same commit is not there yet. Such a dry run is not refused for what it cannot see. The
real write still is. These are the field managers of Flux and Argo CD.
*/ -}}
{{- define "policy.gitOpsManagers" }}['kustomize-controller', 'helm-controller', 'flux-operator', 'argocd-controller']{{ end }}
{{- define "policy.isGitOpsDryRun" -}}
        has(request.dryRun) && request.dryRun &&
          dyn(request.options).?fieldManager.orValue('') in {{ template "policy.gitOpsManagers" }}
{{- end }}

{{- /* ToolLabels of selector/catalog/shape.go, as items of a list in CEL or JMESPath. */ -}}
{{- define "policy.toolLabels" -}}
'app.kubernetes.io/version', 'helm.sh/chart', 'chart', 'tags.datadoghq.com/version', 'skaffold.dev/run-id', 'kapp.k14s.io/association', 'moniker.spinnaker.io/sequence'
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
{{- define "policy.re.label" }}^\s*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\s*${{ end }}
{{- define "policy.re.serviceName" }}^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?${{ end }}
{{- define "policy.re.mentionsCluster" }}(^|[\s,!])cluster\.x-k8s\.io/cluster-name($|[^\w./-]){{ end }}
{{- /* The formats of the proposal and the record, which package selector/record describes. */ -}}
{{- define "policy.re.proposalEntry" }}^[a-z0-9-]+:[a-z0-9,-]+:[a-z0-9][a-z0-9,-]*${{ end }}
{{- define "policy.re.stateLine" }}^[0-9a-f]{10} [0-9a-f]{6} [\w.-]+ [a-z0-9-]+ [0-9TZ:-]+ [0-9a-z-]+( [\w =/:-]*)?${{ end }}
{{- define "policy.re.homeLine" }}^[0-9a-f]{10} [0-9a-f]{6} [a-z0-9-]+ [0-9TZ:-]+ [a-z*-]+ [\w./*=,-]+${{ end }}
{{- define "policy.re.pinLine" }}^[a-z0-9-]+ [a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?( [0-9a-f]{10} [0-9a-f]{6})?${{ end }}
{{- define "policy.re.plainText" }}^[\w ,:/>.*=\n-]*${{ end }}
{{- define "policy.re.suffix" }}(-default|-(path|rule)-(0|[1-9][0-9]*))?${{ end }}
{{- /*
A native policy for the time when Kyverno restarts or is gone, and an apply from
Git would store "placeholder". It sees a request after mutation, so while Kyverno
works it refuses only a placeholder in a slot that has no selector. It runs before Kyverno's
validation, so the resolving policy marks each write in which it has left a placeholder itself.
*/ -}}

{{- define "policy.guard" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Name }}-placeholder-guard
{{- template "policy.labels" }}
spec:
  # A guard that cannot be evaluated should not block traffic changes by itself.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - { {{ template "policy.resources" . }}, apiVersions: [v1], operations: [UPDATE] }
  matchConditions:
{{- template "policy.conditions" . }}
    - name: not-a-gitops-dry-run
      expression: >-
        !({{ template "policy.isGitOpsDryRun" }})
    - name: not-checked
      expression: >-
        object.metadata.annotations[?'{{ .Prefix }}' + '/reconcile-checked'].orValue('') != string(oldObject.metadata.generation)
  variables:
    # For the request and then for what is stored: each backend's place and name.
    - name: backends
      expression: >-
        [object, oldObject].map(o,
{{- include (print "policy.cel." .Variant ".places") . }})
    - name: placeholders
      expression: variables.backends.map(rules, rules.map(rule, size(rule.filter(backend, backend[1] == 'placeholder'))).sum())
    - name: losesName
      expression: >-
        variables.backends[1].exists(stored, stored.exists(old, old[1] != '' && old[1] != 'placeholder' &&
          !variables.backends[0].exists(rule, rule.exists(backend, backend[1] == old[1]))))
    - name: sameAnnotations
      expression: >-
        [object, oldObject].all(o, !has(o.metadata.annotations) || o.metadata.annotations.all(key,
          !key.contains('/backend-') || object.metadata.annotations[?key] == oldObject.metadata.?annotations[?key]))
  validations:
    # The second part is for a renamed host or path, whose slot has no stored name.
    - expression: >-
        variables.backends[0].all(rule, rule.all(backend, backend[1] != 'placeholder' ||
          variables.backends[1].exists(stored, backend in stored) ||
          !variables.backends[1].exists(stored, stored.exists(old, old[0] == backend[0] && old[1] != '')))) &&
        !(variables.placeholders[0] > variables.placeholders[1] && variables.sameAnnotations && variables.losesName)
      # kubectl apply --force and Flux answer the default, Invalid, by deleting the route.
      reason: Forbidden
      message: >-
        this would replace a resolved backend with "placeholder", which nothing has rewritten: write the Service's
        real name for a slot that has no selector or has -, and otherwise restore Kyverno and its policies
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Name }}-placeholder-guard
spec:
  policyName: {{ .Name }}-placeholder-guard
  validationActions: [Deny]
{{- end }}
{{- /* Each flavour, and the Gateway routes, have roles of their own, so that removing one leaves the others working. */ -}}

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
{{- if eq .Flavor "cel" }}
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
{{- end }}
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
