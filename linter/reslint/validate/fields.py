"""What the server asks of single fields beyond their schemas, by the name of the definition."""

from reslint.validate.faults import ValueCheck
from reslint.validate.syntax import (
    absolute_path,
    amount,
    amounts,
    annotations,
    between,
    cidr,
    count_or_percent,
    count_or_share,
    data_key,
    data_keys,
    dns_label,
    dns_name,
    each,
    filled,
    host,
    label_key,
    label_value,
    labels,
    not_negative,
    one_of,
    port,
    port_name,
    port_number,
    positive,
    relative_path,
)

#: Required by the schemas, and not by the server. Nor is a number or a boolean, which reads as
#: zero when absent, unless it is in REQUIRED.
OPTIONAL = {
    "CSIDriver": ("spec",),
    "CSINode": ("spec",),
    "CSINodeSpec": ("drivers",),
    "EndpointSlice": ("endpoints",),
    "HTTPHeader": ("value",),
    "LimitRangeSpec": ("limits",),
    "NetworkPolicySpec": ("podSelector",),
    "PodFailurePolicy": ("rules",),
    "PodFailurePolicyRule": ("onPodConditions",),
    "PreferredSchedulingTerm": ("preference",),
    "RoleRef": ("apiGroup",),
    "StatefulSetSpec": ("serviceName",),
    "Sysctl": ("value",),
    "TokenRequestSpec": ("audiences",),
}

REQUIRED = {
    **dict.fromkeys(("CronJob", "DaemonSet", "Deployment", "Job", "Pod"), ("spec",)),
    **dict.fromkeys(("ReplicaSet", "ReplicationController", "StatefulSet"), ("spec",)),
    **dict.fromkeys(("HorizontalPodAutoscaler", "Ingress", "IngressClass", "Service"), ("spec",)),
    **dict.fromkeys(("PersistentVolume", "PersistentVolumeClaim"), ("spec",)),
    **dict.fromkeys(("JobTemplateSpec", "PodTemplateSpec"), ("spec",)),
    **dict.fromkeys(("ReplicaSetSpec", "ReplicationControllerSpec"), ("template",)),
    **dict.fromkeys(("ConfigMapEnvSource", "ConfigMapKeySelector"), ("name",)),
    **dict.fromkeys(("ConfigMapProjection", "ConfigMapVolumeSource"), ("name",)),
    **dict.fromkeys(("SecretEnvSource", "SecretKeySelector", "SecretProjection"), ("name",)),
    **dict.fromkeys(("PreferredSchedulingTerm", "WeightedPodAffinityTerm"), ("weight",)),
    **dict.fromkeys(("GRPCAction", "ServicePort"), ("port",)),
    "Container": ("image",),
    "ContainerPort": ("containerPort",),
    "ExecAction": ("command",),
    "HorizontalPodAutoscalerSpec": ("maxReplicas",),
    "HPAScalingPolicy": ("value", "periodSeconds"),
    "IngressClassSpec": ("controller",),
    "PersistentVolumeClaimSpec": ("accessModes",),
    "PersistentVolumeSpec": ("accessModes",),
    "RuleWithOperations": ("apiGroups", "apiVersions", "operations", "resources"),
    "SecretVolumeSource": ("secretName",),
    "TopologySpreadConstraint": ("maxSkew",),
}

_PROTOCOL = one_of("TCP", "UDP", "SCTP")
_PREEMPTION = filled(one_of("PreemptLowerPriority", "Never"))
_ID = between(0, 2**31 - 1)
_FILE_MODE = between(0, 0o777)
_HONOR = filled(one_of("Honor", "Ignore"))
_RETAIN = one_of("Retain", "Delete")
_TRAFFIC = one_of("Cluster", "Local")
_PROFILE = one_of("RuntimeDefault", "Unconfined", "Localhost")
_EFFECT = one_of("NoSchedule", "PreferNoSchedule", "NoExecute")
_VOLUME = {
    "accessModes": each(
        filled(one_of("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"))
    ),
    "storageClassName": dns_name,
    "volumeMode": filled(one_of("Filesystem", "Block")),
}
_WEBHOOK = {
    "failurePolicy": filled(one_of("Fail", "Ignore")),
    "matchPolicy": filled(one_of("Equivalent", "Exact")),
    "name": dns_name,
    "sideEffects": one_of("None", "NoneOnDryRun"),
    "timeoutSeconds": between(1, 30),
}


def _counts(*fields: str) -> dict[str, ValueCheck]:
    return dict.fromkeys(fields, not_negative)


VALUES: dict[str, dict[str, ValueCheck]] = {
    "ObjectMeta": {"annotations": annotations, "labels": labels},
    "LabelSelector": {"matchLabels": labels},
    "LabelSelectorRequirement": {
        "key": label_key,
        "operator": one_of("In", "NotIn", "Exists", "DoesNotExist"),
    },
    # Pods
    "PodSpec": {
        "activeDeadlineSeconds": between(1, 2**31 - 1),
        "dnsPolicy": one_of("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"),
        "hostname": dns_label,
        "nodeName": dns_name,
        "nodeSelector": labels,
        "preemptionPolicy": _PREEMPTION,
        "priorityClassName": dns_name,
        "restartPolicy": one_of("Always", "OnFailure", "Never"),
        "runtimeClassName": filled(dns_name),
        "serviceAccountName": dns_name,
        "subdomain": dns_label,
    },
    "PodSecurityContext": {
        **dict.fromkeys(("fsGroup", "runAsGroup", "runAsUser"), _ID),
        "fsGroupChangePolicy": filled(one_of("Always", "OnRootMismatch")),
    },
    "SecurityContext": {"runAsGroup": _ID, "runAsUser": _ID},
    "SeccompProfile": {"type": _PROFILE},
    "AppArmorProfile": {"type": _PROFILE},
    "Container": {
        "imagePullPolicy": one_of("Always", "IfNotPresent", "Never"),
        "name": dns_label,
        "restartPolicy": one_of("Always", "OnFailure", "Never"),
        "terminationMessagePolicy": one_of("File", "FallbackToLogsOnError"),
    },
    "ContainerPort": {
        "containerPort": port_number,
        "hostPort": between(0, 65535),
        "name": port_name,
        "protocol": _PROTOCOL,
    },
    "ResourceRequirements": {"limits": amounts, "requests": amounts},
    "ConfigMapKeySelector": {"key": data_key, "name": dns_name},
    "SecretKeySelector": {"key": data_key, "name": dns_name},
    "ConfigMapEnvSource": {"name": dns_name},
    "SecretEnvSource": {"name": dns_name},
    "Probe": {
        **_counts("failureThreshold", "initialDelaySeconds", "periodSeconds"),
        **_counts("successThreshold", "timeoutSeconds"),
        "terminationGracePeriodSeconds": positive,
    },
    "HTTPGetAction": {"port": port, "scheme": one_of("HTTP", "HTTPS")},
    "TCPSocketAction": {"port": port},
    "GRPCAction": {"port": port_number},
    "Volume": {"name": dns_label},
    "VolumeMount": {
        "mountPropagation": filled(one_of("None", "HostToContainer", "Bidirectional")),
        "subPath": relative_path,
        "subPathExpr": relative_path,
    },
    "ConfigMapVolumeSource": {"defaultMode": _FILE_MODE},
    "DownwardAPIVolumeSource": {"defaultMode": _FILE_MODE},
    "ProjectedVolumeSource": {"defaultMode": _FILE_MODE},
    "SecretVolumeSource": {"defaultMode": _FILE_MODE},
    "KeyToPath": {"mode": _FILE_MODE, "path": relative_path},
    "ServiceAccountTokenProjection": {"expirationSeconds": between(600, 2**32)},
    "EmptyDirVolumeSource": {"sizeLimit": amount},
    "HostPathVolumeSource": {
        "type": one_of(
            *("Directory", "DirectoryOrCreate", "File", "FileOrCreate"),
            *("Socket", "CharDevice", "BlockDevice"),
        )
    },
    # Scheduling
    "Toleration": {"effect": _EFFECT, "key": label_key},
    "Taint": {"effect": _EFFECT, "key": label_key, "value": label_value},
    "NodeSelectorRequirement": {
        "key": label_key,
        "operator": one_of("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
    },
    "PreferredSchedulingTerm": {"weight": between(1, 100)},
    "WeightedPodAffinityTerm": {"weight": between(1, 100)},
    "PodAffinityTerm": {"namespaces": each(filled(dns_label)), "topologyKey": label_key},
    "TopologySpreadConstraint": {
        "maxSkew": positive,
        "minDomains": positive,
        "nodeAffinityPolicy": _HONOR,
        "nodeTaintsPolicy": _HONOR,
        "whenUnsatisfiable": one_of("DoNotSchedule", "ScheduleAnyway"),
    },
    "PriorityClass": {"preemptionPolicy": _PREEMPTION},
    # Workloads
    "DeploymentSpec": _counts(
        "minReadySeconds", "progressDeadlineSeconds", "replicas", "revisionHistoryLimit"
    ),
    "DeploymentStrategy": {"type": one_of("RollingUpdate", "Recreate")},
    "RollingUpdateDeployment": {"maxSurge": count_or_percent, "maxUnavailable": count_or_share},
    "DaemonSetSpec": _counts("minReadySeconds", "revisionHistoryLimit"),
    "DaemonSetUpdateStrategy": {"type": one_of("RollingUpdate", "OnDelete")},
    "RollingUpdateDaemonSet": dict.fromkeys(("maxSurge", "maxUnavailable"), count_or_share),
    "ReplicaSetSpec": _counts("minReadySeconds", "replicas"),
    "ReplicationControllerSpec": _counts("minReadySeconds", "replicas"),
    "StatefulSetSpec": {
        **_counts("minReadySeconds", "replicas"),
        "podManagementPolicy": one_of("OrderedReady", "Parallel"),
        "serviceName": dns_label,
    },
    "StatefulSetOrdinals": _counts("start"),
    "StatefulSetPersistentVolumeClaimRetentionPolicy": {
        "whenDeleted": _RETAIN,
        "whenScaled": _RETAIN,
    },
    "StatefulSetUpdateStrategy": {"type": one_of("RollingUpdate", "OnDelete")},
    "RollingUpdateStatefulSetStrategy": _counts("partition"),
    "JobSpec": {
        **_counts("activeDeadlineSeconds", "backoffLimit", "completions", "parallelism"),
        "completionMode": one_of("NonIndexed", "Indexed"),
        "ttlSecondsAfterFinished": not_negative,
    },
    "CronJobSpec": {
        **_counts("failedJobsHistoryLimit", "successfulJobsHistoryLimit"),
        "concurrencyPolicy": one_of("Allow", "Forbid", "Replace"),
        "startingDeadlineSeconds": not_negative,
    },
    # Budgets and autoscalers
    "PodDisruptionBudgetSpec": {
        "maxUnavailable": count_or_share,
        "minAvailable": count_or_share,
        "unhealthyPodEvictionPolicy": filled(one_of("IfHealthyBudget", "AlwaysAllow")),
    },
    "HorizontalPodAutoscalerSpec": {
        "maxReplicas": positive,
        "targetCPUUtilizationPercentage": positive,
    },
    "MetricSpec": {"type": one_of("Resource", "ContainerResource", "Pods", "Object", "External")},
    "MetricTarget": {
        "averageUtilization": positive,
        "type": one_of("Utilization", "Value", "AverageValue"),
    },
    "HPAScalingRules": {
        "selectPolicy": one_of("Max", "Min", "Disabled"),
        "stabilizationWindowSeconds": between(0, 3600),
    },
    "HPAScalingPolicy": {
        "periodSeconds": between(1, 1800),
        "type": one_of("Pods", "Percent"),
        "value": positive,
    },
    # Storage, quotas and configuration
    "PersistentVolumeClaimSpec": _VOLUME,
    "PersistentVolumeSpec": {
        **_VOLUME,
        "persistentVolumeReclaimPolicy": one_of("Retain", "Delete", "Recycle"),
    },
    "StorageClass": {
        "reclaimPolicy": _RETAIN,
        "volumeBindingMode": filled(one_of("Immediate", "WaitForFirstConsumer")),
    },
    "ResourceQuotaSpec": {"hard": amounts},
    "ConfigMap": {"binaryData": data_keys, "data": data_keys},
    "Secret": {"data": data_keys, "stringData": data_keys},
    # Network
    "ServiceSpec": {
        "externalTrafficPolicy": _TRAFFIC,
        "internalTrafficPolicy": filled(_TRAFFIC),
        "ipFamilies": each(filled(one_of("IPv4", "IPv6"))),
        "ipFamilyPolicy": filled(one_of("SingleStack", "PreferDualStack", "RequireDualStack")),
        "selector": labels,
        "sessionAffinity": one_of("None", "ClientIP"),
        "type": one_of("ClusterIP", "NodePort", "LoadBalancer", "ExternalName"),
    },
    "ServicePort": {
        "name": dns_label,
        "nodePort": between(0, 65535),
        "port": port_number,
        "protocol": _PROTOCOL,
        "targetPort": lambda target: port(target) if target else (),
    },
    "IngressSpec": {"ingressClassName": filled(dns_name)},
    "IngressTLS": {"hosts": each(filled(host)), "secretName": dns_name},
    "IngressServiceBackend": {"name": dns_label},
    "IngressRule": {"host": host},
    "HTTPIngressPath": {"pathType": one_of("Exact", "Prefix", "ImplementationSpecific")},
    "ServiceBackendPort": {"name": port_name, "number": between(0, 65535)},
    "NetworkPolicySpec": {"policyTypes": each(filled(one_of("Ingress", "Egress")))},
    "NetworkPolicyPort": {"port": port, "protocol": filled(_PROTOCOL)},
    "IPBlock": {"cidr": cidr, "except": each(filled(cidr))},
    # Admission and access
    "MutatingWebhook": {**_WEBHOOK, "reinvocationPolicy": one_of("Never", "IfNeeded")},
    "ValidatingWebhook": _WEBHOOK,
    "ServiceReference": {"path": absolute_path, "port": port_number},
    "RuleWithOperations": {
        **dict.fromkeys(("apiVersions", "resources"), each(filled())),
        "operations": each(filled(one_of("CREATE", "UPDATE", "DELETE", "CONNECT", "*"))),
        "scope": filled(one_of("Cluster", "Namespaced", "*")),
    },
    "RoleRef": {
        "apiGroup": one_of("rbac.authorization.k8s.io"),
        "kind": one_of("Role", "ClusterRole"),
    },
    "Subject": {"kind": one_of("ServiceAccount", "User", "Group")},
    "CustomResourceDefinitionSpec": {"scope": one_of("Namespaced", "Cluster")},
}
