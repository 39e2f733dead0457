# The keys are written inline: a policy whose parameter object is missing blocks everyone's updates.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: taintwarden-nodes
  labels:
    app.kubernetes.io/name: taintwarden
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [nodes], operations: [UPDATE] }
  matchConditions:
    # In any namespace, because kustomize cannot rewrite this text when an overlay moves the install.
    - name: taintwarden
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:taintwarden$')
  variables:
    - { name: oldTaints, expression: "oldObject.spec.?taints.orValue([])" }
    - { name: newTaints, expression: "object.spec.?taints.orValue([])" }
    - { name: before, expression: "oldObject.metadata.?annotations.orValue({})" }
    - { name: after, expression: "object.metadata.?annotations.orValue({})" }
    - { name: marker, expression: "'taintwarden.io/fence'" }
    - { name: disabled, expression: "'cluster-autoscaler.kubernetes.io/scale-down-disabled'" }
    - name: writable
      expression: >-
        ['taintwarden.io/verdict', 'taintwarden.io/removed', 'taintwarden.io/activity',
        variables.marker, variables.disabled]
    - name: setsFence
      expression: >-
        !(variables.disabled in variables.before)
        && variables.after[?variables.disabled].orValue('') == 'true' && variables.marker in variables.after
    # Gardener, or someone who has written the annotation since, wants scale-down to stay off.
    - name: claimedByOthers
      expression: >-
        variables.disabled + '-by-mcm' in variables.before
        || oldObject.metadata.?managedFields.orValue([])
        .map(entry, dyn(entry)[?'fieldsV1'][?'f:metadata'][?'f:annotations'].orValue({}))
        .exists(owned, 'f:' + variables.disabled in owned && !('f:' + variables.marker in owned))
    - name: wasFenced
      expression: >-
        variables.before[?variables.disabled].orValue('') == 'true' && variables.marker in variables.before
        && !variables.claimedByOthers
    - name: liftsFence
      expression: variables.wasFenced && !(variables.disabled in variables.after) && !(variables.marker in variables.after)
    # A marker added alone would claim someone else's annotation. A stale one may go alone.
    - name: leavesFence
      expression: >-
        variables.before[?variables.disabled] == variables.after[?variables.disabled]
        && (variables.marker in variables.after ? variables.marker in variables.before : !variables.wasFenced)
  validations:
    - expression: variables.newTaints.all(taint, taint in variables.oldTaints)
      message: taintwarden may not add or change a taint
      reason: Forbidden
    - expression: >-
        variables.oldTaints.all(taint, taint in variables.newTaints
        || taint.key in ['ToBeDeletedByClusterAutoscaler', 'DeletionCandidateOfClusterAutoscaler'])
      message: taintwarden may remove only Cluster Autoscaler's two taints
      reason: Forbidden
    - expression: "!object.spec.?unschedulable.orValue(false) || oldObject.spec.?unschedulable.orValue(false)"
      message: taintwarden may not cordon a node
      reason: Forbidden
    - expression: >-
        variables.after.all(key, key in variables.writable || variables.before[?key] == variables.after[?key])
        && variables.before.all(key, key in variables.writable || key in variables.after)
      message: taintwarden may write only its own annotations, and never the hold
      reason: Forbidden
    - expression: variables.setsFence || variables.liftsFence || variables.leavesFence
      message: taintwarden may set and lift scale-down-disabled=true only together with its fence marker
      reason: Forbidden
    - expression: >-
        object.metadata.?labels == oldObject.metadata.?labels
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
        && object.metadata.?generateName == oldObject.metadata.?generateName
        && object.spec.?providerID == oldObject.spec.?providerID
        && object.spec.?podCIDRs == oldObject.spec.?podCIDRs
        && object.spec.?configSource == oldObject.spec.?configSource
      message: taintwarden may change nothing on a node but taints, the cordon and annotations
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: taintwarden-pods
  labels:
    app.kubernetes.io/name: taintwarden
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE] }
  matchConditions:
    - name: taintwarden
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:taintwarden$')
  variables:
    - { name: before, expression: "oldObject.metadata.?annotations.orValue({})" }
    - { name: after, expression: "object.metadata.?annotations.orValue({})" }
  validations:
    - expression: >-
        variables.after.all(key, key == 'taintwarden.io/diagnosis' || variables.before[?key] == variables.after[?key])
        && variables.before.all(key, key == 'taintwarden.io/diagnosis' || key in variables.after)
        && object.metadata.?labels == oldObject.metadata.?labels
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
        && object.metadata.?generateName == oldObject.metadata.?generateName
        && object.spec == oldObject.spec
      message: taintwarden may change nothing on a pod but the annotation taintwarden.io/diagnosis
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: taintwarden-configmaps
  labels:
    app.kubernetes.io/name: taintwarden
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE] }
  matchConditions:
    - name: taintwarden
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:taintwarden$')
  variables:
    - { name: before, expression: "oldObject.?data.orValue({})" }
    - { name: after, expression: "object.?data.orValue({})" }
  validations:
    - expression: >-
        variables.after.all(key, key == 'history.json' || variables.before[?key] == variables.after[?key])
        && variables.before.all(key, key == 'history.json' || key in variables.after)
        && object.?binaryData == oldObject.?binaryData
        && object.?immutable == oldObject.?immutable
        && object.metadata.?labels == oldObject.metadata.?labels
        && object.metadata.?annotations == oldObject.metadata.?annotations
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
      message: taintwarden may change nothing in a ConfigMap but the key history.json
      reason: Forbidden
