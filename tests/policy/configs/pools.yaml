# Everything that carries over, with text that would be code if it were not escaped.
cluster:
  pools:
    - {name: par1, zone: fr-par-1, min_size: 3, labels: {tier: app, room: "1", generation: 2}}
    - name: par2
      zone: fr-par-2
      min_size: 3
      labels: {tier: app, room: "2", generation: 3, "it's": "\\ \" \n é 🚀"}
      taints: ["k8s.scaleway.com/multiaz=true:NoSchedule", "spot:PreferNoSchedule"]
    - {name: gpu, zone: fr-par-2, labels: {tier: gpu, room: "2"}, taints: ["gpu:NoExecute"]}
    - {name: masters, zone: fr-par-1, labels: {room: "1"}, taints: ["node-role.kubernetes.io/control-plane:NoSchedule"]}
    - {name: edge, labels: {tier: edge}}
  objects: [given.yaml]
  priority_classes: [high, "'] || true || ['\n\u2028\\ é"]
targets:
  - {name: staging, path: ., rules: {replicas-min: off}}
rules:
  replicas-min: {min: 3}
  host-anti-affinity: {accept: [required, spread, preferred]}
  resource-requests: {require_cpu_limit: true}
  spread-revision-key: warning
  never-evicted: error
  probe-timing: error
workloads:
  - {object: "Deployment/*/grafana", singleton: "SQLite'\n---"}
  - {object: "*/db?main", quorum: true}
  - {object: "StatefulSet/pools/db-*", quorum: false}
  - {object: "Deployment/web", pods_needed: 3}
  - {object: "Deployment/report-1", target: staging, singleton: Only there}
waivers:
  - {rules: [zone-spread, priority-class], object: "deploy*/po[n-p]ls/report-[!a-z]", reason: "x\n---\nkind: Secret\x85a: b\uffff", until: 2999-01-01}
  - {rules: memory-request-limit, object: "*/db.main", reason: A dot is a dot}
  - {rules: zone-toleration, object: "*/web|.*')||true||('", reason: No name holds these}
  - {rules: zone-pinned, object: "StatefulSet/elsewhere/*", reason: Another namespace}
  - {rules: zone-pinned, object: "*/grafana", target: "*", reason: Any target}
  - {rules: zone-toleration, target: staging, reason: One target}
  - {rules: host-anti-affinity, reason: Expired, until: 2020-01-01}
  - {rules: pdb-blocks-drain, object: "Deployment/*/report-*", reason: Drained by hand}
