apiVersion: v1
kind: Node
metadata:
  name: n1
  labels: {topology.kubernetes.io/zone: fr-par-1, tier: app, room: a, generation: "2"}
spec:
  taints: []
---
apiVersion: v1
kind: Node
metadata:
  name: n2
  labels: {topology.kubernetes.io/zone: fr-par-1, tier: gpu, room: a}
spec:
  taints: [{key: gpu, effect: NoSchedule}, {key: node.kubernetes.io/unreachable, effect: NoExecute}]
---
apiVersion: v1
kind: Node
metadata:
  name: n3
  labels: {topology.kubernetes.io/zone: fr-par-2, tier: app, room: b, generation: "3"}
spec:
  taints: [{key: k8s.scaleway.com/multiaz, value: "true", effect: NoSchedule}]
---
apiVersion: v1
kind: Node
metadata:
  name: n4
  labels: {topology.kubernetes.io/zone: fr-par-2, room: b}
spec:
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
