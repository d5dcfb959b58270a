replicaCount: 2
image: registry.example/web:1.0
priorityClassName: app-high
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 128Mi}
tolerations: []
affinity: {}
topologySpreadConstraints: []
podDisruptionBudget:
  enabled: false
  maxUnavailable: 1
