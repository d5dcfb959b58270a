apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: given}
value: 1000
