# Generated from policy/source by `make generate`. DO NOT EDIT.
---
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata:
  name: ingress-reconciler-resolve
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
    # The API server holds a list for up to 100 ms after any write. A report from
    # here would be one, just before the lookups of the other two policies.
    reports.kyverno.io/disabled: "true"
  annotations:
    ingress-reconciler/annotation-prefix: "myorg.io"
    ingress-reconciler/revision: "2cc6b990d036"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Rewrites each backend to the Service that its label selector chooses.
spec:
  failurePolicy: Fail
  evaluation:
    admission: {enabled: true}
    background: {enabled: false}
  webhookConfiguration:
    timeoutSeconds: 10
  matchConstraints:
    resourceRules:
      - { apiGroups: [networking.k8s.io], resources: [ingresses], apiVersions: [v1], operations: [CREATE, UPDATE] }
  matchConditions:
    # It has a key that starts with myorg.io/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('myorg.io' + '/backend-match'))
    - name: not-being-deleted
      expression: "!has(object.metadata.deletionTimestamp)"
    # While Kyverno is down, the binary stores what these policies would have.
    - name: not-a-direct-write
      expression: >-
        request.operation != 'UPDATE' || !has(request.options) || dyn(request.options).?fieldManager.orValue('') != 'ingress-reconciler-direct'
  variables:
    - name: prefix
      expression: "'myorg.io'"
    - name: keyStart
      expression: variables.prefix + '/backend-'
    - name: optionNames
      expression: "['match-labels', 'match-name', 'strategy', 'on-no-match', 'namespace', 'weights', 'match-endpoints', 'match-pin']"
    - name: new
      expression: object
    - name: old
      expression: "request.operation == 'UPDATE' ? oldObject : dyn({'metadata': {}, 'spec': {}})"
    - name: vocabulary
      expression: "{'slot': 'path', 'suffixes': '-path-N or -default', 'lines': 'match-by-path', 'lineForm': '[HOST]PATH: SELECTOR'}"
    # cert-manager's solver paths come and go, so they are not numbered.
    - name: newPaths
      expression: >-
        dyn(variables.new.spec.?rules.orValue([])).transformList(i, rule,
          dyn(rule.?http.?paths.orValue([])).transformList(j, path,
            !path.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'), {
              'pointer': dyn('/spec/rules/' + string(i) + '/http/paths/' + string(j) + '/backend'),
              'where': dyn(rule.?host.orValue('') + ' ' + path.?path.orValue('')),
              'keys': dyn([string(rule.?host.orValue('') + path.?path.orValue('')), string(path.?path.orValue(''))]),
              'type': dyn(path.?pathType.orValue('')),
              'backend': path.backend
            })).flatten() +
        (!has(variables.new.spec.defaultBackend) ? [] : [{
          'pointer': dyn('/spec/defaultBackend'), 'where': dyn(''), 'keys': dyn(['default']), 'type': dyn(''),
          'backend': variables.new.spec.defaultBackend
        }])
    # A port's name has a colon in front, to tell it from a number.
    - name: newSlots
      expression: >-
        variables.newPaths.transformList(n, path, cel.bind(port, path.backend.?service.?port.orValue({}), {
          'id': dyn(path.where == '' ? 'default' : 'path-' + string(n)),
          'pointer': path.pointer, 'where': path.where, 'variant': dyn(path.type + ' ' + path.where), 'keys': path.keys, 'spec': path.backend,
          'port': dyn(has(port.name) ? ':' + port.name : string(port.?number.orValue(0))),
          'backends': dyn(has(path.backend.service) && port.?name.orValue('') != 'use-annotation' ?
            [{'name': dyn(path.backend.service.name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}] : [])
        }))
    # cert-manager's solver paths come and go, so they are not numbered.
    - name: oldPaths
      expression: >-
        dyn(variables.old.spec.?rules.orValue([])).transformList(i, rule,
          dyn(rule.?http.?paths.orValue([])).transformList(j, path,
            !path.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'), {
              'pointer': dyn('/spec/rules/' + string(i) + '/http/paths/' + string(j) + '/backend'),
              'where': dyn(rule.?host.orValue('') + ' ' + path.?path.orValue('')),
              'keys': dyn([string(rule.?host.orValue('') + path.?path.orValue('')), string(path.?path.orValue(''))]),
              'type': dyn(path.?pathType.orValue('')),
              'backend': path.backend
            })).flatten() +
        (!has(variables.old.spec.defaultBackend) ? [] : [{
          'pointer': dyn('/spec/defaultBackend'), 'where': dyn(''), 'keys': dyn(['default']), 'type': dyn(''),
          'backend': variables.old.spec.defaultBackend
        }])
    # A port's name has a colon in front, to tell it from a number.
    - name: oldSlots
      expression: >-
        variables.oldPaths.transformList(n, path, cel.bind(port, path.backend.?service.?port.orValue({}), {
          'id': dyn(path.where == '' ? 'default' : 'path-' + string(n)),
          'pointer': path.pointer, 'where': path.where, 'variant': dyn(path.type + ' ' + path.where), 'keys': path.keys, 'spec': path.backend,
          'port': dyn(has(port.name) ? ':' + port.name : string(port.?number.orValue(0))),
          'backends': dyn(has(path.backend.service) && port.?name.orValue('') != 'use-annotation' ?
            [{'name': dyn(path.backend.service.name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}] : [])
        }))
    - name: newAnnotations
      expression: >-
        dyn(variables.new.metadata.?annotations.orValue({})).transformMapEntry(key, text,
          key.startsWith(variables.keyStart), {key.substring(size(variables.keyStart)): text})
    # The lines of KEY: SELECTOR, each split at its last colon.
    - name: newLines
      expression: >-
        cel.bind(text, string(variables.newAnnotations[?variables.vocabulary.lines].orValue('')),
          size(bytes(text)) > 8192 ? [] : text.split('\n').map(line, line.trim() != '', cel.bind(colon, line.lastIndexOf(':'), {
            'key': dyn((colon < 0 ? line : line.substring(0, colon)).trim()),
            'selector': dyn(line.substring(colon + 1).trim()),
            'hasColon': dyn(colon >= 0)
          })))
    - name: newSelectorByKey
      expression: >-
        cel.bind(lines, variables.newLines.filter(line, size(variables.newLines) <= 32 && line.hasColon),
          cel.bind(keys, lines.map(line, string(line.key)),
            dyn(lines.transformMapEntry(n, line, keys.indexOf(string(line.key)) == n, {string(line.key): line.selector}))))
    # For each slot, the text that governs it: a numbered annotation, else a line,
    # else the plain annotation. A plain pin passes over a slot without a selector.
    - name: newSettings
      expression: >-
        cel.bind(given, dyn(variables.newAnnotations), cel.bind(byKey, variables.newSelectorByKey, variables.newSlots.map(slot,
          cel.bind(line, dyn({?'match-labels': slot.keys.map(key, key in byKey, byKey[key])[?0]}), cel.bind(settings, {
            ?'match-labels': given[?'match-labels-' + slot.id].or(line[?'match-labels']).or(given[?'match-labels']),
            ?'match-name': given[?'match-name-' + slot.id].or(line[?'match-name']).or(given[?'match-name']),
            ?'strategy': given[?'strategy-' + slot.id].or(line[?'strategy']).or(given[?'strategy']),
            ?'on-no-match': given[?'on-no-match-' + slot.id].or(line[?'on-no-match']).or(given[?'on-no-match']),
            ?'namespace': given[?'namespace-' + slot.id].or(line[?'namespace']).or(given[?'namespace']),
            ?'weights': given[?'weights-' + slot.id].or(line[?'weights']).or(given[?'weights']),
            ?'match-endpoints': given[?'match-endpoints-' + slot.id].or(line[?'match-endpoints']).or(given[?'match-endpoints']),
            ?'match-pin': given[?'match-pin-' + slot.id].or(line[?'match-pin']).or(given[?'match-pin']),
          }, dyn(settings.transformMap(option, text,
            option != 'match-pin' || 'match-pin-' + slot.id in given || settings[?'match-labels'].orValue('-').trim() != '-', text)))))))
    - name: oldAnnotations
      expression: >-
        dyn(variables.old.metadata.?annotations.orValue({})).transformMapEntry(key, text,
          key.startsWith(variables.keyStart), {key.substring(size(variables.keyStart)): text})
    # The lines of KEY: SELECTOR, each split at its last colon.
    - name: oldLines
      expression: >-
        cel.bind(text, string(variables.oldAnnotations[?variables.vocabulary.lines].orValue('')),
          size(bytes(text)) > 8192 ? [] : text.split('\n').map(line, line.trim() != '', cel.bind(colon, line.lastIndexOf(':'), {
            'key': dyn((colon < 0 ? line : line.substring(0, colon)).trim()),
            'selector': dyn(line.substring(colon + 1).trim()),
            'hasColon': dyn(colon >= 0)
          })))
    - name: oldSelectorByKey
      expression: >-
        cel.bind(lines, variables.oldLines.filter(line, size(variables.oldLines) <= 32 && line.hasColon),
          cel.bind(keys, lines.map(line, string(line.key)),
            dyn(lines.transformMapEntry(n, line, keys.indexOf(string(line.key)) == n, {string(line.key): line.selector}))))
    # For each slot, the text that governs it: a numbered annotation, else a line,
    # else the plain annotation. A plain pin passes over a slot without a selector.
    - name: oldSettings
      expression: >-
        cel.bind(given, dyn(variables.oldAnnotations), cel.bind(byKey, variables.oldSelectorByKey, variables.oldSlots.map(slot,
          cel.bind(line, dyn({?'match-labels': slot.keys.map(key, key in byKey, byKey[key])[?0]}), cel.bind(settings, {
            ?'match-labels': given[?'match-labels-' + slot.id].or(line[?'match-labels']).or(given[?'match-labels']),
            ?'match-name': given[?'match-name-' + slot.id].or(line[?'match-name']).or(given[?'match-name']),
            ?'strategy': given[?'strategy-' + slot.id].or(line[?'strategy']).or(given[?'strategy']),
            ?'on-no-match': given[?'on-no-match-' + slot.id].or(line[?'on-no-match']).or(given[?'on-no-match']),
            ?'namespace': given[?'namespace-' + slot.id].or(line[?'namespace']).or(given[?'namespace']),
            ?'weights': given[?'weights-' + slot.id].or(line[?'weights']).or(given[?'weights']),
            ?'match-endpoints': given[?'match-endpoints-' + slot.id].or(line[?'match-endpoints']).or(given[?'match-endpoints']),
            ?'match-pin': given[?'match-pin-' + slot.id].or(line[?'match-pin']).or(given[?'match-pin']),
          }, dyn(settings.transformMap(option, text,
            option != 'match-pin' || 'match-pin-' + slot.id in given || settings[?'match-labels'].orValue('-').trim() != '-', text)))))))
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
    - name: predecessors
      expression: variables.samePlace
    - name: writer
      expression: "has(request.options) && request.options != null ? string(dyn(request.options).?fieldManager.orValue('')) : ''"
    - name: newPinLines
      expression: >-
        cel.bind(text, string(variables.new.metadata.?annotations[?variables.prefix + '/reconcile-pins'].orValue('')),
          text == '' || size(bytes(text)) > 32768 || !variables.newAnnotations.exists(key, key.startsWith('match')) ? [] :
            text.split('\n', 257).transformList(n, line, n < 256 && line.matches(r'^[a-z0-9-]+ [a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?( [0-9a-f]{10} [0-9a-f]{6})?$'), line.split(' ', 3)))
    - name: oldPinLines
      expression: >-
        cel.bind(text, string(variables.old.metadata.?annotations[?variables.prefix + '/reconcile-pins'].orValue('')),
          text == '' || size(bytes(text)) > 32768 || !variables.oldAnnotations.exists(key, key.startsWith('match')) ? [] :
            text.split('\n', 257).transformList(n, line, n < 256 && line.matches(r'^[a-z0-9-]+ [a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?( [0-9a-f]{10} [0-9a-f]{6})?$'), line.split(' ', 3)))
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
            {i: dyn([{'name': dyn(name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}])}))
    - name: oldPinned
      expression: >-
        cel.bind(ids, variables.oldPinLines.map(words, string(words[0])),
          variables.oldSlots.transformList(j, slot, 'match-pin' in variables.oldSettings[j] || string(slot.id) in ids))
    - name: spreads
      expression: variables.newSlots.map(slot, false)
    - name: written
      expression: variables.newSlots.map(slot, slot.backends)
    - name: stored
      expression: "variables.predecessors.map(j, j < 0 ? dyn([]) : variables.oldSlots[j].backends)"
    - name: bridges
      expression: dyn({})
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
    - name: unsupported
      expression: >-
        cel.bind(weights, 'needs weights, which an Ingress does not have: use an HTTPRoute',
        cel.bind(bridges, 'needs bridges, which are turned off: ask the cluster\'s operators, or remove the annotation',
          {'weights': weights, 'weighted': weights, 'namespace': bridges, 'round-robin': bridges}))
    - name: slotFaults
      expression: dyn([])
    - name: rewritable
      expression: variables.newSlots.map(slot, size(slot.backends) > 0, slot.id)
    # The option that each key sets, or '' for a key that is not ours.
    - name: optionOf
      expression: >-
        variables.newAnnotations.transformMap(key, _,
          key in ['match-by-path', 'match-by-rule'] ? string(key) :
          key.matches('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints|match-pin)(-default|-(path|rule)-(0|[1-9][0-9]*))?$') ?
            string(variables.optionNames.filter(option, key.startsWith(option))[0]) : '')
    - name: misspellings
      expression: >-
        variables.newAnnotations.transformMap(key, text, cel.bind(option, variables.optionOf[key],
          !(option in variables.optionNames) || size(text) > 1024 ? '' :
          option == 'match-labels' ? (
            text.trim() == '-' || !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') &&
              (text + ',').matches(r'^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$') ? '' :
            text.matches(r'^[\s,]*$') ?
              'is blank, which never means every Service: write a selector such as app=web, or - to leave the backend as written' :
            text.contains(':') ?
              'is not a label selector: write app=web,tier=api and not app: web or JSON' :
            text.matches('[<>]') ?
              'compares with < or >, which is not supported: list the values, as in version in (2, 3)' :
            text.matches(r'\(\s*\)') ?
              'has an empty set: list at least one value, as in track in (stable)' :
              'is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value') :
          option in variables.unsupported ? string(variables.unsupported[option]) :
          option == 'match-name' ? (
            text.matches(r'^\s*[a-z0-9*-]+\s*$') ? '' :
              'is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*') :
          option == 'weights' ? (
            !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') && size(text.split(':')) <= 17 &&
              (text + ',').matches(r'^(\s*((!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)\s*:\s*(1000|[0-9]{1,3}))?\s*,)+$') ? '' :
              'is not a list of weights: write up to 16 entries such as track=stable:90, track=canary:10, each with one term and a number from 0 to 1000') :
          option == 'namespace' ? (
            text.matches(r'^\s*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\s*$') ? '' :
              'is not a namespace name: write at most 63 lower-case letters, digits and -, as in team-a') :
          option == 'match-pin' ? (
            text.matches(r'^\s*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\s*$') && !text.trim().startsWith('cm-acme-http-solver-') ? '' :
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
            text.trim() == '-' || !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') &&
              (text + ',').matches(r'^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$') ? '' :
            text.matches(r'^[\s,]*$') ?
              'is blank, which never means every Service: write a selector such as app=web, or - to leave the backend as written' :
            text.contains(':') ?
              'is not a label selector: write app=web,tier=api and not app: web or JSON' :
            text.matches('[<>]') ?
              'compares with < or >, which is not supported: list the values, as in version in (2, 3)' :
            text.matches(r'\(\s*\)') ?
              'has an empty set: list at least one value, as in track in (stable)' :
              'is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value',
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
    # A route that is created brings its own record, as one from a backup does.
    - name: recorded
      expression: "dyn((request.operation == 'UPDATE' ? oldObject : object).metadata.?annotations.orValue({}))"
    - name: stateLines
      expression: >-
        cel.bind(text, string(variables.recorded[?variables.prefix + '/reconcile-state'].orValue('')), size(bytes(text)) > 65536 ? [] :
          text.split('\n', 513).transformList(n, line, n < 512 && line.matches(r'^[0-9a-f]{10} [0-9a-f]{6} [\w.-]+ [a-z0-9-]+ [0-9TZ:-]+ [0-9a-z-]+( [\w =/:-]*)?$'), line))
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
          !selector.contains('cluster-name') || !selector.matches(r'(^|[\s,!])cluster\.x-k8s\.io/cluster-name($|[^\w./-])')), {i: true})
    - name: wanted
      expression: variables.selected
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
        variables.termTexts.transformMap(_, texts, texts.map(text, cel.bind(key, text.find(r'[\w./-]+'),
          [key, text.startsWith('!') ? '!' : text.substring(size(key)).trim()])))
    # A term holds if the label is present and, where there are values, has one of them.
    - name: terms
      expression: >-
        variables.words.transformMap(_, words, words.map(word, {
          'key': dyn(word[0]),
          'negated': dyn(word[1].startsWith('!') || word[1].startsWith('notin')),
          'lists': dyn(word[1].startsWith('in')),
          'values': dyn(word[1] in ['', '!'] ? [] :
            word[1].endsWith(')') ? word[1].replace(')', '').split('(')[1].split(',').map(value, value.trim()) :
            [word[1].replace('!', '').replace('=', '').trim()])
        }))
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
    - name: open
      expression: "[request.namespace]"
    - name: distinctLookups
      expression: variables.searches.map(search, search.from in variables.open, variables.lookups[search.key]).distinct()
    - name: stamped
      expression: >-
        request.operation == 'UPDATE' &&
          object.metadata.?annotations[?variables.prefix + '/reconcile-timestamp'].orValue('') >
          oldObject.metadata.?annotations[?variables.prefix + '/reconcile-timestamp'].orValue('')
    - name: proposalWords
      expression: string(object.metadata.annotations[?variables.prefix + '/reconcile-proposal'].orValue('')).split(' ', 258)
    # A proposal counts only in the write that advances the stamp to the time that it names.
    - name: proposing
      expression: variables.stamped && variables.proposalWords[0] == object.metadata.annotations[variables.prefix + '/reconcile-timestamp']
    # The first entry for each slot.
    - name: proposal
      expression: >-
        !variables.proposing ? dyn({}) : cel.bind(entries, variables.proposalWords.transformList(n, word,
            n > 0 && n <= 256 && word.matches(r'^[a-z0-9-]+:[a-z0-9,-]+:[a-z0-9][a-z0-9,-]*$'), word.split(':')),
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
          s == null ? dyn(null) : dyn({'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))}))))
    # A Service of a tenant cluster passes only if the record names that cluster. Otherwise the lists decide.
    - name: confirmed
      expression: >-
        size(variables.gotten) > 0 && variables.selected.all(i, cel.bind(query, variables.queries[i],
          cel.bind(service, variables.gotten[variables.offered.indexOf([string(query.from), string(variables.offers[i][0])])],
          cel.bind(required, variables.required[query.search], cel.bind(forbidden, variables.forbidden[query.search],
            service != null && cel.bind(labels, service.labels,
              required.all(term, term.key in labels && (size(term.values) == 0 || labels[term.key] in term.values)) &&
              (size(forbidden) == 0 || !labels.exists(key, value, key in forbidden || key + '=' + value in forbidden)) &&
              !((variables.prefix + '/bridge') in labels) && !service.deleting && !service.name.startsWith('cm-acme-http-solver-')) &&
            cel.bind(fit, {
          'name': service.name, 'created': service.created, 'external': service.external, 'headless': service.headless, 'labels': service.labels,
          'cluster': dyn(service.labels[?'cluster.x-k8s.io/cluster-name'].orValue('')),
          'drained': dyn(service.labels[?variables.prefix + '/drain'].orValue('') == 'true'),
          'anyPort': dyn(service.external && size(service.ports) == 0),
          'ports': dyn(service.ports.map(port, port.?protocol.orValue('TCP') == 'TCP', [string(port.port), ':' + port.?name.orValue('')]).flatten())
        },
              (query.port in fit.ports || fit.anyPort) &&
              (query.name == '' || fit.name.matches('^' + query.name.replace('*', '.*') + '$')) &&
              (!query.bound || fit.cluster == '' || fit.cluster == variables.recordedClusters[?variables.selectorIDs[i]].orValue(''))))))))
    # No lookup is made once 5,000 Services have been fetched. CEL has no loop that
    # keeps a total, so there is a variable for each lookup that a route can have:
    # listsButN holds the lists of all lookups but the last N.
    - name: listsBut32
      expression: dyn([])
    - name: listsBut31
      expression: "size(variables.distinctLookups) <= 31 ? dyn([]) : cel.bind(earlier, variables.listsBut32, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut30
      expression: "size(variables.distinctLookups) <= 30 ? dyn([]) : cel.bind(earlier, variables.listsBut31, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut29
      expression: "size(variables.distinctLookups) <= 29 ? dyn([]) : cel.bind(earlier, variables.listsBut30, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut28
      expression: "size(variables.distinctLookups) <= 28 ? dyn([]) : cel.bind(earlier, variables.listsBut29, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut27
      expression: "size(variables.distinctLookups) <= 27 ? dyn([]) : cel.bind(earlier, variables.listsBut28, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut26
      expression: "size(variables.distinctLookups) <= 26 ? dyn([]) : cel.bind(earlier, variables.listsBut27, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut25
      expression: "size(variables.distinctLookups) <= 25 ? dyn([]) : cel.bind(earlier, variables.listsBut26, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut24
      expression: "size(variables.distinctLookups) <= 24 ? dyn([]) : cel.bind(earlier, variables.listsBut25, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut23
      expression: "size(variables.distinctLookups) <= 23 ? dyn([]) : cel.bind(earlier, variables.listsBut24, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut22
      expression: "size(variables.distinctLookups) <= 22 ? dyn([]) : cel.bind(earlier, variables.listsBut23, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut21
      expression: "size(variables.distinctLookups) <= 21 ? dyn([]) : cel.bind(earlier, variables.listsBut22, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut20
      expression: "size(variables.distinctLookups) <= 20 ? dyn([]) : cel.bind(earlier, variables.listsBut21, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut19
      expression: "size(variables.distinctLookups) <= 19 ? dyn([]) : cel.bind(earlier, variables.listsBut20, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut18
      expression: "size(variables.distinctLookups) <= 18 ? dyn([]) : cel.bind(earlier, variables.listsBut19, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut17
      expression: "size(variables.distinctLookups) <= 17 ? dyn([]) : cel.bind(earlier, variables.listsBut18, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut16
      expression: "size(variables.distinctLookups) <= 16 ? dyn([]) : cel.bind(earlier, variables.listsBut17, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut15
      expression: "size(variables.distinctLookups) <= 15 ? dyn([]) : cel.bind(earlier, variables.listsBut16, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut14
      expression: "size(variables.distinctLookups) <= 14 ? dyn([]) : cel.bind(earlier, variables.listsBut15, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut13
      expression: "size(variables.distinctLookups) <= 13 ? dyn([]) : cel.bind(earlier, variables.listsBut14, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut12
      expression: "size(variables.distinctLookups) <= 12 ? dyn([]) : cel.bind(earlier, variables.listsBut13, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut11
      expression: "size(variables.distinctLookups) <= 11 ? dyn([]) : cel.bind(earlier, variables.listsBut12, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut10
      expression: "size(variables.distinctLookups) <= 10 ? dyn([]) : cel.bind(earlier, variables.listsBut11, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut9
      expression: "size(variables.distinctLookups) <= 9 ? dyn([]) : cel.bind(earlier, variables.listsBut10, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut8
      expression: "size(variables.distinctLookups) <= 8 ? dyn([]) : cel.bind(earlier, variables.listsBut9, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut7
      expression: "size(variables.distinctLookups) <= 7 ? dyn([]) : cel.bind(earlier, variables.listsBut8, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut6
      expression: "size(variables.distinctLookups) <= 6 ? dyn([]) : cel.bind(earlier, variables.listsBut7, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut5
      expression: "size(variables.distinctLookups) <= 5 ? dyn([]) : cel.bind(earlier, variables.listsBut6, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut4
      expression: "size(variables.distinctLookups) <= 4 ? dyn([]) : cel.bind(earlier, variables.listsBut5, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut3
      expression: "size(variables.distinctLookups) <= 3 ? dyn([]) : cel.bind(earlier, variables.listsBut4, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut2
      expression: "size(variables.distinctLookups) <= 2 ? dyn([]) : cel.bind(earlier, variables.listsBut3, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut1
      expression: "size(variables.distinctLookups) <= 1 ? dyn([]) : cel.bind(earlier, variables.listsBut2, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    - name: listsBut0
      expression: "size(variables.distinctLookups) <= 0 ? dyn([]) : cel.bind(earlier, variables.listsBut1, earlier.map(l, size(l)).sum() >= 5000 ? earlier : cel.bind(lookup, variables.distinctLookups[size(earlier)], dyn(earlier + [cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))})))])))"
    # A mutating policy can refuse only by an error, and a missing key is one that
    # carries a message. It also keeps the other policies from fetching as much again.
    - name: lists
      expression: >-
        size(variables.listsBut0) == size(variables.distinctLookups) ? variables.listsBut0 : dyn({})[
          'lookup limit exceeded: the selectors fetch more Services than one route may, and the limit is 5000: narrow them with terms such as app=web, or split the route']
    - name: toolLabels
      expression: >-
        [variables.prefix + '/drain', 'app.kubernetes.io/version', 'helm.sh/chart', 'chart', 'tags.datadoghq.com/version', 'skaffold.dev/run-id', 'kapp.k14s.io/association', 'moniker.spinnaker.io/sequence']
    - name: matches
      expression: >-
        variables.lookups.transformMap(search, lookup, !(lookup.from in variables.open) ? dyn([]) :
          cel.bind(required, variables.required[search], cel.bind(forbidden, variables.forbidden[search],
            dyn(variables.lists[variables.distinctLookups.indexOf(lookup)].filter(service, cel.bind(labels, service.labels,
              required.all(term, term.key in labels && (size(term.values) == 0 || labels[term.key] in term.values)) &&
              (size(forbidden) == 0 || !labels.exists(key, value, key in forbidden || key + '=' + value in forbidden)) &&
              !((variables.prefix + '/bridge') in labels) && !service.deleting && !service.name.startsWith('cm-acme-http-solver-')))))))
    - name: services
      expression: >-
        variables.matches.transformMap(_, matches, matches.map(service, {
          'name': service.name, 'created': service.created, 'external': service.external, 'headless': service.headless, 'labels': service.labels,
          'cluster': dyn(service.labels[?'cluster.x-k8s.io/cluster-name'].orValue('')),
          'drained': dyn(service.labels[?variables.prefix + '/drain'].orValue('') == 'true'),
          'anyPort': dyn(service.external && size(service.ports) == 0),
          'ports': dyn(service.ports.map(port, port.?protocol.orValue('TCP') == 'TCP', [string(port.port), ':' + port.?name.orValue('')]).flatten())
        }))
    - name: byName
      expression: >-
        variables.services.transformMap(_, services, dyn(services.transformMapEntry(_, service, {string(service.name): service})))
    - name: fitting
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query, {string(query.key): cel.bind(port, query.port,
          cel.bind(exposing, variables.services[query.search].filter(service, port in service.ports || service.anyPort),
            query.name == '' ? exposing :
            cel.bind(regex, '^' + query.name.replace('*', '.*') + '$', exposing.filter(service, service.name.matches(regex)))))})
    - name: usable
      expression: variables.fitting
    - name: entries
      expression: dyn({})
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
    - name: fullPools
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query,
          {string(query.key): {'query': dyn(query), 'services': dyn(variables.candidates[query.key])}})
    - name: names
      expression: >-
        variables.candidates.transformMap(_, found, dyn(found.transformMapEntry(_, service, {string(service.name): true})))
    - name: proposed
      expression: variables.offers.transformMap(i, names, names.all(name, name in variables.names[variables.queries[i].key]), names)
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
          {group: name != 'placeholder' && name.matches(r'^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$') ? name : ''}))
    - name: noHome
      expression: "dyn({'service': dyn(''), 'created': dyn(''), 'name': dyn(''), 'labels': dyn([]), 'exact': dyn([])})"
    - name: storedHomes
      expression: >-
        cel.bind(lines, variables.homeText.split('\n', 513).transformList(n, line, n < 512 && line.matches(r'^[0-9a-f]{10} [0-9a-f]{6} [a-z0-9-]+ [0-9TZ:-]+ [a-z*-]+ [\w./*=,-]+$'), line),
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
              string(100000 + size(service.labels.filter(key, !(key in variables.toolLabels) && !key.startsWith('velero.io/')))) + string(service.created) + ' ' + name)).min().split(' ')[1]))))))))
    # The slots that were written with the name of another candidate than their group's.
    - name: canaries
      expression: >-
        variables.selected.transformMapEntry(_, i, variables.groupKeys[?i].orValue('') in variables.leaders && !variables.wasPinned[i],
          cel.bind(name, string(variables.inUse[i][?0].orValue('')),
            name in variables.names[variables.queries[i].key] && name != variables.groupServices[variables.groupKeys[i]] ? {i: name} : {}))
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
            cel.bind(lasting, tenant ? variables.tenantLabels : labels.map(key, !(key in variables.toolLabels) && !key.startsWith('velero.io/'), string(key)),
            cel.bind(keys, lasting.filter(key, !(key in listed)), {string(service.name): {
              'service': service.name, 'drained': service.drained,
              'created': dyn(service.created == '' ? '-' : string(service.created)),
              'newest': dyn(string(900000000000000 - int('0' + service.created.findAll('[0-9]+').join(''))) + ' ' + string(service.name)),
              'name': dyn(tenant ? '-' : string(service.name).split('-').map(part, part.matches('(?i)[0-9]|^([bcdfghjklmnpqrstvwxz]{5,}|blue|green)$') ? '*' : part).join('-')),
              'keys': dyn(keys),
              'labels': dyn(keys.map(key, key + '=' + (tenant ? string(labels[key]) : string(labels[key]).split('-').map(part, part.matches('(?i)[0-9]|^([bcdfghjklmnpqrstvwxz]{5,}|blue|green)$') ? '*' : part).join('-'))).sort()),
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
    # The candidates from which the choice for each slot starts.
    - name: current
      expression: >-
        variables.queries.transformMap(i, query, (query.strategy == '' && !query.bridged ? [variables.groupServices[variables.groupKeys[i]]] : variables.inUse[i])
          .filter(name, name in variables.names[query.key]))
    # With a stamp that has no proposal, a person asks for the strategy to run again.
    - name: mayStay
      expression: variables.queries.transformMap(_, query, !variables.stamped || variables.proposing || query.strategy == '')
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
          .transformMapEntry(n, place, n < 16, {place:
            cel.bind(list, dyn(resource.List('discovery.k8s.io/v1', 'endpointslices', place.split('/')[0], {'kubernetes.io/service-name': string(place.split('/')[1])})),
              size(list) == 0 ? dyn([]) : dyn(list.items.map(slice,
                slice.metadata.?labels[?'kubernetes.io/service-name'].orValue('') == place.split('/')[1] &&
                slice.?ports.orValue(null) != null && slice.?endpoints.orValue(null) != null &&
                slice.endpoints.exists(endpoint, endpoint.?conditions.?ready.orValue(true) && endpoint.?conditions.?serving.orValue(true)),
                slice.ports.map(port, ':' + port.?name.orValue(''))).flatten()))})
    # The slots that may have to move. A Service in use that could not be read is not left.
    - name: searching
      expression: >-
        variables.looking.filter(i, variables.spreads[i] || size(variables.current[i]) == 0 || !variables.mayStay[i] ||
          cel.bind(query, variables.queries[i], cel.bind(service, variables.byName[query.search][variables.current[i][0]],
            (service.external || query.from + '/' + service.name in variables.readFirst) &&
            !(service.external ? true : cel.bind(place, query.from + '/' + service.name, place in variables.readFirst &&
                service.ports[service.ports.indexOf(query.port) / 2 * 2 + 1] in variables.readFirst[place])))))
    - name: searched
      expression: variables.searching.map(i, variables.queries[i]).distinct()
    # For 16 of those, the first candidates in the strategy's order. Of more than 128, which cost too much to sort, only one.
    - name: ranked
      expression: >-
        variables.searched.transformList(q, query, q < 16, cel.bind(keys, variables.candidates[query.key].map(service,
            (query.strategy == 'oldest' ? string(service.created) :
              query.strategy == 'newest' ? string(900000000000000 - int('0' + service.created.findAll('[0-9]+').join(''))) : '') + ' ' + string(service.name)),
          (size(keys) > 128 ? [keys.min()] : keys.sort()).transformList(n, key, n < 16, string(query.from + '/' + key.split(' ')[1]))))
    - name: read
      expression: >-
        [dyn(variables.readFirst), dyn(variables.ranked.flatten().distinct().filter(place, !(place in variables.readFirst))
          .transformMapEntry(n, place, n + size(variables.readFirst) < 16, {place:
            cel.bind(list, dyn(resource.List('discovery.k8s.io/v1', 'endpointslices', place.split('/')[0], {'kubernetes.io/service-name': string(place.split('/')[1])})),
              size(list) == 0 ? dyn([]) : dyn(list.items.map(slice,
                slice.metadata.?labels[?'kubernetes.io/service-name'].orValue('') == place.split('/')[1] &&
                slice.?ports.orValue(null) != null && slice.?endpoints.orValue(null) != null &&
                slice.endpoints.exists(endpoint, endpoint.?conditions.?ready.orValue(true) && endpoint.?conditions.?serving.orValue(true)),
                slice.ports.map(port, ':' + port.?name.orValue(''))).flatten()))}))
        ].transformMapEntry(_, read, read)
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
              (service.external ? true : cel.bind(place, query.from + '/' + service.name, place in variables.read &&
                service.ports[service.ports.indexOf(query.port) / 2 * 2 + 1] in variables.read[place])) : service.name == variables.groupServices[group]),
            string(service.name))))
    - name: homesAtStart
      expression: >-
        variables.groupShapes.transformMap(group, shapes, cel.bind(home, variables.storedHomes[group],
          cel.bind(present, shapes[?home.service].orValue(variables.noHome), cel.bind(inUse, shapes[?variables.groupServices[group]].orValue(variables.noHome),
            dyn(present.service != '' && present.created == home.created ?
              (inUse.created > present.created && inUse.created > variables.routeCreated && inUse.name == present.name && inUse.exact == present.exact ?
                inUse : present) :
            inUse.service != '' && (home.service == '' || inUse.name == home.name && inUse.labels == home.labels) ? inUse : home)))))
    # A group keeps its Service while that is a candidate, and else takes the first in the order. A new
    # group takes the lowest name of the plainest that are ready and not drained, and then the newest that is alike.
    - name: firstChoices
      expression: >-
        variables.groupShapes.transformMap(group, shapes, cel.bind(home, variables.homesAtStart[group], cel.bind(ready, variables.readyNames[group],
          variables.groupServices[group] in shapes ? string(variables.groupServices[group]) :
          home.service != '' ? cel.bind(pool, shapes.map(name, string(name)), pool.map(name,
              string(100000 + (size(shapes[name].labels.filter(label, !(label in home.labels))) + size(home.labels.filter(label, !(label.split('=')[0] in shapes[name].keys)))) + (shapes[name].name == home.name ? 0 : 1)) +
              (name in ready ? '0' : '1') + (shapes[name].drained ? '1' : '0') +
              (name == home.service && shapes[name].created == home.created ? '0' : '1') +
              string(shapes[name].newest)).min().split(' ')[1]) :
          cel.bind(plainest, variables.plainest[variables.queries[variables.leaders[group]].key], size(plainest) == 0 ? '' :
            cel.bind(up, plainest.exists(name, name in ready) ? plainest.filter(name, name in ready) : plainest,
            cel.bind(pool, up.all(name, shapes[name].drained) ? up : up.filter(name, !shapes[name].drained), cel.bind(lowest, shapes[pool.min()],
              pool.map(name, shapes[name].name == lowest.name && shapes[name].exact == lowest.exact, string(shapes[name].newest)).min().split(' ')[1])))))))
    - name: homesAtFirstChoice
      expression: >-
        variables.groupShapes.transformMap(group, shapes, cel.bind(home, variables.homesAtStart[group],
          cel.bind(present, shapes[?home.service].orValue(variables.noHome), cel.bind(inUse, shapes[?variables.firstChoices[group]].orValue(variables.noHome),
            dyn(present.service != '' && present.created == home.created ?
              (inUse.created > present.created && inUse.created > variables.routeCreated && inUse.name == present.name && inUse.exact == present.exact ?
                inUse : present) :
            inUse.service != '' && (home.service == '' || inUse.name == home.name && inUse.labels == home.labels) ? inUse : home)))))
    # A Service that is not ready is left for the first eligible one that is.
    - name: lastChoices
      expression: >-
        variables.groupShapes.transformMap(group, shapes, cel.bind(home, variables.homesAtFirstChoice[group], cel.bind(ready, variables.readyNames[group],
          cel.bind(own, variables.firstChoices[group], own == '' || own in ready ? own :
            cel.bind(most, (size(shapes[own].labels.filter(label, !(label in home.labels))) + size(home.labels.filter(label, !(label.split('=')[0] in shapes[own].keys)))),
            cel.bind(pool, ready.filter(name, shapes[name].labels == shapes[own].labels || (size(shapes[name].labels.filter(label, !(label in home.labels))) + size(home.labels.filter(label, !(label.split('=')[0] in shapes[name].keys)))) < most),
              size(pool) == 0 ? own : pool.map(name,
              string(100000 + (size(shapes[name].labels.filter(label, !(label in home.labels))) + size(home.labels.filter(label, !(label.split('=')[0] in shapes[name].keys)))) + (shapes[name].name == home.name ? 0 : 1)) +
              (name in ready ? '0' : '1') + (shapes[name].drained ? '1' : '0') +
              (name == home.service && shapes[name].created == home.created ? '0' : '1') +
              string(shapes[name].newest)).min().split(' ')[1]))))))
    - name: homes
      expression: >-
        variables.groupShapes.transformMap(group, shapes, cel.bind(home, variables.homesAtFirstChoice[group],
          cel.bind(present, shapes[?home.service].orValue(variables.noHome), cel.bind(inUse, shapes[?variables.lastChoices[group]].orValue(variables.noHome),
            dyn(present.service != '' && present.created == home.created ?
              (inUse.created > present.created && inUse.created > variables.routeCreated && inUse.name == present.name && inUse.exact == present.exact ?
                inUse : present) :
            inUse.service != '' && (home.service == '' || inUse.name == home.name && inUse.labels == home.labels) ? inUse : home)))))
    # Where no shapes are compared, any choice among several candidates is left to the binary.
    - name: groupChoices
      expression: >-
        variables.leaders.transformMap(group, i, cel.bind(found, variables.candidates[variables.queries[i].key],
          group in variables.groupShapes ? variables.lastChoices[group] :
          variables.groupServices[group] in variables.names[variables.queries[i].key] ? variables.groupServices[group] :
          size(found) == 1 ? string(found[0].name) : ''))
    # In a list, a Service that was not read stays as it is stored. One in use that is drained or not ready stays until its entry has another.
    - name: pools
      expression: >-
        [dyn(variables.fullPools),
          dyn(variables.searched.transformMapEntry(_, query, !(query.strategy in ['', 'round-robin', 'weighted']), {'ready|' + query.key:
            {'query': dyn(query), 'services': dyn(variables.candidates[query.key].filter(service,
              service.external ? true : cel.bind(place, query.from + '/' + service.name, place in variables.read &&
                service.ports[service.ports.indexOf(query.port) / 2 * 2 + 1] in variables.read[place])))}})),
          dyn(variables.proposed.transformMapEntry(i, names, variables.spreads[i], cel.bind(query, variables.queries[i], {'proposed|' + string(i):
            {'query': dyn(query), 'services': dyn(variables.candidates[query.key].filter(service, service.name in names))}}))),
          dyn(variables.wanted.transformMapEntry(_, i, variables.spreads[i], cel.bind(query, variables.queries[i], cel.bind(entries, variables.entries[query.key],
            cel.bind(looks, i in variables.looking,
            cel.bind(ready, variables.candidates[query.key].transformMapEntry(_, service, !service.drained && (!looks ||
                (service.external || query.from + '/' + service.name in variables.read ?
                  (service.external ? true : cel.bind(place, query.from + '/' + service.name, place in variables.read &&
                service.ports[service.ports.indexOf(query.port) / 2 * 2 + 1] in variables.read[place])) : service.name in variables.current[i])),
              {service.name: entries[?service.name].orValue(-1)}),
            cel.bind(served, ready.map(name, ready[name]), {'ready|' + string(i): {'query': dyn(query), 'services':
              dyn(variables.candidates[query.key].filter(service,
                service.name in ready || service.name in variables.current[i] && !(entries[?service.name].orValue(-1) in served)))}})))))))
        ].transformMapEntry(_, pools, pools)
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
            dyn([{'name': dyn(name), 'namespace': dyn(pool.query.from), 'weight': dyn(0)}])))))
    - name: best
      expression: variables.single
    # Readiness never makes a match or takes one away. Under sticky, or in a tie of
    # creation times, the strategy itself keeps the Service in use.
    - name: chosen
      expression: >-
        variables.queries.transformMap(i, query, cel.bind(best, variables.best, cel.bind(byName, variables.byName[query.search],
          size(best[query.key]) == 0 || query.bridged ? dyn(best[query.key]) :
          variables.spreads[i] ?
            dyn(best[['proposed|' + string(i), 'ready|' + string(i), string(query.key)].filter(key, key in best && size(best[key]) > 0)[0]]) :
          i in variables.proposed ? dyn([{'name': dyn(variables.proposed[i][0]), 'namespace': dyn(query.from), 'weight': dyn(0)}]) :
          query.strategy == '' ? cel.bind(written, variables.written[i][0], cel.bind(name,
              i in variables.canaries ? variables.canaries[i] :
              variables.groupChoices[variables.groupKeys[i]] != '' ? variables.groupChoices[variables.groupKeys[i]] :
              !variables.compares && variables.groupServices[variables.groupKeys[i]] != '' && size(variables.kept[i]) > 0 ? '' :
              written.namespace == query.from && written.name in variables.names[query.key] ? string(written.name) : '',
            name == '' ? dyn([]) : dyn([{'name': dyn(name), 'namespace': dyn(query.from), 'weight': dyn(0)}]))) :
          cel.bind(own, string(variables.current[i][?0].orValue('')), cel.bind(ready, 'ready|' + query.key,
          cel.bind(narrowed, i in variables.searching && ready in best && size(best[ready]) > 0,
          cel.bind(first, string(best[narrowed ? ready : query.key][0].name),
          cel.bind(name,
            own == '' ? first :
            !narrowed && variables.mayStay[i] ? own :
            narrowed && !variables.pools[ready].services.exists(service, service.name == own) ? first :
            query.strategy == 'sticky' || query.strategy in ['newest', 'oldest'] && byName[own].created == byName[first].created ? own : first,
            dyn([{'name': dyn(name), 'namespace': dyn(query.from), 'weight': dyn(0)}])))))))))
    - name: choices
      expression: variables.chosen
    - name: suspects
      expression: >-
        variables.wanted.transformMapEntry(_, i, i in variables.newAndNamed && size(variables.choices[i]) > 0, cel.bind(query, variables.queries[i],
          {i: variables.written[i].map(backend,
            backend.namespace == request.namespace && backend.name != 'placeholder' && backend.name.matches(r'^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$') &&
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
    - name: found
      expression: >-
        !variables.confirmed ? dyn(variables.choices) :
          dyn(variables.offers.transformMap(i, names, dyn([{'name': dyn(names[0]), 'namespace': dyn(variables.options[i].from), 'weight': dyn(0)}])))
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
            recorded == '' && covered != 'placeholder' && covered.matches(r'^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$') ? covered : recorded,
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
          size(text) <= 32768 && text.matches(r'^[\w ,:/>.*=\n-]*$') ? text : '')
    # The moves that this write makes. The next run gives them a time.
    - name: undatedLines
      expression: >-
        variables.valid.map(i, size(variables.stored[i]) > 0 && (i in variables.pins || size(variables.found[i]) > 0),
          cel.bind(j, variables.predecessors[i],
          cel.bind(before, variables.oldSettings[j][?'strategy'].orValue('').trim().lowerAscii() in ['round-robin', 'weighted'] ?
            variables.oldSlots[j].backends : variables.stored[i],
          cel.bind(left, before.map(backend, size(before) == 1 || backend.weight > 0, string(backend.name)).join(','),
          cel.bind(entered, variables.wants[i].map(backend, size(variables.wants[i]) == 1 || backend.weight > 0, string(backend.name)).join(','),
            left == entered || left == 'placeholder' ? '' :
            '- %s %s: %s -> %s'.format([i in variables.pins ? 'pin' : variables.oldPinned[j] ? 'unpin' : 'apply',
              variables.newSlots[i].id, left, entered])))))).filter(line, line.matches(r'^- [a-z]+ [a-z0-9-]+: [a-z0-9,-]+ -> [a-z0-9,-]+$'))
    # Any other write gets the stored record, so neither an apply nor a replace loses it.
    - name: nextRecord
      expression: >-
        variables.accepted ? dyn({}) : dyn({
          'reconcile-state': (size(variables.faults) > 0 ? variables.stateLines : variables.nextLines).join('\n'),
          'reconcile-home': size(variables.faults) == 0 ? variables.nextHomeLines.join('\n') :
            variables.homeText.matches(r'^[\w ,:/>.*=\n-]*$') ? variables.homeText : '',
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
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.recordChanges.map(key, cel.bind(path, '/metadata/annotations/' + variables.prefix + '~1' + key,
            variables.nextAnnotations[key] == '' ? JSONPatch{op: 'remove', path: path} : JSONPatch{op: 'add', path: path, value: variables.nextAnnotations[key]})) +
          variables.valid.map(i, size(variables.wants[i]) > 0 && variables.wants[i] != variables.written[i],
            JSONPatch{op: 'add', path: variables.newSlots[i].pointer + '/service/name', value: variables.wants[i][0].name})
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: ingress-reconciler-validate
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
  annotations:
    ingress-reconciler/annotation-prefix: "myorg.io"
    ingress-reconciler/revision: "2cc6b990d036"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Refuses invalid backend annotations, and backends that match no Service.
spec:
  failurePolicy: Fail
  validationActions: [Deny]
  evaluation:
    admission: {enabled: true}
    background: {enabled: false}
  webhookConfiguration:
    timeoutSeconds: 10
  matchConstraints:
    resourceRules:
      - { apiGroups: [networking.k8s.io], resources: [ingresses], apiVersions: [v1], operations: [CREATE, UPDATE] }
  matchConditions:
    # It has a key that starts with myorg.io/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('myorg.io' + '/backend-match'))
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
  variables:
    - name: prefix
      expression: "'myorg.io'"
    - name: keyStart
      expression: variables.prefix + '/backend-'
    - name: optionNames
      expression: "['match-labels', 'match-name', 'strategy', 'on-no-match', 'namespace', 'weights', 'match-endpoints', 'match-pin']"
    - name: new
      expression: object
    - name: old
      expression: "request.operation == 'UPDATE' ? oldObject : dyn({'metadata': {}, 'spec': {}})"
    - name: vocabulary
      expression: "{'slot': 'path', 'suffixes': '-path-N or -default', 'lines': 'match-by-path', 'lineForm': '[HOST]PATH: SELECTOR'}"
    # cert-manager's solver paths come and go, so they are not numbered.
    - name: newPaths
      expression: >-
        dyn(variables.new.spec.?rules.orValue([])).transformList(i, rule,
          dyn(rule.?http.?paths.orValue([])).transformList(j, path,
            !path.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'), {
              'pointer': dyn('/spec/rules/' + string(i) + '/http/paths/' + string(j) + '/backend'),
              'where': dyn(rule.?host.orValue('') + ' ' + path.?path.orValue('')),
              'keys': dyn([string(rule.?host.orValue('') + path.?path.orValue('')), string(path.?path.orValue(''))]),
              'type': dyn(path.?pathType.orValue('')),
              'backend': path.backend
            })).flatten() +
        (!has(variables.new.spec.defaultBackend) ? [] : [{
          'pointer': dyn('/spec/defaultBackend'), 'where': dyn(''), 'keys': dyn(['default']), 'type': dyn(''),
          'backend': variables.new.spec.defaultBackend
        }])
    # A port's name has a colon in front, to tell it from a number.
    - name: newSlots
      expression: >-
        variables.newPaths.transformList(n, path, cel.bind(port, path.backend.?service.?port.orValue({}), {
          'id': dyn(path.where == '' ? 'default' : 'path-' + string(n)),
          'pointer': path.pointer, 'where': path.where, 'variant': dyn(path.type + ' ' + path.where), 'keys': path.keys, 'spec': path.backend,
          'port': dyn(has(port.name) ? ':' + port.name : string(port.?number.orValue(0))),
          'backends': dyn(has(path.backend.service) && port.?name.orValue('') != 'use-annotation' ?
            [{'name': dyn(path.backend.service.name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}] : [])
        }))
    # cert-manager's solver paths come and go, so they are not numbered.
    - name: oldPaths
      expression: >-
        dyn(variables.old.spec.?rules.orValue([])).transformList(i, rule,
          dyn(rule.?http.?paths.orValue([])).transformList(j, path,
            !path.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'), {
              'pointer': dyn('/spec/rules/' + string(i) + '/http/paths/' + string(j) + '/backend'),
              'where': dyn(rule.?host.orValue('') + ' ' + path.?path.orValue('')),
              'keys': dyn([string(rule.?host.orValue('') + path.?path.orValue('')), string(path.?path.orValue(''))]),
              'type': dyn(path.?pathType.orValue('')),
              'backend': path.backend
            })).flatten() +
        (!has(variables.old.spec.defaultBackend) ? [] : [{
          'pointer': dyn('/spec/defaultBackend'), 'where': dyn(''), 'keys': dyn(['default']), 'type': dyn(''),
          'backend': variables.old.spec.defaultBackend
        }])
    # A port's name has a colon in front, to tell it from a number.
    - name: oldSlots
      expression: >-
        variables.oldPaths.transformList(n, path, cel.bind(port, path.backend.?service.?port.orValue({}), {
          'id': dyn(path.where == '' ? 'default' : 'path-' + string(n)),
          'pointer': path.pointer, 'where': path.where, 'variant': dyn(path.type + ' ' + path.where), 'keys': path.keys, 'spec': path.backend,
          'port': dyn(has(port.name) ? ':' + port.name : string(port.?number.orValue(0))),
          'backends': dyn(has(path.backend.service) && port.?name.orValue('') != 'use-annotation' ?
            [{'name': dyn(path.backend.service.name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}] : [])
        }))
    - name: newAnnotations
      expression: >-
        dyn(variables.new.metadata.?annotations.orValue({})).transformMapEntry(key, text,
          key.startsWith(variables.keyStart), {key.substring(size(variables.keyStart)): text})
    # The lines of KEY: SELECTOR, each split at its last colon.
    - name: newLines
      expression: >-
        cel.bind(text, string(variables.newAnnotations[?variables.vocabulary.lines].orValue('')),
          size(bytes(text)) > 8192 ? [] : text.split('\n').map(line, line.trim() != '', cel.bind(colon, line.lastIndexOf(':'), {
            'key': dyn((colon < 0 ? line : line.substring(0, colon)).trim()),
            'selector': dyn(line.substring(colon + 1).trim()),
            'hasColon': dyn(colon >= 0)
          })))
    - name: newSelectorByKey
      expression: >-
        cel.bind(lines, variables.newLines.filter(line, size(variables.newLines) <= 32 && line.hasColon),
          cel.bind(keys, lines.map(line, string(line.key)),
            dyn(lines.transformMapEntry(n, line, keys.indexOf(string(line.key)) == n, {string(line.key): line.selector}))))
    # For each slot, the text that governs it: a numbered annotation, else a line,
    # else the plain annotation. A plain pin passes over a slot without a selector.
    - name: newSettings
      expression: >-
        cel.bind(given, dyn(variables.newAnnotations), cel.bind(byKey, variables.newSelectorByKey, variables.newSlots.map(slot,
          cel.bind(line, dyn({?'match-labels': slot.keys.map(key, key in byKey, byKey[key])[?0]}), cel.bind(settings, {
            ?'match-labels': given[?'match-labels-' + slot.id].or(line[?'match-labels']).or(given[?'match-labels']),
            ?'match-name': given[?'match-name-' + slot.id].or(line[?'match-name']).or(given[?'match-name']),
            ?'strategy': given[?'strategy-' + slot.id].or(line[?'strategy']).or(given[?'strategy']),
            ?'on-no-match': given[?'on-no-match-' + slot.id].or(line[?'on-no-match']).or(given[?'on-no-match']),
            ?'namespace': given[?'namespace-' + slot.id].or(line[?'namespace']).or(given[?'namespace']),
            ?'weights': given[?'weights-' + slot.id].or(line[?'weights']).or(given[?'weights']),
            ?'match-endpoints': given[?'match-endpoints-' + slot.id].or(line[?'match-endpoints']).or(given[?'match-endpoints']),
            ?'match-pin': given[?'match-pin-' + slot.id].or(line[?'match-pin']).or(given[?'match-pin']),
          }, dyn(settings.transformMap(option, text,
            option != 'match-pin' || 'match-pin-' + slot.id in given || settings[?'match-labels'].orValue('-').trim() != '-', text)))))))
    - name: oldAnnotations
      expression: >-
        dyn(variables.old.metadata.?annotations.orValue({})).transformMapEntry(key, text,
          key.startsWith(variables.keyStart), {key.substring(size(variables.keyStart)): text})
    # The lines of KEY: SELECTOR, each split at its last colon.
    - name: oldLines
      expression: >-
        cel.bind(text, string(variables.oldAnnotations[?variables.vocabulary.lines].orValue('')),
          size(bytes(text)) > 8192 ? [] : text.split('\n').map(line, line.trim() != '', cel.bind(colon, line.lastIndexOf(':'), {
            'key': dyn((colon < 0 ? line : line.substring(0, colon)).trim()),
            'selector': dyn(line.substring(colon + 1).trim()),
            'hasColon': dyn(colon >= 0)
          })))
    - name: oldSelectorByKey
      expression: >-
        cel.bind(lines, variables.oldLines.filter(line, size(variables.oldLines) <= 32 && line.hasColon),
          cel.bind(keys, lines.map(line, string(line.key)),
            dyn(lines.transformMapEntry(n, line, keys.indexOf(string(line.key)) == n, {string(line.key): line.selector}))))
    # For each slot, the text that governs it: a numbered annotation, else a line,
    # else the plain annotation. A plain pin passes over a slot without a selector.
    - name: oldSettings
      expression: >-
        cel.bind(given, dyn(variables.oldAnnotations), cel.bind(byKey, variables.oldSelectorByKey, variables.oldSlots.map(slot,
          cel.bind(line, dyn({?'match-labels': slot.keys.map(key, key in byKey, byKey[key])[?0]}), cel.bind(settings, {
            ?'match-labels': given[?'match-labels-' + slot.id].or(line[?'match-labels']).or(given[?'match-labels']),
            ?'match-name': given[?'match-name-' + slot.id].or(line[?'match-name']).or(given[?'match-name']),
            ?'strategy': given[?'strategy-' + slot.id].or(line[?'strategy']).or(given[?'strategy']),
            ?'on-no-match': given[?'on-no-match-' + slot.id].or(line[?'on-no-match']).or(given[?'on-no-match']),
            ?'namespace': given[?'namespace-' + slot.id].or(line[?'namespace']).or(given[?'namespace']),
            ?'weights': given[?'weights-' + slot.id].or(line[?'weights']).or(given[?'weights']),
            ?'match-endpoints': given[?'match-endpoints-' + slot.id].or(line[?'match-endpoints']).or(given[?'match-endpoints']),
            ?'match-pin': given[?'match-pin-' + slot.id].or(line[?'match-pin']).or(given[?'match-pin']),
          }, dyn(settings.transformMap(option, text,
            option != 'match-pin' || 'match-pin-' + slot.id in given || settings[?'match-labels'].orValue('-').trim() != '-', text)))))))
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
    - name: predecessors
      expression: variables.samePlace
    - name: writer
      expression: "has(request.options) && request.options != null ? string(dyn(request.options).?fieldManager.orValue('')) : ''"
    - name: newPinLines
      expression: >-
        cel.bind(text, string(variables.new.metadata.?annotations[?variables.prefix + '/reconcile-pins'].orValue('')),
          text == '' || size(bytes(text)) > 32768 || !variables.newAnnotations.exists(key, key.startsWith('match')) ? [] :
            text.split('\n', 257).transformList(n, line, n < 256 && line.matches(r'^[a-z0-9-]+ [a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?( [0-9a-f]{10} [0-9a-f]{6})?$'), line.split(' ', 3)))
    - name: oldPinLines
      expression: >-
        cel.bind(text, string(variables.old.metadata.?annotations[?variables.prefix + '/reconcile-pins'].orValue('')),
          text == '' || size(bytes(text)) > 32768 || !variables.oldAnnotations.exists(key, key.startsWith('match')) ? [] :
            text.split('\n', 257).transformList(n, line, n < 256 && line.matches(r'^[a-z0-9-]+ [a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?( [0-9a-f]{10} [0-9a-f]{6})?$'), line.split(' ', 3)))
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
            {i: dyn([{'name': dyn(name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}])}))
    - name: oldPinned
      expression: >-
        cel.bind(ids, variables.oldPinLines.map(words, string(words[0])),
          variables.oldSlots.transformList(j, slot, 'match-pin' in variables.oldSettings[j] || string(slot.id) in ids))
    - name: spreads
      expression: variables.newSlots.map(slot, false)
    - name: written
      expression: variables.newSlots.map(slot, slot.backends)
    - name: stored
      expression: "variables.predecessors.map(j, j < 0 ? dyn([]) : variables.oldSlots[j].backends)"
    - name: bridges
      expression: dyn({})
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
    - name: unsupported
      expression: >-
        cel.bind(weights, 'needs weights, which an Ingress does not have: use an HTTPRoute',
        cel.bind(bridges, 'needs bridges, which are turned off: ask the cluster\'s operators, or remove the annotation',
          {'weights': weights, 'weighted': weights, 'namespace': bridges, 'round-robin': bridges}))
    - name: slotFaults
      expression: dyn([])
    - name: rewritable
      expression: variables.newSlots.map(slot, size(slot.backends) > 0, slot.id)
    # The option that each key sets, or '' for a key that is not ours.
    - name: optionOf
      expression: >-
        variables.newAnnotations.transformMap(key, _,
          key in ['match-by-path', 'match-by-rule'] ? string(key) :
          key.matches('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints|match-pin)(-default|-(path|rule)-(0|[1-9][0-9]*))?$') ?
            string(variables.optionNames.filter(option, key.startsWith(option))[0]) : '')
    - name: misspellings
      expression: >-
        variables.newAnnotations.transformMap(key, text, cel.bind(option, variables.optionOf[key],
          !(option in variables.optionNames) || size(text) > 1024 ? '' :
          option == 'match-labels' ? (
            text.trim() == '-' || !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') &&
              (text + ',').matches(r'^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$') ? '' :
            text.matches(r'^[\s,]*$') ?
              'is blank, which never means every Service: write a selector such as app=web, or - to leave the backend as written' :
            text.contains(':') ?
              'is not a label selector: write app=web,tier=api and not app: web or JSON' :
            text.matches('[<>]') ?
              'compares with < or >, which is not supported: list the values, as in version in (2, 3)' :
            text.matches(r'\(\s*\)') ?
              'has an empty set: list at least one value, as in track in (stable)' :
              'is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value') :
          option in variables.unsupported ? string(variables.unsupported[option]) :
          option == 'match-name' ? (
            text.matches(r'^\s*[a-z0-9*-]+\s*$') ? '' :
              'is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*') :
          option == 'weights' ? (
            !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') && size(text.split(':')) <= 17 &&
              (text + ',').matches(r'^(\s*((!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)\s*:\s*(1000|[0-9]{1,3}))?\s*,)+$') ? '' :
              'is not a list of weights: write up to 16 entries such as track=stable:90, track=canary:10, each with one term and a number from 0 to 1000') :
          option == 'namespace' ? (
            text.matches(r'^\s*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\s*$') ? '' :
              'is not a namespace name: write at most 63 lower-case letters, digits and -, as in team-a') :
          option == 'match-pin' ? (
            text.matches(r'^\s*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\s*$') && !text.trim().startsWith('cm-acme-http-solver-') ? '' :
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
            text.trim() == '-' || !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') &&
              (text + ',').matches(r'^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$') ? '' :
            text.matches(r'^[\s,]*$') ?
              'is blank, which never means every Service: write a selector such as app=web, or - to leave the backend as written' :
            text.contains(':') ?
              'is not a label selector: write app=web,tier=api and not app: web or JSON' :
            text.matches('[<>]') ?
              'compares with < or >, which is not supported: list the values, as in version in (2, 3)' :
            text.matches(r'\(\s*\)') ?
              'has an empty set: list at least one value, as in track in (stable)' :
              'is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value',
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
    - name: unchecked
      expression: dyn([])
    - name: gitOpsDryRun
      expression: >-
        has(request.dryRun) && request.dryRun &&
          dyn(request.options).?fieldManager.orValue('') in ['kustomize-controller', 'helm-controller', 'flux-operator', 'argocd-controller']
    # A slot that kept its stored name, or is waiting for its first, needs no lookup.
    - name: wanted
      expression: >-
        variables.selected.filter(i, !variables.gitOpsDryRun && !(i in variables.unchecked) &&
          (size(variables.kept[i]) > 0 ? variables.kept[i] != variables.written[i] : !variables.options[i].wait || i in variables.newAndNamed))
    # A route that is created brings its own record, as one from a backup does.
    - name: recorded
      expression: "dyn((request.operation == 'UPDATE' ? oldObject : object).metadata.?annotations.orValue({}))"
    - name: stateLines
      expression: >-
        cel.bind(text, string(variables.recorded[?variables.prefix + '/reconcile-state'].orValue('')), size(bytes(text)) > 65536 ? [] :
          text.split('\n', 513).transformList(n, line, n < 512 && line.matches(r'^[0-9a-f]{10} [0-9a-f]{6} [\w.-]+ [a-z0-9-]+ [0-9TZ:-]+ [0-9a-z-]+( [\w =/:-]*)?$'), line))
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
          !selector.contains('cluster-name') || !selector.matches(r'(^|[\s,!])cluster\.x-k8s\.io/cluster-name($|[^\w./-])')), {i: true})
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
        variables.termTexts.transformMap(_, texts, texts.map(text, cel.bind(key, text.find(r'[\w./-]+'),
          [key, text.startsWith('!') ? '!' : text.substring(size(key)).trim()])))
    # A term holds if the label is present and, where there are values, has one of them.
    - name: terms
      expression: >-
        variables.words.transformMap(_, words, words.map(word, {
          'key': dyn(word[0]),
          'negated': dyn(word[1].startsWith('!') || word[1].startsWith('notin')),
          'lists': dyn(word[1].startsWith('in')),
          'values': dyn(word[1] in ['', '!'] ? [] :
            word[1].endsWith(')') ? word[1].replace(')', '').split('(')[1].split(',').map(value, value.trim()) :
            [word[1].replace('!', '').replace('=', '').trim()])
        }))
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
    - name: open
      expression: "[request.namespace]"
    - name: distinctLookups
      expression: variables.searches.map(search, search.from in variables.open, variables.lookups[search.key]).distinct()
    - name: lists
      expression: >-
        variables.distinctLookups.map(lookup, cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))}))))
    - name: toolLabels
      expression: >-
        [variables.prefix + '/drain', 'app.kubernetes.io/version', 'helm.sh/chart', 'chart', 'tags.datadoghq.com/version', 'skaffold.dev/run-id', 'kapp.k14s.io/association', 'moniker.spinnaker.io/sequence']
    - name: matches
      expression: >-
        variables.lookups.transformMap(search, lookup, !(lookup.from in variables.open) ? dyn([]) :
          cel.bind(required, variables.required[search], cel.bind(forbidden, variables.forbidden[search],
            dyn(variables.lists[variables.distinctLookups.indexOf(lookup)].filter(service, cel.bind(labels, service.labels,
              required.all(term, term.key in labels && (size(term.values) == 0 || labels[term.key] in term.values)) &&
              (size(forbidden) == 0 || !labels.exists(key, value, key in forbidden || key + '=' + value in forbidden)) &&
              !((variables.prefix + '/bridge') in labels) && !service.deleting && !service.name.startsWith('cm-acme-http-solver-')))))))
    - name: services
      expression: >-
        variables.matches.transformMap(_, matches, matches.map(service, {
          'name': service.name, 'created': service.created, 'external': service.external, 'headless': service.headless, 'labels': service.labels,
          'cluster': dyn(service.labels[?'cluster.x-k8s.io/cluster-name'].orValue('')),
          'drained': dyn(service.labels[?variables.prefix + '/drain'].orValue('') == 'true'),
          'anyPort': dyn(service.external && size(service.ports) == 0),
          'ports': dyn(service.ports.map(port, port.?protocol.orValue('TCP') == 'TCP', [string(port.port), ':' + port.?name.orValue('')]).flatten())
        }))
    - name: byName
      expression: >-
        variables.services.transformMap(_, services, dyn(services.transformMapEntry(_, service, {string(service.name): service})))
    - name: fitting
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query, {string(query.key): cel.bind(port, query.port,
          cel.bind(exposing, variables.services[query.search].filter(service, port in service.ports || service.anyPort),
            query.name == '' ? exposing :
            cel.bind(regex, '^' + query.name.replace('*', '.*') + '$', exposing.filter(service, service.name.matches(regex)))))})
    - name: usable
      expression: variables.fitting
    - name: entries
      expression: dyn({})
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
    - name: fullPools
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query,
          {string(query.key): {'query': dyn(query), 'services': dyn(variables.candidates[query.key])}})
    - name: names
      expression: >-
        variables.candidates.transformMap(_, found, dyn(found.transformMapEntry(_, service, {string(service.name): true})))
    - name: pools
      expression: variables.fullPools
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
            dyn([{'name': dyn(name), 'namespace': dyn(pool.query.from), 'weight': dyn(0)}])))))
    - name: best
      expression: variables.single
    - name: chosen
      expression: variables.queries.transformMap(_, query, dyn(variables.best[query.key]))
    - name: choices
      expression: variables.chosen
    - name: suspects
      expression: >-
        variables.wanted.transformMapEntry(_, i, i in variables.newAndNamed && size(variables.choices[i]) > 0, cel.bind(query, variables.queries[i],
          {i: variables.written[i].map(backend,
            backend.namespace == request.namespace && backend.name != 'placeholder' && backend.name.matches(r'^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$') &&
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
            cel.bind(lasting, tenant ? variables.tenantLabels : labels.map(key, !(key in variables.toolLabels) && !key.startsWith('velero.io/'), string(key)),
            cel.bind(keys, lasting.filter(key, !(key in listed)), {string(service.name): {
              'service': service.name, 'drained': service.drained,
              'created': dyn(service.created == '' ? '-' : string(service.created)),
              'newest': dyn(string(900000000000000 - int('0' + service.created.findAll('[0-9]+').join(''))) + ' ' + string(service.name)),
              'name': dyn(tenant ? '-' : string(service.name).split('-').map(part, part.matches('(?i)[0-9]|^([bcdfghjklmnpqrstvwxz]{5,}|blue|green)$') ? '*' : part).join('-')),
              'keys': dyn(keys),
              'labels': dyn(keys.map(key, key + '=' + (tenant ? string(labels[key]) : string(labels[key]).split('-').map(part, part.matches('(?i)[0-9]|^([bcdfghjklmnpqrstvwxz]{5,}|blue|green)$') ? '*' : part).join('-'))).sort()),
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
    - name: causes
      expression: variables.queries.transformMap(_, query, '')
    - name: notMutated
      expression: >-
        ': try again. If this lasts, policy ingress-reconciler-resolve did not see the annotation: it is missing, a later policy adds the annotation, ' +
        'or a generate rule of Kyverno makes the route. For the last two, set ' + variables.prefix + '/backend-on-no-match: wait'
  validations:
    - expression: size(variables.faults) == 0 || variables.unchanged
      messageExpression: string(variables.faults[0])
    - expression: size(variables.refused) == 0
      messageExpression: >-
        cel.bind(i, variables.refused[0], cel.bind(query, variables.queries[i],
        cel.bind(found, size(variables.candidates[query.key]), cel.bind(port, query.port.replace(':', ''),
          '%s: selector "%s" in namespace %s'.format([variables.newSlots[i].id,
            variables.options[i].selector.findAll(r'\S+').join(' '), variables.options[i].from]) + string(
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
        '%s: the backend does not name the pinned Service: check that policy ingress-reconciler-resolve is in force'.format([variables.newSlots[variables.unpinned[0]].id])
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: ingress-reconciler-warn
  labels:
    app.kubernetes.io/name: ingress-reconciler
    app.kubernetes.io/component: policy
  annotations:
    ingress-reconciler/annotation-prefix: "myorg.io"
    ingress-reconciler/revision: "2cc6b990d036"
    policies.kyverno.io/category: Networking
    policies.kyverno.io/subject: Ingress
    policies.kyverno.io/description: Warns when several Services match and not all that could be used are.
spec:
  failurePolicy: Ignore
  validationActions: [Warn]
  evaluation:
    admission: {enabled: true}
    background: {enabled: false}
  webhookConfiguration:
    timeoutSeconds: 10
  matchConstraints:
    resourceRules:
      - { apiGroups: [networking.k8s.io], resources: [ingresses], apiVersions: [v1], operations: [CREATE, UPDATE] }
  matchConditions:
    # It has a key that starts with myorg.io/backend-match.
    - name: annotated
      expression: >-
        has(object.metadata.annotations) &&
        object.metadata.annotations.exists(key, key.startsWith('myorg.io' + '/backend-match'))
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
  variables:
    - name: prefix
      expression: "'myorg.io'"
    - name: keyStart
      expression: variables.prefix + '/backend-'
    - name: optionNames
      expression: "['match-labels', 'match-name', 'strategy', 'on-no-match', 'namespace', 'weights', 'match-endpoints', 'match-pin']"
    - name: new
      expression: object
    - name: old
      expression: "request.operation == 'UPDATE' ? oldObject : dyn({'metadata': {}, 'spec': {}})"
    - name: vocabulary
      expression: "{'slot': 'path', 'suffixes': '-path-N or -default', 'lines': 'match-by-path', 'lineForm': '[HOST]PATH: SELECTOR'}"
    # cert-manager's solver paths come and go, so they are not numbered.
    - name: newPaths
      expression: >-
        dyn(variables.new.spec.?rules.orValue([])).transformList(i, rule,
          dyn(rule.?http.?paths.orValue([])).transformList(j, path,
            !path.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'), {
              'pointer': dyn('/spec/rules/' + string(i) + '/http/paths/' + string(j) + '/backend'),
              'where': dyn(rule.?host.orValue('') + ' ' + path.?path.orValue('')),
              'keys': dyn([string(rule.?host.orValue('') + path.?path.orValue('')), string(path.?path.orValue(''))]),
              'type': dyn(path.?pathType.orValue('')),
              'backend': path.backend
            })).flatten() +
        (!has(variables.new.spec.defaultBackend) ? [] : [{
          'pointer': dyn('/spec/defaultBackend'), 'where': dyn(''), 'keys': dyn(['default']), 'type': dyn(''),
          'backend': variables.new.spec.defaultBackend
        }])
    # A port's name has a colon in front, to tell it from a number.
    - name: newSlots
      expression: >-
        variables.newPaths.transformList(n, path, cel.bind(port, path.backend.?service.?port.orValue({}), {
          'id': dyn(path.where == '' ? 'default' : 'path-' + string(n)),
          'pointer': path.pointer, 'where': path.where, 'variant': dyn(path.type + ' ' + path.where), 'keys': path.keys, 'spec': path.backend,
          'port': dyn(has(port.name) ? ':' + port.name : string(port.?number.orValue(0))),
          'backends': dyn(has(path.backend.service) && port.?name.orValue('') != 'use-annotation' ?
            [{'name': dyn(path.backend.service.name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}] : [])
        }))
    # cert-manager's solver paths come and go, so they are not numbered.
    - name: oldPaths
      expression: >-
        dyn(variables.old.spec.?rules.orValue([])).transformList(i, rule,
          dyn(rule.?http.?paths.orValue([])).transformList(j, path,
            !path.backend.?service.?name.orValue('').startsWith('cm-acme-http-solver-'), {
              'pointer': dyn('/spec/rules/' + string(i) + '/http/paths/' + string(j) + '/backend'),
              'where': dyn(rule.?host.orValue('') + ' ' + path.?path.orValue('')),
              'keys': dyn([string(rule.?host.orValue('') + path.?path.orValue('')), string(path.?path.orValue(''))]),
              'type': dyn(path.?pathType.orValue('')),
              'backend': path.backend
            })).flatten() +
        (!has(variables.old.spec.defaultBackend) ? [] : [{
          'pointer': dyn('/spec/defaultBackend'), 'where': dyn(''), 'keys': dyn(['default']), 'type': dyn(''),
          'backend': variables.old.spec.defaultBackend
        }])
    # A port's name has a colon in front, to tell it from a number.
    - name: oldSlots
      expression: >-
        variables.oldPaths.transformList(n, path, cel.bind(port, path.backend.?service.?port.orValue({}), {
          'id': dyn(path.where == '' ? 'default' : 'path-' + string(n)),
          'pointer': path.pointer, 'where': path.where, 'variant': dyn(path.type + ' ' + path.where), 'keys': path.keys, 'spec': path.backend,
          'port': dyn(has(port.name) ? ':' + port.name : string(port.?number.orValue(0))),
          'backends': dyn(has(path.backend.service) && port.?name.orValue('') != 'use-annotation' ?
            [{'name': dyn(path.backend.service.name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}] : [])
        }))
    - name: newAnnotations
      expression: >-
        dyn(variables.new.metadata.?annotations.orValue({})).transformMapEntry(key, text,
          key.startsWith(variables.keyStart), {key.substring(size(variables.keyStart)): text})
    # The lines of KEY: SELECTOR, each split at its last colon.
    - name: newLines
      expression: >-
        cel.bind(text, string(variables.newAnnotations[?variables.vocabulary.lines].orValue('')),
          size(bytes(text)) > 8192 ? [] : text.split('\n').map(line, line.trim() != '', cel.bind(colon, line.lastIndexOf(':'), {
            'key': dyn((colon < 0 ? line : line.substring(0, colon)).trim()),
            'selector': dyn(line.substring(colon + 1).trim()),
            'hasColon': dyn(colon >= 0)
          })))
    - name: newSelectorByKey
      expression: >-
        cel.bind(lines, variables.newLines.filter(line, size(variables.newLines) <= 32 && line.hasColon),
          cel.bind(keys, lines.map(line, string(line.key)),
            dyn(lines.transformMapEntry(n, line, keys.indexOf(string(line.key)) == n, {string(line.key): line.selector}))))
    # For each slot, the text that governs it: a numbered annotation, else a line,
    # else the plain annotation. A plain pin passes over a slot without a selector.
    - name: newSettings
      expression: >-
        cel.bind(given, dyn(variables.newAnnotations), cel.bind(byKey, variables.newSelectorByKey, variables.newSlots.map(slot,
          cel.bind(line, dyn({?'match-labels': slot.keys.map(key, key in byKey, byKey[key])[?0]}), cel.bind(settings, {
            ?'match-labels': given[?'match-labels-' + slot.id].or(line[?'match-labels']).or(given[?'match-labels']),
            ?'match-name': given[?'match-name-' + slot.id].or(line[?'match-name']).or(given[?'match-name']),
            ?'strategy': given[?'strategy-' + slot.id].or(line[?'strategy']).or(given[?'strategy']),
            ?'on-no-match': given[?'on-no-match-' + slot.id].or(line[?'on-no-match']).or(given[?'on-no-match']),
            ?'namespace': given[?'namespace-' + slot.id].or(line[?'namespace']).or(given[?'namespace']),
            ?'weights': given[?'weights-' + slot.id].or(line[?'weights']).or(given[?'weights']),
            ?'match-endpoints': given[?'match-endpoints-' + slot.id].or(line[?'match-endpoints']).or(given[?'match-endpoints']),
            ?'match-pin': given[?'match-pin-' + slot.id].or(line[?'match-pin']).or(given[?'match-pin']),
          }, dyn(settings.transformMap(option, text,
            option != 'match-pin' || 'match-pin-' + slot.id in given || settings[?'match-labels'].orValue('-').trim() != '-', text)))))))
    - name: oldAnnotations
      expression: >-
        dyn(variables.old.metadata.?annotations.orValue({})).transformMapEntry(key, text,
          key.startsWith(variables.keyStart), {key.substring(size(variables.keyStart)): text})
    # The lines of KEY: SELECTOR, each split at its last colon.
    - name: oldLines
      expression: >-
        cel.bind(text, string(variables.oldAnnotations[?variables.vocabulary.lines].orValue('')),
          size(bytes(text)) > 8192 ? [] : text.split('\n').map(line, line.trim() != '', cel.bind(colon, line.lastIndexOf(':'), {
            'key': dyn((colon < 0 ? line : line.substring(0, colon)).trim()),
            'selector': dyn(line.substring(colon + 1).trim()),
            'hasColon': dyn(colon >= 0)
          })))
    - name: oldSelectorByKey
      expression: >-
        cel.bind(lines, variables.oldLines.filter(line, size(variables.oldLines) <= 32 && line.hasColon),
          cel.bind(keys, lines.map(line, string(line.key)),
            dyn(lines.transformMapEntry(n, line, keys.indexOf(string(line.key)) == n, {string(line.key): line.selector}))))
    # For each slot, the text that governs it: a numbered annotation, else a line,
    # else the plain annotation. A plain pin passes over a slot without a selector.
    - name: oldSettings
      expression: >-
        cel.bind(given, dyn(variables.oldAnnotations), cel.bind(byKey, variables.oldSelectorByKey, variables.oldSlots.map(slot,
          cel.bind(line, dyn({?'match-labels': slot.keys.map(key, key in byKey, byKey[key])[?0]}), cel.bind(settings, {
            ?'match-labels': given[?'match-labels-' + slot.id].or(line[?'match-labels']).or(given[?'match-labels']),
            ?'match-name': given[?'match-name-' + slot.id].or(line[?'match-name']).or(given[?'match-name']),
            ?'strategy': given[?'strategy-' + slot.id].or(line[?'strategy']).or(given[?'strategy']),
            ?'on-no-match': given[?'on-no-match-' + slot.id].or(line[?'on-no-match']).or(given[?'on-no-match']),
            ?'namespace': given[?'namespace-' + slot.id].or(line[?'namespace']).or(given[?'namespace']),
            ?'weights': given[?'weights-' + slot.id].or(line[?'weights']).or(given[?'weights']),
            ?'match-endpoints': given[?'match-endpoints-' + slot.id].or(line[?'match-endpoints']).or(given[?'match-endpoints']),
            ?'match-pin': given[?'match-pin-' + slot.id].or(line[?'match-pin']).or(given[?'match-pin']),
          }, dyn(settings.transformMap(option, text,
            option != 'match-pin' || 'match-pin-' + slot.id in given || settings[?'match-labels'].orValue('-').trim() != '-', text)))))))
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
    - name: predecessors
      expression: variables.samePlace
    - name: writer
      expression: "has(request.options) && request.options != null ? string(dyn(request.options).?fieldManager.orValue('')) : ''"
    - name: newPinLines
      expression: >-
        cel.bind(text, string(variables.new.metadata.?annotations[?variables.prefix + '/reconcile-pins'].orValue('')),
          text == '' || size(bytes(text)) > 32768 || !variables.newAnnotations.exists(key, key.startsWith('match')) ? [] :
            text.split('\n', 257).transformList(n, line, n < 256 && line.matches(r'^[a-z0-9-]+ [a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?( [0-9a-f]{10} [0-9a-f]{6})?$'), line.split(' ', 3)))
    - name: oldPinLines
      expression: >-
        cel.bind(text, string(variables.old.metadata.?annotations[?variables.prefix + '/reconcile-pins'].orValue('')),
          text == '' || size(bytes(text)) > 32768 || !variables.oldAnnotations.exists(key, key.startsWith('match')) ? [] :
            text.split('\n', 257).transformList(n, line, n < 256 && line.matches(r'^[a-z0-9-]+ [a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?( [0-9a-f]{10} [0-9a-f]{6})?$'), line.split(' ', 3)))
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
            {i: dyn([{'name': dyn(name), 'namespace': dyn(request.namespace), 'weight': dyn(0)}])}))
    - name: oldPinned
      expression: >-
        cel.bind(ids, variables.oldPinLines.map(words, string(words[0])),
          variables.oldSlots.transformList(j, slot, 'match-pin' in variables.oldSettings[j] || string(slot.id) in ids))
    - name: spreads
      expression: variables.newSlots.map(slot, false)
    - name: written
      expression: variables.newSlots.map(slot, slot.backends)
    - name: stored
      expression: "variables.predecessors.map(j, j < 0 ? dyn([]) : variables.oldSlots[j].backends)"
    - name: bridges
      expression: dyn({})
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
    - name: unsupported
      expression: >-
        cel.bind(weights, 'needs weights, which an Ingress does not have: use an HTTPRoute',
        cel.bind(bridges, 'needs bridges, which are turned off: ask the cluster\'s operators, or remove the annotation',
          {'weights': weights, 'weighted': weights, 'namespace': bridges, 'round-robin': bridges}))
    - name: slotFaults
      expression: dyn([])
    - name: rewritable
      expression: variables.newSlots.map(slot, size(slot.backends) > 0, slot.id)
    # The option that each key sets, or '' for a key that is not ours.
    - name: optionOf
      expression: >-
        variables.newAnnotations.transformMap(key, _,
          key in ['match-by-path', 'match-by-rule'] ? string(key) :
          key.matches('^(match-labels|match-name|strategy|on-no-match|namespace|weights|match-endpoints|match-pin)(-default|-(path|rule)-(0|[1-9][0-9]*))?$') ?
            string(variables.optionNames.filter(option, key.startsWith(option))[0]) : '')
    - name: misspellings
      expression: >-
        variables.newAnnotations.transformMap(key, text, cel.bind(option, variables.optionOf[key],
          !(option in variables.optionNames) || size(text) > 1024 ? '' :
          option == 'match-labels' ? (
            text.trim() == '-' || !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') &&
              (text + ',').matches(r'^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$') ? '' :
            text.matches(r'^[\s,]*$') ?
              'is blank, which never means every Service: write a selector such as app=web, or - to leave the backend as written' :
            text.contains(':') ?
              'is not a label selector: write app=web,tier=api and not app: web or JSON' :
            text.matches('[<>]') ?
              'compares with < or >, which is not supported: list the values, as in version in (2, 3)' :
            text.matches(r'\(\s*\)') ?
              'has an empty set: list at least one value, as in track in (stable)' :
              'is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value') :
          option in variables.unsupported ? string(variables.unsupported[option]) :
          option == 'match-name' ? (
            text.matches(r'^\s*[a-z0-9*-]+\s*$') ? '' :
              'is not a Service name: write lower-case letters, digits and -, with * as the only wildcard, as in web-*') :
          option == 'weights' ? (
            !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') && size(text.split(':')) <= 17 &&
              (text + ',').matches(r'^(\s*((!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)\s*:\s*(1000|[0-9]{1,3}))?\s*,)+$') ? '' :
              'is not a list of weights: write up to 16 entries such as track=stable:90, track=canary:10, each with one term and a number from 0 to 1000') :
          option == 'namespace' ? (
            text.matches(r'^\s*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\s*$') ? '' :
              'is not a namespace name: write at most 63 lower-case letters, digits and -, as in team-a') :
          option == 'match-pin' ? (
            text.matches(r'^\s*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\s*$') && !text.trim().startsWith('cm-acme-http-solver-') ? '' :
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
            text.trim() == '-' || !text.matches(r'^[\s,]*$|\(\s*\)|[a-z0-9.-]{254}/') &&
              (text + ',').matches(r'^(\s*(!\s*([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?|([a-z0-9]+((-+|\.)[a-z0-9]+)*/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?(\s*(==?|!=)\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*|\s+(not)?in\s*\(\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*(,\s*([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?\s*)*\))?)?\s*,)+$') ? '' :
            text.matches(r'^[\s,]*$') ?
              'is blank, which never means every Service: write a selector such as app=web, or - to leave the backend as written' :
            text.contains(':') ?
              'is not a label selector: write app=web,tier=api and not app: web or JSON' :
            text.matches('[<>]') ?
              'compares with < or >, which is not supported: list the values, as in version in (2, 3)' :
            text.matches(r'\(\s*\)') ?
              'has an empty set: list at least one value, as in track in (stable)' :
              'is not a label selector: write terms such as app=web, tier!=db, track in (a, b), key or !key, with commas between them and at most 63 letters, digits and -_. in a value',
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
    - name: wanted
      expression: variables.selected.filter(i, variables.options[i].strategy == '' || variables.spreads[i])
    # A route that is created brings its own record, as one from a backup does.
    - name: recorded
      expression: "dyn((request.operation == 'UPDATE' ? oldObject : object).metadata.?annotations.orValue({}))"
    - name: stateLines
      expression: >-
        cel.bind(text, string(variables.recorded[?variables.prefix + '/reconcile-state'].orValue('')), size(bytes(text)) > 65536 ? [] :
          text.split('\n', 513).transformList(n, line, n < 512 && line.matches(r'^[0-9a-f]{10} [0-9a-f]{6} [\w.-]+ [a-z0-9-]+ [0-9TZ:-]+ [0-9a-z-]+( [\w =/:-]*)?$'), line))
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
          !selector.contains('cluster-name') || !selector.matches(r'(^|[\s,!])cluster\.x-k8s\.io/cluster-name($|[^\w./-])')), {i: true})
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
        variables.termTexts.transformMap(_, texts, texts.map(text, cel.bind(key, text.find(r'[\w./-]+'),
          [key, text.startsWith('!') ? '!' : text.substring(size(key)).trim()])))
    # A term holds if the label is present and, where there are values, has one of them.
    - name: terms
      expression: >-
        variables.words.transformMap(_, words, words.map(word, {
          'key': dyn(word[0]),
          'negated': dyn(word[1].startsWith('!') || word[1].startsWith('notin')),
          'lists': dyn(word[1].startsWith('in')),
          'values': dyn(word[1] in ['', '!'] ? [] :
            word[1].endsWith(')') ? word[1].replace(')', '').split('(')[1].split(',').map(value, value.trim()) :
            [word[1].replace('!', '').replace('=', '').trim()])
        }))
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
    - name: open
      expression: "[request.namespace]"
    - name: distinctLookups
      expression: variables.searches.map(search, search.from in variables.open, variables.lookups[search.key]).distinct()
    - name: lists
      expression: >-
        variables.distinctLookups.map(lookup, cel.bind(list, dyn(resource.List('v1', 'services', lookup.from, lookup.filter)), size(list) == 0 ? dyn([]) : dyn(list.items.map(s, {'name': s.metadata.name, 'created': dyn(s.metadata.?creationTimestamp.orValue('')), 'deleting': dyn(has(s.metadata.deletionTimestamp)), 'labels': dyn(s.metadata.?labels.orValue({})), 'external': dyn(s.spec.?type.orValue('') == 'ExternalName'), 'headless': dyn(s.spec.?clusterIP.orValue('') == 'None'), 'ports': dyn(s.spec.?ports.orValue([]))}))))
    - name: toolLabels
      expression: >-
        [variables.prefix + '/drain', 'app.kubernetes.io/version', 'helm.sh/chart', 'chart', 'tags.datadoghq.com/version', 'skaffold.dev/run-id', 'kapp.k14s.io/association', 'moniker.spinnaker.io/sequence']
    - name: matches
      expression: >-
        variables.lookups.transformMap(search, lookup, !(lookup.from in variables.open) ? dyn([]) :
          cel.bind(required, variables.required[search], cel.bind(forbidden, variables.forbidden[search],
            dyn(variables.lists[variables.distinctLookups.indexOf(lookup)].filter(service, cel.bind(labels, service.labels,
              required.all(term, term.key in labels && (size(term.values) == 0 || labels[term.key] in term.values)) &&
              (size(forbidden) == 0 || !labels.exists(key, value, key in forbidden || key + '=' + value in forbidden)) &&
              !((variables.prefix + '/bridge') in labels) && !service.deleting && !service.name.startsWith('cm-acme-http-solver-')))))))
    - name: services
      expression: >-
        variables.matches.transformMap(_, matches, matches.map(service, {
          'name': service.name, 'created': service.created, 'external': service.external, 'headless': service.headless, 'labels': service.labels,
          'cluster': dyn(service.labels[?'cluster.x-k8s.io/cluster-name'].orValue('')),
          'drained': dyn(service.labels[?variables.prefix + '/drain'].orValue('') == 'true'),
          'anyPort': dyn(service.external && size(service.ports) == 0),
          'ports': dyn(service.ports.map(port, port.?protocol.orValue('TCP') == 'TCP', [string(port.port), ':' + port.?name.orValue('')]).flatten())
        }))
    - name: byName
      expression: >-
        variables.services.transformMap(_, services, dyn(services.transformMapEntry(_, service, {string(service.name): service})))
    - name: fitting
      expression: >-
        variables.distinctQueries.transformMapEntry(_, query, {string(query.key): cel.bind(port, query.port,
          cel.bind(exposing, variables.services[query.search].filter(service, port in service.ports || service.anyPort),
            query.name == '' ? exposing :
            cel.bind(regex, '^' + query.name.replace('*', '.*') + '$', exposing.filter(service, service.name.matches(regex)))))})
    - name: usable
      expression: variables.fitting
    - name: entries
      expression: dyn({})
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
    - name: otherWarnings
      expression: dyn({})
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
          '%s: selector "%s" in namespace %s'.format([variables.newSlots[i].id,
            variables.options[i].selector.findAll(r'\S+').join(' '), variables.options[i].from]) + string(variables.warnings[i]))
